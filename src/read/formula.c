#include "read/formula.h"

#include "codec/python.h"

typedef struct translator {
    fxl_expr_builder build;
    fxl_arena *scratch;
    bool is_foreign; /* The text is Python, but no sympy expression. */
} translator;

typedef FXL_VEC(const fxl_expr *) operands;

static const fxl_expr *translate(translator *t, const fxl_py *syntax);

static const fxl_expr *foreign(translator *t) {
    t->is_foreign = true;
    return nullptr;
}

static const fxl_expr *pair(translator *t, const char *head, const fxl_expr *a, const fxl_expr *b) {
    return fxl_expr_call(t->build, fxl_text_of(head), (const fxl_expr *[]){a, b}, 2);
}

static const fxl_expr *atom(translator *t, fxl_expr_kind kind, fxl_text name, fxl_text detail) {
    fxl_name kept = detail.length ? fxl_intern(t->build.strings, detail) : nullptr;
    if (detail.length && !kept) return nullptr;
    return fxl_expr_atom(t->build, kind, fxl_intern(t->build.strings, name), kept);
}

static const fxl_expr *negate(translator *t, const fxl_expr *expr) {
    if (!expr) return nullptr;
    if (expr->kind == FXL_EXPR_INTEGER && expr->integer != INT64_MIN)
        return fxl_expr_integer(t->build, -expr->integer);
    bool has_coefficient =
        expr->count > 1 && (fxl_name_is(expr->name, "Mul") || fxl_name_is(expr->name, "Rational")) &&
        (expr->operands[0]->kind == FXL_EXPR_INTEGER || fxl_expr_is_call(expr->operands[0], "Rational"));
    if (!has_coefficient) return pair(t, "Mul", fxl_expr_integer(t->build, -1), expr);
    const fxl_expr **factors =
        fxl_arena_copy(t->scratch, expr->operands, expr->count, sizeof(const fxl_expr *));
    if (!factors) return nullptr;
    factors[0] = negate(t, factors[0]);
    return fxl_expr_call(t->build, fxl_name_text(expr->name), factors, expr->count);
}

static const fxl_expr *divide(translator *t, const fxl_expr *dividend, const fxl_expr *divisor) {
    if (!dividend || !divisor) return nullptr;
    if (divisor->kind != FXL_EXPR_INTEGER) {
        return pair(t, "Mul", dividend, pair(t, "Pow", divisor, fxl_expr_integer(t->build, -1)));
    }
    if (dividend->kind == FXL_EXPR_INTEGER) return pair(t, "Rational", dividend, divisor);
    bool has_coefficient = dividend->count > 1 && fxl_name_is(dividend->name, "Mul") &&
                           dividend->operands[0]->kind == FXL_EXPR_INTEGER;
    if (!has_coefficient)
        return pair(t, "Mul", pair(t, "Rational", fxl_expr_integer(t->build, 1), divisor), dividend);
    return pair(t, "Mul", pair(t, "Rational", dividend->operands[0], divisor),
                fxl_expr_call(t->build, FXL_TEXT("Mul"), dividend->operands + 1, dividend->count - 1));
}

static bool is_operator(const fxl_py *syntax, const char *operators) {
    return syntax->kind == FXL_PY_BINARY && fxl_text_among(syntax->text, operators);
}

/* A long chain is taken whole: one operand at a time would be quadratic. */
static const fxl_expr *translate_chain(translator *t, const fxl_py *syntax, const char *operators,
                                       fxl_text head) {
    operands parts = {0};
    for (; is_operator(syntax, operators); syntax = syntax->first) {
        const fxl_expr *part = translate(t, syntax->first->next);
        if (fxl_text_is(syntax->text, "-")) part = negate(t, part);
        if (!part || !FXL_PUSH(t->scratch, &parts, part)) return nullptr;
    }
    const fxl_expr *first = translate(t, syntax);
    return FXL_PUSH(t->scratch, &parts, first) ? fxl_expr_call(t->build, head, parts.items, parts.count)
                                               : nullptr;
}

static const fxl_expr *translate_binary(translator *t, const fxl_py *syntax) {
    static const char *const heads[][2] = {
        {"//", "FloorDiv"}, {"%", "Mod"}, {"**", "Pow"}, {"==", "Equality"}, {"!=", "Unequality"}};
    if (is_operator(syntax, "+ -")) return translate_chain(t, syntax, "+ -", FXL_TEXT("Add"));
    if (is_operator(syntax, "*")) return translate_chain(t, syntax, "*", FXL_TEXT("Mul"));
    const fxl_expr *left = translate(t, syntax->first), *right = translate(t, syntax->first->next);
    if (is_operator(syntax, "/")) return divide(t, left, right);
    const fxl_expr_spelling *spelling = fxl_expr_spelled(syntax->text);
    const char *head = spelling ? spelling->head : nullptr;
    for (size_t i = 0; i < FXL_COUNT_OF(heads); i++) {
        if (fxl_text_is(syntax->text, heads[i][0])) head = heads[i][1];
    }
    return head ? pair(t, head, left, right) : foreign(t);
}

/* Symbol('s0', positive=True) and Float('2.5', precision=53). */
static const fxl_expr *translate_named(translator *t, const fxl_py *call, bool is_symbol) {
    const fxl_py *name = call->first->next, *last = name;
    if (!name || name->kind != FXL_PY_STRING || name->text.length == 0) return foreign(t);
    for (size_t i = 0; i < name->text.length; i++) {
        char c = name->text.data[i];
        if (!fxl_is_word_byte(c) && (is_symbol || (c != '.' && c != '+' && c != '-'))) return foreign(t);
    }
    for (const fxl_py *keyword = name->next; keyword; last = keyword, keyword = keyword->next) {
        if (keyword->kind != FXL_PY_KEYWORD || keyword->first->kind > FXL_PY_NUMBER) return foreign(t);
    }
    if (!is_symbol) return atom(t, FXL_EXPR_LITERAL, name->text, call->source);
    const char *end = last->source.data + last->source.length,
               *start = name->next ? name->next->source.data : end;
    return atom(t, FXL_EXPR_SYMBOL, name->text, (fxl_text){start, (size_t)(end - start)});
}

static const fxl_expr *translate_call(translator *t, const fxl_py *call) {
    fxl_text head = call->first->text;
    if (call->first->kind != FXL_PY_NAME) return foreign(t);
    if (fxl_text_among(head, "Symbol Float")) return translate_named(t, call, fxl_text_is(head, "Symbol"));
    operands parts = {0};
    for (const fxl_py *argument = call->first->next; argument; argument = argument->next) {
        const fxl_expr *part = translate(t, argument);
        if (!part || !FXL_PUSH(t->scratch, &parts, part)) return nullptr;
    }
    if (parts.count == 0) return foreign(t);
    if (fxl_text_is(head, "Integer")) return parts.count == 1 ? parts.items[0] : foreign(t);
    const fxl_expr_spelling *spelling = fxl_expr_spelled(head);
    return fxl_expr_call(t->build, spelling ? fxl_text_of(spelling->head) : head, parts.items, parts.count);
}

static const fxl_expr *translate_name(translator *t, fxl_text name) {
    if (fxl_text_among(name, "true True"))
        return atom(t, FXL_EXPR_LITERAL, FXL_TEXT("True"), FXL_TEXT("true"));
    if (fxl_text_among(name, "false False"))
        return atom(t, FXL_EXPR_LITERAL, FXL_TEXT("False"), FXL_TEXT("false"));
    bool is_constant = fxl_text_among(name, "oo zoo int_oo nan pi E");
    return atom(t, is_constant ? FXL_EXPR_LITERAL : FXL_EXPR_SYMBOL, name, FXL_TEXT(""));
}

static const fxl_expr *translate(translator *t, const fxl_py *syntax) {
    int64_t integer;
    const fxl_expr *operand;
    switch (syntax->kind) {
    case FXL_PY_NAME: return translate_name(t, syntax->text);
    case FXL_PY_NUMBER:
        if (fxl_text_to_int(syntax->text, &integer)) return fxl_expr_integer(t->build, integer);
        return atom(t, FXL_EXPR_LITERAL, syntax->text, FXL_TEXT(""));
    case FXL_PY_CALL: return translate_call(t, syntax);
    case FXL_PY_BINARY: return translate_binary(t, syntax);
    case FXL_PY_UNARY:
        operand = translate(t, syntax->first);
        if (fxl_text_is(syntax->text, "-")) return negate(t, operand);
        return fxl_text_is(syntax->text, "~") ? fxl_expr_call(t->build, FXL_TEXT("Not"), &operand, 1)
                                              : foreign(t);
    default: return foreign(t);
    }
}

const fxl_formula *fxl_read_formula(fxl_task *task, fxl_expr_builder build, fxl_name source) {
    fxl_arena scratch = {0};
    translator t = {build, &scratch, false};
    const fxl_expr *tree = nullptr;
    fxl_py *syntax;
    size_t end = 0;
    if (!fxl_python_parse(task, &scratch, fxl_name_text(source), &end, &syntax)) {
        t.is_foreign = fxl_recover(task);
    } else {
        tree = end == source->length ? translate(&t, syntax) : foreign(&t);
    }
    fxl_arena_free(&scratch);
    return tree || t.is_foreign ? fxl_formula_spelled(build, tree, source) : nullptr;
}
