/* A line that would run past hundreds of boxes tells nothing, and lanes for many such lines take quadratic
 * room. Such an edge starts at a small labelled box beside its consumer. */
#include "layout/picture.h"

constexpr int NEAR = 4;
constexpr int DISTANT = 20;
constexpr int FAR = 36;
/* A producer with this many distant consumers, one of them far, feeds all but the near ones through stubs. */
constexpr int HUB_CONSUMERS = 2;
/* On the main path it takes more, so that residual edges stay lines. */
constexpr int MAIN_HUB_CONSUMERS = 6;
/* The other edges get stubs, the longest first, until there are about this many lines beside each box. */
constexpr int LANES_PER_BOX = 10;
constexpr int FREE_LANES = 2000;
constexpr int MAX_STUBS_PER_BOX = 4;
/* Nobody follows a line past this many ranks, or tells more lines than this apart at one box. */
constexpr int MAX_LENGTH_BITS = 9;
constexpr int CROWD = 1000;

typedef struct reach {
    uint32_t depth, height, place; /* The longest paths to it and from it, and its number in order. */
    uint32_t consumers : 10, producers : 10, distant : 10; /* Counted up to just past CROWD. */
    uint32_t goes_far : 1, on_main_path : 1;
} reach;

/* About how many ranks it spans. Paths alone overstate that for a side chain, and order for parallel work.
 */
static uint32_t length_of(const reach *boxes, const fxl_edge *edge) {
    uint32_t by_depth = boxes[edge->to].depth - boxes[edge->from].depth;
    uint32_t by_height = boxes[edge->from].height - boxes[edge->to].height;
    if (by_height > by_depth) by_depth = by_height;
    uint32_t by_place = boxes[edge->to].place - boxes[edge->from].place;
    return by_depth < by_place ? by_depth : by_place;
}

static bool meets_hub(const reach *boxes, const fxl_edge *edge) {
    const reach *from = &boxes[edge->from], *to = &boxes[edge->to];
    bool is_hub =
        from->distant >= (from->on_main_path ? MAIN_HUB_CONSUMERS : HUB_CONSUMERS) && from->goes_far;
    bool is_crowded = from->consumers > CROWD || to->producers > CROWD;
    return (is_hub || is_crowded) && to->place - from->place > NEAR;
}

static void measure(const fxl_picture *picture, reach *boxes) {
    for (uint32_t i = 1; i < picture->boxes.count; i++)
        boxes[i].place = boxes[i - 1].place + (picture->boxes.items[i].kind != FXL_BOX_OPEN);
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        if (boxes[edge->to].depth <= boxes[edge->from].depth)
            boxes[edge->to].depth = boxes[edge->from].depth + 1;
        edge = &picture->edges.items[picture->edges.count - 1 - i];
        if (boxes[edge->from].height <= boxes[edge->to].height)
            boxes[edge->from].height = boxes[edge->to].height + 1;
    }
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        reach *from = &boxes[edge->from], *to = &boxes[edge->to];
        from->distant += from->distant <= CROWD && to->place - from->place > DISTANT;
        from->consumers += from->consumers <= CROWD;
        to->producers += to->producers <= CROWD;
        from->on_main_path |= edge->on_main_path;
        from->goes_far |= length_of(boxes, edge) > FAR;
    }
}

/* Gives each edge's length, or FXL_NONE at a hub, and the length of the longest that stays a line. */
static uint32_t find_lengths(const fxl_picture *picture, const reach *boxes, uint32_t *lengths) {
    uint64_t lanes[32] = {0}, total = 0;
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        uint32_t length = lengths[i] = meets_hub(boxes, edge) ? FXL_NONE : length_of(boxes, edge);
        if (length != FXL_NONE) lanes[31 - __builtin_clz(length | 1)] += length - 1;
    }
    for (uint32_t bits = 0; bits < MAX_LENGTH_BITS; bits++) {
        total += lanes[bits];
        if (bits >= 3 && total > (uint64_t)picture->boxes.count * LANES_PER_BOX + FREE_LANES)
            return (1u << bits) - 1;
    }
    return (1u << MAX_LENGTH_BITS) - 1;
}

bool fxl_picture_add_stubs(fxl_arena *scratch, fxl_picture *picture) {
    reach *boxes = FXL_NEW(scratch, reach, picture->boxes.count);
    uint32_t *lengths = FXL_NEW(scratch, uint32_t, picture->edges.count);
    FXL_TRY(boxes && lengths);
    measure(picture, boxes);
    uint32_t longest = find_lengths(picture, boxes, lengths), consumer = FXL_NONE, stubs = 0, far = 0;
    for (uint32_t i = 0; i < picture->edges.count; i++) far += lengths[i] > longest;
    uint32_t *more = FXL_NEW(scratch, uint32_t, (size_t)picture->boxes.count + far);
    FXL_TRY(more);
    fxl_edge *owner = picture->edges.items; /* The first edge from the latest stub. */
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        fxl_edge *edge = &picture->edges.items[i];
        if (lengths[i] <= longest) continue;
        stubs = edge->to == consumer ? stubs + 1 : 1;
        consumer = edge->to;
        edge->shares_stub = stubs > MAX_STUBS_PER_BOX;
        fxl_box stub = {.item = picture->boxes.items[edge->from].item,
                        .parent = picture->boxes.items[consumer].parent,
                        .kind = FXL_BOX_STUB};
        if (!edge->shares_stub) FXL_TRY(FXL_PUSH(&picture->drawing, &picture->boxes, stub));
        owner = edge->shares_stub ? owner : edge;
        owner->on_main_path |= edge->on_main_path;
        edge->start = picture->boxes.count - 1;
        more[edge->start] += edge->shares_stub;
        more[edge->from]++;
    }
    for (uint32_t i = 0; i < picture->boxes.count; i++)
        FXL_TRY(fxl_picture_write_card(picture, &picture->boxes.items[i], more[i]));
    return true;
}
