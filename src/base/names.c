#include "base/names.h"

fxl_name fxl_intern(fxl_strings *pool, fxl_text text) {
    uint64_t hash = fxl_text_map_hash(text);
    fxl_text_slot *slot = fxl_text_map_at_hash(&pool->arena, &pool->index, text, (uint32_t)hash);
    if (!slot || slot->value) return slot ? slot->value : nullptr;
    fxl_string *string = fxl_arena_uninitialized(&pool->arena, sizeof(fxl_string) + text.length + 1);
    if (!string) {
        /* The slot borrows the caller's text. It is the newest, so no probe passes through it. */
        *slot = (fxl_text_slot){0};
        pool->index.count--;
        return nullptr;
    }
    string->hash = fxl_text_is_numbered(text) ? fxl_text_hash(text) : hash;
    string->id = pool->count++;
    string->length = (uint32_t)text.length;
    if (text.length) memcpy(string->text, text.data, text.length);
    string->text[text.length] = '\0';
    slot->key = string->text;
    slot->value = string;
    return string;
}
