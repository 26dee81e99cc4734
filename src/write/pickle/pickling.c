#include "write/pickle/pickling.h"

#include "pass/edit.h"

bool fxl_pickling_open(fxl_job *job, fxl_pickling *w) {
    fxl_task *task = &job->task;
    *w = (fxl_pickling){task,
                        fxl_job_derive(job, job->model),
                        {task, &job->out, 4},
                        .hides_paths = fxl_pickling_lists(task, "dropMeta", FXL_TEXT("stack_trace"), false),
                        .text = fxl_out_to_memory(&task->scratch)};
    fxl_pickler_start(&w->p);
    return w->model && fxl_device_option(task, w->model->strings, &w->device);
}

bool fxl_pickling_close(fxl_pickling *w, bool written) {
    /* A text that lacked memory may have been refused for being empty. */
    if (!written && w->text.status != FXL_OK) fxl_recover(w->task);
    if (!written) return w->task->error->status != FXL_OK && fxl_fail_at(w->task, "root%s", w->path.text);
    fxl_pickler_op(&w->p, FXL_OPCODE_STOP);
    return fxl_out_flush(w->task, &w->text);
}

bool fxl_pickling_has_originals(const fxl_program *program, const fxl_graph *graph) {
    for (uint32_t i = 0; i < graph->nodes.count; i++) FXL_TRY(graph->nodes.items[i].pickled);
    return program->form == FXL_FORM_FX;
}

fxl_text fxl_pickling_take_text(fxl_pickling *w) {
    fxl_text text = fxl_out_contents(&w->text);
    w->text.length = 0;
    text.data = fxl_arena_copy(&w->task->scratch, text.data, text.length, 1);
    if (!text.data) w->text.status = FXL_OUT_OF_MEMORY;
    return text.data ? text : FXL_TEXT("");
}

bool fxl_pickling_notice(fxl_pickling *w, const char *before, fxl_text subject, const char *after) {
    enum { MOST_NOTICES = 20 };
    if (w->is_rehearsal || w->said.count > MOST_NOTICES) return true;
    fxl_out_chars(&w->text, before);
    fxl_out_text(&w->text, subject);
    if (fxl_text_map_get(&w->said, fxl_out_contents(&w->text))) {
        w->text.length = 0;
        return true;
    }
    fxl_text_slot *slot = fxl_text_map_at(&w->task->scratch, &w->said, fxl_pickling_take_text(w));
    FXL_TRY(slot);
    slot->value = w;
    if (w->said.count > MOST_NOTICES) {
        fxl_notice(w->task, "further notices are left out");
    } else {
        fxl_notice(w->task, "%s%.*s%s", before, FXL_QUOTE(subject), after);
    }
    return true;
}

bool fxl_pickling_lists(const fxl_task *task, const char *option, fxl_text wanted, bool by_prefix) {
    const char *list;
    for (size_t i = 0; (list = fxl_option_at(task, option, i)); i++) {
        while (*(list += strspn(list, ", "))) {
            fxl_text item = {list, strcspn(list, ", ")};
            bool fits = by_prefix ? item.length <= wanted.length : item.length == wanted.length;
            if (fits && fxl_text_equal(item, fxl_text_slice(wanted, 0, item.length))) return true;
            list += item.length;
        }
    }
    return false;
}

bool fxl_pickling_recall(fxl_pickling *w, const void *address) {
    uint32_t place = fxl_map_get(&w->places, (uintptr_t)address);
    if (place != FXL_NONE) fxl_pickler_recall(&w->p, place);
    return place != FXL_NONE;
}

bool fxl_pickling_remember(fxl_pickling *w, const void *address) {
    return fxl_map_put(&w->task->scratch, &w->places, (uintptr_t)address, fxl_pickler_remember(&w->p));
}

void fxl_pickling_begin_stand_in(fxl_pickling *w, const char *class_name, const char *method) {
    fxl_pickler_begin_call(&w->p, FXL_STAND_INS, method);
    fxl_pickler_import(&w->p, FXL_STAND_INS, class_name);
    fxl_pickler_begin_attributes(&w->p);
}

void fxl_pickling_end_unpickle_call(fxl_pickling *w) {
    fxl_pickler_op(fxl_pickling_key(w, "unpickle_state"), FXL_OPCODE_BINPERSID);
    fxl_pickler_end_call(&w->p);
}

void fxl_pickling_end_stand_in(fxl_pickling *w) {
    fxl_pickler_end_attributes(&w->p);
    fxl_pickling_end_unpickle_call(w);
}
