/* What a program costs, node by node and module by module. */
#ifndef FXL_PASS_STATS_H
#define FXL_PASS_STATS_H

#include "ir/model.h"
#include "ir/modules.h"

/* Doubles, since FLOPs pass 64 bits. They are exact up to 2^53. */
typedef struct fxl_cost {
    double flops;
    double parameters;   /* Elements. A weight counts once, at the first node that uses it. */
    double weight_bytes; /* Of parameters, buffers and constants, likewise. */
    double operators;
    double peak_bytes; /* Of the activations that are alive at a node; for a module, the most at any of its
                          nodes. */
} fxl_cost;

typedef struct fxl_binding {
    fxl_name symbol;
    int64_t value;
    bool is_given; /* Rather than the stored hint. */
} fxl_binding;

typedef enum fxl_counting {
    FXL_COUNTED,
    FXL_FREE, /* It moves no data, or only works out sizes. */
    FXL_NO_FORMULA,
    FXL_NO_SIZES /* There is a formula, but the sizes that it needs are unknown. */
} fxl_counting;

typedef struct fxl_operator_cost {
    fxl_name target;
    uint32_t calls, uncounted_calls;
    fxl_counting counting; /* The worst of its calls. */
    double flops;
} fxl_operator_cost;

typedef struct fxl_stats {
    fxl_cost **of_node; /* [graph][node]. A node that runs a subgraph does not include it. */
    fxl_module_tree tree;
    fxl_cost *of_module; /* With the modules below it. That of module 0 is the total. */
    FXL_VEC(fxl_operator_cost) operators;
    FXL_VEC(fxl_binding) bindings;
    fxl_names unbound;       /* Symbols with neither a value nor a hint. */
    uint32_t unsized_values; /* Left out of the peak, since their sizes are unknown. */
} fxl_stats;

/* Takes the values of symbols from the task's option "dim", a list of `s0=2048`. `ties` is NULL, or holds for
 * each input spec the first spec that is the same tensor. The result is in the task's scratch memory. */
bool fxl_program_stats(fxl_task *task, const fxl_program *program, const uint32_t *ties, fxl_stats *stats);

#endif
