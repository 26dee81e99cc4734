/* Interned strings. Within one pool, equal strings are the same pointer. */
#ifndef FXL_BASE_NAMES_H
#define FXL_BASE_NAMES_H

#include "base/map.h"

typedef struct fxl_string {
    uint64_t hash; /* fxl_text_hash, so it compares across pools. */
    uint32_t id;   /* Dense within the pool, for side tables. */
    uint32_t length;
    char text[]; /* Terminated, but may hold NUL too. */
} fxl_string;

/* NULL is an absent string, which the functions below take for an empty one. */
typedef const fxl_string *fxl_name;

typedef FXL_VEC(fxl_name) fxl_names;

/* Zero is an empty pool. */
typedef struct fxl_strings {
    fxl_arena arena;
    fxl_text_map index;
    uint32_t count;
} fxl_strings;

/* NULL when memory runs out. */
fxl_name fxl_intern(fxl_strings *pool, fxl_text text);

/* NULL when the pool does not hold it. */
static inline fxl_name fxl_find_name(const fxl_strings *pool, fxl_text text) {
    return fxl_text_map_get(&pool->index, text);
}

static inline fxl_text fxl_name_text(fxl_name name) {
    return name ? (fxl_text){name->text, name->length} : FXL_TEXT("");
}

static inline const char *fxl_name_chars(fxl_name name) { return name ? name->text : ""; }

static inline bool fxl_name_is(fxl_name name, const char *terminated) {
    return fxl_text_is(fxl_name_text(name), terminated);
}

static inline uint64_t fxl_name_hash(fxl_name name) { return name ? name->hash : 0; }

/* Works across pools. */
static inline int fxl_name_compare(fxl_name a, fxl_name b) {
    return a == b ? 0 : fxl_text_compare(fxl_name_text(a), fxl_name_text(b));
}

#endif
