/* The weights of a module that torch.save wrote. A dump holds each storage inside the pickle, so they are
 * streamed before anything else and wait in the memo for the tensors that view them. */
#ifndef FXL_WRITE_PICKLE_STORAGES_H
#define FXL_WRITE_PICKLE_STORAGES_H

#include "codec/zip.h"
#include "write/pickle/pickling.h"

typedef struct fxl_pickled_storage {
    const fxl_zip_entry *entry;
    fxl_pickled id;
    uint32_t place;
} fxl_pickled_storage;

/* Zero is an empty list. */
typedef struct fxl_pickled_storages {
    FXL_VEC(fxl_pickled_storage) list;
    fxl_map by_entry;
    uint32_t next;
    fxl_zip_stream stream; /* Of the next one, once it has an entry. */
    char *buffer;
} fxl_pickled_storages;

/* Pushes the storage that a persistent id names. In a rehearsal, it adds that storage to the list. */
bool fxl_pickling_storage(fxl_pickling *w, fxl_pickled_storages *storages, fxl_pickled id);

/* Writes the next megabyte; call it while `next` is within the list. It may fail with FXL_PENDING. */
bool fxl_pickling_stream_storages(fxl_pickling *w, fxl_pickled_storages *storages, uint64_t *done);

#endif
