/* The right-hand sides of generated code. Whatever a file holds, what is written parses as Python. */
#ifndef FXL_WRITE_CODE_EXPRESSION_H
#define FXL_WRITE_CODE_EXPRESSION_H

#include "ir/program.h"

typedef struct fxl_code_scope {
    fxl_out *out;
    fxl_out *spare; /* In memory, and empty between calls. */
    const fxl_program *program;
    const fxl_graph *graph;
    const fxl_strings *strings;
    const fxl_map *variables; /* Has the id of each value's name. */
} fxl_code_scope;

void fxl_write_python_arg(const fxl_code_scope *scope, const fxl_arg *arg);

/* `self.layers.fc`, or `getattr(self.layers, "0")`. */
void fxl_write_python_attribute(const fxl_code_scope *scope, fxl_text path);

/* Writes `x += y` or `x[i] = y`, if that is how the node is spelled, and says whether it is. */
bool fxl_write_python_mutation(const fxl_code_scope *scope, const fxl_node *node);

void fxl_write_python_call(const fxl_code_scope *scope, const fxl_node *node);

#endif
