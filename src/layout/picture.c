/* Which groups are open, and so which boxes and edges there are. */
#include "layout/picture.h"

/* The first view opens whole levels while it has at most this many boxes; a small program is shown in full.
 */
constexpr int OVERVIEW_BOXES = 22;
constexpr int SMALL_PROGRAM = 32;
/* Fewer boxes than this say too little, so the next level opens unless it is huge. */
constexpr int BARE_BOXES = 5;
constexpr int HUGE_LEVEL = 80;

static bool is_follower(const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index), *parent = fxl_item_at(outline, item->parent);
    if (parent->kind != FXL_ITEM_RUN) return false;
    return item->first != parent->first || fxl_item_at(outline, parent->parent)->kind == FXL_ITEM_RUN;
}

/* A run and its members are one level. */
static void number_levels(fxl_picture *picture, uint32_t group) {
    const fxl_item *item = fxl_item_at(&picture->outline, group);
    if (picture->levels[group] > picture->max_depth) picture->max_depth = picture->levels[group];
    for (uint32_t i = 0; i < item->children.count; i++) {
        uint32_t child = item->children.items[i],
                 level = picture->levels[group] + (item->kind != FXL_ITEM_RUN);
        if (child < picture->outline.node_count) continue;
        picture->levels[child] = level < UINT8_MAX ? level : UINT8_MAX;
        number_levels(picture, child);
    }
}

/* Short of `all`, an open run shows its first member open and the others folded. */
static void open_to(fxl_picture *picture, uint32_t depth) {
    const fxl_outline *outline = &picture->outline;
    for (uint32_t i = outline->node_count + 1; i < outline->items.count; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        bool in_run = fxl_item_at(outline, item->parent)->kind == FXL_ITEM_RUN;
        bool open =
            depth >= picture->max_depth || (in_run ? !is_follower(outline, i) : picture->levels[i] <= depth);
        picture->flags[i] &= ~(FXL_FLAG_OPEN_BY_DEPTH | FXL_FLAG_TOGGLED);
        if (open) picture->flags[i] |= FXL_FLAG_OPEN_BY_DEPTH;
    }
}

static uint32_t count_boxes(const fxl_picture *picture, uint32_t group, uint32_t limit) {
    const fxl_indices *children = &fxl_item_at(&picture->outline, group)->children;
    uint32_t count = 0;
    for (uint32_t i = 0; i < children->count && count <= limit; i++) {
        uint32_t child = children->items[i];
        if (fxl_item_at(&picture->outline, child)->detail) continue;
        count += fxl_picture_is_open(picture, child) ? count_boxes(picture, child, limit) : 1;
    }
    return count;
}

bool fxl_picture_exceeds(const fxl_picture *picture, uint32_t boxes) {
    return !picture->isolated && count_boxes(picture, picture->outline.node_count, boxes) > boxes;
}

static void open_overview(fxl_picture *picture) {
    const fxl_outline *outline = &picture->outline;
    uint32_t root = outline->node_count, operators = fxl_item_at(outline, root)->operators, depth = 0;
    open_to(picture, 0);
    for (uint32_t before = count_boxes(picture, root, HUGE_LEVEL);
         depth + outline->has_runs < picture->max_depth; depth++) {
        open_to(picture, depth + 1);
        uint32_t after = count_boxes(picture, root, HUGE_LEVEL);
        bool is_small = outline->order.count - outline->detail_count <= SMALL_PROGRAM;
        if (after > (before < BARE_BOXES ? HUGE_LEVEL : OVERVIEW_BOXES) && !is_small) break;
        before = after;
    }
    open_to(picture, depth);
    for (uint32_t i = root + 1; i < outline->items.count; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        bool is_wrapper = item->kind == FXL_ITEM_MODULE && item->operators > operators - operators / 4;
        bool shows_change = item->mark == FXL_CHANGED && !is_follower(outline, i);
        if (fxl_item_at(outline, root)->mark) picture->flags[i] &= ~FXL_FLAG_OPEN_BY_DEPTH;
        if (is_wrapper || shows_change) picture->flags[i] |= FXL_FLAG_OPEN_BY_DEPTH;
    }
}

void fxl_picture_set_depth(fxl_picture *picture, uint32_t depth) {
    picture->depth = depth;
    picture->gathered = false;
    if (depth == FXL_DEPTH_AUTO)
        open_overview(picture);
    else
        open_to(picture, depth);
}

void fxl_picture_set_open(fxl_picture *picture, uint32_t item, bool open) {
    if (item <= picture->outline.node_count || fxl_picture_is_open(picture, item) == open) return;
    picture->flags[item] ^= FXL_FLAG_TOGGLED;
    picture->gathered = false;
}

void fxl_picture_clear(fxl_picture *picture, uint8_t flags) {
    for (uint32_t i = 0; i < picture->outline.items.count; i++) picture->flags[i] &= ~flags;
}

void fxl_picture_raise(fxl_picture *picture, uint32_t item, uint8_t flag) {
    for (; item != FXL_NONE && !(picture->flags[item] & flag);
         item = fxl_item_at(&picture->outline, item)->parent)
        picture->flags[item] |= flag;
}

static bool read_depth(fxl_task *task, uint32_t *depth) {
    const char *text = fxl_option_text(task, "depth");
    int64_t number;
    if (!text) return true;
    if (!strcmp(text, "auto"))
        *depth = FXL_DEPTH_AUTO;
    else if (!strcmp(text, "all"))
        *depth = FXL_DEPTH_ALL;
    else if (fxl_text_to_int(fxl_text_of(text), &number) && number >= 0)
        *depth = number < FXL_DEPTH_ALL ? (uint32_t)number : FXL_DEPTH_ALL;
    else
        return fxl_fail(task, FXL_BAD_REQUEST, "depth must be a whole number, 'all' or 'auto', not '%.80s'",
                        text);
    return true;
}

bool fxl_picture_configure(fxl_task *task, fxl_picture *picture) {
    const char *direction = fxl_option_text(task, "direction");
    uint32_t depth = 0;
    if (direction && !fxl_text_among(fxl_text_of(direction), "down right"))
        return fxl_fail(task, FXL_BAD_REQUEST, "direction must be 'down' or 'right', not '%.80s'", direction);
    FXL_TRY(read_depth(task, &depth));
    if (direction) picture->rightward = *direction == 'r';
    if (fxl_option_text(task, "depth")) fxl_picture_set_depth(picture, depth);
    if (fxl_option_text(task, "details")) picture->details = fxl_option_flag(task, "details");
    picture->gathered = false;
    return true;
}

bool fxl_picture_start(fxl_task *task, fxl_picture *picture, const fxl_program *program,
                       fxl_outline_options options, uint32_t default_depth) {
    options.module = fxl_option_text(task, "module");
    options.flat = fxl_option_flag(task, "flat");
    picture->merged = options.marks != nullptr;
    picture->printed = picture->fitted = fxl_out_to_memory(&picture->arena);
    FXL_TRY(fxl_outline_build(task, &picture->arena, program, &options, &picture->outline));
    uint32_t count = picture->outline.items.count;
    FXL_TRY(picture->flags = FXL_NEW(&picture->arena, uint8_t, count));
    FXL_TRY(picture->levels = FXL_NEW(&picture->arena, uint8_t, count));
    FXL_TRY(picture->box_of = FXL_NEW(&picture->arena, uint32_t, count));
    number_levels(picture, picture->outline.node_count);
    picture->max_depth += picture->outline.has_runs;
    if (!fxl_option_text(task, "depth"))
        fxl_picture_set_depth(picture, options.flat ? FXL_DEPTH_ALL : default_depth);
    return fxl_picture_configure(task, picture);
}

void fxl_picture_free(fxl_picture *picture) {
    fxl_arena_free(&picture->arena);
    fxl_arena_free(&picture->memory);
    fxl_arena_free(&picture->strings.arena);
    fxl_arena_free(&picture->drawing);
}

bool fxl_picture_keeps_whole(const fxl_picture *picture, uint32_t index) {
    const fxl_outline *outline = &picture->outline;
    const fxl_item *item = fxl_item_at(outline, index);
    for (uint32_t at = item->first; at < item->end; at++) {
        uint32_t node = outline->order.items[at];
        FXL_TRY(picture->flags[node] & FXL_FLAG_KEPT || fxl_item_at(outline, node)->detail);
    }
    return picture->flags[index] & FXL_FLAG_KEPT;
}

/* The groups around all that is isolated are not drawn. */
static uint32_t outermost_group(const fxl_picture *picture) {
    for (uint32_t group = picture->outline.node_count;;) {
        const fxl_indices *children = &fxl_item_at(&picture->outline, group)->children;
        uint32_t kept = 0, inner = 0;
        for (uint32_t i = 0; i < children->count && picture->isolated; i++) {
            if (!(picture->flags[children->items[i]] & FXL_FLAG_KEPT)) continue;
            inner = children->items[i];
            kept++;
        }
        if (kept != 1 || fxl_picture_keeps_whole(picture, inner)) return group;
        group = inner;
    }
}

static_assert(FXL_BOX_OPERATOR == (int)FXL_ITEM_OPERATOR && FXL_BOX_INPUT == (int)FXL_ITEM_INPUT &&
              FXL_BOX_OUTPUT == (int)FXL_ITEM_OUTPUT);

static bool add_boxes(fxl_picture *picture, uint32_t group, uint32_t parent, uint16_t depth) {
    const fxl_outline *outline = &picture->outline;
    const fxl_indices *children = &fxl_item_at(outline, group)->children;
    for (uint32_t i = 0; i < children->count; i++) {
        uint32_t child = children->items[i], index = picture->boxes.count;
        const fxl_item *item = fxl_item_at(outline, child);
        if (!fxl_picture_admits(picture, child)) continue;
        bool open = fxl_picture_is_open(picture, child);
        fxl_box box = {.item = child, .parent = parent, .depth = depth, .family = item->family};
        box.kind = open ? FXL_BOX_OPEN : fxl_item_is_group(item) ? FXL_BOX_CLOSED : (fxl_box_kind)item->kind;
        FXL_TRY(FXL_PUSH(&picture->drawing, &picture->boxes, box) &&
                FXL_PUSH(&picture->drawing, &picture->hefts, item->heft));
        picture->box_of[child] = index;
        if (open) FXL_TRY(add_boxes(picture, child, index, depth + 1));
        for (uint32_t at = item->first; at < item->end && !open; at++)
            if (fxl_picture_admits(picture, outline->order.items[at]))
                picture->box_of[outline->order.items[at]] = index;
    }
    return true;
}

static fxl_edge_style style_of_flow(const fxl_outline *outline, uint32_t producer, uint32_t consumer) {
    const fxl_item *to = fxl_item_at(outline, consumer);
    uint32_t mark =
        outline->rewired.count ? fxl_map_get(&outline->rewired, fxl_flow_key(producer, consumer)) : FXL_NONE;
    fxl_edge_style own = mark == FXL_REMOVED || to->mark == FXL_REMOVED ? FXL_EDGE_REMOVED
                         : mark == FXL_ADDED || to->mark == FXL_ADDED   ? FXL_EDGE_ADDED
                         : to->detail                                   ? FXL_EDGE_SIZE
                                                                        : FXL_EDGE_TENSOR;
    return own > outline->outflows[producer] ? own : outline->outflows[producer];
}

/* All that flows from one box to another is one edge, which is plain if its flows differ. */
static bool add_edges(fxl_picture *picture) {
    const fxl_outline *outline = &picture->outline;
    size_t flows = outline->sources.starts[outline->node_count], boxes = picture->boxes.count;
    struct {
        uint32_t edge, to; /* The latest from a box. None leads to box 0. */
    } *latest = fxl_arena_zeroed(&picture->drawing, boxes, sizeof *latest);
    FXL_TRY(latest && FXL_RENEW(&picture->drawing, &picture->edges, flows < 2 * boxes ? flows : 2 * boxes));
    for (uint32_t at = 0; at < outline->order.count; at++) {
        uint32_t node = outline->order.items[at], to = picture->box_of[node];
        if (to == FXL_NONE) continue;
        FXL_EACH (source, outline->sources, node) {
            uint32_t from = picture->box_of[source];
            if (from >= to) continue;
            uint8_t style = style_of_flow(outline, source, node);
            if (latest[from].to == to) {
                fxl_edge *known = &picture->edges.items[latest[from].edge];
                if (known->style != style) known->style = FXL_EDGE_TENSOR;
                continue;
            }
            FXL_TRY(FXL_PUSH(&picture->drawing, &picture->edges, (fxl_edge){from, to, from, .style = style}));
            latest[from].edge = picture->edges.count - 1;
            latest[from].to = to;
        }
    }
    return true;
}

bool fxl_picture_gather(fxl_picture *picture) {
    if (picture->gathered) return true;
    picture->arranged = false;
    /* After a toggle there are about as many as before, stubs included. */
    size_t boxes = picture->boxes.count + picture->boxes.count / 16;
    fxl_arena_reset(&picture->drawing);
    memset(&picture->edges, 0, sizeof picture->edges);
    memset(&picture->points, 0, sizeof picture->points);
    memset(picture->box_of, 0xff, picture->outline.items.count * sizeof *picture->box_of);
    FXL_TRY(FXL_RENEW(&picture->drawing, &picture->boxes, boxes) &&
            FXL_RENEW(&picture->drawing, &picture->hefts, picture->hefts.count + picture->hefts.count / 16));
    FXL_TRY(add_boxes(picture, outermost_group(picture), FXL_NONE, 0) && add_edges(picture));
    fxl_picture_scale_heat(picture);
    return picture->gathered = true;
}
