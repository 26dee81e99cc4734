#include "read/export_decoder.h"
#include "read/reader.h"

/* Most values of a model have one of a few descriptions, and each is parsed once. `type` is a pointer's. */
static bool decode_description(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                               fxl_text_map *known, void *target) {
    fxl_text extent = fxl_json_extent(json);
    fxl_text_slot unshared = {0}, *slot = &unshared;
    if (extent.length) FXL_TRY(slot = fxl_text_map_at(&decoder->task->scratch, known, extent));
    if (slot->value) {
        fxl_json_jump(json, extent);
    } else {
        FXL_TRY(fxl_decode(decoder, type, json, (void *)&slot->value));
    }
    memcpy(target, (const void *)&slot->value, sizeof slot->value);
    return true;
}

static bool decode_value_table(fxl_export_decoder *decoder, const fxl_schema_type *table, fxl_json json) {
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(json, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        fxl_name name;
        uint32_t index;
        FXL_TRY(fxl_json_get_key(&members, &name) && fxl_decode_value_name(decoder, name, &index));
        fxl_value *value = &decoder->draft->graph.values.items[index];
        if (value->kind != FXL_VALUE_UNDESCRIBED) {
            return fxl_fail(decoder->task, FXL_UNSOUND, "'%.*s' is described twice", FXL_QUOTE(members.key));
        }
        if (!decode_description(decoder, table->element, members.value, &decoder->shared[table->variant],
                                (void *)&value->tensor))
            return fxl_json_fail_in(&members);
        value->kind = table->variant;
    }
    return !members.failed;
}

static bool settle_unknown_case(void *context, fxl_arg *arg) {
    const fxl_graph *graph = context;
    for (uint32_t i = 0; i < arg->children.count; i++) {
        fxl_arg *child = &arg->children.items[i];
        if (child->kind != FXL_ARG_VALUE || graph->values.items[child->value].kind != FXL_VALUE_UNDESCRIBED)
            continue;
        *child = (fxl_arg){.kind = FXL_ARG_OPAQUE, .text = graph->values.items[child->value].name};
    }
    return true;
}

static void settle_unknown_cases(fxl_graph *graph, const fxl_args *args) {
    fxl_args_each(args, FXL_ARG_UNKNOWN_CASE, settle_unknown_case, graph);
}

static bool finish_graph(fxl_export_decoder *decoder, fxl_graph_draft *draft, uint32_t index) {
    fxl_graph *graph = &decoder->program->graphs.items[index];
    draft->graph.name = graph->name;
    *graph = draft->graph;
    fxl_nodes *nodes = &graph->nodes;
    FXL_TRY(FXL_UNSHARE(decoder->arena, &graph->values));
    FXL_TRY(FXL_RESERVE(decoder->arena, nodes, (size_t)draft->inputs.count + draft->calls.count + 1));
    for (uint32_t i = 0; i < draft->inputs.count; i++) {
        nodes->items[nodes->count++] =
            (fxl_node){.op = FXL_OP_PLACEHOLDER, .outputs = {&draft->inputs.items[i], 1, 1}};
    }
    for (uint32_t i = 0; i < draft->calls.count; i++) nodes->items[nodes->count++] = draft->calls.items[i];
    nodes->items[nodes->count++] = (fxl_node){.op = FXL_OP_OUTPUT, .args = draft->outputs};
    for (uint32_t i = 0; draft->has_unknown_cases && i < nodes->count; i++) {
        settle_unknown_cases(graph, &nodes->items[i].args);
        settle_unknown_cases(graph, &nodes->items[i].outputs);
    }
    return true;
}

static bool decode_subgraph(fxl_export_decoder *decoder, fxl_json json, uint32_t index) {
    fxl_graph_draft draft = {.number = ++decoder->bindings->graph_count}, *outer = decoder->draft;
    decoder->draft = &draft;
    bool decoded = fxl_decode(decoder, &fxl_schema_graph, json, &draft.graph);
    decoder->draft = outer;
    for (uint32_t i = 0; i < draft.hidden.count; i++)
        decoder->bindings->by_name.items[draft.hidden.items[i].name->id] = draft.hidden.items[i].binding;
    return decoded && finish_graph(decoder, &draft, index);
}

bool fxl_decode_graph_part(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                           void *target) {
    fxl_graph_draft *draft = decoder->draft;
    switch (type->kind) {
    case FXL_SCHEMA_SUBGRAPH: return decode_subgraph(decoder, json, ((fxl_arg *)target)->graph);
    case FXL_SCHEMA_ROOT_GRAPH: return fxl_decode(decoder, &fxl_schema_graph, json, &draft->graph);
    case FXL_SCHEMA_GRAPH_INPUTS: return fxl_decode(decoder, &fxl_schema_arguments, json, &draft->inputs);
    case FXL_SCHEMA_GRAPH_OUTPUTS: return fxl_decode(decoder, &fxl_schema_arguments, json, &draft->outputs);
    case FXL_SCHEMA_GRAPH_NODES:
        return fxl_decode_list(decoder, &decoder->task->scratch, type, json, &draft->calls);
    default: return decode_value_table(decoder, type, json);
    }
}

static bool decode_program(void *context, fxl_json json) {
    fxl_export_decoder *decoder = context;
    return fxl_decode(decoder, &fxl_schema_program, json, decoder->program);
}

static void settle_specs(fxl_graph *root, const fxl_specs *specs) {
    for (uint32_t i = 0; i < specs->count; i++)
        settle_unknown_cases(root, &(fxl_args){&specs->items[i].arg, 1, 1});
}

bool fxl_read_program_json(fxl_task *task, fxl_model *model, fxl_bindings *bindings, fxl_text name,
                           fxl_text text) {
    enum { OLDEST_MAJOR = 5, NEWEST_MAJOR = 8 };
    fxl_program program = {.form = FXL_FORM_EXPORT};
    fxl_graph_draft root = {.number = ++bindings->graph_count};
    fxl_export_decoder decoder = {task, &model->arena, model->strings, &program, bindings, &root};
    if (!fxl_text_is_utf8(name))
        return fxl_fail(task, FXL_MALFORMED, "the program's name is not valid UTF-8");
    FXL_TRY(program.name = fxl_intern(model->strings, name));
    FXL_TRY(FXL_PUSH(&model->arena, &program.graphs, (fxl_graph){0}));
    FXL_TRY(fxl_json_read(task, model->strings, text, decode_program, &decoder));
    if (program.schema_major < OLDEST_MAJOR || program.schema_major > NEWEST_MAJOR) {
        return fxl_fail(task, FXL_MALFORMED,
                        "export schema %lld.%lld; fxlens reads 5 to 8, which PyTorch 2.3 and later write",
                        (long long)program.schema_major, (long long)program.schema_minor);
    }
    FXL_TRY(finish_graph(&decoder, &root, 0));
    settle_specs(program.graphs.items, &program.input_specs);
    settle_specs(program.graphs.items, &program.output_specs);
    return FXL_PUSH(&model->arena, &model->programs, program);
}

bool fxl_read_tensor_meta_json(fxl_json value, fxl_text_map *known, const fxl_tensor_meta **tensor) {
    static const fxl_schema_type pointer = {
        .kind = FXL_SCHEMA_POINTER, .size = sizeof **tensor, .element = &fxl_schema_tensor_meta};
    fxl_task *task = value.reader->task;
    fxl_export_decoder decoder = {task, &task->scratch, value.reader->strings};
    return decode_description(&decoder, &pointer, value, known, (void *)tensor);
}

static bool recognizes_json(const fxl_probe *probe) {
    fxl_text head = probe->head;
    size_t start = strspn(head.data, "\xef\xbb\xbf \t\r\n");
    return head.data[start] == '{' && fxl_text_contains(head, "\"graph_module\"");
}

static bool read_json(fxl_task *task, const fxl_probe *probe, fxl_model *model) {
    fxl_text text;
    return fxl_probe_contents(task, probe, &text) &&
           fxl_read_program_json(task, model, &(fxl_bindings){0}, FXL_TEXT("model"), text);
}

const fxl_reader fxl_export_json_reader = {"json", "torch.export program as JSON", recognizes_json,
                                           read_json};
