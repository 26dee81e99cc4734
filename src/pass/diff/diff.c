/* The steps of a diff, from the roots down through the subgraphs of matched nodes. */
#include "pass/comparable.h"
#include "pass/contract.h"
#include "pass/diff/steps.h"
#include "pass/encoding.h"

const char *fxl_change_name(fxl_change_kind kind) {
    static const char *const names[] = {"unchanged", "added", "removed", "changed"};
    return names[kind];
}

void fxl_print_difference(fxl_out *out, const fxl_difference *difference) {
    fxl_out_chars(out, difference->what);
    if (difference->name.length) fxl_out_char(out, ' ');
    fxl_out_text(out, difference->name);
    for (int s = 0; s < 2; s++) {
        fxl_out_chars(out, s ? " -> " : ": ");
        fxl_out_text(out, difference->sides[s].data ? difference->sides[s] : FXL_TEXT("(absent)"));
    }
}

static uint32_t *new_nones(fxl_arena *arena, uint32_t count) {
    uint32_t *indices = fxl_arena_uninitialized(arena, count * sizeof *indices);
    return indices ? memset(indices, 0xff, count * sizeof *indices) : nullptr;
}

/* Folding an FX graph drops nodes, and keeps the names of the rest. */
static bool find_origins(fxl_arena *arena, const fxl_graph *given, const fxl_graph *graph,
                         uint32_t *origins) {
    fxl_map by_name = {0};
    bool is_same = given->nodes.count == graph->nodes.count;
    for (uint32_t i = 0; !is_same && i < given->nodes.count; i++)
        FXL_TRY(
            fxl_map_put(arena, &by_name, fxl_text_hash(fxl_node_label(given, &given->nodes.items[i])), i));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        origins[i] =
            is_same ? i : fxl_map_get(&by_name, fxl_text_hash(fxl_node_label(graph, &graph->nodes.items[i])));
        if (origins[i] == FXL_NONE) origins[i] = given->nodes.count - 1;
    }
    return true;
}

static bool wire(fxl_arena *arena, fxl_wiring *w) {
    const fxl_graph *graph = w->graph;
    uint32_t count = graph->nodes.count;
    *w->result =
        (fxl_diff_graph){FXL_NONE, new_nones(arena, count), new_nones(arena, count), new_nones(arena, count)};
    FXL_TRY(w->result->partners && w->result->changes && w->result->origins &&
            fxl_graph_uses(arena, graph, &w->uses));
    FXL_TRY((w->definitions = FXL_NEW(arena, fxl_port, graph->values.count)) &&
            (w->sources = FXL_UNINITIALIZED(arena, fxl_port, w->uses.starts[count])) &&
            fxl_graph_outputs(arena, graph, &w->outputs));
    if (graph == w->program->graphs.items) FXL_TRY(w->specs = FXL_NEW(arena, const fxl_spec *, count));
    for (uint32_t i = 0, input = 0; i < count; i++) {
        for (uint32_t at = w->outputs.starts[i]; at < w->outputs.starts[i + 1]; at++)
            w->definitions[w->outputs.items[at]] = (fxl_port){i, at - w->outputs.starts[i]};
        if (w->specs && graph->nodes.items[i].op == FXL_OP_PLACEHOLDER)
            w->specs[i] = &w->program->input_specs.items[input++];
    }
    for (uint32_t edge = 0; edge < w->uses.starts[count]; edge++)
        w->sources[edge] = w->definitions[w->uses.items[edge]];
    return true;
}

static bool hash_contents(fxl_arena *arena, const fxl_program *program, uint64_t *contents) {
    fxl_out bytes = fxl_out_to_memory(arena);
    for (uint32_t index = program->graphs.count; index-- > 1;) {
        const fxl_nodes *nodes = &program->graphs.items[index].nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            fxl_encode_call(&(fxl_encoder){&bytes, nullptr, contents}, &nodes->items[i]);
            contents[index] += fxl_take_hash(&bytes);
        }
    }
    return bytes.status == FXL_OK;
}

static bool prepare_side(fxl_task *task, const fxl_model *model, const fxl_program *given,
                         fxl_diff_side *side, fxl_wiring **wirings, uint64_t **contents) {
    fxl_arena *arena = &task->scratch;
    FXL_TRY(side->model = fxl_model_derive(model));
    fxl_program *program = side->program = &side->model->programs.items[given - model->programs.items];
    FXL_TRY(fxl_make_comparable(task, side->model, program));
    uint32_t count = program->graphs.count;
    FXL_TRY((side->graphs = FXL_NEW(arena, fxl_diff_graph, count)) &&
            (*wirings = FXL_NEW(arena, fxl_wiring, count)));
    for (uint32_t i = 0; i < count; i++) {
        (*wirings)[i] =
            (fxl_wiring){program, &program->graphs.items[i], &side->graphs[i], given->form == FXL_FORM_FX};
        FXL_TRY(wire(arena, &(*wirings)[i]));
        FXL_TRY(
            find_origins(arena, &given->graphs.items[i], &program->graphs.items[i], side->graphs[i].origins));
    }
    return (*contents = FXL_NEW(arena, uint64_t, count)) && hash_contents(arena, program, *contents);
}

typedef struct subgraph_list {
    fxl_arena *arena;
    fxl_indices graphs;
} subgraph_list;

static bool list_subgraph(void *context, fxl_arg *arg) {
    subgraph_list *list = context;
    return FXL_PUSH(list->arena, &list->graphs, arg->graph);
}

static bool pair_subgraphs(fxl_arena *arena, fxl_diff *diff, const fxl_wiring w[2]) {
    subgraph_list lists[2] = {{arena}, {arena}};
    for (uint32_t i = 0; i < w[0].graph->nodes.count; i++) {
        uint32_t nodes[2] = {i, w[0].result->partners[i]};
        for (int s = 0; s < 2; s++) {
            lists[s].graphs.count = 0;
            if (nodes[1] != FXL_NONE)
                FXL_TRY(fxl_args_each(&w[s].graph->nodes.items[nodes[s]].args, FXL_ARG_GRAPH, list_subgraph,
                                      &lists[s]));
        }
        for (uint32_t j = 0; j < lists[0].graphs.count && j < lists[1].graphs.count; j++) {
            uint32_t before = lists[0].graphs.items[j], after = lists[1].graphs.items[j];
            uint32_t *partners[2] = {&diff->sides[0].graphs[before].partner,
                                     &diff->sides[1].graphs[after].partner};
            if (*partners[0] != FXL_NONE || *partners[1] != FXL_NONE) continue;
            *partners[0] = after;
            *partners[1] = before;
        }
    }
    return true;
}

static bool compare_contracts(fxl_task *task, fxl_diff *diff) {
    fxl_contract contracts[2];
    uint32_t at[2] = {0, 0};
    for (int s = 0; s < 2; s++)
        FXL_TRY(fxl_contract_of(task, diff->sides[s].model, diff->sides[s].program, &contracts[s]));
    while (at[0] < contracts[0].count || at[1] < contracts[1].count) {
        int order = at[0] == contracts[0].count   ? 1
                    : at[1] == contracts[1].count ? -1
                                                  : fxl_compare_clauses(&contracts[0].items[at[0]],
                                                                        &contracts[1].items[at[1]], nullptr);
        const fxl_clause *before = order <= 0 ? &contracts[0].items[at[0]++] : nullptr;
        const fxl_clause *after = order >= 0 ? &contracts[1].items[at[1]++] : nullptr,
                         *either = order <= 0 ? before : after;
        if (order == 0 && fxl_text_equal(before->text, after->text)) continue;
        fxl_difference difference = {either->what, either->text.length ? either->subject : FXL_TEXT("")};
        if (before) difference.sides[FXL_BEFORE] = before->shown;
        if (after) difference.sides[FXL_AFTER] = after->shown;
        FXL_TRY(FXL_PUSH(&task->scratch, &diff->of_program, difference));
    }
    return true;
}

bool fxl_diff_programs(fxl_task *task, const fxl_model *before_model, const fxl_program *before,
                       const fxl_model *after_model, const fxl_program *after, fxl_diff *diff) {
    fxl_wiring *wirings[2];
    uint64_t *contents[2];
    *diff = (fxl_diff){0};
    FXL_TRY(prepare_side(task, before_model, before, &diff->sides[0], &wirings[0], &contents[0]));
    FXL_TRY(prepare_side(task, after_model, after, &diff->sides[1], &wirings[1], &contents[1]));
    const fxl_diff_graph *graphs = diff->sides[0].graphs;
    uint32_t count = diff->sides[0].program->graphs.count;
    diff->sides[0].graphs->partner = diff->sides[1].graphs->partner = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (graphs[i].partner == FXL_NONE) continue;
        const fxl_wiring pair[2] = {wirings[0][i], wirings[1][graphs[i].partner]};
        fxl_arena arena = {0};
        bool matched = fxl_match_nodes(&arena, pair, (const uint64_t *[]){contents[0], contents[1]}) &&
                       pair_subgraphs(&arena, diff, pair);
        fxl_arena_free(&arena);
        FXL_TRY(matched);
    }
    FXL_TRY(fxl_match_symbols(task, diff, wirings));
    for (int s = 0; s < 2; s++) {
        for (uint32_t i = 0; i < diff->sides[s].program->graphs.count; i++) {
            if (diff->sides[s].graphs[i].partner == FXL_NONE)
                FXL_TRY(fxl_report_lone_graph(task, diff, s, &wirings[s][i]));
        }
    }
    for (uint32_t i = count; i-- > 0;) {
        if (graphs[i].partner != FXL_NONE)
            FXL_TRY(
                fxl_compare_graphs(task, diff, (fxl_wiring[]){wirings[0][i], wirings[1][graphs[i].partner]}));
    }
    return fxl_compare_effect_order(task, diff) && compare_contracts(task, diff);
}

void fxl_diff_free(fxl_diff *diff) {
    for (int s = 0; s < 2; s++) fxl_model_free(diff->sides[s].model);
    *diff = (fxl_diff){0};
}
