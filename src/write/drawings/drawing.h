/* What the writers of pictures share. */
#ifndef FXL_WRITE_DRAWINGS_DRAWING_H
#define FXL_WRITE_DRAWINGS_DRAWING_H

#include "view/view.h"
#include "write/writer.h"

/* Opens the view that the job's options ask for, and has `draw` write it. */
bool fxl_draw(fxl_job *job, uint32_t default_depth, bool (*draw)(fxl_job *job, fxl_view *view));

typedef void (*fxl_escaper)(fxl_out *out, fxl_text text);

/* Writes the lines of a box's card, for a format that does its own layout. */
bool fxl_write_card_lines(fxl_out *out, fxl_picture *picture, fxl_box *box, fxl_escaper escape,
                          const char *line_break);

void fxl_write_numbered(fxl_out *out, const char *prefix, uint32_t number);
void fxl_write_coloured(fxl_out *out, const char *prefix, uint32_t colour);

/* Writes `ending` for each group that ends before box `next`, which may be one past the last. */
void fxl_write_group_ends(fxl_out *out, const fxl_picture *picture, uint32_t next, const char *ending);
void fxl_write_indent(fxl_out *out, uint32_t depth);

#endif
