/* Arguments, from the way Python prints them. */
#include <math.h>
#include <stdlib.h>

#include "ir/constants.h"
#include "ir/operators.h"
#include "ir/targets.h"
#include "read/text/cursor.h"

static bool refuse(fxl_cursor *c, const fxl_py *syntax, const char *cause) {
    fxl_cursor_move(c, syntax->source.data);
    return FXL_SYNTAX_ERROR(c, "'%.*s' %s", FXL_QUOTE(syntax->source), cause);
}

static bool all_digits(fxl_text text) {
    for (size_t i = 0; i < text.length; i++) FXL_TRY(fxl_is_digit(text.data[i]));
    return text.length > 0;
}

/* Reads a float as Python prints it, and steps past it. */
static bool take_float(fxl_text *text, double *real) {
    fxl_text rest = *text;
    bool negative = fxl_text_skip(&rest, "-");
    if (!negative) fxl_text_skip(&rest, "+");
    if (fxl_text_skip(&rest, "inf")) {
        *real = INFINITY;
    } else if (fxl_text_skip(&rest, "nan")) {
        *real = NAN;
    } else {
        char digits[64] = {0};
        memcpy(digits, rest.data, rest.length < sizeof digits ? rest.length : sizeof digits - 1);
        FXL_TRY((fxl_is_digit(digits[0]) || digits[0] == '.') && (digits[1] | 0x20) != 'x');
        char *end;
        *real = strtod(digits, &end);
        FXL_TRY(end > digits);
        rest = fxl_text_from(rest, (size_t)(end - digits));
    }
    if (negative) *real = -*real;
    *text = rest;
    return true;
}

static bool make_complex(fxl_cursor *c, double real, double imaginary, fxl_arg *arg) {
    fxl_arg parts[] = {{.kind = FXL_ARG_FLOAT, .real = real}, {.kind = FXL_ARG_FLOAT, .real = imaginary}};
    arg->kind = FXL_ARG_COMPLEX;
    arg->children = (fxl_args){fxl_arena_copy(&c->model->arena, parts, 2, sizeof *parts), 2, 2};
    return arg->children.items;
}

static bool keep_text(fxl_cursor *c, fxl_arg_kind kind, fxl_text text, fxl_arg *arg) {
    arg->kind = kind;
    return (arg->text = fxl_cursor_intern(c, text));
}

bool fxl_read_literal(fxl_cursor *c, fxl_text text, fxl_arg *arg, bool *found) {
    *arg = (fxl_arg){.kind = FXL_ARG_INT};
    *found = true;
    if (fxl_text_to_int(text, &arg->integer)) return true;
    *arg = (fxl_arg){.kind = FXL_ARG_NONE};
    if (fxl_text_is(text, "None")) return true;
    *arg = (fxl_arg){.kind = FXL_ARG_BOOL, .integer = fxl_text_is(text, "True")};
    if (arg->integer || fxl_text_is(text, "False")) return true;
    *arg = (fxl_arg){.kind = FXL_ARG_ELLIPSIS};
    if (fxl_text_is(text, "Ellipsis")) return true;
    if (all_digits(fxl_text_from(text, fxl_text_starts_with(text, "-"))))
        return keep_text(c, FXL_ARG_BIG_INT, text, arg);

    double first, second;
    *arg = (fxl_arg){0};
    if (take_float(&text, &first)) {
        *arg = (fxl_arg){.kind = FXL_ARG_FLOAT, .real = first};
        if (!text.length) return true;
        if (fxl_text_is(text, "j")) return make_complex(c, 0, first, arg);
        bool signed_next = text.data[0] == '+' || text.data[0] == '-';
        if (signed_next && take_float(&text, &second) && fxl_text_is(text, "j"))
            return make_complex(c, first, second, arg);
    }
    *found = false;
    return true;
}

bool fxl_is_dotted_name(const fxl_py *syntax) {
    while (syntax->kind == FXL_PY_ATTRIBUTE) syntax = syntax->first;
    return syntax->kind == FXL_PY_NAME;
}

static bool mentions_variable(const fxl_cursor *c, const fxl_py *syntax) {
    if (syntax->kind == FXL_PY_NAME) return fxl_text_map_get(&c->scope, syntax->text);
    for (const fxl_py *child = syntax->first; child; child = child->next) {
        if (mentions_variable(c, child)) return true;
    }
    return false;
}

/* Anything that FX printed with `repr`. Nodes inside it would be edges that nobody sees. */
static bool read_opaque(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg) {
    if (mentions_variable(c, syntax))
        return refuse(c, syntax, "is not an argument: FX gives each operation a line");
    return keep_text(c, FXL_ARG_OPAQUE, syntax->source, arg);
}

static bool read_items(fxl_cursor *c, fxl_arg_kind kind, const fxl_py *first, uint32_t count, fxl_arg *arg) {
    arg->kind = kind;
    arg->children = (fxl_args){FXL_NEW(&c->model->arena, fxl_arg, count), count, count};
    FXL_TRY(arg->children.items);
    for (fxl_arg *item = arg->children.items; first; first = first->next, item++) {
        FXL_TRY(fxl_read_argument(c, first->kind == FXL_PY_KEYWORD ? first->first : first, item));
    }
    return true;
}

static bool read_dict(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg) {
    bool has_string_keys = true;
    for (const fxl_py *key = syntax->first; key; key = key->next->next)
        has_string_keys &= key->kind == FXL_PY_STRING;
    /* The IR's keys are strings. Other keys are shown as their reprs, if there are edges to keep. */
    if (!has_string_keys && !c->read_string && !mentions_variable(c, syntax))
        return read_opaque(c, syntax, arg);
    arg->kind = FXL_ARG_DICT;
    for (const fxl_py *key = syntax->first; key; key = key->next->next) {
        fxl_arg item;
        FXL_TRY(fxl_read_argument(c, key->next, &item));
        if (mentions_variable(c, key)) return refuse(c, key, "is a node, which cannot be a key");
        FXL_TRY(item.name = fxl_cursor_intern(c, key->kind == FXL_PY_STRING ? key->text : key->source));
        FXL_TRY(FXL_PUSH(&c->model->arena, &arg->children, item));
    }
    return true;
}

/* `device(type='cuda', index=0)`, or `device('cuda:0')`. */
static bool read_device(fxl_cursor *c, const fxl_py *call, fxl_arg *arg) {
    const fxl_py *type = call->first->next;
    const fxl_py *index = type->next;
    if (type->kind == FXL_PY_KEYWORD) type = type->first;
    if (index && index->kind == FXL_PY_KEYWORD) index = index->first;
    int64_t number = -1;
    bool plain =
        type->kind == FXL_PY_STRING && (!index || (fxl_text_to_int(index->source, &number) && number >= 0));
    fxl_device device = {0};
    if (plain && number <= INT32_MAX) FXL_TRY(fxl_device_of_text(c->model->strings, type->text, &device));
    if (!device.type) return read_opaque(c, call, arg);
    if (index) device.index = (int32_t)number;
    arg->kind = FXL_ARG_DEVICE;
    arg->device = device;
    return true;
}

/* A class is told from a function by its capital, as in `__main___Pair`. */
static bool names_tuple_class(const fxl_py *callee) {
    if (!fxl_is_dotted_name(callee)) return false;
    size_t start = callee->text.length;
    while (start > 0 && callee->text.data[start - 1] != '_') start--;
    bool capital =
        start < callee->text.length && callee->text.data[start] >= 'A' && callee->text.data[start] <= 'Z';
    return !fxl_text_starts_with(callee->source, "torch.ops.") &&
           (capital || fxl_text_starts_with(callee->source, "torch.return_types."));
}

static bool read_complex(fxl_cursor *c, const fxl_py *call, fxl_arg *arg) {
    fxl_text real = call->first->next->source;
    fxl_text imaginary = call->first->next->next->source;
    double parts[2];
    bool plain = take_float(&real, &parts[0]) && take_float(&imaginary, &parts[1]) && !real.length &&
                 !imaginary.length;
    return plain ? make_complex(c, parts[0], parts[1], arg) : read_opaque(c, call, arg);
}

static bool read_constructor(fxl_cursor *c, const fxl_py *call, fxl_arg *arg) {
    fxl_text callee = call->first->source;
    const fxl_py *first = call->first->next;
    uint32_t count = call->count - 1;
    if (count == 3 && fxl_text_is(callee, "slice")) return read_items(c, FXL_ARG_SLICE, first, count, arg);
    if (count == 2 && fxl_text_is(callee, "complex")) return read_complex(c, call, arg);
    if (count >= 1 && count <= 2 && fxl_text_among(callee, "device torch.device"))
        return read_device(c, call, arg);
    if (count == 1 && first->kind == FXL_PY_STRING && fxl_text_is(callee, "opaque")) {
        return keep_text(c, FXL_ARG_OPAQUE, first->text, arg);
    }
    if (count == 1 && first->kind == FXL_PY_LIST && fxl_text_is(callee, "torch.Size")) {
        return read_items(c, FXL_ARG_TUPLE, first->first, first->count, arg);
    }
    bool holds_nodes = false;
    for (const fxl_py *item = first; item; item = item->next) holds_nodes |= mentions_variable(c, item);
    if (holds_nodes && names_tuple_class(call->first)) return read_items(c, FXL_ARG_TUPLE, first, count, arg);
    return holds_nodes || call->first->kind != FXL_PY_NAME ? read_opaque(c, call, arg)
                                                           : keep_text(c, FXL_ARG_OPAQUE, call->source, arg);
}

/* Inductor leaves symbols such as `s0` among arguments, and a type may be one too. */
static bool is_known_global(fxl_text name) {
    bool symbol = (name.data[0] == 's' || name.data[0] == 'u') && all_digits(fxl_text_from(name, 1));
    return symbol || fxl_is_builtin_function(name);
}

static bool read_name(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg) {
    const fxl_arg *bound = fxl_text_map_get(&c->scope, syntax->text);
    if (bound) {
        *arg = *bound;
        if (!fxl_arg_has_children(bound)) return true;
        /* A list is given a name only to be passed on once. */
        fxl_text_slot *slot = fxl_text_map_at(&c->task->scratch, &c->scope, syntax->text);
        if (slot) slot->value = nullptr;
        return slot;
    }
    bool found;
    FXL_TRY(fxl_read_literal(c, syntax->text, arg, &found));
    if (found) return true;
    *arg = (fxl_arg){0};
    return is_known_global(syntax->text) ? read_opaque(c, syntax, arg)
                                         : fxl_cursor_undefined(c, syntax->source, syntax->text);
}

bool fxl_read_argument(fxl_cursor *c, const fxl_py *syntax, fxl_arg *arg) {
    bool found;
    *arg = (fxl_arg){0};
    switch (syntax->kind) {
    case FXL_PY_NAME: return read_name(c, syntax, arg);
    case FXL_PY_STRING:
        return c->read_string ? c->read_string(c, syntax, arg)
                              : keep_text(c, FXL_ARG_STRING, syntax->text, arg);
    case FXL_PY_OMITTED: return true;
    case FXL_PY_ELLIPSIS: return fxl_read_literal(c, FXL_TEXT("Ellipsis"), arg, &found);
    case FXL_PY_LIST: return read_items(c, FXL_ARG_LIST, syntax->first, syntax->count, arg);
    case FXL_PY_TUPLE: return read_items(c, FXL_ARG_TUPLE, syntax->first, syntax->count, arg);
    case FXL_PY_SLICE: return read_items(c, FXL_ARG_SLICE, syntax->first, syntax->count, arg);
    case FXL_PY_DICT: return read_dict(c, syntax, arg);
    case FXL_PY_CALL: return read_constructor(c, syntax, arg);
    case FXL_PY_ATTRIBUTE:
        if (fxl_torch_constant(syntax->source, arg)) return true;
        if (fxl_text_starts_with(syntax->source, "torch.ops.") && fxl_is_dotted_name(syntax)) {
            return keep_text(c, FXL_ARG_OPERATOR, syntax->source, arg);
        }
        return read_opaque(c, syntax, arg);
    default: {
        fxl_text text = syntax->source;
        if (fxl_text_ends_with(text, ")") && fxl_text_skip(&text, "(")) text.length--;
        FXL_TRY(fxl_read_literal(c, text, arg, &found));
        if (!found) *arg = (fxl_arg){0};
        return found || read_opaque(c, syntax, arg);
    }
    }
}

/* `**{'from': 0}`, for a name that is no identifier. */
static const fxl_py *unpacked_dict(const fxl_py *syntax) {
    if (syntax->kind != FXL_PY_UNARY || !fxl_text_starts_with(syntax->source, "**")) return nullptr;
    const fxl_py *dict = syntax->first->first;
    return dict && dict->kind == FXL_PY_DICT && dict->count == 2 && dict->first->kind == FXL_PY_STRING
               ? dict
               : nullptr;
}

bool fxl_read_arguments(fxl_cursor *c, const fxl_py *first, fxl_args *args) {
    uint32_t count = args->count;
    for (const fxl_py *syntax = first; syntax; syntax = syntax->next) count++;
    fxl_arg *items = FXL_NEW(&c->model->arena, fxl_arg, count);
    FXL_TRY(items);
    for (uint32_t i = 0; i < args->count; i++) items[i] = args->items[i];
    fxl_arg *arg = items + args->count;
    *args = (fxl_args){items, count, count};
    for (const fxl_py *syntax = first; syntax; syntax = syntax->next, arg++) {
        const fxl_py *dict = unpacked_dict(syntax);
        bool by_keyword = dict || syntax->kind == FXL_PY_KEYWORD;
        FXL_TRY(fxl_read_argument(c, dict ? dict->first->next : by_keyword ? syntax->first : syntax, arg));
        arg->passed = by_keyword ? FXL_PASSED_BY_KEYWORD : FXL_PASSED_POSITIONALLY;
        if (by_keyword) FXL_TRY(arg->name = fxl_cursor_intern(c, dict ? dict->first->text : syntax->text));
        if (!by_keyword && arg > items && arg[-1].passed == FXL_PASSED_BY_KEYWORD) {
            return refuse(c, syntax, "has no name, but follows an argument that has one");
        }
    }
    return true;
}

static bool takes_device(const fxl_node *node, uint32_t position) {
    const fxl_arg *arg = &node->args.items[position];
    if (arg->name) return fxl_name_is(arg->name, "device");
    fxl_operator op;
    return fxl_operator_find(node->target->text, node->target->length, &op) && position < op.argument_count &&
           fxl_operator_argument(&op, position).type == FXL_PARAM_DEVICE;
}

static bool takes_operator(const fxl_node *node, uint32_t position) {
    fxl_text caller = fxl_target_stem(node->target);
    bool is_dotted = fxl_text_contains(fxl_name_text(node->args.items[position].text), ".");
    if (fxl_text_among(caller, "with_effects run_with_rng_state")) return is_dotted && position == 1;
    return is_dotted && position == 0 &&
           fxl_text_among(caller, "auto_functionalized auto_functionalized_v2 run_and_save_rng_state "
                                  "graphsafe_run_with_rng_state out_dtype");
}

bool fxl_interpret_strings(fxl_cursor *c, fxl_node *node) {
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg *arg = &node->args.items[i];
        if (arg->kind != FXL_ARG_STRING || fxl_torch_constant(fxl_name_text(arg->text), arg)) continue;
        fxl_device device = {0};
        if (takes_device(node, i))
            FXL_TRY(fxl_device_of_text(c->model->strings, fxl_name_text(arg->text), &device));
        if (device.type) {
            arg->kind = FXL_ARG_DEVICE;
            arg->device = device;
        } else if (takes_operator(node, i)) {
            arg->kind = FXL_ARG_OPERATOR;
        }
    }
    return true;
}
