/* Programs in the JSON of the export schema. */
#ifndef FXL_READ_EXPORT_JSON_H
#define FXL_READ_EXPORT_JSON_H

#include "codec/json.h"
#include "ir/model.h"

/* The value that a name stands for, in the latest graph that has used it. */
typedef struct fxl_binding {
    uint32_t graph; /* From one. */
    uint32_t value;
} fxl_binding;

/* It is as long as the model's pool of strings, so the programs of a file share one. Zero is an empty one. */
typedef struct fxl_bindings {
    FXL_VEC(fxl_binding) by_name;
    uint32_t graph_count;
} fxl_bindings;

/* Adds the program to the model, unlinked. `text` has a NUL after it, and is not kept. */
bool fxl_read_program_json(fxl_task *task, fxl_model *model, fxl_bindings *bindings, fxl_text name,
                           fxl_text text);

/* A TensorMeta within another document, in scratch memory. Those with the same text share one through
 * `known`. */
bool fxl_read_tensor_meta_json(fxl_json value, fxl_text_map *known, const fxl_tensor_meta **tensor);

#endif
