/* Writing zip archives as PyTorch does: stored entries, aligned for mapping, with no timestamps. It never
 * seeks, so an archive can be an entry of another. */
#ifndef FXL_CODEC_ZIP_WRITER_H
#define FXL_CODEC_ZIP_WRITER_H

#include "base/out.h"

/* It refers to itself, so it must not move once started. */
typedef struct fxl_zip_writer {
    fxl_out contents; /* Of the open entry. */
    fxl_task *task;
    fxl_out *out;
    uint64_t start;
    FXL_VEC(struct fxl_written_entry) entries;
    fxl_text_map names;
    bool entry_is_open;
} fxl_zip_writer;

void fxl_zip_writer_start(fxl_task *task, fxl_zip_writer *zip, fxl_out *out);

/* Ends the open entry, and opens one whose name is `root` and then `name`. A name that is taken is refused.
 * An entry that may reach 4 GiB must say so through `size`, which need not be exact. */
bool fxl_zip_writer_add(fxl_zip_writer *zip, fxl_text root, fxl_text name, uint64_t size);

/* Spares the open entry its checksum, when it is a copy whose reader verifies that one. */
void fxl_zip_writer_assume_crc(fxl_zip_writer *zip, uint32_t crc);

/* Ends the open entry, and writes the directory. */
bool fxl_zip_writer_finish(fxl_zip_writer *zip);

/* The low `size` bytes of `value`, least significant first. */
void fxl_out_little_endian(fxl_out *out, uint64_t value, size_t size);

#endif
