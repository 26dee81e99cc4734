// Builds, then opens the viewer on the files given, or on the bundled example.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { main, root, run } from './system.js';

await main(() => {
  run(process.execPath, ['tools/build.js']);
  const args = process.argv.slice(2);
  const namesFile = args.some((arg, index) => !arg.startsWith('-') && args[index - 1] !== '--port');
  if (!namesFile) args.unshift(join(root, 'examples/gpt.pt2'));
  // npm runs scripts in the package's folder, and INIT_CWD is where the user stands.
  const { status } = spawnSync(process.execPath, [join(root, 'dist/cli.cjs'), 'view', ...args], {
    cwd: process.env.INIT_CWD,
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
});
