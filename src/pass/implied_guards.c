/* Proving that a guard holds for all inputs that fit a program's symbolic shapes and ranges. */
#include <math.h>

#include "base/sort.h"
#include "codec/python.h"
#include "pass/guards.h"
#include "read/formula.h"

enum { MAX_POINTS = 1 << 17, MAX_STEPS = 1 << 25, MAX_DEGREE = 64 };

typedef struct interval {
    double low, high;
} interval;

typedef struct variable {
    fxl_name name;
    interval range;
    int64_t count; /* Of the values to try. */
    int64_t value;
} variable;

typedef struct prover {
    fxl_task *task;
    fxl_model *model;
    fxl_text_map meanings; /* From `L['x'].size()[0]` to its fxl_sym. */
    fxl_text_map ranges;   /* From a symbol's name to its fxl_range. */
    FXL_VEC(variable) variables;
    int64_t steps_left; /* For all guards together. */
} prover;

static const interval anything = {-INFINITY, INFINITY};

int fxl_expr_degree(const fxl_expr *expr) {
    if (expr->kind != FXL_EXPR_CALL)
        return expr->kind == FXL_EXPR_LITERAL ? -1 : expr->kind == FXL_EXPR_SYMBOL;
    bool is_product = fxl_expr_is_call(expr, "Mul");
    int degree = is_product || fxl_expr_is_call(expr, "Add") ? 0 : -1;
    for (uint32_t i = 0; degree >= 0 && i < expr->count; i++) {
        int of_operand = fxl_expr_degree(expr->operands[i]);
        degree = of_operand < 0        ? -1
                 : is_product          ? degree + of_operand
                 : degree > of_operand ? degree
                                       : of_operand;
        if (degree > MAX_DEGREE) degree = -1;
    }
    return degree;
}

static variable *find_variable(const prover *proof, fxl_name name) {
    for (uint32_t i = 0; i < proof->variables.count; i++) {
        if (proof->variables.items[i].name == name) return &proof->variables.items[i];
    }
    return nullptr;
}

/* PyTorch lets a size be 0 or 1 unless its least value is above 2. */
static bool add_variable(void *context, const fxl_expr *symbol) {
    prover *proof = context;
    const fxl_range *range = fxl_text_map_get(&proof->ranges, fxl_name_text(symbol->name));
    variable added = {.name = symbol->name, .range = {0, INFINITY}};
    if (range && range->min.kind == FXL_NUMBER_INT && range->min.integer > 2)
        added.range.low = (double)range->min.integer;
    if (range && range->max.kind == FXL_NUMBER_INT) added.range.high = (double)range->max.integer;
    return find_variable(proof, symbol->name) || FXL_PUSH(&proof->task->scratch, &proof->variables, added);
}

static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

static interval combine(fxl_text head, interval a, interval b) {
    if (fxl_text_is(head, "Add")) return (interval){a.low + b.low, a.high + b.high};
    if (fxl_text_is(head, "Max")) return (interval){fmax(a.low, b.low), fmax(a.high, b.high)};
    if (fxl_text_is(head, "Min")) return (interval){fmin(a.low, b.low), fmin(a.high, b.high)};
    if (fxl_text_is(head, "Mul")) {
        double p = times(a.low, b.low), q = times(a.low, b.high), r = times(a.high, b.low),
               s = times(a.high, b.high);
        return (interval){fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s))};
    }
    if (fxl_text_among(head, "Mod PythonMod") && b.low > 0) return (interval){0, b.high - 1};
    if (fxl_text_is(head, "FloorDiv") && b.low > 0 && b.low == b.high)
        return (interval){floor(a.low / b.low), floor(a.high / b.low)};
    return anything;
}

/* A bound that a double may have rounded is given up. */
static interval exact(interval bounds) {
    return (interval){fabs(bounds.low) < 0x1p52 ? bounds.low : -INFINITY,
                      fabs(bounds.high) < 0x1p52 ? bounds.high : INFINITY};
}

static interval bounds_of(const prover *proof, const fxl_expr *expr) {
    if (expr->kind == FXL_EXPR_INTEGER)
        return exact((interval){(double)expr->integer, (double)expr->integer});
    if (expr->kind == FXL_EXPR_SYMBOL) return exact(find_variable(proof, expr->name)->range);
    interval bounds = expr->count > 1 ? bounds_of(proof, expr->operands[0]) : anything;
    for (uint32_t i = 1; i < expr->count; i++) {
        bounds = exact(combine(fxl_name_text(expr->name), bounds, bounds_of(proof, expr->operands[i])));
    }
    return bounds;
}

static bool holds_within(fxl_text relation, interval a, interval b) {
    if (fxl_text_is(relation, "==")) return a.low >= b.high && a.high <= b.low;
    if (fxl_text_is(relation, "!=")) return a.high < b.low || a.low > b.high;
    interval less = relation.data[0] == '<' ? a : b, greater = relation.data[0] == '<' ? b : a;
    return relation.length == 2 ? less.high <= greater.low : less.high < greater.low;
}

static bool look_up(void *context, fxl_name symbol, int64_t *value) {
    const variable *found = find_variable(context, symbol);
    *value = (int64_t)found->range.low + found->value;
    return true;
}

/* Tries every value of a small range. Polynomials that agree at more points than their degree are the same.
 */
static bool holds_at_each_point(prover *proof, fxl_text relation, const fxl_expr *const sides[2],
                                size_t cost) {
    int left = fxl_expr_degree(sides[0]), right = fxl_expr_degree(sides[1]);
    bool is_identity = fxl_text_is(relation, "==") && left >= 0 && right >= 0;
    double points = 1;
    for (uint32_t i = 0; i < proof->variables.count; i++) {
        variable *each = &proof->variables.items[i];
        double count =
            fmin(each->range.high - each->range.low, is_identity ? fmax(left, right) : INFINITY) + 1;
        points *= count;
        FXL_TRY(count >= 1 && points <= MAX_POINTS && each->range.low < 0x1p52);
        each->count = (int64_t)count;
    }
    proof->steps_left -= (int64_t)points * (int64_t)cost;
    FXL_TRY(proof->steps_left >= 0);
    for (int64_t point = 0; point < (int64_t)points; point++) {
        int64_t rest = point, a, b;
        for (uint32_t i = 0; i < proof->variables.count; rest /= proof->variables.items[i++].count) {
            proof->variables.items[i].value = rest % proof->variables.items[i].count;
        }
        FXL_TRY(fxl_expr_evaluate(sides[0], look_up, proof, &a) &&
                fxl_expr_evaluate(sides[1], look_up, proof, &b));
        double order = FXL_ORDER(a, b);
        FXL_TRY(holds_within(relation, (interval){order, order}, (interval){0, 0}));
    }
    return true;
}

/* Writes arithmetic on inputs as arithmetic on symbols. False for anything else. */
static bool print_in_symbols(const prover *proof, const fxl_py *syntax, fxl_out *out) {
    const fxl_sym *meaning = fxl_text_map_get(&proof->meanings, syntax->source);
    fxl_out_char(out, '(');
    if (meaning && meaning->formula) {
        fxl_out_name(out, meaning->formula->source);
    } else if (meaning) {
        fxl_out_int(out, meaning->number.integer);
    } else if (syntax->kind == FXL_PY_NUMBER) {
        fxl_out_text(out, syntax->text);
    } else if (syntax->kind == FXL_PY_UNARY || syntax->kind == FXL_PY_BINARY) {
        if (syntax->count == 2) FXL_TRY(print_in_symbols(proof, syntax->first, out));
        fxl_out_text(out, syntax->text);
        FXL_TRY(print_in_symbols(proof, syntax->count == 2 ? syntax->first->next : syntax->first, out));
    } else {
        FXL_TRY(syntax->kind == FXL_PY_CALL && fxl_text_among(syntax->first->source, "min max Min Max"));
        fxl_out_chars(out, syntax->first->source.data[1] == 'i' ? "Min(" : "Max(");
        for (const fxl_py *argument = syntax->first->next; argument; argument = argument->next) {
            FXL_TRY(print_in_symbols(proof, argument, out));
            fxl_out_char(out, argument->next ? ',' : ')');
        }
    }
    fxl_out_char(out, ')');
    return true;
}

/* Leaves `*expr` NULL for what is no such arithmetic. */
static bool translate(prover *proof, const fxl_py *syntax, const fxl_expr **expr) {
    fxl_out text = fxl_out_to_memory(&proof->task->scratch);
    const fxl_formula *formula;
    fxl_name source;
    if (!print_in_symbols(proof, syntax, &text)) return true;
    FXL_TRY(source = fxl_out_intern(&text, proof->model->strings));
    FXL_TRY(formula = fxl_read_formula(proof->task, fxl_model_expr_builder(proof->model), source));
    *expr = formula->tree;
    return !*expr || fxl_expr_each_symbol(*expr, add_variable, proof);
}

static bool prove(prover *proof, const fxl_py *claim, bool *proved) {
    const fxl_expr *sides[2] = {0};
    *proved = false;
    if (claim->kind != FXL_PY_BINARY) return true;
    if (fxl_text_among(claim->text, "and or")) {
        FXL_TRY(prove(proof, claim->first, proved));
        return *proved != fxl_text_is(claim->text, "and") || prove(proof, claim->first->next, proved);
    }
    if (!fxl_text_among(claim->text, "== != < <= > >=")) return true;
    proof->variables.count = 0;
    FXL_TRY(translate(proof, claim->first, &sides[0]) && translate(proof, claim->first->next, &sides[1]));
    *proved = sides[0] && sides[1] &&
              (holds_within(claim->text, bounds_of(proof, sides[0]), bounds_of(proof, sides[1])) ||
               holds_at_each_point(proof, claim->text, sides, claim->source.length));
    return true;
}

static bool define(prover *proof, fxl_out *spelling, fxl_sym meaning) {
    fxl_name name = fxl_out_intern(spelling, proof->model->strings);
    fxl_text_slot *slot =
        name ? fxl_text_map_at(&proof->task->scratch, &proof->meanings, fxl_name_text(name)) : nullptr;
    return slot && (slot->value = fxl_arena_copy(&proof->task->scratch, &meaning, 1, sizeof meaning));
}

/* The older check passed over a size with several symbols, so nothing is known of one. */
static bool was_checked(const fxl_sym *size) {
    return fxl_sym_is_int(size) ||
           (size->formula && size->formula->tree && fxl_expr_only_symbol(size->formula->tree));
}

static bool define_input(prover *proof, const fxl_value *value, const char *path) {
    fxl_out spelling = fxl_out_to_memory(&proof->task->scratch);
    if (value->kind == FXL_VALUE_SYM_INT && was_checked(value->sym)) {
        fxl_out_chars(&spelling, path);
        return define(proof, &spelling, *value->sym);
    }
    if (value->kind != FXL_VALUE_TENSOR) return true;
    const fxl_syms *sizes = &value->tensor->sizes;
    for (uint32_t i = 0; i < sizes->count; i++) {
        if (!was_checked(&sizes->items[i])) continue;
        fxl_out_format(&spelling, "%s.size()[%u]", path, i);
        FXL_TRY(define(proof, &spelling, sizes->items[i]));
    }
    fxl_out_format(&spelling, "%s.dim()", path);
    return define(proof, &spelling, fxl_sym_of_int(sizes->count));
}

static bool learn_program(prover *proof, const fxl_program *program) {
    fxl_user_inputs inputs;
    FXL_TRY(fxl_user_inputs_of(proof->task, proof->model, program, &inputs));
    for (uint32_t i = 0; i < inputs.leaves.count; i++) {
        const fxl_user_input *input = &inputs.leaves.items[i];
        if (!input->value) continue;
        FXL_TRY(define_input(proof, input->value, input->path->text) &&
                define_input(proof, input->value, input->flat_path->text));
    }
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        const fxl_range *range = &program->ranges.items[i];
        fxl_text_slot *slot;
        FXL_TRY(slot = fxl_text_map_at(&proof->task->scratch, &proof->ranges,
                                       fxl_name_text(range->formula->source)));
        slot->value = range;
    }
    return true;
}

bool fxl_find_unimplied_guard(fxl_task *task, fxl_model *model, const fxl_program *program, fxl_name *guard) {
    prover proof = {.task = task, .model = model, .steps_left = MAX_STEPS};
    *guard = nullptr;
    if (program->guards.count) FXL_TRY(learn_program(&proof, program));
    for (uint32_t i = 0; !*guard && i < program->guards.count; i++) {
        fxl_text text = fxl_name_text(program->guards.items[i]);
        fxl_py *claim;
        size_t end = 0;
        bool parsed = fxl_python_parse(task, &task->scratch, text, &end, &claim), proved = false;
        FXL_TRY(parsed ? end < text.length || prove(&proof, claim, &proved) : fxl_recover(task));
        if (!proved) *guard = program->guards.items[i];
    }
    return true;
}
