/* Python expressions as inert syntax trees: symbolic sizes, guards, and the lines of FX text. */
#ifndef FXL_CODEC_PYTHON_H
#define FXL_CODEC_PYTHON_H

#include "base/out.h"

typedef enum fxl_py_kind {
    FXL_PY_NAME,   /* text; True, False and None too */
    FXL_PY_NUMBER, /* text, unsigned and as written: `12`, `1e-05`, `2j` */
    FXL_PY_STRING, /* text, with its escapes decoded */
    FXL_PY_ELLIPSIS,
    FXL_PY_ATTRIBUTE, /* first child `.` text */
    FXL_PY_CALL,      /* the callee, then the arguments */
    FXL_PY_KEYWORD,   /* text `=` child, among a call's arguments */
    FXL_PY_SUBSCRIPT, /* the object, then the index */
    FXL_PY_SLICE,     /* start, stop and step, each perhaps FXL_PY_OMITTED */
    FXL_PY_OMITTED,
    FXL_PY_TUPLE,
    FXL_PY_LIST,
    FXL_PY_DICT,       /* keys and values in turn */
    FXL_PY_UNARY,      /* text is the operator: `-`, `+`, `~`, `not`, `*` */
    FXL_PY_BINARY,     /* text is the operator, comparisons, `and` and `or` included; it groups to the left */
    FXL_PY_CONDITIONAL /* first `if` second `else` third */
} fxl_py_kind;

typedef struct fxl_py {
    fxl_py_kind kind;
    uint32_t count;  /* Of children. */
    uint32_t height; /* At most FXL_MAX_EXPRESSION_DEPTH, so a tree may be walked by recursion. */
    fxl_text text;
    fxl_text source; /* All of the expression. */
    struct fxl_py *first;
    struct fxl_py *next;
} fxl_py;

/* Parses one expression from `*position`, and leaves that at the first token which is no part of it, or at
 * the fault. A comma outside brackets ends it. The tree is in `arena`, and borrows from `text`. */
bool fxl_python_parse(fxl_task *task, fxl_arena *arena, fxl_text text, size_t *position, fxl_py **tree);

/* A surrogate, or a number past Unicode, becomes U+FFFD. */
void fxl_write_utf8(fxl_out *out, uint32_t code);

#endif
