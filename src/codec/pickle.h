/* Pickles of protocols 0 to 5, decoded to inert objects: a call is recorded and never made.
 *
 * Objects may be shared and may form cycles, so whatever walks them bounds its own depth and work. The
 * functions that take an object accept NULL and any kind, so that lookups can be chained. */
#ifndef FXL_CODEC_PICKLE_H
#define FXL_CODEC_PICKLE_H

#include "base/task.h"

typedef enum fxl_pickle_kind : uint8_t {
    FXL_PICKLE_NONE,
    FXL_PICKLE_BOOL,      /* integer */
    FXL_PICKLE_INT,       /* integer */
    FXL_PICKLE_FLOAT,     /* real */
    FXL_PICKLE_BIG_INT,   /* text: decimal digits past 64 bits */
    FXL_PICKLE_STRING,    /* text: UTF-8 by the file's word, and unchecked */
    FXL_PICKLE_BYTES,     /* text */
    FXL_PICKLE_BYTEARRAY, /* text */
    FXL_PICKLE_GLOBAL,    /* text: `module.name`, as Python 3 spells it */
    /* The rest have items. */
    FXL_PICKLE_TUPLE,
    FXL_PICKLE_LIST,
    FXL_PICKLE_SET,
    FXL_PICKLE_FROZENSET,
    FXL_PICKLE_DICT,      /* Keys and values in turn. */
    FXL_PICKLE_CALL,      /* call. Its items were added later, as to an OrderedDict. */
    FXL_PICKLE_PERSISTENT /* The one item is the persistent id. */
} fxl_pickle_kind;

typedef const struct fxl_pickle_object *fxl_pickled;
typedef FXL_VEC(fxl_pickled) fxl_pickle_items;

typedef struct fxl_pickle_call {
    fxl_pickled callee;
    fxl_pickled args;     /* A tuple. */
    fxl_pickled keywords; /* A dict, or NULL. */
    fxl_pickled state;    /* What __setstate__ would get, or NULL. */
    bool is_new;          /* callee.__new__(callee, *args) in place of callee(*args). */
    bool has_pairs;       /* The items are keys and values in turn. */
} fxl_pickle_call;

typedef struct fxl_pickle_object {
    fxl_pickle_kind kind;
    uint8_t idiom;          /* The decoder's own. */
    uint16_t module_length; /* Of a global's text. */
    uint32_t id;            /* Dense within its pickle, for side tables. */
    union {
        int64_t integer;
        double real;
        fxl_text text;
        struct {
            fxl_pickle_items items;
            fxl_pickle_call *call;
        };
    };
} fxl_pickle_object;

typedef struct fxl_pickle {
    fxl_pickled root;
    fxl_pickle_items globals; /* Each that loading would import, once, in order. Filled on failure too. */
    uint32_t object_count;
    uint32_t protocol;
    size_t length; /* Up to and with the STOP opcode. More may follow. */
} fxl_pickle;

/* The objects are in `arena`, and borrow from `bytes`. */
bool fxl_pickle_decode(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle);

/* Goes on to the pickle that follows in the same bytes. Ids continue, and its globals are appended. */
bool fxl_pickle_decode_next(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_pickle *pickle);

/* `Linear`, of `torch.nn.Linear`. */
static inline fxl_text fxl_pickle_last_name(fxl_text dotted) {
    size_t start = dotted.length;
    while (start && dotted.data[start - 1] != '.') start--;
    return fxl_text_from(dotted, start);
}

static inline bool fxl_pickle_is(fxl_pickled object, fxl_pickle_kind kind) {
    return object && object->kind == kind;
}

/* Empty for anything but a string. */
static inline fxl_text fxl_pickle_string(fxl_pickled object) {
    return fxl_pickle_is(object, FXL_PICKLE_STRING) ? object->text : FXL_TEXT("");
}

static inline bool fxl_pickle_is_global(fxl_pickled object, const char *name) {
    return fxl_pickle_is(object, FXL_PICKLE_GLOBAL) && fxl_text_is(object->text, name);
}

/* Of items: twice the length of a dict. */
static inline uint32_t fxl_pickle_count(fxl_pickled object) {
    return object && object->kind >= FXL_PICKLE_TUPLE ? object->items.count : 0;
}

/* NULL past the end. */
static inline fxl_pickled fxl_pickle_item(fxl_pickled object, uint32_t index) {
    return index < fxl_pickle_count(object) ? object->items.items[index] : nullptr;
}

/* Whether the items are keys and values. */
static inline bool fxl_pickle_has_pairs(fxl_pickled object) {
    return fxl_pickle_is(object, FXL_PICKLE_DICT) ||
           (fxl_pickle_is(object, FXL_PICKLE_CALL) && object->call->has_pairs);
}

/* The global that was called, such as `collections.OrderedDict`; empty for anything else. */
static inline fxl_text fxl_pickle_callee(fxl_pickled object) {
    bool named = object && object->kind == FXL_PICKLE_CALL && object->call->callee->kind == FXL_PICKLE_GLOBAL;
    return named ? object->call->callee->text : FXL_TEXT("");
}

static inline bool fxl_pickle_is_call(fxl_pickled object, const char *callee) {
    return fxl_text_is(fxl_pickle_callee(object), callee);
}

/* A call's argument, or NULL. */
static inline fxl_pickled fxl_pickle_arg(fxl_pickled object, uint32_t index) {
    return fxl_pickle_is(object, FXL_PICKLE_CALL) ? fxl_pickle_item(object->call->args, index) : nullptr;
}

/* What a dict or an OrderedDict holds under a string, or NULL. It looks at each key. */
static inline fxl_pickled fxl_pickle_find(fxl_pickled mapping, fxl_text wanted) {
    /* From the end, since the last of a repeated key wins. */
    for (uint32_t i = fxl_pickle_has_pairs(mapping) ? mapping->items.count : 0; i; i -= 2) {
        fxl_pickled found = mapping->items.items[i - 2];
        if (found->kind == FXL_PICKLE_STRING && fxl_text_equal(found->text, wanted))
            return mapping->items.items[i - 1];
    }
    return nullptr;
}

static inline fxl_pickled fxl_pickle_get(fxl_pickled mapping, const char *key) {
    return fxl_pickle_find(mapping, fxl_text_of(key));
}

/* An attribute in an instance's state, slots included, or NULL. */
fxl_pickled fxl_pickle_attribute(fxl_pickled instance, const char *name);

#endif
