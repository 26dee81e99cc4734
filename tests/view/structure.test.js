import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, program } from '../programs.js';
import { corpus, fixture, needsCorpus, withModel } from '../support.js';
import { add, inModule, shapes, unary } from './graphs.js';
import { assertSound, openView, titles } from './scene.js';

const exported = (name) => fixture(`export/2.14/${name}.pt2`);

/** Five layers; `edit` may change the nodes of the fourth. */
function stack(edit = () => {}) {
  const nodes = [0, 1, 2, 3, 4].flatMap((index) => {
    const [from, metadata] = [index ? `c${index - 1}` : 'x', inModule(`layer${index}`)];
    const layer = [
      unary(from, `a${index}`, metadata),
      call('mul.Scalar', { self: `a${index}`, other: 2 }, `b${index}`, metadata),
      add(from, `b${index}`, `c${index}`, metadata),
    ];
    if (index === 3) edit(layer);
    return layer;
  });
  return program(['x'], nodes, ['c4']);
}

test('identical blocks fold, and unfold one member at a time', (t) =>
  withModel(stack(), (model) => {
    const view = openView(t, model, { depth: 0 });
    assert.deepEqual(titles(view.run(), 'closed'), ['Layer ×5']);
    const opened = view.run('toggle', { item: view.item('layer0*5') });
    assert.deepEqual(titles(opened, 'operator'), ['relu', 'mul', 'add']);
    assert.deepEqual(titles(opened, 'closed'), ['Layer ×4']);
    assert.equal(titles(view.run('toggle', { item: view.item('layer1*4') }), 'closed').length, 4);
    view.run('set', { depth: 0 });
    assert.equal(
      titles(view.run('toggle', { item: view.item('layer0*5'), deep: true }), 'operator').length,
      15,
    );
  }));

test('a block that differs in an operator, a constant or its wiring does not fold', async (t) => {
  const edits = [
    (layer) => (layer[0].target = 'torch.ops.aten.neg.default'),
    (layer) => (layer[1].inputs[1].arg.as_int = 3),
    (layer) => (layer[2].inputs[0].arg.as_tensor.name = 'a3'),
  ];
  for (const edit of edits) {
    await withModel(stack(edit), (model) =>
      assert.deepEqual(titles(openView(t, model, { depth: 0 }).run(), 'closed'), [
        'Layer ×3',
        'Layer',
        'Layer',
      ]),
    );
  }
});

test('blocks fold when only the numbers of their data-dependent sizes differ', async (t) => {
  for (const [letter, expected] of [
    ['u', ['Layer ×5']],
    ['s', Array(5).fill('Layer')],
  ]) {
    const json = stack();
    for (let index = 0; index < 5; index++)
      json.graph_module.graph.tensor_values[`a${index}`].sizes = [
        { as_expr: { expr_str: `2*${letter}${index}`, hint: null } },
      ];
    await withModel(json, (model) =>
      assert.deepEqual(titles(openView(t, model, { depth: 0 }).run(), 'closed'), expected),
    );
  }
});

test('repeats are found without module metadata', (t) => {
  const json = shapes.layers(1000);
  json.graph_module.graph.nodes.forEach((node, index) => {
    node.metadata = {};
    if (index % 10 < 3) node.target = 'torch.ops.aten.mul.Tensor';
  });
  return withModel(json, (model) =>
    assert.match(titles(openView(t, model, { depth: 0 }).run(), 'closed').join(), /Block ×\d\d/),
  );
});

test('modules that interleave come in pieces, with no cycle', (t) => {
  const nodes = [...'aabbaa'].map((name, at) =>
    unary(at ? `v${at - 1}` : 'x', `v${at}`, inModule(name, name)),
  );
  return withModel(program(['x'], nodes, ['v5']), (model) => {
    const view = openView(t, model, { depth: 0 });
    assert.deepEqual(titles(view.run(), 'closed'), ['a', 'b', 'a']);
    assert.notEqual(view.item('a'), view.item('a~2'));
    assertSound(view.run());
  });
});

test('weights are drawn inside their operator', (t) =>
  withModel(exported('mlp'), (model) => {
    const view = openView(t, model);
    const scene = view.run();
    assert.equal(titles(scene, 'input').length, 1);
    const linear = scene.boxes.find(({ title }) => title === 'linear');
    assert.match(linear.texts.join(' '), /weight f32\[\d+, \d+\] bias f32\[\d+\]/);
    const weight = view.ask('describe', { graph: 0, node: 0 });
    assert.deepEqual([weight.kind, weight.shown], ['weight', linear.item]);
  }));

test('assertions and size arithmetic are hidden, counted, and shown on request', (t) =>
  withModel(exported('unbacked_size'), (model) => {
    const view = openView(t, model, { depth: 'all' });
    const { hidden, operators } = view.run();
    assert.ok(hidden > 0);
    assert.equal(titles(view.run('set', { details: true }), 'operator').length, operators);
    assert.equal(titles(view.run('set', { details: false }), 'operator').length, operators - hidden);
    const [{ item }] = view.ask('search', { query: 'op:assert' }).hits;
    assert.equal(view.ask('describe', { item }).shown, null);
    assert.ok(view.run('reveal', { item }).boxes.some((box) => box.item === item));
  }));

test('subgraphs open like groups', (t) =>
  withModel(exported('cond_nested'), (model) => {
    const view = openView(t, model, { depth: 0 });
    assert.deepEqual(titles(view.run(), 'closed'), ['true_graph_0', 'false_graph_0']);
    const [{ item }] = view.ask('search', { query: 'op:sin' }).hits;
    assert.deepEqual(titles(view.run('reveal', { item }), 'open'), ['true_graph_0', 'true_graph_0']);
  }));

test('one module is drawn between what it reads and what it returns', (t) =>
  withModel(stack(), (model) => {
    const scene = openView(t, model, { module: 'layer2' }).run();
    assert.deepEqual(
      scene.boxes.map(({ title }) => title),
      ['c1', 'Layer', 'relu', 'mul', 'add', 'output'],
    );
    assertSound(scene);
    assert.throws(() => model.view({ module: 'layer9' }), /no node is in a module called 'layer9'/);
  }));

test('a view shows the chosen program, and outlives its model', async (t) => {
  const { names, views } = await withModel(fixture('export/reported/two_programs.pt2'), (model) => {
    const names = model.info().graphs.map(({ name }) => name);
    return { names, views: names.map((program) => openView(t, model, { program })) };
  });
  assert.equal(names.length, 2);
  assert.notDeepEqual(views[0].run().boxes, views[1].run().boxes);
});

test("Llama's first view is its architecture", needsCorpus, (t) =>
  withModel(corpus('models/llama_32_dynamic.pt2'), (model) => {
    const scene = openView(t, model).run();
    assert.ok(titles(scene, 'closed').includes('LlamaDecoderLayer ×32'));
    assert.ok(scene.width < 600 && scene.height < 700);
  }),
);

test('a module path of numbers alone does not look like a constant', (t) => {
  const nodes = [unary('x', 'a', inModule('experts.1.0')), unary('a', 'b', inModule('experts.1.1'))];
  return withModel(program(['x'], nodes, ['b']), (model) => {
    const { boxes } = openView(t, model, { depth: 'all' }).run();
    const notes = boxes.filter(({ kind }) => kind === 'operator').map(({ texts }) => texts[1]);
    assert.deepEqual(notes, ['module 1.0', 'module 1.1']);
  });
});
