#include "read/torch_save.h"

#include "ir/constants.h"
#include "read/export_json.h"

enum { LARGEST_RANK = 1024 };

static const char *const storage_classes[] = {
    [FXL_DTYPE_UINT8] = "ByteStorage",
    [FXL_DTYPE_INT8] = "CharStorage",
    [FXL_DTYPE_INT16] = "ShortStorage",
    [FXL_DTYPE_INT32] = "IntStorage",
    [FXL_DTYPE_INT64] = "LongStorage",
    [FXL_DTYPE_FLOAT16] = "HalfStorage",
    [FXL_DTYPE_FLOAT32] = "FloatStorage",
    [FXL_DTYPE_FLOAT64] = "DoubleStorage",
    [FXL_DTYPE_COMPLEX64] = "ComplexFloatStorage",
    [FXL_DTYPE_COMPLEX128] = "ComplexDoubleStorage",
    [FXL_DTYPE_BOOL] = "BoolStorage",
    [FXL_DTYPE_BFLOAT16] = "BFloat16Storage",
};

const char *fxl_storage_class(int32_t dtype) {
    return dtype >= 0 && (size_t)dtype < FXL_COUNT_OF(storage_classes) ? storage_classes[dtype] : nullptr;
}

bool fxl_require_little_endian(fxl_task *task, const fxl_zip *archive, fxl_text root) {
    const fxl_zip_entry *record = fxl_zip_find(archive, root, "byteorder");
    if (!record || record->size != FXL_TEXT("big").length) return true;
    return fxl_fail(task, FXL_REFUSED, "the weights were saved on a big-endian machine");
}

static bool read_pickle(fxl_task *task, const fxl_storage *file, fxl_torch_save *saved) {
    fxl_arena *arena = &task->scratch;
    fxl_input input;
    fxl_text bytes;
    fxl_zip *archive;
    if (file->entry->method == FXL_ZIP_STORED) {
        FXL_TRY(fxl_zip_locate(task, file->archive, file->entry, &input));
    } else {
        FXL_TRY(fxl_zip_load(task, arena, file->archive, file->entry, &bytes));
        input = fxl_input_of(fxl_memory_source(bytes.data, bytes.length));
    }
    FXL_TRY((archive = FXL_NEW(arena, fxl_zip, 1)) && fxl_zip_open(task, arena, &input, archive));
    fxl_text first = archive->entries.count ? archive->entries.items[0].name : FXL_TEXT("");
    size_t slash = fxl_text_find(first, FXL_TEXT("/"));
    *saved = (fxl_torch_save){.archive = archive, .root = {first.data, slash < first.length ? slash + 1 : 0}};
    saved->pickle_entry = fxl_zip_find(archive, saved->root, "data.pkl");
    if (!saved->pickle_entry) return fxl_fail(task, FXL_MALFORMED, "it has no data.pkl");
    return fxl_require_little_endian(task, archive, saved->root) &&
           fxl_zip_load(task, arena, archive, saved->pickle_entry, &bytes) &&
           fxl_pickle_decode(task, arena, bytes, &saved->pickle);
}

bool fxl_torch_save_open(fxl_task *task, const fxl_storage *file, fxl_torch_save *saved) {
    return read_pickle(task, file, saved) || fxl_fail_at(task, "%.*s", FXL_QUOTE(file->entry->name));
}

fxl_pickled fxl_storage_id(fxl_pickled object) {
    fxl_pickled id = fxl_pickle_is(object, FXL_PICKLE_PERSISTENT) ? fxl_pickle_item(object, 0) : nullptr;
    return fxl_text_is(fxl_pickle_string(fxl_pickle_item(id, FXL_ID_TAG)), "storage") ? id : nullptr;
}

/* `float32` of torch.float32, and `FloatStorage` of torch.FloatStorage. */
static fxl_text name_in_torch(fxl_pickled global) {
    bool is_torchs = fxl_pickle_is(global, FXL_PICKLE_GLOBAL) && fxl_text_starts_with(global->text, "torch.");
    return is_torchs ? fxl_text_from(global->text, strlen("torch.")) : FXL_TEXT("");
}

static int32_t dtype_of(fxl_pickled global) {
    fxl_text name = name_in_torch(global);
    for (int32_t dtype = 0; dtype < (int32_t)FXL_COUNT_OF(storage_classes); dtype++) {
        if (storage_classes[dtype] && fxl_text_is(name, storage_classes[dtype])) return dtype;
    }
    const fxl_dtype_info *named = fxl_dtype_find(name);
    return named && named->dtype < FXL_DTYPE_FIRST_OUTSIDE_SCHEMA ? named->dtype : FXL_DTYPE_UNKNOWN;
}

static bool is_true(fxl_pickled flag) { return fxl_pickle_is(flag, FXL_PICKLE_BOOL) && flag->integer; }

static bool get_numbers(fxl_pickled tuple, uint32_t count, int64_t *numbers) {
    if (fxl_pickle_is_call(tuple, "torch.Size")) tuple = fxl_pickle_arg(tuple, 0);
    FXL_TRY(fxl_pickle_is(tuple, FXL_PICKLE_TUPLE) && tuple->items.count == count);
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(fxl_pickle_is(tuple->items.items[i], FXL_PICKLE_INT));
        numbers[i] = tuple->items.items[i]->integer;
    }
    return true;
}

typedef struct pickled_tensor {
    fxl_pickled dtype, offset, sizes, strides;
    bool requires_grad;
    fxl_text device;
} pickled_tensor;

/* Leaves `*result` NULL when the parts are not those of a tensor. */
static bool make_tensor(fxl_task *task, const fxl_model *model, const pickled_tensor *parts,
                        const fxl_tensor_meta **result) {
    int64_t sizes[LARGEST_RANK], strides[LARGEST_RANK];
    int32_t dtype = dtype_of(parts->dtype);
    uint32_t rank = fxl_pickle_count(parts->strides);
    fxl_tensor_meta *tensor;
    fxl_device device;
    if (!dtype || rank > LARGEST_RANK || !get_numbers(parts->sizes, rank, sizes) ||
        !get_numbers(parts->strides, rank, strides) ||
        (parts->offset && !fxl_pickle_is(parts->offset, FXL_PICKLE_INT))) {
        return true;
    }
    FXL_TRY(fxl_device_of_text(model->strings, parts->device, &device));
    if (!device.type) return true;
    FXL_TRY(*result = tensor = fxl_tensor_make(&task->scratch, dtype, rank, sizes, strides));
    tensor->storage_offset = fxl_sym_of_int(parts->offset ? parts->offset->integer : 0);
    tensor->requires_grad = parts->requires_grad;
    tensor->device = device;
    return true;
}

bool fxl_torch_save_storage(fxl_task *task, fxl_torch_save *saved, fxl_text key, fxl_weights *weights,
                            fxl_storage **storage) {
    fxl_text_slot *slot;
    FXL_TRY(slot = fxl_text_map_at(&task->scratch, &saved->storages, key));
    *storage = (fxl_storage *)slot->value;
    if (*storage) return true;
    const fxl_zip_entry *entry =
        saved->archive ? fxl_zip_find(saved->archive, saved->root, "data/%.*s", FXL_QUOTE(key)) : nullptr;
    if (entry) FXL_TRY(*storage = fxl_storage_of_entry(task, saved->archive, entry));
    if (!entry) FXL_TRY(*storage = FXL_NEW(&task->scratch, fxl_storage, 1));
    slot->value = *storage;
    return fxl_weights_add_storage(task, weights, *storage);
}

static bool read_weight_meta(void *weight, fxl_json value) {
    return fxl_read_tensor_meta_json(value, &(fxl_text_map){0}, &((fxl_weight *)weight)->tensor);
}

/* Its metadata is JSON in a bytes object, which protocol 2 spells as a call that encodes a string. */
static bool describe_fake_tensor(fxl_task *task, const fxl_model *model, fxl_pickled args,
                                 fxl_weight *weight) {
    fxl_pickled bytes = fxl_pickle_item(args, 0);
    fxl_text json =
        fxl_pickle_is(bytes, FXL_PICKLE_BYTES) ? bytes->text : fxl_pickle_string(fxl_pickle_arg(bytes, 0));
    fxl_name terminated;
    if (is_true(fxl_pickle_item(args, 1))) weight->role = FXL_SPEC_PARAMETER;
    weight->data = FXL_DATA_ABSENT;
    FXL_TRY(terminated = fxl_intern(model->strings, fxl_text_is_utf8(json) ? json : FXL_TEXT("")));
    return fxl_json_read(task, model->strings, fxl_name_text(terminated), read_weight_meta, weight) ||
           fxl_fail_at(task, "the fake tensor '%.200s'", weight->name->text);
}

static bool add_inline_storage(fxl_task *task, fxl_text elements, fxl_weights *weights, fxl_weight *weight) {
    fxl_storage storage = {.size = elements.length,
                           .bytes = fxl_input_of(fxl_memory_source(elements.data, elements.length))};
    return (weight->storage = fxl_arena_copy(&task->scratch, &storage, 1, sizeof storage)) &&
           fxl_weights_add_storage(task, weights, weight->storage);
}

bool fxl_torch_save_describe(fxl_task *task, const fxl_model *model, fxl_torch_save *saved,
                             fxl_pickled object, fxl_weights *weights, fxl_weight *weight) {
    weight->data = FXL_DATA_OPAQUE;
    fxl_text callee = fxl_pickle_callee(object);
    fxl_pickled parameter = nullptr;
    if (fxl_text_among(callee,
                       "torch._utils._rebuild_parameter torch._utils._rebuild_parameter_with_state")) {
        weight->role = FXL_SPEC_PARAMETER;
        parameter = object;
        object = fxl_pickle_arg(object, 0);
        callee = fxl_pickle_callee(object);
    }
    if (!callee.length) return true;
    fxl_pickled args = object->call->args;
    /* A plain tensor with Python attributes, which PyTorch's raw payloads do not keep either. */
    if (fxl_text_is(callee, "torch._tensor._rebuild_from_type_v2") &&
        fxl_pickle_is_global(fxl_pickle_item(args, 1), "torch.Tensor") &&
        fxl_pickle_is(fxl_pickle_item(args, 0), FXL_PICKLE_GLOBAL)) {
        callee = fxl_pickle_item(args, 0)->text;
        args = fxl_pickle_item(args, 2);
    }
    if (fxl_text_is(callee, "torch._export.serde.serialize._reconstruct_fake_tensor")) {
        return describe_fake_tensor(task, model, args, weight);
    }
    bool is_meta = fxl_text_is(callee, "torch._utils._rebuild_meta_tensor_no_storage");
    bool names_dtype = fxl_text_is(callee, "torch._utils._rebuild_tensor_v3");
    fxl_pickled id = fxl_storage_id(fxl_pickle_item(args, 0));
    fxl_text elements = {0};
    FXL_TRY(id || fxl_pickle_inline_storage(task, fxl_pickle_item(args, 0), &id, &elements));
    /* What follows the usual arguments marks a lazily conjugated or negated tensor. */
    bool is_plain = id && (names_dtype || fxl_text_is(callee, "torch._utils._rebuild_tensor_v2")) &&
                    !fxl_pickle_count(fxl_pickle_item(args, names_dtype ? 7 : 6));
    if (!is_meta && !is_plain) return true;
    uint32_t sizes_at = is_meta ? 1 : 2;
    pickled_tensor parts = {
        .dtype = is_plain && !names_dtype ? fxl_pickle_item(id, FXL_ID_CLASS)
                                          : fxl_pickle_item(args, is_meta ? 0 : 6),
        .offset = is_meta ? nullptr : fxl_pickle_item(args, 1),
        .sizes = fxl_pickle_item(args, sizes_at),
        .strides = fxl_pickle_item(args, sizes_at + 1),
        .requires_grad =
            is_true(parameter ? fxl_pickle_arg(parameter, 1) : fxl_pickle_item(args, sizes_at + 2)),
        .device = is_meta ? FXL_TEXT("meta") : fxl_pickle_string(fxl_pickle_item(id, FXL_ID_LOCATION))};
    FXL_TRY(make_tensor(task, model, &parts, &weight->tensor));
    if (!weight->tensor) return true;
    weight->data = is_meta ? FXL_DATA_ABSENT : FXL_DATA_WHOLE;
    if (is_meta || !weights) return true;
    if (elements.data) return add_inline_storage(task, elements, weights, weight);
    return fxl_torch_save_storage(task, saved, fxl_pickle_string(fxl_pickle_item(id, FXL_ID_KEY)), weights,
                                  &weight->storage);
}
