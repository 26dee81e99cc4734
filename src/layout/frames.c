/* Builds the graph of each frame, and threads the edges through them. */
#include "layout/frames.h"

static bool is_minor(const fxl_edge *edge) {
    return edge->start != edge->from || (edge->style != FXL_EDGE_TENSOR && edge->style != FXL_EDGE_ADDED);
}

/* One path through the whole picture, so that it stays straight from group to group. */
static bool mark_main_path(fxl_arrangement *state) {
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
static bool reserve_room(fxl_arrangement *state) {
    enum { PORTS = 4 };
    fxl_picture *picture = state->picture;
    struct {
        uint32_t boxes, links;
    } *counts = fxl_arena_zeroed(&state->arena, state->frame_count, sizeof *counts);
    FXL_TRY(counts);
    for (uint32_t i = 0; i < picture->boxes.count; i++)
        counts[fxl_frame_index(state, fxl_box_at(state, i)->parent)].boxes++;
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        uint32_t parent = fxl_box_at(state, picture->edges.items[i].to)->parent;
        counts[fxl_frame_index(state, parent)].links += !picture->edges.items[i].shares_stub;
    }
    for (uint32_t i = 0; i < state->frame_count; i++) {
        fxl_frame *own = &state->frames[i];
        FXL_TRY(FXL_RENEW(&state->arena, &own->dag.vertices, counts[i].boxes + PORTS) &&
                FXL_RENEW(&state->arena, &own->dag.links, counts[i].links + PORTS));
    }
    return FXL_RENEW(&state->arena, &state->hops, (size_t)picture->edges.count * 3 / 2);
}

static bool add_frames(fxl_arrangement *state) {
    uint32_t boxes = state->picture->hefts.count;
    FXL_TRY(state->frame_of = FXL_NEW(&state->arena, uint32_t, boxes));
    state->frame_count = 1;
    for (uint32_t i = 0; i < boxes; i++)
        if (fxl_box_at(state, i)->kind == FXL_BOX_OPEN) state->frame_of[i] = state->frame_count++;
    FXL_TRY(state->frames = FXL_NEW(&state->arena, fxl_frame, state->frame_count));
    /* Backwards, a frame's last box comes first, and all that it holds before itself. */
    for (uint32_t i = boxes; i--;) {
        fxl_frame *around = fxl_frame_of(state, fxl_box_at(state, i)->parent), *own = fxl_frame_of(state, i);
        uint32_t end = i + 1;
        if (fxl_box_at(state, i)->kind == FXL_BOX_OPEN) {
            own->box = i;
            if (own->end) end = own->end;
        }
        if (!around->end) around->end = end;
    }
    return reserve_room(state);
}

static bool add_vertices(fxl_arrangement *state) {
    fxl_picture *picture = state->picture;
    FXL_TRY(state->vertex_of = FXL_NEW(&state->arena, uint32_t, picture->boxes.count));
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = fxl_box_at(state, i);
        const fxl_card *card = fxl_box_card(picture, box);
        fxl_dag *dag = &fxl_frame_of(state, box->parent)->dag;
        fxl_vertex vertex = {.weight = box->kind == FXL_BOX_STUB ? 0 : picture->hefts.items[i],
                             .role = box->kind == FXL_BOX_OPEN ? FXL_VERTEX_FRAME : FXL_VERTEX_BOX};
        fxl_size_vertex(picture, &vertex, card->width, card->height,
                        fxl_box_is_stacked(picture, box) ? 2 * FXL_STACK_OFFSET : 0);
        state->vertex_of[i] = dag->vertices.count;
        FXL_TRY(FXL_PUSH(&state->arena, &dag->vertices, vertex));
    }
    return true;
}

static bool add_link(fxl_arrangement *state, fxl_frame *in, fxl_terminal from, fxl_terminal to,
                     const fxl_edge *edge, uint32_t *index) {
    fxl_link link = {.from = from.box == FXL_NONE ? from.port : state->vertex_of[from.box],
                     .to = to.box == FXL_NONE ? to.port : state->vertex_of[to.box],
                     .net = in->passage.net,
                     .priority = is_minor(edge) ? FXL_LINK_MINOR : FXL_LINK_PLAIN};
    *index = in->dag.links.count;
    return FXL_PUSH(&state->arena, &in->dag.links, link) &&
           (!(fxl_is_inner_port(from) || fxl_is_inner_port(to)) ||
            FXL_PUSH(&state->arena, &in->ends, (fxl_link_ends){*index, from, to}));
}

static fxl_frame *enter_frame(const fxl_arrangement *state, uint32_t box, const fxl_edge *edge) {
    fxl_frame *in = fxl_frame_of(state, box);
    if (in->passage.producer != edge->start + 1)
        in->passage = (fxl_passage){edge->start + 1, in->dag.net_count++, FXL_NONE, FXL_NONE};
    return in;
}

static bool add_port(fxl_arrangement *state, fxl_frame *in, fxl_vertex_role role) {
    in->passage.port = in->dag.vertices.count;
    return FXL_PUSH(&state->arena, &in->dag.vertices, (fxl_vertex){.weight = 1, .role = role});
}

static bool add_hop(fxl_arrangement *state, fxl_frame *in, uint32_t link, const fxl_edge *edge,
                    bool is_last) {
    if (edge->on_main_path) in->dag.links.items[link].priority = FXL_LINK_MAIN;
    return FXL_PUSH(&state->arena, &state->hops, (fxl_hop){(uint32_t)(in - state->frames), link, is_last});
}

/* Leads the edge from `*at`, which is in the frame `outer`, into `target` through the frames around that. */
static bool descend(fxl_arrangement *state, const fxl_edge *edge, uint32_t outer, uint32_t target,
                    fxl_terminal *at) {
    uint32_t parent = fxl_box_at(state, target)->parent, link;
    if (parent != outer) FXL_TRY(descend(state, edge, outer, parent, at));
    fxl_frame *in = enter_frame(state, parent, edge);
    if (target == edge->to)
        return add_link(state, in, *at, (fxl_terminal){target, FXL_NONE}, edge, &link) &&
               add_hop(state, in, link, edge, true);
    fxl_frame *inner = enter_frame(state, target, edge);
    if (inner->passage.port == FXL_NONE) {
        FXL_TRY(add_port(state, inner, FXL_VERTEX_ENTRY));
        FXL_TRY(add_link(state, in, *at, (fxl_terminal){target, inner->passage.port}, edge,
                         &inner->passage.link));
    }
    *at = (fxl_terminal){FXL_NONE, inner->passage.port};
    return add_hop(state, in, inner->passage.link, edge, false);
}

static bool frame_holds(const fxl_arrangement *state, uint32_t outer, uint32_t box) {
    return outer == FXL_NONE || (box > outer && box < fxl_frame_of(state, outer)->end);
}

static bool thread_edge(fxl_arrangement *state, const fxl_edge *edge) {
    fxl_terminal at = {edge->start, FXL_NONE};
    uint32_t outer = fxl_box_at(state, edge->start)->parent;
    for (; !frame_holds(state, outer, edge->to); outer = fxl_box_at(state, outer)->parent) {
        fxl_frame *in = enter_frame(state, outer, edge);
        if (in->passage.port == FXL_NONE) {
            FXL_TRY(add_port(state, in, FXL_VERTEX_EXIT));
            FXL_TRY(
                add_link(state, in, at, (fxl_terminal){FXL_NONE, in->passage.port}, edge, &in->passage.link));
        }
        FXL_TRY(add_hop(state, in, in->passage.link, edge, false));
        at = (fxl_terminal){outer, in->passage.port};
    }
    return descend(state, edge, outer, edge->to, &at);
}

/* Links that come first are drawn on the left, so an operator's first subgraph lies opposite its others. */
static bool is_first_branch(const fxl_picture *picture, const fxl_edge *edge) {
    return edge->style == FXL_EDGE_SUBGRAPH && (edge == picture->edges.items || edge[-1].to != edge->to);
}

static bool thread_edges(fxl_arrangement *state) {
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
        }
        picture->route_starts[index] = first_hop;
    }
    return true;
}

bool fxl_build_frames(fxl_arrangement *state) {
    /* Each step takes over the memory of the last, which is still in the cache. */
    FXL_TRY(mark_main_path(state));
    fxl_arena_free(&state->scratch);
    FXL_TRY(fxl_picture_add_stubs(&state->scratch, state->picture));
    fxl_arena_free(&state->scratch);
    return add_frames(state) && add_vertices(state) && thread_edges(state);
}
