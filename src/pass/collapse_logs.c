/* Entangle finds out what tensors are called by putting logging calls into a model. This takes them out again
 * and gives the names to the nodes, as its load_pgraph does. */
#include <stdlib.h>

#include "ir/targets.h"
#include "ir/unique_name.h"
#include "pass/pass.h"

typedef enum log_kind { NO_LOG, LOG_OF_TENSOR, LOG_OF_GRADIENT } log_kind;

/* Every logged name so far, by the name of the node that it belongs to. */
typedef struct collapser {
    fxl_task *task;
    fxl_model *model;
    fxl_text_map logged;
    fxl_out text;
} collapser;

/* The target without `torch.ops.` and `higher_order.`. */
static fxl_text bare(fxl_name target) {
    static const char *const prefixes[] = {"torch.ops.", "higher_order."};
    fxl_text text = fxl_name_text(target);
    for (size_t i = 0; i < FXL_COUNT_OF(prefixes); i++) {
        if (fxl_text_starts_with(text, prefixes[i])) text = fxl_text_from(text, strlen(prefixes[i]));
    }
    return text;
}

static log_kind kind_of(const fxl_node *node) {
    const fxl_arg *wrapped = node->args.items;
    if (node->op != FXL_OP_CALL_FUNCTION || !node->args.count ||
        (wrapped->kind != FXL_ARG_OPERATOR && wrapped->kind != FXL_ARG_STRING) ||
        !fxl_text_starts_with(bare(node->target), "auto_functionalized")) {
        return NO_LOG;
    }
    if (fxl_text_is(bare(wrapped->text), "tg.inplace_log_tensor.default")) return LOG_OF_TENSOR;
    return fxl_text_is(bare(wrapped->text), "tg.inplace_log_grad.default") ? LOG_OF_GRADIENT : NO_LOG;
}

static uint32_t value_at(const fxl_args *args, uint64_t index) {
    return index < args->count && args->items[index].kind == FXL_ARG_VALUE ? args->items[index].value
                                                                           : FXL_NONE;
}

/* The logging call that a getitem takes its result from, or NULL. */
static const fxl_node *log_behind(const fxl_graph *graph, const fxl_node *node) {
    uint32_t source = value_at(&node->args, 0);
    if (source == FXL_NONE || node->op != FXL_OP_CALL_FUNCTION ||
        !fxl_text_is(fxl_target_operator(node->target), "getitem"))
        return nullptr;
    const fxl_node *call = &graph->nodes.items[graph->values.items[source].producer];
    return kind_of(call) ? call : nullptr;
}

/* The call's `t` or `grad`. auto_functionalized_v2 lists what an operator writes to in `_all_bases`. */
static bool find_operand(collapser *c, const fxl_node *call, bool gradient, uint32_t *value) {
    const char *name = gradient ? "grad" : "t";
    const fxl_arg *named = fxl_args_find(&call->args, name),
                  *bases = fxl_args_find(&call->args, "_all_bases");
    const fxl_arg *index = fxl_args_find(&call->args, gradient ? "_grad_base_index" : "_t_base_index");
    *value = named && named->kind == FXL_ARG_VALUE ? named->value : FXL_NONE;
    if (!named && bases && fxl_arg_has_children(bases)) {
        *value = value_at(&bases->children,
                          index && index->kind == FXL_ARG_INT ? (uint64_t)index->integer : gradient);
    }
    return *value != FXL_NONE ||
           fxl_fail(c->task, FXL_MALFORMED, "node '%.200s': the logging call has no tensor '%s'",
                    fxl_name_chars(call->name), name);
}

/* The value that a copy, a detach or a clone was made of, or FXL_NONE. */
static uint32_t copied_value(const fxl_node *node) {
    fxl_text target = bare(node->target);
    if (fxl_text_is(target, "aten.copy.default")) return value_at(&node->args, 1);
    return fxl_text_among(target, "aten.detach.default aten.clone.default") ? value_at(&node->args, 0)
                                                                            : FXL_NONE;
}

static bool set_logged_name(collapser *c, fxl_name node, fxl_name name, bool replace) {
    fxl_text_slot *slot =
        name ? fxl_text_map_at(&c->task->scratch, &c->logged, fxl_name_text(node)) : nullptr;
    if (slot && (replace || !slot->value)) slot->value = name;
    return slot;
}

static bool note_tensor(collapser *c, const fxl_node *call, fxl_name tensor, fxl_name result) {
    const fxl_arg *label = fxl_args_find(&call->args, "s");
    if (!label || label->kind != FXL_ARG_STRING) {
        return fxl_fail(c->task, FXL_MALFORMED, "node '%.200s': the logging call has no name 's'",
                        fxl_name_chars(call->name));
    }
    /* The helper graph has a pool of its own. */
    fxl_name name = fxl_intern(c->model->strings, fxl_name_text(label->text));
    return set_logged_name(c, tensor, name, false) && set_logged_name(c, result, name, true);
}

static bool note_gradient(collapser *c, const fxl_graph *graph, const fxl_node *call, fxl_name tensor) {
    uint32_t gradient;
    FXL_TRY(find_operand(c, call, true, &gradient));
    fxl_name name = fxl_text_map_get(&c->logged, fxl_name_text(tensor));
    if (!name) {
        fxl_notice(
            c->task,
            "'%.200s' keeps its name: it is the gradient of '%.200s', which is not logged here. The both.gN.rM graph may have it",
            fxl_name_chars(graph->values.items[gradient].name), fxl_name_chars(tensor));
        return true;
    }
    fxl_out_name(&c->text, name);
    fxl_out_chars(&c->text, ".grad");
    return set_logged_name(c, graph->values.items[gradient].name, fxl_out_intern(&c->text, c->model->strings),
                           true);
}

static bool note_names(collapser *c, const fxl_graph *graph) {
    uint32_t *originals = FXL_NEW(&c->task->scratch, uint32_t, graph->values.count);
    FXL_TRY(originals);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i], *call = log_behind(graph, node);
        uint32_t value = value_at(&node->outputs, 0), copied = copied_value(node), tensor;
        if (value == FXL_NONE) continue;
        originals[value] = copied == FXL_NONE ? value : originals[copied];
        if (!call) continue;
        FXL_TRY(find_operand(c, call, false, &tensor));
        fxl_name original = graph->values.items[originals[tensor]].name;
        FXL_TRY(kind_of(call) == LOG_OF_TENSOR ? note_tensor(c, call, original, node->name)
                                               : note_gradient(c, graph, call, original));
    }
    return true;
}

static bool renumber(void *context, fxl_arg *arg) {
    arg->value = ((const uint32_t *)context)[arg->value];
    return arg->value != FXL_NONE;
}

static bool remove_logs(collapser *c, fxl_graph *graph) {
    fxl_graph kept = *graph;
    uint32_t *numbers = FXL_NEW(&c->task->scratch, uint32_t, graph->values.count);
    kept.nodes.count = kept.nodes.capacity = kept.values.count = kept.values.capacity = 0;
    FXL_TRY(numbers && FXL_RESERVE(&c->model->arena, &kept.nodes, graph->nodes.count) &&
            FXL_RESERVE(&c->model->arena, &kept.values, graph->values.count));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i], *call = log_behind(graph, node);
        uint32_t value = value_at(&node->outputs, 0), logged;
        if (value != FXL_NONE && (call || kind_of(node))) {
            FXL_TRY(!call || find_operand(c, call, kind_of(call) == LOG_OF_GRADIENT, &logged));
            numbers[value] = call ? numbers[logged] : FXL_NONE;
            continue;
        }
        if (!fxl_args_each(&node->args, FXL_ARG_VALUE, renumber, numbers)) {
            return fxl_fail(c->task, FXL_REFUSED, "node '%.200s' uses the whole result of a logging call",
                            fxl_name_chars(node->name));
        }
        kept.nodes.items[kept.nodes.count++] = *node;
        if (value == FXL_NONE) continue;
        node->outputs.items[0].value = numbers[value] = kept.values.count;
        kept.values.items[kept.values.count++] = graph->values.items[value];
    }
    *graph = kept;
    return true;
}

static bool rename_nodes(collapser *c, fxl_graph *graph) {
    fxl_map taken = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        uint32_t value = value_at(&node->outputs, 0);
        if (value == FXL_NONE) continue;
        fxl_name logged = fxl_text_map_get(&c->logged, fxl_name_text(node->name)),
                 wanted = logged ? logged : node->name;
        node->name = wanted;
        FXL_TRY(fxl_take_unique_name(&c->task->scratch, c->model->strings, &taken, i, &node->name));
        if (node->name != wanted)
            fxl_notice(c->task, "two tensors are called '%.200s': the second is now '%.200s'", wanted->text,
                       node->name->text);
        graph->values.items[value].name = node->name;
    }
    return true;
}

static bool parse_number(const char *text, fxl_arg *arg) {
    char *end;
    if (fxl_text_among(fxl_text_of(text), "True False")) {
        *arg = (fxl_arg){.kind = FXL_ARG_BOOL, .integer = *text == 'T'};
        return true;
    }
    *arg = (fxl_arg){.kind = FXL_ARG_INT};
    if (fxl_text_to_int(fxl_text_of(text), &arg->integer)) return true;
    *arg = (fxl_arg){.kind = FXL_ARG_FLOAT, .real = strtod(text, &end)};
    return *text && !*end;
}

static bool lifts_constant(const fxl_node *node) {
    return node->op == FXL_OP_CALL_FUNCTION &&
           fxl_text_is(bare(node->target), "aten.lift_fresh_copy.default");
}

static bool set_constant(collapser *c, const char *setting) {
    const char *equals = strrchr(setting, '=');
    fxl_arg constant;
    if (!equals || !parse_number(equals + 1, &constant)) {
        return fxl_fail(c->task, FXL_BAD_REQUEST, "a constant is NODE=NUMBER, not '%.200s'", setting);
    }
    fxl_text name = {setting, (size_t)(equals - setting)};
    constant.passed = FXL_PASSED_BY_KEYWORD;
    FXL_TRY(constant.name = fxl_intern(c->model->strings, FXL_TEXT("value")));
    bool found = false;
    for (uint32_t i = 0; i < c->model->programs.count; i++) {
        fxl_nodes *nodes = &c->model->programs.items[i].graphs.items[0].nodes;
        for (fxl_node *node = nodes->items; node < nodes->items + nodes->count; node++) {
            if (!fxl_text_equal(fxl_name_text(node->name), name) || !lifts_constant(node)) continue;
            fxl_arg *earlier = fxl_args_find(&node->args, "value");
            if (earlier) *earlier = constant;
            FXL_TRY(earlier || FXL_PUSH(&c->model->arena, &node->args, constant));
            found = true;
        }
    }
    return found || fxl_fail(c->task, FXL_BAD_REQUEST, "there is no lift_fresh_copy node called '%.*s'",
                             FXL_QUOTE(name));
}

static void mention_missing_constants(fxl_task *task, const fxl_graph *graph) {
    uint32_t count = 0;
    const fxl_node *first = nullptr;
    for (const fxl_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++) {
        if (lifts_constant(node) && !fxl_args_find(&node->args, "value") && !count++) first = node;
    }
    if (first)
        fxl_notice(task, "no constant was given for '%.200s' (lift_fresh_copy nodes without one: %u)",
                   fxl_name_chars(first->name), count);
}

static bool collapse_logs(fxl_task *task, fxl_model *model) {
    collapser c = {task, model, .text = fxl_out_to_memory(&task->scratch)};
    const fxl_model *other = task->request.other;
    const fxl_program *helper = other && other->programs.count ? other->programs.items : nullptr;
    if (helper && helper->form == FXL_FORM_FX)
        FXL_TRY(note_names(&c, helper->graphs.items) ||
                fxl_fail_at(task, "graph '%.200s'", fxl_name_chars(helper->name)));
    const fxl_text_map from_helper = c.logged;
    for (uint32_t i = 0; i < model->programs.count; i++) {
        fxl_program *program = &model->programs.items[i];
        if (program->form != FXL_FORM_FX)
            return fxl_fail(task, FXL_BAD_REQUEST, "only FX graphs have logging calls to collapse");
        c.logged = from_helper;
        FXL_TRY(c.logged.slots = fxl_arena_copy(&task->scratch, from_helper.slots, from_helper.capacity,
                                                sizeof(fxl_text_slot)));
        fxl_graph *graph = program->graphs.items;
        FXL_TRY(note_names(&c, graph) && remove_logs(&c, graph) && rename_nodes(&c, graph));
    }
    const char *setting;
    for (size_t i = 0; (setting = fxl_option_at(task, "constant", i)); i++)
        FXL_TRY(set_constant(&c, setting));
    for (uint32_t i = 0; i < model->programs.count; i++)
        mention_missing_constants(task, model->programs.items[i].graphs.items);
    return true;
}

const fxl_pass fxl_collapse_logs_pass = {"collapse-logs", "constant", collapse_logs};
