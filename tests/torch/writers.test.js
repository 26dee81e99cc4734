// Python's ast, PyTorch's own print, NetworkX and sympy judge what we write.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { compile } from '../../tools/compile.js';
import { pythonWithTorch } from '../../tools/torch.js';
import { exportText, factsOf, filesIn, fixture, root, withModel } from '../support.js';

const judge = (script, args, input) =>
  execFileSync(pythonWithTorch(), ['-B', join(root, 'tests/torch', script), ...args], {
    input,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });

test('py is what print_readable gives, and NetworkX reads the same graph', async () => {
  const cases = [];
  for (const archive of [
    ...filesIn(fixture('export/2.14'), '.pt2'),
    fixture('export/reported/einsum_arrow.pt2'),
  ]) {
    const written = { archive, loads: factsOf(archive).outputs !== null };
    await withModel(archive, async (model) => {
      for (const format of ['py', 'node-link', 'graphml']) written[format] = await exportText(model, format);
    });
    cases.push(written);
  }
  assert.deepEqual(JSON.parse(judge('judge_writers.py', [], JSON.stringify(cases))), {});
});

test('symbolic sizes are read and printed as sympy does it', () => {
  assert.equal(judge('judge_formulas.py', [join(compile('native', ['formulas']), 'formulas')]), '1000\n');
});
