#include "pass/encoding.h"

#include <math.h>

void fxl_encode_number(fxl_out *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) fxl_out_char(out, (char)(number | 0x80));
    fxl_out_char(out, (char)number);
}

void fxl_encode_text(fxl_out *out, fxl_text text) {
    fxl_encode_number(out, text.length);
    fxl_out_text(out, text);
}

static void encode_name(fxl_out *out, fxl_name name) { fxl_encode_text(out, fxl_name_text(name)); }

static void encode_real(fxl_out *out, double real) {
    uint64_t bits = UINT64_MAX;
    if (!isnan(real)) memcpy(&bits, &real, sizeof bits);
    fxl_encode_number(out, bits);
}

static void encode_device(fxl_out *out, fxl_device device) {
    encode_name(out, device.type);
    fxl_encode_number(out, device.index < 0 ? 0 : (uint64_t)device.index + 1);
}

static fxl_text meaning_of_string(const fxl_arg *arg) {
    fxl_text text = fxl_name_text(arg->text);
    if (!fxl_name_is(arg->name, "assert_msg")) return text;
    if (fxl_text_starts_with(text, FXL_EXPRESSION_MESSAGE)) return FXL_TEXT(FXL_EXPRESSION_MESSAGE);
    return fxl_text_contains(text, FXL_RANGE_MESSAGE) ? FXL_TEXT(FXL_RANGE_MESSAGE) : text;
}

static void encode_args(const fxl_encoder *encoder, const fxl_args *args) {
    fxl_encode_number(encoder->out, args->count);
    for (uint32_t i = 0; i < args->count; i++) {
        encode_name(encoder->out, args->items[i].name);
        fxl_encode_arg(encoder, &args->items[i]);
    }
}

void fxl_encode_arg(const fxl_encoder *encoder, const fxl_arg *arg) {
    fxl_out *out = encoder->out;
    fxl_encode_number(out, arg->kind == FXL_ARG_TUPLE ? FXL_ARG_LIST : arg->kind);
    switch (arg->kind) {
    case FXL_ARG_NONE:
    case FXL_ARG_ELLIPSIS: break;
    case FXL_ARG_VALUE:
        if (encoder->value_numbers) fxl_encode_number(out, encoder->value_numbers[arg->value]);
        break;
    case FXL_ARG_GRAPH:
        if (encoder->graph_numbers) fxl_encode_number(out, encoder->graph_numbers[arg->graph]);
        break;
    case FXL_ARG_FLOAT: encode_real(out, arg->real); break;
    case FXL_ARG_STRING: fxl_encode_text(out, meaning_of_string(arg)); break;
    case FXL_ARG_BIG_INT:
    case FXL_ARG_OPERATOR:
    case FXL_ARG_OPAQUE: encode_name(out, arg->text); break;
    case FXL_ARG_DEVICE: encode_device(out, arg->device); break;
    default:
        if (fxl_arg_has_children(arg)) encode_args(encoder, &arg->children);
        if (!fxl_arg_has_children(arg)) fxl_encode_number(out, (uint64_t)arg->integer);
    }
}

void fxl_encode_call(const fxl_encoder *encoder, const fxl_node *node) {
    fxl_encode_number(encoder->out, node->op);
    encode_name(encoder->out,
                node->op == FXL_OP_PLACEHOLDER || node->op == FXL_OP_OUTPUT ? nullptr : node->target);
    encode_args(encoder, &node->args);
    encode_args(&(fxl_encoder){.out = encoder->out}, &node->outputs);
}

static void encode_sym(const fxl_encoder *encoder, const fxl_sym *sym) {
    fxl_out *out = encoder->out;
    if (sym->formula || sym->unknown_case) {
        fxl_encode_number(out, FXL_NUMBER_BOOL + 1);
        if (!encoder->without_symbols)
            encode_name(out, sym->formula ? sym->formula->display : sym->unknown_case);
        return;
    }
    fxl_encode_number(out, sym->number.kind);
    if (sym->number.kind == FXL_NUMBER_FLOAT) {
        encode_real(out, sym->number.real);
    } else {
        fxl_encode_number(out, (uint64_t)sym->number.integer);
    }
}

static void encode_syms(const fxl_encoder *encoder, const fxl_syms *syms) {
    fxl_encode_number(encoder->out, syms->count);
    for (uint32_t i = 0; i < syms->count; i++) encode_sym(encoder, &syms->items[i]);
}

void fxl_encode_type(const fxl_encoder *encoder, const fxl_value *value) {
    fxl_out *out = encoder->out;
    fxl_encode_number(out, value->kind);
    if (fxl_value_is_sym(value)) encode_sym(encoder, value->sym);
    if (value->kind == FXL_VALUE_CUSTOM_OBJ) encode_name(out, value->custom_obj->class_fqn);
    if (value->kind == FXL_VALUE_SEQUENCE) {
        fxl_encode_number(out, value->element_count);
        for (uint32_t i = 0; i < value->element_count; i++) fxl_encode_type(encoder, &value->elements[i]);
    }
    if (value->kind != FXL_VALUE_TENSOR) return;
    const fxl_tensor_meta *tensor = value->tensor;
    fxl_encode_number(out, (uint64_t)tensor->dtype);
    fxl_encode_number(out, (uint64_t)tensor->layout);
    fxl_encode_number(out, (uint64_t)tensor->lacks << 1 | tensor->requires_grad);
    encode_device(out, tensor->device);
    encode_syms(encoder, &tensor->sizes);
    encode_syms(encoder, &tensor->strides);
}

uint64_t fxl_take_hash(fxl_out *out) {
    uint64_t hash = fxl_text_hash(fxl_out_contents(out));
    out->length = 0;
    return hash;
}
