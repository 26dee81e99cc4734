/* Programs in the JSON of the export schema. */
#ifndef FXL_READ_EXPORT_JSON_H
#define FXL_READ_EXPORT_JSON_H

#include "codec/json.h"
#include "ir/model.h"

/* Adds the program to the model, unlinked. `text` has a NUL after it, and is not kept. */
bool fxl_read_program_json(fxl_task *task, fxl_model *model, fxl_text name, fxl_text text);

/* A TensorMeta within another document. The result is in `arena`, and its strings in the reader's pool. */
bool fxl_read_tensor_meta_json(fxl_json value, fxl_arena *arena, fxl_tensor_meta *tensor);

#endif
