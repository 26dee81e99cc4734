/* Nodes and their arguments. GraphPickler and Entangle keep both alike, and refer to a node by the object. */
#include "ir/entangle.h"
#include "ir/unique_name.h"
#include "read/entangle_val.h"
#include "read/pickle/unpickler.h"

typedef struct graph_reader {
    fxl_unpickler *u;
    fxl_graph *graph; /* Holds the nodes before the current one. Each has the value of the same index. */
    bool is_entangle;
    fxl_map by_name;        /* From a name's id to the last node that had it. */
    fxl_pickled node_class; /* The last callee that was found to be one. */
} graph_reader;

static bool is_node(graph_reader *r, fxl_pickled object) {
    if (!fxl_pickle_is(object, FXL_PICKLE_CALL)) return false;
    if (object->call->callee == r->node_class) return true;
    bool is = r->is_entangle ? fxl_pickle_is_entangle(object, "PickleableNode")
                             : fxl_pickle_is_call(object, FXL_GRAPH_PICKLER "_NodePickleData");
    if (is) r->node_class = object->call->callee;
    return is;
}

static bool use_node(graph_reader *r, uint32_t index, fxl_text name, fxl_arg *arg) {
    *arg = fxl_arg_of_value(index);
    return index < r->graph->values.count ||
           fxl_fail(r->u->task, FXL_UNSOUND, "'%.*s' is used before its definition", FXL_QUOTE(name));
}

static bool read_reference(graph_reader *r, fxl_pickled node, fxl_arg *arg) {
    uint32_t index = r->u->node_places[node->id];
    if (index < r->graph->nodes.count && r->graph->nodes.items[index].pickled == node) {
        return use_node(r, index, fxl_name_text(r->graph->nodes.items[index].name), arg);
    }
    return use_node(r, FXL_NONE, fxl_pickle_string(fxl_unpickle_attribute(r->u, node, "name")), arg);
}

/* To Entangle, the string `n__r0__add` is the node `add`. */
static bool read_reference_by_name(graph_reader *r, fxl_text reference, fxl_arg *arg) {
    fxl_text rest = fxl_text_from(reference, strlen("n__r"));
    size_t end = fxl_text_find(rest, FXL_TEXT("__"));
    fxl_text name = end < rest.length ? fxl_text_from(rest, end + 2) : reference;
    fxl_name known = fxl_find_name(r->u->model->strings, name);
    return fxl_unpickle_spend(r->u, reference.length) &&
           use_node(r, known ? fxl_map_get(&r->by_name, known->id) : FXL_NONE, name, arg);
}

static bool read_arg(graph_reader *r, fxl_pickled object, uint32_t depth, fxl_arg *arg);

static bool reserve_args(graph_reader *r, fxl_args *args, size_t count) {
    return fxl_unpickle_spend(r->u, count) && FXL_RESERVE(&r->u->model->arena, args, count);
}

static bool read_items(graph_reader *r, fxl_pickled sequence, uint32_t depth, fxl_args *args) {
    FXL_TRY(reserve_args(r, args, sequence->items.count));
    for (uint32_t i = 0; i < sequence->items.count; i++) {
        FXL_TRY(read_arg(r, sequence->items.items[i], depth + 1, &args->items[args->count++]) ||
                FXL_WITHIN(&r->u->path, "[%u]", i));
    }
    return true;
}

static bool read_sequence(graph_reader *r, fxl_arg_kind kind, fxl_pickled sequence, uint32_t depth,
                          fxl_arg *arg) {
    arg->kind = kind;
    return read_items(r, sequence, depth, &arg->children);
}

static bool read_pairs(graph_reader *r, fxl_pickled mapping, uint32_t depth, fxl_args *args) {
    uint32_t count = fxl_pickle_pair_count(mapping);
    FXL_TRY(reserve_args(r, args, count));
    for (uint32_t i = 0; i < count; i++) {
        fxl_pickled key = fxl_pickle_pair_part(mapping, i, 0), value = fxl_pickle_pair_part(mapping, i, 1);
        if (!key || !value) return FXL_UNPICKLE_FAIL(r->u, "a key has no value");
        fxl_name name = fxl_unpickle_text(r->u, key);
        fxl_arg *arg = &args->items[args->count++];
        FXL_TRY(name);
        FXL_TRY(read_arg(r, value, depth + 1, arg) || FXL_WITHIN(&r->u->path, "['%s']", name->text));
        arg->name = name;
    }
    return true;
}

static bool has_string_keys(fxl_pickled mapping) {
    for (uint32_t i = 0; i < fxl_pickle_pair_count(mapping); i++)
        FXL_TRY(fxl_pickle_is(fxl_pickle_pair_part(mapping, i, 0), FXL_PICKLE_STRING));
    return true;
}

static bool read_opaque(graph_reader *r, fxl_pickled object, fxl_arg *arg) {
    *arg = (fxl_arg){.kind = FXL_ARG_OPAQUE, .text = fxl_unpickle_text(r->u, object), .pickled = object};
    return arg->text;
}

static bool note_use(void *, fxl_arg *) { return false; }

static bool uses_nodes(const fxl_args *args) {
    return !fxl_args_each(args, FXL_ARG_VALUE, note_use, nullptr);
}

static bool read_mapping(graph_reader *r, fxl_pickled mapping, uint32_t depth, fxl_arg *arg) {
    arg->kind = FXL_ARG_DICT;
    FXL_TRY(read_pairs(r, mapping, depth, &arg->children));
    /* Keys that are no strings are shown as their reprs, so that the nodes in it keep their edges. */
    return has_string_keys(mapping) || uses_nodes(&arg->children) || read_opaque(r, mapping, arg);
}

static bool read_instance(graph_reader *r, fxl_pickled object, uint32_t depth, fxl_arg *arg) {
    fxl_text callee = fxl_pickle_callee(object);
    fxl_pickled inner = fxl_pickle_unwrap(object), args = object->call->args;
    if (fxl_pickle_is_mapping(object)) return read_mapping(r, object, depth, arg);
    if (inner != object) {
        return read_sequence(r, fxl_text_is(callee, "torch.Size") ? FXL_ARG_TUPLE : FXL_ARG_LIST, inner,
                             depth, arg);
    }
    if (fxl_text_is(callee, "builtins.slice") && args->items.count == 3)
        return read_sequence(r, FXL_ARG_SLICE, args, depth, arg);
    if (fxl_text_is(callee, "builtins.complex") && args->items.count == 2 &&
        args->items.items[0]->kind == FXL_PICKLE_FLOAT && args->items.items[1]->kind == FXL_PICKLE_FLOAT) {
        return read_sequence(r, FXL_ARG_COMPLEX, args, depth, arg);
    }
    fxl_name target;
    FXL_TRY(fxl_unpickle_target(r->u, fxl_unpickle_operator_data(object), &target));
    if (target) {
        *arg = (fxl_arg){.kind = FXL_ARG_OPERATOR, .text = target};
        return true;
    }
    /* A named tuple, of a class that only its own program knows. */
    if (object->call->is_new && !fxl_unpickle_is_sympy(object)) {
        FXL_TRY(read_sequence(r, FXL_ARG_TUPLE, args, depth, arg));
        if (uses_nodes(&arg->children)) return true;
    }
    return read_opaque(r, object, arg);
}

static bool read_string(graph_reader *r, fxl_pickled string, fxl_arg *arg) {
    if (r->is_entangle && fxl_text_starts_with(string->text, "n__r"))
        return read_reference_by_name(r, string->text, arg);
    fxl_name text = fxl_unpickle_text(r->u, string);
    *arg = r->is_entangle ? fxl_entangle_string_arg(text, nullptr)
                          : (fxl_arg){.kind = FXL_ARG_STRING, .text = text};
    return text;
}

static bool read_arg(graph_reader *r, fxl_pickled object, uint32_t depth, fxl_arg *arg) {
    FXL_TRY(fxl_unpickle_enter(r->u, depth));
    switch (object->kind) {
    case FXL_PICKLE_NONE: return true;
    case FXL_PICKLE_BOOL: *arg = (fxl_arg){.kind = FXL_ARG_BOOL, .integer = object->integer}; return true;
    case FXL_PICKLE_INT: *arg = (fxl_arg){.kind = FXL_ARG_INT, .integer = object->integer}; return true;
    case FXL_PICKLE_FLOAT: *arg = (fxl_arg){.kind = FXL_ARG_FLOAT, .real = object->real}; return true;
    case FXL_PICKLE_BIG_INT:
        *arg = (fxl_arg){.kind = FXL_ARG_BIG_INT, .text = fxl_unpickle_text(r->u, object)};
        return arg->text;
    case FXL_PICKLE_STRING: return read_string(r, object, arg);
    case FXL_PICKLE_TUPLE: return read_sequence(r, FXL_ARG_TUPLE, object, depth, arg);
    case FXL_PICKLE_LIST: return read_sequence(r, FXL_ARG_LIST, object, depth, arg);
    case FXL_PICKLE_DICT: return read_mapping(r, object, depth, arg);
    default: break;
    }
    if (is_node(r, object)) return read_reference(r, object, arg);
    FXL_TRY(fxl_unpickle_torch_constant(r->u, object, arg));
    if (fxl_pickle_is_global(object, "builtins.Ellipsis")) arg->kind = FXL_ARG_ELLIPSIS;
    if (arg->kind != FXL_ARG_NONE) return true;
    return object->kind == FXL_PICKLE_CALL ? read_instance(r, object, depth, arg)
                                           : read_opaque(r, object, arg);
}

/* FX's output node has one argument: all that the graph returns. */
static void spread_results(fxl_graph *graph, fxl_node *output) {
    fxl_arg result = output->args.items[0];
    graph->returns_list = result.kind == FXL_ARG_LIST;
    graph->returns_single = result.kind != FXL_ARG_LIST && result.kind != FXL_ARG_TUPLE;
    if (!graph->returns_single) output->args = result.children;
}

static bool read_arguments(graph_reader *r, fxl_node *node) {
    fxl_unpickler *u = r->u;
    fxl_pickled args = fxl_pickle_unwrap(fxl_unpickle_attribute(u, node->pickled, "args"));
    fxl_pickled kwargs = fxl_unpickle_attribute(u, node->pickled, "kwargs");
    if (!fxl_pickle_is_sequence(args))
        return FXL_UNPICKLE_FAIL(u, "it is no tuple") || FXL_WITHIN(&u->path, ".args");
    if (!fxl_pickle_is_mapping(kwargs) || !has_string_keys(kwargs)) {
        return FXL_UNPICKLE_FAIL(u, "it is no dict of names") || FXL_WITHIN(&u->path, ".kwargs");
    }
    FXL_TRY(reserve_args(r, &node->args, (size_t)args->items.count + fxl_pickle_pair_count(kwargs)));
    FXL_TRY(read_items(r, args, 0, &node->args) || FXL_WITHIN(&u->path, ".args"));
    FXL_TRY(read_pairs(r, kwargs, 0, &node->args) || FXL_WITHIN(&u->path, ".kwargs"));
    fxl_arg *first = node->args.items;
    if (r->is_entangle && args->items.count && first->kind == FXL_ARG_STRING)
        *first = fxl_entangle_string_arg(first->text, node->target);
    if (node->op == FXL_OP_OUTPUT && node->args.count == 1) {
        spread_results(r->graph, node);
        return true;
    }
    for (uint32_t i = 0; i < node->args.count; i++) {
        node->args.items[i].passed = i < args->items.count ? FXL_PASSED_POSITIONALLY : FXL_PASSED_BY_KEYWORD;
    }
    return true;
}

static bool read_op(graph_reader *r, fxl_node *node) {
    fxl_name op;
    FXL_TRY(fxl_unpickle_name(r->u, node->pickled, "op", &op));
    for (node->op = 0; node->op <= FXL_OP_OUTPUT; node->op++) {
        if (fxl_name_is(op, fxl_op_name(node->op))) return true;
    }
    return FXL_UNPICKLE_FAIL(r->u, "'%.80s' is no kind of FX node", op->text) ||
           FXL_WITHIN(&r->u->path, ".op");
}

static bool read_target(graph_reader *r, fxl_node *node) {
    fxl_unpickler *u = r->u;
    fxl_pickled target = fxl_unpickle_attribute(u, node->pickled, "target");
    if (r->is_entangle || !target) return fxl_unpickle_name(u, node->pickled, "target", &node->target);
    FXL_TRY(fxl_unpickle_target(u, target, &node->target) || FXL_WITHIN(&u->path, ".target"));
    return node->target || (node->target = fxl_unpickle_text(u, target));
}

static bool describe_value(graph_reader *r, fxl_pickled meta, fxl_node *node, fxl_value *value) {
    static const char *const keys[] = {"val", "example_value", "tensor_meta"};
    fxl_unpickler *u = r->u;
    for (size_t i = r->is_entangle ? 2 : 0; i < FXL_COUNT_OF(keys) && !value->kind; i++) {
        fxl_pickled example = fxl_unpickle_get(u, meta, keys[i]);
        if (!example || example->kind == FXL_PICKLE_NONE) continue;
        FXL_TRY(fxl_unpickle_value(u, example, value) || FXL_WITHIN(&u->path, "['%s']", keys[i]));
        if (!value->kind)
            FXL_TRY(fxl_unpickle_add_entry(u, &node->metadata, fxl_text_of(keys[i]),
                                           fxl_unpickle_text(u, example)));
    }
    fxl_name val = r->is_entangle ? fxl_metadata_get(&node->metadata, "val") : nullptr;
    return !val ||
           (fxl_unpickle_spend(u, val->length) && fxl_read_entangle_val(u->task, u->model, val, value));
}

static bool read_node(graph_reader *r, fxl_pickled object) {
    fxl_unpickler *u = r->u;
    fxl_graph *graph = r->graph;
    if (!is_node(r, object)) return FXL_UNPICKLE_FAIL(u, "it is no node");
    if (graph->values.count < graph->nodes.count)
        return fxl_fail(u->task, FXL_UNSOUND, "it follows the output node");
    fxl_node node = {.is_hop_single_tensor_return = -1, .pickled = object};
    FXL_TRY(fxl_unpickle_spend(u, sizeof node) && fxl_unpickle_name(u, object, "name", &node.name));
    FXL_TRY(read_op(r, &node) && read_target(r, &node) && read_arguments(r, &node));

    fxl_pickled meta = fxl_unpickle_attribute(u, object, "meta");
    FXL_TRY(fxl_unpickle_metadata(u, meta, r->is_entangle, &node.metadata) || FXL_WITHIN(&u->path, ".meta"));
    uint32_t index = graph->nodes.count;
    if (node.op != FXL_OP_OUTPUT) {
        fxl_value *value = &graph->values.items[graph->values.count++];
        FXL_TRY(fxl_take_unique_name(&u->task->scratch, u->model->strings, &r->by_name, index, &node.name));
        value->name = node.name;
        FXL_TRY(describe_value(r, meta, &node, value) || FXL_WITHIN(&u->path, ".meta"));
        FXL_TRY(FXL_PUSH(&u->model->arena, &node.outputs, fxl_arg_of_value(index)));
    }
    u->node_places[object->id] = index;
    graph->nodes.items[graph->nodes.count++] = node;
    return true;
}

bool fxl_unpickle_nodes(fxl_unpickler *u, fxl_pickled owner, bool is_entangle, fxl_graph *graph) {
    fxl_pickled nodes = fxl_unpickle_attribute(u, owner, "nodes");
    if (!fxl_pickle_is_sequence(nodes))
        return FXL_UNPICKLE_FAIL(u, "it is no list of nodes") || FXL_WITHIN(&u->path, ".nodes");
    uint32_t count = nodes->items.count;
    if (count > FXL_MAX_NODES)
        return fxl_fail(u->task, FXL_TOO_LARGE, "more nodes than the limit of %u", FXL_MAX_NODES);
    graph_reader r = {u, graph, is_entangle};
    FXL_TRY(fxl_unpickle_spend(u, count * sizeof(fxl_value)) &&
            fxl_map_reserve(&u->task->scratch, &r.by_name, count));
    FXL_TRY(FXL_RESERVE(&u->model->arena, &graph->nodes, count) &&
            FXL_RESERVE(&u->model->arena, &graph->values, count));
    for (uint32_t i = 0; i < count; i++)
        FXL_TRY(read_node(&r, nodes->items.items[i]) || FXL_WITHIN(&u->path, ".nodes[%u]", i));
    return true;
}
