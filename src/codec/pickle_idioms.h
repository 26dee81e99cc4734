/* The same object is pickled in several ways: protocols before 4 reach a nested name through getattr, and
 * dill has helpers of its own. The decoder reduces them all to what protocol 4 writes. */
#ifndef FXL_CODEC_PICKLE_IDIOMS_H
#define FXL_CODEC_PICKLE_IDIOMS_H

#include "codec/pickle.h"

enum { FXL_PICKLE_MAX_GLOBAL_BYTES = 500 };

/* Where new objects go. */
typedef struct fxl_pickle_heap {
    fxl_arena *arena;
    uint32_t object_count;
    bool is_reserved; /* By fxl_arena_reserve, for all that will be made. */
} fxl_pickle_heap;

/* Each returns NULL when memory runs out. */
static inline void *fxl_pickle_allocate(const fxl_pickle_heap *heap, size_t size) {
    return heap->is_reserved ? fxl_arena_take(heap->arena, size) : fxl_arena_uninitialized(heap->arena, size);
}

static inline fxl_pickle_object *fxl_pickle_make(fxl_pickle_heap *heap, fxl_pickle_kind kind) {
    fxl_pickle_object *made = fxl_pickle_allocate(heap, sizeof *made);
    if (made)
        *made = (fxl_pickle_object){.kind = kind, .id = heap->object_count++, .items = {0}, .call = nullptr};
    return made;
}

static inline fxl_pickle_object *fxl_pickle_make_call(fxl_pickle_heap *heap, fxl_pickle_call call) {
    fxl_pickle_object *made = fxl_pickle_make(heap, FXL_PICKLE_CALL);
    if (!made || !(made->call = fxl_pickle_allocate(heap, sizeof call))) return nullptr;
    *made->call = call;
    return made;
}

fxl_pickle_object *fxl_pickle_make_global(fxl_pickle_heap *heap, fxl_text module, fxl_text name);

/* What the call stands for, or else the call itself. */
fxl_pickle_object *fxl_pickle_make_idiom(fxl_pickle_heap *heap, fxl_pickle_call call);

static inline bool fxl_pickle_may_be_idiom(fxl_pickle_call call) {
    return call.callee->idiom || call.callee->kind == FXL_PICKLE_CALL;
}

#endif
