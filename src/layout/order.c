/* Crossing reduction by global sifting.
 *
 * Slots that follow each other without a fork or a join form a strand, and all strands lie in one order, so
 * that a long edge moves as a whole. A depth-first walk gives a first order; then each strand in turn goes to
 * its best place. A rank with one slot cannot change, so the stretches between such ranks are solved one by
 * one. */
#include "base/sort.h"
#include "layout/ladder.h"

/* How many pairs of strands may be compared: for any stretch, and more for each strand in it. */
constexpr uint32_t FREE_COMPARISONS = 20000u;
constexpr uint32_t COMPARISONS_PER_STRAND = 100u;
constexpr uint32_t MAX_STARTS = 24u;
constexpr uint32_t MAX_ROUNDS = 4u;
/* Two slots are compared by their rungs, in pairs. */
constexpr uint32_t MAX_RUNG_PAIRS = 400u;

/* The far end of a rung at the top or the bottom of a strand. */
typedef struct tie {
    uint32_t strand, cost;
    double offset;
} tie;

typedef struct strand {
    double key, best_key;
    uint32_t ends[2]; /* Its first rank, and its last. */
    const tie *ties[2];
    uint32_t tie_counts[2];
    tie own; /* Stands for the rungs within it. */
    uint32_t visit;
} strand;

typedef struct keyed {
    double key;
    uint32_t index;
} keyed;

typedef struct ordering {
    fxl_ladder *ladder;
    fxl_arena sorting;
    strand *strands;       /* In the order of their first ranks. */
    uint32_t *strand_of;   /* By slot. */
    uint32_t *rank_starts; /* The first strand that starts at each rank or later. */
    keyed *keys;
    uint32_t *stack;
    uint32_t first, end; /* The strands of the stretch. */
    uint32_t visit;
    uint64_t random;
} ordering;

static int compare_keyed(const void *a, const void *b, const void *) {
    return FXL_ORDER(((const keyed *)a)->key, ((const keyed *)b)->key);
}

static bool sort_keys(ordering *state, uint32_t count) {
    keyed *keys = state->keys;
    if (count > 64) {
        fxl_arena_reset(&state->sorting);
        return fxl_sort(&state->sorting, keys, count, sizeof *keys, compare_keyed, nullptr);
    }
    for (uint32_t i = 1; i < count; i++) {
        keyed moved = keys[i];
        uint32_t at = i;
        for (; at && keys[at - 1].key > moved.key; at--) keys[at] = keys[at - 1];
        keys[at] = moved;
    }
    return true;
}

static bool is_alone(const fxl_ladder *ladder, uint32_t rank) {
    return fxl_list_length(&ladder->rows, rank) <= 1;
}

static bool form_strands(ordering *state) {
    const fxl_ladder *ladder = state->ladder;
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < ladder->rank_count; rank++) {
        FXL_EACH (slot, ladder->rows, rank) {
            const fxl_rung *rung = fxl_list_length(&ladder->above, slot) == 1
                                       ? &ladder->rungs[ladder->above.items[ladder->above.starts[slot]]]
                                       : nullptr;
            bool continues = rung && fxl_list_length(&ladder->below, rung->upper) == 1 &&
                             is_alone(ladder, rank) == is_alone(ladder, rank - 1);
            state->strand_of[slot] = continues ? state->strand_of[rung->upper] : count++;
        }
        state->rank_starts[rank + 1] = count;
    }
    tie *ties = FXL_NEW(ladder->arena, tie, 2 * ((size_t)ladder->rung_count + count - ladder->slot_count));
    FXL_TRY(ties && (state->strands = FXL_NEW(ladder->arena, strand, count)));
    for (uint32_t i = 0; i < ladder->slot_count; i++) {
        uint32_t slot = ladder->rows.items[i], index = state->strand_of[slot];
        strand *own = &state->strands[index];
        for (int side = own->ties[0] != nullptr; side < 2; side++) {
            own->ends[side] = ladder->slots[slot].rank;
            own->ties[side] = ties;
            FXL_EACH (at, *(side ? &ladder->below : &ladder->above), slot) {
                const fxl_rung *rung = &ladder->rungs[at];
                tie far = {state->strand_of[side ? rung->lower : rung->upper], rung->crossing_cost,
                           side ? rung->lower_offset : rung->upper_offset};
                if (far.strand == index)
                    own->own = (tie){index, far.cost, 0};
                else
                    *ties++ = far;
            }
            own->tie_counts[side] = (uint32_t)(ties - own->ties[side]);
        }
    }
    return true;
}

/* Sifting lives on ties, so until its last round it counts all crossings alike. In a total each crossing is
 * met from both its ends, so one between the ports of a frame, which is met once, counts double. */
typedef enum weighing { ALIKE, BY_COST, FOR_TOTAL } weighing;

/* Adds the cost of crossings at one end of the ranks that two strands share: to `costs[0]` with `a` just
 * before `b`, and to `costs[1]` with it just after. */
static void weigh_end(const strand *strands, const strand *a, const strand *b, int side, uint32_t costs[2],
                      weighing how) {
    bool a_goes_on = side ? a->ends[1] > b->ends[1] : a->ends[0] < b->ends[0];
    bool b_goes_on = !a_goes_on && a->ends[side] != b->ends[side];
    const tie *from_a = a_goes_on ? &a->own : a->ties[side], *from_b = b_goes_on ? &b->own : b->ties[side];
    uint32_t a_count = a_goes_on ? 1 : a->tie_counts[side], b_count = b_goes_on ? 1 : b->tie_counts[side];
    if ((uint64_t)a_count * b_count > MAX_RUNG_PAIRS) return;
    for (const tie *left = from_a; left < from_a + a_count; left++) {
        for (const tie *right = from_b; right < from_b + b_count; right++) {
            uint32_t cost = how == ALIKE ? 1 : left->cost * right->cost;
            if (left->strand != right->strand)
                costs[strands[left->strand].key < strands[right->strand].key] += cost;
            else if (left->offset != right->offset)
                costs[left->offset < right->offset] += cost << (how == FOR_TOTAL);
        }
    }
}

/* Lists the other strands that share a rank with this one. */
static uint32_t list_rivals(ordering *state, uint32_t index) {
    const strand *own = &state->strands[index];
    uint32_t count = 0;
    FXL_EACH (slot, state->ladder->rows, own->ends[0]) {
        uint32_t other = state->strand_of[slot];
        if (other != index) state->keys[count++] = (keyed){state->strands[other].key, other};
    }
    for (uint32_t other = state->rank_starts[own->ends[0] + 1]; other < state->rank_starts[own->ends[1] + 1];
         other++)
        state->keys[count++] = (keyed){state->strands[other].key, other};
    return count;
}

/* Of equally good places it takes the first or the last, by turns, which lets a crossing wander to where it
 * can be undone. */
static bool sift(ordering *state, uint32_t index, bool takes_last, weighing how, int64_t *gain) {
    strand *own = &state->strands[index];
    uint32_t count = list_rivals(state, index), best_place = 0;
    if (!count) return true;
    FXL_TRY(sort_keys(state, count));
    const keyed *rivals = state->keys;
    double old_key = own->key;
    int64_t cost = 0, best = 0, current = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t costs[2] = {0};
        own->key = rivals[i].key;
        for (int side = 0; side < 2; side++)
            weigh_end(state->strands, own, &state->strands[rivals[i].index], side, costs, how);
        cost += (int64_t)costs[1] - costs[0];
        if (rivals[i].key < old_key) current = cost;
        if (cost > best || (cost == best && !takes_last)) continue;
        best = cost;
        best_place = i + 1;
    }
    double low = best_place ? rivals[best_place - 1].key : rivals[0].key - 1,
           high = best_place < count ? rivals[best_place].key : low + 1;
    double middle = (low + high) / 2;
    own->key = low < middle && middle < high ? middle : old_key;
    *gain += current - best;
    return true;
}

static uint64_t total_cost(ordering *state) {
    uint64_t total = 0;
    for (uint32_t index = state->first; index < state->end; index++) {
        const strand *own = &state->strands[index];
        for (uint32_t other = index + 1; other < state->rank_starts[own->ends[1] + 1]; other++) {
            uint32_t costs[2] = {0};
            for (int side = 0; side < 2; side++)
                weigh_end(state->strands, own, &state->strands[other], side, costs, FOR_TOTAL);
            total += costs[own->key > state->strands[other].key];
        }
    }
    return total;
}

/* A depth-first walk orders trees and series-parallel graphs without a crossing. It starts from the strands
 * just outside the stretch, and goes up or down. */
static void start_order(ordering *state, uint32_t start, uint32_t strand_count) {
    int side = start % 2;
    uint32_t low = state->first - (state->first > 0), high = state->end + (state->end < strand_count),
             walked = 0;
    state->visit++;
    for (uint32_t step = 0; step < high - low; step++) {
        uint32_t height = 0;
        state->stack[height++] = side ? low + step : high - 1 - step;
        while (height) {
            uint32_t index = state->stack[--height], before = height;
            strand *own = &state->strands[index];
            if (own->visit == state->visit || index < low || index >= high) continue;
            own->visit = state->visit;
            own->key = ++walked;
            for (uint32_t i = own->tie_counts[side]; i--;) {
                state->random = fxl_hash_mix(state->random, 1);
                uint32_t at = start < 2 ? height : before + (uint32_t)(state->random % (height - before + 1));
                state->stack[height++] = state->stack[at];
                state->stack[at] = own->ties[side][i].strand;
            }
        }
    }
}

static bool order_stretch(ordering *state, uint32_t strand_count) {
    uint64_t pairs = 0, fewest = UINT64_MAX;
    uint64_t budget = FREE_COMPARISONS + (uint64_t)COMPARISONS_PER_STRAND * (state->end - state->first);
    for (uint32_t i = state->first; i < state->end; i++)
        pairs += 2 * (uint64_t)(state->rank_starts[state->strands[i].ends[1] + 1] - i - 1);
    state->random = 0;
    for (uint32_t start = 0; !start || (start < MAX_STARTS && fewest && budget >= 2 * pairs); start++) {
        start_order(state, start, strand_count);
        uint64_t cost = budget >= pairs ? total_cost(state) : 0;
        weighing how = start % 3 == 2 ? BY_COST : ALIKE;
        for (uint32_t round = 0; cost && budget >= pairs; round++) {
            int64_t gain = 0;
            budget -= pairs;
            for (uint32_t step = 0; step < state->end - state->first; step++)
                FXL_TRY(sift(state, round % 2 ? state->end - 1 - step : state->first + step, round % 2, how,
                             &gain));
            if (how == BY_COST) break;
            if ((!gain && round) || round + 1 == MAX_ROUNDS) how = BY_COST;
        }
        if (cost) cost = total_cost(state);
        if (cost >= fewest) continue;
        fewest = cost;
        for (uint32_t i = state->first; i < state->end; i++)
            state->strands[i].best_key = state->strands[i].key;
    }
    return true;
}

static bool order_rows(ordering *state) {
    fxl_ladder *ladder = state->ladder;
    FXL_TRY(form_strands(state));
    for (uint32_t rank = 0; rank < ladder->rank_count; rank++) {
        if (is_alone(ladder, rank)) continue;
        state->first = state->rank_starts[rank];
        while (rank < ladder->rank_count && !is_alone(ladder, rank)) rank++;
        state->end = state->rank_starts[rank];
        FXL_TRY(order_stretch(state, state->rank_starts[ladder->rank_count]));
    }
    for (uint32_t rank = 0; rank < ladder->rank_count; rank++) {
        uint32_t *row = ladder->rows.items + ladder->rows.starts[rank],
                 count = fxl_list_length(&ladder->rows, rank);
        for (uint32_t i = 0; i < count; i++)
            state->keys[i] = (keyed){state->strands[state->strand_of[row[i]]].best_key, row[i]};
        FXL_TRY(sort_keys(state, count));
        for (uint32_t i = 0; i < count; i++) ladder->slots[row[i] = state->keys[i].index].position = i;
    }
    return true;
}

bool fxl_ladder_order(fxl_ladder *ladder) {
    ordering state = {.ladder = ladder,
                      .strand_of = FXL_NEW(ladder->arena, uint32_t, ladder->slot_count),
                      .rank_starts = FXL_NEW(ladder->arena, uint32_t, (size_t)ladder->rank_count + 1),
                      .keys = FXL_NEW(ladder->arena, keyed, ladder->slot_count),
                      .stack = FXL_NEW(ladder->arena, uint32_t, (size_t)ladder->rung_count + 2)};
    bool succeeded = state.strand_of && state.rank_starts && state.keys && state.stack && order_rows(&state);
    fxl_arena_free(&state.sorting);
    return succeeded;
}
