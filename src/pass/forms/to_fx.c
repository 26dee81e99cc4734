/* From export form to FX form, as PyTorch's deserializer goes. */
#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/forms.h"
#include "pass/forms/namespace.h"

typedef struct unfolding {
    fxl_arena *arena;
    fxl_arena *scratch;
    const fxl_program *program;
    fxl_graph *graph;
    fxl_namespace names;
    fxl_name getitem;
    fxl_nodes nodes;
    const fxl_node *source; /* The export node that is being unfolded. */
    fxl_indices *origins;
} unfolding;

static bool new_value(unfolding *u, fxl_text wanted, uint32_t *value) {
    fxl_name name = fxl_namespace_take(&u->names, wanted);
    *value = u->graph->values.count;
    return name && FXL_PUSH(u->arena, &u->graph->values, (fxl_value){.name = name});
}

static bool add_node(unfolding *u, fxl_node node, uint32_t value) {
    node.is_hop_single_tensor_return = -1;
    node.metadata = u->source->metadata;
    node.outputs = (fxl_args){0};
    if (value != FXL_NONE) {
        fxl_arg output = fxl_arg_of_value(value);
        node.outputs = (fxl_args){fxl_arena_copy(u->arena, &output, 1, sizeof output), 1, 1};
        FXL_TRY(node.outputs.items);
        node.name = u->graph->values.items[value].name;
    }
    uint32_t origin = (uint32_t)(u->source - u->graph->nodes.items);
    return FXL_PUSH(u->arena, &u->nodes, node) && FXL_PUSH(u->scratch, u->origins, origin);
}

static bool copy_args(unfolding *u, fxl_args *args, const fxl_arg *items, uint32_t count) {
    *args = (fxl_args){fxl_arena_copy(u->arena, items, count, sizeof *items), count, count};
    return args->items;
}

/* Forgets the schema's cases, and fetches each subgraph with a node of its own. */
static bool unfold_arguments(unfolding *u, fxl_args *args) {
    for (uint32_t i = 0; i < args->count; i++) {
        fxl_arg *arg = &args->items[i];
        arg->schema_case = FXL_AS_UNSPECIFIED;
        if (fxl_arg_has_children(arg)) FXL_TRY(unfold_arguments(u, &arg->children));
        if (arg->kind != FXL_ARG_GRAPH) continue;
        fxl_arg subgraph = {.kind = FXL_ARG_GRAPH, .passed = FXL_PASSED_POSITIONALLY, .graph = arg->graph};
        fxl_node fetch = {.op = FXL_OP_GET_ATTR, .target = u->program->graphs.items[arg->graph].name};
        uint32_t value;
        FXL_TRY(copy_args(u, &fetch.args, &subgraph, 1));
        FXL_TRY(new_value(u, fxl_name_text(fetch.target), &value) && add_node(u, fetch, value));
        *arg = (fxl_arg){.kind = FXL_ARG_VALUE, .passed = arg->passed, .name = arg->name, .value = value};
    }
    return true;
}

/* `position` arguments have been passed without their names so far. */
static bool goes_by_keyword(const fxl_node *node, const fxl_arg *arg, uint32_t position) {
    fxl_text name = fxl_name_text(arg->name);
    if (!name.length || arg->passed == FXL_PASSED_POSITIONALLY) return false;
    bool stated = arg->passed == FXL_PASSED_BY_KEYWORD;
    fxl_operator op;
    if (!fxl_operator_find(node->target->text, node->target->length, &op)) {
        return stated || !fxl_target_is_symbolic(node->target);
    }
    if (fxl_operator_argument_index(&op, name.data, name.length) != (int32_t)position) return true;
    fxl_param param = fxl_operator_argument(&op, position);
    /* Python cannot pass `from` by its name. */
    return param.keyword_only || ((stated || param.default_text) && fxl_is_identifier(name));
}

static bool pass_arguments(unfolding *u, fxl_node *node) {
    fxl_args keywords = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg arg = node->args.items[i];
        if (goes_by_keyword(node, &arg, count)) {
            arg.passed = FXL_PASSED_BY_KEYWORD;
            FXL_TRY(FXL_PUSH(u->scratch, &keywords, arg));
        } else {
            arg.passed = FXL_PASSED_POSITIONALLY;
            arg.name = nullptr;
            node->args.items[count++] = arg;
        }
    }
    for (uint32_t i = 0; i < keywords.count; i++) node->args.items[count++] = keywords.items[i];
    return true;
}

static bool describe_sequence(unfolding *u, const fxl_args *items, fxl_value *sequence) {
    fxl_value *elements = FXL_NEW(u->arena, fxl_value, items->count);
    FXL_TRY(elements);
    for (uint32_t i = 0; i < items->count; i++) {
        const fxl_arg *item = &items->items[i];
        if (item->kind == FXL_ARG_VALUE) elements[i] = u->graph->values.items[item->value];
        if (fxl_arg_has_children(item)) FXL_TRY(describe_sequence(u, &item->children, &elements[i]));
        elements[i].name = nullptr;
    }
    sequence->kind = FXL_VALUE_SEQUENCE;
    sequence->elements = elements;
    sequence->element_count = items->count;
    return true;
}

static bool take_apart(unfolding *u, uint32_t whole, const fxl_args *items) {
    for (uint32_t i = 0; i < items->count; i++) {
        const fxl_arg *item = &items->items[i];
        fxl_arg args[] = {{.kind = FXL_ARG_VALUE, .passed = FXL_PASSED_POSITIONALLY, .value = whole},
                          {.kind = FXL_ARG_INT, .passed = FXL_PASSED_POSITIONALLY, .integer = i}};
        fxl_node getitem = {.op = FXL_OP_CALL_FUNCTION, .target = u->getitem};
        uint32_t part = item->value;
        if (item->kind != FXL_ARG_VALUE) {
            FXL_TRY(
                new_value(u, item->kind == FXL_ARG_NONE ? FXL_TEXT("as_none") : FXL_TEXT("getitem"), &part));
        }
        FXL_TRY(copy_args(u, &getitem.args, args, 2) && add_node(u, getitem, part));
        if (!fxl_arg_has_children(item)) continue;
        fxl_value *values = u->graph->values.items;
        values[part] = (fxl_value){.name = values[part].name};
        FXL_TRY(describe_sequence(u, &item->children, &values[part]) && take_apart(u, part, &item->children));
    }
    return true;
}

static bool unfold_call(unfolding *u, fxl_node node) {
    FXL_TRY(unfold_arguments(u, &node.args));
    if (node.op == FXL_OP_CALL_FUNCTION && node.target) FXL_TRY(pass_arguments(u, &node));
    const fxl_arg *only = node.outputs.count == 1 ? node.outputs.items : nullptr;
    if (only && only->kind == FXL_ARG_VALUE && node.is_hop_single_tensor_return != 0) {
        return add_node(u, node, only->value);
    }
    uint32_t whole;
    bool named = fxl_name_text(node.name).length > 0;
    FXL_TRY(new_value(u, named ? fxl_name_text(node.name) : fxl_target_stem(node.target), &whole));
    FXL_TRY(add_node(u, node, whole));
    if (!node.outputs.count || (only && only->kind == FXL_ARG_NONE)) return true;
    const fxl_args *items = only && fxl_arg_has_children(only) ? &only->children : &node.outputs;
    return describe_sequence(u, items, &u->graph->values.items[whole]) && take_apart(u, whole, items);
}

/* `constant_name` is for an input that the export was specialized to. */
static bool unfold_input(unfolding *u, fxl_node node, fxl_name constant_name) {
    uint32_t value = node.outputs.items[0].value;
    if (node.outputs.items[0].kind != FXL_ARG_VALUE) {
        FXL_TRY(new_value(u, constant_name ? fxl_name_text(constant_name) : FXL_TEXT("arg"), &value));
    }
    node.target = u->graph->values.items[value].name;
    return add_node(u, node, value);
}

static bool unfold_graph(unfolding *u, fxl_strings *strings) {
    fxl_graph *graph = u->graph;
    const fxl_specs *specs = &u->program->input_specs;
    uint32_t input = graph == u->program->graphs.items ? 0 : specs->count;
    FXL_TRY(fxl_namespace_open(&u->names, u->scratch, strings, graph));
    FXL_TRY(FXL_RESERVE(u->arena, &u->nodes, graph->nodes.count));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        u->source = &graph->nodes.items[i];
        fxl_node node = *u->source;
        if (node.op == FXL_OP_PLACEHOLDER) {
            FXL_TRY(unfold_input(u, node, input < specs->count ? specs->items[input++].target : nullptr));
        } else if (node.op == FXL_OP_OUTPUT) {
            FXL_TRY(node.name = fxl_namespace_take(&u->names, FXL_TEXT("output")));
            FXL_TRY(node.target = fxl_intern(strings, FXL_TEXT("output")));
            FXL_TRY(unfold_arguments(u, &node.args) && add_node(u, node, FXL_NONE));
        } else {
            FXL_TRY(unfold_call(u, node));
        }
    }
    graph->nodes = u->nodes;
    return true;
}

bool fxl_to_fx_form_traced(fxl_task *task, fxl_model *model, fxl_program *program, fxl_indices **origins) {
    *origins = nullptr;
    if (program->form == FXL_FORM_FX) return true;
    fxl_name getitem = fxl_intern(model->strings, FXL_TEXT("operator.getitem"));
    FXL_TRY(getitem && (*origins = FXL_NEW(&task->scratch, fxl_indices, program->graphs.count)));
    for (uint32_t i = 0; i < program->graphs.count; i++) {
        unfolding u = {.arena = &model->arena,
                       .scratch = &task->scratch,
                       .program = program,
                       .graph = &program->graphs.items[i],
                       .getitem = getitem,
                       .origins = &(*origins)[i]};
        FXL_TRY(unfold_graph(&u, model->strings));
    }
    program->form = FXL_FORM_FX;
    program->input_specs.count = program->output_specs.count = program->module_calls.count = 0;
    return fxl_program_link(task, program);
}

bool fxl_to_fx_form(fxl_task *task, fxl_model *model, fxl_program *program) {
    fxl_indices *origins;
    return fxl_to_fx_form_traced(task, model, program, &origins);
}
