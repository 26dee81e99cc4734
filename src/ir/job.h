/* An export or a report in progress, as its writer sees it. */
#ifndef FXL_IR_JOB_H
#define FXL_IR_JOB_H

#include "base/out.h"
#include "ir/model.h"

struct fxl_job {
    fxl_task task;
    const fxl_model *model;
    fxl_out out; /* The caller flushes it after each step. */

    /* The next step, cleared before it is called. One that has more to do, such as the next few megabytes of
     * weights, sets it again. A step that fails with FXL_PENDING is repeated, so it reads before it writes.
     */
    bool (*step)(fxl_job *job);
    void *state; /* In the task's scratch memory. */
    uint64_t done, total;

    FXL_VEC(fxl_model *) derived;
};

/* A copy of `parent` that may be changed, and is freed with the job. NULL when memory runs out. */
fxl_model *fxl_job_derive(fxl_job *job, const fxl_model *parent);

#endif
