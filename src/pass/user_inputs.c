/* The paths by which guards name a program's inputs, from the pytree spec of its call. */
#include "codec/json.h"
#include "codec/pytree_spec.h"
#include "pass/guards.h"

typedef struct walker {
    fxl_task *task;
    const fxl_model *model;
    fxl_out path;
    fxl_names paths; /* Of the leaves; NULL for one that cannot be named. */
} walker;

static bool read_keys(void *context, fxl_json value) {
    fxl_names *keys = context;
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items)) {
        fxl_name key;
        FXL_TRY(fxl_json_get_string(items.value, &key) && FXL_PUSH(&value.reader->task->scratch, keys, key));
    }
    return !items.failed;
}

/* Gives no keys unless the node is a dict whose keys are all strings. */
static bool keys_of(walker *walk, const fxl_pytree *node, fxl_names *keys) {
    *keys = (fxl_names){0};
    if (!fxl_text_among(fxl_name_text(node->type), "builtins.dict collections.OrderedDict")) return true;
    bool read =
        fxl_json_read(walk->task, walk->model->strings, fxl_name_text(node->context), read_keys, keys);
    if (!read || keys->count != node->children.count) keys->count = 0;
    return read || fxl_recover(walk->task);
}

/* PyTorch puts a guard inside quotes as it is, so a key must need no escapes. */
static bool append_key(walker *walk, fxl_name key) {
    for (uint32_t i = 0; i < key->length; i++)
        FXL_TRY(key->text[i] >= ' ' && !strchr("'\"\\\x7f", key->text[i]));
    fxl_out_format(&walk->path, "['%s']", key->text);
    return true;
}

static bool walk_tree(walker *walk, const fxl_pytree *node, bool named) {
    fxl_names keys;
    if (!node->type) {
        fxl_name path = named ? fxl_intern(walk->model->strings, fxl_out_contents(&walk->path)) : nullptr;
        return (path || !named) && FXL_PUSH(&walk->task->scratch, &walk->paths, path);
    }
    bool is_sequence = fxl_text_among(fxl_name_text(node->type), "builtins.tuple builtins.list");
    size_t length = walk->path.length;
    FXL_TRY(keys_of(walk, node, &keys));
    for (uint32_t i = 0; i < node->children.count; i++, walk->path.length = length) {
        if (is_sequence) fxl_out_format(&walk->path, "[%u]", i);
        bool has_key = is_sequence || (keys.count && append_key(walk, keys.items[i]));
        FXL_TRY(walk_tree(walk, &node->children.items[i], named && has_key));
    }
    return true;
}

static bool name_arguments(walker *walk, const fxl_pytree *positional, const fxl_pytree *keywords,
                           fxl_names *names) {
    fxl_names keys;
    FXL_TRY(keys_of(walk, keywords, &keys));
    for (uint32_t i = 0; i < positional->children.count + keys.count; i++) {
        bool is_keyword = i >= positional->children.count;
        if (!is_keyword) fxl_out_format(&walk->path, "arg_%u", i);
        fxl_name name = is_keyword ? keys.items[i - positional->children.count]
                                   : fxl_out_intern(&walk->path, walk->model->strings);
        FXL_TRY(name && FXL_PUSH(&walk->task->scratch, names, name));
    }
    return true;
}

static bool walk_call(walker *walk, const fxl_call_signature *signature, fxl_names *names) {
    fxl_pytree call = {0};
    if (!fxl_read_pytree(walk->task, walk->model->strings, signature->in_spec, &call)) {
        return fxl_recover(walk->task);
    }
    if (call.children.count != 2 || !fxl_name_is(call.children.items[0].type, "builtins.tuple") ||
        !fxl_name_is(call.children.items[1].type, "builtins.dict")) {
        return true;
    }
    const fxl_pytree *positional = &call.children.items[0], *keywords = &call.children.items[1];
    if (signature->forward_arg_names) *names = *signature->forward_arg_names;
    if (!names->count) FXL_TRY(name_arguments(walk, positional, keywords, names));
    uint32_t count = positional->children.count;
    for (uint32_t i = 0; names->count == count + keywords->children.count && i < names->count; i++) {
        walk->path.length = 0;
        fxl_out_char(&walk->path, 'L');
        bool named = append_key(walk, names->items[i]);
        FXL_TRY(walk_tree(
            walk, i < count ? &positional->children.items[i] : &keywords->children.items[i - count], named));
    }
    return true;
}

static bool is_users(const fxl_spec *spec) {
    return spec->kind == FXL_SPEC_USER_INPUT || spec->kind == FXL_SPEC_CONSTANT_INPUT;
}

bool fxl_user_inputs_of(fxl_task *task, const fxl_model *model, const fxl_program *program,
                        fxl_user_inputs *inputs) {
    walker walk = {.task = task, .model = model, .path = fxl_out_to_memory(&task->scratch)};
    const fxl_call_signature *signature =
        program->module_calls.count ? program->module_calls.items[0].signature : nullptr;
    *inputs = (fxl_user_inputs){0};
    if (signature) FXL_TRY(walk_call(&walk, signature, &inputs->argument_names));
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        const fxl_spec *spec = &program->input_specs.items[i];
        if (!is_users(spec)) continue;
        uint32_t leaf = inputs->leaves.count;
        fxl_user_input input = {.path = leaf < walk.paths.count ? walk.paths.items[leaf] : nullptr};
        if (spec->arg.kind == FXL_ARG_VALUE)
            input.value = &program->graphs.items[0].values.items[spec->arg.value];
        walk.path.length = 0;
        fxl_out_format(&walk.path, "L['flat_args'][%u]", leaf);
        FXL_TRY(input.flat_path = fxl_out_intern(&walk.path, model->strings));
        if (!input.path) input.path = input.flat_path;
        FXL_TRY(FXL_PUSH(&task->scratch, &inputs->leaves, input));
    }
    return fxl_out_flush(task, &walk.path);
}
