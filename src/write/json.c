/* The format "json": one program, as it came. */
#include "write/export_json.h"
#include "write/writer.h"

static bool write_json(fxl_job *job) {
    const fxl_program *program;
    FXL_TRY(program = fxl_model_chosen_program(&job->task, job->model));
    if (job->model->programs.count > 1 && !fxl_option_text(&job->task, "program")) {
        fxl_notice(&job->task, "the file has %u programs, and JSON holds one: wrote '%s'",
                   job->model->programs.count, fxl_name_chars(program->name));
    }
    if (program->form != FXL_FORM_EXPORT)
        return fxl_fail(&job->task, FXL_REFUSED, "an FX graph is no exported program");
    fxl_write_program_json(&job->out, program);
    return true;
}

const fxl_writer fxl_json_format = {
    "json", "json", "application/json", "The program in the export schema, without weights", "", write_json};
