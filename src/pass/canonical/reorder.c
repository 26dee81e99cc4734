/* Moving nodes into an order that has been found. */
#include "pass/canonical/steps.h"

/* `places` says where the nodes from `first` up to `end` went. */
static void update_producers(fxl_graph *graph, const uint32_t *places, uint32_t first, uint32_t end) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        uint32_t *producer = &graph->values.items[i].producer;
        if (*producer >= first && *producer < end) *producer = places[*producer - first];
    }
}

bool fxl_reorder_nodes(fxl_arena *arena, fxl_graph *graph, const uint32_t *order) {
    /* Only the nodes from `first` up to `end` move. */
    uint32_t first = 0, end = graph->nodes.count, *places;
    while (first < end && order[first] == first) first++;
    while (first < end && order[end - 1] == end - 1) end--;
    if (first == end) return true;
    const fxl_node *old;
    FXL_TRY(old = fxl_arena_copy(arena, graph->nodes.items + first, end - first, sizeof *old));
    FXL_TRY(places = FXL_NEW(arena, uint32_t, end - first));
    for (uint32_t i = first; i < end; i++) {
        graph->nodes.items[i] = old[order[i] - first];
        places[order[i] - first] = i;
    }
    update_producers(graph, places, first, end);
    return true;
}

static bool outgrows_cache(const uint32_t *order, uint32_t count) {
    enum { NODES_IN_CACHE = 1 << 15 };
    uint32_t jumps = 0;
    for (uint32_t i = 1; count > NODES_IN_CACHE && i < count; i++) jumps += order[i] != order[i - 1] + 1;
    return jumps > count / 2;
}

static fxl_arg *move_args(fxl_args *args, fxl_arg *to) {
    for (uint32_t i = 0; i < args->count; i++) to[i] = args->items[i];
    *args = (fxl_args){to, args->count, args->count};
    return to + args->count;
}

/* The nodes are read in turn and written to their places, since a processor need not wait for a write. */
bool fxl_apply_order(fxl_arena *arena, fxl_model *model, fxl_graph *graph, const uint32_t *order) {
    uint32_t count = graph->nodes.count;
    if (!outgrows_cache(order, count)) return fxl_reorder_nodes(arena, graph, order);
    const fxl_node *old = graph->nodes.items;
    uint32_t *places = FXL_UNINITIALIZED(arena, uint32_t, count);
    size_t *arg_starts = FXL_UNINITIALIZED(arena, size_t, count), total = 0;
    FXL_TRY(places && arg_starts);
    for (uint32_t i = 0; i < count; i++) arg_starts[i] = (size_t)old[i].args.count + old[i].outputs.count;
    for (uint32_t i = 0; i < count; i++) {
        size_t own = arg_starts[order[i]];
        places[order[i]] = i;
        arg_starts[order[i]] = total;
        total += own;
    }
    fxl_node *nodes = FXL_UNINITIALIZED(&model->arena, fxl_node, count);
    fxl_arg *args = FXL_UNINITIALIZED(&model->arena, fxl_arg, total);
    FXL_TRY(nodes && args);
    for (uint32_t i = 0; i < count; i++) {
        fxl_node node = old[i];
        move_args(&node.outputs, move_args(&node.args, args + arg_starts[i]));
        nodes[places[i]] = node;
    }
    graph->nodes = (fxl_nodes){nodes, count, count};
    update_producers(graph, places, 0, count);
    return true;
}
