#include "write/archive/assembly.h"

enum { WINDOW_SIZE = 32 << 20, CHUNK_SIZE = 1 << 20 };

/* Places count elements from the start of the storage. */
typedef struct span {
    uint64_t start, end;
} span;

static uint64_t size_at(const fxl_tensor_meta *view, uint32_t axis) {
    return (uint64_t)view->sizes.items[axis].number.integer;
}

static uint64_t stride_at(const fxl_tensor_meta *view, uint32_t axis) {
    return (uint64_t)view->strides.items[axis].number.integer;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Places that include those of the elements from `first` to `last`, and no others if these are one. */
static span places_of(const fxl_tensor_meta *view, uint64_t first, uint64_t last) {
    uint64_t offset = (uint64_t)view->storage_offset.number.integer;
    span places = {offset, offset + 1};
    for (uint32_t axis = view->sizes.count; axis-- > 0;) {
        uint64_t size = size_at(view, axis);
        bool wraps = first / size != last / size;
        places.start += (wraps ? 0 : first % size) * stride_at(view, axis);
        places.end += (wraps ? size - 1 : last % size) * stride_at(view, axis);
        first /= size;
        last /= size;
    }
    return places;
}

bool fxl_assembler_start(fxl_task *task, fxl_assembler *assembler, const fxl_storage *storage) {
    if (least(storage->size, WINDOW_SIZE) > assembler->capacity) {
        assembler->capacity = (size_t)least(storage->size * 2, WINDOW_SIZE);
        FXL_TRY(assembler->window = fxl_arena_uninitialized(&task->scratch, assembler->capacity));
        FXL_TRY(assembler->taken = fxl_arena_uninitialized(&task->scratch, assembler->capacity));
    }
    if (!assembler->chunk) FXL_TRY(assembler->chunk = fxl_arena_uninitialized(&task->scratch, CHUNK_SIZE));
    assembler->storage = storage;
    assembler->remaining = storage->size;
    return true;
}

/* Copies `count` elements that are `stride` places apart. False when one differs from what is there. */
static inline bool put_run(fxl_assembler *assembler, size_t item_size, const char *source, size_t place,
                           size_t stride, size_t count) {
    char *window = assembler->window, *taken = assembler->taken;
    for (; count--; source += item_size, place += stride) {
        FXL_TRY(!taken[place] || memcmp(window + place * item_size, source, item_size) == 0);
        memcpy(window + place * item_size, source, item_size);
        taken[place] = 1;
    }
    return true;
}

static bool scatter_chunk(fxl_assembler *assembler, const fxl_tensor_meta *view, span window,
                          size_t item_size, size_t count) {
    uint32_t rank = view->sizes.count;
    uint64_t row = rank ? size_at(view, rank - 1) : 1, stride = rank ? stride_at(view, rank - 1) : 0;
    for (size_t done = 0, run; done < count; done += run) {
        uint64_t element = assembler->element + done, start = places_of(view, element, element).start;
        run = (size_t)least(count - done, row - element % row);
        if (start >= window.end || start + (run - 1) * stride < window.start) continue;
        size_t first =
            stride && start < window.start ? (size_t)((window.start - start + stride - 1) / stride) : 0;
        size_t end = stride ? (size_t)least(run, (window.end - start + stride - 1) / stride) : run;
        const char *source = assembler->chunk + (done + first) * item_size;
        size_t place = (size_t)(start + first * stride - window.start);
        /* A constant size makes each copy one instruction. */
        FXL_TRY(item_size == 2   ? put_run(assembler, 2, source, place, (size_t)stride, end - first)
                : item_size == 4 ? put_run(assembler, 4, source, place, (size_t)stride, end - first)
                                 : put_run(assembler, item_size, source, place, (size_t)stride, end - first));
    }
    return true;
}

/* Reads the part's next chunk that reaches into the window, if it has one. */
static bool take_from_part(fxl_task *task, fxl_assembler *assembler, span window, size_t item_size) {
    const fxl_assembly_part *part = &assembler->storage->assembly->parts.items[assembler->part];
    for (uint64_t total = part->elements.size / item_size; assembler->element < total;) {
        size_t count = (size_t)least(total - assembler->element, CHUNK_SIZE / item_size);
        span places = places_of(part->view, assembler->element, assembler->element + count - 1);
        bool reaches = places.start < window.end && places.end > window.start;
        if (reaches) {
            FXL_TRY(fxl_input_read(task, &part->elements, assembler->element * item_size, assembler->chunk,
                                   count * item_size));
        }
        if (reaches && !scatter_chunk(assembler, part->view, window, item_size, count)) {
            return fxl_fail(
                task, FXL_REFUSED,
                "weight '%.200s' is tied or repeats its elements, and the safetensors file gives them different values",
                part->name->text);
        }
        assembler->element += count;
        if (reaches) return true;
    }
    assembler->part++;
    assembler->element = 0;
    return true;
}

bool fxl_assembler_next(fxl_task *task, fxl_assembler *assembler, fxl_text *bytes) {
    const fxl_assembly *assembly = assembler->storage->assembly;
    size_t item_size = fxl_dtype_describe(assembly->parts.items[0].view->dtype)->bytes;
    size_t length = (size_t)least(assembler->remaining, WINDOW_SIZE);
    uint64_t start = assembler->storage->size - assembler->remaining;
    *bytes = FXL_TEXT("");
    if (!assembler->window_is_clear) {
        memset(assembler->window, 0, length);
        memset(assembler->taken, 0, length / item_size);
        assembler->window_is_clear = true;
    }
    if (assembler->part < assembly->parts.count) {
        return take_from_part(task, assembler, (span){start / item_size, (start + length) / item_size},
                              item_size);
    }
    *bytes = (fxl_text){assembler->window, length};
    assembler->remaining -= length;
    assembler->part = 0;
    assembler->window_is_clear = false;
    return true;
}
