/* From the right-hand side of a line of generated code, back to the node's op, target and arguments. */
#include "ir/targets.h"
#include "read/text/cursor.h"

static bool refuse(fxl_cursor *c, const fxl_py *syntax) {
    fxl_cursor_move(c, syntax->source.data);
    return FXL_SYNTAX_ERROR(c, "'%.*s' is no operation of an FX graph", FXL_QUOTE(syntax->source));
}

static fxl_name qualified(fxl_cursor *c, const char *module, fxl_text name) {
    fxl_out_chars(&c->spelling, module);
    fxl_out_text(&c->spelling, name);
    return fxl_out_intern(&c->spelling, c->model->strings);
}

fxl_name fxl_operator_target(fxl_cursor *c, const char *name) {
    return qualified(c, "operator.", fxl_text_of(name));
}

/* The object of `object.name` or `getattr(object, "name")`, or NULL. */
static const fxl_py *owner_of(const fxl_py *syntax, fxl_text *name) {
    *name = syntax->text;
    if (syntax->kind == FXL_PY_ATTRIBUTE) return syntax->first;
    if (syntax->kind != FXL_PY_CALL || syntax->count != 3 || !fxl_text_is(syntax->first->source, "getattr"))
        return nullptr;
    const fxl_py *object = syntax->first->next;
    *name = object->next->text;
    return object->next->kind == FXL_PY_STRING ? object : nullptr;
}

static const fxl_py *root_of(const fxl_py *syntax) {
    fxl_text name;
    for (const fxl_py *owner; (owner = owner_of(syntax, &name));) syntax = owner;
    return syntax;
}

static void spell_path(fxl_out *out, const fxl_py *syntax, const fxl_py *root) {
    fxl_text name;
    const fxl_py *owner = owner_of(syntax, &name);
    if (owner != root) {
        spell_path(out, owner, root);
        fxl_out_char(out, '.');
    }
    fxl_out_text(out, name);
}

static bool target_below(fxl_cursor *c, const fxl_py *syntax, const fxl_py *root, fxl_op op, fxl_node *node) {
    spell_path(&c->spelling, syntax, root);
    node->op = op;
    return (node->target = fxl_out_intern(&c->spelling, c->model->strings));
}

static bool is_self(const fxl_py *syntax) {
    return syntax->kind == FXL_PY_NAME && fxl_text_is(syntax->text, "self");
}

/* Generated code calls a function from outside torch by its module and name, joined by an underscore. */
static fxl_name global_function(fxl_cursor *c, fxl_text name) {
    if (fxl_is_builtin_function(name)) return qualified(c, "builtins.", name);
    if (fxl_text_skip(&name, "_operator_")) return qualified(c, "operator.", name);
    if (fxl_text_skip(&name, "math_")) return qualified(c, "math.", name);
    return qualified(c, fxl_text_skip(&name, "__main___") ? "__main__." : "", name);
}

static bool push_operand(fxl_cursor *c, const fxl_py *syntax, fxl_node *node) {
    fxl_py alone = *syntax;
    alone.next = nullptr;
    return fxl_read_arguments(c, &alone, &node->args);
}

static bool read_callee(fxl_cursor *c, const fxl_py *callee, fxl_node *node) {
    if (callee->kind == FXL_PY_NAME) return (node->target = global_function(c, callee->text));
    if (callee->kind == FXL_PY_SUBSCRIPT && fxl_text_is(callee->first->source, "globals()") &&
        callee->first->next->kind == FXL_PY_STRING) {
        return (node->target = fxl_cursor_intern(c, callee->first->next->text));
    }
    const fxl_py *root = root_of(callee);
    if (root == callee) return refuse(c, callee);
    if (is_self(root)) return target_below(c, callee, root, FXL_OP_CALL_MODULE, node);
    bool is_global = root->kind == FXL_PY_NAME &&
                     (fxl_text_is(root->text, "torch") || !fxl_text_map_get(&c->scope, root->text));
    /* Only torch's functions keep their dots, so a lone `x.relu` is a method of a name that is missing. */
    if (is_global && callee->first == root && !fxl_is_known_module(root->text)) is_global = false;
    if (is_global) return (node->target = fxl_cursor_intern(c, callee->source));
    return target_below(c, callee, root, FXL_OP_CALL_METHOD, node) && push_operand(c, root, node);
}

static bool read_operator(fxl_cursor *c, const fxl_py *syntax, fxl_node *node) {
    const fxl_py *operand = syntax->first;
    /* FX prints pow(-2, x) as `-2 ** x`. */
    if (syntax->kind == FXL_PY_UNARY && operand->kind == FXL_PY_BINARY && fxl_text_is(operand->text, "**")) {
        fxl_py base = *syntax;
        base.source.length =
            (size_t)(operand->first->source.data - base.source.data) + operand->first->source.length;
        base.first = nullptr;
        base.next = operand->first->next;
        if (operand->first->kind != FXL_PY_NUMBER) return refuse(c, syntax);
        return (node->target = fxl_operator_target(c, "pow")) && fxl_read_arguments(c, &base, &node->args);
    }
    const fxl_python_operator *op = fxl_python_operator_written(syntax->text, syntax->count, false);
    if (!op) return refuse(c, syntax);
    return (node->target = fxl_operator_target(c, op->name)) && fxl_read_arguments(c, operand, &node->args);
}

bool fxl_read_operation(fxl_cursor *c, const fxl_py *syntax, fxl_node *node) {
    const fxl_py *root = root_of(syntax);
    node->op = FXL_OP_CALL_FUNCTION;
    if (root != syntax && is_self(root)) return target_below(c, syntax, root, FXL_OP_GET_ATTR, node);
    switch (syntax->kind) {
    case FXL_PY_CALL:
        return read_callee(c, syntax->first, node) && fxl_read_arguments(c, syntax->first->next, &node->args);
    case FXL_PY_SUBSCRIPT:
        return (node->target = fxl_operator_target(c, "getitem")) &&
               fxl_read_arguments(c, syntax->first, &node->args);
    case FXL_PY_ATTRIBUTE:
        return (node->target = global_function(c, FXL_TEXT("getattr"))) &&
               push_operand(c, syntax->first, node) &&
               push_operand(c, &(fxl_py){.kind = FXL_PY_STRING, .text = syntax->text, .source = syntax->text},
                            node);
    case FXL_PY_UNARY:
    case FXL_PY_BINARY: return read_operator(c, syntax, node);
    default: return refuse(c, syntax);
    }
}
