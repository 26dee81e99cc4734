#include "write/archive/plan.h"

#include "codec/zip_writer.h"
#include "write/archive/assembly.h"
#include "write/export_json.h"

/* Each call counts for some bytes, since one may read and give nothing. */
enum { STEP_BYTES = 8 << 20, CALL_BYTES = 64 << 10, ZIP_DEPTH = 2, ENTRY_OVERHEAD = 256 };

typedef enum piece_kind { OPEN_ZIP, CLOSE_ZIP, ENTRY, TEXT, PROGRAM, STORAGE, ELEMENTS } piece_kind;

typedef struct piece {
    piece_kind kind;
    uint64_t size;
    union {
        fxl_text text;
        const fxl_program *program;
        fxl_storage *storage;
        const fxl_weight *weight;
    };
} piece;

struct fxl_plan {
    fxl_task *task;
    FXL_VEC(piece) pieces;
    uint64_t total;
    uint32_t depth; /* Of the zips that are open, in planning and then in writing. */
    uint32_t entries[ZIP_DEPTH];

    fxl_zip_writer zips[ZIP_DEPTH];
    fxl_text roots[ZIP_DEPTH];
    uint32_t next;
    bool reading;
    fxl_tensor_reader reader;
    fxl_assembler assembler;
};

fxl_plan *fxl_plan_new(fxl_task *task) {
    fxl_plan *plan = FXL_NEW(&task->scratch, fxl_plan, 1);
    if (plan) plan->task = task;
    return plan;
}

/* The entries around a piece learn their rough size, since a large one has another header. */
static bool add(fxl_plan *plan, piece added) {
    for (uint32_t i = 0; i < plan->depth; i++) {
        if (plan->entries[i] != FXL_NONE)
            plan->pieces.items[plan->entries[i]].size += added.size + ENTRY_OVERHEAD;
    }
    plan->total += added.size;
    return FXL_PUSH(&plan->task->scratch, &plan->pieces, added);
}

static bool take(fxl_plan *plan, fxl_out *out, fxl_text *text) {
    FXL_TRY(fxl_out_flush(plan->task, out));
    *text = (fxl_text){fxl_arena_copy(&plan->task->scratch, fxl_out_contents(out).data, out->length, 1),
                       out->length};
    out->length = 0;
    return text->data != nullptr;
}

bool fxl_plan_open_zip(fxl_plan *plan, const char *root) {
    FXL_TRY(plan->depth < ZIP_DEPTH);
    plan->entries[plan->depth++] = FXL_NONE;
    return add(plan, (piece){OPEN_ZIP, .text = fxl_text_of(root)});
}

bool fxl_plan_close_zip(fxl_plan *plan) {
    plan->depth--;
    return add(plan, (piece){CLOSE_ZIP});
}

static bool add_entry(fxl_plan *plan, fxl_text name) {
    FXL_TRY(add(plan, (piece){ENTRY, .text = name}));
    plan->entries[plan->depth - 1] = plan->pieces.count - 1;
    return true;
}

bool fxl_plan_entry(fxl_plan *plan, fxl_out *name) {
    fxl_text taken;
    return take(plan, name, &taken) && add_entry(plan, taken);
}

bool fxl_plan_record(fxl_plan *plan, const char *name, const char *contents) {
    return add_entry(plan, fxl_text_of(name)) &&
           add(plan, (piece){TEXT, strlen(contents), .text = fxl_text_of(contents)});
}

bool fxl_plan_text(fxl_plan *plan, fxl_out *text) {
    fxl_text taken;
    return take(plan, text, &taken) && add(plan, (piece){TEXT, taken.length, .text = taken});
}

bool fxl_plan_program(fxl_plan *plan, const fxl_program *program) {
    return add(plan, (piece){PROGRAM, .program = program});
}

bool fxl_plan_storage(fxl_plan *plan, fxl_storage *storage) {
    return add(plan, (piece){STORAGE, storage->size, .storage = storage});
}

bool fxl_plan_elements(fxl_plan *plan, const fxl_weight *weight) {
    FXL_TRY(fxl_read_weight(plan->task, &plan->reader, weight));
    return add(plan, (piece){ELEMENTS, plan->reader.remaining, .weight = weight});
}

static bool start_reading(fxl_plan *plan, const piece *now) {
    plan->reading = true;
    if (now->kind == ELEMENTS) return fxl_read_weight(plan->task, &plan->reader, now->weight);
    const fxl_storage *storage = now->storage;
    if (storage->assembly) return fxl_assembler_start(plan->task, &plan->assembler, storage);
    /* A storage is always all of an entry. */
    if (storage->entry && storage->archive->has_crcs && storage->size) {
        fxl_zip_writer_assume_crc(&plan->zips[plan->depth - 1], storage->entry->crc);
    }
    return fxl_read_storage(plan->task, &plan->reader, now->storage);
}

static bool copy_some(fxl_plan *plan, const piece *now, fxl_text *bytes) {
    bool is_assembled = now->kind == STORAGE && now->storage->assembly;
    if (!plan->reading) FXL_TRY(start_reading(plan, now));
    FXL_TRY(is_assembled ? fxl_assembler_next(plan->task, &plan->assembler, bytes)
                         : fxl_tensor_reader_next(plan->task, &plan->reader, bytes));
    plan->reading = (is_assembled ? plan->assembler.remaining : plan->reader.remaining) > 0;
    return true;
}

static bool advance(fxl_plan *plan, fxl_job *job) {
    const piece *now = &plan->pieces.items[plan->next];
    uint32_t top = plan->depth - 1;
    fxl_out *out = plan->depth ? &plan->zips[top].contents : &job->out;
    fxl_text bytes = FXL_TEXT("");
    switch (now->kind) {
    case OPEN_ZIP:
        plan->roots[plan->depth] = now->text;
        fxl_zip_writer_start(plan->task, &plan->zips[plan->depth++], out);
        break;
    /* NOLINTBEGIN(clang-analyzer-security.ArrayBound): both come only within an open zip. */
    case CLOSE_ZIP: FXL_TRY(fxl_zip_writer_finish(&plan->zips[--plan->depth])); break;
    case ENTRY: FXL_TRY(fxl_zip_writer_add(&plan->zips[top], plan->roots[top], now->text, now->size)); break;
    /* NOLINTEND(clang-analyzer-security.ArrayBound) */
    case TEXT: bytes = now->text; break;
    case PROGRAM: fxl_write_program_json(out, now->program); break;
    default: FXL_TRY(copy_some(plan, now, &bytes));
    }
    fxl_out_text(out, bytes);
    job->done += bytes.length;
    plan->next += !plan->reading;
    return true;
}

static bool write_pieces(fxl_job *job) {
    fxl_plan *plan = job->state;
    uint64_t limit = job->done + STEP_BYTES;
    for (uint64_t idle = 0; plan->next < plan->pieces.count; idle += plan->reading ? CALL_BYTES : 0) {
        if (job->done + idle >= limit || job->out.status != FXL_OK) {
            job->step = write_pieces;
            break;
        }
        FXL_TRY(advance(plan, job));
    }
    return true;
}

bool fxl_plan_run(fxl_plan *plan, fxl_job *job) {
    job->state = plan;
    job->total = plan->total;
    job->step = write_pieces;
    return true;
}
