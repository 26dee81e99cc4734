#include "codec/pickle_storage.h"

#include "codec/pickle_writer.h"

#define MAGIC "119547037146038801333356"

enum { FORMAT_VERSION = 1001, COUNT_BYTES = 8 };
enum { PART_MAGIC, PART_VERSION, PART_SYSTEM, PART_OBJECT, PART_KEYS, PART_COUNT };

bool fxl_pickle_is_legacy_magic(fxl_pickled object) {
    return fxl_pickle_is(object, FXL_PICKLE_BIG_INT) && fxl_text_is(object->text, MAGIC);
}

/* Protocol 2 has no bytes, and writes `_codecs.encode(text, "latin1")`. */
static bool get_bytes(fxl_task *task, fxl_pickled object, fxl_text *bytes) {
    *bytes = fxl_pickle_is(object, FXL_PICKLE_BYTES) ? object->text : FXL_TEXT("");
    if (!fxl_pickle_is_call(object, "_codecs.encode")) return true;
    fxl_text text = fxl_pickle_string(fxl_pickle_arg(object, 0));
    char *decoded = fxl_arena_uninitialized(&task->scratch, text.length);
    FXL_TRY(bytes->data = decoded);
    for (size_t at = 0; at < text.length;) decoded[bytes->length++] = (char)fxl_text_next_char(text, &at);
    return true;
}

bool fxl_pickle_inline_storage(fxl_task *task, fxl_pickled object, fxl_pickled *id, fxl_text *elements) {
    fxl_text bytes;
    fxl_pickle pickle = {0};
    fxl_pickled parts[PART_COUNT];
    *id = nullptr;
    if (!fxl_pickle_is_call(object, "torch.storage._load_from_bytes")) return true;
    FXL_TRY(get_bytes(task, fxl_pickle_arg(object, 0), &bytes));
    for (int i = 0; i < PART_COUNT; i++) {
        if (!fxl_pickle_decode_next(task, &task->scratch, bytes, &pickle)) return fxl_recover(task);
        parts[i] = pickle.root;
    }
    if (fxl_pickle_is_legacy_magic(parts[PART_MAGIC]) && parts[PART_OBJECT]->kind == FXL_PICKLE_PERSISTENT &&
        bytes.length - pickle.length >= COUNT_BYTES) {
        *id = fxl_pickle_item(parts[PART_OBJECT], 0);
        *elements = fxl_text_from(bytes, pickle.length + COUNT_BYTES);
    }
    return true;
}

static void write_id(fxl_pickler *p, fxl_text class_name, fxl_text location, uint64_t count) {
    fxl_pickler_op(p, FXL_OPCODE_MARK);
    fxl_pickler_chars(p, "storage");
    fxl_pickler_global(p, FXL_TEXT("torch"), class_name);
    fxl_pickler_chars(p, "0");
    fxl_pickler_string(p, location);
    fxl_pickler_int(p, (int64_t)count);
    fxl_pickler_op(p, FXL_OPCODE_NONE);
    fxl_pickler_op(p, FXL_OPCODE_TUPLE);
    fxl_pickler_op(p, FXL_OPCODE_BINPERSID);
}

void fxl_pickle_write_storage_head(fxl_task *task, fxl_out *out, fxl_text class_name, fxl_text location,
                                   uint64_t count) {
    for (int part = 0; part < PART_COUNT; part++) {
        fxl_pickler p = {task, out, 2};
        fxl_pickler_start(&p);
        if (part == PART_MAGIC) fxl_pickler_digits(&p, FXL_TEXT(MAGIC));
        if (part == PART_VERSION) fxl_pickler_int(&p, FORMAT_VERSION);
        if (part == PART_SYSTEM) fxl_pickler_op(&p, FXL_OPCODE_EMPTY_DICT);
        if (part == PART_OBJECT) write_id(&p, class_name, location, count);
        if (part == PART_KEYS) {
            fxl_pickler_begin(&p, FXL_OPCODE_EMPTY_LIST);
            fxl_pickler_chars(&p, "0");
            fxl_pickler_op(&p, FXL_OPCODE_APPENDS);
        }
        fxl_pickler_op(&p, FXL_OPCODE_STOP);
        if (part == PART_KEYS) fxl_pickler_raw_number(&p, count, COUNT_BYTES);
    }
}
