/* The viewer's picture as SVG, painted as docs/view-protocol.md says, with its legend below it. */
#include <math.h>

#include "base/visible.h"
#include "write/drawings/drawing.h"

constexpr int LEGEND_MARGIN = 16;
constexpr int LEGEND_ROW = 18;
constexpr int LEGEND_SWATCH = 10;
constexpr int MIN_WIDTH = 280;

static void write_number(fxl_out *out, const char *prefix, double value) {
    int64_t tenths = (int64_t)floor(fabs(value) * 10 + 0.5);
    fxl_out_chars(out, prefix);
    if (value < 0) fxl_out_char(out, '-');
    fxl_out_int(out, tenths / 10);
    if (tenths % 10) fxl_write_numbered(out, ".", (uint32_t)(tenths % 10));
}

static void write_pair(fxl_out *out, const char *prefix, double x, double y) {
    write_number(out, prefix, x);
    write_number(out, " ", y);
}

static void write_colours(fxl_out *out, const char *scope, uint64_t styles, bool dark) {
    fxl_out_chars(out, scope);
    fxl_write_coloured(out, " .ground{fill:", fxl_themes[dark].background);
    fxl_out_chars(out, "}\n");
    for (uint32_t style = 0; style < FXL_STYLE_COUNT; style++) {
        fxl_paint paint = fxl_style_paint(style, dark);
        if (!(styles >> style & 1)) continue;
        fxl_out_format(
            out, "%s .s%u rect{fill:#%06x;stroke:#%06x}%s .s%u text{fill:#%06x}%s .s%u text.t{fill:#%06x}\n",
            scope, style, paint.fill, paint.stroke, scope, style, paint.detail, scope, style, paint.title);
    }
    for (uint32_t style = 0; style < FXL_EDGE_STYLE_COUNT; style++) {
        uint32_t colour = fxl_edge_pens[style].colours[dark];
        fxl_out_format(out, "%s .e%u{stroke:#%06x}%s .a%u{fill:#%06x}\n", scope, style, colour, scope, style,
                       colour);
    }
}

/* The rules are scoped by theme, so that pictures can be pasted into one page. */
static void write_style_sheet(fxl_out *out, const fxl_picture *picture, const char *theme) {
    static const char anchors[][7] = {"start", "middle", "end"};
    char scope[16] = ".fxlens-";
    memcpy(scope + strlen(scope), theme, strlen(theme));
    uint64_t styles = (uint64_t)1 << FXL_STYLE_PLAIN;
    for (uint32_t i = 0; i < picture->boxes.count; i++)
        styles |= (uint64_t)1 << fxl_box_style(picture, &picture->boxes.items[i]);
    fxl_out_chars(out, "<style>\n");
    for (uint32_t font = 0; font < FXL_FONT_COUNT; font++) {
        const fxl_typeface *face = &fxl_typefaces[font];
        fxl_out_format(out, "%s .f%u{font-family:%s;font-size:%dpx;font-weight:%d;text-anchor:%s}\n", scope,
                       font, fxl_font_family(font), face->size, face->bold ? 700 : 400, anchors[face->align]);
    }
    write_colours(out, scope, styles, !strcmp(theme, "dark"));
    if (!strcmp(theme, "auto")) {
        fxl_out_chars(out, "@media (prefers-color-scheme:dark){\n");
        write_colours(out, scope, styles, true);
        fxl_out_chars(out, "}\n");
    }
    fxl_out_chars(out, "</style>\n");
}

static void write_rect(fxl_out *out, double x, double y, double width, double height, double radius) {
    write_number(out, "<rect x=\"", x);
    write_number(out, "\" y=\"", y);
    write_number(out, "\" width=\"", width);
    write_number(out, "\" height=\"", height);
    write_number(out, "\" rx=\"", fmin(radius, height / 2));
    fxl_out_chars(out, "\"/>");
}

static void write_text(fxl_out *out, fxl_point at, uint32_t font, fxl_text text) {
    write_number(out, "<text x=\"", at.x);
    write_number(out, "\" y=\"", at.y);
    /* Boxes are sized for Arial, and a system without it may pick a much wider font. */
    if (!fxl_typefaces[font].monospace)
        write_number(out, "\" lengthAdjust=\"spacingAndGlyphs\" textLength=\"", fxl_text_width(text, font));
    fxl_write_numbered(out, fxl_typefaces[font].title_ink ? "\" class=\"t f" : "\" class=\"f", font);
    fxl_out_chars(out, "\">");
    fxl_write_xml_text(out, text);
    fxl_out_chars(out, "</text>");
}

static void write_boxes(fxl_out *out, const fxl_picture *picture, bool open) {
    for (uint32_t index = 0; index < picture->boxes.count; index++) {
        const fxl_box *box = &picture->boxes.items[index];
        const fxl_rect *rect = &picture->rects[index];
        if ((box->kind == FXL_BOX_OPEN) != open) continue;
        fxl_write_numbered(out, "<g class=\"s", fxl_box_style(picture, box));
        fxl_out_chars(out, "\">");
        for (int shift = fxl_box_is_stacked(picture, box) ? 2 * FXL_STACK_OFFSET : 0; shift >= 0;
             shift -= FXL_STACK_OFFSET)
            write_rect(out, rect->x + shift, rect->y + shift, rect->width, rect->height,
                       fxl_box_shapes[box->kind].radius);
        for (uint32_t i = 0; i < fxl_box_card(picture, box)->label_count; i++) {
            const fxl_label *label = fxl_box_label(picture, box, i);
            if (label->font != FXL_FONT_SIGN)
                write_text(out, fxl_label_place(rect, label), label->font, fxl_name_text(label->text));
        }
        fxl_out_chars(out, "</g>\n");
    }
}

static void write_line(fxl_out *out, const fxl_picture *picture, uint32_t edge) {
    const fxl_point *points = picture->points.items;
    uint32_t first = picture->route_starts[edge];
    write_pair(out, "<path d=\"M", points[first].x, points[first].y);
    for (uint32_t at = first + 1; at < picture->route_starts[edge + 1]; at++) {
        fxl_point from = points[at - 1], to = points[at], middle = {(from.x + to.x) / 2, (from.y + to.y) / 2};
        if (from.x == to.x || from.y == to.y) {
            write_number(out, from.x == to.x ? "V" : "H", from.x == to.x ? to.y : to.x);
            continue;
        }
        write_pair(out, "C", picture->rightward ? middle.x : from.x, picture->rightward ? from.y : middle.y);
        write_pair(out, " ", picture->rightward ? middle.x : to.x, picture->rightward ? to.y : middle.y);
        write_pair(out, " ", to.x, to.y);
    }
    fxl_out_chars(out, "\"/>\n");
}

static void write_arrowhead(fxl_out *out, const fxl_picture *picture, uint32_t edge) {
    fxl_point base = picture->points.items[picture->route_starts[edge + 1] - 1];
    double half_x = picture->rightward ? 0 : FXL_ARROW_WIDTH / 2.0, half_y = FXL_ARROW_WIDTH / 2.0 - half_x;
    write_pair(out, "<path d=\"M", base.x + (picture->rightward ? FXL_ROUTE_LEAD : 0),
               base.y + (picture->rightward ? 0 : FXL_ROUTE_LEAD));
    write_pair(out, " ", base.x - half_x, base.y - half_y);
    write_pair(out, " ", base.x + half_x, base.y + half_y);
    fxl_out_chars(out, "z\"/>\n");
}

static void write_edges(fxl_out *out, const fxl_picture *picture, uint32_t style) {
    for (int heads = 0; heads < 2; heads++) {
        bool any = false;
        for (uint32_t i = 0, drawn_start = FXL_NONE; i < picture->edges.count; i++) {
            const fxl_edge *edge = &picture->edges.items[i];
            if (edge->style != style || (edge->shares_stub && edge->start == drawn_start)) continue;
            if (edge->start != edge->from) drawn_start = edge->start;
            if (!any) {
                fxl_write_numbered(out, heads ? "<g class=\"a" : "<g fill=\"none\" class=\"e", style);
                if (!heads) fxl_out_format(out, "\" stroke-width=\"%g", FXL_EDGE_WIDTH);
                if (!heads && fxl_edge_pens[style].dash)
                    write_number(out, "\" stroke-dasharray=\"", fxl_edge_pens[style].dash);
                fxl_out_chars(out, "\">\n");
            }
            any = true;
            (heads ? write_arrowhead : write_line)(out, picture, i);
        }
        if (any) fxl_out_chars(out, "</g>\n");
    }
}

/* Gives the height of the picture with its legend. */
static double write_legend(fxl_out *out, fxl_picture *picture, double width) {
    uint64_t styles = fxl_legend_styles(picture);
    double x = LEGEND_MARGIN, y = ceil(picture->height);
    for (uint32_t style = 0; style < FXL_STYLE_COUNT; style++) {
        if (!(styles >> style & 1)) continue;
        picture->printed.length = 0;
        fxl_print_legend_label(&picture->printed, picture, style);
        fxl_text label = fxl_out_contents(&picture->printed);
        double length = LEGEND_SWATCH + 5 + ceil(fxl_text_width(label, FXL_FONT_NOTE));
        if (x + length > width - LEGEND_MARGIN) {
            x = LEGEND_MARGIN;
            y += LEGEND_ROW;
        }
        fxl_write_numbered(out, "<g class=\"s", style);
        fxl_out_chars(out, "\">");
        write_rect(out, x, y, LEGEND_SWATCH, LEGEND_SWATCH, 2);
        write_text(out, (fxl_point){(float)(x + LEGEND_SWATCH + 5), (float)y + 9}, FXL_FONT_NOTE, label);
        fxl_out_chars(out, "</g>\n");
        x += length + 14;
    }
    return styles ? y + LEGEND_SWATCH + LEGEND_MARGIN : y;
}

static bool draw_svg(fxl_job *job, fxl_view *view) {
    fxl_picture *picture = &view->picture;
    fxl_out *out = &job->out, legend = fxl_out_to_memory(&job->task.scratch);
    const char *theme = fxl_option_text(&job->task, "theme");
    if (!theme) theme = "auto";
    if (!fxl_text_among(fxl_text_of(theme), "auto light dark"))
        return fxl_fail(&job->task, FXL_BAD_REQUEST, "theme must be 'auto', 'light' or 'dark', not '%.80s'",
                        theme);
    FXL_TRY(fxl_picture_arrange(&job->task, picture));
    double width = fmax(ceil(picture->width), MIN_WIDTH), height = write_legend(&legend, picture, width);
    FXL_TRY(legend.status == FXL_OK && picture->printed.status == FXL_OK);
    write_number(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"", width);
    write_number(out, "\" height=\"", height);
    write_pair(out, "\" viewBox=\"0 0 ", width, height);
    fxl_out_format(out, "\" class=\"fxlens-%s\" role=\"img\">\n<title>Graph of ", theme);
    picture->printed.length = 0;
    fxl_write_visible(&picture->printed, fxl_name_text(picture->outline.program->name));
    fxl_write_xml_text(out, fxl_out_contents(&picture->printed));
    fxl_out_chars(out, "</title>\n");
    write_style_sheet(out, picture, theme);
    fxl_out_chars(out, "<rect class=\"ground\" width=\"100%\" height=\"100%\"/>\n");
    write_number(out, "<g transform=\"translate(", floor((width - picture->width) / 2) + 0.5);
    fxl_out_chars(out, " 0.5)\">\n");
    write_boxes(out, picture, true);
    for (uint32_t style = 0; style < FXL_EDGE_STYLE_COUNT; style++) write_edges(out, picture, style);
    write_boxes(out, picture, false);
    fxl_out_chars(out, "</g>\n");
    fxl_out_text(out, fxl_out_contents(&legend));
    fxl_out_chars(out, "</svg>\n");
    return true;
}

static bool write_svg(fxl_job *job) { return fxl_draw(job, FXL_DEPTH_AUTO, draw_svg); }

const fxl_writer fxl_svg_format = {
    "svg",    "svg", "image/svg+xml", "The viewer's picture, light and dark", FXL_VIEW_OPTIONS " theme",
    write_svg};
