/* Crossing reduction: barycentre sweeps and swaps of neighbours, from several starting orders.
 *
 * A rank with one slot cannot change, so the stretches between such ranks are solved one by one. */
#include "base/sort.h"
#include "layout/ladder.h"

/* How many slots all the sweeps of one graph may visit, beyond the least number of sweeps. */
#define SWEEP_BUDGET 400000u
#define MAX_STARTS 12u
#define SWEEPS_PER_START 6u
/* Swapping two slots is judged by comparing their rungs in pairs. */
#define MAX_SWAP_PAIRS 400u

typedef struct keyed {
    double key, tie;
    uint32_t slot;
} keyed;

typedef struct ordering {
    fxl_ladder *ladder;
    fxl_arena sorting;
    keyed *keys;
    double *ends, *merged;
    uint32_t *best, *filled, *stack, *visited;
    uint32_t visit, starts;
    uint64_t random;
} ordering;

static int compare_keyed(const void *a, const void *b, const void *context) {
    (void)context;
    const keyed *left = a, *right = b;
    return left->key != right->key ? FXL_ORDER(left->key, right->key) : FXL_ORDER(left->tie, right->tie);
}

/* Nearly every row is short and nearly in order. */
static bool sort_keys(ordering *state, uint32_t count) {
    keyed *keys = state->keys;
    if (count > 24) {
        fxl_arena_reset(&state->sorting);
        return fxl_sort(&state->sorting, keys, count, sizeof *keys, compare_keyed, NULL);
    }
    for (uint32_t i = 1; i < count; i++) {
        keyed moved = keys[i];
        uint32_t at = i;
        for (; at && compare_keyed(&keys[at - 1], &moved, NULL) > 0; at--) keys[at] = keys[at - 1];
        keys[at] = moved;
    }
    return true;
}

/* Where a rung ends in its row, counting the place of a port on a frame. */
static double end_position(const fxl_ladder *ladder, uint32_t rung_index, bool upper) {
    const fxl_rung *rung = &ladder->rungs[rung_index];
    const fxl_slot *slot = &ladder->slots[upper ? rung->upper : rung->lower];
    double offset = upper ? rung->upper_offset : rung->lower_offset;
    return offset != 0 ? slot->position + offset / slot->breadth : slot->position;
}

static uint64_t count_inversions(double *values, double *spare, uint32_t count) {
    if (count < 2) return 0;
    uint32_t half = count / 2, left = 0, right = half, done = 0;
    uint64_t inversions =
        count_inversions(values, spare, half) + count_inversions(values + half, spare, count - half);
    while (left < half) {
        bool inverted = right < count && values[right] < values[left];
        if (inverted) inversions += half - left;
        spare[done++] = values[inverted ? right++ : left++];
    }
    memcpy(values, spare, done * sizeof *values);
    return inversions;
}

static bool count_crossings(ordering *state, uint32_t first, uint32_t last, uint64_t *crossings) {
    const fxl_ladder *ladder = state->ladder;
    *crossings = 0;
    for (uint32_t rank = first; rank < last; rank++) {
        uint32_t count = 0;
        for (uint32_t i = ladder->rows.starts[rank]; i < ladder->rows.starts[rank + 1]; i++) {
            uint32_t slot = ladder->rows.items[i];
            for (uint32_t at = ladder->below.starts[slot]; at < ladder->below.starts[slot + 1]; at++) {
                uint32_t rung = ladder->below.items[at];
                keyed ends = {end_position(ladder, rung, true), end_position(ladder, rung, false), 0};
for (int copy = 0; copy < ladder->rungs[rung].crossing_cost; copy++) state->keys[count++] = ends;
            }
        }
        FXL_TRY(sort_keys(state, count));
        for (uint32_t i = 0; i < count; i++) state->ends[i] = state->keys[i].tie;
        *crossings += count_inversions(state->ends, state->merged, count);
    }
    return true;
}

static void number_row(fxl_ladder *ladder, uint32_t rank) {
    uint32_t start = ladder->rows.starts[rank];
    for (uint32_t i = start; i < ladder->rows.starts[rank + 1]; i++)
        ladder->slots[ladder->rows.items[i]].position = i - start;
}

/* Slots with no rung on that side keep their places. */
static bool sort_row(ordering *state, uint32_t rank, bool by_upper, bool flip_ties) {
    fxl_ladder *ladder = state->ladder;
    const fxl_lists *side = by_upper ? &ladder->above : &ladder->below;
    uint32_t *row = ladder->rows.items + ladder->rows.starts[rank];
    uint32_t length = fxl_list_length(&ladder->rows, rank), count = 0;
    if (length < 2) return true;
    for (uint32_t i = 0; i < length; i++) {
        uint32_t slot = row[i], degree = fxl_list_length(side, slot);
        double sum = 0;
        for (uint32_t at = side->starts[slot]; at < side->starts[slot + 1]; at++)
            sum += end_position(ladder, side->items[at], by_upper);
        if (degree) state->keys[count++] = (keyed){sum / degree, flip_ties ? -(double)i : i, slot};
    }
    FXL_TRY(sort_keys(state, count));
    for (uint32_t i = 0, next = 0; i < length; i++)
        if (fxl_list_length(side, row[i])) row[i] = state->keys[next++].slot;
    number_row(ladder, rank);
    return true;
}

/* How many fewer crossings there are on one side when `right` comes before `left`. */
static int swap_gain(const fxl_ladder *ladder, uint32_t left, uint32_t right, bool upper) {
    const fxl_lists *side = upper ? &ladder->above : &ladder->below;
    if ((uint64_t)fxl_list_length(side, left) * fxl_list_length(side, right) > MAX_SWAP_PAIRS) return -1;
    int gain = 0;
    for (uint32_t a = side->starts[left]; a < side->starts[left + 1]; a++) {
        double from_left = end_position(ladder, side->items[a], upper);
        for (uint32_t b = side->starts[right]; b < side->starts[right + 1]; b++) {
            double from_right = end_position(ladder, side->items[b], upper);
            gain += FXL_ORDER(from_left, from_right) * ladder->rungs[side->items[a]].crossing_cost * ladder->rungs[side->items[b]].crossing_cost;
        }
    }
    return gain;
}

static bool swap_neighbours(fxl_ladder *ladder, uint32_t first, uint32_t last) {
    bool improved = false;
    for (uint32_t rank = first; rank <= last; rank++) {
        for (uint32_t i = ladder->rows.starts[rank]; i + 1 < ladder->rows.starts[rank + 1]; i++) {
            uint32_t left = ladder->rows.items[i], right = ladder->rows.items[i + 1];
            int above = swap_gain(ladder, left, right, true), below = swap_gain(ladder, left, right, false);
            /* An even trade moves a crossing down, where it may meet another that undoes it. */
            if (above + below < 0 || (above + below == 0 && above <= 0)) continue;
            improved |= above + below > 0;
            ladder->rows.items[i] = right;
            ladder->rows.items[i + 1] = left;
            ladder->slots[left].position++;
            ladder->slots[right].position--;
        }
    }
    return improved;
}

static uint32_t random_below(ordering *state, uint32_t limit) {
    state->random = fxl_hash_mix(state->random, 1);
    return (uint32_t)(state->random % limit);
}

/* Pushes the slots next to `slot` that lie in the stretch, so that the first is visited first. */
static uint32_t push_neighbours(ordering *state, uint32_t slot, bool upward, uint32_t height) {
    const fxl_ladder *ladder = state->ladder;
    const fxl_lists *side = upward ? &ladder->above : &ladder->below;
    for (uint32_t at = side->starts[slot + 1]; at-- > side->starts[slot];) {
        const fxl_rung *rung = &ladder->rungs[side->items[at]];
        state->stack[height++] = upward ? rung->upper : rung->lower;
    }
    return height;
}

static void shuffle(ordering *state, uint32_t *items, uint32_t count) {
    for (; count > 1; count--) {
        uint32_t other = random_below(state, count), kept = items[count - 1];
        items[count - 1] = items[other];
        items[other] = kept;
    }
}

/* A depth-first walk orders trees and series-parallel graphs without a crossing. */
static void start_order(ordering *state, uint32_t first, uint32_t last, uint32_t start) {
    fxl_ladder *ladder = state->ladder;
    bool upward = start % 2 == 0;
    uint32_t begin = ladder->rows.starts[first], end = ladder->rows.starts[last + 1];
    state->visit++;
    for (uint32_t rank = first; rank <= last; rank++) state->filled[rank] = ladder->rows.starts[rank];
    for (uint32_t step = 0; step <= last - first; step++) {
        uint32_t root_rank = upward ? last - step : first + step;
        for (uint32_t i = ladder->rows.starts[root_rank]; i < ladder->rows.starts[root_rank + 1]; i++) {
            uint32_t height = 0;
            state->stack[height++] = state->best[i];
            while (height) {
                uint32_t slot = state->stack[--height], rank = ladder->slots[slot].rank, before = height;
                if (state->visited[slot] == state->visit) continue;
                state->visited[slot] = state->visit;
                ladder->slots[slot].position = state->filled[rank]++ - ladder->rows.starts[rank];
                if (rank != (upward ? first : last)) height = push_neighbours(state, slot, upward, height);
                if (start >= 2) shuffle(state, state->stack + before, height - before);
            }
        }
    }
    for (uint32_t i = begin; i < end; i++) {
        const fxl_slot *slot = &ladder->slots[state->best[i]];
        ladder->rows.items[ladder->rows.starts[slot->rank] + slot->position] = state->best[i];
    }
}

static bool sweep(ordering *state, uint32_t first, uint32_t last, uint32_t round, bool downward) {
    for (uint32_t step = 1; step <= last - first; step++)
        FXL_TRY(sort_row(state, downward ? first + step : last - step, downward, round % 4 >= 2));
    for (int pass = 0; pass < 4 && swap_neighbours(state->ladder, first, last); pass++) continue;
    return true;
}

static bool order_stretch(ordering *state, uint32_t first, uint32_t last) {
    fxl_ladder *ladder = state->ladder;
    uint32_t begin = ladder->rows.starts[first];
    size_t bytes = (ladder->rows.starts[last + 1] - begin) * sizeof(uint32_t);
    uint64_t fewest = UINT64_MAX, crossings;
    for (uint32_t start = 0; start < state->starts && fewest; start++) {
        start_order(state, first, last, start);
        uint32_t rounds = state->starts > 1 ? SWEEPS_PER_START : 2;
        for (uint32_t round = 0; round <= rounds && fewest; round++) {
            if (round) FXL_TRY(sweep(state, first, last, round - 1, (round + start) % 2));
            FXL_TRY(count_crossings(state, first, last, &crossings));
            if (crossings >= fewest) continue;
            fewest = crossings;
            memcpy(state->best + begin, ladder->rows.items + begin, bytes);
        }
    }
    memcpy(ladder->rows.items + begin, state->best + begin, bytes);
    for (uint32_t rank = first; rank <= last; rank++) number_row(ladder, rank);
    return true;
}

static bool order_stretches(ordering *state) {
    const fxl_ladder *ladder = state->ladder;
    for (uint32_t first = 0, last = 1; last < ladder->rank_count; last++) {
        if (fxl_list_length(&ladder->rows, last) > 1 && last + 1 < ladder->rank_count) continue;
        if (ladder->rows.starts[last + 1] - ladder->rows.starts[first] > last - first + 1)
            FXL_TRY(order_stretch(state, first, last));
        first = last;
    }
    return true;
}

bool fxl_ladder_order(fxl_ladder *ladder) {
    fxl_arena *arena = ladder->arena;
    size_t most = (size_t)ladder->slot_count + ladder->rung_count + 1;
    uint32_t starts = (uint32_t)(SWEEP_BUDGET / SWEEPS_PER_START / most);
    ordering state = {.ladder = ladder, .starts = starts > MAX_STARTS ? MAX_STARTS : starts ? starts : 1};
    size_t copies = 0;
for (uint32_t i = 0; i < ladder->rung_count; i++) copies += ladder->rungs[i].crossing_cost;
FXL_TRY(state.keys = fxl_arena_uninitialized(arena, (copies + ladder->slot_count) * sizeof(keyed)));
    FXL_TRY(state.ends = FXL_NEW(arena, double, copies));
    FXL_TRY(state.merged = FXL_NEW(arena, double, copies));
    FXL_TRY(state.best = fxl_arena_copy(arena, ladder->rows.items, ladder->slot_count, sizeof(uint32_t)));
    FXL_TRY(state.filled = FXL_NEW(arena, uint32_t, ladder->rank_count));
    FXL_TRY(state.stack = FXL_NEW(arena, uint32_t, most));
    FXL_TRY(state.visited = FXL_NEW(arena, uint32_t, ladder->slot_count));
    for (uint32_t rank = 0; rank < ladder->rank_count; rank++) number_row(ladder, rank);
    bool succeeded = order_stretches(&state);
    fxl_arena_free(&state.sorting);
    return succeeded;
}
