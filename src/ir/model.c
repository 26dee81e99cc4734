#include "ir/model.h"

#include <stdlib.h>

#include "ir/job.h"

fxl_model *fxl_model_new(void) {
    fxl_model *model = calloc(1, sizeof *model);
    if (!model) return nullptr;
    model->references = 1;
    model->strings = FXL_NEW(&model->arena, fxl_strings, 1);
    if (model->strings) return model;
    free(model);
    return nullptr;
}

fxl_model *fxl_model_retain(const fxl_model *model) {
    fxl_model *counted = (fxl_model *)model;
    counted->references++;
    return counted;
}

fxl_model *fxl_model_derive(const fxl_model *parent) {
    fxl_model *model = malloc(sizeof *model);
    if (!model) return nullptr;
    *model = *parent;
    model->arena = (fxl_arena){0};
    model->parent = fxl_model_retain(parent);
    model->references = 1;
    bool copied = FXL_UNSHARE(&model->arena, &model->programs);
    for (uint32_t i = 0; copied && i < model->programs.count; i++) {
        copied = fxl_program_unshare(&model->arena, &model->programs.items[i]);
    }
    if (copied) return model;
    fxl_model_free(model);
    return nullptr;
}

void fxl_model_free(fxl_model *model) {
    while (model && --model->references == 0) {
        fxl_model *parent = model->parent;
        if (!parent) {
            fxl_arena_free(&model->strings->arena);
            if (model->source.close) model->source.close(model->source.user);
        }
        fxl_arena_free(&model->arena);
        free(model);
        model = parent;
    }
}

void fxl_notice_first_program(fxl_task *task, const fxl_model *model) {
    if (model->programs.count < 2 || fxl_option_text(task, "program")) return;
    fxl_notice(task,
               "the file has %u programs, and this format holds one: wrote '%.200s'; --program picks another",
               model->programs.count, fxl_name_chars(model->programs.items->name));
}

fxl_program *fxl_model_chosen_program(fxl_task *task, const fxl_model *model) {
    const char *wanted = fxl_option_text(task, "program");
    fxl_out names = fxl_out_to_memory(&task->scratch);
    for (uint32_t i = 0; i < model->programs.count; i++) {
        fxl_program *program = &model->programs.items[i];
        if (!wanted || fxl_name_is(program->name, wanted)) return program;
        fxl_out_format(&names, "%s'%s'", i ? ", " : "", fxl_name_chars(program->name));
    }
    if (model->programs.count == 0) {
        fxl_set_error(task, FXL_REFUSED, "this %s holds no graph", model->description);
    } else {
        fxl_set_error(task, FXL_BAD_REQUEST, "no program is called '%.200s'; the file has %.*s", wanted,
                      FXL_QUOTE(fxl_out_contents(&names)));
    }
    return nullptr;
}

fxl_model *fxl_job_derive(fxl_job *job, const fxl_model *parent) {
    if (!FXL_RESERVE(&job->task.scratch, &job->derived, 1)) return nullptr;
    return job->derived.items[job->derived.count++] = fxl_model_derive(parent);
}
