/* A range of a source: a whole file, or a file stored inside another. */
#ifndef FXL_BASE_INPUT_H
#define FXL_BASE_INPUT_H

#include "base/task.h"

typedef struct fxl_input {
    fxl_source source;
    uint64_t start;
    uint64_t size;
} fxl_input;

static inline fxl_input fxl_input_of(fxl_source source) { return (fxl_input){source, 0, source.size}; }

/* A range past the end is FXL_MALFORMED. Any read may fail with FXL_PENDING, to be repeated later. */
bool fxl_input_read(fxl_task *task, const fxl_input *input, uint64_t offset, void *buffer, size_t length);

/* Reads a range into new memory, with a NUL after it. Refuses more than FXL_MAX_DOCUMENT_BYTES. */
bool fxl_input_load(fxl_task *task, fxl_arena *arena, const fxl_input *input, uint64_t offset,
                    uint64_t length, fxl_text *bytes);

/* Room for a document and a NUL, or NULL after failing. */
char *fxl_document_buffer(fxl_task *task, fxl_arena *arena, uint64_t length);

void fxl_input_prefetch(const fxl_input *input, uint64_t offset, uint64_t length);

#endif
