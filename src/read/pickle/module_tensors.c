#include "read/pickle/module_tensors.h"

#include "base/limits.h"
#include "codec/pickle_torch.h"

enum { WORK_PER_ENTRY = 256, WORK_FLOOR = 16 << 20 };

typedef struct walker {
    fxl_task *task;
    fxl_strings *strings;
    fxl_module_tensor_visitor visit;
    void *context;
    fxl_out path;
    int64_t work_left; /* A module that is shared is walked once for each of its names. */
} walker;

static bool walk_module(walker *w, fxl_pickled module, uint32_t depth);

static bool walk_entry(walker *w, fxl_pickled value, fxl_spec_kind role, uint32_t depth) {
    if (role == FXL_SPEC_UNKNOWN_CASE) {
        fxl_out_char(&w->path, '.');
        return walk_module(w, value, depth + 1);
    }
    if (role == FXL_SPEC_TENSOR_CONSTANT ? !fxl_pickle_is_tensor(value) : value->kind == FXL_PICKLE_NONE)
        return true;
    fxl_name name = fxl_intern(w->strings, fxl_out_contents(&w->path));
    return name && w->path.status == FXL_OK && w->visit(w->context, name, role, value);
}

/* Without a role, the entries are modules. */
static bool walk_entries(walker *w, fxl_pickled mapping, fxl_spec_kind role, uint32_t depth) {
    size_t start = w->path.length;
    for (uint32_t i = 0; fxl_pickle_has_pairs(mapping) && i < mapping->items.count; i += 2) {
        fxl_text key = fxl_pickle_string(mapping->items.items[i]);
        w->work_left -= (int64_t)(start + key.length + WORK_PER_ENTRY);
        if (w->work_left < 0 || depth == FXL_MAX_NESTING)
            return fxl_fail(w->task, FXL_TOO_LARGE,
                            "a module contains itself, or shared modules expand past the limit");
        if (!fxl_text_is_utf8(key))
            return fxl_fail(w->task, FXL_MALFORMED, "the name of a module's attribute is not UTF-8");
        fxl_out_text(&w->path, key);
        FXL_TRY(walk_entry(w, mapping->items.items[i + 1], role, depth));
        w->path.length = start;
    }
    return true;
}

static bool walk_module(walker *w, fxl_pickled module, uint32_t depth) {
    fxl_pickled dict = fxl_pickle_instance_dict(module);
    return walk_entries(w, fxl_pickle_get(dict, "_parameters"), FXL_SPEC_PARAMETER, depth) &&
           walk_entries(w, fxl_pickle_get(dict, "_buffers"), FXL_SPEC_BUFFER, depth) &&
           walk_entries(w, dict, FXL_SPEC_TENSOR_CONSTANT, depth) &&
           walk_entries(w, fxl_pickle_get(dict, "_modules"), FXL_SPEC_UNKNOWN_CASE, depth);
}

bool fxl_each_module_tensor(fxl_task *task, const fxl_model *model, const fxl_program *program,
                            fxl_module_tensor_visitor visit, void *context) {
    fxl_pickled module = program->graphs.items[0].pickled;
    walker w = {task,
                model->strings,
                visit,
                context,
                fxl_out_to_memory(&task->scratch),
                WORK_FLOOR + (int64_t)model->input.size * FXL_MAX_PICKLE_EXPANSION};
    return program->form != FXL_FORM_FX || !fxl_pickle_module_dict(module) || walk_module(&w, module, 0);
}
