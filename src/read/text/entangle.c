/* Entangle's `str` of a graph: `Graph[rank=0](fw, gid=0) [`, a line for each node, and `]`. */
#include "ir/entangle.h"
#include "ir/unique_name.h"
#include "read/text/cursor.h"

/* The text before `separator` on this line, and steps past both. */
static bool take_until(fxl_cursor *c, const char *separator, fxl_text *before) {
    fxl_text after;
    if (!fxl_text_split(c->rest, separator, before, &after) || memchr(before->data, '\n', before->length))
        return FXL_SYNTAX_ERROR(c, "expected \"%s\"", separator);
    fxl_cursor_move(c, after.data);
    return true;
}

/* Graphs that Entangle has rewritten have None for a number. */
static bool take_number(fxl_cursor *c, const char *separator, int64_t *number) {
    fxl_text text;
    *number = 0;
    FXL_TRY(take_until(c, separator, &text));
    if (fxl_text_is(text, "None") || fxl_text_to_int(text, number)) return true;
    fxl_cursor_move(c, text.data);
    return FXL_SYNTAX_ERROR(c, "expected a number");
}

/* The string `n__r0__add` is the node `add`. */
static bool read_string(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg) {
    fxl_text rest = syntax->text, rank, name;
    if (fxl_text_skip(&rest, "n__r") && fxl_text_split(rest, "__", &rank, &name)) {
        const fxl_arg *value = fxl_text_map_get(&c->scope, name);
        if (value) *arg = *value;
        return value || fxl_cursor_undefined(c, syntax->source, name);
    }
    fxl_name string = fxl_cursor_intern(c, syntax->text);
    *arg = fxl_entangle_string_arg(string, nullptr);
    return string;
}

static bool read_arguments(fxl_cursor *c, fxl_node *node) {
    fxl_py *args, *kwargs;
    fxl_arg named;
    FXL_TRY(fxl_cursor_parse(c, &args) && fxl_cursor_expect(c, ", kwargs=") && fxl_cursor_parse(c, &kwargs));
    if ((args->kind != FXL_PY_TUPLE && args->kind != FXL_PY_LIST) || kwargs->kind != FXL_PY_DICT) {
        fxl_cursor_move(c, args->source.data);
        return FXL_SYNTAX_ERROR(c, "expected a tuple of args and a dict of kwargs");
    }
    FXL_TRY(fxl_read_arguments(c, args->first, &node->args) && fxl_read_argument(c, kwargs, &named));
    for (uint32_t i = 0; i < named.children.count; i++) {
        named.children.items[i].passed = FXL_PASSED_BY_KEYWORD;
        FXL_TRY(FXL_PUSH(&c->model->arena, &node->args, named.children.items[i]));
    }
    return fxl_interpret_strings(c, node);
}

static bool read_node(fxl_cursor *c, fxl_map *names, bool *was_output) {
    fxl_node node = {0};
    fxl_value value = {0};
    fxl_text name, target;
    int64_t rank;
    if (!fxl_cursor_take(c, "Node[rank=")) return FXL_SYNTAX_ERROR(c, "expected a node, or the graph's ']'");
    FXL_TRY(take_number(c, "](op=", &rank) && fxl_cursor_take_op(c, &node) &&
            fxl_cursor_expect(c, ", name="));
    FXL_TRY(take_until(c, ", target='", &name) && take_until(c, "', args=", &target));
    FXL_TRY((node.name = fxl_cursor_intern(c, name)) && (node.target = fxl_cursor_intern(c, target)));
    FXL_TRY(read_arguments(c, &node) && fxl_read_entangle_meta(c, &node.metadata, &value) &&
            fxl_cursor_expect(c, ")"));
    *was_output = node.op == FXL_OP_OUTPUT;
    if (*was_output) {
        fxl_arg all = {.kind = FXL_ARG_TUPLE, .children = node.args};
        return fxl_cursor_add_output(c, node, node.args.count == 1 ? node.args.items[0] : all);
    }
    /* Logged names repeat, and then a name means the last node that had it. */
    fxl_name unique = node.name;
    uint32_t index = c->graph->nodes.count;
    FXL_TRY(fxl_take_unique_name(&c->task->scratch, c->model->strings, names, index, &unique));
    FXL_TRY(fxl_cursor_add_node(c, node, fxl_name_text(unique), value));
    return unique == node.name || fxl_cursor_bind(c, name, fxl_arg_of_value(index));
}

static bool read_nodes(fxl_cursor *c) {
    fxl_map names = {0};
    bool has_output = false;
    for (;;) {
        FXL_TRY(fxl_cursor_next_statement(c));
        if (fxl_cursor_peek(c) == ']') break;
        if (has_output) return FXL_SYNTAX_ERROR(c, "expected ']' after the output node");
        FXL_TRY(read_node(c, &names, &has_output));
    }
    return (has_output || fxl_cursor_add_output(c, (fxl_node){0}, (fxl_arg){.kind = FXL_ARG_TUPLE})) &&
           fxl_cursor_expect(c, "]");
}

bool fxl_read_entangle_graph(fxl_cursor *c, fxl_program *program) {
    fxl_entangle_label label;
    FXL_TRY(take_number(c, "](", &label.rank) && take_until(c, ", gid=", &label.direction));
    FXL_TRY(take_number(c, ") [", &label.gid) && fxl_entangle_set_label(c->model, program, label));
    fxl_cursor_start_graph(c, program->graphs.items);
    c->read_string = read_string;
    bool read = read_nodes(c);
    c->read_string = nullptr;
    return read;
}
