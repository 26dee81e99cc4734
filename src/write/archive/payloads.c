/* Weights as raw payloads with a config, which is how releases from 2.9 on keep them. */
#include "pass/upgrade.h"
#include "write/archive/package.h"
#include "write/export_json.h"

/* 2.9 fills an empty payload with zeros whatever its device, and has every parameter require gradients. */
enum { FIRST_TO_HEED_CONFIGS = 10 };

typedef struct payload_writer {
    fxl_package *package;
    fxl_packaged *packaged;
    bool among_constants;
    fxl_map numbers; /* Of the payloads so far, by fxl_payload_key. */
    fxl_out path;
    fxl_json_writer config;
} payload_writer;

/* PyTorch tells from the start of a constant's name how to load it. */
static const char *payload_prefix(const fxl_weight *weight) {
    if (!weight->among_constants) return "weight_";
    if (!weight->is_pickle) return "tensor_";
    fxl_text name = weight->storage->entry->name;
    if (fxl_text_contains(name, "constants/opaque_obj_")) return "opaque_obj_";
    return fxl_text_contains(name, "constants/custom_obj_") ? "custom_obj_" : "tensor_";
}

static bool plan_payload(payload_writer *writer, const fxl_weight *weight) {
    fxl_package *package = writer->package;
    uint32_t unshared = FXL_NONE, *number = &unshared;
    if (weight->storage && !weight->is_pickle) {
        FXL_TRY(number = fxl_map_at(&package->task->scratch, &writer->numbers, fxl_payload_key(weight)));
    }
    bool is_new = *number == FXL_NONE, is_absent = weight->data == FXL_DATA_ABSENT;
    if (is_new) *number = package->payload_count++;
    fxl_out_chars(&writer->path, payload_prefix(weight));
    fxl_out_int(&writer->path, *number);
    if (is_absent && weight->storage) fxl_out_chars(&writer->path, FXL_STRIPPED_SUFFIX);
    if (!is_new) return true;
    fxl_out_chars(&package->name, fxl_payload_folder(writer->among_constants));
    fxl_out_text(&package->name, fxl_out_contents(&writer->path));
    FXL_TRY(fxl_plan_entry(package->plan, &package->name));
    if (weight->saved && package->device.type)
        return fxl_plan_pickle_copy(package, writer->packaged, weight->saved);
    return is_absent || !weight->storage || fxl_plan_storage(package->plan, weight->storage);
}

static bool describe_payload(payload_writer *writer, const fxl_weight *weight) {
    fxl_json_writer *json = &writer->config;
    fxl_json_open(fxl_json_text_key(json, fxl_name_text(weight->name)), '{');
    fxl_json_printed(fxl_json_key(json, "path_name"), &writer->path);
    fxl_json_bool(fxl_json_key(json, "is_param"), weight->role == FXL_SPEC_PARAMETER);
    fxl_json_bool(fxl_json_key(json, "use_pickle"), weight->is_pickle);
    fxl_json_key(json, "tensor_meta");
    if (weight->tensor) {
        fxl_tensor_meta tensor = *weight->tensor;
        if (writer->package->device.type) tensor.device = writer->package->device;
        /* On any other device, PyTorch makes zeros of an empty payload. */
        if (weight->data == FXL_DATA_ABSENT) {
            tensor.device = (fxl_device){fxl_intern(writer->package->model->strings, FXL_TEXT("meta")), -1};
            FXL_TRY(tensor.device.type);
        }
        fxl_write_tensor_meta_json(json, &tensor);
    } else {
        fxl_json_null(json);
    }
    fxl_json_close(json, '}');
    return true;
}

static bool plan_raw(fxl_package *package, fxl_packaged *packaged, bool among_constants) {
    fxl_arena *scratch = &package->task->scratch;
    fxl_out config = fxl_out_to_memory(scratch);
    payload_writer writer = {package, packaged, among_constants, .path = fxl_out_to_memory(scratch),
                             .config = {&config}};
    fxl_json_open(&writer.config, '{');
    fxl_json_open(fxl_json_key(&writer.config, "config"), '{');
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        const fxl_weight *weight = &packaged->weights.list.items[i];
        if (weight->among_constants != among_constants) continue;
        FXL_TRY(plan_payload(&writer, weight) && describe_payload(&writer, weight));
    }
    fxl_json_close(&writer.config, '}');
    fxl_json_close(&writer.config, '}');
    return fxl_package_entry(package, packaged, FXL_PART_STATE_CONFIG + among_constants) &&
           fxl_plan_text(package->plan, &config);
}

/* Every release still loads one pickle of all the weights, which can hold what a raw payload cannot. */
static bool needs_pickle(const fxl_package *package, const fxl_weight *weight) {
    if (weight->data == FXL_DATA_OPAQUE) return weight->object && !weight->is_pickle;
    bool is_frozen = weight->role == FXL_SPEC_PARAMETER && !weight->tensor->requires_grad;
    return package->release < FIRST_TO_HEED_CONFIGS && (is_frozen || weight->data == FXL_DATA_ABSENT);
}

bool fxl_plan_payloads(fxl_package *package, fxl_packaged *packaged, bool among_constants) {
    bool is_pickled = package->layout != FXL_ARCHIVE_RAW;
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        const fxl_weight *weight = &packaged->weights.list.items[i];
        if (weight->among_constants != among_constants) continue;
        if (weight->tensor && !fxl_require_dtype(package->task, weight->tensor->dtype, package->release)) {
            return fxl_fail_at(package->task, "weight '%.200s'", weight->name->text);
        }
        is_pickled |= needs_pickle(package, weight);
    }
    if (!is_pickled) return plan_raw(package, packaged, among_constants);
    return fxl_package_entry(package, packaged, FXL_PART_PICKLED_STATE + among_constants) &&
           fxl_plan_pickled_weights(package, packaged, among_constants);
}
