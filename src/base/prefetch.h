/* Memory that is far apart costs a cache miss for each read, unless many reads are under way at once. So a
 * loop over scattered places first asks for a batch of them, and then works on that batch. */
#ifndef FXL_BASE_PREFETCH_H
#define FXL_BASE_PREFETCH_H

#include <stdint.h>

enum { FXL_PREFETCH_BATCH = 32 };

static inline uint32_t fxl_prefetch_batch_end(uint32_t start, uint32_t count) {
    return count - start < FXL_PREFETCH_BATCH ? count : start + FXL_PREFETCH_BATCH;
}

/* WebAssembly has no such instruction, but a read whose result nothing waits for does the same. */
static inline void fxl_prefetch(const void *readable) { (void)*(const volatile char *)readable; }

#endif
