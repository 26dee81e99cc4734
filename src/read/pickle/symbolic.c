/* sympy expressions, the SymInts that hold them, and the ShapeEnv that those belong to. */
#include <math.h>
#include <stdlib.h>

#include "base/scan.h"
#include "ir/expand.h"
#include "ir/print.h"
#include "read/pickle/unpickler.h"

/* Expansion costs far more for each node than reading does. */
enum { WORK_PER_EXPANDED_NODE = 64 };

typedef struct sympy_reader {
    fxl_unpickler *u;
    fxl_expr_builder build;
    fxl_pickled replacements; /* Symbols that were found to equal something else. */
    bool replaced;
    bool is_foreign; /* The tree is good only for showing. */
    size_t node_count;
} sympy_reader;

bool fxl_unpickle_is_sympy(fxl_pickled object) {
    fxl_text callee = fxl_pickle_callee(object);
    return fxl_text_starts_with(callee, "sympy.") || (fxl_text_starts_with(callee, "torch.utils._sympy.") &&
                                                      !fxl_text_ends_with(callee, "ValueRanges"));
}

static bool read_expr(sympy_reader *r, fxl_pickled object, uint32_t depth, const fxl_expr **expr);

/* Names are written into expressions as they are, so anything but a word would change what those say. */
static void note_name(sympy_reader *r, fxl_text name) {
    fxl_text rest = name;
    r->is_foreign |= !fxl_text_take_word(&rest).length || rest.length || fxl_is_digit(name.data[0]);
}

static bool read_symbol(sympy_reader *r, fxl_pickled object, uint32_t depth, const fxl_expr **expr) {
    fxl_unpickler *u = r->u;
    fxl_pickled name = fxl_pickle_arg(object, 0), assumptions = object->call->keywords, replacement;
    if (!fxl_pickle_is(name, FXL_PICKLE_STRING)) return FXL_UNPICKLE_FAIL(u, "a symbol has no name");
    FXL_TRY(fxl_unpickle_spend(u, name->text.length));
    note_name(r, name->text);
    FXL_TRY(fxl_unpickle_find(u, r->replacements, name->text, &replacement));
    if (replacement) {
        r->replaced = true;
        return read_expr(r, replacement, depth + 1, expr);
    }
    size_t start = u->text.length;
    for (uint32_t i = 0; i + 1 < fxl_pickle_count(assumptions); i += 2) {
        fxl_pickled holds = assumptions->items.items[i + 1];
        fxl_text key = fxl_pickle_string(assumptions->items.items[i]);
        FXL_TRY(fxl_unpickle_spend(u, key.length + 1));
        if (holds->kind != FXL_PICKLE_BOOL) continue;
        note_name(r, key);
        if (u->text.length > start) fxl_out_chars(&u->text, ", ");
        fxl_out_text(&u->text, key);
        fxl_out_chars(&u->text, holds->integer ? "=True" : "=False");
    }
    fxl_name detail = fxl_unpickle_finish_text(u, start);
    return detail && (*expr = fxl_expr_atom(r->build, FXL_EXPR_SYMBOL, fxl_unpickle_text(u, name),
                                            detail->length ? detail : nullptr));
}

/* A Float is its sign, its mantissa in hexadecimal and its exponent. */
static bool float_value(fxl_pickled parts, double *value) {
    fxl_pickled sign = fxl_pickle_item(parts, 0), exponent = fxl_pickle_item(parts, 2);
    fxl_text mantissa = fxl_pickle_string(fxl_pickle_item(parts, 1));
    char digits[32] = {0};
    FXL_TRY(fxl_pickle_is(sign, FXL_PICKLE_INT) && fxl_pickle_is(exponent, FXL_PICKLE_INT));
    FXL_TRY(mantissa.length < sizeof digits && exponent->integer == (int16_t)exponent->integer);
    memcpy(digits, mantissa.data, mantissa.length);
    *value = ldexp((double)strtoull(digits, nullptr, 16), (int)exponent->integer) * (sign->integer ? -1 : 1);
    return true;
}

static bool read_literal(sympy_reader *r, fxl_text shown, const fxl_expr **expr) {
    return (*expr = fxl_expr_atom(r->build, FXL_EXPR_LITERAL, fxl_unpickle_intern(r->u, shown), nullptr));
}

static bool read_truth(sympy_reader *r, bool truth, const fxl_expr **expr) {
    fxl_name shown = fxl_unpickle_intern(r->u, truth ? FXL_TEXT("True") : FXL_TEXT("False"));
    fxl_name srepr = fxl_unpickle_intern(r->u, truth ? FXL_TEXT("true") : FXL_TEXT("false"));
    return srepr && (*expr = fxl_expr_atom(r->build, FXL_EXPR_LITERAL, shown, srepr));
}

static bool read_float(sympy_reader *r, double value, const fxl_expr **expr) {
    size_t start = r->u->text.length;
    fxl_out_float(&r->u->text, value);
    fxl_name shown = fxl_unpickle_finish_text(r->u, start);
    fxl_out_format(&r->u->text, "Float('%s', precision=53)", fxl_name_chars(shown));
    fxl_name srepr = fxl_unpickle_finish_text(r->u, start);
    return srepr && (*expr = fxl_expr_atom(r->build, FXL_EXPR_LITERAL, shown, srepr));
}

static bool read_singleton(sympy_reader *r, fxl_text head, const fxl_expr **expr) {
    static const char *const integers[] = {"NegativeOne", "Zero", "One"};
    static const char *const literals[][2] = {
        {"Infinity", "oo"},
        {"NegativeInfinity", "-oo"},
        {"IntInfinity", "int_oo"},
        {"NegativeIntInfinity", "-int_oo"},
        {"NaN", "nan"},
    };
    for (size_t i = 0; i < FXL_COUNT_OF(integers); i++) {
        if (fxl_text_is(head, integers[i])) return (*expr = fxl_expr_integer(r->build, (int64_t)i - 1));
    }
    for (size_t i = 0; i < FXL_COUNT_OF(literals); i++) {
        if (fxl_text_is(head, literals[i][0])) return read_literal(r, fxl_text_of(literals[i][1]), expr);
    }
    if (fxl_text_among(head, "BooleanTrue BooleanFalse"))
        return read_truth(r, fxl_text_is(head, "BooleanTrue"), expr);
    if (!fxl_text_is(head, "Half")) return read_literal(r, head, expr);
    const fxl_expr *half[] = {fxl_expr_integer(r->build, 1), fxl_expr_integer(r->build, 2)};
    return (*expr = fxl_expr_call(r->build, FXL_TEXT("Rational"), half, 2));
}

static bool read_expr(sympy_reader *r, fxl_pickled object, uint32_t depth, const fxl_expr **expr) {
    FXL_TRY(fxl_unpickle_enter(r->u, depth));
    r->node_count++;
    if (object->kind == FXL_PICKLE_INT) return (*expr = fxl_expr_integer(r->build, object->integer));
    if (object->kind == FXL_PICKLE_BIG_INT) return read_literal(r, object->text, expr);
    if (object->kind == FXL_PICKLE_BOOL) return read_truth(r, object->integer, expr);
    if (object->kind == FXL_PICKLE_FLOAT) return read_float(r, object->real, expr);
    fxl_text head = fxl_pickle_last_name(fxl_pickle_callee(object));
    note_name(r, head);
    if (!head.length || !fxl_text_is_utf8(head)) return read_literal(r, FXL_TEXT("?"), expr);
    fxl_pickled args = object->call->args, first = fxl_pickle_item(args, 0);
    double real;
    if (!first) return read_singleton(r, head, expr);
    if (fxl_text_among(head, "Symbol Dummy")) return read_symbol(r, object, depth, expr);
    if (fxl_text_is(head, "Integer") || (fxl_text_is(head, "Float") && first->kind == FXL_PICKLE_FLOAT))
        return read_expr(r, first, depth + 1, expr);
    if (fxl_text_is(head, "Float") && float_value(first, &real)) return read_float(r, real, expr);
    const fxl_expr **operands = FXL_NEW(&r->u->task->scratch, const fxl_expr *, args->items.count);
    FXL_TRY(operands);
    for (uint32_t i = 0; i < args->items.count; i++)
        FXL_TRY(read_expr(r, args->items.items[i], depth + 1, &operands[i]));
    return (*expr = fxl_expr_call(r->build, head, operands, args->items.count));
}

/* The expression as PyTorch shows it, which is with the replacements of `env` if there is one. */
static bool read_formula(fxl_unpickler *u, fxl_pickled object, fxl_pickled env, const fxl_formula **formula) {
    uint64_t key = (uint64_t)object->id << 32 | (env ? env->id : FXL_NONE);
    uint32_t place = fxl_map_get(&u->formula_places, key);
    if (place != FXL_NONE) return (*formula = u->formulas.items[place]);
    sympy_reader r = {u, fxl_model_expr_builder(u->model)};
    const fxl_expr *tree;
    FXL_TRY(fxl_unpickle_find(u, env, FXL_TEXT("replacements"), &r.replacements) &&
            read_expr(&r, object, 0, &tree));
    if (r.replaced) {
        FXL_TRY(fxl_unpickle_spend(u, r.node_count * WORK_PER_EXPANDED_NODE) &&
                (tree = fxl_expr_expand(r.build, tree)));
    }
    FXL_TRY((*formula = fxl_formula_of(r.build, tree, true)) &&
            fxl_unpickle_spend(u, (*formula)->source->length));
    if (r.is_foreign) FXL_TRY(*formula = fxl_formula_spelled(r.build, nullptr, (*formula)->display));
    return fxl_map_put(&u->task->scratch, &u->formula_places, key, u->formulas.count) &&
           FXL_PUSH(&u->task->scratch, &u->formulas, *formula);
}

static fxl_number number_of(fxl_pickled object) {
    if (fxl_pickle_is(object, FXL_PICKLE_FLOAT)) return (fxl_number){FXL_NUMBER_FLOAT, .real = object->real};
    if (fxl_pickle_is(object, FXL_PICKLE_BOOL))
        return (fxl_number){FXL_NUMBER_BOOL, .integer = object->integer};
    if (fxl_pickle_is(object, FXL_PICKLE_INT))
        return (fxl_number){FXL_NUMBER_INT, .integer = object->integer};
    return (fxl_number){0};
}

static bool read_sym(fxl_unpickler *u, fxl_pickled expr, fxl_pickled env, fxl_pickled hint, fxl_sym *sym) {
    if (!expr) return FXL_UNPICKLE_FAIL(u, "a symbolic number has no expression");
    *sym = (fxl_sym){.number = number_of(hint)};
    FXL_TRY(read_formula(u, expr, env, &sym->formula));
    const fxl_expr *tree = sym->formula->tree;
    if (tree && tree->kind == FXL_EXPR_INTEGER) *sym = fxl_sym_of_int(tree->integer);
    return true;
}

/* GraphPickler has a stand-in for the node of a SymInt. SymFloat and SymBool are pickled as they are, and
 * fxlens writes them as calls. */
static bool read_sym_node(fxl_unpickler *u, fxl_pickled node, fxl_sym *sym) {
    static const char *const fields[][2] = {
        {"expr", "_expr"}, {"shape_env", "shape_env"}, {"pytype", "pytype"}, {"hint", "_hint"}};
    fxl_pickled values[FXL_COUNT_OF(fields)];
    for (uint32_t i = 0; i < FXL_COUNT_OF(fields); i++) {
        values[i] = fxl_pickle_arg(node, i);
        for (int j = 0; j < 2 && !values[i]; j++) values[i] = fxl_unpickle_attribute(u, node, fields[i][j]);
    }
    fxl_pickled env = fxl_unpickle_attribute(u, fxl_pickle_arg(values[1], 0), "data");
    if (env) u->shape_env = env;
    return read_sym(u, values[0], env, values[3], sym);
}

bool fxl_unpickle_sym(fxl_unpickler *u, fxl_pickled object, fxl_sym *sym, fxl_value_kind *kind) {
    static const fxl_value_kind kinds[] = {[FXL_NUMBER_NONE] = FXL_VALUE_UNDESCRIBED,
                                           [FXL_NUMBER_INT] = FXL_VALUE_SYM_INT,
                                           [FXL_NUMBER_FLOAT] = FXL_VALUE_SYM_FLOAT,
                                           [FXL_NUMBER_BOOL] = FXL_VALUE_SYM_BOOL};
    *sym = (fxl_sym){.number = number_of(object)};
    *kind = kinds[sym->number.kind];
    fxl_text callee = fxl_pickle_callee(object);
    if (!callee.length) return true;
    if (fxl_text_is(callee, FXL_GRAPH_PICKLER "_SymNodePickleData.unpickle_sym_int"))
        *kind = FXL_VALUE_SYM_INT;
    if (fxl_text_is(callee, "torch.SymFloat")) *kind = FXL_VALUE_SYM_FLOAT;
    if (fxl_text_is(callee, "torch.SymBool")) *kind = FXL_VALUE_SYM_BOOL;
    if (*kind != FXL_VALUE_UNDESCRIBED) {
        fxl_pickled node = fxl_pickle_arg(object, 0);
        return read_sym_node(u, node ? node : fxl_unpickle_attribute(u, object, "node"), sym);
    }
    if (!fxl_unpickle_is_sympy(object)) return true;
    *kind = FXL_VALUE_SYM_INT;
    return read_sym(u, object, nullptr, nullptr, sym);
}

static bool read_bound(fxl_unpickler *u, fxl_pickled range, const char *side, fxl_number *bound) {
    fxl_sym sym;
    fxl_value_kind kind;
    FXL_TRY(fxl_unpickle_sym(u, fxl_unpickle_attribute(u, range, side), &sym, &kind));
    if (fxl_sym_is_int(&sym)) *bound = sym.number;
    return true;
}

static bool read_ranges(fxl_unpickler *u, fxl_pickled env, fxl_program *program) {
    fxl_pickled ranges = fxl_unpickle_get(u, env, "var_to_range");
    for (uint32_t i = 0; fxl_pickle_has_pairs(ranges) && i < ranges->items.count; i += 2) {
        fxl_pickled symbol = ranges->items.items[i], bounds = ranges->items.items[i + 1];
        fxl_range range = {0};
        FXL_TRY(fxl_unpickle_spend(u, sizeof range) && read_formula(u, symbol, env, &range.formula));
        const fxl_expr *tree = range.formula->tree;
        if (!tree) continue;
        bool is_renamed =
            !fxl_text_equal(fxl_name_text(tree->name), fxl_pickle_string(fxl_pickle_arg(symbol, 0)));
        if (tree->kind == FXL_EXPR_INTEGER || (tree->kind == FXL_EXPR_SYMBOL && is_renamed)) continue;
        /* An archive spells the key of a range as sympy prints it. */
        FXL_TRY(range.formula =
                    fxl_formula_spelled(fxl_model_expr_builder(u->model), tree, range.formula->display));
        FXL_TRY(read_bound(u, bounds, "lower", &range.min) && read_bound(u, bounds, "upper", &range.max));
        FXL_TRY(FXL_PUSH(&u->model->arena, &program->ranges, range));
    }
    return true;
}

static bool read_guards(fxl_unpickler *u, fxl_pickled env, fxl_program *program) {
    fxl_pickled guards = fxl_unpickle_get(u, env, "guards");
    size_t start = u->text.length;
    for (uint32_t i = 0; i < fxl_pickle_count(guards); i++) {
        fxl_pickled condition = fxl_pickle_arg(guards->items.items[i], 0);
        const fxl_formula *formula;
        if (!condition) continue;
        FXL_TRY(read_formula(u, condition, nullptr, &formula) &&
                fxl_unpickle_spend(u, formula->display->length));
        if (u->text.length > start) fxl_out_char(&u->text, '\n');
        fxl_out_name(&u->text, formula->display);
    }
    return u->text.length == start || fxl_unpickle_add_entry(u, &program->metadata, FXL_TEXT("shape_guards"),
                                                             fxl_unpickle_finish_text(u, start));
}

bool fxl_unpickle_shape_env(fxl_unpickler *u, fxl_program *program) {
    fxl_pickled env = u->shape_env;
    return (read_ranges(u, env, program) || FXL_WITHIN(&u->path, ".shape_env.var_to_range")) &&
           (read_guards(u, env, program) || FXL_WITHIN(&u->path, ".shape_env.guards"));
}
