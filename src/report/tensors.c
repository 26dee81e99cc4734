/* The report "tensors" lists a program's weights without reading them, and "tensor" reads one. */
#include <math.h>

#include "ir/elements.h"
#include "read/weights.h"
#include "report/describe.h"

enum {
    DEFAULT_LIMIT = 256,
    LARGEST_LIMIT = 65536,
    DEFAULT_BINS = 40,
    LARGEST_BINS = 4096,
    BATCH = 1024,
    READS_IN_A_STEP = 4
};

static void describe_weight(fxl_describer *to, const fxl_weight *weight) {
    uint64_t count;
    fxl_describe_value(to, &(fxl_value){weight->name,
                                        .kind = weight->tensor ? FXL_VALUE_TENSOR : FXL_VALUE_UNDESCRIBED,
                                        .tensor = weight->tensor});
    fxl_json_chars(fxl_json_key(&to->json, "kind"), fxl_spec_kind_name(weight->role));
    fxl_json_chars(fxl_json_key(&to->json, "data"), fxl_weight_data_name(weight->data));
    if (!weight->tensor || !fxl_tensor_bytes(weight->tensor, &count)) return;
    fxl_json_int(fxl_json_key(&to->json, "bytes"), (int64_t)count);
    fxl_tensor_element_count(weight->tensor, &count);
    fxl_json_int(fxl_json_key(&to->json, "elements"), (int64_t)count);
}

static bool list_tensors(fxl_job *job) {
    const fxl_program *program;
    fxl_weights weights;
    fxl_name *first_on;
    FXL_TRY(program = fxl_model_chosen_program(&job->task, job->model));
    FXL_TRY(fxl_weights_index(&job->task, job->model, program, &weights));
    FXL_TRY(first_on = FXL_NEW(&job->task.scratch, fxl_name, weights.storages.count));
    fxl_describer to = fxl_describer_for(job);
    fxl_json_open(&to.json, '{');
    fxl_json_open(fxl_json_key(&to.json, "tensors"), '[');
    for (uint32_t i = 0; i < weights.list.count; i++) {
        const fxl_weight *weight = &weights.list.items[i];
        const fxl_arg *input =
            weight->spec == FXL_NONE ? nullptr : &program->input_specs.items[weight->spec].arg;
        fxl_json_open(&to.json, '{');
        describe_weight(&to, weight);
        if (input && input->kind == FXL_ARG_VALUE) {
            fxl_json_int(fxl_json_key(&to.json, "node"),
                         program->graphs.items[0].values.items[input->value].producer);
        }
        if (weight->storage && weight->data != FXL_DATA_OPAQUE) {
            fxl_name *first = &first_on[weight->storage->index];
            if (*first) fxl_json_name(fxl_json_key(&to.json, "shares"), *first);
            if (!*first) *first = weight->name;
        }
        fxl_json_close(&to.json, '}');
    }
    fxl_json_close(&to.json, ']');
    fxl_json_close(&to.json, '}');
    return true;
}

/* The first pass finds the range of the finite elements, which the second needs for its bins. */
typedef struct survey {
    const fxl_weight *weight;
    fxl_tensor_reader reader;
    int64_t offset, limit, bins;
    bool summarizes, is_second_pass;
    uint64_t seen;
    fxl_out values;
    uint64_t finite, nans, infinities, zeros;
    double min, max, mean, variance; /* The last in units of `scale`, so that no square overflows. */
    double scale;
    uint64_t *counts;
} survey;

static void note_range(survey *so_far, const double *numbers, size_t count) {
    double low = so_far->min, high = so_far->max, sum = 0;
    uint64_t finite = 0, zeros = 0;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i];
        if (!(fabs(number) < INFINITY)) {
            ++*(isnan(number) ? &so_far->nans : &so_far->infinities);
            continue;
        }
        low = number < low ? number : low;
        high = number > high ? number : high;
        sum += number / BATCH;
        zeros += number == 0;
        finite++;
    }
    if (!finite) return;
    so_far->min = low;
    so_far->max = high;
    so_far->zeros += zeros;
    so_far->finite += finite;
    double share = (double)finite / (double)so_far->finite;
    so_far->mean = so_far->mean * (1 - share) + sum / (double)finite * BATCH * share;
}

static void note_spread(survey *so_far, const double *numbers, size_t count) {
    double unit = 1 / so_far->scale, low = so_far->min * unit, mean = so_far->mean * unit, squares = 0;
    double width = so_far->max * unit - low, density = width > 0 ? (double)so_far->bins / width : 0;
    for (size_t i = 0; i < count; i++) {
        double number = numbers[i] * unit;
        if (!(fabs(number) < INFINITY)) continue;
        double bin = (number - low) * density;
        so_far->counts[bin < (double)so_far->bins ? (bin > 0 ? (uint32_t)bin : 0)
                                                  : (uint32_t)so_far->bins - 1]++;
        squares += (number - mean) * (number - mean);
    }
    so_far->variance += squares / (double)so_far->finite;
}

static void take_elements(survey *so_far, fxl_text elements) {
    int32_t dtype = so_far->weight->tensor->dtype;
    size_t size = fxl_dtype_describe(dtype)->bytes, count = elements.length / size;
    uint64_t first = (uint64_t)so_far->offset,
             end = so_far->is_second_pass ? 0 : first + (uint64_t)so_far->limit;
    for (uint64_t i = first > so_far->seen ? first : so_far->seen; i < end && i < so_far->seen + count; i++) {
        fxl_out_chars(&so_far->values, i == first ? "\"" : ", \"");
        fxl_print_element(&so_far->values, dtype, elements.data + (size_t)(i - so_far->seen) * size);
        fxl_out_char(&so_far->values, '"');
    }
    so_far->seen += count;
    for (size_t done = 0; so_far->summarizes && done < count; done += BATCH) {
        double numbers[BATCH];
        size_t batch = count - done < BATCH ? count - done : BATCH;
        fxl_elements_to_doubles(dtype, elements.data + done * size, batch, numbers);
        (so_far->is_second_pass ? note_spread : note_range)(so_far, numbers, batch);
    }
}

static void write_statistic(fxl_json_writer *json, const survey *found, const char *key, double value) {
    if (found->finite) fxl_json_float(fxl_json_key(json, key), value);
    if (!found->finite) fxl_json_null(fxl_json_key(json, key));
}

static void write_summary(fxl_json_writer *json, const survey *found) {
    write_statistic(json, found, "min", found->min);
    write_statistic(json, found, "max", found->max);
    write_statistic(json, found, "mean", found->mean);
    write_statistic(json, found, "std", sqrt(found->variance) * found->scale);
    fxl_json_int(fxl_json_key(json, "nans"), (int64_t)found->nans);
    fxl_json_int(fxl_json_key(json, "infinities"), (int64_t)found->infinities);
    fxl_json_int(fxl_json_key(json, "zeros"), (int64_t)found->zeros);
    fxl_json_key(json, "histogram");
    if (!found->finite) {
        fxl_json_null(json);
        return;
    }
    fxl_json_open(json, '{');
    write_statistic(json, found, "low", found->min);
    write_statistic(json, found, "high", found->max);
    fxl_json_open(fxl_json_key(json, "counts"), '[');
    for (int64_t i = 0; i < found->bins; i++) fxl_json_int(json, (int64_t)found->counts[i]);
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
}

static bool write_tensor(fxl_job *job, survey *found) {
    fxl_describer to = fxl_describer_for(job);
    fxl_json_open(&to.json, '{');
    describe_weight(&to, found->weight);
    fxl_json_int(fxl_json_key(&to.json, "offset"), found->offset);
    fxl_json_open(fxl_json_key(&to.json, "values"), '[');
    fxl_out_text(&job->out, fxl_out_contents(&found->values));
    fxl_json_close(&to.json, ']');
    if (found->summarizes) write_summary(&to.json, found);
    fxl_json_close(&to.json, '}');
    return fxl_out_flush(&job->task, &found->values);
}

static bool read_tensor(fxl_job *job) {
    survey *so_far = job->state;
    for (int reads = 0; so_far->reader.remaining && reads < READS_IN_A_STEP; reads++) {
        fxl_text elements;
        FXL_TRY(fxl_tensor_reader_next(&job->task, &so_far->reader, &elements));
        take_elements(so_far, elements);
        job->done += elements.length;
    }
    if (!so_far->reader.remaining && so_far->finite && !so_far->is_second_pass) {
        so_far->is_second_pass = true;
        so_far->scale = ldexp(1, ilogb(fmax(fmax(-so_far->min, so_far->max), 0x1p-1000)));
        FXL_TRY(fxl_read_weight(&job->task, &so_far->reader, so_far->weight));
    }
    bool has_page = !so_far->summarizes && so_far->seen >= (uint64_t)(so_far->offset + so_far->limit);
    if (!so_far->reader.remaining || has_page) return write_tensor(job, so_far);
    job->step = read_tensor;
    return true;
}

static bool open_tensor(fxl_job *job) {
    fxl_task *task = &job->task;
    const char *name = fxl_option_text(task, "name");
    const fxl_program *program;
    fxl_weights weights;
    survey *made;
    if (!name) return fxl_fail(task, FXL_BAD_REQUEST, "the report 'tensor' needs a name");
    FXL_TRY((program = fxl_model_chosen_program(task, job->model)) &&
            fxl_weights_index(task, job->model, program, &weights));
    FXL_TRY(job->state = made = FXL_NEW(&task->scratch, survey, 1));
    *made = (survey){fxl_weights_find(&weights, fxl_find_name(job->model->strings, fxl_text_of(name))),
                     .limit = DEFAULT_LIMIT,
                     .bins = DEFAULT_BINS,
                     .summarizes = !fxl_option_text(task, "summary") || fxl_option_flag(task, "summary"),
                     .values = fxl_out_to_memory(&task->scratch),
                     .min = INFINITY,
                     .max = -INFINITY};
    if (!made->weight) return fxl_fail(task, FXL_BAD_REQUEST, "no weight is called '%.200s'", name);
    FXL_TRY(fxl_option_int(task, "offset", 0, INT64_MAX / 2, &made->offset) &&
            fxl_option_int(task, "limit", 0, LARGEST_LIMIT, &made->limit) &&
            fxl_option_int(task, "bins", 1, LARGEST_BINS, &made->bins));
    FXL_TRY((made->counts = FXL_NEW(&task->scratch, uint64_t, (size_t)made->bins)) &&
            fxl_read_weight(task, &made->reader, made->weight));
    job->total = made->reader.remaining * (made->summarizes ? 2 : 1);
    job->step = read_tensor;
    return true;
}

const fxl_reporter fxl_tensors_report = {"tensors", "program", list_tensors};
const fxl_reporter fxl_tensor_report = {"tensor", "program name offset limit bins summary", open_tensor};
