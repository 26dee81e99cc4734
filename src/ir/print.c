#include "ir/print.h"

/* Controls, separators and format characters, which Python escapes too. */
static bool is_invisible(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0xa0) || code == 0xad ||
           (code >= 0x2000 && code <= 0x200f) || (code >= 0x2028 && code <= 0x202f) ||
           (code >= 0x205f && code <= 0x206f) || code == 0x3000 || code == 0xfeff || code == 0xfffe ||
           code == 0xffff;
}

void fxl_print_string(fxl_out *out, fxl_text text) {
    size_t plain = fxl_text_plain_length(text, '\'');
    char quote = plain < text.length && fxl_text_contains(fxl_text_from(text, plain), "'") &&
                         !fxl_text_contains(text, "\"")
                     ? '"'
                     : '\'';
    fxl_out_char(out, quote);
    for (size_t start = 0, at = plain; start < text.length; start = at) {
        if (at < text.length) at += fxl_text_plain_length(fxl_text_from(text, at), quote);
        fxl_out_text(out, fxl_text_slice(text, start, at));
        if (at == text.length) break;
        start = at;
        int32_t code = fxl_text_next_char(text, &at);
        if (code == '\n' || code == '\r' || code == '\t') {
            fxl_out_chars(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        } else if (is_invisible(code)) {
            fxl_out_format(out, code >= 0 && code < 0x100 ? "\\x%02x" : "\\u%04x", code < 0 ? 0xfffd : code);
        } else {
            if (code == quote || code == '\\') fxl_out_char(out, '\\');
            fxl_out_text(out, fxl_text_slice(text, start, at));
        }
    }
    fxl_out_char(out, quote);
}

void fxl_print_number(fxl_out *out, const fxl_number *number) {
    if (number->kind == FXL_NUMBER_INT) {
        fxl_out_int(out, number->integer);
    } else if (number->kind == FXL_NUMBER_FLOAT) {
        fxl_out_float(out, number->real);
    } else {
        fxl_out_chars(out, number->kind == FXL_NUMBER_NONE ? "None" : number->integer ? "True" : "False");
    }
}

void fxl_print_sym(fxl_out *out, const fxl_sym *sym) {
    if (sym->formula) {
        fxl_out_name(out, sym->formula->display);
    } else if (sym->number.kind == FXL_NUMBER_NONE) {
        fxl_out_char(out, '?');
    } else {
        fxl_print_number(out, &sym->number);
    }
}

void fxl_print_syms(fxl_out *out, const fxl_syms *syms) {
    fxl_out_char(out, '[');
    for (uint32_t i = 0; i < syms->count; i++) {
        if (i) fxl_out_chars(out, ", ");
        fxl_print_sym(out, &syms->items[i]);
    }
    fxl_out_char(out, ']');
}

static void print_enum(fxl_out *out, const char *name, const char *type, int64_t number) {
    fxl_out_chars(out, name ? name : type);
    if (!name) fxl_out_int(out, number);
}

void fxl_print_dtype(fxl_out *out, int32_t dtype, bool abbreviated) {
    const fxl_dtype_info *info = fxl_dtype_describe(dtype);
    print_enum(out, !info ? nullptr : abbreviated ? info->abbreviation : info->name, "dtype_", dtype);
}

void fxl_print_device(fxl_out *out, fxl_device device) {
    fxl_out_name(out, device.type);
    if (device.index < 0) return;
    fxl_out_char(out, ':');
    fxl_out_int(out, device.index);
}

void fxl_print_value_type(fxl_out *out, const fxl_value *value) {
    if (value->kind == FXL_VALUE_TENSOR) {
        if (value->tensor->dtype != FXL_DTYPE_UNKNOWN) fxl_print_dtype(out, value->tensor->dtype, true);
        if (!(value->tensor->lacks & FXL_TENSOR_LACKS_SIZES)) fxl_print_syms(out, &value->tensor->sizes);
    } else if (fxl_value_is_sym(value)) {
        fxl_out_chars(out, "Sym(");
        fxl_print_sym(out, value->sym);
        fxl_out_char(out, ')');
    } else if (value->kind == FXL_VALUE_CUSTOM_OBJ) {
        fxl_out_name(out, value->custom_obj->class_fqn);
    } else if (value->kind == FXL_VALUE_SEQUENCE) {
        fxl_out_char(out, '(');
        for (uint32_t i = 0; i < value->element_count; i++) {
            if (i) fxl_out_chars(out, ", ");
            if (value->elements[i].kind == FXL_VALUE_UNDESCRIBED) fxl_out_char(out, '?');
            fxl_print_value_type(out, &value->elements[i]);
        }
        fxl_out_char(out, ')');
    }
}

static void print_children(fxl_out *out, const fxl_program *program, const fxl_graph *graph,
                           const fxl_arg *arg, const char *opening, const char *closing) {
    fxl_out_chars(out, opening);
    for (uint32_t i = 0; i < arg->children.count; i++) {
        const fxl_arg *child = &arg->children.items[i];
        if (i && arg->kind != FXL_ARG_UNKNOWN_CASE) fxl_out_chars(out, ", ");
        if (arg->kind == FXL_ARG_DICT) {
            fxl_print_string(out, fxl_name_text(child->name));
            fxl_out_chars(out, ": ");
        }
        fxl_print_arg(out, program, graph, child);
    }
    fxl_out_chars(out, closing);
}

static void print_device_call(fxl_out *out, fxl_device device) {
    fxl_out_chars(out, "device(type=");
    fxl_print_string(out, fxl_name_text(device.type));
    if (device.index >= 0) {
        fxl_out_chars(out, ", index=");
        fxl_out_int(out, device.index);
    }
    fxl_out_char(out, ')');
}

void fxl_print_arg(fxl_out *out, const fxl_program *program, const fxl_graph *graph, const fxl_arg *arg) {
    if (arg->kind >= FXL_ARG_DTYPE && arg->kind <= FXL_ARG_MEMORY_FORMAT) fxl_out_chars(out, "torch.");
    switch (arg->kind) {
    case FXL_ARG_NONE: fxl_out_chars(out, "None"); break;
    case FXL_ARG_VALUE: fxl_out_name(out, graph->values.items[arg->value].name); break;
    case FXL_ARG_INT: fxl_out_int(out, arg->integer); break;
    case FXL_ARG_BOOL: fxl_out_chars(out, arg->integer ? "True" : "False"); break;
    case FXL_ARG_DTYPE: fxl_print_dtype(out, (int32_t)arg->integer, false); break;
    case FXL_ARG_LAYOUT:
        print_enum(out, fxl_layout_name((int32_t)arg->integer), "layout_", arg->integer);
        break;
    case FXL_ARG_MEMORY_FORMAT:
        print_enum(out, fxl_memory_format_name((int32_t)arg->integer), "memory_format_", arg->integer);
        break;
    case FXL_ARG_FLOAT: fxl_out_float(out, arg->real); break;
    case FXL_ARG_STRING: fxl_print_string(out, fxl_name_text(arg->text)); break;
    case FXL_ARG_BIG_INT:
    case FXL_ARG_OPERATOR:
    case FXL_ARG_OPAQUE: fxl_out_name(out, arg->text); break;
    case FXL_ARG_DEVICE: print_device_call(out, arg->device); break;
    case FXL_ARG_GRAPH: fxl_out_name(out, program->graphs.items[arg->graph].name); break;
    case FXL_ARG_ELLIPSIS: fxl_out_chars(out, "Ellipsis"); break;
    case FXL_ARG_LIST: print_children(out, program, graph, arg, "[", "]"); break;
    case FXL_ARG_TUPLE:
        print_children(out, program, graph, arg, "(", arg->children.count == 1 ? ",)" : ")");
        break;
    case FXL_ARG_DICT: print_children(out, program, graph, arg, "{", "}"); break;
    case FXL_ARG_SLICE: print_children(out, program, graph, arg, "slice(", ")"); break;
    case FXL_ARG_COMPLEX: print_children(out, program, graph, arg, "complex(", ")"); break;
    case FXL_ARG_UNKNOWN_CASE: print_children(out, program, graph, arg, "", ""); break;
    }
}
