/* The signature of a program that came from FX: each input that was not lifted is a positional argument, and
 * the outputs are the leaves of what the graph returns. */
#include "codec/json_writer.h"
#include "pass/forms/to_export.h"

static void open_tree(fxl_json_writer *json, const char *type, fxl_text context) {
    fxl_json_open(json, '{');
    fxl_json_chars(fxl_json_key(json, "type"), type);
    fxl_json_key(json, "context");
    if (type) fxl_json_text(json, context);
    if (!type) fxl_json_null(json);
    fxl_json_open(fxl_json_key(json, "children_spec"), '[');
}

static void close_tree(fxl_json_writer *json) {
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
}

/* Writes the pytree spec of `arg`, and appends its leaves. */
static bool flatten(fxl_exporting *e, fxl_json_writer *json, const fxl_arg *arg, fxl_args *leaves) {
    if (arg->kind == FXL_ARG_DICT) {
        fxl_out keys = fxl_out_to_memory(&e->task->scratch);
        fxl_json_writer context = {&keys, false};
        fxl_json_open(&context, '[');
        for (uint32_t i = 0; i < arg->children.count; i++)
            fxl_json_name(&context, arg->children.items[i].name);
        fxl_json_close(&context, ']');
        FXL_TRY(fxl_out_flush(e->task, &keys));
        open_tree(json, "builtins.dict", fxl_out_contents(&keys));
    } else if (arg->kind == FXL_ARG_LIST || arg->kind == FXL_ARG_TUPLE) {
        open_tree(json, arg->kind == FXL_ARG_LIST ? "builtins.list" : "builtins.tuple", FXL_TEXT("null"));
    } else {
        open_tree(json, nullptr, FXL_TEXT(""));
        close_tree(json);
        FXL_TRY(FXL_PUSH(&e->model->arena, leaves, *arg));
        leaves->items[leaves->count - 1].name = nullptr;
        return true;
    }
    for (uint32_t i = 0; i < arg->children.count; i++)
        FXL_TRY(flatten(e, json, &arg->children.items[i], leaves));
    close_tree(json);
    return true;
}

static bool make_tree_spec(fxl_exporting *e, const fxl_arg *tree, fxl_args *leaves, fxl_name *spec) {
    fxl_json_writer json = {&e->spelling, false};
    fxl_json_open(&json, '[');
    fxl_json_int(&json, 1);
    FXL_TRY(flatten(e, &json, tree, leaves));
    fxl_json_close(&json, ']');
    return (*spec = fxl_out_intern(&e->spelling, e->model->strings));
}

static bool add_specs(fxl_exporting *e, fxl_args *args, fxl_spec_kind kind, fxl_specs *specs) {
    for (uint32_t i = 0; i < args->count; i++) {
        fxl_choose_case(e->program->graphs.items, &args->items[i]);
        FXL_TRY(FXL_PUSH(&e->model->arena, specs, (fxl_spec){.kind = kind, .arg = args->items[i]}));
    }
    return true;
}

bool fxl_make_signature(fxl_exporting *e) {
    fxl_arena *arena = &e->model->arena;
    fxl_program *program = e->program;
    fxl_graph *root = program->graphs.items;
    fxl_call_signature *call = FXL_NEW(arena, fxl_call_signature, 1);
    FXL_TRY(call && (call->forward_arg_names = FXL_NEW(arena, fxl_names, 1)));

    fxl_arg parts[] = {{.kind = FXL_ARG_TUPLE}, {.kind = FXL_ARG_DICT}};
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        program->input_specs.items[i].arg = root->nodes.items[i].outputs.items[0];
        fxl_choose_case(root, &program->input_specs.items[i].arg);
    }
    for (uint32_t i = program->input_specs.count; i < root->nodes.count; i++) {
        if (root->nodes.items[i].op != FXL_OP_PLACEHOLDER) continue;
        fxl_arg input = root->nodes.items[i].outputs.items[0];
        fxl_name name = root->values.items[input.value].name;
        FXL_TRY(FXL_PUSH(&e->task->scratch, &parts[0].children, input));
        FXL_TRY(FXL_PUSH(arena, call->forward_arg_names, name));
    }
    fxl_args inputs = {0};
    fxl_arg args_and_kwargs = {.kind = FXL_ARG_TUPLE, .children = {parts, 2, 2}};
    FXL_TRY(make_tree_spec(e, &args_and_kwargs, &inputs, &call->in_spec));

    fxl_args *outputs = &fxl_graph_output(root)->args;
    fxl_arg result = {.kind = root->returns_list ? FXL_ARG_LIST : FXL_ARG_TUPLE, .children = *outputs};
    if (root->returns_single) result = outputs->items[0];
    *outputs = (fxl_args){0};
    root->returns_single = root->returns_list = false;
    FXL_TRY(make_tree_spec(e, &result, outputs, &call->out_spec));

    fxl_module_call whole = {.fqn = fxl_intern(e->model->strings, FXL_TEXT("")), .signature = call};
    return whole.fqn && FXL_PUSH(arena, &program->module_calls, whole) &&
           add_specs(e, &inputs, FXL_SPEC_USER_INPUT, &program->input_specs) &&
           add_specs(e, outputs, FXL_SPEC_USER_OUTPUT, &program->output_specs);
}
