#include "codec/pickle.h"

#include "codec/pickle_machine.h"
#include "codec/pickle_opcodes.h"

/* Opcodes that run between two checks for room. */
enum { BURST = 128 };

/* MEMOIZE follows nearly every new object, and needs no turn of the loop. */
FXL_INLINE bool and_memoize(decoder *d) {
    if (d->at == d->end || *d->at != FXL_OPCODE_MEMOIZE) return true;
    d->at++;
    return memoize_top(d, d->memo_count);
}

FXL_INLINE bool run(decoder *d, uint8_t opcode) {
    uint64_t number;
    uint32_t count;
    switch (opcode) {
    case FXL_OPCODE_MEMOIZE: return memoize(d, d->memo_count);
    case FXL_OPCODE_BINPUT: return take_number(d, 1, &number) && memoize(d, number);
    case FXL_OPCODE_LONG_BINPUT: return take_number(d, 4, &number) && memoize(d, number);
    case FXL_OPCODE_BINGET: return take_number(d, 1, &number) && recall(d, number);
    case FXL_OPCODE_LONG_BINGET: return take_number(d, 4, &number) && recall(d, number);
    case FXL_OPCODE_MARK: return mark(d);
    case FXL_OPCODE_NONE: return push_shared(d, &d->tables->none, FXL_PICKLE_NONE, 0);
    case FXL_OPCODE_NEWFALSE: return push_shared(d, &d->tables->booleans[0], FXL_PICKLE_BOOL, 0);
    case FXL_OPCODE_NEWTRUE: return push_shared(d, &d->tables->booleans[1], FXL_PICKLE_BOOL, 1);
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
    case FXL_OPCODE_SHORT_BINUNICODE: return push_counted(d, FXL_PICKLE_STRING, 1) && and_memoize(d);
    case FXL_OPCODE_BINUNICODE: return push_counted(d, FXL_PICKLE_STRING, 4);
    case FXL_OPCODE_EMPTY_TUPLE: return collect(d, FXL_PICKLE_TUPLE, 0);
    case FXL_OPCODE_TUPLE1:
    case FXL_OPCODE_TUPLE2:
    case FXL_OPCODE_TUPLE3:
        return collect(d, FXL_PICKLE_TUPLE, opcode - FXL_OPCODE_TUPLE1 + 1u) && and_memoize(d);
    case FXL_OPCODE_TUPLE: return unmark(d, &count) && collect(d, FXL_PICKLE_TUPLE, count) && and_memoize(d);
    case FXL_OPCODE_EMPTY_LIST: return collect(d, FXL_PICKLE_LIST, 0) && and_memoize(d);
    case FXL_OPCODE_APPEND: return extend(d, FXL_PICKLE_LIST, 1);
    case FXL_OPCODE_APPENDS: return unmark(d, &count) && extend(d, FXL_PICKLE_LIST, count);
    case FXL_OPCODE_EMPTY_DICT: return collect(d, FXL_PICKLE_DICT, 0) && and_memoize(d);
    case FXL_OPCODE_SETITEM: return extend(d, FXL_PICKLE_DICT, 2);
    case FXL_OPCODE_SETITEMS: return unmark(d, &count) && extend(d, FXL_PICKLE_DICT, count);
    case FXL_OPCODE_REDUCE:
    case FXL_OPCODE_NEWOBJ: return reduce(d, opcode == FXL_OPCODE_NEWOBJ, nullptr) && and_memoize(d);
    case FXL_OPCODE_BUILD: {
        FXL_TRY(holds(d, 2));
        fxl_pickled state = pop(d);
        if (top(d)->kind != FXL_PICKLE_CALL)
            return fail(d, "state is given to an object that is no instance");
        top(d)->call->state = state;
        return true;
    }
    default: return later(d, fxl_pickle_run_rare, opcode);
    }
}

/* An opcode adds one object or mark at the most, and one list of what was on the stack. */
static bool make_room(decoder *d) {
    decoder_tables *tables = d->tables;
    size_t per_opcode = sizeof(object) + fxl_arena_rounded(sizeof(fxl_pickle_call)) + FXL_ARENA_ALIGNMENT;
    tables->stack.count = d->above ? (uint32_t)(d->above - tables->stack.items) : 0;
    FXL_TRY(FXL_RESERVE(&tables->temporary, &tables->stack, BURST + 1) &&
            FXL_RESERVE(&tables->temporary, &tables->outer_floors, BURST));
    d->above = tables->stack.items + tables->stack.count;
    return fxl_arena_reserve(d->heap.arena,
                             BURST * per_opcode + (tables->stack.count + BURST) * sizeof(fxl_pickled));
}

/* On a copy of the decoder, whose address goes nowhere. */
static bool run_burst(decoder *shared, const uint8_t **last_opcode) {
    decoder d = *shared;
    d.heap.is_reserved = true;
    const uint8_t *place;
    uint64_t opcode;
    uint32_t left = BURST;
    do {
        place = d.at;
    } while (take_number(&d, 1, &opcode) && run(&d, (uint8_t)opcode) && --left);
    d.heap.is_reserved = false;
    *shared = d;
    *last_opcode = place;
    return !left;
}

static bool run_until_stop(decoder *d, const uint8_t **last_opcode) {
    decoder_tables *tables = d->tables;
    bool ran = true;
    while (ran && !tables->has_stopped) {
        ran = make_room(d) && run_burst(d, last_opcode);
        while (tables->rest) {
            continuation rest = tables->rest;
            tables->rest = nullptr;
            ran = rest(d, tables->operand);
        }
    }
    return tables->fault ? fxl_fail(tables->task, FXL_MALFORMED, "%s", tables->fault) : ran;
}

bool fxl_pickle_decode_next(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle) {
    const uint8_t *start = (const uint8_t *)bytes.data, *last_opcode = start + pickle->length;
    decoder_tables tables = {task, pickle, bytes.length};
    decoder d = {last_opcode, start + bytes.length, .heap = {arena, pickle->object_count}, .tables = &tables};
    pickle->protocol = 0;
    bool decoded = run_until_stop(&d, &last_opcode);
    if (decoded) pickle->root = top(&d);
    pickle->object_count = d.heap.object_count;
    pickle->length = (size_t)(d.at - start);
    fxl_arena_free(&tables.temporary);
    return decoded || fxl_fail_at(task, "byte %zu of the pickle", (size_t)(last_opcode - start));
}

bool fxl_pickle_decode(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle) {
    *pickle = (fxl_pickle){0};
    return fxl_pickle_decode_next(task, arena, bytes, pickle);
}

fxl_pickled fxl_pickle_attribute(fxl_pickled instance, const char *name) {
    fxl_pickled state = fxl_pickle_is(instance, FXL_PICKLE_CALL) ? instance->call->state : nullptr;
    if (!fxl_pickle_is(state, FXL_PICKLE_TUPLE)) return fxl_pickle_get(state, name);
    fxl_pickled slot = fxl_pickle_get(fxl_pickle_item(state, 1), name);
    return slot ? slot : fxl_pickle_get(fxl_pickle_item(state, 0), name);
}
