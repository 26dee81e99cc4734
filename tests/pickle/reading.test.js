import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { load } from '../../wasm/index.js';
import { exportText, factsOf, filesIn, fixture, seededRandom, withModel } from '../support.js';
import { unzip, zip } from '../zip.js';
import { call, graphModule, instance, list, moduleCalling, node, pickle, standIn } from './build.js';
import { assertFacts } from './facts.js';

const sample = (name) => fixture(`fx-pickle/${name}`);
const codeOf = (input) => withModel(input, (model) => exportText(model, 'py'));

test('each dump and saved module matches its facts, under any name', async () => {
  for (const path of [...filesIn(sample(''), '.pkl'), ...filesIn(sample(''), '.pt')].filter(factsOf)) {
    await withModel(readFileSync(path), async (model) => {
      assert.equal(model.info().format, path.endsWith('.pt') ? 'saved-module' : 'graph-pickle');
      await assertFacts(model, factsOf(path));
    });
  }
});

test('every protocol gives the same graph', async () => {
  const expected = await codeOf(sample('2.14/symbolic.pkl'));
  assert.match(expected, /f32\[s\d+, s\d+, s\d+\]/);
  for (const protocol of [2, 5])
    assert.equal(await codeOf(sample(`2.14/protocol_${protocol}.pkl`)), expected);
});

test('arguments keep their kinds, and real tensors are described', async () => {
  const constants = await codeOf(sample('2.14/constants.pkl'));
  for (const part of [
    'torch.int64',
    'torch.strided',
    "device(type='cpu')",
    'torch.channels_last',
    'complex(1.0, 2.0)',
    '4611686018427387904',
    '-inf',
  ]) {
    assert.ok(constants.includes(part), part);
  }
  const traced = await codeOf(sample('2.14/traced.pkl'));
  assert.match(traced, /add\[\(Ellipsis, slice\(None, getitem_2, None\), None\)\]/);
  assert.match(traced, /table: "bf16\[4\]"/);
  assert.equal(await codeOf(sample('2.14/saved.pt')), traced);
  const rezipped = zip(unzip(readFileSync(sample('2.14/saved.pt'))), { deflate: true });
  assert.equal(await codeOf(rezipped), traced);
});

test("a module's weights can be read, whether they lie in the pickle or beside it", async () => {
  for (const name of ['2.14/traced.pkl', '2.14/saved.pt']) {
    await withModel(sample(name), async (model) => {
      const { tensors } = await model.report('tensors');
      assert.deepEqual(tensors.map(({ name, kind }) => `${kind} ${name}`).slice(0, 3), [
        'parameter gain',
        'buffer table',
        'parameter layers.0.weight',
      ]);
      assert.deepEqual((await model.report('tensor', { name: 'table' })).values.map(Number), [4, 5, 6, 7]);
    });
  }
});

test('graphs inside containers are named after their places', async () => {
  const names = (input) => withModel(input, (model) => model.info().graphs.map(({ name }) => name));
  assert.deepEqual(await names(sample('2.14/several.pkl')), ['forward', 'backward.0']);
  const dump = readFileSync(sample('2.14/aot.pkl'));
  assert.deepEqual(await names(Buffer.concat([dump, dump])), ['0', '1']);
});

test('an unknown object and a precompiled artifact are shown as opaque', async () => {
  assert.match(
    await codeOf(pickle(moduleCalling([instance('mine Config', { depth: 3 })]))),
    /Config\(depth=3\)/,
  );
  const compiled = node('y', 'call_function', standIn('_OpPrecompiledPickleData', { contents: 'code' }));
  const dump = pickle(graphModule([compiled, node('output', 'output', 'output', [compiled])]));
  assert.deepEqual(await withModel(dump, (model) => model.info().graphs[0].operators), {
    '<precompiled artifact>': 1,
  });
});

test('an error names the path to the object at fault', async () => {
  const record = call('torch.fx.passes.shape_prop TensorMetadata', [[2, 'three'], null, false, null]);
  await assert.rejects(load(pickle({ forward: moduleCalling([], { val: [null, record] }) })), {
    message: "root['forward'].graph.nodes[1].meta['val'][1].shape[1]: it is neither an integer nor a SymInt",
  });
  await assert.rejects(load(pickle(moduleCalling([node('later', 'placeholder', 'later')]))), {
    message: "root.graph.nodes[1].args[1]: 'later' is used before its definition",
  });
  await assert.rejects(load(pickle({ weights: [1, 2] })), /holds no FX graph/);
});

test('cycles and shared objects cost in proportion to the file', async () => {
  const cycle = list();
  cycle.push(cycle);
  await assert.rejects(load(pickle(moduleCalling([cycle]))), /contains itself/);

  let doubled = [1];
  for (let level = 0; level < 60; level++) doubled = [doubled, doubled];
  await assert.rejects(load(pickle(moduleCalling([doubled]))), /shared objects expand/);
  await withModel(pickle(moduleCalling([], { cycle, doubled })), async (model) => {
    assert.ok((await model.export('graph-pickle')).length < 3000);
  });

  const dict = { _modules: {} };
  const fetch = node('inner', 'get_attr', 'inner');
  dict._modules.inner = instance('torch.nn Module', dict);
  const module = graphModule([fetch, node('output', 'output', 'output', [fetch])], dict);
  await withModel(pickle(module), (model) => assert.rejects(model.report('tensors'), /contains itself/));
});

test('a million nested lists are searched without recursion', async () => {
  const depth = 1e6;
  const inner = pickle(moduleCalling([])).subarray(2, -1);
  const nested = Buffer.concat([
    Buffer.from(`\x80\x04${']'.repeat(depth)}`, 'latin1'),
    inner,
    Buffer.from(`${'a'.repeat(depth)}.`),
  ]);
  await withModel(nested, async (model) => {
    assert.equal(model.info().graphs.length, 1);
    await assert.rejects(model.export('graph-pickle'), /nest deeper than the limit/);
  });
});

test('a damaged pickle is refused, or is read and written', async () => {
  const random = seededRandom(5);
  const ownError = (error) => assert.equal(error.name, 'FxlensError', error.stack);
  for (const name of ['2.14/unbacked.pkl', '2.14/cond.pkl', '2.8/symbolic.pkl', '2.8/cond.pkl']) {
    const whole = readFileSync(sample(name));
    await assert.rejects(load(whole.subarray(0, 10 + random.below(whole.length - 11))), /cut short/);
    for (let round = 0; round < 150; round++) {
      const bytes = Buffer.from(whole);
      bytes[random.below(bytes.length)] = random.below(256);
      await withModel(bytes, async (model) => {
        for (const format of ['graph-pickle', 'gpickle']) await model.export(format).catch(ownError);
      }).catch(ownError);
    }
  }
});
