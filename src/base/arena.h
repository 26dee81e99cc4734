/* Bump allocation, and vectors that grow in an arena. Nothing is freed on its own, so a function that fails
 * half way has nothing to clean up. */
#ifndef FXL_BASE_ARENA_H
#define FXL_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are seen and each allocation
 * can be made to fail. */
constexpr bool FXL_SEPARATE_BLOCKS = __has_feature(address_sanitizer);

enum { FXL_ARENA_ALIGNMENT = 8 };

/* Zero is an empty arena. */
typedef struct fxl_arena {
    struct fxl_arena_block *blocks;
    char *next;
    size_t remaining;
    size_t block_size;
} fxl_arena;

/* Each returns NULL when memory runs out, and never for a size of zero. */
void *fxl_arena_zeroed(fxl_arena *arena, size_t count, size_t item_size);
void *fxl_arena_uninitialized(fxl_arena *arena, size_t size);
void *fxl_arena_array(fxl_arena *arena, size_t count, size_t item_size); /* Not zeroed either. */
void *fxl_arena_copy(fxl_arena *arena, const void *items, size_t count, size_t item_size);

static inline size_t fxl_arena_rounded(size_t size) {
    return (size + FXL_ARENA_ALIGNMENT - 1) & ~(size_t)(FXL_ARENA_ALIGNMENT - 1);
}

/* For loops that must make no call: after the first, the second hands out that many bytes, in rounded pieces.
 */
bool fxl_arena_reserve(fxl_arena *arena, size_t size);

static inline void *fxl_arena_take(fxl_arena *arena, size_t size) {
    if (FXL_SEPARATE_BLOCKS) return fxl_arena_uninitialized(arena, size);
    size = fxl_arena_rounded(size);
    if (size > arena->remaining) return nullptr;
    arena->remaining -= size;
    arena->next += size;
    return arena->next - size;
}

/* Forgets every allocation, and keeps a block for the next ones. */
void fxl_arena_reset(fxl_arena *arena);
void fxl_arena_free(fxl_arena *arena);

#define FXL_NEW(arena, type, count) ((type *)fxl_arena_zeroed(arena, count, sizeof(type)))
#define FXL_UNINITIALIZED(arena, type, count) ((type *)fxl_arena_array(arena, count, sizeof(type)))

/* A growable array; zero is an empty one. Growth moves `items`, so keep indices across a push. */
#define FXL_VEC(type)                                                                                        \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count;                                                                                      \
        uint32_t capacity;                                                                                   \
    }

typedef FXL_VEC(uint32_t) fxl_indices;

/* `vec` points to any FXL_VEC. Makes room for `more` items past its count; the room is zeroed. */
bool fxl_vec_reserve(fxl_arena *arena, void *vec, size_t item_size, size_t more);

/* Makes `vec` empty, with new room for `capacity` items. The room is not zeroed, so it is for pushing only.
 */
bool fxl_vec_renew(fxl_arena *arena, void *vec, size_t item_size, size_t capacity);

/* Gives `vec` a copy of its own items, for a vector that was copied by assignment. */
bool fxl_vec_unshare(fxl_arena *arena, void *vec, size_t item_size);

#define FXL_RESERVE(arena, vec, more) fxl_vec_reserve(arena, vec, sizeof(*(vec)->items), more)
#define FXL_RENEW(arena, vec, capacity) fxl_vec_renew(arena, vec, sizeof(*(vec)->items), capacity)
#define FXL_UNSHARE(arena, vec) fxl_vec_unshare(arena, vec, sizeof(*(vec)->items))

/* False when memory runs out. `vec` is evaluated more than once. */
#define FXL_PUSH(arena, vec, ...)                                                                            \
    (((vec)->count < (vec)->capacity || FXL_RESERVE(arena, vec, 1)) &&                                       \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count))

#define FXL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* No index. */
constexpr uint32_t FXL_NONE = UINT32_MAX;

#endif
