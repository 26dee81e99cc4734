#include "ir/targets.h"

static const fxl_python_operator operators[] = {
    {"add", "+", 2, false},     {"mul", "*", 2, false},       {"sub", "-", 2, false},
    {"truediv", "/", 2, false}, {"floordiv", "//", 2, false}, {"mod", "%", 2, false},
    {"pow", "**", 2, false},    {"matmul", "@", 2, false},    {"lshift", "<<", 2, false},
    {"rshift", ">>", 2, false}, {"and_", "&", 2, false},      {"or_", "|", 2, false},
    {"xor", "^", 2, false},     {"eq", "==", 2, false},       {"ne", "!=", 2, false},
    {"lt", "<", 2, false},      {"gt", ">", 2, false},        {"le", "<=", 2, false},
    {"ge", ">=", 2, false},     {"neg", "-", 1, false},       {"pos", "+", 1, false},
    {"invert", "~", 1, false},  {"iadd", "+", 2, true},       {"imul", "*", 2, true},
    {"isub", "-", 2, true},     {"itruediv", "/", 2, true},   {"ifloordiv", "//", 2, true},
    {"imod", "%", 2, true},     {"ipow", "**", 2, true},      {"imatmul", "@", 2, true},
    {"ilshift", "<<", 2, true}, {"irshift", ">>", 2, true},   {"iand", "&", 2, true},
    {"ior", "|", 2, true},      {"ixor", "^", 2, true},
};

const fxl_python_operator *fxl_python_operator_named(fxl_text name) {
    for (size_t i = 0; name.length && i < FXL_COUNT_OF(operators); i++) {
        if (fxl_text_is(name, operators[i].name)) return &operators[i];
    }
    return nullptr;
}

const fxl_python_operator *fxl_python_operator_written(fxl_text symbol, uint32_t operands, bool in_place) {
    for (size_t i = 0; i < FXL_COUNT_OF(operators); i++) {
        const fxl_python_operator *row = &operators[i];
        if (row->operands == operands && row->in_place == in_place && fxl_text_is(symbol, row->symbol))
            return row;
    }
    return nullptr;
}

/* What follows `prefix`, or nothing. */
static fxl_text after(fxl_text text, const char *prefix) {
    return fxl_text_starts_with(text, prefix) ? fxl_text_from(text, strlen(prefix)) : FXL_TEXT("");
}

/* Entangle stores `str(target)`, which leaves out a built-in function's module. */
static fxl_text built_in_name(fxl_text target) {
    fxl_text name = after(target, "<built-in function ");
    return fxl_text_ends_with(name, ">") ? fxl_text_slice(name, 0, name.length - 1) : FXL_TEXT("");
}

fxl_text fxl_target_operator(fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_text name = after(text, fxl_text_starts_with(text, "_") ? "_operator." : "operator.");
    if (name.length) return name;
    name = built_in_name(text);
    bool known =
        name.length && (fxl_text_among(name, "getitem setitem not_") || fxl_python_operator_named(name));
    return known ? name : FXL_TEXT("");
}

static size_t count_dots(fxl_text text) {
    size_t dots = 0;
    for (size_t i = 0; i < text.length; i++) dots += text.data[i] == '.';
    return dots;
}

/* `str` of an operator leaves out `torch.ops.`. A custom one can be told from a function only by its
 * overload. */
static bool is_bare_operator(fxl_text target) {
    if (fxl_text_starts_with(target, "torch.")) return false;
    fxl_text space = fxl_text_slice(target, 0, fxl_text_find(target, FXL_TEXT(".")));
    if (fxl_text_among(space, "aten prims c10d _c10d_functional")) return space.length < target.length;
    return count_dots(target) == 2 && fxl_text_ends_with(target, ".default");
}

static bool is_bare_higher_order(fxl_text target) {
    return fxl_text_among(target,
                          "auto_functionalized auto_functionalized_v2 with_effects cond while_loop map_impl "
                          "scan invoke_subgraph flex_attention flex_attention_backward "
                          "run_and_save_rng_state run_with_rng_state wrap_with_autocast "
                          "wrap_with_set_grad_enabled");
}

void fxl_print_target(fxl_out *out, fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_text operator_name = fxl_target_operator(target);
    if (operator_name.length) {
        fxl_out_chars(out, "_operator.");
        text = operator_name;
    } else if (built_in_name(text).length && fxl_text_among(built_in_name(text), "trunc ceil floor sqrt")) {
        fxl_out_chars(out, "math.");
        text = built_in_name(text);
    } else if (is_bare_operator(text)) {
        fxl_out_chars(out, "torch.ops.");
    } else if (count_dots(text) == 0 && is_bare_higher_order(text)) {
        fxl_out_chars(out, "torch.ops.higher_order.");
    }
    fxl_out_text(out, text);
}

void fxl_print_entangle_target(fxl_out *out, fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_text name = fxl_target_operator(target);
    if (!name.length) name = after(text, "math.");
    if (!name.length) name = after(text, "builtins.");
    if (name.length) {
        fxl_out_chars(out, "<built-in function ");
        fxl_out_text(out, name);
        fxl_out_char(out, '>');
        return;
    }
    name = after(text, "torch.ops.higher_order.");
    if (!name.length) name = after(text, "torch.ops.");
    fxl_out_text(out, name.length ? name : text);
}

bool fxl_is_builtin_function(fxl_text name) {
    return fxl_text_among(
        name, "abs all any bool complex dict divmod float getattr hasattr int isinstance iter len "
              "list max min next pow print range round setattr slice sorted str sum tuple zip");
}

bool fxl_is_known_module(fxl_text name) { return fxl_text_among(name, "torch operator math hlo"); }

fxl_text fxl_target_stem(fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_text qualified = after(text, "torch.ops.");
    size_t end = text.length;
    if (count_dots(qualified) == 2) {
        while (text.data[--end] != '.') continue;
    }
    size_t start = end;
    while (start > 0 && text.data[start - 1] != '.') start--;
    return fxl_text_slice(text, start, end);
}

bool fxl_target_is_symbolic(fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_text name = after(text, "_operator.");
    if (name.length) {
        return fxl_text_among(name, "eq ne le ge lt gt neg pos mul add sub floordiv mod pow truediv and_ or_ "
                                    "lshift rshift");
    }
    return !fxl_text_starts_with(text, "torch.ops.") &&
           fxl_text_among(text, "math.trunc torch.sym_not torch.sym_int torch.sym_float torch.sym_ite "
                                "torch.sym_max torch.sym_min torch._sym_sqrt torch.sym_sqrt");
}
