/* The names in one graph: Python identifiers, each given once. */
#ifndef FXL_PASS_FORMS_NAMESPACE_H
#define FXL_PASS_FORMS_NAMESPACE_H

#include "base/out.h"
#include "ir/graph.h"

typedef struct fxl_namespace {
    fxl_strings *strings;
    fxl_map suffixes; /* For each name that is taken, the last number that was put after it. */
    fxl_out spelling;
} fxl_namespace;

/* An ASCII identifier, or one of letters that Python is known to accept, and no keyword. */
bool fxl_is_identifier(fxl_text text);

/* Starts with the names of the graph's values taken. */
bool fxl_namespace_open(fxl_namespace *space, fxl_arena *scratch, fxl_strings *strings,
                        const fxl_graph *graph);

/* `wanted`, or something like it that is free: `split_1`. NULL when memory runs out. */
fxl_name fxl_namespace_take(fxl_namespace *space, fxl_text wanted);

/* Renames the values that Python could not tell by their names, such as `fc.weight`. */
bool fxl_give_identifiers(fxl_arena *scratch, fxl_strings *strings, fxl_graph *graph);

#endif
