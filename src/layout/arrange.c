/* Lays out each frame on its own, from the inside out. Frames with the same contents share one layout. */
#include <math.h>

#include "layout/frames.h"

constexpr int MARGIN = 16;
constexpr int PADDING = 14;
constexpr int HEADER = 24;
/* Old layouts are forgotten when they outweigh those in use by this much. */
constexpr uint32_t SPARE_BYTES = 8u << 20;

static void set_size(const fxl_arrangement *state, fxl_frame *own, double width, double height) {
    own->width = (float)width;
    own->height = (float)height;
    fxl_size_vertex(state->picture, fxl_vertex_of(state, own->box), width, height, 0);
}

static float port_offset(const fxl_arrangement *state, fxl_terminal at) {
    if (!fxl_is_inner_port(at)) return 0;
    const fxl_frame *inner = fxl_frame_of(state, at.box);
    return (float)(inner->inset.across + inner->placement->vertices[at.port].across -
                   fxl_vertex_of(state, at.box)->breadth / 2);
}

static bool place_frame(fxl_arrangement *state, fxl_frame *own) {
    fxl_picture *picture = state->picture;
    for (uint32_t i = 0; i < own->ends.count; i++) {
        const fxl_link_ends *ends = &own->ends.items[i];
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
static void size_frame(const fxl_arrangement *state, fxl_frame *own) {
    const fxl_card *card = fxl_box_card(state->picture, fxl_box_at(state, own->box));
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

static bool place_boxes(const fxl_arrangement *state) {
    fxl_picture *picture = state->picture;
    const fxl_placement *whole = state->frames->placement;
    state->frames->origin = (fxl_spot){MARGIN, MARGIN};
    picture->width = (picture->rightward ? whole->extent : whole->breadth) + 2 * MARGIN;
    picture->height = (picture->rightward ? whole->breadth : whole->extent) + 2 * MARGIN;
    FXL_TRY(picture->rects = FXL_UNINITIALIZED(&picture->drawing, fxl_rect, picture->boxes.count));
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = fxl_box_at(state, i);
        const fxl_frame *in = fxl_frame_of(state, box->parent);
        fxl_frame *own = box->kind == FXL_BOX_OPEN ? fxl_frame_of(state, i) : nullptr;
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

static bool route_edge(const fxl_arrangement *state, uint32_t edge) {
    fxl_picture *picture = state->picture;
    const fxl_hop *next = &state->hops.items[picture->route_starts[edge]];
    uint32_t first = picture->route_starts[edge] = picture->points.count;
    for (fxl_hop step = {0}; !step.is_last;) {
        step = *next++;
        const fxl_frame *in = &state->frames[step.frame];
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

static bool arrange(fxl_arrangement *state) {
    fxl_picture *picture = state->picture;
    FXL_TRY(fxl_build_frames(state));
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
    fxl_arrangement state = {.task = task, .picture = picture};
    picture->gathered = picture->arranged = arrange(&state);
    fxl_arena_free(&state.arena);
    fxl_arena_free(&state.scratch);
    return picture->arranged;
}
