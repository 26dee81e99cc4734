/* What is known of a node's result: fake tensors, `tensor_meta` records and real tensors. */
#include "read/pickle/unpickler.h"
#include "read/torch_save.h"

/* The fields of a tensor, wherever its class keeps them. Any may be NULL. */
typedef struct tensor_fields {
    fxl_pickled dtype, device, layout, sizes, strides, offset, requires_grad;
} tensor_fields;

static bool read_size(fxl_unpickler *u, fxl_pickled object, fxl_sym *size) {
    fxl_value_kind kind;
    FXL_TRY(fxl_unpickle_sym(u, object, size, &kind));
    return kind == FXL_VALUE_SYM_INT || FXL_UNPICKLE_FAIL(u, "it is neither an integer nor a SymInt");
}

static bool read_sizes(fxl_unpickler *u, fxl_pickled object, fxl_syms *sizes) {
    object = fxl_pickle_unwrap(object);
    if (!fxl_pickle_is_sequence(object)) return FXL_UNPICKLE_FAIL(u, "it is no tuple of sizes");
    uint32_t count = object->items.count;
    FXL_TRY(fxl_unpickle_spend(u, count * sizeof(fxl_sym)) && FXL_RESERVE(&u->model->arena, sizes, count));
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(read_size(u, object->items.items[i], &sizes->items[sizes->count++]) ||
                FXL_WITHIN(&u->path, "[%u]", i));
    }
    return true;
}

static bool is_given(fxl_pickled field) { return field && field->kind != FXL_PICKLE_NONE; }

/* Entangle's from_text leaves a dtype as its name. */
static bool read_dtype(fxl_unpickler *u, fxl_pickled object, int32_t *dtype) {
    fxl_arg constant;
    FXL_TRY(fxl_unpickle_torch_constant(u, object, &constant));
    const fxl_dtype_info *named =
        fxl_pickle_is(object, FXL_PICKLE_STRING) ? fxl_dtype_find(object->text) : nullptr;
    if (constant.kind == FXL_ARG_DTYPE) *dtype = (int32_t)constant.integer;
    if (named) *dtype = named->dtype;
    return true;
}

static bool read_tensor(fxl_unpickler *u, tensor_fields fields, fxl_tensor_meta **result) {
    fxl_tensor_meta *tensor = *result = FXL_NEW(&u->model->arena, fxl_tensor_meta, 1);
    fxl_arg device, layout;
    FXL_TRY(tensor && fxl_unpickle_spend(u, sizeof *tensor) && read_dtype(u, fields.dtype, &tensor->dtype));
    FXL_TRY(fxl_unpickle_torch_constant(u, fields.device, &device) &&
            fxl_unpickle_torch_constant(u, fields.layout, &layout));
    tensor->device = device.kind == FXL_ARG_DEVICE ? device.device : (fxl_device){nullptr, -1};
    tensor->layout = layout.kind == FXL_ARG_LAYOUT ? (int32_t)layout.integer : FXL_LAYOUT_STRIDED;
    tensor->requires_grad =
        fxl_pickle_is(fields.requires_grad, FXL_PICKLE_BOOL) && fields.requires_grad->integer;
    tensor->storage_offset = fxl_sym_of_int(0);
    if (!is_given(fields.strides)) tensor->lacks |= FXL_TENSOR_LACKS_STRIDES;
    if (!is_given(fields.offset)) tensor->lacks |= FXL_TENSOR_LACKS_OFFSET;

    FXL_TRY(read_sizes(u, fields.sizes, &tensor->sizes) || FXL_WITHIN(&u->path, ".shape"));
    FXL_TRY(!is_given(fields.strides) || read_sizes(u, fields.strides, &tensor->strides) ||
            FXL_WITHIN(&u->path, ".stride"));
    if (is_given(fields.strides) && tensor->strides.count != tensor->sizes.count) {
        return FXL_UNPICKLE_FAIL(u, "it has %u sizes but %u strides", tensor->sizes.count,
                                 tensor->strides.count);
    }
    return !is_given(fields.offset) || read_size(u, fields.offset, &tensor->storage_offset) ||
           FXL_WITHIN(&u->path, ".storage_offset");
}

static bool read_fake_tensor(fxl_unpickler *u, fxl_pickled object, fxl_tensor_meta **tensor) {
    static const char *const names[] = {"dtype",  "device",         "layout",       "size",
                                        "stride", "storage_offset", "requires_grad"};
    fxl_pickled description = fxl_unpickle_attribute(u, fxl_pickle_arg(object, 0), "metadata"),
                found[FXL_COUNT_OF(names)];
    for (size_t i = 0; i < FXL_COUNT_OF(names); i++)
        found[i] = fxl_unpickle_attribute(u, description, names[i]);
    return read_tensor(
        u, (tensor_fields){found[0], found[1], found[2], found[3], found[4], found[5], found[6]}, tensor);
}

static bool read_tensor_record(fxl_unpickler *u, fxl_pickled record, fxl_tensor_meta **tensor) {
    tensor_fields fields = {.sizes = fxl_pickle_arg(record, 0),
                            .dtype = fxl_pickle_arg(record, 1),
                            .requires_grad = fxl_pickle_arg(record, 2),
                            .strides = fxl_pickle_arg(record, 3)};
    return read_tensor(u, fields, tensor);
}

/* Its storage may have to be decoded, so each is described once. */
static bool read_real_tensor(fxl_unpickler *u, fxl_pickled object, fxl_tensor_meta **tensor) {
    fxl_arena *arena = &u->model->arena;
    uint32_t place = fxl_map_get(&u->tensor_places, object->id);
    if (place < u->tensors.count) {
        *tensor = u->tensors.items[place];
        return true;
    }
    fxl_weight weight = {fxl_intern(u->model->strings, FXL_TEXT(""))};
    FXL_TRY(weight.name && fxl_torch_save_describe(u->task, u->model, nullptr, object, nullptr, &weight));
    if (weight.tensor) {
        FXL_TRY(fxl_unpickle_spend(u, weight.tensor->sizes.count * sizeof(fxl_sym)) &&
                (*tensor = fxl_arena_copy(arena, weight.tensor, 1, sizeof **tensor)) &&
                FXL_UNSHARE(arena, &(*tensor)->sizes) && FXL_UNSHARE(arena, &(*tensor)->strides));
    }
    return fxl_map_put(&u->task->scratch, &u->tensor_places, object->id, u->tensors.count) &&
           FXL_PUSH(&u->task->scratch, &u->tensors, *tensor);
}

static bool read_described(fxl_unpickler *u, fxl_pickled object, uint32_t depth, fxl_value *value);

static bool read_sequence(fxl_unpickler *u, fxl_pickled sequence, uint32_t depth, fxl_value *value) {
    uint32_t count = sequence->items.count;
    FXL_TRY(fxl_unpickle_spend(u, count * sizeof(fxl_value)));
    fxl_value *elements = FXL_NEW(&u->model->arena, fxl_value, count);
    FXL_TRY(elements);
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(read_described(u, sequence->items.items[i], depth + 1, &elements[i]) ||
                FXL_WITHIN(&u->path, "[%u]", i));
    }
    *value =
        (fxl_value){value->name, .kind = FXL_VALUE_SEQUENCE, .elements = elements, .element_count = count};
    return true;
}

static bool read_described(fxl_unpickler *u, fxl_pickled object, uint32_t depth, fxl_value *value) {
    FXL_TRY(fxl_unpickle_enter(u, depth));
    fxl_text callee = fxl_pickle_callee(object);
    fxl_tensor_meta *tensor = nullptr;
    if (fxl_text_is(callee, FXL_GRAPH_PICKLER "_TensorPickleData.unpickle")) {
        FXL_TRY(read_fake_tensor(u, object, &tensor));
    } else if (fxl_text_is(callee, "torch.fx.passes.shape_prop.TensorMetadata")) {
        FXL_TRY(read_tensor_record(u, object, &tensor));
    } else if (fxl_pickle_is_tensor(object)) {
        FXL_TRY(read_real_tensor(u, object, &tensor));
    }
    if (tensor) {
        *value = (fxl_value){value->name, .kind = FXL_VALUE_TENSOR, .tensor = tensor};
        return true;
    }
    /* torch.max and its like return a named tuple. */
    bool is_named = fxl_text_starts_with(callee, "torch.return_types.");
    fxl_pickled sequence = is_named ? fxl_pickle_arg(object, 0) : fxl_pickle_unwrap(object);
    if (fxl_pickle_is_sequence(sequence)) return read_sequence(u, sequence, depth, value);

    fxl_sym sym;
    fxl_value_kind kind;
    FXL_TRY(fxl_unpickle_sym(u, object, &sym, &kind));
    if (kind == FXL_VALUE_UNDESCRIBED) return true;
    *value =
        (fxl_value){value->name, .kind = kind, .sym = fxl_arena_copy(&u->model->arena, &sym, 1, sizeof sym)};
    return value->sym;
}

bool fxl_unpickle_value(fxl_unpickler *u, fxl_pickled object, fxl_value *value) {
    return read_described(u, object, 0, value);
}
