#include "view/merge.h"

typedef struct merger {
    fxl_merge *merge;
    fxl_arena *arena;
    uint8_t **marks;
    uint32_t *graph_of; /* For each graph of the first program, its index in the merged one. */
    FXL_VEC(fxl_rewiring) rewirings;
} merger;

/* One graph of each program; either may be missing, and is then empty. */
typedef struct pairing {
    uint32_t index, graphs[2];
    fxl_graph sides[2];
    const fxl_diff_graph *matches[2];
    fxl_lists uses[2];
    uint32_t *places[2]; /* Of each node, in the merged graph. */
} pairing;

static uint32_t partner_of(const pairing *pair, int side, uint32_t node) {
    return pair->matches[!side] ? pair->matches[side]->partners[node] : FXL_NONE;
}

static uint32_t producer_of(const pairing *pair, int side, uint32_t value) {
    return pair->sides[side].values.items[value].producer;
}

/* Gives each node of the first graph the node of the second that it is or comes before. A removed node
 * follows its producers, precedes its consumers if it can, and otherwise stays by the node that it followed.
 */
static void find_slots(const pairing *pair, uint32_t *slots) {
    const fxl_graph *old = &pair->sides[FXL_BEFORE], *now = &pair->sides[FXL_AFTER];
    uint32_t last = now->nodes.count ? now->nodes.count - 1 : 0, inputs = 0, followed = 0;
    while (inputs < last && now->nodes.items[inputs].op == FXL_OP_PLACEHOLDER) inputs++;
    for (uint32_t n = 0; n < old->nodes.count; n++) slots[n] = last;
    for (uint32_t n = old->nodes.count; n--;) {
        if (partner_of(pair, FXL_BEFORE, n) != FXL_NONE) slots[n] = partner_of(pair, FXL_BEFORE, n);
        FXL_EACH (value, pair->uses[FXL_BEFORE], n) {
            uint32_t producer = producer_of(pair, FXL_BEFORE, value);
            if (slots[n] < slots[producer]) slots[producer] = slots[n];
        }
    }
    for (uint32_t n = 0; n < old->nodes.count; n++) {
        if (partner_of(pair, FXL_BEFORE, n) != FXL_NONE) {
            followed = slots[n] + 1;
            continue;
        }
        if (followed < slots[n]) slots[n] = followed;
        if (slots[n] < inputs || old->nodes.items[n].op == FXL_OP_PLACEHOLDER) slots[n] = inputs;
        FXL_EACH (value, pair->uses[FXL_BEFORE], n) {
            uint32_t producer = producer_of(pair, FXL_BEFORE, value);
            uint32_t earliest = slots[producer] + (partner_of(pair, FXL_BEFORE, producer) != FXL_NONE);
            if (earliest > slots[n]) slots[n] = earliest;
        }
    }
}

static bool find_places(merger *state, pairing *pair, uint32_t *count) {
    uint32_t old_count = pair->sides[FXL_BEFORE].nodes.count, new_count = pair->sides[FXL_AFTER].nodes.count;
    uint32_t *slots = FXL_NEW(state->arena, uint32_t, old_count);
    fxl_lists by_slot;
    FXL_TRY(slots);
    find_slots(pair, slots);
    FXL_TRY(fxl_lists_by_key(state->arena, slots, sizeof *slots, old_count, new_count + 1, &by_slot));
    for (uint32_t slot = 0; slot <= new_count; slot++) {
        FXL_EACH (old, by_slot, slot)
            if (partner_of(pair, FXL_BEFORE, old) == FXL_NONE) pair->places[FXL_BEFORE][old] = (*count)++;
        if (slot == new_count) break;
        uint32_t partner = partner_of(pair, FXL_AFTER, slot);
        if (partner != FXL_NONE) pair->places[FXL_BEFORE][partner] = *count;
        pair->places[FXL_AFTER][slot] = (*count)++;
    }
    return true;
}

static bool shift_value(void *offset, fxl_arg *arg) {
    arg->value += *(uint32_t *)offset;
    return true;
}

static bool renumber_graph(void *graph_of, fxl_arg *arg) {
    arg->graph = ((uint32_t *)graph_of)[arg->graph];
    return true;
}

/* The first graph's values come after the second's. */
static bool copy_side(merger *state, const pairing *pair, int side, fxl_graph *merged) {
    const fxl_graph *graph = &pair->sides[side];
    uint32_t offset = merged->values.count;
    for (uint32_t v = 0; v < graph->values.count; v++) {
        fxl_value value = graph->values.items[v];
        if (value.producer != FXL_NONE) value.producer = pair->places[side][value.producer];
        FXL_TRY(FXL_PUSH(state->arena, &merged->values, value));
    }
    for (uint32_t n = 0; n < graph->nodes.count; n++) {
        uint32_t place = pair->places[side][n], change = pair->matches[side]->changes[n];
        fxl_merged_node *about = &state->merge->nodes[pair->index][place];
        bool is_paired = partner_of(pair, side, n) != FXL_NONE;
        if (!is_paired) about->sides[!side] = (fxl_place){FXL_NONE, FXL_NONE};
        about->sides[side] = (fxl_place){pair->graphs[side], pair->matches[side]->origins[n]};
        if (is_paired && side == FXL_BEFORE) continue;
        if (change != FXL_NONE) about->differences = state->merge->diff.changes.items[change].differences;

        state->marks[pair->index][place] = !is_paired ? (side == FXL_AFTER ? FXL_ADDED : FXL_REMOVED)
                                           : change != FXL_NONE ? FXL_CHANGED
                                                                : FXL_UNCHANGED;
        fxl_node *node = &merged->nodes.items[place];
        *node = graph->nodes.items[n];
        if (side == FXL_AFTER) continue;
        fxl_args_each(&node->args, FXL_ARG_VALUE, shift_value, &offset);
        fxl_args_each(&node->outputs, FXL_ARG_VALUE, shift_value, &offset);
        fxl_args_each(&node->args, FXL_ARG_GRAPH, renumber_graph, state->graph_of);
        const fxl_spec *spec = fxl_input_spec(state->merge->diff.sides[side].program, pair->graphs[side], n);
        if (spec) FXL_TRY(FXL_PUSH(state->arena, &state->merge->program.input_specs, *spec));
    }
    return true;
}

/* A removed edge that would now run backward is left out. */
static bool find_rewirings(merger *state, const pairing *pair, uint32_t count) {
    uint32_t *feeds[2] = {FXL_NEW(state->arena, uint32_t, count), FXL_NEW(state->arena, uint32_t, count)};
    FXL_TRY(feeds[0] && feeds[1]);
    for (uint32_t n = 0; n < pair->sides[FXL_AFTER].nodes.count; n++) {
        uint32_t nodes[2] = {partner_of(pair, FXL_AFTER, n), n}, consumer = pair->places[FXL_AFTER][n];
        for (int step = 0; step < 4 && nodes[0] != FXL_NONE; step++) {
            int side = step % 2;
            FXL_EACH (value, pair->uses[side], nodes[side]) {
                uint32_t producer = pair->places[side][producer_of(pair, side, value)];
                feeds[side][producer] = n + 1;
                if (step < 2 || feeds[!side][producer] == n + 1 || producer >= consumer) continue;
                fxl_rewiring flow = {pair->index, producer, consumer,
                                     side == FXL_AFTER ? FXL_ADDED : FXL_REMOVED};
                FXL_TRY(FXL_PUSH(state->arena, &state->rewirings, flow));
            }
        }
    }
    return true;
}

static bool merge_graphs(merger *state, uint32_t before, uint32_t after) {
    fxl_merge *merge = state->merge;
    pairing pair = {merge->program.graphs.count, {before, after}};
    for (int side = 0; side < 2; side++) {
        if (pair.graphs[side] == FXL_NONE) continue;
        pair.sides[side] = merge->diff.sides[side].program->graphs.items[pair.graphs[side]];
        pair.matches[side] = &merge->diff.sides[side].graphs[pair.graphs[side]];
        FXL_TRY(fxl_graph_uses(state->arena, &pair.sides[side], &pair.uses[side]));
        FXL_TRY(pair.places[side] = FXL_NEW(state->arena, uint32_t, pair.sides[side].nodes.count));
    }
    fxl_graph merged = {.name = pair.sides[after != FXL_NONE].name};
    uint32_t count = 0;
    FXL_TRY(find_places(state, &pair, &count) && FXL_RESERVE(state->arena, &merged.nodes, count));
    merged.nodes.count = count;
    FXL_TRY(merge->nodes[pair.index] = FXL_NEW(state->arena, fxl_merged_node, count));
    FXL_TRY(state->marks[pair.index] = FXL_NEW(state->arena, uint8_t, count));
    FXL_TRY(copy_side(state, &pair, FXL_AFTER, &merged) && copy_side(state, &pair, FXL_BEFORE, &merged));
    return find_rewirings(state, &pair, count) && FXL_PUSH(state->arena, &merge->program.graphs, merged);
}

/* Beside a file of several programs, a file of one needs no choosing. */
static const fxl_program *compared_program(fxl_task *task, const fxl_model *model, const fxl_model *other) {
    bool is_alone = model->programs.count == 1 && other->programs.count > 1;
    return is_alone ? model->programs.items : fxl_model_chosen_program(task, model);
}

bool fxl_merge_programs(fxl_task *task, const fxl_model *before, const fxl_model *after, fxl_merge *merge) {
    const fxl_program *old = compared_program(task, before, after),
                      *now = old ? compared_program(task, after, before) : nullptr;
    merge->task = (fxl_task){.error = task->error};
    FXL_TRY(now && fxl_diff_programs(&merge->task, before, old, after, now, &merge->diff));
    old = merge->diff.sides[FXL_BEFORE].program;
    now = merge->diff.sides[FXL_AFTER].program;
    merge->program = (fxl_program){.name = now->name, .input_specs = now->input_specs};
    merger state = {merge, &merge->task.scratch};
    uint32_t count = now->graphs.count;
    FXL_TRY(FXL_UNSHARE(state.arena, &merge->program.input_specs));
    FXL_TRY(state.graph_of = FXL_NEW(state.arena, uint32_t, old->graphs.count));
    for (uint32_t g = 0; g < old->graphs.count; g++) {
        state.graph_of[g] = merge->diff.sides[FXL_BEFORE].graphs[g].partner;
        if (state.graph_of[g] == FXL_NONE) state.graph_of[g] = count++;
    }
    FXL_TRY(merge->nodes = FXL_NEW(state.arena, fxl_merged_node *, count));
    FXL_TRY(state.marks = FXL_NEW(state.arena, uint8_t *, count));
    for (uint32_t g = 0; g < now->graphs.count; g++)
        FXL_TRY(merge_graphs(&state, merge->diff.sides[FXL_AFTER].graphs[g].partner, g));
    for (uint32_t g = 0; g < old->graphs.count; g++)
        if (state.graph_of[g] >= now->graphs.count) FXL_TRY(merge_graphs(&state, g, FXL_NONE));
    merge->options = (fxl_outline_options){.marks = (const uint8_t *const *)state.marks,
                                           .rewirings = state.rewirings.items,
                                           .rewiring_count = state.rewirings.count};
    return true;
}

void fxl_merge_free(fxl_merge *merge) {
    fxl_diff_free(&merge->diff);
    fxl_arena_free(&merge->task.scratch);
}
