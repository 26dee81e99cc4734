/* Between the two forms of a program. Each function changes a program of a derived model in place, leaves one
 * that has the wanted form alone, and links what it changes. Node and value indices change. */
#ifndef FXL_PASS_FORMS_H
#define FXL_PASS_FORMS_H

#include "ir/model.h"

typedef enum fxl_strictness {
    FXL_LENIENT, /* To compare: never refuses, and leaves what it cannot bind as it is. */
    FXL_STRICT   /* To write: FXL_REFUSED names the first node that PyTorch could not load or run. */
} fxl_strictness;

/* Folds getitem into outputs and subgraph attributes into arguments, names arguments, chooses their cases,
 * spells targets as the export schema does, and makes a signature in which every input is the user's. */
bool fxl_to_export_form(fxl_task *task, fxl_model *model, fxl_program *program, fxl_strictness strictness);

/* The nodes of the GraphModule that PyTorch would load: a getitem for each of several outputs, a get_attr for
 * each subgraph, and names only on arguments that are passed by keyword. Targets keep their spelling. */
bool fxl_to_fx_form(fxl_task *task, fxl_model *model, fxl_program *program);

/* The same. For each graph, `*origins` gets the index that each node had before, or is NULL if none moved. */
bool fxl_to_fx_form_traced(fxl_task *task, fxl_model *model, fxl_program *program, fxl_indices **origins);

#endif
