#include "ir/expr.h"

#include <stdckdint.h>

#include "base/sort.h"

static const fxl_expr *keep(fxl_expr_builder build, fxl_expr expr) {
    return fxl_arena_copy(build.arena, &expr, 1, sizeof expr);
}

const fxl_expr *fxl_expr_integer(fxl_expr_builder build, int64_t value) {
    return keep(build, (fxl_expr){.kind = FXL_EXPR_INTEGER, .integer = value});
}

const fxl_expr *fxl_expr_atom(fxl_expr_builder build, fxl_expr_kind kind, fxl_name name, fxl_name detail) {
    return name ? keep(build, (fxl_expr){.kind = kind, .name = name, .detail = detail}) : nullptr;
}

static bool is_number(const fxl_expr *expr) {
    return expr->kind == FXL_EXPR_INTEGER || expr->kind == FXL_EXPR_LITERAL ||
           fxl_expr_is_call(expr, "Rational");
}

static bool is_integer_power(const fxl_expr *expr) {
    return fxl_expr_is_call(expr, "Pow") && expr->count == 2 && expr->operands[1]->kind == FXL_EXPR_INTEGER;
}

static const fxl_expr *base_of(const fxl_expr *factor) {
    return is_integer_power(factor) ? factor->operands[0] : factor;
}

static int64_t exponent_of(const fxl_expr *factor) {
    return is_integer_power(factor) ? factor->operands[1]->integer : 1;
}

/* The order of sympy's class_key. */
static int class_rank(const fxl_expr *expr) {
    if (is_number(expr)) return 0;
    if (expr->kind == FXL_EXPR_SYMBOL) return 1;
    if (fxl_name_is(expr->name, "Mul")) return 2;
    if (fxl_name_is(expr->name, "Add")) return 3;
    return fxl_text_among(fxl_name_text(expr->name), "Max Min") ? 5 : 4;
}

/* Zero for what is no integer and no fraction. */
static int64_t numerator_of(const fxl_expr *expr) {
    return (expr->count == 2 && fxl_name_is(expr->name, "Rational") ? expr->operands[0] : expr)->integer;
}

static double value_of(const fxl_expr *number) {
    bool is_fraction = number->count == 2 && number->operands[1]->integer;
    return (double)numerator_of(number) / (is_fraction ? (double)number->operands[1]->integer : 1);
}

/* The parts of sympy's sort_key: `3*x**2` is ordered by x, then by 2, and then by 3. */
typedef struct sort_key {
    fxl_expr base;
    int64_t exponent;
    const fxl_expr *coefficient;
} sort_key;

static sort_key key_of(const fxl_expr *expr) {
    static const fxl_expr one = {.kind = FXL_EXPR_INTEGER, .integer = 1};
    sort_key key = {*expr, 1, &one};
    if (expr->count > 1 && fxl_name_is(expr->name, "Mul") && is_number(expr->operands[0])) {
        key.coefficient = *key.base.operands++;
        if (--key.base.count > 1) return key;
        expr = expr->operands[1];
    }
    key.base = *base_of(expr);
    key.exponent = exponent_of(expr);
    return key;
}

static int compare_factors(const fxl_expr *left, const fxl_expr *right) {
    if (left == right) return 0;
    sort_key first = key_of(left), second = key_of(right);
    const fxl_expr *a = &first.base, *b = &second.base;
    int order = class_rank(a) - class_rank(b);
    if (!order) order = FXL_ORDER(value_of(a), value_of(b));
    if (!order) order = fxl_name_compare(a->name, b->name);
    if (!order) order = FXL_ORDER(a->integer, b->integer);
    if (!order) order = FXL_ORDER(a->count, b->count);
    for (uint32_t i = 0; !order && i < a->count; i++) order = compare_factors(a->operands[i], b->operands[i]);
    if (!order) order = FXL_ORDER(first.exponent, second.exponent);
    return order ? order : compare_factors(first.coefficient, second.coefficient);
}

int fxl_expr_by_size(const void *a, const void *b, const void *) {
    const fxl_expr *left = *(const fxl_expr *const *)a, *right = *(const fxl_expr *const *)b;
    int order = FXL_ORDER(left->descendants, right->descendants);
    return order ? order : compare_factors(left, right);
}

static int order_factors(const void *a, const void *b, const void *) {
    return compare_factors(*(const fxl_expr *const *)a, *(const fxl_expr *const *)b);
}

/* The factors of a term but for its coefficient. */
static const fxl_expr *const *monomial(const fxl_expr *const *term, uint32_t *count) {
    bool is_product = fxl_expr_is_call(*term, "Mul");
    const fxl_expr *const *factors = is_product ? (*term)->operands : term;
    *count = is_product ? (*term)->count : 1;
    for (; *count > 0 && is_number(*factors); --*count) factors++;
    return factors;
}

/* Lexicographic in the exponents, the highest first. */
static int order_terms(const void *left, const void *right, const void *) {
    uint32_t a_count, b_count;
    const fxl_expr *const *a = monomial(left, &a_count), *const *b = monomial(right, &b_count);
    for (uint32_t i = 0; i < a_count || i < b_count; i++) {
        int order = i == a_count ? 1 : i == b_count ? -1 : compare_factors(base_of(a[i]), base_of(b[i]));
        int64_t a_exponent = order <= 0 ? exponent_of(a[i]) : 0,
                b_exponent = order >= 0 ? exponent_of(b[i]) : 0;
        if (order || a_exponent != b_exponent) return FXL_ORDER(b_exponent, a_exponent);
    }
    return 0;
}

/* Of an integer or a fraction whose numerator is positive. */
static const fxl_expr *negative_of(fxl_expr_builder build, const fxl_expr *number) {
    const fxl_expr *numerator = fxl_expr_integer(build, -numerator_of(number));
    if (!number->count) return numerator;
    return fxl_expr_call(build, FXL_TEXT("Rational"), (const fxl_expr *[]){numerator, number->operands[1]},
                         2);
}

/* sympy writes `2 - s0`, although numbers otherwise come last. */
static bool puts_number_first(const fxl_expr *term, const fxl_expr *number) {
    return numerator_of(number) > 0 && fxl_expr_is_call(term, "Mul") && term->count == 2 &&
           numerator_of(term->operands[0]) < 0;
}

const fxl_expr *fxl_expr_call(fxl_expr_builder build, fxl_text head, const fxl_expr *const *operands,
                              uint32_t count) {
    fxl_name name = fxl_intern(build.strings, head);
    bool commutative = fxl_text_among(head, "Add Mul Max Min And Or"), is_sum = fxl_text_is(head, "Add");
    FXL_VEC(const fxl_expr *) flat = {0};
    if (!name || !FXL_RESERVE(build.arena, &flat, count)) return nullptr;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i]) return nullptr;
        bool merges = commutative && operands[i]->kind == FXL_EXPR_CALL && operands[i]->name == name;
        for (uint32_t j = 0; j < (merges ? operands[i]->count : 1); j++) {
            if (!FXL_PUSH(build.arena, &flat, merges ? operands[i]->operands[j] : operands[i]))
                return nullptr;
        }
    }
    if (commutative && flat.count == 1) return flat.items[0];
    bool is_logic = fxl_text_among(head, "And Or");
    if (commutative && !FXL_SORT(build.arena, &flat,
                                 is_sum     ? order_terms
                                 : is_logic ? fxl_expr_by_size
                                            : order_factors,
                                 nullptr))
        return nullptr;
    /* srepr spells `-2*s0` with a factor of -1. */
    if (flat.count > 2 && fxl_text_is(head, "Mul") && flat.items[0]->integer == -1 &&
        numerator_of(flat.items[1]) > 0) {
        flat.items++;
        flat.count--;
        if (!(flat.items[0] = negative_of(build, flat.items[0]))) return nullptr;
    }
    if (is_sum && flat.count == 2 && puts_number_first(flat.items[0], flat.items[1])) {
        const fxl_expr *term = flat.items[0];
        flat.items[0] = flat.items[1];
        flat.items[1] = term;
    }
    fxl_expr call = {.kind = FXL_EXPR_CALL, .name = name, .count = flat.count, .operands = flat.items};
    for (uint32_t i = 0; i < call.count && !is_number(&call); i++)
        call.descendants += flat.items[i]->descendants + 1;
    return keep(build, call);
}

const fxl_expr *fxl_expr_substitute(fxl_expr_builder build, const fxl_expr *expr,
                                    const fxl_expr *(*replace)(void *context, const fxl_expr *symbol),
                                    void *context) {
    if (expr->kind == FXL_EXPR_SYMBOL) return replace(context, expr);
    if (expr->kind != FXL_EXPR_CALL) return expr;
    const fxl_expr **operands = FXL_NEW(build.arena, const fxl_expr *, expr->count);
    if (!operands) return nullptr;
    for (uint32_t i = 0; i < expr->count; i++) {
        operands[i] = fxl_expr_substitute(build, expr->operands[i], replace, context);
    }
    return fxl_expr_call(build, fxl_name_text(expr->name), operands, expr->count);
}

bool fxl_expr_each_symbol(const fxl_expr *expr, bool (*visit)(void *context, const fxl_expr *symbol),
                          void *context) {
    if (expr->kind == FXL_EXPR_SYMBOL) return visit(context, expr);
    for (uint32_t i = 0; i < expr->count; i++)
        FXL_TRY(fxl_expr_each_symbol(expr->operands[i], visit, context));
    return true;
}

static bool raise_to(int64_t base, int64_t exponent, int64_t *result) {
    FXL_TRY(exponent >= 0 && exponent < 64);
    for (*result = 1; exponent > 0; exponent--) FXL_TRY(!ckd_mul(result, *result, base));
    return true;
}

static bool apply(fxl_text head, int64_t a, int64_t b, int64_t *result) {
    if (fxl_text_is(head, "Add")) return !ckd_add(result, a, b);
    if (fxl_text_is(head, "Mul")) return !ckd_mul(result, a, b);
    if (fxl_text_among(head, "Pow PowByNatural")) return raise_to(a, b, result);
    if (fxl_text_among(head, "Max Min")) {
        *result = (a > b) == fxl_text_is(head, "Max") ? a : b;
        return true;
    }
    FXL_TRY(b != 0 && a != INT64_MIN);
    bool rounds_up = a % b != 0 && (a < 0) != (b < 0);
    bool is_quotient = fxl_text_among(head, "FloorDiv CleanDiv");
    *result = is_quotient ? a / b - rounds_up : a % b + (rounds_up ? b : 0);
    return is_quotient || fxl_text_among(head, "Mod PythonMod");
}

bool fxl_expr_evaluate(const fxl_expr *expr, bool (*lookup)(void *context, fxl_name symbol, int64_t *value),
                       void *context, int64_t *result) {
    *result = expr->integer;
    if (expr->kind == FXL_EXPR_SYMBOL) return lookup(context, expr->name, result);
    if (expr->count == 0) return expr->kind == FXL_EXPR_INTEGER;
    FXL_TRY(fxl_expr_evaluate(expr->operands[0], lookup, context, result));
    for (uint32_t i = 1; i < expr->count; i++) {
        int64_t operand;
        FXL_TRY(fxl_expr_evaluate(expr->operands[i], lookup, context, &operand));
        FXL_TRY(apply(fxl_name_text(expr->name), *result, operand, result));
    }
    return expr->count > 1 || fxl_name_is(expr->name, "Identity");
}
