/* What kind of work an operator does, which decides its colour. */
#ifndef FXL_LAYOUT_FAMILIES_H
#define FXL_LAYOUT_FAMILIES_H

#include "ir/graph.h"

/* From the most to the least telling of what a module that holds them is for. */
typedef enum fxl_family {
    FXL_FAMILY_ATTENTION,
    FXL_FAMILY_RECURRENT,
    FXL_FAMILY_CONVOLUTION,
    FXL_FAMILY_EMBEDDING,
    FXL_FAMILY_LINEAR,
    FXL_FAMILY_COLLECTIVE,
    FXL_FAMILY_CONTROL,
    FXL_FAMILY_NORMALIZATION,
    FXL_FAMILY_ACTIVATION,
    FXL_FAMILY_REDUCTION,
    FXL_FAMILY_ELEMENTWISE,
    FXL_FAMILY_INDEXING,
    FXL_FAMILY_CREATION,
    FXL_FAMILY_SHAPE,
    FXL_FAMILY_OTHER,
    FXL_FAMILY_SIZE,
    FXL_FAMILY_ASSERTION,
    FXL_FAMILY_MODULE,
    FXL_FAMILY_INPUT,
    FXL_FAMILY_OUTPUT,
    FXL_FAMILY_COUNT
} fxl_family;

/* `add`, of `torch.ops.aten.add.Tensor`, `_operator.add` or `<built-in function add>`. */
fxl_text fxl_operator_short_name(fxl_text target);

/* Of a call_function or call_method. Slow enough to be worth remembering by target. */
fxl_family fxl_family_of_target(fxl_text target);

/* Of a module, by the words in its class's name; FXL_FAMILY_MODULE when they say nothing. */
fxl_family fxl_family_of_class(fxl_text short_class);

/* The family of `node`, given that of its target: arithmetic that gives a symbolic number is on sizes. */
fxl_family fxl_family_of_node(const fxl_graph *graph, const fxl_node *node, fxl_family of_target);

#endif
