/* Buffered output, to a sink or to memory. A failure sticks, so writes need no checks: ask fxl_out_flush, or
 * fxl_out_intern, at the end. */
#ifndef FXL_BASE_OUT_H
#define FXL_BASE_OUT_H

#include "base/names.h"
#include "base/task.h"

/* A piece of this size goes to the sink without being copied. */
enum { FXL_SINK_BUFFER_SIZE = 256 << 10 };

typedef struct fxl_out {
    char *data;
    size_t length; /* Set it to zero to reuse an output in memory. */
    size_t capacity;
    fxl_arena *arena;
    fxl_sink sink;    /* Without `write`, the buffer grows. */
    uint64_t flushed; /* Bytes handed to the sink. */
    fxl_status status;
} fxl_out;

static inline fxl_out fxl_out_to_memory(fxl_arena *arena) { return (fxl_out){.arena = arena}; }

static inline fxl_out fxl_out_to_sink(fxl_arena *arena, fxl_sink sink) {
    return (fxl_out){.arena = arena, .sink = sink};
}

static inline uint64_t fxl_out_position(const fxl_out *out) { return out->flushed + out->length; }

/* What an output in memory holds. */
static inline fxl_text fxl_out_contents(const fxl_out *out) {
    return (fxl_text){out->data ? out->data : "", out->length};
}

void fxl_out_overflow(fxl_out *out, const void *bytes, size_t length);

static inline void fxl_out_bytes(fxl_out *out, const void *bytes, size_t length) {
    if (length >= out->capacity - out->length) {
        fxl_out_overflow(out, bytes, length);
    } else if (length) {
        memcpy(out->data + out->length, bytes, length);
        out->length += length;
    }
}

static inline void fxl_out_char(fxl_out *out, char c) { fxl_out_bytes(out, &c, 1); }

static inline void fxl_out_chars(fxl_out *out, const char *terminated) {
    fxl_out_bytes(out, terminated, strlen(terminated));
}

static inline void fxl_out_text(fxl_out *out, fxl_text text) { fxl_out_bytes(out, text.data, text.length); }

static inline void fxl_out_name(fxl_out *out, fxl_name name) { fxl_out_text(out, fxl_name_text(name)); }

void fxl_out_int(fxl_out *out, int64_t value);

/* As Python's repr: the shortest digits that read back exactly; `1.0`, `1e-45`, `inf`, `nan`. */
void fxl_out_float(fxl_out *out, double value);

/* Slow: not for what is written once per node. */
FXL_PRINTF(2) void fxl_out_format(fxl_out *out, const char *format, ...);

/* Hands the rest to the sink, if there is one, and reports any failure so far. */
bool fxl_out_flush(fxl_task *task, fxl_out *out);

/* Copies what an output in memory holds into its arena, and clears it. False when memory ran out. */
bool fxl_out_take(fxl_out *out, fxl_text *text);

/* Interns and clears what an output in memory holds. NULL when memory ran out. */
fxl_name fxl_out_intern(fxl_out *out, fxl_strings *pool);

#endif
