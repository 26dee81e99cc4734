#include "base/sort.h"

#include <string.h>

typedef struct sorter {
    char *spare;
    size_t item_size;
    fxl_comparison compare;
    const void *context;
} sorter;

static void merge_sort(const sorter *sort, char *items, size_t count) {
    if (count < 2) return;
    size_t size = sort->item_size, half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    merge_sort(sort, items, half);
    merge_sort(sort, right, count - half);
    if (sort->compare(right - size, right, sort->context) <= 0) return;
    char *left = memcpy(sort->spare, items, half * size), *left_end = left + half * size;
    for (; left < left_end && right < end; items += size) {
        char **smaller = sort->compare(left, right, sort->context) <= 0 ? &left : &right;
        /* Most sorts are of indices, and a copy of known size is no call. */
        if (size == sizeof(uint32_t)) {
            memcpy(items, *smaller, sizeof(uint32_t));
        } else {
            memcpy(items, *smaller, size);
        }
        *smaller += size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

bool fxl_sort(fxl_arena *scratch, void *items, size_t count, size_t item_size, fxl_comparison compare,
              const void *context) {
    if (count < 2) return true;
    sorter sort = {fxl_arena_uninitialized(scratch, count / 2 * item_size), item_size, compare, context};
    if (!sort.spare) return false;
    merge_sort(&sort, items, count);
    return true;
}
