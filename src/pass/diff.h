/* What changed from one program to another. Nodes are matched by structure. */
#ifndef FXL_PASS_DIFF_H
#define FXL_PASS_DIFF_H

#include "ir/model.h"

typedef enum fxl_change_kind { FXL_UNCHANGED, FXL_ADDED, FXL_REMOVED, FXL_CHANGED } fxl_change_kind;

/* `added`, `removed` or `changed`. */
const char *fxl_change_name(fxl_change_kind kind);

enum { FXL_BEFORE, FXL_AFTER };

/* One thing that differs. A side that lacks it has a NULL `data`. */
typedef struct fxl_difference {
    /* Of a node: `operator`, `argument`, `input`, `dtype`, `shape`, `metadata`, `outputs` or `order`. Of the
     * program: `signature`, `ranges`, `guards`, `constants` or `weights`. */
    const char *what;
    fxl_text name; /* The argument, the output, the weight, the symbol. May be empty. */
    fxl_text sides[2];
} fxl_difference;

typedef FXL_VEC(fxl_difference) fxl_differences;

/* `argument dim: 1 -> 2` */
void fxl_print_difference(fxl_out *out, const fxl_difference *difference);

/* Both are FXL_NONE on the side that lacks the node. */
typedef struct fxl_place {
    uint32_t graph, node;
} fxl_place;

typedef struct fxl_change {
    fxl_change_kind kind;
    fxl_place sides[2];
    fxl_differences differences;
} fxl_change;

typedef struct fxl_diff_graph {
    uint32_t partner;   /* The same graph on the other side, or FXL_NONE. */
    uint32_t *partners; /* For each node, the same node in that graph, or FXL_NONE. */
    uint32_t *changes;  /* For each node, its place in the diff's changes, or FXL_NONE. */
    uint32_t *origins;  /* For each node, its index in the same graph of the program that was given. */
} fxl_diff_graph;

/* Programs are compared upgraded and in export form, and the second takes the first's names for symbols. All
 * indices refer to these copies. */
typedef struct fxl_diff_side {
    fxl_model *model;
    fxl_program *program;
    fxl_diff_graph *graphs;
} fxl_diff_side;

typedef struct fxl_diff {
    fxl_diff_side sides[2];
    /* Of calls, inputs and output nodes. A node that only an insertion or a removal before it has touched is
     * unchanged, and so is one whose shapes only follow from those of its arguments. */
    FXL_VEC(fxl_change) changes;
    uint32_t reshaped;          /* How many nodes are of that last kind. */
    fxl_differences of_program; /* The data of weights and constants apart. */
} fxl_diff;

/* Each program belongs to the model before it. The result lives in the task's scratch memory and in two
 * derived models: call fxl_diff_free, also after a failure. */
bool fxl_diff_programs(fxl_task *task, const fxl_model *before_model, const fxl_program *before,
                       const fxl_model *after_model, const fxl_program *after, fxl_diff *diff);
void fxl_diff_free(fxl_diff *diff);

#endif
