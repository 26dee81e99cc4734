/* SHA-256, as FIPS 180-4 defines it. */
#ifndef FXL_CODEC_SHA256_H
#define FXL_CODEC_SHA256_H

#include "base/text.h"

enum { FXL_SHA256_HEX_LENGTH = 64 };

typedef struct fxl_sha256 {
    uint32_t state[8];
    uint64_t length;
    unsigned char block[64];
} fxl_sha256;

fxl_sha256 fxl_sha256_start(void);
void fxl_sha256_add(fxl_sha256 *sha, fxl_text bytes);

/* The digest in lower-case digits, written to `hex`. */
fxl_text fxl_sha256_finish(fxl_sha256 *sha, char hex[FXL_SHA256_HEX_LENGTH]);

#endif
