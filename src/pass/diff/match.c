/* Matching nodes. Inputs and the output are matched by their roles. Then each of a list of rules, the most
 * demanding first, gives every open node a key made from the node and its surroundings, and matches the nodes
 * whose key is unique on both sides. Matched nodes stand for themselves in later keys, so certainty spreads.
 */
#include "base/prefetch.h"
#include "pass/diff/steps.h"
#include "pass/effects.h"
#include "pass/encoding.h"

/* Rules are repeated until they have visited each node this often. Then each runs once more. */
enum { VISITS_PER_NODE = 150, FREE_VISITS = 1 << 23 };

/* What a key says about a node itself. All but the last two include its module. */
enum { EXACT, CALL, TARGET, TYPE, MOVED_CALL, ANYTHING, LIKENESS_COUNT };

/* How far a key looks, besides a number of steps: at everything up to the matched nodes; at one of those and
 * nothing on the way; only at the weights among the node's arguments; or at the node that most of its matched
 * users take in its place. */
enum { ALL = 100, NEAREST, WEIGHTS, MAJORITY };

/* A rule may match keys that several nodes have, or keys that no matched node has a part in. */
enum { TWINS = 1, ADRIFT };

typedef struct rule {
    uint8_t likeness, upstream, downstream, licence;
} rule;

/* clang-format off */
static const rule sure_rules[] = {
    {EXACT, ALL, ALL}, {EXACT, WEIGHTS, 0}, {EXACT, 1, 1}, {EXACT, ALL, 0}, {EXACT, 1, 0},
};
static const rule bolder_rules[] = {
    /* The same operator in the same module. */
    {CALL, ALL, ALL}, {TARGET, ALL, ALL}, {TARGET, WEIGHTS, 0}, {TARGET, 1, 1},
    {EXACT, 0, ALL}, {EXACT, 0, 1}, {EXACT, 0, MAJORITY}, {EXACT, ALL, ALL, TWINS},
    {CALL, ALL, 0}, {CALL, 1, 0}, {CALL, 0, ALL}, {CALL, 0, 1}, {EXACT, NEAREST, NEAREST},
    {TARGET, ALL, 0}, {TARGET, 1, 0}, {TARGET, 0, ALL}, {TARGET, 0, 1}, {TARGET, 0, MAJORITY},
    {EXACT, NEAREST, 0}, {EXACT, 0, NEAREST}, {TARGET, NEAREST, NEAREST},
    {EXACT, 1, 0, ADRIFT}, {EXACT, 0, 1, ADRIFT},
    /* In another module. */
    {MOVED_CALL, ALL, ALL}, {MOVED_CALL, 1, 1}, {MOVED_CALL, ALL, 0}, {MOVED_CALL, 0, ALL},
    /* Another operator in the same place. */
    {TYPE, ALL, ALL}, {TYPE, 1, 1}, {ANYTHING, 1, 1}, {TYPE, NEAREST, NEAREST}, {TYPE, 0, 1}, {TYPE, 1, 0},
    /* Any of several. */
    {TARGET, ALL, ALL, TWINS}, {CALL, 1, 0, TWINS}, {CALL, 0, 1, TWINS},
};
/* clang-format on */

/* The lowest bit of a hash says that a matched node had a part in it. */
enum { ANCHORED = 1 };

typedef struct side {
    const fxl_wiring *wiring, *other;
    uint32_t *partners;
    uint64_t *looks[LIKENESS_COUNT];
    uint64_t *up, *down; /* For a matched node, both are the same on the two sides, and final. */
    uint32_t *user_starts;
    fxl_port *users; /* Those of node `i` are from user_starts[i] up to user_starts[i + 1]. */
    fxl_indices open;
} side;

/* The nodes that have one key. */
typedef struct group {
    uint64_t key;
    uint32_t counts[2], firsts[2];
} group;

/* Of the hash table that finds a key's group. */
typedef struct slot {
    uint32_t tag;   /* The key's lower half. */
    uint32_t group; /* Plus one. */
} slot;

enum { SLOTS_PER_KEY = 2 };

typedef struct matcher {
    fxl_arena *arena;
    side sides[2];
    group *groups;
    slot *slots;
    uint32_t group_count, slot_count;
    uint32_t *keyed;
    uint32_t *next[2]; /* The next node of the same group. */
    int64_t visits;
} matcher;

static uint64_t combine(uint64_t hash, uint64_t part) {
    return (fxl_hash_mix(hash, part) & ~(uint64_t)ANCHORED) | ((hash | part) & ANCHORED);
}

static uint64_t unanchored(uint64_t hash) { return hash << 1; }

static void pair(matcher *m, uint32_t before, uint32_t after) {
    uint32_t nodes[2] = {before, after};
    for (int s = 0; s < 2; s++) {
        side *it = &m->sides[s];
        it->partners[nodes[s]] = nodes[!s];
        it->up[nodes[s]] = it->down[nodes[s]] = fxl_hash_mix(1, before) | ANCHORED;
    }
}

static void look_up(side *s, const uint64_t *looks, uint32_t node, uint8_t reach) {
    const fxl_wiring *w = s->wiring;
    uint32_t first = w->uses.starts[node], end = w->uses.starts[node + 1];
    uint64_t hash = looks[node];
    for (uint32_t edge = first; reach != NEAREST && edge < end; edge++) {
        uint32_t producer = w->sources[edge].node;
        bool counts =
            reach != WEIGHTS || (w->specs && w->specs[producer] && fxl_spec_is_weight(w->specs[producer]));
        if (counts) hash = combine(hash, s->up[producer] + unanchored(w->sources[edge].position));
    }
    s->up[node] = reach != NEAREST ? hash : first < end ? s->up[w->sources[first].node] : 0;
}

/* Two nodes get the same hash when each is the other's choice. */
static uint64_t vote(const side *s, uint32_t node) {
    uint32_t choice = FXL_NONE, lead = 0;
    for (uint32_t at = s->user_starts[node]; at < s->user_starts[node + 1]; at++) {
        uint32_t partner = s->partners[s->users[at].node];
        if (partner == FXL_NONE) continue;
        uint32_t same_edge = s->other->uses.starts[partner] + s->users[at].position;
        if (same_edge >= s->other->uses.starts[partner + 1]) continue;
        uint32_t candidate = s->other->sources[same_edge].node;
        if (lead == 0) choice = candidate;
        lead = candidate == choice ? lead + 1 : lead - 1;
    }
    if (lead == 0) return 0;
    return (s->wiring < s->other ? fxl_hash_mix(node, choice) : fxl_hash_mix(choice, node)) | ANCHORED;
}

static void look_down(side *s, const uint64_t *looks, uint32_t node, uint8_t reach) {
    if (reach == MAJORITY) {
        s->down[node] = vote(s, node);
        return;
    }
    uint64_t sum = 0, anchored = 0, greatest = 0;
    for (uint32_t at = s->user_starts[node]; at < s->user_starts[node + 1]; at++) {
        uint32_t user = s->users[at].node;
        sum += fxl_hash_mix(s->down[user], s->users[at].position);
        anchored |= s->down[user] & ANCHORED;
        if (s->down[user] > greatest) greatest = s->down[user];
    }
    s->down[node] = reach == NEAREST ? greatest : combine(looks[node], unanchored(sum) | anchored);
}

/* Going with the edges, one pass reaches all the way. Going against them, it takes one step. */
static void look(side *s, const uint64_t *looks, bool upstream, uint8_t reach) {
    const fxl_indices *open = &s->open;
    bool far = reach >= ALL;
    for (uint32_t i = 0; i < open->count; i++)
        (upstream ? s->up : s->down)[open->items[i]] = looks[open->items[i]];
    for (int pass = 0; pass < (far ? 1 : reach); pass++) {
        for (uint32_t i = 0; i < open->count; i++) {
            uint32_t node = open->items[upstream == far ? i : open->count - 1 - i];
            (upstream ? look_up : look_down)(s, looks, node, reach);
        }
    }
}

static bool has_open_neighbour(const side *s, uint32_t node) {
    for (uint32_t edge = s->wiring->uses.starts[node]; edge < s->wiring->uses.starts[node + 1]; edge++) {
        if (s->partners[s->wiring->sources[edge].node] == FXL_NONE) return true;
    }
    for (uint32_t at = s->user_starts[node]; at < s->user_starts[node + 1]; at++) {
        if (s->partners[s->users[at].node] == FXL_NONE) return true;
    }
    return false;
}

static slot *home_of(const matcher *m, uint64_t key) { return &m->slots[(key >> 32) * m->slot_count >> 32]; }

static void join_group(matcher *m, int s, uint32_t node, uint64_t key) {
    slot *at = home_of(m, key);
    while (at->group && (at->tag != (uint32_t)key || m->groups[at->group - 1].key != key))
        at = at + 1 == m->slots + m->slot_count ? m->slots : at + 1;
    if (!at->group) {
        if (s == FXL_AFTER) return;
        m->groups[m->group_count++] = (group){key};
        *at = (slot){(uint32_t)key, m->group_count};
    }
    group *g = &m->groups[at->group - 1];
    m->next[s][node] = g->counts[s]++ ? g->firsts[s] : FXL_NONE;
    g->firsts[s] = node;
}

/* Lists the open nodes that the rule may match, the last first, and leaves their keys in `up`. */
static uint32_t make_keys(matcher *m, side *s, rule r) {
    bool needs_anchor = r.upstream != ALL && r.downstream != ALL && r.licence != ADRIFT;
    const uint64_t *looks = s->looks[r.likeness];
    uint32_t count = 0;
    look(s, looks, true, r.upstream);
    look(s, looks, false, r.downstream);
    m->visits -= s->open.count;
    for (uint32_t i = s->open.count; i-- > 0;) {
        uint32_t node = s->open.items[i];
        if (needs_anchor && !((s->up[node] | s->down[node]) & ANCHORED)) continue;
        s->up[node] = combine(combine(looks[node], s->up[node]), s->down[node]);
        m->keyed[count++] = node;
    }
    return count;
}

static void group_by_key(matcher *m, rule r) {
    m->group_count = 0;
    for (int s = 0; s < 2 && (s == FXL_BEFORE || m->group_count); s++) {
        const uint64_t *keys = m->sides[s].up;
        uint32_t count = make_keys(m, &m->sides[s], r);
        if (s == FXL_BEFORE) memset(m->slots, 0, (m->slot_count = SLOTS_PER_KEY * count) * sizeof(slot));
        for (uint32_t start = 0, end; start < count; start = end) {
            end = fxl_prefetch_batch_end(start, count);
            for (uint32_t i = start; i < end; i++) fxl_prefetch(home_of(m, keys[m->keyed[i]]));
            for (uint32_t i = start; i < end; i++) join_group(m, s, m->keyed[i], keys[m->keyed[i]]);
        }
    }
}

/* Any of several twins will do, but the choice decides for their neighbours: one such choice at a time. */
static bool apply(matcher *m, rule r) {
    bool has_matched = false, has_chosen = false;
    if (!m->sides[0].open.count || !m->sides[1].open.count) return false;
    group_by_key(m, r);
    for (uint32_t i = m->group_count; i-- > 0;) {
        const group *g = &m->groups[i];
        if (!g->counts[1] || (r.licence != TWINS && g->counts[0] + g->counts[1] > 2)) continue;
        for (uint32_t a = g->firsts[0], b = g->firsts[1]; a != FXL_NONE && b != FXL_NONE;) {
            bool decides = r.licence == TWINS && m->visits > 0 && has_open_neighbour(&m->sides[0], a);
            if (has_chosen && m->visits > 0) break;
            pair(m, a, b);
            has_matched = true;
            has_chosen |= decides;
            a = m->next[0][a];
            b = m->next[1][b];
        }
    }
    for (int s = 0; has_matched && s < 2; s++) {
        fxl_indices *open = &m->sides[s].open;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < open->count; i++) {
            if (m->sides[s].partners[open->items[i]] == FXL_NONE) open->items[kept++] = open->items[i];
        }
        open->count = kept;
    }
    return has_matched;
}

static void apply_rules(matcher *m) {
    /* The sure rules can crawl up a long chain a node at a time, which this one covers at once. */
    static const rule leap = {EXACT, 0, ALL};
    enum { ROUNDS_BEFORE_A_LEAP = 3 };
    int sure_rounds = 0;
    for (bool progress = true; progress;) {
        bool is_last_round = m->visits <= 0;
        progress = false;
        for (size_t i = 0; i < FXL_COUNT_OF(sure_rules); i++) progress |= apply(m, sure_rules[i]);
        sure_rounds = progress ? sure_rounds + 1 : 0;
        if (sure_rounds >= ROUNDS_BEFORE_A_LEAP) apply(m, leap);
        for (size_t i = 0; (!progress || is_last_round) && i < FXL_COUNT_OF(bolder_rules); i++)
            progress |= apply(m, bolder_rules[i]);
        progress &= !is_last_round;
    }
}

static uint32_t count_inputs(const fxl_graph *graph) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) count += graph->nodes.items[i].op == FXL_OP_PLACEHOLDER;
    return count;
}

/* Lifted inputs go by their state-dict names, and the others by their order. An FX graph does not tell them
 * apart. Tracing numbers the constants that it lifts, so those names mean nothing. */
static bool match_inputs(matcher *m, const fxl_wiring w[2]) {
    bool by_order = w[0].was_fx != w[1].was_fx && count_inputs(w[0].graph) == count_inputs(w[1].graph);
    fxl_map roles = {0}, seen[2] = {{0}, {0}};
    for (int s = 0; s < 2; s++) {
        for (uint32_t i = 0, position = 0; i < w[s].graph->nodes.count; i++) {
            if (w[s].graph->nodes.items[i].op != FXL_OP_PLACEHOLDER) continue;
            const fxl_spec *spec = w[s].specs && !by_order ? w[s].specs[i] : nullptr;
            bool is_named = spec && spec->kind >= FXL_SPEC_PARAMETER && spec->kind <= FXL_SPEC_CUSTOM_OBJ;
            if (is_named && fxl_text_contains(fxl_name_text(spec->target), "lifted_tensor_")) continue;
            uint64_t role = is_named ? fxl_name_hash(spec->target) : position++;
            /* Some releases give tied weights the same name. */
            uint32_t *repeats = fxl_map_at(m->arena, &seen[s], role), *before;
            FXL_TRY(repeats && (before = fxl_map_at(m->arena, &roles, fxl_hash_mix(role, ++*repeats))));
            if (s == FXL_BEFORE) *before = i;
            if (s == FXL_AFTER && *before != FXL_NONE) pair(m, *before, i);
        }
    }
    pair(m, w[0].graph->nodes.count - 1, w[1].graph->nodes.count - 1);
    return true;
}

static uint64_t module_of(const fxl_node *node) {
    return fxl_node_is_call(node) ? fxl_name_hash(fxl_metadata_get(&node->metadata, "nn_module_stack")) : 0;
}

/* A module is only a hint, and none at all when the other side lacks it. */
static bool describe_nodes(matcher *m, side *s, const fxl_map *shared_modules, const uint64_t *contents) {
    const fxl_wiring *w = s->wiring;
    fxl_out bytes = fxl_out_to_memory(m->arena);
    fxl_encoder encoder = {&bytes, nullptr, nullptr, true};
    for (uint32_t i = 0; i < w->graph->nodes.count; i++) {
        const fxl_node *node = &w->graph->nodes.items[i];
        if (s->partners[i] != FXL_NONE) continue;
        uint64_t module = module_of(node), inside = 0;
        module = fxl_hash_mix(node->op, fxl_map_get(shared_modules, module) == FXL_AFTER ? module : 0);
        fxl_encode_call(&encoder, node);
        uint64_t call = fxl_take_hash(&bytes);
        for (uint32_t at = w->outputs.starts[i]; at < w->outputs.starts[i + 1]; at++)
            fxl_encode_type(&encoder, &w->graph->values.items[w->outputs.items[at]]);
        uint64_t type = fxl_hash_mix(module, fxl_take_hash(&bytes));
        for (uint32_t j = 0; j < node->args.count; j++) {
            if (node->args.items[j].kind == FXL_ARG_GRAPH)
                inside = fxl_hash_mix(inside, contents[node->args.items[j].graph]);
        }
        const uint64_t looks[LIKENESS_COUNT] = {
            [EXACT] = fxl_hash_mix(call, type + inside),
            [CALL] = fxl_hash_mix(call, module),
            [TARGET] = fxl_hash_mix(fxl_name_hash(fxl_node_is_call(node) ? node->target : nullptr), module),
            [TYPE] = type,
            [MOVED_CALL] = call,
            [ANYTHING] = fxl_node_is_call(node) ? FXL_OP_CALL_FUNCTION : node->op};
        for (int likeness = 0; likeness < LIKENESS_COUNT; likeness++)
            s->looks[likeness][i] = unanchored(looks[likeness]);
        s->open.items[s->open.count++] = i;
    }
    return bytes.status == FXL_OK;
}

static bool list_users(fxl_arena *arena, side *s) {
    const fxl_wiring *w = s->wiring;
    uint32_t count = w->graph->nodes.count, edges = w->uses.starts[count];
    FXL_TRY((s->user_starts = FXL_NEW(arena, uint32_t, count + 1)) &&
            (s->users = FXL_UNINITIALIZED(arena, fxl_port, edges)));
    /* Each list is filled from its end, which leaves its cursor at its start. */
    for (uint32_t edge = 0; edge < edges; edge++) s->user_starts[w->sources[edge].node]++;
    for (uint32_t i = 0; i < count; i++) s->user_starts[i + 1] += s->user_starts[i];
    for (uint32_t i = count; i--;) {
        for (uint32_t edge = w->uses.starts[i + 1]; edge-- > w->uses.starts[i];)
            s->users[--s->user_starts[w->sources[edge].node]] = (fxl_port){i, edge - w->uses.starts[i]};
    }
    return true;
}

static bool start_side(matcher *m, int index, const fxl_wiring wirings[2]) {
    const fxl_wiring *w = &wirings[index];
    side *s = &m->sides[index];
    uint32_t count = w->graph->nodes.count;
    *s = (side){w, &wirings[!index], w->result->partners};
    for (int i = 0; i < LIKENESS_COUNT; i++) FXL_TRY(s->looks[i] = FXL_NEW(m->arena, uint64_t, count));
    FXL_TRY((s->up = FXL_NEW(m->arena, uint64_t, count)) && (s->down = FXL_NEW(m->arena, uint64_t, count)));
    FXL_TRY((m->next[index] = FXL_NEW(m->arena, uint32_t, count)) && FXL_RESERVE(m->arena, &s->open, count));
    m->visits += (int64_t)count * VISITS_PER_NODE;
    return list_users(m->arena, s);
}

bool fxl_match_nodes(fxl_arena *arena, const fxl_wiring w[2], const uint64_t *const contents[2]) {
    matcher m = {arena, .visits = w[0].specs ? FREE_VISITS : 0};
    fxl_map modules = {0}; /* To the last side that has the module, if the first has it. */
    for (int s = 0; s < 2; s++) {
        FXL_TRY(start_side(&m, s, w));
        for (uint32_t i = 0; i < w[s].graph->nodes.count; i++) {
            uint64_t module = module_of(&w[s].graph->nodes.items[i]);
            if (s == FXL_BEFORE || fxl_map_get(&modules, module) != FXL_NONE)
                FXL_TRY(fxl_map_put(arena, &modules, module, s));
        }
    }
    size_t before = w[0].graph->nodes.count, after = w[1].graph->nodes.count;
    FXL_TRY((m.groups = FXL_NEW(arena, group, before)) &&
            (m.slots = FXL_NEW(arena, slot, SLOTS_PER_KEY * before)));
    FXL_TRY((m.keyed = FXL_NEW(arena, uint32_t, before > after ? before : after)) && match_inputs(&m, w));
    for (int s = 0; s < 2; s++) FXL_TRY(describe_nodes(&m, &m.sides[s], &modules, contents[s]));
    apply_rules(&m);
    return true;
}
