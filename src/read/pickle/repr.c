/* Objects as Python would print them. */
#include "ir/print.h"
#include "read/pickle/unpickler.h"

/* What is shown of one object. Literals are printed whole up to the first two, so that they read back. */
enum { MAX_BYTES = 16 << 10, MAX_DEPTH = 24, MAX_INSTANCE_DEPTH = 2 };

typedef struct printer {
    fxl_unpickler *u;
    fxl_out *out;
    size_t end;
    uint32_t depth, instance_depth;
} printer;

static bool print(printer *p, fxl_pickled object);

static bool is_full(const printer *p) { return p->out->length >= p->end || p->out->status != FXL_OK; }

/* Keys are followed by `colon`, and are bare when that is `=`. Without it the items are no pairs. */
static bool print_items(printer *p, fxl_pickled container, const char *colon) {
    uint32_t count = fxl_pickle_count(container);
    for (uint32_t i = 0; i < count; i++) {
        fxl_pickled item = container->items.items[i];
        bool is_value = colon && i % 2;
        if (is_value) fxl_out_chars(p->out, colon);
        if (i && !is_value) fxl_out_chars(p->out, ", ");
        if (colon && *colon == '=' && !is_value && item->kind == FXL_PICKLE_STRING && !is_full(p)) {
            fxl_out_text(p->out, item->text);
            continue;
        }
        bool was_full = is_full(p);
        FXL_TRY(print(p, item));
        if (was_full) break;
    }
    return true;
}

static bool print_between(printer *p, const char *open, fxl_pickled container, const char *close) {
    fxl_out_chars(p->out, open);
    FXL_TRY(print_items(p, container, fxl_pickle_has_pairs(container) ? ": " : nullptr));
    fxl_out_chars(p->out, close);
    return true;
}

static bool print_pairs_as_dict(printer *p, fxl_pickled pairs) {
    fxl_out_char(p->out, '{');
    for (uint32_t i = 0; i < pairs->items.count && !is_full(p); i++) {
        if (i) fxl_out_chars(p->out, ", ");
        FXL_TRY(print_items(p, pairs->items.items[i], ": "));
    }
    fxl_out_char(p->out, '}');
    return true;
}

static bool print_instance(printer *p, fxl_pickled object) {
    const fxl_pickle_call *call = object->call;
    if (call->callee->kind == FXL_PICKLE_GLOBAL) {
        fxl_out_text(p->out, fxl_pickle_last_name(call->callee->text));
    } else {
        FXL_TRY(print(p, call->callee));
    }
    if (p->instance_depth == MAX_INSTANCE_DEPTH) {
        fxl_out_chars(p->out, "(...)");
        return true;
    }
    p->instance_depth++;
    fxl_out_char(p->out, '(');
    const fxl_pickled parts[] = {call->args, call->keywords, object, call->state};
    size_t start = p->out->length;
    for (size_t i = 0; i < FXL_COUNT_OF(parts); i++) {
        if (!fxl_pickle_count(parts[i])) continue;
        if (p->out->length > start) fxl_out_chars(p->out, ", ");
        if (parts[i] == object) {
            FXL_TRY(call->has_pairs ? print_between(p, "{", object, "}")
                                    : print_between(p, "[", object, "]"));
        } else {
            FXL_TRY(print_items(p, parts[i], fxl_pickle_has_pairs(parts[i]) ? "=" : nullptr));
        }
    }
    fxl_out_char(p->out, ')');
    p->instance_depth--;
    return true;
}

static void print_constant(fxl_out *out, const fxl_arg *constant) {
    if (constant->kind != FXL_ARG_DEVICE) {
        fxl_print_arg(out, nullptr, nullptr, constant);
        return;
    }
    fxl_out_chars(out, "device(type=");
    fxl_print_string(out, fxl_name_text(constant->device.type));
    if (constant->device.index >= 0) fxl_out_format(out, ", index=%d", constant->device.index);
    fxl_out_char(out, ')');
}

/* What stands for another object, or NULL. */
static fxl_pickled shown_for(fxl_pickled object) {
    fxl_text callee = fxl_pickle_callee(object);
    /* GraphPickler's stand-ins are rebuilt by `Class.unpickle(data, state)`. */
    bool stands_in =
        fxl_text_starts_with(callee, FXL_GRAPH_PICKLER) && fxl_text_ends_with(callee, ".unpickle");
    return stands_in ? fxl_pickle_arg(object, 0) : nullptr;
}

/* The first line of its repr. The others list the nodes that it came from in turn. */
static void print_node_source(printer *p, fxl_pickled source) {
    fxl_pickled node = fxl_unpickle_attribute(p->u, source, "node_info"),
                actions = fxl_unpickle_attribute(p->u, source, "action");
    fxl_pickled graph = fxl_unpickle_attribute(p->u, node, "graph_id");
    fxl_out_chars(p->out, "(name=");
    fxl_out_text(p->out, fxl_pickle_string(fxl_unpickle_attribute(p->u, node, "name")));
    fxl_out_chars(p->out, ", pass_name=");
    fxl_out_text(p->out, fxl_pickle_string(fxl_unpickle_attribute(p->u, source, "pass_name")));
    fxl_out_chars(p->out, ", action=");
    for (uint32_t i = 0; i < fxl_pickle_count(actions) && !is_full(p); i++) {
        if (i) fxl_out_char(p->out, '+');
        fxl_out_text(p->out, fxl_pickle_string(fxl_pickle_arg(actions->items.items[i], 0)));
    }
    fxl_out_chars(p->out, ", graph_id=");
    fxl_out_int(p->out, fxl_pickle_is(graph, FXL_PICKLE_INT) ? graph->integer : -1);
    fxl_out_char(p->out, ')');
}

/* NULL when the object is no special case. */
static const char *summary_of(fxl_pickled object) {
    static const char *const summaries[][2] = {
        {FXL_GRAPH_PICKLER "_unpickle_as_none", "None"},
        {FXL_GRAPH_PICKLER "_unpickle_as_dead_weakref", "<weakref; dead>"},
        {FXL_GRAPH_PICKLER "_ShapeEnvPickleData.unpickle", "<ShapeEnv>"},
    };
    for (size_t i = 0; i < FXL_COUNT_OF(summaries); i++) {
        if (fxl_pickle_is_call(object, summaries[i][0])) return summaries[i][1];
    }
    return fxl_pickle_module_dict(object) ? "GraphModule()" : nullptr;
}

static bool print_call(printer *p, fxl_pickled object) {
    fxl_text callee = fxl_pickle_callee(object);
    fxl_pickled inner = fxl_pickle_unwrap(object);
    if (inner != object) {
        if (fxl_text_ends_with(callee, "dict")) return print_pairs_as_dict(p, inner);
        bool is_size = fxl_text_is(callee, "torch.Size");
        return print_between(p, is_size ? "torch.Size([" : "[", inner, is_size ? "])" : "]");
    }
    if (fxl_text_is(callee, FXL_GRAPH_PICKLER "_unpickle_as_weakref")) {
        return print_between(p, "<weakref to ", object->call->args, ">");
    }
    fxl_name target;
    fxl_value value = {0};
    const char *summary = summary_of(object);
    FXL_TRY(fxl_unpickle_target(p->u, fxl_unpickle_operator_data(object), &target));
    FXL_TRY(fxl_unpickle_value(p->u, object, &value));
    if (target || summary) {
        fxl_out_chars(p->out, summary ? summary : target->text);
    } else if (fxl_text_is(callee, "torch.fx.traceback.NodeSource")) {
        print_node_source(p, object);
    } else if (fxl_value_is_sym(&value)) {
        fxl_print_sym(p->out, value.sym);
    } else if (value.kind == FXL_VALUE_TENSOR) {
        fxl_print_value_type(p->out, &value);
    } else {
        fxl_pickled shown = shown_for(object);
        return shown ? print(p, shown) : print_instance(p, object);
    }
    return true;
}

static bool print_compound(printer *p, fxl_pickled object) {
    switch (object->kind) {
    case FXL_PICKLE_TUPLE: return print_between(p, "(", object, object->items.count == 1 ? ",)" : ")");
    case FXL_PICKLE_LIST: return print_between(p, "[", object, "]");
    case FXL_PICKLE_SET:
        return object->items.count ? print_between(p, "{", object, "}")
                                   : print_between(p, "set(", object, ")");
    case FXL_PICKLE_FROZENSET: return print_between(p, "frozenset({", object, "})");
    case FXL_PICKLE_DICT: return print_between(p, "{", object, "}");
    case FXL_PICKLE_PERSISTENT: return print_between(p, "<persistent ", object, ">");
    default: return print_call(p, object);
    }
}

static void print_atom(printer *p, fxl_pickled object) {
    switch (object->kind) {
    case FXL_PICKLE_NONE: fxl_out_chars(p->out, "None"); break;
    case FXL_PICKLE_BOOL: fxl_out_chars(p->out, object->integer ? "True" : "False"); break;
    case FXL_PICKLE_INT: fxl_out_int(p->out, object->integer); break;
    case FXL_PICKLE_FLOAT: fxl_out_float(p->out, object->real); break;
    case FXL_PICKLE_STRING: fxl_print_string(p->out, object->text); break;
    case FXL_PICKLE_BYTES:
    case FXL_PICKLE_BYTEARRAY: fxl_out_format(p->out, "<%zu bytes>", object->text.length); break;
    default: fxl_out_text(p->out, object->text);
    }
}

static bool print(printer *p, fxl_pickled object) {
    if (is_full(p) || p->depth == MAX_DEPTH) {
        fxl_out_chars(p->out, "...");
        return true;
    }
    fxl_arg constant = {0};
    if (object->kind == FXL_PICKLE_GLOBAL || object->kind == FXL_PICKLE_CALL) {
        FXL_TRY(fxl_unpickle_torch_constant(p->u, object, &constant));
    }
    if (constant.kind != FXL_ARG_NONE) {
        print_constant(p->out, &constant);
    } else if (object->kind < FXL_PICKLE_TUPLE) {
        print_atom(p, object);
    } else {
        p->depth++;
        FXL_TRY(print_compound(p, object));
        p->depth--;
    }
    return true;
}

bool fxl_unpickle_repr(fxl_unpickler *u, fxl_pickled object) {
    printer p = {u, &u->text, u->text.length + MAX_BYTES};
    return print(&p, object);
}
