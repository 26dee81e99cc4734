/* An output that holds weights, as a list of pieces. A writer decides on all of them first, so that it
 * refuses before the first byte; they are then written a few megabytes at a step. */
#ifndef FXL_WRITE_ARCHIVE_PLAN_H
#define FXL_WRITE_ARCHIVE_PLAN_H

#include "ir/job.h"
#include "read/weights.h"

typedef struct fxl_plan fxl_plan;

/* In scratch memory, as all that the pieces refer to must be. NULL when memory runs out. */
fxl_plan *fxl_plan_new(fxl_task *task);

/* A zip may be the output, or an entry of a zip that is. The names of its entries start with `root`. */
bool fxl_plan_open_zip(fxl_plan *plan, const char *root);
bool fxl_plan_close_zip(fxl_plan *plan);

/* Begins an entry of the innermost zip. Takes the name from an output in memory, and clears that. */
bool fxl_plan_entry(fxl_plan *plan, fxl_out *name);

/* A whole entry that holds a constant text. */
bool fxl_plan_record(fxl_plan *plan, const char *name, const char *contents);

/* Takes what an output in memory holds, and clears it. */
bool fxl_plan_text(fxl_plan *plan, fxl_out *text);
bool fxl_plan_program(fxl_plan *plan, const fxl_program *program);
bool fxl_plan_storage(fxl_plan *plan, fxl_storage *storage);

/* The elements in row-major order. Fails unless the weight's data is whole. */
bool fxl_plan_elements(fxl_plan *plan, const fxl_weight *weight);

/* Makes writing the pieces the job's next steps. */
bool fxl_plan_run(fxl_plan *plan, fxl_job *job);

#endif
