/* What the readers of each kind of text share: a place in the document, and the graph that is being built.
 * After a failure, the place is that of the fault. */
#ifndef FXL_READ_TEXT_CURSOR_H
#define FXL_READ_TEXT_CURSOR_H

#include "base/scan.h"
#include "codec/python.h"
#include "ir/model.h"
#include "read/text/document.h"

typedef struct fxl_cursor {
    fxl_task *task;
    fxl_model *model;
    fxl_document document;
    fxl_text rest;    /* From the place to the end of the document. */
    fxl_arena syntax; /* For the trees of one line. */
    fxl_out spelling;
    fxl_text_map annotations; /* To the fxl_value that each describes. */
    fxl_text_map comments;    /* To the fxl_metadata that each gives. */
    fxl_text_map entries;     /* From a key and its value in Entangle's text, to the value's fxl_name. */

    fxl_graph *graph;
    fxl_text_map scope; /* From a variable to the fxl_arg that it stands for. */
    /* What strings among arguments mean. NULL where they are only strings. */
    bool (*read_string)(struct fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg);
} fxl_cursor;

#define FXL_SYNTAX_ERROR(c, ...) fxl_fail((c)->task, FXL_MALFORMED, __VA_ARGS__)

static inline size_t fxl_cursor_offset(const fxl_cursor *c) {
    return c->document.text.length - c->rest.length;
}

/* `place` points into the document. */
static inline void fxl_cursor_move(fxl_cursor *c, const char *place) {
    c->rest = fxl_text_from(c->document.text, (size_t)(place - c->document.text.data));
}

/* The next character on the line that is no space. A line feed at the end of the document. */
static inline char fxl_cursor_peek(fxl_cursor *c) {
    while (c->rest.length && (c->rest.data[0] == ' ' || c->rest.data[0] == '\t'))
        c->rest = fxl_text_from(c->rest, 1);
    return c->rest.length ? c->rest.data[0] : '\n';
}

static inline bool fxl_cursor_take(fxl_cursor *c, const char *token) {
    fxl_cursor_peek(c);
    return fxl_text_skip(&c->rest, token);
}

bool fxl_cursor_expect(fxl_cursor *c, const char *token);

/* `call_function`, `placeholder` and so on. */
bool fxl_cursor_take_op(fxl_cursor *c, fxl_node *node);

/* The rest of the line. */
fxl_text fxl_cursor_line(const fxl_cursor *c);
void fxl_cursor_next_line(fxl_cursor *c);

/* Whether only indentation comes before. What looks at a whole line asks first, or long ones would be
 * quadratic. */
bool fxl_cursor_starts_line(const fxl_cursor *c);

/* Steps to the next line of a graph that is not blank. Fails at the end of the document. */
bool fxl_cursor_next_statement(fxl_cursor *c);

bool fxl_cursor_parse(fxl_cursor *c, fxl_py **tree);

static inline fxl_name fxl_cursor_intern(fxl_cursor *c, fxl_text text) {
    return fxl_intern(c->model->strings, text);
}

void fxl_cursor_start_graph(fxl_cursor *c, fxl_graph *graph);

bool fxl_cursor_bind(fxl_cursor *c, fxl_text variable, fxl_arg arg);

/* Fails, at `place`, over a name that is not in the scope. */
bool fxl_cursor_undefined(fxl_cursor *c, fxl_text place, fxl_text name);

/* Appends a node, which defines `value` under `name`. */
bool fxl_cursor_add_node(fxl_cursor *c, fxl_node node, fxl_text name, fxl_value value);

/* Ends the graph with a node that returns `result`. */
bool fxl_cursor_add_output(fxl_cursor *c, fxl_node node, fxl_arg result);

/* An argument from Python's syntax. */
bool fxl_read_argument(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg);

/* Appends the arguments of a call, from `first` on. */
bool fxl_read_arguments(fxl_cursor *c, const fxl_py *first, fxl_args *args);

/* Where devices, dtypes and operators are printed as strings, tells them apart by their place in the call. */
bool fxl_interpret_strings(fxl_cursor *c, fxl_node *node);

/* Sets `*arg` if `text` is an integer, a float, None, a boolean or the ellipsis. `*found` says whether. */
bool fxl_read_literal(fxl_cursor *c, fxl_text text, fxl_arg *arg, bool *found);

/* Whether the syntax is names and dots alone. */
bool fxl_is_dotted_name(const fxl_py *syntax);

/* Describes `value` from `f32[2, s0][s0, 1]cpu` or `Sym(s0)`. Other text leaves it undescribed. */
bool fxl_read_annotation(fxl_cursor *c, fxl_text annotation, fxl_value *value);

/* From `2, s0 + 1`. */
bool fxl_read_sizes(fxl_cursor *c, fxl_text list, fxl_syms *sizes);

/* Each reads a graph from the cursor on, and stops after its last line. */
bool fxl_read_forward(fxl_cursor *c, fxl_graph *graph);
bool fxl_read_node_list(fxl_cursor *c, fxl_graph *graph);
bool fxl_read_entangle_graph(fxl_cursor *c, fxl_program *program);

bool fxl_is_node_line(fxl_text line);

/* From after a node's kwargs to its closing bracket. */
bool fxl_read_entangle_meta(fxl_cursor *c, fxl_metadata *metadata, fxl_value *value);

/* The call or attribute on the right of an assignment in generated code. */
bool fxl_read_operation(fxl_cursor *c, const fxl_py *syntax, fxl_node *node);
fxl_name fxl_operator_target(fxl_cursor *c, const char *name);

/* What stands near a graph and says more of it. Each leaves the graph alone if the line is not understood. */
bool fxl_read_repro_input(fxl_cursor *c, fxl_text line);
bool fxl_read_range_constraints(fxl_cursor *c, fxl_program *program);

#endif
