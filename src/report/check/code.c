/* Strings that PyTorch evaluates, or pastes into the code that it generates. */
#include "codec/python.h"
#include "pass/symbols.h"
#include "report/check/findings.h"

static bool is_plain_function(fxl_text name) {
    return fxl_text_among(
        name, "abs min max round int float bool len math.floor math.ceil math.trunc math.sqrt math.log2 "
              "math.isnan math.isinf torch.sym_max torch.sym_min torch.sym_float torch.sym_int "
              "torch.sym_not torch.sym_ite torch.sym_sum torch._sym_sqrt");
}

static bool is_rooted_in_inputs(const fxl_py *tree) {
    while (tree->kind == FXL_PY_ATTRIBUTE || tree->kind == FXL_PY_SUBSCRIPT) tree = tree->first;
    return tree->kind == FXL_PY_NAME && fxl_text_is(tree->text, "L");
}

/* Arithmetic on the sizes and fields of inputs, and nothing else. */
static bool is_plain(const fxl_py *tree) {
    const fxl_py *child = tree->first;
    if (tree->kind == FXL_PY_NAME) return fxl_text_among(tree->text, "L True False None inf nan");
    if (tree->kind == FXL_PY_ATTRIBUTE) {
        if (fxl_text_among(tree->source, "math.inf math.nan")) return true;
        FXL_TRY(is_rooted_in_inputs(tree) && !fxl_text_starts_with(tree->text, "__"));
    }
    if (tree->kind == FXL_PY_CALL) {
        bool measures = child->kind == FXL_PY_ATTRIBUTE &&
                        fxl_text_among(child->text, "size stride storage_offset dim numel item");
        FXL_TRY(measures ? is_plain(child) : is_plain_function(child->source));
        child = child->next;
    }
    /* A guard is quoted in its own error message. */
    if (tree->kind == FXL_PY_STRING)
        return tree->source.data[0] == '\'' && !memchr(tree->source.data, '"', tree->source.length);
    for (; child; child = child->next) FXL_TRY(is_plain(child));
    return true;
}

static bool check_guard(fxl_findings *f, fxl_text guard) {
    fxl_task *task = &f->job->task;
    fxl_py *tree;
    size_t end = 0;
    bool parsed = fxl_python_parse(task, &task->scratch, guard, &end, &tree);
    FXL_TRY(parsed || fxl_recover(task));
    return (parsed && end == guard.length && is_plain(tree)) ||
           fxl_problem(f, "code", "PyTorch would run this guard, which is no plain expression: %.*s",
                       FXL_QUOTE(guard));
}

static bool is_plain_formula(const fxl_expr *tree) {
    static const char classes[] =
        "Add Mul Pow Rational Max Min And Or Not Abs Equality Unequality LessThan StrictLessThan GreaterThan "
        "StrictGreaterThan floor ceiling Piecewise ExprCondPair ITE FloorDiv ModularIndexing Where PythonMod Mod "
        "CleanDiv CeilToInt FloorToInt CeilDiv LShift RShift PowByNatural FloatPow FloatTrueDiv IntTrueDiv TrueDiv "
        "IsNonOverlappingAndDenseIndicator TruncToFloat TruncToInt RoundToInt RoundDecimal ToFloat Identity";
    for (uint32_t i = 0; i < tree->count; i++) FXL_TRY(is_plain_formula(tree->operands[i]));
    fxl_text head = fxl_name_text(tree->name);
    return tree->kind != FXL_EXPR_CALL || fxl_text_among(head, classes) ||
           fxl_text_starts_with(head, "OpaqueUnaryFn_") || fxl_text_starts_with(head, "BitwiseFn_");
}

static bool check_formula(fxl_findings *f, const fxl_formula *formula) {
    return (formula->tree && is_plain_formula(formula->tree)) ||
           fxl_problem(f, "code",
                       "PyTorch would evaluate this symbolic size, which is no plain expression: %.300s",
                       fxl_name_chars(formula->source));
}

static bool check_name(fxl_findings *f, fxl_name name) {
    for (uint32_t i = 0; name && i < name->length; i++) {
        if (!fxl_is_word_byte(name->text[i]))
            return fxl_problem(f, "code",
                               "PyTorch would paste this name into code, and it is no identifier: %.300s",
                               name->text);
    }
    return true;
}

static bool check_names(fxl_findings *f) {
    const fxl_program *program = f->program;
    for (uint32_t index = 0; index < program->graphs.count; index++) {
        const fxl_graph *graph = &program->graphs.items[index];
        for (uint32_t i = 0; i < graph->values.count; i++)
            FXL_TRY(check_name(f, graph->values.items[i].name));
        for (uint32_t i = 0; i < graph->nodes.count; i++) {
            const fxl_args *args = &graph->nodes.items[i].args;
            for (uint32_t j = 0; j < args->count; j++)
                FXL_TRY(args->items[j].passed == FXL_PASSED_POSITIONALLY ||
                        check_name(f, args->items[j].name));
        }
    }
    for (uint32_t i = 0; i < program->input_specs.count; i++) {
        const fxl_spec *spec = &program->input_specs.items[i];
        FXL_TRY(spec->kind != FXL_SPEC_CONSTANT_INPUT || check_name(f, spec->target));
    }
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        const fxl_call_signature *call = program->module_calls.items[i].signature;
        for (uint32_t j = 0; call && call->forward_arg_names && j < call->forward_arg_names->count; j++)
            FXL_TRY(check_name(f, call->forward_arg_names->items[j]));
    }
    return true;
}

bool fxl_check_code(fxl_findings *f) {
    const fxl_program *program = f->program;
    fxl_symbolic_numbers numbers = {0};
    if (program->form != FXL_FORM_EXPORT) return true;
    FXL_TRY(fxl_list_symbolic_numbers(&f->job->task.scratch, program, &numbers));
    for (uint32_t i = 0; i < numbers.count; i++) FXL_TRY(check_formula(f, numbers.items[i]->formula));
    for (uint32_t i = 0; i < program->ranges.count; i++)
        FXL_TRY(check_formula(f, program->ranges.items[i].formula));
    for (uint32_t i = 0; i < program->guards.count; i++)
        FXL_TRY(check_guard(f, fxl_name_text(program->guards.items[i])));
    return check_names(f);
}
