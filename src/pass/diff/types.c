/* Comparing what values are: tensor metadata, and the symbols in it. */
#include "ir/print.h"
#include "pass/diff/steps.h"
#include "pass/symbols.h"

static bool same_sym(const fxl_sym *a, const fxl_sym *b) {
    if (a->formula || b->formula)
        return a->formula && b->formula && fxl_name_compare(a->formula->display, b->formula->display) == 0;
    return a->number.kind == b->number.kind && a->number.integer == b->number.integer &&
           fxl_name_compare(a->unknown_case, b->unknown_case) == 0;
}

static bool same_syms(const fxl_syms *a, const fxl_syms *b) {
    for (uint32_t i = 0; i < a->count && i < b->count; i++) FXL_TRY(same_sym(&a->items[i], &b->items[i]));
    return a->count == b->count;
}

static unsigned compare_tensors(const fxl_tensor_meta *a, const fxl_tensor_meta *b) {
    unsigned lacks = a->lacks | b->lacks;
    bool same_rest =
        ((lacks & FXL_TENSOR_LACKS_STRIDES) || same_syms(&a->strides, &b->strides)) &&

        ((lacks & FXL_TENSOR_LACKS_REQUIRES_GRAD) || a->requires_grad == b->requires_grad) &&
        (!a->layout || !b->layout || a->layout == b->layout) &&
        (!a->device.type || !b->device.type ||
         (fxl_name_compare(a->device.type, b->device.type) == 0 && a->device.index == b->device.index));
    return (a->dtype && b->dtype && a->dtype != b->dtype ? FXL_OTHER_DTYPE : 0) |
           ((lacks & FXL_TENSOR_LACKS_SIZES) || same_syms(&a->sizes, &b->sizes) ? 0 : FXL_OTHER_SHAPE) |
           (same_rest ? 0 : FXL_OTHER_METADATA);
}

unsigned fxl_compare_types(const fxl_value *a, const fxl_value *b) {
    if (a->kind == FXL_VALUE_UNDESCRIBED || b->kind == FXL_VALUE_UNDESCRIBED) return 0;
    if (a->kind != b->kind) return FXL_OTHER_DTYPE;
    if (a->kind == FXL_VALUE_TENSOR) return compare_tensors(a->tensor, b->tensor);
    if (a->kind == FXL_VALUE_CUSTOM_OBJ)
        return fxl_name_compare(a->custom_obj->class_fqn, b->custom_obj->class_fqn) ? FXL_OTHER_DTYPE : 0;
    if (a->kind != FXL_VALUE_SEQUENCE) return same_sym(a->sym, b->sym) ? 0 : FXL_OTHER_SHAPE;
    unsigned differences = a->element_count == b->element_count ? 0 : FXL_OTHER_SHAPE;
    for (uint32_t i = 0; i < a->element_count && i < b->element_count; i++)
        differences |= fxl_compare_types(&a->elements[i], &b->elements[i]);
    return differences;
}

void fxl_print_full_type(fxl_out *out, const fxl_value *value, unsigned differences) {
    fxl_print_value_type(out, value);
    if (differences != FXL_OTHER_METADATA || value->kind != FXL_VALUE_TENSOR) return;
    const fxl_tensor_meta *tensor = value->tensor;
    const char *layout = fxl_layout_name(tensor->layout);
    fxl_out_chars(out, " strides ");
    fxl_print_syms(out, &tensor->strides);

    fxl_out_char(out, ' ');
    fxl_print_device(out, tensor->device);
    if (layout && tensor->layout != FXL_LAYOUT_STRIDED) fxl_out_format(out, " %s", layout);
    if (tensor->requires_grad) fxl_out_chars(out, " requires_grad");
}

typedef struct symbol_matcher {
    fxl_arena *arena;
    fxl_strings *strings; /* The second program's. */
    fxl_symbol_names names;
    fxl_map claimed; /* The hashes of the first program's names that have been given. */
} symbol_matcher;

static fxl_name symbol_of(const fxl_formula *formula) {
    return formula && formula->tree && formula->tree->kind == FXL_EXPR_SYMBOL ? formula->tree->name : nullptr;
}

static bool propose(symbol_matcher *m, fxl_name before, fxl_name after) {
    if (!before || !after || before->text[0] != after->text[0] || fxl_new_symbol_name(&m->names, after) ||
        fxl_map_get(&m->claimed, before->hash) != FXL_NONE) {
        return true;
    }
    return fxl_map_put(m->arena, &m->claimed, before->hash, 0) &&
           fxl_name_symbol(m->arena, &m->names, after, fxl_intern(m->strings, fxl_name_text(before)));
}

/* Formulas that look the same but for one symbol each, such as `2*s0` and `2*s7`. */
static bool propose_formulas(symbol_matcher *m, const fxl_expr *a, const fxl_expr *b) {
    if (!a || !b || a->kind != b->kind) return true;
    if (a->kind == FXL_EXPR_SYMBOL) return propose(m, a->name, b->name);
    for (uint32_t i = 0; i < a->count && i < b->count; i++)
        FXL_TRY(propose_formulas(m, a->operands[i], b->operands[i]));
    return true;
}

static bool propose_syms(symbol_matcher *m, const fxl_sym *a, const fxl_sym *b, bool in_compounds) {
    if (!a->formula || !b->formula) return true;
    if (in_compounds) return propose_formulas(m, a->formula->tree, b->formula->tree);
    return propose(m, symbol_of(a->formula), symbol_of(b->formula));
}

static bool propose_values(symbol_matcher *m, const fxl_value *a, const fxl_value *b, bool in_compounds) {
    if (fxl_value_is_sym(a) && fxl_value_is_sym(b)) return propose_syms(m, a->sym, b->sym, in_compounds);
    if (a->kind != FXL_VALUE_TENSOR || b->kind != FXL_VALUE_TENSOR) return true;
    for (uint32_t i = 0; i < a->tensor->sizes.count && i < b->tensor->sizes.count; i++)
        FXL_TRY(propose_syms(m, &a->tensor->sizes.items[i], &b->tensor->sizes.items[i], in_compounds));
    return true;
}

static bool propose_graphs(symbol_matcher *m, const fxl_wiring *a, const fxl_wiring *b, bool in_compounds) {
    for (uint32_t i = 0; i < a->graph->nodes.count; i++) {
        uint32_t j = a->result->partners[i];
        if (j == FXL_NONE) continue;
        for (uint32_t x = a->outputs.starts[i], y = b->outputs.starts[j];
             x < a->outputs.starts[i + 1] && y < b->outputs.starts[j + 1]; x++, y++) {
            FXL_TRY(propose_values(m, &a->graph->values.items[a->outputs.items[x]],
                                   &b->graph->values.items[b->outputs.items[y]], in_compounds));
        }
    }
    return true;
}

static uint64_t range_key(const fxl_range *range, fxl_name symbol) {
    return fxl_hash_mix(fxl_hash_mix((uint64_t)symbol->text[0], (uint64_t)range->min.integer),
                        (uint64_t)range->max.integer);
}

/* Symbols that only ranges mention are matched by their bounds. */
static bool propose_ranges(symbol_matcher *m, const fxl_program *a, const fxl_program *b) {
    fxl_map waiting = {0};
    uint32_t *next, *first;
    FXL_TRY(next = FXL_NEW(m->arena, uint32_t, a->ranges.count));
    for (uint32_t i = 0; i < a->ranges.count; i++) {
        fxl_name symbol = symbol_of(a->ranges.items[i].formula);
        if (!symbol) continue;
        if (fxl_map_get(&m->claimed, symbol->hash) != FXL_NONE) continue;
        FXL_TRY(first = fxl_map_at(m->arena, &waiting, range_key(&a->ranges.items[i], symbol)));
        next[i] = *first;
        *first = i;
    }
    for (uint32_t i = 0; i < b->ranges.count; i++) {
        fxl_name symbol = symbol_of(b->ranges.items[i].formula);
        if (!symbol || fxl_new_symbol_name(&m->names, symbol)) continue;
        FXL_TRY(first = fxl_map_at(m->arena, &waiting, range_key(&b->ranges.items[i], symbol)));
        if (*first >= a->ranges.count) continue;
        FXL_TRY(propose(m, symbol_of(a->ranges.items[*first].formula), symbol));
        *first = next[*first];
    }
    return true;
}

/* A new symbol must not take a name that now means another one. */
static bool set_apart(void *context, const fxl_expr *symbol) {
    symbol_matcher *m = context;
    if (fxl_new_symbol_name(&m->names, symbol->name) ||
        fxl_map_get(&m->claimed, symbol->name->hash) == FXL_NONE)
        return true;
    fxl_out text = fxl_out_to_memory(m->arena);
    fxl_out_format(&text, "%s_new", symbol->name->text);
    return fxl_name_symbol(m->arena, &m->names, symbol->name, fxl_out_intern(&text, m->strings));
}

bool fxl_match_symbols(fxl_task *task, fxl_diff *diff, fxl_wiring *const wirings[2]) {
    const fxl_diff_side *before = &diff->sides[FXL_BEFORE], *after = &diff->sides[FXL_AFTER];
    symbol_matcher m = {&task->scratch, after->model->strings};
    fxl_symbolic_numbers numbers = {0};
    FXL_TRY(fxl_list_symbolic_numbers(m.arena, after->program, &numbers));
    for (int in_compounds = 0; numbers.count && in_compounds < 2; in_compounds++) {
        for (uint32_t i = 0; i < before->program->graphs.count; i++) {
            uint32_t partner = before->graphs[i].partner;
            if (partner != FXL_NONE)
                FXL_TRY(propose_graphs(&m, &wirings[0][i], &wirings[1][partner], in_compounds));
        }
    }
    FXL_TRY(propose_ranges(&m, before->program, after->program));
    for (uint32_t i = 0; i < numbers.count; i++) {
        const fxl_expr *tree = numbers.items[i]->formula->tree;
        FXL_TRY(!tree || fxl_expr_each_symbol(tree, set_apart, &m));
    }
    return fxl_rename_symbols(task, after->model, after->program, &m.names);
}
