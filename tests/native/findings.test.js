// The smallest inputs for what the damage tests and the fuzzer have found.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { exportText, fixture, withModel } from '../support.js';
import { programText } from '../zip.js';

const withText = (text, action) => withModel(Buffer.from(text), action);

test('code reads back when an argument of a newer schema holds a value', async () => {
  const text = programText(fixture('export/2.14/mlp.pt2')).replace(
    '"arg": {"as_tensor"',
    '"arg": {"as_newer"',
  );
  const code = await withText(text, (model) => exportText(model, 'py'));
  assert.match(code, /UnknownCase/);
  assert.equal(await withText(code, (model) => model.info().format), 'fx-text');
});

test("a size that is no expression is not written into Entangle's text", () =>
  withText('def forward(self, x: "f32[(2, 3]"):\n    return x', (model) =>
    assert.rejects(model.export('entangle-text'), { code: 'refused', message: /node x has a size/ }),
  ));
