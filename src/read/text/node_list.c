/* What `print(graph)` writes: a line for each node, with Python's `str` of its arguments. Strings have no
 * quotes there, so whatever is nothing else is one. */
#include "base/limits.h"
#include "ir/constants.h"
#include "read/text/cursor.h"

typedef struct list_reader {
    fxl_cursor *c;
    fxl_text rest; /* Of the arguments. */
    uint32_t depth;
    uint32_t retries;
} list_reader;

/* Each retry reads some text again, so their number bounds the time. */
constexpr uint32_t MAX_RETRIES = 64u;

static bool read_item(list_reader *r, char closer, fxl_arg *arg);

static bool at_item_end(fxl_text rest, char closer) {
    if (!rest.length || rest.data[0] == closer) return true;
    return rest.data[0] == ',' && (rest.length == 1 || rest.data[1] == ' ' || rest.data[1] == closer);
}

static fxl_text take_atom(list_reader *r, char closer) {
    size_t end = 0;
    for (int64_t depth = 0; end < r->rest.length; end++) {
        char next = r->rest.data[end];
        if (depth <= 0 && at_item_end(fxl_text_from(r->rest, end), closer)) break;
        depth += (next == '(' || next == '[' || next == '{') - (next == ')' || next == ']' || next == '}');
    }
    fxl_text atom = fxl_text_slice(r->rest, 0, end);
    r->rest = fxl_text_from(r->rest, end);
    return atom;
}

/* Reads up to `closer`, which is NUL at the outermost level. `*complete` says whether it came. */
static bool read_items(list_reader *r, fxl_arg_kind kind, char closer, fxl_arg *arg, bool *complete) {
    fxl_cursor *c = r->c;
    if (++r->depth > FXL_MAX_NESTING)
        return fxl_fail(c->task, FXL_TOO_LARGE, "arguments nest deeper than the limit");
    *arg = (fxl_arg){.kind = kind};
    bool comma = false;
    while (r->rest.length && r->rest.data[0] != closer) {
        fxl_text key = {0};
        fxl_arg item;
        if (kind == FXL_ARG_DICT && !fxl_text_split(r->rest, ": ", &key, &r->rest)) break;
        FXL_TRY(read_item(r, closer, &item) && (!key.data || (item.name = fxl_cursor_intern(c, key))));
        FXL_TRY(FXL_PUSH(&c->model->arena, &arg->children, item));
        comma = fxl_text_skip(&r->rest, ",");
        if (!fxl_text_skip(&r->rest, " ") || !comma) break;
    }
    r->depth--;
    *complete = closer ? fxl_text_skip(&r->rest, (char[]){closer, '\0'}) : !r->rest.length;
    if (closer == ')' && arg->children.count == 1 && !comma) *complete = false;
    return true;
}

static bool read_python(fxl_cursor *c, fxl_text text, fxl_arg *arg) {
    fxl_py *syntax;
    fxl_cursor_move(c, text.data);
    return fxl_cursor_parse(c, &syntax) && fxl_read_argument(c, syntax, arg);
}

static bool read_atom(fxl_cursor *c, fxl_text atom, fxl_arg *arg) {
    fxl_text name = atom;
    if (fxl_text_skip(&name, "%") && name.length) {
        const fxl_arg *value = fxl_text_map_get(&c->scope, name);
        if (value) *arg = *value;
        if (value) return true;
        fxl_text_take_word(&name);
        if (!name.length) return read_python(c, fxl_text_from(atom, 1), arg);
    }
    if (fxl_text_starts_with(atom, "slice(") && fxl_text_ends_with(atom, ")"))
        return read_python(c, atom, arg);
    fxl_text literal = atom;
    if (fxl_text_ends_with(atom, "j)") && fxl_text_skip(&literal, "(")) literal.length--;
    bool found;
    FXL_TRY(fxl_read_literal(c, literal, arg, &found));
    if (found) return true;
    *arg = (fxl_arg){0};
    if (fxl_torch_constant(atom, arg)) return true;
    arg->kind =
        fxl_text_starts_with(atom, "<") && fxl_text_ends_with(atom, ">") ? FXL_ARG_OPAQUE : FXL_ARG_STRING;
    return (arg->text = fxl_cursor_intern(c, atom));
}

static bool read_item(list_reader *r, char closer, fxl_arg *arg) {
    static const struct {
        const char *opener;
        char closer;
        fxl_arg_kind kind;
    } containers[] = {{"[", ']', FXL_ARG_LIST}, {"(", ')', FXL_ARG_TUPLE}, {"{", '}', FXL_ARG_DICT}};
    fxl_text start = r->rest;
    for (size_t i = 0; i < FXL_COUNT_OF(containers); i++) {
        bool complete;
        if (!fxl_text_skip(&r->rest, containers[i].opener)) continue;
        FXL_TRY(read_items(r, containers[i].kind, containers[i].closer, arg, &complete));
        if (complete && at_item_end(r->rest, closer)) return true;
        r->rest = start;
        if (++r->retries <= MAX_RETRIES) break;
        fxl_cursor_move(r->c, start.data);
        return FXL_SYNTAX_ERROR(r->c, "the brackets do not match");
    }
    return read_atom(r->c, take_atom(r, closer), arg);
}

static bool add_arguments(fxl_cursor *c, fxl_text text, fxl_arg_kind kind, fxl_node *node) {
    list_reader r = {.c = c, .rest = text};
    fxl_arg all;
    bool complete;
    FXL_TRY(read_items(&r, kind, '\0', &all, &complete));
    if (!complete) fxl_cursor_move(c, r.rest.data);
    if (!complete) return FXL_SYNTAX_ERROR(c, "expected an argument");
    for (uint32_t i = 0; i < all.children.count; i++) {
        fxl_arg *arg = &all.children.items[i];
        arg->passed = kind == FXL_ARG_DICT ? FXL_PASSED_BY_KEYWORD : FXL_PASSED_POSITIONALLY;
        FXL_TRY(FXL_PUSH(&c->model->arena, &node->args, *arg));
    }
    return true;
}

bool fxl_is_node_line(fxl_text line) {
    return fxl_text_starts_with(line, "%") && fxl_text_contains(line, "users=") &&
           fxl_text_contains(line, "[target=");
}

/* A string may hold line breaks, so a call's text goes on to the line that ends it. */
static bool take_call(fxl_cursor *c, fxl_text *call) {
    fxl_text start = c->rest;
    for (;; fxl_cursor_next_line(c)) {
        fxl_text line = fxl_cursor_line(c);
        if (!c->rest.length || (line.data > start.data && fxl_is_node_line(fxl_text_trim_start(line)))) break;
        if (!fxl_text_ends_with(line, "})")) continue;
        c->rest = fxl_text_from(c->rest, line.length);
        *call = fxl_text_slice(start, 0, start.length - c->rest.length - 2);
        return true;
    }
    c->rest = start;
    c->rest = fxl_text_from(start, fxl_cursor_line(c).length);
    return FXL_SYNTAX_ERROR(c, "expected '})' at the end of the node");
}

static bool read_call(fxl_cursor *c, fxl_node *node) {
    fxl_text call, target, args, kwargs;
    FXL_TRY(take_call(c, &call));
    fxl_text end = c->rest;
    fxl_cursor_move(c, call.data);
    if (!fxl_text_split(call, "](args = (", &target, &call) ||
        !fxl_text_split(call, "), kwargs = {", &args, &kwargs)) {
        return FXL_SYNTAX_ERROR(c, "expected the node's args and kwargs");
    }
    FXL_TRY(node->target = fxl_cursor_intern(c, target));
    FXL_TRY(add_arguments(c, args, FXL_ARG_TUPLE, node) && add_arguments(c, kwargs, FXL_ARG_DICT, node));
    c->rest = end;
    return fxl_interpret_strings(c, node);
}

static bool read_source(fxl_cursor *c, fxl_node *node) {
    fxl_text line = fxl_cursor_line(c);
    fxl_text end = fxl_text_from(c->rest, line.length);
    fxl_text target = fxl_text_slice(line, 0, line.length - (line.length > 0));
    fxl_text fallback;
    if (fxl_text_ends_with(line, ")") && fxl_text_split(target, "](default=", &target, &fallback)) {
        FXL_TRY(add_arguments(c, fallback, FXL_ARG_TUPLE, node));
    } else if (!fxl_text_ends_with(line, "]")) {
        c->rest = end;
        return FXL_SYNTAX_ERROR(c, "expected ']'");
    }
    c->rest = end;
    return (node->target = fxl_cursor_intern(c, target));
}

/* `%name : type [num_users=1] = op[target=...]` */
static bool read_node(fxl_cursor *c) {
    fxl_text name, type, outside, rest;
    if (!fxl_text_skip(&c->rest, "%") || !fxl_text_split(fxl_cursor_line(c), " : ", &name, &rest) ||
        !fxl_text_split(rest, "] = ", &type, &rest)) {
        return FXL_SYNTAX_ERROR(c, "expected a node, or the graph's 'return'");
    }
    fxl_value value = {0};
    if (fxl_text_split(type, "\"", &outside, &type) && fxl_text_split(type, "\"", &type, &outside)) {
        FXL_TRY(fxl_read_annotation(c, type, &value));
    }
    fxl_cursor_move(c, rest.data);
    fxl_node node = {0};
    FXL_TRY(fxl_cursor_take_op(c, &node));
    FXL_TRY(node.op != FXL_OP_OUTPUT || FXL_SYNTAX_ERROR(c, "expected 'return' in place of an output node"));
    FXL_TRY(fxl_cursor_expect(c, "[target=") &&
            (fxl_node_is_call(&node) ? read_call(c, &node) : read_source(c, &node)));
    return fxl_cursor_add_node(c, node, name, value);
}

bool fxl_read_node_list(fxl_cursor *c, fxl_graph *graph) {
    fxl_cursor_start_graph(c, graph);
    for (;;) {
        FXL_TRY(fxl_cursor_next_statement(c));
        if (fxl_text_skip(&c->rest, "return ")) break;
        FXL_TRY(read_node(c));
    }
    fxl_arg result;
    FXL_TRY(read_python(c, c->rest, &result) && fxl_cursor_add_output(c, (fxl_node){0}, result));
    return fxl_cursor_peek(c) == '\n' || FXL_SYNTAX_ERROR(c, "expected the end of the line");
}
