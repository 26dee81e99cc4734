#include "read/safetensors.h"

#include "codec/json.h"

/* The format's own limit. */
constexpr uint32_t LARGEST_HEADER = 100000000u;

static const char *const dtype_names[] = {[FXL_DTYPE_UINT8] = "U8",
                                          [FXL_DTYPE_INT8] = "I8",
                                          [FXL_DTYPE_INT16] = "I16",
                                          [FXL_DTYPE_INT32] = "I32",
                                          [FXL_DTYPE_INT64] = "I64",
                                          [FXL_DTYPE_FLOAT16] = "F16",
                                          [FXL_DTYPE_FLOAT32] = "F32",
                                          [FXL_DTYPE_FLOAT64] = "F64",
                                          [FXL_DTYPE_COMPLEX64] = "C64",
                                          [FXL_DTYPE_BOOL] = "BOOL",
                                          [FXL_DTYPE_BFLOAT16] = "BF16",
                                          [FXL_DTYPE_UINT16] = "U16",
                                          [FXL_DTYPE_FLOAT8_E4M3FN] = "F8_E4M3",
                                          [FXL_DTYPE_FLOAT8_E5M2] = "F8_E5M2",
                                          [FXL_DTYPE_FLOAT8_E8M0FNU] = "F8_E8M0",
                                          [FXL_DTYPE_UINT32] = "U32",
                                          [FXL_DTYPE_UINT64] = "U64"};

typedef FXL_VEC(int64_t) numbers;

typedef struct header_reader {
    fxl_task *task;
    fxl_input data;
    fxl_weights *tensors;
} header_reader;

const char *fxl_safetensors_dtype(int32_t dtype) {
    return (size_t)dtype < FXL_COUNT_OF(dtype_names) ? dtype_names[dtype] : nullptr;
}

static bool read_dtype(fxl_json value, int32_t *dtype) {
    fxl_name name;
    FXL_TRY(fxl_json_get_string(value, &name));
    for (*dtype = 0; *dtype < (int32_t)FXL_COUNT_OF(dtype_names); ++*dtype) {
        if (dtype_names[*dtype] && fxl_name_is(name, dtype_names[*dtype])) return true;
    }
    return fxl_fail(value.reader->task, FXL_REFUSED, "fxlens does not know the dtype %.40s", name->text);
}

static bool read_numbers(fxl_json value, numbers *list) {
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items)) {
        int64_t number;
        FXL_TRY(fxl_json_get_int(items.value, &number) &&
                FXL_PUSH(&value.reader->task->scratch, list, number));
    }
    return !items.failed;
}

static bool place(header_reader *header, fxl_weight *weight, const numbers *offsets) {
    fxl_task *task = header->task;
    uint64_t bytes;
    if (offsets->count != 2 || !fxl_tensor_bytes(weight->tensor, &bytes) || offsets->items[0] < 0 ||
        (uint64_t)offsets->items[0] + bytes != (uint64_t)offsets->items[1]) {
        return fxl_fail(task, FXL_MALFORMED, "its dtype, shape and data_offsets do not agree");
    }
    if ((uint64_t)offsets->items[1] > header->data.size)
        return fxl_fail(task, FXL_MALFORMED, "truncated: the file ends before its data does");
    fxl_storage storage = {
        .size = bytes,
        .bytes = {header->data.source, header->data.start + (uint64_t)offsets->items[0], bytes}};
    FXL_TRY(weight->storage = fxl_arena_copy(&task->scratch, &storage, 1, sizeof storage));
    return fxl_weights_add_storage(task, header->tensors, weight->storage);
}

static bool read_tensor(header_reader *header, const fxl_json_items *tensors) {
    fxl_arena *scratch = &header->task->scratch;
    fxl_weight weight = {.listed = true, .spec = FXL_NONE};
    numbers shape = {0}, offsets = {0};
    int32_t dtype = FXL_DTYPE_UNKNOWN;
    fxl_json_items members;
    FXL_TRY(fxl_json_get_key(tensors, &weight.name) &&
            fxl_json_enter(tensors->value, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        bool read = fxl_text_is(members.key, "dtype")          ? read_dtype(members.value, &dtype)
                    : fxl_text_is(members.key, "shape")        ? read_numbers(members.value, &shape)
                    : fxl_text_is(members.key, "data_offsets") ? read_numbers(members.value, &offsets)
                                                               : fxl_json_copy(members.value, nullptr);
        if (!read) return fxl_json_fail_in(&members);
    }
    FXL_TRY(!members.failed &&
            (weight.tensor = fxl_tensor_make(scratch, dtype, shape.count, shape.items, nullptr)));
    if (fxl_weights_find(header->tensors, weight.name))
        return fxl_fail(header->task, FXL_MALFORMED, "the name is there twice");
    FXL_TRY(place(header, &weight, &offsets));
    FXL_TRY(fxl_map_put(scratch, &header->tensors->by_name, weight.name->id, header->tensors->list.count));
    return FXL_PUSH(scratch, &header->tensors->list, weight);
}

static bool read_header(void *header, fxl_json value) {
    fxl_json_items tensors;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_OBJECT, &tensors));
    while (fxl_json_next(&tensors)) {
        bool read = fxl_text_is(tensors.key, FXL_SAFETENSORS_METADATA) ? fxl_json_copy(tensors.value, nullptr)
                                                                       : read_tensor(header, &tensors);
        if (!read) return fxl_json_fail_in(&tensors);
    }
    return !tensors.failed;
}

bool fxl_read_safetensors(fxl_task *task, fxl_strings *strings, fxl_input input, fxl_weights *tensors) {
    uint64_t length = UINT64_MAX;
    fxl_text text;
    *tensors = (fxl_weights){0};
    if (input.size >= sizeof length) FXL_TRY(fxl_input_read(task, &input, 0, &length, sizeof length));
    if (length > LARGEST_HEADER)
        return fxl_fail(task, FXL_UNRECOGNIZED, "the file of weights is no safetensors file");
    uint64_t start = sizeof length + length;
    header_reader header = {task, {input.source, input.start + start, input.size - start}, tensors};
    bool read = fxl_input_load(task, &task->scratch, &input, sizeof length, length, &text) &&
                fxl_json_read(task, strings, text, read_header, &header);
    return read || fxl_fail_at(task, "the safetensors file");
}
