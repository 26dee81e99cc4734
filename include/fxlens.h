/* fxlens: open, canonicalize, compare, draw and convert PyTorch graph files.
 *
 * A function that can fail returns its status and describes the failure in `error`. On failure nothing is
 * left to free. A model and everything made from it belong to one thread at a time. Numbers are read and
 * written in the "C" locale. docs/c-api.md lists the passes, reports and options. */
#ifndef FXLENS_H
#define FXLENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fxl_status {
    FXL_OK,
    FXL_PENDING,      /* A source does not have some bytes yet. Fetch them and repeat the call. */
    FXL_UNRECOGNIZED, /* Not a kind of file that fxlens reads. */
    FXL_MALFORMED,    /* Truncated, or against the syntax or the schema of its format. */
    FXL_UNSOUND,      /* Well formed but inconsistent: a bad checksum, a dangling name, a cycle. */
    FXL_TOO_LARGE,    /* Past one of the stated limits. */
    FXL_REFUSED,      /* The result would lose or change something. */
    FXL_BAD_REQUEST,  /* An unknown format, option or option value. */
    FXL_IO_FAILED,    /* The source or the sink failed. */
    FXL_OUT_OF_MEMORY
} fxl_status;

typedef struct fxl_error {
    fxl_status status;
    char message[1024]; /* UTF-8: the place and the cause. It may quote text from the file. */
} fxl_error;

/* Random-access input. */
typedef struct fxl_source {
    void *user;
    uint64_t size;
    /* Fills all of `buffer`: FXL_OK, FXL_PENDING or FXL_IO_FAILED. The range always lies within `size`. */
    fxl_status (*read)(void *user, uint64_t offset, void *buffer, size_t length);
    /* Optional. Announces a range that is about to be read, so that a slow source can fetch in batches. */
    void (*prefetch)(void *user, uint64_t offset, uint64_t length);
    /* Optional. Called when the last model that came from this source is freed. */
    void (*close)(void *user);
} fxl_source;

/* A source over `bytes`, which must outlive every model loaded from it. */
fxl_source fxl_memory_source(const void *bytes, size_t size);

/* Streaming output. `write` returns false to stop the work with FXL_IO_FAILED. */
typedef struct fxl_sink {
    void *user;
    bool (*write)(void *user, const void *bytes, size_t length);
    /* May be NULL. Where the length of the whole output is known, as a scene's is, this is told first. */
    void (*expect)(void *user, size_t length);
} fxl_sink;

/* The graphs of one file. Immutable. */
typedef struct fxl_model fxl_model;

/* A flag has the value "true" or "false". A list repeats its name. */
typedef struct fxl_option {
    const char *name;
    const char *value;
} fxl_option;

/* What an operation takes besides its model. Every member may be zero, and so may a pointer to a request.
 * What it points to is borrowed until the call returns or, for a job, until the job is freed. */
typedef struct fxl_request {
    const fxl_option *options;
    size_t option_count;
    const fxl_model *other;       /* The second model of a comparison. */
    const fxl_source *attachment; /* A file that is no graph, such as weights to put back. */
    void (*notice)(void *user, const char *message); /* Told what the operation mended or left out. */
    void *user;
} fxl_request;

/* Reads the graphs of a file of any known format, and none of its weights. On success the model keeps a copy
 * of `source` and closes it in the end; the caller frees the model. On failure the source is not closed. */
fxl_status fxl_load(const fxl_source *source, fxl_model **model, fxl_error *error);

/* Accepts NULL. Models, jobs and views made from `model` stay valid. */
void fxl_model_free(fxl_model *model);

/* Makes a new model with the pass called `pass`. The caller frees it. */
fxl_status fxl_transform(const fxl_model *model, const char *pass, const fxl_request *request,
                         fxl_model **result, fxl_error *error);

/* The pass "canonicalize". With `match_torch` the result has PyTorch's form, and exports only as JSON. */
fxl_status fxl_canonicalize(const fxl_model *model, bool match_torch, fxl_model **result, fxl_error *error);

/* Writes `model` in a format that fxl_formats lists. */
fxl_status fxl_export(const fxl_model *model, const char *format, const fxl_request *request,
                      const fxl_sink *sink, fxl_error *error);

/* Writes the report called `report`, such as "info", as JSON. */
fxl_status fxl_report(const fxl_model *model, const char *report, const fxl_request *request,
                      const fxl_sink *sink, fxl_error *error);

/* Writes the table of output formats as JSON. */
fxl_status fxl_formats(const fxl_sink *sink, fxl_error *error);

/* An export or a report taken in steps, for sources that answer FXL_PENDING, progress and cancelling. */
typedef struct fxl_job fxl_job;

/* The caller frees the job, finished or not. */
fxl_status fxl_export_begin(const fxl_model *model, const char *format, const fxl_request *request,
                            const fxl_sink *sink, fxl_job **job, fxl_error *error);
fxl_status fxl_report_begin(const fxl_model *model, const char *report, const fxl_request *request,
                            const fxl_sink *sink, fxl_job **job, fxl_error *error);

/* Does a bounded amount of reading. Repeat it after FXL_PENDING; after any other failure, free the job. */
fxl_status fxl_job_step(fxl_job *job, bool *finished, fxl_error *error);

/* From 0 to 1. */
double fxl_job_progress(const fxl_job *job);

/* Accepts NULL. */
void fxl_job_free(fxl_job *job);

/* A picture of one program that remembers which groups are open. */
typedef struct fxl_view fxl_view;

/* The caller frees the view. */
fxl_status fxl_view_open(const fxl_model *model, const fxl_request *request, fxl_view **view,
                         fxl_error *error);

/* Runs a command that changes or queries the view, and writes its answer. */
fxl_status fxl_view_call(fxl_view *view, const char *command, const fxl_request *request,
                         const fxl_sink *sink, fxl_error *error);

/* Accepts NULL. */
void fxl_view_free(fxl_view *view);

#ifdef __cplusplus
}
#endif

#endif
