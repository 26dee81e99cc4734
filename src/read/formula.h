/* Symbolic expressions from text, in sympy's srepr or in infix. */
#ifndef FXL_READ_FORMULA_H
#define FXL_READ_FORMULA_H

#include "ir/expr.h"

/* Text that is no plain expression gives a formula without a tree. NULL when memory runs out. */
const fxl_formula *fxl_read_formula(fxl_task *task, fxl_expr_builder build, fxl_name source);

#endif
