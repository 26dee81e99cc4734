/* Layered drawing of one acyclic graph, which knows nothing of programs.
 *
 * Ranks follow each other `along` the picture, and the vertices of a rank lie `across` it. A route is
 * straight within a rank, in a lane of its own, and bends only in the gaps between ranks: that is why none
 * meets a vertex. */
#ifndef FXL_LAYOUT_LAYERED_H
#define FXL_LAYOUT_LAYERED_H

#include "ir/graph.h"

typedef enum fxl_vertex_role {
    FXL_VERTEX_BOX,   /* Its incoming links are spread along its edge. */
    FXL_VERTEX_FRAME, /* Its links keep their offsets. */
    FXL_VERTEX_ENTRY, /* A point before the first rank. */
    FXL_VERTEX_EXIT   /* A point after the last rank. */
} fxl_vertex_role;

/* Neither this nor fxl_link has padding, so equal graphs are equal bytes. */
typedef struct fxl_vertex {
    float breadth, extent; /* Across and along. */
    uint32_t weight;       /* The heaviest path is drawn straight. */
    uint32_t role;
} fxl_vertex;

/* The path that is drawn straight has every main link, and no minor one. */
enum { FXL_LINK_MINOR, FXL_LINK_PLAIN, FXL_LINK_MAIN };

typedef struct fxl_link {
    float from_offset, to_offset; /* Across, from the middle of the vertex. */
    uint32_t from, to;
    uint32_t net; /* Links of one net start at one point, and share a lane. */
    uint32_t priority;
} fxl_link;

typedef struct fxl_dag {
    FXL_VEC(fxl_vertex) vertices;
    FXL_VEC(fxl_link) links;
    uint32_t net_count;
} fxl_dag;

typedef struct fxl_spot {
    double across, along;
} fxl_spot;

typedef struct fxl_placement {
    double breadth, extent;
    fxl_spot *vertices;     /* The middle of each one's leading edge. */
    uint32_t *route_starts; /* Link `i` has the points from route_starts[i] up to route_starts[i + 1]. */
    fxl_spot *points;
} fxl_placement;

/* A route runs straight for this long before its end, which leaves room for an arrowhead. */
constexpr int FXL_ROUTE_LEAD = 6;

/* Runs the body with `name` set to each index in one of the lists. */
#define FXL_EACH(name, lists, index)                                                                         \
    for (uint32_t name, name##_at = (lists).starts[index];                                                   \
         name##_at < (lists).starts[(index) + 1] && ((name) = (lists).items[name##_at], true); name##_at++)

/* Lists the indices below `count` by their keys, which are below `limit` and lie `stride` bytes apart. */
bool fxl_lists_by_key(fxl_arena *arena, const uint32_t *keys, size_t stride, uint32_t count, uint32_t limit,
                      fxl_lists *lists);

/* Ranks that keep links short. */
bool fxl_dag_rank(fxl_arena *scratch, const fxl_dag *dag, uint32_t **ranks);

/* Time and memory grow with the sum of the nets' lengths in ranks. Past FXL_MAX_LANES it is FXL_TOO_LARGE. */
bool fxl_dag_place(fxl_task *task, fxl_arena *arena, fxl_arena *scratch, const fxl_dag *dag,
                   fxl_placement *placement);

#endif
