#include "write/code/expression.h"

#include <math.h>

#include "base/scan.h"
#include "ir/print.h"
#include "ir/targets.h"
#include "pass/forms/namespace.h"

/* A string in double quotes where it needs no escapes, as FX writes the name of an attribute. */
static void write_quoted(fxl_out *out, fxl_text text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] >= ' ' && text.data[i] < 0x7f && text.data[i] != '"' && text.data[i] != '\\')
            continue;
        fxl_print_string(out, text);
        return;
    }
    fxl_out_char(out, '"');
    fxl_out_text(out, text);
    fxl_out_char(out, '"');
}

/* Takes the next part of a dotted path. `rest->data` is NULL after the last. */
static fxl_text next_part(fxl_text *rest) {
    fxl_text part = *rest;
    if (!fxl_text_split(*rest, ".", &part, rest)) rest->data = nullptr;
    return part;
}

static size_t count_awkward_parts(fxl_text path) {
    size_t count = 0;
    while (path.data) count += !fxl_is_identifier(next_part(&path));
    return count;
}

/* `base` is the object, or NULL for self. */
static void write_member(const fxl_code_scope *scope, const fxl_arg *base, fxl_text path) {
    fxl_out *out = scope->out;
    for (size_t i = count_awkward_parts(path); i > 0; i--) fxl_out_chars(out, "getattr(");
    bool bracketed = base && base->kind != FXL_ARG_VALUE;
    if (bracketed) fxl_out_char(out, '(');
    if (base) fxl_write_python_arg(scope, base);
    fxl_out_chars(out, bracketed ? ")" : base ? "" : "self");
    while (path.data) {
        fxl_text part = next_part(&path);
        if (fxl_is_identifier(part)) {
            fxl_out_char(out, '.');
            fxl_out_text(out, part);
        } else {
            fxl_out_chars(out, ", ");
            write_quoted(out, part);
            fxl_out_char(out, ')');
        }
    }
}

void fxl_write_python_attribute(const fxl_code_scope *scope, fxl_text path) {
    write_member(scope, nullptr, path);
}

/* Whether Python would look `path` up among the globals. */
static bool is_global_path(const fxl_code_scope *scope, fxl_text path) {
    if (count_awkward_parts(path)) return false;
    fxl_text head = next_part(&path);
    if (fxl_text_is(head, "torch")) return true;
    fxl_name name = fxl_find_name(scope->strings, head);
    return !fxl_text_is(head, "self") && (!name || fxl_map_get(scope->variables, name->id) == FXL_NONE);
}

static void write_wrapped(fxl_out *out, const char *opening, fxl_text text, const char *closing) {
    fxl_out_chars(out, opening);
    fxl_print_string(out, text);
    fxl_out_chars(out, closing);
}

static void write_function(const fxl_code_scope *scope, fxl_name target) {
    fxl_out *out = scope->out;
    fxl_print_target(scope->spare, target);
    fxl_text path = fxl_out_contents(scope->spare);
    fxl_text name = path, member = path, module = next_part(&member);
    bool is_global = is_global_path(scope, path), in_module = member.data && !fxl_text_contains(member, ".");
    if (fxl_text_skip(&name, "builtins.") && fxl_is_builtin_function(name)) {
        fxl_out_text(out, name);
    } else if (is_global && fxl_text_among(module, "_operator math __main__") && in_module) {
        fxl_out_text(out, module);
        fxl_out_char(out, '_');
        fxl_out_text(out, member);
    } else if (is_global && (!in_module || fxl_is_known_module(module))) {
        fxl_out_text(out, path);
    } else {
        write_wrapped(out, "globals()[", path, "]");
    }
    scope->spare->length = 0;
}

static void write_items(const fxl_code_scope *scope, const fxl_arg *arg, const char *opening,
                        const char *closing) {
    fxl_out_chars(scope->out, opening);
    for (uint32_t i = 0; i < arg->children.count; i++) {
        const fxl_arg *item = &arg->children.items[i];
        if (i) fxl_out_chars(scope->out, ", ");
        if (arg->kind == FXL_ARG_DICT) write_wrapped(scope->out, "", fxl_name_text(item->name), ": ");
        fxl_write_python_arg(scope, item);
    }
    fxl_out_chars(scope->out, closing);
}

void fxl_write_python_arg(const fxl_code_scope *scope, const fxl_arg *arg) {
    fxl_out *out = scope->out;
    switch (arg->kind) {
    case FXL_ARG_LIST: write_items(scope, arg, "[", "]"); break;
    case FXL_ARG_TUPLE: write_items(scope, arg, "(", arg->children.count == 1 ? ",)" : ")"); break;
    case FXL_ARG_DICT: write_items(scope, arg, "{", "}"); break;
    case FXL_ARG_SLICE: write_items(scope, arg, "slice(", ")"); break;
    case FXL_ARG_COMPLEX: write_items(scope, arg, "complex(", ")"); break;
    case FXL_ARG_UNKNOWN_CASE: write_items(scope, arg, "UnknownCase(", ")"); break;
    case FXL_ARG_ELLIPSIS: fxl_out_chars(out, "Ellipsis"); break;
    case FXL_ARG_OPERATOR: write_function(scope, arg->text); break;
    case FXL_ARG_GRAPH: write_wrapped(out, "opaque(", FXL_TEXT("subgraph"), ")"); break;
    case FXL_ARG_DEVICE:
        write_wrapped(out, "device(type=", fxl_name_text(arg->device.type),
                      arg->device.index < 0 ? "" : ", index=");
        if (arg->device.index >= 0) fxl_out_int(out, arg->device.index);
        fxl_out_char(out, ')');
        break;
    case FXL_ARG_OPAQUE:
        if (fxl_text_contains(fxl_name_text(arg->text), ".") &&
            is_global_path(scope, fxl_name_text(arg->text))) {
            fxl_out_name(out, arg->text);
        } else {
            write_wrapped(out, "opaque(", fxl_name_text(arg->text), ")");
        }
        break;
    default: fxl_print_arg(out, scope->program, scope->graph, arg);
    }
}

static bool takes_only(const fxl_node *node, uint32_t positional) {
    return node->args.count == positional && node->args.items[positional - 1].passed != FXL_PASSED_BY_KEYWORD;
}

static void write_infix(const fxl_code_scope *scope, const fxl_node *node, const fxl_python_operator *op) {
    const fxl_arg *left = node->args.items;
    /* Without brackets, `-2 ** x` would negate the power. */
    bool bracketed =
        fxl_text_is(fxl_text_of(op->name), "pow") &&
        (left->kind == FXL_ARG_INT ? left->integer < 0 : left->kind == FXL_ARG_FLOAT && signbit(left->real));
    if (bracketed) fxl_out_char(scope->out, '(');
    fxl_write_python_arg(scope, left);
    fxl_out_chars(scope->out, bracketed ? ") " : " ");
    fxl_out_chars(scope->out, op->symbol);
    fxl_out_chars(scope->out, op->in_place ? "= " : " ");
    fxl_write_python_arg(scope, &node->args.items[1]);
}

static void write_subscript(const fxl_code_scope *scope, const fxl_node *node) {
    fxl_write_python_arg(scope, &node->args.items[0]);
    fxl_out_char(scope->out, '[');
    fxl_write_python_arg(scope, &node->args.items[1]);
    fxl_out_char(scope->out, ']');
}

bool fxl_write_python_mutation(const fxl_code_scope *scope, const fxl_node *node) {
    if (node->op != FXL_OP_CALL_FUNCTION || !node->args.count || node->args.items->kind != FXL_ARG_VALUE)
        return false;
    fxl_text name = fxl_target_operator(node->target);
    const fxl_python_operator *op = fxl_python_operator_named(name);
    if (op && op->in_place && takes_only(node, 2)) {
        write_infix(scope, node, op);
        return true;
    }
    if (!fxl_text_is(name, "setitem") || !takes_only(node, 3)) return false;
    write_subscript(scope, node);
    fxl_out_chars(scope->out, " = ");
    fxl_write_python_arg(scope, &node->args.items[2]);
    return true;
}

/* Says whether the function has a syntax of its own. */
static bool write_special_function(const fxl_code_scope *scope, const fxl_node *node) {
    const fxl_arg *args = node->args.items;
    fxl_text name = fxl_target_operator(node->target);
    const fxl_python_operator *op = fxl_python_operator_named(name);
    bool of_value = takes_only(node, 2) && args->kind == FXL_ARG_VALUE;
    if (op && !op->in_place && takes_only(node, op->operands)) {
        if (op->operands == 2) write_infix(scope, node, op);
        if (op->operands == 1) fxl_out_chars(scope->out, op->symbol);
        if (op->operands == 1) fxl_write_python_arg(scope, args);
    } else if (of_value && fxl_text_is(name, "getitem")) {
        write_subscript(scope, node);
    } else if (of_value && fxl_name_is(node->target, "builtins.getattr") && args[1].kind == FXL_ARG_STRING &&
               fxl_is_identifier(fxl_name_text(args[1].text))) {
        write_member(scope, args, fxl_name_text(args[1].text));
    } else {
        return false;
    }
    return true;
}

static void write_argument(const fxl_code_scope *scope, const fxl_arg *arg) {
    bool by_keyword = arg->passed == FXL_PASSED_BY_KEYWORD;
    if (by_keyword && !fxl_is_identifier(fxl_name_text(arg->name))) {
        write_wrapped(scope->out, "**{", fxl_name_text(arg->name), ": ");
        fxl_write_python_arg(scope, arg);
        fxl_out_char(scope->out, '}');
        return;
    }
    if (by_keyword) fxl_out_name(scope->out, arg->name);
    if (by_keyword) fxl_out_chars(scope->out, " = ");
    fxl_write_python_arg(scope, arg);
}

void fxl_write_python_call(const fxl_code_scope *scope, const fxl_node *node) {
    uint32_t first = 0;
    if (node->op == FXL_OP_CALL_MODULE) {
        write_member(scope, nullptr, fxl_name_text(node->target));
    } else if (node->op == FXL_OP_CALL_METHOD && node->args.count) {
        write_member(scope, &node->args.items[first++], fxl_name_text(node->target));
    } else if (write_special_function(scope, node)) {
        return;
    } else {
        write_function(scope, node->target);
    }
    fxl_out_char(scope->out, '(');
    for (uint32_t i = first; i < node->args.count; i++) {
        if (i > first) fxl_out_chars(scope->out, ", ");
        write_argument(scope, &node->args.items[i]);
    }
    fxl_out_char(scope->out, ')');
}
