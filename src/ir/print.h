/* Parts of the IR as people read them, in Python's syntax. */
#ifndef FXL_IR_PRINT_H
#define FXL_IR_PRINT_H

#include "ir/program.h"

/* As Python's repr of a str. */
void fxl_print_string(fxl_out *out, fxl_text text);

void fxl_print_number(fxl_out *out, const fxl_number *number);

/* `4`, or `2*s0 - 2`. */
void fxl_print_sym(fxl_out *out, const fxl_sym *sym);

/* `[2, s0]` */
void fxl_print_syms(fxl_out *out, const fxl_syms *syms);

/* `float32`, or abbreviated `f32`. */
void fxl_print_dtype(fxl_out *out, int32_t dtype, bool abbreviated);

/* `cuda:0` */
void fxl_print_device(fxl_out *out, fxl_device device);

/* `f32[2, s0]`, `Sym(s0)`, `(f32[2], i64[2])` or a custom class; nothing for a value that is undescribed. */
void fxl_print_value_type(fxl_out *out, const fxl_value *value);

/* `[x, 2]`, `torch.float32`, `'mean'`: the argument without its name. */
void fxl_print_arg(fxl_out *out, const fxl_program *program, const fxl_graph *graph, const fxl_arg *arg);

#endif
