/* The report "code": the program as Python, and the node that each line shows. */
#include "write/code/code.h"

#include "codec/json_writer.h"
#include "report/report.h"

static void write_indices(fxl_json_writer *json, const fxl_indices *indices) {
    fxl_json_open(json, '[');
    for (uint32_t i = 0; i < indices->count; i++) {
        fxl_json_int(json, indices->items[i] == FXL_NONE ? -1 : (int64_t)indices->items[i]);
    }
    fxl_json_close(json, ']');
}

static bool report_code(fxl_job *job) {
    fxl_out text = fxl_out_to_memory(&job->task.scratch);
    fxl_code_lines lines = {0};
    FXL_TRY(fxl_write_code(job, &text, &lines) && fxl_out_flush(&job->task, &text));
    fxl_json_writer json = {&job->out, false};
    fxl_json_open(&json, '{');
    fxl_json_text(fxl_json_key(&json, "text"), fxl_out_contents(&text));
    write_indices(fxl_json_key(&json, "graphs"), &lines.graphs);
    write_indices(fxl_json_key(&json, "nodes"), &lines.nodes);
    fxl_json_close(&json, '}');
    return true;
}

const fxl_reporter fxl_code_report = {"code", "program", report_code};
