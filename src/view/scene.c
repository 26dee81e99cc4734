/* The scene and the palette: all that a front end needs to paint. */
#include <math.h>

#include "view/view.h"

enum { DIMMED = 1, MATCHED = 2, STACKED = 4, STUBBED = 8 };

enum {
    BOX_RECT,
    BOX_ITEM,
    BOX_PARENT,
    BOX_KIND,
    BOX_STYLE,
    BOX_FLAGS,
    BOX_CARD,
    EDGE_ENDS,
    EDGE_BOUNDS,
    EDGE_STYLE,
    EDGE_FLAGS,
    EDGE_POINTS,
    POINTS,
    CARD_TEXTS,
    TEXT_AT,
    TEXT_WIDTH,
    TEXT_FONT,
    TEXT_STRING,
    STRING_STARTS,
    STRINGS,
    COLUMN_COUNT
};

static const struct {
    char name[13], type[4];
} columns[COLUMN_COUNT] = {
    {"boxRect", "f32"},    {"boxItem", "u32"},    {"boxParent", "u32"},    {"boxKind", "u8"},
    {"boxStyle", "u8"},    {"boxFlags", "u8"},    {"boxCard", "u32"},      {"edgeEnds", "u32"},
    {"edgeBounds", "f32"}, {"edgeStyle", "u8"},   {"edgeFlags", "u8"},     {"edgePoints", "u32"},
    {"points", "f32"},     {"cardTexts", "u32"},  {"textAt", "f32"},       {"textWidth", "f32"},
    {"textFont", "u8"},    {"textString", "u32"}, {"stringStarts", "u32"}, {"strings", "u8"},
};

/* The scene is measured first, and then written in one piece, which the caller can keep as it is. */
typedef struct scene {
    const fxl_picture *picture;
    bool flags_only;
    uint32_t *card_numbers, *string_numbers; /* Of those in use, from one. */
    fxl_indices cards;
    fxl_names strings;
    size_t counts[COLUMN_COUNT];
    void *columns[COLUMN_COUNT];
} scene;

typedef struct rect {
    float x, y, width, height;
} rect;

#define COLUMN(s, type, column) ((type *)(s)->columns[column])

static size_t padded(size_t length) { return (length + 3) / 4 * 4; }

static size_t column_bytes(const scene *s, size_t column) {
    return padded(s->counts[column] * (columns[column].type[1] == '8' ? 1 : 4));
}

static bool measure(fxl_arena *scratch, scene *s) {
    const fxl_picture *picture = s->picture;
    size_t boxes = picture->boxes.count, edges = picture->edges.count, texts = 0, bytes = 0;
    if (s->flags_only) {
        s->counts[BOX_FLAGS] = boxes;
        s->counts[EDGE_FLAGS] = edges;
        return true;
    }
    FXL_TRY(s->string_numbers = FXL_NEW(scratch, uint32_t, picture->strings.count));
    FXL_TRY(s->card_numbers = FXL_NEW(scratch, uint32_t, picture->cards.count));
    for (uint32_t i = 0; i < boxes; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        if (s->card_numbers[box->card]) continue;
        FXL_TRY(FXL_PUSH(scratch, &s->cards, box->card));
        s->card_numbers[box->card] = s->cards.count;
        for (uint32_t j = 0; j < fxl_box_card(picture, box)->label_count; j++, texts++) {
            fxl_name text = fxl_box_label(picture, box, j)->text;
            if (s->string_numbers[text->id]) continue;
            FXL_TRY(FXL_PUSH(scratch, &s->strings, text));
            s->string_numbers[text->id] = s->strings.count;
            bytes += text->length;
        }
    }
    /* clang-format off */
    const size_t counts[COLUMN_COUNT] = {
        4 * boxes, boxes, boxes, boxes, boxes, boxes, boxes,
        2 * edges, 4 * edges, edges, edges, edges + 1, 2 * (size_t)picture->points.count,
        (size_t)s->cards.count + 1, 2 * texts, texts, texts, texts, (size_t)s->strings.count + 1, bytes,
    };
    /* clang-format on */
    memcpy(s->counts, counts, sizeof counts);
    return true;
}

static bool is_dimmed(const fxl_picture *picture, uint32_t item) {
    return picture->traced && !(picture->flags[item] & FXL_FLAG_TRACED);
}

static void put_flags(const scene *s) {
    const fxl_picture *picture = s->picture;
    uint8_t *box_flags = s->columns[BOX_FLAGS];
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        uint8_t hit = box->kind == FXL_BOX_STUB   ? 0
                      : box->kind == FXL_BOX_OPEN ? FXL_FLAG_HIT
                                                  : FXL_FLAG_HOLDS_HIT;
        box_flags[i] = (is_dimmed(picture, box->item) ? DIMMED : 0) |
                       (picture->flags[box->item] & hit ? MATCHED : 0) |
                       (fxl_box_is_stacked(picture, box) ? STACKED : 0);
    }
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        COLUMN(s, uint8_t, EDGE_FLAGS)
        [i] = ((box_flags[edge->from] | box_flags[edge->to]) & DIMMED) |
              (edge->start != edge->from ? STUBBED : 0);
    }
}

static void put_cards(const scene *s) {
    uint32_t *starts = s->columns[CARD_TEXTS], text = starts[0] = 0;
    for (uint32_t i = 0; i < s->cards.count; starts[++i] = text) {
        const fxl_card *card = &s->picture->cards.items[s->cards.items[i]];
        for (uint32_t j = 0; j < card->label_count; j++, text++) {
            const fxl_label *label = &s->picture->labels.items[card->first_label + j];
            COLUMN(s, fxl_point, TEXT_AT)[text] = (fxl_point){label->x, label->y};
            COLUMN(s, float, TEXT_WIDTH)[text] = label->width;
            COLUMN(s, uint8_t, TEXT_FONT)[text] = (uint8_t)label->font;
            COLUMN(s, uint32_t, TEXT_STRING)[text] = s->string_numbers[label->text->id] - 1;
        }
    }
}

static void put_boxes(const scene *s) {
    const fxl_picture *picture = s->picture;
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        COLUMN(s, rect, BOX_RECT)[i] = (rect){box->x, box->y, box->width, box->height};
        COLUMN(s, uint32_t, BOX_ITEM)[i] = box->item;
        COLUMN(s, uint32_t, BOX_PARENT)[i] = box->parent;
        COLUMN(s, uint8_t, BOX_KIND)[i] = box->kind;
        COLUMN(s, uint8_t, BOX_STYLE)[i] = (uint8_t)fxl_box_style(picture, box);
        COLUMN(s, uint32_t, BOX_CARD)[i] = s->card_numbers[box->card] - 1;
    }
}

static void put_strings(const scene *s) {
    uint32_t *starts = s->columns[STRING_STARTS];
    starts[0] = 0;
    for (uint32_t i = 0; i < s->strings.count; i++) {
        memcpy(COLUMN(s, char, STRINGS) + starts[i], s->strings.items[i]->text, s->strings.items[i]->length);
        starts[i + 1] = starts[i] + s->strings.items[i]->length;
    }
}

static void put_edges(const scene *s) {
    const fxl_picture *picture = s->picture;
    COLUMN(s, uint32_t, EDGE_POINTS)[0] = 0;
    for (size_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        fxl_point low = picture->points.items[edge->first_point], high = low;
        for (uint32_t at = edge->first_point; at < edge->end_point; at++) {
            fxl_point point = COLUMN(s, fxl_point, POINTS)[at] = picture->points.items[at];
            low = (fxl_point){point.x < low.x ? point.x : low.x, point.y < low.y ? point.y : low.y};
            high = (fxl_point){point.x > high.x ? point.x : high.x, point.y > high.y ? point.y : high.y};
        }
        COLUMN(s, uint32_t, EDGE_ENDS)[2 * i] = edge->from;
        COLUMN(s, uint32_t, EDGE_ENDS)[2 * i + 1] = edge->to;
        COLUMN(s, rect, EDGE_BOUNDS)
        [i] = (rect){low.x - FXL_ARROW_WIDTH, low.y - FXL_ARROW_WIDTH, high.x - low.x + 2 * FXL_ARROW_WIDTH,
                     high.y - low.y + 2 * FXL_ARROW_WIDTH};
        COLUMN(s, uint8_t, EDGE_STYLE)[i] = edge->style;
        COLUMN(s, uint32_t, EDGE_POINTS)[i + 1] = edge->end_point;
    }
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
    for (size_t i = 0, offset = 0; i < COLUMN_COUNT; offset += column_bytes(s, i++)) {
        if (s->flags_only && i != BOX_FLAGS && i != EDGE_FLAGS) continue;
        fxl_json_open(fxl_json_key(json, columns[i].name), '[');
        fxl_json_chars(json, columns[i].type);
        fxl_json_int(json, (int64_t)offset);
        fxl_json_int(json, (int64_t)s->counts[i]);
        fxl_json_close(json, ']');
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
    for (size_t i = 0; i < COLUMN_COUNT; i++) size += column_bytes(&s, i);
    char *whole = fxl_arena_uninitialized(&task->scratch, size);
    FXL_TRY(whole);
    char *end = whole + sizeof header_bytes + header_bytes;
    /* Each part is padded with spaces, which are written first. */
    memset(end - 4, ' ', 4);
    memcpy(whole, &header_bytes, sizeof header_bytes);
    memcpy(whole + sizeof header_bytes, header.data, header.length);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        s.columns[i] = end;
        end += column_bytes(&s, i);
        if (s.counts[i]) memset(end - 4, ' ', 4);
    }
    put_flags(&s);
    if (!s.flags_only) {
        put_boxes(&s);
        put_cards(&s);
        put_strings(&s);
        put_edges(&s);
    }
    fxl_out_bytes(out, whole, size);
    return true;
}

/* Writes a member for each of the space-separated names. */
static void write_colours(fxl_json_writer *json, const char *names, const uint32_t *colours) {
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        fxl_json_begin_value(fxl_json_plain_key(json, (fxl_text){names, length}));
        fxl_out_char(json->out, '"');
        fxl_print_colour(json->out, *colours++);
        fxl_out_char(json->out, '"');
    }
}

static void open_named(fxl_json_writer *json, const char *name) {
    fxl_json_open(json, '{');
    fxl_json_chars(fxl_json_key(json, "name"), name);
}

static void write_styles(fxl_json_writer *json) {
    fxl_json_open(fxl_json_key(json, "styles"), '[');
    for (uint32_t style = 0; style < FXL_STYLE_COUNT; style++) {
        open_named(json, fxl_style_name(style));
        for (int dark = 0; dark < 2; dark++) {
            fxl_paint paint = fxl_style_paint(style, dark);
            fxl_json_open(fxl_json_key(json, dark ? "dark" : "light"), '{');
            write_colours(json, "fill stroke title detail",
                          (uint32_t[]){paint.fill, paint.stroke, paint.title, paint.detail});
            fxl_json_close(json, '}');
        }
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    fxl_json_open(fxl_json_key(json, "edges"), '[');
    for (const fxl_edge_pen *pen = fxl_edge_pens; pen < fxl_edge_pens + FXL_EDGE_STYLE_COUNT; pen++) {
        open_named(json, pen->name);
        fxl_json_float(fxl_json_key(json, "width"), FXL_EDGE_WIDTH);
        fxl_json_open(fxl_json_key(json, "dash"), '[');
        for (int i = 0; i < 2 && pen->dash; i++) fxl_json_int(json, pen->dash);
        fxl_json_close(json, ']');
        write_colours(json, "light dark", pen->colours);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static void write_fonts(fxl_json_writer *json) {
    static const char alignments[][7] = {"left", "center", "right"};
    fxl_json_open(fxl_json_key(json, "fonts"), '[');
    for (uint32_t font = 0; font < FXL_FONT_COUNT; font++) {
        const fxl_typeface *face = &fxl_typefaces[font];
        fxl_json_open(json, '{');
        fxl_json_chars(fxl_json_key(json, "family"), fxl_font_family(font));
        fxl_json_int(fxl_json_key(json, "size"), face->size);
        fxl_json_int(fxl_json_key(json, "weight"), face->bold ? 700 : 400);
        fxl_json_chars(fxl_json_key(json, "align"), alignments[face->align]);
        fxl_json_chars(fxl_json_key(json, "ink"), face->title_ink ? "title" : "detail");
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

void fxl_write_palette(fxl_json_writer *json) {
    fxl_json_open(json, '{');
    fxl_json_open(fxl_json_key(json, "kinds"), '[');
    for (uint32_t kind = 0; kind < FXL_BOX_KIND_COUNT; kind++) {
        open_named(json, fxl_box_shapes[kind].name);
        fxl_json_int(fxl_json_key(json, "radius"), fxl_box_shapes[kind].radius);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    write_styles(json);
    write_fonts(json);
    for (int dark = 0; dark < 2; dark++) {
        const fxl_theme *theme = &fxl_themes[dark];
        fxl_json_open(fxl_json_key(json, dark ? "dark" : "light"), '{');
        write_colours(json, "background text accent match",
                      (uint32_t[]){theme->background, theme->text, theme->accent, theme->match});
        fxl_json_close(json, '}');
    }
    fxl_json_open(fxl_json_key(json, "arrow"), '{');
    fxl_json_int(fxl_json_key(json, "length"), FXL_ROUTE_LEAD);
    fxl_json_int(fxl_json_key(json, "width"), FXL_ARROW_WIDTH);
    fxl_json_close(json, '}');
    fxl_json_int(fxl_json_key(json, "stackOffset"), FXL_STACK_OFFSET);
    fxl_json_float(fxl_json_key(json, "dimmed"), 0.25);
    fxl_json_close(json, '}');
}
