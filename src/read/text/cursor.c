#include "read/text/cursor.h"

bool fxl_cursor_expect(fxl_cursor *c, const char *token) {
    return fxl_cursor_take(c, token) || FXL_SYNTAX_ERROR(c, "expected '%s'", token);
}

bool fxl_cursor_take_op(fxl_cursor *c, fxl_node *node) {
    for (node->op = 0; node->op <= FXL_OP_OUTPUT; node->op++) {
        if (fxl_text_skip(&c->rest, fxl_op_name(node->op))) return true;
    }
    return FXL_SYNTAX_ERROR(c, "expected an op of FX, such as call_function");
}

fxl_text fxl_cursor_line(const fxl_cursor *c) {
    const char *end = memchr(c->rest.data, '\n', c->rest.length);
    return fxl_text_slice(c->rest, 0, end ? (size_t)(end - c->rest.data) : c->rest.length);
}

bool fxl_cursor_starts_line(const fxl_cursor *c) {
    const char *at = c->rest.data;
    while (at > c->document.text.data && (at[-1] == ' ' || at[-1] == '\t')) at--;
    return at == c->document.text.data || at[-1] == '\n';
}

void fxl_cursor_next_line(fxl_cursor *c) {
    size_t length = fxl_cursor_line(c).length;
    c->rest = fxl_text_from(c->rest, length + (length < c->rest.length));
}

bool fxl_cursor_next_statement(fxl_cursor *c) {
    fxl_arena_reset(&c->syntax);
    c->rest = fxl_text_trim_start(c->rest);
    if (!c->rest.length) return FXL_SYNTAX_ERROR(c, "the text ends in the middle of a graph");
    if (!c->document.has_substitutes || c->rest.data[0] == '#' || !fxl_cursor_starts_line(c)) return true;
    fxl_text line = fxl_cursor_line(c);
    const char *substitute = memchr(line.data, FXL_SUBSTITUTE[0], line.length);
    if (substitute) fxl_cursor_move(c, substitute);
    return !substitute || FXL_SYNTAX_ERROR(c, "this character is not in UTF-8: save the text as UTF-8");
}

bool fxl_cursor_parse(fxl_cursor *c, fxl_py **tree) {
    size_t end = 0;
    bool parsed = fxl_python_parse(c->task, &c->syntax, c->rest, &end, tree);
    c->rest = fxl_text_from(c->rest, end < c->rest.length ? end : c->rest.length);
    return parsed;
}

void fxl_cursor_start_graph(fxl_cursor *c, fxl_graph *graph) {
    *graph = (fxl_graph){.name = graph->name};
    c->graph = graph;
    c->scope = (fxl_text_map){0};
}

bool fxl_cursor_bind(fxl_cursor *c, fxl_text variable, fxl_arg arg) {
    fxl_text_slot *slot = fxl_text_map_at(&c->task->scratch, &c->scope, variable);
    return slot && (slot->value = fxl_arena_copy(&c->task->scratch, &arg, 1, sizeof arg));
}

bool fxl_cursor_undefined(fxl_cursor *c, fxl_text place, fxl_text name) {
    fxl_cursor_move(c, place.data);
    return fxl_fail(c->task, FXL_UNSOUND, "'%.*s' is used before its definition", FXL_QUOTE(name));
}

bool fxl_cursor_add_node(fxl_cursor *c, fxl_node node, fxl_text name, fxl_value value) {
    fxl_arena *arena = &c->model->arena;
    fxl_arg output = fxl_arg_of_value(c->graph->values.count);
    value.name = node.name = fxl_cursor_intern(c, name);
    value.producer = c->graph->nodes.count;
    node.is_hop_single_tensor_return = -1;
    node.outputs = (fxl_args){fxl_arena_copy(arena, &output, 1, sizeof output), 1, 1};
    fxl_text_slot *slot = fxl_text_map_at(&c->task->scratch, &c->scope, fxl_name_text(node.name));
    FXL_TRY(node.name && node.outputs.items && slot);
    slot->value = node.outputs.items;
    return FXL_PUSH(arena, &c->graph->values, value) && FXL_PUSH(arena, &c->graph->nodes, node);
}

bool fxl_cursor_add_output(fxl_cursor *c, fxl_node node, fxl_arg result) {
    fxl_graph *graph = c->graph;
    graph->returns_list = result.kind == FXL_ARG_LIST;
    graph->returns_single = !graph->returns_list && result.kind != FXL_ARG_TUPLE;
    node.op = FXL_OP_OUTPUT;
    node.is_hop_single_tensor_return = -1;
    node.args = graph->returns_single ? (fxl_args){0} : result.children;
    if (graph->returns_single) FXL_TRY(FXL_PUSH(&c->model->arena, &node.args, result));
    for (uint32_t i = 0; i < node.args.count; i++) node.args.items[i].passed = FXL_PASSED_POSITIONALLY;
    FXL_TRY(node.target = fxl_cursor_intern(c, FXL_TEXT("output")));
    if (!node.name) node.name = node.target;
    return FXL_PUSH(&c->model->arena, &graph->nodes, node);
}
