/* The report "stats". */
#include "pass/stats.h"

#include "base/sort.h"
#include "pass/encoding.h"
#include "read/weights.h"
#include "report/describe.h"

/* Weights are tied when they are the same view of the same storage. */
static bool find_ties(fxl_task *task, const fxl_model *model, const fxl_program *program, uint32_t *ties) {
    fxl_weights weights;
    fxl_map firsts = {0};
    fxl_out bytes = fxl_out_to_memory(&task->scratch);
    uint64_t *views;
    FXL_TRY(fxl_weights_index(task, model, program, &weights) &&
            (views = FXL_NEW(&task->scratch, uint64_t, program->input_specs.count)));
    for (uint32_t i = 0; i < weights.list.count; i++) {
        const fxl_weight *weight = &weights.list.items[i];
        if (weight->spec == FXL_NONE || !weight->storage || !weight->tensor ||
            weight->data == FXL_DATA_OPAQUE)
            continue;
        fxl_encode_number(&bytes, (uint64_t)weight->storage->index << 8 | weight->role);
        fxl_encode_number(&bytes, (uint64_t)weight->tensor->storage_offset.number.integer);
        fxl_encode_type(&(fxl_encoder){&bytes},
                        &(fxl_value){.kind = FXL_VALUE_TENSOR, .tensor = weight->tensor});
        views[weight->spec] = fxl_take_hash(&bytes);
    }
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        uint32_t *first;
        FXL_TRY(first = fxl_map_at(&task->scratch, &firsts, views[i]));
        ties[i] = *first = views[i] && *first != FXL_NONE ? *first : i;
    }
    return bytes.status == FXL_OK;
}

static void write_count(fxl_json_writer *json, const char *key, double count) {
    fxl_json_key(json, key);
    if (count < 0x1p62) {
        fxl_json_int(json, (int64_t)count);
    } else {
        fxl_json_float(json, count);
    }
}

static void write_cost(fxl_json_writer *json, const fxl_cost *cost) {
    write_count(json, "parameters", cost->parameters);
    write_count(json, "weight_bytes", cost->weight_bytes);
    write_count(json, "flops", cost->flops);
    write_count(json, "peak_activation_bytes", cost->peak_bytes);
    write_count(json, "nodes", cost->operators);
}

/* Each module is followed by those in it. */
static bool write_modules(fxl_task *task, fxl_json_writer *json, const fxl_stats *stats) {
    uint32_t count = stats->tree.modules.count, *first_child, *next;
    int64_t depth = FXL_MAX_MODULE_DEPTH;
    FXL_TRY(fxl_option_int(task, "depth", 0, INT32_MAX, &depth));
    FXL_TRY((first_child = FXL_NEW(&task->scratch, uint32_t, count)) &&
            (next = FXL_NEW(&task->scratch, uint32_t, count)));
    const fxl_module *modules = stats->tree.modules.items;
    for (uint32_t i = count; i-- > 1;) {
        if (modules[i].depth > depth) continue;
        next[i] = first_child[modules[i].parent];
        first_child[modules[i].parent] = i;
    }
    fxl_json_open(fxl_json_key(json, "modules"), '[');
    for (uint32_t i = first_child[0]; i;) {
        fxl_json_open(json, '{');
        fxl_json_text(fxl_json_key(json, "path"), modules[i].path);
        fxl_json_text(fxl_json_key(json, "class"), fxl_module_short_class(modules[i].class_name));
        fxl_json_int(fxl_json_key(json, "depth"), modules[i].depth);
        write_cost(json, &stats->of_module[i]);
        fxl_json_close(json, '}');
        uint32_t child = first_child[i];
        while (!child && i && !next[i]) i = modules[i].parent;
        i = child ? child : next[i];
    }
    fxl_json_close(json, ']');
    return true;
}

static int order_by_cost(const void *left, const void *right, const void *) {
    const fxl_operator_cost *a = left, *b = right;
    return a->flops != b->flops ? FXL_ORDER(b->flops, a->flops) : FXL_ORDER(b->calls, a->calls);
}

static void write_operators(fxl_json_writer *json, const fxl_stats *stats) {
    static const char *const countings[] = {"counted", "free", "no formula", "unknown sizes"};
    fxl_json_open(fxl_json_key(json, "operators"), '[');
    for (uint32_t i = 0; i < stats->operators.count; i++) {
        const fxl_operator_cost *cost = &stats->operators.items[i];
        fxl_json_open(json, '{');
        fxl_json_name(fxl_json_key(json, "target"), cost->target);
        fxl_json_int(fxl_json_key(json, "calls"), cost->calls);
        if (cost->uncounted_calls == cost->calls) fxl_json_null(fxl_json_key(json, "flops"));
        if (cost->uncounted_calls < cost->calls) write_count(json, "flops", cost->flops);
        fxl_json_chars(fxl_json_key(json, "counting"), countings[cost->counting]);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static void write_dims(fxl_json_writer *json, const fxl_stats *stats) {
    fxl_json_open(fxl_json_key(json, "dims"), '[');
    for (uint32_t i = 0; i < stats->bindings.count + stats->unbound.count; i++) {
        const fxl_binding *binding = i < stats->bindings.count ? &stats->bindings.items[i] : nullptr;
        fxl_json_open(json, '{');
        fxl_json_name(fxl_json_key(json, "symbol"),
                      binding ? binding->symbol : stats->unbound.items[i - stats->bindings.count]);
        if (binding) fxl_json_int(fxl_json_key(json, "value"), binding->value);
        if (!binding) fxl_json_null(fxl_json_key(json, "value"));
        fxl_json_chars(fxl_json_key(json, "from"), !binding ? nullptr : binding->is_given ? "given" : "hint");
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static bool report_stats(fxl_job *job) {
    fxl_task *task = &job->task;
    fxl_json_writer *json = &(fxl_json_writer){&job->out, false};
    const fxl_program *program;
    fxl_stats stats;
    uint32_t *ties;
    FXL_TRY((program = fxl_model_chosen_program(task, job->model)) &&
            (ties = FXL_NEW(&task->scratch, uint32_t, program->input_specs.count)));
    FXL_TRY(find_ties(task, job->model, program, ties) && fxl_program_stats(task, program, ties, &stats));
    FXL_TRY(FXL_SORT(&task->scratch, &stats.operators, order_by_cost, nullptr));
    fxl_json_open(json, '{');
    fxl_json_name(fxl_json_key(json, "program"), program->name);
    write_cost(json, stats.of_module);
    fxl_json_int(fxl_json_key(json, "subgraphs"), program->graphs.count - 1);
    fxl_json_int(fxl_json_key(json, "unsized_values"), stats.unsized_values);
    write_dims(json, &stats);
    write_operators(json, &stats);
    FXL_TRY(write_modules(task, json, &stats));
    fxl_json_close(json, '}');
    return true;
}

const fxl_reporter fxl_stats_report = {"stats", "program dim depth", report_stats};
