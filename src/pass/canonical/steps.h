/* What the files of the canonical form share. */
#ifndef FXL_PASS_CANONICAL_STEPS_H
#define FXL_PASS_CANONICAL_STEPS_H

#include "base/heap.h"
#include "base/sort.h"
#include "ir/modules.h"
#include "pass/canonical.h"
#include "pass/precedence.h"

/* One graph while it is put in order. Its placeholders come first. */
typedef struct fxl_ordering {
    fxl_arena *arena;
    const fxl_program *program;
    const fxl_graph *graph;
    const uint64_t *graph_hashes; /* Of the subgraphs, which are in order already. */
    bool by_module;
    fxl_precedence precedence;
    fxl_lists followers; /* The nodes that wait for each node, in any of the three ways. */
} fxl_ordering;

/* Numbers the nodes in a way that their present order and their names have no part in. */
bool fxl_label_nodes(const fxl_ordering *ordering, uint32_t *labels);

/* Changes a legal order of the nodes into one that finishes each module call before it starts another. */
bool fxl_group_by_module(const fxl_ordering *ordering, const fxl_module_tree *tree, const uint32_t *module_of,
                         uint32_t *order);

/* Takes the ready node with the least key, again and again. `compare` and `on_taken` may be NULL. */
typedef struct fxl_scheduler {
    bool (*make_key)(void *context, uint32_t node, uint32_t *key); /* When the node becomes ready. */
    void *context;
    fxl_key_order compare;
    bool (*on_taken)(void *context, uint32_t node);
} fxl_scheduler;

bool fxl_schedule(fxl_arena *arena, const fxl_graph *graph, const fxl_lists *followers,
                  const fxl_scheduler *scheduler, uint32_t *order);

/* For each node, how many times it is among the followers. */
uint32_t *fxl_count_waits(fxl_arena *arena, const fxl_lists *followers, uint32_t count);

/* Moves the nodes so that `order[i]` becomes node i, and updates the producers of the values. */
bool fxl_reorder_nodes(fxl_arena *arena, fxl_graph *graph, const uint32_t *order);

/* The same, for an order that may scatter the nodes. A large graph's arguments then move with them, so that
 * later passes read memory from front to back. */
bool fxl_apply_order(fxl_arena *arena, fxl_model *model, fxl_graph *graph, const uint32_t *order);

/* Moves the placeholders to the front of each graph, and sorts the root's with the signature. PyTorch's form
 * also moves constant inputs, and the outputs. */
bool fxl_sort_signature(fxl_arena *arena, fxl_program *program, bool match_torch);

/* PyTorch's order of the nodes. */
bool fxl_torch_order(fxl_arena *arena, fxl_model *model, fxl_graph *graph);

/* Names values `_0`, `_1`... and subgraphs `_g0`..., and renames what refers to them. */
bool fxl_rename(fxl_task *task, fxl_model *model, fxl_program *program, bool match_torch);

/* Sorts by the text of the key. */
bool fxl_sort_ranges(fxl_arena *arena, fxl_program *program);

#endif
