import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root, run } from '../../tools/system.js';
import { pythonWithTorch } from '../../tools/torch.js';

const python = (script) => run(pythonWithTorch(), [script], { stdio: 'pipe' });

test('the committed operator table is what the generator writes', () => {
  const committed = readFileSync(join(root, 'src/ir/operator-table.inc'), 'utf8');
  assert.ok(python('tools/generate-operators.py') === committed, 'run npm run generate:operators');
});

test("no operator writes, aliases or draws on PyTorch's samples unless the table says it may", () => {
  const { observed, denied } = JSON.parse(python('tests/torch/observe_operators.py'));
  assert.ok(observed > 600, `only ${observed} operators ran`);
  assert.deepEqual(denied, []);
});
