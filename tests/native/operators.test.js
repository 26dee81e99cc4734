import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { nativeProgram } from '../../tools/native.js';

function describe(targets) {
  const input = targets.map((target) => `${target}\n`).join('');
  return execFileSync(nativeProgram('operators'), { input, encoding: 'utf8' }).split('\n').slice(0, -1);
}

test('the table gives types, defaults and effects, also those that the schema leaves out', () => {
  const expected = {
    'torch.ops.aten.add.Tensor': '(Tensor self, Tensor other, *Scalar alpha=1) -> (Tensor)',
    'aten.add_.Tensor': '(Tensor&! self, Tensor other, *Scalar alpha=1) -> (Tensor&!)',
    'aten.view.default': '(Tensor& self, SymInt[] size) -> (Tensor&)',
    'aten._unsafe_view.default': '(Tensor& self, SymInt[] size) -> (Tensor&)',
    'aten.split.Tensor': '(Tensor& self, SymInt split_size, int dim=0) -> (Tensor[]&)',
    'aten.index.Tensor': '(Tensor self, Tensor?[] indices) -> (Tensor)',
    'aten.gelu.default': "(Tensor self, *str approximate='none') -> (Tensor)",
    'aten.contiguous.default':
      '(Tensor& self, *MemoryFormat memory_format=torch.contiguous_format) -> (Tensor&)',
    'aten.linear.default': '(Tensor input, Tensor weight, Tensor? bias=None) -> (Tensor)',
    'aten.dropout.default': '(Tensor& input, float p, bool train) -> (Tensor&) random if train if p',
    'aten.batch_norm.default':
      '(Tensor input, Tensor? weight, Tensor? bias, Tensor?!? running_mean, Tensor?!? running_var, ' +
      'bool training, float momentum, float eps, bool cudnn_enabled) -> (Tensor) if training',
    'aten._assert_scalar.default': '(Scalar self, str assert_msg) -> () assertion',
    'aten._print.default': '(str s) -> () side_effect',
    '_c10d_functional.wait_tensor.default': '(Tensor&! tensor) -> (Tensor&) side_effect',
  };
  assert.deepEqual(describe(Object.keys(expected)), Object.values(expected));
});

test('every operator of the table is found, and no near miss is', () => {
  const table = readFileSync(new URL('../../src/ir/operator-table.inc', import.meta.url), 'utf8');
  const targets = [...table.matchAll(/^(?:RARE\()?"(\w+\.\w+\.\w+) /gm)].map((match) => match[1]);
  assert.ok(targets.length > 3000);
  for (const line of describe(targets)) assert.match(line, /^\((?!.*misplaced)/);

  const known = new Set(targets);
  const misses = targets
    .flatMap((target) => [target.slice(0, -1), `${target}x`, `${target} `, target.slice(1)])
    .concat(['', ' ', '~', 'é', 'torch.ops.', 'aten.relu'])
    .filter((target) => !known.has(target));
  assert.deepEqual(new Set(describe(misses)), new Set(['']));
});
