import { basename } from 'node:path';
import { test } from 'node:test';
import { corpus, factsOf, filesIn, fixture, needsCorpus, withModel } from '../support.js';
import { assertSound, openView } from './scene.js';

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
