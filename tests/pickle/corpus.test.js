import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'node:test';
import { load } from '../../wasm/index.js';
import { corpus, exportText, factsOf, filesIn, needsCorpus, withModel } from '../support.js';
import { assertFacts } from './facts.js';

async function sweep(t, folder, ending, check) {
  for (const path of filesIn(corpus(folder), ending)) {
    await t.test(relative(corpus(), path), () =>
      withModel(path, (model) => check(model, factsOf(path), path)),
    );
  }
}

test('each GraphPickler dump matches its facts', needsCorpus, (t) =>
  sweep(t, 'fx', '.pkl', (model, facts) => assertFacts(model, facts)),
);

test('each Entangle graph matches its facts, before and after its logs are collapsed', needsCorpus, (t) =>
  sweep(t, 'entangle', '.gpickle', async (model, facts, path) => {
    await assertFacts(model, facts.nodes);
    const both = path.replace(/bw(\.g\d+\.r\d+\.gpickle)$/, 'both$1');
    const other = both !== path && existsSync(both) ? await load(both) : undefined;
    const collapsed = model.transform('collapse-logs', { other });
    await assertFacts(collapsed, facts.collapsed === 'unchanged' ? facts.nodes : facts.collapsed);
    collapsed.dispose();
    other?.dispose();
  }),
);

test('each saved module matches its facts', needsCorpus, (t) =>
  sweep(t, 'fx', '.pt', (model, facts) => assertFacts(model, facts)),
);

test('each dump is written again with the same facts', needsCorpus, (t) =>
  sweep(t, 'fx', '.pkl', async (model, facts) =>
    withModel(await model.export('graph-pickle'), (again) => assertFacts(again, facts)),
  ),
);

test('each Entangle graph is written again with the same text', needsCorpus, (t) =>
  sweep(t, 'entangle', '.gpickle', async (model) => {
    const again = await withModel(await model.export('gpickle'), (read) => exportText(read, 'entangle-text'));
    assert.ok(again === (await exportText(model, 'entangle-text')));
  }),
);
