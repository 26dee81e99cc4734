/* New names for values, nodes and subgraphs, and for whatever quotes the old ones. */
#include "ir/lookahead.h"
#include "pass/canonical/steps.h"
#include "pass/encoding.h"

typedef struct renamer {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    bool match_torch;
    fxl_out text;
    fxl_text prefix;
    fxl_graph *graph;
    const fxl_value *old; /* The graph's values as they were named. */
    fxl_map by_old_name;
    uint32_t next_value, next_graph;
} renamer;

static fxl_name numbered(renamer *r, const char *mark, uint32_t number) {
    fxl_out_text(&r->text, r->prefix);
    fxl_out_chars(&r->text, mark);
    fxl_out_int(&r->text, number);
    return fxl_out_intern(&r->text, r->model->strings);
}

/* Leaves a name that no value had as it is. */
static bool translate(renamer *r, fxl_name *name) {
    for (uint32_t i = r->by_old_name.count ? FXL_NONE : 0; i < r->graph->values.count; i++) {
        if (r->old[i].name && r->old[i].producer != FXL_NONE)
            FXL_TRY(fxl_map_put(&r->task->scratch, &r->by_old_name, r->old[i].name->id, i));
    }
    uint32_t value = *name ? fxl_map_get(&r->by_old_name, (*name)->id) : FXL_NONE;
    if (value != FXL_NONE) *name = r->graph->values.items[value].name;
    return true;
}

static bool name_value(void *context, fxl_arg *arg) {
    renamer *r = context;
    fxl_value *value = &r->graph->values.items[arg->value];
    FXL_TRY(value->name = numbered(r, "", r->next_value++));
    if (value->kind != FXL_VALUE_CUSTOM_OBJ || r->match_torch) return true;
    fxl_custom_obj *copy;
    FXL_TRY(value->custom_obj = copy = fxl_arena_copy(&r->model->arena, value->custom_obj, 1, sizeof *copy));
    copy->name = value->name;
    return true;
}

static bool name_subgraph(void *context, fxl_arg *arg) {
    renamer *r = context;
    return (r->program->graphs.items[arg->graph].name = numbered(r, "g", r->next_graph++)) != nullptr;
}

static bool name_node(renamer *r, fxl_node *node, uint32_t index) {
    const fxl_arg *output = node->outputs.items;
    bool is_its_value = node->outputs.count == 1 && output->kind == FXL_ARG_VALUE &&
                        (r->program->form == FXL_FORM_FX || node->is_hop_single_tensor_return != 0 ||
                         !fxl_node_is_call(node));
    if (!node->name) return true;
    if (node->op == FXL_OP_OUTPUT)
        return (node->name = fxl_intern(r->model->strings, FXL_TEXT("output"))) != nullptr;
    node->name = is_its_value ? r->graph->values.items[output->value].name : numbered(r, "n", index);
    return node->name != nullptr;
}

/* The order of an expression's terms depends on its symbols' numbers, so the condition is printed anew. */
static bool quote_condition(renamer *r, const fxl_arg *condition, fxl_arg *message) {
    const fxl_value *value = &r->graph->values.items[condition->value];
    const fxl_formula *formula = fxl_value_is_sym(value) ? value->sym->formula : nullptr;
    fxl_out_chars(&r->text, FXL_EXPRESSION_MESSAGE);
    fxl_out_name(&r->text, formula ? formula->display : value->name);
    fxl_out_chars(&r->text, " on node '");
    fxl_out_name(&r->text, value->name);
    fxl_out_char(&r->text, '\'');
    return (message->text = fxl_out_intern(&r->text, r->model->strings)) != nullptr;
}

static bool reword_assertion(renamer *r, const fxl_node *node) {
    if (node->args.count != 2 || node->args.items[0].kind != FXL_ARG_VALUE) return true;
    fxl_arg *message = &node->args.items[1];
    if (message->kind != FXL_ARG_STRING || !fxl_text_contains(fxl_name_text(node->target), "aten._assert_"))
        return true;
    fxl_text text = fxl_name_text(message->text);
    if (fxl_text_starts_with(text, FXL_EXPRESSION_MESSAGE))
        return quote_condition(r, node->args.items, message);
    if (!fxl_text_contains(text, FXL_RANGE_MESSAGE)) return true;
    size_t length = 0;
    while (fxl_is_word_byte(text.data[length])) length++;
    fxl_name subject;
    FXL_TRY((subject = fxl_intern(r->model->strings, fxl_text_slice(text, 0, length))) &&
            translate(r, &subject));
    fxl_out_name(&r->text, subject);
    fxl_out_text(&r->text, fxl_text_from(text, length));
    return (message->text = fxl_out_intern(&r->text, r->model->strings)) != nullptr;
}

static bool rename_graph(renamer *r, fxl_graph *graph) {
    r->graph = graph;
    r->by_old_name = (fxl_map){0};
    r->next_value = r->next_graph = 0;
    FXL_TRY(r->old =
                fxl_arena_copy(&r->task->scratch, graph->values.items, graph->values.count, sizeof *r->old));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        fxl_prefetch_values(graph, i, FXL_DEFINED_VALUES);
        FXL_TRY(fxl_args_each(&node->outputs, FXL_ARG_VALUE, name_value, r));
        /* An FX graph's subgraphs are attributes of its module, which get_attr nodes name. */
        if (r->program->form == FXL_FORM_EXPORT)
            FXL_TRY(fxl_args_each(&node->args, FXL_ARG_GRAPH, name_subgraph, r));
        if (!r->match_torch) FXL_TRY(name_node(r, node, i) && reword_assertion(r, node));
    }
    for (uint32_t i = 0; !r->match_torch && i < graph->values.count; i++) {
        if (graph->values.items[i].producer == FXL_NONE) graph->values.items[i].kind = FXL_VALUE_UNDESCRIBED;
    }
    return true;
}

/* PyTorch leaves the old names in the signatures of module calls, where they dangle. */
static bool detach_value(void *context, fxl_arg *arg) {
    renamer *r = context;
    fxl_graph *root = r->program->graphs.items;
    fxl_value dangling = {.name = root->values.items[arg->value].name, .producer = FXL_NONE};
    arg->value = root->values.count;
    return FXL_PUSH(&r->model->arena, &root->values, dangling);
}

static bool each_in_module_calls(renamer *r, bool (*visit)(void *context, fxl_arg *arg)) {
    for (uint32_t i = 0; i < r->program->module_calls.count; i++) {
        const fxl_call_signature *call = r->program->module_calls.items[i].signature;
        FXL_TRY(!call || (fxl_args_each(&call->inputs, FXL_ARG_VALUE, visit, r) &&
                          fxl_args_each(&call->outputs, FXL_ARG_VALUE, visit, r)));
    }
    return true;
}

/* Lengthens the prefix of new names until a name that stays does not look like one of them. */
static void avoid(renamer *r, fxl_name kept) {
    static const char longest[] = "_vvvvvvvvvvvvvvvv";
    fxl_text name = fxl_name_text(kept);
    size_t length = name.data[0] == '_' ? 1 + strspn(name.data + 1, "v") : 0;
    bool is_numbered = length && fxl_is_digit(name.data[length + (name.data[length] == 'n')]);
    if (is_numbered && length >= r->prefix.length && length + 1 < sizeof longest)
        r->prefix = (fxl_text){longest, length + 1};
}

static bool avoid_dangling(void *context, fxl_arg *arg) {
    renamer *r = context;
    const fxl_value *value = &r->program->graphs.items->values.items[arg->value];
    if (value->producer == FXL_NONE) avoid(r, value->name);
    return true;
}

/* `_0` is also what FX calls the node for a Sequential's first child, and torch.export.unflatten would take
 * one for the other. */
static bool choose_prefix(renamer *r) {
    const fxl_specs *inputs = &r->program->input_specs;
    r->prefix = FXL_TEXT("_v");
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].kind == FXL_SPEC_CONSTANT_INPUT) avoid(r, inputs->items[i].target);
    }
    return each_in_module_calls(r, avoid_dangling);
}

bool fxl_rename(fxl_task *task, fxl_model *model, fxl_program *program, bool match_torch) {
    renamer r = {task, model, program, match_torch, fxl_out_to_memory(&task->scratch), FXL_TEXT("_")};
    FXL_TRY(match_torch ? each_in_module_calls(&r, detach_value) : choose_prefix(&r));
    for (uint32_t i = program->graphs.count; i-- > 0;) FXL_TRY(rename_graph(&r, &program->graphs.items[i]));
    for (uint32_t i = 0; i < program->output_specs.count; i++) {
        fxl_spec *spec = &program->output_specs.items[i];
        if (spec->kind == FXL_SPEC_USER_INPUT_MUTATION || spec->kind == FXL_SPEC_GRADIENT_TO_USER_INPUT)
            FXL_TRY(translate(&r, &spec->target));
    }
    return true;
}
