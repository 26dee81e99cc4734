import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, program } from '../programs.js';
import { fixture, fxlens, withModel } from '../support.js';

const at = (name) => fixture(`export/2.14/${name}.pt2`);
const statsOf = (input, options) => withModel(input, (model) => model.stats(options));

test('an MLP, in total and by module', async () => {
  const stats = await statsOf(at('mlp'));
  const [batch] = (await withModel(at('mlp'), (model) => model.info())).graphs[0].inputs[0].sizes;
  const first = stats.modules.find(({ path }) => path === 'net.0');
  assert.deepEqual(
    [first.class, first.parameters, first.weight_bytes, first.flops],
    ['Linear', 40, 160, 2 * batch * 32],
  );
  const leaves = stats.modules.filter(({ depth }) => depth === 2);
  assert.equal(
    leaves.reduce((sum, { flops }) => sum + flops, 0),
    stats.flops,
  );
  const relu = stats.operators.find(({ target }) => target.includes('relu'));
  assert.deepEqual([relu.flops, relu.counting], [null, 'no formula']);
});

test('a value lives until the last use of any view of it', async () => {
  const chain = [
    call('sin.default', { self: 'x' }, 'a'),
    call('alias.default', { self: 'a' }, 'view'),
    call('sin.default', { self: 'a' }, 'b'),
    call('sin.default', { self: 'b' }, 'c'),
  ];
  assert.equal((await statsOf(program(['x'], chain, ['c']))).peak_activation_bytes, 16);
  assert.equal((await statsOf(program(['x'], chain, ['c', 'view']))).peak_activation_bytes, 24);
});

test('symbolic sizes take their hints, or what is given', async () => {
  const hinted = await statsOf(at('dynamic_shapes'));
  const [{ symbol, from }] = hinted.dims;
  assert.equal(from, 'hint');
  const peakAt = async (size) =>
    (await statsOf(at('dynamic_shapes'), { dims: { [symbol]: size } })).peak_activation_bytes;
  assert.equal((await peakAt(30)) - (await peakAt(20)), (await peakAt(20)) - (await peakAt(10)));
  assert.ok((await peakAt(30)) > hinted.peak_activation_bytes);
  await assert.rejects(
    statsOf(at('dynamic_shapes'), { dims: { batch: 2 } }),
    new RegExp(`no symbol.*${symbol}`),
  );
  assert.ok((await statsOf(at('unbacked_size'))).unsized_values > 0);
});

test('the command says what it assumed and left out', () => {
  const { stdout } = fxlens(['stats', at('dynamic_shapes')]);
  assert.match(stdout, /no formula[^]*stored hint[^]*leave out/);
  assert.equal(fxlens(['stats', at('dynamic_shapes'), '--dim', 'oops']).status, 2);
});
