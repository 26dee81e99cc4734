// The native and the WASM build write the same bytes, in every format, report, pass and view command.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formats } from '../../wasm/index.js';
import { corpus, filesIn, fixture, needsCorpus } from '../support.js';
import { compareBuilds } from './builds.js';

const graphsIn = (folder) =>
  filesIn(folder, '').filter((path) => /\.(pt2|pt|pkl|gpickle|txt|log)$/.test(path));

test('for each fixture', async () => {
  const succeeded = await compareBuilds(graphsIn(fixture('')));
  const idle = [...succeeded].filter(([, ever]) => !ever).map(([what]) => what);
  assert.deepEqual(idle, [], 'an operation that always fails tests nothing');
  const tried = new Set([...succeeded.keys()].map((what) => JSON.parse(what).name));
  const untried = (await formats()).map(({ name }) => name).filter((name) => !tried.has(name));
  assert.deepEqual(untried.sort(), ['html', 'png'], 'only the formats written in JavaScript are left out');
});

const sweeps = {
  skip: needsCorpus.skip || (process.env.FXLENS_SANITIZE && 'the plain native build sweeps it'),
};
test('for each file of the corpus', sweeps, () => compareBuilds(graphsIn(corpus())));
