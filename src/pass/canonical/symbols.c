/* New numbers for symbols. Their letters stay, since PyTorch tells backed from unbacked symbols by them. */
#include "pass/symbols.h"

#include "pass/canonical/steps.h"

typedef struct numbering {
    fxl_arena *scratch;
    fxl_strings *strings;
    fxl_out text;
    fxl_symbol_names names;
    fxl_map last; /* From the id of the letters to the last number that they were given. */
} numbering;

static bool number_symbol(void *context, const fxl_expr *symbol) {
    numbering *n = context;
    fxl_text name = fxl_name_text(symbol->name), letters = name;
    while (letters.length && fxl_is_digit(name.data[letters.length - 1])) letters.length--;
    if (!letters.length || letters.length == name.length || fxl_new_symbol_name(&n->names, symbol->name))
        return true;
    fxl_name family;
    uint32_t *last;
    FXL_TRY((family = fxl_intern(n->strings, letters)) &&
            (last = fxl_map_at(n->scratch, &n->last, family->id)));
    fxl_out_text(&n->text, letters);
    fxl_out_int(&n->text, *last = *last == FXL_NONE ? 0 : *last + 1);
    return fxl_name_symbol(n->scratch, &n->names, symbol->name, fxl_out_intern(&n->text, n->strings));
}

static int compare_bounds(const fxl_number *a, const fxl_number *b) {
    bool a_open = fxl_bound_is_open(a), b_open = fxl_bound_is_open(b);
    return a_open || b_open ? a_open - b_open : FXL_ORDER(a->integer, b->integer);
}

static int order_by_bounds(const void *left, const void *right, const void *) {
    const fxl_range *a = left, *b = right;
    int order = compare_bounds(&a->min, &b->min);
    return order ? order : compare_bounds(&a->max, &b->max);
}

static int order_by_key(const void *a, const void *b, const void *) {
    return fxl_name_compare(((const fxl_range *)a)->formula->source, ((const fxl_range *)b)->formula->source);
}

bool fxl_sort_ranges(fxl_arena *arena, fxl_program *program) {
    return FXL_SORT(arena, &program->ranges, order_by_key, nullptr);
}

/* The order of the terms in a formula depends on the old numbers, so symbols that stand alone are numbered
 * first. Those that only a range mentions come last. */
bool fxl_canonical_symbols(fxl_task *task, fxl_model *model, fxl_program *program) {
    numbering n = {&task->scratch, model->strings, fxl_out_to_memory(&task->scratch)};
    fxl_symbolic_numbers numbers = {0};
    FXL_TRY(fxl_list_symbolic_numbers(n.scratch, program, &numbers));
    FXL_TRY(FXL_SORT(n.scratch, &program->ranges, order_by_bounds, nullptr));
    for (uint32_t i = 0; i < numbers.count; i++) {
        const fxl_expr *tree = numbers.items[i]->formula->tree;
        if (tree && tree->kind == FXL_EXPR_SYMBOL) FXL_TRY(number_symbol(&n, tree));
    }
    for (uint32_t i = 0; i < numbers.count + program->ranges.count; i++) {
        const fxl_formula *formula =
            i < numbers.count ? numbers.items[i]->formula : program->ranges.items[i - numbers.count].formula;
        /* Nobody can tell which symbols a formula that was not understood refers to. */
        if (!formula->tree) return fxl_sort_ranges(n.scratch, program);
        FXL_TRY(fxl_expr_each_symbol(formula->tree, number_symbol, &n));
    }
    return fxl_rename_symbols(task, model, program, &n.names) && fxl_sort_ranges(n.scratch, program);
}
