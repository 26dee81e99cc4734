import assert from 'node:assert/strict';
import { test } from 'node:test';
import { exportText, filesIn, fixture, withModel } from '../support.js';
import { call, graphModule, instance, moduleCalling, node, pickle, standIn } from './build.js';
import { nodesOf } from './facts.js';

const sample = (name) => fixture(`fx-pickle/${name}`);
const codeOf = (input) => withModel(input, (model) => exportText(model, 'py'));
const dumps = [...filesIn(sample(''), '.pkl'), ...filesIn(sample(''), '.pt')];

async function convert(input, format, options = {}) {
  const notices = [];
  const onNotice = (message) => notices.push(message);
  const bytes = await withModel(input, (model) => model.export(format, { ...options, onNotice }));
  return Object.assign(Buffer.from(bytes), { notices });
}

const code = (...lines) => Buffer.from(`def forward(self, x: "f32[s0, 4]"):\n    ${lines.join('\n    ')}\n`);

test('a dump that is written again is the same graph, without older classes or dill', async () => {
  for (const path of dumps) {
    const written = await convert(path, 'graph-pickle');
    assert.equal(await codeOf(written), await codeOf(path), path);
    assert.deepEqual(written.notices, [], path);
    assert.doesNotMatch(
      written.toString('latin1'),
      /dill\._dill|_OpOperatorPickleData|_OpBuiltinPickleData/,
      path,
    );
  }
});

test('an exported program keeps its tensors and its operators as a dump and as an Entangle graph', async () => {
  for (const name of [
    'mlp',
    'dynamic_shapes',
    'multiple_outputs',
    'unbacked_size',
    'weight_dtypes',
    'extreme_numbers',
  ]) {
    const path = fixture(`export/2.14/${name}.pt2`);
    const described = async (input) =>
      (await withModel(input, nodesOf)).map(({ name, inputs, dtype, shape }) => ({
        name,
        inputs,
        dtype,
        shape,
      }));
    const expected = await described(Buffer.from(await codeOf(path)));
    for (const format of ['graph-pickle', 'gpickle'])
      assert.deepEqual(await described(await convert(path, format)), expected, `${name} as ${format}`);
  }
});

test('containers stay around their graphs, unless one program is chosen', async () => {
  const names = async (options) =>
    withModel(await convert(sample('2.14/several.pkl'), 'graph-pickle', options), (model) =>
      model.info().graphs.map(({ name, operators }) => [name, ...Object.keys(operators)]),
    );
  assert.deepEqual(await names(), [
    ['forward', 'torch.ops.aten.sin.default'],
    ['backward.0', 'torch.ops.aten.cos.default'],
  ]);
  assert.deepEqual(await names({ program: 'backward.0' }), [['model', 'torch.ops.aten.cos.default']]);
});

test('allowOps refuses the first other operator, by its path', async () => {
  const path = sample('2.14/cond.pkl');
  await convert(path, 'graph-pickle', { allowOps: 'torch.ops.aten' });
  await assert.rejects(convert(path, 'graph-pickle', { allowOps: ['aten.sum,aten.gt', 'aten.cos'] }), {
    message:
      'root.false_graph_0.graph.nodes[1].target: torch.ops.aten.sin.default is not among the allowed operators',
  });
});

test('dropping stack traces leaves no path of a source file, and other keys go as named', async () => {
  for (const path of [sample('2.14/unbacked.pkl'), sample('2.14/aot.pkl'), sample('2.8/symbolic.pkl')]) {
    assert.ok((await convert(path, 'graph-pickle')).includes('/example'), path);
    for (const format of ['graph-pickle', 'gpickle'])
      assert.ok(!(await convert(path, format, { dropMeta: 'stack_trace' })).includes('/example'), path);
  }
  const bare = await convert(sample('2.14/aot.pkl'), 'graph-pickle', { dropMeta: 'val,tensor_meta, seq_nr' });
  assert.deepEqual(
    [bare.notices, bare.includes('seq_nr'), bare.includes('MetaTensorDesc')],
    [[], false, false],
  );
});

test('a device reaches fake tensors, arguments and storages', async () => {
  for (const name of ['2.14/constants.pkl', '2.14/saved.pt']) {
    const moved = await convert(sample(name), 'graph-pickle', { device: 'cuda:1' });
    assert.deepEqual([moved.includes('cpu'), moved.includes('cuda:1')], [false, true]);
  }
});

test('what a dump cannot hold is refused, and what it lacks is mentioned', async () => {
  await assert.rejects(
    convert(code('y = mine_helper(x)', 'return y'), 'graph-pickle'),
    /^FxlensError: root.graph.nodes\[1\].target: GraphPickler cannot name mine_helper/,
  );
  const quoted = node('y', 'get_attr', 'a") or print("');
  await assert.rejects(
    convert(pickle(graphModule([quoted, node('output', 'output', 'output', [quoted])])), 'graph-pickle'),
    /cannot make code of the name/,
  );
  await assert.rejects(
    convert(sample('2.14/cond.pkl'), 'gpickle'),
    /no subgraphs, and this one has true_graph_0/,
  );

  const { notices } = await convert(
    code('y = self.fc(x)', 'z = torch.ops.mine.scale.default(y)', 'return z'),
    'graph-pickle',
  );
  assert.deepEqual(notices, [
    'the file has no example of s0, so its hint is made up',
    'the file does not hold the attribute fc: set it before running the graph',
    'register the operator torch.ops.mine.scale.default before loading the dump',
  ]);
});

test('unknown objects and precompiled artifacts are carried over', async () => {
  const meta = { lambda: call('dill._dill _create_function', ['code']) };
  const written = await convert(
    pickle(moduleCalling([instance('mine Config', { depth: 3 })], meta)),
    'graph-pickle',
  );
  assert.match(await codeOf(written), /Config\(depth=3\)/);
  assert.deepEqual(written.notices, [
    'loading the dump imports mine, as loading its source does',
    'metadata that only dill can load becomes None',
  ]);
  const compiled = node(
    'y',
    'call_function',
    standIn('_OpPrecompiledPickleData', { contents: 'its kernels' }),
  );
  const dump = pickle(graphModule([compiled, node('output', 'output', 'output', [compiled])]));
  assert.ok((await convert(dump, 'graph-pickle')).includes('its kernels'));
});

test('the tensors that a graph fetches become the weights of an archive', async () => {
  await withModel(await convert(sample('2.14/attributes.pkl'), 'pt2'), async (model) => {
    const { tensors } = await model.report('tensors');
    assert.deepEqual(tensors.map(({ kind }) => kind).sort(), ['buffer', ...Array(5).fill('parameter')]);
    assert.ok(tensors.every(({ data, node }) => data === 'whole' && node !== undefined));
  });
  const text = await convert(sample('2.14/attributes.pkl'), 'entangle-text');
  await assert.rejects(convert(text, 'pt2'), /does not hold this attribute's data/);
});
