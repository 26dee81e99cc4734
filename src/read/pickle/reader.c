/* The readers of pickles: on their own, and in the zip that torch.save writes. */
#include "read/reader.h"

#include "codec/pickle_opcodes.h"
#include "codec/pickle_storage.h"
#include "read/pickle/unpickler.h"

enum { WORK_FLOOR = 16 << 20, LEGACY_OBJECT_INDEX = 3 };

static const fxl_reader entangle_graph = {"gpickle", "Entangle graph"};

static bool imports(const fxl_pickle *pickle, const char *prefix) {
    for (uint32_t i = 0; i < pickle->globals.count; i++) {
        if (fxl_text_starts_with(pickle->globals.items[i]->text, prefix)) return true;
    }
    return false;
}

static bool decline(fxl_task *task, const fxl_pickle *pickle) {
    static const char advice[] = "save the model with torch.export.save to get one";
    fxl_text class_name = fxl_pickle_callee(pickle->root);
    if (fxl_pickle_attribute(pickle->root, "_modules")) {
        return fxl_fail(task, FXL_UNRECOGNIZED,
                        "a pickled module of class %.*s, which holds weights but no graph: %s",
                        FXL_QUOTE(class_name), advice);
    }
    if (imports(pickle, "torch._utils._rebuild_")) {
        return fxl_fail(task, FXL_UNRECOGNIZED, "a PyTorch checkpoint, which holds tensors but no graph: %s",
                        advice);
    }
    if (!class_name.length) class_name = FXL_TEXT("plain data");
    return fxl_fail(task, FXL_UNRECOGNIZED, "a pickle of %.*s, which holds no FX graph",
                    FXL_QUOTE(class_name));
}

static bool read_programs(fxl_task *task, fxl_model *model, const fxl_pickle *pickle) {
    fxl_arena *scratch = &task->scratch;
    fxl_unpickler u = {
        .task = task,
        .model = model,
        .root = pickle->root,
        .work_left = WORK_FLOOR + (int64_t)pickle->length * FXL_MAX_PICKLE_EXPANSION,
        .text = fxl_out_to_memory(scratch),
        .texts = FXL_NEW(scratch, fxl_name, pickle->object_count),
        .node_places = FXL_NEW(scratch, uint32_t, pickle->object_count),
        .is_subgraph = FXL_NEW(scratch, bool, pickle->object_count),
    };
    FXL_TRY(u.texts && u.node_places && u.is_subgraph && fxl_unpickle_programs(&u, pickle->object_count));
    if (!model->programs.count) return decline(task, pickle);
    fxl_pickled first = model->programs.items[0].graphs.items[0].pickled;
    const fxl_reader *kind = !fxl_pickle_module_dict(first)       ? &entangle_graph
                             : imports(pickle, FXL_GRAPH_PICKLER) ? &fxl_pickle_reader
                                                                  : &fxl_saved_module_reader;
    model->format = kind->name;
    model->description = kind->description;
    return true;
}

static bool starts_with_protocol(fxl_text bytes) {
    return bytes.length >= 2 && (uint8_t)bytes.data[0] == FXL_OPCODE_PROTO && bytes.data[1] >= 2 &&
           bytes.data[1] <= 5;
}

/* Protocols 0 and 1 have no mark of their own, but an instance begins with this global. */
static bool recognizes_pickle(const fxl_probe *probe) {
    return starts_with_protocol(probe->head) ||
           fxl_text_starts_with(probe->head, "ccopy_reg\n_reconstructor\n") ||
           fxl_text_starts_with(probe->head, "ctorch.fx.graph_module\nreduce_graph_module\n");
}

/* Several dumps into one open file are read as a list of them. */
static bool decode_rest(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle) {
    if (fxl_pickle_is_legacy_magic(pickle->root)) {
        for (int i = 0; i < LEGACY_OBJECT_INDEX; i++)
            FXL_TRY(fxl_pickle_decode_next(task, arena, bytes, pickle));
        return true;
    }
    fxl_pickle_items roots = {0};
    FXL_TRY(FXL_PUSH(arena, &roots, pickle->root));
    while (starts_with_protocol(fxl_text_from(bytes, pickle->length))) {
        FXL_TRY(fxl_pickle_decode_next(task, arena, bytes, pickle) && FXL_PUSH(arena, &roots, pickle->root));
    }
    if (roots.count == 1) return true;
    fxl_pickle_object list = {.kind = FXL_PICKLE_LIST, .id = pickle->object_count++, .items = roots};
    return (pickle->root = fxl_arena_copy(arena, &list, 1, sizeof list));
}

/* The bytes and the objects stay with the model, for writers that carry them over. */
static bool read_pickle(fxl_task *task, const fxl_probe *probe, fxl_model *model) {
    fxl_text bytes;
    fxl_pickle pickle;
    return fxl_input_load(task, &model->arena, &probe->input, 0, probe->input.size, &bytes) &&
           fxl_pickle_decode(task, &model->arena, bytes, &pickle) &&
           decode_rest(task, &model->arena, bytes, &pickle) && read_programs(task, model, &pickle);
}

/* The least nested data.pkl, unless it is TorchScript's, which has its code beside it. */
static const fxl_zip_entry *find_saved_object(const fxl_zip *archive, fxl_text *root) {
    const fxl_zip_entry *found = nullptr;
    for (uint32_t i = 0; archive && i < archive->entries.count; i++) {
        const fxl_zip_entry *entry = &archive->entries.items[i];
        bool matches = fxl_text_is(entry->name, "data.pkl") || fxl_text_ends_with(entry->name, "/data.pkl");
        if (matches && (!found || entry->name.length < found->name.length)) found = entry;
    }
    if (found) *root = fxl_text_slice(found->name, 0, found->name.length - strlen("data.pkl"));
    return found && !fxl_zip_find(archive, *root, "constants.pkl") ? found : nullptr;
}

static bool recognizes_saved_module(const fxl_probe *probe) {
    fxl_text root;
    return find_saved_object(probe->archive, &root);
}

static bool read_saved_module(fxl_task *task, const fxl_probe *probe, fxl_model *model) {
    fxl_text bytes;
    fxl_pickle pickle;
    const fxl_zip_entry *entry = find_saved_object(probe->archive, &model->archive_root);
    FXL_TRY(fxl_zip_load(task, &model->arena, probe->archive, entry, &bytes));
    if (!fxl_pickle_decode(task, &model->arena, bytes, &pickle))
        return fxl_fail_at(task, "%.*s", FXL_QUOTE(entry->name));
    return read_programs(task, model, &pickle);
}

const fxl_reader fxl_pickle_reader = {"graph-pickle", "GraphPickler dump", recognizes_pickle, read_pickle};
const fxl_reader fxl_saved_module_reader = {"saved-module", "Saved GraphModule", recognizes_saved_module,
                                            read_saved_module};
