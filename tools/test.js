// Builds, then runs the named test files or a whole suite: by default all but tests/torch/,
// with --torch only those, with --sanitize tests/native/ under AddressSanitizer and UBSan.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { chromiumPath } from './chromium.js';
import { findProgram, listFiles, main, program, run } from './system.js';
import { pythonWithTorch } from './torch.js';

const node = process.execPath;
const testsIn = (/** @type {string} */ folder) => listFiles(folder, /\.test\.js$/);

await main(() => {
  const { values, positionals } = parseArgs({
    options: { torch: { type: 'boolean' }, sanitize: { type: 'boolean' } },
    allowPositionals: true,
  });
  // The test of installing from git builds everything again.
  if (findProgram('apt-get')) program('ccache');
  run(node, ['tools/build.js']);
  let suite;
  if (values.torch) {
    pythonWithTorch();
    suite = testsIn('tests/torch');
  } else if (values.sanitize) {
    run(node, ['tools/build.js', '--sanitize']);
    process.env.FXLENS_SANITIZE = '1';
    suite = testsIn('tests/native');
  } else {
    run(node, ['tools/build.js', '--native']);
    chromiumPath();
    suite = testsIn('tests').filter((path) => !path.startsWith('tests/torch/'));
  }
  // One file at a time: some install PyTorch releases, and each keeps the cores busy.
  const concurrency = values.torch ? 1 : availableParallelism();
  const files = positionals.length > 0 ? positionals : suite;
  run(node, ['--test', '--test-reporter=spec', `--test-concurrency=${concurrency}`, ...files], {
    stdio: 'inherit',
  });
});
