/* Writing what torch.save writes: a zip of one pickle and the storages that its tensors view. */
#include "codec/pickle_writer.h"
#include "ir/print.h"
#include "write/archive/package.h"

enum { FIRST_TO_IMPORT_REGIONS = 7 };

typedef struct saver {
    fxl_package *package;
    fxl_weights *weights;
    fxl_out pickle;
    fxl_pickler pickler;
    fxl_torch_save *copied; /* Where the object that is being copied comes from. */
    fxl_map keys;           /* From a storage and a dtype to a place in `storages`. */
    FXL_VEC(fxl_storage *) storages;
    fxl_map dtypes; /* From a storage's index to the dtype that a weight first took it for. */
    fxl_out text;
    bool loses_views;
} saver;

static bool put_text(saver *save) {
    fxl_name kept = fxl_out_intern(&save->text, save->package->model->strings);
    if (kept) fxl_pickler_string(&save->pickler, fxl_name_text(kept));
    return kept != nullptr;
}

/* `variant` tells apart the copies of a storage that is viewed as several dtypes. */
static bool put_key(saver *save, fxl_storage *storage, uint32_t variant) {
    fxl_arena *scratch = &save->package->task->scratch;
    uint32_t *key;
    FXL_TRY(key = fxl_map_at(scratch, &save->keys, (uint64_t)storage->index << 32 | variant));
    if (*key == FXL_NONE) {
        *key = save->storages.count;
        FXL_TRY(FXL_PUSH(scratch, &save->storages, storage));
    }
    fxl_out_int(&save->text, *key);
    return put_text(save);
}

static bool put_location(saver *save, fxl_device device) {
    fxl_print_device(&save->text, save->package->device.type ? save->package->device : device);
    return put_text(save);
}

static void end_storage(fxl_pickler *p) {
    fxl_pickler_op(p, FXL_OPCODE_TUPLE);
    fxl_pickler_op(p, FXL_OPCODE_BINPERSID);
}

/* An object that is copied takes its storages along, under new keys. */
static bool replace_storage(void *context, fxl_pickled object, bool *replaced) {
    saver *save = context;
    fxl_pickled id = fxl_storage_id(object);
    *replaced = id != nullptr;
    if (!id) return true;
    fxl_storage *storage;
    fxl_text key = fxl_pickle_string(fxl_pickle_item(id, FXL_ID_KEY));
    FXL_TRY(fxl_torch_save_storage(save->package->task, save->copied, key, save->weights, &storage));
    fxl_pickler_op(&save->pickler, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < fxl_pickle_count(id); i++) {
        FXL_TRY(i == FXL_ID_KEY ? put_key(save, storage, 0)
                : i == FXL_ID_LOCATION && save->package->device.type
                    ? put_location(save, save->package->device)
                    : fxl_pickler_copy(&save->pickler, fxl_pickle_item(id, i)));
    }
    end_storage(&save->pickler);
    return true;
}

static bool put_copy(saver *save, fxl_torch_save *saved, fxl_pickled object) {
    if (saved != save->copied) save->pickler.copied = (fxl_indices){0};
    save->copied = saved;
    return fxl_pickler_copy(&save->pickler, object);
}

static bool put_storage(saver *save, const fxl_weight *weight) {
    fxl_pickler *p = &save->pickler;
    fxl_task *task = save->package->task;
    fxl_storage *storage = weight->storage;
    uint32_t dtype = (uint32_t)weight->tensor->dtype, *first_dtype;
    const char *class_name = fxl_storage_class(weight->tensor->dtype);
    if (!storage)
        FXL_TRY((storage = FXL_NEW(&task->scratch, fxl_storage, 1)) &&
                fxl_weights_add_storage(task, save->weights, storage));
    FXL_TRY(first_dtype = fxl_map_at(&task->scratch, &save->dtypes, storage->index));
    if (*first_dtype == FXL_NONE) *first_dtype = dtype;
    fxl_pickler_op(p, FXL_OPCODE_MARK);
    fxl_pickler_chars(p, "storage");
    fxl_pickler_import(p, class_name ? "torch" : "torch.storage", class_name ? class_name : "UntypedStorage");
    FXL_TRY(put_key(save, storage, dtype == *first_dtype ? 0 : dtype) &&
            put_location(save, weight->tensor->device));
    fxl_pickler_int(
        p, (int64_t)(storage->size / (class_name ? fxl_dtype_describe(weight->tensor->dtype)->bytes : 1)));
    end_storage(p);
    return true;
}

static void put_numbers(fxl_pickler *p, const fxl_syms *numbers) {
    fxl_pickler_op(p, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < numbers->count; i++) fxl_pickler_int(p, numbers->items[i].number.integer);
    fxl_pickler_op(p, FXL_OPCODE_TUPLE);
}

static void put_no_hooks(fxl_pickler *p) {
    fxl_pickler_begin_call(p, "collections", "OrderedDict");
    fxl_pickler_end_call(p);
}

static bool put_tensor(saver *save, const fxl_weight *weight, bool requires_grad) {
    fxl_pickler *p = &save->pickler;
    const fxl_tensor_meta *tensor = weight->tensor;
    const char *dtype = fxl_dtype_describe(tensor->dtype)->name;
    /* One that has no elements counts as whole even on the meta device, where no storage can be loaded. */
    bool is_meta = weight->data == FXL_DATA_ABSENT || fxl_name_is(tensor->device.type, "meta");
    bool names_dtype = !fxl_storage_class(tensor->dtype);
    fxl_pickler_begin_call(p, "torch._utils",
                           is_meta       ? "_rebuild_meta_tensor_no_storage"
                           : names_dtype ? "_rebuild_tensor_v3"
                                         : "_rebuild_tensor_v2");
    if (is_meta) {
        fxl_pickler_import(p, "torch", dtype);
    } else {
        FXL_TRY(put_storage(save, weight));
        fxl_pickler_int(p, tensor->storage_offset.number.integer);
    }
    put_numbers(p, &tensor->sizes);
    put_numbers(p, &tensor->strides);
    fxl_pickler_bool(p, requires_grad);
    if (!is_meta) put_no_hooks(p);
    if (!is_meta && names_dtype) fxl_pickler_import(p, "torch", dtype);
    fxl_pickler_end_call(p);
    return true;
}

static bool put_weight(saver *save, const fxl_weight *weight) {
    fxl_pickler *p = &save->pickler;
    if (weight->object) return put_copy(save, weight->saved, weight->object);
    if (weight->data == FXL_DATA_OPAQUE) {
        return fxl_fail(
            save->package->task, FXL_REFUSED,
            "'%.200s' is a custom object or a tensor that fxlens cannot put into the pickle that PyTorch 2.%d needs",
            weight->name->text, save->package->release);
    }
    if (weight->role != FXL_SPEC_PARAMETER) return put_tensor(save, weight, weight->tensor->requires_grad);
    fxl_pickler_begin_call(p, "torch._utils", "_rebuild_parameter");
    FXL_TRY(put_tensor(save, weight, false));
    fxl_pickler_bool(p, weight->tensor->requires_grad);
    put_no_hooks(p);
    fxl_pickler_end_call(p);
    return true;
}

/* A meta tensor is pickled without a storage. */
static bool note_lost_view(saver *save, const fxl_weight *weight) {
    uint32_t *seen;
    if (weight->data != FXL_DATA_ABSENT || !weight->storage) return true;
    FXL_TRY(seen = fxl_map_at(&save->package->task->scratch, &save->dtypes, weight->storage->index));
    save->loses_views |= *seen != FXL_NONE || weight->tensor->storage_offset.number.integer;
    *seen = 0;
    return true;
}

/* 2.6 knows the operators for no_grad and autocast regions only once their module has been imported, so it
 * fails on its own files in a fresh process. It unpickles the constants before it reads the graph. */
static void import_region_operators(saver *save, const fxl_program *program) {
    for (uint32_t g = 0; save->package->release < FIRST_TO_IMPORT_REGIONS && g < program->graphs.count; g++) {
        const fxl_nodes *nodes = &program->graphs.items[g].nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            if (!fxl_text_starts_with(fxl_name_text(nodes->items[i].target), "torch.ops.higher_order.wrap"))
                continue;
            fxl_pickler_import(&save->pickler, "torch._higher_order_ops.wrap", "wrap");
            fxl_pickler_op(&save->pickler, FXL_OPCODE_POP);
            return;
        }
    }
}

static void start(saver *save, fxl_package *package, fxl_packaged *packaged) {
    fxl_arena *scratch = &package->task->scratch;
    *save = (saver){package,
                    &packaged->weights,
                    fxl_out_to_memory(scratch),
                    {package->task, &save->pickle, 2, replace_storage, save},
                    .text = fxl_out_to_memory(scratch)};
    fxl_pickler_start(&save->pickler);
}

static bool finish(saver *save) {
    fxl_plan *plan = save->package->plan;
    fxl_pickler_op(&save->pickler, FXL_OPCODE_STOP);
    fxl_out_chars(&save->text, "data.pkl");
    FXL_TRY(fxl_plan_open_zip(plan, "archive/") && fxl_plan_entry(plan, &save->text) &&
            fxl_plan_text(plan, &save->pickle));
    FXL_TRY(fxl_plan_record(plan, "byteorder", "little"));
    for (uint32_t i = 0; i < save->storages.count; i++) {
        fxl_out_chars(&save->text, "data/");
        fxl_out_int(&save->text, i);
        FXL_TRY(fxl_plan_entry(plan, &save->text) && fxl_plan_storage(plan, save->storages.items[i]));
    }
    return fxl_plan_record(plan, "version", "3\n") && fxl_plan_close_zip(plan);
}

bool fxl_plan_pickled_weights(fxl_package *package, fxl_packaged *packaged, bool among_constants) {
    saver save;
    start(&save, package, packaged);
    if (among_constants) import_region_operators(&save, packaged->program);
    fxl_pickler_op(&save.pickler, FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        const fxl_weight *weight = &packaged->weights.list.items[i];
        if (weight->among_constants != among_constants) continue;
        fxl_pickler_string(&save.pickler, fxl_name_text(weight->name));
        FXL_TRY(put_weight(&save, weight) && note_lost_view(&save, weight));
        fxl_pickler_op(&save.pickler, FXL_OPCODE_SETITEM);
    }
    if (save.loses_views) {
        return fxl_fail(
            package->task, FXL_REFUSED,
            "some weights share memory, which the pickled meta tensors of PyTorch 2.%d cannot express",
            package->release);
    }
    return finish(&save);
}

bool fxl_plan_pickle_copy(fxl_package *package, fxl_packaged *packaged, fxl_torch_save *saved) {
    saver save;
    start(&save, package, packaged);
    return put_copy(&save, saved, saved->pickle.root) && finish(&save);
}
