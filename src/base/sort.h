/* Stable sorting, which gives the same order on every platform. */
#ifndef FXL_BASE_SORT_H
#define FXL_BASE_SORT_H

#include "base/arena.h"

typedef int (*fxl_comparison)(const void *a, const void *b, const void *context);

/* False when memory runs out. */
bool fxl_sort(fxl_arena *scratch, void *items, size_t count, size_t item_size, fxl_comparison compare,
              const void *context);

#define FXL_SORT(scratch, vec, compare, context)                                                             \
    fxl_sort(scratch, (vec)->items, (vec)->count, sizeof(*(vec)->items), compare, context)

/* -1, 0 or 1. */
#define FXL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
