/* The call of a program as its user writes it, from the pytree specs in its signature. */
#ifndef FXL_REPORT_PYTREE_H
#define FXL_REPORT_PYTREE_H

#include "ir/print.h"

/* `(batch={'a': x, 'b': [y, z]}, *, extra) -> (add, mul)`: each leaf is the graph's input or output. `out` is
 * in memory. It prints nothing for a program without pytree specs, or with ones that cannot be read. False
 * when memory runs out. */
bool fxl_print_call(fxl_task *task, fxl_out *out, const fxl_program *program);

#endif
