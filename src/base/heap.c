#include "base/heap.h"

static inline bool precedes(uint64_t a, uint64_t b, fxl_key_order compare, const void *context) {
    if (!compare || a >> 32 == b >> 32) return a < b;
    int order = compare((uint32_t)(a >> 32), (uint32_t)(b >> 32), context);
    return order ? order < 0 : (uint32_t)a < (uint32_t)b;
}

static void rise(uint64_t *entries, uint32_t at, uint64_t entry, fxl_key_order compare, const void *context) {
    for (; at > 0 && precedes(entry, entries[(at - 1) / 2], compare, context); at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

bool fxl_heap_push(fxl_arena *arena, fxl_heap *heap, uint32_t key, uint32_t index, fxl_key_order compare,
                   const void *context) {
    if (!FXL_PUSH(arena, heap, 0)) return false;
    rise(heap->items, heap->count - 1, (uint64_t)key << 32 | index, compare, context);
    return true;
}

/* The gap sinks to the bottom, where the last entry mostly belongs: one comparison a level, not two. */
uint32_t fxl_heap_pop(fxl_heap *heap, fxl_key_order compare, const void *context) {
    uint64_t *entries = heap->items, least = entries[0];
    uint32_t count = --heap->count, at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(entries[child + 1], entries[child], compare, context);
        entries[at] = entries[child];
    }
    rise(entries, at, entries[count], compare, context);
    return (uint32_t)least;
}
