/* Borrowed runs of bytes, and their hashes. */
#ifndef FXL_BASE_TEXT_H
#define FXL_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Not terminated, and may hold NUL. */
typedef struct fxl_text {
    const char *data;
    size_t length;
} fxl_text;

#define FXL_TEXT(literal) ((fxl_text){"" literal, sizeof(literal) - 1})

/* The arguments of "%.*s" in a message, which has no room for a long text. */
#define FXL_QUOTE(text) (int)((text).length < 200 ? (text).length : 200), (text).data

static inline fxl_text fxl_text_of(const char *terminated) {
    return (fxl_text){terminated, strlen(terminated)};
}

static inline fxl_text fxl_text_slice(fxl_text text, size_t start, size_t end) {
    return (fxl_text){text.data + start, end - start};
}

static inline fxl_text fxl_text_from(fxl_text text, size_t start) {
    return fxl_text_slice(text, start, text.length);
}

bool fxl_same_bytes(const char *a, const char *b, size_t length);

static inline bool fxl_text_equal(fxl_text a, fxl_text b) {
    return a.length == b.length &&
           (a.length == 0 || (a.data[0] == b.data[0] && fxl_same_bytes(a.data, b.data, a.length)));
}

static inline bool fxl_text_is(fxl_text text, const char *terminated) {
    /* In a search through a table, the first byte mostly spares measuring the rest. */
    if (text.length && text.data[0] != terminated[0]) return false;
    return fxl_text_equal(text, fxl_text_of(terminated));
}

static inline bool fxl_text_starts_with(fxl_text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && fxl_text_is(fxl_text_slice(text, 0, length), prefix);
}

static inline bool fxl_text_ends_with(fxl_text text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && fxl_text_is(fxl_text_from(text, text.length - length), suffix);
}

static inline bool fxl_is_digit(char c) { return c >= '0' && c <= '9'; }

/* A byte of a Python identifier. */
static inline bool fxl_is_word_byte(char c) {
    return fxl_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80);
}

/* Bytewise, which for UTF-8 is Python's order. */
int fxl_text_compare(fxl_text a, fxl_text b);

/* The offset of the first `needle`, or the text's length. */
size_t fxl_text_find(fxl_text text, fxl_text needle);

static inline bool fxl_text_contains(fxl_text text, const char *needle) {
    return fxl_text_find(text, fxl_text_of(needle)) < text.length;
}

/* Whether `word` is one of the space-separated `words`. */
bool fxl_text_among(fxl_text word, const char *words);

/* Decimal digits with an optional minus sign, and nothing else. False if they do not fit. */
bool fxl_text_to_int(fxl_text text, int64_t *result);

/* Decodes the character at `*offset` and steps past it. Gives -1, and steps one byte, for invalid UTF-8. */
int32_t fxl_text_next_char(fxl_text text, size_t *offset);
bool fxl_text_is_utf8(fxl_text text);

/* How many bytes at the start stand for themselves between such quotes: printable ASCII but the backslash. */
size_t fxl_text_plain_length(fxl_text text, char quote);

/* Fast, the same on every platform, and not cryptographic. */
uint64_t fxl_text_hash(fxl_text text);

/* A number made of the length and a few bytes, for caches that then compare the whole. */
static inline uint64_t fxl_text_sample(fxl_text text) {
    uint64_t middle = 0, last = 0;
    if (text.length >= sizeof last) {
        memcpy(&middle, text.data + (text.length - sizeof middle) / 2, sizeof middle);
        memcpy(&last, text.data + text.length - sizeof last, sizeof last);
    } else {
        for (size_t i = 0; i < text.length; i++) last = last << 8 | (unsigned char)text.data[i];
    }
    return middle * 31 + last + text.length;
}

static inline uint64_t fxl_hash_mix(uint64_t hash, uint64_t word) {
    hash = ((hash << 23 | hash >> 41) ^ word) * 0x9e3779b97f4a7c15u + 0x632be59bd9b4e019u;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
    return hash ^ hash >> 32;
}

#endif
