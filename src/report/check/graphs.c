/* What loading tolerates in a program and PyTorch does not. */
#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/symbols.h"
#include "pass/upgrade.h"
#include "report/check/findings.h"

static bool check_call_value(void *context, fxl_arg *arg) {
    fxl_findings *f = context;
    const fxl_value *value = &f->program->graphs.items->values.items[arg->value];
    return value->producer != FXL_NONE ||
           fxl_problem(f, "dangling",
                       "dangling name: the signature of a module call has '%.200s', which nothing defines",
                       fxl_name_chars(value->name));
}

static bool check_signature(fxl_findings *f) {
    const fxl_program *program = f->program;
    fxl_arena *arena = &f->job->task.scratch;
    fxl_map inputs = {0}; /* By kind and name. */
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        const fxl_call_signature *call = program->module_calls.items[i].signature;
        FXL_TRY(!call || (fxl_args_each(&call->inputs, FXL_ARG_VALUE, check_call_value, f) &&
                          fxl_args_each(&call->outputs, FXL_ARG_VALUE, check_call_value, f)));
    }
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        const fxl_spec *spec = &program->input_specs.items[i];
        bool is_value = spec->kind == FXL_SPEC_USER_INPUT && spec->arg.kind == FXL_ARG_VALUE;
        fxl_name name = is_value ? program->graphs.items->values.items[spec->arg.value].name : spec->target;
        FXL_TRY(fxl_map_put(arena, &inputs, fxl_hash_mix(spec->kind, fxl_name_hash(name)), i));
    }
    for (uint32_t i = 0; i < program->output_specs.count; i++) {
        static const uint8_t subjects[FXL_SPEC_KIND_COUNT] = {
            [FXL_SPEC_BUFFER_MUTATION] = FXL_SPEC_BUFFER,
            [FXL_SPEC_PARAMETER_MUTATION] = FXL_SPEC_PARAMETER,
            [FXL_SPEC_GRADIENT_TO_PARAMETER] = FXL_SPEC_PARAMETER,
            [FXL_SPEC_USER_INPUT_MUTATION] = FXL_SPEC_USER_INPUT,
            [FXL_SPEC_GRADIENT_TO_USER_INPUT] = FXL_SPEC_USER_INPUT};
        const fxl_spec *spec = &program->output_specs.items[i];
        uint8_t subject = subjects[spec->kind];
        if (!subject || fxl_map_get(&inputs, fxl_hash_mix(subject, fxl_name_hash(spec->target))) != FXL_NONE)
            continue;
        FXL_TRY(fxl_problem(
            f, "signature",
            "the signature and the graph are out of step: output %u is a %s of '%.200s', which is no %s", i,
            fxl_spec_kind_name(spec->kind), fxl_name_chars(spec->target), fxl_spec_kind_name(subject)));
    }
    return true;
}

typedef struct range_checker {
    fxl_findings *findings;
    fxl_map ranged;
} range_checker;

static bool note_range(void *context, const fxl_expr *symbol) {
    range_checker *c = context;
    return fxl_map_put(&c->findings->job->task.scratch, &c->ranged, symbol->name->id, 0);
}

static bool require_range(void *context, const fxl_expr *symbol) {
    range_checker *c = context;
    return fxl_map_get(&c->ranged, symbol->name->id) != FXL_NONE ||
           fxl_problem(c->findings, "range", "the symbol %.200s has no range constraint", symbol->name->text);
}

static bool check_ranges(fxl_findings *f) {
    range_checker c = {f};
    fxl_symbolic_numbers numbers = {0};
    for (uint32_t i = 0; i < f->program->ranges.count; i++) {
        const fxl_expr *tree = f->program->ranges.items[i].formula->tree;
        FXL_TRY(!tree || fxl_expr_each_symbol(tree, note_range, &c));
    }
    FXL_TRY(fxl_list_symbolic_numbers(&f->job->task.scratch, f->program, &numbers));
    for (uint32_t i = 0; i < numbers.count; i++) {
        const fxl_expr *tree = numbers.items[i]->formula->tree;
        FXL_TRY(!tree || fxl_expr_each_symbol(tree, require_range, &c));
    }
    return true;
}

static bool check_operator(fxl_findings *f, fxl_name target) {
    fxl_text text = fxl_name_text(target);
    fxl_operator op;
    if (fxl_operator_find(text.data, text.length, &op) ||
        fxl_text_starts_with(text, "torch.ops.higher_order."))
        return true;
    if (fxl_text_starts_with(text, "torch.ops.") || fxl_text_starts_with(text, "#")) {
        return fxl_problem(
            f, "operator",
            "the operator %.*s is not built into PyTorch 2.%d, and must be registered before loading",
            FXL_QUOTE(text), FXL_CURRENT_RELEASE);
    }
    /* An FX graph calls Python as a matter of course. */
    if (f->program->form != FXL_FORM_EXPORT) return true;
    fxl_text python = fxl_target_operator(target);
    bool is_arithmetic =
        python.length ? fxl_python_operator_named(python) != nullptr : fxl_target_is_symbolic(target);
    return is_arithmetic ||
           fxl_problem(f, "operator", "a node calls the Python function %.*s, which is no operator",
                       FXL_QUOTE(text));
}

static bool check_operator_argument(void *context, fxl_arg *arg) {
    return check_operator(context, arg->text);
}

static bool check_operators(fxl_findings *f) {
    fxl_map seen = {0};
    for (uint32_t index = 0; index < f->program->graphs.count; index++) {
        const fxl_nodes *nodes = &f->program->graphs.items[index].nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            const fxl_node *node = &nodes->items[i];
            if (node->op != FXL_OP_CALL_FUNCTION) continue;
            FXL_TRY(fxl_args_each(&node->args, FXL_ARG_OPERATOR, check_operator_argument, f));
            if (fxl_map_get(&seen, node->target->id) != FXL_NONE) continue;
            FXL_TRY(fxl_map_put(&f->job->task.scratch, &seen, node->target->id, 0) &&
                    check_operator(f, node->target));
        }
    }
    return true;
}

/* What the converter would have to mend is what PyTorch cannot parse. */
static bool check_stacks(fxl_findings *f, fxl_model *copy) {
    fxl_task *task = &f->job->task;
    fxl_program *mended = &copy->programs.items[f->program - f->job->model->programs.items];
    fxl_request request = task->request;
    task->request.notice = nullptr;
    bool succeeded = fxl_mend_stacks(task, copy, mended, FXL_CURRENT_RELEASE);
    task->request = request;
    for (uint32_t index = 0; succeeded && index < mended->graphs.count; index++) {
        const fxl_nodes *nodes = &f->program->graphs.items[index].nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            const fxl_metadata *was = &nodes->items[i].metadata,
                               *now = &mended->graphs.items[index].nodes.items[i].metadata;
            for (uint32_t j = 0; was->items != now->items && j < was->count && j < now->count; j++) {
                if (was->items[j].text == now->items[j].text) continue;
                FXL_TRY(fxl_problem(
                    f, "module path",
                    "PyTorch cannot parse the %s '%.300s', since a module path holds a separator; converting the file mends it",
                    fxl_name_chars(was->items[j].key), fxl_name_chars(was->items[j].text)));
            }
        }
    }
    return succeeded;
}

bool fxl_check_graphs(fxl_findings *f) {
    enum { CURRENT_MAJOR = 8 };
    const fxl_program *program = f->program;
    fxl_model *copy;
    FXL_TRY(check_operators(f));
    if (program->form != FXL_FORM_EXPORT) return true;
    if (program->schema_major < CURRENT_MAJOR)
        FXL_TRY(fxl_note(f, "schema",
                         "PyTorch 2.6 and later refuse schema %lld; converting the file upgrades it",
                         (long long)program->schema_major));
    for (uint32_t i = 0; i < program->namedtuples.count; i++)
        FXL_TRY(fxl_note(f, "pytree", "the type %.200s must be registered with pytree before loading",
                         fxl_name_chars(program->namedtuples.items[i].type)));
    FXL_TRY(check_signature(f) && check_ranges(f) && (copy = fxl_model_derive(f->job->model)));
    bool succeeded = check_stacks(f, copy);
    fxl_model_free(copy);
    return succeeded;
}
