/* Which colour each box has, and the legend that says why. */
#include <math.h>

#include "layout/picture.h"

void fxl_print_amount(fxl_out *out, double amount, const char *unit) {
    const char *prefix = " kMGTPE";
    for (; fabs(amount) >= 999.5 && prefix[1]; prefix++) amount /= 1000;
    fxl_out_format(out, "%.3g", amount);
    if (*prefix != ' ' || *unit) fxl_out_char(out, ' ');
    if (*prefix != ' ') fxl_out_char(out, *prefix);
    fxl_out_chars(out, unit);
}

static bool is_heated(const fxl_picture *picture, const fxl_box *box) {
    return box->kind <= FXL_BOX_CLOSED && !isnan(picture->heat.numbers[box->item]);
}

void fxl_picture_scale_heat(fxl_picture *picture) {
    fxl_heat *heat = &picture->heat;
    heat->low = INFINITY;
    heat->high = -INFINITY;
    for (uint32_t i = 0; i < picture->boxes.count && heat->numbers; i++) {
        if (!is_heated(picture, &picture->boxes.items[i])) continue;
        heat->low = fmin(heat->low, heat->numbers[picture->boxes.items[i].item]);
        heat->high = fmax(heat->high, heat->numbers[picture->boxes.items[i].item]);
    }
}

/* The least number of a step. On a wide range each step is twice the one before, and the first takes all the
 * rest. */
static double step_start(const fxl_heat *heat, uint32_t step) {
    if (step && heat->low > 0 && heat->high / (1 << FXL_HEAT_STEPS) > heat->low)
        return heat->high / (1 << (FXL_HEAT_STEPS - step));
    return heat->low + (heat->high / FXL_HEAT_STEPS - heat->low / FXL_HEAT_STEPS) * step;
}

static uint32_t heat_style(const fxl_heat *heat, double number) {
    uint32_t step = FXL_HEAT_STEPS - 1;
    while (step && number < step_start(heat, step)) step--;
    return FXL_STYLE_HEAT + step;
}

/* A module has the family that its class names or, if it holds only operators, the most telling of theirs. */
static uint32_t group_family(const fxl_outline *outline, const fxl_item *item) {
    while (item->kind == FXL_ITEM_RUN) item = fxl_item_at(outline, item->children.items[0]);
    if (item->kind == FXL_ITEM_SUBGRAPH) return FXL_FAMILY_CONTROL;
    if (item->kind == FXL_ITEM_BLOCK) return FXL_FAMILY_MODULE;
    if (item->kind == FXL_ITEM_SECTION && item->family > FXL_FAMILY_LINEAR) return FXL_FAMILY_MODULE;
    if (item->kind != FXL_ITEM_MODULE) return item->family;
    fxl_family named =
        fxl_family_of_class(fxl_module_short_class(fxl_item_module(outline, item)->class_name));
    return named != FXL_FAMILY_MODULE || item->children.count < item->end - item->first ? named
                                                                                        : item->family;
}

uint32_t fxl_box_style(const fxl_picture *picture, const fxl_box *box) {
    const fxl_item *item = fxl_item_at(&picture->outline, box->item);
    if (box->kind == FXL_BOX_STUB) return FXL_STYLE_STUB;
    if (box->kind == FXL_BOX_OPEN)
        return item->kind == FXL_ITEM_SUBGRAPH ? FXL_STYLE_SUBGRAPH_FRAME : FXL_STYLE_FRAME + box->depth % 2;
    if (picture->heat.numbers)
        return is_heated(picture, box) ? heat_style(&picture->heat, picture->heat.numbers[box->item])
                                       : FXL_STYLE_PLAIN;
    if (picture->merged) return (uint32_t)FXL_STYLE_PLAIN + item->mark;
    return box->kind == FXL_BOX_CLOSED ? group_family(&picture->outline, item) : box->family;
}

const char *fxl_legend_title(const fxl_picture *picture) {
    return picture->heat.numbers ? picture->heat.title : picture->merged ? "Changes" : "Operator family";
}

void fxl_print_legend_label(fxl_out *out, const fxl_picture *picture, uint32_t style) {
    const fxl_heat *heat = &picture->heat;
    if (style < FXL_STYLE_HEAT) {
        fxl_out_chars(out, heat->numbers ? "None" : fxl_style_label(style));
        return;
    }
    uint32_t step = style - FXL_STYLE_HEAT;
    fxl_print_amount(out, step_start(heat, step), heat->unit);
    if (heat->low == heat->high) return;
    fxl_out_chars(out, " to ");
    fxl_print_amount(out, step_start(heat, step + 1), heat->unit);
}

uint64_t fxl_legend_styles(const fxl_picture *picture) {
    uint64_t styles = 0;
    for (uint32_t i = 0; i < picture->boxes.count; i++) {
        const fxl_box *box = &picture->boxes.items[i];
        if (box->kind <= FXL_BOX_CLOSED) styles |= (uint64_t)1 << fxl_box_style(picture, box);
    }
    return styles & ~(uint64_t)(1u << FXL_FAMILY_INPUT | 1u << FXL_FAMILY_OUTPUT);
}
