// Text that PyTorch and Entangle printed, against what they knew of each graph.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'node:test';
import { assertFacts } from '../pickle/facts.js';
import { corpus, exportText, factsOf, filesIn, fixture, needsCorpus, root, withModel } from '../support.js';
import { assertMatchesFacts, columns, namesOf, rowsOf, withText } from './support.js';

const CALLS = ['name', 'op', 'target', 'arguments', 'dtype', 'shape', 'source', 'subgraph'];

async function sweep(t, paths, check) {
  assert.ok(paths.length > 0);
  for (const path of paths)
    await t.test(relative(root, path), () => withModel(path, (model) => check(model, path)));
}

const styled = (folder) => filesIn(folder, '.txt').filter((path) => /\.\w+\.txt$/.test(path));

async function checkStyle(model, path) {
  const facts = factsOf(path.replace(/\.\w+\.txt$/, '.txt'));
  assert.equal(model.info().format, 'fx-text');
  await assertMatchesFacts(model, facts, { shapes: /(readable|colored|expanded|program)\.txt$/.test(path) });
  const again = await withText(await model.export('py'), rowsOf);
  assert.deepEqual(columns(again, ...CALLS), columns(await rowsOf(model), ...CALLS));
}

test('each way to print a graph gives its facts, and so does our code for it', (t) =>
  sweep(t, styled(fixture('fx-text')), checkStyle));

test('the same holds for the corpus', needsCorpus, (t) => sweep(t, styled(corpus('fx')), checkStyle));

test('print(graph) gives the arguments that the code does', async () => {
  for (const name of ['attention', 'mutation', 'checkpoint']) {
    const [code, list] = await Promise.all(
      ['code', 'graph'].map((style) => withModel(fixture(`fx-text/2.14/${name}.${style}.txt`), rowsOf)),
    );
    assert.deepEqual(columns(list, 'name', 'arguments'), columns(code, 'name', 'arguments'));
  }
});

test('a capture of TORCH_LOGS lists each graph under its title', async () => {
  const names = await withModel(fixture('fx-text/2.14/compile.log'), namesOf);
  assert.deepEqual(
    names.map((name) => name.replace(/^(__compiled_fn)_.*/, '$1')),
    [
      ...['__compiled_fn', 'Forward graph 0', 'AFTER POST GRAD'],
      ...['__compiled_fn', 'Joint graph 1', 'Forward graph 1', 'Backward graph 1'],
      ...['AFTER POST GRAD (2)', 'AFTER POST GRAD (3)'],
    ],
  );
});

test('each log of the corpus has 8 graphs, and each assignment in it is a node', needsCorpus, (t) =>
  sweep(t, filesIn(corpus('fx'), '.log'), async (model, path) => {
    assert.equal(namesOf(model).length, 8);
    const rows = (await Promise.all(namesOf(model).map((program) => rowsOf(model, { program })))).flat();
    const assignments = readFileSync(path, 'utf8').match(/\] {9}\w+(: ".*?")? = (?!L_|fx_pytree|s\d+$)/gm);
    assert.equal(rows.filter(({ op }) => op !== 'placeholder' && op !== 'output').length, assignments.length);
  }),
);

test("Inductor's runnable dump takes its inputs' shapes from load_args", async () => {
  const [readable, runnable] = await Promise.all(
    ['readable', 'runnable'].map((kind) => withModel(fixture(`fx-text/2.14/fx_graph_${kind}.txt`), rowsOf)),
  );
  assert.deepEqual(
    columns(runnable, 'name', 'target', 'arguments'),
    columns(readable, 'name', 'target', 'arguments'),
  );
  const inputs = (rows) =>
    columns(
      rows.filter(({ op, dtype }) => op === 'placeholder' && dtype),
      'name',
      'type',
    );
  assert.ok(inputs(readable).length > 0);
  assert.deepEqual(inputs(runnable), inputs(readable));
});

test("Entangle's text gives its facts, and the tensors of the pickle beside it", needsCorpus, (t) =>
  sweep(t, filesIn(corpus('entangle'), '.log'), async (model, path) => {
    assert.equal(model.info().format, 'entangle-text');
    await assertFacts(model, factsOf(path).nodes);
    await withModel(path.replace(/log$/, 'gpickle'), async (pickled) => {
      for (const table of ['nodes', 'tensors'])
        assert.deepEqual(await rowsOf(model, { table }), await rowsOf(pickled, { table }));
    });
  }),
);

test('each Entangle graph reads back from our text', needsCorpus, (t) =>
  sweep(t, filesIn(corpus('entangle'), '.gpickle'), async (model, path) => {
    const text = await exportText(model, 'entangle-text');
    await withText(text, async (again) => {
      await assertFacts(again, factsOf(path).nodes);
      assert.equal(await exportText(again, 'entangle-text'), text);
    });
  }),
);
