/* What differs between nodes that were matched, and what only follows from another difference. */
#include "base/prefetch.h"
#include "ir/print.h"
#include "pass/comparable.h"
#include "pass/diff/steps.h"
#include "pass/encoding.h"

/* Searches through inserted and removed nodes may visit each edge this often. Then they find nothing. */
enum { VISITS_PER_EDGE = 64 };

typedef struct comparer {
    fxl_task *task;
    fxl_diff *diff;
    const fxl_wiring *w;
    uint32_t nodes[2];
    fxl_differences found;
    unsigned inherited; /* How the types of the nodes' arguments differ. */
    bool is_reshaped;
    fxl_out texts[2], name;
    uint32_t *stamps[2], stamp; /* Of the nodes that a search has seen. */
    fxl_indices stack, values[2];
    int64_t visits;
} comparer;

static const fxl_node *node_of(const comparer *c, int s) { return &c->w[s].graph->nodes.items[c->nodes[s]]; }

static const fxl_value *value_of(const comparer *c, int s, uint32_t value) {
    return &c->w[s].graph->values.items[value];
}

static uint32_t index_of(const fxl_wiring *w) { return (uint32_t)(w->graph - w->program->graphs.items); }

/* Takes the name and the two texts from the outputs. An empty text is a side that lacks it. */
static bool note(comparer *c, fxl_differences *list, const char *what) {
    fxl_difference difference = {what};
    FXL_TRY(fxl_out_take(&c->name, &difference.name));
    for (int s = 0; s < 2; s++)
        FXL_TRY(!c->texts[s].length || fxl_out_take(&c->texts[s], &difference.sides[s]));
    return FXL_PUSH(&c->task->scratch, list, difference);
}

/* Walks up through nodes without a partner. The first side marks the matched nodes that it reaches; the
 * second sets `*meets` when it reaches the partner of one. */
static bool search(comparer *c, int s, uint32_t start, bool *meets) {
    const fxl_wiring *w = &c->w[s];
    c->stack.count = 0;
    FXL_TRY(FXL_PUSH(&c->task->scratch, &c->stack, start));
    while (c->stack.count && !*meets && c->visits-- > 0) {
        uint32_t node = c->stack.items[--c->stack.count], partner = w->result->partners[node];
        if (c->stamps[s][node] == c->stamp) continue;
        c->stamps[s][node] = c->stamp;
        *meets = s == FXL_AFTER && partner != FXL_NONE && c->stamps[FXL_BEFORE][partner] == c->stamp;
        for (uint32_t edge = w->uses.starts[node + 1]; partner == FXL_NONE && edge-- > w->uses.starts[node];)
            FXL_TRY(FXL_PUSH(&c->task->scratch, &c->stack, w->sources[edge].node));
    }
    return true;
}

/* Whether an edge is the same, but for nodes that were put into it or taken out of it. */
static bool is_same_edge(comparer *c, uint32_t before, uint32_t after, bool *same) {
    uint32_t from = c->w[0].definitions[before].node, to = c->w[1].definitions[after].node;
    uint32_t partner = c->w[0].result->partners[from];
    *same = partner == to && c->w[0].definitions[before].position == c->w[1].definitions[after].position;
    if (partner != FXL_NONE && c->w[1].result->partners[to] != FXL_NONE) return true;
    c->stamp++;
    return search(c, FXL_BEFORE, from, same) && search(c, FXL_AFTER, to, same);
}

/* Such an argument restates a shape. */
static bool follows_from_inputs(const comparer *c, fxl_name name) {
    if (fxl_name_is(node_of(c, 0)->target, "torch.ops.aten._assert_tensor_metadata.default"))
        return c->inherited;
    return (c->inherited & FXL_OTHER_SHAPE) && fxl_text_among(fxl_name_text(name), "size shape sizes");
}

static bool compare_arg(comparer *c, uint32_t position, const fxl_arg *const args[2]) {
    for (int s = 0; s < 2; s++) {
        c->values[s].count = 0;
        if (!args[s]) continue;
        fxl_encode_arg(&(fxl_encoder){&c->texts[s]}, args[s]);
        FXL_TRY(fxl_args_values(&c->task->scratch, &(fxl_args){(fxl_arg *)args[s], 1, 1}, &c->values[s]));
    }
    bool same_form = fxl_text_equal(fxl_out_contents(&c->texts[0]), fxl_out_contents(&c->texts[1])),
         same = same_form;
    c->texts[0].length = c->texts[1].length = 0;
    for (uint32_t i = 0; same && i < c->values[0].count && i < c->values[1].count; i++)
        FXL_TRY(is_same_edge(c, c->values[0].items[i], c->values[1].items[i], &same));
    if (same) return true;
    fxl_name name = args[FXL_AFTER]    ? args[FXL_AFTER]->name
                    : args[FXL_BEFORE] ? args[FXL_BEFORE]->name
                                       : nullptr;
    if (!same_form && follows_from_inputs(c, name)) return c->is_reshaped = true;
    if (fxl_name_text(name).length) {
        fxl_out_name(&c->name, name);
    } else {
        fxl_out_int(&c->name, position);
    }
    for (int s = 0; s < 2; s++) {
        const char *fallback = args[s] ? nullptr : fxl_default_of(node_of(c, s)->target, name);
        if (fallback) fxl_out_chars(&c->texts[s], fallback);
        if (args[s]) fxl_print_arg(&c->texts[s], c->w[s].program, c->w[s].graph, args[s]);
    }
    return note(c, &c->found, same_form ? "input" : "argument");
}

static const fxl_arg *counterpart(const fxl_args *args, const fxl_arg *arg, uint32_t position, bool by_name) {
    const fxl_arg *in_place = position < args->count ? &args->items[position] : nullptr;
    if (!by_name || !fxl_name_text(arg->name).length ||
        (in_place && !fxl_name_compare(in_place->name, arg->name)))
        return in_place;
    return fxl_args_find(args, arg->name->text);
}

static bool compare_args(comparer *c, bool by_name) {
    enum { MOST_NAMED_ARGUMENTS = 256 };
    const fxl_args *before = &node_of(c, 0)->args, *after = &node_of(c, 1)->args;
    by_name &= before->count + after->count <= MOST_NAMED_ARGUMENTS;
    for (uint32_t i = 0; i < before->count; i++) {
        const fxl_arg *arg = &before->items[i];
        FXL_TRY(compare_arg(c, i, (const fxl_arg *[]){arg, counterpart(after, arg, i, by_name)}));
    }
    for (uint32_t i = 0; i < after->count; i++) {
        const fxl_arg *arg = &after->items[i];
        if (!counterpart(before, arg, i, by_name))
            FXL_TRY(compare_arg(c, i, (const fxl_arg *[]){nullptr, arg}));
    }
    return true;
}

static bool is_unchanged_subgraph(void *context, fxl_arg *arg) {
    const comparer *c = context;
    const fxl_diff_graph *graph = &c->diff->sides[FXL_AFTER].graphs[arg->graph];
    for (uint32_t i = 0; i < c->w[1].program->graphs.items[arg->graph].nodes.count; i++)
        FXL_TRY(graph->changes[i] == FXL_NONE);
    return true;
}

static unsigned compare_each_type(const comparer *c, const fxl_lists *before, const fxl_lists *after) {
    unsigned differences = 0;
    for (uint32_t x = before->starts[c->nodes[0]], y = after->starts[c->nodes[1]];
         x < before->starts[c->nodes[0] + 1] && y < after->starts[c->nodes[1] + 1]; x++, y++) {
        differences |= fxl_compare_types(value_of(c, 0, before->items[x]), value_of(c, 1, after->items[y]));
    }
    return differences;
}

static void print_outputs(comparer *c, int s, unsigned differences) {
    const fxl_lists *outputs = &c->w[s].outputs;
    for (uint32_t at = outputs->starts[c->nodes[s]]; at < outputs->starts[c->nodes[s] + 1]; at++) {
        if (at > outputs->starts[c->nodes[s]]) fxl_out_chars(&c->texts[s], ", ");
        fxl_print_full_type(&c->texts[s], value_of(c, s, outputs->items[at]), differences);
    }
}

static bool compare_outputs(comparer *c) {
    uint32_t counts[2];
    for (int s = 0; s < 2; s++)
        counts[s] = c->w[s].outputs.starts[c->nodes[s] + 1] - c->w[s].outputs.starts[c->nodes[s]];
    unsigned differences = compare_each_type(c, &c->w[0].outputs, &c->w[1].outputs);
    /* FX text may give a name to a result that there is not. */
    bool is_stated = !c->w[0].was_fx && !c->w[1].was_fx;
    bool other_count = counts[0] != counts[1] && (is_stated || (counts[0] && counts[1]));
    if (!differences && !other_count) return true;
    unsigned explained = c->inherited | (c->inherited ? FXL_OTHER_METADATA : 0);
    if (!fxl_args_each(&node_of(c, 1)->args, FXL_ARG_GRAPH, is_unchanged_subgraph, c))
        explained = differences;
    if (!c->found.count && !other_count && !(differences & ~explained)) return c->is_reshaped = true;
    for (int s = 0; s < 2; s++) print_outputs(c, s, differences);
    return note(c, &c->found,
                other_count                     ? "outputs"
                : differences & FXL_OTHER_DTYPE ? "dtype"
                : differences & FXL_OTHER_SHAPE ? "shape"
                                                : "metadata");
}

static bool compare_calls(comparer *c) {
    const fxl_node *before = node_of(c, 0), *after = node_of(c, 1);
    bool same_target = before->op == after->op && fxl_name_compare(before->target, after->target) == 0;
    c->inherited = compare_each_type(c, &c->w[0].uses, &c->w[1].uses);
    c->is_reshaped = false;
    for (int s = 0; !same_target && s < 2; s++) fxl_out_name(&c->texts[s], node_of(c, s)->target);
    FXL_TRY((same_target || note(c, &c->found, "operator")) && compare_args(c, same_target) &&
            compare_outputs(c));
    c->diff->reshaped += c->is_reshaped && !c->found.count;
    return true;
}

/* `parameter f32[4, 2]` */
static void print_input(comparer *c, int s, unsigned differences, bool with_name) {
    const fxl_spec *spec = c->w[s].specs ? c->w[s].specs[c->nodes[s]] : nullptr;
    const fxl_arg *given = node_of(c, s)->outputs.items;
    if (spec && spec->kind == FXL_SPEC_BUFFER && !spec->persistent)
        fxl_out_chars(&c->texts[s], "non-persistent ");
    fxl_out_format(&c->texts[s], "%s ", spec ? fxl_spec_kind_name(spec->kind) : "input");
    if (spec && with_name) fxl_out_format(&c->texts[s], "%s ", fxl_name_chars(spec->target));
    if (given->kind == FXL_ARG_VALUE) print_outputs(c, s, differences);
    if (given->kind != FXL_ARG_VALUE) fxl_print_arg(&c->texts[s], c->w[s].program, c->w[s].graph, given);
}

static bool note_input(comparer *c, int s) {
    const fxl_spec *spec = c->w[s].specs ? c->w[s].specs[c->nodes[s]] : nullptr;
    uint8_t kind = spec ? spec->kind : FXL_SPEC_USER_INPUT;
    if (!spec) fxl_out_format(&c->name, "%s.", fxl_name_chars(c->w[s].graph->name));
    fxl_out_text(&c->name, spec && spec->target ? fxl_name_text(spec->target)
                                                : fxl_node_label(c->w[s].graph, node_of(c, s)));
    bool is_weight = kind == FXL_SPEC_PARAMETER || kind == FXL_SPEC_BUFFER;
    FXL_TRY(note(c, &c->found,
                 is_weight                          ? "weights"
                 : kind == FXL_SPEC_TENSOR_CONSTANT ? "constants"
                                                    : "signature"));
    return FXL_PUSH(&c->task->scratch, &c->diff->of_program, c->found.items[c->found.count - 1]);
}

/* A subgraph's inputs only restate the arguments of its caller. */
static bool compare_inputs(comparer *c) {
    if (!c->w[0].specs || !c->w[1].specs) return true;
    const fxl_spec *before = c->w[0].specs[c->nodes[0]], *after = c->w[1].specs[c->nodes[1]];
    unsigned differences = compare_each_type(c, &c->w[0].outputs, &c->w[1].outputs);
    bool is_named = before->kind == after->kind &&
                    (before->kind == FXL_SPEC_PARAMETER || before->kind == FXL_SPEC_BUFFER);
    bool renamed = is_named && fxl_name_compare(before->target, after->target) != 0;
    for (int s = 0; s < 2; s++) fxl_encode_arg(&(fxl_encoder){&c->texts[s]}, node_of(c, s)->outputs.items);
    bool same = fxl_take_hash(&c->texts[0]) == fxl_take_hash(&c->texts[1]);
    if (same && !differences && !renamed && before->kind == after->kind &&
        before->persistent == after->persistent)
        return true;
    for (int s = 0; s < 2; s++) print_input(c, s, differences, renamed);
    return note_input(c, FXL_AFTER);
}

static bool compare_results(comparer *c) {
    c->inherited = 0;
    FXL_TRY(compare_args(c, false));
    for (uint32_t i = 0; i < c->found.count; i++) {
        fxl_difference difference = c->found.items[i];
        if (!c->w[1].specs) fxl_out_format(&c->name, "%s ", fxl_name_chars(c->w[1].graph->name));
        fxl_out_format(&c->name, "result %.*s", FXL_QUOTE(difference.name));
        difference.what = "signature";
        FXL_TRY(fxl_out_take(&c->name, &difference.name) &&
                FXL_PUSH(&c->task->scratch, &c->diff->of_program, difference));
    }
    return true;
}

fxl_change *fxl_change_at(fxl_task *task, fxl_diff *diff, fxl_place after) {
    const fxl_diff_graph *graph = &diff->sides[FXL_AFTER].graphs[after.graph];
    fxl_place before = {graph->partner, graph->partners[after.node]};
    if (graph->changes[after.node] == FXL_NONE) {
        if (!FXL_PUSH(&task->scratch, &diff->changes, (fxl_change){FXL_CHANGED, {before, after}}))
            return nullptr;
        graph->changes[after.node] = diff->sides[FXL_BEFORE].graphs[before.graph].changes[before.node] =
            diff->changes.count - 1;
    }
    return &diff->changes.items[graph->changes[after.node]];
}

static bool add_lone_node(comparer *c, int s, uint32_t node, bool describes_inputs) {
    fxl_change change = {s == FXL_AFTER ? FXL_ADDED : FXL_REMOVED,
                         {{FXL_NONE, FXL_NONE}, {FXL_NONE, FXL_NONE}}};
    c->nodes[s] = node;
    c->found = (fxl_differences){0};
    if (describes_inputs && node_of(c, s)->op == FXL_OP_PLACEHOLDER) {
        print_input(c, s, 0, false);
        FXL_TRY(note_input(c, s));
    }
    change.sides[s] = (fxl_place){index_of(&c->w[s]), node};
    c->w[s].result->changes[node] = c->diff->changes.count;
    return FXL_PUSH(&c->task->scratch, &c->diff->changes, change);
}

bool fxl_report_lone_graph(fxl_task *task, fxl_diff *diff, int side, const fxl_wiring *wiring) {
    comparer c = {task, diff, (fxl_wiring[]){*wiring, *wiring}};
    for (uint32_t i = 0; i < wiring->graph->nodes.count; i++) FXL_TRY(add_lone_node(&c, side, i, false));
    return true;
}

/* Of a batch of the second graph's nodes, and their partners. */
static void prefetch_sources(const fxl_wiring w[2], uint32_t first) {
    for (uint32_t i = first; i < fxl_prefetch_batch_end(first, w[1].graph->nodes.count); i++) {
        const uint32_t nodes[2] = {w[1].result->partners[i], i};
        for (int s = 0; s < 2 && nodes[0] != FXL_NONE; s++) {
            for (uint32_t edge = w[s].uses.starts[nodes[s]]; edge < w[s].uses.starts[nodes[s] + 1]; edge++) {
                fxl_prefetch(&w[s].graph->values.items[w[s].uses.items[edge]].kind);
                fxl_prefetch(&w[s].definitions[w[s].uses.items[edge]]);
                fxl_prefetch(&w[s].result->partners[w[s].sources[edge].node]);
            }
        }
    }
}

bool fxl_compare_graphs(fxl_task *task, fxl_diff *diff, const fxl_wiring w[2]) {
    comparer c = {task, diff, w};
    c.texts[0] = c.texts[1] = c.name = fxl_out_to_memory(&task->scratch);
    for (int s = 0; s < 2; s++) {
        FXL_TRY(c.stamps[s] = FXL_NEW(&task->scratch, uint32_t, w[s].graph->nodes.count));
        c.visits += ((int64_t)w[s].uses.starts[w[s].graph->nodes.count] + 1) * VISITS_PER_EDGE;
    }
    for (uint32_t i = 0; i < w[0].graph->nodes.count; i++) {
        if (w[0].result->partners[i] == FXL_NONE) FXL_TRY(add_lone_node(&c, FXL_BEFORE, i, true));
    }
    for (uint32_t i = 0; i < w[1].graph->nodes.count; i++) {
        if (i % FXL_PREFETCH_BATCH == 0) prefetch_sources(w, i);
        if ((c.nodes[0] = w[1].result->partners[i]) == FXL_NONE) {
            FXL_TRY(add_lone_node(&c, FXL_AFTER, i, true));
            continue;
        }
        c.nodes[1] = i;
        c.found = (fxl_differences){0};
        uint8_t op = node_of(&c, 1)->op;
        FXL_TRY((op == FXL_OP_PLACEHOLDER ? compare_inputs
                 : op == FXL_OP_OUTPUT    ? compare_results
                                          : compare_calls)(&c));
        if (!c.found.count) continue;
        fxl_change *change;
        FXL_TRY(change = fxl_change_at(task, diff, (fxl_place){index_of(&w[1]), i}));
        change->differences = c.found;
    }
    return c.texts[0].status == FXL_OK && c.texts[1].status == FXL_OK;
}
