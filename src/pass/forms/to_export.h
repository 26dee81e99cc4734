/* The steps from FX form to export form, in their order. */
#ifndef FXL_PASS_FORMS_TO_EXPORT_H
#define FXL_PASS_FORMS_TO_EXPORT_H

#include "pass/forms.h"

typedef struct fxl_exporting {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    bool strict;
    fxl_out spelling;
} fxl_exporting;

/* A target as the export schema spells it. NULL when memory runs out. */
fxl_name fxl_export_spelling(fxl_exporting *e, fxl_name target);

/* Removes the getitem and get_attr nodes that the export schema has no place for, and renumbers the values.
 */
bool fxl_fold_graph(fxl_exporting *e, fxl_graph *graph);

/* Names the arguments of a call and chooses their cases. `*fault` gets why PyTorch could not load it, if so.
 */
bool fxl_bind_call(fxl_exporting *e, const fxl_graph *graph, fxl_node *node, const char **fault);

/* Gives an argument its case, if the schema has one that holds it. */
bool fxl_choose_case(const fxl_graph *graph, fxl_arg *arg);

/* Puts an input and its spec first for each tensor that the root fetches, if the file holds its data. */
bool fxl_lift_attributes(fxl_exporting *e);

/* Flattens what the root returns, and describes how the program is called. */
bool fxl_make_signature(fxl_exporting *e);

/* Fills in what an archive must state and FX need not: strides, devices, and the ranges of symbols. */
bool fxl_complete_metadata(fxl_exporting *e);

#endif
