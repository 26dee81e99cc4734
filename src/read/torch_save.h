/* What torch.save writes: a zip of one pickle and the storages that its tensors view. */
#ifndef FXL_READ_TORCH_SAVE_H
#define FXL_READ_TORCH_SAVE_H

#include "codec/json.h"
#include "codec/pickle_storage.h"
#include "read/weights.h"

typedef struct fxl_torch_save {
    const fxl_zip *archive;
    fxl_text root; /* `archive/` */
    const fxl_zip_entry *pickle_entry;
    fxl_pickle pickle;
    fxl_text_map storages; /* By key. */
} fxl_torch_save;

/* Reads the pickle of an archive that is an entry of another, into scratch memory. */
bool fxl_torch_save_open(fxl_task *task, const fxl_storage *file, fxl_torch_save *saved);

/* Fails unless the archive's `byteorder` record, if it has one, says little. */
bool fxl_require_little_endian(fxl_task *task, const fxl_zip *archive, fxl_text root);

/* The tuple that stands for a storage in the pickle, or NULL for any other object. */
fxl_pickled fxl_storage_id(fxl_pickled object);

/* The storage with that key, which is empty if the archive lacks it. A new one is added to `weights`. */
bool fxl_torch_save_storage(fxl_task *task, fxl_torch_save *saved, fxl_text key, fxl_weights *weights,
                            fxl_storage **storage);

/* `FloatStorage`; NULL for a dtype that is saved as an untyped storage. */
const char *fxl_storage_class(int32_t dtype);

/* Sets the weight's data, tensor and storage, and its role if it is a parameter. Whatever is not a plain
 * strided tensor is opaque, with neither tensor nor storage. New storages are added to `weights`; without
 * `weights`, the tensor is only described. */
bool fxl_torch_save_describe(fxl_task *task, const fxl_model *model, fxl_torch_save *saved,
                             fxl_pickled object, fxl_weights *weights, fxl_weight *weight);

#endif
