/* The inside of read/export_json.h: export_decoder.c follows the schema's types, export_arguments.c reads
 * those that are arguments, and export_json.c those that are graphs. */
#ifndef FXL_READ_EXPORT_DECODER_H
#define FXL_READ_EXPORT_DECODER_H

#include "ir/export_schema.h"
#include "read/export_json.h"

typedef struct fxl_hidden_binding {
    fxl_name name;
    fxl_binding binding;
} fxl_hidden_binding;

/* A graph while its fields arrive, in any order. */
typedef struct fxl_graph_draft {
    fxl_graph graph;
    uint32_t number; /* In the bindings. */
    fxl_args inputs;
    fxl_args outputs;
    fxl_nodes calls;
    FXL_VEC(fxl_hidden_binding) hidden; /* Those of outer graphs, which hold again after this one. */
    bool has_unknown_cases;
} fxl_graph_draft;

typedef struct fxl_export_decoder {
    fxl_task *task;
    fxl_arena *arena;
    fxl_strings *strings;
    fxl_program *program;
    fxl_bindings *bindings;
    fxl_graph_draft *draft; /* The root's, outside any graph: signatures name its values. */
    fxl_text_map formulas;
    fxl_text_map constants;                        /* From the text of a named argument to the fxl_arg. */
    fxl_text_map shared[FXL_VALUE_CUSTOM_OBJ + 1]; /* For each table of values, from text to what it meant. */
} fxl_export_decoder;

bool fxl_decode(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json, void *target);
bool fxl_decode_argument(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                         fxl_arg *arg);
bool fxl_decode_graph_part(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                           void *target);
bool fxl_decode_list(fxl_export_decoder *decoder, fxl_arena *arena, const fxl_schema_type *type,
                     fxl_json json, void *vec);
bool fxl_decode_number(fxl_export_decoder *decoder, fxl_number_kind expected, fxl_json json,
                       fxl_number *number);

bool fxl_decode_repeating(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                          fxl_args *args);

/* Reads the one member of a union into `target`. `*chosen` is its place among the type's fields; for a case
 * that is not among them it is FXL_NONE, and `*unknown` is the union's JSON. */
bool fxl_decode_union(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json, void *target,
                      uint32_t *chosen, fxl_name *unknown);

/* Makes `arg` the unknown case whose JSON is given. */
bool fxl_decode_unknown_case(fxl_export_decoder *decoder, fxl_name json, fxl_arg *arg);

/* The index of the value with that name in the current graph, which is added when it is new. */
bool fxl_decode_value_name(fxl_export_decoder *decoder, fxl_name name, uint32_t *value);

#endif
