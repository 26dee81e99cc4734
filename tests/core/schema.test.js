// The corners of the export schema that no fixture has.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { call, program, tensor } from '../programs.js';
import { exportText, withModel } from '../support.js';

const queue = { name: 'queue', class_fqn: '__torch__.torch.classes.demo.Queue' };
const x = { name: 'x' };
const ARGUMENTS = {
  as_none: true,
  as_tensors: [x, x],
  as_ints: [],
  as_floats: [0.5, 'Infinity'],
  as_strings: ['word', ''],
  as_bools: [true, false],
  as_sym_ints: [{ as_name: 'count' }, { as_int: 2 }],
  as_sym_float: { as_name: 'scale' },
  as_sym_floats: [{ as_name: 'scale' }, { as_float: 0.5 }],
  as_sym_bool: { as_bool: true },
  as_sym_bools: [{ as_bool: false }],
  as_scalar_type: 13,
  as_memory_format: 2,
  as_layout: 7,
  as_device: { type: 'cuda', index: 1 },
  as_optional_tensor: { as_tensor: x },
  as_optional_tensors: [{ as_none: true }, { as_tensor: x }],
  as_custom_obj: queue,
  as_operator: 'torch.ops.aten.add.Tensor',
  as_complex: { real: 1.5, imag: -2.5 },
  as_nested_tensors: [[x], []],
  as_int_lists: [[1, 2], []],
  as_float_lists: [[0.5]],
  as_string_to_argument: { in_ptr: tensor('x'), BLOCK: { as_int: 64 } },
};

function unusualProgram() {
  const args = Object.fromEntries(
    Object.entries(ARGUMENTS).map(([kind, value]) => [kind, { [kind]: value }]),
  );
  const nodes = [
    { ...call('', args, 'a'), target: '#executorch:edge.aten.add.Tensor' },
    {
      ...call('', { ...args, out_ptr: 'a' }, 'b'),
      target: 'torch.ops.higher_order.triton_kernel_wrapper_functional',
    },
  ];
  const json = program(['x'], nodes, ['b']);
  const { graph, signature } = json.graph_module;
  const symbols = [{ as_sym_int: { as_name: 'count' } }, { as_sym_float: { as_name: 'scale' } }];
  graph.inputs = [{ as_custom_obj: queue }, ...graph.inputs, ...symbols];
  signature.input_specs.unshift({ custom_obj: { arg: queue, custom_obj_name: 'held.queue' } });
  signature.input_specs.push(...symbols.map((arg) => ({ user_input: { arg } })));
  graph.custom_obj_values = { queue };
  graph.sym_int_values = {
    count: { as_expr: { expr_str: "Symbol('s7', integer=True)", hint: { as_int: 3 } } },
  };
  graph.sym_float_values = { scale: { as_expr: { expr_str: "Symbol('zf4', real=True)", hint: null } } };
  return json;
}

test('every argument kind, custom objects, and extension and Triton operators survive', () =>
  withModel(unusualProgram(), async (model) => {
    assert.deepEqual(JSON.parse(await exportText(model, 'json')), unusualProgram());
    assert.match(await exportText(model, 'py'), /in_ptr/);
  }));

test('the canonical form renames the values in all of them', () =>
  withModel(unusualProgram(), async (model) => {
    const canonical = model.canonicalize();
    const text = await exportText(canonical, 'json');
    assert.doesNotMatch(text, /"(x|a|b|queue|count|scale)"|s7|zf4/);
    assert.equal(await withModel(Buffer.from(text), (again) => again.hash()), await model.hash());
    canonical.dispose();
  }));
