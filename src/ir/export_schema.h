/* PyTorch's export schema, 5.1 to 8.20, as data: which JSON goes where in the IR. The reader and the writer
 * are both driven by it, so a new field costs one row. */
#ifndef FXL_IR_EXPORT_SCHEMA_H
#define FXL_IR_EXPORT_SCHEMA_H

#include "ir/program.h"

/* After each kind, the C type that it describes. */
typedef enum fxl_schema_kind : uint8_t {
    FXL_SCHEMA_STRING,        /* fxl_name */
    FXL_SCHEMA_BOOL,          /* bool */
    FXL_SCHEMA_INT64,         /* int64_t */
    FXL_SCHEMA_INT32,         /* int32_t; negative for null */
    FXL_SCHEMA_INT8,          /* int8_t; negative for null */
    FXL_SCHEMA_OPTIONAL_BOOL, /* int8_t; negative for null */
    FXL_SCHEMA_NUMBER,        /* fxl_number; `variant` is the kind expected, or none for a bound */
    FXL_SCHEMA_HINT,          /* fxl_number; `fields` are the cases, in the order of fxl_number_kind */
    FXL_SCHEMA_FORMULA,       /* const fxl_formula * */
    FXL_SCHEMA_SYM,           /* fxl_sym; `fields` are the symbolic case and the concrete one */
    FXL_SCHEMA_STRUCT,        /* anything with an fxl_record */
    FXL_SCHEMA_POINTER,       /* a pointer to `element`, of `size` bytes */
    FXL_SCHEMA_LIST,          /* FXL_VEC of `element`, each of `size` bytes */
    FXL_SCHEMA_MAP,           /* FXL_VEC of items of `size` bytes; `fields` are their key and their value */
    FXL_SCHEMA_SPEC,          /* fxl_spec; `fields` are the cases, from the kind `variant` on */

    /* These describe an fxl_arg. */
    FXL_SCHEMA_ARGUMENT, /* `fields` are the cases, from FXL_AS_TENSOR on */
    FXL_SCHEMA_EITHER,   /* `fields` are the case for a value and the case for a constant */
    FXL_SCHEMA_CONSTANT, /* `variant` is the kind expected */
    FXL_SCHEMA_COMPOUND, /* of the kind `variant`, further described by `element` */
    FXL_SCHEMA_VALUE_NAME,
    FXL_SCHEMA_NAME_OR_OBJECT, /* `element`, or in 2.3 a bare name */
    FXL_SCHEMA_COMPLEX_PART,   /* `variant` is the child */
    FXL_SCHEMA_GRAPH_NAME,
    FXL_SCHEMA_SUBGRAPH,

    /* These describe an fxl_graph, but for the first, which describes its program. */
    FXL_SCHEMA_ROOT_GRAPH,
    FXL_SCHEMA_GRAPH_INPUTS,
    FXL_SCHEMA_GRAPH_OUTPUTS,
    FXL_SCHEMA_GRAPH_NODES,
    FXL_SCHEMA_VALUE_TABLE /* `variant` is the kind of value, and `element` describes its union */
} fxl_schema_kind;

enum {
    FXL_FIELD_OPTIONAL = 1,
    FXL_FIELD_NULLABLE = 2,
    FXL_FIELD_UNLESS_NULL = 4, /* Optional, and left out when it is null. */
    FXL_FIELD_PIECE = 8,       /* Small enough to be parsed in one go. */
    FXL_FIELD_REPEATS = 16     /* A list of arguments, many of which other nodes have too. */
};

typedef struct fxl_schema_field {
    fxl_text name;
    const struct fxl_schema_type *type;
    uint16_t offset;
    uint16_t flags;
} fxl_schema_field;

typedef struct fxl_schema_type {
    fxl_schema_kind kind;
    uint8_t variant;
    uint8_t field_count;
    uint16_t size;
    uint16_t record_offset;
    const fxl_schema_field *fields;
    const struct fxl_schema_type *element;
} fxl_schema_type;

extern const fxl_schema_type fxl_schema_program;
extern const fxl_schema_type fxl_schema_graph;
extern const fxl_schema_type fxl_schema_node;
extern const fxl_schema_type fxl_schema_argument;
extern const fxl_schema_type fxl_schema_arguments;
extern const fxl_schema_type fxl_schema_tensor_meta;

/* The bit of `field` in the `omitted` of a struct's record. */
uint32_t fxl_schema_field_bit(const fxl_schema_type *type, const char *field);

#endif
