/* A picture as frames: a graph for the whole and one for each open group. An edge crosses a frame's border at
 * a port, which all edges from one producer share. */
#ifndef FXL_LAYOUT_FRAMES_H
#define FXL_LAYOUT_FRAMES_H

#include "layout/picture.h"

/* Where a net is in a frame: a box or a child frame's port, or with no box the frame's own port. */
typedef struct fxl_terminal {
    uint32_t box, port;
} fxl_terminal;

/* Of a link with a child frame's port at one end or both. */
typedef struct fxl_link_ends {
    uint32_t link;
    fxl_terminal from, to;
} fxl_link_ends;

/* What a frame has for the producer whose edges are being threaded. */
typedef struct fxl_passage {
    uint32_t producer; /* One more than its box. */
    uint32_t net, port, link;
} fxl_passage;

typedef struct fxl_frame {
    uint32_t box, end; /* It holds the boxes between these, and their stubs. */
    float width, height;
    fxl_dag dag;
    FXL_VEC(fxl_link_ends) ends;
    const fxl_placement *placement;
    fxl_spot inset;  /* Of the placement, from the frame's corner. */
    fxl_spot origin; /* Of the placement, in the picture. */
    fxl_passage passage;
} fxl_frame;

typedef struct fxl_hop {
    uint32_t frame;
    uint32_t link : 31, is_last : 1;
} fxl_hop;

typedef struct fxl_arrangement {
    fxl_task *task;
    fxl_picture *picture;
    fxl_arena arena, scratch;
    fxl_frame *frames;
    uint32_t frame_count;
    uint32_t *frame_of;  /* By open box. Frame 0 is the picture. */
    uint32_t *vertex_of; /* By box, in the frame around it. */
    FXL_VEC(fxl_hop) hops;
} fxl_arrangement;

static inline fxl_box *fxl_box_at(const fxl_arrangement *state, uint32_t box) {
    return &state->picture->boxes.items[box];
}

static inline uint32_t fxl_frame_index(const fxl_arrangement *state, uint32_t box) {
    return box == FXL_NONE ? 0 : state->frame_of[box];
}

static inline fxl_frame *fxl_frame_of(const fxl_arrangement *state, uint32_t box) {
    return &state->frames[fxl_frame_index(state, box)];
}

static inline fxl_vertex *fxl_vertex_of(const fxl_arrangement *state, uint32_t box) {
    return &fxl_frame_of(state, fxl_box_at(state, box)->parent)->dag.vertices.items[state->vertex_of[box]];
}

static inline void fxl_size_vertex(const fxl_picture *picture, fxl_vertex *vertex, double width,
                                   double height, double stack) {
    vertex->breadth = (float)((picture->rightward ? height : width) + 2 * stack);
    vertex->extent = (float)((picture->rightward ? width : height) + stack);
}

static inline bool fxl_is_inner_port(fxl_terminal at) { return at.box != FXL_NONE && at.port != FXL_NONE; }

/* Adds the picture's stubs and cards, and fills each frame's graph. The picture's routes then start at hops.
 */
bool fxl_build_frames(fxl_arrangement *state);

#endif
