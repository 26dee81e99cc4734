// Every operation on generated graphs of 15,000 and 150,000 nodes, and on exported models of other kinds.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { edited } from '../tests/analysis/edits.js';
import { call, program, programOf } from '../tests/programs.js';
import { filesIn, fixture, root, seededRandom } from '../tests/support.js';
import { pythonWithTorch } from '../tools/torch.js';
import { diff, formats, load } from '../wasm/index.js';
import { median } from './support.js';

const SIZES = [15_000, 150_000];
const LIMIT = 12;

const inModule = (...path) => ({
  nn_module_stack: ['', ...path.map((_, at) => path.slice(0, at + 1).join('.'))]
    .map((name) => `L__self__${name},${name},demo.Block`)
    .join(';'),
});
const add = (a, b, index, metadata) => call('add.Tensor', { self: a, other: b }, `t${index}`, metadata);
const before = (index, distance) => (index >= distance ? `t${index - distance}` : 'x');

/** Each gives the node at an index, of `count`. The last one is the result. */
const SHAPES = {
  deep: (index) => add(before(index, 1), before(index, index % 5 === 4 ? 5 : 1), index),
  blocks: (index) =>
    add(
      before(index, 1),
      index % 50 ? 'y' : before(index, 50),
      index,
      inModule('layers', Math.floor(index / 50), `part${Math.floor(index / 10) % 5}`),
    ),
  wide(index, count) {
    const leaves = count / 2;
    if (index < leaves) return call('mul.Tensor', { self: 'x', other: index }, `t${index}`);
    return add(`t${2 * (index - leaves)}`, `t${Math.min(2 * (index - leaves) + 1, index - 1)}`, index);
  },
  'fan-out': (index) => add(before(index, 1), index > 8 ? `t${index % 8}` : 'y', index),
};

const bytesOf = (nodes) => Buffer.from(JSON.stringify(program(['x', 'y'], nodes, [nodes.at(-1).name])));

function inView(model, action) {
  const view = model.view();
  action?.(view);
  view.call('scene');
  view.dispose();
}

async function operations() {
  const skipped = ['png', 'safetensors', 'npz'];
  const writers = (await formats()).filter(({ name }) => !skipped.includes(name));
  return {
    load: async ({ bytes }) => (await load(bytes)).dispose(),
    info: ({ model }) => model.info(),
    canonicalize: ({ model }) => model.canonicalize().dispose(),
    'match-torch': ({ model }) => model.canonicalize({ matchTorch: true }).dispose(),
    hash: ({ model }) => model.hash(),
    diff: ({ model, other }) => diff(model, other),
    check: ({ model }) => model.check(),
    stats: ({ model }) => model.stats(),
    'first view': ({ model }) => inView(model),
    'open all': ({ model }) => inView(model, (view) => view.call('set', { depth: 'all' })),
    search: ({ model }) => inView(model, (view) => view.call('highlight', { query: 't14' })),
    ...Object.fromEntries(writers.map(({ name }) => [name, ({ model }) => model.exportTo(name, () => {})])),
  };
}

async function timeAll(bytes, otherBytes, runs) {
  const subject = { bytes, model: await load(bytes), other: await load(otherBytes) };
  const times = [];
  for (const action of Object.values(timed))
    times.push(await median(() => action(subject), runs).catch(refused));
  subject.model.dispose();
  subject.other.dispose();
  return times;
}

function refused(error) {
  if (error.code !== 'refused') throw error;
  return NaN;
}

function timeShape(shape, count) {
  const nodes = Array.from({ length: count }, (_, index) => shape(index, count));
  const bytes = bytesOf(nodes);
  for (let at = 1; at < 10; at++) nodes[(at * count) / 10].target = 'torch.ops.aten.sub.Tensor';
  return timeAll(bytes, bytesOf(nodes), count > SIZES[0] ? 3 : 7);
}

function printTable(title, columns) {
  console.log(`${title}\n`);
  const rows = ['', ...Object.keys(timed)].map((name, at) =>
    name
      .padEnd(14)
      .concat(...Object.entries(columns).map(([head, cells]) => [head, ...cells][at].padStart(19))),
  );
  console.log(`${rows.join('\n')}\n`);
}

const timed = await operations();

const generated = {};
for (const [name, shape] of Object.entries(SHAPES)) {
  const [small, large] = [await timeShape(shape, SIZES[0]), await timeShape(shape, SIZES[1])];
  generated[name] = large.map((time, at) => {
    const growth = `${(time / small[at]).toFixed(1)}x${time / small[at] > LIMIT ? '!' : ' '}`;
    return time ? `${((time * 1000) / SIZES[1]).toFixed(2)} ${growth.padStart(6)}` : 'refused';
  });
}
printTable(
  `Microseconds per node at ${SIZES[1]} nodes, and growth from ${SIZES[0]} (! is over ${LIMIT}x)`,
  generated,
);

const folder = join(root, 'build/architectures');
if (mkdirSync(folder, { recursive: true }))
  execFileSync(pythonWithTorch(), [join(root, 'bench/architectures.py'), folder]);
const exported = {};
for (const path of [fixture('export/2.14/mlp.pt2'), ...filesIn(folder, '.pt2')]) {
  const other = Buffer.from(JSON.stringify(edited(programOf(path), 3, seededRandom(1)).program));
  const times = await timeAll(readFileSync(path), other, 7);
  exported[basename(path, '.pt2')] = times.map((time) => (time ? time.toFixed(2) : 'refused'));
}
printTable('Milliseconds on a tiny file, and on architectures that nothing was tuned for', exported);
