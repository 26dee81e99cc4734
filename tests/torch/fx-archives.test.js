import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pythonWithTorch } from '../../tools/torch.js';
import { cliPath, corpus, hasCorpus, root, scratchFolder } from '../support.js';

test('the text of an ATen graph converts to an archive that PyTorch runs with the same results', (t) => {
  const script = join(root, 'tests/torch/judge_fx_archives.py');
  const args = ['-B', script, scratchFolder(t), process.execPath, cliPath, 'convert'];
  const dumps = hasCorpus ? [corpus('fx/2.14/make_fx_fake.pkl')] : [];
  const lines = execFileSync(pythonWithTorch(), args, { input: dumps.join('\n'), encoding: 'utf8' })
    .trim()
    .split('\n');
  assert.equal(lines.length, 14 + 2 * dumps.length);
  assert.deepEqual(
    lines.map((line) => JSON.parse(line)).filter(([, verdict]) => verdict !== 'same'),
    [],
  );
});
