/* What the files of the diff share. Every array of two is indexed by FXL_BEFORE and FXL_AFTER. */
#ifndef FXL_PASS_DIFF_STEPS_H
#define FXL_PASS_DIFF_STEPS_H

#include "pass/diff.h"

/* One end of an edge: a node, and the place among its outputs or among the values that it uses. */
typedef struct fxl_port {
    uint32_t node, position;
} fxl_port;

/* One graph of one side, with its edges as lists. */
typedef struct fxl_wiring {
    const fxl_program *program;
    const fxl_graph *graph;
    fxl_diff_graph *result;
    bool was_fx;
    const fxl_spec **specs; /* For each placeholder of a root; otherwise NULL. */
    fxl_lists uses;         /* Of values. An edge is an index into its items. */
    fxl_lists outputs;      /* The values that each node defines. */
    fxl_port *definitions;  /* By value. */
    fxl_port *sources;      /* By edge. */
} fxl_wiring;

/* Sets the `partners` of both graphs. `contents` has, for each side, a hash of each graph's nodes in any
 * order. */
bool fxl_match_nodes(fxl_arena *arena, const fxl_wiring wirings[2], const uint64_t *const contents[2]);

/* Gives the second program's symbols the names of those that they stand for in the first. */
bool fxl_match_symbols(fxl_task *task, fxl_diff *diff, fxl_wiring *const wirings[2]);

/* How two values' descriptions differ, in what both state. */
enum { FXL_OTHER_DTYPE = 1, FXL_OTHER_SHAPE = 2, FXL_OTHER_METADATA = 4 };

unsigned fxl_compare_types(const fxl_value *a, const fxl_value *b);

/* `f32[2, s0]`, and with FXL_OTHER_METADATA among the `differences` all the rest. */
void fxl_print_full_type(fxl_out *out, const fxl_value *value, unsigned differences);

/* Adds the changes of a pair of graphs. Those of their subgraphs are there already. */
bool fxl_compare_graphs(fxl_task *task, fxl_diff *diff, const fxl_wiring wirings[2]);

/* Adds all nodes of a graph that has no partner. */
bool fxl_report_lone_graph(fxl_task *task, fxl_diff *diff, int side, const fxl_wiring *wiring);

/* Makes changes of the nodes that swapped places with one whose effects they can see. */
bool fxl_compare_effect_order(fxl_task *task, fxl_diff *diff);

/* The change of a node that has a partner, made if need be. NULL when memory runs out. */
fxl_change *fxl_change_at(fxl_task *task, fxl_diff *diff, fxl_place after);

#endif
