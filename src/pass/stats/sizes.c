#include "pass/stats/sizes.h"

#include <math.h>

#include "pass/symbols.h"

typedef struct binder {
    fxl_arena *arena;
    fxl_sizer *sizer;
    fxl_map known; /* The ids of all symbols. */
    fxl_names symbols;
} binder;

static bool bind(binder *b, fxl_binding binding) {
    fxl_stats *stats = b->sizer->stats;
    return fxl_map_get(&b->sizer->bound, binding.symbol->id) != FXL_NONE ||
           (fxl_map_put(b->arena, &b->sizer->bound, binding.symbol->id, stats->bindings.count) &&
            FXL_PUSH(b->arena, &stats->bindings, binding));
}

static bool note_symbol(void *context, const fxl_expr *symbol) {
    binder *b = context;
    return fxl_map_get(&b->known, symbol->name->id) != FXL_NONE ||
           (fxl_map_put(b->arena, &b->known, symbol->name->id, 0) &&
            FXL_PUSH(b->arena, &b->symbols, symbol->name));
}

static void check_range(fxl_task *task, const fxl_program *program, fxl_name symbol, int64_t value) {
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        const fxl_range *range = &program->ranges.items[i];
        if (range->formula->display == symbol && !fxl_bound_is_open(&range->max) &&
            value > range->max.integer) {
            fxl_notice(task, "the program accepts %s only up to %lld", symbol->text,
                       (long long)range->max.integer);
        }
    }
}

static bool bind_given(fxl_task *task, binder *b, const fxl_program *program, fxl_text setting) {
    size_t equals = fxl_text_find(setting, FXL_TEXT("="));
    fxl_text name = fxl_text_slice(setting, 0, equals);
    fxl_binding binding = {.is_given = true};
    if (equals == setting.length || !fxl_text_to_int(fxl_text_from(setting, equals + 1), &binding.value) ||
        binding.value < 0)
        return fxl_fail(task, FXL_BAD_REQUEST, "a dim is a symbol and a size, as in s0=2048, not '%.*s'",
                        FXL_QUOTE(setting));
    fxl_out names = fxl_out_to_memory(b->arena);
    for (uint32_t i = 0; i < b->symbols.count; i++) {
        if (fxl_text_equal(fxl_name_text(b->symbols.items[i]), name)) binding.symbol = b->symbols.items[i];
        fxl_out_format(&names, "%s%s", i ? ", " : "", b->symbols.items[i]->text);
    }
    if (!binding.symbol) {
        fxl_text known = names.length ? fxl_out_contents(&names) : FXL_TEXT("none");
        return fxl_fail(task, FXL_BAD_REQUEST, "no symbol is called '%.*s'; the program has %.*s",
                        FXL_QUOTE(name), FXL_QUOTE(known));
    }
    check_range(task, program, binding.symbol, binding.value);
    return (b->sizer->has_given = true) && bind(b, binding);
}

bool fxl_bind_symbols(fxl_task *task, const fxl_program *program, fxl_sizer *sizer) {
    binder b = {&task->scratch, sizer};
    fxl_symbolic_numbers numbers = {0};
    FXL_TRY(fxl_list_symbolic_numbers(b.arena, program, &numbers));
    for (uint32_t i = 0; i < numbers.count; i++) {
        const fxl_expr *tree = numbers.items[i]->formula->tree;
        FXL_TRY(!tree || fxl_expr_each_symbol(tree, note_symbol, &b));
    }
    const char *setting;
    for (size_t i = 0; (setting = fxl_option_at(task, "dim", i)); i++)
        FXL_TRY(bind_given(task, &b, program, fxl_text_of(setting)));
    for (uint32_t i = 0; i < numbers.count; i++) {
        const fxl_sym *sym = numbers.items[i];
        const fxl_expr *tree = sym->formula->tree;
        if (tree && tree->kind == FXL_EXPR_SYMBOL && sym->number.kind == FXL_NUMBER_INT)
            FXL_TRY(bind(&b, (fxl_binding){tree->name, sym->number.integer}));
    }
    for (uint32_t i = 0; i < b.symbols.count; i++) {
        if (fxl_map_get(&sizer->bound, b.symbols.items[i]->id) == FXL_NONE)
            FXL_TRY(FXL_PUSH(b.arena, &sizer->stats->unbound, b.symbols.items[i]));
    }
    return true;
}

static bool look_up(void *context, fxl_name symbol, int64_t *value) {
    const fxl_sizer *sizer = context;
    uint32_t place = fxl_map_get(&sizer->bound, symbol->id);
    FXL_TRY(place < sizer->stats->bindings.count);
    *value = sizer->stats->bindings.items[place].value;
    return true;
}

double fxl_size_at(const fxl_sizer *sizer, const fxl_tensor_meta *tensor, int64_t dim) {
    if (tensor && dim < 0) dim += tensor->sizes.count;
    if (!tensor || dim < 0 || dim >= tensor->sizes.count) return NAN;
    const fxl_sym *size = &tensor->sizes.items[dim];
    int64_t value = size->number.integer;
    bool has_number = size->number.kind == FXL_NUMBER_INT && !(size->formula && sizer->has_given);
    bool is_known = has_number || (size->formula && size->formula->tree &&
                                   fxl_expr_evaluate(size->formula->tree, look_up, (void *)sizer, &value));
    return is_known && value >= 0 ? (double)value : NAN;
}

double fxl_size_product(const fxl_sizer *sizer, const fxl_tensor_meta *tensor) {
    if (!tensor || (tensor->lacks & FXL_TENSOR_LACKS_SIZES)) return NAN;
    double product = 1;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) product *= fxl_size_at(sizer, tensor, i);
    return isfinite(product) ? product : NAN;
}
