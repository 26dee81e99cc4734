#include "api/job.h"

#include <stdlib.h>

#include "report/report.h"

fxl_status fxl_job_begin(bool (*prepare)(fxl_job *job, const char *name), const fxl_model *model,
                         const char *name, const fxl_request *request, const fxl_sink *sink, fxl_job **result,
                         fxl_error *error) {
    fxl_task task = fxl_task_start(request, error);
    fxl_job *job = calloc(1, sizeof *job);
    *result = nullptr;
    if (!job) return fxl_task_finish(&task, false);
    job->task = task;
    job->model = model;
    job->out = fxl_out_to_sink(&job->task.scratch, *sink);
    /* Among the derived models, these two stay alive for as long as the job. */
    bool prepared = FXL_RESERVE(&job->task.scratch, &job->derived, 2);
    if (prepared) job->derived.items[job->derived.count++] = fxl_model_retain(model);
    if (prepared && task.request.other)
        job->derived.items[job->derived.count++] = fxl_model_retain(task.request.other);
    if (prepared && prepare(job, name)) {
        *result = job;
    } else {
        fxl_job_free(job);
    }
    return fxl_task_status(&task, *result != nullptr);
}

fxl_status fxl_job_step(fxl_job *job, bool *finished, fxl_error *error) {
    job->task.error = fxl_task_start(nullptr, error).error;
    bool (*step)(fxl_job *) = job->step;
    job->step = nullptr;
    bool succeeded = !step || (step(job) && fxl_out_flush(&job->task, &job->out));
    if (!succeeded && error->status == FXL_PENDING) job->step = step;
    *finished = succeeded && !job->step;
    return fxl_task_status(&job->task, succeeded);
}

double fxl_job_progress(const fxl_job *job) {
    if (!job->step || job->done > job->total) return 1;
    return job->total ? (double)job->done / (double)job->total : 0;
}

void fxl_job_free(fxl_job *job) {
    if (!job) return;
    for (uint32_t i = 0; i < job->derived.count; i++) fxl_model_free(job->derived.items[i]);
    fxl_arena_free(&job->task.scratch);
    free(job);
}

fxl_status fxl_job_complete(fxl_job *job, fxl_error *error) {
    for (bool finished = !job; !finished && fxl_job_step(job, &finished, error) == FXL_OK;) continue;
    fxl_job_free(job);
    return error->status;
}

static bool prepare_report(fxl_job *job, const char *name) {
    const fxl_reporter *reporter = fxl_find_reporter(name);
    if (!reporter) return fxl_fail(&job->task, FXL_BAD_REQUEST, "there is no report called '%.80s'", name);
    job->step = reporter->first_step;
    return fxl_options_within(&job->task, name, reporter->options, nullptr);
}

fxl_status fxl_report_begin(const fxl_model *model, const char *report, const fxl_request *request,
                            const fxl_sink *sink, fxl_job **job, fxl_error *error) {
    return fxl_job_begin(prepare_report, model, report, request, sink, job, error);
}

fxl_status fxl_report(const fxl_model *model, const char *report, const fxl_request *request,
                      const fxl_sink *sink, fxl_error *error) {
    fxl_job *job;
    fxl_report_begin(model, report, request, sink, &job, error);
    return fxl_job_complete(job, error);
}
