/* Where each layout of a .pt2 keeps the parts of a program. */
#ifndef FXL_READ_ARCHIVE_PATHS_H
#define FXL_READ_ARCHIVE_PATHS_H

#include "codec/zip.h"
#include "ir/model.h"

/* The first two, and the next two, are in the order of a weight's `among_constants`. */
typedef enum fxl_part {
    FXL_PART_PICKLED_STATE,
    FXL_PART_PICKLED_CONSTANTS,
    FXL_PART_STATE_CONFIG,
    FXL_PART_CONSTANTS_CONFIG,
    FXL_PART_SAMPLE_INPUTS,
    FXL_PART_PROGRAM,
    FXL_PART_COUNT
} fxl_part;

/* Writes the part's path below the archive's root. False when the layout has no such part. */
bool fxl_part_path(fxl_out *out, fxl_archive_layout layout, fxl_part part, fxl_text program);

/* Sets `*entry` to NULL when the model is no .pt2, or lacks the part. False when memory runs out. */
bool fxl_part_find(fxl_task *task, const fxl_model *model, const fxl_program *program, fxl_part part,
                   const fxl_zip_entry **entry);

static inline const char *fxl_payload_folder(bool among_constants) {
    return among_constants ? "data/constants/" : "data/weights/";
}

static inline const char *fxl_extra_folder(fxl_archive_layout layout) {
    return layout == FXL_ARCHIVE_FLAT ? "extra_files/" : "extra/";
}

#endif
