import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { test } from 'node:test';
import { program, valuesIn } from '../programs.js';
import { corpus, factsOf, filesIn, fixture, needsCorpus, seededRandom, withModel } from '../support.js';
import { countCrossings, dotSource, routesOf, routesOfDot } from './crossings.js';
import { add, inModule, randomProgram, shapes, unary } from './graphs.js';
import { assertSound, openView, titles } from './scene.js';

const SETTINGS = [{}, { depth: 2, direction: 'right' }, { depth: 'all' }, { depth: 'all', details: true }];

async function sweep(t, paths) {
  for (const path of paths.filter((path) => factsOf(path) && basename(path) !== 'compiled_only.pt2')) {
    await withModel(path, (model) => {
      for (const options of SETTINGS) assertSound(openView(t, model, options).run(), basename(path));
    });
  }
}

test('every fixture is laid out soundly', (t) => sweep(t, filesIn(fixture('export'), '.pt2')));

test('every model of the corpus is laid out soundly', needsCorpus, (t) =>
  sweep(t, filesIn(corpus('models'), '.pt2')),
);

for (const [name, make] of Object.entries(shapes)) {
  test(`a ${name} graph without much structure opens small, and is sound at every depth`, (t) =>
    withModel(make(name === 'wide' ? 400 : 1200, seededRandom(1)), (model) => {
      const view = openView(t, model);
      assert.ok(view.run().boxes.filter(({ kind }) => kind !== 'stub').length < 100);
      for (const depth of [0, 1, 'all']) assertSound(view.run('set', { depth }), name);
      const { edges } = view.run();
      assert.ok(edges.reduce((sum, { points }) => sum + points.length, 0) < 40 * edges.length);
    }));
}

test('whichever groups are open, the edges are exactly the flows between boxes', async (t) => {
  for (let seed = 0; seed < 40; seed++) {
    const random = seededRandom(seed);
    const json = randomProgram(10 + random.below(70), random);
    await withModel(json, (model) => {
      const view = openView(t, model, { depth: random.below(4), direction: random.pick(['down', 'right']) });
      let scene = view.run();
      for (let step = 0; step < 4; step++) {
        const groups = scene.boxes.filter(({ kind }) => kind === 'open' || kind === 'closed');
        if (groups.length > 0) scene = view.run('toggle', { item: random.pick(groups).item });
        assertSound(scene, `seed ${seed}`);
      }
      const shown = (key) => view.ask('describe', { key }).shown;
      const { nodes } = json.graph_module.graph;
      const flows = nodes.flatMap(({ name, inputs }) => valuesIn(inputs).map((from) => [from, name]));
      const expected = [...flows, [nodes.at(-1).name, 'output']].map((ends) => ends.map(shown));
      assert.deepEqual(
        scene.edges.map(({ from, to }) => `${scene.boxes[from].item},${scene.boxes[to].item}`).sort(),
        [...new Set(expected.filter(([from, to]) => from !== to).map(String))].sort(),
      );
      assert.deepEqual(openView(t, model, scene.state).run(), scene, 'the state opens the same picture');
    });
  }
});

test('the main path runs straight through groups, with residual edges beside it', (t) => {
  const nodes = ['a', 'b', 'c'].flatMap((name, at, names) => [
    unary(names[at - 1] ?? 'x', `${name}1`, inModule(name)),
    unary(`${name}1`, `${name}2`, inModule(name)),
    add(names[at - 1] ?? 'x', `${name}2`, name, inModule(name)),
  ]);
  return withModel(program(['x'], nodes, ['c']), (model) => {
    const scene = openView(t, model, { depth: 'all' }).run();
    const middles = scene.boxes.filter(({ kind }) => kind !== 'open').map(({ x, width }) => x + width / 2);
    assert.equal(middles.length, 11);
    assert.equal(new Set(middles).size, 1);
    assert.equal(countCrossings(routesOf(scene)), 0);
  });
});

test('a value that feeds every layer is a labelled stub in each', (t) =>
  withModel(shapes.layers(300), (model) => {
    const scene = openView(t, model, { depth: 'all' }).run();
    assert.deepEqual([...new Set(titles(scene, 'stub'))], ['x']);
    assert.ok(scene.edges.filter(({ from, stubbed }) => from === 0 && !stubbed).length < 6);
  }));

test('a box with over a thousand lines gets stubs for all but the nearest', async (t) => {
  const sceneOf = (count) =>
    withModel(shapes.wide(count, seededRandom(1)), (model) => openView(t, model, { depth: 'all' }).run());
  assert.ok((await sceneOf(900)).edges.every(({ stubbed }) => !stubbed));
  const crowded = await sceneOf(1100);
  assertSound(crowded);
  assert.ok(crowded.edges.length > 2200 && crowded.edges.filter(({ stubbed }) => !stubbed).length < 10);
  assert.ok(titles(crowded, 'stub').some((title) => /^10\d\d more$/.test(title)));
  const ownLines = crowded.edges.filter(({ sharesStub }) => !sharesStub).map(({ points }) => `${points}`);
  assert.equal(new Set(ownLines).size, ownLines.length);
  assert.deepEqual(new Set(crowded.edges.map(({ points }) => `${points}`)), new Set(ownLines));
});

test('a line past 511 rows becomes a stub', async (t) => {
  const stubsOf = (length) => {
    const { nodes } = shapes.deep(length, seededRandom(1)).graph_module.graph;
    const json = program(['x'], [...nodes, add(nodes.at(-1).name, 'x', 'y')], ['y']);
    return withModel(json, (model) => titles(openView(t, model, { depth: 'all' }).run(), 'stub'));
  };
  assert.deepEqual([await stubsOf(500), await stubsOf(520)], [[], ['x']]);
});

test('flat models have no more crossings than Graphviz gives them', needsCorpus, async (t) => {
  for (const name of ['bert_12', 'llama_2', 'shufflenet']) {
    await withModel(corpus(`models/${name}.pt2`), (model) => {
      const scene = openView(t, model, { flat: true }).run();
      assertSound(scene, name);
      assert.ok(countCrossings(routesOf(scene)) <= countCrossings(routesOfDot(dotSource(scene, true))), name);
    });
  }
});
