/* What the files that write a .pt2 share. */
#ifndef FXL_WRITE_ARCHIVE_PACKAGE_H
#define FXL_WRITE_ARCHIVE_PACKAGE_H

#include "read/archive_paths.h"
#include "read/torch_save.h"
#include "write/archive/plan.h"

typedef struct fxl_packaged {
    const fxl_program *original; /* In the job's model. */
    fxl_program *program;        /* As it is written. */
    fxl_text name;
    fxl_weights weights;
    bool is_indexed;
    fxl_storage *sample_inputs;    /* NULL when there are none. */
    fxl_torch_save *saved_samples; /* Decoded only to change their device. */
} fxl_packaged;

typedef struct fxl_package {
    fxl_task *task;
    const fxl_model *source;
    fxl_model *model;
    FXL_VEC(fxl_packaged) programs;
    int release;
    fxl_archive_layout layout;
    fxl_device device; /* With no type, each tensor stays where it is. */
    fxl_plan *plan;
    fxl_out name; /* Of the next entry. */
    uint32_t payload_count;
} fxl_package;

/* Begins the entry for that part of the program. */
bool fxl_package_entry(fxl_package *package, const fxl_packaged *packaged, fxl_part part);

/* Plans the state dict or the constants, in the form that the release can load. */
bool fxl_plan_payloads(fxl_package *package, fxl_packaged *packaged, bool among_constants);

/* Each plans the contents of an entry as torch.save would write them. */
bool fxl_plan_pickled_weights(fxl_package *package, fxl_packaged *packaged, bool among_constants);
bool fxl_plan_pickle_copy(fxl_package *package, fxl_packaged *packaged, fxl_torch_save *saved);

/* Leaves each tensor its metadata and its ties, and no data. */
bool fxl_strip_weights(fxl_package *package);

/* Gives the weights the data that a safetensors file has under their names. */
bool fxl_restore_weights(fxl_package *package, const fxl_weights *file);

/* In a safetensors or npz file of several programs, this comes between a program's name and a weight's. */
#define FXL_PROGRAM_SEPARATOR "/"

/* A payload is read as one dtype, so weights that view a storage as two do not share one. */
static inline uint64_t fxl_payload_key(const fxl_weight *weight) {
    return (uint64_t)weight->storage->index << 32 | (uint32_t)weight->tensor->dtype;
}

#endif
