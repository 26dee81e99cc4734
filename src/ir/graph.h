/* Graphs, for export programs and FX alike.
 *
 * Inputs and the output are nodes too, so every value has a node that defines it. Nodes are in the file's
 * order, each value is defined once and before its uses, and the last node is the only output node. Values
 * and nodes are indices into their own graph: a subgraph sees nothing of its parent. */
#ifndef FXL_IR_GRAPH_H
#define FXL_IR_GRAPH_H

#include "ir/tensor.h"

/* The decoded object that something was read from, which a pickle writer can carry over. */
struct fxl_pickle_object;

typedef enum fxl_arg_kind : uint8_t {
    FXL_ARG_NONE,
    FXL_ARG_VALUE,         /* value */
    FXL_ARG_INT,           /* integer */
    FXL_ARG_BOOL,          /* integer */
    FXL_ARG_DTYPE,         /* integer */
    FXL_ARG_LAYOUT,        /* integer */
    FXL_ARG_MEMORY_FORMAT, /* integer */
    FXL_ARG_FLOAT,         /* real */
    FXL_ARG_STRING,        /* text */
    FXL_ARG_BIG_INT,       /* text: decimal digits past 64 bits */
    FXL_ARG_OPERATOR,      /* text */
    FXL_ARG_OPAQUE,        /* text, which is how it is shown, and pickled if it was */
    FXL_ARG_DEVICE,        /* device */
    FXL_ARG_GRAPH,         /* graph */
    FXL_ARG_ELLIPSIS,
    /* The rest have children. */
    FXL_ARG_LIST,
    FXL_ARG_TUPLE,
    FXL_ARG_DICT,        /* Each child's name is its key. */
    FXL_ARG_SLICE,       /* Start, stop and step. */
    FXL_ARG_COMPLEX,     /* Two floats. */
    FXL_ARG_UNKNOWN_CASE /* A union case of a newer schema: opaque runs of its JSON, and values between them.
                          */
} fxl_arg_kind;

/* The export schema's Argument cases. FX graphs have none, and the items of a list need none. */
typedef enum fxl_arg_case {
    FXL_AS_UNSPECIFIED,
    FXL_AS_TENSOR,
    FXL_AS_INT,
    FXL_AS_INTS,
    FXL_AS_NONE,
    FXL_AS_TENSORS,
    FXL_AS_FLOAT,
    FXL_AS_FLOATS,
    FXL_AS_STRING,
    FXL_AS_STRINGS,
    FXL_AS_SYM_INT,
    FXL_AS_SYM_INTS,
    FXL_AS_SCALAR_TYPE,
    FXL_AS_MEMORY_FORMAT,
    FXL_AS_LAYOUT,
    FXL_AS_DEVICE,
    FXL_AS_BOOL,
    FXL_AS_BOOLS,
    FXL_AS_SYM_BOOL,
    FXL_AS_SYM_BOOLS,
    FXL_AS_GRAPH,
    FXL_AS_OPTIONAL_TENSORS,
    FXL_AS_CUSTOM_OBJ,
    FXL_AS_OPERATOR,
    FXL_AS_SYM_FLOAT,
    FXL_AS_SYM_FLOATS,
    FXL_AS_OPTIONAL_TENSOR,
    FXL_AS_COMPLEX,
    FXL_AS_NESTED_TENSORS,
    FXL_AS_INT_LISTS,
    FXL_AS_STRING_TO_ARGUMENT,
    FXL_AS_FLOAT_LISTS,
    FXL_ARG_CASE_COUNT
} fxl_arg_case;

/* The export schema's ArgumentKind, and its null. Exports before 2.7 do not say; FX graphs always do. */
enum { FXL_PASSED_UNSTATED = -1, FXL_PASSED_UNKNOWN, FXL_PASSED_POSITIONALLY, FXL_PASSED_BY_KEYWORD };

typedef FXL_VEC(struct fxl_arg) fxl_args;

/* A tree no deeper than FXL_MAX_NESTING, so it may be walked by recursion. */
typedef struct fxl_arg {
    fxl_arg_kind kind;
    uint8_t schema_case;
    /* An old spelling: `[]` for none, a bare name for an optional tensor, Infinity without quotes. */
    bool legacy;
    int8_t passed;
    fxl_name name; /* The parameter's name or the key. NULL or empty when there is none. */
    union {
        int64_t integer;
        double real;
        struct {
            uint32_t value;
            fxl_name class_fqn; /* With FXL_AS_CUSTOM_OBJ. */
        };
        struct {
            fxl_name text;
            const struct fxl_pickle_object *pickled;
        };
        fxl_device device;
        uint32_t graph; /* In the program's graphs; greater than the index of the graph that holds it. */
        fxl_args children;
    };
    fxl_record record;       /* Of the object inside the case, such as a TensorArgument or a Device. */
    fxl_record named_record; /* Of the NamedArgument around it. */
} fxl_arg;

static inline bool fxl_arg_has_children(const fxl_arg *arg) { return arg->kind >= FXL_ARG_LIST; }

static inline fxl_arg fxl_arg_of_value(uint32_t value) {
    return (fxl_arg){.kind = FXL_ARG_VALUE, .value = value};
}

/* Each up to FXL_VALUE_CUSTOM_OBJ has a table in the export schema. */
typedef enum fxl_value_kind : uint8_t {
    FXL_VALUE_UNDESCRIBED,
    FXL_VALUE_TENSOR,
    FXL_VALUE_SYM_INT,
    FXL_VALUE_SYM_BOOL,
    FXL_VALUE_SYM_FLOAT,
    FXL_VALUE_CUSTOM_OBJ,
    FXL_VALUE_SEQUENCE /* An FX node's tuple or list, which getitem takes apart. */
} fxl_value_kind;

typedef struct fxl_custom_obj {
    fxl_name name;
    fxl_name class_fqn;
    fxl_record record;
} fxl_custom_obj;

/* What the union points to is immutable. */
typedef struct fxl_value {
    fxl_name name;
    uint32_t producer; /* Set by fxl_program_link. FXL_NONE for a name that no node defines or uses. */
    fxl_value_kind kind;
    union {
        const fxl_tensor_meta *tensor;
        const fxl_sym *sym;
        const fxl_custom_obj *custom_obj;
        struct {
            const struct fxl_value *elements; /* Nameless. */
            uint32_t element_count;
        };
    };
} fxl_value;

static inline bool fxl_value_is_sym(const fxl_value *value) {
    return value->kind >= FXL_VALUE_SYM_INT && value->kind <= FXL_VALUE_SYM_FLOAT;
}

typedef struct fxl_entry {
    fxl_name key;
    fxl_name text;
} fxl_entry;

/* Its items are shared between models: FXL_UNSHARE it before a change. Every reader spells `nn_module_stack`
 * and `stack_trace` as the export schema does. */
typedef FXL_VEC(fxl_entry) fxl_metadata;

/* NULL when absent. */
fxl_name fxl_metadata_get(const fxl_metadata *metadata, const char *key);

typedef enum fxl_op : uint8_t {
    FXL_OP_CALL_FUNCTION,
    FXL_OP_CALL_METHOD,
    FXL_OP_CALL_MODULE,
    FXL_OP_PLACEHOLDER, /* One output: a value, or the constant that an export was specialized to. */
    FXL_OP_GET_ATTR,    /* Its one argument is the graph, when the attribute is a subgraph. */
    FXL_OP_OUTPUT       /* Its arguments are what the graph returns. */
} fxl_op;

/* `call_function`, as FX spells it. */
const char *fxl_op_name(fxl_op op);

typedef struct fxl_node {
    fxl_op op;
    int8_t is_hop_single_tensor_return; /* Negative for null. */
    fxl_name name;                      /* NULL in exports before 2.12: see fxl_node_label. */
    fxl_name target;                    /* As the file spells it. NULL for an export's inputs and output. */
    fxl_args args;
    fxl_args outputs; /* The values in these trees are defined here. An FX node has one, named as it is. */
    fxl_metadata metadata;
    fxl_record record;
    const struct fxl_pickle_object *pickled;
} fxl_node;

static inline bool fxl_node_is_call(const fxl_node *node) { return node->op <= FXL_OP_CALL_MODULE; }

typedef FXL_VEC(fxl_node) fxl_nodes;

typedef struct fxl_graph {
    fxl_name name; /* A subgraph's attribute name. */
    fxl_nodes nodes;
    FXL_VEC(fxl_value) values;
    /* The output node's one argument is returned as it is. Otherwise its arguments form a tuple, or a list.
     */
    bool returns_single;
    bool returns_list;
    fxl_record record;
    const struct fxl_pickle_object *pickled;
} fxl_graph;

static inline fxl_node *fxl_graph_output(const fxl_graph *graph) {
    return &graph->nodes.items[graph->nodes.count - 1];
}

/* The node's name, or else that of its first value, or else its target or its op. */
fxl_text fxl_node_label(const fxl_graph *graph, const fxl_node *node);

/* Calls `visit` on each argument of that kind in the trees, in order, until it returns false. */
bool fxl_args_each(const fxl_args *args, fxl_arg_kind kind, bool (*visit)(void *context, fxl_arg *arg),
                   void *context);

/* Appends each value in the trees, in order and with repeats. */
bool fxl_args_values(fxl_arena *arena, const fxl_args *args, fxl_indices *values);

/* The argument with that name, or NULL. */
fxl_arg *fxl_args_find(const fxl_args *args, const char *name);

/* Gives trees that were copied by assignment their own memory. */
bool fxl_args_unshare(fxl_arena *arena, fxl_args *args);

/* Lists of indices, one for each index: list `i` is items[starts[i]] up to items[starts[i + 1]]. */
typedef struct fxl_lists {
    uint32_t *starts;
    uint32_t *items;
} fxl_lists;

static inline uint32_t fxl_list_length(const fxl_lists *lists, uint32_t index) {
    return lists->starts[index + 1] - lists->starts[index];
}

/* The values that each node uses, in argument order and with repeats. */
bool fxl_graph_uses(fxl_arena *arena, const fxl_graph *graph, fxl_lists *uses);

/* The values that each node defines. */
bool fxl_graph_outputs(fxl_arena *arena, const fxl_graph *graph, fxl_lists *outputs);

/* Turns `count` lists of indices below `limit` inside out: from fxl_graph_uses, the users of each value. */
bool fxl_lists_invert(fxl_arena *arena, const fxl_lists *lists, uint32_t count, uint32_t limit,
                      fxl_lists *inverse);

#endif
