#include "codec/pickle.h"

#include "base/map.h"
#include "codec/pickle_idioms.h"
#include "codec/pickle_literals.h"
#include "codec/pickle_opcodes.h"

enum { SMALL_INT_COUNT = 256, HIGHEST_PROTOCOL = 5 };

/* Inlined into the loop, widths and kinds become constants. */
#define HOT static inline __attribute__((always_inline))

typedef fxl_pickle_object object;

typedef struct decoder {
    fxl_task *task;
    fxl_pickle_heap heap;
    fxl_arena temporary;
    fxl_pickle *pickle;
    const uint8_t *at, *end;
    size_t input_length;
    FXL_VEC(object *) stack;
    uint32_t floor; /* The height of the stack at the last mark. */
    fxl_indices outer_floors;
    FXL_VEC(object *) memo;
    uint32_t memo_count; /* Of places in use, which is the index that MEMOIZE takes. */
    fxl_text_map globals;
    object *none, *booleans[2], *small_ints[SMALL_INT_COUNT];
} decoder;

static bool fail(decoder *d, const char *cause) { return fxl_fail(d->task, FXL_MALFORMED, "%s", cause); }

HOT bool take(decoder *d, uint64_t length, fxl_text *bytes) {
    if (length > (size_t)(d->end - d->at)) return fail(d, "the data is cut short");
    *bytes = (fxl_text){(const char *)d->at, (size_t)length};
    d->at += length;
    return true;
}

HOT bool take_number(decoder *d, size_t width, uint64_t *number) {
    fxl_text bytes;
    FXL_TRY(take(d, width, &bytes));
    *number = 0;
    memcpy(number, bytes.data, width);
    return true;
}

HOT bool take_counted(decoder *d, size_t width, fxl_text *bytes) {
    uint64_t length;
    return take_number(d, width, &length) && take(d, length, bytes);
}

static bool take_line(decoder *d, fxl_text *line) {
    const uint8_t *newline = memchr(d->at, '\n', (size_t)(d->end - d->at));
    FXL_TRY(take(d, newline ? (uint64_t)(newline - d->at) + 1 : UINT64_MAX, line));
    line->length--;
    return true;
}

HOT bool push(decoder *d, object *pushed) { return pushed && FXL_PUSH(&d->temporary, &d->stack, pushed); }

HOT bool holds(decoder *d, uint32_t count) {
    return d->stack.count - d->floor >= count || fail(d, "the stack is too short");
}

HOT object *top(const decoder *d) { return d->stack.items[d->stack.count - 1]; }

HOT object *pop(decoder *d) { return d->stack.items[--d->stack.count]; }

/* Forgets the last mark, and gives the number of objects above it. */
HOT bool unmark(decoder *d, uint32_t *count) {
    if (!d->outer_floors.count) return fail(d, "a mark is missing");
    *count = d->stack.count - d->floor;
    d->floor = d->outer_floors.items[--d->outer_floors.count];
    return true;
}

HOT bool push_shared(decoder *d, object **shared, fxl_pickle_kind kind, int64_t value) {
    if (!*shared && (*shared = fxl_pickle_make(&d->heap, kind))) (*shared)->integer = value;
    return push(d, *shared);
}

HOT bool push_int(decoder *d, int64_t value) {
    object *unshared = NULL;
    bool small = value >= 0 && value < SMALL_INT_COUNT;
    return push_shared(d, small ? &d->small_ints[value] : &unshared, FXL_PICKLE_INT, value);
}

static bool push_float(decoder *d, double value) {
    FXL_TRY(push(d, fxl_pickle_make(&d->heap, FXL_PICKLE_FLOAT)));
    top(d)->real = value;
    return true;
}

HOT bool push_text(decoder *d, fxl_pickle_kind kind, fxl_text text) {
    object *made = fxl_pickle_make(&d->heap, kind);
    if (made) made->text = text;
    return push(d, made);
}

HOT bool push_counted(decoder *d, fxl_pickle_kind kind, size_t width) {
    fxl_text text;
    return take_counted(d, width, &text) && push_text(d, kind, text);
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
        return fxl_pickle_long_to_digits(d->task, d->heap.arena, bytes, &digits) && push_digits(d, digits);
    }
    uint64_t bits = bytes.length && (bytes.data[bytes.length - 1] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = bytes.length; i-- > 0;) bits = bits << 8 | (uint8_t)bytes.data[i];
    return push_int(d, (int64_t)bits);
}

/* Moves the top `count` objects to the end of `container`. */
HOT bool move_items(decoder *d, object *container, uint32_t count) {
    fxl_pickle_items *items = &container->items;
    if (!count) return true;
    if (items->count) {
        FXL_TRY(FXL_RESERVE(d->heap.arena, items, count));
    } else {
        FXL_TRY(items->items = fxl_arena_uninitialized(d->heap.arena, count * sizeof(fxl_pickled)));
        items->capacity = count;
    }
    d->stack.count -= count;
    fxl_pickled *to = items->items + items->count;
    object *const *from = d->stack.items + d->stack.count;
    for (uint32_t i = 0; i < count; i++) to[i] = from[i];
    items->count += count;
    return true;
}

HOT bool collect(decoder *d, fxl_pickle_kind kind, uint32_t count) {
    if (kind == FXL_PICKLE_DICT && count % 2) return fail(d, "a key has no value");
    object *container = fxl_pickle_make(&d->heap, kind);
    return container && holds(d, count) && move_items(d, container, count) && push(d, container);
}

/* Adds the top `count` objects to the one below them: a container of that kind, or an instance. */
HOT bool extend(decoder *d, fxl_pickle_kind kind, uint32_t count) {
    FXL_TRY(holds(d, count + 1));
    object *container = d->stack.items[d->stack.count - count - 1];
    bool pairs = kind == FXL_PICKLE_DICT;
    if (pairs && count % 2) return fail(d, "a key has no value");
    if (container->kind == FXL_PICKLE_CALL &&
        (!container->items.count || container->call->has_pairs == pairs)) {
        container->call->has_pairs = pairs;
    } else if (container->kind != kind) {
        return fail(d, "items are added to an object that cannot hold them");
    }
    return move_items(d, container, count);
}

static bool push_global(decoder *d, fxl_text module, fxl_text name) {
    if (module.length + name.length > FXL_PICKLE_MAX_GLOBAL_BYTES) {
        return fxl_fail(d->task, FXL_TOO_LARGE, "a global's name is longer than %d bytes",
                        FXL_PICKLE_MAX_GLOBAL_BYTES);
    }
    if (d->pickle->protocol < 3) fxl_pickle_modernize(&module, &name);
    FXL_TRY(push(d, fxl_pickle_make_global(&d->heap, module, name)));
    fxl_text_slot *slot = fxl_text_map_at(&d->temporary, &d->globals, top(d)->text);
    FXL_TRY(slot);
    if (slot->value) return true;
    slot->value = top(d);
    return FXL_PUSH(d->heap.arena, &d->pickle->globals, top(d));
}

static bool push_global_from_lines(decoder *d) {
    fxl_text module, name;
    return take_line(d, &module) && take_line(d, &name) && push_global(d, module, name);
}

HOT bool push_call(decoder *d, fxl_pickle_call call) {
    if (call.args->kind != FXL_PICKLE_TUPLE) return fail(d, "the arguments of a call are no tuple");
    bool idiom = fxl_pickle_may_be_idiom(call);
    return push(d, idiom ? fxl_pickle_make_idiom(&d->heap, call) : fxl_pickle_make_call(&d->heap, call));
}

/* The stack ends with the callee and then its arguments. */
HOT bool reduce(decoder *d, bool is_new, fxl_pickled keywords) {
    FXL_TRY(holds(d, 2));
    fxl_pickled args = pop(d);
    return push_call(d, (fxl_pickle_call){pop(d), args, keywords, .is_new = is_new});
}

HOT bool memoize(decoder *d, uint64_t index) {
    FXL_TRY(holds(d, 1));
    if (index >= d->memo.count) {
        /* Picklers count from zero or one, and each entry takes a byte at the least. */
        if (index > d->input_length + UINT8_MAX) return fail(d, "a memo index is out of range");
        if (index >= d->memo.capacity)
            FXL_TRY(FXL_RESERVE(&d->temporary, &d->memo, index + 64 - d->memo.count));
        d->memo.count = (uint32_t)index + 1;
    }
    d->memo_count += !d->memo.items[index];
    d->memo.items[index] = top(d);
    return true;
}

HOT bool recall(decoder *d, uint64_t index) {
    if (index >= d->memo.count || !d->memo.items[index])
        return fail(d, "a memo entry is used before it is set");
    return push(d, d->memo.items[index]);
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
        return push_shared(d, &d->booleans[line.data[1] - '0'], FXL_PICKLE_BOOL, line.data[1] - '0');
    case FXL_OPCODE_LONG:
        return push_digits(d, fxl_text_slice(line, 0, line.length - fxl_text_ends_with(line, "L")));
    case FXL_OPCODE_FLOAT:
        return fxl_pickle_parse_float(line, &real) ? push_float(d, real) : fail(d, "a float is malformed");
    case FXL_OPCODE_STRING:
    case FXL_OPCODE_UNICODE:
        FXL_TRY(fxl_pickle_unescape(d->task, d->heap.arena, opcode == FXL_OPCODE_STRING, &line));
        return push_text(d, FXL_PICKLE_STRING, line);
    case FXL_OPCODE_PERSID:
        return push_text(d, FXL_PICKLE_STRING, line) && collect(d, FXL_PICKLE_PERSISTENT, 1);
    default:
        if (!fxl_text_to_int(line, &index) || index < 0) return fail(d, "a memo index is malformed");
        return opcode == FXL_OPCODE_GET ? recall(d, (uint64_t)index) : memoize(d, (uint64_t)index);
    }
}

/* Out of line, so that the loop keeps its registers. */
__attribute__((noinline)) static bool run_rare(decoder *d, uint8_t opcode) {
    uint64_t number;
    uint32_t count;
    switch (opcode) {
    case FXL_OPCODE_PROTO:
        FXL_TRY(take_number(d, 1, &number));
        d->pickle->protocol = (uint32_t)number;
        return number <= HIGHEST_PROTOCOL || fail(d, "the protocol is newer than 5");
    case FXL_OPCODE_FRAME: return take_number(d, 8, &number);
    case FXL_OPCODE_POP:
        if (d->stack.count == d->floor) return unmark(d, &count);
        return pop(d);
    case FXL_OPCODE_POP_MARK:
        FXL_TRY(unmark(d, &count));
        d->stack.count -= count;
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
        return collect(d, FXL_PICKLE_TUPLE, count - 1) && reduce(d, false, NULL);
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
    case FXL_OPCODE_PUT: return run_with_line(d, opcode);
    default: return fxl_fail(d->task, FXL_MALFORMED, "0x%02x is no opcode", opcode);
    }
}

HOT bool run(decoder *d, uint8_t opcode) {
    uint64_t number;
    uint32_t count;
    switch (opcode) {
    case FXL_OPCODE_MEMOIZE: return memoize(d, d->memo_count);
    case FXL_OPCODE_BINPUT: return take_number(d, 1, &number) && memoize(d, number);
    case FXL_OPCODE_LONG_BINPUT: return take_number(d, 4, &number) && memoize(d, number);
    case FXL_OPCODE_BINGET: return take_number(d, 1, &number) && recall(d, number);
    case FXL_OPCODE_LONG_BINGET: return take_number(d, 4, &number) && recall(d, number);
    case FXL_OPCODE_MARK:
        FXL_TRY(FXL_PUSH(&d->temporary, &d->outer_floors, d->floor));
        d->floor = d->stack.count;
        return true;
    case FXL_OPCODE_NONE: return push_shared(d, &d->none, FXL_PICKLE_NONE, 0);
    case FXL_OPCODE_NEWFALSE: return push_shared(d, &d->booleans[0], FXL_PICKLE_BOOL, 0);
    case FXL_OPCODE_NEWTRUE: return push_shared(d, &d->booleans[1], FXL_PICKLE_BOOL, 1);
    case FXL_OPCODE_BININT1: return take_number(d, 1, &number) && push_int(d, (int64_t)number);
    case FXL_OPCODE_BININT2: return take_number(d, 2, &number) && push_int(d, (int64_t)number);
    case FXL_OPCODE_BININT: return take_number(d, 4, &number) && push_int(d, (int32_t)(uint32_t)number);
    case FXL_OPCODE_BINFLOAT: {
        double real;
        FXL_TRY(take_number(d, 8, &number));
        number = __builtin_bswap64(number);
        memcpy(&real, &number, sizeof real);
        return push_float(d, real);
    }
    case FXL_OPCODE_SHORT_BINUNICODE:
        /* Most of a graph's opcodes are this one and the MEMOIZE that follows it. */
        FXL_TRY(push_counted(d, FXL_PICKLE_STRING, 1));
        if (d->at == d->end || *d->at != FXL_OPCODE_MEMOIZE) return true;
        d->at++;
        return memoize(d, d->memo_count);
    case FXL_OPCODE_BINUNICODE: return push_counted(d, FXL_PICKLE_STRING, 4);
    case FXL_OPCODE_EMPTY_TUPLE: return collect(d, FXL_PICKLE_TUPLE, 0);
    case FXL_OPCODE_TUPLE1:
    case FXL_OPCODE_TUPLE2:
    case FXL_OPCODE_TUPLE3: return collect(d, FXL_PICKLE_TUPLE, opcode - FXL_OPCODE_TUPLE1 + 1u);
    case FXL_OPCODE_TUPLE: return unmark(d, &count) && collect(d, FXL_PICKLE_TUPLE, count);
    case FXL_OPCODE_EMPTY_LIST: return collect(d, FXL_PICKLE_LIST, 0);
    case FXL_OPCODE_APPEND: return extend(d, FXL_PICKLE_LIST, 1);
    case FXL_OPCODE_APPENDS: return unmark(d, &count) && extend(d, FXL_PICKLE_LIST, count);
    case FXL_OPCODE_EMPTY_DICT: return collect(d, FXL_PICKLE_DICT, 0);
    case FXL_OPCODE_SETITEM: return extend(d, FXL_PICKLE_DICT, 2);
    case FXL_OPCODE_SETITEMS: return unmark(d, &count) && extend(d, FXL_PICKLE_DICT, count);
    case FXL_OPCODE_REDUCE:
    case FXL_OPCODE_NEWOBJ: return reduce(d, opcode == FXL_OPCODE_NEWOBJ, NULL);
    case FXL_OPCODE_BUILD: {
        FXL_TRY(holds(d, 2));
        fxl_pickled state = pop(d);
        if (top(d)->kind != FXL_PICKLE_CALL)
            return fail(d, "state is given to an object that is no instance");
        top(d)->call->state = state;
        return true;
    }
    default: return run_rare(d, opcode);
    }
}

static bool run_until_stop(decoder *d, const uint8_t **last_opcode) {
    const uint8_t *place;
    uint64_t opcode = 0;
    do {
        place = d->at;
    } while (take_number(d, 1, &opcode) && opcode != FXL_OPCODE_STOP && run(d, (uint8_t)opcode));
    *last_opcode = place;
    return opcode == FXL_OPCODE_STOP && holds(d, 1);
}

bool fxl_pickle_decode_next(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle) {
    const uint8_t *start = (const uint8_t *)bytes.data, *last_opcode;
    decoder d = {task,        {arena, pickle->object_count}, {0},
                 pickle,      start + pickle->length,        start + bytes.length,
                 bytes.length};
    pickle->protocol = 0;
    bool decoded = run_until_stop(&d, &last_opcode);
    if (decoded) pickle->root = top(&d);
    pickle->object_count = d.heap.object_count;
    pickle->length = (size_t)(d.at - start);
    fxl_arena_free(&d.temporary);
    return decoded || fxl_fail_at(task, "byte %zu of the pickle", (size_t)(last_opcode - start));
}

bool fxl_pickle_decode(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle) {
    *pickle = (fxl_pickle){0};
    return fxl_pickle_decode_next(task, arena, bytes, pickle);
}

fxl_pickled fxl_pickle_find(fxl_pickled mapping, fxl_text wanted) {
    /* From the end, since the last of a repeated key wins. */
    for (uint32_t i = fxl_pickle_has_pairs(mapping) ? mapping->items.count : 0; i; i -= 2) {
        fxl_pickled found = mapping->items.items[i - 2];
        if (found->kind == FXL_PICKLE_STRING && fxl_text_equal(found->text, wanted))
            return mapping->items.items[i - 1];
    }
    return NULL;
}

fxl_pickled fxl_pickle_attribute(fxl_pickled instance, const char *name) {
    fxl_pickled state = fxl_pickle_is(instance, FXL_PICKLE_CALL) ? instance->call->state : NULL;
    if (!fxl_pickle_is(state, FXL_PICKLE_TUPLE)) return fxl_pickle_get(state, name);
    fxl_pickled slot = fxl_pickle_get(fxl_pickle_item(state, 1), name);
    return slot ? slot : fxl_pickle_get(fxl_pickle_item(state, 0), name);
}
