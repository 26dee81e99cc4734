#include "read/archive_paths.h"

static const struct {
    const char *flat;
    const char *before_name, *after_name;
} paths[FXL_PART_COUNT] = {
    {"serialized_state_dict.pt", "data/weights/", ".pt"},
    {"serialized_constants.pt", "data/constants/", ".pt"},
    {nullptr, "data/weights/", "_weights_config.json"},
    {nullptr, "data/constants/", "_constants_config.json"},
    {"serialized_example_inputs.pt", "data/sample_inputs/", ".pt"},
    {"serialized_exported_program.json", "models/", ".json"},
};

bool fxl_part_path(fxl_out *out, fxl_archive_layout layout, fxl_part part, fxl_text program) {
    if (layout == FXL_ARCHIVE_FLAT) {
        if (paths[part].flat) fxl_out_chars(out, paths[part].flat);
        return paths[part].flat != nullptr;
    }
    fxl_out_chars(out, paths[part].before_name);
    fxl_out_text(out, program);
    fxl_out_chars(out, paths[part].after_name);
    return true;
}

bool fxl_part_find(fxl_task *task, const fxl_model *model, const fxl_program *program, fxl_part part,
                   const fxl_zip_entry **entry) {
    fxl_out path = fxl_out_to_memory(&task->scratch);
    *entry = nullptr;
    fxl_out_text(&path, model->archive_root);
    if (model->layout != FXL_ARCHIVE_NONE &&
        fxl_part_path(&path, model->layout, part, fxl_name_text(program->name))) {
        *entry = fxl_text_map_get(&model->archive->by_name, fxl_out_contents(&path));
    }
    return fxl_out_flush(task, &path);
}
