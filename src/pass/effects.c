#include "pass/effects.h"

#include "ir/operators.h"
#include "ir/targets.h"

uint32_t *fxl_sets_new(fxl_arena *arena, uint32_t count) {
    uint32_t *sets = FXL_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; sets && i < count; i++) sets[i] = i;
    return sets;
}

uint32_t fxl_sets_find(uint32_t *sets, uint32_t index) {
    while (sets[index] != index) index = sets[index] = sets[sets[index]];
    return index;
}

void fxl_sets_join(uint32_t *sets, uint32_t a, uint32_t b) {
    sets[fxl_sets_find(sets, a)] = fxl_sets_find(sets, b);
}

typedef enum target_kind {
    FOREIGN, /* Any Python callable. */
    CUSTOM,  /* An operator that is not in the table. */
    BUILT_IN,
    PURE, /* Python's arithmetic. */
    SELECTING,
    WRAPPING /* It does nothing but run its subgraphs. */
} target_kind;

typedef struct target_facts {
    target_kind kind;
    bool computes_sizes;
    bool wraps_size;      /* In a tensor, which is what old releases assert. */
    bool checks_metadata; /* Which the graph states anyway, so nothing relies on it. */
    fxl_operator op;
} target_facts;

typedef struct finder {
    fxl_arena *arena;
    const fxl_graph *graph;
    const fxl_effects *all;
    fxl_effects *effects;
    fxl_indices written;
    fxl_map known;
    FXL_VEC(target_facts) targets;
    uint32_t set; /* What join_value joins to, or FXL_NONE before the first value. */
} finder;

static target_facts classify(fxl_name target) {
    static const char wrappers[] =
        "cond while_loop map_impl scan associative_scan invoke_subgraph flex_attention "
        "wrap wrap_with_autocast wrap_with_set_grad_enabled hints_wrapper strict_mode";
    static const char pure[] = "add sub mul truediv floordiv mod pow matmul neg abs invert and_ or_ xor not_ "
                               "lshift rshift eq ne lt le gt ge";
    fxl_text text = fxl_name_text(target), stem = fxl_target_stem(target),
             python = fxl_target_operator(target);
    target_facts facts = {FOREIGN};
    if (fxl_operator_find(text.data, text.length, &facts.op)) {
        facts.kind = BUILT_IN;
        facts.computes_sizes = fxl_text_starts_with(stem, "sym_");
        facts.wraps_size = fxl_text_is(stem, "scalar_tensor");
        facts.checks_metadata = fxl_text_is(stem, "_assert_tensor_metadata");
    } else if (python.length ? fxl_text_among(python, pure) : fxl_target_is_symbolic(target)) {
        facts = (target_facts){PURE, .computes_sizes = true};
    } else if (fxl_text_among(python, "getitem pos")) {
        facts.kind = SELECTING;
    } else if (fxl_text_starts_with(text, "torch.ops.higher_order.") && fxl_text_among(stem, wrappers)) {
        facts.kind = WRAPPING;
    } else if (fxl_text_starts_with(text, "torch.ops.")) {
        facts.kind = CUSTOM;
    }
    return facts;
}

static const target_facts *facts_of(finder *f, const fxl_node *node) {
    static const target_facts foreign = {FOREIGN};
    if (node->op != FXL_OP_CALL_FUNCTION) return &foreign;
    uint32_t *place = fxl_map_at(f->arena, &f->known, node->target->id);
    if (!place) return nullptr;
    if (*place == FXL_NONE) {
        if (!FXL_PUSH(f->arena, &f->targets, classify(node->target))) return nullptr;
        *place = f->targets.count - 1;
    }
    return &f->targets.items[*place];
}

static bool has_memory(const finder *f, const fxl_arg *arg) {
    return !fxl_value_is_sym(&f->graph->values.items[arg->value]);
}

static bool join_value(void *context, fxl_arg *arg) {
    finder *f = context;
    if (!has_memory(f, arg)) return true;
    if (f->set != FXL_NONE) fxl_sets_join(f->effects->aliases, arg->value, f->set);
    f->set = arg->value;
    return true;
}

static void join(finder *f, const fxl_args *args) { fxl_args_each(args, FXL_ARG_VALUE, join_value, f); }

static bool write_value(void *context, fxl_arg *arg) {
    finder *f = context;
    return !has_memory(f, arg) || FXL_PUSH(f->arena, &f->written, arg->value);
}

static bool write(finder *f, const fxl_args *args) {
    return fxl_args_each(args, FXL_ARG_VALUE, write_value, f);
}

/* Negative when the operator has no such parameter. */
static int32_t parameter_of(const fxl_operator *op, const fxl_node *node, uint32_t position) {
    fxl_text name = fxl_name_text(node->args.items[position].name);
    if (name.length) return fxl_operator_argument_index(op, name.data, name.length);
    return position < op->argument_count ? (int32_t)position : -1;
}

static bool is_switched_off(const fxl_operator *op, const fxl_node *node, int32_t parameter) {
    if (parameter < 0) return false;
    for (uint32_t i = 0; i < node->args.count; i++) {
        const fxl_arg *arg = &node->args.items[i];
        if (parameter_of(op, node, i) != parameter) continue;
        if (arg->kind == FXL_ARG_FLOAT) return arg->real == 0;
        return (arg->kind == FXL_ARG_BOOL || arg->kind == FXL_ARG_INT) && arg->integer == 0;
    }
    const char *fallback = fxl_operator_argument(op, (uint32_t)parameter).default_text;
    return fallback && fxl_text_among(fxl_text_of(fallback), "False 0 0.0");
}

static bool apply_built_in(finder *f, const target_facts *facts, const fxl_node *node, uint8_t *flags) {
    const fxl_operator *op = &facts->op;
    bool training = !is_switched_off(op, node, op->training_argument);
    if (op->random && training && !is_switched_off(op, node, op->dropout_argument)) *flags |= FXL_DRAWS;
    if (op->side_effect) *flags |= FXL_ACTS | FXL_DRAWS;
    if (op->assertion) *flags |= FXL_IS_ASSERTION | (facts->checks_metadata ? 0 : FXL_CHECKS);
    if (!op->writes && !op->aliases) return true;
    if (op->aliases) join(f, &node->outputs);
    for (uint32_t i = 0; i < node->args.count; i++) {
        int32_t index = parameter_of(op, node, i);
        fxl_param parameter = {.written = op->writes, .aliased = op->aliases};
        if (index >= 0) parameter = fxl_operator_argument(op, (uint32_t)index);
        fxl_args one = {&node->args.items[i], 1, 1};
        if (parameter.aliased) join(f, &one);
        if (parameter.written && (training || !parameter.only_in_training)) FXL_TRY(write(f, &one));
    }
    return true;
}

/* False when the node has no subgraph that can be seen. In FX form, a get_attr holds it. */
static bool inherit(const finder *f, const fxl_node *node, uint8_t *flags) {
    bool found = false;
    for (uint32_t i = 0; i < node->args.count; i++) {
        const fxl_arg *arg = &node->args.items[i];
        if (arg->kind == FXL_ARG_VALUE) {
            const fxl_node *producer = &f->graph->nodes.items[f->graph->values.items[arg->value].producer];
            if (producer->op == FXL_OP_GET_ATTR && producer->args.count) arg = producer->args.items;
        }
        if (arg->kind != FXL_ARG_GRAPH) continue;
        *flags |= f->all[arg->graph].of_graph;
        found = true;
    }
    return found;
}

static bool gives_one_size(const fxl_graph *graph, const fxl_node *node) {
    const fxl_arg *output = node->outputs.items;
    return node->outputs.count == 1 && output->kind == FXL_ARG_VALUE &&
           fxl_value_is_sym(&graph->values.items[output->value]);
}

static bool apply(finder *f, const fxl_node *node, uint8_t *flags) {
    f->set = fxl_node_is_call(node) ? FXL_NONE : f->graph->values.count;
    if (!fxl_node_is_call(node)) {
        join(f, &node->outputs);
        return true;
    }
    const target_facts *facts;
    FXL_TRY(facts = facts_of(f, node));
    if (facts->wraps_size || (facts->computes_sizes && gives_one_size(f->graph, node)))
        *flags |= FXL_IS_ARITHMETIC;
    if (facts->kind == BUILT_IN) return apply_built_in(f, facts, node, flags);
    if (facts->kind == PURE) return true;
    join(f, &node->outputs);
    join(f, &node->args);
    if (facts->kind == SELECTING) return true;
    if (facts->kind == WRAPPING && inherit(f, node, flags)) {
        bool writes = *flags & FXL_WRITES_INPUT;
        *flags &= ~FXL_WRITES_INPUT;
        return !writes || write(f, &node->args);
    }
    *flags |= FXL_DRAWS | FXL_ACTS | (facts->kind == FOREIGN ? FXL_SWITCHES : 0);
    return write(f, &node->args);
}

bool fxl_find_effects(fxl_arena *arena, const fxl_program *program, uint32_t index, fxl_effects *all) {
    const fxl_graph *graph = &program->graphs.items[index];
    fxl_effects *effects = &all[index];
    finder f = {arena, graph, all, effects};
    uint32_t count = graph->nodes.count, *starts;
    *effects = (fxl_effects){0};
    FXL_TRY(effects->of_node = FXL_NEW(arena, uint8_t, count));
    FXL_TRY(effects->aliases = fxl_sets_new(arena, graph->values.count + 1));
    FXL_TRY(starts = FXL_NEW(arena, uint32_t, count + 1));
    FXL_TRY(FXL_RESERVE(arena, &f.written, 1));
    for (uint32_t i = 0; i < count; i++) {
        FXL_TRY(apply(&f, &graph->nodes.items[i], &effects->of_node[i]));
        starts[i + 1] = f.written.count;
    }
    effects->written = (fxl_lists){starts, f.written.items};
    uint32_t inputs = fxl_sets_find(effects->aliases, graph->values.count);
    for (uint32_t i = 0; i < count; i++) {
        effects->of_graph |= effects->of_node[i] & (FXL_DRAWS | FXL_ACTS | FXL_CHECKS | FXL_SWITCHES);
        for (uint32_t at = starts[i]; at < starts[i + 1]; at++) {
            if (fxl_sets_find(effects->aliases, f.written.items[at]) != inputs) continue;
            effects->of_node[i] |= FXL_ACTS;
            effects->of_graph |= FXL_WRITES_INPUT;
        }
    }
    return true;
}
