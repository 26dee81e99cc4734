/* Generated code that another reader has found inside its file. */
#ifndef FXL_READ_FX_TEXT_H
#define FXL_READ_FX_TEXT_H

#include "ir/model.h"

/* Fills an empty graph, but for its name, from the `def forward` of a GraphModule's `code`. */
bool fxl_read_fx_code(fxl_task *task, fxl_model *model, fxl_text code, fxl_graph *graph);

#endif
