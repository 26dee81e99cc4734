/* A program as Python, in the form of GraphModule.print_readable. */
#ifndef FXL_WRITE_CODE_CODE_H
#define FXL_WRITE_CODE_CODE_H

#include "ir/job.h"

/* The graph and the node, in the job's model, that each line shows. FXL_NONE is no node. */
typedef struct fxl_code_lines {
    fxl_indices graphs;
    fxl_indices nodes;
} fxl_code_lines;

/* Writes the job's chosen program. With `lines`, each input has a line of its own. */
bool fxl_write_code(fxl_job *job, fxl_out *out, fxl_code_lines *lines);

#endif
