/* Adding up the costs of nodes, and following how long each activation lives. */
#include <math.h>

#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/stats/sizes.h"

typedef struct target_facts {
    const struct fxl_flop_formula *formula;
    bool is_free, aliases, may_grow, copies_unless_contiguous;
} target_facts;

typedef struct counter {
    fxl_arena *arena;
    const fxl_program *program;
    fxl_stats *stats;
    fxl_sizer sizer;
    fxl_map by_target; /* To a place in the operators of the stats, and in `facts`. */
    FXL_VEC(target_facts) facts;
    double *peaks; /* Of each graph. */
} counter;

static target_facts learn(const fxl_node *node) {
    fxl_text stem = fxl_target_stem(node->target);
    fxl_operator op = {0};
    fxl_operator_find(node->target->text, node->target->length, &op);
    bool selects = fxl_text_is(fxl_target_operator(node->target), "getitem");
    target_facts facts = {node->op == FXL_OP_CALL_MODULE ? nullptr : fxl_find_flop_formula(node->target)};
    facts.aliases = !facts.formula && (op.aliases || selects);
    facts.may_grow = selects || fxl_text_among(stem, "expand expand_as broadcast_to as_strided unfold");
    facts.copies_unless_contiguous = fxl_text_is(stem, "contiguous");
    facts.is_free =
        op.assertion || facts.may_grow || fxl_text_starts_with(stem, "sym_") ||
        fxl_text_among(stem, "view _unsafe_view reshape flatten unflatten permute transpose t squeeze "
                             "unsqueeze slice select narrow split split_with_sizes chunk unbind detach "
                             "detach_ alias view_as wrap_with_autocast wrap_with_set_grad_enabled");
    return facts;
}

static bool find_target(counter *c, const fxl_node *node, uint32_t *index) {
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(c->arena, &c->by_target, node->target->id));
    if (*place == FXL_NONE) {
        *place = c->facts.count;
        FXL_TRY(FXL_PUSH(c->arena, &c->facts, learn(node)) &&
                FXL_PUSH(c->arena, &c->stats->operators, (fxl_operator_cost){node->target}));
    }
    *index = *place;
    return *index < c->facts.count;
}

static double bytes_of(const counter *c, const fxl_value *value) {
    double total = 0;
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        total += bytes_of(c, &value->elements[i]);
    if (value->kind != FXL_VALUE_TENSOR) return value->kind == FXL_VALUE_UNDESCRIBED ? NAN : total;
    const fxl_dtype_info *dtype = fxl_dtype_describe(value->tensor->dtype);
    return dtype ? dtype->bytes * fxl_size_product(&c->sizer, value->tensor) : NAN;
}

static void count_flops(counter *c, uint32_t target, const fxl_graph *graph, const fxl_node *node,
                        bool gives_size, fxl_cost *cost) {
    const target_facts *facts = &c->facts.items[target];
    fxl_operator_cost *total = &c->stats->operators.items[target];
    double flops = facts->formula ? fxl_count_flops(&c->sizer, facts->formula, graph, node) : -1;
    fxl_counting counting = flops >= 0                     ? FXL_COUNTED
                            : isnan(flops)                 ? FXL_NO_SIZES
                            : facts->is_free || gives_size ? FXL_FREE
                                                           : FXL_NO_FORMULA;
    cost->operators = 1;
    cost->flops = counting == FXL_COUNTED ? flops : 0;
    total->calls++;
    total->uncounted_calls += counting >= FXL_NO_FORMULA;
    total->flops += cost->flops;
    if (counting > total->counting) total->counting = counting;
}

/* An operator that may return its argument is taken to do so, unless the result cannot be in its memory. */
static bool is_view(const counter *c, const target_facts *facts, const fxl_value *result,
                    const fxl_value *source) {
    if (!facts->aliases) return false;
    if (result->kind != FXL_VALUE_TENSOR || source->kind != FXL_VALUE_TENSOR) return true;
    const fxl_tensor_meta *a = result->tensor, *b = source->tensor;
    if (facts->copies_unless_contiguous) return a == b;
    return a->dtype == b->dtype && a->device.type == b->device.type &&
           (facts->may_grow || !(bytes_of(c, result) > bytes_of(c, source)));
}

/* The memory that a value is in, named by the value that allocated it. */
typedef struct block {
    uint32_t owner, last_use;
    double bytes;
} block;

static void find_peaks(counter *c, uint32_t index, block *blocks, const fxl_lists *uses, double *changes) {
    const fxl_graph *graph = &c->program->graphs.items[index];
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        for (uint32_t at = uses->starts[i]; at < uses->starts[i + 1]; at++)
            blocks[blocks[uses->items[at]].owner].last_use = i;
    }
    for (uint32_t i = 0; i < graph->values.count; i++) {
        if (blocks[i].bytes == 0) continue;
        changes[graph->values.items[i].producer] += blocks[i].bytes;
        changes[blocks[i].last_use + 1] -= blocks[i].bytes;
    }
    double alive = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const fxl_args *args = &graph->nodes.items[i].args;
        double inside = 0;
        for (uint32_t j = 0; j < args->count; j++) {
            if (args->items[j].kind == FXL_ARG_GRAPH) inside = fmax(inside, c->peaks[args->items[j].graph]);
        }
        alive += changes[i];
        c->stats->of_node[index][i].peak_bytes = alive + inside;
        c->peaks[index] = fmax(c->peaks[index], alive + inside);
    }
}

static bool count_graph(counter *c, uint32_t index, fxl_lists *uses) {
    const fxl_graph *graph = &c->program->graphs.items[index];
    fxl_indices outputs = {0};
    block *blocks;
    double *changes;
    FXL_TRY((blocks = FXL_NEW(c->arena, block, graph->values.count)) &&
            (changes = FXL_NEW(c->arena, double, graph->nodes.count + 1)));
    FXL_TRY((c->stats->of_node[index] = FXL_NEW(c->arena, fxl_cost, graph->nodes.count)) &&
            fxl_graph_uses(c->arena, graph, uses));
    for (uint32_t i = 0; i < graph->values.count; i++) blocks[i].owner = i;
    for (uint32_t i = 0, target; i < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i];
        if (!fxl_node_is_call(node)) continue;
        outputs.count = 0;
        FXL_TRY(find_target(c, node, &target) && fxl_args_values(c->arena, &node->outputs, &outputs));
        bool gives_size = outputs.count == 1 && fxl_value_is_sym(&graph->values.items[outputs.items[0]]);
        count_flops(c, target, graph, node, gives_size, &c->stats->of_node[index][i]);
        uint32_t source = uses->starts[i] < uses->starts[i + 1] ? uses->items[uses->starts[i]] : FXL_NONE;
        for (uint32_t j = 0; j < outputs.count; j++) {
            const fxl_value *value = &graph->values.items[outputs.items[j]];
            bool shares = source != FXL_NONE &&
                          is_view(c, &c->facts.items[target], value, &graph->values.items[source]);
            double bytes = shares ? 0 : bytes_of(c, value);
            c->stats->unsized_values += !isfinite(bytes);
            blocks[outputs.items[j]] =
                (block){shares ? blocks[source].owner : outputs.items[j], i, isfinite(bytes) ? bytes : 0};
        }
    }
    find_peaks(c, index, blocks, uses, changes);
    return true;
}

static bool count_weights(counter *c, const uint32_t *ties, const fxl_lists *uses) {
    const fxl_graph *root = c->program->graphs.items;
    const fxl_specs *specs = &c->program->input_specs;
    uint32_t *first_users, *payers;
    FXL_TRY((first_users = FXL_NEW(c->arena, uint32_t, root->values.count)) &&
            (payers = FXL_NEW(c->arena, uint32_t, specs->count)));
    for (uint32_t i = 0; i < root->values.count; i++) first_users[i] = root->nodes.count - 1;
    for (uint32_t i = root->nodes.count; i-- > 0;) {
        for (uint32_t at = uses->starts[i]; at < uses->starts[i + 1]; at++) first_users[uses->items[at]] = i;
    }
    for (int counting = 0; counting < 2; counting++) {
        for (uint32_t i = 0; i < specs->count; i++) {
            const fxl_spec *spec = &specs->items[i];
            if (!fxl_spec_is_weight(spec) || spec->arg.kind != FXL_ARG_VALUE) continue;
            const fxl_value *value = &root->values.items[spec->arg.value];
            uint32_t first = ties ? ties[i] : i, user = first_users[spec->arg.value];
            if (!counting && (first == i || user < payers[first])) payers[first] = user;
            if (!counting || first != i || value->kind != FXL_VALUE_TENSOR || !isfinite(bytes_of(c, value)))
                continue;
            fxl_cost *cost = &c->stats->of_node[0][payers[i]];
            cost->weight_bytes += bytes_of(c, value);
            if (spec->kind == FXL_SPEC_PARAMETER)
                cost->parameters += fxl_size_product(&c->sizer, value->tensor);
        }
    }
    return true;
}

static void add_cost(fxl_cost *total, const fxl_cost *part) {
    total->flops += part->flops;
    total->parameters += part->parameters;
    total->weight_bytes += part->weight_bytes;
    total->operators += part->operators;
    total->peak_bytes = fmax(total->peak_bytes, part->peak_bytes);
}

bool fxl_program_stats(fxl_task *task, const fxl_program *program, const uint32_t *ties, fxl_stats *stats) {
    counter c = {&task->scratch, program, stats, {stats}};
    uint32_t count = program->graphs.count;
    fxl_lists uses;
    *stats = (fxl_stats){0};
    FXL_TRY((stats->of_node = FXL_NEW(c.arena, fxl_cost *, count)) &&
            (c.peaks = FXL_NEW(c.arena, double, count)));
    FXL_TRY(fxl_bind_symbols(task, program, &c.sizer));
    for (uint32_t i = count - 1; i > 0; i--) FXL_TRY(count_graph(&c, i, &uses));
    FXL_TRY(count_graph(&c, 0, &uses) && count_weights(&c, ties, &uses));
    FXL_TRY(fxl_module_tree_build(c.arena, program, false, &stats->tree));
    FXL_TRY(stats->of_module = FXL_NEW(c.arena, fxl_cost, stats->tree.modules.count));
    for (uint32_t index = 0; index < count; index++) {
        for (uint32_t i = 0; i < program->graphs.items[index].nodes.count; i++)
            add_cost(&stats->of_module[stats->tree.of_node[index][i]], &stats->of_node[index][i]);
    }
    for (uint32_t i = stats->tree.modules.count; i-- > 1;)
        add_cost(&stats->of_module[stats->tree.modules.items[i].parent], &stats->of_module[i]);
    return true;
}
