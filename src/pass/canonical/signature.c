/* The order of inputs and outputs. Lifted inputs are fed by name, so they can move; the caller's cannot. */
#include "pass/canonical/steps.h"

typedef struct ranking {
    const fxl_spec *specs;
    bool match_torch;
} ranking;

static const struct {
    uint8_t rank;
    bool by_target;
} ranks[FXL_SPEC_KIND_COUNT] = {
    [FXL_SPEC_PARAMETER] = {1, true},
    [FXL_SPEC_BUFFER] = {2, true},
    [FXL_SPEC_TENSOR_CONSTANT] = {3, true},
    [FXL_SPEC_CUSTOM_OBJ] = {4, true},
    [FXL_SPEC_USER_INPUT] = {5},
    [FXL_SPEC_CONSTANT_INPUT] = {6, true},
    [FXL_SPEC_PARAMETER_MUTATION] = {1, true},
    [FXL_SPEC_BUFFER_MUTATION] = {2, true},
    [FXL_SPEC_USER_INPUT_MUTATION] = {3},
    [FXL_SPEC_USER_OUTPUT] = {4},
    [FXL_SPEC_LOSS_OUTPUT] = {4},
    [FXL_SPEC_GRADIENT_TO_PARAMETER] = {5, true},
    [FXL_SPEC_GRADIENT_TO_USER_INPUT] = {6},
};

static uint8_t ranked_kind(const ranking *r, const fxl_spec *spec) {
    return spec->kind == FXL_SPEC_CONSTANT_INPUT && !r->match_torch ? FXL_SPEC_USER_INPUT : spec->kind;
}

static int order_specs(const void *left, const void *right, const void *context) {
    const ranking *r = context;
    const fxl_spec *a = &r->specs[*(const uint32_t *)left], *b = &r->specs[*(const uint32_t *)right];
    int order = ranks[ranked_kind(r, a)].rank - ranks[ranked_kind(r, b)].rank;
    return order || !ranks[ranked_kind(r, a)].by_target ? order : fxl_name_compare(a->target, b->target);
}

/* Sorts the specs, and the first entries of `order` with them. */
static bool sort_specs(fxl_arena *arena, fxl_specs *specs, bool match_torch, uint32_t *order) {
    for (uint32_t i = 0; i < specs->count; i++) {
        if (specs->items[i].kind == FXL_SPEC_UNKNOWN_CASE) return true;
    }
    ranking r = {fxl_arena_copy(arena, specs->items, specs->count, sizeof(fxl_spec)), match_torch};
    FXL_TRY(r.specs && fxl_sort(arena, order, specs->count, sizeof *order, order_specs, &r));
    for (uint32_t i = 0; i < specs->count; i++) specs->items[i] = r.specs[order[i]];
    return true;
}

static bool sort_outputs(fxl_arena *arena, fxl_program *program) {
    fxl_args *outputs = &fxl_graph_output(program->graphs.items)->args;
    const fxl_arg *old;
    uint32_t *order;
    FXL_TRY(old = fxl_arena_copy(arena, outputs->items, outputs->count, sizeof *old));
    FXL_TRY((order = fxl_sets_new(arena, outputs->count)) &&
            sort_specs(arena, &program->output_specs, true, order));
    for (uint32_t i = 0; i < outputs->count; i++) outputs->items[i] = old[order[i]];
    return true;
}

static bool hoist_placeholders(fxl_arena *arena, fxl_graph *graph) {
    uint32_t *order, count = 0;
    bool moves = false;
    FXL_TRY(order = FXL_NEW(arena, uint32_t, graph->nodes.count));
    for (int inputs = 1; inputs >= 0; inputs--) {
        for (uint32_t i = 0; i < graph->nodes.count; i++) {
            if ((graph->nodes.items[i].op == FXL_OP_PLACEHOLDER) != inputs) continue;
            moves |= count != i;
            order[count++] = i;
        }
    }
    return !moves || fxl_reorder_nodes(arena, graph, order);
}

bool fxl_sort_signature(fxl_arena *arena, fxl_program *program, bool match_torch) {
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(hoist_placeholders(arena, &program->graphs.items[i]));
    if (program->form != FXL_FORM_EXPORT) return true;
    fxl_graph *root = program->graphs.items;
    uint32_t *order;
    FXL_TRY((order = fxl_sets_new(arena, root->nodes.count)) &&
            sort_specs(arena, &program->input_specs, match_torch, order));
    return fxl_reorder_nodes(arena, root, order) && (!match_torch || sort_outputs(arena, program));
}
