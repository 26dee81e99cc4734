#include "write/tables/listing.h"

#include "ir/print.h"

typedef struct naming {
    fxl_listing *listing;
    uint32_t parent;
} naming;

static bool name_subgraph(void *context, fxl_arg *arg) {
    const naming *n = context;
    fxl_text *paths = n->listing->paths;
    if (paths[arg->graph].length) return true;
    fxl_text name = fxl_name_text(n->listing->program->graphs.items[arg->graph].name);
    fxl_text parent = paths[n->parent];
    size_t start = parent.length + (parent.length > 0);
    char *path = fxl_arena_uninitialized(&n->listing->task->scratch, start + name.length + 1);
    FXL_TRY(path);
    memcpy(path, parent.data, parent.length);
    path[parent.length] = '.';
    memcpy(path + start, name.data, name.length);
    paths[arg->graph] = (fxl_text){path, start + name.length};
    return true;
}

bool fxl_listing_open(fxl_job *job, fxl_listing *listing) {
    const fxl_program *program = fxl_model_chosen_program(&job->task, job->model);
    FXL_TRY(program);
    fxl_notice_first_program(&job->task, job->model);
    *listing =
        (fxl_listing){&job->task, program, FXL_NEW(&job->task.scratch, fxl_text, program->graphs.count)};
    FXL_TRY(listing->paths);
    for (uint32_t g = 0; g < program->graphs.count; g++) listing->paths[g] = FXL_TEXT("");
    for (uint32_t g = 0; g + 1 < program->graphs.count; g++) {
        const fxl_nodes *nodes = &program->graphs.items[g].nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            FXL_TRY(
                fxl_args_each(&nodes->items[i].args, FXL_ARG_GRAPH, name_subgraph, &(naming){listing, g}));
        }
    }
    return true;
}

fxl_text fxl_listed_target(const fxl_graph *graph, const fxl_node *node) {
    return node->target ? fxl_name_text(node->target) : fxl_node_label(graph, node);
}

const fxl_value *fxl_listed_value(const fxl_graph *graph, const fxl_node *node) {
    const fxl_arg *output = node->outputs.items;
    return node->outputs.count == 1 && output->kind == FXL_ARG_VALUE ? &graph->values.items[output->value]
                                                                     : nullptr;
}

const fxl_tensor_meta *fxl_listed_tensor(const fxl_graph *graph, const fxl_node *node) {
    const fxl_value *value = fxl_listed_value(graph, node);
    return value && value->kind == FXL_VALUE_TENSOR ? value->tensor : nullptr;
}

static void print_types(fxl_out *out, const fxl_graph *graph, const fxl_args *outputs, bool bracketed) {
    if (bracketed) fxl_out_char(out, '(');
    for (uint32_t i = 0; i < outputs->count; i++) {
        const fxl_arg *output = &outputs->items[i];
        if (i) fxl_out_chars(out, ", ");
        if (output->kind == FXL_ARG_VALUE) fxl_print_value_type(out, &graph->values.items[output->value]);
        if (output->kind == FXL_ARG_LIST) print_types(out, graph, &output->children, true);
        if (output->kind == FXL_ARG_NONE) fxl_out_chars(out, "None");
    }
    if (bracketed) fxl_out_char(out, ')');
}

void fxl_print_node_type(fxl_out *out, const fxl_graph *graph, const fxl_node *node) {
    print_types(out, graph, &node->outputs, node->outputs.count > 1);
}

void fxl_print_listed_dtype(fxl_out *out, const fxl_tensor_meta *tensor) {
    if (tensor && tensor->dtype != FXL_DTYPE_UNKNOWN) fxl_print_dtype(out, tensor->dtype, false);
}

void fxl_print_listed_shape(fxl_out *out, const fxl_tensor_meta *tensor) {
    if (tensor && !(tensor->lacks & FXL_TENSOR_LACKS_SIZES)) fxl_print_syms(out, &tensor->sizes);
}
