#include "write/pickle/storages.h"

#include "codec/pickle_storage.h"

enum { CHUNK_BYTES = 1 << 20 };

bool fxl_pickling_storage(fxl_pickling *w, fxl_pickled_storages *storages, fxl_pickled id) {
    const fxl_zip *zip = w->model->archive;
    fxl_pickled type = fxl_pickle_item(id, FXL_ID_CLASS), count = fxl_pickle_item(id, FXL_ID_COUNT);
    fxl_text key = fxl_pickle_string(fxl_pickle_item(id, FXL_ID_KEY));
    if (!zip)
        return FXL_PICKLING_REFUSE(w,
                                   "its data is in the format that torch.save had before zip: save it again");
    const fxl_zip_entry *entry = fxl_zip_find(zip, w->model->archive_root, "data/%.*s", FXL_QUOTE(key));
    if (!entry || !fxl_pickle_is(type, FXL_PICKLE_GLOBAL) || !fxl_pickle_is(count, FXL_PICKLE_INT) ||
        count->integer < 0 || (uint64_t)count->integer > entry->size) {
        return fxl_fail(w->task, FXL_MALFORMED, "the archive lacks the data of storage '%.*s'",
                        FXL_QUOTE(key));
    }
    uint32_t *index =
        fxl_map_at(&w->task->scratch, &storages->by_entry, (uint64_t)(entry - zip->entries.items));
    FXL_TRY(index);
    if (*index < storages->list.count) {
        fxl_pickler_recall(&w->p, storages->list.items[*index].place);
        return true;
    }
    *index = storages->list.count;
    return FXL_PUSH(&w->task->scratch, &storages->list, (fxl_pickled_storage){entry, id});
}

static bool begin_storage(fxl_pickling *w, fxl_pickled_storages *storages,
                          const fxl_pickled_storage *storage) {
    fxl_task *task = w->task;
    fxl_zip_stream stream;
    FXL_TRY(storages->buffer || (storages->buffer = fxl_arena_uninitialized(&task->scratch, CHUNK_BYTES)));
    FXL_TRY(fxl_zip_stream_open(task, &task->scratch, w->model->archive, storage->entry, &stream));
    storages->stream = stream;
    fxl_pickling_begin_storage(w, storage->id, storage->entry->size);
    return true;
}

bool fxl_pickling_stream_storages(fxl_pickling *w, fxl_pickled_storages *storages, uint64_t *done) {
    fxl_pickled_storage *storage = &storages->list.items[storages->next];
    size_t length;
    FXL_TRY(storages->stream.entry || begin_storage(w, storages, storage));
    FXL_TRY(fxl_zip_stream_read(w->task, &storages->stream, storages->buffer, CHUNK_BYTES, &length));
    fxl_out_bytes(w->p.out, storages->buffer, length);
    *done += length;
    if (length) return true;
    fxl_pickler_end_call(&w->p);
    storage->place = fxl_pickler_remember(&w->p);
    fxl_pickler_op(&w->p, FXL_OPCODE_POP);
    storages->stream.entry = nullptr;
    storages->next++;
    return true;
}
