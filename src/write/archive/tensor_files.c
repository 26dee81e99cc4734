/* The formats "safetensors" and "npz": each weight's elements in row-major order, under its state-dict name.
 */
#include <fnmatch.h>

#include "base/sort.h"
#include "codec/zip_writer.h"
#include "read/safetensors.h"
#include "write/archive/package.h"
#include "write/writer.h"

enum { SAFETENSORS_ALIGNMENT = 8, NPY_ALIGNMENT = 64, NPY_PREAMBLE = 10, NUMPY_LARGEST_RANK = 64 };

static const char *const numpy_dtypes[] = {
    [FXL_DTYPE_UINT8] = "|u1",       [FXL_DTYPE_INT8] = "|i1",    [FXL_DTYPE_INT16] = "<i2",
    [FXL_DTYPE_INT32] = "<i4",       [FXL_DTYPE_INT64] = "<i8",   [FXL_DTYPE_FLOAT16] = "<f2",
    [FXL_DTYPE_FLOAT32] = "<f4",     [FXL_DTYPE_FLOAT64] = "<f8", [FXL_DTYPE_COMPLEX64] = "<c8",
    [FXL_DTYPE_COMPLEX128] = "<c16", [FXL_DTYPE_BOOL] = "|b1",    [FXL_DTYPE_UINT16] = "<u2",
    [FXL_DTYPE_UINT32] = "<u4",      [FXL_DTYPE_UINT64] = "<u8"};

static const char *numpy_dtype(int32_t dtype) {
    return (size_t)dtype < FXL_COUNT_OF(numpy_dtypes) ? numpy_dtypes[dtype] : nullptr;
}

typedef struct selection {
    fxl_task *task;
    const char *format;
    const char *(*dtype_name)(int32_t dtype);
    FXL_VEC(fxl_weight) weights;
    bool *matched; /* For each pattern. */
} selection;

static bool matches(const char *pattern, fxl_name name) {
    return fxl_name_is(name, pattern) || fnmatch(pattern, name->text, 0) == 0;
}

/* A pattern that starts with `!` leaves out what it matches. */
static bool is_wanted(selection *chosen, fxl_name name) {
    bool any_picks = false, picked = false, excluded = false;
    const char *pattern;
    for (size_t i = 0; (pattern = fxl_option_at(chosen->task, "tensor", i)); i++) {
        bool excludes = pattern[0] == '!', found = matches(pattern + excludes, name);
        chosen->matched[i] |= found || excludes;
        any_picks |= !excludes;
        picked |= found && !excludes;
        excluded |= found && excludes;
    }
    return !excluded && (picked || !any_picks);
}

static bool select_from(selection *chosen, const fxl_model *model, const fxl_program *program, bool qualify) {
    fxl_task *task = chosen->task;
    fxl_out name = fxl_out_to_memory(&task->scratch);
    fxl_weights weights;
    FXL_TRY(fxl_weights_index(task, model, program, &weights));
    for (uint32_t i = 0; i < weights.list.count; i++) {
        fxl_weight weight = weights.list.items[i];
        if (fxl_weights_find(&weights, weight.name) != &weights.list.items[i]) continue;
        if (qualify) {
            fxl_out_format(&name, "%s" FXL_PROGRAM_SEPARATOR "%s", fxl_name_chars(program->name),
                           weight.name->text);
            FXL_TRY(weight.name = fxl_out_intern(&name, model->strings));
        }
        if (is_wanted(chosen, weight.name)) FXL_TRY(FXL_PUSH(&task->scratch, &chosen->weights, weight));
    }
    return true;
}

static bool check_selection(selection *chosen) {
    fxl_task *task = chosen->task;
    const char *pattern;
    for (size_t i = 0; (pattern = fxl_option_at(task, "tensor", i)); i++) {
        if (!chosen->matched[i])
            return fxl_fail(task, FXL_BAD_REQUEST, "no weight's name matches '%.200s'", pattern);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < chosen->weights.count; i++) {
        const fxl_weight *weight = &chosen->weights.items[i];
        if (weight->role == FXL_SPEC_CUSTOM_OBJ) {
            fxl_notice(task, "left out '%.200s', which is a custom object and no tensor", weight->name->text);
            continue;
        }
        FXL_TRY(fxl_weight_require_data(task, weight));
        if (!chosen->dtype_name(weight->tensor->dtype)) {
            return fxl_fail(
                task, FXL_REFUSED,
                "weight '%.200s' is %s, which %s does not have; --tensor '!GLOB' leaves tensors out",
                weight->name->text, fxl_dtype_describe(weight->tensor->dtype)->name, chosen->format);
        }
        chosen->weights.items[kept++] = *weight;
    }
    chosen->weights.count = kept;
    return true;
}

static bool select_weights(fxl_job *job, selection *chosen) {
    const fxl_model *model = job->model;
    const fxl_program *program;
    bool takes_all = model->programs.count > 1 && !fxl_option_text(&job->task, "program");
    FXL_TRY(program = fxl_model_chosen_program(&job->task, model));
    FXL_TRY(chosen->matched = FXL_NEW(&job->task.scratch, bool, job->task.request.option_count));
    for (uint32_t i = 0; i < (takes_all ? model->programs.count : 1); i++)
        FXL_TRY(select_from(chosen, model, program + i, takes_all));
    if (!chosen->weights.count && program->form == FXL_FORM_FX) {
        return fxl_fail(&job->task, FXL_REFUSED, "this %s holds no data of weights", model->description);
    }
    FXL_TRY(check_selection(chosen));
    if (takes_all)
        fxl_notice(&job->task, "the file has %u programs, so each name starts with its program's",
                   model->programs.count);
    return true;
}

/* The format allows no padding, so this is what aligns each tensor for a reader that maps the file. */
static int widest_first(const void *left, const void *right, const void *) {
    return FXL_ORDER(fxl_dtype_describe(((const fxl_weight *)right)->tensor->dtype)->bytes,
                     fxl_dtype_describe(((const fxl_weight *)left)->tensor->dtype)->bytes);
}

static bool write_safetensors_header(const selection *chosen, fxl_out *header) {
    fxl_json_writer *json = &(fxl_json_writer){header, false};
    uint64_t offset = 0, bytes = 0;
    fxl_json_open(json, '{');
    fxl_json_raw(json, FXL_TEXT("\"" FXL_SAFETENSORS_METADATA "\": {\"format\": \"pt\"}"));
    for (uint32_t i = 0; i < chosen->weights.count; i++, offset += bytes) {
        const fxl_weight *weight = &chosen->weights.items[i];
        const fxl_syms *sizes = &weight->tensor->sizes;
        if (fxl_name_is(weight->name, FXL_SAFETENSORS_METADATA)) {
            return fxl_fail(chosen->task, FXL_REFUSED,
                            "safetensors keeps the name '" FXL_SAFETENSORS_METADATA "' for itself");
        }
        fxl_tensor_bytes(weight->tensor, &bytes);
        fxl_json_open(fxl_json_text_key(json, fxl_name_text(weight->name)), '{');
        fxl_json_chars(fxl_json_key(json, "dtype"), fxl_safetensors_dtype(weight->tensor->dtype));
        fxl_json_open(fxl_json_key(json, "shape"), '[');
        for (uint32_t axis = 0; axis < sizes->count; axis++)
            fxl_json_int(json, sizes->items[axis].number.integer);
        fxl_json_close(json, ']');
        fxl_json_open(fxl_json_key(json, "data_offsets"), '[');
        fxl_json_int(json, (int64_t)offset);
        fxl_json_int(json, (int64_t)(offset + bytes));
        fxl_json_close(json, ']');
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, '}');
    for (size_t padding = (0 - header->length) % SAFETENSORS_ALIGNMENT; padding--;) fxl_out_char(header, ' ');
    return true;
}

static bool write_safetensors(fxl_job *job) {
    fxl_arena *scratch = &job->task.scratch;
    selection chosen = {&job->task, "safetensors", fxl_safetensors_dtype};
    fxl_out header = fxl_out_to_memory(scratch), length = fxl_out_to_memory(scratch);
    fxl_plan *plan;
    FXL_TRY(select_weights(job, &chosen) && FXL_SORT(scratch, &chosen.weights, widest_first, nullptr));
    FXL_TRY(write_safetensors_header(&chosen, &header));
    fxl_out_little_endian(&length, header.length, sizeof(uint64_t));
    FXL_TRY((plan = fxl_plan_new(&job->task)) && fxl_plan_text(plan, &length) &&
            fxl_plan_text(plan, &header));
    for (uint32_t i = 0; i < chosen.weights.count; i++)
        FXL_TRY(fxl_plan_elements(plan, &chosen.weights.items[i]));
    return fxl_plan_run(plan, job);
}

/* Version 1.0 of NumPy's format: a magic string, and a Python dict that is padded to align the data. */
static bool plan_npy_header(fxl_plan *plan, const fxl_tensor_meta *tensor, fxl_out *preamble, fxl_out *dict) {
    fxl_out_chars(dict, "{'descr': '");
    fxl_out_chars(dict, numpy_dtype(tensor->dtype));
    fxl_out_chars(dict, "', 'fortran_order': False, 'shape': (");
    for (uint32_t axis = 0; axis < tensor->sizes.count; axis++) {
        fxl_out_int(dict, tensor->sizes.items[axis].number.integer);
        fxl_out_char(dict, ',');
    }
    fxl_out_chars(dict, ")}");
    for (size_t padding = (0 - (NPY_PREAMBLE + dict->length + 1)) % NPY_ALIGNMENT; padding--;)
        fxl_out_char(dict, ' ');
    fxl_out_char(dict, '\n');
    fxl_out_text(preamble, FXL_TEXT("\223NUMPY\1\0"));
    fxl_out_little_endian(preamble, dict->length, sizeof(uint16_t));
    return fxl_plan_text(plan, preamble) && fxl_plan_text(plan, dict);
}

/* A name becomes a path for whoever unpacks the zip, and Python's zipfile ends it at a NUL. */
static bool fits_zip(fxl_text name) {
    return !memchr(name.data, '\0', name.length) && !fxl_text_starts_with(name, "/") &&
           !fxl_text_contains(name, "../") && !fxl_text_contains(name, "..\\");
}

static bool write_npz(fxl_job *job) {
    selection chosen = {&job->task, "NumPy", numpy_dtype};
    fxl_out text = fxl_out_to_memory(&job->task.scratch), dict = fxl_out_to_memory(&job->task.scratch);
    fxl_plan *plan;
    FXL_TRY(select_weights(job, &chosen) && (plan = fxl_plan_new(&job->task)) && fxl_plan_open_zip(plan, ""));
    for (uint32_t i = 0; i < chosen.weights.count; i++) {
        const fxl_weight *weight = &chosen.weights.items[i];
        bool fits_rank = weight->tensor->sizes.count <= NUMPY_LARGEST_RANK;
        if (!fits_rank || !fits_zip(fxl_name_text(weight->name))) {
            return fxl_fail(&job->task, FXL_REFUSED, "weight '%.200s': %s", weight->name->text,
                            fits_rank ? "its name is no safe path in a zip" : "NumPy allows 64 dimensions");
        }
        fxl_out_name(&text, weight->name);
        fxl_out_chars(&text, ".npy");
        FXL_TRY(fxl_plan_entry(plan, &text) && plan_npy_header(plan, weight->tensor, &text, &dict) &&
                fxl_plan_elements(plan, weight));
    }
    return fxl_plan_close_zip(plan) && fxl_plan_run(plan, job);
}

const fxl_writer fxl_safetensors_format = {"safetensors",
                                           "safetensors",
                                           "application/octet-stream",
                                           "Weights, buffers and constants under their state-dict names",
                                           "tensor",
                                           write_safetensors};

const fxl_writer fxl_npz_format = {
    "npz", "npz", "application/zip", "Weights, buffers and constants as NumPy arrays", "tensor", write_npz};
