// What many tests need: files, the command, scratch folders and seeded randomness.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../tools/system.js';
import { load } from '../wasm/index.js';

export { root };
export const cliPath = join(root, 'dist/cli.cjs');

/** `fixture('export/2.14/mlp.pt2')` */
export const fixture = (path) => join(root, 'tests/fixtures', path);

/** The corpus is not part of the project. Give a test that sweeps it the options `needsCorpus`. */
export const corpus = (path = '') => join(root, '../shared/corpus', path);
export const hasCorpus = existsSync(corpus());
export const needsCorpus = { skip: !hasCorpus && 'there is no ../shared/corpus' };

/** The files below `folder` whose names end with `ending`, sorted. */
export function filesIn(folder, ending) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => join(folder, name));
}

/** The facts beside a file, or undefined. */
export function factsOf(path) {
  const facts = path.replace(/\.[^./]+$/, '.facts.json');
  return existsSync(facts) ? JSON.parse(readFileSync(facts, 'utf8')) : undefined;
}

/** Runs the command. Gives `status`, and `stdout` and `stderr` as text. */
export function fxlens(args, options = {}) {
  return spawnSync(process.execPath, [cliPath, ...args], {
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    ...options,
  });
}

/** A folder that is removed when the test ends. */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'fxlens-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs `action` on a model and frees it. A plain object is a program's JSON. */
export async function withModel(input, action) {
  using model = await load(input.graph_module ? Buffer.from(JSON.stringify(input)) : input);
  return await action(model);
}

export async function exportText(model, format, options) {
  return Buffer.from(await model.export(format, options)).toString();
}

/** `random()` is in [0, 1); it also has `below(n)`, `pick(items)` and `shuffled(items)`. */
export function seededRandom(seed) {
  let state = seed;
  const random = () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
  random.below = (count) => Math.floor(random() * count);
  random.pick = (items) => items[random.below(items.length)];
  random.shuffled = (items) =>
    items
      .map((item) => [random(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return random;
}
