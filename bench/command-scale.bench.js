// Each command that ends by itself, as a process, on generated graphs of two sizes and on exported models.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { peakMemory } from '../tests/convert/large.js';
import { cliPath } from '../tests/support.js';
import { chosen, printCosts } from './growth.js';
import { processTime } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'fxlens-'));
const [graph, changed, out] = ['graph', 'changed', 'out'].map((name) => join(folder, name));
const COMMANDS = chosen({
  info: ['info', graph],
  'convert to pt2': ['convert', graph, `${out}.pt2`],
  'convert to svg': ['convert', graph, `${out}.svg`, '--depth', 'all'],
  canonicalize: ['canonicalize', graph, `${out}.json`],
  diff: ['diff', graph, changed],
  hash: ['hash', graph],
  check: ['check', graph],
  stats: ['stats', graph],
  embed: ['embed', graph, '--out-dir', out],
});

async function measure(...inputs) {
  const rows = {};
  for (const files of inputs) {
    files.forEach((bytes, at) => writeFileSync([graph, changed][at], bytes));
    for (const [name, args] of Object.entries(COMMANDS)) {
      const time = await processTime(process.execPath, [cliPath, ...args], 3);
      (rows[name] ??= []).push({ time, bytes: peakMemory(args, name === 'diff' ? 1 : 0) });
    }
  }
  return rows;
}

try {
  await printCosts(measure);
} finally {
  rmSync(folder, { recursive: true });
}
