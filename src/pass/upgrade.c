#include "pass/upgrade.h"

#include <math.h>

#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/forms.h"
#include "pass/guards.h"

/* Schemas as 100 * major + minor. */
enum { WITH_ARGUMENT_KINDS = 807, WITH_SREPR = 802, WITH_GUARDS = 814, CURRENT_SCHEMA = 820 };

/* 2.4 spells infinity as the largest size, and carries that through arithmetic. */
constexpr double SMALLEST_OPEN_BOUND = 0x1p60;

typedef struct upgrader {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    int64_t schema;
    fxl_map upgraded; /* From a shared description to its place in `replacements`. */
    FXL_VEC(const void *) replacements;
    fxl_map symbols; /* Those that some value mentions, by the id of their name. */
} upgrader;

static fxl_name intern(const upgrader *up, const char *text) {
    return fxl_intern(up->model->strings, fxl_text_of(text));
}

/* What sympy's srepr would say of each kind of symbol that infix text only names. */
static const fxl_expr *with_assumptions(void *context, const fxl_expr *symbol) {
    upgrader *up = context;
    if (symbol->detail) return symbol;
    fxl_text name = fxl_name_text(symbol->name);
    bool is_float = fxl_text_starts_with(name, "z") || fxl_text_starts_with(name, "f");
    fxl_name assumptions = intern(up, is_float                          ? "real=True"
                                      : fxl_text_starts_with(name, "s") ? "positive=True, integer=True"
                                                                        : "integer=True");
    if (!assumptions) return nullptr;
    return fxl_expr_atom(fxl_model_expr_builder(up->model), FXL_EXPR_SYMBOL, symbol->name, assumptions);
}

static bool note_symbol(void *context, const fxl_expr *symbol) {
    upgrader *up = context;
    return fxl_map_put(&up->task->scratch, &up->symbols, symbol->name->id, 0);
}

static bool upgrade_sym(upgrader *up, fxl_sym *sym) {
    sym->number.legacy = false;
    sym->record.omitted = 0;
    if (!sym->formula || !sym->formula->tree) return true;
    FXL_TRY(fxl_expr_each_symbol(sym->formula->tree, note_symbol, up));
    if (up->schema >= WITH_SREPR) return true;
    fxl_expr_builder build = fxl_model_expr_builder(up->model);
    sym->formula =
        fxl_formula_of(build, fxl_expr_substitute(build, sym->formula->tree, with_assumptions, up), true);
    return sym->formula != nullptr;
}

static bool upgrade_syms(upgrader *up, fxl_syms *syms) {
    FXL_TRY(FXL_UNSHARE(&up->model->arena, syms));
    for (uint32_t i = 0; i < syms->count; i++) FXL_TRY(upgrade_sym(up, &syms->items[i]));
    return true;
}

static const void *upgrade_description(upgrader *up, const fxl_value *value) {
    fxl_arena *arena = &up->model->arena;
    if (value->kind != FXL_VALUE_TENSOR) {
        fxl_sym *sym = fxl_arena_copy(arena, value->sym, 1, sizeof *sym);
        return sym && upgrade_sym(up, sym) ? sym : nullptr;
    }
    fxl_tensor_meta *tensor = fxl_arena_copy(arena, value->tensor, 1, sizeof *tensor);
    bool upgraded = tensor && upgrade_syms(up, &tensor->sizes) && upgrade_syms(up, &tensor->strides) &&
                    upgrade_sym(up, &tensor->storage_offset);
    return upgraded ? tensor : nullptr;
}

static bool upgrade_value(upgrader *up, fxl_value *value) {
    if (value->kind != FXL_VALUE_TENSOR && !fxl_value_is_sym(value)) return true;
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(&up->task->scratch, &up->upgraded, (uintptr_t)value->tensor));
    if (*place == FXL_NONE) {
        const void *replacement;
        FXL_TRY(replacement = upgrade_description(up, value));
        *place = up->replacements.count;
        FXL_TRY(FXL_PUSH(&up->task->scratch, &up->replacements, replacement));
    }
    value->tensor = up->replacements.items[*place];
    return true;
}

static void respell(fxl_arg *args, uint32_t count) {
    for (fxl_arg *arg = args; count--; arg++) {
        arg->legacy = false;
        arg->record.omitted = arg->named_record.omitted = 0;
        if (fxl_arg_has_children(arg)) respell(arg->children.items, arg->children.count);
    }
}

/* As tracing passes them: by position until one is left out or must be named. */
static void state_passing(fxl_node *node, bool higher_order) {
    fxl_operator op;
    bool known = !higher_order && fxl_operator_find(node->target->text, node->target->length, &op);
    bool symbolic = !known && fxl_target_is_symbolic(node->target);
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg *arg = &node->args.items[i];
        bool by_position = symbolic || !fxl_name_text(arg->name).length;
        if (arg->passed != FXL_PASSED_UNSTATED || !(known || symbolic || higher_order)) continue;
        if (known && i < op.argument_count) {
            fxl_param parameter = fxl_operator_argument(&op, i);
            by_position = !parameter.keyword_only && fxl_name_is(arg->name, parameter.name) &&
                          (i == 0 || arg[-1].passed == FXL_PASSED_POSITIONALLY);
        }
        arg->passed = by_position ? FXL_PASSED_POSITIONALLY : FXL_PASSED_BY_KEYWORD;
    }
}

static bool upgrade_higher_order(upgrader *up, fxl_node *node) {
    if (fxl_name_is(node->target, "torch.ops.higher_order.while_loop") && node->args.count == 3) {
        fxl_arg additional_inputs = {.kind = FXL_ARG_LIST,
                                     .schema_case = FXL_AS_TENSORS,
                                     .passed = FXL_PASSED_POSITIONALLY,
                                     .name = intern(up, "")};
        FXL_TRY(additional_inputs.name && FXL_PUSH(&up->model->arena, &node->args, additional_inputs));
    }
    if (node->is_hop_single_tensor_return >= 0) return true;
    /* A tuple of one tensor used to be told from a tensor by being written as a list. */
    fxl_arg *only = node->outputs.count == 1 ? node->outputs.items : nullptr;
    node->is_hop_single_tensor_return = (int8_t)(only && only->schema_case == FXL_AS_TENSOR);
    if (only && only->schema_case == FXL_AS_TENSORS && only->children.count == 1) {
        *only = only->children.items[0];
        only->schema_case = FXL_AS_TENSOR;
    }
    return true;
}

static bool upgrade_graph(upgrader *up, fxl_graph *graph) {
    graph->record.omitted = 0;
    for (uint32_t i = 0; i < graph->values.count; i++) FXL_TRY(upgrade_value(up, &graph->values.items[i]));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_node *node = &graph->nodes.items[i];
        node->record.omitted = 0;
        respell(node->args.items, node->args.count);
        respell(node->outputs.items, node->outputs.count);
        if (!fxl_node_is_call(node)) continue;
        bool higher_order = fxl_text_starts_with(fxl_name_text(node->target), "torch.ops.higher_order.");
        if (higher_order) FXL_TRY(upgrade_higher_order(up, node));
        if (up->schema < WITH_ARGUMENT_KINDS) state_passing(node, higher_order);
    }
    return true;
}

static void upgrade_bound(fxl_number *bound) {
    double magnitude = fabs(bound->kind == FXL_NUMBER_INT ? (double)bound->integer : bound->real);
    if (bound->kind != FXL_NUMBER_NONE && magnitude >= SMALLEST_OPEN_BOUND) *bound = (fxl_number){0};
}

/* Old releases list symbols that tracing made and dropped, and today's warns of each. */
static void upgrade_ranges(upgrader *up) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < up->program->ranges.count; i++) {
        fxl_range range = up->program->ranges.items[i];
        const fxl_expr *tree = range.formula->tree;
        bool is_unused =
            tree && tree->kind == FXL_EXPR_SYMBOL && fxl_map_get(&up->symbols, tree->name->id) == FXL_NONE;
        if (is_unused && up->schema < WITH_GUARDS) continue;
        range.record.omitted = 0;
        upgrade_bound(&range.min);
        upgrade_bound(&range.max);
        up->program->ranges.items[kept++] = range;
    }
    up->program->ranges.count = kept;
}

static void respell_specs(fxl_specs *specs) {
    for (uint32_t i = 0; i < specs->count; i++) respell(&specs->items[i].arg, 1);
}

static bool upgrade_signature(upgrader *up) {
    fxl_program *program = up->program;
    respell_specs(&program->input_specs);
    respell_specs(&program->output_specs);
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        fxl_call_signature *signature = program->module_calls.items[i].signature;
        if (!signature) continue;
        signature->record.omitted = 0;
        respell(signature->inputs.items, signature->inputs.count);
        respell(signature->outputs.items, signature->outputs.count);
    }
    if (program->dialect && !program->verifiers.count) {
        FXL_TRY(FXL_PUSH(&up->model->arena, &program->verifiers, program->dialect));
    }
    program->dialect = nullptr;
    program->record.omitted = program->graph_module_record.omitted = 0;
    return up->schema >= WITH_GUARDS || program->guards.count ||
           fxl_write_input_guards(up->task, up->model, program);
}

static bool upgrade(fxl_task *task, fxl_model *model, fxl_program *program, fxl_strictness strictness) {
    FXL_TRY(fxl_to_export_form(task, model, program, strictness));
    if (program->schema_major > CURRENT_SCHEMA / 100 || program->schema_major < 0 ||
        program->schema_minor < 0)
        return true;
    int64_t minor = program->schema_minor < 99 ? program->schema_minor : 99;
    upgrader up = {
        .task = task, .model = model, .program = program, .schema = program->schema_major * 100 + minor};
    if (up.schema >= CURRENT_SCHEMA) return true;
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(upgrade_graph(&up, &program->graphs.items[i]));
    upgrade_ranges(&up);
    FXL_TRY(upgrade_signature(&up));
    program->schema_major = CURRENT_SCHEMA / 100;
    program->schema_minor = CURRENT_SCHEMA % 100;
    return true;
}

bool fxl_upgrade_for_writing(fxl_task *task, fxl_model *model, fxl_program *program) {
    return upgrade(task, model, program, FXL_STRICT);
}

bool fxl_upgrade_program(fxl_task *task, fxl_model *model, fxl_program *program) {
    return upgrade(task, model, program, FXL_LENIENT) && fxl_drop_rank_guards(task, model, program);
}
