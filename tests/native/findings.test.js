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

test('an infinite integer is refused, but for the bound of a range', async () => {
  const text = programText(fixture('export/2.3/unbounded_dim.pt2'));
  assert.match(text, /"max_val": Infinity/);
  await withText(text, () => {});
  await assert.rejects(
    withText(text.replace('"as_int": 0', '"as_int": 1e999'), () => {}),
    { message: /as_int: expected an integer/ },
  );
});

test('a pickled symbol or function whose name is no identifier is not written as an expression', async () => {
  const bytes = await withModel(fixture('fx-text/entangle/today.log'), (model) => model.export('gpickle'));
  for (const [name, damaged] of [
    ['Symbol', 'S{mbol'],
    ['R1u0', "R')0"],
  ]) {
    const changed = Buffer.from(Buffer.from(bytes).toString('latin1').replace(name, damaged), 'latin1');
    await withModel(changed, async (model) => {
      for (const format of ['entangle-text', 'pt2'])
        await assert.rejects(model.export(format), { message: /no symbolic expression/ });
    });
  }
});

test('a size or stride that is a float is an error', async () => {
  for (const type of ['f32[2, 1e9]', 'f32[1e999]', 'f32[2][0.5]'])
    await assert.rejects(
      withText(`def forward(self, x: "${type}"):\n    return x`, () => {}),
      { message: /node 'x': a size or stride is .*integer/ },
    );
});

test('an input whose default is another node is an error', async () => {
  const text = `Graph[rank=0](fw, gid=0) [
    Node[rank=0](op=placeholder, name=x, target='x', args=(), kwargs={}, other_meta={})
    Node[rank=0](op=placeholder, name=y, target='y', args=(('n__r0__x',),), kwargs={}, other_meta={})
]`;
  await assert.rejects(
    withText(text, () => {}),
    { message: /node 'y': an input's default is another node/ },
  );
});
