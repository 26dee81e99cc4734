/* The report "info": what a file is, and what each of its graphs holds. */
#include "base/sort.h"
#include "codec/zip.h"
#include "report/describe.h"

typedef struct tally {
    fxl_name target;
    uint32_t count;
} tally;

static int order_by_count(const void *left, const void *right, const void *) {
    const tally *a = left, *b = right;
    return a->count != b->count ? FXL_ORDER(b->count, a->count) : fxl_name_compare(a->target, b->target);
}

static bool describe_operators(fxl_arena *scratch, fxl_json_writer *json, const fxl_graph *graph) {
    FXL_VEC(tally) tallies = {0};
    fxl_map places = {0};
    uint32_t calls = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i];
        if (!fxl_node_is_call(node)) continue;
        uint32_t *place;
        FXL_TRY(place = fxl_map_at(scratch, &places, node->target->id));
        if (*place >= tallies.count) {
            *place = tallies.count;
            FXL_TRY(FXL_PUSH(scratch, &tallies, (tally){node->target, 0}));
        }
        tallies.items[*place].count++;
        calls++;
    }
    FXL_TRY(FXL_SORT(scratch, &tallies, order_by_count, nullptr));
    fxl_json_int(fxl_json_key(json, "nodes"), calls);
    fxl_json_open(fxl_json_key(json, "operators"), '{');
    for (uint32_t i = 0; i < tallies.count; i++) {
        fxl_json_int(fxl_json_text_key(json, fxl_name_text(tallies.items[i].target)), tallies.items[i].count);
    }
    fxl_json_close(json, '}');
    return true;
}

/* From the signature alone, so weights that are tied count once for each name. */
static void describe_weights(fxl_json_writer *json, const fxl_program *program) {
    fxl_json_open(fxl_json_key(json, "weights"), '{');
    for (int kind = FXL_SPEC_PARAMETER; kind <= FXL_SPEC_TENSOR_CONSTANT; kind++) {
        uint64_t tensors = 0, elements = 0, bytes = 0;
        for (uint32_t i = 0; i < program->input_specs.count; i++) {
            const fxl_spec *spec = &program->input_specs.items[i];
            if (spec->kind != kind) continue;
            const fxl_value *value = &program->graphs.items[0].values.items[spec->arg.value];
            uint64_t count;
            tensors++;
            if (value->kind != FXL_VALUE_TENSOR || !fxl_tensor_element_count(value->tensor, &count)) continue;
            const fxl_dtype_info *dtype = fxl_dtype_describe(value->tensor->dtype);
            elements += count;
            bytes += dtype ? count * dtype->bytes : 0;
        }
        fxl_json_open(fxl_json_key(json, fxl_spec_kind_name((fxl_spec_kind)kind)), '{');
        fxl_json_int(fxl_json_key(json, "tensors"), (int64_t)tensors);
        fxl_json_int(fxl_json_key(json, "elements"), (int64_t)elements);
        fxl_json_int(fxl_json_key(json, "bytes"), (int64_t)bytes);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, '}');
}

static void describe_versions(fxl_describer *to, const fxl_program *program) {
    fxl_json_writer *json = &to->json;
    fxl_out_format(&to->printed, "%lld.%lld", (long long)program->schema_major,
                   (long long)program->schema_minor);
    fxl_describe_printed(to, "schema_version");
    fxl_json_open(fxl_json_key(json, "opset_version"), '{');
    for (uint32_t i = 0; i < program->opsets.count; i++) {
        fxl_json_int(fxl_json_text_key(json, fxl_name_text(program->opsets.items[i].name)),
                     program->opsets.items[i].version);
    }
    fxl_json_close(json, '}');
    fxl_name dialect = program->dialect;
    fxl_json_names(fxl_json_key(json, "verifiers"),
                   dialect ? &(fxl_names){&dialect, 1, 1} : &program->verifiers);
}

static bool describe_program(fxl_task *task, fxl_describer *to, const fxl_program *program) {
    fxl_json_writer *json = &to->json;
    fxl_json_open(json, '{');
    fxl_json_name(fxl_json_key(json, "name"), program->name);
    FXL_TRY(describe_operators(&task->scratch, json, program->graphs.items));
    fxl_json_int(fxl_json_key(json, "subgraphs"), program->graphs.count - 1);
    FXL_TRY(fxl_describe_signature(task, to, program, false));
    if (program->form == FXL_FORM_EXPORT) {
        describe_weights(json, program);
        describe_versions(to, program);
    }
    fxl_json_open(fxl_json_key(json, "metadata"), '{');
    for (uint32_t i = 0; i < program->metadata.count; i++) {
        fxl_json_name(fxl_json_text_key(json, fxl_name_text(program->metadata.items[i].key)),
                      program->metadata.items[i].text);
    }
    fxl_json_close(json, '}');
    fxl_json_close(json, '}');
    return true;
}

/* All but the numbered payloads, of which a large model has thousands. */
static void describe_contents(fxl_json_writer *json, const fxl_model *model) {
    fxl_json_open(fxl_json_key(json, "contents"), '[');
    for (uint32_t i = 0; i < model->archive->entries.count; i++) {
        const fxl_zip_entry *entry = &model->archive->entries.items[i];
        if (model->programs.count && (fxl_text_contains(entry->name, "data/weights/weight_") ||
                                      fxl_text_contains(entry->name, "data/constants/tensor_"))) {
            continue;
        }
        fxl_json_open(json, '{');
        fxl_json_text(fxl_json_key(json, "name"), entry->name);
        fxl_json_int(fxl_json_key(json, "bytes"), (int64_t)entry->size);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static bool report_info(fxl_job *job) {
    static const char *const layouts[] = {nullptr, "flat", "pickled", "raw"};
    const fxl_model *model = job->model;
    const fxl_program *first = model->programs.count ? model->programs.items : nullptr;
    fxl_describer to = fxl_describer_for(job);
    fxl_json_writer *json = &to.json;
    fxl_json_open(json, '{');
    fxl_json_chars(fxl_json_key(json, "format"), model->format);
    fxl_json_chars(fxl_json_key(json, "description"), model->description);
    fxl_json_int(fxl_json_key(json, "bytes"), (int64_t)model->source.size);
    if (first && (first->torch_version || first->form == FXL_FORM_EXPORT)) {
        fxl_out_format(&to.printed, "PyTorch %s",
                       first->torch_version ? first->torch_version->text : "2.4 or older");
        fxl_describe_printed(&to, "producer");
    }
    if (model->layout != FXL_ARCHIVE_NONE) {
        fxl_json_chars(fxl_json_key(json, "layout"), layouts[model->layout]);
        describe_contents(json, model);
    }
    fxl_json_open(fxl_json_key(json, "graphs"), '[');
    for (uint32_t i = 0; i < model->programs.count; i++)
        FXL_TRY(describe_program(&job->task, &to, &model->programs.items[i]));
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
    return true;
}

const fxl_reporter fxl_info_report = {"info", "", report_info};
