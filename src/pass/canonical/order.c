/* Putting nodes in order: the scheduler that both forms use, and the default form's use of it. */
#include "pass/canonical/steps.h"
#include "pass/encoding.h"

uint32_t *fxl_count_waits(fxl_arena *arena, const fxl_lists *followers, uint32_t count) {
    uint32_t *waits = FXL_NEW(arena, uint32_t, count);
    for (uint32_t at = 0; waits && at < followers->starts[count]; at++) waits[followers->items[at]]++;
    return waits;
}

static bool make_ready(fxl_arena *arena, const fxl_scheduler *s, fxl_heap *ready, uint32_t node) {
    uint32_t key;
    return s->make_key(s->context, node, &key) &&
           fxl_heap_push(arena, ready, key, node, s->compare, s->context);
}

bool fxl_schedule(fxl_arena *arena, const fxl_graph *graph, const fxl_lists *followers,
                  const fxl_scheduler *s, uint32_t *order) {
    uint32_t output = graph->nodes.count - 1, inputs = 0, *waits;
    fxl_heap ready = {0};
    FXL_TRY(waits = fxl_count_waits(arena, followers, output + 1));
    while (graph->nodes.items[inputs].op == FXL_OP_PLACEHOLDER) inputs++;
    for (uint32_t i = inputs; i < output; i++) FXL_TRY(waits[i] || make_ready(arena, s, &ready, i));
    for (uint32_t i = 0; i < output; i++) {
        uint32_t node = order[i] = i < inputs ? i : fxl_heap_pop(&ready, s->compare, s->context);
        FXL_TRY(!s->on_taken || s->on_taken(s->context, node));
        for (uint32_t at = followers->starts[node]; at < followers->starts[node + 1]; at++) {
            uint32_t follower = followers->items[at];
            FXL_TRY(--waits[follower] || follower == output || follower < inputs ||
                    make_ready(arena, s, &ready, follower));
        }
    }
    order[output] = output;
    return true;
}

static bool find_followers(fxl_ordering *o) {
    const fxl_precedence *p = &o->precedence;
    const fxl_lists *kinds[] = {&p->data, &p->state, &p->trusted};
    size_t total = (size_t)p->data.starts[p->count] + p->state.starts[p->count] + p->trusted.starts[p->count];
    fxl_lists all = {FXL_NEW(o->arena, uint32_t, p->count + 1), FXL_NEW(o->arena, uint32_t, total)};
    FXL_TRY(all.starts && all.items);
    for (uint32_t i = 0, end = 0; i < p->count; all.starts[++i] = end) {
        for (size_t kind = 0; kind < FXL_COUNT_OF(kinds); kind++) {
            for (uint32_t at = kinds[kind]->starts[i]; at < kinds[kind]->starts[i + 1]; at++)
                all.items[end++] = kinds[kind]->items[at];
        }
    }
    return fxl_lists_invert(o->arena, &all, p->count, p->count, &o->followers);
}

static bool look_up_key(void *keys, uint32_t node, uint32_t *key) {
    *key = ((const uint32_t *)keys)[node];
    return true;
}

static bool order_freely(fxl_ordering *o, const fxl_effects *effects, uint32_t *order) {
    uint32_t *keys;
    FXL_TRY(fxl_find_precedence(o->arena, o->graph, effects, &o->precedence) && find_followers(o));
    FXL_TRY((keys = FXL_NEW(o->arena, uint32_t, o->precedence.count)) && fxl_label_nodes(o, keys));
    for (uint32_t i = 0; i < o->precedence.count; i++)
        keys[i] += o->precedence.urgency[i] * o->precedence.count;
    return fxl_schedule(o->arena, o->graph, &o->followers, &(fxl_scheduler){look_up_key, keys}, order);
}

/* Of a graph that is in order. It only breaks ties between the nodes that call it. */
static bool hash_graph(const fxl_ordering *o, uint64_t *hash) {
    fxl_out bytes = fxl_out_to_memory(o->arena);
    fxl_indices outputs = {0};
    uint32_t *numbers;
    FXL_TRY(numbers = FXL_NEW(o->arena, uint32_t, o->graph->values.count));
    *hash = 0;
    for (uint32_t i = 0; i < o->graph->nodes.count; i++) {
        const fxl_node *node = &o->graph->nodes.items[i];
        uint32_t next = outputs.count;
        FXL_TRY(fxl_args_values(o->arena, &node->outputs, &outputs));
        for (; next < outputs.count; next++) numbers[outputs.items[next]] = next;
        fxl_encode_call(&(fxl_encoder){&bytes, numbers, o->graph_hashes, true}, node);
        *hash = fxl_hash_mix(*hash, fxl_take_hash(&bytes));
    }
    return bytes.status == FXL_OK;
}

/* Sets `*again` if the new order may have put an assertion ahead of nodes that would now count as relying on
 * it. */
static bool order_once(fxl_arena *arena, fxl_model *model, fxl_program *program, bool by_module,
                       bool *again) {
    fxl_module_tree tree;
    fxl_effects *effects;
    uint64_t *hashes;
    FXL_TRY(effects = FXL_NEW(arena, fxl_effects, program->graphs.count));
    FXL_TRY(hashes = FXL_NEW(arena, uint64_t, program->graphs.count));
    FXL_TRY(!by_module || fxl_module_tree_build(arena, program, true, &tree));
    for (uint32_t index = program->graphs.count; index-- > 0;) {
        fxl_graph *graph = &program->graphs.items[index];
        fxl_ordering o = {arena, program, graph, hashes, by_module};
        uint32_t *order;
        FXL_TRY(order = FXL_NEW(arena, uint32_t, graph->nodes.count));
        FXL_TRY(fxl_find_effects(arena, program, index, effects) && order_freely(&o, &effects[index], order));
        FXL_TRY(!by_module || fxl_group_by_module(&o, &tree, tree.of_node[index], order));
        for (uint32_t i = 0; (effects[index].of_graph & FXL_CHECKS) && i < graph->nodes.count; i++)
            *again |= order[i] != i;
        FXL_TRY(fxl_apply_order(arena, model, graph, order));
        FXL_TRY(index == 0 || hash_graph(&o, &hashes[index]));
    }
    return true;
}

bool fxl_canonical_order(fxl_task *task, fxl_model *model, fxl_program *program, bool by_module) {
    enum { MAX_ROUNDS = 8 };
    bool succeeded = fxl_sort_signature(&task->scratch, program, false), again = true;
    for (int round = 0; succeeded && again && round < MAX_ROUNDS; round++) {
        fxl_arena arena = {0};
        again = false;
        succeeded = order_once(&arena, model, program, by_module, &again);
        fxl_arena_free(&arena);
    }
    return succeeded;
}
