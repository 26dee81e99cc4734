#include "write/drawings/drawing.h"

bool fxl_draw(fxl_job *job, uint32_t default_depth, bool (*draw)(fxl_job *job, fxl_view *view)) {
    fxl_notice_first_program(&job->task, job->model);
    fxl_view view = {0};
    bool drawn = fxl_view_start(&job->task, &view, job->model, default_depth) && draw(job, &view);
    fxl_view_end(&view);
    return drawn;
}

bool fxl_write_card_lines(fxl_out *out, fxl_picture *picture, fxl_box *box, fxl_escaper escape,
                          const char *line_break) {
    FXL_TRY(fxl_picture_write_card(picture, box, 0));
    for (uint32_t i = 0; i < fxl_box_card(picture, box)->label_count; i++) {
        const fxl_label *label = fxl_box_label(picture, box, i);
        if (label->font == FXL_FONT_SIGN) continue;
        if (i) fxl_out_chars(out, label->y == label[-1].y ? " " : line_break);
        escape(out, fxl_name_text(label->text));
    }
    return true;
}

void fxl_write_numbered(fxl_out *out, const char *prefix, uint32_t number) {
    fxl_out_chars(out, prefix);
    fxl_out_int(out, number);
}

void fxl_write_coloured(fxl_out *out, const char *prefix, uint32_t colour) {
    fxl_out_chars(out, prefix);
    fxl_print_colour(out, colour);
}

void fxl_write_indent(fxl_out *out, uint32_t depth) {
    for (uint32_t level = 0; level <= depth; level++) fxl_out_chars(out, "  ");
}

void fxl_write_group_ends(fxl_out *out, const fxl_picture *picture, uint32_t next, const char *ending) {
    if (!next) return;
    const fxl_box *previous = &picture->boxes.items[next - 1];
    uint32_t stays = next < picture->boxes.count ? picture->boxes.items[next].depth : 0;
    for (uint32_t depth = previous->depth + (previous->kind == FXL_BOX_OPEN); depth > stays; depth--) {
        fxl_write_indent(out, depth - 1);
        fxl_out_chars(out, ending);
    }
}
