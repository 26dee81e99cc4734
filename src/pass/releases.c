/* What each release of PyTorch can load, and how it wants it spelled. */
#include "ir/export_schema.h"
#include "ir/operators.h"
#include "ir/print.h"
#include "pass/guards.h"
#include "pass/upgrade.h"

/* The first release that has each. */
enum {
    ARGUMENT_KINDS = 7, /* With them came is_hop_single_tensor_return and the fields of named tuples. */
    SYMBOLIC_INPUTS = 7,
    CONSTANT_BOOL_OUTPUTS = 7,
    LOADED_WHILE_LOOPS = 7,
    GUARDS = 9,
    QUOTED_INFINITY = 9,
    PARAMETER_MUTATION = 9,
    FLAT_ARGS_IN_GUARDS = 10,
    EFFECTS_THAT_RETURN_NONE = 10,
    NODE_NAMES = 12,
    NAMED_POSITIONAL_OPERANDS = 13
};

static const uint8_t schema_minors[FXL_CURRENT_RELEASE + 1] = {
    [6] = 2, [7] = 7, [8] = 8, [9] = 14, [10] = 15, [11] = 15, [12] = 20, [13] = 20, [14] = 20};

static const uint8_t first_with_dtype[] = {[FXL_DTYPE_FLOAT8_E4M3FN] = 7,   [FXL_DTYPE_FLOAT8_E5M2] = 7,
                                           [FXL_DTYPE_FLOAT8_E4M3FNUZ] = 9, [FXL_DTYPE_FLOAT8_E5M2FNUZ] = 9,
                                           [FXL_DTYPE_FLOAT8_E8M0FNU] = 12, [FXL_DTYPE_UINT32] = 12,
                                           [FXL_DTYPE_UINT64] = 12};

static const uint8_t first_with_case[FXL_ARG_CASE_COUNT] = {
    [FXL_AS_OPTIONAL_TENSOR] = 8,     [FXL_AS_COMPLEX] = 9,         [FXL_AS_INT_LISTS] = 10,
    [FXL_AS_STRING_TO_ARGUMENT] = 10, [FXL_AS_NESTED_TENSORS] = 12, [FXL_AS_FLOAT_LISTS] = 12};

/* An operator or, with `argument`, one of its arguments, that only some releases have. Sorted. */
typedef struct lifetime {
    const char *target; /* Without `torch.ops.` */
    const char *argument;
    uint8_t first, last;
} lifetime;

static const lifetime lifetimes[] = {
#include "pass/operator-lifetimes.inc"
};

typedef struct adapter {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    int release;
    const fxl_graph *graph;
    fxl_map first_lifetimes; /* By the id of a target. */
    uint32_t node_omissions, argument_omissions;
    bool weakened_assertions;
} adapter;

bool fxl_release_option(fxl_task *task, int *release) {
    const char *text = fxl_option_text(task, "torch");
    int64_t minor = FXL_CURRENT_RELEASE;
    bool is_read = !text || (fxl_text_starts_with(fxl_text_of(text), "2.") &&
                             fxl_text_to_int((fxl_text){text + 2, strcspn(text + 2, ".+")}, &minor));
    if (!is_read || minor < FXL_OLDEST_WRITTEN_RELEASE || minor > FXL_CURRENT_RELEASE) {
        return fxl_fail(task, FXL_BAD_REQUEST,
                        "cannot write for PyTorch '%.40s': the releases are 2.%d to 2.%d", text,
                        FXL_OLDEST_WRITTEN_RELEASE, FXL_CURRENT_RELEASE);
    }
    *release = (int)minor;
    return true;
}

bool fxl_require_dtype(fxl_task *task, int32_t dtype, int release) {
    const fxl_dtype_info *known = fxl_dtype_describe(dtype);
    bool is_listed = known && (size_t)dtype < FXL_COUNT_OF(first_with_dtype);
    if (release == FXL_CURRENT_RELEASE || (is_listed && first_with_dtype[dtype] <= release)) return true;
    return fxl_fail(task, FXL_REFUSED, "PyTorch 2.%d cannot load the dtype %s", release,
                    known ? known->name : "that it has");
}

static bool adapt_args(adapter *adapt, fxl_arg *args, uint32_t count) {
    for (fxl_arg *arg = args; count--; arg++) {
        if (first_with_case[arg->schema_case] > adapt->release || arg->kind == FXL_ARG_UNKNOWN_CASE) {
            fxl_text name = arg->schema_case
                                ? fxl_schema_argument.fields[arg->schema_case - FXL_AS_TENSOR].name
                                : FXL_TEXT("newer");
            return fxl_fail(adapt->task, FXL_REFUSED, "PyTorch 2.%d has no %.*s arguments", adapt->release,
                            FXL_QUOTE(name));
        }
        if (arg->kind == FXL_ARG_DTYPE)
            FXL_TRY(fxl_require_dtype(adapt->task, (int32_t)arg->integer, adapt->release));
        arg->legacy = arg->kind == FXL_ARG_FLOAT && adapt->release < QUOTED_INFINITY;
        arg->named_record.omitted = adapt->argument_omissions;
        if (fxl_arg_has_children(arg)) FXL_TRY(adapt_args(adapt, arg->children.items, arg->children.count));
    }
    return true;
}

static bool is_default(adapter *adapt, const fxl_node *node, const fxl_arg *arg) {
    fxl_operator op;
    FXL_TRY(fxl_operator_find(node->target->text, node->target->length, &op));
    int32_t index = fxl_operator_argument_index(&op, arg->name->text, arg->name->length);
    const char *default_text = index < 0 ? nullptr : fxl_operator_argument(&op, (uint32_t)index).default_text;
    fxl_out printed = fxl_out_to_memory(&adapt->task->scratch);
    fxl_print_arg(&printed, adapt->program, adapt->graph, arg);
    return default_text && fxl_text_is(fxl_out_contents(&printed), default_text);
}

static bool drop_argument(adapter *adapt, fxl_node *node, const lifetime *missing) {
    fxl_arg *arg = fxl_args_find(&node->args, missing->argument);
    if (!arg) return true;
    /* Tracing adds this assertion by itself, and it still checks the dtype. */
    bool is_assertion = strcmp(missing->target, "aten._assert_tensor_metadata.default") == 0;
    if (!is_assertion && !is_default(adapt, node, arg)) {
        return fxl_fail(adapt->task, FXL_REFUSED, "in PyTorch 2.%d, %s has no argument '%s'", adapt->release,
                        missing->target, missing->argument);
    }
    adapt->weakened_assertions |= is_assertion;
    memmove(arg, arg + 1, (size_t)(node->args.items + --node->args.count - arg) * sizeof *arg);
    return true;
}

static uint32_t first_lifetime(fxl_text target) {
    uint32_t low = 0, high = FXL_COUNT_OF(lifetimes);
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (fxl_text_compare(fxl_text_of(lifetimes[middle].target), target) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool adapt_operator(adapter *adapt, fxl_node *node) {
    fxl_text target = fxl_name_text(node->target);
    uint32_t *first;
    if (fxl_text_starts_with(target, "torch.ops.")) target = fxl_text_from(target, strlen("torch.ops."));
    FXL_TRY(first = fxl_map_at(&adapt->task->scratch, &adapt->first_lifetimes, node->target->id));
    if (*first == FXL_NONE) *first = first_lifetime(target);
    for (const lifetime *row = lifetimes + *first;
         row < lifetimes + FXL_COUNT_OF(lifetimes) && fxl_text_is(target, row->target); row++) {
        if (adapt->release >= row->first && adapt->release <= row->last) continue;
        if (!row->argument) {
            bool is_gone = adapt->release > row->last;
            return fxl_fail(adapt->task, FXL_REFUSED,
                            "PyTorch 2.%d has no operator %s: the %s release with it is 2.%d", adapt->release,
                            row->target, is_gone ? "last" : "first", is_gone ? row->last : row->first);
        }
        FXL_TRY(drop_argument(adapt, node, row));
    }
    return true;
}

/* Where a release cannot run what it saves itself. */
static bool avoid_faults(adapter *adapt, fxl_node *node) {
    if (adapt->release < LOADED_WHILE_LOOPS &&
        fxl_name_is(node->target, "torch.ops.higher_order.while_loop")) {
        return fxl_fail(adapt->task, FXL_REFUSED, "PyTorch 2.%d cannot run a while_loop that it has loaded",
                        adapt->release);
    }
    /* The None after the token would get a node, and removing the tokens fails on that. */
    if (adapt->release < EFFECTS_THAT_RETURN_NONE &&
        fxl_name_is(node->target, "torch.ops.higher_order.with_effects") && node->outputs.count == 2 &&
        node->outputs.items[1].kind == FXL_ARG_NONE) {
        node->outputs.count = 1;
    }
    return true;
}

/* Without is_hop_single_tensor_return, a tuple of one tensor is written as a list. */
static bool adapt_outputs(adapter *adapt, fxl_node *node) {
    fxl_arg *only = node->outputs.count == 1 ? node->outputs.items : nullptr;
    if (!only || adapt->release >= ARGUMENT_KINDS) return true;
    if (only->kind == FXL_ARG_NONE) node->outputs.count = 0;
    if (only->kind != FXL_ARG_VALUE || node->is_hop_single_tensor_return != 0) return true;
    if (only->schema_case != FXL_AS_TENSOR) {
        return fxl_fail(adapt->task, FXL_REFUSED, "in PyTorch 2.%d a subgraph cannot return a lone number",
                        adapt->release);
    }
    fxl_arg list = {.kind = FXL_ARG_LIST, .schema_case = FXL_AS_TENSORS};
    FXL_TRY(FXL_PUSH(&adapt->model->arena, &list.children, *only));
    *only = list;
    return true;
}

/* Older releases pass each operand of a higher-order operator by keyword if it has a name. */
static bool unname_operands(adapter *adapt, fxl_node *node) {
    if (adapt->release >= NAMED_POSITIONAL_OPERANDS || node->is_hop_single_tensor_return < 0) return true;
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg *arg = &node->args.items[i];
        if (arg->passed == FXL_PASSED_POSITIONALLY)
            FXL_TRY(arg->name = fxl_intern(adapt->model->strings, FXL_TEXT("")));
    }
    return true;
}

static bool check_boundary(adapter *adapt, const fxl_node *node) {
    if (node->op == FXL_OP_PLACEHOLDER && node->outputs.items[0].schema_case == FXL_AS_SYM_INT &&
        adapt->release < SYMBOLIC_INPUTS) {
        return fxl_fail(adapt->task, FXL_REFUSED,
                        "PyTorch 2.%d cannot load a graph that takes a symbolic integer", adapt->release);
    }
    for (uint32_t i = 0;
         node->op == FXL_OP_OUTPUT && adapt->release < CONSTANT_BOOL_OUTPUTS && i < node->args.count; i++) {
        if (node->args.items[i].kind != FXL_ARG_BOOL) continue;
        return fxl_fail(adapt->task, FXL_REFUSED,
                        "PyTorch 2.%d cannot load a graph that returns a constant bool", adapt->release);
    }
    return true;
}

static bool adapt_node(adapter *adapt, fxl_node *node) {
    if (fxl_node_is_call(node)) FXL_TRY(adapt_operator(adapt, node));
    if (adapt->release == FXL_CURRENT_RELEASE) return true;
    node->record.omitted = adapt->node_omissions;
    FXL_TRY(fxl_node_is_call(node)
                ? avoid_faults(adapt, node) && adapt_outputs(adapt, node) && unname_operands(adapt, node)
                : check_boundary(adapt, node));
    return adapt_args(adapt, node->args.items, node->args.count) &&
           adapt_args(adapt, node->outputs.items, node->outputs.count);
}

static bool adapt_graph(adapter *adapt, const fxl_graph *graph) {
    adapt->graph = graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        if (adapt_node(adapt, node)) continue;
        fxl_text label = fxl_node_label(graph, node);
        return fxl_fail_at(adapt->task, "node '%.*s'", FXL_QUOTE(label));
    }
    for (uint32_t i = 0; adapt->release < FXL_CURRENT_RELEASE && i < graph->values.count; i++) {
        const fxl_value *value = &graph->values.items[i];
        if (value->kind != FXL_VALUE_TENSOR ||
            fxl_require_dtype(adapt->task, value->tensor->dtype, adapt->release))
            continue;
        return fxl_fail_at(adapt->task, "tensor '%.200s'", fxl_name_chars(value->name));
    }
    return true;
}

static bool adapt_guards(adapter *adapt) {
    fxl_program *program = adapt->program;
    fxl_name guard;
    if (adapt->release >= FLAT_ARGS_IN_GUARDS) return true;
    if (adapt->release >= GUARDS) return fxl_resolve_flat_args(adapt->task, adapt->model, program);
    FXL_TRY(fxl_find_unimplied_guard(adapt->task, adapt->model, program, &guard));
    program->record.omitted |= fxl_schema_field_bit(&fxl_schema_program, "guards_code");
    return !guard ||
           fxl_fail(
               adapt->task, FXL_REFUSED,
               "PyTorch 2.%d has no guards, and would run the program on inputs that break the guard %.400s",
               adapt->release, guard->text);
}

static bool adapt_signature(adapter *adapt) {
    fxl_program *program = adapt->program;
    for (uint32_t i = 0; i < program->input_specs.count; i++)
        FXL_TRY(adapt_args(adapt, &program->input_specs.items[i].arg, 1));
    for (uint32_t i = 0; i < program->output_specs.count; i++) {
        fxl_spec *spec = &program->output_specs.items[i];
        FXL_TRY(adapt_args(adapt, &spec->arg, 1));
        if (spec->kind != FXL_SPEC_PARAMETER_MUTATION || adapt->release >= PARAMETER_MUTATION) continue;
        return fxl_fail(adapt->task, FXL_REFUSED,
                        "PyTorch 2.%d cannot express the mutation of the parameter '%.200s'", adapt->release,
                        fxl_name_chars(spec->target));
    }
    program->schema_minor = schema_minors[adapt->release];
    return adapt_guards(adapt);
}

static const fxl_schema_type *field_type(const fxl_schema_type *type, const char *field) {
    return type->fields[__builtin_ctz(fxl_schema_field_bit(type, field))].type;
}

bool fxl_adapt_to_release(fxl_task *task, fxl_model *model, fxl_program *program, int release) {
    adapter adapt = {.task = task, .model = model, .program = program, .release = release};
    if (release < NODE_NAMES) adapt.node_omissions = fxl_schema_field_bit(&fxl_schema_node, "name");
    if (release < ARGUMENT_KINDS) {
        adapt.node_omissions |= fxl_schema_field_bit(&fxl_schema_node, "is_hop_single_tensor_return");
        adapt.argument_omissions =
            fxl_schema_field_bit(field_type(&fxl_schema_node, "inputs")->element, "kind");
        program->graph_module_record.omitted = fxl_schema_field_bit(
            field_type(&fxl_schema_program, "graph_module"), "treespec_namedtuple_fields");
    }
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(adapt_graph(&adapt, &program->graphs.items[i]));
    if (release < FXL_CURRENT_RELEASE) FXL_TRY(adapt_signature(&adapt));
    if (adapt.weakened_assertions) {
        fxl_notice(task, "in PyTorch 2.%d, _assert_tensor_metadata does not check devices and layouts",
                   release);
    }
    return fxl_mend_stacks(task, model, program, release);
}
