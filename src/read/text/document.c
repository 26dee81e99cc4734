#include "read/text/document.h"

#include "base/map.h"
#include "base/out.h"
#include "base/scan.h"
#include "base/sort.h"
#include "codec/python.h"

/* How far into a line a logger's time stamp may start, after what launchers put before it. */
constexpr uint32_t STAMP_REACH = 100u;

/* Windows PowerShell redirects output as UTF-16. */
static bool decode_utf16(fxl_task *task, char **bytes, size_t *length) {
    const uint8_t *units = (const uint8_t *)*bytes;
    size_t high = units[0] == 0xff;
    fxl_out out = fxl_out_to_memory(&task->scratch);
    for (size_t at = 2; at + 1 < *length; at += 2) {
        uint32_t code = (uint32_t)units[at + high] << 8 | units[at + !high];
        if (code >> 10 == 0x36 && at + 3 < *length && units[at + 2 + high] >> 2 == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (units[at + high] & 3u) << 8 | units[at + !high]);
        }
        fxl_write_utf8(&out, code);
    }
    if (out.data) *bytes = out.data;
    *length = out.length;
    return fxl_out_flush(task, &out);
}

/* Substitutes what is not UTF-8. Drops byte order marks, and makes plain the spaces of a web page. */
static size_t mend_characters(char *bytes, size_t length, bool *substituted) {
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        size_t start = at;
        int32_t code = fxl_text_next_char((fxl_text){bytes, length}, &at);
        *substituted |= code < 0;
        if (code < 0 || code == 0xa0) {
            bytes[kept++] = code < 0 ? FXL_SUBSTITUTE[0] : ' ';
        } else if (code != 0xfeff) {
            while (start < at) bytes[kept++] = bytes[start++];
        }
    }
    return kept;
}

static size_t strip_colours(char *bytes, size_t length) {
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        if (bytes[at] == '\x1b' && at + 1 < length && bytes[at + 1] == '[') {
            size_t end = at + 2;
            while (end < length && (fxl_is_digit(bytes[end]) || bytes[end] == ';')) end++;
            if (end < length && (bytes[end] == 'm' || bytes[end] == 'K')) {
                at = end;
                continue;
            }
        }
        bytes[kept++] = bytes[at];
    }
    return kept;
}

/* `9` in the pattern is any digit. */
static bool matches(fxl_text text, size_t at, const char *pattern) {
    for (; *pattern; pattern++, at++) {
        FXL_TRY(at < text.length &&
                (*pattern == '9' ? fxl_is_digit(text.data[at]) : text.data[at] == *pattern));
    }
    return true;
}

/* Steps past a bracketed field and the space after it, if it starts as `pattern` does. */
static void skip_field(fxl_text *rest, const char *pattern) {
    fxl_text field, after;
    if (!matches(*rest, 0, pattern) || !fxl_text_split(*rest, "]", &field, &after)) return;
    if (memchr(field.data, ' ', field.length)) return;
    fxl_text_skip(&after, " ");
    *rest = after;
}

/* `V0102 16:37:28.952000 12203 torch/_dynamo/output_graph.py:2936] [0/0] [__graph_code] `, or before 2.3
 * `[2024-01-02 16:37:28,952] [0/0] torch._dynamo.output_graph: [DEBUG] `. `colon` is the stamp's first. */
static bool skip_logger(fxl_text *line, size_t colon, fxl_text *process) {
    fxl_text rest = fxl_text_from(*line, colon);
    fxl_text skipped;
    if (colon >= 8 && matches(*line, colon - 7, "9999 99:99:99.")) {
        FXL_TRY(fxl_text_split(rest, "]", &skipped, &rest));
        if (fxl_text_split(skipped, " ", process, &skipped)) {
            skipped = fxl_text_trim_start(skipped);
            *process = fxl_text_take_word(&skipped);
        }
        fxl_text_skip(&rest, " ");
        skip_field(&rest, "[9");
        skip_field(&rest, "[!");
        skip_field(&rest, "[-/");
        skip_field(&rest, "[__");
    } else {
        FXL_TRY(colon >= 14 && matches(*line, colon - 14, "[9999-99-99 99:99:99,"));
        FXL_TRY(fxl_text_split(rest, ": [", &skipped, &rest) && fxl_text_split(rest, "]", &skipped, &rest));
        fxl_text_skip(&rest, " ");
    }
    *line = rest;
    return true;
}

/* Cuts the prefix off a line. `*process` gets what tells its writer from others. */
static void skip_prefix(fxl_text *line, fxl_text *process, int32_t *rank) {
    fxl_text rest = *line;
    int64_t number;
    if (fxl_text_skip(&rest, "[rank")) {
        fxl_text digits = fxl_text_take_word(&rest);
        if (fxl_text_to_int(digits, &number) && number <= INT32_MAX && fxl_text_skip(&rest, "]:")) {
            *process = fxl_text_slice(*line, 0, line->length - rest.length);
            *rank = (int32_t)number;
            *line = rest;
        }
    }
    if (matches(*line, 0, "  ")) return;
    fxl_text process_id = *process;
    for (size_t at = 0; at < STAMP_REACH && at + 1 < line->length; at++) {
        if (line->data[at] == ':' && fxl_is_digit(line->data[at + 1]) && skip_logger(line, at, &process_id))
            break;
    }
    if (*rank < 0) *process = process_id;
}

static bool number_process(fxl_arena *scratch, fxl_map *processes, fxl_text process, uint32_t *number) {
    uint32_t *known = fxl_map_at(scratch, processes, process.length ? fxl_text_hash(process) : 0);
    FXL_TRY(known);
    if (*known == FXL_NONE) *known = processes->count;
    *number = *known;
    return true;
}

static int by_process(const void *a, const void *b, const void *) {
    return FXL_ORDER(((const fxl_document_line *)a)->process, ((const fxl_document_line *)b)->process);
}

static bool split_lines(fxl_task *task, fxl_text text, fxl_document *document) {
    char ending = memchr(text.data, '\n', text.length) ? '\n' : '\r';
    fxl_map processes = {0};
    bool in_message = false;
    for (size_t at = 0; at < text.length;) {
        const char *end = memchr(text.data + at, ending, text.length - at);
        fxl_text line = fxl_text_slice(text, at, end ? (size_t)(end - text.data) : text.length);
        fxl_document_line found = {.number = document->lines.count + 1, .rank = -1};
        fxl_text process = FXL_TEXT("");
        size_t next = at + line.length + 1;
        while (line.length && fxl_is_blank(line.data[line.length - 1])) line.length--;
        skip_prefix(&line, &process, &found.rank);
        found.start = (uint32_t)(line.data - text.data);
        found.length = (uint32_t)line.length;
        found.prefix = found.start - (uint32_t)at;
        at = next;
        FXL_TRY(number_process(&task->scratch, &processes, process, &found.process));
        /* Some loggers put their prefix only on a message's first line. */
        if (found.prefix) in_message = fxl_text_ends_with(line, "TRACED GRAPH");
        if (in_message && !found.prefix) {
            found.process = document->lines.items[document->lines.count - 1].process;
            found.rank = document->lines.items[document->lines.count - 1].rank;
        }
        FXL_TRY(FXL_PUSH(&task->scratch, &document->lines, found));
    }
    return processes.count < 2 || FXL_SORT(&task->scratch, &document->lines, by_process, nullptr);
}

static bool is_ascii(const char *bytes, size_t length) {
    char all = 0;
    for (size_t i = 0; i < length; i++) all = (char)(all | bytes[i]);
    return !(all & 0x80);
}

bool fxl_document_open(fxl_task *task, char *bytes, size_t length, fxl_document *document) {
    *document = (fxl_document){0};
    if (fxl_has_utf16_mark((fxl_text){bytes, length})) FXL_TRY(decode_utf16(task, &bytes, &length));
    if (!is_ascii(bytes, length)) length = mend_characters(bytes, length, &document->has_substitutes);
    if (memchr(bytes, '\x1b', length)) length = strip_colours(bytes, length);
    FXL_TRY(split_lines(task, (fxl_text){bytes, length}, document));
    char *text = fxl_arena_uninitialized(&task->scratch, length + 1);
    FXL_TRY(text);
    uint32_t end = 0;
    for (uint32_t i = 0; i < document->lines.count; i++) {
        fxl_document_line *line = &document->lines.items[i];
        memcpy(text + end, bytes + line->start, line->length);
        line->start = end;
        end += line->length;
        text[end++] = '\n';
    }
    document->text = (fxl_text){text, end};
    return true;
}

const fxl_document_line *fxl_document_line_at(const fxl_document *document, size_t offset) {
    uint32_t low = 0;
    for (uint32_t high = document->lines.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(document->lines.items[middle].start <= offset ? &low : &high) = middle;
    }
    return &document->lines.items[low];
}

void fxl_document_blame(fxl_task *task, const fxl_document *document, size_t offset) {
    if (!document->lines.count || task->error->status == FXL_OK) return;
    const fxl_document_line *line = fxl_document_line_at(document, offset);
    uint32_t column = line->prefix + 1;
    for (size_t at = line->start; at < offset && at < line->start + line->length; at++) {
        column += (document->text.data[at] & 0xc0) != 0x80;
    }
    fxl_prefix_error(task, "line %u, column %u", line->number, column);
}
