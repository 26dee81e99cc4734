/* Text formats refer to nodes and programs by name, so no two may have the same. */
#ifndef FXL_IR_UNIQUE_NAME_H
#define FXL_IR_UNIQUE_NAME_H

#include "ir/model.h"

/* Enters `*name` in `taken`, which leads from a name's id to the last index that asked for it. A name that
 * was taken already gets `_` and the index after it. False when memory runs out. */
bool fxl_take_unique_name(fxl_arena *scratch, fxl_strings *strings, fxl_map *taken, uint32_t index,
                          fxl_name *name);

#endif
