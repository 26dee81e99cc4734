/* The report "node": all that is known about one node. docs/view-protocol.md has its shape. */
#include "ir/source.h"
#include "layout/outline.h"
#include "layout/palette.h"
#include "report/describe.h"

constexpr int MAX_CONSUMERS = 1000;
constexpr int MAX_INPUTS = 1000;

typedef struct subject {
    fxl_describer to;
    fxl_arena *scratch;
    const fxl_program *program;
    const fxl_graph *graph;
    const fxl_node *node;
    uint32_t graph_index, index;
} subject;

static void write_text_or_null(fxl_json_writer *json, const char *key, fxl_text text) {
    if (text.length)
        fxl_json_text(fxl_json_key(json, key), text);
    else
        fxl_json_null(fxl_json_key(json, key));
}

static void write_reference_members(subject *of, uint32_t index) {
    fxl_json_writer *json = &of->to.json;
    fxl_json_int(fxl_json_key(json, "graph"), of->graph_index);
    fxl_json_int(fxl_json_key(json, "node"), index);
    fxl_json_text(fxl_json_key(json, "name"), fxl_node_label(of->graph, &of->graph->nodes.items[index]));
    fxl_json_name(fxl_json_key(json, "target"), of->graph->nodes.items[index].target);
}

static void write_reference(subject *of, uint32_t index) {
    fxl_json_open(&of->to.json, '{');
    write_reference_members(of, index);
    fxl_json_close(&of->to.json, '}');
}

static void write_role(subject *of, uint32_t index) {
    fxl_json_writer *json = &of->to.json;
    const fxl_spec *spec = fxl_input_spec(of->program, of->graph_index, index);
    const fxl_node *node = &of->graph->nodes.items[index];
    fxl_name attribute = node->op == FXL_OP_GET_ATTR && !node->args.count ? node->target : nullptr;
    fxl_json_chars(fxl_json_key(json, "kind"), spec ? fxl_spec_kind_name(spec->kind) : nullptr);
    fxl_json_name(fxl_json_key(json, "stateName"),
                  spec && fxl_spec_is_weight(spec) ? spec->target : attribute);
}

static void open_value(subject *of, uint32_t value) {
    fxl_json_open(&of->to.json, '{');
    fxl_describe_value(&of->to, &of->graph->values.items[value]);
}

static bool write_graph_index(void *json, fxl_arg *arg) {
    fxl_json_int(json, arg->graph);
    return true;
}

static bool write_value_name(void *context, fxl_arg *arg) {
    subject *of = context;
    fxl_json_name(&of->to.json, of->graph->values.items[arg->value].name);
    return true;
}

static void write_arguments(subject *of) {
    fxl_json_writer *json = &of->to.json;
    fxl_json_open(fxl_json_key(json, "arguments"), '[');
    for (uint32_t i = 0; i < of->node->args.count; i++) {
        fxl_args one = {&of->node->args.items[i], 1, 1};
        fxl_json_open(json, '{');
        write_text_or_null(json, "name", fxl_name_text(one.items->name));
        fxl_print_arg(&of->to.printed, of->program, of->graph, one.items);
        fxl_describe_printed(&of->to, "text");
        fxl_json_open(fxl_json_key(json, "values"), '[');
        fxl_args_each(&one, FXL_ARG_VALUE, write_value_name, of);
        fxl_json_close(json, ']');
        fxl_json_open(fxl_json_key(json, "graphs"), '[');
        fxl_args_each(&one, FXL_ARG_GRAPH, write_graph_index, json);
        fxl_json_close(json, ']');
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static bool write_inputs(subject *of, int64_t first) {
    fxl_json_writer *json = &of->to.json;
    int64_t count = 0;
    fxl_indices values = {0};
    fxl_json_open(fxl_json_key(json, "inputs"), '[');
    for (uint32_t i = 0; i < of->node->args.count; i++) {
        fxl_args one = {&of->node->args.items[i], 1, 1};
        values.count = 0;
        FXL_TRY(fxl_args_values(of->scratch, &one, &values));
        for (uint32_t v = 0; v < values.count; v++, count++) {
            if (count < first || count >= first + MAX_INPUTS) continue;
            uint32_t producer = of->graph->values.items[values.items[v]].producer;
            open_value(of, values.items[v]);
            write_text_or_null(json, "argument", fxl_name_text(one.items->name));
            write_role(of, producer);
            fxl_json_key(json, "producer");
            write_reference(of, producer);
            fxl_json_close(json, '}');
        }
    }
    fxl_json_close(json, ']');
    fxl_json_int(fxl_json_key(json, "inputCount"), count);
    return true;
}

static bool write_outputs(subject *of) {
    fxl_json_writer *json = &of->to.json;
    fxl_indices values = {0};
    fxl_lists uses, users;
    FXL_TRY(fxl_args_values(of->scratch, &of->node->outputs, &values) &&
            fxl_graph_uses(of->scratch, of->graph, &uses));
    FXL_TRY(fxl_lists_invert(of->scratch, &uses, of->graph->nodes.count, of->graph->values.count, &users));
    fxl_json_open(fxl_json_key(json, "outputs"), '[');
    for (uint32_t v = 0; v < values.count; v++) {
        uint32_t count = 0, previous = FXL_NONE;
        open_value(of, values.items[v]);
        fxl_json_open(fxl_json_key(json, "consumers"), '[');
        FXL_EACH (user, users, values.items[v]) {
            if (user != previous && count++ < MAX_CONSUMERS) write_reference(of, user);
            previous = user;
        }
        fxl_json_close(json, ']');
        fxl_json_int(fxl_json_key(json, "consumerCount"), count);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    return true;
}

static void write_modules(fxl_json_writer *json, const fxl_module_frames *frames) {
    fxl_json_open(fxl_json_key(json, "modules"), '[');
    for (uint32_t i = 0; i < frames->count; i++) {
        fxl_json_open(json, '{');
        fxl_json_text(fxl_json_key(json, "path"), frames->items[i].path);
        fxl_json_text(fxl_json_key(json, "className"), frames->items[i].class_name);
        fxl_json_int(fxl_json_key(json, "call"), frames->items[i].call);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

/* `*count` is how many frames the trace has. */
static bool write_source(subject *of, fxl_text trace, uint32_t *count) {
    fxl_json_writer *json = &of->to.json;
    FXL_VEC(fxl_source_line) lines = {0};
    for (fxl_source_line line; fxl_innermost_frame(trace, &line);) {
        FXL_TRY(FXL_PUSH(of->scratch, &lines, line));
        trace.length = (size_t)(line.file.data - trace.data) - strlen("File \"");
    }
    fxl_json_open(fxl_json_key(json, "source"), '[');
    for (uint32_t i = *count = lines.count; i--;) {
        int64_t number = 0;
        fxl_text_to_int(lines.items[i].line, &number);
        fxl_json_open(json, '{');
        fxl_json_text(fxl_json_key(json, "file"), lines.items[i].file);
        fxl_json_int(fxl_json_key(json, "line"), number);
        fxl_json_text(fxl_json_key(json, "function"), lines.items[i].function);
        fxl_json_text(fxl_json_key(json, "code"), lines.items[i].code);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    return true;
}

static bool write_origin(subject *of) {
    fxl_json_writer *json = &of->to.json;
    const fxl_metadata *metadata = &of->node->metadata;
    fxl_module_frames frames = {0};
    uint32_t source_lines;
    FXL_TRY(fxl_module_stack_parse(of->scratch, fxl_name_text(fxl_metadata_get(metadata, "nn_module_stack")),
                                   &frames));
    write_modules(json, &frames);
    FXL_TRY(write_source(of, fxl_name_text(fxl_metadata_get(metadata, "stack_trace")), &source_lines));
    fxl_json_open(fxl_json_key(json, "metadata"), '[');
    for (uint32_t i = 0; i < metadata->count; i++) {
        const fxl_entry *entry = &metadata->items[i];
        if ((frames.count && fxl_name_is(entry->key, "nn_module_stack")) ||
            (source_lines && fxl_name_is(entry->key, "stack_trace")))
            continue;
        fxl_json_open(json, '{');
        fxl_json_name(fxl_json_key(json, "key"), entry->key);
        fxl_json_name(fxl_json_key(json, "text"), entry->text);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    fxl_family family = fxl_family_of_target(fxl_name_text(of->node->target));
    if (of->node->op == FXL_OP_CALL_MODULE)
        family = fxl_family_of_class(
            frames.count ? fxl_module_short_class(frames.items[frames.count - 1].class_name) : FXL_TEXT(""));
    fxl_json_chars(fxl_json_key(json, "family"),
                   fxl_style_label(fxl_family_of_node(of->graph, of->node, family)));
    return true;
}

static bool report_node(fxl_job *job) {
    fxl_task *task = &job->task;
    subject of = {fxl_describer_for(job), &task->scratch, fxl_model_chosen_program(task, job->model)};
    int64_t graph = 0, node = 0, first_input = 0;
    FXL_TRY(of.program && fxl_option_int(task, "graph", 0, of.program->graphs.count - 1, &graph));
    of.graph = &of.program->graphs.items[of.graph_index = (uint32_t)graph];
    FXL_TRY(fxl_option_int(task, "node", 0, of.graph->nodes.count - 1, &node));
    FXL_TRY(fxl_option_int(task, "firstInput", 0, UINT32_MAX, &first_input));
    of.node = &of.graph->nodes.items[of.index = (uint32_t)node];
    fxl_json_open(&of.to.json, '{');
    write_reference_members(&of, of.index);
    fxl_json_chars(fxl_json_key(&of.to.json, "op"), fxl_op_name(of.node->op));
    write_role(&of, of.index);
    write_arguments(&of);
    FXL_TRY(write_inputs(&of, first_input) && write_outputs(&of) && write_origin(&of));
    fxl_json_close(&of.to.json, '}');
    return true;
}

const fxl_reporter fxl_node_report = {"node", "program graph node firstInput", report_node};
