#include "ir/export_schema.h"

#define OPTIONAL FXL_FIELD_OPTIONAL
#define NULLABLE (FXL_FIELD_OPTIONAL | FXL_FIELD_NULLABLE)
#define UNLESS_NULL (FXL_FIELD_OPTIONAL | FXL_FIELD_UNLESS_NULL)
#define PIECE FXL_FIELD_PIECE

/* clang-format off */
/* A field that is a member of its struct, and one that describes more of the struct itself. */
#define FIELD(name, type, owner, member, flags) {{name, sizeof(name) - 1}, &(type), offsetof(owner, member), flags}
#define PART_WITH(name, type, flags) {{name, sizeof(name) - 1}, &(type), 0, flags}
#define PART(name, type) PART_WITH(name, type, 0)

#define FIELDS(...) .fields = (const fxl_schema_field[]){__VA_ARGS__}, \
    .field_count = FXL_COUNT_OF(((const fxl_schema_field[]){__VA_ARGS__}))
#define TYPE(name, ...) static const fxl_schema_type name = {__VA_ARGS__}
#define STRUCT(owner, record, ...) FXL_SCHEMA_STRUCT, .record_offset = offsetof(owner, record), FIELDS(__VA_ARGS__)
#define LIST(item, type) FXL_SCHEMA_LIST, .size = sizeof(item), .element = &(type)
#define MAP(item, ...) FXL_SCHEMA_MAP, .size = sizeof(item), FIELDS(__VA_ARGS__)
#define POINTER(target, type) FXL_SCHEMA_POINTER, .size = sizeof(target), .element = &(type)

TYPE(string, FXL_SCHEMA_STRING);
TYPE(boolean, FXL_SCHEMA_BOOL);
TYPE(int64, FXL_SCHEMA_INT64);
TYPE(int32, FXL_SCHEMA_INT32);
TYPE(int8, FXL_SCHEMA_INT8);
TYPE(optional_bool, FXL_SCHEMA_OPTIONAL_BOOL);
TYPE(formula, FXL_SCHEMA_FORMULA);
TYPE(strings, LIST(fxl_name, string));
TYPE(metadata, MAP(fxl_entry, FIELD("", string, fxl_entry, key, 0), FIELD("", string, fxl_entry, text, 0)));

/* Symbolic numbers and tensors. */

TYPE(int_number, FXL_SCHEMA_NUMBER, FXL_NUMBER_INT);
TYPE(bound, FXL_SCHEMA_NUMBER, FXL_NUMBER_NONE);
TYPE(float_number, FXL_SCHEMA_NUMBER, FXL_NUMBER_FLOAT);
TYPE(bool_number, FXL_SCHEMA_NUMBER, FXL_NUMBER_BOOL);
TYPE(hint, FXL_SCHEMA_HINT, FIELDS(PART("as_int", int_number), PART("as_float", float_number), PART("as_bool", bool_number)));
TYPE(sym_expr, STRUCT(fxl_sym, record,
    FIELD("expr_str", formula, fxl_sym, formula, 0),
    FIELD("hint", hint, fxl_sym, number, NULLABLE)));

#define SYM(name, type) FXL_SCHEMA_SYM, FIELDS(PART("as_expr", sym_expr), FIELD(name, type, fxl_sym, number, 0))
TYPE(sym_int, SYM("as_int", int_number));
TYPE(sym_float, SYM("as_float", float_number));
TYPE(sym_bool, SYM("as_bool", bool_number));
TYPE(sym_ints, LIST(fxl_sym, sym_int));

#define DEVICE(owner, record) STRUCT(owner, record, \
    FIELD("type", string, owner, device.type, 0), \
    FIELD("index", int32, owner, device.index, NULLABLE))
TYPE(tensor_device, DEVICE(fxl_tensor_meta, device_record));

const fxl_schema_type fxl_schema_tensor_meta = {STRUCT(fxl_tensor_meta, record,
    FIELD("dtype", int32, fxl_tensor_meta, dtype, 0),
    FIELD("sizes", sym_ints, fxl_tensor_meta, sizes, 0),
    FIELD("requires_grad", boolean, fxl_tensor_meta, requires_grad, 0),
    PART("device", tensor_device),
    FIELD("strides", sym_ints, fxl_tensor_meta, strides, 0),
    FIELD("storage_offset", sym_int, fxl_tensor_meta, storage_offset, 0),
    FIELD("layout", int32, fxl_tensor_meta, layout, 0))};

/* Arguments. */

#define COMPOUND(name, kind, ...) TYPE(name##_inside, __VA_ARGS__); \
    TYPE(name, FXL_SCHEMA_COMPOUND, kind, .element = &name##_inside)
#define ARG_LIST(name, item) COMPOUND(name, FXL_ARG_LIST, LIST(fxl_arg, item))
#define EITHER(value_case, value, constant_case, constant) \
    FXL_SCHEMA_EITHER, FIELDS(PART(value_case, value), PART(constant_case, constant))

TYPE(none_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_NONE);
TYPE(int_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_INT);
TYPE(float_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_FLOAT);
TYPE(bool_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_BOOL);
TYPE(string_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_STRING);
TYPE(operator_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_OPERATOR);
TYPE(dtype_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_DTYPE);
TYPE(layout_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_LAYOUT);
TYPE(memory_format_arg, FXL_SCHEMA_CONSTANT, FXL_ARG_MEMORY_FORMAT);
TYPE(value_name, FXL_SCHEMA_VALUE_NAME);
TYPE(graph_name, FXL_SCHEMA_GRAPH_NAME);
TYPE(subgraph, FXL_SCHEMA_SUBGRAPH);
TYPE(real_part, FXL_SCHEMA_COMPLEX_PART, 0);
TYPE(imaginary_part, FXL_SCHEMA_COMPLEX_PART, 1);

TYPE(tensor_arg, STRUCT(fxl_arg, record, PART("name", value_name)));
TYPE(custom_obj_arg, STRUCT(fxl_arg, record, PART("name", value_name), FIELD("class_fqn", string, fxl_arg, class_fqn, 0)));
TYPE(sym_int_arg, EITHER("as_name", value_name, "as_int", int_arg));
TYPE(sym_float_arg, EITHER("as_name", value_name, "as_float", float_arg));
TYPE(sym_bool_arg, EITHER("as_name", value_name, "as_bool", bool_arg));
TYPE(present_tensor_arg, FXL_SCHEMA_NAME_OR_OBJECT, .element = &tensor_arg);
TYPE(optional_tensor_arg, EITHER("as_tensor", present_tensor_arg, "as_none", none_arg));
COMPOUND(device_arg, FXL_ARG_DEVICE, DEVICE(fxl_arg, record));
COMPOUND(graph_arg, FXL_ARG_GRAPH, STRUCT(fxl_arg, record, PART("name", graph_name), PART("graph", subgraph)));
COMPOUND(complex_arg, FXL_ARG_COMPLEX, STRUCT(fxl_arg, record, PART("real", real_part), PART("imag", imaginary_part)));
COMPOUND(dict_arg, FXL_ARG_DICT, MAP(fxl_arg, FIELD("", string, fxl_arg, name, 0), PART("", fxl_schema_argument)));
ARG_LIST(tensor_args, tensor_arg);
ARG_LIST(int_args, int_arg);
ARG_LIST(float_args, float_arg);
ARG_LIST(bool_args, bool_arg);
ARG_LIST(string_args, string_arg);
ARG_LIST(sym_int_args, sym_int_arg);
ARG_LIST(sym_float_args, sym_float_arg);
ARG_LIST(sym_bool_args, sym_bool_arg);
ARG_LIST(optional_tensor_args, optional_tensor_arg);
ARG_LIST(tensor_lists, tensor_args);
ARG_LIST(int_lists, int_args);
ARG_LIST(float_lists, float_args);

#define CASE(which, name, type) [(which) - FXL_AS_TENSOR] = PART(name, type)
const fxl_schema_type fxl_schema_argument = {FXL_SCHEMA_ARGUMENT, FIELDS(
    CASE(FXL_AS_TENSOR, "as_tensor", tensor_arg),
    CASE(FXL_AS_INT, "as_int", int_arg),
    CASE(FXL_AS_INTS, "as_ints", int_args),
    CASE(FXL_AS_NONE, "as_none", none_arg),
    CASE(FXL_AS_TENSORS, "as_tensors", tensor_args),
    CASE(FXL_AS_FLOAT, "as_float", float_arg),
    CASE(FXL_AS_FLOATS, "as_floats", float_args),
    CASE(FXL_AS_STRING, "as_string", string_arg),
    CASE(FXL_AS_STRINGS, "as_strings", string_args),
    CASE(FXL_AS_SYM_INT, "as_sym_int", sym_int_arg),
    CASE(FXL_AS_SYM_INTS, "as_sym_ints", sym_int_args),
    CASE(FXL_AS_SCALAR_TYPE, "as_scalar_type", dtype_arg),
    CASE(FXL_AS_MEMORY_FORMAT, "as_memory_format", memory_format_arg),
    CASE(FXL_AS_LAYOUT, "as_layout", layout_arg),
    CASE(FXL_AS_DEVICE, "as_device", device_arg),
    CASE(FXL_AS_BOOL, "as_bool", bool_arg),
    CASE(FXL_AS_BOOLS, "as_bools", bool_args),
    CASE(FXL_AS_SYM_BOOL, "as_sym_bool", sym_bool_arg),
    CASE(FXL_AS_SYM_BOOLS, "as_sym_bools", sym_bool_args),
    CASE(FXL_AS_GRAPH, "as_graph", graph_arg),
    CASE(FXL_AS_OPTIONAL_TENSORS, "as_optional_tensors", optional_tensor_args),
    CASE(FXL_AS_CUSTOM_OBJ, "as_custom_obj", custom_obj_arg),
    CASE(FXL_AS_OPERATOR, "as_operator", operator_arg),
    CASE(FXL_AS_SYM_FLOAT, "as_sym_float", sym_float_arg),
    CASE(FXL_AS_SYM_FLOATS, "as_sym_floats", sym_float_args),
    CASE(FXL_AS_OPTIONAL_TENSOR, "as_optional_tensor", optional_tensor_arg),
    CASE(FXL_AS_COMPLEX, "as_complex", complex_arg),
    CASE(FXL_AS_NESTED_TENSORS, "as_nested_tensors", tensor_lists),
    CASE(FXL_AS_INT_LISTS, "as_int_lists", int_lists),
    CASE(FXL_AS_STRING_TO_ARGUMENT, "as_string_to_argument", dict_arg),
    CASE(FXL_AS_FLOAT_LISTS, "as_float_lists", float_lists))};

const fxl_schema_type fxl_schema_arguments = {LIST(fxl_arg, fxl_schema_argument)};

/* Nodes and graphs. */

TYPE(named_argument, STRUCT(fxl_arg, named_record,
    FIELD("name", string, fxl_arg, name, 0),
    PART("arg", fxl_schema_argument),
    FIELD("kind", int8, fxl_arg, passed, NULLABLE)));
TYPE(named_arguments, LIST(fxl_arg, named_argument));

const fxl_schema_type fxl_schema_node = {STRUCT(fxl_node, record,
    FIELD("target", string, fxl_node, target, 0),
    FIELD("inputs", named_arguments, fxl_node, args, FXL_FIELD_REPEATS),
    FIELD("outputs", fxl_schema_arguments, fxl_node, outputs, PIECE),
    FIELD("metadata", metadata, fxl_node, metadata, 0),
    FIELD("is_hop_single_tensor_return", optional_bool, fxl_node, is_hop_single_tensor_return, NULLABLE),
    FIELD("name", string, fxl_node, name, NULLABLE))};

TYPE(custom_obj, STRUCT(fxl_custom_obj, record,
    FIELD("name", string, fxl_custom_obj, name, 0),
    FIELD("class_fqn", string, fxl_custom_obj, class_fqn, 0)));

#define TABLE(name, kind, target, type) TYPE(name##_entry, POINTER(target, type)); \
    TYPE(name, FXL_SCHEMA_VALUE_TABLE, kind, .element = &name##_entry)
TABLE(tensor_values, FXL_VALUE_TENSOR, fxl_tensor_meta, fxl_schema_tensor_meta);
TABLE(sym_int_values, FXL_VALUE_SYM_INT, fxl_sym, sym_int);
TABLE(sym_bool_values, FXL_VALUE_SYM_BOOL, fxl_sym, sym_bool);
TABLE(sym_float_values, FXL_VALUE_SYM_FLOAT, fxl_sym, sym_float);
TABLE(custom_obj_values, FXL_VALUE_CUSTOM_OBJ, fxl_custom_obj, custom_obj);
TYPE(graph_inputs, FXL_SCHEMA_GRAPH_INPUTS);
TYPE(graph_outputs, FXL_SCHEMA_GRAPH_OUTPUTS);
TYPE(graph_nodes, FXL_SCHEMA_GRAPH_NODES, .size = sizeof(fxl_node), .element = &fxl_schema_node);

const fxl_schema_type fxl_schema_graph = {STRUCT(fxl_graph, record,
    PART("inputs", graph_inputs),
    PART("outputs", graph_outputs),
    PART("nodes", graph_nodes),
    PART("tensor_values", tensor_values),
    PART("sym_int_values", sym_int_values),
    PART("sym_bool_values", sym_bool_values),
    FIELD("is_single_tensor_return", boolean, fxl_graph, returns_single, OPTIONAL),
    PART_WITH("custom_obj_values", custom_obj_values, OPTIONAL),
    PART_WITH("sym_float_values", sym_float_values, OPTIONAL))};

/* The signature. */

#define SPEC(name, arg_type) TYPE(name, STRUCT(fxl_spec, record, FIELD("arg", arg_type, fxl_spec, arg, 0)))
#define TARGETED_SPEC(name, arg_type, target_name) TYPE(name, STRUCT(fxl_spec, record, \
    FIELD("arg", arg_type, fxl_spec, arg, 0), FIELD(target_name, string, fxl_spec, target, 0)))
SPEC(user_spec, fxl_schema_argument);
SPEC(tensor_spec, tensor_arg);
TARGETED_SPEC(parameter_spec, tensor_arg, "parameter_name");
TARGETED_SPEC(buffer_mutation_spec, tensor_arg, "buffer_name");
TARGETED_SPEC(tensor_constant_spec, tensor_arg, "tensor_constant_name");
TARGETED_SPEC(custom_obj_spec, custom_obj_arg, "custom_obj_name");
TARGETED_SPEC(of_user_input_spec, tensor_arg, "user_input_name");
TYPE(buffer_spec, STRUCT(fxl_spec, record,
    FIELD("arg", tensor_arg, fxl_spec, arg, 0),
    FIELD("buffer_name", string, fxl_spec, target, 0),
    FIELD("persistent", boolean, fxl_spec, persistent, 0)));
TYPE(constant_input_spec, STRUCT(fxl_spec, record,
    FIELD("name", string, fxl_spec, target, 0),
    FIELD("value", fxl_schema_argument, fxl_spec, arg, 0)));

TYPE(input_spec, FXL_SCHEMA_SPEC, FXL_SPEC_USER_INPUT, FIELDS(
    PART("user_input", user_spec),
    PART("parameter", parameter_spec),
    PART("buffer", buffer_spec),
    PART("tensor_constant", tensor_constant_spec),
    PART("custom_obj", custom_obj_spec),
    PART("token", tensor_spec),
    PART("constant_input", constant_input_spec)));
TYPE(output_spec, FXL_SCHEMA_SPEC, FXL_SPEC_USER_OUTPUT, FIELDS(
    PART("user_output", user_spec),
    PART("loss_output", tensor_spec),
    PART("buffer_mutation", buffer_mutation_spec),
    PART("parameter_mutation", parameter_spec),
    PART("user_input_mutation", of_user_input_spec),
    PART("gradient_to_parameter", parameter_spec),
    PART("gradient_to_user_input", of_user_input_spec),
    PART("token", tensor_spec)));
TYPE(input_specs, LIST(fxl_spec, input_spec));
TYPE(output_specs, LIST(fxl_spec, output_spec));
TYPE(signature, STRUCT(fxl_program, signature_record,
    FIELD("input_specs", input_specs, fxl_program, input_specs, PIECE),
    FIELD("output_specs", output_specs, fxl_program, output_specs, PIECE)));

/* The program. */

TYPE(optional_strings, POINTER(fxl_names, strings));
TYPE(call_signature, STRUCT(fxl_call_signature, record,
    FIELD("inputs", fxl_schema_arguments, fxl_call_signature, inputs, 0),
    FIELD("outputs", fxl_schema_arguments, fxl_call_signature, outputs, 0),
    FIELD("in_spec", string, fxl_call_signature, in_spec, 0),
    FIELD("out_spec", string, fxl_call_signature, out_spec, 0),
    FIELD("forward_arg_names", optional_strings, fxl_call_signature, forward_arg_names, NULLABLE)));
TYPE(optional_call_signature, POINTER(fxl_call_signature, call_signature));
TYPE(module_call, STRUCT(fxl_module_call, record,
    FIELD("fqn", string, fxl_module_call, fqn, 0),
    FIELD("signature", optional_call_signature, fxl_module_call, signature, NULLABLE)));
TYPE(module_calls, LIST(fxl_module_call, module_call));

TYPE(namedtuple, STRUCT(fxl_namedtuple, record, FIELD("field_names", strings, fxl_namedtuple, field_names, 0)));
TYPE(namedtuples, MAP(fxl_namedtuple, FIELD("", string, fxl_namedtuple, type, 0), PART("", namedtuple)));

TYPE(root_graph, FXL_SCHEMA_ROOT_GRAPH);
TYPE(graph_module, STRUCT(fxl_program, graph_module_record,
    PART("graph", root_graph),
    PART("signature", signature),
    FIELD("module_call_graph", module_calls, fxl_program, module_calls, PIECE),
    FIELD("metadata", metadata, fxl_program, metadata, OPTIONAL),
    FIELD("treespec_namedtuple_fields", namedtuples, fxl_program, namedtuples, OPTIONAL)));

TYPE(range, STRUCT(fxl_range, record,
    FIELD("min_val", bound, fxl_range, min, NULLABLE),
    FIELD("max_val", bound, fxl_range, max, NULLABLE)));
TYPE(ranges, MAP(fxl_range, FIELD("", formula, fxl_range, formula, 0), PART("", range)));
TYPE(opsets, MAP(fxl_opset, FIELD("", string, fxl_opset, name, 0), FIELD("", int64, fxl_opset, version, 0)));
TYPE(schema_version, STRUCT(fxl_program, schema_version_record,
    FIELD("major", int64, fxl_program, schema_major, 0),
    FIELD("minor", int64, fxl_program, schema_minor, 0)));

const fxl_schema_type fxl_schema_program = {STRUCT(fxl_program, record,
    PART("graph_module", graph_module),
    FIELD("opset_version", opsets, fxl_program, opsets, PIECE),
    FIELD("range_constraints", ranges, fxl_program, ranges, PIECE),
    PART("schema_version", schema_version),
    FIELD("dialect", string, fxl_program, dialect, UNLESS_NULL),
    FIELD("verifiers", strings, fxl_program, verifiers, OPTIONAL | PIECE),
    FIELD("torch_version", string, fxl_program, torch_version, UNLESS_NULL),
    FIELD("guards_code", strings, fxl_program, guards, OPTIONAL))};
/* clang-format on */

uint32_t fxl_schema_field_bit(const fxl_schema_type *type, const char *field) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (fxl_text_is(type->fields[i].name, field)) return 1u << i;
    }
    return 0;
}
