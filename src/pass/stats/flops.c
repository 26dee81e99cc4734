/* FLOPs by the conventions of torch.utils.flop_counter: a multiplication and an addition are two, and only
 * matrix products, convolutions and attention count. */
#include <math.h>

#include "ir/targets.h"
#include "pass/stats/sizes.h"

typedef struct call {
    const fxl_sizer *sizer;
    const fxl_graph *graph;
    const fxl_node *node;
    uint32_t first; /* The position of the first argument that the formula is about. */
} call;

typedef struct fxl_flop_formula {
    const char *stems;
    double (*count)(const call *c);
    uint32_t first;
} fxl_flop_formula;

static const fxl_arg *arg_at(const fxl_args *args, uint32_t position) {
    static const fxl_arg none = {FXL_ARG_NONE};
    return position < args->count ? &args->items[position] : &none;
}

static const fxl_tensor_meta *tensor_of(const call *c, const fxl_arg *arg) {
    const fxl_value *value = arg->kind == FXL_ARG_VALUE ? &c->graph->values.items[arg->value] : nullptr;
    if (value && value->kind == FXL_VALUE_SEQUENCE && value->element_count) value = value->elements;
    return value && value->kind == FXL_VALUE_TENSOR ? value->tensor : nullptr;
}

static const fxl_tensor_meta *operand(const call *c, uint32_t index) {
    return tensor_of(c, arg_at(&c->node->args, c->first + index));
}

static double size(const call *c, uint32_t index, int dim) {
    return fxl_size_at(c->sizer, operand(c, index), dim);
}

static double elements(const call *c, uint32_t index) {
    return fxl_size_product(c->sizer, operand(c, index));
}

static double result_elements(const call *c) {
    return fxl_size_product(c->sizer, tensor_of(c, arg_at(&c->node->outputs, 0)));
}

/* The product of the sizes from `start` on, but for the last `dropped`. */
static double span(const call *c, uint32_t index, uint32_t start, uint32_t dropped) {
    const fxl_tensor_meta *tensor = operand(c, index);
    double product = tensor ? 1 : NAN;
    for (uint32_t i = start; tensor && i + dropped < tensor->sizes.count; i++)
        product *= fxl_size_at(c->sizer, tensor, i);
    return product;
}

static bool is_true(const fxl_arg *arg) { return arg->kind == FXL_ARG_BOOL && arg->integer; }

static double product(const call *c) { return 2 * result_elements(c) * size(c, 0, -1); }

static double forward_convolution(const call *c) { return 2 * result_elements(c) * span(c, 1, 1, 0); }

static double transposed_convolution(const call *c) { return 2 * elements(c, 0) * span(c, 1, 1, 0); }

static double convolution(const call *c) {
    enum { TRANSPOSED = 6 };
    return (is_true(arg_at(&c->node->args, TRANSPOSED)) ? transposed_convolution : forward_convolution)(c);
}

static double convolution_backward(const call *c) {
    enum { GRADIENT, INPUT, WEIGHT, TRANSPOSED = 7, OUTPUT_MASK = 10 };
    const fxl_arg *mask = arg_at(&c->node->args, OUTPUT_MASK);
    bool transposed = is_true(arg_at(&c->node->args, TRANSPOSED));
    if (!fxl_arg_has_children(mask)) return -1;
    double each = 2 * elements(c, transposed ? INPUT : GRADIENT),
           channels = size(c, transposed ? GRADIENT : INPUT, 1);
    return (is_true(arg_at(&mask->children, 0)) ? each * span(c, WEIGHT, 1, 0) : 0) +
           (is_true(arg_at(&mask->children, 1)) ? each * channels * span(c, WEIGHT, 2, 0) : 0);
}

enum { QUERY, KEY, VALUE };

static double scores(const call *c) { return 2 * span(c, QUERY, 0, 1) * size(c, KEY, -2); }

static double attention(const call *c) { return scores(c) * (size(c, QUERY, -1) + size(c, VALUE, -1)); }

static double attention_backward(const call *c) {
    return scores(c) * (3 * size(c, QUERY, -1) + 2 * size(c, VALUE, -1));
}

/* Of two operands: the result, times the sizes that both have and that it lacks. */
static double einsum(const call *c) {
    const fxl_arg *equation = arg_at(&c->node->args, 0), *listed = arg_at(&c->node->args, 1);
    if (equation->kind != FXL_ARG_STRING) return -1;
    const char *text = equation->text->text, *comma = strchr(text, ','), *arrow = strstr(text, "->");
    if (!comma || strchr(comma + 1, ',') || strchr(text, ' ') || equation->text->length > 200) return -1;
    const fxl_tensor_meta *left =
        tensor_of(c, fxl_arg_has_children(listed) ? arg_at(&listed->children, 0) : listed);
    double depth = 1;
    bool contracts = false, after_ellipsis = false;
    for (const char *at = text; at < comma; at++) {
        after_ellipsis |= *at == '.';
        if (*at == '.' || !strchr(comma, *at) || (arrow && strchr(arrow, *at))) continue;
        depth *= fxl_size_at(c->sizer, left, after_ellipsis ? at - comma : at - text);
        contracts = true;
    }
    return contracts ? 2 * result_elements(c) * depth : -1;
}

static const fxl_flop_formula formulas[] = {
    {"mm bmm matmul linear mv dot _scaled_mm _int_mm", product},
    {"addmm baddbmm addmv", product, 1},
    {"conv1d conv2d conv3d cudnn_convolution _slow_conv2d_forward", forward_convolution},
    {"conv_transpose1d conv_transpose2d conv_transpose3d", transposed_convolution},
    {"convolution _convolution convolution_overrideable", convolution},
    {"convolution_backward", convolution_backward},
    {"scaled_dot_product_attention flex_attention _scaled_dot_product_attention_math "
     "_scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_for_cpu "
     "_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention",
     attention},
    {"_scaled_dot_product_flash_attention_backward _scaled_dot_product_flash_attention_for_cpu_backward "
     "_scaled_dot_product_efficient_attention_backward _scaled_dot_product_cudnn_attention_backward",
     attention_backward, 1},
    {"einsum", einsum},
};

const fxl_flop_formula *fxl_find_flop_formula(fxl_name target) {
    fxl_text text = fxl_name_text(target);
    bool is_custom = fxl_text_starts_with(text, "torch.ops.") &&
                     !fxl_text_starts_with(text, "torch.ops.aten.") &&
                     !fxl_text_starts_with(text, "torch.ops.higher_order.");
    for (size_t i = 0; !is_custom && i < FXL_COUNT_OF(formulas); i++) {
        if (fxl_text_among(fxl_target_stem(target), formulas[i].stems)) return &formulas[i];
    }
    return nullptr;
}

double fxl_count_flops(const fxl_sizer *sizer, const fxl_flop_formula *formula, const fxl_graph *graph,
                       const fxl_node *node) {
    double flops = formula->count(&(call){sizer, graph, node, formula->first});
    return isfinite(flops) ? flops : NAN;
}
