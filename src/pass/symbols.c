#include "pass/symbols.h"

#include "ir/lookahead.h"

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

typedef struct collector {
    fxl_arena *arena;
    fxl_symbolic_numbers *numbers;
    fxl_map seen; /* The addresses of tensors, and the sources of formulas. */
} collector;

static bool is_new(collector *c, const void *address, bool *result) {
    uint32_t *mark;
    FXL_TRY(mark = fxl_map_at(c->arena, &c->seen, (uint64_t)(uintptr_t)address));
    *result = *mark == FXL_NONE;
    *mark = 0;
    return true;
}

static bool collect_sym(collector *c, const fxl_sym *sym) {
    bool is_first;
    return !sym->formula ||
           (is_new(c, sym->formula->source, &is_first) && (!is_first || FXL_PUSH(c->arena, c->numbers, sym)));
}

static bool collect_value(collector *c, const fxl_value *value) {
    bool is_first = false;
    if (fxl_value_is_sym(value)) return collect_sym(c, value->sym);
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        FXL_TRY(collect_value(c, &value->elements[i]));
    FXL_TRY(value->kind != FXL_VALUE_TENSOR || is_new(c, value->tensor, &is_first));
    if (!is_first) return true;
    const fxl_tensor_meta *tensor = value->tensor;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) FXL_TRY(collect_sym(c, &tensor->sizes.items[i]));
    for (uint32_t i = 0; i < tensor->strides.count; i++) FXL_TRY(collect_sym(c, &tensor->strides.items[i]));
    return collect_sym(c, &tensor->storage_offset);
}

bool fxl_list_symbolic_numbers(fxl_arena *arena, const fxl_program *program, fxl_symbolic_numbers *numbers) {
    collector c = {arena, numbers};
    fxl_indices graphs = {0}, values = {0};
    FXL_TRY(fxl_graphs_in_use(arena, program, &graphs));
    for (uint32_t at = 0; at < graphs.count; at++) {
        const fxl_graph *graph = &program->graphs.items[graphs.items[at]];
        for (uint32_t i = 0; i < graph->nodes.count; i++) {
            values.count = 0;
            fxl_prefetch_values(graph, i, FXL_DEFINED_VALUES);
            FXL_TRY(fxl_args_values(arena, &graph->nodes.items[i].outputs, &values));
            for (uint32_t j = 0; j < values.count; j++)
                FXL_TRY(collect_value(&c, &graph->values.items[values.items[j]]));
        }
    }
    return true;
}

fxl_name fxl_new_symbol_name(const fxl_symbol_names *names, fxl_name old) {
    uint32_t place = fxl_map_get(&names->places, old->id);
    return place < names->names.count ? names->names.items[place] : nullptr;
}

bool fxl_name_symbol(fxl_arena *arena, fxl_symbol_names *names, fxl_name old, fxl_name renamed) {
    return renamed && fxl_map_put(arena, &names->places, old->id, names->names.count) &&
           FXL_PUSH(arena, &names->names, renamed);
}

typedef struct renamer {
    fxl_arena *scratch;
    fxl_expr_builder build;
    const fxl_symbol_names *names;
    uint32_t replaced;
    fxl_map done; /* From the address of a description or a formula to its place in `copies`. */
    FXL_VEC(const void *) copies;
} renamer;

/* `*copy` is where the copy of `original` is kept, until the next call. */
static bool remember(renamer *r, const void *original, const void ***copy, bool *is_new) {
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(r->scratch, &r->done, (uint64_t)(uintptr_t)original));
    if ((*is_new = *place == FXL_NONE)) {
        *place = r->copies.count;
        FXL_TRY(FXL_PUSH(r->scratch, &r->copies, nullptr));
    }
    *copy = &r->copies.items[*place];
    return true;
}

static const fxl_expr *replace_symbol(void *context, const fxl_expr *symbol) {
    renamer *r = context;
    r->replaced++;
    fxl_name renamed = fxl_new_symbol_name(r->names, symbol->name);
    return renamed ? fxl_expr_atom(r->build, FXL_EXPR_SYMBOL, renamed, symbol->detail) : symbol;
}

static bool rewrite_formula(renamer *r, const fxl_formula **formula) {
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

static bool rewrite_syms(renamer *r, fxl_syms *syms) {
    FXL_TRY(FXL_UNSHARE(r->build.arena, syms));
    for (uint32_t i = 0; i < syms->count; i++) FXL_TRY(rewrite_formula(r, &syms->items[i].formula));
    return true;
}

static bool rewrite_tensor(renamer *r, const fxl_tensor_meta **tensor) {
    const void **copy;
    bool is_new;
    FXL_TRY(remember(r, *tensor, &copy, &is_new));
    fxl_tensor_meta *fresh = is_new ? fxl_arena_copy(r->build.arena, *tensor, 1, sizeof *fresh) : nullptr;
    if (is_new) *copy = fresh;
    FXL_TRY(*tensor = *copy);
    return !fresh || (rewrite_syms(r, &fresh->sizes) && rewrite_syms(r, &fresh->strides) &&
                      rewrite_formula(r, &fresh->storage_offset.formula));
}

static bool rewrite_value(renamer *r, fxl_value *value) {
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

bool fxl_rename_symbols(fxl_task *task, fxl_model *model, fxl_program *program,
                        const fxl_symbol_names *names) {
    renamer r = {&task->scratch, fxl_model_expr_builder(model), names};
    if (names->names.count == 0) return true;
    for (uint32_t index = 0; index < program->graphs.count; index++) {
        fxl_graph *graph = &program->graphs.items[index];
        for (uint32_t i = 0; i < graph->values.count; i++)
            FXL_TRY(rewrite_value(&r, &graph->values.items[i]));
    }
    for (uint32_t i = 0; i < program->ranges.count; i++)
        FXL_TRY(rewrite_formula(&r, &program->ranges.items[i].formula));
    return true;
}
