import assert from 'node:assert/strict';
import { test } from 'node:test';
import { corpus, exportText, factsOf, filesIn, fixture, needsCorpus, withModel } from '../support.js';
import { programText } from '../zip.js';

async function checkArchives(folder) {
  const paths = filesIn(folder, '.pt2').filter((path) => factsOf(path)?.targets);
  assert.ok(paths.length > 10);
  for (const path of paths) {
    await withModel(path, async (model) => {
      const facts = factsOf(path);
      const [graph] = model.info().graphs;
      assert.equal(graph.nodes, facts.nodes, path);
      assert.deepEqual(graph.operators, facts.targets, path);
      const { inputs, outputs } = model.signature();
      assert.deepEqual(
        [inputs.length, outputs.length],
        [facts.input_kinds.length, facts.output_kinds.length],
        path,
      );
      assert.ok(
        (await exportText(model, 'json')) === programText(path),
        `${path} is written back byte for byte`,
      );
    });
  }
}

test('every fixture has the counts of its facts, and its JSON survives', () =>
  checkArchives(fixture('export')));

test('so does every archive of the corpus', needsCorpus, () => checkArchives(corpus()));
