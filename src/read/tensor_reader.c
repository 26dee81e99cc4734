/* Reading a tensor's elements in order, whatever its strides, with little memory. */
#include "base/limits.h"
#include "read/weights.h"

enum {
    CHUNK_SIZE = 1 << 20,  /* Read at a time. */
    BLOCK_SIZE = 16 << 20, /* Gathered at a time. The larger it is, the longer the runs of a transpose. */
    CHEAP_READ_SIZE = 16 << 10,
    LARGEST_WASTE = 8,
    DEFLATE_BEST_RATIO = 1032,
    MAX_AXES = 64 /* Each has two elements or more, and their count fits 64 bits. */
};

/* An expanded tensor repeats its elements, so a few bytes can describe any amount of output. */
constexpr uint32_t LARGEST_EXPANSION = 1u << 30;

/* Steps are in bytes. */
typedef struct axis {
    uint64_t size;
    uint64_t source_step;
    uint64_t target_step;
} axis;

typedef struct box {
    axis axes[MAX_AXES];
    uint32_t rank;
} box;

typedef struct buffer {
    char *data;
    size_t capacity;
} buffer;

typedef struct fxl_tensor_cursor {
    fxl_storage *storage;
    box shape;
    uint64_t offset;
    uint32_t item_size;
    uint64_t given; /* Bytes so far. */

    fxl_zip_stream stream;
    bool streaming;
    size_t filled; /* Bytes of the chunk or block that a pending read interrupted. */
    bool located;
    fxl_input data; /* The storage, for random access. */

    buffer chunk, block, inflated;
    const fxl_storage *inflated_storage;
} cursor;

static bool reserve(fxl_task *task, buffer *room, size_t size) {
    if (size <= room->capacity) return true;
    if (size < room->capacity * 2) size = room->capacity * 2;
    FXL_TRY(room->data = fxl_arena_uninitialized(&task->scratch, size));
    room->capacity = size;
    return true;
}

static size_t at_most(uint64_t value, size_t limit) { return value < limit ? (size_t)value : limit; }

/* Leaves out axes of one element, and joins those that continue each other. */
static void describe(cursor *at, const fxl_tensor_meta *tensor) {
    at->item_size = fxl_dtype_describe(tensor->dtype)->bytes;
    at->offset = (uint64_t)tensor->storage_offset.number.integer * at->item_size;
    box *shape = &at->shape;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        axis next = {(uint64_t)tensor->sizes.items[i].number.integer,
                     (uint64_t)tensor->strides.items[i].number.integer * at->item_size, 0};
        if (next.size == 1) continue;
        if (shape->rank && shape->axes[shape->rank - 1].source_step == next.size * next.source_step) {
            next.size *= shape->axes[--shape->rank].size;
        }
        shape->axes[shape->rank++] = next;
    }
    uint64_t step = at->item_size;
    for (uint32_t i = shape->rank; i-- > 0; step *= shape->axes[i].size) shape->axes[i].target_step = step;
}

static bool begin(fxl_task *task, fxl_tensor_reader *reader, fxl_storage *storage,
                  const fxl_tensor_meta *view, uint64_t size) {
    if (!reader->cursor) FXL_TRY(reader->cursor = FXL_NEW(&task->scratch, cursor, 1));
    cursor *at = reader->cursor;
    reader->remaining = size;
    at->storage = storage;
    at->shape.rank = 0;
    at->offset = at->given = at->filled = 0;
    at->item_size = 1;
    at->streaming = at->located = false;
    if (view && size) describe(at, view);
    return true;
}

bool fxl_read_storage(fxl_task *task, fxl_tensor_reader *reader, fxl_storage *storage) {
    return begin(task, reader, storage, nullptr, storage->size);
}

bool fxl_read_weight(fxl_task *task, fxl_tensor_reader *reader, const fxl_weight *weight) {
    uint64_t size = 0;
    FXL_TRY(fxl_weight_require_data(task, weight));
    fxl_tensor_bytes(weight->tensor, &size);
    if (size > LARGEST_EXPANSION && size > weight->storage->size) {
        return fxl_fail(task, FXL_TOO_LARGE, "%.200s expands %llu bytes to %llu, past the limit of 1 GiB",
                        weight->name->text, (unsigned long long)weight->storage->size,
                        (unsigned long long)size);
    }
    return begin(task, reader, weight->storage, weight->tensor, size);
}

/* Fills `target` with the next `length` bytes of the storage's entry. */
static bool stream(fxl_task *task, cursor *at, char *target, size_t length) {
    fxl_storage *storage = at->storage;
    if (!at->streaming) {
        FXL_TRY(fxl_zip_stream_reopen(task, &task->scratch, storage->archive, storage->entry, &at->stream));
        at->streaming = true;
    }
    while (at->filled < length) {
        size_t got;
        FXL_TRY(fxl_zip_stream_read(task, &at->stream, target + at->filled, length - at->filled, &got));
        if (!got) return fxl_fail(task, FXL_MALFORMED, "%.*s ends early", FXL_QUOTE(storage->entry->name));
        at->filled += got;
    }
    at->filled = 0;
    if (at->stream.produced == storage->size) storage->verified = true;
    return true;
}

/* One step towards random access: a checksum covers a whole entry, and a compressed one cannot be sought. */
static bool locate(fxl_task *task, cursor *at) {
    fxl_storage *storage = at->storage;
    bool compressed = storage->entry && storage->entry->method != FXL_ZIP_STORED;
    if (storage->entry && (!storage->verified || (compressed && at->inflated_storage != storage))) {
        uint64_t done = at->streaming ? at->stream.produced - at->filled : 0;
        size_t length = at_most(storage->size - done, CHUNK_SIZE);
        if (!compressed) return reserve(task, &at->chunk, length) && stream(task, at, at->chunk.data, length);
        if (storage->size > FXL_MAX_DOCUMENT_BYTES ||
            storage->size / DEFLATE_BEST_RATIO > storage->entry->compressed_size) {
            return fxl_fail(task, FXL_TOO_LARGE,
                            "%.*s is too large to read out of order while it is compressed",
                            FXL_QUOTE(storage->entry->name));
        }
        at->inflated_storage = nullptr;
        FXL_TRY(reserve(task, &at->inflated, (size_t)storage->size));
        FXL_TRY(stream(task, at, at->inflated.data + done, length));
        if (done + length == storage->size) at->inflated_storage = storage;
        return true;
    }
    at->data = compressed ? fxl_input_of(fxl_memory_source(at->inflated.data, (size_t)storage->size))
                          : storage->bytes;
    if (storage->entry && !compressed) {
        FXL_TRY(fxl_zip_locate(task, storage->archive, storage->entry, &at->data));
    }
    at->located = true;
    return true;
}

static inline void copy_items(const axis *along, size_t item_size, const char *source, char *target) {
    size_t source_step = (size_t)along->source_step, target_step = (size_t)along->target_step;
    for (size_t i = 0, count = (size_t)along->size; i < count; i++) {
        memcpy(target + i * target_step, source + i * source_step, item_size);
    }
}

static void copy_box(const axis *axes, uint32_t rank, size_t item_size, const char *source, char *target) {
    while (rank > 1 && axes[rank - 1].size == 1) rank--;
    if (rank > 1) {
        for (size_t i = 0; i < axes->size; i++) {
            copy_box(axes + 1, rank - 1, item_size, source + i * axes->source_step,
                     target + i * axes->target_step);
        }
    } else if (item_size == 2) { /* A constant size makes each copy one instruction. */
        copy_items(axes, 2, source, target);
    } else if (item_size == 4) {
        copy_items(axes, 4, source, target);
    } else {
        copy_items(axes, item_size, source, target);
    }
}

/* Halves `part` across its widest steps until each piece is worth one read. The first `*skipped` bytes of it
 * were copied before a read was pending. */
static bool gather_box(fxl_task *task, cursor *at, box *part, uint64_t source, char *target,
                       size_t *skipped) {
    uint64_t extent = at->item_size, useful = at->item_size;
    axis *widest = nullptr;
    for (axis *each = part->axes; each < part->axes + part->rank; each++) {
        extent += (each->size - 1) * each->source_step;
        useful *= each->size;
        if (each->size > 1 && (!widest || each->source_step > widest->source_step)) widest = each;
    }
    if (useful <= *skipped) {
        *skipped -= (size_t)useful;
        return true;
    }
    if (!widest || extent <= CHEAP_READ_SIZE || (extent <= CHUNK_SIZE && extent <= useful * LARGEST_WASTE)) {
        FXL_TRY(reserve(task, &at->chunk, (size_t)extent));
        FXL_TRY(fxl_input_read(task, &at->data, source, at->chunk.data, (size_t)extent));
        copy_box(part->axes, part->rank, at->item_size, at->chunk.data, target);
        at->filled += (size_t)useful;
        return true;
    }
    uint64_t size = widest->size, half = size / 2;
    widest->size = half;
    FXL_TRY(gather_box(task, at, part, source, target, skipped));
    widest->size = size - half;
    FXL_TRY(gather_box(task, at, part, source + half * widest->source_step,
                       target + half * widest->target_step, skipped));
    widest->size = size;
    return true;
}

/* The next block is a run along the outermost axis whose slices fit in one. */
static bool gather(fxl_task *task, cursor *at, fxl_text *elements) {
    uint64_t source = at->offset, index = 0;
    box part = {.rank = 0};
    for (const axis *each = at->shape.axes; each < at->shape.axes + at->shape.rank; each++) {
        if (!part.rank) {
            index = at->given / each->target_step % each->size;
            source += index * each->source_step;
        }
        if (each->target_step > BLOCK_SIZE) continue;
        part.axes[part.rank] = *each;
        if (!part.rank++)
            part.axes[0].size = at_most(each->size - index, BLOCK_SIZE / (size_t)each->target_step);
    }
    size_t length = (size_t)(part.axes[0].size * part.axes[0].target_step), skipped = at->filled;
    FXL_TRY(reserve(task, &at->block, length));
    FXL_TRY(gather_box(task, at, &part, source, at->block.data, &skipped));
    at->filled = 0;
    *elements = (fxl_text){at->block.data, length};
    return true;
}

static bool next(fxl_task *task, cursor *at, uint64_t remaining, fxl_text *elements) {
    bool contiguous =
        !at->shape.rank || (at->shape.rank == 1 && at->shape.axes[0].source_step == at->item_size);
    bool whole_entry = contiguous && at->storage->entry && at->given + remaining == at->storage->size;
    if (!whole_entry && !at->located) return locate(task, at);
    if (!contiguous) return gather(task, at, elements);
    size_t length = at_most(remaining, CHUNK_SIZE);
    FXL_TRY(reserve(task, &at->chunk, length));
    FXL_TRY(whole_entry ? stream(task, at, at->chunk.data, length)
                        : fxl_input_read(task, &at->data, at->offset + at->given, at->chunk.data, length));
    *elements = (fxl_text){at->chunk.data, length};
    return true;
}

bool fxl_tensor_reader_next(fxl_task *task, fxl_tensor_reader *reader, fxl_text *elements) {
    *elements = FXL_TEXT("");
    if (!reader->remaining) return true;
    FXL_TRY(next(task, reader->cursor, reader->remaining, elements));
    reader->cursor->given += elements->length;
    reader->remaining -= elements->length;
    return true;
}
