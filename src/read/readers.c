#include "read/reader.h"

/* The tail holds the directory of most archives. */
enum { HEAD_SIZE = 64 << 10, TAIL_SIZE = 128 << 10 };

static const fxl_reader *const readers[] = {
    &fxl_pt2_reader,          &fxl_export_json_reader,
#ifndef FXL_READ_ONLY
    &fxl_saved_module_reader, &fxl_pickle_reader,      &fxl_entangle_text_reader, &fxl_fx_text_reader,
#endif
};

bool fxl_probe_contents(fxl_task *task, const fxl_probe *probe, fxl_text *contents) {
    *contents = probe->contents;
    return contents->data ||
           fxl_input_load(task, &task->scratch, &probe->input, 0, probe->input.size, contents);
}

static bool start_probe(fxl_task *task, fxl_model *model, fxl_probe *probe) {
    uint64_t size = model->input.size, head_size = size < HEAD_SIZE ? size : HEAD_SIZE;
    *probe = (fxl_probe){.input = model->input};
    fxl_input_prefetch(&probe->input, size < TAIL_SIZE ? 0 : size - TAIL_SIZE, TAIL_SIZE);
    FXL_TRY(fxl_input_load(task, &task->scratch, &probe->input, 0, head_size, &probe->head));
    if (size == head_size) probe->contents = probe->head;
    if (fxl_text_starts_with(probe->head, "\x1f\x8b")) {
        /* An archive is read again later, so what was inflated stays with the model. */
        if (!fxl_gunzip(task, &model->arena, &model->input, &probe->contents))
            return fxl_fail_at(task, "a gzip file");
        size = probe->contents.length;
        model->input = probe->input = fxl_input_of(fxl_memory_source(probe->contents.data, (size_t)size));
        probe->head = fxl_text_slice(probe->contents, 0, size < HEAD_SIZE ? (size_t)size : HEAD_SIZE);
    }
    if (!fxl_text_starts_with(probe->head, "PK\3\4") && !fxl_text_starts_with(probe->head, "PK\5\6"))
        return true;
    fxl_zip *archive;
    FXL_TRY(archive = FXL_NEW(&model->arena, fxl_zip, 1));
    model->archive = probe->archive = archive;
    return fxl_zip_open(task, &model->arena, &probe->input, archive);
}

static bool link_programs(fxl_task *task, fxl_model *model) {
    for (uint32_t i = 0; i < model->programs.count; i++) {
        fxl_program *program = &model->programs.items[i];
        if (!fxl_program_link(task, program))
            return fxl_fail_at(task, "graph '%.200s'", fxl_name_chars(program->name));
    }
    return true;
}

bool fxl_read_model(fxl_task *task, fxl_model *model) {
    fxl_probe probe;
    FXL_TRY(start_probe(task, model, &probe));
    fxl_error declined = {FXL_OK,
                          "not a graph that fxlens reads: no .pt2, program JSON, FX pickle or FX text"};
    for (size_t i = 0; i < FXL_COUNT_OF(readers); i++) {
        if (!readers[i]->recognizes(&probe)) continue;
        model->format = readers[i]->name;
        model->description = readers[i]->description;
        if (readers[i]->read(task, &probe, model)) return link_programs(task, model);
        if (task->error->status != FXL_UNRECOGNIZED || model->programs.count > 0) return false;
        if (declined.status == FXL_OK) declined = *task->error;
        fxl_recover(task);
    }
    const char *foreign = fxl_describe_foreign(&probe);
    return fxl_fail(task, FXL_UNRECOGNIZED, "%s", foreign ? foreign : declined.message);
}
