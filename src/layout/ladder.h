/* What the steps of layered drawing share: a graph in which every link joins neighbouring ranks. */
#ifndef FXL_LAYOUT_LADDER_H
#define FXL_LAYOUT_LADDER_H

#include "layout/layered.h"

/* A vertex, under its own index, or the lane of a net through one rank. */
typedef struct fxl_slot {
    double breadth, across;
    uint32_t rank, position;
} fxl_slot;

typedef struct fxl_rung {
    double upper_offset, lower_offset;
    uint32_t upper, lower;
    uint8_t crossing_cost;
    bool on_main_path, straight;
} fxl_rung;

typedef struct fxl_ladder {
    fxl_arena *arena;
    const fxl_dag *dag;
    fxl_slot *slots;
    fxl_rung *rungs; /* Each link's last rung has the link's index. */
    uint32_t slot_count, rung_count, rank_count;
    fxl_lists rows;         /* The slots of each rank, in order. */
    fxl_lists above, below; /* The rungs of each slot. */
} fxl_ladder;

static inline bool fxl_slot_is_lane(const fxl_ladder *ladder, uint32_t slot) {
    return slot >= ladder->dag->vertices.count;
}

/* Orders the rows for few crossings, and sets each slot's position. */
bool fxl_ladder_order(fxl_ladder *ladder);

/* Sets each slot's `across`, and says which rungs are straight. */
bool fxl_ladder_align(fxl_ladder *ladder);

#endif
