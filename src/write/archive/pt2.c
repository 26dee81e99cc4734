/* The format "pt2": a torch.export archive in the schema and the layout of one release. */
#include "pass/edit.h"
#include "pass/guards.h"
#include "pass/upgrade.h"
#include "read/safetensors.h"
#include "write/archive/package.h"
#include "write/writer.h"

enum { FIRST_WITH_ROOT_FOLDER = 8, FIRST_WITH_RAW_PAYLOADS = 9 };

/* What says which kind of archive this is, and is written anew. */
static const char bookkeeping[] =
    "archive_format archive_version byteorder version .data/version .data/serialization_id";

bool fxl_package_entry(fxl_package *package, const fxl_packaged *packaged, fxl_part part) {
    return fxl_part_path(&package->name, package->layout, part, packaged->name) &&
           fxl_plan_entry(package->plan, &package->name);
}

static bool check_weight(fxl_task *task, const fxl_weight *weight) {
    uint64_t extent;
    if (weight->data == FXL_DATA_TRUNCATED) return fxl_weight_require_data(task, weight);
    if (weight->data != FXL_DATA_ABSENT) return true;
    if (!weight->tensor || !fxl_tensor_extent(weight->tensor, &extent))
        return fxl_weight_require_data(task, weight);
    return weight->listed ||
           fxl_fail(
               task, FXL_REFUSED,
               "the file holds no data for the weight '%.200s': give it with --weights, or do without by --strip-weights",
               weight->name->text);
}

/* Without sample inputs PyTorch passes over the guards, and checks only shapes and ranges. */
static bool check_guards(fxl_package *package, const fxl_packaged *packaged) {
    fxl_name guard = nullptr;
    if (package->source->layout == FXL_ARCHIVE_NONE)
        FXL_TRY(fxl_find_unimplied_guard(package->task, package->model, packaged->program, &guard));
    return !guard ||
           fxl_fail(package->task, FXL_REFUSED,
                    "the file has no sample inputs, without which PyTorch would not check the guard %.400s",
                    guard->text);
}

static bool plan_program(fxl_package *package, fxl_packaged *packaged) {
    bool has_fakes = false;
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        const fxl_weight *weight = &packaged->weights.list.items[i];
        FXL_TRY(check_weight(package->task, weight));
        has_fakes |= weight->data == FXL_DATA_ABSENT && !fxl_name_is(weight->tensor->device.type, "meta");
    }
    if (has_fakes && !fxl_option_flag(package->task, "stripWeights")) {
        fxl_notice(package->task, "the file holds no data for its fake weights; wrote them as meta tensors");
    }
    FXL_TRY(check_guards(package, packaged));
    FXL_TRY(fxl_plan_payloads(package, packaged, false) && fxl_plan_payloads(package, packaged, true));
    FXL_TRY(fxl_package_entry(package, packaged, FXL_PART_PROGRAM) &&
            fxl_plan_program(package->plan, packaged->program));
    FXL_TRY(fxl_package_entry(package, packaged, FXL_PART_SAMPLE_INPUTS));
    if (packaged->saved_samples) return fxl_plan_pickle_copy(package, packaged, packaged->saved_samples);
    return !packaged->sample_inputs || fxl_plan_storage(package->plan, packaged->sample_inputs);
}

/* Marks the entries of the source that the programs account for. */
static bool mark_parts(const fxl_package *package, bool *is_part) {
    const fxl_zip *archive = package->source->archive;
    for (uint32_t p = 0; p < package->programs.count; p++) {
        const fxl_packaged *packaged = &package->programs.items[p];
        for (fxl_part part = 0; part < FXL_PART_COUNT; part++) {
            const fxl_zip_entry *entry;
            FXL_TRY(fxl_part_find(package->task, package->source, packaged->original, part, &entry));
            if (entry) is_part[entry - archive->entries.items] = true;
        }
        for (uint32_t i = 0; i < packaged->weights.storages.count; i++) {
            const fxl_storage *storage = packaged->weights.storages.items[i];
            if (storage->archive == archive) is_part[storage->entry - archive->entries.items] = true;
        }
    }
    return true;
}

static bool is_litter(fxl_text name) {
    return fxl_text_starts_with(name, "__MACOSX/") || fxl_text_ends_with(name, ".DS_Store") ||
           fxl_text_contains(name, "/._");
}

/* The option that would make compiled code and its own weights disagree with the program, or NULL. */
static const char *outdating_option(const fxl_task *task) {
    if (task->request.attachment) return "--weights";
    if (fxl_option_flag(task, "stripWeights")) return "--strip-weights";
    return fxl_option_text(task, "device") ? "--device" : nullptr;
}

static bool plan_other_entry(fxl_package *package, const fxl_zip_entry *entry) {
    fxl_task *task = package->task;
    const fxl_model *source = package->source;
    size_t root_length = source->archive_root.length;
    if (entry->name.length <= root_length ||
        !fxl_text_equal(fxl_text_slice(entry->name, 0, root_length), source->archive_root)) {
        fxl_notice(task, "left out %.*s, which lies outside the package's folder", FXL_QUOTE(entry->name));
        return true;
    }
    fxl_text name = fxl_text_from(entry->name, root_length);
    if (fxl_text_starts_with(name, fxl_extra_folder(source->layout))) {
        fxl_out_chars(&package->name, fxl_extra_folder(package->layout));
        name = fxl_text_from(name, strlen(fxl_extra_folder(source->layout)));
    } else if (fxl_text_among(name, bookkeeping) || fxl_option_text(task, "program")) {
        return true;
    } else if (fxl_text_starts_with(name, "data/") && outdating_option(task)) {
        return fxl_fail(task, FXL_REFUSED,
                        "%s cannot be applied to %.*s; --program NAME takes a program without it",
                        outdating_option(task), FXL_QUOTE(name));
    }
    fxl_out_text(&package->name, name);
    fxl_storage *contents = fxl_storage_of_entry(task, source->archive, entry);
    return contents && fxl_plan_entry(package->plan, &package->name) &&
           fxl_plan_storage(package->plan, contents);
}

/* Extra files, and whatever else the package holds, such as compiled code. */
static bool plan_other_entries(fxl_package *package) {
    if (package->source->layout == FXL_ARCHIVE_NONE) return true;
    const fxl_zip *archive = package->source->archive;
    bool *is_part = FXL_NEW(&package->task->scratch, bool, archive->entries.count);
    FXL_TRY(is_part && mark_parts(package, is_part));
    for (uint32_t i = 0; i < archive->entries.count; i++) {
        const fxl_zip_entry *entry = &archive->entries.items[i];
        if (!is_part[i] && !is_litter(entry->name)) FXL_TRY(plan_other_entry(package, entry));
    }
    return true;
}

static bool plan_bookkeeping(fxl_package *package) {
    fxl_plan *plan = package->plan;
    if (package->layout != FXL_ARCHIVE_FLAT) {
        return fxl_plan_record(plan, "archive_format", "pt2") &&
               fxl_plan_record(plan, "archive_version", "0") &&
               fxl_plan_record(plan, ".data/version", "6\n") && fxl_plan_record(plan, "byteorder", "little");
    }
    const fxl_program *program = package->programs.items[0].program;
    FXL_TRY(fxl_plan_record(plan, "version", ""));
    fxl_out_format(&package->name, "%lld.%lld", (long long)program->schema_major,
                   (long long)program->schema_minor);
    return fxl_plan_text(plan, &package->name);
}

static bool plan_package(fxl_job *job) {
    fxl_package *package = job->state;
    fxl_task *task = &job->task;
    if (task->request.attachment) {
        fxl_weights file;
        FXL_TRY(fxl_read_safetensors(task, package->model->strings, fxl_input_of(*task->request.attachment),
                                     &file));
        FXL_TRY(fxl_restore_weights(package, &file));
    }
    if (fxl_option_flag(task, "stripWeights")) FXL_TRY(fxl_strip_weights(package));
    FXL_TRY(package->plan = fxl_plan_new(task));
    FXL_TRY(fxl_plan_open_zip(package->plan, package->layout == FXL_ARCHIVE_FLAT ? "" : "archive/"));
    for (uint32_t i = 0; i < package->programs.count; i++)
        FXL_TRY(plan_program(package, &package->programs.items[i]));
    FXL_TRY(plan_other_entries(package) && plan_bookkeeping(package) && fxl_plan_close_zip(package->plan));
    return fxl_plan_run(package->plan, job);
}

static bool open_pickle(fxl_task *task, const fxl_storage *file, fxl_torch_save **result) {
    fxl_torch_save *saved = FXL_NEW(&task->scratch, fxl_torch_save, 1);
    FXL_TRY(saved && fxl_torch_save_open(task, file, saved));
    *result = saved;
    return true;
}

/* Keeps what it has read, since a read that is pending has it called again. */
static bool index_program(fxl_package *package, fxl_packaged *packaged) {
    fxl_task *task = package->task;
    if (!packaged->is_indexed) {
        const fxl_zip_entry *samples;
        FXL_TRY(fxl_weights_index(task, package->source, packaged->original, &packaged->weights));
        FXL_TRY(fxl_part_find(task, package->source, packaged->original, FXL_PART_SAMPLE_INPUTS, &samples));
        if (samples && samples->size)
            FXL_TRY(packaged->sample_inputs = fxl_storage_of_entry(task, package->source->archive, samples));
        packaged->is_indexed = true;
    }
    if (package->device.type && packaged->sample_inputs && !packaged->saved_samples) {
        FXL_TRY(open_pickle(task, packaged->sample_inputs, &packaged->saved_samples));
    }
    if (!package->device.type && package->release == FXL_CURRENT_RELEASE) return true;
    for (uint32_t i = 0; i < packaged->weights.list.count; i++) {
        fxl_weight *weight = &packaged->weights.list.items[i];
        if (!weight->is_pickle || weight->saved || !weight->storage || weight->role == FXL_SPEC_CUSTOM_OBJ)
            continue;
        FXL_TRY(open_pickle(task, weight->storage, &weight->saved));
        weight->object = weight->saved->pickle.root;
    }
    return true;
}

static bool index_package(fxl_job *job) {
    fxl_package *package = job->state;
    for (uint32_t i = 0; i < package->programs.count; i++)
        FXL_TRY(index_program(package, &package->programs.items[i]));
    job->step = plan_package;
    return true;
}

/* torch.export.load opens the program called `model`, and no other. */
static bool add_program(fxl_package *package, uint32_t index, bool is_alone) {
    fxl_packaged packaged = {&package->source->programs.items[index], &package->model->programs.items[index]};
    packaged.name = is_alone ? FXL_TEXT("model") : fxl_name_text(packaged.original->name);
    bool ready = fxl_upgrade_for_writing(package->task, package->model, packaged.program) &&
                 fxl_adapt_to_release(package->task, package->model, packaged.program, package->release);
    if (!ready && package->source->programs.count > 1)
        return fxl_fail_at(package->task, "program '%.200s'", fxl_name_chars(packaged.original->name));
    return ready && FXL_PUSH(&package->task->scratch, &package->programs, packaged);
}

static bool choose_programs(fxl_package *package) {
    const fxl_model *source = package->source;
    const fxl_program *chosen;
    FXL_TRY(chosen = fxl_model_chosen_program(package->task, source));
    if (fxl_option_text(package->task, "program") ||
        (source->programs.count == 1 && source->layout == FXL_ARCHIVE_NONE)) {
        return add_program(package, (uint32_t)(chosen - source->programs.items), true);
    }
    if (source->programs.count > 1 && package->layout == FXL_ARCHIVE_FLAT) {
        return fxl_fail(
            package->task, FXL_REFUSED,
            "an archive of PyTorch 2.%d holds one program, and the file has %u: pick one with --program",
            package->release, source->programs.count);
    }
    for (uint32_t i = 0; i < source->programs.count; i++) FXL_TRY(add_program(package, i, false));
    return true;
}

static bool begin_package(fxl_job *job) {
    fxl_task *task = &job->task;
    fxl_package *package;
    if (task->request.attachment && fxl_option_flag(task, "stripWeights")) {
        return fxl_fail(task, FXL_BAD_REQUEST, "weights cannot be both stripped and put back");
    }
    if (!task->request.attachment && fxl_option_text(task, "weights")) {
        return fxl_fail(task, FXL_BAD_REQUEST, "the option 'weights' takes a safetensors file");
    }
    FXL_TRY(job->state = package = FXL_NEW(&task->scratch, fxl_package, 1));
    *package = (fxl_package){task, job->model, fxl_job_derive(job, job->model),
                             .name = fxl_out_to_memory(&task->scratch)};
    FXL_TRY(package->model && fxl_release_option(task, &package->release) &&
            fxl_device_option(task, job->model->strings, &package->device));
    package->layout = package->release >= FIRST_WITH_RAW_PAYLOADS  ? FXL_ARCHIVE_RAW
                      : package->release >= FIRST_WITH_ROOT_FOLDER ? FXL_ARCHIVE_PICKLED
                                                                   : FXL_ARCHIVE_FLAT;
    job->step = index_package;
    return choose_programs(package);
}

const fxl_writer fxl_pt2_format = {"pt2",
                                   "pt2",
                                   "application/zip",
                                   "A torch.export archive with its weights, upgraded to the current schema",
                                   "torch stripWeights weights",
                                   begin_package};
