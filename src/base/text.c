#include "base/text.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

static uint32_t half_word_at(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#ifdef __wasm_simd128__
static bool blocks_differ(const char *a, const char *b) {
    return wasm_v128_any_true(wasm_v128_or(wasm_v128_xor(wasm_v128_load(a), wasm_v128_load(b)),
                                           wasm_v128_xor(wasm_v128_load(a + 16), wasm_v128_load(b + 16))));
}
#endif

/* WebAssembly's memcmp takes unaligned texts a byte at a time. Here the last word overlaps the one before. */
bool fxl_same_bytes(const char *a, const char *b, size_t length) {
    if (length < 4)
        return length == 0 ||
               (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
    if (length < 8)
        return half_word_at(a) == half_word_at(b) &&
               half_word_at(a + length - 4) == half_word_at(b + length - 4);
#ifdef __wasm_simd128__
    if (length >= 32) {
        for (size_t at = 0; at + 32 < length; at += 32) {
            if (blocks_differ(a + at, b + at)) return false;
        }
        return !blocks_differ(a + length - 32, b + length - 32);
    }
#endif
    for (size_t at = 0; at + 8 < length; at += 8) {
        if (word_at(a + at) != word_at(b + at)) return false;
    }
    return word_at(a + length - 8) == word_at(b + length - 8);
}

int fxl_text_compare(fxl_text a, fxl_text b) {
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

size_t fxl_text_find(fxl_text text, fxl_text needle) {
    if (needle.length == 0) return 0;
    for (size_t at = 0; at + needle.length <= text.length; at++) {
        const char *hit = memchr(text.data + at, needle.data[0], text.length - needle.length - at + 1);
        if (!hit) break;
        at = (size_t)(hit - text.data);
        if (memcmp(hit, needle.data, needle.length) == 0) return at;
    }
    return text.length;
}

bool fxl_text_among(fxl_text word, const char *words) {
    while (words && *words) {
        size_t length = 0;
        while (words[length] && words[length] != ' ') length++;
        if (fxl_text_equal(word, (fxl_text){words, length})) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool fxl_text_to_int(fxl_text text, int64_t *result) {
    bool negative = text.length > 0 && text.data[0] == '-';
    if (text.length == (size_t)negative) return false;
    uint64_t magnitude = 0;
    for (size_t i = negative; i < text.length; i++) {
        if (!fxl_is_digit(text.data[i]) || magnitude > INT64_MAX / 10) return false;
        magnitude = magnitude * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative) return false;
    *result = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

int32_t fxl_text_next_char(fxl_text text, size_t *offset) {
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data + (*offset)++;
    if (bytes[0] < 0x80) return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return -1;
    size_t following = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (following > text.length - *offset) return -1;
    int32_t code = bytes[0] & (0x3f >> following);
    for (size_t i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return -1;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[following] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return -1;
    *offset += following;
    return code;
}

bool fxl_text_is_utf8(fxl_text text) {
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + 8 <= text.length; at += 8) bits |= word_at(text.data + at);
    if (at > 0) bits |= word_at(text.data + text.length - 8);
    for (; at < text.length && text.length < 8; at++) bits |= (unsigned char)text.data[at];
    for (at = 0; (bits & 0x8080808080808080u) && at < text.length;) {
        if (fxl_text_next_char(text, &at) < 0) return false;
    }
    return true;
}

size_t fxl_text_plain_length(fxl_text text, char quote) {
#ifdef __wasm_simd128__
    if (text.length >= 16) {
        for (size_t next = 0; next < text.length; next += 16) {
            size_t at = next + 16 <= text.length ? next : text.length - 16;
            v128_t bytes = wasm_v128_load(text.data + at);
            /* With one added, DEL and all above it are negative. */
            v128_t unprintable =
                wasm_i8x16_le(wasm_i8x16_add(bytes, wasm_i8x16_splat(1)), wasm_i8x16_splat(' '));
            v128_t escaped = wasm_v128_or(wasm_i8x16_eq(bytes, wasm_i8x16_splat(quote)),
                                          wasm_i8x16_eq(bytes, wasm_i8x16_splat('\\')));
            uint32_t marks = wasm_i8x16_bitmask(wasm_v128_or(unprintable, escaped));
            if (marks) return at + (size_t)__builtin_ctz(marks);
        }
        return text.length;
    }
#endif
    const uint64_t ones = 0x0101010101010101u, quotes = ones * (unsigned char)quote;
    for (size_t next = 0; next < text.length && text.length >= 8; next += 8) {
        size_t at = next + 8 <= text.length ? next : text.length - 8;
        uint64_t word = word_at(text.data + at);
        /* Borrows and carries start only at a special byte, so the first mark is always true. */
        uint64_t marks = (word - ones * ' ') | (word + ones) | word | ((word ^ quotes) - ones) |
                         ((word ^ ones * '\\') - ones);
        marks &= ones * 0x80;
        if (marks) return at + (size_t)__builtin_ctzll(marks) / 8;
    }
    for (size_t at = 0; at < text.length && text.length < 8; at++) {
        char c = text.data[at];
        if (c < ' ' || c > '~' || c == quote || c == '\\') return at;
    }
    return text.length;
}

static uint64_t absorb(uint64_t lane, uint64_t word) {
    lane = (lane ^ word) * 0x9e3779b97f4a7c15u;
    return lane ^ lane >> 29;
}

uint64_t fxl_text_hash(fxl_text text) {
    uint64_t even = text.length * 0xd6e8feb86659fd93u, odd = 1;
    size_t at = 0;
    /* Multiplications that do not wait for each other run side by side. */
    for (; at + 32 <= text.length; at += 32) {
        even = absorb(even, word_at(text.data + at) + absorb(1, word_at(text.data + at + 8)));
        odd = absorb(odd, word_at(text.data + at + 16) + absorb(2, word_at(text.data + at + 24)));
    }
    for (; at + 16 <= text.length; at += 16) {
        even = absorb(even, word_at(text.data + at));
        odd = absorb(odd, word_at(text.data + at + 8));
    }
    if (at + 8 <= text.length) even = absorb(even, word_at(text.data + at));
    uint64_t tail = 0;
    if (text.length >= 8) {
        tail = word_at(text.data + text.length - 8);
    } else {
        for (; at < text.length; at++) tail = tail << 8 | (unsigned char)text.data[at];
    }
    return fxl_hash_mix(even, absorb(odd, tail));
}
