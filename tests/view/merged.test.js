import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { call, program, programOf, scrambled } from '../programs.js';
import {
  corpus,
  exportText,
  factsOf,
  filesIn,
  fixture,
  needsCorpus,
  seededRandom,
  withModel,
} from '../support.js';
import { add, inModule, randomProgram, unary } from './graphs.js';
import { assertSound, openView, titles } from './scene.js';

const withMerged = (t, [before, after], action, options) =>
  withModel(before, (model) =>
    withModel(after, (other) => action(openView(t, model, { other, ...options }), model, other)),
  );
const summary = (view) => view.ask('changes').map(({ change, title }) => `${change} ${title}`);

function chain(factor, withExp, withSin) {
  const nodes = [];
  const push = (make, name, module) =>
    nodes.push(make(nodes.at(-1)?.name ?? 'x', name, inModule(module, module)));
  const apply = (operator) => (from, name, metadata) => unary(from, name, metadata, `${operator}.default`);
  push(apply('relu'), 'relu', 'first');
  push(apply('neg'), 'neg', 'first');
  push(apply('cos'), 'cos', 'second');
  if (withExp) push(apply('exp'), 'exp', 'second');
  push(apply('abs'), 'abs', 'second');
  push(apply('tanh'), 'tanh', 'second');
  push((self, name, metadata) => add(self, 'cos', name, metadata), 'add', 'second');
  push(
    (self, name, metadata) => call('mul.Scalar', { self, other: factor }, name, metadata),
    'mul',
    'second',
  );
  push((self, name, metadata) => add(self, 'x', name, metadata), 'residual', 'second');
  if (withSin) push(apply('sin'), 'sin', 'second');
  return program(['x'], nodes, [nodes.at(-1).name]);
}

test('changes are coloured in one picture, and unchanged groups are closed', (t) =>
  withMerged(t, [chain(2, true, false), chain(3, false, true)], async (view, model, other) => {
    assert.deepEqual(summary(view), ['removed exp', 'changed mul', 'added sin']);
    const scene = view.run();
    assertSound(scene);
    assert.deepEqual([titles(scene, 'closed'), titles(scene, 'open')], [['first'], ['second']]);
    assert.deepEqual(
      scene.legend.entries.map(({ label }) => label),
      ['Unchanged', 'Added', 'Removed', 'Changed'],
    );
    const { edges } = view.ask('palette');
    const intoAbs = scene.edges.filter(({ to }) => scene.boxes[to].title === 'abs');
    assert.deepEqual(
      intoAbs.map(({ from, style }) => `${edges[style].name} ${scene.boxes[from].title}`).sort(),
      ['added cos', 'removed exp'],
    );
    const { before, after } = view.ask('describe', { key: 'abs' });
    assert.deepEqual([before.node, after.node], [5, 4]);
    assert.match(view.ask('describe', { key: 'mul' }).changes.join(), /other: 2 -> 3/);
    assert.equal(view.ask('describe', { graph: 0, node: 4, side: 'before' }).key, 'exp');
    assert.equal(view.ask('describe', { graph: 0, node: 4 }).key, 'abs');
    assert.match(await exportText(model, 'svg', { other }), />exp<.*>sin<.*>Removed</s);
  }));

test('other names and another order are no change', (t) => {
  const json = programOf(readFileSync(fixture('export/2.14/cond_nested.pt2')));
  return withMerged(t, [json, scrambled(json, seededRandom(1))], (view) =>
    assert.deepEqual(summary(view), []),
  );
});

test('a weight of another type marks the operator that holds it', (t) => {
  const [before, after] = [0, 1].map(() => programOf(readFileSync(fixture('export/2.14/mlp.pt2'))));
  const { graph } = after.graph_module;
  graph.tensor_values[graph.inputs[1].as_tensor.name].dtype = 6;
  return withMerged(t, [before, after], (view) => {
    assert.deepEqual(summary(view), ['changed linear']);
    assert.match(view.ask('describe', { key: 'linear' }).changes.join(), /f32.* -> .*f16/);
  });
});

test('any two programs merge into a sound picture that has the operators of both', async (t) => {
  const random = seededRandom(7);
  const files = filesIn(fixture('export'), '.pt2').filter(
    (path) => factsOf(path) && !/compiled_only/.test(path),
  );
  for (let trial = 0; trial < 80; trial++) {
    const pair = [0, 1].map(() => (trial % 4 ? random.pick(files) : randomProgram(40, random)));
    const check = (view, model, other) => {
      const scene = view.run();
      assertSound(scene, `trial ${trial}`);
      const described = scene.boxes
        .filter(({ kind }) => kind === 'operator')
        .map(({ item }) => view.ask('describe', { item }));
      assert.deepEqual(
        ['before', 'after'].map((side) => described.filter((node) => node[side]?.graph === 0).length),
        [model, other].map((each) =>
          Object.values(each.info().graphs[0].operators).reduce((a, b) => a + b, 0),
        ),
      );
    };
    await withMerged(t, pair, check, { depth: 'all', details: true });
  }
});

test('a layer more is one change', needsCorpus, async (t) => {
  const pair = ['llama_2', 'llama_3'].map((name) => corpus(`models/${name}.pt2`));
  await withMerged(t, pair, (view) => assert.deepEqual(summary(view), ['added LlamaDecoderLayer']));
  await withMerged(t, pair.toReversed(), (view) =>
    assert.deepEqual(summary(view), ['removed LlamaDecoderLayer']),
  );
});

test('an attribute is never taken for an input', (t) => {
  const code = (inputs, line) =>
    Buffer.from(`def forward(self, ${inputs}):\n${line}    mul = x * gain\n    return mul\n`);
  const pair = [code('x', '    gain = self.gain\n'), code('x, gain', '')];
  return withMerged(t, pair, (view) => assert.ok(summary(view).includes('added gain')));
});
