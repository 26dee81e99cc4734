/* The algebra that PyTorch does after it has replaced one symbol by others: `s0 + (s0 + 1) - 1` is `2*s0`. */
#ifndef FXL_IR_EXPAND_H
#define FXL_IR_EXPAND_H

#include "ir/expr.h"

/* Multiplies out, collects like terms and carries out exact divisions. An expression that would overflow, or
 * grow past a few dozen terms, is returned as it is. NULL when memory runs out. */
const fxl_expr *fxl_expr_expand(fxl_expr_builder build, const fxl_expr *expr);

#endif
