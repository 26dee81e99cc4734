/* torch.export archives, in each of their three layouts. */
#include "read/export_json.h"
#include "read/reader.h"

static const char flat_program[] = "serialized_exported_program.json";

/* What comes before `path` in the entry's name, if that is a folder. An archive that was unpacked and zipped
 * again may have gained or lost folders, and macOS adds shadows of each file. */
static bool lies_at(const fxl_zip_entry *entry, const char *path, fxl_text *root) {
    FXL_TRY(fxl_text_ends_with(entry->name, path) && !fxl_text_starts_with(entry->name, "__MACOSX/"));
    *root = fxl_text_slice(entry->name, 0, entry->name.length - strlen(path));
    return root->length == 0 || fxl_text_ends_with(*root, "/");
}

/* The shortest, since an extra file may have any name. */
static fxl_archive_layout find_root(const fxl_zip *zip, fxl_text *root) {
    fxl_archive_layout layout = FXL_ARCHIVE_NONE;
    for (uint32_t i = 0; i < zip->entries.count; i++) {
        fxl_text found;
        bool is_flat = lies_at(&zip->entries.items[i], flat_program, &found);
        if (!is_flat && !lies_at(&zip->entries.items[i], "archive_format", &found)) continue;
        if (layout != FXL_ARCHIVE_NONE && found.length >= root->length) continue;
        layout = is_flat ? FXL_ARCHIVE_FLAT : FXL_ARCHIVE_RAW;
        *root = found;
    }
    return layout;
}

static bool recognizes_pt2(const fxl_probe *probe) {
    fxl_text root;
    return probe->archive && find_root(probe->archive, &root) != FXL_ARCHIVE_NONE;
}

/* The entry's name within `folder` of the package, or an empty text. */
static fxl_text name_within(const fxl_model *model, const fxl_zip_entry *entry, const char *folder) {
    size_t root_length = model->archive_root.length;
    bool inside = entry->name.length > root_length &&
                  fxl_text_equal(fxl_text_slice(entry->name, 0, root_length), model->archive_root) &&
                  fxl_text_starts_with(fxl_text_from(entry->name, root_length), folder);
    return inside ? fxl_text_from(entry->name, root_length + strlen(folder)) : FXL_TEXT("");
}

static bool names_program(const fxl_model *model, const fxl_zip_entry *entry, fxl_text *name) {
    if (model->layout == FXL_ARCHIVE_FLAT) {
        *name = FXL_TEXT("model");
        return fxl_text_is(name_within(model, entry, ""), flat_program);
    }
    *name = name_within(model, entry, "models/");
    FXL_TRY(fxl_text_ends_with(*name, ".json") && !fxl_text_starts_with(*name, "._"));
    name->length -= strlen(".json");
    return true;
}

static bool read_program(fxl_task *task, fxl_model *model, fxl_bindings *bindings, const fxl_zip_entry *entry,
                         fxl_text name) {
    fxl_arena document = {0};
    fxl_text text;
    bool read = fxl_zip_load(task, &document, model->archive, entry, &text) &&
                (fxl_read_program_json(task, model, bindings, name, text) ||
                 fxl_fail_at(task, "%.*s", FXL_QUOTE(entry->name)));
    fxl_arena_free(&document);
    return read;
}

static bool read_pt2(fxl_task *task, const fxl_probe *probe, fxl_model *model) {
    const fxl_zip *zip = probe->archive;
    fxl_bindings bindings = {0};
    model->layout = find_root(zip, &model->archive_root);
    bool is_compiled = false;
    fxl_text name;
    for (uint32_t i = 0; i < zip->entries.count; i++) {
        if (names_program(model, &zip->entries.items[i], &name))
            fxl_zip_prefetch(zip, &zip->entries.items[i]);
        is_compiled |= name_within(model, &zip->entries.items[i], "data/aotinductor/").length > 0;
    }
    for (uint32_t i = 0; i < zip->entries.count; i++) {
        if (!names_program(model, &zip->entries.items[i], &name)) continue;
        FXL_TRY(read_program(task, model, &bindings, &zip->entries.items[i], name));
        if (fxl_zip_find(zip, model->archive_root, "data/weights/%.*s.pt", (int)name.length, name.data)) {
            model->layout = FXL_ARCHIVE_PICKLED;
        }
    }
    if (model->programs.count > 0) return true;
    model->format = "aotinductor";
    model->description = "AOTInductor package";
    return is_compiled ||
           fxl_fail(task, FXL_MALFORMED, "a .pt2 archive with no program: it has no models/*.json");
}

const fxl_reader fxl_pt2_reader = {"pt2", "torch.export archive", recognizes_pt2, read_pt2};
