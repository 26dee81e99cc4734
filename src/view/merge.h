/* Two programs as one that can be drawn: the second, with what only the first has put back in its place. */
#ifndef FXL_VIEW_MERGE_H
#define FXL_VIEW_MERGE_H

#include "layout/layered.h"
#include "layout/outline.h"
#include "pass/diff.h"

typedef struct fxl_merged_node {
    fxl_place sides[2]; /* In the programs that were given. */
    fxl_differences differences;
} fxl_merged_node;

typedef struct fxl_merge {
    fxl_task task; /* Its scratch memory holds all of this. */
    fxl_diff diff;
    fxl_program program;     /* Only for drawing: it would not link. */
    fxl_merged_node **nodes; /* By graph and node. */
    fxl_outline_options options;
} fxl_merge;

/* `merge` starts zeroed. The caller frees it, after a failure too. */
bool fxl_merge_programs(fxl_task *task, const fxl_model *before, const fxl_model *after, fxl_merge *merge);
void fxl_merge_free(fxl_merge *merge);

#endif
