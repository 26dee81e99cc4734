/* The steps of the canonical form, which hashing shares. Each changes a program of a derived model. */
#ifndef FXL_PASS_CANONICAL_H
#define FXL_PASS_CANONICAL_H

#include "ir/model.h"

/* Sorts the lifted inputs, and puts the nodes in an order that computes the same and that depends only on the
 * program's structure. With `by_module`, the nodes of each module call stay together. */
bool fxl_canonical_order(fxl_task *task, fxl_model *model, fxl_program *program, bool by_module);

/* Numbers the symbols by their first appearance, and sorts the ranges. */
bool fxl_canonical_symbols(fxl_task *task, fxl_model *model, fxl_program *program);

#endif
