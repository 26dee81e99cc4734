/* The format "graph-pickle": what GraphPickler.loads of PyTorch 2.14 accepts. */
#include "base/scan.h"
#include "pass/forms.h"
#include "pass/forms/namespace.h"
#include "write/pickle/storages.h"
#include "write/writer.h"

typedef struct module {
    fxl_pickled_graph graph;
    bool is_open;
} module;

typedef struct dumper {
    fxl_pickling w;
    fxl_pickled root;          /* The containers around the graphs, when all of them are written. */
    FXL_VEC(module) modules;   /* Each program's graphs in turn. */
    fxl_map modules_by_object; /* From the id of the object that one was read from. */
    fxl_pickled_storages storages;
    bool is_changed; /* By a pass, so the code in the file is out of date. */
} dumper;

static bool write_module(dumper *d, module *m);

static void write_defaults(fxl_pickling *w) {
    static const char *const ordered[] = {"_backward_pre_hooks",
                                          "_backward_hooks",
                                          "_forward_hooks",
                                          "_forward_hooks_with_kwargs",
                                          "_forward_hooks_always_called",
                                          "_forward_pre_hooks",
                                          "_forward_pre_hooks_with_kwargs",
                                          "_state_dict_hooks",
                                          "_state_dict_pre_hooks",
                                          "_load_state_dict_pre_hooks",
                                          "_load_state_dict_post_hooks"};
    static const struct {
        const char *name;
        uint8_t opcode;
    } simple[] = {{"training", FXL_OPCODE_NEWTRUE},
                  {"_parameters", FXL_OPCODE_EMPTY_DICT},
                  {"_buffers", FXL_OPCODE_EMPTY_DICT},
                  {"_non_persistent_buffers_set", FXL_OPCODE_EMPTY_SET},
                  {"_is_full_backward_hook", FXL_OPCODE_NONE},
                  {"_tracer_cls", FXL_OPCODE_NONE},
                  {"_tracer_extras", FXL_OPCODE_EMPTY_DICT},
                  {"meta", FXL_OPCODE_EMPTY_DICT},
                  {"_replace_hooks", FXL_OPCODE_EMPTY_LIST},
                  {"_create_node_hooks", FXL_OPCODE_EMPTY_LIST},
                  {"_erase_node_hooks", FXL_OPCODE_EMPTY_LIST},
                  {"_deepcopy_hooks", FXL_OPCODE_EMPTY_LIST},
                  {"shape_env", FXL_OPCODE_NONE}};
    for (size_t i = 0; i < FXL_COUNT_OF(simple); i++)
        fxl_pickler_op(fxl_pickling_key(w, simple[i].name), simple[i].opcode);
    for (size_t i = 0; i < FXL_COUNT_OF(ordered); i++) {
        fxl_pickler_begin_call(fxl_pickling_key(w, ordered[i]), "collections", "OrderedDict");
        fxl_pickler_end_call(&w->p);
    }
    fxl_pickler_chars(fxl_pickling_key(w, "_code"), "");
}

static bool copy_pair(fxl_pickling *w, fxl_pickled mapping, uint32_t at) {
    fxl_pickled key = mapping->items.items[at];
    return (fxl_pickler_copy(&w->p, key) && fxl_pickler_copy(&w->p, mapping->items.items[at + 1])) ||
           FXL_WITHIN(&w->path, ".%.*s", FXL_QUOTE(fxl_pickle_string(key)));
}

static bool write_members(dumper *d, module *m, fxl_pickled dict) {
    fxl_pickling *w = &d->w;
    const fxl_graph *graph = m->graph.graph;
    module *siblings = m - (graph - m->graph.program->graphs.items);
    fxl_pickled members = fxl_pickle_get(dict, "_modules");
    fxl_pickler_begin(fxl_pickling_key(w, "_modules"), FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; fxl_pickle_has_pairs(members) && i < members->items.count; i += 2)
        FXL_TRY(copy_pair(w, members, i));
    for (const fxl_node *node = graph->nodes.items; node < graph->nodes.items + graph->nodes.count; node++) {
        if (node->op != FXL_OP_GET_ATTR && node->op != FXL_OP_CALL_MODULE) continue;
        fxl_text name = fxl_name_text(node->target);
        bool is_subgraph =
            node->op == FXL_OP_GET_ATTR && node->args.count && node->args.items->kind == FXL_ARG_GRAPH;
        if (is_subgraph && !fxl_text_contains(name, ".")) {
            fxl_pickler_string(&w->p, name);
            FXL_TRY(write_module(d, &siblings[node->args.items->graph]) ||
                    FXL_WITHIN(&w->path, ".%.*s", FXL_QUOTE(name)));
        } else if (!dict) {
            FXL_TRY(fxl_pickling_notice(w, "the file does not hold the attribute ", name,
                                        ": set it before running the graph"));
        }
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    return true;
}

/* A key that comes again replaces its default. */
static bool write_module_dict(dumper *d, module *m) {
    fxl_pickling *w = &d->w;
    fxl_pickled dict = fxl_pickle_module_dict(m->graph.graph->pickled);
    fxl_pickler_begin(fxl_pickling_key(w, "gm_dict"), FXL_OPCODE_EMPTY_DICT);
    write_defaults(w);
    for (uint32_t i = 0; fxl_pickle_has_pairs(dict) && i < dict->items.count; i += 2) {
        fxl_text key = fxl_pickle_string(dict->items.items[i]);
        bool is_meta = fxl_text_is(key, "meta");
        if (fxl_text_is(key, "_modules") || (fxl_text_is(key, "_code") && d->is_changed) ||
            (fxl_text_is(key, "shape_env") && !m->graph.carries) ||
            (w->hides_paths && fxl_text_ends_with(key, "stack_trace"))) {
            continue;
        }
        w->metadata_depth += is_meta;
        FXL_TRY(copy_pair(w, dict, i));
        w->metadata_depth -= is_meta;
    }
    FXL_TRY(write_members(d, m, dict));
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    return true;
}

/* A module that takes and returns containers keeps their specs, but only newer dumps keep the code generator
 * that uses them. Its parameters are in its code. */
static bool write_pytree_codegen(fxl_pickling *w, fxl_pickled dict) {
    fxl_pickled in_spec = fxl_pickle_get(dict, "_in_spec"), out_spec = fxl_pickle_get(dict, "_out_spec");
    fxl_text code = fxl_pickle_string(fxl_pickle_get(dict, "_code")), parameters, parameter;
    if (!in_spec || !out_spec || !fxl_text_contains(code, "tree_flatten_spec(") ||
        !fxl_text_split(code, "def forward(self", &parameter, &code) ||
        !fxl_text_split(code, ")", &parameters, &code)) {
        return true;
    }
    fxl_pickler_begin_call(fxl_pickling_key(w, "_codegen"), "torch.fx.graph", "_PyTreeCodeGen");
    fxl_pickler_begin_call(&w->p, "torch.fx.graph", "_PyTreeInfo");
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    while (fxl_text_skip(&parameters, ",")) {
        parameter = fxl_text_slice(parameters, 0, fxl_text_find(parameters, FXL_TEXT(",")));
        parameters = fxl_text_from(parameters, parameter.length);
        fxl_pickler_string(&w->p, fxl_text_trim(parameter));
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_LIST);
    FXL_TRY(fxl_pickler_copy(&w->p, in_spec) && fxl_pickler_copy(&w->p, out_spec));
    fxl_pickler_end_call(&w->p);
    fxl_pickler_end_call(&w->p);
    return true;
}

static bool write_graph(fxl_pickling *w) {
    static const char *const attributes[] = {"tracer_cls", "tracer_extras", "_codegen"};
    fxl_pickled original = fxl_pickle_attribute(fxl_pickle_module_data(w->current.graph->pickled), "graph");
    fxl_pickler_import(fxl_pickling_key(w, "graph"), FXL_STAND_INS, "_GraphPickleData");
    fxl_pickler_begin_attributes(&w->p);
    fxl_pickler_op(fxl_pickling_key(w, "tracer_cls"), FXL_OPCODE_NONE);
    fxl_pickler_op(fxl_pickling_key(w, "tracer_extras"), FXL_OPCODE_NONE);
    for (size_t i = 0; i < FXL_COUNT_OF(attributes); i++) {
        fxl_pickled kept = fxl_pickle_attribute(original, attributes[i]);
        FXL_TRY(!kept || fxl_pickler_copy(fxl_pickling_key(w, attributes[i]), kept) ||
                FXL_WITHIN(&w->path, ".%s", attributes[i]));
    }
    FXL_TRY(fxl_pickle_attribute(original, "_codegen") ||
            write_pytree_codegen(w, fxl_pickle_module_dict(w->current.graph->pickled)));
    FXL_TRY(fxl_pickling_key(w, "nodes") && fxl_pickling_nodes(w));
    fxl_pickler_end_attributes(&w->p);
    return true;
}

static bool write_module(dumper *d, module *m) {
    enum { DEPTH_OF_A_MODULE = 8 }; /* It takes about as much of the stack as this many other objects. */
    fxl_pickling *w = &d->w;
    if (fxl_pickling_recall(w, m)) return true;
    if (m->is_open) return FXL_PICKLING_REFUSE(w, "the module contains itself");
    fxl_pickled_graph outer = w->current;
    uint32_t outer_depth = w->metadata_depth;
    m->is_open = true;
    w->current = m->graph;
    w->metadata_depth = 0;
    w->p.depth += DEPTH_OF_A_MODULE;
    fxl_pickling_begin_stand_in(w, "_GraphModulePickleData", "_GraphModulePickleData.unpickle");
    FXL_TRY(write_module_dict(d, m) && (write_graph(w) || FXL_WITHIN(&w->path, ".graph")));
    fxl_pickling_end_stand_in(w);
    w->p.depth -= DEPTH_OF_A_MODULE;
    w->metadata_depth = outer_depth;
    w->current = outer;
    m->is_open = false;
    return fxl_pickling_remember(w, m);
}

static bool replace(void *context, fxl_pickled object, bool *replaced) {
    dumper *d = context;
    uint32_t index =
        object->kind == FXL_PICKLE_CALL ? fxl_map_get(&d->modules_by_object, object->id) : FXL_NONE;
    fxl_pickled id = object->kind == FXL_PICKLE_PERSISTENT ? object->items.items[0] : nullptr;
    *replaced = index < d->modules.count || fxl_text_is(fxl_pickle_string(fxl_pickle_item(id, 0)), "storage");
    if (index < d->modules.count) return write_module(d, &d->modules.items[index]);
    return *replaced ? fxl_pickling_storage(&d->w, &d->storages, id)
                     : fxl_pickling_translate(&d->w, object, replaced);
}

static bool add_program(dumper *d, fxl_program *program) {
    fxl_pickling *w = &d->w;
    fxl_arena *scratch = &w->task->scratch;
    bool carries = true;
    for (uint32_t i = 0; i < program->graphs.count; i++) {
        const fxl_graph *graph = &program->graphs.items[i];
        carries =
            carries && fxl_pickle_module_data(graph->pickled) && fxl_pickling_has_originals(program, graph);
    }
    FXL_TRY(fxl_to_fx_form(w->task, w->model, program) && (carries || fxl_pickling_find_symbols(w, program)));
    for (uint32_t i = 0; i < program->graphs.count; i++) {
        fxl_graph *graph = &program->graphs.items[i];
        FXL_TRY(carries || fxl_give_identifiers(scratch, w->model->strings, graph));
        FXL_TRY(!fxl_pickle_module_dict(graph->pickled) ||
                fxl_map_put(scratch, &d->modules_by_object, graph->pickled->id, d->modules.count));
        FXL_TRY(FXL_PUSH(scratch, &d->modules, (module){{program, graph, .carries = carries}}));
    }
    return true;
}

/* The chosen program comes first. The others may be modules that it calls. */
static bool add_programs(dumper *d) {
    fxl_model *model = d->w.model;
    fxl_program *chosen = fxl_model_chosen_program(d->w.task, model);
    FXL_TRY(chosen && add_program(d, chosen));
    if (!fxl_pickle_module_dict(chosen->graphs.items->pickled)) return true;
    d->root = fxl_option_text(d->w.task, "program") ? nullptr : chosen->pickled;
    for (fxl_program *other = model->programs.items; other < model->programs.items + model->programs.count;
         other++)
        FXL_TRY(other == chosen || !fxl_pickle_module_dict(other->graphs.items->pickled) ||
                add_program(d, other));
    return true;
}

static bool write_root(dumper *d) {
    fxl_pickling *w = &d->w;
    return fxl_pickling_close(w,
                              d->root ? fxl_pickler_copy(&w->p, d->root) : write_module(d, d->modules.items));
}

static bool discard(void *, const void *, size_t) { return true; }

/* Finds the storages that will be needed. */
static bool rehearse(dumper *d) {
    fxl_pickling *w = &d->w, fresh = *w;
    fxl_out nowhere = fxl_out_to_sink(&w->task->scratch, (fxl_sink){nullptr, discard});
    w->p.out = &nowhere;
    w->is_rehearsal = true;
    bool rehearsed = write_root(d);
    *w = fresh;
    return rehearsed;
}

static bool write_next(fxl_job *job) {
    dumper *d = job->state;
    if (d->storages.next == d->storages.list.count) return write_root(d);
    job->step = write_next;
    return fxl_pickling_stream_storages(&d->w, &d->storages, &job->done);
}

static bool begin_dump(fxl_job *job) {
    dumper *d = job->state = FXL_NEW(&job->task.scratch, dumper, 1);
    FXL_TRY(d && fxl_pickling_open(job, &d->w) && add_programs(d));
    d->is_changed = job->model->parent;
    d->w.p.replace = replace;
    d->w.p.context = d;
    FXL_TRY(!job->model->archive || !d->modules_by_object.count || rehearse(d));
    for (uint32_t i = 0; i < d->storages.list.count; i++) job->total += d->storages.list.items[i].entry->size;
    job->step = write_next;
    return true;
}

const fxl_writer fxl_graph_pickle_format = {"graph-pickle",      "pkl",      "application/octet-stream",
                                            "GraphPickler dump", "allowOps", begin_dump};
