/* Emscripten's memcmp takes a byte at a time unless both operands are aligned, and readers spend a good part
 * of their time in it. This one takes up to sixteen. Most runs are equal, so a last, overlapping step settles
 * them. */
#include <string.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>

enum { LANES = 16, WORD = 4 };

static bool blocks_differ(const unsigned char *a, const unsigned char *b) {
    return wasm_v128_any_true(wasm_v128_xor(wasm_v128_load(a), wasm_v128_load(b)));
}

static bool words_differ(const unsigned char *a, const unsigned char *b) {
    uint32_t x, y;
    memcpy(&x, a, WORD);
    memcpy(&y, b, WORD);
    return x != y;
}

int memcmp(const void *left, const void *right, size_t length) {
    const unsigned char *a = left, *b = right;
    size_t at = 0;
    if (length >= LANES) {
        size_t last = length - LANES;
        while (at < last && !blocks_differ(a + at, b + at)) at += LANES;
        if (at >= last && !blocks_differ(a + last, b + last)) return 0;
    } else if (length >= WORD) {
        size_t last = length - WORD;
        while (at < last && !words_differ(a + at, b + at)) at += WORD;
        if (at >= last && !words_differ(a + last, b + last)) return 0;
    }
    while (at < length && a[at] == b[at]) at++;
    return at < length ? a[at] - b[at] : 0;
}
#endif
