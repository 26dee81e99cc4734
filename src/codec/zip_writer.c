#include "codec/zip_writer.h"

#include <zlib.h>

enum {
    LOCAL_HEADER = 0x04034b50,
    DATA_DESCRIPTOR = 0x08074b50,
    DIRECTORY_HEADER = 0x02014b50,
    ZIP64_END = 0x06064b50,
    ZIP64_END_LOCATOR = 0x07064b50,
    END = 0x06054b50,

    LOCAL_HEADER_SIZE = 30,
    ZIP64_END_SIZE_AFTER_LENGTH = 44,
    FIELD_HEADER_SIZE = 4,
    ZIP64_FIELD = 1,
    PADDING_FIELD = 'F' | 'B' << 8,
    ALIGNMENT = 64,

    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    HAS_DESCRIPTOR = 1 << 3,
    UTF8_NAME = 1 << 11,
    FIRST_OF_JANUARY_1980 = 1 << 5 | 1
};

typedef struct fxl_written_entry {
    fxl_text name;
    uint64_t offset;
    uint64_t size;
    uint32_t crc;
    bool large;
    bool crc_is_known;
} entry;

void fxl_out_little_endian(fxl_out *out, uint64_t value, size_t size) {
    unsigned char bytes[sizeof value];
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(value >> 8 * i);
    fxl_out_bytes(out, bytes, size);
}

static void put(const fxl_zip_writer *zip, uint64_t value, size_t size) {
    fxl_out_little_endian(zip->out, value, size);
}

/* All ones stands for a number that is in a ZIP64 record. */
static void put_saturated(const fxl_zip_writer *zip, uint64_t value, size_t size) {
    put(zip, value >> 8 * size ? UINT64_MAX : value, size);
}

static uint64_t position(const fxl_zip_writer *zip) { return fxl_out_position(zip->out) - zip->start; }

static entry *last_entry(const fxl_zip_writer *zip) { return &zip->entries.items[zip->entries.count - 1]; }

/* A failure of `out` sticks there, and is reported by whoever flushes it. */
static bool write_contents(void *user, const void *bytes, size_t length) {
    fxl_zip_writer *zip = user;
    entry *open = last_entry(zip);
    if (!open->crc_is_known) open->crc = (uint32_t)crc32_z(open->crc, bytes, length);
    open->size += length;
    fxl_out_bytes(zip->out, bytes, length);
    return true;
}

void fxl_zip_writer_start(fxl_task *task, fxl_zip_writer *zip, fxl_out *out) {
    *zip = (fxl_zip_writer){.contents = fxl_out_to_sink(&task->scratch, (fxl_sink){zip, write_contents}),
                            .task = task,
                            .out = out,
                            .start = fxl_out_position(out)};
}

static bool end_entry(fxl_zip_writer *zip) {
    if (!zip->entry_is_open) return true;
    zip->entry_is_open = false;
    FXL_TRY(fxl_out_flush(zip->task, &zip->contents));
    const entry *ended = last_entry(zip);
    if (!ended->large && ended->size >= UINT32_MAX) {
        return fxl_fail(zip->task, FXL_TOO_LARGE, "%.*s would pass 4 GiB", FXL_QUOTE(ended->name));
    }
    put(zip, DATA_DESCRIPTOR, 4);
    put(zip, ended->crc, 4);
    put(zip, ended->size, ended->large ? 8 : 4);
    put(zip, ended->size, ended->large ? 8 : 4);
    return true;
}

/* What the local header and the directory have in common. */
static void put_description(const fxl_zip_writer *zip, const entry *described, size_t extra_length) {
    put(zip, described->large || described->offset >= UINT32_MAX ? ZIP64_VERSION : PLAIN_VERSION, 2);
    put(zip, HAS_DESCRIPTOR | (fxl_text_is_utf8(described->name) ? UTF8_NAME : 0), 2);
    put(zip, 0, 4); /* Stored, at midnight. */
    put(zip, FIRST_OF_JANUARY_1980, 2);
    put(zip, described->crc, 4);
    put(zip, described->large ? UINT32_MAX : described->size, 4);
    put(zip, described->large ? UINT32_MAX : described->size, 4);
    put(zip, described->name.length, 2);
    put(zip, extra_length, 2);
}

static void put_zip64_field(const fxl_zip_writer *zip, const uint64_t *numbers, size_t count) {
    if (!count) return;
    put(zip, ZIP64_FIELD, 2);
    put(zip, count * 8, 2);
    for (size_t i = 0; i < count; i++) put(zip, numbers[i], 8);
}

static size_t zip64_field_size(size_t count) { return count ? FIELD_HEADER_SIZE + count * 8 : 0; }

static void put_local_header(const fxl_zip_writer *zip, const entry *opened) {
    size_t size_count = opened->large ? 2 : 0;
    size_t unpadded = zip64_field_size(size_count) + FIELD_HEADER_SIZE;
    size_t padding = (0 - (opened->offset + LOCAL_HEADER_SIZE + opened->name.length + unpadded)) % ALIGNMENT;
    put(zip, LOCAL_HEADER, 4);
    put_description(zip, opened, unpadded + padding);
    fxl_out_text(zip->out, opened->name);
    put_zip64_field(zip, (const uint64_t[]){0, 0}, size_count);
    put(zip, PADDING_FIELD, 2);
    put(zip, padding, 2);
    while (padding--) fxl_out_char(zip->out, 'Z');
}

bool fxl_zip_writer_add(fxl_zip_writer *zip, fxl_text root, fxl_text name, uint64_t size) {
    fxl_arena *arena = &zip->task->scratch;
    char *joined;
    fxl_text_slot *slot;
    FXL_TRY(end_entry(zip));
    FXL_TRY(joined = fxl_arena_uninitialized(arena, root.length + name.length));
    if (root.length) memcpy(joined, root.data, root.length);
    if (name.length) memcpy(joined + root.length, name.data, name.length);
    fxl_text path = {joined, root.length + name.length};
    if (path.length > UINT16_MAX) {
        return fxl_fail(zip->task, FXL_REFUSED, "the name %.*s... is too long for a zip", FXL_QUOTE(path));
    }
    FXL_TRY(slot = fxl_text_map_at(arena, &zip->names, path));
    if (slot->value)
        return fxl_fail(zip->task, FXL_REFUSED, "two entries would be named %.*s", FXL_QUOTE(path));
    slot->value = joined;
    FXL_TRY(FXL_PUSH(arena, &zip->entries,
                     (entry){.name = path, .offset = position(zip), .large = size >= UINT32_MAX / 2}));
    put_local_header(zip, last_entry(zip));
    zip->entry_is_open = true;
    return true;
}

void fxl_zip_writer_assume_crc(fxl_zip_writer *zip, uint32_t crc) {
    last_entry(zip)->crc = crc;
    last_entry(zip)->crc_is_known = true;
}

static void put_directory_header(const fxl_zip_writer *zip, const entry *listed) {
    const uint64_t numbers[] = {listed->size, listed->size, listed->offset};
    size_t first = listed->large ? 0 : 2, end = listed->offset >= UINT32_MAX ? 3 : 2;
    put(zip, DIRECTORY_HEADER, 4);
    put(zip, ZIP64_VERSION, 2);
    put_description(zip, listed, zip64_field_size(end - first));
    put(zip, 0, 6); /* No comment, the first disk, no internal attributes. */
    put(zip, 0, 4);
    put_saturated(zip, listed->offset, 4);
    fxl_out_text(zip->out, listed->name);
    put_zip64_field(zip, numbers + first, end - first);
}

bool fxl_zip_writer_finish(fxl_zip_writer *zip) {
    FXL_TRY(end_entry(zip));
    uint32_t count = zip->entries.count;
    uint64_t directory = position(zip);
    for (uint32_t i = 0; i < count; i++) put_directory_header(zip, &zip->entries.items[i]);
    uint64_t end = position(zip);
    if (count >= UINT16_MAX || end >= UINT32_MAX) {
        put(zip, ZIP64_END, 4);
        put(zip, ZIP64_END_SIZE_AFTER_LENGTH, 8);
        put(zip, ZIP64_VERSION, 2);
        put(zip, ZIP64_VERSION, 2);
        put(zip, 0, 8); /* Disk numbers. */
        put(zip, count, 8);
        put(zip, count, 8);
        put(zip, end - directory, 8);
        put(zip, directory, 8);
        put(zip, ZIP64_END_LOCATOR, 4);
        put(zip, 0, 4);
        put(zip, end, 8);
        put(zip, 1, 4); /* Disks in all. */
    }
    put(zip, END, 4);
    put(zip, 0, 4);
    put_saturated(zip, count, 2);
    put_saturated(zip, count, 2);
    put_saturated(zip, end - directory, 4);
    put_saturated(zip, directory, 4);
    put(zip, 0, 2); /* No comment. */
    return true;
}
