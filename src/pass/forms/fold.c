/* A call that returns several things gets its getitem nodes as outputs, and a subgraph's get_attr becomes the
 * argument itself. */
#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/forms/to_export.h"

/* With no length to go by, how far an index may lie past the number of getitem nodes. */
constexpr uint32_t MAX_UNSEEN_ITEMS = 256u;

/* What is known of one value of the FX graph. */
typedef struct usage {
    uint32_t first_getitem; /* A node; the others follow in next_getitem. */
    uint32_t getitems;
    bool used_whole;
    bool folded;        /* Its node is gone. */
    fxl_arg *stands_as; /* An output of the call that it was folded into, or a subgraph. */
    uint32_t renumbered;
} usage;

typedef struct folding {
    fxl_exporting *e;
    fxl_graph *graph;
    const fxl_value *old;
    usage *usages;
    uint32_t *next_getitem;
} folding;

static uint32_t value_of(const fxl_node *node) {
    return node->outputs.count == 1 && node->outputs.items->kind == FXL_ARG_VALUE ? node->outputs.items->value
                                                                                  : FXL_NONE;
}

static bool is_indexing(const fxl_node *node) {
    return node->op == FXL_OP_CALL_FUNCTION && node->args.count == 2 &&
           node->args.items[0].kind == FXL_ARG_VALUE && node->args.items[1].kind == FXL_ARG_INT &&
           value_of(node) != FXL_NONE && fxl_text_is(fxl_target_operator(node->target), "getitem");
}

static bool note_whole_use(void *usages, fxl_arg *arg) {
    ((usage *)usages)[arg->value].used_whole = true;
    return true;
}

static void find_usages(folding *f) {
    for (uint32_t i = f->graph->nodes.count; i-- > 0;) {
        const fxl_node *node = &f->graph->nodes.items[i];
        if (!is_indexing(node)) {
            fxl_args_each(&node->args, FXL_ARG_VALUE, note_whole_use, f->usages);
            continue;
        }
        usage *whole = &f->usages[node->args.items[0].value];
        f->next_getitem[i] = whole->first_getitem;
        whole->first_getitem = i;
        whole->getitems++;
    }
}

static bool is_used(const folding *f, uint32_t value) {
    return f->usages[value].used_whole || f->usages[value].getitems;
}

static bool add_value(folding *f, fxl_value value, fxl_arg *arg) {
    *arg = fxl_arg_of_value(f->graph->values.count);
    return FXL_PUSH(&f->e->model->arena, &f->graph->values, value);
}

static bool keep_value(folding *f, uint32_t value, fxl_arg *arg) {
    f->usages[value].renumbered = f->graph->values.count;
    return add_value(f, f->old[value], arg);
}

/* A sequence that is about to be taken apart. */
typedef struct sequence {
    uint32_t value;               /* FXL_NONE when no node stands for it. */
    const fxl_value *description; /* Perhaps undescribed. */
    fxl_name name;                /* What unused items are named after. */
    uint32_t length;              /* FXL_NONE when unknown. */
    bool nested;
    const fxl_operator *op; /* When the items are its returns. */
} sequence;

static int64_t index_of(const fxl_node *getitem, uint32_t length) {
    int64_t index = getitem->args.items[1].integer;
    return index < 0 && length != FXL_NONE ? index + length : index;
}

/* The number of items, or FXL_NONE when the sequence cannot be taken apart. */
static uint32_t count_items(const folding *f, const sequence *s) {
    uint32_t length = s->description->kind == FXL_VALUE_SEQUENCE ? s->description->element_count : s->length;
    if (s->value == FXL_NONE) return length;
    const usage *use = &f->usages[s->value];
    if (use->used_whole) return FXL_NONE;
    int64_t limit = length == FXL_NONE ? use->getitems + MAX_UNSEEN_ITEMS : length;
    int64_t seen = 0;
    for (uint32_t i = 0, node = use->first_getitem; i < use->getitems; i++, node = f->next_getitem[node]) {
        int64_t index = index_of(&f->graph->nodes.items[node], length);
        if (index < 0 || index >= limit) return FXL_NONE;
        if (index >= seen) seen = index + 1;
    }
    return length == FXL_NONE ? (uint32_t)seen : length;
}

static fxl_name unused_name(folding *f, const sequence *s, uint32_t index) {
    fxl_out *out = &f->e->spelling;
    fxl_out_name(out, s->name);
    fxl_out_chars(out, s->nested && s->value == FXL_NONE ? "_" : "_unused_");
    fxl_out_int(out, index);
    return fxl_out_intern(out, f->e->model->strings);
}

static bool take_apart(folding *f, const sequence *s, uint32_t count, fxl_args *items);

/* `part` is the value of the first getitem that takes this item, or FXL_NONE. */
static bool make_item(folding *f, const sequence *s, uint32_t index, uint32_t part, bool used,
                      fxl_arg *item) {
    bool described = s->description->kind == FXL_VALUE_SEQUENCE;
    fxl_value value = described ? s->description->elements[index] : (fxl_value){0};
    if (part != FXL_NONE && f->old[part].kind != FXL_VALUE_UNDESCRIBED) value = f->old[part];
    FXL_TRY(value.name = part == FXL_NONE ? unused_name(f, s, index) : f->old[part].name);

    bool undescribed = value.kind == FXL_VALUE_UNDESCRIBED;
    bool indexed = part != FXL_NONE && f->usages[part].getitems &&
                   (!s->op || (index < s->op->return_count && fxl_operator_return(s->op, index).list));
    if (!s->nested && (value.kind == FXL_VALUE_SEQUENCE || (undescribed && indexed))) {
        sequence inner = {part, &value, value.name, FXL_NONE, true, nullptr};
        uint32_t count = count_items(f, &inner);
        *item = (fxl_arg){.kind = FXL_ARG_LIST};
        if (count != FXL_NONE) return take_apart(f, &inner, count, &item->children);
    }
    /* Text says nothing of an output that no line takes: it may be a tensor, or None. */
    bool presumed = !described && !f->e->strict && s->length != FXL_NONE;
    if (undescribed && !used && !presumed) {
        *item = (fxl_arg){.kind = FXL_ARG_NONE};
        return true;
    }
    return add_value(f, value, item);
}

static bool take_apart(folding *f, const sequence *s, uint32_t count, fxl_args *items) {
    fxl_arena *scratch = &f->e->task->scratch;
    struct slot {
        uint32_t part;
        uint32_t takers;
        bool used;
    } *slots = FXL_NEW(scratch, struct slot, count);
    *items = (fxl_args){FXL_NEW(&f->e->model->arena, fxl_arg, count), count, count};
    FXL_TRY(slots && items->items);
    usage use = s->value == FXL_NONE ? (usage){0} : f->usages[s->value];
    for (uint32_t i = 0, node = use.first_getitem; i < use.getitems; i++, node = f->next_getitem[node]) {
        const fxl_node *getitem = &f->graph->nodes.items[node];
        int64_t index = index_of(getitem, count);
        uint32_t part = value_of(getitem);
        struct slot *slot = &slots[index];
        if (!slot->takers++) slot->part = part;
        /* A list that is taken twice stays whole, since only the first taker's items would be folded. */
        if (slot->takers > 1) f->usages[slot->part].used_whole |= is_used(f, part);
        slot->used |= is_used(f, part);
        f->usages[part].folded = true;
        f->usages[part].stands_as = &items->items[index];
    }
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(
            make_item(f, s, i, slots[i].takers ? slots[i].part : FXL_NONE, slots[i].used, &items->items[i]));
    }
    return true;
}

/* These return what their last subgraph does. */
static uint32_t count_subgraph_outputs(const folding *f, const fxl_node *node) {
    uint32_t count = FXL_NONE;
    if (!fxl_text_among(fxl_target_stem(node->target), "cond while_loop map_impl scan invoke_subgraph "
                                                       "wrap_with_autocast wrap_with_set_grad_enabled")) {
        return count;
    }
    for (uint32_t i = 0; i < node->args.count; i++) {
        if (node->args.items[i].kind != FXL_ARG_GRAPH) continue;
        const fxl_graph *subgraph = &f->e->program->graphs.items[node->args.items[i].graph];
        count = subgraph->returns_single ? FXL_NONE : fxl_graph_output(subgraph)->args.count;
    }
    return count;
}

static bool fold_outputs(folding *f, fxl_node *node) {
    uint32_t value = value_of(node);
    if (value == FXL_NONE) return true;
    fxl_arg *output = node->outputs.items;
    const fxl_value *old = &f->old[value];
    fxl_text target = node->op == FXL_OP_CALL_FUNCTION ? fxl_name_text(node->target) : FXL_TEXT("");
    bool higher_order = fxl_text_starts_with(target, "torch.ops.higher_order.");
    bool several = old->kind == FXL_VALUE_SEQUENCE || old->kind == FXL_VALUE_UNDESCRIBED;
    if (higher_order) node->is_hop_single_tensor_return = 1;
    if (!several || !fxl_text_starts_with(target, "torch.ops.")) return keep_value(f, value, output);

    fxl_operator op;
    sequence s = {value, old, old->name, FXL_NONE, false, nullptr};
    if (fxl_operator_find(target.data, target.length, &op)) {
        s.nested = op.return_count == 1 && fxl_operator_return(&op, 0).list;
        several = op.return_count != 1 || s.nested;
        s.length = s.nested ? FXL_NONE : op.return_count;
        s.op = &op;
    } else {
        s.length = higher_order ? count_subgraph_outputs(f, node) : FXL_NONE;
        several = old->kind == FXL_VALUE_SEQUENCE || f->usages[value].getitems || higher_order;
    }
    uint32_t count = several ? count_items(f, &s) : FXL_NONE;
    if (count == FXL_NONE) return keep_value(f, value, output);
    if (higher_order) node->is_hop_single_tensor_return = 0;
    fxl_args items;
    FXL_TRY(take_apart(f, &s, count, &items));
    /* A list of tensors has no room for gaps, but PyTorch takes separate outputs apart in the same way. */
    bool as_list = s.nested || (count == 1 && !higher_order);
    for (uint32_t i = 0; i < count; i++) as_list &= items.items[i].kind == FXL_ARG_VALUE;
    if (as_list) *output = (fxl_arg){.kind = FXL_ARG_LIST, .children = items};
    if (!as_list) node->outputs = items;
    return true;
}

static bool renumber(void *usages, fxl_arg *arg) {
    const usage *use = &((const usage *)usages)[arg->value];
    if (!use->folded) {
        arg->value = use->renumbered;
    } else if (use->stands_as->kind == FXL_ARG_GRAPH) {
        arg->kind = FXL_ARG_GRAPH;
        arg->graph = use->stands_as->graph;
    } else {
        arg->value = use->stands_as->value;
    }
    return true;
}

bool fxl_fold_graph(fxl_exporting *e, fxl_graph *graph) {
    folding f = {e, graph, graph->values.items, FXL_NEW(&e->task->scratch, usage, graph->values.count),
                 FXL_NEW(&e->task->scratch, uint32_t, graph->nodes.count)};
    FXL_TRY(f.usages && f.next_getitem);
    find_usages(&f);
    uint32_t old_count = graph->values.count;
    graph->values.items = nullptr;
    graph->values.count = graph->values.capacity = 0;
    FXL_TRY(FXL_RESERVE(&e->model->arena, &graph->values, old_count));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node node = graph->nodes.items[i];
        uint32_t value = value_of(&node);
        if (value != FXL_NONE && node.op == FXL_OP_GET_ATTR && node.args.count == 1 &&
            node.args.items->kind == FXL_ARG_GRAPH && is_used(&f, value)) {
            f.usages[value].folded = true;
            f.usages[value].stands_as = node.args.items;
        }
        if (value != FXL_NONE && f.usages[value].folded) continue;
        if (node.op == FXL_OP_CALL_FUNCTION) FXL_TRY(node.target = fxl_export_spelling(e, node.target));
        fxl_args_each(&node.args, FXL_ARG_VALUE, renumber, f.usages);
        node.is_hop_single_tensor_return = -1;
        FXL_TRY(fold_outputs(&f, &node));
        graph->nodes.items[kept++] = node;
    }
    graph->nodes.count = kept;
    return true;
}
