// Builds, then runs the named benchmarks (`load` is bench/load.bench.js), or all of them.
import { basename } from 'node:path';
import { ToolError, listFiles, main, run } from './system.js';

const nameOf = (/** @type {string} */ path) => basename(path, '.bench.js');

await main(() => {
  const known = listFiles('bench', /\.bench\.js$/).map(nameOf);
  const named = process.argv.slice(2).map(nameOf);
  const unknown = named.find((name) => !known.includes(name));
  if (unknown) throw new ToolError(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
  run(process.execPath, ['tools/build.js']);
  for (const name of named.length > 0 ? named : known) {
    console.log(`\n# ${name}\n`);
    run(process.execPath, ['--expose-gc', `bench/${name}.bench.js`], { stdio: 'inherit' });
  }
});
