/* The colours, fonts and shapes of every picture. Front ends get them from here. */
#ifndef FXL_LAYOUT_PALETTE_H
#define FXL_LAYOUT_PALETTE_H

#include "base/out.h"
#include "layout/families.h"

constexpr int FXL_HEAT_STEPS = 5;

/* Each family is a style too. */
typedef enum fxl_style {
    FXL_STYLE_FRAME = FXL_FAMILY_COUNT,
    FXL_STYLE_INNER_FRAME, /* Nested frames alternate. */
    FXL_STYLE_SUBGRAPH_FRAME,
    FXL_STYLE_STUB,
    FXL_STYLE_PLAIN,
    FXL_STYLE_ADDED,
    FXL_STYLE_REMOVED,
    FXL_STYLE_CHANGED,
    FXL_STYLE_HEAT,
    FXL_STYLE_COUNT = FXL_STYLE_HEAT + FXL_HEAT_STEPS
} fxl_style;

typedef enum fxl_box_kind : uint8_t {
    FXL_BOX_OPERATOR,
    FXL_BOX_INPUT,
    FXL_BOX_OUTPUT,
    FXL_BOX_CLOSED,
    FXL_BOX_OPEN,
    FXL_BOX_STUB,
    FXL_BOX_KIND_COUNT
} fxl_box_kind;

/* Where several apply to a flow, the last does. */
typedef enum fxl_edge_style : uint8_t {
    FXL_EDGE_TENSOR,
    FXL_EDGE_SIZE,
    FXL_EDGE_SUBGRAPH,
    FXL_EDGE_ADDED,
    FXL_EDGE_REMOVED,
    FXL_EDGE_STYLE_COUNT
} fxl_edge_style;

typedef enum fxl_font {
    FXL_FONT_TITLE,
    FXL_FONT_CENTRED_TITLE,
    FXL_FONT_NOTE,
    FXL_FONT_RIGHT_NOTE,
    FXL_FONT_CENTRED_NOTE,
    FXL_FONT_TYPE,
    FXL_FONT_RIGHT_TYPE,
    FXL_FONT_CENTRED_TYPE,
    FXL_FONT_SIGN,
    FXL_FONT_COUNT
} fxl_font;

typedef enum fxl_align { FXL_ALIGN_LEFT, FXL_ALIGN_CENTRE, FXL_ALIGN_RIGHT } fxl_align;

/* Colours are 0xRRGGBB. */
typedef struct fxl_paint {
    uint32_t fill, stroke, title, detail;
} fxl_paint;

typedef struct fxl_theme {
    uint32_t background, text, accent, match;
} fxl_theme;

typedef struct fxl_box_shape {
    const char *name;
    int radius;
} fxl_box_shape;

typedef struct fxl_edge_pen {
    const char *name;
    uint32_t colours[2];
    int dash; /* The length of dashes and of their gaps; 0 for a solid line. */
} fxl_edge_pen;

typedef struct fxl_typeface {
    int size;
    bool bold, monospace, title_ink;
    fxl_align align;
} fxl_typeface;

constexpr int FXL_ARROW_WIDTH = 7;
constexpr int FXL_STACK_OFFSET = 4;
constexpr double FXL_EDGE_WIDTH = 1.25;

/* Each pair is light, then dark. */
extern const fxl_theme fxl_themes[2];
extern const fxl_box_shape fxl_box_shapes[FXL_BOX_KIND_COUNT];
extern const fxl_edge_pen fxl_edge_pens[FXL_EDGE_STYLE_COUNT];
extern const fxl_typeface fxl_typefaces[FXL_FONT_COUNT];

fxl_paint fxl_style_paint(uint32_t style, bool dark);
const char *fxl_style_name(uint32_t style);
const char *fxl_style_label(uint32_t style);

/* As CSS spells it. */
const char *fxl_font_family(fxl_font font);
double fxl_text_width(fxl_text text, fxl_font font);

/* `#rrggbb` */
void fxl_print_colour(fxl_out *out, uint32_t colour);

#endif
