/* The report "hash": a SHA-256 of what programs compute. docs/analysis.md says what is in it. */
#include "base/sort.h"
#include "codec/json_writer.h"
#include "ir/lookahead.h"
#include "pass/canonical.h"
#include "pass/comparable.h"
#include "pass/contract.h"
#include "pass/encoding.h"
#include "pass/symbols.h"
#include "report/digests.h"
#include "report/report.h"

typedef struct hashing {
    fxl_model *model; /* Derived. */
    fxl_indices programs;
    uint32_t next;
    fxl_digests digests;
    fxl_sha256 sha;
    fxl_out bytes;
} hashing;

/* Texts that repeat are written once, and then by their number. */
static bool encode_once(fxl_arena *arena, fxl_text_map *seen, fxl_out *piece, fxl_out *out) {
    const uint32_t *known = fxl_text_map_get(seen, fxl_out_contents(piece));
    fxl_encode_number(out, known ? *known : 0);
    if (known) {
        piece->length = 0;
        return true;
    }
    fxl_text text;
    fxl_text_slot *slot;
    FXL_TRY(fxl_out_take(piece, &text) && (slot = fxl_text_map_at(arena, seen, text)));
    fxl_encode_text(out, text);
    return (slot->value = fxl_arena_copy(arena, &seen->count, 1, sizeof seen->count)) != nullptr;
}

typedef struct graph_encoder {
    fxl_arena *arena;
    fxl_out *out, piece;
    const uint64_t *graph_numbers;
    fxl_text_map seen;
    uint32_t *numbers;
    fxl_indices values;
} graph_encoder;

static bool encode_node(graph_encoder *e, const fxl_graph *graph, const fxl_node *node, uint32_t *next) {
    fxl_encoder encoder = {&e->piece, nullptr, e->graph_numbers};
    e->values.count = 0;
    FXL_TRY(fxl_args_values(e->arena, &node->outputs, &e->values));
    fxl_encode_call(&encoder, node);
    for (uint32_t i = 0; i < e->values.count; i++) {
        e->numbers[e->values.items[i]] = ++*next;
        fxl_encode_type(&encoder, &graph->values.items[e->values.items[i]]);
    }
    e->values.count = 0;
    FXL_TRY(encode_once(e->arena, &e->seen, &e->piece, e->out) &&
            fxl_args_values(e->arena, &node->args, &e->values));
    for (uint32_t i = 0; i < e->values.count; i++) fxl_encode_number(e->out, e->numbers[e->values.items[i]]);
    return true;
}

static bool encode_graphs(fxl_arena *arena, const fxl_program *program, fxl_out *out) {
    fxl_indices graphs = {0};
    uint64_t *graph_numbers;
    FXL_TRY(fxl_graphs_in_use(arena, program, &graphs) &&
            (graph_numbers = FXL_NEW(arena, uint64_t, program->graphs.count)));
    for (uint32_t i = 0; i < graphs.count; i++) graph_numbers[graphs.items[i]] = i;
    graph_encoder e = {arena, out, fxl_out_to_memory(arena), graph_numbers};
    fxl_encode_number(out, graphs.count);
    for (uint32_t at = 0; at < graphs.count; at++) {
        const fxl_graph *graph = &program->graphs.items[graphs.items[at]];
        FXL_TRY(e.numbers = FXL_NEW(arena, uint32_t, graph->values.count));
        fxl_encode_number(out, (uint64_t)graph->nodes.count << 1 | graph->returns_single);
        for (uint32_t i = 0, next = 0; i < graph->nodes.count; i++) {
            fxl_prefetch_values(graph, i, FXL_DEFINED_VALUES);
            FXL_TRY(encode_node(&e, graph, &graph->nodes.items[i], &next));
        }
    }
    return e.piece.status == FXL_OK;
}

/* A constant goes by its data: tracing makes its name up. The data of state follows its name. */
static bool name_by_data(hashing *h, fxl_task *task, fxl_program *program) {
    fxl_out name = fxl_out_to_memory(&task->scratch);
    for (uint32_t i = 0; i < h->digests.weights.list.count; i++) {
        const fxl_weight *weight = &h->digests.weights.list.items[i];
        if (!h->digests.of_weight[i].length) continue;
        if (!fxl_weight_is_constant(weight) || weight->data == FXL_DATA_OPAQUE)
            fxl_out_name(&name, weight->name);
        fxl_out_char(&name, ' ');
        fxl_out_text(&name, h->digests.of_weight[i]);
        FXL_TRY(program->input_specs.items[weight->spec].target = fxl_out_intern(&name, h->model->strings));
    }
    return true;
}

/* Constants with equal data are put in the order of their first uses, by a number after their names. */
static bool number_constants(hashing *h, fxl_task *task, fxl_program *program, bool *has_constants) {
    const fxl_graph *root = program->graphs.items;
    fxl_map seen = {0};
    fxl_lists uses;
    fxl_out name = fxl_out_to_memory(&task->scratch);
    bool *is_numbered;
    FXL_TRY(fxl_graph_uses(&task->scratch, root, &uses) &&
            (is_numbered = FXL_NEW(&task->scratch, bool, program->input_specs.count)));
    for (uint32_t at = 0; at < uses.starts[root->nodes.count]; at++) {
        uint32_t input = root->values.items[uses.items[at]].producer, *last;
        if (input >= program->input_specs.count || is_numbered[input]) continue;
        fxl_spec *spec = &program->input_specs.items[input];
        if (spec->kind != FXL_SPEC_TENSOR_CONSTANT) continue;
        FXL_TRY(last = fxl_map_at(&task->scratch, &seen, spec->target->id));
        *last = *last == FXL_NONE ? 0 : *last + 1;
        fxl_out_format(&name, "%s %u", spec->target->text, *last);
        FXL_TRY(spec->target = fxl_out_intern(&name, h->model->strings));
        *has_constants = is_numbered[input] = true;
    }
    return true;
}

static bool encode_program(hashing *h, fxl_task *task, fxl_program *program) {
    fxl_out *out = &h->bytes;
    fxl_contract contract;
    bool has_constants = false;
    FXL_TRY(fxl_make_comparable(task, h->model, program) && name_by_data(h, task, program));
    FXL_TRY(fxl_canonical_order(task, h->model, program, false) &&
            number_constants(h, task, program, &has_constants));
    FXL_TRY((!has_constants || fxl_canonical_order(task, h->model, program, false)) &&
            fxl_canonical_symbols(task, h->model, program));
    FXL_TRY(encode_graphs(&task->scratch, program, out) &&
            fxl_contract_of(task, h->model, program, &contract));
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        const fxl_spec *spec = &program->input_specs.items[i];
        fxl_encode_number(out, (uint64_t)spec->kind << 1 | spec->persistent);
        fxl_encode_text(out, fxl_name_text(spec->kind == FXL_SPEC_CONSTANT_INPUT ? nullptr : spec->target));
    }
    fxl_encode_number(out, contract.count);
    for (uint32_t i = 0; i < contract.count; i++) {
        fxl_encode_text(out, fxl_text_of(contract.items[i].what));
        fxl_encode_text(out, contract.items[i].subject);
        fxl_encode_text(out, contract.items[i].text);
    }
    fxl_encode_text(out, fxl_name_text(h->programs.count > 1 ? program->name : nullptr));
    fxl_sha256_add(&h->sha, fxl_out_contents(out));
    out->length = 0;
    return out->status == FXL_OK;
}

static bool hash_programs(fxl_job *job) {
    hashing *h = job->state;
    uint32_t index = h->programs.items[h->next];
    bool finished;
    FXL_TRY(fxl_digests_step(job, job->model, &job->model->programs.items[index], &h->digests, &finished));
    if (finished) {
        FXL_TRY(encode_program(h, &job->task, &h->model->programs.items[index]));
        h->digests = (fxl_digests){0};
        h->next++;
    }
    if (h->next < h->programs.count) return (job->step = hash_programs);
    char hex[FXL_SHA256_HEX_LENGTH];
    fxl_json_text(&(fxl_json_writer){&job->out, false}, fxl_sha256_finish(&h->sha, hex));
    return true;
}

static int order_by_name(const void *a, const void *b, const void *context) {
    const fxl_program *programs = context;
    return fxl_name_compare(programs[*(const uint32_t *)a].name, programs[*(const uint32_t *)b].name);
}

static bool start_hash(fxl_job *job) {
    fxl_task *task = &job->task;
    const fxl_program *chosen, *programs = job->model->programs.items;
    hashing *h;
    FXL_TRY((chosen = fxl_model_chosen_program(task, job->model)) &&
            (job->state = h = FXL_NEW(&task->scratch, hashing, 1)));
    *h = (hashing){fxl_job_derive(job, job->model), .sha = fxl_sha256_start(),
                   .bytes = fxl_out_to_memory(&task->scratch)};
    for (uint32_t i = 0; i < job->model->programs.count; i++) {
        if (!fxl_option_text(task, "program") || &programs[i] == chosen)
            FXL_TRY(FXL_PUSH(&task->scratch, &h->programs, i));
    }
    job->step = hash_programs;
    return h->model && FXL_SORT(&task->scratch, &h->programs, order_by_name, programs);
}

const fxl_reporter fxl_hash_report = {"hash", "program weights", start_hash};
