#include "report/digests.h"

enum { BYTES_IN_A_STEP = 4 << 20, LEAST_BYTES_OF_A_READ = 64 << 10 };

static bool has_lifted_constants(const fxl_program *program) {
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        uint8_t kind = program->input_specs.items[i].kind;
        if (kind == FXL_SPEC_TENSOR_CONSTANT || kind == FXL_SPEC_CUSTOM_OBJ) return true;
    }
    return false;
}

static bool is_wanted(const fxl_task *task, const fxl_weight *weight) {
    return weight->spec != FXL_NONE && (fxl_weight_is_constant(weight) || fxl_option_flag(task, "weights"));
}

static bool make_index(fxl_job *job, const fxl_model *model, const fxl_program *program, fxl_digests *d) {
    fxl_task *task = &job->task;
    if (fxl_option_flag(task, "weights") || has_lifted_constants(program))
        FXL_TRY(fxl_weights_index(task, model, program, &d->weights));
    FXL_TRY(d->of_weight = FXL_NEW(&task->scratch, fxl_text, d->weights.list.count));
    FXL_TRY(d->of_pickle = FXL_NEW(&task->scratch, fxl_text, d->weights.storages.count));
    for (uint32_t i = 0; i < d->weights.list.count; i++) {
        const fxl_weight *weight = &d->weights.list.items[i];
        uint64_t bytes;
        if (is_wanted(task, weight) && weight->data == FXL_DATA_WHOLE &&
            fxl_tensor_bytes(weight->tensor, &bytes))
            job->total += bytes;
    }
    return d->is_indexed = true;
}

static bool begin_weight(fxl_task *task, fxl_digests *d, const fxl_weight *weight) {
    if (!is_wanted(task, weight)) return true;
    if (weight->data == FXL_DATA_ABSENT && fxl_weight_is_constant(weight)) {
        fxl_notice(task, "the file holds no data for the constant '%.200s', so only its name and shape count",
                   fxl_name_chars(weight->name));
        return true;
    }
    bool is_pickle = weight->data == FXL_DATA_OPAQUE && weight->storage;
    if (is_pickle && (d->of_weight[d->next] = d->of_pickle[weight->storage->index]).length) return true;
    FXL_TRY(is_pickle ? fxl_read_storage(task, &d->reader, weight->storage)
                      : fxl_weight_require_data(task, weight) && fxl_read_weight(task, &d->reader, weight));
    d->sha = fxl_sha256_start();
    return d->is_reading = true;
}

static bool end_weight(fxl_task *task, fxl_digests *d, const fxl_weight *weight) {
    char *hex;
    FXL_TRY(hex = FXL_NEW(&task->scratch, char, FXL_SHA256_HEX_LENGTH));
    d->of_weight[d->next] = fxl_sha256_finish(&d->sha, hex);
    if (weight->data == FXL_DATA_OPAQUE) d->of_pickle[weight->storage->index] = d->of_weight[d->next];
    d->is_reading = false;
    return true;
}

bool fxl_digests_step(fxl_job *job, const fxl_model *model, const fxl_program *program, fxl_digests *d,
                      bool *finished) {
    fxl_task *task = &job->task;
    FXL_TRY(d->is_indexed || make_index(job, model, program, d));
    for (size_t read = 0; read < BYTES_IN_A_STEP && d->next < d->weights.list.count;) {
        const fxl_weight *weight = &d->weights.list.items[d->next];
        FXL_TRY(d->is_reading || begin_weight(task, d, weight));
        if (d->is_reading && d->reader.remaining) {
            fxl_text elements;
            FXL_TRY(fxl_tensor_reader_next(task, &d->reader, &elements));
            fxl_sha256_add(&d->sha, elements);
            job->done += elements.length;
            read += elements.length + LEAST_BYTES_OF_A_READ;
            continue;
        }
        FXL_TRY(!d->is_reading || end_weight(task, d, weight));
        d->next++;
    }
    *finished = d->next == d->weights.list.count;
    return true;
}
