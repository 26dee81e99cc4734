/* Exports: the table of formats, and what comes before any writer. */
#include "api/job.h"
#include "codec/json_writer.h"
#include "pass/edit.h"
#include "write/writer.h"

static const char common_options[] = "program device dropMeta";

/* Puts a changed copy in the place of a model that the job writes. */
static bool apply_edits(fxl_job *job, const fxl_model **model) {
    fxl_task *task = &job->task;
    fxl_device device;
    fxl_model *edited;
    if (!*model || (!fxl_option_text(task, "device") && !fxl_option_text(task, "dropMeta"))) return true;
    FXL_TRY(*model = edited = fxl_job_derive(job, *model));
    FXL_TRY(fxl_device_option(task, edited->strings, &device));
    for (uint32_t i = 0; device.type && i < edited->programs.count; i++) {
        FXL_TRY(fxl_move_to_device(task, edited, &edited->programs.items[i], device));
    }
    return fxl_drop_metadata(task, edited);
}

static bool prepare_export(fxl_job *job, const char *format) {
    fxl_task *task = &job->task;
    const fxl_writer *writer = nullptr;
    for (size_t i = 0; i < fxl_writer_count; i++) {
        if (strcmp(fxl_writers[i]->name, format) == 0) writer = fxl_writers[i];
    }
    if (!writer) return fxl_fail(task, FXL_BAD_REQUEST, "there is no format called '%.80s'", format);
    const fxl_program *first = job->model->programs.count ? job->model->programs.items : nullptr;
    if (first && first->in_torch_order && writer != &fxl_json_format) {
        return fxl_fail(
            task, FXL_REFUSED,
            "PyTorch's canonical form can change what a program computes, so it is written only as JSON");
    }
    if (task->request.attachment &&
        !fxl_text_among(FXL_TEXT("weights"), writer->options ? writer->options : "")) {
        return fxl_fail(task, FXL_BAD_REQUEST, "%s takes no weights", format);
    }
    job->step = writer->first_step;
    return fxl_options_within(task, format, writer->options, common_options) &&
           apply_edits(job, &job->model) && apply_edits(job, &task->request.other);
}

fxl_status fxl_export_begin(const fxl_model *model, const char *format, const fxl_request *request,
                            const fxl_sink *sink, fxl_job **job, fxl_error *error) {
    return fxl_job_begin(prepare_export, model, format, request, sink, job, error);
}

fxl_status fxl_export(const fxl_model *model, const char *format, const fxl_request *request,
                      const fxl_sink *sink, fxl_error *error) {
    fxl_job *job;
    fxl_export_begin(model, format, request, sink, &job, error);
    return fxl_job_complete(job, error);
}

static void write_words(fxl_json_writer *json, const char *words) {
    while (words && *words) {
        size_t length = strcspn(words, " ");
        fxl_json_text(json, (fxl_text){words, length});
        words += length + (words[length] == ' ');
    }
}

fxl_status fxl_formats(const fxl_sink *sink, fxl_error *error) {
    fxl_task task = fxl_task_start(nullptr, error);
    fxl_out out = fxl_out_to_sink(&task.scratch, *sink);
    fxl_json_writer *json = &(fxl_json_writer){&out, false};
    fxl_json_open(json, '[');
    for (size_t i = 0; i < fxl_writer_count; i++) {
        const fxl_writer *writer = fxl_writers[i];
        fxl_json_open(json, '{');
        fxl_json_chars(fxl_json_key(json, "name"), writer->name);
        fxl_json_open(fxl_json_key(json, "extensions"), '[');
        write_words(json, writer->extensions);
        fxl_json_close(json, ']');
        fxl_json_chars(fxl_json_key(json, "mediaType"), writer->media_type);
        fxl_json_chars(fxl_json_key(json, "description"), writer->description);
        fxl_json_open(fxl_json_key(json, "options"), '[');
        write_words(json, writer->options);
        write_words(json, common_options);
        fxl_json_close(json, ']');
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    return fxl_task_finish(&task, fxl_out_flush(&task, &out));
}
