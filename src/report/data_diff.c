#include "report/data_diff.h"

#include <math.h>

#include "ir/elements.h"

enum { READS_IN_A_STEP = 16, BATCH = 512 };

typedef struct pair {
    const fxl_weight *sides[2];
} pair;

typedef struct fxl_data_comparer {
    fxl_weights weights[2];
    FXL_VEC(pair) pairs;
    uint32_t next;
    bool is_reading;
    fxl_tensor_reader readers[2];
    fxl_text unread[2];
    fxl_data_difference current;
} comparer;

static bool is_wanted(const fxl_task *task, uint8_t kind) {
    return kind == FXL_SPEC_TENSOR_CONSTANT || kind == FXL_SPEC_CUSTOM_OBJ ||
           ((kind == FXL_SPEC_PARAMETER || kind == FXL_SPEC_BUFFER) && fxl_option_flag(task, "weights"));
}

/* A pair whose dtypes or shapes differ is reported as that. */
static bool add_pair(fxl_job *job, comparer *c, pair p) {
    uint64_t bytes[2] = {0, 0};
    bool is_constant = p.sides[1]->role >= FXL_SPEC_TENSOR_CONSTANT;
    for (int s = 0; s < 2; s++) {
        const fxl_weight *weight = p.sides[s];
        if (is_constant && weight->data == FXL_DATA_ABSENT) {
            fxl_notice(&job->task,
                       "the data of the constant '%.200s' was not compared: a file does not hold it",
                       fxl_name_chars(weight->name));
            return true;
        }
        if (weight->data == FXL_DATA_OPAQUE && weight->storage) continue;
        FXL_TRY(fxl_weight_require_data(&job->task, weight));
        fxl_tensor_bytes(weight->tensor, &bytes[s]);
    }
    if (p.sides[0]->data != p.sides[1]->data) return FXL_PUSH(&job->task.scratch, &c->pairs, p);
    if (bytes[0] != bytes[1] || (bytes[0] && p.sides[0]->tensor->dtype != p.sides[1]->tensor->dtype))
        return true;
    job->total += bytes[0];
    return FXL_PUSH(&job->task.scratch, &c->pairs, p);
}

static const fxl_spec *spec_at(const fxl_diff_side *side, uint32_t node) {
    const fxl_specs *specs = &side->program->input_specs;
    return node < specs->count && side->program->graphs.items->nodes.items[node].op == FXL_OP_PLACEHOLDER
               ? &specs->items[node]
               : nullptr;
}

static bool find_pairs(fxl_job *job, const fxl_model *const models[2], const fxl_program *const programs[2],
                       const fxl_diff *diff, comparer *c) {
    bool is_indexed = false;
    for (uint32_t i = 0; i < diff->sides[0].program->input_specs.count; i++) {
        const fxl_spec *specs[2] = {spec_at(&diff->sides[0], i),
                                    spec_at(&diff->sides[1], diff->sides[0].graphs->partners[i])};
        if (!specs[0] || !specs[1] || !is_wanted(&job->task, specs[0]->kind) ||
            !is_wanted(&job->task, specs[1]->kind))
            continue;
        pair p;
        for (int s = 0; s < 2; s++) {
            FXL_TRY(is_indexed || fxl_weights_index(&job->task, models[s], programs[s], &c->weights[s]));
            p.sides[s] = fxl_weights_find(&c->weights[s], specs[s]->target);
        }
        is_indexed = true;
        FXL_TRY(!p.sides[0] || !p.sides[1] || add_pair(job, c, p));
    }
    return true;
}

static void measure(comparer *c, int32_t dtype, size_t length) {
    size_t size = fxl_dtype_describe(dtype)->bytes;
    double numbers[2][BATCH];
    for (size_t start = 0, count; start < length / size; start += count) {
        count = length / size - start < BATCH ? length / size - start : BATCH;
        const char *before = c->unread[0].data + start * size, *after = c->unread[1].data + start * size;
        fxl_elements_to_doubles(dtype, before, count, numbers[0]);
        fxl_elements_to_doubles(dtype, after, count, numbers[1]);
        for (size_t i = 0; i < count; i++) {
            if (memcmp(before + i * size, after + i * size, size) == 0) continue;
            double gap = fabs(numbers[0][i] - numbers[1][i]);
            c->current.differing++;
            if (gap > c->current.largest || isnan(gap)) c->current.largest = gap;
        }
    }
}

static bool begin_pair(fxl_task *task, comparer *c, pair p) {
    c->current = (fxl_data_difference){p.sides[1]};
    c->unread[0].length = c->unread[1].length = 0;
    for (int s = 0; s < 2; s++) {
        const fxl_weight *weight = p.sides[s];
        FXL_TRY(weight->data == FXL_DATA_OPAQUE ? fxl_read_storage(task, &c->readers[s], weight->storage)
                                                : fxl_read_weight(task, &c->readers[s], weight));
    }
    if (p.sides[0]->data == FXL_DATA_WHOLE && p.sides[1]->data == FXL_DATA_WHOLE)
        fxl_tensor_element_count(p.sides[1]->tensor, &c->current.elements);
    return c->is_reading = true;
}

static bool compare_some(fxl_job *job, fxl_data_diff *data) {
    comparer *c = data->comparer;
    pair p = c->pairs.items[c->next];
    FXL_TRY(c->is_reading || begin_pair(&job->task, c, p));
    bool differs =
        c->readers[0].remaining + c->unread[0].length != c->readers[1].remaining + c->unread[1].length;
    for (int s = 0; !differs && s < 2; s++) {
        if (!c->unread[s].length && c->readers[s].remaining)
            FXL_TRY(fxl_tensor_reader_next(&job->task, &c->readers[s], &c->unread[s]));
    }
    size_t length = c->unread[0].length < c->unread[1].length ? c->unread[0].length : c->unread[1].length;
    if (length && memcmp(c->unread[0].data, c->unread[1].data, length) != 0) {
        if (c->current.elements) measure(c, p.sides[1]->tensor->dtype, length);
        differs = !c->current.elements;
    }
    for (int s = 0; length && s < 2; s++) c->unread[s] = fxl_text_from(c->unread[s], length);
    job->done += length;
    if (!differs && (c->readers[0].remaining || c->unread[0].length)) return true;
    c->is_reading = false;
    c->next++;
    return !(differs || c->current.differing) || FXL_PUSH(&job->task.scratch, &data->found, c->current);
}

bool fxl_data_diff_step(fxl_job *job, const fxl_model *const models[2], const fxl_program *const programs[2],
                        const fxl_diff *diff, fxl_data_diff *data, bool *finished) {
    comparer *c = data->comparer;
    FXL_TRY(c ||
            ((c = FXL_NEW(&job->task.scratch, comparer, 1)) && find_pairs(job, models, programs, diff, c)));
    data->comparer = c;
    for (int read = 0; read < READS_IN_A_STEP && c->next < c->pairs.count; read++)
        FXL_TRY(compare_some(job, data));
    *finished = c->next == c->pairs.count;
    return true;
}
