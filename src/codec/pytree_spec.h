/* The pytree specs of a call signature, which say how flat inputs and outputs nest. */
#ifndef FXL_CODEC_PYTREE_SPEC_H
#define FXL_CODEC_PYTREE_SPEC_H

#include "base/names.h"
#include "base/task.h"

typedef struct fxl_pytree {
    fxl_name type; /* NULL for a leaf. */
    fxl_name context;
    FXL_VEC(struct fxl_pytree) children;
} fxl_pytree;

/* Fills a `root` that is zero, with its children in scratch memory. */
bool fxl_read_pytree(fxl_task *task, fxl_strings *strings, fxl_name spec, fxl_pytree *root);

#endif
