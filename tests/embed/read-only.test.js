// The core of embeds is built from the same sources, with less in it.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { load, useWasm } from '../../wasm/index.js';
import { filesIn, fixture, root } from '../support.js';

const paths = filesIn(fixture('export'), '.pt2').filter((path) => !path.includes('compiled_only'));

/** For each file, digests of its picture, of its nodes' reports and of its comparison with the next. */
async function resultsOf(wasm) {
  useWasm(readFileSync(join(root, 'dist', wasm)));
  const models = await Promise.all(paths.map((path) => load(path)));
  const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
  const results = {};
  for (const [index, model] of models.entries()) {
    const scenes = [undefined, models[(index + 1) % models.length]].map((other) => {
      const view = model.view({ depth: 'all', details: true, other });
      const scene = digest(view.call('scene'));
      view.dispose();
      return scene;
    });
    const { inputs, outputs } = model.signature();
    const last = Math.max(0, ...[...inputs, ...outputs].map(({ node }) => node ?? 0));
    const nodes = [];
    for (let node = 0; node <= last; node++) nodes.push(await model.report('node', { graph: 0, node }));
    results[paths[index]] = [...scenes, digest(JSON.stringify(nodes))];
  }
  for (const model of models) model.dispose();
  return results;
}

test('the read-only core draws, describes and compares as the whole core does', async () => {
  assert.deepEqual(await resultsOf('fxlens-embed.wasm'), await resultsOf('fxlens.wasm'));
});
