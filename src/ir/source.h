/* The line of the user's code that a node was traced from. */
#ifndef FXL_IR_SOURCE_H
#define FXL_IR_SOURCE_H

#include "base/text.h"

typedef struct fxl_source_line {
    fxl_text file;
    fxl_text line;
    fxl_text function;
    fxl_text code; /* May be empty. */
} fxl_source_line;

/* The innermost frame of a `stack_trace`. False when it has none. */
bool fxl_innermost_frame(fxl_text stack_trace, fxl_source_line *source);

#endif
