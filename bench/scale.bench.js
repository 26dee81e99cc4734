// Every call of the API, on generated graphs of two sizes and on exported models.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, withModel } from '../tests/support.js';
import { useWasm } from '../wasm/core.js';
import { diff, formats, load } from '../wasm/index.js';
import { chosen, printCosts } from './growth.js';
import { median } from './support.js';

const TURNS = 5;
const FX_FORMATS = ['graph-pickle', 'gpickle', 'py', 'entangle-text'];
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

function loading(model, [bytes]) {
  model.dispose();
  return async () => (await load(bytes)).dispose();
}

function lastWeight(model) {
  const name = model.signature().inputs.findLast(({ target }) => target)?.target;
  return name && (() => model.report('tensor', { name }));
}

/** Each sets up what it needs, and returns the action to measure, if the model has one. */
const OPERATIONS = chosen({
  load: loading,
  ...Object.fromEntries(FX_FORMATS.map((name) => [`load ${name}`, loading])),
  info: (model) => () => model.info(),
  signature: (model) => () => model.signature(),
  node: (model) => model.report.bind(model, 'node', { node: model.signature().outputs[0].node }),
  tensors: (model) => () => model.report('tensors'),
  tensor: lastWeight,
  code: (model) => () => model.report('code'),
  canonicalize: (model) => () => model.canonicalize().dispose(),
  'match-torch': (model) => () => model.canonicalize({ matchTorch: true }).dispose(),
  hash: (model) => () => model.hash(),
  'hash weights': (model) => () => model.hash({ weights: true }),
  diff: async (model, [, changed]) => diff.bind(null, model, await load(changed)),
  check: (model) => () => model.check(),
  stats: (model) => () => model.stats(),
  'first view': (model) => () => drawn(model).dispose(),
  'open all': (model) => () => drawn(model, { depth: 'all' }).dispose(),
  'view a diff': async (model, [, changed]) => {
    const other = await load(changed);
    return () => drawn(model, { other }).dispose();
  },
  set: inOpenView((view) => view.call('set', { details: true })),
  reveal: inOpenView((view, item) => view.call('reveal', { item })),
  toggle: inOpenView((view, _, group) => view.call('toggle', { item: group })),
  trace: inOpenView((view, item) => view.call('trace', { item })),
  search: inOpenView((view) => view.call('search', { query: '/\\d+7$/' })),
  highlight: inOpenView((view) => view.call('highlight', { query: 'v1', flagsOnly: true })),
  describe: inOpenView((view, item) => view.call('describe', { item })),
  isolate: inOpenView((view, item) => view.call('isolate', { item, toward: 'both' })),
  colour: inOpenView((view) => view.call('colour', { by: 'activations' })),
  ...Object.fromEntries(
    (await formats()).map(({ name }) => [name, (model) => () => model.exportTo(name, () => {})]),
  ),
});

/** Up to the last word that was written: the memory's own size grows in steps of a fifth. */
const bytesTouched = (memory) => 4 * new Uint32Array(memory.buffer).findLastIndex((word) => word !== 0);

/** Each operation has a new instance, whose memory then tells its peak, with the loading of its model. */
async function start(prepare, files) {
  const { memory } = (await useWasm(wasm)).exports;
  const idle = bytesTouched(memory);
  const model = await load(files[0]);
  const action = await prepare(model, files);
  const isRefused = !action || Number.isNaN(await median(action, 1).catch(refused));
  return { action, isRefused, time: isRefused ? NaN : Infinity, bytes: bytesTouched(memory) - idle };
}

async function filesFor(name, files) {
  const format = /^load (.*)/.exec(name)?.[1];
  return format ? [await withModel(files[0], (model) => model.export(format))] : files;
}

/**
 * For each operation, its cost on each input. The inputs take turns, so that a busy spell of the machine meets them
 * all, and the best turn counts. A turn begins with a run that warms the caches.
 */
async function measureAll(...inputs) {
  const rows = {};
  for (const [name, prepare] of Object.entries(OPERATIONS)) {
    const costs = [];
    for (const files of inputs) costs.push(await start(prepare, await filesFor(name, files)));
    for (let turn = 0; turn < TURNS; turn++) {
      for (const cost of costs.filter(({ isRefused }) => !isRefused))
        cost.time = Math.min(cost.time, await median(cost.action, cost.time < 50 ? 5 : 1));
    }
    rows[name] = costs.map(({ time, bytes }) => ({ time, bytes }));
  }
  return rows;
}

function refused(error) {
  if (error.code !== 'refused') throw error;
  return NaN;
}

await printCosts(measureAll);
