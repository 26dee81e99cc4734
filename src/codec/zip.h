/* Reading zip archives: stored and deflated entries, ZIP64, and gzip. */
#ifndef FXL_CODEC_ZIP_H
#define FXL_CODEC_ZIP_H

#include "base/input.h"
#include "base/map.h"

enum { FXL_ZIP_STORED = 0, FXL_ZIP_DEFLATED = 8 };

typedef struct fxl_zip_entry {
    fxl_text name; /* With forward slashes. Any bytes: it is no path to trust. */
    uint64_t size;
    uint64_t compressed_size;
    uint64_t header_offset;
    uint64_t end_offset; /* Where the next entry or the directory starts. */
    uint32_t crc;
    uint16_t method;
    bool encrypted;
} fxl_zip_entry;

typedef struct fxl_zip {
    fxl_input input;
    FXL_VEC(fxl_zip_entry) entries; /* In the directory's order, without folders. */
    fxl_text_map by_name;
    bool has_crcs; /* torch.save can be told to leave them all zero. */
} fxl_zip;

/* Reads the directory into `arena`. Entries that overlap or share a name are an error. */
bool fxl_zip_open(fxl_task *task, fxl_arena *arena, const fxl_input *input, fxl_zip *zip);

/* The entry whose name is `root` and then the formatted text, or NULL. */
FXL_PRINTF(3) const fxl_zip_entry *fxl_zip_find(const fxl_zip *zip, fxl_text root, const char *format, ...);

void fxl_zip_prefetch(const fxl_zip *zip, const fxl_zip_entry *entry);

/* The entry's bytes as the archive holds them, unchecked: a stored entry can be read at random. */
bool fxl_zip_locate(fxl_task *task, const fxl_zip *zip, const fxl_zip_entry *entry, fxl_input *data);

/* A whole entry, checked against its CRC, with a NUL after it. */
bool fxl_zip_load(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                  fxl_text *bytes);

/* An entry read from start to end. All of its memory is in the arena, so it needs no closing. */
typedef struct fxl_zip_stream {
    const fxl_zip_entry *entry;
    fxl_input data;
    uint64_t consumed;
    uint64_t produced;
    uint32_t crc;
    bool checked;
    struct fxl_inflater *inflater;
} fxl_zip_stream;

bool fxl_zip_stream_open(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                         fxl_zip_stream *stream);

/* The same for a stream that is zero or has been used, whose memory it takes over. */
bool fxl_zip_stream_reopen(fxl_task *task, fxl_arena *arena, const fxl_zip *zip, const fxl_zip_entry *entry,
                           fxl_zip_stream *stream);

/* Gives up to `capacity` more bytes; `*length` is 0 only at the end. The read that reaches the entry's size
 * checks the CRC. After FXL_PENDING nothing was consumed. */
bool fxl_zip_stream_read(fxl_task *task, fxl_zip_stream *stream, void *buffer, size_t capacity,
                         size_t *length);

/* The contents of a gzip file, with a NUL after them. */
bool fxl_gunzip(fxl_task *task, fxl_arena *arena, const fxl_input *input, fxl_text *bytes);

#endif
