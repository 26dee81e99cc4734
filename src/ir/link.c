/* The invariant checker: fxl_program_link. */
#include "base/limits.h"
#include "ir/program.h"

typedef struct linker {
    fxl_task *task;
    fxl_program *program;
    uint32_t *depths; /* Of each graph below the root. */
    uint32_t graph_index;
    fxl_graph *graph;
    uint32_t node;
} linker;

#define UNSOUND(link, ...) fxl_fail((link)->task, FXL_UNSOUND, __VA_ARGS__)

static fxl_text label_of(const linker *link, uint32_t node) {
    return fxl_node_label(link->graph, &link->graph->nodes.items[node]);
}

static fxl_value *value_of(linker *link, const fxl_arg *arg) {
    if (arg->value < link->graph->values.count) return &link->graph->values.items[arg->value];
    fxl_set_error(link->task, FXL_UNSOUND, "value %u does not exist", arg->value);
    return nullptr;
}

static bool check_integers(linker *link, const fxl_sym *syms, uint32_t count) {
    for (const fxl_sym *sym = syms; count > 0; count--, sym++) {
        if (sym->number.kind == FXL_NUMBER_FLOAT && !sym->number.digits && !sym->formula)
            return UNSOUND(link, "a size or stride is %g, which is not written as an integer",
                           sym->number.real);
    }
    return true;
}

static bool check_description(linker *link, const fxl_value *value) {
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        FXL_TRY(check_description(link, &value->elements[i]));
    if (value->kind == FXL_VALUE_SYM_INT) return check_integers(link, value->sym, 1);
    if (value->kind != FXL_VALUE_TENSOR) return true;
    const fxl_tensor_meta *tensor = value->tensor;
    if (tensor->sizes.count > FXL_MAX_RANK)
        return fxl_fail(link->task, FXL_TOO_LARGE, "a tensor has more dimensions than the limit of %u",
                        FXL_MAX_RANK);
    return check_integers(link, tensor->sizes.items, tensor->sizes.count) &&
           check_integers(link, tensor->strides.items, tensor->strides.count) &&
           check_integers(link, &tensor->storage_offset, 1);
}

static bool define(void *context, fxl_arg *arg) {
    linker *link = context;
    fxl_value *value;
    FXL_TRY(value = value_of(link, arg));
    fxl_text name = fxl_name_text(value->name);
    if (value->producer != FXL_NONE) return UNSOUND(link, "'%.*s' is defined twice", FXL_QUOTE(name));
    /* A program that was made from FX text for comparing has no schema version, and may lack descriptions. */
    if (value->kind == FXL_VALUE_UNDESCRIBED && link->program->form == FXL_FORM_EXPORT &&
        link->program->schema_major > 0) {
        return UNSOUND(link, "'%.*s' is missing from the graph's tables of values", FXL_QUOTE(name));
    }
    FXL_TRY(check_description(link, value));
    value->producer = link->node;
    return true;
}

static bool check_use(linker *link, const fxl_arg *arg) {
    const fxl_value *value;
    FXL_TRY(value = value_of(link, arg));
    if (value->producer < link->node) return true;
    fxl_text name = fxl_name_text(value->name);
    if (value->producer == FXL_NONE) {
        return UNSOUND(link, "dangling name: it uses '%.*s', which nothing defines", FXL_QUOTE(name));
    }
    return UNSOUND(link, "it uses '%.*s' before its definition: the graph has a cycle, or is out of order",
                   FXL_QUOTE(name));
}

static bool check_subgraph(linker *link, uint32_t graph) {
    if (graph <= link->graph_index || graph >= link->program->graphs.count) {
        return UNSOUND(link, "its subgraph does not exist, or contains itself");
    }
    uint32_t depth = link->depths[link->graph_index] + 1;
    if (depth > link->depths[graph]) link->depths[graph] = depth;
    return depth <= FXL_MAX_GRAPH_DEPTH ||
           fxl_fail(link->task, FXL_TOO_LARGE, "subgraphs nest deeper than the limit of %u",
                    FXL_MAX_GRAPH_DEPTH);
}

static bool check_args(linker *link, const fxl_args *args, uint32_t depth) {
    if (depth > FXL_MAX_NESTING) {
        return fxl_fail(link->task, FXL_TOO_LARGE, "arguments nest deeper than the limit of %u",
                        FXL_MAX_NESTING);
    }
    for (uint32_t i = 0; i < args->count; i++) {
        const fxl_arg *arg = &args->items[i];
        if (arg->kind == FXL_ARG_VALUE) FXL_TRY(check_use(link, arg));
        if (arg->kind == FXL_ARG_GRAPH) FXL_TRY(check_subgraph(link, arg->graph));
        if (fxl_arg_has_children(arg)) FXL_TRY(check_args(link, &arg->children, depth + 1));
    }
    return true;
}

static bool refuse_subgraph(void *context, fxl_arg *) {
    return UNSOUND((linker *)context, "a subgraph stands where only values can");
}

static bool refuse_default(void *context, fxl_arg *) {
    return UNSOUND((linker *)context, "an input's default is another node");
}

static bool check_node(linker *link, const fxl_node *node) {
    if ((node->op == FXL_OP_OUTPUT) != (link->node + 1 == link->graph->nodes.count)) {
        return UNSOUND(link, "a graph has one output node, and ends with it");
    }
    if (node->op == FXL_OP_PLACEHOLDER && node->outputs.count != 1)
        return UNSOUND(link, "an input is one value");
    if (fxl_node_is_call(node) && !node->target) return UNSOUND(link, "a call has no target");
    return fxl_args_each(&node->outputs, FXL_ARG_GRAPH, refuse_subgraph, link) &&
           check_args(link, &node->args, 0) &&
           (node->op != FXL_OP_PLACEHOLDER ||
            fxl_args_each(&node->args, FXL_ARG_VALUE, refuse_default, link));
}

static bool link_graph(linker *link) {
    fxl_graph *graph = link->graph;
    if (graph->nodes.count == 0) return UNSOUND(link, "the graph has no output node");
    if (graph->nodes.count > FXL_MAX_NODES) {
        return fxl_fail(link->task, FXL_TOO_LARGE, "more nodes than the limit of %u", FXL_MAX_NODES);
    }
    for (uint32_t i = 0; i < graph->values.count; i++) graph->values.items[i].producer = FXL_NONE;
    for (int checking = 0; checking < 2; checking++) {
        for (link->node = 0; link->node < graph->nodes.count; link->node++) {
            const fxl_node *node = &graph->nodes.items[link->node];
            if (checking ? check_node(link, node)
                         : fxl_args_each(&node->outputs, FXL_ARG_VALUE, define, link)) {
                continue;
            }
            fxl_text label = label_of(link, link->node);
            return fxl_fail_at(link->task, "node '%.*s'", FXL_QUOTE(label));
        }
    }
    return true;
}

static bool check_spec(linker *link, const char *side, uint32_t index, const fxl_spec *spec,
                       const fxl_arg *actual) {
    const fxl_arg *arg = &spec->arg;
    if (!check_args(link, &(fxl_args){(fxl_arg *)arg, 1, 1}, 0)) {
        return fxl_fail_at(link->task, "the signature's %s %u", side, index);
    }
    if (arg->kind != FXL_ARG_VALUE || (actual->kind == FXL_ARG_VALUE && actual->value == arg->value))
        return true;
    fxl_text name = fxl_name_text(link->graph->values.items[arg->value].name);
    return UNSOUND(link, "the signature and the graph are out of step: %s %u of the graph is not '%.*s'",
                   side, index, FXL_QUOTE(name));
}

static bool check_signature(linker *link) {
    const fxl_program *program = link->program;
    const fxl_graph *root = link->graph = &program->graphs.items[0];
    const fxl_args *outputs = &fxl_graph_output(root)->args;
    link->graph_index = program->graphs.count;
    link->node = root->nodes.count;
    uint32_t inputs = 0;
    for (uint32_t i = 0; i < root->nodes.count; i++) inputs += root->nodes.items[i].op == FXL_OP_PLACEHOLDER;
    if (inputs != program->input_specs.count || outputs->count != program->output_specs.count) {
        return UNSOUND(
            link,
            "the signature and the graph are out of step: the signature has %u inputs and %u outputs, "
            "the graph %u and %u",
            program->input_specs.count, program->output_specs.count, inputs, outputs->count);
    }
    for (uint32_t i = 0, input = 0; input < inputs; i++) {
        const fxl_node *node = &root->nodes.items[i];
        if (node->op != FXL_OP_PLACEHOLDER) continue;
        FXL_TRY(check_spec(link, "input", input, &program->input_specs.items[input], node->outputs.items));
        input++;
    }
    for (uint32_t i = 0; i < outputs->count; i++) {
        FXL_TRY(check_spec(link, "output", i, &program->output_specs.items[i], &outputs->items[i]));
    }
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        const fxl_call_signature *call = program->module_calls.items[i].signature;
        FXL_TRY(!call || (fxl_args_each(&call->inputs, FXL_ARG_GRAPH, refuse_subgraph, link) &&
                          fxl_args_each(&call->outputs, FXL_ARG_GRAPH, refuse_subgraph, link)));
    }
    return true;
}

bool fxl_program_link(fxl_task *task, fxl_program *program) {
    linker link = {.task = task, .program = program};
    if (program->graphs.count == 0) return UNSOUND(&link, "the program has no graph");
    FXL_TRY(link.depths = FXL_NEW(&task->scratch, uint32_t, program->graphs.count));
    for (; link.graph_index < program->graphs.count; link.graph_index++) {
        link.graph = &program->graphs.items[link.graph_index];
        if (link_graph(&link)) continue;
        return link.graph_index > 0 &&
               fxl_fail_at(task, "subgraph '%.200s'", fxl_name_chars(link.graph->name));
    }
    return program->form != FXL_FORM_EXPORT || check_signature(&link);
}
