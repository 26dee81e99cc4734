/* A text without what logging, terminals and editors have added to it, and the way back to its places. */
#ifndef FXL_READ_TEXT_DOCUMENT_H
#define FXL_READ_TEXT_DOCUMENT_H

#include "base/task.h"

/* Stands in for each byte that is not UTF-8. */
#define FXL_SUBSTITUTE "\x1a"

typedef struct fxl_document_line {
    uint32_t start; /* In the document's text. */
    uint32_t length;
    uint32_t number;
    uint32_t prefix; /* The columns that were cut off. */
    uint32_t process;
    int32_t rank; /* Negative when the line names none. */
} fxl_document_line;

typedef struct fxl_document {
    fxl_text text; /* Each line ends with LF. The lines of one process stand together. */
    FXL_VEC(fxl_document_line) lines;
    bool has_substitutes;
} fxl_document;

static inline bool fxl_has_utf16_mark(fxl_text text) {
    return fxl_text_starts_with(text, "\xff\xfe") || fxl_text_starts_with(text, "\xfe\xff");
}

/* Changes `bytes`. The document is in scratch memory. */
bool fxl_document_open(fxl_task *task, char *bytes, size_t length, fxl_document *document);

const fxl_document_line *fxl_document_line_at(const fxl_document *document, size_t offset);

/* Puts the line and column of `offset` before the error. */
void fxl_document_blame(fxl_task *task, const fxl_document *document, size_t offset);

#endif
