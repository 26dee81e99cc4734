/* The format "gpickle": Entangle's PickleableGraph. */
#include "ir/entangle.h"
#include "pass/forms.h"
#include "write/pickle/pickling.h"
#include "write/writer.h"

static void write_node_dict(fxl_pickling *w) {
    const fxl_graph *graph = w->current.graph;
    fxl_pickler_begin(fxl_pickling_key(w, "node_dict"), FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_out_chars(&w->text, "n__r");
        fxl_out_int(&w->text, w->rank);
        fxl_out_chars(&w->text, "__");
        fxl_out_text(&w->text, fxl_node_label(graph, &graph->nodes.items[i]));
        fxl_pickler_string(&w->p, fxl_pickling_take_text(w));
        fxl_pickler_recall(&w->p, w->current.places[i]);
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
}

static bool write_graph(fxl_pickling *w) {
    fxl_pickler *p = &w->p;
    fxl_entangle_label label = fxl_entangle_label_of(w->current.program);
    fxl_pickled original = w->current.carries ? w->current.graph->pickled : nullptr;
    w->rank = label.rank;
    fxl_pickler_import(p, FXL_ENTANGLE_MODULE, "PickleableGraph");
    fxl_pickler_begin_attributes(p);
    FXL_TRY(fxl_pickling_key(w, "nodes") && fxl_pickling_nodes(w));
    write_node_dict(w);
    fxl_pickler_int(fxl_pickling_key(w, "rank"), label.rank);
    FXL_TRY(fxl_pickling_key(w, "direction") && fxl_pickling_literal(w, label.direction));
    fxl_pickling_key(w, "gid");
    if (fxl_pickle_is(fxl_pickle_attribute(original, "gid"), FXL_PICKLE_NONE)) {
        fxl_pickler_op(p, FXL_OPCODE_NONE);
    } else {
        fxl_pickler_int(p, label.gid);
    }
    /* It is print_readable's output, which quotes the stack traces. */
    fxl_pickled readable = w->hides_paths ? nullptr : fxl_pickle_attribute(original, "readable_str");
    fxl_pickling_key(w, "readable_str");
    if (!readable) fxl_pickler_op(p, FXL_OPCODE_NONE);
    FXL_TRY(!readable || fxl_pickler_copy(p, readable));
    fxl_pickler_end_attributes(p);
    return true;
}

static bool write_gpickle(fxl_job *job) {
    fxl_pickling w;
    fxl_program *program;
    FXL_TRY(fxl_pickling_open(job, &w) && (program = fxl_model_chosen_program(w.task, w.model)));
    fxl_notice_first_program(&job->task, job->model);
    const fxl_graph *graph = program->graphs.items;
    w.for_entangle = true;
    w.current = (fxl_pickled_graph){program, graph,
                                    .carries = fxl_pickling_has_originals(program, graph) &&
                                               fxl_pickle_is_entangle(graph->pickled, "PickleableGraph")};
    FXL_TRY(fxl_to_fx_form(w.task, w.model, program));
    if (program->graphs.count > 1) {
        return FXL_PICKLING_REFUSE(&w, "Entangle's graphs have no subgraphs, and this one has %.200s",
                                   fxl_name_chars(program->graphs.items[1].name));
    }
    FXL_TRY(w.current.carries || fxl_pickling_find_symbols(&w, program));
    return fxl_pickling_close(&w, write_graph(&w));
}

const fxl_writer fxl_gpickle_format = {"gpickle",        "gpickle", "application/octet-stream",
                                       "Entangle graph", "",        write_gpickle};
