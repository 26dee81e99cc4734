#include "report/pytree.h"

#include "codec/json.h"
#include "codec/pytree_spec.h"

typedef struct call_printer {
    fxl_task *task;
    fxl_strings strings;
    fxl_out *out;
    const fxl_program *program;
    const fxl_specs *specs;
    uint32_t next_spec;
} call_printer;

/* A dict's keys, or a dataclass's fields, which come as the first of two lists. */
static bool read_keys(void *context, fxl_json json) {
    fxl_args *keys = context;
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(json, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items)) {
        fxl_json_type type = fxl_json_peek(items.value);
        fxl_arg key = {.kind = type == FXL_JSON_STRING ? FXL_ARG_STRING : FXL_ARG_INT};
        if (type == FXL_JSON_ARRAY) {
            FXL_TRY(items.count == 1 ? read_keys(keys, items.value) : fxl_json_copy(items.value, nullptr));
            continue;
        }
        FXL_TRY(type == FXL_JSON_STRING ? fxl_json_get_string(items.value, &key.text)
                                        : fxl_json_get_int(items.value, &key.integer));
        FXL_TRY(FXL_PUSH(&json.reader->task->scratch, keys, key));
    }
    return !items.failed;
}

/* Leaves `keys` empty unless there is one for each child. */
static bool find_keys(call_printer *p, const fxl_pytree *node, fxl_args *keys) {
    fxl_text context = fxl_name_text(node->context);
    if (fxl_text_starts_with(context, "[") &&
        !fxl_json_read(p->task, &p->strings, context, read_keys, keys)) {
        FXL_TRY(fxl_recover(p->task));
    }
    for (uint32_t i = 0; i < p->program->namedtuples.count; i++) {
        const fxl_namedtuple *type = &p->program->namedtuples.items[i];
        for (uint32_t j = 0; fxl_name_compare(type->type, node->context) == 0 && j < type->field_names.count;
             j++) {
            FXL_TRY(FXL_PUSH(&p->task->scratch, keys,
                             (fxl_arg){.kind = FXL_ARG_STRING, .text = type->field_names.items[j]}));
        }
    }
    if (keys->count != node->children.count) keys->count = 0;
    return true;
}

static void print_leaf(call_printer *p) {
    while (p->next_spec < p->specs->count) {
        const fxl_spec *spec = &p->specs->items[p->next_spec++];
        if (spec->kind < FXL_SPEC_CONSTANT_INPUT ? spec->kind != FXL_SPEC_USER_INPUT
                                                 : spec->kind > FXL_SPEC_LOSS_OUTPUT)
            continue;
        fxl_print_arg(p->out, p->program, p->program->graphs.items, &spec->arg);
        return;
    }
    fxl_out_char(p->out, '_');
}

static bool print_tree(call_printer *p, const fxl_pytree *node) {
    if (!node->type) {
        print_leaf(p);
        return true;
    }
    fxl_text type = fxl_name_text(node->type);
    bool is_dict = fxl_text_is(type, "builtins.dict"), is_tuple = fxl_text_is(type, "builtins.tuple");
    const char *brackets = is_dict ? "{}" : fxl_text_is(type, "builtins.list") ? "[]" : "()";
    fxl_args keys = {0};
    FXL_TRY(find_keys(p, node, &keys));
    if (!fxl_text_starts_with(type, "builtins.")) {
        fxl_out_name(p->out, fxl_text_is(type, "collections.namedtuple") ? node->context : node->type);
    }
    fxl_out_char(p->out, brackets[0]);
    for (uint32_t i = 0; i < node->children.count; i++) {
        if (i) fxl_out_chars(p->out, ", ");
        if (keys.count && !is_dict && keys.items[i].kind == FXL_ARG_STRING)
            keys.items[i].kind = FXL_ARG_OPAQUE;
        if (keys.count) fxl_print_arg(p->out, p->program, nullptr, &keys.items[i]);
        if (keys.count) fxl_out_chars(p->out, is_dict ? ": " : "=");
        FXL_TRY(print_tree(p, &node->children.items[i]));
    }
    if (is_tuple && node->children.count == 1) fxl_out_char(p->out, ',');
    fxl_out_char(p->out, brackets[1]);
    return true;
}

static bool print_parameter(call_printer *p, fxl_name name, const fxl_pytree *value) {
    size_t start = p->out->length;
    fxl_out_name(p->out, name);
    if (name) fxl_out_char(p->out, '=');
    size_t value_start = p->out->length;
    FXL_TRY(print_tree(p, value) && p->out->status == FXL_OK);
    if (name && fxl_text_equal(fxl_text_from(fxl_out_contents(p->out), value_start), fxl_name_text(name))) {
        p->out->length = start + name->length;
    }
    return true;
}

static bool print_call(call_printer *p, const fxl_call_signature *call) {
    fxl_pytree inputs = {0}, outputs = {0};
    if (!fxl_read_pytree(p->task, &p->strings, call->in_spec, &inputs) ||
        !fxl_read_pytree(p->task, &p->strings, call->out_spec, &outputs)) {
        return fxl_recover(p->task);
    }
    if (inputs.children.count != 2) return true;
    const fxl_pytree *positional = &inputs.children.items[0], *keywords = &inputs.children.items[1];
    const fxl_names *names = call->forward_arg_names;
    fxl_args keys = {0};
    FXL_TRY(find_keys(p, keywords, &keys));
    fxl_out_char(p->out, '(');
    for (uint32_t i = 0; i < positional->children.count; i++) {
        if (i) fxl_out_chars(p->out, ", ");
        FXL_TRY(print_parameter(p, names && i < names->count ? names->items[i] : nullptr,
                                &positional->children.items[i]));
    }
    for (uint32_t i = 0; i < keys.count; i++) {
        fxl_out_chars(p->out, i ? ", " : positional->children.count ? ", *, " : "*, ");
        FXL_TRY(print_parameter(p, keys.items[i].kind == FXL_ARG_STRING ? keys.items[i].text : nullptr,
                                &keywords->children.items[i]));
    }
    fxl_out_chars(p->out, ") -> ");
    p->specs = &p->program->output_specs;
    p->next_spec = 0;
    return print_tree(p, &outputs);
}

bool fxl_print_call(fxl_task *task, fxl_out *out, const fxl_program *program) {
    if (program->module_calls.count == 0 || !program->module_calls.items[0].signature) return true;
    call_printer p = {.task = task, .out = out, .program = program, .specs = &program->input_specs};
    bool printed = print_call(&p, program->module_calls.items[0].signature);
    fxl_arena_free(&p.strings.arena);
    return printed;
}
