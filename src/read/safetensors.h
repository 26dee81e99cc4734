/* safetensors files: the length of a JSON header, the header, and each tensor's elements in row-major order.
 */
#ifndef FXL_READ_SAFETENSORS_H
#define FXL_READ_SAFETENSORS_H

#include "read/weights.h"

/* The one key of the header that names no tensor. */
#define FXL_SAFETENSORS_METADATA "__metadata__"

/* `F32`; NULL for a dtype that the format does not have. */
const char *fxl_safetensors_dtype(int32_t dtype);

/* Reads the header into scratch memory. Each tensor is whole, and has a storage of its own. */
bool fxl_read_safetensors(fxl_task *task, fxl_strings *strings, fxl_input input, fxl_weights *tensors);

#endif
