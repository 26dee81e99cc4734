/* The CRC-32 of zip and gzip. */
#ifndef FXL_CODEC_CRC_H
#define FXL_CODEC_CRC_H

#include <stddef.h>
#include <stdint.h>

/* As zlib's crc32, and several times as fast on long runs. Start from 0. */
uint32_t fxl_crc32(uint32_t crc, const void *bytes, size_t length);

#endif
