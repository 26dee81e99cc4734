/* Concrete numbers for sizes that may be symbolic, and the FLOPs that follow from them. */
#ifndef FXL_PASS_STATS_SIZES_H
#define FXL_PASS_STATS_SIZES_H

#include "pass/stats.h"

typedef struct fxl_sizer {
    fxl_stats *stats;
    fxl_map bound; /* From the id of a symbol to its place in the bindings. */
    bool has_given;
} fxl_sizer;

/* Fills the `bindings` and the `unbound` of the stats. */
bool fxl_bind_symbols(fxl_task *task, const fxl_program *program, fxl_sizer *sizer);

/* Each is NaN when it is unknown, and so is all that is computed from it. A negative `dim` counts from the
 * end. */
double fxl_size_at(const fxl_sizer *sizer, const fxl_tensor_meta *tensor, int64_t dim);
double fxl_size_product(const fxl_sizer *sizer, const fxl_tensor_meta *tensor);

/* NULL when there is none for the target. */
const struct fxl_flop_formula *fxl_find_flop_formula(fxl_name target);

/* NaN when a size is unknown, and negative when the formula does not cover this call. */
double fxl_count_flops(const fxl_sizer *sizer, const struct fxl_flop_formula *formula, const fxl_graph *graph,
                       const fxl_node *node);

#endif
