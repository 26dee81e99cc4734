#include "layout/families.h"

typedef struct family_rule {
    fxl_family family;
    const char *names; /* Whole names, without leading and trailing underscores. */
    const char *parts; /* Found anywhere in a name that no rule has whole. */
} family_rule;

static const family_rule operator_rules[] = {
    {FXL_FAMILY_ASSERTION, "check check_is_size", "assert constrain_range"},
    {FXL_FAMILY_SIZE, "size dim numel stride", "sym_"},
    {FXL_FAMILY_COLLECTIVE, "send recv barrier wait_tensor",
     "all_reduce allreduce all_gather allgather reduce_scatter all_to_all alltoall"},
    {FXL_FAMILY_ATTENTION, "", "attention attn"},
    {FXL_FAMILY_RECURRENT, "gru", "lstm rnn gru_"},
    {FXL_FAMILY_CREATION,
     "arange zeros ones full empty eye linspace tensor scalar_tensor fill zero lift_fresh lift_fresh_copy normal "
     "uniform bernoulli multinomial iota",
     "_like new_ rand empty_ dropout"},
    {FXL_FAMILY_SHAPE,
     "t T mT mH numpy_T to type type_as float half long int bool clone copy to_copy detach alias contiguous cat concat "
     "concatenate stack chunk unbind narrow select slice getitem getattr flip roll tile movedim swapaxes unfold "
     "as_strided pixel_shuffle channel_shuffle convert_element_type diagonal",
     "view reshape permute transpose squeeze expand flatten split repeat pad slice_ select_ broadcast"},
    {FXL_FAMILY_CONVOLUTION, "conv_transpose1d conv_transpose2d conv_transpose3d", "conv"},
    {FXL_FAMILY_EMBEDDING, "", "embedding"},
    {FXL_FAMILY_REDUCTION,
     "sum mean prod max min amax amin argmax argmin var std var_mean std_mean any all cumsum cumprod logsumexp "
     "topk sort argsort median norm linalg_vector_norm",
     "pool loss entropy upsample interpolate"},
    {FXL_FAMILY_LINEAR, "mm bmm addmm baddbmm addbmm mv addmv dot outer einsum tensordot",
     "linear matmul _mm gemm"},
    {FXL_FAMILY_NORMALIZATION, "", "norm"},
    {FXL_FAMILY_ACTIVATION, "elu selu celu glu mish softplus",
     "relu gelu silu sigmoid tanh softmax swish swiglu threshold"},
    {FXL_FAMILY_INDEXING, "take nonzero setitem tril triu one_hot", "index gather scatter masked"},
    {FXL_FAMILY_ELEMENTWISE,
     "add sub rsub mul div truediv floordiv floor_divide true_divide iadd isub imul itruediv mod remainder fmod pow "
     "neg abs exp exp2 expm1 log log2 log10 log1p sqrt rsqrt square reciprocal sin cos tan asin acos atan atan2 "
     "sinh cosh erf floor ceil round trunc sign clamp clamp_min clamp_max clip maximum minimum where lerp addcmul "
     "addcdiv eq ne lt le gt ge and or xor not invert isnan isinf nan_to_num diff",
     "logical_ bitwise_ foreach_"},
};

static const family_rule class_rules[] = {
    {FXL_FAMILY_NORMALIZATION, "", "Norm"},
    {FXL_FAMILY_ATTENTION, "", "Attention Attn"},
    {FXL_FAMILY_EMBEDDING, "", "Embed"},
    {FXL_FAMILY_RECURRENT, "", "LSTM GRU RNN"},
    {FXL_FAMILY_LINEAR, "Conv1D", "Linear MLP Mlp FeedForward"},
    {FXL_FAMILY_CONVOLUTION, "", "Conv"},
    {FXL_FAMILY_ACTIVATION, "Tanh Sigmoid Softmax Mish", "LU Activation swish"},
    {FXL_FAMILY_REDUCTION, "", "Pool Loss Upsample"},
    {FXL_FAMILY_CREATION, "", "Dropout"},
    {FXL_FAMILY_SHAPE, "Identity", "Flatten"},
};

static bool holds_any(fxl_text name, const char *parts) {
    while (*parts) {
        fxl_text part = {parts, strcspn(parts, " ")};
        if (fxl_text_find(name, part) < name.length) return true;
        parts += part.length + (parts[part.length] == ' ');
    }
    return false;
}

static fxl_family apply_rules(const family_rule *rules, size_t count, fxl_text name, fxl_family otherwise) {
    for (size_t i = 0; i < count && name.length; i++)
        if (fxl_text_among(name, rules[i].names)) return rules[i].family;
    for (size_t i = 0; i < count; i++)
        if (holds_any(name, rules[i].parts)) return rules[i].family;
    return otherwise;
}

static fxl_text up_to(fxl_text text, const char *stop) {
    return fxl_text_slice(text, 0, fxl_text_find(text, fxl_text_of(stop)));
}

static fxl_text after(fxl_text text, const char *start) {
    size_t at = fxl_text_find(text, fxl_text_of(start));
    return at < text.length ? fxl_text_from(text, at + strlen(start)) : text;
}

fxl_text fxl_operator_short_name(fxl_text target) {
    fxl_text name;
    if (fxl_text_starts_with(target, "<")) {
        name = up_to(up_to(after(after(target, "function "), "method "), " "), ">");
    } else if (fxl_text_starts_with(target, "torch.ops.") || fxl_text_starts_with(target, "aten.") ||
               fxl_text_starts_with(target, "prims.") || fxl_text_ends_with(target, ".default")) {
        name = up_to(after(after(target, "torch.ops."), "."), ".");
    } else {
        size_t start = target.length;
        while (start && target.data[start - 1] != '.') start--;
        name = fxl_text_from(target, start);
    }
    return name.length ? name : target;
}

fxl_family fxl_family_of_target(fxl_text target) {
    fxl_text name = fxl_operator_short_name(target);
    if (fxl_text_contains(target, "c10d") || fxl_text_contains(target, "distributed"))
        return FXL_FAMILY_COLLECTIVE;
    if (fxl_text_contains(target, "higher_order") && !fxl_text_contains(name, "attention"))
        return FXL_FAMILY_CONTROL;
    while (fxl_text_starts_with(name, "_")) name = fxl_text_from(name, 1);
    while (fxl_text_ends_with(name, "_")) name.length--;
    return apply_rules(operator_rules, FXL_COUNT_OF(operator_rules), name, FXL_FAMILY_OTHER);
}

fxl_family fxl_family_of_class(fxl_text short_class) {
    return apply_rules(class_rules, FXL_COUNT_OF(class_rules), short_class, FXL_FAMILY_MODULE);
}

fxl_family fxl_family_of_node(const fxl_graph *graph, const fxl_node *node, fxl_family of_target) {
    if (node->op == FXL_OP_OUTPUT) return FXL_FAMILY_OUTPUT;
    if (!fxl_node_is_call(node)) return FXL_FAMILY_INPUT;
    if (of_target == FXL_FAMILY_ASSERTION || of_target == FXL_FAMILY_CONTROL || node->outputs.count != 1)
        return of_target;
    const fxl_arg *output = &node->outputs.items[0];
    bool on_sizes = output->kind == FXL_ARG_VALUE && fxl_value_is_sym(&graph->values.items[output->value]);
    return on_sizes ? FXL_FAMILY_SIZE : of_target;
}
