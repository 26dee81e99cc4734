/* A Mermaid flowchart that is small enough for Mermaid's default limits, which are GitHub's too. */
#include "write/drawings/drawing.h"

constexpr int MAX_EDGES = 499;
constexpr int MAX_CHARACTERS = 50000;
constexpr int SHORTEST_LINE = 10;

static bool is_letter_at(fxl_text text, size_t at) {
    return at < text.length && text.data[at] != '_' && fxl_is_word_byte(text.data[at]);
}

/* A label is read as Markdown, HTML and TeX. An underscore within a word is safe from all three. */
static void write_escaped(fxl_out *out, fxl_text text) {
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (is_letter_at(text, i) || strchr(" ,.[]()", c) ||
            (c == '_' && is_letter_at(text, i - 1) && is_letter_at(text, i + 1))) {
            fxl_out_char(out, c);
        } else {
            fxl_write_numbered(out, "#", (unsigned char)c);
            fxl_out_char(out, ';');
        }
    }
}

static bool write_box(fxl_out *out, fxl_picture *picture, uint32_t index) {
    static const char brackets[][2][4] = {
        {"(\"", "\")"}, {"([\"", "\"])"}, {"([\"", "\"])"}, {"[[\"", "\"]]"}, {"[\"", "\"]"}};
    fxl_box *box = &picture->boxes.items[index];
    fxl_write_indent(out, box->depth);
    fxl_write_numbered(out, box->kind == FXL_BOX_OPEN ? "subgraph n" : "n", index);
    fxl_out_chars(out, brackets[box->kind][0]);
    FXL_TRY(fxl_write_card_lines(out, picture, box, write_escaped, "<br>"));
    if (!fxl_box_card(picture, box)->label_count) fxl_out_char(out, ' ');
    fxl_out_chars(out, brackets[box->kind][1]);
    fxl_out_char(out, '\n');
    return true;
}

static void write_classes(fxl_out *out, const fxl_picture *picture) {
    for (uint32_t style = 0; style < FXL_STYLE_COUNT; style++) {
        size_t start = out->length;
        for (uint32_t i = 0; i < picture->boxes.count; i++)
            if (fxl_box_style(picture, &picture->boxes.items[i]) == style)
                fxl_write_numbered(out, out->length == start ? "  class n" : ",n", i);
        if (out->length == start) continue;
        fxl_paint paint = fxl_style_paint(style, false);
        fxl_write_numbered(out, " s", style);
        fxl_write_numbered(out, "\n  classDef s", style);
        fxl_write_coloured(out, " fill:", paint.fill);
        fxl_write_coloured(out, ",stroke:", paint.stroke);
        fxl_write_coloured(out, ",color:", paint.title);
        fxl_out_char(out, '\n');
    }
}

/* Leaves `out` empty when the chart is too large. */
static bool try_chart(fxl_out *out, fxl_picture *picture) {
    out->length = 0;
    if (fxl_picture_exceeds(picture, MAX_CHARACTERS / SHORTEST_LINE)) return true;
    FXL_TRY(fxl_picture_gather(picture));
    if (picture->edges.count > MAX_EDGES) return true;
    fxl_out_chars(out, picture->rightward ? "flowchart LR\n" : "flowchart TD\n");
    for (uint32_t i = 0; i < picture->boxes.count && out->length <= MAX_CHARACTERS; i++) {
        FXL_TRY(write_box(out, picture, i));
        fxl_write_group_ends(out, picture, i + 1, "end\n");
    }
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        fxl_write_numbered(out, "  n", edge->from);
        fxl_write_numbered(out, fxl_edge_pens[edge->style].dash ? " -.-> n" : " --> n", edge->to);
        fxl_out_char(out, '\n');
    }
    write_classes(out, picture);
    if (out->length > MAX_CHARACTERS) out->length = 0;
    return out->status == FXL_OK;
}

static bool draw_mermaid(fxl_job *job, fxl_view *view) {
    fxl_picture *picture = &view->picture;
    fxl_out chart = fxl_out_to_memory(&job->task.scratch);
    FXL_TRY(try_chart(&chart, picture));
    bool closes = !chart.length;
    for (uint32_t depth = picture->depth < picture->max_depth ? picture->depth : picture->max_depth;
         !chart.length && depth--;) {
        fxl_picture_set_depth(picture, depth);
        FXL_TRY(try_chart(&chart, picture));
    }
    if (!chart.length)
        return fxl_fail(
            &job->task, FXL_REFUSED,
            "with every group closed the graph is still past Mermaid's limits of 500 edges and 50,000 characters; draw one module, or use svg or dot");
    if (closes)
        fxl_notice(
            &job->task,
            "drew to depth %u, with repeated blocks folded, to stay within Mermaid's limits of 500 edges and 50,000 characters",
            picture->depth);
    fxl_out_text(&job->out, fxl_out_contents(&chart));
    return true;
}

static bool write_mermaid(fxl_job *job) { return fxl_draw(job, FXL_DEPTH_ALL, draw_mermaid); }

const fxl_writer fxl_mermaid_format = {"mermaid",          "mmd mermaid",
                                       "text/vnd.mermaid", "A Mermaid flowchart that GitHub can draw",
                                       FXL_VIEW_OPTIONS,   write_mermaid};
