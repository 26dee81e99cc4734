/* The state of the decoder, and the steps that opcodes are made of.
 *
 * No step makes a call, since WebAssembly engines keep a loop's variables in registers only if it has none.
 * Room is made beforehand, and what needs a call ends the opcode with `later`. */
#ifndef FXL_CODEC_PICKLE_MACHINE_H
#define FXL_CODEC_PICKLE_MACHINE_H

#include "base/map.h"
#include "codec/pickle_idioms.h"

enum { SMALL_INT_COUNT = 256 };

typedef fxl_pickle_object object;
typedef struct decoder decoder;
typedef bool (*continuation)(decoder *d, uint64_t operand);

typedef struct decoder_tables {
    fxl_task *task;
    fxl_pickle *pickle;
    size_t input_length;
    fxl_arena temporary;
    FXL_VEC(object *) stack; /* Its count is brought up to date only for it to grow. */
    uint32_t floor;          /* The height of the stack at the last mark. */
    fxl_indices outer_floors;
    FXL_VEC(object *) memo;
    fxl_text_map globals;
    object *none, *booleans[2], *small_ints[SMALL_INT_COUNT];
    bool has_stopped;
    /* Why a step gave false. With neither, memory ran out or the task has its error. */
    const char *fault;
    continuation rest;
    uint64_t operand;
    fxl_pickle_call call; /* For fxl_pickle_reduce_idiom. */
} decoder_tables;

struct decoder {
    const uint8_t *at, *end;
    object **above;      /* The first free place of the stack. */
    uint32_t memo_count; /* Of places in use, which is the index that MEMOIZE takes. */
    fxl_pickle_heap heap;
    decoder_tables *tables;
};

/* The continuations. */
bool fxl_pickle_run_rare(decoder *d, uint64_t opcode);
bool fxl_pickle_append_more(decoder *d, uint64_t count);
bool fxl_pickle_memoize_anywhere(decoder *d, uint64_t index);
bool fxl_pickle_reduce_idiom(decoder *d, uint64_t unused);

FXL_INLINE bool fail(const decoder *d, const char *fault) {
    d->tables->fault = fault;
    return false;
}

FXL_INLINE bool later(const decoder *d, continuation rest, uint64_t operand) {
    d->tables->rest = rest;
    d->tables->operand = operand;
    return false;
}

FXL_INLINE bool take(decoder *d, uint64_t length, fxl_text *bytes) {
    if (length > (size_t)(d->end - d->at)) return fail(d, "the data is cut short");
    *bytes = (fxl_text){(const char *)d->at, (size_t)length};
    d->at += length;
    return true;
}

FXL_INLINE bool take_number(decoder *d, size_t width, uint64_t *number) {
    fxl_text bytes;
    FXL_TRY(take(d, width, &bytes));
    *number = 0;
    memcpy(number, bytes.data, width);
    return true;
}

FXL_INLINE bool take_counted(decoder *d, size_t width, fxl_text *bytes) {
    uint64_t length;
    return take_number(d, width, &length) && take(d, length, bytes);
}

FXL_INLINE bool push(decoder *d, object *pushed) { return pushed && (*d->above++ = pushed); }

/* Above the last mark. */
FXL_INLINE uint32_t height(const decoder *d) {
    return (uint32_t)(d->above - d->tables->stack.items) - d->tables->floor;
}

FXL_INLINE bool holds(const decoder *d, uint32_t count) {
    return height(d) >= count || fail(d, "the stack is too short");
}

FXL_INLINE object *top(const decoder *d) { return d->above[-1]; }

FXL_INLINE object *pop(decoder *d) { return *--d->above; }

FXL_INLINE bool mark(const decoder *d) {
    decoder_tables *tables = d->tables;
    tables->outer_floors.items[tables->outer_floors.count++] = tables->floor;
    tables->floor += height(d);
    return true;
}

/* Forgets the last mark, and gives the number of objects above it. */
FXL_INLINE bool unmark(const decoder *d, uint32_t *count) {
    decoder_tables *tables = d->tables;
    if (!tables->outer_floors.count) return fail(d, "a mark is missing");
    *count = height(d);
    tables->floor = tables->outer_floors.items[--tables->outer_floors.count];
    return true;
}

FXL_INLINE bool push_shared(decoder *d, object **shared, fxl_pickle_kind kind, int64_t value) {
    if (!*shared && (*shared = fxl_pickle_make(&d->heap, kind))) (*shared)->integer = value;
    return push(d, *shared);
}

FXL_INLINE bool push_int(decoder *d, int64_t value) {
    object *unshared = nullptr;
    bool small = value >= 0 && value < SMALL_INT_COUNT;
    return push_shared(d, small ? &d->tables->small_ints[value] : &unshared, FXL_PICKLE_INT, value);
}

FXL_INLINE bool push_float(decoder *d, double value) {
    FXL_TRY(push(d, fxl_pickle_make(&d->heap, FXL_PICKLE_FLOAT)));
    top(d)->real = value;
    return true;
}

FXL_INLINE bool push_text(decoder *d, fxl_pickle_kind kind, fxl_text text) {
    object *made = fxl_pickle_make(&d->heap, kind);
    if (made) made->text = text;
    return push(d, made);
}

FXL_INLINE bool push_counted(decoder *d, fxl_pickle_kind kind, size_t width) {
    fxl_text text;
    return take_counted(d, width, &text) && push_text(d, kind, text);
}

/* Moves the top `count` objects to the end of `items`, which has room. */
FXL_INLINE void move_items(decoder *d, fxl_pickle_items *items, uint32_t count) {
    d->above -= count;
    fxl_pickled *to = items->items + items->count;
    /* Volatile, or the compiler would call memcpy for two or three pointers. */
    object *const volatile *from = d->above;
    for (uint32_t i = 0; i < count; i++) to[i] = from[i];
    items->count += count;
}

FXL_INLINE bool fill(decoder *d, object *container, uint32_t count) {
    if (!count) return true;
    if (container->items.count) return later(d, fxl_pickle_append_more, count);
    FXL_TRY(container->items.items = fxl_pickle_allocate(&d->heap, count * sizeof(fxl_pickled)));
    container->items.capacity = count;
    move_items(d, &container->items, count);
    return true;
}

FXL_INLINE bool collect(decoder *d, fxl_pickle_kind kind, uint32_t count) {
    if (kind == FXL_PICKLE_DICT && count % 2) return fail(d, "a key has no value");
    object *container = fxl_pickle_make(&d->heap, kind);
    return container && holds(d, count) && fill(d, container, count) && push(d, container);
}

/* Adds the top `count` objects to the one below them: a container of that kind, or an instance. */
FXL_INLINE bool extend(decoder *d, fxl_pickle_kind kind, uint32_t count) {
    FXL_TRY(holds(d, count + 1));
    object *container = *(d->above - count - 1);
    bool pairs = kind == FXL_PICKLE_DICT;
    if (pairs && count % 2) return fail(d, "a key has no value");
    if (container->kind == FXL_PICKLE_CALL &&
        (!container->items.count || container->call->has_pairs == pairs)) {
        container->call->has_pairs = pairs;
    } else if (container->kind != kind) {
        return fail(d, "items are added to an object that cannot hold them");
    }
    return fill(d, container, count);
}

FXL_INLINE bool push_call(decoder *d, fxl_pickle_call call) {
    if (call.args->kind != FXL_PICKLE_TUPLE) return fail(d, "the arguments of a call are no tuple");
    if (!fxl_pickle_may_be_idiom(call)) return push(d, fxl_pickle_make_call(&d->heap, call));
    d->tables->call = call;
    return later(d, fxl_pickle_reduce_idiom, 0);
}

/* The stack ends with the callee and then its arguments. */
FXL_INLINE bool reduce(decoder *d, bool is_new, fxl_pickled keywords) {
    FXL_TRY(holds(d, 2));
    fxl_pickled args = pop(d);
    return push_call(d, (fxl_pickle_call){pop(d), args, keywords, .is_new = is_new});
}

FXL_INLINE bool memoize_top(decoder *d, uint64_t index) {
    if (index >= d->tables->memo.count || d->tables->memo.items[index])
        return later(d, fxl_pickle_memoize_anywhere, index);
    d->memo_count++;
    d->tables->memo.items[index] = top(d);
    return true;
}

FXL_INLINE bool memoize(decoder *d, uint64_t index) { return holds(d, 1) && memoize_top(d, index); }

FXL_INLINE bool recall(decoder *d, uint64_t index) {
    if (index >= d->tables->memo.count || !d->tables->memo.items[index])
        return fail(d, "a memo entry is used before it is set");
    return push(d, d->tables->memo.items[index]);
}

#endif
