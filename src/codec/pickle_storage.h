/* A storage that is pickled outside torch.save, as `torch.storage._load_from_bytes(bytes)`. The bytes are in
 * the format that torch.save had before zip: five pickles, the number of elements, and the elements. */
#ifndef FXL_CODEC_PICKLE_STORAGE_H
#define FXL_CODEC_PICKLE_STORAGE_H

#include "base/out.h"
#include "codec/pickle.h"

/* The items of the tuple that stands for a storage in a pickle. */
enum { FXL_ID_TAG, FXL_ID_CLASS, FXL_ID_KEY, FXL_ID_LOCATION, FXL_ID_COUNT };

/* Whether it is the number with which such a file begins. */
bool fxl_pickle_is_legacy_magic(fxl_pickled object);

/* `*id` is like the persistent id in a zip, ("storage", class, key, location, count...), but its objects' ids
 * are of another pickle. It is NULL when `object` is no such storage. Both results last as long as the task.
 */
bool fxl_pickle_inline_storage(fxl_task *task, fxl_pickled object, fxl_pickled *id, fxl_text *elements);

/* Writes what comes before the `count` elements of a storage such as `FloatStorage`. */
void fxl_pickle_write_storage_head(fxl_task *task, fxl_out *out, fxl_text class_name, fxl_text location,
                                   uint64_t count);

#endif
