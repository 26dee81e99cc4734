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
    BOX_TEXTS,
    EDGE_ENDS,
    EDGE_BOUNDS,
    EDGE_STYLE,
    EDGE_FLAGS,
    EDGE_POINTS,
    POINTS,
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
    {"boxRect", "f32"},    {"boxItem", "u32"},      {"boxParent", "u32"}, {"boxKind", "u8"},
    {"boxStyle", "u8"},    {"boxFlags", "u8"},      {"boxTexts", "u32"},  {"edgeEnds", "u32"},
    {"edgeBounds", "f32"}, {"edgeStyle", "u8"},     {"edgeFlags", "u8"},  {"edgePoints", "u32"},
    {"points", "f32"},     {"textAt", "f32"},       {"textWidth", "f32"}, {"textFont", "u8"},
    {"textString", "u32"}, {"stringStarts", "u32"}, {"strings", "u8"},
};

static void put_index(fxl_out *column, size_t index) {
    fxl_out_bytes(column, &(uint32_t){(uint32_t)index}, 4);
}

static void put_rect(fxl_out *column, double x, double y, double width, double height) {
    float rect[] = {(float)x, (float)y, (float)width, (float)height};
    fxl_out_bytes(column, rect, sizeof rect);
}

static bool is_dimmed(const fxl_picture *picture, uint32_t box) {
    return picture->traced && !(picture->flags[picture->boxes.items[box].item] & FXL_FLAG_TRACED);
}

static void put_labels(const fxl_picture *picture, const fxl_box *box, uint32_t *numbers, fxl_out *to) {
    for (uint32_t i = 0; i < box->card.label_count; i++) {
        const fxl_label *label = fxl_box_label(picture, box, i);
        fxl_point place = fxl_label_place(box, label);
        if (!numbers[label->text->id]) {
            numbers[label->text->id] = (uint32_t)to[STRING_STARTS].length / 4;
            fxl_out_name(&to[STRINGS], label->text);
            put_index(&to[STRING_STARTS], to[STRINGS].length);
        }
        fxl_out_bytes(&to[TEXT_AT], &place, sizeof place);
        fxl_out_bytes(&to[TEXT_WIDTH], &label->width, sizeof label->width);
        fxl_out_char(&to[TEXT_FONT], (char)label->font);
        put_index(&to[TEXT_STRING], numbers[label->text->id] - 1);
    }
    put_index(&to[BOX_TEXTS], to[TEXT_FONT].length);
}

static void put_boxes(const fxl_picture *picture, uint32_t *string_numbers, fxl_out *to) {
    put_index(&to[BOX_TEXTS], 0);
    put_index(&to[STRING_STARTS], 0);
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        uint8_t hit = box->kind == FXL_BOX_STUB   ? 0
                      : box->kind == FXL_BOX_OPEN ? FXL_FLAG_HIT
                                                  : FXL_FLAG_HOLDS_HIT;
        put_rect(&to[BOX_RECT], box->x, box->y, box->width, box->height);
        put_index(&to[BOX_ITEM], box->item);
        put_index(&to[BOX_PARENT], box->parent);
        fxl_out_char(&to[BOX_KIND], (char)box->kind);
        fxl_out_char(&to[BOX_STYLE], (char)fxl_box_style(picture, box));
        fxl_out_char(&to[BOX_FLAGS], (char)((is_dimmed(picture, i) ? DIMMED : 0) |
                                            (picture->flags[box->item] & hit ? MATCHED : 0) |
                                            (fxl_box_is_stacked(picture, box) ? STACKED : 0)));
        put_labels(picture, box, string_numbers, to);
    }
}

static void put_edges(const fxl_picture *picture, fxl_out *to) {
    put_index(&to[EDGE_POINTS], 0);
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        fxl_point low = picture->points.items[edge->first_point], high = low;
        for (uint32_t at = edge->first_point; at < edge->end_point; at++) {
            fxl_point point = picture->points.items[at];
            low = (fxl_point){point.x < low.x ? point.x : low.x, point.y < low.y ? point.y : low.y};
            high = (fxl_point){point.x > high.x ? point.x : high.x, point.y > high.y ? point.y : high.y};
        }
        put_index(&to[EDGE_ENDS], edge->from);
        put_index(&to[EDGE_ENDS], edge->to);
        put_rect(&to[EDGE_BOUNDS], low.x - FXL_ARROW_WIDTH, low.y - FXL_ARROW_WIDTH,
                 high.x - low.x + 2 * FXL_ARROW_WIDTH, high.y - low.y + 2 * FXL_ARROW_WIDTH);
        fxl_out_char(&to[EDGE_STYLE], (char)edge->style);
        fxl_out_char(&to[EDGE_FLAGS],
                     (char)((is_dimmed(picture, edge->from) || is_dimmed(picture, edge->to) ? DIMMED : 0) |
                            (edge->start != edge->from ? STUBBED : 0)));
        put_index(&to[EDGE_POINTS], edge->end_point);
    }
    fxl_out_bytes(&to[POINTS], picture->points.items, picture->points.count * sizeof(fxl_point));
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

static size_t padded_length(const fxl_out *part) { return (part->length + 3) / 4 * 4; }

static bool write_header(fxl_json_writer *json, fxl_view *view, const fxl_out *filled) {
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
    write_legend(fxl_json_key(json, "legend"), picture);
    fxl_json_open(fxl_json_key(json, "columns"), '{');
    for (size_t i = 0, offset = 0; i < COLUMN_COUNT; offset += padded_length(&filled[i++])) {
        FXL_TRY(filled[i].status == FXL_OK);
        fxl_json_open(fxl_json_key(json, columns[i].name), '[');
        fxl_json_chars(json, columns[i].type);
        fxl_json_int(json, (int64_t)offset);
        fxl_json_int(json, (int64_t)filled[i].length / (columns[i].type[1] == '8' ? 1 : 4));
        fxl_json_close(json, ']');
    }
    fxl_json_close(json, '}');
    fxl_json_close(json, '}');
    return json->out->status == FXL_OK;
}

static void put_padded(fxl_out *out, const fxl_out *part) {
    fxl_out_text(out, fxl_out_contents(part));
    fxl_out_bytes(out, "   ", -part->length % 4);
}

bool fxl_view_write_scene(fxl_task *task, fxl_view *view, fxl_out *out) {
    fxl_picture *picture = &view->picture;
    FXL_TRY(fxl_picture_arrange(task, picture));
    fxl_out header = fxl_out_to_memory(&task->scratch), filled[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) filled[i] = header;
    uint32_t *string_numbers = FXL_NEW(&task->scratch, uint32_t, picture->strings.count);
    FXL_TRY(string_numbers);
    put_boxes(picture, string_numbers, filled);
    put_edges(picture, filled);
    FXL_TRY(write_header(&(fxl_json_writer){&header, false}, view, filled));
    /* In one piece, which the caller can keep without joining pieces in a second buffer. */
    size_t size = sizeof(uint32_t) + padded_length(&header);
    for (size_t i = 0; i < COLUMN_COUNT; i++) size += padded_length(&filled[i]);
    fxl_out whole = fxl_out_to_memory(&task->scratch);
    FXL_TRY(whole.data = fxl_arena_uninitialized(&task->scratch, whole.capacity = size + 1));
    put_index(&whole, padded_length(&header));
    put_padded(&whole, &header);
    for (size_t i = 0; i < COLUMN_COUNT; i++) put_padded(&whole, &filled[i]);
    fxl_out_text(out, fxl_out_contents(&whole));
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
