// Each command that ends by itself, as a process, on generated graphs of 15,000 and 150,000 nodes.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { peakMemory } from '../tests/convert/large.js';
import { cliPath } from '../tests/support.js';
import { shapes } from '../tests/view/graphs.js';
import { LARGE, LIMIT, SMALL, generate } from './generated.js';
import { compare, processTime } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'fxlens-'));
const [graph, changed, out] = ['graph.json', 'changed.json', 'out'].map((name) => join(folder, name));
const COMMANDS = {
  info: ['info', graph],
  'convert to pt2': ['convert', graph, `${out}.pt2`],
  'convert to svg': ['convert', graph, `${out}.svg`, '--depth', 'all'],
  canonicalize: ['canonicalize', graph, `${out}.json`],
  diff: ['diff', graph, changed],
  hash: ['hash', graph],
  check: ['check', graph],
  stats: ['stats', graph],
  embed: ['embed', graph, '--out-dir', out],
};

async function costsAt(shape, count) {
  generate(shape, count).forEach((bytes, at) => writeFileSync([graph, changed][at], bytes));
  const costs = {};
  for (const [name, args] of Object.entries(COMMANDS)) {
    const time = await processTime(process.execPath, [cliPath, ...args], 3);
    costs[name] = { ms: time, MB: peakMemory(args, name === 'diff' ? 1 : 0) / 1e6 };
  }
  return costs;
}

try {
  for (const shape of ['deep', 'wide', 'fan-out']) {
    const [small, large] = [await costsAt(shapes[shape], SMALL), await costsAt(shapes[shape], LARGE)];
    for (const name of Object.keys(COMMANDS))
      for (const unit of ['ms', 'MB'])
        compare(`${shape}, ${name}`, large[name][unit], 'a tenth of the graph', small[name][unit], {
          atMost: LIMIT,
          unit,
        });
  }
} finally {
  rmSync(folder, { recursive: true });
}
