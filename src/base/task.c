#include "base/task.h"

#include <stdarg.h>
#include <stdio.h>

fxl_task fxl_task_start(const fxl_request *request, fxl_error *error) {
    error->status = FXL_OK;
    error->message[0] = '\0';
    return (fxl_task){.error = error, .request = request ? *request : (fxl_request){0}};
}

fxl_status fxl_task_status(fxl_task *task, bool succeeded) {
    if (succeeded) return task->error->status = FXL_OK;
    if (task->error->status == FXL_OK) fxl_set_error(task, FXL_OUT_OF_MEMORY, "out of memory");
    return task->error->status;
}

fxl_status fxl_task_finish(fxl_task *task, bool succeeded) {
    fxl_arena_free(&task->scratch);
    return fxl_task_status(task, succeeded);
}

void fxl_set_error(fxl_task *task, fxl_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(task->error->message, sizeof task->error->message, format, arguments);
    va_end(arguments);
    task->error->status = status;
}

void fxl_prefix_error(fxl_task *task, const char *format, ...) {
    if (task->error->status == FXL_OK) return;
    char place[320];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    fxl_error cause = *task->error;
    /* The cause matters more than its outermost place. */
    if (strlen(place) + strlen(cause.message) + 2 >= sizeof cause.message) return;
    fxl_set_error(task, cause.status, "%s: %s", place, cause.message);
}

bool fxl_recover(fxl_task *task) {
    fxl_status status = task->error->status;
    bool recoverable = status == FXL_UNRECOGNIZED || status == FXL_MALFORMED || status == FXL_UNSOUND ||
                       status == FXL_TOO_LARGE || status == FXL_REFUSED;
    if (recoverable) task->error->status = FXL_OK;
    return recoverable;
}

void fxl_notice(fxl_task *task, const char *format, ...) {
    if (!task->request.notice) return;
    char message[sizeof task->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    task->request.notice(task->request.user, message);
}

const char *fxl_option_at(const fxl_task *task, const char *name, size_t index) {
    for (size_t i = 0; i < task->request.option_count; i++) {
        const fxl_option *option = &task->request.options[i];
        if (strcmp(option->name, name) == 0 && index-- == 0) return option->value;
    }
    return nullptr;
}

bool fxl_option_flag(const fxl_task *task, const char *name) {
    const char *value = fxl_option_text(task, name);
    return value && strcmp(value, "false") != 0;
}

bool fxl_option_int(fxl_task *task, const char *name, int64_t low, int64_t high, int64_t *value) {
    const char *text = fxl_option_text(task, name);
    if (!text || (fxl_text_to_int(fxl_text_of(text), value) && *value >= low && *value <= high)) return true;
    return fxl_fail(task, FXL_BAD_REQUEST, "%s must be a whole number from %lld to %lld, not '%.80s'", name,
                    (long long)low, (long long)high, text);
}

bool fxl_options_within(fxl_task *task, const char *subject, const char *names, const char *more_names) {
    for (size_t i = 0; i < task->request.option_count; i++) {
        fxl_text name = fxl_text_of(task->request.options[i].name);
        if (fxl_text_among(name, names) || fxl_text_among(name, more_names)) continue;
        return fxl_fail(task, FXL_BAD_REQUEST, "the option '%.*s' does not apply to %s", FXL_QUOTE(name),
                        subject);
    }
    return true;
}
