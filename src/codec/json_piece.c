#include "codec/json_piece.h"

#include <cJSON.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

/* cJSON is compiled with these in place of libc's, which take no context. */
int fxl_json_strncmp(const char *text, const char *word, size_t length);
void *fxl_json_malloc(size_t size);
void fxl_json_free(void *pointer);
double fxl_json_strtod(const char *text, char **end);

static thread_local fxl_json_reader *parsing;

void *fxl_json_malloc(size_t size) {
    void *pointer = fxl_arena_uninitialized(&parsing->piece, size);
    if (!pointer) parsing->out_of_memory = true;
    return pointer;
}

/* Each value is compared with `null`, `false` and `true`. Unlike libc's, this is inlined. */
int fxl_json_strncmp(const char *text, const char *word, size_t length) {
    return *text != *word || strncmp(text, word, length) != 0;
}

void fxl_json_free(void *) {}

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
    parsing = nullptr;
    *length = (size_t)(end - text.data);
    return reader->out_of_memory ? nullptr : tree;
}

#ifdef __wasm_simd128__
/* A bit for each of the 16 bytes that is `c`. */
static uint32_t places_of(v128_t bytes, char c) {
    return wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, wasm_i8x16_splat(c)));
}
#endif

/* Steps over whole blocks of a string, to its end or to two backslashes, after which a quote may end it too.
 * `at` is at the start of a character or an escape, and so is the result. */
static size_t skip_blocks([[maybe_unused]] fxl_text text, size_t at, [[maybe_unused]] bool *has_escapes) {
#ifdef __wasm_simd128__
    uint32_t escaped = 0;
    for (; at + 16 <= text.length; at += 16) {
        v128_t bytes = wasm_v128_load(text.data + at);
        uint32_t backslashes = places_of(bytes, '\\'), quotes = places_of(bytes, '"');
        escaped = escaped >> 16 | backslashes << 1;
        uint32_t stops = (quotes & ~escaped) | (backslashes & escaped);
        if (stops) {
            uint32_t stop = (uint32_t)__builtin_ctz(stops);
            *has_escapes |= (backslashes & ((1u << stop) - 1)) != 0;
            return at + stop - (escaped >> stop & 1);
        }
        *has_escapes |= backslashes != 0;
    }
    return at - (escaped >> 16);
#else
    return at;
#endif
}

size_t fxl_json_string_length(fxl_text text, bool *has_escapes) {
    *has_escapes = false;
    for (size_t at = 1; (at = skip_blocks(text, at, has_escapes)) < text.length; at++) {
        if (text.data[at] == '"') return at + 1;
        if (text.data[at] != '\\') continue;
        *has_escapes = true;
        at++;
    }
    return 0;
}

size_t fxl_json_container_length(fxl_text text) {
    size_t depth = 0, at = 0;
    bool in_string = false;
    /* The two kinds of bracket differ in this bit. */
    const char fold = 0x20;
#ifdef __wasm_simd128__
    for (; at + 16 <= text.length; at += 16) {
        v128_t bytes = wasm_v128_load(text.data + at), folded = wasm_v128_or(bytes, wasm_i8x16_splat(fold));
        if (places_of(bytes, '\\')) break;
        uint32_t quoted = places_of(bytes, '"') ^ in_string;
        for (int shift = 1; shift < 16; shift *= 2) quoted ^= quoted << shift;
        uint32_t opening = places_of(folded, '{');
        for (uint32_t rest = (opening | places_of(folded, '}')) & ~quoted; rest; rest &= rest - 1) {
            uint32_t place = (uint32_t)__builtin_ctz(rest);
            depth += (opening >> place & 1) ? 1 : (size_t)-1;
            if (depth == 0) return at + place + 1;
        }
        in_string = quoted >> 15 & 1;
    }
#endif
    for (; at < text.length; at++) {
        char c = text.data[at];
        if (c == '"') in_string = !in_string;
        if (in_string) {
            at += c == '\\';
        } else if ((c | fold) == '{') {
            depth++;
        } else if ((c | fold) == '}' && --depth == 0) {
            return at + 1;
        }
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
    return (*result = fxl_intern(reader->strings, text)) != nullptr;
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
        size_t zero_length = fxl_text_starts_with(rest, "\\u0000") ? strlen("\\u0000") : rest.data[0] == '\0';
        if (zero_length == 0 && rest.length > 1) {
            at += rest.data[0] == '\\';
            continue;
        }
        run.length = 0;
        fxl_out_char(&run, '"');
        fxl_out_text(&run, fxl_text_slice(quoted, start, at));
        fxl_out_char(&run, '"');
        FXL_TRY(run.status == FXL_OK && unescape_run(reader, fxl_out_contents(&run), decoded));
        fxl_out_bytes(&whole, decoded->data, decoded->length + (zero_length > 0));
        if (zero_length == 0) break;
        start = at + zero_length;
        at = start - 1;
    }
    *decoded = fxl_out_contents(&whole);
    return whole.status == FXL_OK;
}

bool fxl_json_may_hold_zero(fxl_text text) {
    size_t at = 0;
#ifdef __wasm_simd128__
    for (; at + 16 < text.length; at += 16) {
        v128_t bytes = wasm_v128_load(text.data + at), following = wasm_v128_load(text.data + at + 1);
        if ((places_of(bytes, '\\') & places_of(following, 'u')) || !wasm_i8x16_all_true(bytes)) return true;
    }
#endif
    for (; at < text.length; at++) {
        if (text.data[at] == '\0' || fxl_text_starts_with(fxl_text_from(text, at), "\\u")) return true;
    }
    return false;
}

bool fxl_json_unescape(fxl_json_reader *reader, fxl_text quoted, fxl_name *result) {
    fxl_text decoded;
    FXL_TRY(
        (fxl_json_may_hold_zero(quoted) ? unescape_around_zeros : unescape_run)(reader, quoted, &decoded));
    return fxl_json_intern(reader, decoded, result);
}
