#include "layout/palette.h"

const fxl_theme fxl_themes[2] = {{0xffffff, 0x1f2733, 0x2563eb, 0xd97706},
                                 {0x0f131a, 0xe3e8ef, 0x6ea8ff, 0xfbbf24}};

const fxl_box_shape fxl_box_shapes[FXL_BOX_KIND_COUNT] = {{"operator", 5}, {"input", 20}, {"output", 20},
                                                          {"closed", 10},  {"open", 12},  {"stub", 10}};

const fxl_edge_pen fxl_edge_pens[FXL_EDGE_STYLE_COUNT] = {
    {"tensor", {0x76839a, 0x7d8aa0}, 0},   {"size", {0xa3adbd, 0x5a6578}, 2},
    {"subgraph", {0xb5569f, 0xc77db8}, 4}, {"added", {0x16a34a, 0x3fc46f}, 0},
    {"removed", {0xdc2626, 0xf26d6d}, 4},
};

const fxl_typeface fxl_typefaces[FXL_FONT_COUNT] = {
    [FXL_FONT_TITLE] = {13, .bold = true, .title_ink = true},
    [FXL_FONT_CENTRED_TITLE] = {13, .bold = true, .title_ink = true, .align = FXL_ALIGN_CENTRE},
    [FXL_FONT_NOTE] = {.size = 11},
    [FXL_FONT_RIGHT_NOTE] = {11, .align = FXL_ALIGN_RIGHT},
    [FXL_FONT_CENTRED_NOTE] = {11, .align = FXL_ALIGN_CENTRE},
    [FXL_FONT_TYPE] = {10, .monospace = true},
    [FXL_FONT_RIGHT_TYPE] = {10, .monospace = true, .align = FXL_ALIGN_RIGHT},
    [FXL_FONT_CENTRED_TYPE] = {10, .monospace = true, .align = FXL_ALIGN_CENTRE},
    [FXL_FONT_SIGN] = {15, .align = FXL_ALIGN_RIGHT},
};

/* A style is one hue, and how many percent of it its fill and its outline have over the background. */
static const struct {
    const char *name, *label;
    uint32_t hue;
    int fill, stroke;
} styles[FXL_STYLE_COUNT] = {
    [FXL_FAMILY_ATTENTION] = {"attention", "Attention", 0xf97316, 17, 80},
    [FXL_FAMILY_RECURRENT] = {"recurrent", "Recurrent", 0xc2620a, 17, 80},
    [FXL_FAMILY_CONVOLUTION] = {"convolution", "Convolution", 0x0ea5e9, 17, 80},
    [FXL_FAMILY_EMBEDDING] = {"embedding", "Embedding", 0xec4899, 14, 70},
    [FXL_FAMILY_LINEAR] = {"linear", "Linear", 0x3b76f6, 16, 75},
    [FXL_FAMILY_COLLECTIVE] = {"collective", "Collective", 0xef4444, 18, 85},
    [FXL_FAMILY_CONTROL] = {"control", "Control flow", 0xd946ef, 14, 70},
    [FXL_FAMILY_NORMALIZATION] = {"normalization", "Normalization", 0xeab308, 19, 85},
    [FXL_FAMILY_ACTIVATION] = {"activation", "Activation", 0x22c55e, 16, 75},
    [FXL_FAMILY_REDUCTION] = {"reduction", "Pooling and reduction", 0xa855f7, 14, 65},
    [FXL_FAMILY_ELEMENTWISE] = {"elementwise", "Elementwise", 0x14b8a6, 13, 70},
    [FXL_FAMILY_INDEXING] = {"indexing", "Indexing", 0x84cc16, 15, 75},
    [FXL_FAMILY_CREATION] = {"creation", "Creation and dropout", 0xb08968, 14, 65},
    [FXL_FAMILY_SHAPE] = {"shape", "Shape and copy", 0x8492a8, 11, 60},
    [FXL_FAMILY_OTHER] = {"other", "Other", 0x78716c, 20, 85},
    [FXL_FAMILY_SIZE] = {"size", "Size arithmetic", 0x7aa5b8, 4, 50},
    [FXL_FAMILY_ASSERTION] = {"assertion", "Assertion", 0xc08a8a, 4, 50},
    [FXL_FAMILY_MODULE] = {"module", "Module or group", 0x6d62f5, 15, 75},
    [FXL_FAMILY_INPUT] = {"input", "Input", 0x64748b, 0, 100},
    [FXL_FAMILY_OUTPUT] = {"output", "Output", 0x64748b, 22, 100},
    [FXL_STYLE_FRAME] = {"frame", "Group", 0x7c8aa5, 6, 38},
    [FXL_STYLE_INNER_FRAME] = {"inner-frame", "Group", 0x7c8aa5, 0, 38},
    [FXL_STYLE_SUBGRAPH_FRAME] = {"subgraph-frame", "Subgraph", 0xc06ccf, 5, 45},
    [FXL_STYLE_STUB] = {"stub", "Distant value", 0x8492a8, 0, 55},
    [FXL_STYLE_PLAIN] = {"plain", "Unchanged", 0x8492a8, 8, 50},
    [FXL_STYLE_ADDED] = {"added", "Added", 0x22c55e, 24, 100},
    [FXL_STYLE_REMOVED] = {"removed", "Removed", 0xef4444, 20, 100},
    [FXL_STYLE_CHANGED] = {"changed", "Changed", 0xf59e0b, 26, 100},
    [FXL_STYLE_HEAT] = {"heat-1", "", 0xeab308, 12, 60},
    {"heat-2", "", 0xeab308, 28, 85},
    {"heat-3", "", 0xf98a16, 36, 100},
    {"heat-4", "", 0xf25420, 40, 100},
    {"heat-5", "", 0xe11d48, 46, 100},
};

static uint32_t blend(uint32_t colour, int percent, uint32_t ground) {
    uint32_t result = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int over = (int)(colour >> shift & 255), under = (int)(ground >> shift & 255);
        result |= (uint32_t)(under + (over - under) * percent / 100) << shift;
    }
    return result;
}

fxl_paint fxl_style_paint(uint32_t style, bool dark) {
    uint32_t hue = styles[style].hue, background = fxl_themes[dark].background;
    int fill = styles[style].fill;
    uint32_t ink = dark ? 0xffffff : 0x0b1020;
    /* The stronger the fill, the less of the hue is left in the text, which keeps its contrast. */
    return (fxl_paint){.fill = blend(hue, dark ? fill * 5 / 4 + 2 : fill, background),
                       .stroke = blend(hue, styles[style].stroke, background),
                       .title = blend(hue, dark ? 18 : 24, ink),
                       .detail = blend(hue, (dark ? 66 : 58) - fill * 3 / 4, ink)};
}

const char *fxl_style_name(uint32_t style) { return styles[style].name; }

const char *fxl_style_label(uint32_t style) { return styles[style].label; }

const char *fxl_font_family(fxl_font font) {
    return fxl_typefaces[font].monospace ? "Menlo, Consolas, DejaVu Sans Mono, Liberation Mono, monospace"
                                         : "Arial, Helvetica, Liberation Sans, Arimo, sans-serif";
}

/* Arial's advances from the space to the tilde, regular and bold, in thousandths of an em. */
static const uint16_t advances[2][95] = {
    {278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333,  278, 278, 556, 556, 556,
     556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
     611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667,  611, 722, 667, 944, 667,
     667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278,  556, 556, 222, 222, 500,
     222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500,  500, 334, 260, 334, 584},
    {278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
     556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
     611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
     667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
     278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584},
};

double fxl_text_width(fxl_text text, fxl_font font) {
    const fxl_typeface *face = &fxl_typefaces[font];
    uint64_t width = 0;
    for (size_t at = 0; at < text.length;) {
        int32_t c = (unsigned char)text.data[at];
        if (c < 0x80)
            at++;
        else
            c = fxl_text_next_char(text, &at);
        if (c >= 0x1100)
            width += c > 0xffff ? 1300 : 1000;
        else if (face->monospace)
            width += 603;
        else
            width += c >= ' ' && c <= '~' ? advances[face->bold][c - ' '] : 700;
    }
    return (double)width * face->size / 1000;
}

void fxl_print_colour(fxl_out *out, uint32_t colour) {
    fxl_out_char(out, '#');
    for (int shift = 20; shift >= 0; shift -= 4) fxl_out_char(out, "0123456789abcdef"[colour >> shift & 15]);
}
