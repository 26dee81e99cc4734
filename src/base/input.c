#include "base/input.h"

#include "base/limits.h"

static fxl_status read_memory(void *user, uint64_t offset, void *buffer, size_t length) {
    memcpy(buffer, (const char *)user + offset, length);
    return FXL_OK;
}

fxl_source fxl_memory_source(const void *bytes, size_t size) {
    return (fxl_source){.user = (void *)bytes, .size = size, .read = read_memory};
}

static bool check_range(fxl_task *task, const fxl_input *input, uint64_t offset, uint64_t length) {
    if (offset <= input->size && length <= input->size - offset) return true;
    return fxl_fail(task, FXL_MALFORMED, "truncated: %llu bytes are needed at byte %llu, but there are %llu",
                    (unsigned long long)length, (unsigned long long)offset, (unsigned long long)input->size);
}

bool fxl_input_read(fxl_task *task, const fxl_input *input, uint64_t offset, void *buffer, size_t length) {
    FXL_TRY(check_range(task, input, offset, length));
    if (length == 0) return true;
    offset += input->start;
    fxl_status status = input->source.read(input->source.user, offset, buffer, length);
    if (status == FXL_OK) return true;
    return fxl_fail(task, status == FXL_PENDING ? FXL_PENDING : FXL_IO_FAILED,
                    "cannot read %zu bytes at byte %llu", length, (unsigned long long)offset);
}

char *fxl_document_buffer(fxl_task *task, fxl_arena *arena, uint64_t length) {
    if (length > FXL_MAX_DOCUMENT_BYTES) {
        fxl_set_error(task, FXL_TOO_LARGE, "%llu bytes is past the limit of %u MiB for a graph",
                      (unsigned long long)length, FXL_MAX_DOCUMENT_BYTES >> 20);
        return nullptr;
    }
    char *buffer = fxl_arena_uninitialized(arena, (size_t)length + 1);
    if (buffer) buffer[length] = '\0';
    return buffer;
}

bool fxl_input_load(fxl_task *task, fxl_arena *arena, const fxl_input *input, uint64_t offset,
                    uint64_t length, fxl_text *bytes) {
    char *buffer;
    FXL_TRY(check_range(task, input, offset, length));
    FXL_TRY(buffer = fxl_document_buffer(task, arena, length));
    *bytes = (fxl_text){buffer, (size_t)length};
    return fxl_input_read(task, input, offset, buffer, (size_t)length);
}

void fxl_input_prefetch(const fxl_input *input, uint64_t offset, uint64_t length) {
    if (!input->source.prefetch || offset >= input->size) return;
    if (length > input->size - offset) length = input->size - offset;
    input->source.prefetch(input->source.user, input->start + offset, length);
}
