/* PyTorch's order: of the nodes whose arguments exist, the least by target, then by each argument's name and
 * the ranks of its values, then by place in the file. A value's rank is its place among those defined so far.
 */
#include "pass/canonical/steps.h"

/* A node's key is its target, then each argument's name and ranks. It holds all that scheduling reads,
 * since the nodes of a large graph do not fit in the cache. Until the node is ready, values stand for their
 * ranks. */
typedef struct key_part {
    fxl_name name;
    uint32_t rank;
} key_part;

typedef struct sorter {
    fxl_arena *arena;
    const fxl_graph *graph;
    uint32_t *ranks; /* From FIRST_RANK. */
    uint32_t next_rank;
    fxl_lists outputs;
    FXL_VEC(key_part) keys;
    uint32_t *key_starts; /* By node. */
    uint32_t
        recent[256]; /* Where keys start, plus one. Equal keys mostly share a start, and need no comparing. */
} sorter;

/* Whatever ends sooner sorts first. */
enum { END_OF_NODE, NAME, NO_VALUE, FIRST_RANK };

static bool lists_values(const fxl_arg *arg) {
    switch (arg->schema_case) {
    case FXL_AS_TENSORS:
    case FXL_AS_OPTIONAL_TENSORS:
    case FXL_AS_NESTED_TENSORS:
    case FXL_AS_SYM_INTS:
    case FXL_AS_SYM_FLOATS:
    case FXL_AS_SYM_BOOLS: return true;
    default: return arg->schema_case == FXL_AS_UNSPECIFIED && arg->kind == FXL_ARG_LIST;
    }
}

static bool add_values(sorter *s, const fxl_arg *arg) {
    if (!lists_values(arg))
        return FXL_PUSH(s->arena, &s->keys,
                        (key_part){nullptr, arg->kind == FXL_ARG_VALUE ? FIRST_RANK + arg->value : NO_VALUE});
    for (uint32_t i = 0; i < arg->children.count; i++) FXL_TRY(add_values(s, &arg->children.items[i]));
    return true;
}

static int order_keys(uint32_t left, uint32_t right, const void *context) {
    const sorter *s = context;
    for (const key_part *a = s->keys.items + left, *b = s->keys.items + right;; a++, b++) {
        if (a->rank != b->rank || a->rank == END_OF_NODE) return FXL_ORDER(a->rank, b->rank);
        int order = fxl_name_compare(a->name, b->name);
        if (order) return order;
    }
}

static bool draft_key(sorter *s, uint32_t index) {
    const fxl_node *node = &s->graph->nodes.items[index];
    s->key_starts[index] = s->keys.count;
    FXL_TRY(FXL_PUSH(s->arena, &s->keys, (key_part){node->target, NAME}));
    for (uint32_t i = 0; i < node->args.count; i++)
        FXL_TRY(FXL_PUSH(s->arena, &s->keys, (key_part){node->args.items[i].name, NAME}) &&
                add_values(s, &node->args.items[i]));
    return FXL_PUSH(s->arena, &s->keys, (key_part){nullptr, END_OF_NODE});
}

/* Gives the start of the node's key, or of a recent one that is equal. */
static bool finish_key(void *context, uint32_t node, uint32_t *key) {
    sorter *s = context;
    uint32_t start = s->key_starts[node];
    uint64_t hash = 0;
    for (key_part *part = s->keys.items + start; part->rank != END_OF_NODE; part++) {
        if (part->rank >= FIRST_RANK) part->rank = s->ranks[part->rank - FIRST_RANK];
        hash = hash * 31 + fxl_name_hash(part->name) + part->rank;
    }
    uint32_t *recent = &s->recent[hash % FXL_COUNT_OF(s->recent)];
    if (!*recent || order_keys(*recent - 1, start, s)) *recent = start + 1;
    *key = *recent - 1;
    return true;
}

static bool rank_outputs(void *context, uint32_t node) {
    sorter *s = context;
    for (uint32_t at = s->outputs.starts[node]; at < s->outputs.starts[node + 1]; at++)
        s->ranks[s->outputs.items[at]] = s->next_rank++;
    return true;
}

bool fxl_torch_order(fxl_arena *arena, fxl_model *model, fxl_graph *graph) {
    uint32_t count = graph->nodes.count, *order;
    sorter s = {arena, graph, FXL_NEW(arena, uint32_t, graph->values.count), FIRST_RANK};
    fxl_lists producers, followers;
    FXL_TRY(s.ranks && fxl_graph_outputs(arena, graph, &s.outputs) &&
            FXL_RENEW(arena, &s.keys, 6 * (size_t)count));
    FXL_TRY(s.key_starts = FXL_UNINITIALIZED(arena, uint32_t, count));
    for (uint32_t i = 0; i < count; i++) FXL_TRY(draft_key(&s, i));
    FXL_TRY((order = FXL_NEW(arena, uint32_t, count)) && fxl_graph_uses(arena, graph, &producers));
    for (uint32_t at = 0; at < producers.starts[count]; at++)
        producers.items[at] = graph->values.items[producers.items[at]].producer;
    FXL_TRY(fxl_lists_invert(arena, &producers, count, count, &followers));
    FXL_TRY(fxl_schedule(arena, graph, &followers, &(fxl_scheduler){finish_key, &s, order_keys, rank_outputs},
                         order));
    return fxl_apply_order(arena, model, graph, order);
}
