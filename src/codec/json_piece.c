#include "codec/json_piece.h"

#include <cJSON.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

/* cJSON is compiled with these three in place of malloc, free and strtod, which take no context. */
void *fxl_json_malloc(size_t size);
void fxl_json_free(void *pointer);
double fxl_json_strtod(const char *text, char **end);

static _Thread_local fxl_json_reader *parsing;

void *fxl_json_malloc(size_t size) {
    void *pointer = fxl_arena_uninitialized(&parsing->piece, size);
    if (!pointer) parsing->out_of_memory = true;
    return pointer;
}

void fxl_json_free(void *pointer) { (void)pointer; }

/* A double cannot hold every integer, so cJSON gets the place where the digits are kept. */
double fxl_json_strtod(const char *text, char **end) {
    size_t length = fxl_json_number_length(fxl_text_of(text));
    fxl_text digits = {fxl_arena_copy(&parsing->piece, text, length + 1, 1), length};
    *end = (char *)text + length;
    if (digits.data && FXL_PUSH(&parsing->task->scratch, &parsing->piece_digits, digits)) {
        return parsing->piece_digits.count - 1;
    }
    parsing->out_of_memory = true;
    return 0;
}

const cJSON *fxl_json_parse_with_cjson(fxl_json_reader *reader, fxl_text text, size_t *length) {
    fxl_arena_reset(&reader->piece);
    reader->piece_digits.count = 0;
    const char *end = text.data;
    parsing = reader;
    const cJSON *tree = cJSON_ParseWithLengthOpts(text.data, text.length, &end, false);
    parsing = NULL;
    *length = (size_t)(end - text.data);
    return reader->out_of_memory ? NULL : tree;
}

static size_t find_quote_or_backslash(fxl_text text, size_t at) {
#ifdef __wasm_simd128__
    for (; at + 16 <= text.length; at += 16) {
        v128_t bytes = wasm_v128_load(text.data + at);
        uint32_t marks = wasm_i8x16_bitmask(wasm_v128_or(wasm_i8x16_eq(bytes, wasm_i8x16_const_splat('"')),
                                                         wasm_i8x16_eq(bytes, wasm_i8x16_const_splat('\\'))));
        if (marks) return at + (size_t)__builtin_ctz(marks);
    }
#endif
    while (at < text.length && text.data[at] != '"' && text.data[at] != '\\') at++;
    return at;
}

size_t fxl_json_string_length(fxl_text text, bool *has_escapes) {
    *has_escapes = false;
    for (size_t at = 1; (at = find_quote_or_backslash(text, at)) < text.length; at += 2) {
        if (text.data[at] == '"') return at + 1;
        *has_escapes = true;
    }
    return 0;
}

size_t fxl_json_container_length(fxl_text text) {
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        /* The two kinds of bracket differ in one bit. */
        char folded = (char)(text.data[at] | 0x20);
        if (folded == '{') depth++;
        if (folded == '}' && --depth == 0) return at + 1;
        if (text.data[at] != '"') continue;
        bool has_escapes;
        size_t length = fxl_json_string_length(fxl_text_from(text, at), &has_escapes);
        if (length == 0) break;
        at += length - 1;
    }
    return 0;
}

static size_t skip_digits(fxl_text text, size_t at) {
    while (at < text.length && fxl_is_digit(text.data[at])) at++;
    return at;
}

size_t fxl_json_number_length(fxl_text text) {
    size_t start = text.length > 0 && text.data[0] == '-', end = skip_digits(text, start);
    if (end == start || (text.data[start] == '0' && end > start + 1)) return 0;
    if (end < text.length && text.data[end] == '.') {
        start = end + 1;
        if ((end = skip_digits(text, start)) == start) return 0;
    }
    if (end + 1 < text.length && (text.data[end] | 0x20) == 'e') {
        start = end + 1 + (text.data[end + 1] == '+' || text.data[end + 1] == '-');
        if ((end = skip_digits(text, start)) == start) return 0;
    }
    return end;
}

bool fxl_json_intern(fxl_json_reader *reader, fxl_text text, fxl_name *result) {
    if (!fxl_text_is_utf8(text)) return fxl_fail(reader->task, FXL_MALFORMED, "a string is not valid UTF-8");
    return (*result = fxl_intern(reader->strings, text)) != NULL;
}

static bool unescape_run(fxl_json_reader *reader, fxl_text quoted, fxl_text *decoded) {
    size_t length;
    const cJSON *string = fxl_json_parse_with_cjson(reader, quoted, &length);
    if (string) *decoded = fxl_text_of(string->valuestring);
    return string ||
           (!reader->out_of_memory && fxl_fail(reader->task, FXL_MALFORMED, "a string has a bad escape"));
}

/* cJSON takes bad hex digits for zero, and ends a string at a zero: it gets the runs between the zeros. */
static bool unescape_around_zeros(fxl_json_reader *reader, fxl_text quoted, fxl_text *decoded) {
    fxl_out run = fxl_out_to_memory(&reader->task->scratch), whole = run;
    for (size_t at = 1, start = 1; at < quoted.length; at++) {
        fxl_text rest = fxl_text_from(quoted, at);
        if (fxl_text_starts_with(rest, "\\u") && strspn(rest.data + 2, "0123456789abcdefABCDEF") < 4) {
            return fxl_fail(reader->task, FXL_MALFORMED, "a string has a bad \\u escape");
        }
        bool is_zero = fxl_text_starts_with(rest, "\\u0000");
        if (!is_zero && rest.length > 1) {
            at += rest.data[0] == '\\';
            continue;
        }
        run.length = 0;
        fxl_out_char(&run, '"');
        fxl_out_text(&run, fxl_text_slice(quoted, start, at));
        fxl_out_char(&run, '"');
        FXL_TRY(run.status == FXL_OK && unescape_run(reader, fxl_out_contents(&run), decoded));
        fxl_out_bytes(&whole, decoded->data, decoded->length + is_zero);
        start = at + strlen("\\u0000");
        at = start - 1;
    }
    *decoded = fxl_out_contents(&whole);
    return whole.status == FXL_OK;
}

bool fxl_json_has_unicode_escape(fxl_text text) {
    for (size_t at = 0; at + 1 < text.length; at++) {
#ifdef __wasm_simd128__
        for (; at + 17 < text.length; at += 16) {
            v128_t backslashes = wasm_i8x16_eq(wasm_v128_load(text.data + at), wasm_i8x16_const_splat('\\'));
            v128_t letters = wasm_i8x16_eq(wasm_v128_load(text.data + at + 1), wasm_i8x16_const_splat('u'));
            if (wasm_v128_any_true(wasm_v128_and(backslashes, letters))) return true;
        }
#endif
        if (text.data[at] == '\\' && text.data[at + 1] == 'u') return true;
    }
    return false;
}

bool fxl_json_unescape(fxl_json_reader *reader, fxl_text quoted, fxl_name *result) {
    fxl_text decoded;
    FXL_TRY((fxl_json_has_unicode_escape(quoted) ? unescape_around_zeros : unescape_run)(reader, quoted,
                                                                                         &decoded));
    return fxl_json_intern(reader, decoded, result);
}
