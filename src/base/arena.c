#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are seen and each allocation
 * can be made to fail. */
#if defined(__SANITIZE_ADDRESS__)
#define SEPARATE_BLOCKS 1
#elif defined(__has_feature)
#define SEPARATE_BLOCKS __has_feature(address_sanitizer)
#else
#define SEPARATE_BLOCKS 0
#endif

enum { ALIGNMENT = 8, FIRST_BLOCK_SIZE = 8 << 10, LARGEST_BLOCK_SIZE = 512 << 10 };

typedef struct fxl_arena_block {
    struct fxl_arena_block *older;
    size_t shared_size; /* Zero for a block that holds one large allocation. */
    _Alignas(ALIGNMENT) char bytes[];
} block;

typedef FXL_VEC(char) any_vec;

static char *add_block(fxl_arena *arena, size_t size, bool shared) {
    block *added = malloc(sizeof(block) + size);
    if (!added) return NULL;
    added->older = arena->blocks;
    added->shared_size = shared ? size : 0;
    arena->blocks = added;
    return added->bytes;
}

void *fxl_arena_uninitialized(fxl_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    if (SEPARATE_BLOCKS) return add_block(arena, size, false);
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size >= arena->remaining) {
        size_t block_size = arena->block_size ? arena->block_size : FIRST_BLOCK_SIZE;
        if (size > block_size / 4) return add_block(arena, size, false);
        char *bytes = add_block(arena, block_size, true);
        if (!bytes) return NULL;
        arena->next = bytes;
        arena->remaining = block_size;
        arena->block_size = block_size < LARGEST_BLOCK_SIZE ? block_size * 2 : block_size;
    }
    void *result = arena->next;
    arena->next += size;
    arena->remaining -= size;
    return result;
}

static void *allocate_array(fxl_arena *arena, size_t count, size_t item_size) {
    size_t size;
    return __builtin_mul_overflow(count, item_size, &size) ? NULL : fxl_arena_uninitialized(arena, size);
}

void *fxl_arena_zeroed(fxl_arena *arena, size_t count, size_t item_size) {
    void *items = allocate_array(arena, count, item_size);
    return items ? memset(items, 0, count * item_size) : NULL;
}

void *fxl_arena_copy(fxl_arena *arena, const void *items, size_t count, size_t item_size) {
    void *copy = allocate_array(arena, count, item_size);
    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

static void free_blocks(block *newest) {
    while (newest) {
        block *older = newest->older;
        free(newest);
        newest = older;
    }
}

void fxl_arena_reset(fxl_arena *arena) {
    block *kept = arena->blocks;
    if (!kept || !kept->shared_size) {
        fxl_arena_free(arena);
        return;
    }
    free_blocks(kept->older);
    kept->older = NULL;
    arena->next = kept->bytes;
    arena->remaining = kept->shared_size;
}

void fxl_arena_free(fxl_arena *arena) {
    free_blocks(arena->blocks);
    *arena = (fxl_arena){0};
}

/* Vectors of different item types are different types, so their headers are moved with memcpy. */
static bool move_items(fxl_arena *arena, void *vec, size_t item_size, uint64_t capacity) {
    any_vec header;
    memcpy(&header, vec, sizeof header);
    char *items = capacity < FXL_NONE ? allocate_array(arena, (size_t)capacity, item_size) : NULL;
    if (!items) return false;
    size_t used = header.count * item_size;
    if (used) memcpy(items, header.items, used);
    if (capacity > header.count) memset(items + used, 0, (size_t)capacity * item_size - used);
    header.items = items;
    header.capacity = (uint32_t)capacity;
    memcpy(vec, &header, sizeof header);
    return true;
}

bool fxl_vec_reserve(fxl_arena *arena, void *vec, size_t item_size, size_t more) {
    any_vec header;
    memcpy(&header, vec, sizeof header);
    uint64_t needed = (uint64_t)header.count + more;
    if (needed <= header.capacity) return true;
    uint64_t doubled = (uint64_t)header.capacity * 2;
    return move_items(arena, vec, item_size, needed > doubled ? needed : doubled);
}

bool fxl_vec_unshare(fxl_arena *arena, void *vec, size_t item_size) {
    any_vec header;
    memcpy(&header, vec, sizeof header);
    if (header.count) return move_items(arena, vec, item_size, header.count);
    memset(vec, 0, sizeof header);
    return true;
}
