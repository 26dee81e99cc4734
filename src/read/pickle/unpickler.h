/* What the readers of pickled graphs share: from decoded objects to text, arguments, values and nodes. */
#ifndef FXL_READ_PICKLE_UNPICKLER_H
#define FXL_READ_PICKLE_UNPICKLER_H

#include "base/limits.h"
#include "codec/pickle_path.h"
#include "codec/pickle_torch.h"
#include "ir/model.h"

typedef struct fxl_printed_entry {
    fxl_name key;
    fxl_pickled value;
    fxl_name text;
} fxl_printed_entry;

typedef struct fxl_unpickler {
    fxl_task *task;
    fxl_model *model;
    fxl_pickled root;
    fxl_pickle_path path;
    /* Shared objects are read once for each use, so a small file could stand for any amount of work. */
    int64_t work_left;
    fxl_out text; /* Empty between uses, but for those that nest. */

    fxl_name *texts;                 /* By object id: what fxl_unpickle_text gave. */
    fxl_name recent[2048];           /* Names that were interned lately. */
    fxl_printed_entry entries[2048]; /* Metadata that was printed lately. */
    fxl_pickled last_global;         /* Mostly the dtype of the last tensor. */
    fxl_arg last_constant;
    uint32_t *node_places; /* By object id: a node's index in its graph. */
    bool *is_subgraph;     /* By object id: a module that a program has taken in. */
    fxl_map places;        /* See fxl_unpickle_find. */
    fxl_map formula_places;
    FXL_VEC(const fxl_formula *) formulas;
    fxl_map tensor_places;
    FXL_VEC(fxl_tensor_meta *) tensors; /* The real ones. */
    fxl_pickled shape_env;              /* The `data` of the last ShapeEnv that a size belonged to. */
} fxl_unpickler;

#define FXL_UNPICKLE_FAIL(u, ...) fxl_fail((u)->task, FXL_MALFORMED, __VA_ARGS__)

/* A unit of work is about a byte of output. */
bool fxl_unpickle_spend(fxl_unpickler *u, size_t work);

/* Fails past FXL_MAX_NESTING, which a cycle reaches too. */
bool fxl_unpickle_enter(fxl_unpickler *u, uint32_t depth);

/* fxl_pickle_get and fxl_pickle_attribute, charged to the next fxl_unpickle_spend. */
FXL_INLINE fxl_pickled fxl_unpickle_get(fxl_unpickler *u, fxl_pickled mapping, const char *key) {
    u->work_left -= fxl_pickle_count(mapping) / 2;
    return fxl_pickle_get(mapping, key);
}

FXL_INLINE fxl_pickled fxl_unpickle_attribute(fxl_unpickler *u, fxl_pickled instance, const char *name) {
    return fxl_pickle_is(instance, FXL_PICKLE_CALL) ? fxl_unpickle_get(u, instance->call->state, name)
                                                    : nullptr;
}

/* A lookup for mappings that are large and often asked. A key is a string, or a symbol of that name. */
bool fxl_unpickle_find(fxl_unpickler *u, fxl_pickled mapping, fxl_text key, fxl_pickled *found);

/* Interns text from the file. Bytes that are no UTF-8 become U+FFFD. NULL after failing. */
fxl_name fxl_unpickle_intern(fxl_unpickler *u, fxl_text text);

/* Interns what `text` holds from `start` on, and takes it off. */
fxl_name fxl_unpickle_finish_text(fxl_unpickler *u, size_t start);

/* A string's own text, and the repr of anything else. */
fxl_name fxl_unpickle_text(fxl_unpickler *u, fxl_pickled object);

/* Appends to `text` what Python's repr would give, as far as the pickle says, and shortened if it is long. */
bool fxl_unpickle_repr(fxl_unpickler *u, fxl_pickled object);

bool fxl_unpickle_found_name(fxl_unpickler *u, fxl_pickled found, const char *attribute, fxl_name *name);

/* An attribute that must be a string. Inline, so that the attribute's length is a constant. */
FXL_INLINE bool fxl_unpickle_name(fxl_unpickler *u, fxl_pickled instance, const char *attribute,
                                  fxl_name *name) {
    return fxl_unpickle_found_name(u, fxl_unpickle_attribute(u, instance, attribute), attribute, name);
}

/* A dtype, a layout, a memory format or a device; FXL_ARG_NONE for anything else. */
bool fxl_unpickle_torch_constant(fxl_unpickler *u, fxl_pickled object, fxl_arg *arg);

/* One of the _OpPickleData classes as print(graph) spells it; NULL for anything else. */
bool fxl_unpickle_target(fxl_unpickler *u, fxl_pickled data, fxl_name *target);

/* The _OpPickleData of an operator that stands anywhere but in a node's target, or NULL. */
fxl_pickled fxl_unpickle_operator_data(fxl_pickled object);

bool fxl_unpickle_is_sympy(fxl_pickled object);

/* A number, a sympy expression, a SymInt, a SymFloat or a SymBool. `*kind` is undescribed for anything else.
 */
bool fxl_unpickle_sym(fxl_unpickler *u, fxl_pickled object, fxl_sym *sym, fxl_value_kind *kind);

/* The ranges and guards of `shape_env`. */
bool fxl_unpickle_shape_env(fxl_unpickler *u, fxl_program *program);

/* Describes a fake or real tensor, a TensorMetadata, a symbolic number, or a tuple or list that holds any. */
bool fxl_unpickle_value(fxl_unpickler *u, fxl_pickled object, fxl_value *value);

/* Appends a node's `meta`, but for what describes its value. */
bool fxl_unpickle_metadata(fxl_unpickler *u, fxl_pickled meta, bool is_entangle, fxl_metadata *metadata);

bool fxl_unpickle_add_entry(fxl_unpickler *u, fxl_metadata *metadata, fxl_text key, fxl_name text);

/* The `nodes` of a _GraphPickleData or of a PickleableGraph. */
bool fxl_unpickle_nodes(fxl_unpickler *u, fxl_pickled owner, bool is_entangle, fxl_graph *graph);

/* Fills an empty program, but for its name. */
bool fxl_unpickle_graph_module(fxl_unpickler *u, fxl_pickled module, fxl_program *program);

/* Adds a program for each graph that can be reached from the root. */
bool fxl_unpickle_programs(fxl_unpickler *u, uint32_t object_count);

#endif
