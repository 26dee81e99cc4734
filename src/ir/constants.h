/* PyTorch's constants, from the way they are printed. */
#ifndef FXL_IR_CONSTANTS_H
#define FXL_IR_CONSTANTS_H

#include "ir/graph.h"

/* Sets the kind and number of `arg` if `text` is one like `torch.float32`, `torch.strided` or
 * `torch.channels_last`, and says whether it is. */
bool fxl_torch_constant(fxl_text text, fxl_arg *arg);

/* From `cuda:0`. Other text gives a device with no type. False when memory runs out. */
bool fxl_device_of_text(fxl_strings *strings, fxl_text text, fxl_device *device);

#endif
