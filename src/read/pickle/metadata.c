/* A node's `meta` as text. What the export schema has a spelling for gets that spelling. */
#include "read/pickle/unpickler.h"

bool fxl_unpickle_add_entry(fxl_unpickler *u, fxl_metadata *metadata, fxl_text key, fxl_name text) {
    fxl_entry entry = {text ? fxl_unpickle_intern(u, key) : NULL, text};
    return entry.key && FXL_PUSH(&u->model->arena, metadata, entry);
}

/* A name, or a class: as itself, or as Entangle's `<class 'torch.nn.Linear'>`. */
static bool append_part(fxl_unpickler *u, fxl_pickled part) {
    if (!part) return true;
    if (part->kind != FXL_PICKLE_STRING) {
        fxl_name shown = fxl_unpickle_text(u, part);
        fxl_out_name(&u->text, shown);
        return shown && fxl_unpickle_spend(u, shown->length);
    }
    fxl_text text = part->text;
    if (text.length > strlen("<class ''>") && fxl_text_starts_with(text, "<class '") &&
        fxl_text_ends_with(text, "'>")) {
        text = fxl_text_slice(text, strlen("<class '"), text.length - strlen("'>"));
    }
    fxl_out_text(&u->text, text);
    return fxl_unpickle_spend(u, text.length + 1);
}

/* `key,path,class;...` of a dict, and `name,target;...` of a list. */
static bool append_frames(fxl_unpickler *u, fxl_pickled stack) {
    uint32_t stride = fxl_pickle_has_pairs(stack) ? 2 : 1;
    for (uint32_t i = 0; i < fxl_pickle_count(stack); i += stride) {
        fxl_pickled frame = stack->items.items[i + stride - 1];
        if (i) fxl_out_char(&u->text, ';');
        if (stride == 2) {
            FXL_TRY(append_part(u, stack->items.items[i]));
            fxl_out_char(&u->text, ',');
        }
        FXL_TRY(fxl_unpickle_spend(u, 1) && append_part(u, fxl_pickle_item(frame, 0)));
        fxl_out_char(&u->text, ',');
        FXL_TRY(append_part(u, fxl_pickle_item(frame, 1)));
    }
    return true;
}

static fxl_name print_entry(fxl_unpickler *u, fxl_text key, fxl_pickled value) {
    size_t start = u->text.length;
    bool appended;
    if (fxl_text_ends_with(key, "nn_module_stack") || fxl_text_ends_with(key, "source_fn_stack")) {
        appended = append_frames(u, value);
    } else if (fxl_text_is(key, "torch_fn") && fxl_pickle_count(value) == 2) {
        appended = append_part(u, value->items.items[0]);
        fxl_out_char(&u->text, ';');
        appended = appended && append_part(u, value->items.items[1]);
    } else {
        return fxl_unpickle_text(u, value);
    }
    return appended ? fxl_unpickle_finish_text(u, start) : NULL;
}

/* Containers of strings and integers as a run of numbers, which is the same for those that are equal. */
typedef struct outline {
    uint32_t count;
    bool is_plain;
    uint32_t words[256];
} outline;

static bool trace_outline(fxl_unpickler *u, fxl_pickled object, uint32_t depth, outline *o) {
    enum { MAX_DEPTH = 3 };
    bool is_container = object->kind == FXL_PICKLE_TUPLE || object->kind == FXL_PICKLE_LIST ||
                        object->kind == FXL_PICKLE_DICT;
    o->is_plain = o->count + 3 <= FXL_COUNT_OF(o->words) &&
                  (is_container ? depth < MAX_DEPTH
                                : object->kind == FXL_PICKLE_STRING || object->kind == FXL_PICKLE_INT);
    if (!o->is_plain) return true;
    o->words[o->count++] = object->kind;
    if (object->kind == FXL_PICKLE_STRING) {
        fxl_name name = fxl_unpickle_text(u, object);
        FXL_TRY(name);
        o->words[o->count++] = name->id;
    } else if (object->kind == FXL_PICKLE_INT) {
        memcpy(o->words + o->count, &object->integer, sizeof object->integer);
        o->count += 2;
    } else {
        o->words[o->count++] = object->items.count;
        for (uint32_t i = 0; i < object->items.count && o->is_plain; i++)
            FXL_TRY(trace_outline(u, object->items.items[i], depth + 1, o));
    }
    return true;
}

/* Neighbouring nodes have equal stacks in objects of their own, and printing costs far more than comparing.
 */
static fxl_name entry_text(fxl_unpickler *u, fxl_name key, fxl_pickled value) {
    if (value->kind < FXL_PICKLE_TUPLE) return fxl_unpickle_text(u, value);
    outline o;
    o.words[0] = key->id;
    o.count = 1;
    if (!trace_outline(u, value, 0, &o) || !fxl_unpickle_spend(u, o.count)) return NULL;
    if (!o.is_plain) return print_entry(u, fxl_name_text(key), value);
    fxl_text bytes = {(const char *)o.words, o.count * sizeof *o.words};
    fxl_name text = fxl_text_map_get(&u->entries, bytes);
    if (text) return text;
    bytes.data = fxl_arena_copy(&u->task->scratch, bytes.data, bytes.length, 1);
    text = bytes.data ? print_entry(u, fxl_name_text(key), value) : NULL;
    fxl_text_slot *slot = text ? fxl_text_map_at(&u->task->scratch, &u->entries, bytes) : NULL;
    return slot ? slot->value = text : NULL;
}

/* What a TensorMetadata holds that the IR's tensors do not. */
static bool add_record_entries(fxl_unpickler *u, fxl_pickled record, bool is_entangle,
                               fxl_metadata *metadata) {
    fxl_pickled format = fxl_pickle_arg(record, 4), is_quantized = fxl_pickle_arg(record, 5),
                qparams = fxl_pickle_arg(record, 6);
    if (is_entangle && fxl_pickle_is(format, FXL_PICKLE_GLOBAL)) {
        FXL_TRY(fxl_unpickle_add_entry(u, metadata, FXL_TEXT("memory_format"), fxl_unpickle_text(u, format)));
    }
    if (!qparams || !fxl_pickle_is(is_quantized, FXL_PICKLE_BOOL) || !is_quantized->integer) return true;
    return fxl_unpickle_add_entry(u, metadata, FXL_TEXT("qparams"), fxl_unpickle_text(u, qparams));
}

bool fxl_unpickle_metadata(fxl_unpickler *u, fxl_pickled meta, bool is_entangle, fxl_metadata *metadata) {
    uint32_t count = fxl_pickle_has_pairs(meta) ? meta->items.count : 0;
    FXL_TRY(fxl_unpickle_spend(u, count * sizeof(fxl_entry)) &&
            FXL_RESERVE(&u->model->arena, metadata, count / 2));
    for (uint32_t i = 0; i < count; i += 2) {
        fxl_pickled value = meta->items.items[i + 1];
        fxl_entry entry = {fxl_unpickle_text(u, meta->items.items[i])};
        FXL_TRY(entry.key);
        fxl_text key = fxl_name_text(entry.key);
        bool read = true;
        if (fxl_text_is(key, "tensor_meta")) {
            read = add_record_entries(u, value, is_entangle, metadata);
        } else if (is_entangle || !(fxl_text_is(key, "val") || fxl_text_is(key, "example_value"))) {
            read =
                (entry.text = entry_text(u, entry.key, value)) && FXL_PUSH(&u->model->arena, metadata, entry);
        }
        if (!read) return FXL_WITHIN(&u->path, "['%.*s']", FXL_QUOTE(key));
    }
    return true;
}
