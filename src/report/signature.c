/* The report "signature": how a program is called. */
#include "report/describe.h"
#include "report/pytree.h"

static void describe_port(fxl_describer *to, const fxl_program *program, const fxl_spec *spec,
                          const fxl_arg *arg, uint32_t node) {
    const fxl_graph *root = program->graphs.items;
    fxl_json_open(&to->json, '{');
    fxl_json_chars(fxl_json_key(&to->json, "kind"), fxl_spec_kind_name(spec->kind));
    if (arg->kind == FXL_ARG_VALUE) {
        fxl_describe_value(to, &root->values.items[arg->value]);
        node = root->values.items[arg->value].producer;
    } else {
        fxl_json_name(fxl_json_key(&to->json, "name"), spec->target);
        fxl_print_arg(&to->printed, program, root, arg);
        fxl_describe_printed(to, "constant");
    }
    if (spec->target && arg->kind == FXL_ARG_VALUE)
        fxl_json_name(fxl_json_key(&to->json, "target"), spec->target);
    if (spec->kind == FXL_SPEC_BUFFER) fxl_json_bool(fxl_json_key(&to->json, "persistent"), spec->persistent);
    fxl_json_int(fxl_json_key(&to->json, "node"), node);
    fxl_json_close(&to->json, '}');
}

static void describe_ports(fxl_describer *to, const fxl_program *program, bool with_weights) {
    static const fxl_spec user_input = {.kind = FXL_SPEC_USER_INPUT},
                          user_output = {.kind = FXL_SPEC_USER_OUTPUT};
    const fxl_graph *root = program->graphs.items;
    bool has_specs = program->form == FXL_FORM_EXPORT;
    fxl_json_open(fxl_json_key(&to->json, "inputs"), '[');
    for (uint32_t i = 0, input = 0; i < root->nodes.count; i++) {
        if (root->nodes.items[i].op != FXL_OP_PLACEHOLDER) continue;
        const fxl_spec *spec = has_specs ? &program->input_specs.items[input++] : &user_input;
        if (with_weights || !fxl_spec_is_weight(spec))
            describe_port(to, program, spec, root->nodes.items[i].outputs.items, i);
    }
    fxl_json_close(&to->json, ']');
    const fxl_args *outputs = &fxl_graph_output(root)->args;
    fxl_json_open(fxl_json_key(&to->json, "outputs"), '[');
    for (uint32_t i = 0; i < outputs->count; i++) {
        const fxl_spec *spec = has_specs ? &program->output_specs.items[i] : &user_output;
        describe_port(to, program, spec, &outputs->items[i], root->nodes.count - 1);
    }
    fxl_json_close(&to->json, ']');
}

static void describe_bound(fxl_json_writer *json, const fxl_number *bound) {
    if (fxl_bound_is_open(bound)) {
        fxl_json_null(json);
    } else {
        fxl_json_int(json, bound->integer);
    }
}

bool fxl_describe_signature(fxl_task *task, fxl_describer *to, const fxl_program *program,
                            bool with_weights) {
    fxl_json_writer *json = &to->json;
    describe_ports(to, program, with_weights);
    FXL_TRY(fxl_print_call(task, &to->printed, program));
    fxl_describe_printed(to, "call");
    fxl_json_open(fxl_json_key(json, "ranges"), '[');
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        const fxl_range *range = &program->ranges.items[i];
        fxl_json_open(json, '{');
        fxl_json_name(fxl_json_key(json, "expression"), range->formula->display);
        describe_bound(fxl_json_key(json, "min"), &range->min);
        describe_bound(fxl_json_key(json, "max"), &range->max);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    fxl_json_names(fxl_json_key(json, "guards"), &program->guards);
    return true;
}

static bool report_signature(fxl_job *job) {
    fxl_describer to = fxl_describer_for(job);
    const fxl_program *program;
    FXL_TRY(program = fxl_model_chosen_program(&job->task, job->model));
    fxl_json_open(&to.json, '{');
    FXL_TRY(fxl_describe_signature(&job->task, &to, program, true));
    fxl_json_close(&to.json, '}');
    return true;
}

const fxl_reporter fxl_signature_report = {"signature", "program", report_signature};
