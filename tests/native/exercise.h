/* Everything that can be done with a model, for the damage tests and the fuzzer. */
#ifndef FXL_TESTS_EXERCISE_H
#define FXL_TESTS_EXERCISE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fxlens.h"

typedef enum { EXPORT, EXPORT_AND_READ, REPORT, PASS, VIEW } operation_kind;

typedef struct {
    operation_kind kind;
    const char *name;
    fxl_option options[2];
    bool compares;      /* It takes a second model. */
    const char *format; /* In which a pass's result is written. */
} operation;

static const operation operations[] = {
    {EXPORT_AND_READ, "json"},
    {EXPORT_AND_READ, "json", {{"dropMeta", "stack_trace"}}},
    {EXPORT_AND_READ, "pt2"},
    {EXPORT_AND_READ, "pt2", {{"stripWeights", "true"}}},
    {EXPORT_AND_READ, "pt2", {{"torch", "2.6"}}},
    {EXPORT_AND_READ, "pt2", {{"torch", "2.8"}}},
    {EXPORT, "pt2", {{"device", "cuda"}}},
    {EXPORT_AND_READ, "py"},
    {EXPORT_AND_READ, "graph-pickle"},
    {EXPORT_AND_READ, "gpickle"},
    {EXPORT_AND_READ, "entangle-text"},
    {EXPORT, "svg"},
    {EXPORT, "svg", {{"depth", "all"}, {"direction", "right"}}},
    {EXPORT, "dot", {{"depth", "all"}}},
    {EXPORT, "mermaid"},
    {EXPORT, "node-link"},
    {EXPORT, "graphml"},
    {EXPORT, "csv"},
    {EXPORT, "csv", {{"table", "tensors"}}},
    {EXPORT, "md"},
    {EXPORT, "md", {{"table", "signature"}}},
    {EXPORT, "safetensors"},
    {EXPORT, "npz"},
    {REPORT, "info"},
    {REPORT, "signature"},
    {REPORT, "node", {{"graph", "0"}, {"node", "1"}}},
    {REPORT, "code"},
    {REPORT, "tensors"},
    {REPORT, "tensor", {{"name", "net.0.weight"}, {"summary", "true"}}},
    {REPORT, "hash"},
    {REPORT, "check"},
    {REPORT, "stats"},
    {REPORT, "diff", .compares = true},
    {PASS, "canonicalize", .format = "json"},
    {PASS, "canonicalize", .format = "pt2"},
    {PASS, "canonicalize", .format = "py"},
    {PASS, "canonicalize", {{"matchTorch", "true"}}, .format = "json"},
    {PASS, "collapse-logs", .format = "py"},
    {VIEW, "scene", .compares = true},
    {VIEW, "set", {{"depth", "all"}, {"details", "true"}}},
    {VIEW, "search", {{"query", "op:a /[a-e]+.?$/"}}},
    {VIEW, "describe", {{"item", "1"}}},
    {VIEW, "trace", {{"item", "1"}, {"toward", "both"}}},
    {VIEW, "toggle", {{"item", "1"}, {"deep", "true"}}},
    {VIEW, "colour", {{"by", "flops"}}},
    {VIEW, "changes", .compares = true},
    {VIEW, "isolate", {{"item", "2"}, {"toward", "upstream"}}},
};
enum { OPERATION_COUNT = sizeof operations / sizeof *operations };

/* What is being tried, for the message of a failed check. */
static char attempt[256];

static inline void check(bool holds, const char *step, const char *claim, const fxl_error *error) {
    if (holds) return;
    fprintf(stderr, "%s, %s: %s: %s\n", attempt, step, claim, error->message);
    abort();
}

/* Output goes to a fixed buffer, so that only the library allocates. */
typedef struct {
    unsigned char bytes[8 << 20];
    size_t size;
} capture;

static inline bool capture_write(void *user, const void *bytes, size_t length) {
    capture *output = user;
    if (length > sizeof output->bytes - output->size) return false;
    if (length) memcpy(output->bytes + output->size, bytes, length);
    output->size += length;
    return true;
}

/* As a caller with a slow source does it: a step that waits for bytes is repeated. */
static inline fxl_status run_job(const operation *op, const fxl_model *model, const fxl_request *request,
                                 const fxl_sink *sink, fxl_error *error) {
    fxl_job *job;
    fxl_status status = (op->kind == REPORT ? fxl_report_begin : fxl_export_begin)(model, op->name, request,
                                                                                   sink, &job, error);
    if (status != FXL_OK) return status;
    for (bool finished = false; status == FXL_PENDING || (status == FXL_OK && !finished);) {
        status = fxl_job_step(job, &finished, error);
    }
    fxl_job_free(job);
    return status;
}

static inline fxl_status perform(const operation *op, const fxl_model *model, const fxl_model *other,
                                 const fxl_sink *sink, fxl_error *error) {
    fxl_request request = {op->options, !!op->options[0].name + !!op->options[1].name};
    fxl_request comparison = {.other = op->compares ? other : nullptr};
    fxl_model *result = nullptr;
    fxl_view *view = nullptr;
    fxl_status status;
    switch (op->kind) {
    case PASS:
        do status = fxl_transform(model, op->name, &request, &result, error);
        while (status == FXL_PENDING);
        if (status == FXL_OK)
            status = run_job(&(operation){EXPORT, op->format}, result, nullptr, sink, error);
        fxl_model_free(result);
        return status;
    case VIEW:
        status = fxl_view_open(model, &comparison, &view, error);
        if (status == FXL_OK) status = fxl_view_call(view, op->name, &request, sink, error);
        fxl_view_free(view);
        return status;
    default: return run_job(op, model, op->compares ? &comparison : &request, sink, error);
    }
}

/* Loads `bytes`, and puts the model through one in `step` of the operations; the bytes decide which. `other`
 * may be NULL. Returns whether it loaded. */
static inline bool exercise(const void *bytes, size_t size, const fxl_model *other, size_t step) {
    static capture output;
    fxl_source source = fxl_memory_source(bytes, size);
    fxl_sink sink = {&output, capture_write};
    fxl_model *model;
    fxl_error error = {0};
    if (fxl_load(&source, &model, &error) != FXL_OK) {
        check(error.message[0], "load", "the error has no message", &error);
        check(error.status != FXL_OUT_OF_MEMORY, "load", "a small file exhausts memory", &error);
        return false;
    }
    for (size_t i = crc32_z(0, bytes, size) % step; i < OPERATION_COUNT; i += step) {
        const operation *op = &operations[i];
        output.size = 0;
        error = (fxl_error){0};
        fxl_status status = perform(op, model, other ? other : model, &sink, &error);
        check(status == FXL_OK || error.message[0], op->name, "the error has no message", &error);
        check(status != FXL_OUT_OF_MEMORY, op->name, "a small file exhausts memory", &error);
        if (status != FXL_OK || (op->kind != EXPORT_AND_READ && op->kind != PASS)) continue;
        fxl_source written = fxl_memory_source(output.bytes, output.size);
        fxl_model *again;
        check(fxl_load(&written, &again, &error) == FXL_OK, op->name, "the output does not load", &error);
        fxl_model_free(again);
    }
    fxl_model_free(model);
    return true;
}

static inline size_t little_endian(const unsigned char *bytes, int width) {
    size_t value = 0;
    while (width--) value = value << 8 | bytes[width];
    return value;
}

/* Corrects the checksums of a zip's stored entries, so that damage reaches the parsers behind them. */
static inline void mend_checksums(unsigned char *bytes, size_t size) {
    enum { RECORD = 46, METHOD = 10, CRC = 16, LENGTH = 20, OFFSET = 42 };
    enum { HEADER = 30, HEADER_NAME = 26, HEADER_EXTRA = 28 };
    for (size_t at = 0; at + RECORD <= size; at++) {
        unsigned char *record = bytes + at;
        if (*record != 'P' || memcmp(record, "PK\1\2", 4) != 0 || little_endian(record + METHOD, 2)) continue;
        size_t start = little_endian(record + OFFSET, 4), length = little_endian(record + LENGTH, 4);
        if (start + HEADER > size) continue;
        start += HEADER + little_endian(bytes + start + HEADER_NAME, 2) +
                 little_endian(bytes + start + HEADER_EXTRA, 2);
        if (start + length > size) continue;
        unsigned long crc = crc32(0, bytes + start, (unsigned)length);
        for (int i = 0; i < 4; i++) record[CRC + i] = (unsigned char)(crc >> 8 * i);
    }
}

#endif
