/* A node's `meta` as text. What the export schema has a spelling for gets that spelling. */
#include "read/pickle/unpickler.h"

bool fxl_unpickle_add_entry(fxl_unpickler *u, fxl_metadata *metadata, fxl_text key, fxl_name text) {
    fxl_entry entry = {text ? fxl_unpickle_intern(u, key) : nullptr, text};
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
    return appended ? fxl_unpickle_finish_text(u, start) : nullptr;
}

static bool is_container(fxl_pickled object) {
    return object->kind == FXL_PICKLE_TUPLE || object->kind == FXL_PICKLE_LIST ||
           object->kind == FXL_PICKLE_DICT;
}

/* A hash of a few bytes of each part. */
typedef struct fingerprint {
    uint64_t hash;
    size_t bytes;
    uint32_t parts;
} fingerprint;

/* False unless it is a small tree of containers, strings and integers. */
static bool take_fingerprint(fxl_pickled container, uint32_t depth, fingerprint *print) {
    enum { MAX_DEPTH = 3, MAX_PARTS = 128 };
    FXL_TRY(depth < MAX_DEPTH && is_container(container) &&
            container->items.count <= MAX_PARTS - print->parts);
    print->parts += container->items.count;
    for (uint32_t i = 0; i < container->items.count; i++) {
        fxl_pickled part = container->items.items[i];
        uint64_t word = 0;
        if (part->kind == FXL_PICKLE_STRING) {
            word = fxl_text_sample(part->text);
            print->bytes += part->text.length;
        } else if (part->kind == FXL_PICKLE_INT) {
            word = (uint64_t)part->integer;
        } else {
            FXL_TRY(take_fingerprint(part, depth + 1, print));
        }
        print->hash = ((print->hash << 23 | print->hash >> 41) + word) * 0x9e3779b97f4a7c15u;
    }
    return true;
}

/* Of two containers that have fingerprints. */
static bool are_equal(fxl_pickled a, fxl_pickled b) {
    FXL_TRY(a->kind == b->kind && a->items.count == b->items.count);
    for (uint32_t i = 0; i < a->items.count; i++) {
        fxl_pickled x = a->items.items[i], y = b->items.items[i];
        if (x == y) continue;
        FXL_TRY(x->kind == y->kind && (x->kind == FXL_PICKLE_STRING ? fxl_text_equal(x->text, y->text)
                                       : x->kind == FXL_PICKLE_INT  ? x->integer == y->integer
                                                                    : are_equal(x, y)));
    }
    return true;
}

/* Many nodes have equal stacks in objects of their own, and printing costs far more than comparing. */
static fxl_name entry_text(fxl_unpickler *u, fxl_name key, fxl_pickled value) {
    if (value->kind < FXL_PICKLE_TUPLE) return fxl_unpickle_text(u, value);
    fingerprint print = {key->hash};
    if (!take_fingerprint(value, 0, &print)) return print_entry(u, fxl_name_text(key), value);
    fxl_printed_entry *last = &u->entries[fxl_hash_mix(0, print.hash) % FXL_COUNT_OF(u->entries)];
    if (last->key == key && last->value == value) return last->text;
    if (!fxl_unpickle_spend(u, print.parts + print.bytes / 16)) return nullptr;
    if (last->key == key && are_equal(last->value, value)) return last->text;
    fxl_name text = print_entry(u, fxl_name_text(key), value);
    if (text) *last = (fxl_printed_entry){key, value, text};
    return text;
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
