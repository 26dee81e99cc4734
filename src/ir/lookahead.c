#include "ir/lookahead.h"

#include <stdlib.h>

static const fxl_args *side_of(const fxl_graph *graph, uint32_t node, fxl_value_side side) {
    return side == FXL_DEFINED_VALUES ? &graph->nodes.items[node].outputs : &graph->nodes.items[node].args;
}

static int64_t oldest_value(const fxl_args *args) {
    uint32_t oldest = FXL_NONE;
    for (uint32_t i = 0; i < args->count; i++)
        if (args->items[i].kind == FXL_ARG_VALUE && args->items[i].value < oldest)
            oldest = args->items[i].value;
    return oldest;
}

uint32_t fxl_scattered_values(const fxl_graph *graph, uint32_t first_node, fxl_value_side side,
                              uint32_t values[static FXL_MOST_SCATTERED]) {
    uint32_t count = 0, end = fxl_prefetch_batch_end(first_node, graph->nodes.count);
    /* The two ends stand for the batch. Most graphs are read from front to back, and need no help. */
    if (llabs(oldest_value(side_of(graph, first_node, side)) - oldest_value(side_of(graph, end - 1, side))) <
        FXL_MOST_SCATTERED)
        return 0;
    for (uint32_t node = first_node; node < end; node++) {
        const fxl_args *args = side_of(graph, node, side);
        for (uint32_t i = 0; i < args->count && count < FXL_MOST_SCATTERED; i++)
            if (args->items[i].kind == FXL_ARG_VALUE) values[count++] = args->items[i].value;
    }
    return count;
}

void fxl_prefetch_batch_of_values(const fxl_graph *graph, uint32_t first_node, fxl_value_side side) {
    uint32_t values[FXL_MOST_SCATTERED], count = fxl_scattered_values(graph, first_node, side, values);
    for (uint32_t i = 0; i < count; i++) fxl_prefetch(&graph->values.items[values[i]]);
    for (uint32_t i = 0; side == FXL_USED_NAMES && i < count; i++)
        fxl_prefetch(fxl_name_chars(graph->values.items[values[i]].name));
}
