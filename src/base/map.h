/* Hash maps that live in an arena. Zero is an empty map. */
#ifndef FXL_BASE_MAP_H
#define FXL_BASE_MAP_H

#include "base/arena.h"
#include "base/text.h"

/* From a number to an index. */
typedef struct fxl_map {
    struct fxl_map_slot *slots;
    uint32_t count;
    uint32_t capacity;
} fxl_map;

/* Makes room for `count` keys in all, which spares the map its growing. False without memory. */
bool fxl_map_reserve(fxl_arena *arena, fxl_map *map, uint32_t count);

/* FXL_NONE when absent. */
uint32_t fxl_map_get(const fxl_map *map, uint64_t key);

/* Where the key's index is kept, FXL_NONE for a new key; valid until the next call. NULL without memory. */
uint32_t *fxl_map_at(fxl_arena *arena, fxl_map *map, uint64_t key);
bool fxl_map_put(fxl_arena *arena, fxl_map *map, uint64_t key, uint32_t index);

typedef struct fxl_text_slot {
    const char *key;
    const void *value;
    uint32_t length;
    uint32_t hash;
} fxl_text_slot;

/* From a borrowed text to a pointer. */
typedef struct fxl_text_map {
    fxl_text_slot *slots;
    uint32_t count;
    uint32_t capacity;
} fxl_text_map;

static inline bool fxl_text_is_numbered(fxl_text text) {
    return text.length >= 2 && fxl_is_digit(text.data[text.length - 1]) &&
           fxl_is_digit(text.data[text.length - 2]);
}

/* fxl_text_hash, but `add_117` lies next to `add_116`: a graph's names come in turn, and miss no cache. */
static inline uint64_t fxl_text_map_hash(fxl_text key) {
    if (!fxl_text_is_numbered(key)) return fxl_text_hash(key);
    key.length -= 2;
    return fxl_text_hash(key) + (uint64_t)(key.data[key.length] * 10 + key.data[key.length + 1]);
}

/* NULL when absent. */
const void *fxl_text_map_get(const fxl_text_map *map, fxl_text key);

/* The key's slot, whose value is NULL for a new key; valid until the next call. NULL without memory. */
fxl_text_slot *fxl_text_map_at_hash(fxl_arena *arena, fxl_text_map *map, fxl_text key, uint32_t hash);

static inline fxl_text_slot *fxl_text_map_at(fxl_arena *arena, fxl_text_map *map, fxl_text key) {
    return fxl_text_map_at_hash(arena, map, key, (uint32_t)fxl_text_map_hash(key));
}

#endif
