#include "read/weights.h"

#include "read/archive_paths.h"
#include "read/export_json.h"
#include "read/pickle/module_tensors.h"
#include "read/torch_save.h"

typedef struct indexer {
    fxl_task *task;
    const fxl_model *model;
    fxl_weights *weights;
    bool among_constants;
    fxl_torch_save module; /* Where a pickled GraphModule has its storages. */
    fxl_text_map tensors;
} indexer;

const char *fxl_weight_data_name(fxl_weight_data data) {
    static const char *const names[] = {"whole", "absent", "truncated", "opaque"};
    return names[data];
}

fxl_storage *fxl_storage_of_entry(fxl_task *task, const fxl_zip *archive, const fxl_zip_entry *entry) {
    fxl_storage storage = {.size = entry->size, .archive = archive, .entry = entry};
    return fxl_arena_copy(&task->scratch, &storage, 1, sizeof storage);
}

bool fxl_weights_add_storage(fxl_task *task, fxl_weights *weights, fxl_storage *storage) {
    storage->index = weights->storages.count;
    return FXL_PUSH(&task->scratch, &weights->storages, storage);
}

fxl_weight *fxl_weights_find(const fxl_weights *weights, fxl_name name) {
    uint32_t index = name ? fxl_map_get(&weights->by_name, name->id) : FXL_NONE;
    return index == FXL_NONE ? nullptr : &weights->list.items[index];
}

bool fxl_weight_require_data(fxl_task *task, const fxl_weight *weight) {
    static const char *const reasons[] = {
        [FXL_DATA_ABSENT] = "the file holds no data for it",
        [FXL_DATA_TRUNCATED] = "its payload is missing, or too short for its shape",
        [FXL_DATA_OPAQUE] = "it is no plain tensor, and only PyTorch can interpret its pickle"};
    if (weight->data == FXL_DATA_WHOLE) return true;
    return fxl_fail(task, weight->data == FXL_DATA_TRUNCATED ? FXL_UNSOUND : FXL_REFUSED,
                    "weight '%.200s': %s", weight->name->text, reasons[weight->data]);
}

static fxl_weight new_weight(const indexer *in, fxl_name name) {
    return (fxl_weight){.name = name,
                        .role = in->among_constants ? FXL_SPEC_TENSOR_CONSTANT : FXL_SPEC_BUFFER,
                        .among_constants = in->among_constants,
                        .listed = true,
                        .spec = FXL_NONE};
}

/* Such a tensor fails to be measured only if a number is negative or overflows. */
static bool is_concrete(const fxl_tensor_meta *tensor) {
    const fxl_dtype_info *dtype = tensor ? fxl_dtype_describe(tensor->dtype) : nullptr;
    FXL_TRY(dtype && dtype->bytes && tensor->strides.count == tensor->sizes.count);
    for (uint32_t i = 0; i < tensor->sizes.count; i++)
        FXL_TRY(fxl_sym_is_int(&tensor->sizes.items[i]) && fxl_sym_is_int(&tensor->strides.items[i]));
    return fxl_sym_is_int(&tensor->storage_offset);
}

/* Whoever makes a weight says what its data would be if it fitted its storage. */
static bool add(indexer *in, fxl_weight weight) {
    uint64_t extent = 1;
    uint32_t *index;
    bool measured = weight.tensor && fxl_tensor_extent(weight.tensor, &extent);
    if (weight.data == FXL_DATA_WHOLE && !measured)
        weight.data = is_concrete(weight.tensor) ? FXL_DATA_TRUNCATED : FXL_DATA_OPAQUE;
    if (weight.data == FXL_DATA_WHOLE && extent > (weight.storage ? weight.storage->size : 0))
        weight.data = FXL_DATA_TRUNCATED;
    if (weight.data == FXL_DATA_ABSENT && measured && extent == 0) weight.data = FXL_DATA_WHOLE;
    FXL_TRY(index = fxl_map_at(&in->task->scratch, &in->weights->by_name, weight.name->id));
    if (*index == FXL_NONE) *index = in->weights->list.count;
    return FXL_PUSH(&in->task->scratch, &in->weights->list, weight);
}

static bool index_pickle(indexer *in, const fxl_zip_entry *entry) {
    fxl_pickled_weights *pickled = &in->weights->pickled[in->among_constants];
    fxl_torch_save *saved;
    FXL_TRY(pickled->file = fxl_storage_of_entry(in->task, in->model->archive, entry));
    if (entry->size == 0) return true;
    FXL_TRY(fxl_weights_add_storage(in->task, in->weights, pickled->file));
    FXL_TRY(saved = FXL_NEW(&in->task->scratch, fxl_torch_save, 1));
    FXL_TRY(fxl_torch_save_open(in->task, pickled->file, saved));
    fxl_pickled mapping = saved->pickle.root;
    for (uint32_t i = 0; i < fxl_pickle_count(mapping); i += 2) {
        fxl_pickled key = fxl_pickle_item(mapping, i);
        if (!fxl_pickle_has_pairs(mapping) || !fxl_pickle_is(key, FXL_PICKLE_STRING) ||
            !fxl_text_is_utf8(key->text)) {
            return fxl_fail(in->task, FXL_MALFORMED, "%.*s: expected a dict of tensors by name",
                            FXL_QUOTE(entry->name));
        }
        fxl_weight weight = new_weight(in, fxl_intern(in->model->strings, key->text));
        FXL_TRY(weight.name);
        FXL_TRY(fxl_torch_save_describe(in->task, in->model, saved, fxl_pickle_item(mapping, i + 1),
                                        in->weights, &weight));
        FXL_TRY(add(in, weight));
        fxl_weight *added = &in->weights->list.items[in->weights->list.count - 1];
        if (added->data != FXL_DATA_OPAQUE) continue;
        added->storage = pickled->file;
        added->saved = saved;
        added->object = fxl_pickle_item(mapping, i + 1);
        pickled->has_opaque = true;
    }
    return true;
}

static bool attach_payload(indexer *in, fxl_name path, fxl_weight *weight) {
    const fxl_model *model = in->model;
    const fxl_zip_entry *entry = fxl_zip_find(model->archive, model->archive_root, "%s%s",
                                              fxl_payload_folder(in->among_constants), path->text);
    fxl_text_slot *slot;
    if (!entry) {
        weight->data = FXL_DATA_TRUNCATED;
        return true;
    }
    FXL_TRY(slot = fxl_text_map_at(&in->task->scratch, &in->weights->payloads, entry->name));
    if (!slot->value) {
        FXL_TRY(slot->value = fxl_storage_of_entry(in->task, model->archive, entry));
        FXL_TRY(fxl_weights_add_storage(in->task, in->weights, (fxl_storage *)slot->value));
    }
    if (entry->size == 0 && !weight->is_pickle) weight->data = FXL_DATA_ABSENT;
    if (entry->size || fxl_text_ends_with(entry->name, FXL_STRIPPED_SUFFIX))
        weight->storage = (fxl_storage *)slot->value;
    return true;
}

static bool read_payload(indexer *in, fxl_text name, fxl_json value) {
    fxl_weight weight = new_weight(in, fxl_intern(in->model->strings, name));
    fxl_name path = nullptr;
    bool is_param = false, use_pickle = false;
    fxl_json_items members;
    FXL_TRY(weight.name && fxl_json_enter(value, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        fxl_json member = members.value;
        bool is_tensor = fxl_text_is(members.key, "tensor_meta") && fxl_json_peek(member) != FXL_JSON_NULL;
        bool read = fxl_text_is(members.key, "path_name")    ? fxl_json_get_string(member, &path)
                    : fxl_text_is(members.key, "is_param")   ? fxl_json_get_bool(member, &is_param)
                    : fxl_text_is(members.key, "use_pickle") ? fxl_json_get_bool(member, &use_pickle)
                    : is_tensor ? fxl_read_tensor_meta_json(member, &in->tensors, &weight.tensor)
                                : fxl_json_copy(member, nullptr);
        if (!read) return fxl_json_fail_in(&members);
    }
    FXL_TRY(!members.failed);
    if (!path || (!use_pickle && !weight.tensor)) {
        return fxl_fail(in->task, FXL_MALFORMED, "%s is missing", path ? "tensor_meta" : "path_name");
    }
    if (is_param) weight.role = FXL_SPEC_PARAMETER;
    if (!weight.tensor) weight.role = FXL_SPEC_CUSTOM_OBJ;
    weight.is_pickle = use_pickle;
    weight.data = use_pickle ? FXL_DATA_OPAQUE : FXL_DATA_WHOLE;
    return attach_payload(in, path, &weight) && add(in, weight);
}

static bool read_payloads(indexer *in, fxl_json value) {
    fxl_json_items payloads;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_OBJECT, &payloads));
    while (fxl_json_next(&payloads)) {
        if (!read_payload(in, payloads.key, payloads.value)) return fxl_json_fail_in(&payloads);
    }
    return !payloads.failed;
}

static bool read_config(void *context, fxl_json value) {
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        bool read = fxl_text_is(members.key, "config") ? read_payloads(context, members.value)
                                                       : fxl_json_copy(members.value, nullptr);
        if (!read) return fxl_json_fail_in(&members);
    }
    return !members.failed;
}

/* As in PyTorch, a pickle wins over a config. */
static bool index_payloads(indexer *in, const fxl_program *program) {
    const fxl_zip_entry *entry;
    fxl_text config;
    FXL_TRY(
        fxl_part_find(in->task, in->model, program, FXL_PART_PICKLED_STATE + in->among_constants, &entry));
    if (entry) return index_pickle(in, entry);
    FXL_TRY(fxl_part_find(in->task, in->model, program, FXL_PART_STATE_CONFIG + in->among_constants, &entry));
    if (!entry) return true;
    FXL_TRY(fxl_require_little_endian(in->task, in->model->archive, in->model->archive_root));
    FXL_TRY(fxl_zip_load(in->task, &in->task->scratch, in->model->archive, entry, &config));
    return fxl_json_read(in->task, in->model->strings, config, read_config, in) ||
           fxl_fail_at(in->task, "%.*s", FXL_QUOTE(entry->name));
}

const fxl_tensor_meta *fxl_spec_tensor(const fxl_program *program, uint32_t spec) {
    const fxl_arg *arg = spec == FXL_NONE ? nullptr : &program->input_specs.items[spec].arg;
    if (!arg || arg->kind != FXL_ARG_VALUE) return nullptr;
    const fxl_value *value = &program->graphs.items[0].values.items[arg->value];
    return value->kind == FXL_VALUE_TENSOR ? value->tensor : nullptr;
}

static bool match_spec(indexer *in, const fxl_program *program, uint32_t index) {
    const fxl_spec *spec = &program->input_specs.items[index];
    if ((!fxl_spec_is_weight(spec) && spec->kind != FXL_SPEC_CUSTOM_OBJ) || !spec->target) return true;
    if (!fxl_weights_find(in->weights, spec->target)) {
        in->among_constants =
            spec->kind != FXL_SPEC_PARAMETER && !(spec->kind == FXL_SPEC_BUFFER && spec->persistent);
        fxl_weight unlisted = new_weight(in, spec->target);
        unlisted.listed = false;
        unlisted.data = FXL_DATA_ABSENT;
        unlisted.tensor = fxl_spec_tensor(program, index);
        FXL_TRY(add(in, unlisted));
    }
    fxl_weight *weight = fxl_weights_find(in->weights, spec->target);
    weight->role = spec->kind;
    weight->spec = index;
    if (!weight->tensor) weight->tensor = fxl_spec_tensor(program, index);
    return true;
}

static bool add_module_tensor(void *context, fxl_name name, fxl_spec_kind role, fxl_pickled tensor) {
    indexer *in = context;
    fxl_weight weight = {name, role, .among_constants = role == FXL_SPEC_TENSOR_CONSTANT, .listed = true,
                         .spec = FXL_NONE};
    return fxl_torch_save_describe(in->task, in->model, &in->module, tensor, in->weights, &weight) &&
           add(in, weight);
}

bool fxl_weights_index(fxl_task *task, const fxl_model *model, const fxl_program *program,
                       fxl_weights *weights) {
    indexer in = {.task = task, .model = model, .weights = weights};
    *weights = (fxl_weights){0};
    in.module = (fxl_torch_save){.archive = model->archive, .root = model->archive_root};
    FXL_TRY(fxl_each_module_tensor(task, model, program, add_module_tensor, &in));
    FXL_TRY(index_payloads(&in, program));
    in.among_constants = true;
    FXL_TRY(index_payloads(&in, program));
    for (uint32_t i = 0; i < program->input_specs.count; i++) FXL_TRY(match_spec(&in, program, i));
    return true;
}
