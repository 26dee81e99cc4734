// PyTorch loads what we write from the corpus, or else from the fixtures, and computes what the source did.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { corpus, factsOf, filesIn, fixture, hasCorpus, withModel } from '../support.js';
import { CURRENT, OLDER, Referee, nameOf } from './referee.js';

const runnable = filesIn(hasCorpus ? corpus() : fixture('export'), '.pt2').filter(
  (path) => factsOf(path)?.outputs,
);
const small = runnable.filter((path) => statSync(path).size < 1e6);
const savedBy = (...releases) =>
  small.filter((path) => releases.some((release) => path.includes(`/${release}/`)));

test('the current release gets the same outputs from each conversion', async (t) => {
  const referee = new Referee(t);
  for (const path of runnable) referee.expectOutputs(CURRENT, 'converted', await referee.convert(path), path);
  assert.ok((await referee.judge()) > 40);
});

test('and from each canonical form', async (t) => {
  const referee = new Referee(t);
  for (const path of runnable) {
    const bytes = await withModel(path, (model) => model.canonicalize().export('pt2'));
    const canonical = referee.save(bytes);
    referee.expectOutputs(CURRENT, 'canonical', canonical, path);
    if (!/\/(2\.14|reported)\/|llama_2|squeezenet/.test(path)) continue;
    const original = referee.learn(CURRENT, ['unflattened', path, nameOf(path)]);
    referee.ask(CURRENT, `${path}, unflattened`, ['unflattened', canonical, nameOf(path)], (answer) => {
      if (!original.value.failure) assert.deepEqual(answer.failure ?? answer, original.value);
    });
  }
  assert.ok((await referee.judge()) > 40);
});

test('older releases get the same outputs, unless we name what they lack', async (t) => {
  const referee = new Referee(t);
  const lacking = { '2.6.0': ['size_in_subgraph', 'weight_dtypes', 'while_loop'] };
  for (const release of OLDER) {
    const sources = [
      ...savedBy('2.3', '2.6', '2.8', '2.14', 'reported'),
      ...small.filter((path) => path.includes('/models/')),
    ];
    const refusals = [];
    for (const path of sources) {
      try {
        referee.expectOutputs(release, 'converted', await referee.convert(path, { torch: release }), path);
      } catch (error) {
        assert.equal(error.code, 'refused', error.message);
        assert.match(error.message, new RegExp(`PyTorch ${release.slice(0, 3)} `));
        assert.ok(lacking[release]?.includes(nameOf(path)), `${path}: ${error.message}`);
        refusals.push(`${nameOf(path)}: ${error.message}`);
      }
    }
    for (const refusal of new Set(refusals)) t.diagnostic(refusal);
  }
  assert.ok((await referee.judge()) > 100);
});

test('weights keep their bits and their layouts, also when they are stripped and put back', async (t) => {
  const referee = new Referee(t);
  for (const path of savedBy('2.3', '2.6', '2.8', '2.14', 'reported')) {
    const name = nameOf(path);
    const { tensors } = await withModel(path, (model) => model.report('tensors'));
    if (tensors.length === 0) continue;
    const converted = await referee.convert(path);
    const original = referee.learn(CURRENT, ['layouts', path, name]);
    const sameLayouts = (answer) => assert.deepEqual(answer, original.value);
    referee.ask(CURRENT, `${path}, converted`, ['layouts', converted, name], sameLayouts);

    const stripped = await referee.convert(path, { stripWeights: true });
    referee.ask(CURRENT, `${path}, stripped`, ['layouts', stripped, name], (answer) => {
      const allMeta = Object.entries(original.value).map(([key, layout]) => [key, { ...layout, meta: true }]);
      assert.deepEqual(answer, Object.fromEntries(allMeta));
    });

    const weights = await referee.convert(path, {}, 'safetensors');
    const restored = await referee.convert(stripped, { weights });
    referee.expectOutputs(CURRENT, 'restored', restored, path);
    referee.ask(CURRENT, `${path}, restored`, ['layouts', restored, name], sameLayouts);

    const outsideNumpy = tensors.filter(({ dtype }) => /bfloat16|float8/.test(dtype));
    const npz = await referee.convert(
      path,
      { tensor: outsideNumpy.map((tensor) => `!${tensor.name}`) },
      'npz',
    );
    for (const [file, lacking] of [
      [weights, []],
      [npz, outsideNumpy],
    ]) {
      const missing = [...new Set(lacking.map(({ dtype }) => `torch.${dtype}`))].sort();
      referee.ask(CURRENT, `${path}, as ${file}`, ['tensor_file', path, name, file], (answer) =>
        assert.deepEqual(answer, { different: [], missing }),
      );
    }
  }
  assert.ok((await referee.judge()) > 80);
});
