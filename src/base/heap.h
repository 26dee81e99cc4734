/* A priority queue of indices: the least key first, and of equal keys the least index. */
#ifndef FXL_BASE_HEAP_H
#define FXL_BASE_HEAP_H

#include "base/arena.h"

/* For keys that stand for something else. NULL compares them as numbers. */
typedef int (*fxl_key_order)(uint32_t a, uint32_t b, const void *context);

/* Each key is stored above its index, so that most comparisons read nothing else. */
typedef FXL_VEC(uint64_t) fxl_heap;

/* False when memory runs out. */
bool fxl_heap_push(fxl_arena *arena, fxl_heap *heap, uint32_t key, uint32_t index, fxl_key_order compare,
                   const void *context);

/* The heap must not be empty. */
uint32_t fxl_heap_pop(fxl_heap *heap, fxl_key_order compare, const void *context);

#endif
