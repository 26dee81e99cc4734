#include "read/pickle_globals.h"

#include "codec/json.h"
#include "codec/pickle_imports.h"
#include "codec/zip.h"

#define ELEMENTS "BFloat16 Byte Char Double Float Half Int Long Short"

/* The allowed globals of torch/_weights_only_unpickler.py: a prefix, one of the words, and a suffix. */
static const struct {
    const char *module, *prefix, *words, *suffix;
} ordinary[] = {
    {"_codecs", "", "encode", ""},
    {"builtins", "", "bytearray complex set", ""},
    {"collections", "", "Counter OrderedDict", ""},
    {"torch", "", ELEMENTS " Bool ComplexDouble ComplexFloat QInt32 QInt8 QUInt2x4 QUInt4x2 QUInt8",
     "Storage"},
    {"torch", "", ELEMENTS " Bool", "Tensor"},
    {"torch", "", "Size Tensor device bcomplex32 bfloat16 bool complex32 complex64 complex128 qint8 qint32",
     ""},
    {"torch", "bits", "8 16 1x8 2x4 4x2", ""},
    {"torch", "float", "16 32 64 4_e2m1fn_x2 8_e4m3fn 8_e4m3fnuz 8_e5m2 8_e5m2fnuz 8_e8m0fnu", ""},
    {"torch", "int", "1 2 3 4 5 6 7 8 16 32 64", ""},
    {"torch", "uint", "1 2 3 4 5 6 7 8 16 32 64", ""},
    {"torch", "quint", "8 2x4 4x2", ""},
    {"torch", "per_",
     "channel_affine channel_affine_float_qparams channel_symmetric tensor_affine tensor_symmetric", ""},
    {"torch._tensor", "", "_rebuild_from_type_v2", ""},
    {"torch._utils", "_rebuild_",
     "device_tensor_from_cpu_tensor device_tensor_from_numpy meta_tensor_no_storage nested_tensor parameter "
     "parameter_with_state qtensor sparse_tensor tensor tensor_v2 tensor_v3 wrapper_subclass",
     ""},
    {"torch.cuda", "", ELEMENTS " Bool ComplexDouble ComplexFloat", "Storage"},
    {"torch.cuda", "", ELEMENTS " Bool", "Tensor"},
    {"torch.cuda.sparse", "", ELEMENTS, "Tensor"},
    {"torch.nn.parameter", "", "Parameter", ""},
    {"torch.serialization", "", "_get_layout", ""},
    {"torch.sparse", "", ELEMENTS, "Tensor"},
    {"torch.storage", "", "Typed Untyped", "Storage"},
};

static bool is_ordinary(fxl_text module, fxl_text name) {
    for (size_t i = 0; i < FXL_COUNT_OF(ordinary); i++) {
        size_t before = strlen(ordinary[i].prefix), after = strlen(ordinary[i].suffix);
        if (name.length > before + after && fxl_text_is(module, ordinary[i].module) &&
            fxl_text_starts_with(name, ordinary[i].prefix) && fxl_text_ends_with(name, ordinary[i].suffix) &&
            fxl_text_among(fxl_text_slice(name, before, name.length - after), ordinary[i].words)) {
            return true;
        }
    }
    return false;
}

typedef struct lister {
    fxl_task *task;
    fxl_pickle_globals *found;
    fxl_out text;
    fxl_text entry;
    fxl_text_map seen;     /* The names that this entry imports. */
    fxl_text_map payloads; /* From a folded path to what the configs say of it. */
    fxl_text folder;       /* Of the config that is being read. */
} lister;

static const char raw[] = "raw", pickled[] = "pickled", scanned[] = "scanned";

/* Keeps what `text` holds, and empties it. */
static bool keep_text(lister *l, fxl_text *kept) {
    *kept = (fxl_text){fxl_arena_copy(&l->task->scratch, fxl_out_contents(&l->text).data, l->text.length, 1),
                       l->text.length};
    l->text.length = 0;
    return kept->data && l->text.status == FXL_OK;
}

/* PyTorch finds an archive's entries whatever their case. */
static bool fold_path(lister *l, fxl_text folder, fxl_text name, fxl_text *path) {
    fxl_out_text(&l->text, folder);
    fxl_out_text(&l->text, name);
    for (size_t i = 0; i < l->text.length; i++) {
        if (l->text.data[i] >= 'A' && l->text.data[i] <= 'Z') l->text.data[i] |= 0x20;
    }
    return keep_text(l, path);
}

static bool note_import(void *context, fxl_text module, fxl_text name) {
    enum { LONGEST = 500 };
    lister *l = context;
    fxl_out_bytes(&l->text, module.data, module.length < LONGEST ? module.length : LONGEST);
    if (module.length) fxl_out_char(&l->text, '.');
    fxl_out_bytes(&l->text, name.data, name.length < LONGEST ? name.length : LONGEST);
    if (fxl_text_map_get(&l->seen, fxl_out_contents(&l->text))) {
        l->text.length = 0;
        return true;
    }
    fxl_pickle_global global = {l->entry, .ordinary = is_ordinary(module, name)};
    fxl_text_slot *slot;
    FXL_TRY(keep_text(l, &global.name) && (slot = fxl_text_map_at(&l->task->scratch, &l->seen, global.name)));
    slot->value = l;
    return FXL_PUSH(&l->task->scratch, &l->found->list, global);
}

/* Turns a failure that is the file's fault into a gap. */
static bool note_gap(lister *l) {
    fxl_pickle_gap gap = {l->entry};
    fxl_out_chars(&l->text, l->task->error->message);
    return fxl_recover(l->task) && keep_text(l, &gap.cause) &&
           FXL_PUSH(&l->task->scratch, &l->found->gaps, gap);
}

static bool scan_bytes(lister *l, fxl_text bytes) {
    enum { TAR_MAGIC_AT = 257 };
    if (!bytes.length) return true;
    FXL_TRY(fxl_pickle_imports(l->task, bytes, note_import, l));
    return bytes.length < TAR_MAGIC_AT ||
           !fxl_text_starts_with(fxl_text_from(bytes, TAR_MAGIC_AT), "ustar") ||
           fxl_fail(l->task, FXL_MALFORMED, "it may be a tar archive, whose pickles torch.load would read");
}

static bool scan_saved_archive(lister *l, const fxl_zip *zip) {
    for (uint32_t i = 0; i < zip->entries.count; i++) {
        const fxl_zip_entry *entry = &zip->entries.items[i];
        fxl_arena document = {0};
        fxl_text path, bytes;
        FXL_TRY(fold_path(l, FXL_TEXT(""), entry->name, &path));
        if (!fxl_text_ends_with(path, ".pkl") || fxl_text_starts_with(path, "__macosx/")) continue;
        bool read = fxl_zip_load(l->task, &document, zip, entry, &bytes) && scan_bytes(l, bytes);
        fxl_arena_free(&document);
        FXL_TRY(read || fxl_fail_at(l->task, "%.*s", FXL_QUOTE(entry->name)) || note_gap(l));
        /* torch.load hands such an archive to torch.jit.load. */
        if (fxl_text_ends_with(path, "/constants.pkl"))
            FXL_TRY(fxl_fail(l->task, FXL_MALFORMED, "it is a TorchScript archive, which holds code") ||
                    note_gap(l));
    }
    return true;
}

/* A pickle, or the zip that torch.save writes. */
static bool scan_input(lister *l, fxl_arena *document, const fxl_input *input) {
    fxl_text bytes;
    fxl_zip zip = {0};
    FXL_TRY(fxl_input_load(l->task, document, input, 0, input->size < 4 ? input->size : 4, &bytes));
    if (fxl_text_is(bytes, "PK\3\4"))
        return fxl_zip_open(l->task, document, input, &zip) && scan_saved_archive(l, &zip);
    return fxl_input_load(l->task, document, input, 0, input->size, &bytes) && scan_bytes(l, bytes);
}

static bool open_entry(lister *l, fxl_arena *document, const fxl_zip *zip, const fxl_zip_entry *entry,
                       fxl_input *input) {
    fxl_text bytes;
    if (entry->method == FXL_ZIP_STORED) return fxl_zip_locate(l->task, zip, entry, input);
    FXL_TRY(fxl_zip_load(l->task, document, zip, entry, &bytes));
    *input = fxl_input_of(fxl_memory_source(bytes.data, bytes.length));
    return true;
}

/* Without `entry`, the file itself. */
static bool scan_part(lister *l, const fxl_model *model, const fxl_zip_entry *entry) {
    fxl_arena document = {0};
    fxl_input input = model->input;
    l->entry = entry ? entry->name : FXL_TEXT("");
    l->seen = (fxl_text_map){0};
    l->found->pickle_count++;
    bool read = (!entry || open_entry(l, &document, model->archive, entry, &input)) &&
                scan_input(l, &document, &input);
    fxl_arena_free(&document);
    return read || note_gap(l);
}

static bool read_payload(lister *l, fxl_json payload) {
    fxl_json_items members;
    fxl_name name = nullptr;
    bool use_pickle = true;
    FXL_TRY(fxl_json_enter(payload, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        bool read = fxl_text_is(members.key, "path_name")    ? fxl_json_get_string(members.value, &name)
                    : fxl_text_is(members.key, "use_pickle") ? fxl_json_get_bool(members.value, &use_pickle)
                                                             : fxl_json_copy(members.value, nullptr);
        if (!read) return fxl_json_fail_in(&members);
    }
    fxl_text path, file = fxl_name_text(name);
    fxl_text_slot *slot;
    FXL_TRY(!members.failed && fold_path(l, l->folder, file, &path) &&
            (slot = fxl_text_map_at(&l->task->scratch, &l->payloads, path)));
    bool is_object = fxl_text_starts_with(file, "custom_obj_") || fxl_text_starts_with(file, "opaque_obj_");
    slot->value = use_pickle || is_object || slot->value == pickled ? pickled : raw;
    return true;
}

static bool read_config(void *context, fxl_json config) {
    fxl_json_items members, payloads;
    FXL_TRY(fxl_json_enter(config, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        if (!fxl_text_is(members.key, "config")) {
            FXL_TRY(fxl_json_copy(members.value, nullptr));
            continue;
        }
        FXL_TRY(fxl_json_enter(members.value, FXL_JSON_OBJECT, &payloads));
        while (fxl_json_next(&payloads))
            FXL_TRY(read_payload(context, payloads.value) || fxl_json_fail_in(&payloads));
        FXL_TRY(!payloads.failed);
    }
    return !members.failed;
}

/* Where the folder that holds payloads ends in the path, or 0. */
static size_t payload_folder_end(fxl_text path) {
    static const char *const folders[] = {"data/weights/", "data/constants/", "data/sample_inputs/"};
    for (size_t i = 0; i < FXL_COUNT_OF(folders) && !fxl_text_starts_with(path, "__macosx/"); i++) {
        size_t at = fxl_text_find(path, fxl_text_of(folders[i]));
        if (at < path.length) return at + strlen(folders[i]);
    }
    return 0;
}

static bool is_config(fxl_text path) {
    return payload_folder_end(path) && fxl_text_ends_with(path, "_config.json");
}

static bool load_config(lister *l, const fxl_model *model, const fxl_zip_entry *entry, fxl_text path) {
    fxl_arena document = {0};
    fxl_text text;
    l->entry = entry->name;
    l->folder = fxl_text_slice(path, 0, payload_folder_end(path));
    bool read = fxl_zip_load(l->task, &document, model->archive, entry, &text) &&
                fxl_json_read(l->task, model->strings, text, read_config, l);
    fxl_arena_free(&document);
    return read || note_gap(l);
}

/* Whatever lies where PyTorch looks for pickles is one, unless a config says that it is raw. */
static bool may_be_pickle(fxl_text path, const void *stated) {
    static const char *const flat[] = {"serialized_state_dict.", "serialized_constants.",
                                       "serialized_example_inputs."};
    if (stated == pickled) return true;
    if (payload_folder_end(path)) return stated ? fxl_text_ends_with(path, ".pt") : !is_config(path);
    for (size_t i = 0; i < FXL_COUNT_OF(flat) && !fxl_text_starts_with(path, "__macosx/"); i++) {
        if (fxl_text_contains(path, flat[i])) return true;
    }
    return false;
}

static bool note_missing_pickles(lister *l) {
    for (uint32_t i = 0; i < l->payloads.capacity; i++) {
        const fxl_text_slot *slot = &l->payloads.slots[i];
        fxl_pickle_gap gap = {{slot->key, slot->length},
                              FXL_TEXT("a config names it, but the archive does not hold it there")};
        FXL_TRY(slot->value != pickled || FXL_PUSH(&l->task->scratch, &l->found->gaps, gap));
    }
    return true;
}

static bool scan_package(lister *l, const fxl_model *model) {
    const fxl_zip_entry *entries = model->archive->entries.items;
    uint32_t count = model->archive->entries.count;
    fxl_text *paths = FXL_NEW(&l->task->scratch, fxl_text, count);
    FXL_TRY(paths);
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(fold_path(l, FXL_TEXT(""), entries[i].name, &paths[i]));
        FXL_TRY(!is_config(paths[i]) || load_config(l, model, &entries[i], paths[i]));
    }
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(!may_be_pickle(paths[i], fxl_text_map_get(&l->payloads, paths[i])) ||
                scan_part(l, model, &entries[i]));
    }
    for (uint32_t i = 0; i < count; i++) {
        fxl_text_slot *slot = fxl_text_map_at(&l->task->scratch, &l->payloads, paths[i]);
        FXL_TRY(slot);
        slot->value = scanned;
    }
    return note_missing_pickles(l);
}

bool fxl_list_pickle_globals(fxl_task *task, const fxl_model *model, fxl_pickle_globals *found) {
    lister l = {task, found, fxl_out_to_memory(&task->scratch)};
    *found = (fxl_pickle_globals){0};
    if (model->layout != FXL_ARCHIVE_NONE) return scan_package(&l, model);
    bool is_pickle = fxl_text_among(fxl_text_of(model->format), "graph-pickle gpickle saved-module");
    return !is_pickle || scan_part(&l, model, nullptr);
}
