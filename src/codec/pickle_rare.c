/* The opcodes that graphs seldom use, and the cases of the others that need a call. */
#include "codec/pickle_literals.h"
#include "codec/pickle_machine.h"
#include "codec/pickle_opcodes.h"

enum { HIGHEST_PROTOCOL = 5 };

bool fxl_pickle_append_more(decoder *d, uint64_t count) {
    fxl_pickle_items *items = &(*(d->above - count - 1))->items;
    FXL_TRY(FXL_RESERVE(d->heap.arena, items, (size_t)count));
    move_items(d, items, (uint32_t)count);
    return true;
}

bool fxl_pickle_memoize_anywhere(decoder *d, uint64_t index) {
    decoder_tables *tables = d->tables;
    if (index < tables->memo.count) return (tables->memo.items[index] = top(d));
    /* Picklers count from zero or one, and each entry takes a byte at the least. */
    if (index > tables->input_length + UINT8_MAX) return fail(d, "a memo index is out of range");
    FXL_TRY(FXL_RESERVE(&tables->temporary, &tables->memo, (size_t)index + 64 - tables->memo.count));
    tables->memo.count = tables->memo.capacity;
    return memoize(d, index);
}

bool fxl_pickle_reduce_idiom(decoder *d, uint64_t) {
    return push(d, fxl_pickle_make_idiom(&d->heap, d->tables->call));
}

static bool take_line(decoder *d, fxl_text *line) {
    const uint8_t *newline = memchr(d->at, '\n', (size_t)(d->end - d->at));
    FXL_TRY(take(d, newline ? (uint64_t)(newline - d->at) + 1 : UINT64_MAX, line));
    line->length--;
    return true;
}

static bool push_digits(decoder *d, fxl_text digits) {
    int64_t value;
    if (fxl_text_to_int(digits, &value)) return push_int(d, value);
    if (!fxl_pickle_is_decimal(digits)) return fail(d, "an integer is malformed");
    return push_text(d, FXL_PICKLE_BIG_INT, digits);
}

static bool push_long(decoder *d, size_t width) {
    fxl_text bytes, digits;
    FXL_TRY(take_counted(d, width, &bytes));
    if (bytes.length > sizeof(int64_t)) {
        return fxl_pickle_long_to_digits(d->tables->task, d->heap.arena, bytes, &digits) &&
               push_digits(d, digits);
    }
    uint64_t bits = bytes.length && (bytes.data[bytes.length - 1] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = bytes.length; i-- > 0;) bits = bits << 8 | (uint8_t)bytes.data[i];
    return push_int(d, (int64_t)bits);
}

static bool push_global(decoder *d, fxl_text module, fxl_text name) {
    if (module.length + name.length > FXL_PICKLE_MAX_GLOBAL_BYTES) {
        return fxl_fail(d->tables->task, FXL_TOO_LARGE, "a global's name is longer than %d bytes",
                        FXL_PICKLE_MAX_GLOBAL_BYTES);
    }
    if (d->tables->pickle->protocol < 3) fxl_pickle_modernize(&module, &name);
    FXL_TRY(push(d, fxl_pickle_make_global(&d->heap, module, name)));
    fxl_text_slot *slot = fxl_text_map_at(&d->tables->temporary, &d->tables->globals, top(d)->text);
    FXL_TRY(slot);
    if (slot->value) return true;
    slot->value = top(d);
    return FXL_PUSH(d->heap.arena, &d->tables->pickle->globals, top(d));
}

static bool push_global_from_lines(decoder *d) {
    fxl_text module, name;
    return take_line(d, &module) && take_line(d, &name) && push_global(d, module, name);
}

/* The opcodes of protocol 0 that are followed by a line of text. */
static bool run_with_line(decoder *d, uint8_t opcode) {
    fxl_text line;
    int64_t index;
    double real;
    FXL_TRY(take_line(d, &line));
    switch (opcode) {
    case FXL_OPCODE_INT:
        if (!fxl_text_is(line, "00") && !fxl_text_is(line, "01")) return push_digits(d, line);
        return push_shared(d, &d->tables->booleans[line.data[1] - '0'], FXL_PICKLE_BOOL, line.data[1] - '0');
    case FXL_OPCODE_LONG:
        return push_digits(d, fxl_text_slice(line, 0, line.length - fxl_text_ends_with(line, "L")));
    case FXL_OPCODE_FLOAT:
        return fxl_pickle_parse_float(line, &real) ? push_float(d, real) : fail(d, "a float is malformed");
    case FXL_OPCODE_STRING:
    case FXL_OPCODE_UNICODE:
        FXL_TRY(fxl_pickle_unescape(d->tables->task, d->heap.arena, opcode == FXL_OPCODE_STRING, &line));
        return push_text(d, FXL_PICKLE_STRING, line);
    case FXL_OPCODE_PERSID:
        return push_text(d, FXL_PICKLE_STRING, line) && collect(d, FXL_PICKLE_PERSISTENT, 1);
    default:
        if (!fxl_text_to_int(line, &index) || index < 0) return fail(d, "a memo index is malformed");
        return opcode == FXL_OPCODE_GET ? recall(d, (uint64_t)index) : memoize(d, (uint64_t)index);
    }
}

bool fxl_pickle_run_rare(decoder *d, uint64_t opcode) {
    uint64_t number;
    uint32_t count;
    switch (opcode) {
    case FXL_OPCODE_PROTO:
        FXL_TRY(take_number(d, 1, &number));
        d->tables->pickle->protocol = (uint32_t)number;
        return number <= HIGHEST_PROTOCOL || fail(d, "the protocol is newer than 5");
    case FXL_OPCODE_STOP: return d->tables->has_stopped = holds(d, 1);
    case FXL_OPCODE_FRAME: return take_number(d, 8, &number);
    case FXL_OPCODE_POP:
        if (!height(d)) return unmark(d, &count);
        return pop(d);
    case FXL_OPCODE_POP_MARK:
        FXL_TRY(unmark(d, &count));
        d->above -= count;
        return true;
    case FXL_OPCODE_DUP: return holds(d, 1) && push(d, top(d));
    case FXL_OPCODE_LONG1: return push_long(d, 1);
    case FXL_OPCODE_LONG4: return push_long(d, 4);
    case FXL_OPCODE_SHORT_BINSTRING: return push_counted(d, FXL_PICKLE_STRING, 1);
    case FXL_OPCODE_BINSTRING: return push_counted(d, FXL_PICKLE_STRING, 4);
    case FXL_OPCODE_BINUNICODE8: return push_counted(d, FXL_PICKLE_STRING, 8);
    case FXL_OPCODE_SHORT_BINBYTES: return push_counted(d, FXL_PICKLE_BYTES, 1);
    case FXL_OPCODE_BINBYTES: return push_counted(d, FXL_PICKLE_BYTES, 4);
    case FXL_OPCODE_BINBYTES8: return push_counted(d, FXL_PICKLE_BYTES, 8);
    case FXL_OPCODE_BYTEARRAY8: return push_counted(d, FXL_PICKLE_BYTEARRAY, 8);
    case FXL_OPCODE_LIST: return unmark(d, &count) && collect(d, FXL_PICKLE_LIST, count);
    case FXL_OPCODE_DICT: return unmark(d, &count) && collect(d, FXL_PICKLE_DICT, count);
    case FXL_OPCODE_FROZENSET: return unmark(d, &count) && collect(d, FXL_PICKLE_FROZENSET, count);
    case FXL_OPCODE_EMPTY_SET: return collect(d, FXL_PICKLE_SET, 0);
    case FXL_OPCODE_ADDITEMS: return unmark(d, &count) && extend(d, FXL_PICKLE_SET, count);
    case FXL_OPCODE_BINPERSID: return collect(d, FXL_PICKLE_PERSISTENT, 1);
    case FXL_OPCODE_GLOBAL: return push_global_from_lines(d);
    case FXL_OPCODE_STACK_GLOBAL: {
        FXL_TRY(holds(d, 2));
        fxl_pickled name = pop(d), module = pop(d);
        if (name->kind != FXL_PICKLE_STRING || module->kind != FXL_PICKLE_STRING) {
            return fail(d, "a global's name is no string");
        }
        return push_global(d, module->text, name->text);
    }
    case FXL_OPCODE_INST: {
        FXL_TRY(unmark(d, &count) && collect(d, FXL_PICKLE_TUPLE, count) && push_global_from_lines(d));
        fxl_pickled callee = pop(d);
        return push_call(d, (fxl_pickle_call){callee, pop(d)});
    }
    case FXL_OPCODE_OBJ:
        FXL_TRY(holds(d, 1) && unmark(d, &count));
        return collect(d, FXL_PICKLE_TUPLE, count - 1) && reduce(d, false, nullptr);
    case FXL_OPCODE_NEWOBJ_EX: return holds(d, 3) && reduce(d, true, pop(d));
    case FXL_OPCODE_READONLY_BUFFER: return holds(d, 1);
    case FXL_OPCODE_NEXT_BUFFER: return fail(d, "it needs buffers that were saved apart from it");
    case FXL_OPCODE_EXT1:
    case FXL_OPCODE_EXT2:
    case FXL_OPCODE_EXT4: return fail(d, "it needs the extension registry of the process that saved it");
    case FXL_OPCODE_INT:
    case FXL_OPCODE_LONG:
    case FXL_OPCODE_FLOAT:
    case FXL_OPCODE_STRING:
    case FXL_OPCODE_UNICODE:
    case FXL_OPCODE_PERSID:
    case FXL_OPCODE_GET:
    case FXL_OPCODE_PUT: return run_with_line(d, (uint8_t)opcode);
    default: return fxl_fail(d->tables->task, FXL_MALFORMED, "0x%02x is no opcode", (unsigned)opcode);
    }
}
