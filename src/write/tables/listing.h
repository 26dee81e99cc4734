/* What the tables and the NetworkX formats say of a program's nodes. */
#ifndef FXL_WRITE_TABLES_LISTING_H
#define FXL_WRITE_TABLES_LISTING_H

#include "ir/job.h"

typedef struct fxl_listing {
    fxl_task *task;
    const fxl_program *program;
    fxl_text *paths; /* Of each graph: empty for the root, `true_graph_0.body_graph_0` further down. */
} fxl_listing;

/* For the job's chosen program. */
bool fxl_listing_open(fxl_job *job, fxl_listing *listing);

/* As FX has it: an input's target is its name, and the output's is `output`. */
fxl_text fxl_listed_target(const fxl_graph *graph, const fxl_node *node);

/* The one value that a node defines, or NULL. */
const fxl_value *fxl_listed_value(const fxl_graph *graph, const fxl_node *node);

/* NULL unless that value is a tensor. */
const fxl_tensor_meta *fxl_listed_tensor(const fxl_graph *graph, const fxl_node *node);

/* `f32[2, 3]`, or `(f32[2], i64[2])` for several outputs. */
void fxl_print_node_type(fxl_out *out, const fxl_graph *graph, const fxl_node *node);

/* Each writes nothing for what is unknown. */
void fxl_print_listed_dtype(fxl_out *out, const fxl_tensor_meta *tensor);
void fxl_print_listed_shape(fxl_out *out, const fxl_tensor_meta *tensor);

#endif
