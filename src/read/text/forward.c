/* The `def forward` that FX generates, with or without the annotations and comments of print_readable. */
#include "ir/targets.h"
#include "read/text/cursor.h"

typedef struct function {
    fxl_cursor *c;
    fxl_metadata metadata; /* From the last `# File:` comment. */
    fxl_text_map declared; /* Inputs that were annotated ahead of their assignment, to their fxl_value. */
    bool has_operations;
    bool boxed; /* The inputs come one by one from a list. */
} function;

/* Steps over the blanks and comments inside brackets. */
static void skip_filler(fxl_cursor *c) {
    while (c->rest.length && (fxl_cursor_peek(c) == '\n' || fxl_cursor_peek(c) == '#'))
        fxl_cursor_next_line(c);
}

static bool take_name(fxl_cursor *c, fxl_text *name) {
    fxl_cursor_peek(c);
    *name = fxl_text_take_word(&c->rest);
    return name->length || FXL_SYNTAX_ERROR(c, "expected a name");
}

static bool read_optional_annotation(fxl_cursor *c, fxl_value *value) {
    fxl_py *annotation;
    *value = (fxl_value){0};
    if (!fxl_cursor_take(c, ":")) return true;
    FXL_TRY(fxl_cursor_parse(c, &annotation));
    return annotation->kind != FXL_PY_STRING || fxl_read_annotation(c, annotation->text, value);
}

static bool add_input(fxl_cursor *c, fxl_text target, fxl_text name, fxl_value value,
                      const fxl_py *fallback) {
    fxl_node node = {.op = FXL_OP_PLACEHOLDER, .target = fxl_cursor_intern(c, target)};
    return node.target && fxl_read_arguments(c, fallback, &node.args) &&
           fxl_cursor_add_node(c, node, name, value);
}

static bool read_parameter(fxl_cursor *c) {
    fxl_text target = c->rest;
    fxl_text name;
    fxl_value value;
    fxl_py *fallback = nullptr;
    if (fxl_text_skip(&c->rest, "*") && !fxl_text_skip(&c->rest, "*") && fxl_cursor_peek(c) == ',')
        return true;
    FXL_TRY(take_name(c, &name));
    target.length -= c->rest.length;
    FXL_TRY(read_optional_annotation(c, &value) &&
            (!fxl_cursor_take(c, "=") || fxl_cursor_parse(c, &fallback)));
    return fxl_text_is(target, "self") || add_input(c, target, name, value, fallback);
}

static bool read_signature(fxl_cursor *c) {
    fxl_py *result_type;
    FXL_TRY(fxl_cursor_expect(c, "def forward("));
    for (skip_filler(c); !fxl_cursor_take(c, ")"); skip_filler(c)) {
        fxl_arena_reset(&c->syntax);
        FXL_TRY(read_parameter(c));
        skip_filler(c);
        if (fxl_cursor_peek(c) != ')') FXL_TRY(fxl_cursor_expect(c, ","));
    }
    return (!fxl_cursor_take(c, "->") || fxl_cursor_parse(c, &result_type)) && fxl_cursor_expect(c, ":");
}

/* `model.py:7 in forward, code: y = x + 1`, as a frame of a Python traceback. */
static void spell_frame(fxl_out *out, fxl_text summary) {
    fxl_text place = summary, code = FXL_TEXT(""), function_name = FXL_TEXT("forward");
    fxl_text_split(summary, ", code:", &place, &code);
    size_t colon = place.length;
    while (colon > 0 && place.data[colon - 1] != ':') colon--;
    fxl_text line = fxl_text_from(place, colon);
    fxl_text_split(line, " in ", &line, &function_name);
    const char *const labels[] = {"File \"", "\", line ", ", in ", "\n    "};
    const fxl_text parts[] = {fxl_text_slice(place, 0, colon - (colon > 0)), line, function_name,
                              fxl_text_trim(code)};
    for (size_t i = 0; i < FXL_COUNT_OF(parts); i++) {
        fxl_out_chars(out, labels[i]);
        fxl_out_text(out, parts[i]);
    }
}

static bool read_comment(function *f) {
    fxl_cursor *c = f->c;
    fxl_text comment = fxl_cursor_line(c);
    fxl_text before, summary;
    c->rest = fxl_text_from(c->rest, comment.length);
    if (fxl_text_ends_with(comment, "No stacktrace found for following nodes"))
        f->metadata = (fxl_metadata){0};
    if (!fxl_text_split(comment, "File: ", &before, &summary)) return true;
    fxl_text_slot *slot = fxl_text_map_at(&c->task->scratch, &c->comments, summary);
    FXL_TRY(slot);
    if (!slot->value) {
        spell_frame(&c->spelling, summary);
        fxl_entry entry = {fxl_cursor_intern(c, FXL_TEXT("stack_trace")),
                           fxl_out_intern(&c->spelling, c->model->strings)};
        FXL_TRY(entry.key && entry.text &&
                (slot->value = fxl_arena_copy(&c->model->arena, &entry, 1, sizeof entry)));
    }
    f->metadata = (fxl_metadata){(fxl_entry *)slot->value, 1, 1};
    return true;
}

static bool add_operation(function *f, fxl_node node, fxl_text name, fxl_value value) {
    f->has_operations = true;
    node.metadata = f->metadata;
    return fxl_cursor_add_node(f->c, node, name, value);
}

static bool declare(function *f, fxl_text name, fxl_value value) {
    fxl_arena *scratch = &f->c->task->scratch;
    fxl_text_slot *slot = fxl_text_map_at(scratch, &f->declared, name);
    return slot && (slot->value = fxl_arena_copy(scratch, &value, 1, sizeof value));
}

/* `x, y, = fx_pytree.tree_flatten_spec(...)`: the graph's inputs are these, and not the parameters. */
static bool read_flattened_inputs(function *f) {
    fxl_cursor *c = f->c;
    fxl_py *flattening;
    if (f->has_operations) return FXL_SYNTAX_ERROR(c, "an FX graph assigns one name at a time");
    fxl_cursor_start_graph(c, c->graph);
    while (!fxl_cursor_take(c, "=")) {
        fxl_text name;
        FXL_TRY(take_name(c, &name));
        const fxl_value *declared = fxl_text_map_get(&f->declared, name);
        if (!fxl_text_is(name, "self"))
            FXL_TRY(add_input(c, name, name, declared ? *declared : (fxl_value){0}, nullptr));
        FXL_TRY(fxl_cursor_expect(c, ","));
    }
    FXL_TRY(fxl_cursor_parse(c, &flattening));
    bool flattens = flattening->kind == FXL_PY_CALL &&
                    (fxl_text_contains(flattening->first->source, "flatten") ||
                     fxl_text_contains(flattening->first->source, "_in_shuffle_graph"));
    if (!flattens) fxl_cursor_move(c, flattening->source.data);
    return flattens || FXL_SYNTAX_ERROR(c, "expected the call that flattens the inputs");
}

/* `x += y;  x_1 = x`, or `x[i] = y;  setitem = x`. */
static bool read_mutation(function *f) {
    fxl_cursor *c = f->c;
    fxl_text name, symbol, operand;
    fxl_py *left, *right;
    fxl_py object = {.kind = FXL_PY_NAME};
    fxl_node node = {.op = FXL_OP_CALL_FUNCTION};
    FXL_TRY(take_name(c, &object.text));
    object.source = object.text;
    if (fxl_cursor_peek(c) == '[') {
        fxl_cursor_move(c, object.text.data);
        FXL_TRY(fxl_cursor_parse(c, &left));
        if (left->kind != FXL_PY_SUBSCRIPT) return FXL_SYNTAX_ERROR(c, "expected an assignment");
        FXL_TRY(fxl_cursor_expect(c, "=") && (node.target = fxl_operator_target(c, "setitem")));
        left = left->first;
    } else {
        const fxl_python_operator *op = nullptr;
        if (fxl_text_split(c->rest, "=", &symbol, &operand))
            op = fxl_python_operator_written(symbol, 2, true);
        if (!op) return FXL_SYNTAX_ERROR(c, "expected an assignment");
        fxl_cursor_move(c, operand.data);
        FXL_TRY(node.target = fxl_operator_target(c, op->name));
        left = &object;
    }
    FXL_TRY(fxl_read_arguments(c, left, &node.args));
    FXL_TRY(fxl_cursor_parse(c, &right) && fxl_read_arguments(c, right, &node.args));
    /* Before 2.5, the result of `x[i] = y` was not given a name. */
    fxl_value value = {0};
    fxl_text result = FXL_TEXT("setitem");
    if (fxl_cursor_take(c, ";")) {
        FXL_TRY(take_name(c, &result) && read_optional_annotation(c, &value));
        FXL_TRY(fxl_cursor_expect(c, "=") && take_name(c, &name));
    }
    return add_operation(f, node, result, value);
}

/* `l_x_ = L_x_` names an input's node. Anything else is another name for the same thing. */
static bool read_alias(function *f, fxl_text name, const fxl_py *syntax) {
    fxl_cursor *c = f->c;
    fxl_arg arg;
    FXL_TRY(fxl_read_argument(c, syntax, &arg));
    if (arg.kind == FXL_ARG_VALUE) {
        fxl_value *value = &c->graph->values.items[arg.value];
        fxl_node *node = &c->graph->nodes.items[value->producer];
        if (node->op == FXL_OP_PLACEHOLDER) FXL_TRY(value->name = node->name = fxl_cursor_intern(c, name));
    }
    return fxl_cursor_bind(c, name, arg);
}

static bool read_assignment(function *f, fxl_text name) {
    fxl_cursor *c = f->c;
    fxl_value value;
    fxl_py *syntax;
    FXL_TRY(read_optional_annotation(c, &value));
    if (!fxl_cursor_take(c, "="))
        return f->has_operations ? fxl_cursor_expect(c, "=") : declare(f, name, value);
    FXL_TRY(fxl_cursor_parse(c, &syntax));
    if (syntax->kind == FXL_PY_NAME || syntax->kind == FXL_PY_LIST || syntax->kind == FXL_PY_TUPLE) {
        return read_alias(f, name, syntax);
    }
    if (!f->has_operations && fxl_text_is(syntax->source, "iter(args_list)")) {
        fxl_cursor_start_graph(c, c->graph);
        return f->boxed = true;
    }
    if (f->boxed && fxl_text_is(syntax->source, "next(args_iter)"))
        return add_input(c, name, name, value, nullptr);
    fxl_node node = {0};
    return fxl_read_operation(c, syntax, &node) && add_operation(f, node, name, value);
}

/* `x = y = None`, which only frees memory. */
static bool skip_release(fxl_cursor *c) {
    size_t end = 0;
    while (end < c->rest.length &&
           (fxl_is_word_byte(c->rest.data[end]) || c->rest.data[end] == ' ' || c->rest.data[end] == '=')) {
        end++;
    }
    FXL_TRY(end < c->rest.length && c->rest.data[end] == '\n');
    FXL_TRY(fxl_text_ends_with(fxl_text_slice(c->rest, 0, end), " = None"));
    c->rest = fxl_text_from(c->rest, end);
    return true;
}

/* Lines of generated code that are no part of the graph: profiling, and metadata as a string. */
static bool skip_scaffolding(function *f) {
    fxl_cursor *c = f->c;
    fxl_text inside;
    if (fxl_text_starts_with(c->rest, "\"\"\""))
        return fxl_text_split(fxl_text_from(c->rest, 3), "\"\"\"", &inside, &c->rest);
    if (f->boxed && fxl_text_skip(&c->rest, "args_list.clear()")) return true;
    FXL_TRY(fxl_text_starts_with(c->rest, "_rf") && fxl_cursor_starts_line(c));
    fxl_text line = fxl_cursor_line(c);
    FXL_TRY(fxl_text_ends_with(line, ".__enter__()") ||
            fxl_text_ends_with(line, ".__exit__(None, None, None)"));
    c->rest = fxl_text_from(c->rest, line.length);
    return true;
}

static bool read_return(fxl_cursor *c) {
    fxl_py *syntax;
    fxl_arg result;
    FXL_TRY(fxl_cursor_parse(c, &syntax));
    if (syntax->kind == FXL_PY_CALL && syntax->count > 1 &&
        fxl_text_ends_with(syntax->first->source, "_unflatten")) {
        syntax = syntax->first->next;
    }
    return fxl_read_argument(c, syntax, &result) && fxl_cursor_add_output(c, (fxl_node){0}, result);
}

static bool read_statement(function *f, bool *returned) {
    fxl_cursor *c = f->c;
    if (fxl_cursor_peek(c) == '#') return read_comment(f);
    if (skip_scaffolding(f)) return true;
    fxl_text name;
    FXL_TRY(take_name(c, &name));
    *returned = fxl_text_is(name, "return");
    if (*returned) return read_return(c);
    char next = fxl_cursor_peek(c);
    if (next == ':' || next == '=') return read_assignment(f, name);
    if (fxl_is_word_byte(next)) {
        fxl_cursor_move(c, name.data);
        return FXL_SYNTAX_ERROR(c, "expected an assignment, or the graph's 'return'");
    }
    fxl_cursor_move(c, name.data);
    return next == ',' ? read_flattened_inputs(f) : read_mutation(f);
}

/* Steps to the next statement on the line, or to its end. */
static bool end_statement(fxl_cursor *c) {
    if (fxl_cursor_take(c, ";")) {
        skip_release(c);
        return true;
    }
    if (fxl_cursor_peek(c) == '#') c->rest = fxl_text_from(c->rest, fxl_cursor_line(c).length);
    return fxl_cursor_peek(c) == '\n' || FXL_SYNTAX_ERROR(c, "expected the end of the line");
}

bool fxl_read_forward(fxl_cursor *c, fxl_graph *graph) {
    function f = {.c = c};
    fxl_cursor_start_graph(c, graph);
    FXL_TRY(fxl_cursor_next_statement(c) && read_signature(c) && end_statement(c));
    for (bool returned = false; !returned;) {
        FXL_TRY(fxl_cursor_next_statement(c) && read_statement(&f, &returned) && end_statement(c));
    }
    return true;
}
