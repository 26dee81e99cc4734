/* Taking a text apart from the left. */
#ifndef FXL_BASE_SCAN_H
#define FXL_BASE_SCAN_H

#include "base/text.h"

static inline bool fxl_is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static inline fxl_text fxl_text_trim_start(fxl_text text) {
    size_t start = 0;
    while (start < text.length && fxl_is_blank(text.data[start])) start++;
    return fxl_text_from(text, start);
}

static inline fxl_text fxl_text_trim(fxl_text text) {
    while (text.length && fxl_is_blank(text.data[text.length - 1])) text.length--;
    return fxl_text_trim_start(text);
}

/* Steps past `prefix`, if `*rest` starts with it. */
static inline bool fxl_text_skip(fxl_text *rest, const char *prefix) {
    if (!fxl_text_starts_with(*rest, prefix)) return false;
    *rest = fxl_text_from(*rest, strlen(prefix));
    return true;
}

/* Steps past the letters, digits and underscores that `*rest` starts with, and returns them. */
static inline fxl_text fxl_text_take_word(fxl_text *rest) {
    size_t end = 0;
    while (end < rest->length && fxl_is_word_byte(rest->data[end])) end++;
    fxl_text word = fxl_text_slice(*rest, 0, end);
    *rest = fxl_text_from(*rest, end);
    return word;
}

/* What comes before and after the first `separator`. Sets neither when there is none. */
static inline bool fxl_text_split(fxl_text text, const char *separator, fxl_text *before, fxl_text *after) {
    size_t at = fxl_text_find(text, fxl_text_of(separator));
    if (at == text.length) return false;
    *before = fxl_text_slice(text, 0, at);
    *after = fxl_text_from(text, at + strlen(separator));
    return true;
}

#endif
