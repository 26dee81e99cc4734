#include "codec/pickle_imports.h"

#include <stdio.h>

#include "base/map.h"
#include "codec/pickle_literals.h"
#include "codec/pickle_opcodes.h"

/* torch.load reads five pickles from a file that is no zip, whatever their protocol. */
enum { LEGACY_PICKLES = 5, MAX_INNER_DEPTH = 4 };

/* What follows an opcode: 0 to 8 bytes, or one of these. COUNTED is added to the width of the count. */
enum { LINE = 9, TWO_LINES, COUNTED = 16 };
enum { TO_MARK = 4 };
typedef enum result { NO_OPCODE, NOTHING, OBJECT, STRING, BYTES } result;

typedef struct effect {
    uint8_t result, operand, pops;
} effect;

#define OP(name, ...) [FXL_OPCODE_##name] = {__VA_ARGS__}
// clang-format off
static const effect effects[UINT8_MAX + 1] = {
    OP(PROTO, NOTHING, 1), OP(FRAME, NOTHING, 8), OP(STOP, NOTHING), OP(MARK, NOTHING), OP(DUP, OBJECT),
    OP(POP, NOTHING, 0, 1), OP(POP_MARK, NOTHING, 0, TO_MARK),
    OP(PUT, NOTHING, LINE), OP(BINPUT, NOTHING, 1), OP(LONG_BINPUT, NOTHING, 4), OP(MEMOIZE, NOTHING),
    OP(GET, OBJECT, LINE), OP(BINGET, OBJECT, 1), OP(LONG_BINGET, OBJECT, 4),
    OP(NONE, OBJECT), OP(NEWTRUE, OBJECT), OP(NEWFALSE, OBJECT), OP(FLOAT, OBJECT, LINE), OP(BINFLOAT, OBJECT, 8),
    OP(INT, OBJECT, LINE), OP(BININT, OBJECT, 4), OP(BININT1, OBJECT, 1), OP(BININT2, OBJECT, 2),
    OP(LONG, OBJECT, LINE), OP(LONG1, OBJECT, COUNTED + 1), OP(LONG4, OBJECT, COUNTED + 4),
    OP(STRING, STRING, LINE), OP(SHORT_BINSTRING, STRING, COUNTED + 1), OP(BINSTRING, STRING, COUNTED + 4),
    OP(UNICODE, STRING, LINE), OP(SHORT_BINUNICODE, STRING, COUNTED + 1), OP(BINUNICODE, STRING, COUNTED + 4),
    OP(BINUNICODE8, STRING, COUNTED + 8),
    OP(SHORT_BINBYTES, BYTES, COUNTED + 1), OP(BINBYTES, BYTES, COUNTED + 4), OP(BINBYTES8, BYTES, COUNTED + 8),
    OP(BYTEARRAY8, BYTES, COUNTED + 8), OP(NEXT_BUFFER, OBJECT), OP(READONLY_BUFFER, NOTHING),
    OP(EMPTY_TUPLE, OBJECT), OP(TUPLE1, OBJECT, 0, 1), OP(TUPLE2, OBJECT, 0, 2), OP(TUPLE3, OBJECT, 0, 3),
    OP(TUPLE, OBJECT, 0, TO_MARK), OP(LIST, OBJECT, 0, TO_MARK), OP(DICT, OBJECT, 0, TO_MARK),
    OP(FROZENSET, OBJECT, 0, TO_MARK), OP(EMPTY_LIST, OBJECT), OP(EMPTY_DICT, OBJECT), OP(EMPTY_SET, OBJECT),
    OP(APPEND, NOTHING, 0, 1), OP(APPENDS, NOTHING, 0, TO_MARK), OP(ADDITEMS, NOTHING, 0, TO_MARK),
    OP(SETITEM, NOTHING, 0, 2), OP(SETITEMS, NOTHING, 0, TO_MARK), OP(BUILD, NOTHING, 0, 1),
    OP(GLOBAL, OBJECT, TWO_LINES), OP(STACK_GLOBAL, OBJECT, 0, 2), OP(INST, OBJECT, TWO_LINES, TO_MARK),
    OP(EXT1, OBJECT, 1), OP(EXT2, OBJECT, 2), OP(EXT4, OBJECT, 4),
    OP(REDUCE, OBJECT, 0, 2), OP(NEWOBJ, OBJECT, 0, 2), OP(NEWOBJ_EX, OBJECT, 0, 3), OP(OBJ, OBJECT, 0, TO_MARK),
    OP(PERSID, OBJECT, LINE), OP(BINPERSID, OBJECT, 0, 1),
};
// clang-format on

/* On the stack and in the memo, a text without data is any object but a string. */
typedef struct scanner {
    fxl_task *task;
    fxl_import_visitor visit;
    void *context;
    uint32_t depth;
    fxl_text rest;
    fxl_arena arena;
    uint64_t protocol;
    FXL_VEC(fxl_text) stack, memo;
    fxl_indices marks;
    fxl_map memo_places;
    bool memo_is_lost; /* An index was spelled in a way that only Python reads. */
} scanner;

typedef struct operand {
    fxl_text text, second_line;
    uint64_t number;
} operand;

static bool take(scanner *s, uint64_t length, fxl_text *bytes) {
    if (length > s->rest.length) return fxl_fail(s->task, FXL_MALFORMED, "the data is cut short");
    *bytes = fxl_text_slice(s->rest, 0, (size_t)length);
    s->rest = fxl_text_from(s->rest, (size_t)length);
    return true;
}

static bool take_line(scanner *s, fxl_text *line) {
    fxl_text newline;
    return take(s, fxl_text_find(s->rest, FXL_TEXT("\n")), line) && take(s, 1, &newline);
}

static bool take_operand(scanner *s, uint8_t form, operand *taken) {
    if (form == LINE || form == TWO_LINES)
        return take_line(s, &taken->text) && (form == LINE || take_line(s, &taken->second_line));
    FXL_TRY(take(s, form % COUNTED, &taken->text));
    for (size_t i = taken->text.length; i-- > 0;)
        taken->number = taken->number << 8 | (uint8_t)taken->text.data[i];
    return form < COUNTED || take(s, taken->number, &taken->text);
}

static fxl_text from_top(const scanner *s, uint32_t depth) {
    return depth < s->stack.count ? s->stack.items[s->stack.count - 1 - depth] : (fxl_text){0};
}

/* Where Python would find the stack too short and stop, going on can only list more. */
static void pop(scanner *s, uint8_t opcode, uint32_t count) {
    uint32_t floor = s->marks.count ? s->marks.items[s->marks.count - 1] : 0;
    bool unmarks = count == TO_MARK || (opcode == FXL_OPCODE_POP && s->stack.count == floor);
    if (unmarks && s->marks.count) s->marks.count--;
    s->stack.count = unmarks || s->stack.count - floor < count ? floor : s->stack.count - count;
}

static uint64_t memo_index(scanner *s, uint8_t opcode, const operand *taken) {
    if (opcode == FXL_OPCODE_MEMOIZE) return s->memo.count;
    int64_t index = (int64_t)taken->number;
    if (effects[opcode].operand == LINE && !fxl_text_to_int(taken->text, &index)) s->memo_is_lost = true;
    return (uint64_t)index;
}

static bool memoize(scanner *s, uint64_t index) {
    uint32_t *place = fxl_map_at(&s->arena, &s->memo_places, index);
    FXL_TRY(place);
    if (*place >= s->memo.count) {
        *place = s->memo.count;
        return FXL_PUSH(&s->arena, &s->memo, from_top(s, 0));
    }
    s->memo.items[*place] = from_top(s, 0);
    return true;
}

static fxl_text recall(const scanner *s, uint64_t index) {
    uint32_t place = fxl_map_get(&s->memo_places, index);
    return place < s->memo.count && !s->memo_is_lost ? s->memo.items[place] : (fxl_text){0};
}

static bool import(scanner *s, fxl_text module, fxl_text name) {
    if (!module.length || !name.length)
        return s->visit(s->context, FXL_TEXT(""), FXL_TEXT("<a name that is computed while loading>"));
    if (s->protocol < 3) fxl_pickle_modernize(&module, &name);
    return s->visit(s->context, module, name);
}

static bool import_extension(scanner *s, uint64_t code) {
    char name[64];
    (void)snprintf(name, sizeof name, "<entry %u of copyreg's extension registry>", (unsigned)code);
    return s->visit(s->context, FXL_TEXT(""), fxl_text_of(name));
}

static bool scan_all(scanner base, fxl_text bytes);

/* torch.storage._load_from_bytes hands its bytes to torch.load, and they begin with this number. */
static bool scan_inner(const scanner *s, fxl_text bytes) {
    if (!fxl_text_starts_with(bytes, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46")) return true;
    if (s->depth == MAX_INNER_DEPTH)
        return s->visit(s->context, FXL_TEXT(""), FXL_TEXT("<pickles that nest too deep to follow>"));
    return scan_all((scanner){s->task, s->visit, s->context, s->depth + 1}, bytes) || fxl_recover(s->task);
}

/* What the opcode does besides popping and pushing. */
static bool act(scanner *s, uint8_t opcode, const operand *taken, fxl_text *pushed) {
    switch (opcode) {
    case FXL_OPCODE_PROTO: s->protocol = taken->number; return true;
    case FXL_OPCODE_MARK: return FXL_PUSH(&s->arena, &s->marks, s->stack.count);
    case FXL_OPCODE_DUP: *pushed = from_top(s, 0); return true;
    case FXL_OPCODE_PUT:
    case FXL_OPCODE_BINPUT:
    case FXL_OPCODE_LONG_BINPUT:
    case FXL_OPCODE_MEMOIZE: return memoize(s, memo_index(s, opcode, taken));
    case FXL_OPCODE_GET:
    case FXL_OPCODE_BINGET:
    case FXL_OPCODE_LONG_BINGET: *pushed = recall(s, memo_index(s, opcode, taken)); return true;
    case FXL_OPCODE_STRING:
    case FXL_OPCODE_UNICODE:
        if (fxl_pickle_unescape(s->task, &s->arena, opcode == FXL_OPCODE_STRING, pushed)) return true;
        *pushed = (fxl_text){0};
        return fxl_recover(s->task);
    case FXL_OPCODE_GLOBAL:
    case FXL_OPCODE_INST: return import(s, taken->text, taken->second_line);
    case FXL_OPCODE_STACK_GLOBAL: return import(s, from_top(s, 1), from_top(s, 0));
    case FXL_OPCODE_EXT1:
    case FXL_OPCODE_EXT2:
    case FXL_OPCODE_EXT4: return import_extension(s, taken->number);
    default: return effects[opcode].result != BYTES || scan_inner(s, taken->text);
    }
}

static bool scan_one(scanner *s) {
    for (;;) {
        operand code = {0}, taken = {0};
        FXL_TRY(take_operand(s, 1, &code));
        uint8_t opcode = (uint8_t)code.number;
        effect does = effects[opcode];
        if (does.result == NO_OPCODE) return fxl_fail(s->task, FXL_MALFORMED, "0x%02x is no opcode", opcode);
        if (opcode == FXL_OPCODE_STOP) return true;
        FXL_TRY(take_operand(s, does.operand, &taken));
        fxl_text pushed = does.result == STRING ? taken.text : (fxl_text){0};
        FXL_TRY(act(s, opcode, &taken, &pushed));
        pop(s, opcode, does.pops);
        FXL_TRY(does.result == NOTHING || FXL_PUSH(&s->arena, &s->stack, pushed));
    }
}

static bool scan_all(scanner base, fxl_text bytes) {
    base.rest = bytes;
    for (size_t count = 0; count < LEGACY_PICKLES || fxl_text_starts_with(base.rest, "\x80"); count++) {
        scanner s = base;
        bool scanned = scan_one(&s);
        fxl_arena_free(&s.arena);
        base.rest = s.rest;
        if (scanned) continue;
        return count ? fxl_recover(s.task)
                     : fxl_fail_at(s.task, "near byte %zu of the pickle", bytes.length - s.rest.length);
    }
    return true;
}

bool fxl_pickle_imports(fxl_task *task, fxl_text bytes, fxl_import_visitor visit, void *context) {
    return scan_all((scanner){task, visit, context}, bytes);
}
