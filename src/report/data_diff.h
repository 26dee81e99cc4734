/* Comparing the data of the weights that a diff has matched, a few megabytes at a time. */
#ifndef FXL_REPORT_DATA_DIFF_H
#define FXL_REPORT_DATA_DIFF_H

#include "ir/job.h"
#include "pass/diff.h"
#include "read/weights.h"

typedef struct fxl_data_difference {
    const fxl_weight *weight;     /* On the second side. */
    uint64_t elements, differing; /* Both are zero for a pickle, whose bytes differ. */
    double largest;
} fxl_data_difference;

/* Zero is one that has not begun. */
typedef struct fxl_data_diff {
    FXL_VEC(fxl_data_difference) found;
    struct fxl_data_comparer *comparer;
} fxl_data_diff;

/* Call it until `*finished`. It covers constants and, with the option "weights", parameters and buffers.
 * `models` and `programs` are those that were given to the diff. */
bool fxl_data_diff_step(fxl_job *job, const fxl_model *const models[2], const fxl_program *const programs[2],
                        const fxl_diff *diff, fxl_data_diff *data, bool *finished);

#endif
