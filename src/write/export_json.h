/* Programs in the JSON of the export schema, spelled as PyTorch spells it. */
#ifndef FXL_WRITE_EXPORT_JSON_H
#define FXL_WRITE_EXPORT_JSON_H

#include "codec/json_writer.h"
#include "ir/program.h"

/* Takes a linked program in export form, whose arguments all have their schema_case. */
void fxl_write_program_json(fxl_out *out, const fxl_program *program);

void fxl_write_tensor_meta_json(fxl_json_writer *json, const fxl_tensor_meta *tensor);

#endif
