/* The formats csv and md: a table of a program's nodes, its tensors or its signature. */
#include <stdckdint.h>

#include "ir/lookahead.h"
#include "ir/modules.h"
#include "ir/print.h"
#include "ir/source.h"
#include "write/tables/cells.h"
#include "write/tables/listing.h"
#include "write/writer.h"

static void write_dtype_and_shape(fxl_table *table, const fxl_tensor_meta *tensor) {
    fxl_print_listed_dtype(&table->cell, tensor);
    fxl_table_end_cell(table);
    fxl_print_listed_shape(&table->cell, tensor);
    fxl_table_end_cell(table);
}

static void write_arguments(fxl_table *table, const fxl_program *program, const fxl_graph *graph,
                            const fxl_args *args) {
    for (uint32_t i = 0; i < args->count; i++) {
        const fxl_arg *arg = &args->items[i];
        if (i) fxl_out_chars(&table->cell, ", ");
        if (fxl_name_text(arg->name).length && arg->passed != FXL_PASSED_POSITIONALLY) {
            fxl_out_name(&table->cell, arg->name);
            fxl_out_char(&table->cell, '=');
        }
        fxl_print_arg(&table->cell, program, graph, arg);
    }
    fxl_table_end_cell(table);
}

static void write_source(fxl_table *table, const fxl_node *node) {
    fxl_source_line source;
    if (fxl_innermost_frame(fxl_name_text(fxl_metadata_get(&node->metadata, "stack_trace")), &source)) {
        fxl_out_text(&table->cell, source.file);
        fxl_out_char(&table->cell, ':');
        fxl_out_text(&table->cell, source.line);
    }
    fxl_table_end_cell(table);
}

static bool write_nodes(fxl_table *table, const fxl_listing *listing) {
    const fxl_program *program = listing->program;
    fxl_module_tree tree;
    FXL_TRY(fxl_module_tree_build(&listing->task->scratch, program, false, &tree));
    fxl_table_start(table, "name op target arguments outputs dtype shape type module source subgraph");
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        const fxl_graph *graph = &program->graphs.items[g];
        for (uint32_t i = 0; i < graph->nodes.count; i++) {
            const fxl_node *node = &graph->nodes.items[i];
            fxl_prefetch_values(graph, i, FXL_USED_NAMES);
            fxl_table_cell(table, fxl_node_label(graph, node));
            fxl_table_cell(table, fxl_text_of(fxl_op_name(node->op)));
            fxl_table_cell(table, fxl_listed_target(graph, node));
            write_arguments(table, program, graph, &node->args);
            write_arguments(table, program, graph, &node->outputs);
            write_dtype_and_shape(table, fxl_listed_tensor(graph, node));
            fxl_print_node_type(&table->cell, graph, node);
            fxl_table_end_cell(table);
            fxl_table_cell(table, tree.modules.items[tree.of_node[g][i]].path);
            write_source(table, node);
            fxl_table_cell(table, listing->paths[g]);
        }
    }
    return true;
}

/* FX programs have no specs. */
static fxl_spec spec_at(const fxl_specs *specs, uint32_t index, fxl_spec_kind usual) {
    return index < specs->count ? specs->items[index] : (fxl_spec){.kind = usual};
}

static void write_tensor(fxl_table *table, const fxl_value *value, const char *kind, fxl_name target) {
    const fxl_tensor_meta *tensor = value->tensor;
    fxl_table_cell(table, fxl_name_text(value->name));
    fxl_table_cell(table, fxl_text_of(kind));
    fxl_table_cell(table, fxl_name_text(target));
    write_dtype_and_shape(table, tensor);
    if (!(tensor->lacks & FXL_TENSOR_LACKS_STRIDES)) fxl_print_syms(&table->cell, &tensor->strides);
    fxl_table_end_cell(table);
    if (tensor->device.type) fxl_print_device(&table->cell, tensor->device);
    fxl_table_end_cell(table);
    uint64_t elements = 0;
    int64_t bytes;
    const fxl_dtype_info *dtype = fxl_dtype_describe(tensor->dtype);
    bool counted = fxl_tensor_element_count(tensor, &elements) && elements <= INT64_MAX;
    if (counted) fxl_out_int(&table->cell, (int64_t)elements);
    fxl_table_end_cell(table);
    if (counted && dtype && !ckd_mul(&bytes, elements, dtype->bytes)) fxl_out_int(&table->cell, bytes);
    fxl_table_end_cell(table);
}

static bool write_tensors_of(fxl_table *table, const fxl_listing *listing, uint32_t g) {
    const fxl_graph *graph = &listing->program->graphs.items[g];
    fxl_indices defined = {0};
    uint32_t input = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i];
        const char *kind = fxl_node_is_call(node) ? "activation" : "subgraph_input";
        fxl_name target = nullptr;
        if (node->op == FXL_OP_GET_ATTR) {
            kind = "attribute";
            target = node->target;
        } else if (node->op == FXL_OP_PLACEHOLDER && g == 0) {
            fxl_spec spec = spec_at(&listing->program->input_specs, input++, FXL_SPEC_USER_INPUT);
            kind = fxl_spec_kind_name(spec.kind);
            target = spec.target;
        }
        defined.count = 0;
        FXL_TRY(fxl_args_values(&listing->task->scratch, &node->outputs, &defined));
        for (uint32_t j = 0; j < defined.count; j++) {
            const fxl_value *value = &graph->values.items[defined.items[j]];
            if (value->kind != FXL_VALUE_TENSOR) continue;
            write_tensor(table, value, kind, target);
            fxl_table_cell(table, listing->paths[g]);
        }
    }
    return true;
}

static bool write_tensors(fxl_table *table, const fxl_listing *listing) {
    fxl_table_start(table, "name kind target dtype shape strides device elements bytes subgraph");
    for (uint32_t g = 0; g < listing->program->graphs.count; g++)
        FXL_TRY(write_tensors_of(table, listing, g));
    return true;
}

static void write_port(fxl_table *table, const fxl_program *program, bool input, uint32_t index,
                       const fxl_arg *arg) {
    const fxl_graph *root = program->graphs.items;
    const fxl_value *value = arg->kind == FXL_ARG_VALUE ? &root->values.items[arg->value] : nullptr;
    fxl_spec spec = input ? spec_at(&program->input_specs, index, FXL_SPEC_USER_INPUT)
                          : spec_at(&program->output_specs, index, FXL_SPEC_USER_OUTPUT);
    fxl_table_cell(table, input ? FXL_TEXT("input") : FXL_TEXT("output"));
    fxl_out_int(&table->cell, index);
    fxl_table_end_cell(table);
    fxl_table_cell(table, fxl_text_of(fxl_spec_kind_name(spec.kind)));
    fxl_print_arg(&table->cell, program, root, arg);
    fxl_table_end_cell(table);
    fxl_table_cell(table, fxl_name_text(spec.target));
    write_dtype_and_shape(table, value && value->kind == FXL_VALUE_TENSOR ? value->tensor : nullptr);
    if (value) fxl_print_value_type(&table->cell, value);
    fxl_table_end_cell(table);
}

static bool write_signature(fxl_table *table, const fxl_listing *listing) {
    const fxl_graph *root = listing->program->graphs.items;
    fxl_table_start(table, "direction index kind name target dtype shape type");
    for (uint32_t i = 0, input = 0; i < root->nodes.count; i++) {
        const fxl_node *node = &root->nodes.items[i];
        if (node->op == FXL_OP_PLACEHOLDER)
            write_port(table, listing->program, true, input++, node->outputs.items);
    }
    const fxl_args *outputs = &fxl_graph_output(root)->args;
    for (uint32_t i = 0; i < outputs->count; i++)
        write_port(table, listing->program, false, i, &outputs->items[i]);
    return true;
}

static bool write_table(fxl_job *job, bool markdown) {
    static const struct {
        const char *name;
        bool (*write)(fxl_table *table, const fxl_listing *listing);
    } tables[] = {{"nodes", write_nodes}, {"tensors", write_tensors}, {"signature", write_signature}};
    fxl_task *task = &job->task;
    const char *wanted = fxl_option_text(task, "table");
    fxl_out memory = fxl_out_to_memory(&task->scratch);
    fxl_table table = {.out = &job->out, .markdown = markdown, .cell = memory, .visible = memory};
    fxl_listing listing;
    for (size_t i = 0; i < FXL_COUNT_OF(tables); i++) {
        if (wanted && strcmp(wanted, tables[i].name) != 0) continue;
        return fxl_listing_open(job, &listing) && tables[i].write(&table, &listing) &&
               fxl_out_flush(task, &table.cell) && fxl_out_flush(task, &table.visible);
    }
    return fxl_fail(task, FXL_BAD_REQUEST, "there is no table '%.200s': choose nodes, tensors or signature",
                    wanted);
}

static bool write_csv(fxl_job *job) { return write_table(job, false); }

static bool write_markdown(fxl_job *job) { return write_table(job, true); }

const fxl_writer fxl_csv_format = {
    "csv", "csv", "text/csv", "CSV table of nodes, tensors or the signature", "table", write_csv};
const fxl_writer fxl_md_format = {
    "md",    "md",          "text/markdown", "Markdown table of nodes, tensors or the signature",
    "table", write_markdown};
