/* The contents of zip entries and gzip files. */
#include <zlib.h>

#include "base/limits.h"
#include "codec/zip.h"

enum { COMPRESSED_CHUNK = 64 << 10, GZIP_WINDOW = MAX_WBITS + 16, LOAD_CHUNK = 1 << 20 };

typedef struct fxl_inflater {
    z_stream zlib;
    bool ended;
    unsigned char chunk[COMPRESSED_CHUNK];
} inflater;

static void *allocate(void *arena, unsigned count, unsigned size) {
    return fxl_arena_zeroed(arena, count, size);
}

static void leave_to_arena(void *, void *) {}

static bool start_inflating(fxl_arena *arena, fxl_zip_stream *stream, int window_bits) {
    FXL_TRY(stream->inflater = fxl_arena_uninitialized(arena, sizeof(inflater)));
    stream->inflater->zlib = (z_stream){.zalloc = allocate, .zfree = leave_to_arena, .opaque = arena};
    stream->inflater->ended = false;
    return inflateInit2(&stream->inflater->zlib, window_bits) == Z_OK;
}

/* Reads the source only while nothing has been produced, so that FXL_PENDING loses nothing. */
static bool inflate_some(fxl_task *task, fxl_zip_stream *stream, void *buffer, size_t capacity,
                         size_t *length) {
    inflater *state = stream->inflater;
    z_stream *zlib = &state->zlib;
    zlib->next_out = buffer;
    zlib->avail_out = (unsigned)(capacity < LOAD_CHUNK ? capacity : LOAD_CHUNK);
    for (*length = 0; *length == 0 && !state->ended; *length = (size_t)(zlib->next_out - (Bytef *)buffer)) {
        uint64_t left = stream->data.size - stream->consumed;
        if (zlib->avail_in == 0 && left > 0) {
            unsigned size = (unsigned)(left < COMPRESSED_CHUNK ? left : COMPRESSED_CHUNK);
            FXL_TRY(fxl_input_read(task, &stream->data, stream->consumed, state->chunk, size));
            stream->consumed += size;
            zlib->next_in = state->chunk;
            zlib->avail_in = size;
        }
        int status = inflate(zlib, Z_NO_FLUSH);
        state->ended = status == Z_STREAM_END;
        if (status == Z_OK || state->ended) continue;
        if (status == Z_MEM_ERROR) return false;
        if (status == Z_BUF_ERROR) return fxl_fail(task, FXL_MALFORMED, "the compressed data is truncated");
        return fxl_fail(task, FXL_MALFORMED, "the compressed data is corrupt (%s)",
                        zlib->msg ? zlib->msg : "zlib");
    }
    return true;
}

bool fxl_zip_stream_reopen(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                           fxl_zip_stream *stream) {
    inflater *used = stream->inflater;
    *stream = (fxl_zip_stream){.entry = entry, .checked = zip->has_crcs, .inflater = used};
    FXL_TRY(fxl_zip_locate(task, zip, entry, &stream->data));
    if (entry->method == FXL_ZIP_STORED) return true;
    if (!used) return start_inflating(arena, stream, -MAX_WBITS);
    used->ended = false;
    used->zlib.avail_in = 0;
    return inflateReset(&used->zlib) == Z_OK;
}

bool fxl_zip_stream_open(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                         fxl_zip_stream *stream) {
    stream->inflater = nullptr;
    return fxl_zip_stream_reopen(task, arena, zip, entry, stream);
}

static bool read_unchecked(fxl_task *task, fxl_zip_stream *stream, void *buffer, size_t *length) {
    if (*length == 0) return true;
    if (stream->entry->method == FXL_ZIP_STORED)
        return fxl_input_read(task, &stream->data, stream->produced, buffer, *length);
    FXL_TRY(inflate_some(task, stream, buffer, *length, length));
    return *length > 0 || fxl_fail(task, FXL_MALFORMED, "shorter than the zip directory says");
}

bool fxl_zip_stream_read(fxl_task *task, fxl_zip_stream *stream, void *buffer, size_t capacity,
                         size_t *length) {
    const fxl_zip_entry *entry = stream->entry;
    uint64_t left = entry->size - stream->produced;
    *length = left < capacity ? (size_t)left : capacity;
    if (!read_unchecked(task, stream, buffer, length))
        return fxl_fail_at(task, "%.*s", FXL_QUOTE(entry->name));
    if (*length) stream->crc = (uint32_t)crc32_z(stream->crc, buffer, *length);
    stream->produced += *length;
    if (stream->produced < entry->size || stream->crc == entry->crc || !stream->checked) return true;
    return fxl_fail(task, FXL_UNSOUND, "%.*s: corrupt: its CRC is %08x, and the zip directory says %08x",
                    FXL_QUOTE(entry->name), stream->crc, entry->crc);
}

static bool check_ratio(fxl_task *task, uint64_t size, uint64_t compressed_size) {
    if (size <= FXL_INFLATE_RATIO_FLOOR || size / FXL_MAX_INFLATE_RATIO <= compressed_size) return true;
    return fxl_fail(task, FXL_TOO_LARGE, "%llu bytes would inflate to %llu, past the limit of %u to 1",
                    (unsigned long long)compressed_size, (unsigned long long)size, FXL_MAX_INFLATE_RATIO);
}

bool fxl_zip_load(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                  fxl_text *bytes) {
    fxl_zip_stream stream;
    bool plausible = check_ratio(task, entry->size, entry->compressed_size);
    char *buffer = plausible ? fxl_document_buffer(task, arena, entry->size) : nullptr;
    if (!buffer) return fxl_fail_at(task, "%.*s", FXL_QUOTE(entry->name));
    fxl_zip_prefetch(zip, entry);
    FXL_TRY(fxl_zip_stream_open(task, &task->scratch, zip, entry, &stream));
    /* In chunks, so that each is still in the cache for its checksum. */
    do {
        size_t length;
        FXL_TRY(fxl_zip_stream_read(task, &stream, buffer + stream.produced, LOAD_CHUNK, &length));
    } while (stream.produced < entry->size);
    *bytes = (fxl_text){buffer, (size_t)entry->size};
    return true;
}

bool fxl_gunzip(fxl_task *task, fxl_arena *arena, const fxl_input *input, fxl_text *bytes) {
    fxl_zip_stream stream = {.data = *input};
    FXL_VEC(char) whole = {0};
    fxl_input_prefetch(input, 0, input->size < FXL_MAX_DOCUMENT_BYTES ? input->size : 0);
    FXL_TRY(start_inflating(&task->scratch, &stream, GZIP_WINDOW));
    /* The file ends with the size of its last member: a guess, which a truncated file gets wrong. */
    uint32_t guess = 0;
    if (input->size >= sizeof guess)
        FXL_TRY(fxl_input_read(task, input, input->size - sizeof guess, &guess, sizeof guess));
    if (guess / FXL_MAX_INFLATE_RATIO > input->size || guess > FXL_MAX_DOCUMENT_BYTES) guess = 0;
    FXL_TRY(FXL_RESERVE(arena, &whole, (size_t)guess + 2));
    for (inflater *state = stream.inflater; !state->ended;) {
        size_t length;
        FXL_TRY(FXL_RESERVE(arena, &whole, 2));
        FXL_TRY(inflate_some(task, &stream, whole.items + whole.count, whole.capacity - whole.count - 1,
                             &length));
        whole.count += (uint32_t)length;
        FXL_TRY(check_ratio(task, whole.count, stream.consumed));
        if (whole.count > FXL_MAX_DOCUMENT_BYTES)
            return fxl_document_buffer(task, arena, whole.count) != nullptr;
        bool more_members = state->ended && (state->zlib.avail_in > 0 || stream.consumed < input->size);
        if (more_members) state->ended = inflateReset(&state->zlib) != Z_OK;
    }
    *bytes = (fxl_text){whole.items, whole.count};
    return true;
}
