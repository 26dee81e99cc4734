/* A GraphModule as a program. GraphPickler keeps its nodes; plain pickle and torch.save keep its code. */
#include "read/fx_text.h"
#include "read/pickle/unpickler.h"

typedef struct module_reader {
    fxl_unpickler *u;
    fxl_program *program;
    fxl_map graph_places; /* From a module's object id to its latest graph. */
} module_reader;

typedef struct member {
    fxl_pickled object;
    fxl_spec_kind role; /* If it is a tensor. */
} member;

/* As nn.Module's __getattr__. */
static bool find_member(fxl_unpickler *u, fxl_pickled module, fxl_text name, member *found) {
    static const struct {
        const char *name;
        fxl_spec_kind role;
    } registries[] = {{"_modules"}, {"_parameters", FXL_SPEC_PARAMETER}, {"_buffers", FXL_SPEC_BUFFER}};
    fxl_pickled dict = fxl_pickle_instance_dict(module);
    found->role = FXL_SPEC_TENSOR_CONSTANT;
    FXL_TRY(fxl_unpickle_find(u, dict, name, &found->object));
    for (size_t i = 0; i < FXL_COUNT_OF(registries) && !found->object; i++) {
        fxl_pickled registry;
        found->role = registries[i].role;
        FXL_TRY(fxl_unpickle_find(u, dict, fxl_text_of(registries[i].name), &registry) &&
                fxl_unpickle_find(u, registry, name, &found->object));
    }
    return true;
}

static bool find_target(fxl_unpickler *u, fxl_pickled module, fxl_text dotted, member *found) {
    for (*found = (member){module}; found->object;) {
        size_t dot = fxl_text_find(dotted, FXL_TEXT("."));
        FXL_TRY(find_member(u, found->object, fxl_text_slice(dotted, 0, dot), found));
        if (dot == dotted.length) break;
        dotted = fxl_text_from(dotted, dot + 1);
    }
    return true;
}

/* The code calls a function from outside torch by an alias, which `from module import name as alias`
 * explains. */
static bool note_import(fxl_unpickler *u, fxl_text line, fxl_text_map *aliases) {
    size_t name_at = fxl_text_find(line, FXL_TEXT(" import ")),
           alias_at = fxl_text_find(line, FXL_TEXT(" as "));
    if (!fxl_text_starts_with(line, "from ") || name_at < strlen("from ") || alias_at == line.length ||
        alias_at < name_at + strlen(" import ")) {
        return true;
    }
    fxl_out_text(&u->text, fxl_text_slice(line, strlen("from "), name_at));
    fxl_out_char(&u->text, '.');
    fxl_out_text(&u->text, fxl_text_slice(line, name_at + strlen(" import "), alias_at));
    fxl_text_slot *slot =
        fxl_text_map_at(&u->task->scratch, aliases, fxl_text_from(line, alias_at + strlen(" as ")));
    return slot && (slot->value = fxl_unpickle_finish_text(u, 0));
}

static bool resolve_imports(fxl_unpickler *u, fxl_text imports, fxl_graph *graph) {
    fxl_text_map aliases = {0};
    FXL_TRY(fxl_unpickle_spend(u, imports.length));
    while (imports.length) {
        size_t end = fxl_text_find(imports, FXL_TEXT("\n"));
        FXL_TRY(note_import(u, fxl_text_slice(imports, 0, end), &aliases));
        imports = fxl_text_from(imports, end + (end < imports.length));
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        fxl_name qualified = fxl_text_map_get(&aliases, fxl_name_text(node->target));
        if (qualified && node->op == FXL_OP_CALL_FUNCTION) node->target = qualified;
    }
    return true;
}

static bool read_code(fxl_unpickler *u, fxl_pickled module, fxl_graph *graph) {
    fxl_pickled dict = fxl_pickle_module_dict(module), code = fxl_unpickle_get(u, dict, "_code");
    if (!code) code = fxl_unpickle_get(u, dict, "code");
    if (!fxl_pickle_is(code, FXL_PICKLE_STRING)) return FXL_UNPICKLE_FAIL(u, "it is missing");
    if (!fxl_text_is_utf8(code->text)) return FXL_UNPICKLE_FAIL(u, "it is not UTF-8");
    return fxl_unpickle_spend(u, code->text.length) &&
           fxl_read_fx_code(u->task, u->model, code->text, graph) &&
           fxl_unpickle_spend(u, graph->nodes.count * sizeof(fxl_node)) &&
           resolve_imports(u, fxl_pickle_string(fxl_pickle_arg(module, 1)), graph);
}

static bool read_module(module_reader *r, fxl_pickled module, fxl_name name, uint32_t depth);

static bool attach_subgraph(module_reader *r, fxl_pickled module, uint32_t holder, fxl_node *node,
                            uint32_t depth) {
    uint32_t index = fxl_map_get(&r->graph_places, module->id);
    /* A subgraph comes after each graph that holds it, so one that is shared may be read again. */
    if (index == FXL_NONE || index <= holder) {
        index = r->program->graphs.count;
        FXL_TRY(read_module(r, module, node->target, depth + 1));
    }
    r->u->is_subgraph[module->id] = true;
    return FXL_PUSH(&r->u->model->arena, &node->args, (fxl_arg){.kind = FXL_ARG_GRAPH, .graph = index});
}

/* Says what the target of a get_attr or a call_module is. */
static bool read_member(module_reader *r, fxl_pickled module, uint32_t graph, fxl_node *node,
                        uint32_t depth) {
    fxl_unpickler *u = r->u;
    member found;
    FXL_TRY(find_target(u, module, fxl_name_text(node->target), &found));
    if (!found.object) return true;
    bool is_graph = fxl_pickle_module_dict(found.object);
    if (node->op == FXL_OP_CALL_MODULE) {
        fxl_text class_name =
            is_graph ? FXL_TEXT("torch.fx.graph_module.GraphModule") : fxl_pickle_callee(found.object);
        return fxl_unpickle_add_entry(u, &node->metadata, FXL_TEXT("module_class"),
                                      fxl_unpickle_intern(u, class_name));
    }
    if (is_graph) return node->args.count || attach_subgraph(r, found.object, graph, node, depth);
    if (found.role && fxl_pickle_is_tensor(found.object)) {
        fxl_name role = fxl_unpickle_intern(u, fxl_text_of(fxl_spec_kind_name(found.role)));
        FXL_TRY(fxl_unpickle_add_entry(u, &node->metadata, FXL_TEXT("attribute_kind"), role));
    }
    fxl_value *value = &r->program->graphs.items[graph].values.items[node->outputs.items[0].value];
    return value->kind != FXL_VALUE_UNDESCRIBED || fxl_unpickle_value(u, found.object, value);
}

static bool read_module(module_reader *r, fxl_pickled module, fxl_name name, uint32_t depth) {
    fxl_unpickler *u = r->u;
    if (depth > FXL_MAX_GRAPH_DEPTH) {
        return fxl_fail(u->task, FXL_TOO_LARGE,
                        "it contains itself, or subgraphs nest deeper than the limit of %u",
                        FXL_MAX_GRAPH_DEPTH);
    }
    fxl_graph graph = {0};
    fxl_pickled data = fxl_pickle_module_data(module);
    FXL_TRY(fxl_unpickle_spend(u, sizeof graph));
    if (data) {
        FXL_TRY(fxl_unpickle_nodes(u, fxl_unpickle_attribute(u, data, "graph"), false, &graph) ||
                FXL_WITHIN(&u->path, ".graph"));
    } else {
        FXL_TRY(read_code(u, module, &graph) || FXL_WITHIN(&u->path, ".code"));
    }
    graph.name = name;
    graph.pickled = module;
    uint32_t index = r->program->graphs.count;
    FXL_TRY(FXL_PUSH(&u->model->arena, &r->program->graphs, graph) &&
            fxl_map_put(&u->task->scratch, &r->graph_places, module->id, index));
    for (uint32_t i = 0; i < graph.nodes.count; i++) {
        fxl_node *node = &graph.nodes.items[i];
        if (node->op != FXL_OP_GET_ATTR && node->op != FXL_OP_CALL_MODULE) continue;
        FXL_TRY(read_member(r, module, index, node, depth) ||
                FXL_WITHIN(&u->path, ".%s", fxl_name_chars(node->target)));
    }
    return true;
}

bool fxl_unpickle_graph_module(fxl_unpickler *u, fxl_pickled module, fxl_program *program) {
    module_reader r = {u, program};
    u->shape_env = nullptr;
    FXL_TRY(read_module(&r, module, nullptr, 0) && fxl_unpickle_shape_env(u, program));
    fxl_pickled meta = fxl_unpickle_get(u, fxl_pickle_module_dict(module), "meta");
    return fxl_unpickle_metadata(u, meta, false, &program->metadata) || FXL_WITHIN(&u->path, ".meta");
}
