/* A program as a tree of things to draw: nodes within modules, subgraphs, sections and runs of identical
 * blocks.
 *
 * The nodes of all graphs lie in one topological order in which every group is a range. So whichever groups
 * are closed, the picture has no cycle. */
#ifndef FXL_LAYOUT_OUTLINE_H
#define FXL_LAYOUT_OUTLINE_H

#include "ir/modules.h"
#include "layout/families.h"
#include "layout/layered.h"
#include "pass/diff.h"

typedef enum fxl_item_kind : uint8_t {
    FXL_ITEM_OPERATOR,
    FXL_ITEM_INPUT,
    FXL_ITEM_OUTPUT,
    FXL_ITEM_WEIGHT, /* Drawn inside its users, so it is not in the tree. */
    /* The rest are groups. */
    FXL_ITEM_MODULE,
    FXL_ITEM_SUBGRAPH,
    FXL_ITEM_SECTION, /* A stretch of a long or cluttered group. */
    FXL_ITEM_BLOCK,   /* A section that repeats. */
    FXL_ITEM_RUN      /* Identical neighbours. All but the first of them may be a run within it. */
} fxl_item_kind;

typedef struct fxl_item {
    fxl_item_kind kind;
    uint8_t family, mark;
    bool detail;         /* An assertion or size arithmetic; of a group, that it holds nothing else. */
    uint32_t parent;     /* FXL_NONE for the root, and for what is not in the tree. */
    uint32_t first, end; /* Its range of `order`. */
    uint32_t module;
    uint32_t graph, node;
    uint32_t operators; /* Not counting details. */
    uint32_t heft;      /* The main path is the one with most of this. */
    fxl_indices children;
} fxl_item;

/* A dependency that only the other program of a merged picture has, or lacks. */
typedef struct fxl_rewiring {
    uint32_t graph, producer, consumer;
    fxl_change_kind mark;
} fxl_rewiring;

typedef struct fxl_outline_options {
    bool flat;                   /* No groups but subgraphs. */
    const char *module;          /* Only this module, between what it reads and what it returns. */
    const uint8_t *const *marks; /* By graph and node, or NULL. */
    const fxl_rewiring *rewirings;
    uint32_t rewiring_count;
} fxl_outline_options;

typedef struct fxl_outline {
    fxl_arena *arena;
    const fxl_program *program;
    fxl_module_tree modules;
    FXL_VEC(fxl_item) items; /* The nodes of each graph in turn, then the root, then the other groups. */
    uint32_t *graph_starts;
    uint32_t node_count; /* Also the root's index. */
    fxl_indices order;
    /* By node, each once. A subgraph's output node is a source of the operator that calls it. */
    fxl_lists sources, users;
    /* These two spare a loop over sources the reading of their items, which may lie anywhere. */
    fxl_lists weights; /* The sources that are weights. */
    uint8_t *outflows; /* By node: the least style of an edge from it. */
    fxl_map rewired;   /* From fxl_flow_key to a mark. */
    uint32_t detail_count;
    bool has_runs;
    bool confined; /* To one module. */
} fxl_outline;

bool fxl_outline_build(fxl_task *task, fxl_arena *arena, const fxl_program *program,
                       const fxl_outline_options *options, fxl_outline *outline);

/* Sets `users` and `weights` from `sources`. */
bool fxl_outline_index_sources(fxl_arena *scratch, fxl_outline *outline);

/* The steps of fxl_outline_build, after the nodes are classified. */
bool fxl_outline_nest(fxl_task *task, fxl_outline *outline, const fxl_outline_options *options);
bool fxl_outline_fold(fxl_task *task, fxl_outline *outline);

/* Appends a group around `children`, which it keeps, and gives its index. */
bool fxl_outline_add_group(fxl_outline *outline, fxl_item group, uint32_t *index);
void fxl_outline_adopt(fxl_outline *outline, uint32_t group);

typedef struct fxl_twins {
    const fxl_outline *outline;
    uint32_t *value_starts;
    struct fxl_twin_value *values;
    uint32_t round;
    int64_t shift;
} fxl_twins;

bool fxl_twins_start(fxl_arena *scratch, const fxl_outline *outline, fxl_twins *twins);

/* Whether two items have the same operators, arguments, types, module classes and wiring, details apart. */
bool fxl_twins_identical(fxl_twins *twins, uint32_t a, uint32_t b);

static inline fxl_item *fxl_item_at(const fxl_outline *outline, uint32_t item) {
    return &outline->items.items[item];
}

static inline bool fxl_item_is_group(const fxl_item *item) { return item->kind >= FXL_ITEM_MODULE; }

static inline bool fxl_item_holds(const fxl_item *group, const fxl_item *item) {
    return item->first >= group->first && item->first < group->end;
}

static inline const fxl_graph *fxl_item_graph(const fxl_outline *outline, const fxl_item *item) {
    return &outline->program->graphs.items[item->graph];
}

static inline const fxl_node *fxl_item_node(const fxl_outline *outline, const fxl_item *item) {
    return &fxl_item_graph(outline, item)->nodes.items[item->node];
}

static inline const fxl_module *fxl_item_module(const fxl_outline *outline, const fxl_item *item) {
    return &outline->modules.modules.items[item->module];
}

static inline uint64_t fxl_flow_key(uint32_t producer, uint32_t consumer) {
    return (uint64_t)producer << 32 | consumer;
}

/* How many identical members a run has; 1 for anything else. */
uint32_t fxl_item_repeats(const fxl_outline *outline, const fxl_item *item);

/* The same dtype and shape, or the same symbolic number. */
bool fxl_same_type(const fxl_value *a, const fxl_value *b);

/* The spec of an export's input, or NULL. */
const fxl_spec *fxl_input_spec(const fxl_program *program, uint32_t graph, uint32_t node);

/* The state-dict name of a weight, the name of a constant input, or else the node's own. */
fxl_text fxl_item_name(const fxl_outline *outline, const fxl_item *item);

#endif
