/* The scene: with the palette, all that a front end needs to paint. */
#include <math.h>

#include "view/view.h"

enum { DIMMED = 1, MATCHED = 2, STACKED = 4, STUBBED = 8, SHARES_STUB = 16 };

/* What a column has a row for. */
enum { BOXES, EDGES, EDGES_AND_END, POINTS, CARDS_AND_END, TEXTS, STRINGS_AND_END, BYTES, ROW_KINDS };

/* A scene is measured, and then streamed column by column. */
typedef struct scene {
    const fxl_picture *picture;
    bool flags_only;
    uint32_t rows[ROW_KINDS];
    uint8_t *box_flags;
    uint32_t *card_numbers, *string_numbers; /* Of those in use, from one. */
    fxl_indices card_texts, string_starts;
    fxl_indices labels;
    fxl_out strings;
} scene;

static uint8_t flags_of_box(const fxl_picture *picture, const fxl_box *box) {
    uint8_t flags = picture->flags[box->item];
    uint8_t hit = box->kind == FXL_BOX_STUB   ? 0
                  : box->kind == FXL_BOX_OPEN ? FXL_FLAG_HIT
                                              : FXL_FLAG_HOLDS_HIT;
    return (picture->traced && !(flags & FXL_FLAG_TRACED) ? DIMMED : 0) | (flags & hit ? MATCHED : 0) |
           (fxl_box_is_stacked(picture, box) ? STACKED : 0);
}

static bool add_card(fxl_arena *scratch, scene *s, uint32_t index) {
    const fxl_card *card = &s->picture->cards.items[index];
    for (uint32_t label = card->first_label; label < card->first_label + card->label_count; label++) {
        fxl_name text = s->picture->labels.items[label].text;
        FXL_TRY(FXL_PUSH(scratch, &s->labels, label));
        if (s->string_numbers[text->id]) continue;
        s->string_numbers[text->id] = s->string_starts.count;
        fxl_out_name(&s->strings, text);
        FXL_TRY(FXL_PUSH(scratch, &s->string_starts, (uint32_t)s->strings.length));
    }
    s->card_numbers[index] = s->card_texts.count;
    return FXL_PUSH(scratch, &s->card_texts, s->labels.count);
}

static bool measure(fxl_arena *scratch, scene *s) {
    const fxl_picture *picture = s->picture;
    s->strings = fxl_out_to_memory(scratch);
    FXL_TRY(s->box_flags = FXL_NEW(scratch, uint8_t, picture->boxes.count));
    if (!s->flags_only) {
        FXL_TRY(s->string_numbers = FXL_NEW(scratch, uint32_t, picture->strings.count));
        FXL_TRY(s->card_numbers = FXL_NEW(scratch, uint32_t, picture->cards.count));
        FXL_TRY(FXL_PUSH(scratch, &s->card_texts, 0) && FXL_PUSH(scratch, &s->string_starts, 0));
    }
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        s->box_flags[i] = flags_of_box(picture, box);
        FXL_TRY(s->flags_only || s->card_numbers[box->card] || add_card(scratch, s, box->card));
    }
    const uint32_t rows[ROW_KINDS] = {
        picture->boxes.count, picture->edges.count, picture->edges.count + 1, picture->points.count,
        s->card_texts.count,  s->labels.count,      s->string_starts.count,   (uint32_t)s->strings.length};
    memcpy(s->rows, rows, sizeof rows);
    return s->strings.status == FXL_OK;
}

static fxl_rect bounds_of_edge(const fxl_picture *picture, uint32_t edge) {
    fxl_point low = picture->points.items[picture->route_starts[edge]], high = low;
    for (uint32_t at = picture->route_starts[edge] + 1; at < picture->route_starts[edge + 1]; at++) {
        fxl_point point = picture->points.items[at];
        low = (fxl_point){point.x < low.x ? point.x : low.x, point.y < low.y ? point.y : low.y};
        high = (fxl_point){point.x > high.x ? point.x : high.x, point.y > high.y ? point.y : high.y};
    }
    return (fxl_rect){low.x - FXL_ARROW_WIDTH, low.y - FXL_ARROW_WIDTH, high.x - low.x + 2 * FXL_ARROW_WIDTH,
                      high.y - low.y + 2 * FXL_ARROW_WIDTH};
}

static uint8_t flags_of_edge(const scene *s, const fxl_edge *edge) {
    return ((s->box_flags[edge->from] | s->box_flags[edge->to]) & DIMMED) |
           (edge->start != edge->from ? STUBBED : 0) | (edge->shares_stub ? SHARES_STUB : 0);
}

typedef struct edge_ends {
    uint32_t from, to;
} edge_ends;

/* Defines a function that gives the rows from `first` up to `end`: computed into `room`, or where they lie.
 */
#define COMPUTED(name, type, ...)                                                                            \
    static const void *name(const scene *s, uint32_t first, uint32_t end, void *room) {                      \
        for (uint32_t i = first; i < end; i++) ((type *)room)[i - first] = (__VA_ARGS__);                    \
        return room;                                                                                         \
    }
#define STORED(name, rows)                                                                                   \
    static const void *name(const scene *s, uint32_t first, uint32_t, void *) { return &(rows)[first]; }
#define BOX (s->picture->boxes.items[i])
#define EDGE (s->picture->edges.items[i])
#define LABEL (s->picture->labels.items[s->labels.items[i]])

STORED(box_rects, s->picture->rects)
COMPUTED(box_items, uint32_t, BOX.item)
COMPUTED(box_parents, uint32_t, BOX.parent)
COMPUTED(box_kinds, uint8_t, BOX.kind)
COMPUTED(box_styles, uint8_t, (uint8_t)fxl_box_style(s->picture, &BOX))
STORED(box_flags, s->box_flags)
COMPUTED(box_cards, uint32_t, s->card_numbers[BOX.card] - 1)
COMPUTED(edges_ends, edge_ends, (edge_ends){EDGE.from, EDGE.to})
COMPUTED(edge_bounds, fxl_rect, bounds_of_edge(s->picture, i))
COMPUTED(edge_styles, uint8_t, EDGE.style)
COMPUTED(edge_flags, uint8_t, flags_of_edge(s, &EDGE))
STORED(edge_points, s->picture->route_starts)
STORED(points, s->picture->points.items)
STORED(card_texts, s->card_texts.items)
COMPUTED(text_places, fxl_point, (fxl_point){LABEL.x, LABEL.y})
COMPUTED(text_widths, float, LABEL.width)
COMPUTED(text_fonts, uint8_t, (uint8_t)LABEL.font)
COMPUTED(text_strings, uint32_t, s->string_numbers[LABEL.text->id] - 1)
STORED(string_starts, s->string_starts.items)
STORED(strings, s->strings.data)

static const struct column {
    char name[13], type[4];
    uint8_t rows, width; /* Each row has `width` numbers. */
    const void *(*get)(const scene *s, uint32_t first, uint32_t end, void *room);
    bool holds_flags;
} columns[] = {
    {"boxRect", "f32", BOXES, 4, box_rects},
    {"boxItem", "u32", BOXES, 1, box_items},
    {"boxParent", "u32", BOXES, 1, box_parents},
    {"boxKind", "u8", BOXES, 1, box_kinds},
    {"boxStyle", "u8", BOXES, 1, box_styles},
    {"boxFlags", "u8", BOXES, 1, box_flags, true},
    {"boxCard", "u32", BOXES, 1, box_cards},
    {"edgeEnds", "u32", EDGES, 2, edges_ends},
    {"edgeBounds", "f32", EDGES, 4, edge_bounds},
    {"edgeStyle", "u8", EDGES, 1, edge_styles},
    {"edgeFlags", "u8", EDGES, 1, edge_flags, true},
    {"edgePoints", "u32", EDGES_AND_END, 1, edge_points},
    {"points", "f32", POINTS, 2, points},
    {"cardTexts", "u32", CARDS_AND_END, 1, card_texts},
    {"textAt", "f32", TEXTS, 2, text_places},
    {"textWidth", "f32", TEXTS, 1, text_widths},
    {"textFont", "u8", TEXTS, 1, text_fonts},
    {"textString", "u32", TEXTS, 1, text_strings},
    {"stringStarts", "u32", STRINGS_AND_END, 1, string_starts},
    {"strings", "u8", BYTES, 1, strings},
};

static bool is_sent(const scene *s, const struct column *column) {
    return !s->flags_only || column->holds_flags;
}

static uint32_t rows_of(const scene *s, const struct column *column) {
    return is_sent(s, column) ? s->rows[column->rows] : 0;
}

static size_t padded(size_t length) { return (length + 3) / 4 * 4; }

static void pad(fxl_out *out) { fxl_out_bytes(out, "   ", -fxl_out_position(out) % 4); }

static size_t row_bytes(const struct column *column) {
    return column->width * (size_t)(column->type[1] == '8' ? 1 : 4);
}

static size_t column_bytes(const scene *s, const struct column *column) {
    return padded(rows_of(s, column) * row_bytes(column));
}

/* The fewest items that make up what is isolated. */
static void write_kept(fxl_json_writer *json, const fxl_view *view, uint32_t group) {
    const fxl_indices *children = &fxl_item_at(&view->picture.outline, group)->children;
    for (uint32_t i = 0; i < children->count; i++) {
        uint32_t child = children->items[i];
        if (!(view->picture.flags[child] & FXL_FLAG_KEPT)) continue;
        if (fxl_picture_keeps_whole(&view->picture, child))
            fxl_json_name(json, view->keys[child]);
        else
            write_kept(json, view, child);
    }
}

static bool write_state(fxl_json_writer *json, fxl_view *view) {
    const fxl_picture *picture = &view->picture;
    fxl_json_open(json, '{');
    fxl_json_chars(fxl_json_key(json, "direction"), picture->rightward ? "right" : "down");
    fxl_json_key(json, "depth");
    if (picture->depth < FXL_DEPTH_ALL)
        fxl_json_int(json, picture->depth);
    else
        fxl_json_chars(json, picture->depth == FXL_DEPTH_ALL ? "all" : "auto");
    fxl_json_bool(fxl_json_key(json, "details"), picture->details);
    fxl_json_open(fxl_json_key(json, "toggled"), '[');
    for (uint32_t i = picture->outline.node_count; i < picture->outline.items.count; i++) {
        if (!(picture->flags[i] & FXL_FLAG_TOGGLED)) continue;
        FXL_TRY(fxl_view_name_items(view));
        fxl_json_name(json, view->keys[i]);
    }
    fxl_json_close(json, ']');
    fxl_json_open(fxl_json_key(json, "isolate"), '[');
    if (picture->isolated) {
        FXL_TRY(fxl_view_name_items(view));
        write_kept(json, view, picture->outline.node_count);
    }
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
    return true;
}

static void write_legend(fxl_json_writer *json, fxl_picture *picture) {
    uint64_t styles = fxl_legend_styles(picture);
    fxl_json_open(json, '{');
    fxl_json_chars(fxl_json_key(json, "title"), fxl_legend_title(picture));
    fxl_json_open(fxl_json_key(json, "entries"), '[');
    for (uint32_t style = 0; style < FXL_STYLE_COUNT; style++) {
        if (!(styles >> style & 1)) continue;
        fxl_json_open(json, '{');
        fxl_json_int(fxl_json_key(json, "style"), style);
        fxl_print_legend_label(&picture->printed, picture, style);
        fxl_json_printed(fxl_json_key(json, "label"), &picture->printed);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
}

static bool write_header(fxl_json_writer *json, fxl_view *view, const scene *s) {
    fxl_picture *picture = &view->picture;
    const fxl_outline *outline = &picture->outline;
    fxl_json_open(json, '{');
    fxl_json_int(fxl_json_key(json, "width"), (int64_t)ceil(picture->width));
    fxl_json_int(fxl_json_key(json, "height"), (int64_t)ceil(picture->height));
    fxl_json_int(fxl_json_key(json, "boxes"), picture->boxes.count);
    fxl_json_int(fxl_json_key(json, "edges"), picture->edges.count);
    fxl_json_int(fxl_json_key(json, "operators"),
                 fxl_item_at(outline, outline->node_count)->operators + outline->detail_count);
    fxl_json_int(fxl_json_key(json, "hidden"), outline->detail_count);
    fxl_json_int(fxl_json_key(json, "maxDepth"), picture->max_depth);
    FXL_TRY(write_state(fxl_json_key(json, "state"), view));
    if (!s->flags_only) write_legend(fxl_json_key(json, "legend"), picture);
    fxl_json_open(fxl_json_key(json, "columns"), '{');
    size_t offset = 0;
    for (const struct column *column = columns; column < columns + FXL_COUNT_OF(columns); column++) {
        if (!is_sent(s, column)) continue;
        fxl_json_open(fxl_json_key(json, column->name), '[');
        fxl_json_chars(json, column->type);
        fxl_json_int(json, (int64_t)offset);
        fxl_json_int(json, (int64_t)rows_of(s, column) * column->width);
        fxl_json_close(json, ']');
        offset += column_bytes(s, column);
    }
    fxl_json_close(json, '}');
    fxl_json_close(json, '}');
    return json->out->status == FXL_OK;
}

bool fxl_view_write_scene(fxl_task *task, fxl_view *view, fxl_out *out) {
    scene s = {&view->picture, fxl_option_flag(task, "flagsOnly")};
    fxl_out header = fxl_out_to_memory(&task->scratch);
    FXL_TRY(fxl_picture_arrange(task, &view->picture) && measure(&task->scratch, &s));
    FXL_TRY(write_header(&(fxl_json_writer){&header, false}, view, &s));
    uint32_t header_bytes = (uint32_t)padded(header.length);
    size_t size = sizeof header_bytes + header_bytes;
    for (const struct column *column = columns; column < columns + FXL_COUNT_OF(columns); column++)
        size += column_bytes(&s, column);
    void *room =
        fxl_arena_uninitialized(&task->scratch, size < FXL_SINK_BUFFER_SIZE ? size : FXL_SINK_BUFFER_SIZE);
    FXL_TRY(room);
    if (out->sink.expect) out->sink.expect(out->sink.user, size);
    fxl_out_bytes(out, &header_bytes, sizeof header_bytes);
    fxl_out_text(out, fxl_out_contents(&header));
    pad(out);
    for (const struct column *column = columns; column < columns + FXL_COUNT_OF(columns); column++) {
        uint32_t rows = rows_of(&s, column), step = (uint32_t)(FXL_SINK_BUFFER_SIZE / row_bytes(column));
        for (uint32_t first = 0, end; first < rows; first = end) {
            end = rows - first < step ? rows : first + step;
            fxl_out_bytes(out, column->get(&s, first, end, room), (end - first) * row_bytes(column));
        }
        pad(out);
    }
    return true;
}
