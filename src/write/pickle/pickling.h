/* What the writers of GraphPickler dumps and Entangle graphs share. Each function that writes pushes one
 * object.
 *
 * What was read from a pickle of the same kind is carried over from the decoded objects, so nothing is lost
 * to the IR. Anything else is built from the IR. */
#ifndef FXL_WRITE_PICKLE_PICKLING_H
#define FXL_WRITE_PICKLE_PICKLING_H

#include "codec/pickle_path.h"
#include "codec/pickle_torch.h"
#include "codec/pickle_writer.h"
#include "ir/job.h"
#include "ir/modules.h"

#define FXL_STAND_INS "torch.fx._graph_pickler"
#define FXL_ENTANGLE_MODULE "entangle.pgraph.pickleable"

/* The graph that is being written. */
typedef struct fxl_pickled_graph {
    const fxl_program *program;
    const fxl_graph *graph;
    uint32_t *places; /* By node: where the memo keeps it. */
    bool carries;     /* Its nodes come from a pickle of the kind that is being written. */
} fxl_pickled_graph;

typedef struct fxl_pickled_symbol {
    const fxl_expr *expr; /* The first occurrence that states assumptions, or else the first. */
    const fxl_range *range;
    int64_t hint;
    bool has_hint, is_size;
} fxl_pickled_symbol;

typedef struct fxl_pickling {
    fxl_task *task;
    fxl_model *model; /* Derived. */
    fxl_pickler p;
    fxl_pickle_path path;
    bool for_entangle;
    int64_t rank;      /* Of Entangle's graph. */
    bool is_rehearsal; /* Nothing is kept, and nothing is said. */
    bool hides_paths;  /* Stack traces are dropped, and so is whatever else names source files. */
    fxl_device device; /* Where tensors move to, if it has a type. */
    fxl_out text;      /* Empty between uses. */
    fxl_text_map said;
    fxl_module_frames frames;
    fxl_pickled_graph current;
    uint32_t node_count;
    fxl_map key_marks;       /* From the id of a key to the count of the last node that had it. */
    uint32_t metadata_depth; /* Above zero within what a graph can run without. */

    FXL_VEC(fxl_pickled_symbol) symbols;
    fxl_map symbol_indices; /* By the id of the name. */
    fxl_map places;         /* Of what is built once, by its address. */
    fxl_map entries;        /* Of metadata that is built once, by the ids of its key and its text. */
    uint32_t tensor_count;
} fxl_pickling;

#define FXL_PICKLING_REFUSE(w, ...) fxl_fail((w)->task, FXL_REFUSED, __VA_ARGS__)

/* pickling.c */

/* Derives the job's model, and starts the pickle. */
bool fxl_pickling_open(fxl_job *job, fxl_pickling *w);

/* Ends the pickle or, if it was not `written`, puts the path before the error. */
bool fxl_pickling_close(fxl_pickling *w, bool written);

/* Whether each node is still one that was read from a pickle. Ask before the program changes its form. */
bool fxl_pickling_has_originals(const fxl_program *program, const fxl_graph *graph);

/* Gives a notice, once for each subject. False when memory runs out. */
bool fxl_pickling_notice(fxl_pickling *w, const char *before, fxl_text subject, const char *after);

/* Keeps what `text` holds for as long as the pickler, and empties it. Empty when memory ran out. */
fxl_text fxl_pickling_take_text(fxl_pickling *w);

/* Whether the option, a list with commas that may be repeated, has `wanted` or, with `by_prefix`, its start.
 */
bool fxl_pickling_lists(const fxl_task *task, const char *option, fxl_text wanted, bool by_prefix);

/* Pushes what was built for `address` and says so, or else leaves that to the caller, who then remembers it.
 */
bool fxl_pickling_recall(fxl_pickling *w, const void *address);
bool fxl_pickling_remember(fxl_pickling *w, const void *address);

/* Pushes the name of an attribute or a key, for `fxl_pickler_int(fxl_pickling_key(w, "rank"), 0)`. */
static inline fxl_pickler *fxl_pickling_key(fxl_pickling *w, const char *key) {
    fxl_pickler_chars(&w->p, key);
    return &w->p;
}

/* Between these come the attributes of one of GraphPickler's classes, which `method` then turns into the real
 * object. */
void fxl_pickling_begin_stand_in(fxl_pickling *w, const char *class_name, const char *method);
void fxl_pickling_end_stand_in(fxl_pickling *w);

/* The last argument of such a method, and the end of its call. */
void fxl_pickling_end_unpickle_call(fxl_pickling *w);

/* nodes.c */

/* A dtype, a layout, a memory format or a device. */
bool fxl_pickling_constant(fxl_pickling *w, const fxl_arg *constant);

/* A tuple of _NodePickleData, or a list of PickleableNodes, of the current graph. */
bool fxl_pickling_nodes(fxl_pickling *w);

/* targets.c */

/* The _OpPickleData of a function or an operator. */
bool fxl_pickling_function(fxl_pickling *w, fxl_name target);
bool fxl_pickling_target(fxl_pickling *w, const fxl_node *node);

/* metadata.c */

/* A node's `meta`. `value` is NULL for the output. */
bool fxl_pickling_metadata(fxl_pickling *w, const fxl_node *node, const fxl_value *value);

/* The Python or JSON literal that `text` spells, or else the text as a string. */
bool fxl_pickling_literal(fxl_pickling *w, fxl_text text);

/* symbols.c */

/* Finds the symbols of a program's values, with their ranges and hints. */
bool fxl_pickling_find_symbols(fxl_pickling *w, const fxl_program *program);

/* Whether sympy has all of its parts. */
bool fxl_pickling_knows_sym(const fxl_sym *sym);

/* A number, or else a SymInt, a SymFloat or a SymBool; for Entangle, a bare sympy expression. */
bool fxl_pickling_sym(fxl_pickling *w, const fxl_sym *sym, fxl_value_kind kind);

/* values.c */

/* Whether enough is known for a fake tensor, a symbolic number, or a sequence of such. */
bool fxl_pickling_knows_value(const fxl_value *value);
bool fxl_pickling_value(fxl_pickling *w, const fxl_value *value);

/* A TensorMetadata as Entangle keeps it. */
bool fxl_pickling_tensor_record(fxl_pickling *w, const fxl_tensor_meta *tensor, const fxl_metadata *metadata);

/* Appends to `text` what Entangle keeps under `val`. */
void fxl_pickling_print_value(fxl_pickling *w, const fxl_value *value);

/* translate.c */

/* The start of a storage that is pickled by itself. Its `bytes` bytes follow, and then fxl_pickler_end_call.
 */
void fxl_pickling_begin_storage(fxl_pickling *w, fxl_pickled id, uint64_t bytes);

/* An SLoc, PyTorch's place in source code, that names none. */
void fxl_pickling_nowhere(fxl_pickling *w);

/* Writes an object of an older release as today's has it, and says whether it did. */
bool fxl_pickling_translate(fxl_pickling *w, fxl_pickled object, bool *replaced);

#endif
