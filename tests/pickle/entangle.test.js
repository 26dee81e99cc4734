import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from '../../wasm/index.js';
import { exportText, withModel } from '../support.js';
import { instance, list, pickle } from './build.js';
import { nodesOf } from './facts.js';

/** Each row is a name, a target, and perhaps arguments, keywords and metadata. `$x` is the node x. */
function graph(direction, rows) {
  const nodes = new Map();
  const resolve = (value) => {
    if (typeof value === 'string')
      return value.startsWith('$') ? (nodes.get(value.slice(1)) ?? `n__r1__${value.slice(1)}`) : value;
    return Array.isArray(value) ? value.map(resolve) : value;
  };
  for (const [name, target, args = [], keywords = {}, meta = {}] of rows) {
    const op = name === 'output' ? 'output' : name === target ? 'placeholder' : 'call_function';
    const kwargs = Object.fromEntries(Object.entries(keywords).map(([key, value]) => [key, resolve(value)]));
    const state = { rank: 1, op, name, target, args: resolve(args), kwargs, meta };
    nodes.set(name, instance('torchgraph.pgraph.pickleable PickleableNode', state));
  }
  const state = { nodes: list(...nodes.values()), direction, gid: 2, rank: 1 };
  return pickle(instance('torchgraph.pgraph.pickleable PickleableGraph', state));
}

const getitem = (name, source, index = 1) => [name, '<built-in function getitem>', [source, index]];
const output = (...results) => ['output', 'output', [results]];
const forward = [
  ['x', 'x'],
  ['clone', 'aten.clone.default', ['$x']],
  ['log', 'auto_functionalized', ['tg.inplace_log_tensor.default'], { t: '$clone', s: 'hidden' }],
  getitem('logged', '$log'),
  ['lifted', 'aten.lift_fresh_copy.default', ['$logged']],
];
const backward = [
  ['dy', 'dy'],
  ['dx', 'aten.neg.default', ['$dy']],
  [
    'log_grad',
    'auto_functionalized_v2',
    ['tg.inplace_log_grad.default'],
    { _t_base_index: 0, _grad_base_index: 1, _all_bases: ['$x', '$dx'] },
  ],
  getitem('logged_grad', '$log_grad', 2),
];

/** The collapsed graph, after it was written as a .gpickle and read again. */
async function collapse(bytes, options = {}) {
  const notices = [];
  const written = await withModel(bytes, async (model) => {
    const collapsed = model.transform('collapse-logs', {
      ...options,
      onNotice: (message) => notices.push(message),
    });
    return collapsed.export('gpickle').finally(() => collapsed.dispose());
  });
  return withModel(written, async (model) => ({
    notices,
    lines: (await nodesOf(model)).map(({ name, inputs }) => `${name}(${inputs})`),
    text: await exportText(model, 'entangle-text'),
  }));
}

test('logging calls go, and the tensor behind a clone takes the logged name', async () => {
  const { lines, text, notices } = await collapse(graph('fw', [...forward, output('$lifted')]), {
    constant: ['lifted=7'],
  });
  assert.deepEqual(lines, ['hidden()', 'clone(hidden)', 'lifted(clone)', 'output(lifted)']);
  assert.match(text, /^Graph\[rank=1\]\(fw, gid=2\)[^]*name=lifted.*kwargs=\{'value': 7\}/);
  assert.deepEqual(notices, []);
  await assert.rejects(
    collapse(graph('fw', [...forward, output('$lifted')]), { constant: ['clone=7'] }),
    /no lift_fresh_copy node called 'clone'/,
  );
});

test('a backward graph takes its names from the joint graph', async () => {
  const alone = graph('bw', [['x', 'x'], ...backward, output('$logged_grad')]);
  const without = await collapse(alone);
  assert.deepEqual(without.lines, ['x()', 'dy()', 'dx(dy)', 'output(dx)']);
  assert.match(without.notices[0], /'dx' keeps its name/);
  await withModel(graph('both', [...forward, ...backward, output('$logged_grad')]), async (other) => {
    const { lines } = await collapse(alone, { other });
    assert.deepEqual(lines, ['hidden()', 'dy()', 'hidden.grad(dy)', 'output(hidden.grad)']);
  });
});

test('use before definition is an error', async () => {
  await assert.rejects(load(graph('fw', [['y', 'aten.neg.default', ['$x']], ['x', 'x'], output('$y')])), {
    message: "root.nodes[0].args[0]: 'x' is used before its definition",
  });
});

test('a slice that Entangle has lost stays opaque, and keeps the graph from becoming runnable', async () => {
  await withModel(
    graph('fw', [['x', 'x'], getitem('part', '$x', "<class 'slice'>"), output('$part')]),
    async (model) => {
      assert.ok(Buffer.from(await model.export('gpickle')).includes("<class 'slice'>"));
      await assert.rejects(
        model.export('graph-pickle'),
        /nodes\[1\].args\[1\]: .*<class 'slice'>.*could not run/,
      );
    },
  );
});

test('text keeps its metadata through a .gpickle, quantization parameters included', async () => {
  const record =
    "TensorMetadata(shape=(2, 3), dtype=torch.quint8, requires_grad=False, stride=(3, 1), memory_format=torch.contiguous_format, is_quantized=True, qparams={'qscheme': torch.per_tensor_affine, 'scale': 0.5, 'zero_point': 3})";
  const text = `Graph[rank=3](bw, gid=1) [
    Node[rank=3](op=placeholder, name=x, target='x', args=(), kwargs={}, tensor_meta=quint8[2, 3], other_meta={'tensor_meta': ${record}})
    Node[rank=3](op=call_function, name=y, target='aten.neg.default', args=('n__r3__x',), kwargs={}, tensor_meta=float32[s0, 3], from_node=[('y', 'neg')], nn_stack=["L['self'].fc"], fn_stack=['neg'], other_meta={'seq_nr': 4, 'stack_trace': 'File "a.py"'})
    Node[rank=3](op=output, name=output, target='output', args=(('n__r3__y',),), kwargs={}, other_meta={})
]
`;
  const written = await withModel(Buffer.from(text), (model) => model.export('gpickle'));
  assert.equal(await withModel(written, (model) => exportText(model, 'entangle-text')), text);
});

test('metadata that differs in one byte or one number is told apart', async () => {
  const path = 'a'.repeat(40);
  const stacks = [...path].flatMap((_, at) => [
    `['${path}', ${at}]`,
    `['${path.slice(0, at)}b${path.slice(at + 1)}', 1]`,
    `('${path}', 1)`,
  ]);
  const nodes = stacks.map(
    (stack, at) =>
      `Node[rank=0](op=placeholder, name=x${at}, target='x${at}', args=(), kwargs={}, other_meta={'stack': ${stack}})`,
  );
  const output =
    "Node[rank=0](op=output, name=output, target='output', args=('n__r0__x0',), kwargs={}, other_meta={})";
  const text = `Graph[rank=0](fw, gid=0) [\n${[...nodes, output].join('\n')}\n]\n`;
  const pickle = await withModel(Buffer.from(text), (model) => model.export('gpickle'));
  const again = await withModel(pickle, (model) => exportText(model, 'entangle-text'));
  assert.deepEqual(
    [...again.matchAll(/'stack': (.*)}/g)].map((match) => match[1]),
    stacks,
  );
});
