#include "base/text.h"

static uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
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
    for (; at < text.length; at++) bits |= (unsigned char)text.data[at];
    for (at = 0; (bits & 0x8080808080808080u) && at < text.length;) {
        if (fxl_text_next_char(text, &at) < 0) return false;
    }
    return true;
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
