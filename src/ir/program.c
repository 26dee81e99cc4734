#include "ir/program.h"

const char *fxl_spec_kind_name(fxl_spec_kind kind) {
    static const char *const names[FXL_SPEC_KIND_COUNT] = {"unknown",
                                                           "user_input",
                                                           "parameter",
                                                           "buffer",
                                                           "tensor_constant",
                                                           "custom_obj",
                                                           "token",
                                                           "constant_input",
                                                           "user_output",
                                                           "loss_output",
                                                           "buffer_mutation",
                                                           "parameter_mutation",
                                                           "user_input_mutation",
                                                           "gradient_to_parameter",
                                                           "gradient_to_user_input",
                                                           "token"};
    return names[kind];
}

static bool unshare_graph(fxl_arena *arena, fxl_graph *graph) {
    FXL_TRY(FXL_UNSHARE(arena, &graph->nodes) && FXL_UNSHARE(arena, &graph->values));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        FXL_TRY(fxl_args_unshare(arena, &node->args) && fxl_args_unshare(arena, &node->outputs));
    }
    return true;
}

static bool unshare_specs(fxl_arena *arena, fxl_specs *specs) {
    FXL_TRY(FXL_UNSHARE(arena, specs));
    for (uint32_t i = 0; i < specs->count; i++) {
        fxl_arg *arg = &specs->items[i].arg;
        if (fxl_arg_has_children(arg)) FXL_TRY(fxl_args_unshare(arena, &arg->children));
    }
    return true;
}

static bool unshare_call(fxl_arena *arena, fxl_module_call *call) {
    if (!call->signature) return true;
    fxl_call_signature *copy;
    FXL_TRY(copy = call->signature = fxl_arena_copy(arena, call->signature, 1, sizeof *copy));
    FXL_TRY(fxl_args_unshare(arena, &copy->inputs) && fxl_args_unshare(arena, &copy->outputs));
    if (!copy->forward_arg_names) return true;
    FXL_TRY(copy->forward_arg_names = fxl_arena_copy(arena, copy->forward_arg_names, 1, sizeof(fxl_names)));
    return FXL_UNSHARE(arena, copy->forward_arg_names);
}

bool fxl_program_unshare(fxl_arena *arena, fxl_program *program) {
    FXL_TRY(FXL_UNSHARE(arena, &program->graphs) && FXL_UNSHARE(arena, &program->module_calls));
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(unshare_graph(arena, &program->graphs.items[i]));
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        FXL_TRY(unshare_call(arena, &program->module_calls.items[i]));
    }
    return unshare_specs(arena, &program->input_specs) && unshare_specs(arena, &program->output_specs) &&
           FXL_UNSHARE(arena, &program->ranges) && FXL_UNSHARE(arena, &program->guards) &&
           FXL_UNSHARE(arena, &program->namedtuples) && FXL_UNSHARE(arena, &program->opsets) &&
           FXL_UNSHARE(arena, &program->verifiers);
}
