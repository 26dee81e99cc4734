// Every operation on generated graphs of 15,000 and 150,000 nodes, and on exported models of other kinds.
// Arguments name the shapes or operations to keep to.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { edited } from '../tests/analysis/edits.js';
import { programOf } from '../tests/programs.js';
import { filesIn, fixture, root, seededRandom } from '../tests/support.js';
import { shapes } from '../tests/view/graphs.js';
import { pythonWithTorch } from '../tools/torch.js';
import { useWasm } from '../wasm/core.js';
import { diff, formats, load } from '../wasm/index.js';
import { LARGE, LIMIT, SMALL, bytesOf, generate } from './generated.js';
import { median } from './support.js';

const TURNS = 5;
const wasm = await WebAssembly.compile(readFileSync(join(root, 'dist/fxlens.wasm')));

function drawn(model, options) {
  const view = model.view(options);
  view.call('scene');
  return view;
}

/** Gives `command` a view with all groups open, a node of it, and that node's group. */
const inOpenView = (command) => (model) => {
  const view = drawn(model, { depth: 'all' });
  const { item } = view.json('search', { query: '/./', limit: 1000 }).hits.at(-1);
  const group = view.json('describe', { item }).crumbs.at(-1)?.item ?? item;
  return () => command(view, item, group);
};

const writers = (await formats()).filter(({ name }) => !['png', 'safetensors', 'npz'].includes(name));

/** Each sets up what it needs, and returns the action to measure. */
const ALL_OPERATIONS = {
  load:
    (_, [bytes]) =>
    async () =>
      (await load(bytes)).dispose(),
  info: (model) => () => model.info(),
  signature: (model) => () => model.signature(),
  node: (model) => () => model.report('node', { node: 1 }),
  code: (model) => () => model.report('code'),
  canonicalize: (model) => () => model.canonicalize().dispose(),
  'match-torch': (model) => () => model.canonicalize({ matchTorch: true }).dispose(),
  hash: (model) => () => model.hash(),
  diff: async (model, [, changed]) => diff.bind(null, model, await load(changed)),
  check: (model) => () => model.check(),
  stats: (model) => () => model.stats(),
  'first view': (model) => () => drawn(model).dispose(),
  'open all': (model) => () => drawn(model, { depth: 'all' }).dispose(),
  toggle: inOpenView((view, _, group) => view.call('toggle', { item: group })),
  trace: inOpenView((view, item) => view.call('trace', { item })),
  search: inOpenView((view) => view.call('search', { query: '/\\d+7$/' })),
  highlight: inOpenView((view) => view.call('highlight', { query: 'v1', flagsOnly: true })),
  describe: inOpenView((view, item) => view.call('describe', { item })),
  isolate: inOpenView((view, item) => view.call('isolate', { item, toward: 'both' })),
  colour: inOpenView((view) => view.call('colour', { by: 'activations' })),
  ...Object.fromEntries(writers.map(({ name }) => [name, (model) => () => model.exportTo(name, () => {})])),
};

function chosen(all) {
  const named = Object.entries(all).filter(([name]) => process.argv.includes(name));
  return named.length > 0 ? Object.fromEntries(named) : all;
}

const OPERATIONS = chosen(ALL_OPERATIONS);

/** Up to the last word that was written: the memory's own size grows in steps of a fifth. */
const bytesTouched = (memory) => 4 * new Uint32Array(memory.buffer).findLastIndex((word) => word !== 0);

/** Each operation has a new instance, whose memory then tells its peak, with the loading of its model. */
async function start(prepare, files) {
  const { memory } = (await useWasm(wasm)).exports;
  const idle = bytesTouched(memory);
  const model = await load(files[0]);
  if (prepare === OPERATIONS.load) model.dispose();
  const action = await prepare(model, files);
  const isRefused = Number.isNaN(await median(action, 1).catch(refused));
  return { action, isRefused, time: isRefused ? NaN : Infinity, bytes: bytesTouched(memory) - idle };
}

/**
 * For each operation, its cost on each input. The inputs take turns, so that a busy spell of the machine meets them
 * all, and the best turn counts. A turn begins with a run that warms the caches.
 */
async function measureAll(...inputs) {
  const rows = [];
  for (const prepare of Object.values(OPERATIONS)) {
    const costs = [];
    for (const files of inputs) costs.push(await start(prepare, files));
    for (let turn = 0; turn < TURNS; turn++) {
      for (const cost of costs.filter(({ isRefused }) => !isRefused))
        cost.time = Math.min(cost.time, await median(cost.action, cost.time < 50 ? 5 : 1));
    }
    rows.push(costs.map(({ time, bytes }) => ({ time, bytes })));
  }
  return rows;
}

function refused(error) {
  if (error.code !== 'refused') throw error;
  return NaN;
}

function printTable(title, columns, cell) {
  const lines = Object.keys(OPERATIONS).map((name, at) => [
    name,
    ...Object.values(columns).map((costs) => cell(costs[at])),
  ]);
  const rows = [['', ...Object.keys(columns)], ...lines];
  const width = Math.max(...rows.flatMap((row) => row.slice(1)).map((text) => text.length)) + 2;
  console.log(`${title}\n`);
  for (const [name, ...cells] of rows)
    console.log(name.padEnd(14) + cells.map((text) => text.padStart(width)).join(''));
  console.log();
}

const generated = {};
for (const [name, shape] of Object.entries(chosen(shapes)))
  generated[name] = await measureAll(generate(shape, SMALL), generate(shape, LARGE));
for (const [key, unit, factor, digits] of [
  ['time', 'Microseconds', 1000, 2],
  ['bytes', 'Bytes of memory', 1, 0],
]) {
  const title = `${unit} per node at ${LARGE} nodes, and growth from ${SMALL} (! is over ${LIMIT}x)`;
  printTable(title, generated, ([small, large]) => {
    const growth = large[key] / small[key];
    const shown = `${growth.toFixed(1)}x${growth > LIMIT ? '!' : ' '}`.padStart(7);
    return large.time ? ((large[key] * factor) / LARGE).toFixed(digits) + shown : 'refused';
  });
}

const folder = join(root, 'build/architectures');
if (mkdirSync(folder, { recursive: true }))
  execFileSync(pythonWithTorch(), [join(root, 'bench/architectures.py'), folder]);
const exported = {};
for (const path of [fixture('export/2.14/mlp.pt2'), ...filesIn(folder, '.pt2')]) {
  const changed = bytesOf(edited(programOf(path), 3, seededRandom(1)).program);
  exported[basename(path, '.pt2')] = await measureAll([readFileSync(path), changed]);
}
printTable(
  'Milliseconds on a tiny file, and on architectures that nothing was tuned for',
  exported,
  ([{ time }]) => (time ? time.toFixed(2) : 'refused'),
);
