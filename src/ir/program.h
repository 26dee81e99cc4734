/* A top-level graph with its subgraphs and everything that says how it is called. */
#ifndef FXL_IR_PROGRAM_H
#define FXL_IR_PROGRAM_H

#include "ir/graph.h"

typedef enum fxl_spec_kind : uint8_t {
    FXL_SPEC_UNKNOWN_CASE, /* Of a newer schema; all of it is in `arg`. */
    FXL_SPEC_USER_INPUT,
    FXL_SPEC_PARAMETER,
    FXL_SPEC_BUFFER,
    FXL_SPEC_TENSOR_CONSTANT,
    FXL_SPEC_CUSTOM_OBJ,
    FXL_SPEC_INPUT_TOKEN,
    FXL_SPEC_CONSTANT_INPUT,
    FXL_SPEC_USER_OUTPUT,
    FXL_SPEC_LOSS_OUTPUT,
    FXL_SPEC_BUFFER_MUTATION,
    FXL_SPEC_PARAMETER_MUTATION,
    FXL_SPEC_USER_INPUT_MUTATION,
    FXL_SPEC_GRADIENT_TO_PARAMETER,
    FXL_SPEC_GRADIENT_TO_USER_INPUT,
    FXL_SPEC_OUTPUT_TOKEN,
    FXL_SPEC_KIND_COUNT
} fxl_spec_kind;

/* `user_input`, as the export schema spells it. */
const char *fxl_spec_kind_name(fxl_spec_kind kind);

/* What one input or output of the root graph stands for. */
typedef struct fxl_spec {
    fxl_spec_kind kind;
    bool persistent;
    fxl_name target; /* A state-dict name, a constant input's name, or the value name of a user input. */
    fxl_arg arg;
    fxl_record record;
} fxl_spec;

typedef FXL_VEC(fxl_spec) fxl_specs;

static inline bool fxl_spec_is_weight(const fxl_spec *spec) {
    return spec->kind >= FXL_SPEC_PARAMETER && spec->kind <= FXL_SPEC_TENSOR_CONSTANT;
}

typedef struct fxl_call_signature {
    fxl_args inputs; /* Of the root graph's values. */
    fxl_args outputs;
    fxl_name in_spec; /* Pytree specs, as JSON. */
    fxl_name out_spec;
    fxl_names *forward_arg_names; /* NULL for null. */
    fxl_record record;
} fxl_call_signature;

typedef struct fxl_module_call {
    fxl_name fqn;
    fxl_call_signature *signature; /* NULL for null. */
    fxl_record record;
} fxl_module_call;

typedef struct fxl_range {
    const fxl_formula *formula;
    fxl_number min;
    fxl_number max;
    fxl_record record;
} fxl_range;

/* For no bound, 2.3 writes Infinity and 2.4 an integer near the end of 64 bits. */
static inline bool fxl_bound_is_open(const fxl_number *bound) {
    return bound->kind != FXL_NUMBER_INT || bound->integer > INT64_MAX / 2 || bound->integer < INT64_MIN / 2;
}

typedef struct fxl_opset {
    fxl_name name;
    int64_t version;
} fxl_opset;

typedef struct fxl_namedtuple {
    fxl_name type;
    fxl_names field_names;
    fxl_record record;
} fxl_namedtuple;

typedef enum fxl_form {
    FXL_FORM_EXPORT, /* Calls only; getitem is folded into outputs; arguments have names and cases. */
    FXL_FORM_FX      /* Nodes as FX has them, and no specs. */
} fxl_form;

typedef struct fxl_program {
    fxl_name name; /* Unique in its model. */
    fxl_form form;
    FXL_VEC(fxl_graph) graphs; /* The root comes first. */
    fxl_specs input_specs;     /* One for each placeholder of the root, in an export. */
    fxl_specs output_specs;    /* One for each argument of its output node. */
    FXL_VEC(fxl_module_call) module_calls;
    FXL_VEC(fxl_range) ranges;
    fxl_names guards;
    fxl_metadata metadata;
    FXL_VEC(fxl_namedtuple) namedtuples;
    FXL_VEC(fxl_opset) opsets;
    int64_t schema_major;
    int64_t schema_minor;
    fxl_names verifiers;
    fxl_name dialect;       /* Until 2.4, in place of verifiers. */
    fxl_name torch_version; /* NULL when the file does not say. */
    bool in_torch_order;    /* PyTorch's canonical form, which may not compute what its source did. */
    fxl_record record, graph_module_record, signature_record, schema_version_record;
    const struct fxl_pickle_object *pickled;
} fxl_program;

/* Sets each value's producer, and checks what ir/graph.h and this file promise. Whatever builds or reorders a
 * program ends with it. A program that breaks a promise is FXL_UNSOUND. */
bool fxl_program_link(fxl_task *task, fxl_program *program);

/* Gives a program that was copied by assignment its own memory, but for what is marked immutable or shared.
 */
bool fxl_program_unshare(fxl_arena *arena, fxl_program *program);

#endif
