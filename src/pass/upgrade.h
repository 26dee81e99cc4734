/* Between the export schemas of PyTorch's releases. */
#ifndef FXL_PASS_UPGRADE_H
#define FXL_PASS_UPGRADE_H

#include "ir/model.h"

/* Puts a program of a derived model into export form and today's schema, and links it. A file and its
 * conversion to .pt2 come out the same. Idempotent; it reads no weights and gives no notices. */
bool fxl_upgrade_program(fxl_task *task, fxl_model *model, fxl_program *program);

#endif
