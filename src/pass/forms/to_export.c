/* From FX form to export form, and what keeps a graph from becoming an archive. */
#include "pass/forms/to_export.h"

#include "ir/operators.h"
#include "ir/print.h"
#include "ir/targets.h"
#include "pass/forms/namespace.h"

fxl_name fxl_export_spelling(fxl_exporting *e, fxl_name target) {
    if (fxl_text_starts_with(fxl_name_text(target), "torch.")) return target;
    fxl_print_target(&e->spelling, target);
    return fxl_out_intern(&e->spelling, e->model->strings);
}

static const char *fault_of_value(const fxl_value *value) {
    if (value->kind == FXL_VALUE_SEQUENCE) return "its results are used as a whole, not one by one";
    if (fxl_value_is_sym(value))
        return fxl_sym_is_plain(value->sym) ? nullptr : "its value is no symbolic expression";
    if (value->kind != FXL_VALUE_TENSOR) return "the graph does not give its dtype and shape";
    const fxl_tensor_meta *tensor = value->tensor;
    if (!tensor->dtype || tensor->lacks & FXL_TENSOR_LACKS_SIZES)
        return "the graph does not give its dtype and shape";
    if (tensor->dtype >= FXL_DTYPE_FIRST_OUTSIDE_SCHEMA) return "the export schema lacks its dtype";
    bool plain = fxl_syms_are_plain(&tensor->sizes) && fxl_syms_are_plain(&tensor->strides) &&
                 (!tensor->storage_offset.formula || fxl_sym_is_plain(&tensor->storage_offset));
    return plain ? nullptr : "one of its sizes is no symbolic expression";
}

typedef struct inspection {
    const fxl_graph *graph;
    const char *fault;
    uint32_t values;
} inspection;

static bool inspect_output(void *context, fxl_arg *arg) {
    inspection *seen = context;
    seen->values++;
    seen->fault = fault_of_value(&seen->graph->values.items[arg->value]);
    return !seen->fault;
}

static const char *fault_of_outputs(const fxl_graph *graph, const fxl_node *node) {
    inspection seen = {graph, nullptr, 0};
    if (!fxl_args_each(&node->outputs, FXL_ARG_VALUE, inspect_output, &seen)) return seen.fault;
    fxl_operator op;
    if (!seen.values && node->target && fxl_operator_find(node->target->text, node->target->length, &op)) {
        return op.return_count ? "the graph does not describe any of its results" : nullptr;
    }
    bool float_input = node->op == FXL_OP_PLACEHOLDER && node->outputs.items->schema_case != FXL_AS_TENSOR &&
                       node->outputs.items->schema_case != FXL_AS_SYM_INT;
    return float_input ? "a symbolic input must be an integer" : nullptr;
}

static const char *fault_of_op(const fxl_node *node) {
    if (node->op == FXL_OP_CALL_METHOD) return "it calls a method, not an ATen operator";
    if (node->op == FXL_OP_CALL_MODULE) return "it calls a module, not an ATen operator";
    return node->op == FXL_OP_GET_ATTR ? "the file does not hold this attribute's data" : nullptr;
}

static bool refuse(fxl_exporting *e, const fxl_graph *graph, const fxl_node *node, fxl_text fault) {
    fxl_text label = fxl_node_label(graph, node);
    fxl_text target = node->target ? fxl_name_text(node->target) : fxl_text_of(fxl_op_name(node->op));
    fxl_set_error(e->task, FXL_REFUSED, "node %.*s (%.*s) cannot be part of an exported program: %.*s",
                  FXL_QUOTE(label), FXL_QUOTE(target), FXL_QUOTE(fault));
    return graph->name && graph != e->program->graphs.items &&
           fxl_fail_at(e->task, "subgraph %.*s", FXL_QUOTE(fxl_name_text(graph->name)));
}

static bool is_returnable(const fxl_arg *arg) {
    return arg->kind <= FXL_ARG_BOOL || arg->kind == FXL_ARG_FLOAT;
}

static bool check_arguments(fxl_exporting *e, const fxl_graph *graph, fxl_node *node) {
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg copy = node->args.items[i];
        if (node->op == FXL_OP_OUTPUT ? is_returnable(&copy) : fxl_choose_case(graph, &copy)) continue;
        fxl_out_chars(&e->spelling, "the export schema cannot hold ");
        fxl_print_arg(&e->spelling, e->program, graph, &copy);
        return fxl_out_flush(e->task, &e->spelling) && refuse(e, graph, node, fxl_out_contents(&e->spelling));
    }
    return true;
}

static bool export_node(fxl_exporting *e, fxl_graph *graph, fxl_node *node) {
    const char *fault = fault_of_op(node);
    for (uint32_t i = 0; i < node->outputs.count; i++) fxl_choose_case(graph, &node->outputs.items[i]);
    if (node->op == FXL_OP_CALL_FUNCTION) {
        FXL_TRY(fxl_bind_call(e, graph, node, &fault));
    } else if (node->op == FXL_OP_PLACEHOLDER || node->op == FXL_OP_OUTPUT) {
        if (node->op == FXL_OP_PLACEHOLDER) node->args.count = 0;
        for (uint32_t i = 0; i < node->args.count; i++) fxl_choose_case(graph, &node->args.items[i]);
        node->name = node->target = nullptr;
    }
    if (!e->strict) return true;
    if (!fault) FXL_TRY(check_arguments(e, graph, node));
    if (!fault) fault = fault_of_outputs(graph, node);
    if (fault) return refuse(e, graph, node, fxl_text_of(fault));
    const fxl_arg *output = node->outputs.items;
    if (node->name && node->outputs.count == 1 && output->kind == FXL_ARG_VALUE &&
        node->is_hop_single_tensor_return) {
        node->name = graph->values.items[output->value].name;
    }
    return true;
}

static bool state_release(fxl_exporting *e) {
    fxl_program *program = e->program;
    fxl_opset aten = {fxl_intern(e->model->strings, FXL_TEXT("aten")), 10};
    fxl_name verifier = fxl_intern(e->model->strings, FXL_TEXT("TRAINING"));
    program->schema_major = 8;
    program->schema_minor = 20;
    program->opsets.count = program->verifiers.count = 0;
    return aten.name && verifier && FXL_PUSH(&e->model->arena, &program->opsets, aten) &&
           FXL_PUSH(&e->model->arena, &program->verifiers, verifier);
}

bool fxl_to_export_form(fxl_task *task, fxl_model *model, fxl_program *program, fxl_strictness strictness) {
    if (program->form == FXL_FORM_EXPORT) return true;
    fxl_exporting e = {task, model, program, strictness == FXL_STRICT, fxl_out_to_memory(&task->scratch)};
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        fxl_graph *graph = &program->graphs.items[g];
        FXL_TRY(fxl_fold_graph(&e, graph));
        if (e.strict) FXL_TRY(fxl_give_identifiers(&task->scratch, model->strings, graph));
        if (g == 0) FXL_TRY((!e.strict || fxl_lift_attributes(&e)) && fxl_make_signature(&e));
        graph->returns_list = false;
        for (uint32_t i = 0; i < graph->nodes.count; i++)
            FXL_TRY(export_node(&e, graph, &graph->nodes.items[i]));
    }
    program->form = FXL_FORM_EXPORT;
    program->schema_major = 0;
    if (e.strict) FXL_TRY(state_release(&e) && fxl_complete_metadata(&e));
    return fxl_program_link(task, program);
}
