/* WebAssembly has no carry-less multiplication, and tables cost several times what copying a weight does. But
 * x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the CRC's polynomial, and so is its 128th power, in which
 * each term is a whole vector apart. Dividing by that takes four XORs per vector, and leaves a remainder of
 * 300 vectors with the same CRC for zlib to finish. The idea is Sam Russell's, who calls it Chorba. */
#include "codec/crc.h"

#include <string.h>
#include <zlib.h>

typedef uint64_t vector __attribute__((vector_size(16)));

enum { DEGREE = 300, BATCH = 1024, SHORTEST_RUN = 4 * DEGREE * sizeof(vector) };

/* How far each lower term is from the highest. */
static const size_t lags[] = {DEGREE - 155, DEGREE - 117, DEGREE - 89, DEGREE};

/* The next vector of the message, less what the quotient so far contributes to it. */
static inline vector reduce(const unsigned char *message, const vector *quotient_end) {
    vector next;
    memcpy(&next, message, sizeof next);
    return next ^ *(quotient_end - lags[0]) ^ *(quotient_end - lags[1]) ^ *(quotient_end - lags[2]) ^
           *(quotient_end - lags[3]);
}

uint32_t fxl_crc32(uint32_t crc, const void *bytes, size_t length) {
    if (length < SHORTEST_RUN) return length ? (uint32_t)crc32_z(crc, bytes, length) : crc;
    const unsigned char *message = bytes;
    vector quotient[DEGREE + BATCH] = {0};
    /* Only the first vector sees this one, which is how a CRC takes its starting value. */
    quotient[0][0] = (uint32_t)~crc;
    for (size_t left = length / sizeof(vector) - DEGREE; left;) {
        size_t count = left < BATCH ? left : BATCH;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            quotient[DEGREE + i] = reduce(message + i * sizeof(vector), &quotient[DEGREE + i]);
        }
        memmove(quotient, quotient + count, DEGREE * sizeof(vector));
        message += count * sizeof(vector);
        left -= count;
    }
    memset(quotient + DEGREE, 0, DEGREE * sizeof(vector));
    /* Each vector of the remainder replaces the one of the quotient that it is the last to need. */
    for (size_t i = 0; i < DEGREE; i++, message += sizeof(vector)) {
        quotient[i] = reduce(message, &quotient[DEGREE + i]);
    }
    uLong folded = crc32_z(UINT32_MAX, (const Bytef *)quotient, DEGREE * sizeof(vector));
    return (uint32_t)crc32_z(folded, message, length % sizeof(vector));
}
