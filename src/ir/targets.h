/* The targets of calls, which each format spells in its own way: `aten.mul.Tensor` is
 * `torch.ops.aten.mul.Tensor`, and `<built-in function mul>` is `operator.mul` and `_operator.mul`. */
#ifndef FXL_IR_TARGETS_H
#define FXL_IR_TARGETS_H

#include "base/out.h"

/* `mul`, for a function of Python's operator module. Empty for any other target. */
fxl_text fxl_target_operator(fxl_name target);

/* A call_function's target as the export schema spells it. */
void fxl_print_target(fxl_out *out, fxl_name target);

/* A call_function's target as Python's `str` spells it, and so Entangle. */
void fxl_print_entangle_target(fxl_out *out, fxl_name target);

/* Whether generated code calls this function by its bare name, as it does `len`. */
bool fxl_is_builtin_function(fxl_text name);

/* Whether `name.f()` in code is a function of this module. With any other name it would be a method. */
bool fxl_is_known_module(fxl_text name);

/* What FX names a call after: `mul` for `torch.ops.aten.mul.Tensor`. */
fxl_text fxl_target_stem(fxl_name target);

/* Whether a target of the export schema computes with sizes: `_operator.mul`, `torch.sym_max`. */
bool fxl_target_is_symbolic(fxl_name target);

/* A function of the operator module that FX prints as a symbol. */
typedef struct fxl_python_operator {
    const char *name;
    const char *symbol;
    uint32_t operands;
    bool in_place; /* The symbol is followed by `=`. */
} fxl_python_operator;

/* Each returns NULL when there is none. */
const fxl_python_operator *fxl_python_operator_named(fxl_text name);
const fxl_python_operator *fxl_python_operator_written(fxl_text symbol, uint32_t operands, bool in_place);

#endif
