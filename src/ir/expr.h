/* Symbolic sizes, as immutable trees in sympy's terms: `s0 - 2` is Add(s0, -2), and `s0 // 2` is
 * FloorDiv(s0, 2). The operands of Add and Mul are flat and in sympy's printing order. */
#ifndef FXL_IR_EXPR_H
#define FXL_IR_EXPR_H

#include "base/out.h"

typedef enum fxl_expr_kind {
    FXL_EXPR_INTEGER,
    FXL_EXPR_SYMBOL,
    FXL_EXPR_LITERAL, /* Any other atom: `true`, `oo`, `2.5`. `name` is how it is shown. */
    FXL_EXPR_CALL     /* `name` is the sympy class: Add, Mul, Pow, Rational, FloorDiv, Equality, Max... */
} fxl_expr_kind;

typedef struct fxl_expr {
    fxl_expr_kind kind;
    uint32_t count;
    uint32_t descendants; /* As sympy counts them, for which a fraction is one number. */
    int64_t integer;
    fxl_name name;
    /* For a symbol, its assumptions (`positive=True, integer=True`); for a literal, its srepr. May be NULL.
     */
    fxl_name detail;
    const struct fxl_expr *const *operands;
} fxl_expr;

/* Where new trees go. Each constructor returns NULL when memory runs out or an operand is NULL. */
typedef struct fxl_expr_builder {
    fxl_arena *arena;
    fxl_strings *strings;
} fxl_expr_builder;

const fxl_expr *fxl_expr_integer(fxl_expr_builder build, int64_t value);
const fxl_expr *fxl_expr_atom(fxl_expr_builder build, fxl_expr_kind kind, fxl_name name, fxl_name detail);

/* Flattens and orders the operands of a commutative `head`. It does no other algebra. */
const fxl_expr *fxl_expr_call(fxl_expr_builder build, fxl_text head, const fxl_expr *const *operands,
                              uint32_t count);

/* For FXL_SORT, on pointers to trees: the order in which sympy keeps the operands of Max, Min, And and Or. */
int fxl_expr_by_size(const void *a, const void *b, const void *context);

/* A copy in which each symbol is replaced by what `replace` returns for it. */
const fxl_expr *fxl_expr_substitute(fxl_expr_builder build, const fxl_expr *expr,
                                    const fxl_expr *(*replace)(void *context, const fxl_expr *symbol),
                                    void *context);

/* Calls `visit` on each occurrence of a symbol, until it returns false. */
bool fxl_expr_each_symbol(const fxl_expr *expr, bool (*visit)(void *context, const fxl_expr *symbol),
                          void *context);

/* False when `lookup` knows no value for a symbol, or the result is no 64-bit integer. */
bool fxl_expr_evaluate(const fxl_expr *expr, bool (*lookup)(void *context, fxl_name symbol, int64_t *value),
                       void *context, int64_t *result);

static inline bool fxl_expr_is_call(const fxl_expr *expr, const char *head) {
    return expr->kind == FXL_EXPR_CALL && fxl_name_is(expr->name, head);
}

/* As sympy's str, which is how people write it and how range constraints are keyed: `2*s0 - 2`. */
void fxl_expr_print(fxl_out *out, const fxl_expr *expr);

/* As sympy's srepr: `Add(Mul(Integer(2), Symbol('s0', integer=True)), Integer(-2))`. */
void fxl_expr_print_srepr(fxl_out *out, const fxl_expr *expr);

/* A class that sympy writes as an operator, or under a short name. */
typedef struct fxl_expr_spelling {
    const char *head;
    const char *text;
    int precedence; /* sympy's; 0 when `text` is the short name. */
} fxl_expr_spelling;

/* NULL when `text` stands for no class. */
const fxl_expr_spelling *fxl_expr_spelled(fxl_text text);

/* An expression as a file holds it. */
typedef struct fxl_formula {
    fxl_name source;      /* The file's spelling, which is what gets written. */
    fxl_name display;     /* As fxl_expr_print without needless brackets, or else the source. */
    const fxl_expr *tree; /* NULL when the source is no plain expression. */
} fxl_formula;

const fxl_formula *fxl_formula_spelled(fxl_expr_builder build, const fxl_expr *tree, fxl_name source);

/* A formula whose source is the tree's srepr, or its str. */
const fxl_formula *fxl_formula_of(fxl_expr_builder build, const fxl_expr *tree, bool srepr);

#endif
