#include "read/pickle/unpickler.h"

bool fxl_unpickle_spend(fxl_unpickler *u, size_t work) {
    u->work_left -= (int64_t)work;
    return u->work_left >= 0 ||
           fxl_fail(u->task, FXL_TOO_LARGE,
                    "shared objects expand to more than the limit of %u times the file's size",
                    FXL_MAX_PICKLE_EXPANSION);
}

bool fxl_unpickle_enter(fxl_unpickler *u, uint32_t depth) {
    if (depth < FXL_MAX_NESTING) return fxl_unpickle_spend(u, sizeof(fxl_arg));
    return fxl_fail(u->task, FXL_TOO_LARGE, "it contains itself, or nests deeper than the limit of %u",
                    FXL_MAX_NESTING);
}

static uint64_t place_key(fxl_pickled mapping, uint32_t name_id) {
    return (uint64_t)mapping->id << 32 | name_id;
}

static bool index_keys(fxl_unpickler *u, fxl_pickled mapping) {
    if (fxl_map_get(&u->places, place_key(mapping, FXL_NONE)) != FXL_NONE) return true;
    for (uint32_t i = 0; i < mapping->items.count; i += 2) {
        fxl_pickled key = mapping->items.items[i];
        if (fxl_unpickle_is_sympy(key)) key = fxl_pickle_arg(key, 0);
        if (!fxl_pickle_is(key, FXL_PICKLE_STRING)) continue;
        fxl_name name = fxl_unpickle_text(u, key);
        FXL_TRY(name && fxl_map_put(&u->task->scratch, &u->places, place_key(mapping, name->id), i + 1));
    }
    return fxl_map_put(&u->task->scratch, &u->places, place_key(mapping, FXL_NONE), 0);
}

bool fxl_unpickle_find(fxl_unpickler *u, fxl_pickled mapping, fxl_text key, fxl_pickled *found) {
    *found = nullptr;
    if (!fxl_pickle_has_pairs(mapping) || !mapping->items.count) return true;
    FXL_TRY(index_keys(u, mapping) && fxl_unpickle_spend(u, key.length));
    fxl_name name = fxl_find_name(u->model->strings, key);
    if (name) *found = fxl_pickle_item(mapping, fxl_map_get(&u->places, place_key(mapping, name->id)));
    return true;
}

fxl_name fxl_unpickle_intern(fxl_unpickler *u, fxl_text text) {
    if (!fxl_unpickle_spend(u, text.length)) return nullptr;
    /* A pickle shares a string only where Python did, so most come many times. */
    fxl_name *recent = &u->recent[fxl_hash_mix(0, fxl_text_sample(text)) % FXL_COUNT_OF(u->recent)];
    if (*recent && fxl_text_equal(fxl_name_text(*recent), text)) return *recent;
    if (fxl_text_is_utf8(text)) return *recent = fxl_intern(u->model->strings, text);
    fxl_out mended = fxl_out_to_memory(&u->task->scratch);
    for (size_t at = 0, start = 0; at < text.length; start = at) {
        bool valid = fxl_text_next_char(text, &at) >= 0;
        fxl_out_text(&mended, valid ? fxl_text_slice(text, start, at) : FXL_TEXT("\xef\xbf\xbd"));
    }
    return fxl_out_intern(&mended, u->model->strings);
}

fxl_name fxl_unpickle_finish_text(fxl_unpickler *u, size_t start) {
    if (u->text.status != FXL_OK) return nullptr;
    fxl_text text = fxl_text_from(fxl_out_contents(&u->text), start);
    u->text.length = start;
    return fxl_unpickle_intern(u, text);
}

fxl_name fxl_unpickle_text(fxl_unpickler *u, fxl_pickled object) {
    fxl_name *text = &u->texts[object->id];
    if (*text) return *text;
    if (object->kind == FXL_PICKLE_STRING) return *text = fxl_unpickle_intern(u, object->text);
    size_t start = u->text.length;
    return fxl_unpickle_repr(u, object) ? *text = fxl_unpickle_finish_text(u, start) : nullptr;
}

bool fxl_unpickle_found_name(fxl_unpickler *u, fxl_pickled found, const char *attribute, fxl_name *name) {
    if (fxl_pickle_is(found, FXL_PICKLE_STRING)) return (*name = fxl_unpickle_text(u, found));
    return FXL_UNPICKLE_FAIL(u, found ? "it is no string" : "it is missing") ||
           FXL_WITHIN(&u->path, ".%s", attribute);
}

static fxl_arg named_constant(fxl_text name) {
    const fxl_dtype_info *dtype = fxl_dtype_find(name);
    if (dtype) return (fxl_arg){.kind = FXL_ARG_DTYPE, .integer = dtype->dtype};
    int32_t format = fxl_memory_format_find(name), layout = fxl_layout_find(name);
    if (format) return (fxl_arg){.kind = FXL_ARG_MEMORY_FORMAT, .integer = format};
    return (fxl_arg){.kind = layout ? FXL_ARG_LAYOUT : FXL_ARG_NONE, .integer = layout};
}

bool fxl_unpickle_torch_constant(fxl_unpickler *u, fxl_pickled object, fxl_arg *arg) {
    fxl_pickled first = fxl_pickle_arg(object, 0), index = fxl_pickle_arg(object, 1);
    *arg = (fxl_arg){0};
    if (!object) return true;
    if (object == u->last_global) {
        *arg = u->last_constant;
    } else if (object->kind == FXL_PICKLE_GLOBAL) {
        /* A memory format is pickled as `torch.NAME` within whichever module has imported torch. */
        fxl_text name = fxl_pickle_last_name(object->text);
        fxl_text owner = fxl_text_slice(object->text, 0, object->text.length - name.length);
        if (fxl_text_is(owner, "torch.") || fxl_text_ends_with(owner, ".torch.")) *arg = named_constant(name);
        u->last_global = object;
        u->last_constant = *arg;
    } else if (!fxl_pickle_is(first, FXL_PICKLE_STRING)) {
        return true;
    } else if (fxl_pickle_is_call(object, "torch.serialization._get_layout")) {
        if (fxl_text_starts_with(first->text, "torch."))
            *arg = named_constant(fxl_text_from(first->text, strlen("torch.")));
    } else if (fxl_pickle_is_call(object, "torch.device")) {
        bool indexed =
            fxl_pickle_is(index, FXL_PICKLE_INT) && index->integer >= 0 && index->integer <= INT32_MAX;
        *arg = (fxl_arg){.kind = FXL_ARG_DEVICE,
                         .device = {fxl_unpickle_text(u, first), indexed ? (int32_t)index->integer : -1}};
        return arg->device.type;
    }
    return true;
}

fxl_pickled fxl_unpickle_operator_data(fxl_pickled object) {
    fxl_pickled method = fxl_pickle_is(object, FXL_PICKLE_CALL) ? object->call->callee : nullptr;
    fxl_pickled data = fxl_pickle_is_call(method, "builtins.getattr") ? fxl_pickle_arg(method, 0) : nullptr;
    return fxl_text_starts_with(fxl_pickle_callee(data), FXL_GRAPH_PICKLER "_Op") ? data : nullptr;
}

bool fxl_unpickle_target(fxl_unpickler *u, fxl_pickled data, fxl_name *target) {
    *target = nullptr;
    fxl_text class_name = fxl_pickle_callee(data);
    if (!fxl_text_starts_with(class_name, FXL_GRAPH_PICKLER "_Op")) return true;
    if (fxl_text_ends_with(class_name, "._OpPrecompiledPickleData")) {
        return (*target = fxl_unpickle_intern(u, FXL_TEXT("<precompiled artifact>")));
    }
    fxl_text root = fxl_pickle_string(fxl_unpickle_attribute(u, data, "root"));
    if (fxl_text_ends_with(class_name, "._OpOperatorPickleData")) root = FXL_TEXT("operator");
    if (!fxl_unpickle_attribute(u, data, "name")) return true;
    FXL_TRY(fxl_unpickle_name(u, data, "name", target));
    if (!root.length) return true;
    size_t start = u->text.length;
    fxl_out_text(&u->text, root);
    fxl_out_char(&u->text, '.');
    fxl_out_name(&u->text, *target);
    return (*target = fxl_unpickle_finish_text(u, start));
}
