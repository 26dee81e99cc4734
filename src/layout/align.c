/* Positions across the ranks. Rungs that do not cross are chosen to be straight, the main path first; they
 * join slots into rigid columns; and the columns move towards what they are linked to, as far as their
 * neighbours let them. */
#include <math.h>

#include "layout/ladder.h"

constexpr int BOX_GAP = 22;
constexpr int LANE_GAP = 14;
constexpr int PUSHING_ROUNDS = 6;
constexpr int SLIDING_ROUNDS = 4;

typedef struct chain {
    double weight;
    uint32_t last_rung;
} chain;

/* A place, relative to another column, that a column may not pass or is drawn to. */
typedef struct bond {
    double offset;
    uint32_t column;
} bond;

enum { LOW_WALLS, HIGH_WALLS, PULLS, BOND_KINDS };

typedef struct column {
    double across, low, high;
    uint32_t top, waiting;
    uint32_t bonds[BOND_KINDS + 1]; /* Where each kind starts. */
} column;

typedef struct alignment {
    fxl_ladder *ladder;
    uint32_t *column_of, *next; /* By slot; `next` is the slot below it in its column. */
    double *shift;              /* Of a slot from its column. */
    column *columns;
    FXL_VEC(bond) bonds;
    uint32_t *order; /* Of the columns, from low to high. */
    uint32_t count;
} alignment;

static double straightness_worth(const fxl_ladder *ladder, const fxl_rung *rung) {
    if (rung->on_main_path) return 1e12;
    bool upper_lane = fxl_slot_is_lane(ladder, rung->upper),
         lower_lane = fxl_slot_is_lane(ladder, rung->lower);
    if (upper_lane && lower_lane) return 64;
    uint32_t forks = fxl_list_length(&ladder->below, rung->upper);
    uint32_t joins = fxl_list_length(&ladder->above, rung->lower);
    if (forks == 1 && joins == 1) return 32;
    /* A wide fan is better centred. */
    return forks > 3 || joins > 3 ? 0 : 4;
}

/* The heaviest set of rungs below `rank` that ascend at both ends, by a Fenwick tree over the lower row. */
static void choose_straight(fxl_ladder *ladder, uint32_t rank, chain *tree, chain *before) {
    uint32_t width = fxl_list_length(&ladder->rows, rank + 1);
    chain best = {0, FXL_NONE};
    for (uint32_t i = 0; i <= width; i++) tree[i] = best;
    for (uint32_t i = ladder->rows.starts[rank]; i < ladder->rows.starts[rank + 1]; i++) {
        uint32_t slot = ladder->rows.items[i];
        const uint32_t *rungs = ladder->below.items + ladder->below.starts[slot];
        uint32_t count = fxl_list_length(&ladder->below, slot);
        for (uint32_t r = 0; r < count; r++) {
            chain *found = &before[rungs[r]];
            *found = (chain){0, FXL_NONE};
            for (uint32_t at = ladder->slots[ladder->rungs[rungs[r]].lower].position; at; at &= at - 1)
                if (tree[at].weight > found->weight) *found = tree[at];
        }
        for (uint32_t r = 0; r < count; r++) {
            const fxl_rung *rung = &ladder->rungs[rungs[r]];
            double worth = straightness_worth(ladder, rung);
            if (worth == 0) continue;
            chain longer = {before[rungs[r]].weight + worth, rungs[r]};
            for (uint32_t at = ladder->slots[rung->lower].position + 1; at <= width; at += at & -at)
                if (longer.weight > tree[at].weight) tree[at] = longer;
            if (longer.weight > best.weight) best = longer;
        }
    }
    for (uint32_t r = best.last_rung; r != FXL_NONE; r = before[r].last_rung)
        ladder->rungs[r].straight = true;
}

static void form_columns(alignment *state) {
    const fxl_ladder *ladder = state->ladder;
    for (uint32_t i = 0; i < ladder->slot_count; i++) {
        uint32_t slot = ladder->rows.items[i];
        state->column_of[slot] = state->next[slot] = FXL_NONE;
        for (uint32_t at = ladder->above.starts[slot]; at < ladder->above.starts[slot + 1]; at++) {
            const fxl_rung *rung = &ladder->rungs[ladder->above.items[at]];
            if (!rung->straight) continue;
            state->column_of[slot] = state->column_of[rung->upper];
            state->shift[slot] = state->shift[rung->upper] + rung->upper_offset - rung->lower_offset;
            state->next[rung->upper] = slot;
        }
        if (state->column_of[slot] == FXL_NONE) {
            state->columns[state->count].top = slot;
            state->column_of[slot] = state->count++;
        }
        state->columns[state->column_of[slot]].waiting += ladder->slots[slot].position > 0;
    }
}

/* The slot `side` (-1 or 1) of this one in its row, or FXL_NONE. */
static uint32_t beside(const fxl_ladder *ladder, uint32_t slot, int side) {
    uint32_t rank = ladder->slots[slot].rank, position = ladder->slots[slot].position + (uint32_t)side;
    if (position >= fxl_list_length(&ladder->rows, rank)) return FXL_NONE;
    return ladder->rows.items[ladder->rows.starts[rank] + position];
}

static void order_columns(alignment *state) {
    uint32_t sorted = 0;
    for (uint32_t c = 0; c < state->count; c++)
        if (!state->columns[c].waiting) state->order[sorted++] = c;
    for (uint32_t i = 0; i < sorted; i++) {
        for (uint32_t slot = state->columns[state->order[i]].top; slot != FXL_NONE;
             slot = state->next[slot]) {
            uint32_t higher = beside(state->ladder, slot, 1);
            if (higher != FXL_NONE && !--state->columns[state->column_of[higher]].waiting)
                state->order[sorted++] = state->column_of[higher];
        }
    }
}

/* A long column mostly keeps one neighbour, of which only the tightest place counts. */
static bool add_walls(alignment *state, uint32_t c, int side) {
    const fxl_ladder *ladder = state->ladder;
    uint32_t start = state->bonds.count;
    for (uint32_t slot = state->columns[c].top; slot != FXL_NONE; slot = state->next[slot]) {
        uint32_t other = beside(ladder, slot, side);
        if (other == FXL_NONE) continue;
        double own = ladder->slots[slot].breadth, theirs = ladder->slots[other].breadth;
        double distance = (own + theirs) / 2 + (own > 0 && theirs > 0 ? BOX_GAP : LANE_GAP);
        bond wall = {state->shift[other] - side * distance - state->shift[slot], state->column_of[other]};
        bond *last = state->bonds.count > start ? &state->bonds.items[state->bonds.count - 1] : nullptr;
        if (!last || last->column != wall.column)
            FXL_TRY(FXL_PUSH(ladder->arena, &state->bonds, wall));
        else if (side * wall.offset < side * last->offset)
            *last = wall;
    }
    return true;
}

static bool add_pulls(alignment *state, uint32_t c) {
    const fxl_ladder *ladder = state->ladder;
    for (uint32_t slot = state->columns[c].top; slot != FXL_NONE; slot = state->next[slot]) {
        for (int upper = 0; upper < 2; upper++) {
            FXL_EACH (index, *(upper ? &ladder->above : &ladder->below), slot) {
                const fxl_rung *rung = &ladder->rungs[index];
                if (rung->straight) continue;
                uint32_t other = upper ? rung->upper : rung->lower;
                double offset = (rung->upper_offset - rung->lower_offset) * (upper ? 1 : -1);
                bond pull = {state->shift[other] + offset - state->shift[slot], state->column_of[other]};
                if (pull.column != c) FXL_TRY(FXL_PUSH(ladder->arena, &state->bonds, pull));
            }
        }
    }
    return true;
}

static bool find_bonds(alignment *state) {
    FXL_TRY(FXL_RESERVE(state->ladder->arena, &state->bonds, (size_t)state->count * 4));
    for (uint32_t c = 0; c < state->count; c++) {
        uint32_t *starts = state->columns[c].bonds;
        for (int kind = LOW_WALLS; kind <= PULLS; kind++) {
            starts[kind] = state->bonds.count;
            FXL_TRY(kind == PULLS ? add_pulls(state, c) : add_walls(state, c, kind == LOW_WALLS ? -1 : 1));
        }
        starts[BOND_KINDS] = state->bonds.count;
    }
    return true;
}

/* The nearest place to `wanted` that keeps column `c` clear of its walls on one side. They stand at `across`,
 * or with `pushed` where the pass from that side has put them. */
static double clear_of(const alignment *state, uint32_t c, int walls, bool pushed, double wanted) {
    for (uint32_t i = state->columns[c].bonds[walls]; i < state->columns[c].bonds[walls + 1]; i++) {
        const column *neighbour = &state->columns[state->bonds.items[i].column];
        double at = !pushed ? neighbour->across : walls == LOW_WALLS ? neighbour->high : neighbour->low;
        double limit = at + state->bonds.items[i].offset;
        if (walls == LOW_WALLS ? wanted < limit : wanted > limit) wanted = limit;
    }
    return wanted;
}

/* Where the column's bent rungs would be shortest. One that has none keeps to a neighbour. */
static double wanted_place(const alignment *state, uint32_t c) {
    const uint32_t *starts = state->columns[c].bonds;
    double sum = 0;
    for (uint32_t i = starts[PULLS]; i < starts[BOND_KINDS]; i++)
        sum += state->columns[state->bonds.items[i].column].across + state->bonds.items[i].offset;
    if (starts[PULLS] < starts[BOND_KINDS]) return sum / (starts[BOND_KINDS] - starts[PULLS]);
    if (starts[LOW_WALLS] < starts[HIGH_WALLS]) return clear_of(state, c, LOW_WALLS, false, -INFINITY);
    return starts[HIGH_WALLS] < starts[PULLS] ? clear_of(state, c, HIGH_WALLS, false, INFINITY)
                                              : state->columns[c].across;
}

/* Pushing every conflict upwards is a valid answer, and so is pushing it downwards; hence so is their mean.
 */
static void push_apart(alignment *state) {
    column *columns = state->columns;
    for (uint32_t c = 0; c < state->count; c++)
        columns[c].low = columns[c].high = (columns[c].across + wanted_place(state, c)) / 2;
    for (uint32_t i = 0; i < state->count; i++) {
        uint32_t rising = state->order[i], falling = state->order[state->count - 1 - i];
        columns[rising].high = clear_of(state, rising, LOW_WALLS, true, columns[rising].high);
        columns[falling].low = clear_of(state, falling, HIGH_WALLS, true, columns[falling].low);
    }
    for (uint32_t c = 0; c < state->count; c++) columns[c].across = (columns[c].low + columns[c].high) / 2;
}

static void slide(alignment *state, bool ascending) {
    for (uint32_t i = 0; i < state->count; i++) {
        uint32_t c = state->order[ascending ? i : state->count - 1 - i];
        double place = clear_of(state, c, LOW_WALLS, false, wanted_place(state, c));
        state->columns[c].across = clear_of(state, c, HIGH_WALLS, false, place);
    }
}

bool fxl_ladder_align(fxl_ladder *ladder) {
    fxl_arena *arena = ladder->arena;
    uint32_t slots = ladder->slot_count;
    chain *tree = FXL_NEW(arena, chain, (size_t)slots + 1),
          *before = FXL_NEW(arena, chain, ladder->rung_count);
    alignment state = {
        .ladder = ladder,
        .column_of = FXL_NEW(arena, uint32_t, slots),
        .next = FXL_NEW(arena, uint32_t, slots),
        .shift = FXL_NEW(arena, double, slots),
    };
    FXL_TRY(tree && before && state.column_of && state.next && state.shift);
    for (uint32_t rank = 0; rank + 1 < ladder->rank_count; rank++)
        choose_straight(ladder, rank, tree, before);
    uint32_t columns = slots;
    for (uint32_t r = 0; r < ladder->rung_count; r++) columns -= ladder->rungs[r].straight;
    FXL_TRY((state.columns = FXL_NEW(arena, column, columns)) &&
            (state.order = FXL_NEW(arena, uint32_t, columns)));
    form_columns(&state);
    order_columns(&state);
    FXL_TRY(find_bonds(&state));
    for (int round = 0; round < PUSHING_ROUNDS && state.count > 1; round++) push_apart(&state);
    for (int round = 0; round < SLIDING_ROUNDS && state.count > 1; round++) slide(&state, round % 2);
    for (uint32_t slot = 0; slot < slots; slot++)
        ladder->slots[slot].across =
            floor(state.columns[state.column_of[slot]].across + 0.5) + state.shift[slot];
    return true;
}
