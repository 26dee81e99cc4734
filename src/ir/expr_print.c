#include "base/sort.h"
#include "ir/expr.h"

enum { OR = 20, AND = 30, RELATION = 35, ADD = 40, MUL = 50, POW = 60, FUNCTION = 70, ATOM = 1000 };

static const fxl_expr_spelling spellings[] = {
    {"Equality", "Eq", 0},
    {"Unequality", "Ne", 0},
    {"StrictLessThan", "<", RELATION},
    {"LessThan", "<=", RELATION},
    {"StrictGreaterThan", ">", RELATION},
    {"GreaterThan", ">=", RELATION},
    {"And", "&", AND},
    {"Or", "|", OR},
};

const fxl_expr_spelling *fxl_expr_spelled(fxl_text text) {
    for (size_t i = 0; i < FXL_COUNT_OF(spellings); i++) {
        if (fxl_text_is(text, spellings[i].text)) return &spellings[i];
    }
    return nullptr;
}

static const fxl_expr_spelling *spelling_of(const fxl_expr *call) {
    for (size_t i = 0; i < FXL_COUNT_OF(spellings); i++) {
        if (fxl_name_is(call->name, spellings[i].head)) return &spellings[i];
    }
    return nullptr;
}

typedef struct printer {
    fxl_out *out;
    bool tidy; /* Leaves out the brackets that sympy adds around what has its own. */
} printer;

static void print(printer *to, const fxl_expr *expr, bool without_sign);

static bool is_binary(const fxl_expr *expr, const char *head) {
    return expr->count == 2 && fxl_expr_is_call(expr, head);
}

static bool is_floor_division(const fxl_expr *expr) {
    return is_binary(expr, "FloorDiv") || is_binary(expr, "CleanDiv");
}

static bool is_fraction(const fxl_expr *expr) {
    return is_binary(expr, "Rational") && expr->operands[0]->kind == FXL_EXPR_INTEGER;
}

static bool is_negative(const fxl_expr *expr) {
    if (expr->count && fxl_expr_is_call(expr, "Mul")) expr = expr->operands[0];
    if (is_fraction(expr)) expr = expr->operands[0];
    return expr->integer < 0 || (expr->kind == FXL_EXPR_LITERAL && expr->name->text[0] == '-');
}

static int precedence(const printer *to, const fxl_expr *expr) {
    if (is_negative(expr) || fxl_expr_is_call(expr, "Add")) return ADD;
    if (expr->kind != FXL_EXPR_CALL) return ATOM;
    fxl_text head = fxl_name_text(expr->name);
    const fxl_expr_spelling *spelling = spelling_of(expr);
    if (spelling && spelling->precedence) return spelling->precedence;
    if (fxl_text_among(head, "Mul Rational")) return MUL;
    if (fxl_text_is(head, "Pow")) return POW;
    if (to->tidy) return is_floor_division(expr) ? RELATION : ATOM;
    if (spelling || fxl_text_is(head, "PowByNatural")) return MUL;
    if (fxl_text_is(head, "FloatPow")) return POW;
    if (fxl_text_among(head, "Max Min")) return ATOM;
    const char *loose = "FloorDiv CleanDiv ModularIndexing Where PythonMod Mod FloatTrueDiv IntTrueDiv";
    return fxl_text_among(head, loose) ? RELATION : FUNCTION;
}

static void print_within(printer *to, const fxl_expr *expr, int level) {
    bool bracketed = precedence(to, expr) <= level;
    if (bracketed) fxl_out_char(to->out, '(');
    print(to, expr, false);
    if (bracketed) fxl_out_char(to->out, ')');
}

static void print_joined(printer *to, const fxl_expr *call, const char *separator, int level) {
    for (uint32_t i = 0; i < call->count; i++) {
        if (i) fxl_out_chars(to->out, separator);
        print_within(to, call->operands[i], level);
    }
}

static void print_sum(printer *to, const fxl_expr *sum) {
    for (uint32_t i = 0; i < sum->count; i++) {
        bool negative = is_negative(sum->operands[i]);
        if (i) fxl_out_chars(to->out, negative ? " - " : " + ");
        if (negative) {
            print(to, sum->operands[i], i > 0);
        } else {
            print_within(to, sum->operands[i], ADD - 1);
        }
    }
}

static bool is_reciprocal(const fxl_expr *factor) {
    return is_binary(factor, "Pow") && factor->operands[1]->integer < 0;
}

static void print_product(printer *to, const fxl_expr *const *factors, uint32_t count) {
    uint32_t above = 0, below = 0;
    for (uint32_t i = 0; i < count; i++) {
        const fxl_expr *factor = is_fraction(factors[i]) ? factors[i]->operands[0] : factors[i];
        below += is_fraction(factors[i]) || is_reciprocal(factor);
        if (is_reciprocal(factor) || (i == 0 && (factor->integer == 1 || factor->integer == -1))) continue;
        if (above++) fxl_out_char(to->out, '*');
        if (i == 0 && factor->kind != FXL_EXPR_CALL) {
            print(to, factor, true);
        } else {
            print_within(to, factor, is_negative(factors[0]) ? ADD : MUL);
        }
    }
    if (!above) fxl_out_char(to->out, '1');
    for (uint32_t i = 0, printed = 0; i < count; i++) {
        bool reciprocal = is_reciprocal(factors[i]);
        if (!reciprocal && !is_fraction(factors[i])) continue;
        fxl_out_chars(to->out, printed++ ? "*" : below > 1 ? "/(" : "/");
        bool raised = reciprocal && factors[i]->operands[1]->integer != -1;
        print_within(to, factors[i]->operands[!reciprocal], raised ? POW : MUL);
        if (raised) fxl_out_chars(to->out, "**");
        if (raised) print(to, factors[i]->operands[1], true);
    }
    if (below > 1) fxl_out_char(to->out, ')');
}

static void print_call(printer *to, const fxl_expr *call) {
    const fxl_expr_spelling *spelling = spelling_of(call);
    if (spelling && spelling->precedence) {
        for (uint32_t i = 0; i < call->count; i++) {
            if (i) fxl_out_format(to->out, " %s ", spelling->text);
            print_within(to, call->operands[i],
                         spelling->precedence == RELATION ? RELATION - to->tidy : RELATION);
        }
    } else if (is_floor_division(call)) {
        if (!to->tidy) fxl_out_char(to->out, '(');
        print_joined(to, call, "//", ATOM - 1);
        if (!to->tidy) fxl_out_char(to->out, ')');
    } else if (call->count == 1 && fxl_name_is(call->name, "Not")) {
        fxl_out_char(to->out, '~');
        print_within(to, call->operands[0], FUNCTION);
    } else {
        if (!fxl_name_is(call->name, "Identity"))
            fxl_out_chars(to->out, spelling ? spelling->text : call->name->text);
        fxl_out_char(to->out, '(');
        print_joined(to, call, ", ", 0);
        fxl_out_char(to->out, ')');
    }
}

static void print(printer *to, const fxl_expr *expr, bool without_sign) {
    bool negative = is_negative(expr);
    if (negative && !without_sign) fxl_out_char(to->out, '-');
    if (expr->kind == FXL_EXPR_INTEGER) {
        uint64_t magnitude = negative ? 0 - (uint64_t)expr->integer : (uint64_t)expr->integer;
        fxl_out_format(to->out, "%llu", (unsigned long long)magnitude);
    } else if (expr->kind != FXL_EXPR_CALL) {
        fxl_out_text(to->out, fxl_text_from(fxl_name_text(expr->name), negative));
    } else if (fxl_name_is(expr->name, "Add")) {
        print_sum(to, expr);
    } else if (fxl_name_is(expr->name, "Mul")) {
        print_product(to, expr->operands, expr->count);
    } else if (is_fraction(expr) || (is_reciprocal(expr) && expr->operands[1]->integer == -1)) {
        print_product(to, &expr, 1);
    } else if (is_binary(expr, "Pow")) {
        print_joined(to, expr, "**", POW);
    } else {
        print_call(to, expr);
    }
}

void fxl_expr_print(fxl_out *out, const fxl_expr *expr) { print(&(printer){out, false}, expr, false); }

/* srepr splits the sign off a product's coefficient. Says whether this is such a coefficient. */
static bool print_split_coefficient(fxl_out *out, const fxl_expr *number) {
    const fxl_expr *numerator = is_fraction(number) ? number->operands[0] : number;
    if (numerator->integer >= 0 || number->integer == -1) return false;
    fxl_out_chars(out, numerator == number ? "Integer(-1), Integer(" : "Integer(-1), Rational(");
    print(&(printer){out, false}, numerator, true);
    if (numerator != number) fxl_out_chars(out, ", ");
    if (numerator != number) fxl_expr_print(out, number->operands[1]);
    fxl_out_char(out, ')');
    return true;
}

static void print_srepr_call(fxl_out *out, const fxl_expr *call) {
    FXL_VEC(const fxl_expr *) operands = {(const fxl_expr **)call->operands, call->count, call->count};
    if (fxl_text_among(fxl_name_text(call->name), "Max Min") &&
        !(FXL_UNSHARE(out->arena, &operands) && FXL_SORT(out->arena, &operands, fxl_expr_by_size, nullptr))) {
        out->status = FXL_OUT_OF_MEMORY;
        return;
    }
    fxl_out_name(out, call->name);
    fxl_out_char(out, '(');
    for (uint32_t i = 0; i < operands.count; i++) {
        if (i) fxl_out_chars(out, ", ");
        if (i == 0 && fxl_name_is(call->name, "Mul") && print_split_coefficient(out, operands.items[0]))
            continue;
        (is_fraction(call) ? fxl_expr_print : fxl_expr_print_srepr)(out, operands.items[i]);
    }
    fxl_out_char(out, ')');
}

void fxl_expr_print_srepr(fxl_out *out, const fxl_expr *expr) {
    if (expr->kind == FXL_EXPR_INTEGER) {
        fxl_out_format(out, "Integer(%lld)", (long long)expr->integer);
    } else if (expr->kind == FXL_EXPR_LITERAL) {
        fxl_out_name(out, expr->detail ? expr->detail : expr->name);
    } else if (expr->kind == FXL_EXPR_SYMBOL) {
        fxl_out_format(out, "Symbol('%s'%s%s)", expr->name->text, expr->detail ? ", " : "",
                       fxl_name_chars(expr->detail));
    } else {
        print_srepr_call(out, expr);
    }
}

const fxl_formula *fxl_formula_spelled(fxl_expr_builder build, const fxl_expr *tree, fxl_name source) {
    fxl_formula formula = {source, source, tree};
    if (tree) {
        fxl_out out = fxl_out_to_memory(build.arena);
        print(&(printer){&out, true}, tree, false);
        formula.display = fxl_out_intern(&out, build.strings);
    }
    return source && formula.display ? fxl_arena_copy(build.arena, &formula, 1, sizeof formula) : nullptr;
}

const fxl_formula *fxl_formula_of(fxl_expr_builder build, const fxl_expr *tree, bool srepr) {
    if (!tree) return nullptr;
    fxl_out out = fxl_out_to_memory(build.arena);
    (srepr ? fxl_expr_print_srepr : fxl_expr_print)(&out, tree);
    return fxl_formula_spelled(build, tree, fxl_out_intern(&out, build.strings));
}
