/* The passes that fxl_transform offers. Each defines its own row of the table in pass/passes.c. */
#ifndef FXL_PASS_PASS_H
#define FXL_PASS_PASS_H

#include "ir/model.h"

typedef struct fxl_pass {
    const char *name;
    const char *options; /* The names that it takes, separated by spaces. */
    /* Changes a model fresh from fxl_model_derive. The caller links its programs. */
    bool (*run)(fxl_task *task, fxl_model *model);
} fxl_pass;

extern const fxl_pass fxl_canonicalize_pass;
extern const fxl_pass fxl_collapse_logs_pass;

/* NULL when there is none of that name. */
const fxl_pass *fxl_find_pass(const char *name);

#endif
