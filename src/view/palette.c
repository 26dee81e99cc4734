/* The palette as JSON. */
#include "view/view.h"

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
