/* The report "diff", between the model and the request's other one. Programs are paired by name, unless each
 * file has one. */
#include "ir/modules.h"
#include "pass/contract.h"
#include "report/data_diff.h"
#include "report/describe.h"
#include "report/pytree.h"

typedef struct comparison {
    const fxl_program *programs[2]; /* One is NULL for a program that only one file has. */
    fxl_diff diff;
    fxl_data_diff data;
} comparison;

typedef struct differ {
    const fxl_model *models[2];
    FXL_VEC(comparison) comparisons;
    uint32_t next;
    fxl_task *task;
    fxl_describer to;
    fxl_module_frames frames;
    bool is_different;
} differ;

static void open_entry(differ *d, const comparison *c) {
    d->is_different = true;
    fxl_json_open(&d->to.json, '{');
    if (c && d->comparisons.count > 1)
        fxl_json_name(fxl_json_key(&d->to.json, "program"), c->programs[c->programs[1] != nullptr]->name);
}

static void write_sides(fxl_json_writer *json, const fxl_difference *difference) {
    fxl_json_text(fxl_json_key(json, "name"), difference->name);
    for (int s = 0; s < 2; s++) {
        fxl_json_key(json, s ? "after" : "before");
        if (difference->sides[s].data) fxl_json_text(json, difference->sides[s]);
        if (!difference->sides[s].data) fxl_json_null(json);
    }
    fxl_json_close(json, '}');
}

static const fxl_graph *graph_of(const comparison *c, const fxl_change *change, int s) {
    return &c->diff.sides[s].program->graphs.items[change->sides[s].graph];
}

static const fxl_node *node_of(const comparison *c, const fxl_change *change, int s) {
    return &graph_of(c, change, s)->nodes.items[change->sides[s].node];
}

static bool write_change(differ *d, const comparison *c, const fxl_change *change) {
    fxl_json_writer *json = &d->to.json;
    int s = change->kind != FXL_REMOVED;
    const fxl_graph *graph = graph_of(c, change, s);
    const fxl_node *node = node_of(c, change, s);
    if (!fxl_node_is_call(node)) return true;
    d->frames.count = 0;
    FXL_TRY(fxl_module_stack_parse(
        &d->task->scratch, fxl_name_text(fxl_metadata_get(&node->metadata, "nn_module_stack")), &d->frames));
    open_entry(d, c);
    fxl_json_text(fxl_json_key(json, "name"), fxl_node_label(graph, node));
    fxl_json_name(fxl_json_key(json, "target"), node->target);
    fxl_json_text(fxl_json_key(json, "module"),
                  d->frames.count ? d->frames.items[d->frames.count - 1].path : FXL_TEXT(""));
    if (change->sides[s].graph) fxl_json_name(fxl_json_key(json, "subgraph"), graph->name);
    if (node->outputs.count && node->outputs.items->kind == FXL_ARG_VALUE) {
        fxl_print_value_type(&d->to.printed, &graph->values.items[node->outputs.items->value]);
        fxl_describe_printed(&d->to, "type");
    }
    if (change->kind == FXL_CHANGED) {
        fxl_json_text(fxl_json_key(json, "was"),
                      fxl_node_label(graph_of(c, change, 0), node_of(c, change, 0)));
        fxl_json_open(fxl_json_key(json, "differences"), '[');
        for (uint32_t i = 0; i < change->differences.count; i++) {
            fxl_json_open(json, '{');
            fxl_json_chars(fxl_json_key(json, "what"), change->differences.items[i].what);
            write_sides(json, &change->differences.items[i]);
        }
        fxl_json_close(json, ']');
    }
    fxl_json_close(json, '}');
    return true;
}

/* Pytree specs are hard to read as JSON. */
static bool show_calls(differ *d, const comparison *c, fxl_difference *difference) {
    fxl_text calls[2];
    for (int s = 0; s < 2; s++)
        FXL_TRY(fxl_print_call(d->task, &d->to.printed, c->diff.sides[s].program) &&
                fxl_out_take(&d->to.printed, &calls[s]));
    for (int s = 0; s < 2 && !fxl_text_equal(calls[0], calls[1]); s++) {
        if (calls[s].length) difference->sides[s] = calls[s];
    }
    return true;
}

static void write_data(differ *d, const comparison *c, const fxl_data_difference *found) {
    fxl_json_writer *json = &d->to.json;
    open_entry(d, c);
    fxl_json_name(fxl_json_key(json, "name"), found->weight->name);
    fxl_json_open(fxl_json_key(json, "data"), '{');
    if (found->differing) {
        fxl_json_int(fxl_json_key(json, "elements"), (int64_t)found->elements);
        fxl_json_int(fxl_json_key(json, "differing"), (int64_t)found->differing);
        fxl_json_float(fxl_json_key(json, "largest"), found->largest);
    }
    fxl_json_close(json, '}');
    fxl_json_close(json, '}');
}

static bool write_section(differ *d, const comparison *c, const char *what) {
    for (uint32_t i = 0; i < c->diff.of_program.count; i++) {
        fxl_difference difference = c->diff.of_program.items[i];
        if (strcmp(difference.what, what) != 0) continue;
        if (strcmp(what, "signature") == 0 && fxl_text_is(difference.name, FXL_CALL_SUBJECT))
            FXL_TRY(show_calls(d, c, &difference));
        open_entry(d, c);
        write_sides(&d->to.json, &difference);
    }
    for (uint32_t i = 0; i < c->data.found.count; i++) {
        const fxl_data_difference *found = &c->data.found.items[i];
        if (strcmp(what, found->weight->role >= FXL_SPEC_TENSOR_CONSTANT ? "constants" : "weights") == 0)
            write_data(d, c, found);
    }
    for (int s = 0; strcmp(what, "programs") == 0 && s < 2; s++) {
        if (!c->programs[s] || c->programs[!s]) continue;
        fxl_difference difference = {what, fxl_name_text(c->programs[s]->name)};
        difference.sides[s] = FXL_TEXT("program");
        open_entry(d, nullptr);
        write_sides(&d->to.json, &difference);
    }
    return true;
}

static bool write_report(differ *d) {
    static const char *const sections[] = {"programs", "signature", "ranges",
                                           "guards",   "constants", "weights"};
    fxl_json_writer *json = &d->to.json;
    int64_t reshaped = 0;
    fxl_json_open(json, '{');
    for (fxl_change_kind kind = FXL_ADDED; kind <= FXL_CHANGED; kind++) {
        fxl_json_open(fxl_json_key(json, fxl_change_name(kind)), '[');
        for (uint32_t at = 0; at < d->comparisons.count; at++) {
            const comparison *c = &d->comparisons.items[at];
            for (uint32_t i = 0; i < c->diff.changes.count; i++) {
                if (c->diff.changes.items[i].kind == kind)
                    FXL_TRY(write_change(d, c, &c->diff.changes.items[i]));
            }
        }
        fxl_json_close(json, ']');
    }
    for (size_t section = 0; section < FXL_COUNT_OF(sections); section++) {
        fxl_json_open(fxl_json_key(json, sections[section]), '[');
        for (uint32_t at = 0; at < d->comparisons.count; at++)
            FXL_TRY(write_section(d, &d->comparisons.items[at], sections[section]));
        fxl_json_close(json, ']');
    }
    for (uint32_t at = 0; at < d->comparisons.count; at++) reshaped += d->comparisons.items[at].diff.reshaped;
    fxl_json_int(fxl_json_key(json, "reshaped"), reshaped);
    fxl_json_bool(fxl_json_key(json, "different"), d->is_different || reshaped);
    fxl_json_close(json, '}');
    return true;
}

static bool compare_data(fxl_job *job) {
    differ *d = job->state;
    if (d->next == d->comparisons.count) return write_report(d);
    comparison *c = &d->comparisons.items[d->next];
    bool finished = true;
    if (c->programs[0] && c->programs[1])
        FXL_TRY(fxl_data_diff_step(job, d->models, c->programs, &c->diff, &c->data, &finished));
    d->next += finished;
    return (job->step = compare_data);
}

static bool add_comparison(fxl_job *job, differ *d, const fxl_program *before, const fxl_program *after) {
    comparison c = {{before, after}};
    FXL_TRY(FXL_RESERVE(&job->task.scratch, &job->derived, 2));
    bool compared = !before || !after ||
                    fxl_diff_programs(&job->task, d->models[0], before, d->models[1], after, &c.diff);
    for (int s = 0; s < 2; s++) job->derived.items[job->derived.count++] = c.diff.sides[s].model;
    return compared && FXL_PUSH(&job->task.scratch, &d->comparisons, c);
}

static const fxl_program *program_named(const fxl_model *model, fxl_name name) {
    for (uint32_t i = 0; i < model->programs.count; i++) {
        if (fxl_name_compare(model->programs.items[i].name, name) == 0) return &model->programs.items[i];
    }
    return nullptr;
}

static bool start_diff(fxl_job *job) {
    fxl_task *task = &job->task;
    const fxl_model *before = job->model, *after = task->request.other;
    const fxl_program *chosen[2];
    differ *d;
    if (!after) return fxl_fail(task, FXL_BAD_REQUEST, "a diff needs a second model");
    FXL_TRY(job->state = d = FXL_NEW(&task->scratch, differ, 1));
    *d = (differ){{before, after}, .task = task, .to = fxl_describer_for(job)};
    job->step = compare_data;
    bool has_several = before->programs.count > 1 || after->programs.count > 1;
    for (int s = 0; s < 2; s++) {
        bool is_alone = has_several && d->models[s]->programs.count == 1;
        FXL_TRY(chosen[s] =
                    is_alone ? d->models[s]->programs.items : fxl_model_chosen_program(task, d->models[s]));
    }
    if (!has_several || fxl_option_text(task, "program")) return add_comparison(job, d, chosen[0], chosen[1]);
    for (uint32_t i = 0; i < before->programs.count; i++)
        FXL_TRY(add_comparison(job, d, &before->programs.items[i],
                               program_named(after, before->programs.items[i].name)));
    for (uint32_t i = 0; i < after->programs.count; i++) {
        if (!program_named(before, after->programs.items[i].name))
            FXL_TRY(add_comparison(job, d, nullptr, &after->programs.items[i]));
    }
    return true;
}

const fxl_reporter fxl_diff_report = {"diff", "program weights", start_diff};
