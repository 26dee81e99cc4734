#include "layout/ladder.h"

/* Branches start level with each other, but one that would rise further to a shared producer stays by its
 * consumer. */
constexpr int MAX_RISE = 24;

bool fxl_lists_by_key(fxl_arena *arena, const uint32_t *keys, size_t stride, uint32_t count, uint32_t limit,
                      fxl_lists *lists) {
    size_t step = stride / sizeof(uint32_t);
    FXL_TRY(lists->starts = FXL_NEW(arena, uint32_t, (size_t)limit + 2));
    FXL_TRY(lists->items = FXL_NEW(arena, uint32_t, count));
    for (uint32_t i = 0; i < count; i++) lists->starts[keys[i * step] + 2]++;
    for (uint32_t key = 0; key < limit; key++) lists->starts[key + 2] += lists->starts[key + 1];
    for (uint32_t i = 0; i < count; i++) lists->items[lists->starts[keys[i * step] + 1]++] = i;
    return true;
}

typedef struct ranking {
    const fxl_dag *dag;
    fxl_lists incoming, outgoing;
    uint32_t *order, *ranks;
} ranking;

static bool sort_topologically(fxl_arena *scratch, ranking *state) {
    uint32_t count = state->dag->vertices.count, sorted = 0;
    uint32_t *waiting = FXL_NEW(scratch, uint32_t, count);
    FXL_TRY(waiting && (state->order = FXL_NEW(scratch, uint32_t, count)));
    for (uint32_t v = 0; v < count; v++)
        if (!(waiting[v] = fxl_list_length(&state->incoming, v))) state->order[sorted++] = v;
    for (uint32_t i = 0; i < sorted; i++) {
        uint32_t v = state->order[i];
        for (uint32_t at = state->outgoing.starts[v]; at < state->outgoing.starts[v + 1]; at++) {
            uint32_t to = state->dag->links.items[state->outgoing.items[at]].to;
            if (!--waiting[to]) state->order[sorted++] = to;
        }
    }
    return true;
}

static uint32_t earliest_rank(const ranking *state, uint32_t v) {
    uint32_t rank = state->dag->vertices.items[v].role != FXL_VERTEX_ENTRY;
    for (uint32_t at = state->incoming.starts[v]; at < state->incoming.starts[v + 1]; at++) {
        uint32_t after = state->ranks[state->dag->links.items[state->incoming.items[at]].from] + 1;
        if (after > rank) rank = after;
    }
    return rank;
}

static uint32_t latest_rank(const ranking *state, uint32_t v) {
    uint32_t rank = FXL_NONE;
    for (uint32_t at = state->outgoing.starts[v]; at < state->outgoing.starts[v + 1]; at++) {
        uint32_t before = state->ranks[state->dag->links.items[state->outgoing.items[at]].to] - 1;
        if (before < rank) rank = before;
    }
    return rank;
}

static bool is_pinned(const ranking *state, uint32_t v) {
    return state->dag->vertices.items[v].role >= FXL_VERTEX_ENTRY;
}

static bool is_loose_source(const ranking *state, uint32_t v) {
    return !is_pinned(state, v) && !fxl_list_length(&state->incoming, v);
}

/* A loose source holds nothing down, since it follows its consumers afterwards. */
static void rise(ranking *state, uint32_t v) {
    uint32_t rank = 0, holders = 0;
    bool is_shared = false;
    FXL_EACH (link, state->incoming, v) {
        uint32_t from = state->dag->links.items[link].from;
        bool is_loose = is_loose_source(state, from);
        uint32_t after = is_loose ? 2 : state->ranks[from] + 1;
        if (after > rank) rank = after;
        holders += !is_loose;
        is_shared |= !is_loose && fxl_list_length(&state->outgoing, from) > 1;
    }
    bool stays = holders == 1 && is_shared && fxl_list_length(&state->outgoing, v) &&
                 state->ranks[v] > rank + MAX_RISE;
    if (holders && !stays)
        state->ranks[v] = rank;
    else if (!fxl_list_length(&state->outgoing, v))
        state->ranks[v] = earliest_rank(state, v);
}

bool fxl_dag_rank(fxl_arena *scratch, const fxl_dag *dag, uint32_t **ranks) {
    ranking state = {.dag = dag};
    uint32_t count = dag->vertices.count, last = 0;
    static const fxl_link no_link;
    const fxl_link *links = dag->links.count ? dag->links.items : &no_link;
    FXL_TRY(fxl_lists_by_key(scratch, &links->to, sizeof *links, dag->links.count, count, &state.incoming));
    FXL_TRY(fxl_lists_by_key(scratch, &links->from, sizeof *links, dag->links.count, count, &state.outgoing));
    FXL_TRY(sort_topologically(scratch, &state));
    FXL_TRY(*ranks = state.ranks = FXL_NEW(scratch, uint32_t, count));

    for (uint32_t i = 0; i < count; i++) {
        uint32_t v = state.order[i];
        state.ranks[v] = earliest_rank(&state, v);
        if (!is_pinned(&state, v) && state.ranks[v] > last) last = state.ranks[v];
    }
    for (uint32_t v = 0; v < count; v++)
        if (dag->vertices.items[v].role == FXL_VERTEX_EXIT) state.ranks[v] = last + 1;
    /* Everything sinks, so that side chains end up beside what uses them; then what is held from above rises.
     */
    for (uint32_t i = count; i--;) {
        uint32_t v = state.order[i];
        if (!is_pinned(&state, v) && fxl_list_length(&state.outgoing, v))
            state.ranks[v] = latest_rank(&state, v);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!is_pinned(&state, state.order[i])) rise(&state, state.order[i]);
    for (uint32_t v = 0; v < count; v++)
        if (is_loose_source(&state, v) && fxl_list_length(&state.outgoing, v))
            state.ranks[v] = latest_rank(&state, v);
    return true;
}
