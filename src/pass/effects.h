/* What a node does besides computing its outputs, and which values may share memory. */
#ifndef FXL_PASS_EFFECTS_H
#define FXL_PASS_EFFECTS_H

#include "ir/program.h"

enum {
    FXL_DRAWS = 1,    /* It may use the random generator. */
    FXL_ACTS = 2,     /* It may change something that outlives the call, an input included. */
    FXL_CHECKS = 4,   /* It asserts something that later nodes may rely on. */
    FXL_SWITCHES = 8, /* It may change how every later operator behaves, as autocast does. */
    FXL_WRITES_INPUT = 16,
    FXL_IS_ASSERTION = 32,
    FXL_IS_ARITHMETIC = 64 /* On sizes. */
};

/* Disjoint sets of indices: an array of parents. */
uint32_t *fxl_sets_new(fxl_arena *arena, uint32_t count);
uint32_t fxl_sets_find(uint32_t *sets, uint32_t index);
void fxl_sets_join(uint32_t *sets, uint32_t a, uint32_t b);

typedef struct fxl_effects {
    uint8_t *of_node;
    uint8_t of_graph;  /* What a node that runs this graph inherits. */
    fxl_lists written; /* The values that each node may write to. */
    /* Sets of values that may share memory. All inputs are in one set, since a caller may pass a tensor
     * twice. The index after the last value stands for them. */
    uint32_t *aliases;
} fxl_effects;

/* `effects` has an entry for each graph of the program, and those after `graph` are filled already. */
bool fxl_find_effects(fxl_arena *arena, const fxl_program *program, uint32_t graph, fxl_effects *effects);

#endif
