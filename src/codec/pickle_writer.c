#include "codec/pickle_writer.h"

#include "base/limits.h"

typedef struct fxl_pickler_text {
    fxl_text text;
    uint32_t place;
} written_text;

static void run_out_of_memory(fxl_pickler *p) {
    if (p->out->status == FXL_OK) p->out->status = FXL_OUT_OF_MEMORY;
}

void fxl_pickler_raw_number(fxl_pickler *p, uint64_t value, size_t width) {
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(value >> (8 * i));
    fxl_out_bytes(p->out, bytes, width);
}

static inline void op_with(fxl_pickler *p, uint8_t opcode, uint64_t operand, size_t width) {
    uint8_t bytes[1 + sizeof operand] = {opcode};
    for (size_t i = 0; i < sizeof operand; i++) bytes[1 + i] = (uint8_t)(operand >> (8 * i));
    fxl_out_bytes(p->out, bytes, 1 + width);
}

static void op_with_byte_or_word(fxl_pickler *p, uint8_t with_byte, uint8_t with_word, uint32_t operand) {
    if (operand <= UINT8_MAX) {
        op_with(p, with_byte, operand, 1);
    } else {
        op_with(p, with_word, operand, 4);
    }
}

void fxl_pickler_start(fxl_pickler *p) { op_with(p, FXL_OPCODE_PROTO, p->protocol, 1); }

void fxl_pickler_bool(fxl_pickler *p, bool value) {
    fxl_pickler_op(p, value ? FXL_OPCODE_NEWTRUE : FXL_OPCODE_NEWFALSE);
}

void fxl_pickler_int(fxl_pickler *p, int64_t value) {
    if (value == (int32_t)value) {
        op_with_byte_or_word(p, FXL_OPCODE_BININT1, FXL_OPCODE_BININT, (uint32_t)value);
        return;
    }
    op_with(p, FXL_OPCODE_LONG1, sizeof value, 1);
    fxl_pickler_raw_number(p, (uint64_t)value, sizeof value);
}

void fxl_pickler_digits(fxl_pickler *p, fxl_text digits) {
    fxl_pickler_op(p, FXL_OPCODE_LONG);
    fxl_out_text(p->out, digits);
    fxl_out_chars(p->out, "L\n");
}

void fxl_pickler_float(fxl_pickler *p, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    op_with(p, FXL_OPCODE_BINFLOAT, __builtin_bswap64(bits), sizeof bits);
}

void fxl_pickler_remember_at(fxl_pickler *p, uint32_t place) {
    op_with_byte_or_word(p, FXL_OPCODE_BINPUT, FXL_OPCODE_LONG_BINPUT, place);
}

uint32_t fxl_pickler_remember(fxl_pickler *p) {
    fxl_pickler_remember_at(p, p->memo_count);
    return p->memo_count++;
}

void fxl_pickler_recall(fxl_pickler *p, uint32_t place) {
    op_with_byte_or_word(p, FXL_OPCODE_BINGET, FXL_OPCODE_LONG_BINGET, place);
}

/* The text's record, whose place is FXL_NONE until it is written; valid until the next call. */
static written_text *find_by_contents(fxl_pickler *p, fxl_text text) {
    fxl_arena *arena = &p->task->scratch;
    for (uint64_t key = fxl_text_map_hash(text);; key++) {
        uint32_t *index = fxl_map_at(arena, &p->strings, key);
        if (index && *index == FXL_NONE && FXL_PUSH(arena, &p->texts, (written_text){text, FXL_NONE})) {
            *index = p->texts.count - 1;
        }
        if (!index || *index == FXL_NONE) break;
        if (fxl_text_equal(p->texts.items[*index].text, text)) return &p->texts.items[*index];
    }
    run_out_of_memory(p);
    return nullptr;
}

/* Most texts are literals or interned, so their address finds them. */
static inline written_text *find_text(fxl_pickler *p, fxl_text text) {
    uint32_t *recent =
        &p->recent[((uint32_t)(uintptr_t)text.data * 0x9e3779b9u >> 16) % FXL_COUNT_OF(p->recent)];
    written_text *written = *recent < p->texts.count ? &p->texts.items[*recent] : nullptr;
    if (written && written->text.data == text.data && written->text.length == text.length) return written;
    if (!(written = find_by_contents(p, text))) return nullptr;
    written->text = text;
    *recent = (uint32_t)(written - p->texts.items);
    return written;
}

/* Gives its place in the memo. */
static uint32_t write_string(fxl_pickler *p, fxl_text text) {
    written_text *written = find_text(p, text);
    if (!written) return 0;
    if (written->place != FXL_NONE) {
        fxl_pickler_recall(p, written->place);
        return written->place;
    }
    bool is_short = p->protocol >= 4 && text.length <= UINT8_MAX;
    op_with(p, is_short ? FXL_OPCODE_SHORT_BINUNICODE : FXL_OPCODE_BINUNICODE, text.length, is_short ? 1 : 4);
    fxl_out_text(p->out, text);
    return written->place = fxl_pickler_remember(p);
}

void fxl_pickler_string(fxl_pickler *p, fxl_text text) { write_string(p, text); }

static uint64_t text_index(fxl_pickler *p, fxl_text text) {
    const written_text *written = find_text(p, text);
    return written ? (uint64_t)(written - p->texts.items) : FXL_NONE;
}

static void write_global(fxl_pickler *p, fxl_text module, fxl_text name) {
    fxl_text last = fxl_pickle_last_name(name);
    if (p->protocol >= 4 || fxl_text_contains(module, "\n") || fxl_text_contains(name, "\n")) {
        fxl_pickler_string(p, module);
        fxl_pickler_string(p, name);
        fxl_pickler_op(p, FXL_OPCODE_STACK_GLOBAL);
    } else if (last.length < name.length) {
        fxl_pickler_begin_call(p, "builtins", "getattr");
        fxl_pickler_global(p, module, fxl_text_slice(name, 0, name.length - last.length - 1));
        fxl_pickler_string(p, last);
        fxl_pickler_end_call(p);
    } else {
        fxl_out_format(p->out, "%c%.*s\n%.*s\n", FXL_OPCODE_GLOBAL, (int)module.length, module.data,
                       (int)name.length, name.data);
    }
}

void fxl_pickler_global(fxl_pickler *p, fxl_text module, fxl_text name) {
    uint64_t key = text_index(p, module) << 32;
    key |= text_index(p, name);
    uint32_t place = fxl_map_get(&p->globals, key);
    if (place != FXL_NONE) {
        fxl_pickler_recall(p, place);
        return;
    }
    write_global(p, module, name);
    if (!fxl_map_put(&p->task->scratch, &p->globals, key, fxl_pickler_remember(p))) run_out_of_memory(p);
}

void fxl_pickler_begin_bytes(fxl_pickler *p, uint64_t length) {
    op_with(p, length <= UINT32_MAX ? FXL_OPCODE_BINBYTES : FXL_OPCODE_BINBYTES8, length,
            length <= UINT32_MAX ? 4 : 8);
}

void fxl_pickler_begin(fxl_pickler *p, uint8_t empty) {
    fxl_pickler_op(p, empty);
    fxl_pickler_op(p, FXL_OPCODE_MARK);
}

void fxl_pickler_begin_call(fxl_pickler *p, const char *module, const char *name) {
    fxl_pickler_import(p, module, name);
    fxl_pickler_op(p, FXL_OPCODE_MARK);
}

void fxl_pickler_end_call(fxl_pickler *p) {
    fxl_pickler_op(p, FXL_OPCODE_TUPLE);
    fxl_pickler_op(p, FXL_OPCODE_REDUCE);
}

void fxl_pickler_begin_attributes(fxl_pickler *p) {
    fxl_pickler_op(p, FXL_OPCODE_EMPTY_TUPLE);
    fxl_pickler_op(p, FXL_OPCODE_NEWOBJ);
    fxl_pickler_begin(p, FXL_OPCODE_EMPTY_DICT);
}

void fxl_pickler_end_attributes(fxl_pickler *p) {
    fxl_pickler_op(p, FXL_OPCODE_SETITEMS);
    fxl_pickler_op(p, FXL_OPCODE_BUILD);
}

static bool copy_items(fxl_pickler *p, fxl_pickled container, uint8_t closing) {
    fxl_pickler_op(p, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < container->items.count; i++)
        FXL_TRY(fxl_pickler_copy(p, container->items.items[i]));
    fxl_pickler_op(p, closing);
    return true;
}

static bool copy_call(fxl_pickler *p, const fxl_pickle_call *call) {
    FXL_TRY(fxl_pickler_copy(p, call->callee) && fxl_pickler_copy(p, call->args));
    FXL_TRY(!call->keywords || fxl_pickler_copy(p, call->keywords));
    fxl_pickler_op(p, call->keywords ? FXL_OPCODE_NEWOBJ_EX
                      : call->is_new ? FXL_OPCODE_NEWOBJ
                                     : FXL_OPCODE_REDUCE);
    return true;
}

/* All of an object that is immutable, and of any other what must exist before a cycle can lead back to it. */
static bool create(fxl_pickler *p, fxl_pickled object) {
    fxl_text text = object->text;
    switch (object->kind) {
    case FXL_PICKLE_BIG_INT: fxl_pickler_digits(p, text); return true;
    case FXL_PICKLE_GLOBAL:
        fxl_pickler_global(p, fxl_text_slice(text, 0, object->module_length),
                           fxl_text_from(text, object->module_length + 1u));
        return true;
    case FXL_PICKLE_BYTES:
        fxl_pickler_begin_bytes(p, text.length);
        fxl_out_text(p->out, text);
        return true;
    case FXL_PICKLE_BYTEARRAY:
        op_with(p, FXL_OPCODE_BYTEARRAY8, text.length, 8);
        fxl_out_text(p->out, text);
        return true;
    case FXL_PICKLE_TUPLE: return copy_items(p, object, FXL_OPCODE_TUPLE);
    case FXL_PICKLE_FROZENSET: return copy_items(p, object, FXL_OPCODE_FROZENSET);
    case FXL_PICKLE_LIST: fxl_pickler_op(p, FXL_OPCODE_EMPTY_LIST); return true;
    case FXL_PICKLE_SET: fxl_pickler_op(p, FXL_OPCODE_EMPTY_SET); return true;
    case FXL_PICKLE_DICT: fxl_pickler_op(p, FXL_OPCODE_EMPTY_DICT); return true;
    case FXL_PICKLE_CALL: return copy_call(p, object->call);
    default:
        FXL_TRY(fxl_pickler_copy(p, object->items.items[0]));
        fxl_pickler_op(p, FXL_OPCODE_BINPERSID);
        return true;
    }
}

static bool fill(fxl_pickler *p, fxl_pickled object) {
    bool is_call = object->kind == FXL_PICKLE_CALL;
    uint8_t closing = fxl_pickle_has_pairs(object)                 ? FXL_OPCODE_SETITEMS
                      : is_call || object->kind == FXL_PICKLE_LIST ? FXL_OPCODE_APPENDS
                      : object->kind == FXL_PICKLE_SET             ? FXL_OPCODE_ADDITEMS
                                                                   : 0;
    FXL_TRY(!closing || !object->items.count || copy_items(p, object, closing));
    if (!is_call || !object->call->state) return true;
    FXL_TRY(fxl_pickler_copy(p, object->call->state));
    fxl_pickler_op(p, FXL_OPCODE_BUILD);
    return true;
}

bool fxl_pickler_substitute(fxl_pickler *p, fxl_pickled object, uint32_t place) {
    if (object->id >= p->copied.count) {
        FXL_TRY(FXL_RESERVE(&p->task->scratch, &p->copied, object->id + 1 - p->copied.count));
        p->copied.count = p->copied.capacity;
    }
    p->copied.items[object->id] = place + 1;
    return true;
}

static uint32_t place_of(const fxl_pickler *p, fxl_pickled object) {
    return object->id < p->copied.count && p->copied.items[object->id] ? p->copied.items[object->id] - 1
                                                                       : FXL_NONE;
}

static bool copy_first_time(fxl_pickler *p, fxl_pickled object) {
    bool replaced = false;
    FXL_TRY(!p->replace || p->replace(p->context, object, &replaced));
    if (!replaced && object->kind == FXL_PICKLE_STRING)
        return fxl_pickler_substitute(p, object, write_string(p, object->text));
    FXL_TRY(replaced || create(p, object));
    uint32_t place = place_of(p, object);
    if (place != FXL_NONE) {
        /* A cycle through its parts has written it already, and that one is the object. */
        fxl_pickler_op(p, FXL_OPCODE_POP);
        fxl_pickler_recall(p, place);
        return true;
    }
    return fxl_pickler_substitute(p, object, fxl_pickler_remember(p)) && (replaced || fill(p, object));
}

bool fxl_pickler_copy(fxl_pickler *p, fxl_pickled object) {
    switch (object->kind) {
    case FXL_PICKLE_NONE: fxl_pickler_op(p, FXL_OPCODE_NONE); return true;
    case FXL_PICKLE_BOOL: fxl_pickler_bool(p, object->integer); return true;
    case FXL_PICKLE_INT: fxl_pickler_int(p, object->integer); return true;
    case FXL_PICKLE_FLOAT: fxl_pickler_float(p, object->real); return true;
    default: break;
    }
    uint32_t place = place_of(p, object);
    if (place != FXL_NONE) {
        fxl_pickler_recall(p, place);
        return true;
    }
    if (p->depth >= FXL_MAX_PICKLE_DEPTH) {
        return fxl_fail(p->task, FXL_TOO_LARGE, "objects nest deeper than the limit of %u",
                        FXL_MAX_PICKLE_DEPTH);
    }
    p->depth++;
    bool copied = copy_first_time(p, object);
    p->depth--;
    return copied;
}
