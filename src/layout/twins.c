/* Compares two parts of a program node by node. No hash is trusted. */
#include "base/scan.h"
#include "layout/outline.h"

/* All that is needed of most values, in one place, since an argument may be far from its user. */
typedef struct fxl_twin_value {
    const fxl_tensor_meta *tensor; /* NULL for other values. */
    bool is_detail, is_weight;
    /* What it stands for on the other side, for each of the two sides that it may be on. */
    uint32_t round[2], partner[2];
} twin_value;

typedef struct comparison {
    fxl_twins *twins;
    const fxl_item *items[2];
} comparison;

bool fxl_twins_start(fxl_arena *scratch, const fxl_outline *outline, fxl_twins *twins) {
    const fxl_program *program = outline->program;
    *twins =
        (fxl_twins){.outline = outline, .value_starts = FXL_NEW(scratch, uint32_t, program->graphs.count)};
    FXL_TRY(twins->value_starts);
    uint32_t count = 0;
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        twins->value_starts[g] = count;
        count += program->graphs.items[g].values.count;
    }
    twin_value *next = twins->values = FXL_UNINITIALIZED(scratch, twin_value, count);
    FXL_TRY(next);
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        for (uint32_t i = 0; i < program->graphs.items[g].values.count; i++, next++) {
            const fxl_value *value = &program->graphs.items[g].values.items[i];
            *next = (twin_value){0};
            if (value->producer == FXL_NONE) continue;
            const fxl_item *producer = fxl_item_at(outline, outline->graph_starts[g] + value->producer);
            *next = (twin_value){value->kind == FXL_VALUE_TENSOR ? value->tensor : nullptr, producer->detail,
                                 producer->kind == FXL_ITEM_WEIGHT};
        }
    }
    return true;
}

static bool same_name(fxl_name a, fxl_name b) { return !fxl_name_compare(a, b); }

static bool read_unbacked(fxl_text word, int64_t *number) {
    return fxl_text_skip(&word, "u") && word.length < 10 && fxl_text_to_int(word, number);
}

/* Each block makes its own sizes from data: `u0` and `u1` in one are `u8` and `u9` in the next. All such
 * pairs must differ by `*shift`, which is zero until one is met. */
static bool same_formula(fxl_text a, fxl_text b, int64_t *shift) {
    while (a.length && b.length) {
        fxl_text left = fxl_text_take_word(&a), right = fxl_text_take_word(&b);
        int64_t from, to;
        if (!fxl_text_equal(left, right)) {
            FXL_TRY(shift && read_unbacked(left, &from) && read_unbacked(right, &to) &&
                    (!*shift || *shift == to - from));
            *shift = to - from;
        } else if (!left.length) {
            FXL_TRY(*a.data == *b.data);
            a = fxl_text_from(a, 1);
            b = fxl_text_from(b, 1);
        }
    }
    return a.length == b.length;
}

static bool same_sym(const fxl_sym *a, const fxl_sym *b, int64_t *shift) {
    if (a->formula || b->formula)
        return a->formula && b->formula &&
               same_formula(fxl_name_text(a->formula->display), fxl_name_text(b->formula->display), shift);
    return a->number.kind == b->number.kind && a->number.integer == b->number.integer;
}

static bool same_type(const fxl_value *a, const fxl_value *b, int64_t *shift) {
    if (a->kind != b->kind) return false;
    if (fxl_value_is_sym(a)) return same_sym(a->sym, b->sym, shift);
    if (a->kind == FXL_VALUE_CUSTOM_OBJ) return same_name(a->custom_obj->class_fqn, b->custom_obj->class_fqn);
    if (a->kind == FXL_VALUE_SEQUENCE) {
        FXL_TRY(a->element_count == b->element_count);
        for (uint32_t i = 0; i < a->element_count; i++)
            FXL_TRY(same_type(&a->elements[i], &b->elements[i], shift));
    }
    if (a->kind != FXL_VALUE_TENSOR || a->tensor == b->tensor) return true;
    FXL_TRY(a->tensor->dtype == b->tensor->dtype && a->tensor->sizes.count == b->tensor->sizes.count);
    for (uint32_t i = 0; i < a->tensor->sizes.count; i++)
        FXL_TRY(same_sym(&a->tensor->sizes.items[i], &b->tensor->sizes.items[i], shift));
    return true;
}

bool fxl_same_type(const fxl_value *a, const fxl_value *b) { return same_type(a, b, nullptr); }

/* The values of the two sides must pair off one to one, which is what makes the wiring the same. */
static bool pair_values(const comparison *pair, const uint32_t indices[2]) {
    fxl_twins *twins = pair->twins;
    const fxl_value *values[2];
    twin_value *known[2];
    uint32_t ids[2];
    for (int side = 0; side < 2; side++) {
        uint32_t graph = pair->items[side]->graph;
        values[side] = &twins->outline->program->graphs.items[graph].values.items[indices[side]];
        ids[side] = twins->value_starts[graph] + indices[side];
        known[side] = &twins->values[ids[side]];
    }
    FXL_TRY(known[0]->is_detail == known[1]->is_detail && known[0]->is_weight == known[1]->is_weight);
    FXL_TRY((known[0]->tensor && known[0]->tensor == known[1]->tensor) ||
            same_type(values[0], values[1], &twins->shift));
    for (int side = 0; side < 2 && !known[0]->is_detail; side++) {
        twin_value *value = known[side];
        if (value->round[side] == twins->round) FXL_TRY(value->partner[side] == ids[!side]);
        value->round[side] = twins->round;
        value->partner[side] = ids[!side];
    }
    return true;
}

static bool same_args(const comparison *pair, const fxl_args *left, const fxl_args *right) {
    FXL_TRY(left->count == right->count);
    for (uint32_t i = 0; i < left->count; i++) {
        const fxl_arg *a = &left->items[i], *b = &right->items[i];
        FXL_TRY(a->kind == b->kind && same_name(a->name, b->name));
        if (a->kind == FXL_ARG_VALUE)
            FXL_TRY(pair_values(pair, (uint32_t[]){a->value, b->value}));
        else if (fxl_arg_has_children(a))
            FXL_TRY(same_args(pair, &a->children, &b->children));
        else if (a->kind == FXL_ARG_DEVICE)
            FXL_TRY(same_name(a->device.type, b->device.type) && a->device.index == b->device.index);
        else if (a->kind >= FXL_ARG_STRING && a->kind <= FXL_ARG_OPAQUE)
            FXL_TRY(same_name(a->text, b->text));
        else if (a->kind >= FXL_ARG_INT && a->kind <= FXL_ARG_FLOAT)
            FXL_TRY(a->integer == b->integer);
    }
    return true;
}

static bool same_class(const fxl_outline *outline, const fxl_item *a, const fxl_item *b) {
    return fxl_text_equal(fxl_item_module(outline, a)->class_name, fxl_item_module(outline, b)->class_name);
}

static bool same_node(const comparison *pair) {
    const fxl_outline *outline = pair->twins->outline;
    const fxl_item *left = pair->items[0], *right = pair->items[1];
    const fxl_node *a = fxl_item_node(outline, left), *b = fxl_item_node(outline, right);
    FXL_TRY(left->kind == right->kind && left->mark == right->mark && a->op == b->op &&
            same_class(outline, left, right));
    /* A call_module is known only by its class, and without one only by its name. */
    bool by_class = a->op == FXL_OP_CALL_MODULE && left->module;
    FXL_TRY(by_class || !fxl_node_is_call(a) || same_name(a->target, b->target));
    return same_args(pair, &a->args, &b->args) && same_args(pair, &a->outputs, &b->outputs);
}

static const fxl_item *next_node(const fxl_outline *outline, uint32_t *at, uint32_t end) {
    while (*at < end) {
        const fxl_item *item = fxl_item_at(outline, outline->order.items[(*at)++]);
        if (!item->detail) return item;
    }
    return nullptr;
}

bool fxl_twins_identical(fxl_twins *twins, uint32_t a, uint32_t b) {
    const fxl_outline *outline = twins->outline;
    const fxl_item *left = fxl_item_at(outline, a), *right = fxl_item_at(outline, b);
    FXL_TRY(left->kind == right->kind && left->operators == right->operators &&
            same_class(outline, left, right));
    twins->round++;
    twins->shift = 0;
    for (uint32_t left_at = left->first, right_at = right->first;;) {

        comparison pair = {
            twins, {next_node(outline, &left_at, left->end), next_node(outline, &right_at, right->end)}};
        if (!pair.items[0] || !pair.items[1]) return pair.items[0] == pair.items[1];

        FXL_TRY(same_node(&pair));
    }
}
