/* Putting a storage together from the row-major elements of the tensors that view it, whatever their strides.
 */
#ifndef FXL_WRITE_ARCHIVE_ASSEMBLY_H
#define FXL_WRITE_ARCHIVE_ASSEMBLY_H

#include "read/weights.h"

typedef struct fxl_assembly_part {
    fxl_name name;
    const fxl_tensor_meta *view; /* With elements, and within the storage. */
    fxl_input elements;
} fxl_assembly_part;

/* Its parts have one dtype. Bytes that none of them covers are zero. */
typedef struct fxl_assembly {
    FXL_VEC(fxl_assembly_part) parts;
} fxl_assembly;

/* Fills one window of the storage at a time. Zero is ready to be started, and it keeps its buffers. */
typedef struct fxl_assembler {
    uint64_t remaining;
    const fxl_storage *storage;
    uint32_t part;
    uint64_t element; /* The next one of that part. */
    bool window_is_clear;
    size_t capacity;
    char *window, *taken, *chunk;
} fxl_assembler;

bool fxl_assembler_start(fxl_task *task, fxl_assembler *assembler, const fxl_storage *storage);

/* As fxl_tensor_reader_next. Refuses parts that give one element two values. */
bool fxl_assembler_next(fxl_task *task, fxl_assembler *assembler, fxl_text *bytes);

#endif
