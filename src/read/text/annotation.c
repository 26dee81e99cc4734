/* What print_readable says of a value. */
#include "ir/constants.h"
#include "read/formula.h"
#include "read/text/cursor.h"

static bool read_sym(fxl_cursor *c, fxl_text text, fxl_sym *sym) {
    fxl_arg literal;
    bool found;
    *sym = (fxl_sym){0};
    FXL_TRY(fxl_read_literal(c, text, &literal, &found));
    if (found && (literal.kind == FXL_ARG_INT || literal.kind == FXL_ARG_BOOL)) {
        sym->number = (fxl_number){literal.kind == FXL_ARG_INT ? FXL_NUMBER_INT : FXL_NUMBER_BOOL,
                                   .integer = literal.integer};
    } else if (found && literal.kind == FXL_ARG_FLOAT) {
        sym->number = (fxl_number){FXL_NUMBER_FLOAT, .real = literal.real};
    } else if (!fxl_text_is(text, "?")) {
        fxl_name source = fxl_cursor_intern(c, text);
        FXL_TRY(source &&
                (sym->formula = fxl_read_formula(c->task, fxl_model_expr_builder(c->model), source)));
    }
    return true;
}

bool fxl_read_sizes(fxl_cursor *c, fxl_text list, fxl_syms *sizes) {
    *sizes = (fxl_syms){0};
    int64_t depth = 0;
    for (size_t start = 0, at = 0; at <= list.length; at++) {
        char next = at < list.length ? list.data[at] : ',';
        depth += (next == '(') - (next == ')');
        if (next != ',' || (depth > 0 && at < list.length)) continue;
        fxl_text item = fxl_text_trim(fxl_text_slice(list, start, at));
        fxl_sym size;
        start = at + 1;
        if (item.length) FXL_TRY(read_sym(c, item, &size) && FXL_PUSH(&c->model->arena, sizes, size));
    }
    return true;
}

static bool take_bracketed(fxl_text *rest, fxl_text *inside) {
    return fxl_text_starts_with(*rest, "[") && fxl_text_split(fxl_text_from(*rest, 1), "]", inside, rest);
}

static bool read_tensor(fxl_cursor *c, fxl_text rest, fxl_value *value) {
    fxl_text type = fxl_text_take_word(&rest);
    /* A tensor subclass: `DTensor(f32[2], S(0))`. */
    if (fxl_text_skip(&rest, "(")) type = fxl_text_take_word(&rest);
    const fxl_dtype_info *dtype = fxl_dtype_find(type);
    fxl_text sizes, strides;
    bool sized = take_bracketed(&rest, &sizes);
    if (!dtype && !sized) return true;
    fxl_tensor_meta *tensor = FXL_NEW(&c->model->arena, fxl_tensor_meta, 1);
    FXL_TRY(tensor);
    *tensor = (fxl_tensor_meta){.dtype = dtype ? dtype->dtype : FXL_DTYPE_UNKNOWN,
                                .layout = FXL_LAYOUT_STRIDED,
                                .lacks = FXL_TENSOR_LACKS_OFFSET | FXL_TENSOR_LACKS_REQUIRES_GRAD};
    FXL_TRY(!sized || fxl_read_sizes(c, sizes, &tensor->sizes));
    bool strided = take_bracketed(&rest, &strides);
    FXL_TRY(!strided || fxl_read_sizes(c, strides, &tensor->strides));
    if (!sized) tensor->lacks |= FXL_TENSOR_LACKS_SIZES;
    if (!strided || tensor->strides.count != tensor->sizes.count) {
        tensor->lacks |= FXL_TENSOR_LACKS_STRIDES;
        tensor->strides.count = 0;
    }
    fxl_text beyond;
    if (!fxl_text_split(rest, ",", &rest, &beyond)) fxl_text_split(rest, ")", &rest, &beyond);
    value->kind = FXL_VALUE_TENSOR;
    value->tensor = tensor;
    return fxl_device_of_text(c->model->strings, rest, &tensor->device);
}

static fxl_value_kind kind_of_expr(const fxl_expr *expr) {
    fxl_text name = fxl_name_text(expr->name);
    if (expr->kind == FXL_EXPR_INTEGER) return FXL_VALUE_SYM_INT;
    if (expr->kind == FXL_EXPR_SYMBOL) return name.data[0] == 'z' ? FXL_VALUE_SYM_FLOAT : FXL_VALUE_SYM_INT;
    if (expr->kind == FXL_EXPR_LITERAL)
        return fxl_text_contains(name, ".") ? FXL_VALUE_SYM_FLOAT : FXL_VALUE_SYM_INT;
    if (fxl_text_ends_with(name, "Than") || fxl_text_among(name, "Equality Unequality And Or Not")) {
        return FXL_VALUE_SYM_BOOL;
    }
    if (fxl_text_contains(name, "Float") || fxl_text_starts_with(name, "OpaqueUnaryFn") ||
        fxl_text_among(name, "IntTrueDiv RoundDecimal")) {
        return FXL_VALUE_SYM_FLOAT;
    }
    for (uint32_t i = 0; i < expr->count && fxl_text_among(name, "Add Mul Pow Max Min Abs"); i++) {
        if (kind_of_expr(expr->operands[i]) == FXL_VALUE_SYM_FLOAT) return FXL_VALUE_SYM_FLOAT;
    }
    return FXL_VALUE_SYM_INT;
}

static bool read_symbolic(fxl_cursor *c, fxl_text text, fxl_value *value) {
    fxl_sym *sym = FXL_NEW(&c->model->arena, fxl_sym, 1);
    FXL_TRY(sym && read_sym(c, text, sym));
    value->sym = sym;
    value->kind = FXL_VALUE_SYM_INT;
    if (sym->number.kind == FXL_NUMBER_BOOL) value->kind = FXL_VALUE_SYM_BOOL;
    if (sym->number.kind == FXL_NUMBER_FLOAT) value->kind = FXL_VALUE_SYM_FLOAT;
    if (sym->formula && sym->formula->tree) value->kind = kind_of_expr(sym->formula->tree);
    return true;
}

bool fxl_read_annotation(fxl_cursor *c, fxl_text annotation, fxl_value *value) {
    const fxl_value *known = fxl_text_map_get(&c->annotations, annotation);
    if (!known) {
        fxl_arena *scratch = &c->task->scratch;
        fxl_value *fresh = FXL_NEW(scratch, fxl_value, 1);
        fxl_text key = {fxl_arena_copy(scratch, annotation.data, annotation.length, 1), annotation.length};
        FXL_TRY(fresh && key.data);
        if (fxl_text_ends_with(annotation, ")") && fxl_text_skip(&annotation, "Sym(")) {
            FXL_TRY(read_symbolic(c, fxl_text_slice(annotation, 0, annotation.length - 1), fresh));
        } else {
            FXL_TRY(read_tensor(c, annotation, fresh));
        }
        fxl_text_slot *slot = fxl_text_map_at(scratch, &c->annotations, key);
        FXL_TRY(slot);
        slot->value = known = fresh;
    }
    *value = *known;
    return true;
}
