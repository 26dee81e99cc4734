/* The format "json": one program as it came, or as the release that the option "torch" names spells it. */
#include "pass/forms.h"
#include "pass/upgrade.h"
#include "write/export_json.h"
#include "write/writer.h"

static bool respell(fxl_job *job, const fxl_program **program) {
    fxl_task *task = &job->task;
    fxl_model *model;
    int release;
    FXL_TRY(fxl_release_option(task, &release) && (model = fxl_job_derive(job, job->model)));
    fxl_program *copy = &model->programs.items[*program - job->model->programs.items];
    *program = copy;
    if (!fxl_option_text(task, "torch")) return fxl_to_export_form(task, model, copy, FXL_STRICT);
    return fxl_upgrade_for_writing(task, model, copy) && fxl_adapt_to_release(task, model, copy, release);
}

static bool write_json(fxl_job *job) {
    const fxl_program *program;
    FXL_TRY(program = fxl_model_chosen_program(&job->task, job->model));
    fxl_notice_first_program(&job->task, job->model);
    if (program->form != FXL_FORM_EXPORT || fxl_option_text(&job->task, "torch"))
        FXL_TRY(respell(job, &program));
    fxl_write_program_json(&job->out, program);
    return true;
}

const fxl_writer fxl_json_format = {
    "json",  "json",    "application/json", "The program in the export schema, without weights",
    "torch", write_json};
