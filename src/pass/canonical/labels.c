/* Arguments are ordered, so a walk back from the outputs and the effects meets nodes in an order that only
 * the structure decides. What it misses (assertions, dead code, writes whose results go unused) is told apart
 * by colour refinement, and walked in the order of its colours. */
#include "pass/canonical/steps.h"
#include "pass/encoding.h"

/* Refinement may visit each node this often, or a small graph's as often as it likes. Ties that are left then
 * are broken by the present order. */
enum { VISITS_PER_NODE = 64, FREE_VISITS = 1 << 22 };

typedef struct frame {
    uint32_t node, next;
} frame;

typedef struct labeller {
    const fxl_ordering *o;
    uint32_t *labels, next_label;
    frame *stack;
    fxl_indices rest; /* Not labelled at the last look. */
    fxl_indices newly;
    uint64_t *colours, *pulls;
    int64_t visits;
} labeller;

static bool is_labelled(const labeller *l, uint32_t node) { return l->labels[node] != FXL_NONE; }

static void walk_from(labeller *l, uint32_t root) {
    const fxl_lists *data = &l->o->precedence.data;
    if (is_labelled(l, root)) return;
    l->stack[0] = (frame){root, data->starts[root]};
    for (uint32_t depth = 1; depth > 0;) {
        frame *top = &l->stack[depth - 1];
        if (top->next < data->starts[top->node + 1]) {
            uint32_t producer = data->items[top->next++];
            if (!is_labelled(l, producer)) l->stack[depth++] = (frame){producer, data->starts[producer]};
            continue;
        }
        l->colours[top->node] = fxl_hash_mix(1, l->next_label);
        l->labels[top->node] = l->next_label++;
        l->newly.items[l->newly.count++] = top->node;
        depth--;
    }
}

static bool walk_from_value(void *context, fxl_arg *arg) {
    labeller *l = context;
    uint32_t producer = l->o->graph->values.items[arg->value].producer;
    if (producer != FXL_NONE) walk_from(l, producer);
    return true;
}

static void walk_from_anchors(labeller *l) {
    const fxl_ordering *o = l->o;
    const fxl_program *program = o->program;
    bool is_root = o->graph == program->graphs.items;
    for (uint32_t i = 0; o->graph->nodes.items[i].op == FXL_OP_PLACEHOLDER; i++) {
        walk_from(l, i);
        const fxl_spec *spec =
            is_root && i < program->input_specs.count ? &program->input_specs.items[i] : nullptr;
        if (spec && fxl_spec_is_weight(spec))
            l->colours[i] = fxl_hash_mix(spec->kind, fxl_name_hash(spec->target));
    }
    walk_from(l, o->precedence.count - 1);
    for (int chain = FXL_DRAWS; chain <= FXL_ACTS; chain <<= 1) {
        for (uint32_t i = 0; i < o->precedence.count; i++) {
            if (o->precedence.effects[i] & chain) walk_from(l, i);
        }
    }
    for (uint32_t i = 0; is_root && o->by_module && i < program->module_calls.count; i++) {
        const fxl_call_signature *call = program->module_calls.items[i].signature;
        if (call) fxl_args_each(&call->inputs, FXL_ARG_VALUE, walk_from_value, l);
        if (call) fxl_args_each(&call->outputs, FXL_ARG_VALUE, walk_from_value, l);
    }
}

static bool colour_locally(labeller *l) {
    const fxl_ordering *o = l->o;
    fxl_out bytes = fxl_out_to_memory(o->arena);
    fxl_indices outputs = {0};
    uint32_t *positions; /* Of each value among its node's outputs. */
    FXL_TRY(positions = FXL_NEW(o->arena, uint32_t, o->graph->values.count));
    fxl_encoder encoder = {&bytes, positions, o->graph_hashes, true};
    for (uint32_t i = 0; i < o->precedence.count; i++) {
        const fxl_node *node = &o->graph->nodes.items[i];
        outputs.count = 0;
        FXL_TRY(fxl_args_values(o->arena, &node->outputs, &outputs));
        for (uint32_t j = 0; j < outputs.count; j++) positions[outputs.items[j]] = j;
        if (is_labelled(l, i)) continue;
        fxl_encode_call(&encoder, node);
        for (uint32_t j = 0; j < outputs.count; j++)
            fxl_encode_type(&encoder, &o->graph->values.items[outputs.items[j]]);
        for (uint32_t j = 0; o->by_module && j < node->metadata.count; j++)
            fxl_encode_number(&bytes, fxl_name_hash(node->metadata.items[j].text));
        l->colours[i] = fxl_take_hash(&bytes);
    }
    return bytes.status == FXL_OK;
}

/* Each colour takes in those of the nodes before it, and then those of the nodes after it. */
static void refine_once(labeller *l, const fxl_lists *state_followers) {
    const fxl_lists *data = &l->o->precedence.data, *state = &l->o->precedence.state;
    uint64_t *colours = l->colours;
    for (uint32_t i = 0; i < l->rest.count; i++) {
        uint32_t node = l->rest.items[i];
        uint64_t colour = colours[node], unordered = 0;
        for (uint32_t at = data->starts[node]; at < data->starts[node + 1]; at++)
            colour = fxl_hash_mix(colour, colours[data->items[at]]);
        for (uint32_t at = state->starts[node]; at < state->starts[node + 1]; at++)
            unordered += colours[state->items[at]];
        colours[node] = fxl_hash_mix(colour, unordered);
        l->pulls[node] = 0;
        l->visits -=
            1 + data->starts[node + 1] - data->starts[node] + state->starts[node + 1] - state->starts[node];
    }
    for (uint32_t i = l->rest.count; i-- > 0;) {
        uint32_t node = l->rest.items[i];
        for (uint32_t at = state_followers->starts[node]; at < state_followers->starts[node + 1]; at++)
            l->pulls[node] += colours[state_followers->items[at]];
        colours[node] = fxl_hash_mix(colours[node], l->pulls[node]);
        for (uint32_t at = data->starts[node]; at < data->starts[node + 1]; at++)
            l->pulls[data->items[at]] += fxl_hash_mix(colours[node], at - data->starts[node]);
    }
}

static int order_by_colour(const void *a, const void *b, const void *context) {
    const uint64_t *colours = context;
    return FXL_ORDER(colours[*(const uint32_t *)a], colours[*(const uint32_t *)b]);
}

/* Leaves the nodes that have no label in `sorted`, by their stable colours. */
static bool refine(labeller *l, const fxl_lists *state_followers, fxl_indices *sorted) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < l->rest.count; i++) {
        if (!is_labelled(l, l->rest.items[i])) l->rest.items[kept++] = l->rest.items[i];
    }
    sorted->count = l->rest.count = kept;
    for (uint32_t before = 0, distinct = 0;; before = distinct, distinct = 0) {
        refine_once(l, state_followers);
        memcpy(sorted->items, l->rest.items, kept * sizeof(uint32_t));
        fxl_arena scratch = {0};
        bool is_sorted = FXL_SORT(&scratch, sorted, order_by_colour, l->colours);
        fxl_arena_free(&scratch);
        FXL_TRY(is_sorted);
        for (uint32_t i = 0; i < kept; i++)
            distinct += i == 0 || l->colours[sorted->items[i]] != l->colours[sorted->items[i - 1]];
        if (distinct == before || distinct == kept || l->visits < 0) return true;
    }
}

static bool any_unlabelled(const labeller *l, const fxl_lists *lists, uint32_t node) {
    for (uint32_t at = lists->starts[node]; at < lists->starts[node + 1]; at++) {
        if (!is_labelled(l, lists->items[at])) return true;
    }
    return false;
}

static bool label_the_rest(labeller *l) {
    const fxl_ordering *o = l->o;
    uint32_t count = o->precedence.count;
    fxl_lists users, state_followers;
    fxl_indices sorted = {0};
    FXL_TRY(colour_locally(l) && (l->pulls = FXL_NEW(o->arena, uint64_t, count)));
    FXL_TRY(fxl_lists_invert(o->arena, &o->precedence.data, count, count, &users));
    FXL_TRY(fxl_lists_invert(o->arena, &o->precedence.state, count, count, &state_followers));
    FXL_TRY(FXL_RESERVE(o->arena, &sorted, l->rest.count) && refine(l, &state_followers, &sorted));
    for (uint32_t i = 0; i < sorted.count;) {
        uint32_t node = sorted.items[i++];
        if (is_labelled(l, node) || users.starts[node] < users.starts[node + 1]) continue;
        bool is_tied = i < sorted.count && l->colours[node] == l->colours[sorted.items[i]], touches = false;
        l->newly.count = 0;
        walk_from(l, node);
        /* Choosing among equals tells their neighbours apart. */
        for (uint32_t j = 0; is_tied && !touches && j < l->newly.count; j++) {
            uint32_t chosen = l->newly.items[j];
            touches = any_unlabelled(l, &users, chosen) || any_unlabelled(l, &state_followers, chosen) ||
                      any_unlabelled(l, &o->precedence.state, chosen);
        }
        if (!touches || l->visits < 0) continue;
        FXL_TRY(refine(l, &state_followers, &sorted));
        i = 0;
    }
    return true;
}

bool fxl_label_nodes(const fxl_ordering *o, uint32_t *labels) {
    uint32_t count = o->precedence.count;
    labeller l = {o, labels, .visits = (int64_t)count * VISITS_PER_NODE + FREE_VISITS};
    FXL_TRY((l.stack = FXL_NEW(o->arena, frame, count)) && (l.colours = FXL_NEW(o->arena, uint64_t, count)));
    FXL_TRY(FXL_RESERVE(o->arena, &l.newly, count));
    memset(labels, 0xff, count * sizeof *labels);
    walk_from_anchors(&l);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_labelled(&l, i)) FXL_TRY(FXL_PUSH(o->arena, &l.rest, i));
    }
    return l.rest.count == 0 || label_the_rest(&l);
}
