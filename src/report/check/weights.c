/* Whether an archive holds the weights that its program takes. */
#include "read/weights.h"

#include "ir/print.h"
#include "read/archive_paths.h"
#include "report/check/findings.h"

static bool check_description(fxl_findings *f, const fxl_weight *weight) {
    const fxl_tensor_meta *tensors[2] = {weight->tensor, fxl_spec_tensor(f->program, weight->spec)};
    if (!tensors[0] || !tensors[1] || weight->data == FXL_DATA_OPAQUE) return true;
    bool same = tensors[0]->dtype == tensors[1]->dtype && tensors[0]->sizes.count == tensors[1]->sizes.count;
    for (uint32_t i = 0; same && i < tensors[0]->sizes.count; i++) {
        const fxl_sym *stored = &tensors[0]->sizes.items[i], *taken = &tensors[1]->sizes.items[i];
        same = taken->formula || stored->number.integer == taken->number.integer;
    }
    if (same) return true;
    fxl_out types = fxl_out_to_memory(&f->job->task.scratch);
    for (int i = 0; i < 2; i++) {
        if (i) fxl_out_chars(&types, ", but the graph takes ");
        fxl_print_value_type(&types, &(fxl_value){.kind = FXL_VALUE_TENSOR, .tensor = tensors[i]});
    }
    return fxl_problem(f, "weight", "the weight '%.200s' is stored as %.*s", fxl_name_chars(weight->name),
                       FXL_QUOTE(fxl_out_contents(&types)));
}

static bool is_empty(const fxl_weight *weight) {
    return weight->listed && weight->data == FXL_DATA_ABSENT &&
           !(weight->tensor && fxl_name_is(weight->tensor->device.type, "meta"));
}

static bool check_each(fxl_findings *f, const fxl_weights *weights) {
    uint32_t whole = 0, empty = 0, meta = 0, opaque = 0;
    for (uint32_t i = 0; i < weights->list.count; i++) {
        const fxl_weight *weight = &weights->list.items[i];
        whole += weight->data == FXL_DATA_WHOLE && !weight->among_constants;
        opaque += weight->data == FXL_DATA_OPAQUE;
        empty += is_empty(weight);
        meta += weight->listed && weight->data == FXL_DATA_ABSENT && !is_empty(weight);
    }
    for (uint32_t i = 0; i < weights->list.count; i++) {
        const fxl_weight *weight = &weights->list.items[i];
        const char *fault = !weight->listed ? "is missing from the archive"
                            : weight->data == FXL_DATA_TRUNCATED
                                ? "has a payload that is missing, or too short for its shape"
                            : is_empty(weight) && whole ? "has an empty payload, which PyTorch loads as zeros"
                                                        : nullptr;
        FXL_TRY(fault
                    ? fxl_problem(f, "weight", "the weight '%.200s' %s", fxl_name_chars(weight->name), fault)
                    : check_description(f, weight));
    }
    /* That all of them are empty is how PyTorch saves a model that was traced with fake tensors. */
    if (empty && !whole)
        FXL_TRY(fxl_note(f, "weight", "no weight has data: PyTorch loads %u of them as zeros", empty));
    if (meta) FXL_TRY(fxl_note(f, "weight", "%u weights have no data, and load as meta tensors", meta));
    return !opaque || fxl_note(f, "weight", "%u weights are objects that only PyTorch can interpret", opaque);
}

bool fxl_check_weights(fxl_findings *f) {
    fxl_task *task = &f->job->task;
    const fxl_model *model = f->job->model;
    const fxl_zip_entry *inputs;
    fxl_weights weights;
    if (model->layout == FXL_ARCHIVE_NONE) return true;
    FXL_TRY(fxl_part_find(task, model, f->program, FXL_PART_SAMPLE_INPUTS, &inputs));
    if (!inputs && model->layout != FXL_ARCHIVE_FLAT)
        FXL_TRY(fxl_problem(
            f, "archive", "the entry of the sample inputs is missing, and PyTorch needs it, if only empty"));
    if (fxl_weights_index(task, model, f->program, &weights)) return check_each(f, &weights);
    fxl_error cause = *task->error;
    return fxl_recover(task) && fxl_problem(f, "weight", "%s", cause.message);
}
