/* The directory of a zip archive. zip_stream.c reads the entries. */
#include "codec/zip.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/sort.h"

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    DIRECTORY_ENTRY_SIZE = 46,
    LOCAL_HEADER_SIZE = 30,
    LONGEST_COMMENT = 0xffff,
    ZIP64_FIELD = 1
};

#define MALFORMED(task, ...) fxl_fail(task, FXL_MALFORMED, __VA_ARGS__)

static uint64_t little_endian(const char *bytes, int size) {
    uint64_t value = 0;
    while (size-- > 0) value = value << 8 | (unsigned char)bytes[size];
    return value;
}

static bool has_signature(const char *bytes, const char *signature) {
    return memcmp(bytes, signature, 4) == 0;
}

typedef struct directory {
    uint64_t count, size, offset;
} directory;

static bool find_directory(fxl_task *task, const fxl_input *input, directory *found) {
    uint64_t longest = LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT;
    uint64_t tail_size = input->size < longest ? input->size : longest;
    fxl_text tail;
    FXL_TRY(fxl_input_load(task, &task->scratch, input, input->size - tail_size, tail_size, &tail));
    for (size_t stop = tail.length; stop >= END_SIZE; stop--) {
        const char *end = tail.data + stop - END_SIZE;
        if (!has_signature(end, "PK\5\6")) continue;
        *found =
            (directory){little_endian(end + 10, 2), little_endian(end + 12, 4), little_endian(end + 16, 4)};
        if (end - tail.data >= LOCATOR_SIZE && has_signature(end - LOCATOR_SIZE, "PK\6\7")) {
            char end64[END64_SIZE];
            uint64_t offset = little_endian(end - LOCATOR_SIZE + 8, 8);
            if (input->size < END64_SIZE || offset > input->size - END64_SIZE) break;
            FXL_TRY(fxl_input_read(task, input, offset, end64, sizeof end64));
            if (!has_signature(end64, "PK\6\6")) break;
            *found = (directory){little_endian(end64 + 32, 8), little_endian(end64 + 40, 8),
                                 little_endian(end64 + 48, 8)};
            if (found->offset + found->size != offset) break;
            return true;
        }
        /* A truncated archive can end with the directory of a zip that is stored in it. */
        if (found->offset + found->size != input->size - tail_size + stop - END_SIZE) break;
        return true;
    }
    return MALFORMED(task, "a zip archive that is truncated or damaged: it does not end with its directory");
}

static bool widen_to_zip64(fxl_text extra, fxl_zip_entry *entry) {
    uint64_t *fields[] = {&entry->size, &entry->compressed_size, &entry->header_offset};
    while (extra.length >= 4) {
        size_t length = 4 + (size_t)little_endian(extra.data + 2, 2);
        if (length > extra.length) break;
        for (size_t i = 0, at = 4; little_endian(extra.data, 2) == ZIP64_FIELD && i < FXL_COUNT_OF(fields);
             i++) {
            if (*fields[i] != UINT32_MAX) continue;
            FXL_TRY(at + 8 <= length);
            *fields[i] = little_endian(extra.data + at, 8);
            at += 8;
        }
        extra = fxl_text_from(extra, length);
    }
    return true;
}

static bool parse_entry(fxl_text *rest, fxl_zip_entry *entry) {
    const char *header = rest->data;
    FXL_TRY(rest->length >= DIRECTORY_ENTRY_SIZE && has_signature(header, "PK\1\2"));
    size_t name_end = DIRECTORY_ENTRY_SIZE + (size_t)little_endian(header + 28, 2);
    size_t extra_end = name_end + (size_t)little_endian(header + 30, 2);
    size_t end = extra_end + (size_t)little_endian(header + 32, 2);
    FXL_TRY(end <= rest->length);
    *entry = (fxl_zip_entry){.name = fxl_text_slice(*rest, DIRECTORY_ENTRY_SIZE, name_end),
                             .encrypted = header[8] & 1,
                             .method = (uint16_t)little_endian(header + 10, 2),
                             .crc = (uint32_t)little_endian(header + 16, 4),
                             .compressed_size = little_endian(header + 20, 4),
                             .size = little_endian(header + 24, 4),
                             .header_offset = little_endian(header + 42, 4)};
    /* Some Windows tools separate folders with backslashes. */
    for (char *c = (char *)entry->name.data; c < header + name_end; c++) *c = (char)(*c == '\\' ? '/' : *c);
    FXL_TRY(widen_to_zip64(fxl_text_slice(*rest, name_end, extra_end), entry));
    *rest = fxl_text_from(*rest, end);
    return true;
}

static int order_by_offset(const void *a, const void *b, const void *context) {
    const fxl_zip_entry *entries = context;
    return FXL_ORDER(entries[*(const uint32_t *)a].header_offset,
                     entries[*(const uint32_t *)b].header_offset);
}

static bool bound_entries(fxl_task *task, fxl_zip *zip, uint64_t end) {
    uint32_t *order;
    FXL_TRY(order = FXL_NEW(&task->scratch, uint32_t, zip->entries.count));
    for (uint32_t i = 0; i < zip->entries.count; i++) order[i] = i;
    FXL_TRY(fxl_sort(&task->scratch, order, zip->entries.count, sizeof *order, order_by_offset,
                     zip->entries.items));
    for (uint32_t i = zip->entries.count; i-- > 0;) {
        fxl_zip_entry *entry = &zip->entries.items[order[i]];
        if (entry->header_offset >= end || entry->compressed_size >= end - entry->header_offset) {
            return MALFORMED(task, "%.*s: the zip entry overlaps what follows it", FXL_QUOTE(entry->name));
        }
        entry->end_offset = end;
        end = entry->header_offset;
    }
    return true;
}

bool fxl_zip_open(fxl_task *task, fxl_arena *arena, const fxl_input *input, fxl_zip *zip) {
    directory found;
    fxl_text rest;
    *zip = (fxl_zip){.input = *input};
    FXL_TRY(find_directory(task, input, &found));
    if (found.count > found.size / DIRECTORY_ENTRY_SIZE)
        return MALFORMED(task, "the zip directory is damaged");
    if (found.count > FXL_MAX_ARCHIVE_ENTRIES) {
        return fxl_fail(task, FXL_TOO_LARGE, "more zip entries than the limit of %u",
                        FXL_MAX_ARCHIVE_ENTRIES);
    }
    FXL_TRY(fxl_input_load(task, arena, input, found.offset, found.size, &rest));
    FXL_TRY(FXL_RESERVE(arena, &zip->entries, (size_t)found.count));
    for (uint32_t i = 0; i < found.count || rest.length > 0; i++) {
        fxl_zip_entry entry;
        if (i == found.count || !parse_entry(&rest, &entry)) {
            return MALFORMED(task, "the zip directory is damaged at entry %u", i);
        }
        if (fxl_text_ends_with(entry.name, "/")) continue;
        fxl_text_slot *slot;
        FXL_TRY(slot = fxl_text_map_at(arena, &zip->by_name, entry.name));
        if (slot->value)
            return MALFORMED(task, "%.*s: two zip entries have this name", FXL_QUOTE(entry.name));
        zip->has_crcs |= entry.crc != 0;
        slot->value = &zip->entries.items[zip->entries.count];
        zip->entries.items[zip->entries.count++] = entry;
    }
    return bound_entries(task, zip, found.offset);
}

const fxl_zip_entry *fxl_zip_find(const fxl_zip *zip, fxl_text root, const char *format, ...) {
    char name[4096];
    if (root.length >= sizeof name) return nullptr;
    if (root.length) memcpy(name, root.data, root.length);
    va_list arguments;
    va_start(arguments, format);
    size_t length =
        root.length + (size_t)vsnprintf(name + root.length, sizeof name - root.length, format, arguments);
    va_end(arguments);
    return length < sizeof name ? fxl_text_map_get(&zip->by_name, (fxl_text){name, length}) : nullptr;
}

void fxl_zip_prefetch(const fxl_zip *zip, const fxl_zip_entry *entry) {
    fxl_input_prefetch(&zip->input, entry->header_offset, entry->end_offset - entry->header_offset);
}

bool fxl_zip_locate(fxl_task *task, const fxl_zip *zip, const fxl_zip_entry *entry, fxl_input *data) {
    char header[LOCAL_HEADER_SIZE];
    FXL_TRY(fxl_input_read(task, &zip->input, entry->header_offset, header, sizeof header));
    uint64_t start =
        entry->header_offset + sizeof header + little_endian(header + 26, 2) + little_endian(header + 28, 2);
    if (!has_signature(header, "PK\3\4") || start + entry->compressed_size > entry->end_offset ||
        (entry->method == FXL_ZIP_STORED && !entry->encrypted && entry->size != entry->compressed_size)) {
        return MALFORMED(task, "%.*s: the zip entry's header is damaged", FXL_QUOTE(entry->name));
    }
    if (entry->encrypted) return MALFORMED(task, "%.*s: the zip entry is encrypted", FXL_QUOTE(entry->name));
    if (entry->method != FXL_ZIP_STORED && entry->method != FXL_ZIP_DEFLATED) {
        return MALFORMED(task, "%.*s: compressed with zip method %u; zip it again, stored or deflated",
                         FXL_QUOTE(entry->name), entry->method);
    }
    *data = (fxl_input){zip->input.source, zip->input.start + start, entry->compressed_size};
    return true;
}
