// npm run coverage -- [TEST...]: the line and branch coverage of src/ by the tests that run the WASM core in Node.
// build/coverage/report.txt gets each source with its counts, in which ##### marks a line that never ran.
import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { compile } from '../../tools/compile.js';
import { CLANG_VERSION, ToolError, listFiles, main, program, root, run } from '../../tools/system.js';

const LINE_TARGET = 90;
const [MAGIC, FUNCTION_TAG, COUNTERS_TAG] = [0x67636461, 0x01000000, 0x01a10000];

/** These need PyTorch or a browser, or build a core of their own. */
const runsInNode = (path) => !/^tests\/(torch|web|embed|browser|package)\//.test(path);

function sumCounters(folder) {
  const sums = {};
  for (const name of readdirSync(folder)) {
    for (const [path, file] of Object.entries(JSON.parse(readFileSync(join(folder, name), 'utf8')))) {
      if (!sums[path]) sums[path] = file;
      else
        file.functions.forEach(({ counters }, f) =>
          counters.forEach((count, c) => (sums[path].functions[f].counters[c] += count)),
        );
    }
  }
  return sums;
}

function gcda({ version, checksum, functions }) {
  const records = functions.flatMap(({ identity, counters }) => [
    ...[FUNCTION_TAG, identity.length, ...identity],
    ...[COUNTERS_TAG, 2 * counters.length, ...counters.flatMap((count) => [count, count / 2 ** 32])],
  ]);
  return Uint32Array.from([MAGIC, version, checksum, ...records, 0, 0]);
}

/** For each folder of src/: how many lines and branches there are, and how many ran. Headers are left out. */
function tally(report, build) {
  const totals = new Map();
  let rows = [];
  const count = (kind, ran) => rows.forEach((row) => ((row[kind].all += 1), (row[kind].ran += ran)));
  for (const line of report.split('\n')) {
    const source = line.match(/^ +-: +0:Source:(.*)/)?.[1];
    if (source) {
      const path = relative(root, resolve(build, source));
      rows = (/^src\/.*\.c$/.test(path) ? [dirname(path), 'src (all)'] : []).map((name) => {
        if (!totals.has(name)) totals.set(name, { lines: { all: 0, ran: 0 }, branches: { all: 0, ran: 0 } });
        return totals.get(name);
      });
    } else if (/^ *(\d+|#####):/.test(line)) count('lines', !line.trimStart().startsWith('#'));
    else if (line.startsWith('branch ')) count('branches', /taken [1-9]/.test(line));
  }
  return totals;
}

await main(() => {
  const named = process.argv.slice(2);
  const tests = named.length > 0 ? named : listFiles('tests', /\.test\.js$/).filter(runsInNode);
  const llvmCov = program(`llvm-cov-${CLANG_VERSION}`, `llvm-${CLANG_VERSION}`);
  run(process.execPath, ['tools/build.js', '--quick', '--native']);
  const build = compile('coverage');
  const counters = join(build, 'counters');
  rmSync(counters, { recursive: true, force: true });
  mkdirSync(counters);

  const core = join(root, 'dist/fxlens.wasm');
  const preload = `--require ${JSON.stringify(join(root, 'tests/coverage/record.cjs'))}`;
  copyFileSync(join(build, 'fxlens.wasm'), core);
  try {
    const env = { ...process.env, FXLENS_COUNTERS: counters, NODE_OPTIONS: preload };
    run(process.execPath, ['--test', '--test-reporter=dot', ...tests], { env });
  } finally {
    copyFileSync(join(root, 'build/quick/fxlens.wasm'), core);
  }

  const paths = Object.entries(sumCounters(counters)).map(([path, file]) => {
    writeFileSync(resolve(build, path), gcda(file));
    return path;
  });
  const report = run(llvmCov, ['gcov', '--stdout', '-b', '-c', ...paths], { cwd: build, stdio: 'pipe' });
  writeFileSync(join(build, 'report.txt'), report);
  const totals = tally(report, build);
  const percent = ({ ran, all }) => Number(((100 * ran) / all).toFixed(1));
  const table = [...totals]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { lines, branches }]) => [
      name,
      { lines: lines.all, '% of lines': percent(lines), '% of branches': percent(branches) },
    ]);
  console.table(Object.fromEntries(table));
  if (named.length === 0 && percent(totals.get('src (all)').lines) < LINE_TARGET) {
    throw new ToolError(`Fewer than ${LINE_TARGET}% of the lines ran.`);
  }
});
