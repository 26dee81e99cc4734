/* New numbers for symbols. Their letters stay, since PyTorch tells backed from unbacked symbols by them. */
#include "pass/canonical/steps.h"

typedef struct renumbering {
    fxl_arena *scratch;
    fxl_expr_builder build;
    fxl_out text;
    fxl_map places; /* From an old name's id to its place in `names`. */
    fxl_names names;
    fxl_map counts; /* From the id of the letters to how many symbols have them. */
    uint32_t replaced;
    bool has_opaque;
    fxl_map done; /* From the address of a description or a formula to its place in `copies`. */
    FXL_VEC(const void *) copies;
    FXL_VEC(const fxl_formula *) formulas; /* In the order of their first appearance. */
} renumbering;

typedef struct listing {
    fxl_arena *arena;
    fxl_indices *graphs;
    bool *is_listed;
} listing;

static bool list_graph(void *context, fxl_arg *arg) {
    listing *l = context;
    if (l->is_listed[arg->graph]) return true;
    l->is_listed[arg->graph] = true;
    return FXL_PUSH(l->arena, l->graphs, arg->graph);
}

bool fxl_graphs_in_use(fxl_arena *arena, const fxl_program *program, fxl_indices *graphs) {
    listing l = {arena, graphs, FXL_NEW(arena, bool, program->graphs.count)};
    FXL_TRY(l.is_listed && FXL_PUSH(arena, graphs, 0));
    for (uint32_t at = 0; at < graphs->count && graphs->count < program->graphs.count; at++) {
        const fxl_nodes *nodes = &program->graphs.items[graphs->items[at]].nodes;
        for (uint32_t i = 0; i < nodes->count; i++)
            FXL_TRY(fxl_args_each(&nodes->items[i].args, FXL_ARG_GRAPH, list_graph, &l));
    }
    return true;
}

/* `*copy` is where the copy of `original` is kept, until the next call. */
static bool remember(renumbering *r, const void *original, const void ***copy, bool *is_new) {
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(r->scratch, &r->done, (uint64_t)(uintptr_t)original));
    if ((*is_new = *place == FXL_NONE)) {
        *place = r->copies.count;
        FXL_TRY(FXL_PUSH(r->scratch, &r->copies, NULL));
    }
    *copy = &r->copies.items[*place];
    return true;
}

static bool collect_formula(renumbering *r, const fxl_formula *formula) {
    const void **copy;
    bool is_new;
    if (!formula) return true;
    r->has_opaque |= !formula->tree;
    return remember(r, formula, &copy, &is_new) && (!is_new || FXL_PUSH(r->scratch, &r->formulas, formula));
}

static bool collect_value(renumbering *r, const fxl_value *value) {
    if (fxl_value_is_sym(value)) return collect_formula(r, value->sym->formula);
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        FXL_TRY(collect_value(r, &value->elements[i]));
    if (value->kind != FXL_VALUE_TENSOR) return true;
    const fxl_tensor_meta *tensor = value->tensor;
    for (uint32_t i = 0; i < tensor->sizes.count; i++)
        FXL_TRY(collect_formula(r, tensor->sizes.items[i].formula));
    for (uint32_t i = 0; i < tensor->strides.count; i++)
        FXL_TRY(collect_formula(r, tensor->strides.items[i].formula));
    return collect_formula(r, tensor->storage_offset.formula);
}

static bool collect(renumbering *r, const fxl_program *program) {
    fxl_indices graphs = {0}, values = {0};
    FXL_TRY(fxl_graphs_in_use(r->scratch, program, &graphs));
    for (uint32_t at = 0; at < graphs.count; at++) {
        const fxl_graph *graph = &program->graphs.items[graphs.items[at]];
        values.count = 0;
        for (uint32_t i = 0; i < graph->nodes.count; i++)
            FXL_TRY(fxl_args_values(r->scratch, &graph->nodes.items[i].outputs, &values));
        for (uint32_t i = 0; i < values.count; i++)
            FXL_TRY(collect_value(r, &graph->values.items[values.items[i]]));
    }
    return true;
}

static bool number_symbol(void *context, const fxl_expr *symbol) {
    renumbering *r = context;
    fxl_text name = fxl_name_text(symbol->name), letters = name;
    while (letters.length && fxl_is_digit(name.data[letters.length - 1])) letters.length--;
    if (!letters.length || letters.length == name.length ||
        fxl_map_get(&r->places, symbol->name->id) != FXL_NONE)
        return true;
    fxl_name family, renamed;
    uint32_t *last;
    FXL_TRY((family = fxl_intern(r->build.strings, letters)) &&
            (last = fxl_map_at(r->scratch, &r->counts, family->id)));
    fxl_out_text(&r->text, letters);
    fxl_out_int(&r->text, *last = *last == FXL_NONE ? 0 : *last + 1);
    FXL_TRY(renamed = fxl_out_intern(&r->text, r->build.strings));
    return fxl_map_put(r->scratch, &r->places, symbol->name->id, r->names.count) &&
           FXL_PUSH(r->scratch, &r->names, renamed);
}

static int compare_bounds(const fxl_number *a, const fxl_number *b) {
    bool a_open = fxl_bound_is_open(a), b_open = fxl_bound_is_open(b);
    return a_open || b_open ? a_open - b_open : FXL_ORDER(a->integer, b->integer);
}

static int order_by_bounds(const void *left, const void *right, const void *context) {
    (void)context;
    const fxl_range *a = left, *b = right;
    int order = compare_bounds(&a->min, &b->min);
    return order ? order : compare_bounds(&a->max, &b->max);
}

/* The order of the terms in a formula depends on the old numbers, so symbols that stand alone are numbered
 * first. Those that only a range mentions come last. */
static bool number_symbols(renumbering *r, fxl_program *program) {
    for (uint32_t i = 0; i < r->formulas.count; i++) {
        const fxl_expr *tree = r->formulas.items[i]->tree;
        if (tree && tree->kind == FXL_EXPR_SYMBOL) FXL_TRY(number_symbol(r, tree));
    }
    FXL_TRY(FXL_SORT(r->scratch, &program->ranges, order_by_bounds, NULL));
    for (uint32_t i = 0; i < program->ranges.count; i++)
        FXL_TRY(collect_formula(r, program->ranges.items[i].formula));
    for (uint32_t i = 0; !r->has_opaque && i < r->formulas.count; i++)
        FXL_TRY(fxl_expr_each_symbol(r->formulas.items[i]->tree, number_symbol, r));
    return true;
}

static const fxl_expr *replace_symbol(void *context, const fxl_expr *symbol) {
    renumbering *r = context;
    r->replaced++;
    uint32_t place = fxl_map_get(&r->places, symbol->name->id);
    return place == FXL_NONE
               ? symbol
               : fxl_expr_atom(r->build, FXL_EXPR_SYMBOL, r->names.items[place], symbol->detail);
}

static bool rewrite_formula(renumbering *r, const fxl_formula **formula) {
    const void **copy;
    bool is_new;
    if (!*formula) return true;
    FXL_TRY(remember(r, *formula, &copy, &is_new));
    if (!*copy && (*formula)->tree) {
        bool is_srepr = fxl_text_contains(fxl_name_text((*formula)->source), "Symbol(");
        uint32_t before = r->replaced;
        const fxl_expr *tree = fxl_expr_substitute(r->build, (*formula)->tree, replace_symbol, r);
        FXL_TRY(tree &&
                (*copy = r->replaced == before ? *formula : fxl_formula_of(r->build, tree, is_srepr)));
    }
    if (*copy) *formula = *copy;
    return true;
}

static bool rewrite_syms(renumbering *r, fxl_syms *syms) {
    FXL_TRY(FXL_UNSHARE(r->build.arena, syms));
    for (uint32_t i = 0; i < syms->count; i++) FXL_TRY(rewrite_formula(r, &syms->items[i].formula));
    return true;
}

static bool rewrite_tensor(renumbering *r, const fxl_tensor_meta **tensor) {
    const void **copy;
    bool is_new;
    FXL_TRY(remember(r, *tensor, &copy, &is_new));
    fxl_tensor_meta *fresh = is_new ? fxl_arena_copy(r->build.arena, *tensor, 1, sizeof *fresh) : NULL;
    if (is_new) *copy = fresh;
    FXL_TRY(*tensor = *copy);
    return !fresh || (rewrite_syms(r, &fresh->sizes) && rewrite_syms(r, &fresh->strides) &&
                      rewrite_formula(r, &fresh->storage_offset.formula));
}

static bool rewrite_value(renumbering *r, fxl_value *value) {
    if (value->kind == FXL_VALUE_TENSOR) return rewrite_tensor(r, &value->tensor);
    if (fxl_value_is_sym(value)) {
        fxl_sym *sym;
        FXL_TRY(value->sym = sym = fxl_arena_copy(r->build.arena, value->sym, 1, sizeof *sym));
        return rewrite_formula(r, &sym->formula);
    }
    if (value->kind != FXL_VALUE_SEQUENCE) return true;
    fxl_value *elements;
    FXL_TRY(value->elements = elements =
                fxl_arena_copy(r->build.arena, value->elements, value->element_count, sizeof *elements));
    for (uint32_t i = 0; i < value->element_count; i++) FXL_TRY(rewrite_value(r, &elements[i]));
    return true;
}

static int order_by_key(const void *a, const void *b, const void *context) {
    (void)context;
    return fxl_name_compare(((const fxl_range *)a)->formula->source, ((const fxl_range *)b)->formula->source);
}

bool fxl_sort_ranges(fxl_arena *arena, fxl_program *program) {
    return FXL_SORT(arena, &program->ranges, order_by_key, NULL);
}

bool fxl_canonical_symbols(fxl_task *task, fxl_model *model, fxl_program *program) {
    renumbering r = {&task->scratch, fxl_model_expr_builder(model), fxl_out_to_memory(&task->scratch)};
    FXL_TRY(collect(&r, program) && number_symbols(&r, program));
    /* Nobody can tell which symbols a formula that was not understood refers to. */
    if (r.has_opaque || r.names.count == 0) return fxl_sort_ranges(&task->scratch, program);
    for (uint32_t index = 0; index < program->graphs.count; index++) {
        fxl_graph *graph = &program->graphs.items[index];
        for (uint32_t i = 0; i < graph->values.count; i++)
            FXL_TRY(rewrite_value(&r, &graph->values.items[i]));
    }
    for (uint32_t i = 0; i < program->ranges.count; i++)
        FXL_TRY(rewrite_formula(&r, &program->ranges.items[i].formula));
    return fxl_sort_ranges(&task->scratch, program);
}
