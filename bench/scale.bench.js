// Every call of the API, on generated graphs of two sizes and on exported models.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, withModel } from '../tests/support.js';
import { useWasm } from '../wasm/core.js';
import { diff, formats, load } from '../wasm/index.js';
import { chosen, printCosts } from './growth.js';
import { median } from './support.js';

const TURNS = 7;
const FX_FORMATS = ['graph-pickle', 'gpickle', 'py', 'entangle-text'];
const wasm = await WebAssembly.compile(readFileSync(join(root, 'dist/fxlens.wasm')));

function drawn(model, options) {
  const view = model.view(options);
  view.call('scene');
  return view;
}

/** Gives `command` a view with all groups open, its first node, which all others follow, a later one, and its group. */
const inOpenView = (command) => (model) => {
  const view = drawn(model, { depth: 'all' });
  const { hits } = view.json('search', { query: '/./', limit: 1000 });
  const [first, item] = [hits[0].item, hits.at(-1).item];
  const group = view.json('describe', { item }).crumbs.at(-1)?.item ?? item;
  return () => command(view, { first, item, group });
};

function loading(model, [bytes]) {
  model.dispose();
  return async () => (await load(bytes)).dispose();
}

/** The model as an Entangle graph in which each value whose name ends in 1 is logged. */
async function withLogs(model) {
  const call = (name, target, args, kwargs) =>
    `    Node[rank=0](op=call_function, name=${name}, target='${target}', args=(${args},), kwargs={${kwargs}}, other_meta={})\n`;
  const logged = (line, name) =>
    line +
    call(
      `log_${name}`,
      'auto_functionalized',
      "'tg.inplace_log_tensor.default'",
      `'t': 'n__r0__${name}', 's': 't_${name}'`,
    ) +
    call(`logged_${name}`, '<built-in function getitem>', `'n__r0__log_${name}', 1`, '');
  const text = new TextDecoder().decode(await model.export('entangle-text'));
  return load(Buffer.from(text.replace(/^.*op=call_function, name=(\w*1),.*\n/gm, logged)));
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
  'collapse-logs': async (model) => {
    const logging = await withLogs(model);
    return () => logging.transform('collapse-logs').dispose();
  },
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
  reveal: inOpenView((view, { item }) => view.call('reveal', { item })),
  toggle: inOpenView((view, { group }) => view.call('toggle', { item: group })),
  trace: inOpenView((view, { first }) => view.call('trace', { item: first })),
  search: inOpenView((view) => view.call('search', { query: '/\\d+7$/' })),
  highlight: inOpenView((view) => view.call('highlight', { query: 'v1', flagsOnly: true })),
  describe: inOpenView((view, { item }) => view.call('describe', { item })),
  isolate: inOpenView((view, { first }) => view.call('isolate', { item: first, toward: 'both' })),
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
  const time = action ? await median(action, 1).catch(refused) : NaN;
  return { action, time, bytes: bytesTouched(memory) - idle };
}

async function filesFor(name, files) {
  const format = /^load (.*)/.exec(name)?.[1];
  return format ? [await withModel(files[0], (model) => model.export(format))] : files;
}

/** Each input in turn, so that a busy spell of the machine meets them all. A run that warms the caches comes first. */
async function takeTurn(started) {
  const costs = [];
  for (const { action, time, bytes } of started)
    costs.push({ time: time && (await median(action, time < 50 ? 3 : 1)), bytes });
  return costs;
}

async function measureAll(...inputs) {
  const rows = {};
  for (const [name, prepare] of Object.entries(OPERATIONS)) {
    const [started, turns] = [[], []];
    for (const files of inputs) started.push(await start(prepare, await filesFor(name, files)));
    while (turns.length < TURNS) turns.push(await takeTurn(started));
    rows[name] = medianTurn(turns);
  }
  return rows;
}

/** By growth, or by time if there is one input. */
function medianTurn(turns) {
  const rank = ([first, second]) => (second ? second.time / first.time : first.time);
  return turns.sort((a, b) => rank(a) - rank(b))[turns.length >> 1];
}

function refused(error) {
  if (error.code !== 'refused') throw error;
  return NaN;
}

await printCosts(measureAll);
