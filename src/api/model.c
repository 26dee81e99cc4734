/* Making models: from a file, and from another model. */
#include "pass/pass.h"
#include "read/reader.h"

static fxl_status hand_over(fxl_task *task, bool succeeded, fxl_model *model, fxl_model **result) {
    if (!succeeded) fxl_model_free(model);
    *result = succeeded ? model : nullptr;
    return fxl_task_finish(task, succeeded);
}

fxl_status fxl_load(const fxl_source *source, fxl_model **result, fxl_error *error) {
    fxl_task task = fxl_task_start(nullptr, error);
    fxl_model *model = fxl_model_new();
    if (model) model->input = fxl_input_of(*source);
    bool loaded = model && fxl_read_model(&task, model);
    if (loaded) model->source = *source;
    return hand_over(&task, loaded, model, result);
}

static bool transform(fxl_task *task, const fxl_model *parent, const char *name, fxl_model **model) {
    const fxl_pass *pass = fxl_find_pass(name);
    if (!pass) return fxl_fail(task, FXL_BAD_REQUEST, "there is no pass called '%.80s'", name);
    FXL_TRY(fxl_options_within(task, name, pass->options, nullptr));
    FXL_TRY((*model = fxl_model_derive(parent)) && pass->run(task, *model));
    for (uint32_t i = 0; i < (*model)->programs.count; i++)
        FXL_TRY(fxl_program_link(task, &(*model)->programs.items[i]));
    return true;
}

fxl_status fxl_transform(const fxl_model *model, const char *pass, const fxl_request *request,
                         fxl_model **result, fxl_error *error) {
    fxl_task task = fxl_task_start(request, error);
    fxl_model *derived = nullptr;
    bool succeeded = transform(&task, model, pass, &derived);
    return hand_over(&task, succeeded, derived, result);
}

fxl_status fxl_canonicalize(const fxl_model *model, bool match_torch, fxl_model **result, fxl_error *error) {
    fxl_request request = {.options = &(fxl_option){"matchTorch", "true"}, .option_count = match_torch};
    return fxl_transform(model, "canonicalize", &request, result, error);
}
