/* Lays out each open group on its own, from the inside out. An edge crosses a group's border at a port, which
 * all edges from one producer share. Groups with the same contents share one layout. */
#include <math.h>

#include "layout/picture.h"

#define MARGIN 16
#define PADDING 14
#define HEADER 24
/* Old layouts are forgotten when they outweigh those in use by this much. */
#define SPARE_BYTES (8u << 20)

/* Where a net is in a frame: a box or a child frame's port, or with no box the frame's own port. */
typedef struct terminal {
    uint32_t box, port;
} terminal;

/* Of a link with a child frame's port at one end or both. */
typedef struct link_ends {
    uint32_t link;
    terminal from, to;
} link_ends;

/* What a frame has for the producer whose edges are being threaded. */
typedef struct passage {
    uint32_t producer; /* One more than its box. */
    uint32_t net, port, link;
} passage;

typedef struct frame {
    uint32_t box, end; /* It holds the boxes between these, and their stubs. */
    float width, height;
    fxl_dag dag;
    FXL_VEC(link_ends) ends;
    const fxl_placement *placement;
    fxl_spot inset;  /* Of the placement, from the frame's corner. */
    fxl_spot origin; /* Of the placement, in the picture. */
    passage passage;
} frame;

typedef struct hop {
    uint32_t frame;
    uint32_t link : 31, is_last : 1;
} hop;

typedef struct arrangement {
    fxl_task *task;
    fxl_picture *picture;
    fxl_arena arena, scratch;
    frame *frames;
    uint32_t frame_count;
    uint32_t *frame_of;  /* By open box. Frame 0 is the picture. */
    uint32_t *vertex_of; /* By box, in the frame around it. */
    FXL_VEC(hop) hops;
} arrangement;

static fxl_box *box_at(const arrangement *state, uint32_t box) { return &state->picture->boxes.items[box]; }

static uint32_t frame_index(const arrangement *state, uint32_t box) {
    return box == FXL_NONE ? 0 : state->frame_of[box];
}

static frame *frame_of(const arrangement *state, uint32_t box) {
    return &state->frames[frame_index(state, box)];
}

static fxl_vertex *vertex_of(const arrangement *state, uint32_t box) {
    return &frame_of(state, box_at(state, box)->parent)->dag.vertices.items[state->vertex_of[box]];
}

static void size_vertex(const fxl_picture *picture, fxl_vertex *vertex, double width, double height,
                        double stack) {
    vertex->breadth = (float)((picture->rightward ? height : width) + 2 * stack);
    vertex->extent = (float)((picture->rightward ? width : height) + stack);
}

static void set_size(const arrangement *state, frame *own, double width, double height) {
    own->width = (float)width;
    own->height = (float)height;
    size_vertex(state->picture, vertex_of(state, own->box), width, height, 0);
}

static bool is_minor(const fxl_edge *edge) {
    return edge->start != edge->from || (edge->style != FXL_EDGE_TENSOR && edge->style != FXL_EDGE_ADDED);
}

/* One path through the whole picture, so that it stays straight from group to group. */
static bool mark_main_path(arrangement *state) {
    fxl_picture *picture = state->picture;
    struct {
        uint32_t heft, came_by;
    } *best = fxl_arena_zeroed(&state->scratch, picture->boxes.count + 1, sizeof *best);
    uint32_t end = 0, most = 0;
    FXL_TRY(best);
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        uint32_t heft = best[edge->from].heft + picture->hefts.items[edge->from];
        if (is_minor(edge) || heft <= best[edge->to].heft) continue;
        best[edge->to].heft = heft;
        best[edge->to].came_by = i + 1;
        if (heft > most) end = edge->to;
        if (heft > most) most = heft;
    }
    for (; best[end].came_by; end = picture->edges.items[best[end].came_by - 1].from)
        picture->edges.items[best[end].came_by - 1].on_main_path = true;
    return true;
}

/* Most frames have a port or two at each end. Growing instead would leave as much garbage as there is use. */
static bool reserve_room(arrangement *state) {
    enum { PORTS = 4 };
    fxl_picture *picture = state->picture;
    struct {
        uint32_t boxes, links;
    } *counts = fxl_arena_zeroed(&state->arena, state->frame_count, sizeof *counts);
    FXL_TRY(counts);
    for (uint32_t i = 0; i < picture->boxes.count; i++)
        counts[frame_index(state, box_at(state, i)->parent)].boxes++;
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        uint32_t parent = box_at(state, picture->edges.items[i].to)->parent;
        counts[frame_index(state, parent)].links += !picture->edges.items[i].shares_stub;
    }
    for (uint32_t i = 0; i < state->frame_count; i++) {
        frame *own = &state->frames[i];
        FXL_TRY(FXL_RENEW(&state->arena, &own->dag.vertices, counts[i].boxes + PORTS) &&
                FXL_RENEW(&state->arena, &own->dag.links, counts[i].links + PORTS));
    }
    return FXL_RENEW(&state->arena, &state->hops, (size_t)picture->edges.count * 3 / 2);
}

static bool add_frames(arrangement *state) {
    uint32_t boxes = state->picture->hefts.count;
    FXL_TRY(state->frame_of = FXL_NEW(&state->arena, uint32_t, boxes));
    state->frame_count = 1;
    for (uint32_t i = 0; i < boxes; i++)
        if (box_at(state, i)->kind == FXL_BOX_OPEN) state->frame_of[i] = state->frame_count++;
    FXL_TRY(state->frames = FXL_NEW(&state->arena, frame, state->frame_count));
    /* Backwards, a frame's last box comes first, and all that it holds before itself. */
    for (uint32_t i = boxes; i--;) {
        frame *around = frame_of(state, box_at(state, i)->parent), *own = frame_of(state, i);
        uint32_t end = i + 1;
        if (box_at(state, i)->kind == FXL_BOX_OPEN) {
            own->box = i;
            if (own->end) end = own->end;
        }
        if (!around->end) around->end = end;
    }
    return reserve_room(state);
}

static bool add_vertices(arrangement *state) {
    fxl_picture *picture = state->picture;
    FXL_TRY(state->vertex_of = FXL_NEW(&state->arena, uint32_t, picture->boxes.count));
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = box_at(state, i);
        const fxl_card *card = fxl_box_card(picture, box);
        fxl_dag *dag = &frame_of(state, box->parent)->dag;
        fxl_vertex vertex = {.weight = box->kind == FXL_BOX_STUB ? 0 : picture->hefts.items[i],
                             .role = box->kind == FXL_BOX_OPEN ? FXL_VERTEX_FRAME : FXL_VERTEX_BOX};
        size_vertex(picture, &vertex, card->width, card->height,
                    fxl_box_is_stacked(picture, box) ? 2 * FXL_STACK_OFFSET : 0);
        state->vertex_of[i] = dag->vertices.count;
        FXL_TRY(FXL_PUSH(&state->arena, &dag->vertices, vertex));
    }
    return true;
}

static bool is_inner_port(terminal at) { return at.box != FXL_NONE && at.port != FXL_NONE; }

static bool add_link(arrangement *state, frame *in, terminal from, terminal to, const fxl_edge *edge,
                     uint32_t *index) {
    fxl_link link = {.from = from.box == FXL_NONE ? from.port : state->vertex_of[from.box],
                     .to = to.box == FXL_NONE ? to.port : state->vertex_of[to.box],
                     .net = in->passage.net,
                     .priority = is_minor(edge) ? FXL_LINK_MINOR : FXL_LINK_PLAIN};
    *index = in->dag.links.count;
    return FXL_PUSH(&state->arena, &in->dag.links, link) &&
           (!(is_inner_port(from) || is_inner_port(to)) ||
            FXL_PUSH(&state->arena, &in->ends, (link_ends){*index, from, to}));
}

static frame *enter_frame(const arrangement *state, uint32_t box, const fxl_edge *edge) {
    frame *in = frame_of(state, box);
    if (in->passage.producer != edge->start + 1)
        in->passage = (passage){edge->start + 1, in->dag.net_count++, FXL_NONE, FXL_NONE};
    return in;
}

static bool add_port(arrangement *state, frame *in, fxl_vertex_role role) {
    in->passage.port = in->dag.vertices.count;
    return FXL_PUSH(&state->arena, &in->dag.vertices, (fxl_vertex){.weight = 1, .role = role});
}

static bool add_hop(arrangement *state, frame *in, uint32_t link, const fxl_edge *edge, bool is_last) {
    if (edge->on_main_path) in->dag.links.items[link].priority = FXL_LINK_MAIN;
    return FXL_PUSH(&state->arena, &state->hops, (hop){(uint32_t)(in - state->frames), link, is_last});
}

/* Leads the edge from `*at`, which is in the frame `outer`, into `target` through the frames around that. */
static bool descend(arrangement *state, const fxl_edge *edge, uint32_t outer, uint32_t target, terminal *at) {
    uint32_t parent = box_at(state, target)->parent, link;
    if (parent != outer) FXL_TRY(descend(state, edge, outer, parent, at));
    frame *in = enter_frame(state, parent, edge);
    if (target == edge->to)
        return add_link(state, in, *at, (terminal){target, FXL_NONE}, edge, &link) &&
               add_hop(state, in, link, edge, true);
    frame *inner = enter_frame(state, target, edge);
    if (inner->passage.port == FXL_NONE) {
        FXL_TRY(add_port(state, inner, FXL_VERTEX_ENTRY));
        FXL_TRY(
            add_link(state, in, *at, (terminal){target, inner->passage.port}, edge, &inner->passage.link));
    }
    *at = (terminal){FXL_NONE, inner->passage.port};
    return add_hop(state, in, inner->passage.link, edge, false);
}

static bool frame_holds(const arrangement *state, uint32_t outer, uint32_t box) {
    return outer == FXL_NONE || (box > outer && box < frame_of(state, outer)->end);
}

static bool thread_edge(arrangement *state, const fxl_edge *edge) {
    terminal at = {edge->start, FXL_NONE};
    uint32_t outer = box_at(state, edge->start)->parent;
    for (; !frame_holds(state, outer, edge->to); outer = box_at(state, outer)->parent) {
        frame *in = enter_frame(state, outer, edge);
        if (in->passage.port == FXL_NONE) {
            FXL_TRY(add_port(state, in, FXL_VERTEX_EXIT));
            FXL_TRY(add_link(state, in, at, (terminal){FXL_NONE, in->passage.port}, edge, &in->passage.link));
        }
        FXL_TRY(add_hop(state, in, in->passage.link, edge, false));
        at = (terminal){outer, in->passage.port};
    }
    return descend(state, edge, outer, edge->to, &at);
}

/* Links that come first are drawn on the left, so an operator's first subgraph lies opposite its others. */
static bool is_first_branch(const fxl_picture *picture, const fxl_edge *edge) {
    return edge->style == FXL_EDGE_SUBGRAPH && (edge == picture->edges.items || edge[-1].to != edge->to);
}

/* Until the edges are routed, their routes start at hops. */
static bool thread_edges(arrangement *state) {
    fxl_picture *picture = state->picture;
    fxl_lists by_start;
    uint32_t count = picture->edges.count, first_hop = 0;
    FXL_TRY(picture->route_starts = FXL_NEW(&picture->drawing, uint32_t, (size_t)count + 1));
    if (!count) return true;
    FXL_TRY(fxl_lists_by_key(&state->scratch, &picture->edges.items->start, sizeof(fxl_edge), count,
                             picture->boxes.count, &by_start));
    /* First the first branches, of which a program without subgraphs has none. */
    for (uint32_t i = picture->outline.program->graphs.count > 1 ? 0 : count; i < 2 * count; i++) {
        uint32_t index = by_start.items[i < count ? i : i - count];
        const fxl_edge *edge = &picture->edges.items[index];
        if (is_first_branch(picture, edge) != (i < count)) continue;
        if (!edge->shares_stub) {
            first_hop = state->hops.count;
            FXL_TRY(thread_edge(state, edge));
        } else if (edge->on_main_path) {
            hop only = state->hops.items[first_hop];
            state->frames[only.frame].dag.links.items[only.link].priority = FXL_LINK_MAIN;
        }
        picture->route_starts[index] = first_hop;
    }
    return true;
}

static float port_offset(const arrangement *state, terminal at) {
    if (!is_inner_port(at)) return 0;
    const frame *inner = frame_of(state, at.box);
    return (float)(inner->inset.across + inner->placement->vertices[at.port].across -
                   vertex_of(state, at.box)->breadth / 2);
}

static bool place_frame(arrangement *state, frame *own) {
    fxl_picture *picture = state->picture;
    for (uint32_t i = 0; i < own->ends.count; i++) {
        const link_ends *ends = &own->ends.items[i];
        own->dag.links.items[ends->link].from_offset = port_offset(state, ends->from);
        own->dag.links.items[ends->link].to_offset = port_offset(state, ends->to);
    }
    fxl_arena_reset(&state->scratch);
    fxl_out bytes = fxl_out_to_memory(&state->scratch);
    fxl_out_bytes(&bytes, &own->dag.vertices.count, sizeof(uint32_t));
    fxl_out_bytes(&bytes, own->dag.vertices.items, own->dag.vertices.count * sizeof(fxl_vertex));
    fxl_out_bytes(&bytes, own->dag.links.items, own->dag.links.count * sizeof(fxl_link));
    FXL_TRY(bytes.status == FXL_OK);
    picture->used_bytes += bytes.length;
    if ((own->placement = fxl_text_map_get(&picture->placements, fxl_out_contents(&bytes)))) return true;

    fxl_placement *placement = FXL_NEW(&picture->memory, fxl_placement, 1);
    fxl_text key = {fxl_arena_copy(&picture->memory, bytes.data, bytes.length, 1), bytes.length};
    FXL_TRY(placement && key.data &&
            fxl_dag_place(state->task, &picture->memory, &state->scratch, &own->dag, placement));
    fxl_text_slot *slot = fxl_text_map_at(&picture->memory, &picture->placements, key);
    FXL_TRY(slot);
    slot->value = own->placement = placement;
    picture->remembered_bytes += key.length;
    return true;
}

/* Going down, edges enter through the header, so its labels keep to either side of them. */
static void size_frame(const arrangement *state, frame *own) {
    const fxl_card *card = fxl_box_card(state->picture, box_at(state, own->box));
    const fxl_placement *placement = own->placement;
    double first = INFINITY, last = -INFINITY, end_padding = PADDING;
    for (uint32_t v = 0; v < own->dag.vertices.count; v++) {
        if (own->dag.vertices.items[v].role == FXL_VERTEX_EXIT) end_padding = 2;
        if (own->dag.vertices.items[v].role != FXL_VERTEX_ENTRY) continue;
        first = fmin(first, placement->vertices[v].across);
        last = fmax(last, placement->vertices[v].across);
    }
    double least = 2 * ceil((card->width + card->right_width) / 2.0);
    if (state->picture->rightward) {
        double width = PADDING / 2.0 + placement->extent + end_padding;
        own->inset = (fxl_spot){HEADER + 6, PADDING / 2.0 + floor(fmax(0, least - width) / 2)};
        set_size(state, own, fmax(width, least), own->inset.across + placement->breadth + PADDING);
        return;
    }
    double left = ceil(fmax(PADDING, card->width - first));
    double width = 2 * ceil((left + fmax(placement->breadth + PADDING, last + card->right_width)) / 2);
    own->inset = (fxl_spot){left + floor(fmax(0, least - width) / 2), HEADER};
    set_size(state, own, fmax(width, least), HEADER + placement->extent + end_padding);
}

static bool place_boxes(const arrangement *state) {
    fxl_picture *picture = state->picture;
    const fxl_placement *whole = state->frames->placement;
    state->frames->origin = (fxl_spot){MARGIN, MARGIN};
    picture->width = (picture->rightward ? whole->extent : whole->breadth) + 2 * MARGIN;
    picture->height = (picture->rightward ? whole->breadth : whole->extent) + 2 * MARGIN;
    FXL_TRY(picture->rects = FXL_UNINITIALIZED(&picture->drawing, fxl_rect, picture->boxes.count));
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = box_at(state, i);
        const frame *in = frame_of(state, box->parent);
        frame *own = box->kind == FXL_BOX_OPEN ? frame_of(state, i) : NULL;
        float width = own ? own->width : fxl_box_card(picture, box)->width;
        float height = own ? own->height : fxl_box_card(picture, box)->height;
        fxl_spot corner = in->placement->vertices[state->vertex_of[i]];
        corner.across += in->origin.across - (picture->rightward ? height : width) / 2;
        corner.along += in->origin.along;
        picture->rects[i] =
            (fxl_rect){(float)(picture->rightward ? corner.along : corner.across),
                       (float)(picture->rightward ? corner.across : corner.along), width, height};
        if (own) own->origin = (fxl_spot){corner.across + own->inset.across, corner.along + own->inset.along};
    }
    return true;
}

/* Points are (across, along) until the edge is whole. One in the middle of a straight stretch is dropped. */
static bool add_point(fxl_picture *picture, uint32_t first, fxl_point point) {
    fxl_point *points = picture->points.items;
    uint32_t count = picture->points.count;
    if (count > first && points[count - 1].x == point.x) {
        if (points[count - 1].y == point.y) return true;
        if (count > first + 1 && points[count - 2].x == point.x) picture->points.count--;
    }
    return FXL_PUSH(&picture->drawing, &picture->points, point);
}

static bool route_edge(const arrangement *state, uint32_t edge) {
    fxl_picture *picture = state->picture;
    const hop *next = &state->hops.items[picture->route_starts[edge]];
    uint32_t first = picture->route_starts[edge] = picture->points.count;
    for (hop step = {0}; !step.is_last;) {
        step = *next++;
        const frame *in = &state->frames[step.frame];
        const uint32_t *range = in->placement->route_starts + step.link;
        for (uint32_t at = range[0]; at < range[1]; at++) {
            fxl_spot spot = in->placement->points[at];
            if (step.is_last && at + 1 == range[1]) spot.along -= FXL_ROUTE_LEAD;
            fxl_point point = {(float)(in->origin.across + spot.across),
                               (float)(in->origin.along + spot.along)};
            FXL_TRY(add_point(picture, first, point));
        }
    }
    for (uint32_t at = first; at < picture->points.count && picture->rightward; at++)
        picture->points.items[at] = (fxl_point){picture->points.items[at].y, picture->points.items[at].x};
    return true;
}

static bool arrange(arrangement *state) {
    fxl_picture *picture = state->picture;
    /* Each step takes over the memory of the last, which is still in the cache. */
    FXL_TRY(mark_main_path(state));
    fxl_arena_free(&state->scratch);
    FXL_TRY(fxl_picture_add_stubs(&state->scratch, picture));
    fxl_arena_free(&state->scratch);
    FXL_TRY(add_frames(state) && add_vertices(state) && thread_edges(state));
    for (uint32_t i = state->frame_count; i--;) {
        FXL_TRY(place_frame(state, &state->frames[i]));
        if (i) size_frame(state, &state->frames[i]);
    }
    FXL_TRY(place_boxes(state));
    FXL_TRY(FXL_RENEW(&picture->drawing, &picture->points, (size_t)picture->edges.count * 3));
    for (uint32_t i = 0; i < picture->edges.count; i++) FXL_TRY(route_edge(state, i));
    picture->route_starts[picture->edges.count] = picture->points.count;
    return true;
}

bool fxl_picture_arrange(fxl_task *task, fxl_picture *picture) {
    FXL_TRY(fxl_picture_gather(picture));
    if (picture->arranged) return true;
    if (picture->remembered_bytes > SPARE_BYTES + 3 * picture->used_bytes) fxl_picture_forget_cards(picture);
    picture->used_bytes = 0;
    arrangement state = {.task = task, .picture = picture};
    picture->gathered = picture->arranged = arrange(&state);
    fxl_arena_free(&state.arena);
    fxl_arena_free(&state.scratch);
    return picture->arranged;
}
