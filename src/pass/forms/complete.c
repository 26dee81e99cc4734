/* What an archive must state and an FX graph need not. None of it changes what the program computes. */
#include <stdckdint.h>

#include "pass/forms/to_export.h"

typedef struct completion {
    fxl_exporting *e;
    fxl_expr_builder build;
    fxl_map ranged; /* The expressions that have a range, by name. */
    fxl_map done;   /* From the address of a tensor's metadata, or of a formula, to its place in `results`. */
    FXL_VEC(const void *) results;
    bool assumed_strides, assumed_device;
} completion;

static const void *recall(const completion *c, const void *original) {
    uint32_t index = fxl_map_get(&c->done, (uintptr_t)original);
    return index == FXL_NONE ? nullptr : c->results.items[index];
}

static bool remember(completion *c, const void *original, const void *result) {
    fxl_arena *scratch = &c->e->task->scratch;
    return fxl_map_put(scratch, &c->done, (uintptr_t)original, c->results.count) &&
           FXL_PUSH(scratch, &c->results, result);
}

/* PyTorch tells symbols by their names: `s` is a size, `u` is read from a tensor, and `zf` and `zuf` are
 * floats. */
static const fxl_expr *complete_symbol(void *context, const fxl_expr *symbol) {
    completion *c = context;
    char initial = symbol->name->text[0];
    if (fxl_map_get(&c->ranged, symbol->name->id) == FXL_NONE) {
        fxl_range range = {.formula = fxl_formula_of(c->build, symbol, false)};
        if (initial == 's') range.min = (fxl_number){.kind = FXL_NUMBER_INT};
        if (!range.formula || !FXL_PUSH(c->build.arena, &c->e->program->ranges, range) ||
            !fxl_map_put(&c->e->task->scratch, &c->ranged, symbol->name->id, 0)) {
            return nullptr;
        }
    }
    if (symbol->detail) return symbol;
    const char *assumptions = initial == 's' ? "positive=True, integer=True" : "integer=True";
    fxl_name detail = fxl_intern(c->build.strings, fxl_text_of(initial == 'z' ? "real=True" : assumptions));
    return detail ? fxl_expr_atom(c->build, FXL_EXPR_SYMBOL, symbol->name, detail) : nullptr;
}

static bool complete_sym(completion *c, fxl_sym *sym) {
    if (!sym->formula) return true;
    const fxl_formula *formula = recall(c, sym->formula);
    if (!formula) {
        const fxl_expr *tree = fxl_expr_substitute(c->build, sym->formula->tree, complete_symbol, c);
        FXL_TRY(tree && (formula = fxl_formula_of(c->build, tree, true)) &&
                remember(c, sym->formula, formula));
    }
    sym->formula = formula;
    return true;
}

static bool complete_syms(completion *c, fxl_syms *syms) {
    FXL_TRY(FXL_UNSHARE(c->build.arena, syms));
    for (uint32_t i = 0; i < syms->count; i++) FXL_TRY(complete_sym(c, &syms->items[i]));
    return true;
}

static bool make_contiguous(completion *c, fxl_tensor_meta *tensor) {
    uint32_t rank = tensor->sizes.count;
    tensor->strides = (fxl_syms){FXL_NEW(c->build.arena, fxl_sym, rank), rank, rank};
    const fxl_expr **factors = FXL_NEW(&c->e->task->scratch, const fxl_expr *, rank + 1);
    FXL_TRY(tensor->strides.items && factors);
    int64_t product = 1;
    uint32_t symbolic = 0;
    for (uint32_t i = rank; i-- > 0;) {
        fxl_sym *stride = &tensor->strides.items[i];
        *stride = fxl_sym_of_int(product);
        if (symbolic) {
            FXL_TRY(factors[symbolic] = fxl_expr_integer(c->build, product));
            uint32_t count = symbolic + (product != 1);
            const fxl_expr *tree =
                count == 1 ? factors[0] : fxl_expr_call(c->build, FXL_TEXT("Mul"), factors, count);
            FXL_TRY(tree);
            *stride = (fxl_sym){.formula = fxl_formula_of(c->build, tree, true)};
            FXL_TRY(stride->formula);
        }
        const fxl_sym *size = &tensor->sizes.items[i];
        if (size->formula) {
            factors[symbolic++] = size->formula->tree;
        } else if (size->number.integer > 1 && ckd_mul(&product, product, size->number.integer)) {
            return fxl_fail(c->e->task, FXL_REFUSED, "a tensor has more elements than 64 bits can count");
        }
    }
    c->assumed_strides |= rank > 1;
    return true;
}

static bool complete_tensor(completion *c, fxl_value *value) {
    const fxl_tensor_meta *known = recall(c, value->tensor);
    if (known) return (value->tensor = known);
    fxl_tensor_meta *tensor = fxl_arena_copy(c->build.arena, value->tensor, 1, sizeof *tensor);
    FXL_TRY(tensor && remember(c, value->tensor, tensor) && complete_syms(c, &tensor->sizes));
    FXL_TRY(tensor->lacks & FXL_TENSOR_LACKS_STRIDES ? make_contiguous(c, tensor)
                                                     : complete_syms(c, &tensor->strides));
    if (tensor->lacks & FXL_TENSOR_LACKS_OFFSET) tensor->storage_offset = fxl_sym_of_int(0);
    FXL_TRY(complete_sym(c, &tensor->storage_offset));
    if (!tensor->layout) tensor->layout = FXL_LAYOUT_STRIDED;
    if (!tensor->device.type) {
        tensor->device = (fxl_device){fxl_intern(c->build.strings, FXL_TEXT("cpu")), -1};
        FXL_TRY(tensor->device.type);
        c->assumed_device = true;
    }
    tensor->lacks = 0;
    value->tensor = tensor;
    return true;
}

/* PyTorch parses these, and FX files spell them in other ways. */
static bool drop_foreign_metadata(completion *c, fxl_metadata *metadata) {
    FXL_TRY(FXL_UNSHARE(c->build.arena, metadata));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < metadata->count; i++) {
        if (fxl_text_among(fxl_name_text(metadata->items[i].key), "source_fn_stack custom from_node"))
            continue;
        metadata->items[kept++] = metadata->items[i];
    }
    metadata->count = kept;
    return true;
}

static bool complete_graph(completion *c, fxl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        fxl_value *value = &graph->values.items[i];
        if (value->kind == FXL_VALUE_TENSOR) FXL_TRY(complete_tensor(c, value));
        if (!fxl_value_is_sym(value)) continue;
        fxl_sym *sym = fxl_arena_copy(c->build.arena, value->sym, 1, sizeof *sym);
        FXL_TRY(sym && complete_sym(c, sym));
        value->sym = sym;
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        FXL_TRY(drop_foreign_metadata(c, &graph->nodes.items[i].metadata));
    }
    return true;
}

bool fxl_complete_metadata(fxl_exporting *e) {
    fxl_program *program = e->program;
    completion c = {.e = e, .build = fxl_model_expr_builder(e->model)};
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        FXL_TRY(fxl_map_put(&e->task->scratch, &c.ranged, program->ranges.items[i].formula->display->id, 0));
    }
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(complete_graph(&c, &program->graphs.items[i]));
    if (c.assumed_strides)
        fxl_notice(e->task, "the graph gives no strides: tensors are described as contiguous");
    if (c.assumed_device)
        fxl_notice(e->task, "the graph gives no devices: tensors are described as on the CPU");
    return drop_foreign_metadata(&c, &program->metadata);
}
