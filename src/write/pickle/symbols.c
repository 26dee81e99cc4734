/* Symbolic numbers as sympy's objects, and a ShapeEnv for them to belong to. */
#include <stdlib.h>

#include "base/scan.h"
#include "write/pickle/pickling.h"

#define SHAPES "torch.fx.experimental.symbolic_shapes"

/* NULL for a class that neither has. */
static const char *module_of(fxl_name head) {
    fxl_text name = fxl_name_text(head);
    if (fxl_text_among(name, "Add Mul Pow Rational Equality Unequality LessThan GreaterThan StrictLessThan "
                             "StrictGreaterThan And Or Not Abs floor ceiling")) {
        return "sympy";
    }
    bool is_torchs =
        fxl_text_starts_with(name, "OpaqueUnaryFn_") || fxl_text_starts_with(name, "BitwiseFn_") ||
        fxl_text_among(
            name, "FloorDiv Mod PythonMod Max Min CleanDiv CeilDiv ModularIndexing Where CeilToInt "
                  "FloorToInt LShift RShift PowByNatural FloatPow FloatTrueDiv IntTrueDiv TruncToFloat "
                  "TruncToInt RoundToInt RoundDecimal ToFloat Identity IsNonOverlappingAndDenseIndicator");
    return is_torchs ? "torch.utils._sympy.functions" : nullptr;
}

static bool parse_float(fxl_name text, double *value) {
    char *end;
    *value = strtod(text->text, &end);
    return text->length && !*end;
}

static bool is_truth(const fxl_expr *expr) { return fxl_text_among(fxl_name_text(expr->name), "True False"); }

static bool knows_expr(const fxl_expr *expr) {
    double real;
    if (expr->kind == FXL_EXPR_LITERAL) return is_truth(expr) || parse_float(expr->name, &real);
    for (uint32_t i = 0; i < expr->count; i++) FXL_TRY(knows_expr(expr->operands[i]));
    return expr->kind != FXL_EXPR_CALL || module_of(expr->name);
}

bool fxl_pickling_knows_sym(const fxl_sym *sym) {
    return sym->formula ? sym->formula->tree && knows_expr(sym->formula->tree)
                        : sym->number.kind != FXL_NUMBER_NONE;
}

static fxl_pickled_symbol *symbol_named(fxl_pickling *w, fxl_name name) {
    uint32_t index = fxl_map_get(&w->symbol_indices, name->id);
    return index < w->symbols.count ? &w->symbols.items[index] : nullptr;
}

/* PyTorch tells a symbol's kind by its name: s0 has a value in the example inputs, u0 depends on data, and
 * zf0 and zuf0 are their floats. */
static bool is_float(const fxl_pickled_symbol *symbol) { return symbol->expr->name->text[0] == 'z'; }

static bool is_backed(const fxl_pickled_symbol *symbol) {
    return symbol->expr->name->text[0] != 'u' && !is_float(symbol);
}

typedef struct finder {
    fxl_pickling *w;
    bool in_size;
    uint32_t count;
    fxl_name last;
    int64_t trial;
} finder;

static bool note_symbol(void *context, const fxl_expr *expr) {
    finder *f = context;
    fxl_pickling *w = f->w;
    if (!symbol_named(w, expr->name)) {
        FXL_TRY(fxl_map_put(&w->task->scratch, &w->symbol_indices, expr->name->id, w->symbols.count) &&
                FXL_PUSH(&w->task->scratch, &w->symbols, (fxl_pickled_symbol){expr}));
    }
    fxl_pickled_symbol *symbol = symbol_named(w, expr->name);
    FXL_TRY(symbol);
    if (!symbol->expr->detail) symbol->expr = expr;
    symbol->is_size |= f->in_size;
    f->count += f->last != expr->name;
    f->last = expr->name;
    return true;
}

static bool try_value(void *context, fxl_name, int64_t *value) {
    *value = ((const finder *)context)->trial;
    return true;
}

/* A derived size such as 2*s0 + 1 may be the only place that gives its symbol's hint away. */
static void solve_for_hint(finder *f, const fxl_expr *tree, int64_t hint) {
    enum { LARGEST = INT32_MAX };
    fxl_pickled_symbol *symbol = symbol_named(f->w, f->last);
    int64_t at[2], check;
    for (f->trial = 0; f->trial < 2; f->trial++) {
        if (!fxl_expr_evaluate(tree, try_value, f, &at[f->trial]) || at[f->trial] > LARGEST ||
            at[f->trial] < -LARGEST)
            return;
    }
    if (!symbol || symbol->has_hint || at[0] == at[1] || hint > INT64_MAX / 2 || hint < INT64_MIN / 2) return;
    symbol->hint = f->trial = (hint - at[0]) / (at[1] - at[0]);
    symbol->has_hint = fxl_expr_evaluate(tree, try_value, f, &check) && check == hint;
}

static bool find_in_sym(fxl_pickling *w, const fxl_sym *sym, bool is_size) {
    const fxl_expr *tree = sym->formula ? sym->formula->tree : nullptr;
    if (!tree) return true;
    finder f = {w, is_size && tree->kind == FXL_EXPR_SYMBOL};
    FXL_TRY(fxl_expr_each_symbol(tree, note_symbol, &f));
    bool is_linear =
        tree->kind == FXL_EXPR_SYMBOL || fxl_expr_is_call(tree, "Add") || fxl_expr_is_call(tree, "Mul");
    if (is_linear && f.count == 1 && sym->number.kind == FXL_NUMBER_INT)
        solve_for_hint(&f, tree, sym->number.integer);
    return true;
}

static bool find_in_value(fxl_pickling *w, const fxl_value *value) {
    if (fxl_value_is_sym(value)) return find_in_sym(w, value->sym, false);
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        FXL_TRY(find_in_value(w, &value->elements[i]));
    if (value->kind != FXL_VALUE_TENSOR) return true;
    const fxl_tensor_meta *tensor = value->tensor;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) FXL_TRY(find_in_sym(w, &tensor->sizes.items[i], true));
    for (uint32_t i = 0; i < tensor->strides.count; i++)
        FXL_TRY(find_in_sym(w, &tensor->strides.items[i], false));
    return find_in_sym(w, &tensor->storage_offset, false);
}

/* Without a stated range, PyTorch takes a size that varies to be 2 or more. */
static fxl_number bound_of(const fxl_pickled_symbol *symbol, bool upper) {
    fxl_number bound = !symbol->range ? (fxl_number){0} : upper ? symbol->range->max : symbol->range->min;
    if (!fxl_bound_is_open(&bound)) return bound;
    if (upper || !(symbol->is_size || is_backed(symbol))) return (fxl_number){0};
    return (fxl_number){FXL_NUMBER_INT, .integer = is_backed(symbol) ? 2 : 0};
}

/* A fake tensor cannot be made from a size that has no example. */
static bool choose_hints(fxl_pickling *w) {
    enum { FIRST_EXAMPLE = 64 };
    for (uint32_t i = 0; i < w->symbols.count; i++) {
        fxl_pickled_symbol *symbol = &w->symbols.items[i];
        if (symbol->has_hint || !is_backed(symbol)) continue;
        fxl_number low = bound_of(symbol, false), high = bound_of(symbol, true);
        symbol->has_hint = true;
        symbol->hint = (int64_t)FIRST_EXAMPLE * (i + 1);
        if (symbol->hint < low.integer) symbol->hint = low.integer;
        if (high.kind && symbol->hint > high.integer) symbol->hint = high.integer;
        FXL_TRY(fxl_pickling_notice(w, "the file has no example of ", fxl_name_text(symbol->expr->name),
                                    ", so its hint is made up"));
    }
    return true;
}

bool fxl_pickling_find_symbols(fxl_pickling *w, const fxl_program *program) {
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        const fxl_graph *graph = &program->graphs.items[g];
        for (uint32_t i = 0; i < graph->values.count; i++) FXL_TRY(find_in_value(w, &graph->values.items[i]));
    }
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        const fxl_expr *tree = program->ranges.items[i].formula->tree;
        fxl_pickled_symbol *symbol =
            tree && tree->kind == FXL_EXPR_SYMBOL ? symbol_named(w, tree->name) : nullptr;
        if (symbol) symbol->range = &program->ranges.items[i];
    }
    return w->for_entangle || choose_hints(w);
}

static void write_integer(fxl_pickler *p, int64_t value) {
    fxl_pickler_begin_call(p, "sympy", "Integer");
    fxl_pickler_int(p, value);
    fxl_pickler_end_call(p);
}

static void write_singleton(fxl_pickler *p, const char *module, const char *class_name) {
    fxl_pickler_begin_call(p, module, class_name);
    fxl_pickler_end_call(p);
}

static bool write_symbol(fxl_pickling *w, const fxl_pickled_symbol *symbol) {
    if (fxl_pickling_recall(w, symbol->expr)) return true;
    fxl_pickler *p = &w->p;
    fxl_text name, rest = symbol->expr->detail ? fxl_name_text(symbol->expr->detail)
                          : is_float(symbol)   ? FXL_TEXT("real=True")
                          : is_backed(symbol)  ? FXL_TEXT("positive=True, integer=True")
                                               : FXL_TEXT("integer=True");
    fxl_pickler_import(p, "sympy", "Symbol");
    fxl_pickler_string(p, fxl_name_text(symbol->expr->name));
    fxl_pickler_op(p, FXL_OPCODE_TUPLE1);
    fxl_pickler_begin(p, FXL_OPCODE_EMPTY_DICT);
    while (fxl_text_split(rest, "=", &name, &rest)) {
        fxl_pickler_string(p, fxl_text_trim(name));
        fxl_pickler_bool(p, fxl_text_starts_with(rest, "True"));
        if (!fxl_text_split(rest, ",", &name, &rest)) break;
    }
    fxl_pickler_op(p, FXL_OPCODE_SETITEMS);
    fxl_pickler_op(p, FXL_OPCODE_NEWOBJ_EX);
    return fxl_pickling_remember(w, symbol->expr);
}

static bool write_expr(fxl_pickling *w, const fxl_expr *expr) {
    fxl_pickler *p = &w->p;
    double real;
    if (expr->kind == FXL_EXPR_SYMBOL) {
        const fxl_pickled_symbol *symbol = symbol_named(w, expr->name);
        return symbol && write_symbol(w, symbol);
    }
    if (expr->kind == FXL_EXPR_INTEGER) {
        write_integer(p, expr->integer);
    } else if (expr->kind == FXL_EXPR_CALL) {
        fxl_pickler_begin_call(p, module_of(expr->name), expr->name->text);
        for (uint32_t i = 0; i < expr->count; i++) FXL_TRY(write_expr(w, expr->operands[i]));
        fxl_pickler_end_call(p);
    } else if (parse_float(expr->name, &real)) {
        fxl_pickler_begin_call(p, "sympy", "Float");
        fxl_pickler_float(p, real);
        fxl_pickler_end_call(p);
    } else {
        write_singleton(p, "sympy.logic.boolalg",
                        fxl_name_is(expr->name, "True") ? "BooleanTrue" : "BooleanFalse");
    }
    return true;
}

static void write_hint(fxl_pickling *w, const fxl_pickled_symbol *symbol) {
    write_integer(&w->p, symbol->hint);
}

static void write_range(fxl_pickling *w, const fxl_pickled_symbol *symbol) {
    static const char *const infinities[2][2] = {{"NegativeIntInfinity", "IntInfinity"},
                                                 {"NegativeInfinity", "Infinity"}};
    fxl_pickler_begin_call(&w->p, "torch.utils._sympy.value_ranges", "ValueRanges");
    for (int upper = 0; upper < 2; upper++) {
        fxl_number bound = bound_of(symbol, upper);
        if (bound.kind && !is_float(symbol)) {
            write_integer(&w->p, bound.integer);
        } else {
            write_singleton(&w->p, is_float(symbol) ? "sympy.core.numbers" : "torch.utils._sympy.numbers",
                            infinities[is_float(symbol)][upper]);
        }
    }
    fxl_pickler_end_call(&w->p);
}

static void write_range_origin(fxl_pickling *w, const fxl_pickled_symbol *) {
    fxl_pickler_begin_call(&w->p, SHAPES, "ValueRangesSLoc");
    fxl_pickling_nowhere(w);
    fxl_pickling_nowhere(w);
    fxl_pickler_end_call(&w->p);
}

static void write_sources(fxl_pickling *w, const fxl_pickled_symbol *symbol) {
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    fxl_pickler_begin_call(&w->p, "torch._dynamo.source", "ConstantSource");
    fxl_pickler_string(&w->p, fxl_name_text(symbol->expr->name));
    fxl_pickler_end_call(&w->p);
    fxl_pickler_op(&w->p, FXL_OPCODE_LIST);
}

static bool write_tables(fxl_pickling *w) {
    static const struct {
        const char *name;
        bool only_backed;
        void (*write)(fxl_pickling *w, const fxl_pickled_symbol *symbol);
    } tables[] = {{"backed_var_to_val", true, write_hint},
                  {"var_to_sources", true, write_sources},
                  {"var_to_range", false, write_range},
                  {"var_to_range_sloc", false, write_range_origin}};
    for (size_t t = 0; t < FXL_COUNT_OF(tables); t++) {
        fxl_pickler_begin(fxl_pickling_key(w, tables[t].name), FXL_OPCODE_EMPTY_DICT);
        for (uint32_t i = 0; i < w->symbols.count; i++) {
            if (tables[t].only_backed && !is_backed(&w->symbols.items[i])) continue;
            FXL_TRY(write_symbol(w, &w->symbols.items[i]));
            tables[t].write(w, &w->symbols.items[i]);
        }
        fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    }
    return true;
}

/* So that the symbols that PyTorch makes later get other names. */
static void write_counters(fxl_pickling *w) {
    int64_t next = 0, number;
    fxl_pickler_begin(fxl_pickling_key(w, "unique_ids"), FXL_OPCODE_EMPTY_SET);
    for (uint32_t i = 0; i < w->symbols.count; i++) {
        fxl_name name = w->symbols.items[i].expr->name;
        if (!fxl_text_to_int(fxl_text_from(fxl_name_text(name), strcspn(name->text, "0123456789")), &number))
            continue;
        if (is_backed(&w->symbols.items[i])) {
            fxl_pickler_int(&w->p, number);
        } else if (number >= next && number < INT64_MAX) {
            next = number + 1;
        }
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_ADDITEMS);
    fxl_pickler_int(fxl_pickling_key(w, "unbacked_symint_counter"), next);
    fxl_pickler_int(fxl_pickling_key(w, "unbacked_symfloat_counter"), next);
}

/* Loading sets these attributes on the ShapeEnv of the caller's fake mode, and leaves its others alone. */
static bool write_shape_env(fxl_pickling *w) {
    if (fxl_pickling_recall(w, &w->symbols)) return true;
    fxl_pickling_begin_stand_in(w, "_ShapeEnvPickleData", "_ShapeEnvPickleData.unpickle");
    fxl_pickler_begin(fxl_pickling_key(w, "data"), FXL_OPCODE_EMPTY_DICT);
    FXL_TRY(write_tables(w));
    write_counters(w);
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    fxl_pickling_end_stand_in(w);
    return fxl_pickling_remember(w, &w->symbols);
}

static bool find_hint(void *context, fxl_name name, int64_t *value) {
    const fxl_pickled_symbol *symbol = symbol_named(context, name);
    FXL_TRY(symbol && symbol->has_hint && is_backed(symbol));
    *value = symbol->hint;
    return true;
}

/* The four parts of a SymNode, as attributes or as arguments. */
static bool write_sym_node(fxl_pickling *w, const fxl_expr *tree, const char *type, bool as_attributes) {
    int64_t hint;
    if (as_attributes) fxl_pickling_key(w, "expr");
    FXL_TRY(write_expr(w, tree));
    if (as_attributes) fxl_pickling_key(w, "shape_env");
    FXL_TRY(write_shape_env(w));
    if (as_attributes) fxl_pickling_key(w, "pytype");
    fxl_pickler_import(&w->p, "builtins", type);
    if (as_attributes) fxl_pickling_key(w, "hint");
    if (as_attributes && fxl_expr_evaluate(tree, find_hint, w, &hint)) {
        fxl_pickler_int(&w->p, hint);
    } else {
        fxl_pickler_op(&w->p, FXL_OPCODE_NONE);
    }
    return true;
}

static bool write_symbolic(fxl_pickling *w, const fxl_expr *tree, fxl_value_kind kind) {
    if (w->for_entangle) return write_expr(w, tree);
    if (kind == FXL_VALUE_SYM_INT) {
        fxl_pickling_begin_stand_in(w, "_SymNodePickleData", "_SymNodePickleData.unpickle_sym_int");
        FXL_TRY(write_sym_node(w, tree, "int", true));
        fxl_pickling_end_stand_in(w);
        return true;
    }
    /* GraphPickler has a stand-in only for SymInt. */
    fxl_pickler_begin_call(&w->p, "torch", kind == FXL_VALUE_SYM_BOOL ? "SymBool" : "SymFloat");
    fxl_pickler_begin_call(&w->p, "torch.fx.experimental.sym_node", "SymNode");
    FXL_TRY(write_sym_node(w, tree, kind == FXL_VALUE_SYM_BOOL ? "bool" : "float", false));
    fxl_pickler_end_call(&w->p);
    fxl_pickler_end_call(&w->p);
    return true;
}

bool fxl_pickling_sym(fxl_pickling *w, const fxl_sym *sym, fxl_value_kind kind) {
    const fxl_expr *tree = sym->formula ? sym->formula->tree : nullptr;
    if (tree && tree->kind != FXL_EXPR_INTEGER) {
        if (kind != FXL_VALUE_SYM_INT) return write_symbolic(w, tree, kind);
        return fxl_pickling_recall(w, sym->formula) ||
               (write_symbolic(w, tree, kind) && fxl_pickling_remember(w, sym->formula));
    }
    if (tree || sym->number.kind == FXL_NUMBER_INT) {
        fxl_pickler_int(&w->p, tree ? tree->integer : sym->number.integer);
    } else if (sym->number.kind == FXL_NUMBER_BOOL) {
        fxl_pickler_bool(&w->p, sym->number.integer);
    } else {
        fxl_pickler_float(&w->p, sym->number.real);
    }
    return true;
}
