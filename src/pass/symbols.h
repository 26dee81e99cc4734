/* Finding and renaming the symbols of a program. */
#ifndef FXL_PASS_SYMBOLS_H
#define FXL_PASS_SYMBOLS_H

#include "ir/model.h"

/* The root and its subgraphs, breadth first in the order of their uses. */
bool fxl_graphs_in_use(fxl_arena *arena, const fxl_program *program, fxl_indices *graphs);

/* Those of the values' numbers that have a formula: the first with each, in the order of the graphs. */
typedef FXL_VEC(const fxl_sym *) fxl_symbolic_numbers;

bool fxl_list_symbolic_numbers(fxl_arena *arena, const fxl_program *program, fxl_symbolic_numbers *numbers);

/* Zero renames nothing. */
typedef struct fxl_symbol_names {
    fxl_map places; /* From an old name's id to its place in `names`. */
    fxl_names names;
} fxl_symbol_names;

/* NULL when it has none. */
fxl_name fxl_new_symbol_name(const fxl_symbol_names *names, fxl_name old);
bool fxl_name_symbol(fxl_arena *arena, fxl_symbol_names *names, fxl_name old, fxl_name renamed);

/* In the values and ranges of a program of a derived model. The new names are of that model's pool. */
bool fxl_rename_symbols(fxl_task *task, fxl_model *model, fxl_program *program,
                        const fxl_symbol_names *names);

#endif
