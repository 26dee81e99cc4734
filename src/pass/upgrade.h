/* Between the export schemas of PyTorch's releases. */
#ifndef FXL_PASS_UPGRADE_H
#define FXL_PASS_UPGRADE_H

#include "ir/model.h"

/* Releases of PyTorch 2, by their minor number. */
enum { FXL_OLDEST_WRITTEN_RELEASE = 6, FXL_CURRENT_RELEASE = 14 };

/* Puts a program of a derived model into export form and today's schema, and links it. A file and its
 * conversion to .pt2 come out the same. Idempotent; it reads no weights and gives no notices. */
bool fxl_upgrade_program(fxl_task *task, fxl_model *model, fxl_program *program);

/* The same, to be written: it refuses an FX graph that would not run, and keeps the guards on the ranks of
 * inputs, which only restate their shapes. */
bool fxl_upgrade_for_writing(fxl_task *task, fxl_model *model, fxl_program *program);

/* The option "torch", such as 2.9 or 2.9.1; without it, the current release. */
bool fxl_release_option(fxl_task *task, int *release);

/* Makes an upgraded program one that `release` loads, and that accepts the same inputs there. FXL_REFUSED
 * names what the release cannot express. */
bool fxl_adapt_to_release(fxl_task *task, fxl_model *model, fxl_program *program, int release);

/* Fails unless the release's export schema has the dtype. */
bool fxl_require_dtype(fxl_task *task, int32_t dtype, int release);

/* Replaces the characters in module paths that make the release's parser of node metadata fail. */
bool fxl_mend_stacks(fxl_task *task, fxl_model *model, fxl_program *program, int release);

#endif
