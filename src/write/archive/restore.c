/* Taking the data of weights out of a package, and putting it back. */
#include "ir/print.h"
#include "pass/edit.h"
#include "write/archive/assembly.h"
#include "write/archive/package.h"

/* What no tensor covers is written as zeros, and a few bytes of metadata can ask for any amount of them. */
constexpr uint32_t LARGEST_GAP = 1u << 30;

bool fxl_strip_weights(fxl_package *package) {
    for (uint32_t p = 0; p < package->programs.count; p++) {
        const fxl_weights *weights = &package->programs.items[p].weights;
        for (uint32_t i = 0; i < weights->list.count; i++) {
            fxl_weight *weight = &weights->list.items[i];
            uint64_t bytes = 1;
            if (weight->role == FXL_SPEC_CUSTOM_OBJ) {
                if (weight->listed)
                    fxl_notice(package->task, "kept the custom object '%.200s', and any data in it",
                               weight->name->text);
                continue;
            }
            if (weight->data == FXL_DATA_OPAQUE)
                return fxl_weight_require_data(package->task, weight) ||
                       fxl_fail_at(package->task, "cannot strip the weights");
            if (weight->tensor) fxl_tensor_bytes(weight->tensor, &bytes);
            weight->data = bytes ? FXL_DATA_ABSENT : FXL_DATA_WHOLE;
            if (!bytes) weight->storage = nullptr;
            weight->listed = true;
            weight->is_pickle = false;
        }
    }
    return true;
}

typedef struct restorer {
    fxl_package *package;
    fxl_packaged *packaged;
    const fxl_weights *file;
    bool *used;        /* For each tensor of the file. */
    fxl_map storages;  /* From fxl_payload_key to the index of the storage that takes its place. */
    fxl_device device; /* For weights that the graph does not describe. */
    uint32_t kept;
} restorer;

static bool find_stored(restorer *restore, const fxl_weight *weight, const fxl_weight **stored) {
    fxl_package *package = restore->package;
    fxl_out_text(&package->name, fxl_name_text(restore->packaged->original->name));
    fxl_out_chars(&package->name, FXL_PROGRAM_SEPARATOR);
    fxl_out_name(&package->name, weight->name);
    fxl_name qualified = fxl_out_intern(&package->name, package->model->strings);
    *stored = fxl_weights_find(restore->file, qualified);
    if (!*stored && package->programs.count == 1) *stored = fxl_weights_find(restore->file, weight->name);
    if (*stored) restore->used[*stored - restore->file->list.items] = true;
    return qualified != nullptr;
}

static bool check_match(fxl_package *package, const fxl_weight *weight, const fxl_weight *stored) {
    fxl_out types = fxl_out_to_memory(&package->task->scratch);
    uint64_t extent;
    if (weight->data == FXL_DATA_OPAQUE || !weight->tensor || !fxl_tensor_extent(weight->tensor, &extent)) {
        return fxl_fail(package->task, FXL_REFUSED,
                        "weight '%.200s' is no plain tensor, so its data cannot be replaced",
                        weight->name->text);
    }
    const fxl_syms *sizes = &weight->tensor->sizes;
    bool same = weight->tensor->dtype == stored->tensor->dtype && sizes->count == stored->tensor->sizes.count;
    for (uint32_t i = 0; same && i < sizes->count; i++)
        same = sizes->items[i].number.integer == stored->tensor->sizes.items[i].number.integer;
    if (same) return true;
    fxl_print_value_type(&types, &(fxl_value){.kind = FXL_VALUE_TENSOR, .tensor = weight->tensor});
    fxl_out_chars(&types, " in the program, and ");
    fxl_print_value_type(&types, &(fxl_value){.kind = FXL_VALUE_TENSOR, .tensor = stored->tensor});
    return fxl_fail(package->task, FXL_REFUSED, "weight '%.200s' is %.*s in the safetensors file",
                    weight->name->text, FXL_QUOTE(fxl_out_contents(&types)));
}

static bool add_part(restorer *restore, fxl_weight *weight, const fxl_weight *stored) {
    fxl_task *task = restore->package->task;
    fxl_weights *weights = &restore->packaged->weights;
    uint32_t unshared = FXL_NONE, *index = &unshared;
    uint64_t extent = 0;
    if (weight->storage)
        FXL_TRY(index = fxl_map_at(&task->scratch, &restore->storages, fxl_payload_key(weight)));
    if (*index == FXL_NONE) {
        fxl_storage *made = FXL_NEW(&task->scratch, fxl_storage, 1);
        FXL_TRY(made && (made->assembly = FXL_NEW(&task->scratch, fxl_assembly, 1)) &&
                fxl_weights_add_storage(task, weights, made));
        *index = made->index;
    }
    fxl_storage *storage = weight->storage = weights->storages.items[*index];
    fxl_tensor_extent(weight->tensor, &extent);
    if (extent > storage->size) storage->size = extent;
    return FXL_PUSH(&task->scratch, &storage->assembly->parts,
                    (fxl_assembly_part){weight->name, weight->tensor, stored->storage->bytes});
}

static bool is_same_view(const fxl_tensor_meta *a, const fxl_tensor_meta *b) {
    FXL_TRY(a->sizes.count == b->sizes.count &&
            a->storage_offset.number.integer == b->storage_offset.number.integer);
    for (uint32_t i = 0; i < a->sizes.count; i++) {
        int64_t size = a->sizes.items[i].number.integer;
        FXL_TRY(size == b->sizes.items[i].number.integer);
        FXL_TRY(size == 1 || a->strides.items[i].number.integer == b->strides.items[i].number.integer);
    }
    return true;
}

static bool is_row_major(const fxl_tensor_meta *view) {
    uint64_t stride = 1;
    for (uint32_t i = view->sizes.count; i-- > 0; stride *= (uint64_t)view->sizes.items[i].number.integer) {
        FXL_TRY(view->sizes.items[i].number.integer == 1 ||
                (uint64_t)view->strides.items[i].number.integer == stride);
    }
    return view->storage_offset.number.integer == 0;
}

/* Whether one of the parts gives all the elements of a tensor that the file lacks. Files that Transformers
 * writes hold a tied weight under one of its names. */
static bool covers(const fxl_storage *storage, const fxl_tensor_meta *view) {
    uint64_t extent;
    FXL_TRY(fxl_tensor_extent(view, &extent));
    for (uint32_t i = 0; i < storage->assembly->parts.count; i++) {
        const fxl_assembly_part *part = &storage->assembly->parts.items[i];
        if (is_same_view(part->view, view) || (is_row_major(part->view) && extent <= part->elements.size))
            return true;
    }
    return false;
}

/* A stripped archive says `meta` of every weight, and its graph remembers where each was. */
static bool give_data(restorer *restore, fxl_weight *weight) {
    const fxl_tensor_meta *in_graph = fxl_spec_tensor(restore->packaged->program, weight->spec);
    fxl_tensor_meta *tensor;
    FXL_TRY(weight->tensor = tensor =
                fxl_arena_copy(&restore->package->task->scratch, weight->tensor, 1, sizeof *tensor));
    if (fxl_name_is(tensor->device.type, "meta"))
        tensor->device = in_graph ? in_graph->device : restore->device;
    weight->data = FXL_DATA_WHOLE;
    weight->listed = true;
    weight->is_pickle = false;
    return true;
}

static bool restore_missing(restorer *restore, fxl_weight *weight) {
    fxl_task *task = restore->package->task;
    uint32_t index = weight->storage && weight->tensor
                         ? fxl_map_get(&restore->storages, fxl_payload_key(weight))
                         : FXL_NONE;
    if (index == FXL_NONE && weight->data != FXL_DATA_ABSENT) {
        restore->kept += weight->storage && !weight->among_constants;
        return true;
    }
    if (index != FXL_NONE) weight->storage = restore->packaged->weights.storages.items[index];
    if (index != FXL_NONE && covers(weight->storage, weight->tensor)) return give_data(restore, weight);
    return fxl_fail(task, FXL_REFUSED, "the safetensors file lacks the weight '%.200s'", weight->name->text);
}

static bool settle_storage(fxl_task *task, fxl_storage *storage) {
    const fxl_assembly_part *parts = storage->assembly->parts.items;
    uint64_t given = 0;
    for (uint32_t i = 0; i < storage->assembly->parts.count; i++) given += parts[i].elements.size;
    if (storage->size > given && storage->size - given > LARGEST_GAP + given) {
        return fxl_fail(task, FXL_TOO_LARGE, "weight '%.200s' leaves more than 1 GiB of its storage unused",
                        parts->name->text);
    }
    if (storage->assembly->parts.count == 1 && is_row_major(parts->view)) {
        storage->bytes = parts->elements;
        storage->assembly = nullptr;
    }
    return true;
}

/* A program that was traced on the meta device makes its own tensors there too, and would compute nothing. */
static bool leave_meta_device(restorer *restore) {
    fxl_package *package = restore->package;
    fxl_packaged *packaged = restore->packaged;
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        const fxl_tensor_meta *tensor =
            fxl_spec_tensor(packaged->program, packaged->weights.list.items[i].spec);
        if (!tensor || !fxl_name_is(tensor->device.type, "meta")) continue;
        fxl_notice(package->task,
                   "the program was traced on the meta device; moved it to the CPU with its weights");
        return fxl_move_to_device(package->task, package->model, packaged->program, restore->device);
    }
    return true;
}

static bool restore_program(restorer *restore) {
    fxl_weights *weights = &restore->packaged->weights;
    uint32_t first_new = weights->storages.count;
    FXL_TRY(leave_meta_device(restore));
    for (uint32_t i = 0; i < weights->list.count; i++) {
        fxl_weight *weight = &weights->list.items[i];
        const fxl_weight *stored;
        FXL_TRY(find_stored(restore, weight, &stored));
        if (!stored) continue;
        FXL_TRY(check_match(restore->package, weight, stored) && give_data(restore, weight));
        if (!stored->storage->size) weight->storage = nullptr;
        if (stored->storage->size) FXL_TRY(add_part(restore, weight, stored));
    }
    for (uint32_t i = 0; i < weights->list.count; i++) {
        fxl_weight *weight = &weights->list.items[i];
        if (!weight->storage || !weight->storage->assembly) FXL_TRY(restore_missing(restore, weight));
    }
    for (uint32_t i = first_new; i < weights->storages.count; i++)
        FXL_TRY(settle_storage(restore->package->task, weights->storages.items[i]));
    return true;
}

bool fxl_restore_weights(fxl_package *package, const fxl_weights *file) {
    fxl_task *task = package->task;
    restorer restore = {package, .file = file, .used = FXL_NEW(&task->scratch, bool, file->list.count),
                        .device = {fxl_intern(package->model->strings, FXL_TEXT("cpu")), -1}};
    FXL_TRY(restore.used && restore.device.type);
    for (uint32_t i = 0; i < package->programs.count; i++) {
        restore.packaged = &package->programs.items[i];
        restore.storages = (fxl_map){0};
        FXL_TRY(restore_program(&restore));
    }
    for (uint32_t i = 0; i < file->list.count; i++) {
        fxl_name name = file->list.items[i].name;
        if (restore.used[i]) continue;
        return fxl_fail(task, FXL_REFUSED,
                        "the safetensors file has a tensor '%.200s', and the program no such weight",
                        name->text);
    }
    if (restore.kept)
        fxl_notice(task, "%u weights are not in the safetensors file, and keep the data they had",
                   restore.kept);
    return true;
}
