#include "base/map.h"

enum { FIRST_CAPACITY = 16 };

/* Odd, and just past a run of names that differ in their last two digits, so that a run moves on together. */
enum { TEXT_STRIDE = 101 };

typedef struct fxl_map_slot {
    uint64_t key;
    uint32_t index;
    bool used;
} slot;

static bool is_crowded(uint32_t count, uint32_t capacity) { return count >= capacity - capacity / 3; }

/* Zero when no capacity is enough. */
static uint32_t capacity_for(uint32_t count) {
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity && is_crowded(count, capacity)) capacity *= 2;
    return capacity;
}

static slot *probe(const fxl_map *map, uint64_t key) {
    uint32_t mask = map->capacity - 1;
    /* Keys are often ids that are used in turn, so neighbours share a cache line. */
    uint32_t at = (uint32_t)(fxl_hash_mix(0, key >> 2) + (key & 3)) & mask;
    while (map->slots[at].used && map->slots[at].key != key) at = (at + 1) & mask;
    return &map->slots[at];
}

uint32_t fxl_map_get(const fxl_map *map, uint64_t key) {
    const slot *found = map->capacity ? probe(map, key) : nullptr;
    return found && found->used ? found->index : FXL_NONE;
}

bool fxl_map_reserve(fxl_arena *arena, fxl_map *map, uint32_t count) {
    if (!is_crowded(count, map->capacity)) return true;
    fxl_map grown = {.count = map->count, .capacity = capacity_for(count)};
    grown.slots = grown.capacity ? FXL_NEW(arena, slot, grown.capacity) : nullptr;
    if (!grown.slots) return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].used) *probe(&grown, map->slots[i].key) = map->slots[i];
    }
    *map = grown;
    return true;
}

uint32_t *fxl_map_at(fxl_arena *arena, fxl_map *map, uint64_t key) {
    if (is_crowded(map->count, map->capacity) && !fxl_map_reserve(arena, map, map->count)) return nullptr;
    slot *found = probe(map, key);
    if (!found->used) {
        *found = (slot){key, FXL_NONE, true};
        map->count++;
    }
    return &found->index;
}

bool fxl_map_put(fxl_arena *arena, fxl_map *map, uint64_t key, uint32_t index) {
    uint32_t *place = fxl_map_at(arena, map, key);
    if (place) *place = index;
    return place != nullptr;
}

static fxl_text_slot *probe_text(const fxl_text_map *map, fxl_text key, uint32_t hash) {
    uint32_t mask = map->capacity - 1;
    for (uint32_t at = hash & mask;; at = (at + TEXT_STRIDE) & mask) {
        fxl_text_slot *found = &map->slots[at];
        if (!found->key) return found;
        if (found->hash == hash && fxl_text_equal((fxl_text){found->key, found->length}, key)) return found;
    }
}

const void *fxl_text_map_get(const fxl_text_map *map, fxl_text key) {
    return map->capacity ? probe_text(map, key, (uint32_t)fxl_text_map_hash(key))->value : nullptr;
}

fxl_text_slot *fxl_text_map_at_hash(fxl_arena *arena, fxl_text_map *map, fxl_text key, uint32_t hash) {
    if (is_crowded(map->count, map->capacity)) {
        fxl_text_map grown = {.count = map->count};
        grown.capacity = capacity_for(map->count);
        grown.slots = grown.capacity ? FXL_NEW(arena, fxl_text_slot, grown.capacity) : nullptr;
        if (!grown.slots) return nullptr;
        for (uint32_t i = 0; i < map->capacity; i++) {
            fxl_text_slot moved = map->slots[i];
            if (moved.key) *probe_text(&grown, (fxl_text){moved.key, moved.length}, moved.hash) = moved;
        }
        *map = grown;
    }
    fxl_text_slot *found = probe_text(map, key, hash);
    if (!found->key) {
        *found = (fxl_text_slot){key.data ? key.data : "", nullptr, (uint32_t)key.length, hash};
        map->count++;
    }
    return found;
}
