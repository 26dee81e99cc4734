#include "base/arena.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_SIZE = 8 << 10, LARGEST_BLOCK_SIZE = 512 << 10 };

typedef struct fxl_arena_block {
    struct fxl_arena_block *older;
    size_t shared_size; /* Zero for a block that holds one large allocation. */
    alignas(FXL_ARENA_ALIGNMENT) char bytes[];
} block;

typedef FXL_VEC(char) any_vec;

static char *add_block(fxl_arena *arena, size_t size, bool shared) {
    block *added = malloc(sizeof(block) + size);
    if (!added) return nullptr;
    added->older = arena->blocks;
    added->shared_size = shared ? size : 0;
    arena->blocks = added;
    return added->bytes;
}

static size_t next_block_size(const fxl_arena *arena) {
    return arena->block_size ? arena->block_size : FIRST_BLOCK_SIZE;
}

bool fxl_arena_reserve(fxl_arena *arena, size_t size) {
    if (FXL_SEPARATE_BLOCKS || size < arena->remaining) return true;
    /* Up to `size` bytes of each block go unused. */
    size_t usual = next_block_size(arena), block_size = size <= usual / 4 ? usual : 8 * size;
    char *bytes = size <= SIZE_MAX / 16 ? add_block(arena, block_size, true) : nullptr;
    if (!bytes) return false;
    arena->next = bytes;
    arena->remaining = block_size;
    arena->block_size = usual < LARGEST_BLOCK_SIZE ? usual * 2 : usual;
    return true;
}

void *fxl_arena_uninitialized(fxl_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) return nullptr;
    if (FXL_SEPARATE_BLOCKS) return add_block(arena, size, false);
    size = fxl_arena_rounded(size);
    if (size >= arena->remaining) {
        if (size > next_block_size(arena) / 4) return add_block(arena, size, false);
        if (!fxl_arena_reserve(arena, size)) return nullptr;
    }
    return fxl_arena_take(arena, size);
}

void *fxl_arena_array(fxl_arena *arena, size_t count, size_t item_size) {
    size_t size;
    return ckd_mul(&size, count, item_size) ? nullptr : fxl_arena_uninitialized(arena, size);
}

void *fxl_arena_zeroed(fxl_arena *arena, size_t count, size_t item_size) {
    void *items = fxl_arena_array(arena, count, item_size);
    return items ? memset(items, 0, count * item_size) : nullptr;
}

void *fxl_arena_copy(fxl_arena *arena, const void *items, size_t count, size_t item_size) {
    void *copy = fxl_arena_array(arena, count, item_size);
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
    kept->older = nullptr;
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
    char *items = capacity < FXL_NONE ? fxl_arena_array(arena, (size_t)capacity, item_size) : nullptr;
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

bool fxl_vec_renew(fxl_arena *arena, void *vec, size_t item_size, size_t capacity) {
    any_vec header = {capacity < FXL_NONE ? fxl_arena_array(arena, capacity, item_size) : nullptr};
    if (header.items) header.capacity = (uint32_t)capacity;
    memcpy(vec, &header, sizeof header);
    return header.items;
}

bool fxl_vec_unshare(fxl_arena *arena, void *vec, size_t item_size) {
    any_vec header;
    memcpy(&header, vec, sizeof header);
    if (header.count) return move_items(arena, vec, item_size, header.count);
    memset(vec, 0, sizeof header);
    return true;
}
