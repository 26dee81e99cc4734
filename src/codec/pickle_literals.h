/* The spellings in a pickle that take work to convert: long integers, protocol 0's text, Python 2's names. */
#ifndef FXL_CODEC_PICKLE_LITERALS_H
#define FXL_CODEC_PICKLE_LITERALS_H

#include "base/task.h"

/* Digits, with an optional minus sign. */
bool fxl_pickle_is_decimal(fxl_text text);

/* From two's complement, least significant byte first. */
bool fxl_pickle_long_to_digits(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_text *digits);

/* `line` is followed by a newline. */
bool fxl_pickle_parse_float(fxl_text line, double *value);

/* Decodes the line of a STRING opcode, which is `quoted`, or of a UNICODE opcode. */
bool fxl_pickle_unescape(fxl_task *task, fxl_arena *arena, bool quoted, fxl_text *line);

/* Protocols before 3 give globals the names that they had in Python 2. */
void fxl_pickle_modernize(fxl_text *module, fxl_text *name);

#endif
