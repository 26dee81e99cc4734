/* What several reports say in the same way. */
#ifndef FXL_REPORT_DESCRIBE_H
#define FXL_REPORT_DESCRIBE_H

#include "codec/json_writer.h"
#include "ir/print.h"
#include "report/report.h"

typedef struct fxl_describer {
    fxl_json_writer json;
    fxl_out printed; /* Print into it, then call fxl_describe_printed. */
} fxl_describer;

static inline fxl_describer fxl_describer_for(fxl_job *job) {
    return (fxl_describer){{&job->out, false}, fxl_out_to_memory(&job->task.scratch)};
}

static inline void fxl_describe_printed(fxl_describer *to, const char *key) {
    fxl_json_printed(fxl_json_key(&to->json, key), &to->printed);
}

/* Members of an open object: `name`, `type` (`f32[2, s0]`) and, for a tensor, `dtype`, `sizes`, `strides`,
 * `storage_offset`, `device`, `layout` and `requires_grad`, as far as the file has them. A size is a number,
 * or a string when it is symbolic. */
void fxl_describe_value(fxl_describer *to, const fxl_value *value);

/* Members of an open object: `inputs`, `outputs`, `call`, `ranges` and `guards`. Weights are left out of the
 * inputs unless `with_weights`. */
bool fxl_describe_signature(fxl_task *task, fxl_describer *to, const fxl_program *program, bool with_weights);

#endif
