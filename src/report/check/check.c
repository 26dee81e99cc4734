/* The report "check": what would break or endanger a load in PyTorch. A file that is too broken for fxlens to
 * load has been refused already, with FXL_UNSOUND. */
#include <stdarg.h>
#include <stdio.h>

#include "codec/json_writer.h"
#include "read/archive_paths.h"
#include "report/check/findings.h"
#include "report/report.h"

enum { BUFFER_SIZE = 1 << 20, BYTES_IN_A_STEP = 8 << 20, LEAST_BYTES_OF_A_READ = 4 << 10 };

typedef struct checking {
    fxl_findings findings;
    uint32_t next_program, next_entry;
    bool *was_read; /* Entries that loading has checked. */
    bool is_reading;
    fxl_zip_stream stream;
    char *buffer;
} checking;

bool fxl_add_finding(fxl_findings *f, bool is_problem, const char *kind, const char *format, ...) {
    char message[sizeof f->job->task.error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fxl_arena *arena = &f->job->task.scratch;
    fxl_out text = fxl_out_to_memory(arena);
    if (f->program && f->job->model->programs.count > 1)
        fxl_out_format(&text, "%s: ", fxl_name_chars(f->program->name));
    fxl_out_chars(&text, message);
    fxl_text_slot *slot;
    FXL_TRY(text.status == FXL_OK && (slot = fxl_text_map_at(arena, &f->said, fxl_out_contents(&text))));
    if (slot->value) return true;
    slot->value = kind;
    return FXL_PUSH(arena, &f->list, (fxl_finding){kind, is_problem, fxl_out_contents(&text)});
}

static void write_findings(fxl_json_writer *json, const fxl_findings *f, bool problems) {
    fxl_json_open(fxl_json_key(json, problems ? "problems" : "notes"), '[');
    for (uint32_t i = 0; i < f->list.count; i++) {
        if (f->list.items[i].is_problem != problems) continue;
        fxl_json_open(json, '{');
        fxl_json_chars(fxl_json_key(json, "kind"), f->list.items[i].kind);
        fxl_json_text(fxl_json_key(json, "message"), f->list.items[i].message);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static void write_unjudged(fxl_json_writer *json, const fxl_model *model, const fxl_pickle_globals *globals) {
    fxl_json_open(fxl_json_key(json, "unjudged"), '[');
    if (model->programs.count)
        fxl_json_chars(json, "what the operators do, and whether their arguments suit them");
    if (globals->list.count)
        fxl_json_chars(json, "what the imported functions do with the arguments that the pickles give them");
    bool has_compiled_code = false;
    for (uint32_t i = 0; model->archive && i < model->archive->entries.count; i++)
        has_compiled_code |= fxl_text_contains(model->archive->entries.items[i].name, "aotinductor/");
    if (has_compiled_code)
        fxl_json_chars(json, "the compiled code in the package, which runs when it is loaded");
    if (model->archive && !model->archive->has_crcs)
        fxl_json_chars(json, "whether the data is intact: the archive has no checksums");
    if (model->programs.count && model->programs.items->form == FXL_FORM_FX)
        fxl_json_chars(
            json,
            "the Python functions, methods and modules that the graph calls, and any source code in the file");
    if (model->layout == FXL_ARCHIVE_NONE) fxl_json_chars(json, "weights, which only a .pt2 is checked for");
    fxl_json_close(json, ']');
}

static bool finish(fxl_job *job) {
    fxl_findings *findings = &((checking *)job->state)->findings;
    fxl_json_writer *json = &(fxl_json_writer){&job->out, false};
    fxl_pickle_globals globals = {0};
    FXL_TRY(fxl_list_pickle_globals(&job->task, job->model, &globals) &&
            fxl_check_imports(findings, &globals));
    fxl_json_open(json, '{');
    write_findings(json, findings, true);
    write_findings(json, findings, false);
    fxl_json_open(fxl_json_key(json, "imports"), '[');
    for (uint32_t i = 0; i < globals.list.count; i++) {
        fxl_json_open(json, '{');
        fxl_json_text(fxl_json_key(json, "name"), globals.list.items[i].name);
        fxl_json_text(fxl_json_key(json, "entry"), globals.list.items[i].entry);
        fxl_json_bool(fxl_json_key(json, "ordinary"), globals.list.items[i].ordinary);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    write_unjudged(json, job->model, &globals);
    fxl_json_close(json, '}');
    return true;
}

/* A length of zero is the end of the entry. */
static bool read_more(fxl_job *job, checking *c, size_t *length) {
    const fxl_zip *zip = job->model->archive;
    if (!c->is_reading)
        FXL_TRY(fxl_zip_stream_reopen(&job->task, &job->task.scratch, zip, &zip->entries.items[c->next_entry],
                                      &c->stream));
    c->is_reading = true;
    return fxl_zip_stream_read(&job->task, &c->stream, c->buffer, BUFFER_SIZE, length);
}

static bool check_entries(fxl_job *job) {
    checking *c = job->state;
    const fxl_zip *zip = job->model->archive;
    for (size_t read = 0; zip && c->next_entry < zip->entries.count;) {
        if (read >= BYTES_IN_A_STEP) return (job->step = check_entries);
        size_t length = 0;
        if (!c->was_read[c->next_entry] && !read_more(job, c, &length)) {
            fxl_error cause = *job->task.error;
            FXL_TRY(fxl_recover(&job->task) && fxl_problem(&c->findings, "checksum", "%s", cause.message));
            length = 0;
        }
        read += length + LEAST_BYTES_OF_A_READ;
        job->done += length;
        c->is_reading = length > 0;
        c->next_entry += length == 0;
    }
    return (job->step = finish);
}

static bool check_programs(fxl_job *job) {
    checking *c = job->state;
    const fxl_model *model = job->model;
    for (; c->next_program < model->programs.count; c->next_program++) {
        const fxl_zip_entry *entry;
        c->findings.program = &model->programs.items[c->next_program];
        FXL_TRY(fxl_check_weights(&c->findings) && fxl_check_graphs(&c->findings) &&
                fxl_check_code(&c->findings));
        FXL_TRY(fxl_part_find(&job->task, model, c->findings.program, FXL_PART_PROGRAM, &entry));
        if (entry) c->was_read[entry - model->archive->entries.items] = true;
    }
    c->findings.program = nullptr;
    for (uint32_t i = 0; model->archive && i < model->archive->entries.count; i++)
        job->total += c->was_read[i] ? 0 : model->archive->entries.items[i].size;
    return (job->step = check_entries);
}

static bool start_check(fxl_job *job) {
    fxl_arena *arena = &job->task.scratch;
    checking *c;
    FXL_TRY(job->state = c = FXL_NEW(arena, checking, 1));
    c->findings.job = job;
    c->was_read = FXL_NEW(arena, bool, job->model->archive ? job->model->archive->entries.count : 0);
    c->buffer = fxl_arena_uninitialized(arena, BUFFER_SIZE);
    job->step = check_programs;
    return c->was_read && c->buffer;
}

const fxl_reporter fxl_check_report = {"check", "", start_check};
