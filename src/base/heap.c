#include "base/heap.h"

int fxl_order_by_key(const void *a, const void *b, const void *context) {
    const uint64_t *keys = context;
    return FXL_ORDER(keys[*(const uint32_t *)a], keys[*(const uint32_t *)b]);
}

bool fxl_heap_push(fxl_arena *arena, fxl_indices *heap, uint32_t item, fxl_comparison compare,
                   const void *context) {
    if (!FXL_PUSH(arena, heap, item)) return false;
    uint32_t at = heap->count - 1;
    for (; at > 0 && compare(&item, &heap->items[(at - 1) / 2], context) < 0; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = item;
    return true;
}

uint32_t fxl_heap_pop(fxl_indices *heap, fxl_comparison compare, const void *context) {
    uint32_t *items = heap->items, least = items[0], last = items[--heap->count], at = 0;
    for (uint32_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && compare(&items[child + 1], &items[child], context) < 0) child++;
        if (compare(&last, &items[child], context) <= 0) break;
        items[at] = items[child];
    }
    items[at] = last;
    return least;
}
