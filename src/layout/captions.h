/* What items are called in a picture. Unless said otherwise, `out` must be empty. */
#ifndef FXL_LAYOUT_CAPTIONS_H
#define FXL_LAYOUT_CAPTIONS_H

#include "base/out.h"
#include "layout/outline.h"

/* A group's heading, or an operator's name. */
void fxl_print_item_title(fxl_out *out, const fxl_outline *outline, uint32_t item);

/* A node's type, or a group's count of operators, which may follow other text. */
void fxl_print_item_detail(fxl_out *out, const fxl_outline *outline, uint32_t item);
void fxl_print_stub_title(fxl_out *out, const fxl_outline *outline, uint32_t item);

/* Its path or its class, whichever its title is not. */
void fxl_print_group_note(fxl_out *out, const fxl_outline *outline, const fxl_item *item);

/* The type of the last value that leaves a group. */
void fxl_print_result(fxl_out *out, const fxl_outline *outline, const fxl_item *group);

/* The module that an operator is in, if no group around it says so. */
void fxl_print_operator_module(fxl_out *out, const fxl_outline *outline, const fxl_item *item);

/* The numbers that make `mul` a scaling, or say what `transpose` swaps. */
void fxl_print_constants(fxl_out *out, const fxl_outline *outline, const fxl_item *item);

/* `weight`, of `layers.0.mlp.weight` or of Dynamo's `l_self_modules_mlp_parameters_weight_`. */
fxl_text fxl_short_weight_name(const fxl_outline *outline, uint32_t weight, const fxl_item *user);

#endif
