/* Rows of text, as CSV or as a Markdown table. */
#ifndef FXL_WRITE_TABLES_CELLS_H
#define FXL_WRITE_TABLES_CELLS_H

#include "base/out.h"

typedef struct fxl_table {
    fxl_out *out;
    bool markdown;
    fxl_out cell; /* In memory: print into it, then end it. */
    fxl_out visible;
    uint32_t columns;
    uint32_t column;
} fxl_table;

/* Writes the heading. `names` are separated by spaces. */
void fxl_table_start(fxl_table *table, const char *names);

/* The last cell of a row ends the row too. */
void fxl_table_end_cell(fxl_table *table);
void fxl_table_cell(fxl_table *table, fxl_text text);

#endif
