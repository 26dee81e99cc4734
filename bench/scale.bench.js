// Every operation on generated graphs of 15,000 and 150,000 nodes, in shapes that no model was tuned for.
import { call, program } from '../tests/programs.js';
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

async function timeAll(shape, count, timed) {
  const nodes = Array.from({ length: count }, (_, index) => shape(index, count));
  const bytes = bytesOf(nodes);
  for (let at = 1; at < 10; at++) nodes[(at * count) / 10].target = 'torch.ops.aten.sub.Tensor';
  const subject = { bytes, model: await load(bytes), other: await load(bytesOf(nodes)) };
  const times = [];
  for (const action of Object.values(timed))
    times.push(await median(() => action(subject), count > SIZES[0] ? 3 : 7));
  subject.model.dispose();
  subject.other.dispose();
  return times;
}

const timed = await operations();
const rows = Object.keys(timed).map((name) => [name]);
for (const shape of Object.values(SHAPES)) {
  const [small, large] = [await timeAll(shape, SIZES[0], timed), await timeAll(shape, SIZES[1], timed)];
  rows.forEach((row, at) => {
    const growth = large[at] / small[at];
    row.push(
      `${((large[at] * 1000) / SIZES[1]).toFixed(2)} ${`${growth.toFixed(1)}x${growth > LIMIT ? '!' : ' '}`.padStart(6)}`,
    );
  });
}
console.log(
  `Microseconds per node at ${SIZES[1]} nodes, and the growth from ${SIZES[0]} (! is over ${LIMIT}x)\n`,
);
for (const [name, ...cells] of [['', ...Object.keys(SHAPES)], ...rows]) {
  console.log(name.padEnd(14) + cells.map((cell) => cell.padStart(14)).join(''));
}
