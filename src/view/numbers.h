/* A user's own numbers for nodes and modules, from JSON or CSV. */
#ifndef FXL_VIEW_NUMBERS_H
#define FXL_VIEW_NUMBERS_H

#include "base/names.h"
#include "base/task.h"

typedef struct fxl_named_numbers {
    fxl_text_map by_name; /* To a double. */
    fxl_strings names;
    fxl_text heading; /* Of the CSV's column, or empty. */
} fxl_named_numbers;

/* Reads an object of numbers, or rows that start with a name and have a number. The caller frees the arena of
 * `names`, after a failure too. */
bool fxl_read_named_numbers(fxl_task *task, const char *text, fxl_named_numbers *numbers);

#endif
