/* Nodes and their arguments. */
#include "ir/entangle.h"
#include "ir/print.h"
#include "ir/targets.h"
#include "pass/forms/namespace.h"
#include "write/pickle/pickling.h"

bool fxl_pickling_constant(fxl_pickling *w, const fxl_arg *constant) {
    fxl_pickler *p = &w->p;
    if (constant->kind == FXL_ARG_DEVICE) {
        fxl_device device = constant->device;
        fxl_pickler_begin_call(p, "torch", "device");
        fxl_pickler_string(p, device.type ? fxl_name_text(device.type) : FXL_TEXT("cpu"));
        if (device.index >= 0) fxl_pickler_int(p, device.index);
        fxl_pickler_end_call(p);
        return true;
    }
    int32_t number = (int32_t)constant->integer;
    const fxl_dtype_info *dtype = fxl_dtype_describe(number);
    const char *name = constant->kind == FXL_ARG_LAYOUT          ? fxl_layout_name(number)
                       : constant->kind == FXL_ARG_MEMORY_FORMAT ? fxl_memory_format_name(number)
                       : dtype                                   ? dtype->name
                                                                 : nullptr;
    if (!name)
        return FXL_PICKLING_REFUSE(w, "it is a dtype, layout or memory format that fxlens does not know");
    fxl_pickler_import(p, "torch", name);
    return true;
}

static bool write_arg(fxl_pickling *w, const fxl_arg *arg, fxl_pickled original);

/* `original` is what the arguments were read from, if anything. It knows the classes that the IR does not. */
static bool write_items(fxl_pickling *w, const fxl_arg *items, uint32_t count, fxl_pickled original) {
    original = fxl_pickle_unwrap(original);
    for (uint32_t i = 0; i < count; i++)
        FXL_TRY(write_arg(w, &items[i], fxl_pickle_item(original, i)) || FXL_WITHIN(&w->path, "[%u]", i));
    return true;
}

static bool write_tuple(fxl_pickling *w, const fxl_arg *items, uint32_t count, fxl_pickled original) {
    bool is_named = fxl_pickle_is(original, FXL_PICKLE_CALL) && original->call->is_new &&
                    original->call->args->items.count == count;
    FXL_TRY(!is_named || fxl_pickler_copy(&w->p, original->call->callee));
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    FXL_TRY(write_items(w, items, count, is_named ? original->call->args : original));
    /* Some of Entangle's graphs keep a node's arguments in a list. */
    fxl_pickler_op(&w->p, w->for_entangle && fxl_pickle_is(original, FXL_PICKLE_LIST) ? FXL_OPCODE_LIST
                                                                                      : FXL_OPCODE_TUPLE);
    if (is_named) fxl_pickler_op(&w->p, FXL_OPCODE_NEWOBJ);
    return true;
}

static bool write_dict(fxl_pickling *w, const fxl_arg *items, uint32_t count, fxl_pickled original) {
    bool is_same = fxl_pickle_is_mapping(original) && fxl_pickle_pair_count(original) == count;
    fxl_pickler_begin(&w->p, FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; i < count; i++) {
        fxl_pickled key = is_same ? fxl_pickle_pair_part(original, i, 0) : nullptr;
        bool is_string = !key || key->kind == FXL_PICKLE_STRING;
        if (is_string) fxl_pickler_string(&w->p, fxl_name_text(items[i].name));
        FXL_TRY(is_string || fxl_pickler_copy(&w->p, key));
        FXL_TRY(write_arg(w, &items[i], is_same ? fxl_pickle_pair_part(original, i, 1) : nullptr) ||
                FXL_WITHIN(&w->path, "['%s']", fxl_name_chars(items[i].name)));
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    return true;
}

static bool write_builtin(fxl_pickling *w, const char *name, const fxl_args *args) {
    fxl_pickler_begin_call(&w->p, "builtins", name);
    FXL_TRY(write_items(w, args->items, args->count, nullptr));
    fxl_pickler_end_call(&w->p);
    return true;
}

/* What Entangle keeps as a string. */
static bool write_as_text(fxl_pickling *w, const fxl_arg *arg) {
    if (arg->kind == FXL_ARG_OPERATOR) {
        fxl_print_entangle_target(&w->text, arg->text);
    } else if (arg->kind == FXL_ARG_LAYOUT || arg->kind == FXL_ARG_ELLIPSIS) {
        fxl_print_arg(&w->text, nullptr, nullptr, arg);
    } else {
        fxl_out_name(&w->text, arg->text);
    }
    fxl_text text = fxl_pickling_take_text(w);
    fxl_pickler_string(&w->p, text);
    return !fxl_text_starts_with(text, "n__r") ||
           FXL_PICKLING_REFUSE(w, "Entangle would take this string for a node");
}

static bool write_operator(fxl_pickling *w, fxl_name target) {
    fxl_pickler_begin_call(&w->p, "builtins", "getattr");
    FXL_TRY(fxl_pickling_function(w, target));
    fxl_pickler_end_call(fxl_pickling_key(w, "unpickle"));
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    fxl_pickling_end_unpickle_call(w);
    return true;
}

static bool write_opaque(fxl_pickling *w, const fxl_arg *arg) {
    if (arg->pickled && (w->current.carries || !w->for_entangle))
        return fxl_pickler_copy(&w->p, arg->pickled);
    if (w->for_entangle) return write_as_text(w, arg);
    return FXL_PICKLING_REFUSE(w, "the file has only the text %.200s for it, so the graph could not run",
                               fxl_name_chars(arg->text));
}

static bool write_arg(fxl_pickling *w, const fxl_arg *arg, fxl_pickled original) {
    fxl_pickler *p = &w->p;
    const fxl_args *children = &arg->children;
    if (w->for_entangle && (arg->kind == FXL_ARG_STRING || arg->kind == FXL_ARG_OPERATOR ||
                            arg->kind == FXL_ARG_LAYOUT || arg->kind == FXL_ARG_ELLIPSIS)) {
        return write_as_text(w, arg);
    }
    switch (arg->kind) {
    case FXL_ARG_NONE: fxl_pickler_op(p, FXL_OPCODE_NONE); return true;
    case FXL_ARG_VALUE:
        fxl_pickler_recall(p, w->current.places[w->current.graph->values.items[arg->value].producer]);
        return true;
    case FXL_ARG_INT: fxl_pickler_int(p, arg->integer); return true;
    case FXL_ARG_BOOL: fxl_pickler_bool(p, arg->integer); return true;
    case FXL_ARG_FLOAT: fxl_pickler_float(p, arg->real); return true;
    case FXL_ARG_STRING: fxl_pickler_string(p, fxl_name_text(arg->text)); return true;
    case FXL_ARG_BIG_INT: fxl_pickler_digits(p, fxl_name_text(arg->text)); return true;
    case FXL_ARG_ELLIPSIS: fxl_pickler_import(p, "builtins", "Ellipsis"); return true;
    case FXL_ARG_DTYPE:
    case FXL_ARG_LAYOUT:
    case FXL_ARG_MEMORY_FORMAT:
    case FXL_ARG_DEVICE: return fxl_pickling_constant(w, arg);
    case FXL_ARG_OPERATOR: return write_operator(w, arg->text);
    case FXL_ARG_OPAQUE: return write_opaque(w, arg);
    case FXL_ARG_TUPLE: return write_tuple(w, children->items, children->count, original);
    case FXL_ARG_DICT: return write_dict(w, children->items, children->count, original);
    case FXL_ARG_SLICE: return write_builtin(w, "slice", children);
    case FXL_ARG_COMPLEX: return write_builtin(w, "complex", children);
    case FXL_ARG_LIST:
        fxl_pickler_begin(p, FXL_OPCODE_EMPTY_LIST);
        FXL_TRY(write_items(w, children->items, children->count, original));
        fxl_pickler_op(p, FXL_OPCODE_APPENDS);
        return true;
    default: return FXL_PICKLING_REFUSE(w, "it is a kind of argument that FX does not have");
    }
}

static bool write_arguments(fxl_pickling *w, const fxl_node *node, fxl_pickled original) {
    const fxl_graph *graph = w->current.graph;
    fxl_args args = node->op == FXL_OP_GET_ATTR ? (fxl_args){0} : node->args;
    fxl_arg results = {.kind = graph->returns_list ? FXL_ARG_LIST : FXL_ARG_TUPLE, .children = args};
    if (node->op == FXL_OP_OUTPUT && !graph->returns_single) args = (fxl_args){&results, 1, 1};
    uint32_t positional = 0;
    while (positional < args.count && args.items[positional].passed != FXL_PASSED_BY_KEYWORD) positional++;
    for (uint32_t i = positional; i < args.count && !w->for_entangle; i++) {
        if (fxl_is_identifier(fxl_name_text(args.items[i].name))) continue;
        return FXL_PICKLING_REFUSE(w, "Python cannot pass '%.200s' by its name",
                                   fxl_name_chars(args.items[i].name)) ||
               FXL_WITHIN(&w->path, ".kwargs");
    }
    fxl_pickling_key(w, "args");
    FXL_TRY(write_tuple(w, args.items, positional, fxl_pickle_attribute(original, "args")) ||
            FXL_WITHIN(&w->path, ".args"));
    fxl_pickling_key(w, "kwargs");
    return write_dict(w, args.count ? args.items + positional : nullptr, args.count - positional,
                      fxl_pickle_attribute(original, "kwargs")) ||
           FXL_WITHIN(&w->path, ".kwargs");
}

static bool write_target(fxl_pickling *w, const fxl_node *node, fxl_pickled original) {
    fxl_pickler *p = fxl_pickling_key(w, "target");
    if (w->for_entangle) {
        if (node->op == FXL_OP_CALL_FUNCTION) fxl_print_entangle_target(&w->text, node->target);
        fxl_pickler_string(p, node->op == FXL_OP_CALL_FUNCTION ? fxl_pickling_take_text(w)
                                                               : fxl_name_text(node->target));
        fxl_pickler_int(fxl_pickling_key(w, "rank"), w->rank);
        return true;
    }
    FXL_TRY(fxl_pickling_target(w, node) || FXL_WITHIN(&w->path, ".target"));
    fxl_pickled annotation = fxl_pickle_attribute(original, "type");
    fxl_pickling_key(w, "type");
    if (!annotation) fxl_pickler_op(p, FXL_OPCODE_NONE);
    w->metadata_depth++;
    FXL_TRY(!annotation || fxl_pickler_copy(p, annotation) || FXL_WITHIN(&w->path, ".type"));
    w->metadata_depth--;
    return true;
}

static bool write_node(fxl_pickling *w, uint32_t index) {
    fxl_pickler *p = &w->p;
    const fxl_graph *graph = w->current.graph;
    const fxl_node *node = &graph->nodes.items[index];
    const fxl_value *value = node->outputs.count ? &graph->values.items[node->outputs.items->value] : nullptr;
    fxl_pickled original = w->current.carries ? node->pickled : nullptr;
    fxl_pickler_import(p, w->for_entangle ? FXL_ENTANGLE_MODULE : FXL_STAND_INS,
                       w->for_entangle ? "PickleableNode" : "_NodePickleData");
    fxl_pickler_begin_attributes(p);
    fxl_pickler_chars(fxl_pickling_key(w, "op"), fxl_op_name(node->op));
    fxl_pickler_string(fxl_pickling_key(w, "name"),
                       value ? fxl_name_text(value->name) : fxl_node_label(graph, node));
    FXL_TRY(write_target(w, node, original) && write_arguments(w, node, original));
    fxl_pickling_key(w, "meta");
    FXL_TRY(fxl_pickling_metadata(w, node, value) || FXL_WITHIN(&w->path, ".meta"));
    fxl_pickler_end_attributes(p);
    w->current.places[index] = fxl_pickler_remember(p);
    /* An opaque argument may hold nodes too. */
    return !original || fxl_pickler_substitute(p, original, w->current.places[index]);
}

bool fxl_pickling_nodes(fxl_pickling *w) {
    uint32_t count = w->current.graph->nodes.count;
    FXL_TRY(w->current.places = FXL_NEW(&w->task->scratch, uint32_t, count));
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < count; i++) FXL_TRY(write_node(w, i) || FXL_WITHIN(&w->path, ".nodes[%u]", i));
    fxl_pickler_op(&w->p, w->for_entangle ? FXL_OPCODE_LIST : FXL_OPCODE_TUPLE);
    return true;
}
