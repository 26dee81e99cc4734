/* Entangle keeps a node's example value as Python prints it. */
#ifndef FXL_READ_ENTANGLE_VAL_H
#define FXL_READ_ENTANGLE_VAL_H

#include "ir/model.h"

/* Adds to `value` what `val` says: the device of a tensor that is described already, and otherwise all of
 * `FakeTensor(..., size=(2, 3))`, `Sym(u0)` or a tuple of such. Any other text changes nothing. */
bool fxl_read_entangle_val(fxl_task *task, fxl_model *model, fxl_name val, fxl_value *value);

#endif
