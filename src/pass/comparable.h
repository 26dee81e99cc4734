/* The form in which programs are hashed and compared. */
#ifndef FXL_PASS_COMPARABLE_H
#define FXL_PASS_COMPARABLE_H

#include "ir/model.h"

/* Upgrades a program of a derived model, and drops the arguments that restate their defaults. */
bool fxl_make_comparable(fxl_task *task, fxl_model *model, fxl_program *program);

/* As Python prints it; NULL when the operator or the argument is unknown, or it has none. */
const char *fxl_default_of(fxl_name target, fxl_name argument);

#endif
