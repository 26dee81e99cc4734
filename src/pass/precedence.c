#include "pass/precedence.h"

/* Each user waits for each assertion before it. Past this many on one subject, assertions wait for each other
 * instead, so that the lists stay linear in the graph. */
enum { MAX_UNORDERED_ASSERTIONS = 32 };

/* Something that is read and written: a set of aliases, the random generator, the world, the global modes. */
typedef struct resource {
    uint32_t writer; /* Plus one. */
    bool is_written;
    fxl_indices readers; /* Since the writer. */
} resource;

typedef struct builder {
    fxl_arena *arena;
    const fxl_graph *graph;
    const fxl_effects *effects;
    fxl_lists uses;
    fxl_indices waits;
    uint32_t node;
} builder;

static bool begin_lists(builder *b, fxl_lists *lists) {
    b->waits = (fxl_indices){0};
    FXL_TRY(FXL_RESERVE(b->arena, &b->waits, 1));
    *lists = (fxl_lists){FXL_NEW(b->arena, uint32_t, b->graph->nodes.count + 1), b->waits.items};
    return lists->starts != nullptr;
}

static void end_list(const builder *b, fxl_lists *lists) {
    lists->starts[b->node + 1] = b->waits.count;
    lists->items = b->waits.items;
}

static bool wait_for_readers(builder *b, const resource *r) {
    for (uint32_t i = 0; i < r->readers.count; i++) {
        if (r->readers.items[i] != b->node) FXL_TRY(FXL_PUSH(b->arena, &b->waits, r->readers.items[i]));
    }
    return true;
}

static bool join_readers(builder *b, resource *r) {
    bool is_known = r->readers.count && r->readers.items[r->readers.count - 1] == b->node;
    return is_known || FXL_PUSH(b->arena, &r->readers, b->node);
}

static bool touch(builder *b, resource *r, bool writes) {
    if (!r->is_written || r->writer == b->node + 1) return true;
    if (r->writer) FXL_TRY(FXL_PUSH(b->arena, &b->waits, r->writer - 1));
    if (!writes) return join_readers(b, r);
    FXL_TRY(wait_for_readers(b, r));
    r->readers.count = 0;
    r->writer = b->node + 1;
    return true;
}

static bool touch_values(builder *b, resource *memory, const fxl_lists *values, bool writes) {
    for (uint32_t at = values->starts[b->node]; at < values->starts[b->node + 1]; at++) {
        FXL_TRY(touch(b, &memory[fxl_sets_find(b->effects->aliases, values->items[at])], writes));
    }
    return true;
}

static bool find_state(builder *b, fxl_lists *state) {
    const fxl_effects *effects = b->effects;
    const fxl_lists *written = &effects->written;
    uint32_t count = b->graph->nodes.count;
    resource generator = {.is_written = true}, world = generator, *memory = nullptr;
    resource modes = {.is_written = effects->of_graph & FXL_SWITCHES};
    FXL_TRY(begin_lists(b, state));
    if (written->starts[count]) {
        FXL_TRY(memory = FXL_NEW(b->arena, resource, b->graph->values.count + 1));
        for (uint32_t at = 0; at < written->starts[count]; at++) {
            memory[fxl_sets_find(effects->aliases, written->items[at])].is_written = true;
        }
    }
    for (b->node = 0; b->node < count; end_list(b, state), b->node++) {
        uint8_t flags = effects->of_node[b->node];
        if (!fxl_node_is_call(&b->graph->nodes.items[b->node])) continue;
        if (memory)
            FXL_TRY(touch_values(b, memory, written, true) && touch_values(b, memory, &b->uses, false));
        if (flags & FXL_DRAWS) FXL_TRY(touch(b, &generator, true));
        if (flags & (FXL_ACTS | FXL_CHECKS)) FXL_TRY(touch(b, &world, flags & FXL_ACTS));
        FXL_TRY(touch(b, &modes, flags & FXL_SWITCHES));
    }
    return true;
}

static bool find_urgency(builder *b, fxl_precedence *p) {
    enum { FEEDS_CHECKING = 1, FEEDS_OTHERS = 2, AWAITED = 4 };
    uint8_t *feeds;
    FXL_TRY((feeds = FXL_NEW(b->arena, uint8_t, p->count)) &&
            (p->urgency = FXL_NEW(b->arena, uint8_t, p->count)));
    for (uint32_t i = p->count; i-- > 0;) {
        uint8_t flags = p->effects[i];
        bool is_condition = (feeds[i] & FEEDS_CHECKING) && fxl_node_is_call(&b->graph->nodes.items[i]) &&
                            (flags == FXL_IS_ARITHMETIC || (!flags && !(feeds[i] & FEEDS_OTHERS)));
        bool is_checking = is_condition || (flags & FXL_IS_ASSERTION);
        bool is_awaited = (feeds[i] & AWAITED) || (flags & FXL_CHECKS);
        p->urgency[i] = is_checking ? FXL_CHECKING : is_awaited ? FXL_BEING_CHECKED : FXL_UNHURRIED;
        uint8_t role =
            (is_checking && is_awaited ? FEEDS_CHECKING : FEEDS_OTHERS) | (is_awaited ? AWAITED : 0);
        for (uint32_t at = p->data.starts[i]; at < p->data.starts[i + 1]; at++)
            feeds[p->data.items[at]] |= role;
    }
    return true;
}

/* What an assertion is about: all that its condition is worked out from, and the sizes that follow from
 * those. */
static uint32_t *find_subjects(builder *b, const fxl_precedence *p) {
    const fxl_graph *graph = b->graph;
    uint32_t *subjects = fxl_sets_new(b->arena, graph->values.count);
    fxl_indices values = {0};
    for (uint32_t i = 0; subjects && i < p->count; i++) {
        bool is_condition = p->urgency[i] == FXL_CHECKING && !(p->effects[i] & FXL_IS_ASSERTION);
        if (!is_condition && !(p->effects[i] & (FXL_CHECKS | FXL_IS_ARITHMETIC))) continue;
        values.count = 0;
        if (!fxl_args_values(b->arena, &graph->nodes.items[i].args, &values) ||
            !fxl_args_values(b->arena, &graph->nodes.items[i].outputs, &values)) {
            return nullptr;
        }
        for (uint32_t j = 1; j < values.count; j++) fxl_sets_join(subjects, values.items[j], values.items[0]);
    }
    return subjects;
}

static bool find_trusted(builder *b, fxl_precedence *p) {
    FXL_TRY(begin_lists(b, &p->trusted));
    if (!(b->effects->of_graph & FXL_CHECKS)) return true;
    uint32_t *subjects;
    resource *asserted;
    FXL_TRY((subjects = find_subjects(b, p)) &&
            (asserted = FXL_NEW(b->arena, resource, b->graph->values.count)));
    for (b->node = 0; b->node < p->count; end_list(b, &p->trusted), b->node++) {
        uint8_t flags = p->effects[b->node];
        bool relies = p->urgency[b->node] != FXL_CHECKING || !flags;
        for (uint32_t at = b->uses.starts[b->node]; at < b->uses.starts[b->node + 1]; at++) {
            resource *subject = &asserted[fxl_sets_find(subjects, b->uses.items[at])];
            bool is_full = (flags & FXL_CHECKS) && subject->readers.count >= MAX_UNORDERED_ASSERTIONS;
            if (relies || is_full) FXL_TRY(wait_for_readers(b, subject));
            if (is_full) subject->readers.count = 0;
            if (flags & FXL_CHECKS) FXL_TRY(join_readers(b, subject));
        }
    }
    return true;
}

bool fxl_find_precedence(fxl_arena *arena, const fxl_graph *graph, const fxl_effects *effects,
                         fxl_precedence *p) {
    builder b = {arena, graph, effects};
    *p = (fxl_precedence){graph->nodes.count, effects->of_node};
    FXL_TRY(fxl_graph_uses(arena, graph, &b.uses));
    uint32_t total = b.uses.starts[p->count];
    p->data.starts = b.uses.starts;
    FXL_TRY(p->data.items = FXL_NEW(arena, uint32_t, total));
    for (uint32_t at = 0; at < total; at++)
        p->data.items[at] = graph->values.items[b.uses.items[at]].producer;
    return find_state(&b, &p->state) && find_urgency(&b, p) && find_trusted(&b, p);
}
