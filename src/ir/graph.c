#include "ir/graph.h"

fxl_name fxl_metadata_get(const fxl_metadata *metadata, const char *key) {
    fxl_text wanted = fxl_text_of(key);
    for (uint32_t i = 0; i < metadata->count; i++) {
        if (fxl_text_equal(fxl_name_text(metadata->items[i].key), wanted)) return metadata->items[i].text;
    }
    return nullptr;
}

const char *fxl_op_name(fxl_op op) {
    static const char *const names[] = {"call_function", "call_method", "call_module",
                                        "placeholder",   "get_attr",    "output"};
    return names[op];
}

static bool stop_at_first(void *context, fxl_arg *arg) {
    *(uint32_t *)context = arg->value;
    return false;
}

fxl_text fxl_node_label(const fxl_graph *graph, const fxl_node *node) {
    if (node->name && node->name->length) return fxl_name_text(node->name);
    uint32_t first = FXL_NONE;
    fxl_args_each(&node->outputs, FXL_ARG_VALUE, stop_at_first, &first);
    if (first < graph->values.count) return fxl_name_text(graph->values.items[first].name);
    return node->target ? fxl_name_text(node->target) : fxl_text_of(fxl_op_name(node->op));
}

bool fxl_args_each(const fxl_args *args, fxl_arg_kind kind, bool (*visit)(void *context, fxl_arg *arg),
                   void *context) {
    for (uint32_t i = 0; i < args->count; i++) {
        fxl_arg *arg = &args->items[i];
        if (arg->kind == kind) FXL_TRY(visit(context, arg));
        if (fxl_arg_has_children(arg)) FXL_TRY(fxl_args_each(&arg->children, kind, visit, context));
    }
    return true;
}

bool fxl_args_values(fxl_arena *arena, const fxl_args *args, fxl_indices *values) {
    for (uint32_t i = 0; i < args->count; i++) {
        const fxl_arg *arg = &args->items[i];
        if (arg->kind == FXL_ARG_VALUE) FXL_TRY(FXL_PUSH(arena, values, arg->value));
        if (fxl_arg_has_children(arg)) FXL_TRY(fxl_args_values(arena, &arg->children, values));
    }
    return true;
}

fxl_arg *fxl_args_find(const fxl_args *args, const char *name) {
    for (uint32_t i = 0; i < args->count; i++) {
        if (fxl_name_is(args->items[i].name, name)) return &args->items[i];
    }
    return nullptr;
}

bool fxl_args_unshare(fxl_arena *arena, fxl_args *args) {
    const fxl_args shared = *args;
    *args = (fxl_args){0};
    FXL_TRY(!shared.count || FXL_RENEW(arena, args, shared.count));
    for (uint32_t i = 0; i < shared.count; i++) {
        args->items[args->count++] = shared.items[i];
        if (fxl_arg_has_children(&args->items[i])) FXL_TRY(fxl_args_unshare(arena, &args->items[i].children));
    }
    return true;
}

static bool list_values(fxl_arena *arena, const fxl_graph *graph, bool of_outputs, fxl_lists *lists) {
    fxl_indices values = {0};
    FXL_TRY(
        FXL_RENEW(arena, &values, 1 + (of_outputs ? graph->values.count : 2 * (size_t)graph->nodes.count)));
    FXL_TRY(lists->starts = FXL_NEW(arena, uint32_t, graph->nodes.count + 1));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i];
        FXL_TRY(fxl_args_values(arena, of_outputs ? &node->outputs : &node->args, &values));
        lists->starts[i + 1] = values.count;
    }
    lists->items = values.items;
    return true;
}

bool fxl_graph_uses(fxl_arena *arena, const fxl_graph *graph, fxl_lists *uses) {
    return list_values(arena, graph, false, uses);
}

bool fxl_graph_outputs(fxl_arena *arena, const fxl_graph *graph, fxl_lists *outputs) {
    return list_values(arena, graph, true, outputs);
}

bool fxl_lists_invert(fxl_arena *arena, const fxl_lists *lists, uint32_t count, uint32_t limit,
                      fxl_lists *inverse) {
    uint32_t total = lists->starts[count];
    FXL_TRY(inverse->starts = FXL_NEW(arena, uint32_t, (size_t)limit + 2));
    FXL_TRY(inverse->items = FXL_NEW(arena, uint32_t, total));
    /* Shifted by one, each start serves as the cursor of the list before it, and ends up right. */
    uint32_t *cursors = inverse->starts + 1;
    for (uint32_t at = 0; at < total; at++) cursors[lists->items[at] + 1]++;
    for (uint32_t i = 0; i < limit; i++) cursors[i + 1] += cursors[i];
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t at = lists->starts[i]; at < lists->starts[i + 1]; at++) {
            inverse->items[cursors[lists->items[at]]++] = i;
        }
    }
    return true;
}
