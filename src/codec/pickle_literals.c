#include "codec/pickle_literals.h"

#include <stdlib.h>

/* Conversion to decimal is quadratic. */
enum { MAX_LONG_BYTES = 512 };

bool fxl_pickle_is_decimal(fxl_text text) {
    size_t start = fxl_text_starts_with(text, "-");
    for (size_t i = start; i < text.length; i++) FXL_TRY(fxl_is_digit(text.data[i]));
    return text.length > start;
}

bool fxl_pickle_long_to_digits(fxl_task *task, fxl_arena *arena, fxl_text bytes, fxl_text *digits) {
    if (bytes.length > MAX_LONG_BYTES) {
        return fxl_fail(task, FXL_TOO_LARGE, "an integer is longer than %d bytes", MAX_LONG_BYTES);
    }
    bool negative = bytes.data[bytes.length - 1] & 0x80;
    uint8_t magnitude[MAX_LONG_BYTES] = {0};
    unsigned carry = negative;
    for (size_t i = 0; i < bytes.length; i++) {
        carry += (uint8_t)(negative ? ~bytes.data[i] : bytes.data[i]);
        magnitude[i] = (uint8_t)carry;
        carry >>= 8;
    }
    size_t capacity = bytes.length * 3 + 1, start = capacity, length = bytes.length;
    char *text = fxl_arena_uninitialized(arena, capacity);
    FXL_TRY(text);
    do {
        unsigned remainder = 0;
        for (size_t i = length; i-- > 0;) {
            remainder = remainder << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(remainder / 10);
            remainder %= 10;
        }
        text[--start] = (char)('0' + remainder);
        while (length && !magnitude[length - 1]) length--;
    } while (length);
    if (negative) text[--start] = '-';
    *digits = (fxl_text){text + start, capacity - start};
    return true;
}

bool fxl_pickle_parse_float(fxl_text line, double *value) {
    /* strtod skips leading space, which could take it past the line. */
    FXL_TRY(line.length && line.data[0] > ' ');
    char *end;
    *value = strtod(line.data, &end);
    return end == line.data + line.length;
}

static bool take_hex(fxl_text text, size_t *at, size_t count, uint32_t *code) {
    static const char digits[] = "0123456789abcdef";
    FXL_TRY(count <= text.length - *at);
    *code = 0;
    while (count--) {
        const char *digit = memchr(digits, text.data[(*at)++] | 0x20, sizeof digits - 1);
        FXL_TRY(digit);
        *code = *code << 4 | (uint32_t)(digit - digits);
    }
    return *code <= 0x10ffff;
}

static size_t put_utf8(char *out, uint32_t code) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = more; i; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(leads[more] | code);
    return more + 1;
}

/* What follows a backslash at `*at`. An escape that the codec does not know leaves the backslash in `*code`.
 */
static bool take_escape(fxl_text text, size_t *at, bool quoted, uint32_t *code) {
    static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    char letter = text.data[*at];
    size_t digit_count = quoted ? (letter == 'x') * 2 : (letter == 'u') * 4 + (letter == 'U') * 8;
    const char *simple = quoted ? memchr(letters, letter, sizeof letters - 1) : nullptr;
    if (digit_count || simple) ++*at;
    if (simple) *code = (uint8_t)meanings[simple - letters];
    return !digit_count || take_hex(text, at, digit_count, code);
}

bool fxl_pickle_unescape(fxl_task *task, fxl_arena *arena, bool quoted, fxl_text *line) {
    fxl_text text = *line;
    if (quoted) {
        bool closed = text.length >= 2 && text.data[0] == text.data[text.length - 1];
        if (!closed || (text.data[0] != '\'' && text.data[0] != '"')) {
            return fxl_fail(task, FXL_MALFORMED, "a string has no quotes");
        }
        text = fxl_text_slice(text, 1, text.length - 1);
    }
    char *out = fxl_arena_zeroed(arena, text.length, 2);
    FXL_TRY(out);
    size_t length = 0;
    for (size_t at = 0; at < text.length;) {
        uint32_t code = (uint8_t)text.data[at++];
        if (code == '\\' && at < text.length && !take_escape(text, &at, quoted, &code)) {
            return fxl_fail(task, FXL_MALFORMED, "an escape in a string is malformed");
        }
        if (quoted) {
            out[length++] = (char)code;
        } else {
            length += put_utf8(out + length, code);
        }
    }
    *line = (fxl_text){out, length};
    return true;
}

void fxl_pickle_modernize(fxl_text *module, fxl_text *name) {
    static const char *const builtins[][2] = {{"xrange", "range"}, {"unicode", "str"}, {"long", "int"}};
    if (fxl_text_is(*module, "copy_reg")) *module = FXL_TEXT("copyreg");
    if (!fxl_text_is(*module, "__builtin__")) return;
    *module = FXL_TEXT("builtins");
    for (size_t i = 0; i < FXL_COUNT_OF(builtins); i++) {
        if (fxl_text_is(*name, builtins[i][0])) *name = fxl_text_of(builtins[i][1]);
    }
}
