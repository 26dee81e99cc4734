/* Fetching the values of the next few nodes at once: see base/prefetch.h. */
#ifndef FXL_IR_LOOKAHEAD_H
#define FXL_IR_LOOKAHEAD_H

#include "base/prefetch.h"
#include "ir/graph.h"

typedef enum fxl_value_side {
    FXL_DEFINED_VALUES,
    FXL_USED_VALUES,
    FXL_USED_NAMES /* And their values. */
} fxl_value_side;

enum { FXL_MOST_SCATTERED = 4 * FXL_PREFETCH_BATCH };

/* Lists values of a batch of nodes that are worth prefetching, and gives their count. */
uint32_t fxl_scattered_values(const fxl_graph *graph, uint32_t first_node, fxl_value_side side,
                              uint32_t values[static FXL_MOST_SCATTERED]);
void fxl_prefetch_batch_of_values(const fxl_graph *graph, uint32_t first_node, fxl_value_side side);

/* For a loop that takes each node in turn and reads its values, which may lie anywhere. */
static inline void fxl_prefetch_values(const fxl_graph *graph, uint32_t node, fxl_value_side side) {
    if (node % FXL_PREFETCH_BATCH == 0) fxl_prefetch_batch_of_values(graph, node, side);
}

#endif
