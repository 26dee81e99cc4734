/* What each node is, and what it depends on. */
#include "layout/outline.h"

#include "ir/lookahead.h"
#include "layout/palette.h"

const fxl_spec *fxl_input_spec(const fxl_program *program, uint32_t graph, uint32_t node) {
    bool has_spec = graph == 0 && node < program->input_specs.count &&
                    program->graphs.items[0].nodes.items[node].op == FXL_OP_PLACEHOLDER;
    return has_spec ? &program->input_specs.items[node] : nullptr;
}

fxl_text fxl_item_name(const fxl_outline *outline, const fxl_item *item) {
    const fxl_spec *spec = fxl_input_spec(outline->program, item->graph, item->node);
    const fxl_node *node = fxl_item_node(outline, item);
    if (spec && spec->target) return fxl_name_text(spec->target);
    if (node->op == FXL_OP_GET_ATTR && node->target) return fxl_name_text(node->target);
    return fxl_node_label(fxl_item_graph(outline, item), node);
}

static fxl_item_kind kind_of_node(const fxl_program *program, uint32_t graph, uint32_t index) {
    const fxl_node *node = &program->graphs.items[graph].nodes.items[index];
    if (fxl_node_is_call(node)) return FXL_ITEM_OPERATOR;
    if (node->op == FXL_OP_OUTPUT) return FXL_ITEM_OUTPUT;
    if (node->op == FXL_OP_GET_ATTR) return FXL_ITEM_WEIGHT;
    const fxl_spec *spec = fxl_input_spec(program, graph, index);
    if (spec && fxl_spec_is_weight(spec)) return FXL_ITEM_WEIGHT;
    /* Dynamo lifts weights to inputs, and names them by where it found them. */
    fxl_text name = fxl_node_label(&program->graphs.items[graph], node);
    bool lifted = fxl_text_contains(name, "_parameters_") || fxl_text_contains(name, "_buffers_");
    return lifted ? FXL_ITEM_WEIGHT : FXL_ITEM_INPUT;
}

static bool family_of_call(fxl_arena *scratch, fxl_map *known, const fxl_outline *outline, fxl_item *item) {
    const fxl_node *node = fxl_item_node(outline, item);
    fxl_family of_target = FXL_FAMILY_OTHER;
    if (node->op == FXL_OP_CALL_MODULE) {
        of_target = fxl_family_of_class(fxl_module_short_class(fxl_item_module(outline, item)->class_name));
    } else if (fxl_node_is_call(node)) {
        uint32_t *family = fxl_map_at(scratch, known, (uintptr_t)node->target);
        FXL_TRY(family);
        if (*family == FXL_NONE) *family = fxl_family_of_target(fxl_name_text(node->target));
        of_target = (fxl_family)*family;
    }
    item->family = fxl_family_of_node(fxl_item_graph(outline, item), node, of_target);
    return true;
}

static bool add_nodes(fxl_task *task, fxl_outline *outline, const fxl_outline_options *options) {
    const fxl_program *program = outline->program;
    FXL_TRY(outline->graph_starts = FXL_NEW(outline->arena, uint32_t, program->graphs.count));
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        outline->graph_starts[g] = outline->node_count;
        outline->node_count += program->graphs.items[g].nodes.count;
    }
    size_t likely_groups = outline->modules.modules.count + outline->node_count / 16 + 8;
    FXL_TRY(FXL_RENEW(outline->arena, &outline->items, outline->node_count + likely_groups));
    fxl_map families = {0};
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        for (uint32_t n = 0; n < program->graphs.items[g].nodes.count; n++) {
            fxl_item *item = &outline->items.items[outline->items.count++];
            *item = (fxl_item){.kind = kind_of_node(program, g, n),
                               .mark = options->marks ? options->marks[g][n] : FXL_UNCHANGED,
                               .parent = FXL_NONE,
                               .first = FXL_NONE,
                               .module = outline->modules.of_node[g][n],
                               .graph = g,
                               .node = n};
            FXL_TRY(family_of_call(&task->scratch, &families, outline, item));
        }
    }
    return true;
}

typedef struct wiring {
    fxl_outline *outline;
    fxl_indices sources;
    uint32_t *last_user;
    uint32_t user;
} wiring;

static bool add_source(wiring *state, uint32_t source) {
    if (state->last_user[source] == state->user + 1) return true;
    state->last_user[source] = state->user + 1;
    return FXL_PUSH(state->outline->arena, &state->sources, source);
}

/* A subgraph is drawn once, before its first caller. */
static bool add_subgraph_source(void *context, fxl_arg *arg) {
    wiring *state = context;
    const fxl_outline *outline = state->outline;
    uint32_t output =
        outline->graph_starts[arg->graph] + outline->program->graphs.items[arg->graph].nodes.count - 1;
    return state->last_user[output] || add_source(state, output);
}

/* The first branch is listed before the operands and the others after them, so they are drawn on either side.
 */
static bool find_first_subgraph(void *first, fxl_arg *arg) {
    *(fxl_arg **)first = arg;
    return false;
}

static bool add_value_source(void *context, fxl_arg *arg) {
    wiring *state = context;
    const fxl_item *user = fxl_item_at(state->outline, state->user);
    const fxl_graph *graph = fxl_item_graph(state->outline, user);
    uint32_t producer = graph->values.items[arg->value].producer;
    const fxl_node *node = &graph->nodes.items[producer];
    /* The producer may be far away in memory, so it is read only where it matters. */
    if (state->outline->program->graphs.count > 1 && node->op == FXL_OP_GET_ATTR && node->args.count &&
        node->args.items[0].kind == FXL_ARG_GRAPH)
        return add_subgraph_source(state, &node->args.items[0]);
    return add_source(state, state->outline->graph_starts[user->graph] + producer);
}

bool fxl_outline_index_sources(fxl_arena *scratch, fxl_outline *outline) {
    uint32_t count = outline->node_count;
    bool *is_weight = FXL_NEW(scratch, bool, count);
    fxl_indices weights = {0};
    FXL_TRY(is_weight && (outline->weights.starts = FXL_NEW(outline->arena, uint32_t, (size_t)count + 1)));
    for (uint32_t i = 0; i < count; i++) is_weight[i] = fxl_item_at(outline, i)->kind == FXL_ITEM_WEIGHT;
    for (uint32_t i = 0; i < count; outline->weights.starts[++i] = weights.count)
        FXL_EACH (source, outline->sources, i)
            FXL_TRY(!is_weight[source] || FXL_PUSH(outline->arena, &weights, source));
    outline->weights.items = weights.items;
    return fxl_lists_invert(outline->arena, &outline->sources, count, count, &outline->users);
}

/* Rewirings come in the order of their consumers. */
static bool find_sources(fxl_task *task, fxl_outline *outline, const fxl_outline_options *options) {
    uint32_t count = outline->node_count, rewired = 0;
    wiring state = {.outline = outline, .last_user = FXL_NEW(&task->scratch, uint32_t, count)};
    FXL_TRY(state.last_user && FXL_RESERVE(outline->arena, &state.sources, (size_t)count * 3 / 2));
    FXL_TRY(outline->sources.starts = FXL_NEW(outline->arena, uint32_t, (size_t)count + 1));
    for (; state.user < count; state.user++) {
        const fxl_item *item = fxl_item_at(outline, state.user);
        const fxl_args *args = &fxl_item_node(outline, item)->args;
        fxl_prefetch_values(fxl_item_graph(outline, item), item->node, FXL_USED_VALUES);
        if (item->kind == FXL_ITEM_OPERATOR || item->kind == FXL_ITEM_OUTPUT) {
            fxl_arg *branch = nullptr;
            if (outline->program->graphs.count > 1)
                fxl_args_each(args, FXL_ARG_GRAPH, find_first_subgraph, (void *)&branch);
            FXL_TRY(!branch || add_subgraph_source(&state, branch));
            FXL_TRY(fxl_args_each(args, FXL_ARG_VALUE, add_value_source, &state));
            FXL_TRY(!branch || fxl_args_each(args, FXL_ARG_GRAPH, add_subgraph_source, &state));
        }
        for (; rewired < options->rewiring_count; rewired++) {
            const fxl_rewiring *flow = &options->rewirings[rewired];
            if (flow->graph != item->graph || flow->consumer != item->node) break;
            uint32_t producer = outline->graph_starts[flow->graph] + flow->producer;
            FXL_TRY(add_source(&state, producer));
            FXL_TRY(fxl_map_put(outline->arena, &outline->rewired, fxl_flow_key(producer, state.user),
                                flow->mark));
        }
        outline->sources.starts[state.user + 1] = state.sources.count;
    }
    outline->sources.items = state.sources.items;
    return fxl_outline_index_sources(&task->scratch, outline);
}

static const fxl_value *only_output(const fxl_outline *outline, const fxl_item *item) {
    const fxl_args *outputs = &fxl_item_node(outline, item)->outputs;
    if (outputs->count != 1 || outputs->items[0].kind != FXL_ARG_VALUE) return nullptr;
    return &fxl_item_graph(outline, item)->values.items[outputs->items[0].value];
}

static bool reads_only_details(const fxl_outline *outline, uint32_t index) {
    FXL_EACH (source, outline->sources, index) FXL_TRY(fxl_item_at(outline, source)->detail);
    return fxl_list_length(&outline->sources, index) > 0;
}

/* A number that is read out of a tensor's data is part of the computation, and so is arithmetic on it. */
static bool follows_from_sizes(const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    const fxl_value *output = only_output(outline, item);
    if (item->kind == FXL_ITEM_INPUT) return output && fxl_value_is_sym(output);
    if (item->kind != FXL_ITEM_OPERATOR) return false;
    fxl_text target = fxl_name_text(fxl_item_node(outline, item)->target);
    if (item->family == FXL_FAMILY_SIZE)
        return reads_only_details(outline, index) || fxl_family_of_target(target) == FXL_FAMILY_SIZE;
    return output && output->kind == FXL_VALUE_UNDESCRIBED && reads_only_details(outline, index) &&
           fxl_text_contains(target, "operator.");
}

/* What is learned matters most, and a program's main path starts at an input, usually the first. */
static uint32_t heft_of(const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    bool is_first = !index || fxl_item_at(outline, index - 1)->kind != FXL_ITEM_INPUT;
    if (item->kind == FXL_ITEM_INPUT) return item->graph ? 1 : is_first ? 300 : 50;
    FXL_EACH (source, outline->weights, index) {
        const fxl_item *weight = fxl_item_at(outline, source);
        const fxl_spec *spec = fxl_input_spec(outline->program, weight->graph, weight->node);
        if (!spec || spec->kind == FXL_SPEC_PARAMETER) return 100;
    }
    return item->family <= FXL_FAMILY_LINEAR ? 10 : 1;
}

/* A changed weight shows in its operator. A detail is shown if it changed, unless it came or went with its
 * source. */
static void show_change(fxl_outline *outline, uint32_t index) {
    fxl_item *item = fxl_item_at(outline, index);
    bool follows = false;
    FXL_EACH (at, outline->sources, index) {
        const fxl_item *source = fxl_item_at(outline, at);
        if (source->kind == FXL_ITEM_WEIGHT && source->mark == FXL_CHANGED && !item->mark)
            item->mark = FXL_CHANGED;
        follows |= source->mark == item->mark && item->mark != FXL_CHANGED;
    }
    item->detail &= follows || !item->mark;
}

static void find_details(fxl_outline *outline, bool has_marks) {
    for (uint32_t i = 0; i < outline->node_count; i++) {
        fxl_item *item = fxl_item_at(outline, i);
        item->detail = item->family == FXL_FAMILY_ASSERTION || follows_from_sizes(outline, i);
        if (item->detail && item->kind == FXL_ITEM_OPERATOR && item->family != FXL_FAMILY_ASSERTION)
            item->family = FXL_FAMILY_SIZE;
    }
    /* A size that is returned or decides a branch is shown; a number that is only asserted on is not. */
    for (uint32_t i = outline->node_count; i--;) {
        fxl_item *item = fxl_item_at(outline, i);
        if (item->family == FXL_FAMILY_SIZE || (item->detail && item->kind == FXL_ITEM_INPUT)) {
            bool used = false, needed = false;
            FXL_EACH (index, outline->users, i) {
                const fxl_item *user = fxl_item_at(outline, index);
                used |= !user->detail;
                needed |=
                    !user->detail && (user->kind == FXL_ITEM_OUTPUT || user->family == FXL_FAMILY_SIZE ||
                                      user->family == FXL_FAMILY_CONTROL);
            }
            item->detail = item->detail ? !needed : !used;
        }
        if (has_marks) show_change(outline, i);
        item->operators = item->kind == FXL_ITEM_OPERATOR && !item->detail;
        item->heft = item->detail ? 0 : heft_of(outline, i);
    }
}

void fxl_outline_adopt(fxl_outline *outline, uint32_t index) {
    fxl_item *group = fxl_item_at(outline, index);
    group->operators = group->heft = 0;
    group->detail = true;
    group->family = FXL_FAMILY_COUNT;
    bool any = false;
    for (uint32_t i = 0; i < group->children.count; i++) {
        fxl_item *child = fxl_item_at(outline, group->children.items[i]);
        child->parent = index;
        if (!i) group->first = child->first;
        group->end = child->end;
        group->operators += child->operators;
        group->heft += child->heft;
        group->detail &= child->detail;
        if (child->family < group->family) group->family = child->family;
        if (child->detail) continue;
        group->mark = !any || group->mark == child->mark ? child->mark : FXL_CHANGED;
        any = true;
    }
}

bool fxl_outline_add_group(fxl_outline *outline, fxl_item group, uint32_t *index) {
    *index = outline->items.count;
    group.parent = FXL_NONE;
    FXL_TRY(FXL_PUSH(outline->arena, &outline->items, group));
    fxl_outline_adopt(outline, *index);
    return true;
}

static fxl_edge_style outflow_of(const fxl_item *item) {
    if (item->mark == FXL_REMOVED) return FXL_EDGE_REMOVED;
    if (item->mark == FXL_ADDED) return FXL_EDGE_ADDED;
    if (item->kind == FXL_ITEM_OUTPUT) return FXL_EDGE_SUBGRAPH;
    return item->detail || item->family == FXL_FAMILY_SIZE ? FXL_EDGE_SIZE : FXL_EDGE_TENSOR;
}

bool fxl_outline_build(fxl_task *task, fxl_arena *arena, const fxl_program *program,
                       const fxl_outline_options *options, fxl_outline *outline) {
    *outline = (fxl_outline){.arena = arena, .program = program};
    FXL_TRY(fxl_module_tree_build(arena, program, true, &outline->modules));
    FXL_TRY(add_nodes(task, outline, options) && find_sources(task, outline, options));
    find_details(outline, options->marks != nullptr);
    FXL_TRY(fxl_outline_nest(task, outline, options));
    FXL_TRY(outline->outflows = FXL_NEW(arena, uint8_t, outline->node_count));
    for (uint32_t at = 0; at < outline->order.count; at++) {
        const fxl_item *item = fxl_item_at(outline, outline->order.items[at]);
        outline->outflows[outline->order.items[at]] = outflow_of(item);
        outline->detail_count += item->detail && item->kind == FXL_ITEM_OPERATOR;
    }
    return options->flat || fxl_outline_fold(task, outline);
}
