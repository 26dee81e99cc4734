#include "ir/expand.h"

#include <stdckdint.h>

enum { MAX_TERMS = 32, MAX_FACTORS = 12 };

/* Anything but a sum, a product or an integer. Equal factors have the same spelling. */
typedef struct factor {
    const fxl_expr *expr;
    fxl_name spelling;
} factor;

typedef struct term {
    int64_t coefficient;
    uint32_t count;
    factor factors[MAX_FACTORS]; /* With repeats, in the order of their spellings' ids. */
} term;

typedef FXL_VEC(term) polynomial;

typedef struct expander {
    fxl_expr_builder build;
    fxl_arena scratch;
    fxl_out text;
    bool gave_up;
} expander;

static bool give_up(expander *e) {
    e->gave_up = true;
    return false;
}

static bool are_alike(const term *a, const term *b) {
    FXL_TRY(a->count == b->count);
    for (uint32_t i = 0; i < a->count; i++) FXL_TRY(a->factors[i].spelling == b->factors[i].spelling);
    return true;
}

static bool add_term(expander *e, polynomial *sum, const term *added) {
    if (!added->coefficient) return true;
    for (uint32_t i = 0; i < sum->count; i++) {
        term *like = &sum->items[i];
        if (!are_alike(like, added)) continue;
        if (ckd_add(&like->coefficient, like->coefficient, added->coefficient)) return give_up(e);
        if (!like->coefficient) *like = sum->items[--sum->count];
        return true;
    }
    return sum->count < MAX_TERMS ? FXL_PUSH(&e->scratch, sum, *added) : give_up(e);
}

static bool multiply_terms(term *product, const term *by) {
    FXL_TRY(product->count + by->count <= MAX_FACTORS);
    for (uint32_t i = 0; i < by->count; i++) {
        uint32_t at = product->count++;
        for (; at && product->factors[at - 1].spelling->id > by->factors[i].spelling->id; at--) {
            product->factors[at] = product->factors[at - 1];
        }
        product->factors[at] = by->factors[i];
    }
    return !ckd_mul(&product->coefficient, product->coefficient, by->coefficient);
}

static bool multiply(expander *e, polynomial *product, const polynomial *by) {
    polynomial result = {0};
    for (uint32_t i = 0; i < product->count; i++) {
        for (uint32_t j = 0; j < by->count; j++) {
            term next = product->items[i];
            FXL_TRY(multiply_terms(&next, &by->items[j]) ? add_term(e, &result, &next) : give_up(e));
        }
    }
    *product = result;
    return true;
}

/* False, with `quotient` spoiled, when the division leaves a remainder. */
static bool divide_term(term *quotient, const term *by) {
    FXL_TRY(by->coefficient > 0 && quotient->coefficient % by->coefficient == 0);
    quotient->coefficient /= by->coefficient;
    uint32_t kept = 0, cancelled = 0;
    for (uint32_t i = 0; i < quotient->count; i++) {
        if (cancelled < by->count && quotient->factors[i].spelling == by->factors[cancelled].spelling) {
            cancelled++;
        } else {
            quotient->factors[kept++] = quotient->factors[i];
        }
    }
    quotient->count = kept;
    return cancelled == by->count;
}

static bool divide(polynomial *quotient, const polynomial *by) {
    FXL_TRY(by->count == 1);
    for (uint32_t i = 0; i < quotient->count; i++) FXL_TRY(divide_term(&quotient->items[i], by->items));
    return true;
}

static const fxl_expr *term_to_expr(fxl_expr_builder build, const term *product) {
    const fxl_expr *parts[MAX_FACTORS + 1];
    uint32_t count = 0;
    if (product->coefficient != 1 || !product->count)
        parts[count++] = fxl_expr_integer(build, product->coefficient);
    for (uint32_t i = 0, end = 0; i < product->count; i = end) {
        while (end < product->count && product->factors[end].spelling == product->factors[i].spelling) end++;
        const fxl_expr *power[] = {product->factors[i].expr,
                                   end - i > 1 ? fxl_expr_integer(build, end - i) : nullptr};
        parts[count++] = end - i > 1 ? fxl_expr_call(build, FXL_TEXT("Pow"), power, 2) : power[0];
    }
    return fxl_expr_call(build, FXL_TEXT("Mul"), parts, count);
}

static const fxl_expr *to_expr(fxl_expr_builder build, const polynomial *sum) {
    const fxl_expr *terms[MAX_TERMS];
    for (uint32_t i = 0; i < sum->count; i++) terms[i] = term_to_expr(build, &sum->items[i]);
    return sum->count ? fxl_expr_call(build, FXL_TEXT("Add"), terms, sum->count) : fxl_expr_integer(build, 0);
}

static bool knows_no_symbol(void *, fxl_name, int64_t *) { return false; }

static bool add_constant(expander *e, polynomial *sum, int64_t value) {
    return add_term(e, sum, &(term){value});
}

static bool add_factor(expander *e, polynomial *sum, const fxl_expr *expr) {
    int64_t value;
    FXL_TRY(expr);
    if (fxl_expr_evaluate(expr, knows_no_symbol, nullptr, &value)) return add_constant(e, sum, value);
    fxl_expr_print(&e->text, expr);
    fxl_name spelling = fxl_out_intern(&e->text, e->build.strings);
    return spelling && add_term(e, sum, &(term){1, 1, {{expr, spelling}}});
}

static bool add_function(expander *e, const fxl_expr *call, polynomial *operands, polynomial *result) {
    const fxl_expr **expanded = FXL_NEW(&e->scratch, const fxl_expr *, call->count);
    FXL_TRY(expanded);
    for (uint32_t i = 0; i < call->count; i++) FXL_TRY(expanded[i] = to_expr(e->build, &operands[i]));
    fxl_text head = fxl_name_text(call->name);
    if (call->count == 2 && fxl_text_is(head, "Pow") && expanded[1]->integer > 0 &&
        expanded[1]->integer <= MAX_FACTORS) {
        *result = operands[0];
        for (int64_t i = 1; i < expanded[1]->integer; i++) FXL_TRY(multiply(e, result, &operands[0]));
        return true;
    }
    if (call->count == 2 && fxl_text_among(head, "FloorDiv CleanDiv Mod PythonMod") &&
        divide(operands, operands + 1)) {
        if (fxl_text_ends_with(head, "Div")) *result = operands[0];
        return true;
    }
    return add_factor(e, result, fxl_expr_call(e->build, head, expanded, call->count));
}

static bool expand(expander *e, const fxl_expr *expr, polynomial *result) {
    if (expr->kind != FXL_EXPR_CALL) return add_factor(e, result, expr);
    polynomial *operands = FXL_NEW(&e->scratch, polynomial, expr->count);
    FXL_TRY(operands);
    for (uint32_t i = 0; i < expr->count; i++) FXL_TRY(expand(e, expr->operands[i], &operands[i]));
    if (fxl_expr_is_call(expr, "Mul")) {
        FXL_TRY(add_constant(e, result, 1));
        for (uint32_t i = 0; i < expr->count; i++) FXL_TRY(multiply(e, result, &operands[i]));
        return true;
    }
    if (!fxl_expr_is_call(expr, "Add")) return add_function(e, expr, operands, result);
    for (uint32_t i = 0; i < expr->count; i++) {
        for (uint32_t j = 0; j < operands[i].count; j++) FXL_TRY(add_term(e, result, &operands[i].items[j]));
    }
    return true;
}

const fxl_expr *fxl_expr_expand(fxl_expr_builder build, const fxl_expr *expr) {
    expander e = {build};
    e.text = fxl_out_to_memory(&e.scratch);
    polynomial sum = {0};
    const fxl_expr *result = expand(&e, expr, &sum) ? to_expr(build, &sum) : e.gave_up ? expr : nullptr;
    fxl_arena_free(&e.scratch);
    return result;
}
