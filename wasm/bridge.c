/* Everything that the WebAssembly module imports and exports. wasm/core.js is the other side.
 * Sources and channels are numbers that JavaScript chose; sizes and offsets cross as doubles. */
#include <stdlib.h>
#include <string.h>

#include "fxlens.h"

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))

IMPORT(read) fxl_status host_read(void *source, double offset, void *buffer, size_t length);
IMPORT(prefetch) void host_prefetch(void *source, double offset, double length);
IMPORT(close) void host_close(void *source);
IMPORT(write) bool host_write(void *channel, const void *bytes, size_t length);
IMPORT(expect) void host_expect(void *channel, size_t length);
IMPORT(notice) void host_notice(void *channel, const char *message);

#ifdef FXL_READ_ONLY
IMPORT(parse_float) double host_parse_float(const char *text, size_t length);

/* The host rounds as correctly as libc, whose code is 6 KB of an embed. This core reads only JSON's numbers.
 */
double strtod(const char *text, char **end) {
    size_t length = strspn(text, "+-.0123456789eE"
                                 "Infinity"
                                 "NaN");
    if (end) *end = (char *)text + length;
    return host_parse_float(text, length);
}
#endif

/* Of the last call. A function that makes something returns NULL when it fails. */
static fxl_error error;

/* A request together with all that it points to. It is its own channel. */
typedef struct call {
    fxl_request request;
    fxl_sink sink;
    fxl_source attachment;
    const char *name;
    fxl_option options[];
} call;

static fxl_status read_source(void *source, uint64_t offset, void *buffer, size_t length) {
    return host_read(source, (double)offset, buffer, length);
}

static void prefetch_source(void *source, uint64_t offset, uint64_t length) {
    host_prefetch(source, (double)offset, (double)length);
}

static fxl_source host_source(void *source, double size) {
    return (fxl_source){source, (uint64_t)size, read_source, prefetch_source, host_close};
}

static const char *take_string(const char **strings) {
    const char *taken = *strings;
    *strings += strlen(taken) + 1;
    return taken;
}

/* `strings` holds the operation's name, and then each option's name and value, each with a NUL after it. */
EXPORT(call_new)
call *call_new(const char *strings, size_t option_count, const fxl_model *other, void *attachment,
               double attachment_size) {
    call *made = malloc(sizeof *made + option_count * sizeof(fxl_option));
    if (!made) return nullptr;
    made->request = (fxl_request){
        made->options, option_count, other, attachment ? &made->attachment : nullptr, host_notice, made};
    made->sink = (fxl_sink){made, host_write, host_expect};
    made->attachment = host_source(attachment, attachment_size);
    made->name = take_string(&strings);
    for (size_t i = 0; i < option_count; i++) {
        made->options[i].name = take_string(&strings);
        made->options[i].value = take_string(&strings);
    }
    return made;
}

EXPORT(allocate) void *allocate(size_t size) { return malloc(size); }

EXPORT(release) void release(void *pointer) { free(pointer); }

EXPORT(status) fxl_status status(void) { return error.status; }

EXPORT(message) const char *message(void) { return error.message; }

EXPORT(load) fxl_model *load(void *source, double size) {
    fxl_source input = host_source(source, size);
    fxl_model *model;
    fxl_load(&input, &model, &error);
    return model;
}

EXPORT(model_free) void model_free(fxl_model *model) { fxl_model_free(model); }

EXPORT(report) void report(const fxl_model *model, const call *with) {
    fxl_report(model, with->name, &with->request, &with->sink, &error);
}

EXPORT(report_begin) fxl_job *report_begin(const fxl_model *model, const call *with) {
    fxl_job *job;
    fxl_report_begin(model, with->name, &with->request, &with->sink, &job, &error);
    return job;
}

EXPORT(job_step) bool job_step(fxl_job *job) {
    bool finished;
    fxl_job_step(job, &finished, &error);
    return finished;
}

EXPORT(job_progress) double job_progress(const fxl_job *job) { return fxl_job_progress(job); }

EXPORT(job_free) void job_free(fxl_job *job) { fxl_job_free(job); }

EXPORT(view_open) fxl_view *view_open(const fxl_model *model, const call *with) {
    fxl_view *view = nullptr;
    fxl_view_open(model, &with->request, &view, &error);
    return view;
}

EXPORT(view_call) void view_call(fxl_view *view, const call *with) {
    fxl_view_call(view, with->name, &with->request, &with->sink, &error);
}

EXPORT(view_free) void view_free(fxl_view *view) { fxl_view_free(view); }

/* What is not exported is not linked: a read-only core has no passes and no writers. */
#ifndef FXL_READ_ONLY
EXPORT(transform) fxl_model *transform(const fxl_model *model, const call *with) {
    fxl_model *result;
    fxl_transform(model, with->name, &with->request, &result, &error);
    return result;
}

EXPORT(formats) void formats(const call *with) { fxl_formats(&with->sink, &error); }

EXPORT(export_begin) fxl_job *export_begin(const fxl_model *model, const call *with) {
    fxl_job *job;
    fxl_export_begin(model, with->name, &with->request, &with->sink, &job, &error);
    return job;
}
#endif
