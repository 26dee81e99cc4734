/* The numbers that the bytes of a tensor's elements stand for. */
#ifndef FXL_IR_ELEMENTS_H
#define FXL_IR_ELEMENTS_H

#include "base/out.h"
#include "ir/tensor.h"

/* Both take little-endian elements of a dtype of the export schema. A complex number gives its magnitude. */
void fxl_elements_to_doubles(int32_t dtype, const char *elements, size_t count, double *numbers);

/* As Python prints it, but with no more digits than the dtype needs. Integers are exact. */
void fxl_print_element(fxl_out *out, int32_t dtype, const char *element);

#endif
