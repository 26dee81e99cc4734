/* A priority queue of indices, least first. */
#ifndef FXL_BASE_HEAP_H
#define FXL_BASE_HEAP_H

#include "base/sort.h"

/* A comparison of indices by `context`, an array of uint64_t. */
int fxl_order_by_key(const void *a, const void *b, const void *context);

/* False when memory runs out. */
bool fxl_heap_push(fxl_arena *arena, fxl_indices *heap, uint32_t item, fxl_comparison compare,
                   const void *context);

/* The heap must not be empty. */
uint32_t fxl_heap_pop(fxl_indices *heap, fxl_comparison compare, const void *context);

#endif
