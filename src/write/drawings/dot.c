/* Graphviz's DOT, with a cluster for each open group. */
#include "write/drawings/drawing.h"

/* Graphviz reads entities in any label. */
static void write_escaped(fxl_out *out, fxl_text text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\') fxl_out_char(out, '\\');
        fxl_out_char(out, text.data[i]);
        if (text.data[i] == '&') fxl_out_chars(out, "amp;");
    }
}

static bool write_box(fxl_out *out, fxl_picture *picture, uint32_t index) {
    fxl_box *box = &picture->boxes.items[index];
    fxl_paint paint = fxl_style_paint(fxl_box_style(picture, box), false);
    bool is_cluster = box->kind == FXL_BOX_OPEN;
    fxl_write_indent(out, box->depth);
    fxl_write_numbered(out, is_cluster ? "subgraph cluster_" : "n", index);
    fxl_out_chars(out, is_cluster ? " { graph [label=\"" : " [label=\"");
    FXL_TRY(fxl_write_card_lines(out, picture, box, write_escaped, "\\n"));
    fxl_write_coloured(out, "\", fillcolor=\"", paint.fill);
    fxl_write_coloured(out, "\", color=\"", paint.stroke);
    fxl_out_chars(out, is_cluster                         ? "\", style=\"rounded,filled\", labeljust=l];\n"
                       : fxl_box_is_stacked(picture, box) ? "\", peripheries=2];\n"
                                                          : "\"];\n");
    return true;
}

static bool draw_dot(fxl_job *job, fxl_view *view) {
    fxl_picture *picture = &view->picture;
    fxl_out *out = &job->out;
    FXL_TRY(fxl_picture_gather(picture));
    fxl_out_chars(out, "digraph {\n  graph [fontname=Helvetica, fontsize=11, ranksep=0.3, rankdir=");
    fxl_out_chars(out, picture->rightward ? "LR" : "TB");
    fxl_out_chars(out,
                  "];\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=10];\n");
    fxl_write_coloured(out, "  edge [arrowsize=0.6, color=\"", fxl_edge_pens[FXL_EDGE_TENSOR].colours[0]);
    fxl_out_chars(out, "\"];\n");
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        FXL_TRY(write_box(out, picture, i));
        fxl_write_group_ends(out, picture, i + 1, "}\n");
    }
    for (uint32_t i = 0; i < picture->edges.count; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        const fxl_edge_pen *pen = &fxl_edge_pens[edge->style];
        fxl_write_numbered(out, "  n", edge->from);
        fxl_write_numbered(out, " -> n", edge->to);
        if (edge->style != FXL_EDGE_TENSOR) {
            fxl_write_coloured(out, " [color=\"", pen->colours[0]);
            fxl_out_chars(out, pen->dash ? "\", style=dashed]" : "\"]");
        }
        fxl_out_chars(out, ";\n");
    }
    fxl_out_chars(out, "}\n");
    return true;
}

static bool write_dot(fxl_job *job) { return fxl_draw(job, FXL_DEPTH_ALL, draw_dot); }

const fxl_writer fxl_dot_format = {"dot",
                                   "dot gv",
                                   "text/vnd.graphviz",
                                   "Graphviz source, with a cluster for each module",
                                   FXL_VIEW_OPTIONS,
                                   write_dot};
