/* Writing pickles: opcode by opcode, and by copying decoded objects.
 *
 * With protocol 2, tensors and plain containers take only the opcodes that PyTorch's weights_only unpickler
 * knows. Failures of memory and of the sink stick to `out`: ask fxl_out_flush at the end. */
#ifndef FXL_CODEC_PICKLE_WRITER_H
#define FXL_CODEC_PICKLE_WRITER_H

#include "base/out.h"
#include "codec/pickle.h"
#include "codec/pickle_opcodes.h"

/* Set the first three members and, if wanted, the next two; the rest start as zero. */
typedef struct fxl_pickler {
    fxl_task *task;
    fxl_out *out;
    uint8_t protocol; /* 2 or 4. */
    /* Asked once about each object that is copied, but for numbers. It may write another in its place. */
    bool (*replace)(void *context, fxl_pickled object, bool *replaced);
    void *context;

    uint32_t memo_count;
    uint32_t depth;
    fxl_indices copied; /* By an object's id: one more than its memo index. All must come from one pickle. */
    fxl_map globals;    /* From the indices in `texts` of a module and of a name in it. */
    fxl_map strings;    /* From a hash to an index in `texts`. */
    FXL_VEC(struct fxl_pickler_text) texts;
    uint32_t recent[512]; /* By a text's address: where in `texts` it may be. */
} fxl_pickler;

static inline void fxl_pickler_op(fxl_pickler *p, uint8_t opcode) { fxl_out_char(p->out, (char)opcode); }

/* The PROTO opcode. A pickle ends with fxl_pickler_op(p, FXL_OPCODE_STOP). */
void fxl_pickler_start(fxl_pickler *p);

/* Each pushes one object. */
void fxl_pickler_bool(fxl_pickler *p, bool value);
void fxl_pickler_int(fxl_pickler *p, int64_t value);
void fxl_pickler_digits(fxl_pickler *p, fxl_text digits);
void fxl_pickler_float(fxl_pickler *p, double value);

/* Repeats are written once, so the texts must outlive the pickler. */
void fxl_pickler_string(fxl_pickler *p, fxl_text text);
void fxl_pickler_global(fxl_pickler *p, fxl_text module, fxl_text name);

static inline void fxl_pickler_chars(fxl_pickler *p, const char *terminated) {
    fxl_pickler_string(p, fxl_text_of(terminated));
}

static inline void fxl_pickler_import(fxl_pickler *p, const char *module, const char *name) {
    fxl_pickler_global(p, fxl_text_of(module), fxl_text_of(name));
}

/* The start of a bytes object, whose `length` bytes the caller writes next. */
void fxl_pickler_begin_bytes(fxl_pickler *p, uint64_t length);

/* A number of `width` bytes, least significant first. */
void fxl_pickler_raw_number(fxl_pickler *p, uint64_t value, size_t width);

/* `begin` takes FXL_OPCODE_EMPTY_LIST or FXL_OPCODE_EMPTY_DICT, and FXL_OPCODE_APPENDS or FXL_OPCODE_SETITEMS
 * ends the items. A tuple lies between FXL_OPCODE_MARK and FXL_OPCODE_TUPLE. */
void fxl_pickler_begin(fxl_pickler *p, uint8_t empty);

/* Between these come the arguments of `module.name(...)`. */
void fxl_pickler_begin_call(fxl_pickler *p, const char *module, const char *name);
void fxl_pickler_end_call(fxl_pickler *p);

/* Between these come the names and values of the attributes of a new instance of the class on the stack. */
void fxl_pickler_begin_attributes(fxl_pickler *p);
void fxl_pickler_end_attributes(fxl_pickler *p);

/* Keeps the object on top of the stack, to push it again. A place may be reserved before it is filled. */
uint32_t fxl_pickler_remember(fxl_pickler *p);
void fxl_pickler_remember_at(fxl_pickler *p, uint32_t place);
void fxl_pickler_recall(fxl_pickler *p, uint32_t place);

static inline uint32_t fxl_pickler_reserve(fxl_pickler *p) { return p->memo_count++; }

/* Has later copies of `object` push what the memo keeps at `place`. False when memory runs out. */
bool fxl_pickler_substitute(fxl_pickler *p, fxl_pickled object, uint32_t place);

/* Pushes a decoded object, with its sharing and its cycles. Fails on one that nests too deep. */
bool fxl_pickler_copy(fxl_pickler *p, fxl_pickled object);

#endif
