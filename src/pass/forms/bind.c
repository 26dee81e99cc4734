/* Arguments get the names of their parameters and the cases of the export schema, as PyTorch's serializer
 * gives them. */
#include "base/sort.h"
#include "ir/constants.h"
#include "ir/operators.h"
#include "ir/targets.h"
#include "pass/forms/to_export.h"

static fxl_arg_case case_of_value(const fxl_value *value) {
    static const uint8_t cases[] = {
        [FXL_VALUE_UNDESCRIBED] = FXL_AS_TENSOR,  [FXL_VALUE_TENSOR] = FXL_AS_TENSOR,
        [FXL_VALUE_SYM_INT] = FXL_AS_SYM_INT,     [FXL_VALUE_SYM_BOOL] = FXL_AS_SYM_BOOL,
        [FXL_VALUE_SYM_FLOAT] = FXL_AS_SYM_FLOAT, [FXL_VALUE_CUSTOM_OBJ] = FXL_AS_CUSTOM_OBJ,
        [FXL_VALUE_SEQUENCE] = FXL_AS_UNSPECIFIED};
    return cases[value->kind];
}

#define CASE_BIT(name) ((uint64_t)1 << (name))

/* The first row whose cases include those of all the items. */
static fxl_arg_case case_of_list(uint64_t item_cases) {
    static const struct {
        uint8_t list, item, other_item;
    } rows[] = {
        {FXL_AS_TENSORS, FXL_AS_TENSOR, FXL_AS_TENSOR},
        {FXL_AS_INTS, FXL_AS_INT, FXL_AS_INT},
        {FXL_AS_BOOLS, FXL_AS_BOOL, FXL_AS_BOOL},
        {FXL_AS_FLOATS, FXL_AS_FLOAT, FXL_AS_FLOAT},
        {FXL_AS_STRINGS, FXL_AS_STRING, FXL_AS_STRING},
        {FXL_AS_SYM_INTS, FXL_AS_SYM_INT, FXL_AS_INT},
        {FXL_AS_SYM_FLOATS, FXL_AS_SYM_FLOAT, FXL_AS_FLOAT},
        {FXL_AS_SYM_BOOLS, FXL_AS_SYM_BOOL, FXL_AS_BOOL},
        {FXL_AS_OPTIONAL_TENSORS, FXL_AS_TENSOR, FXL_AS_NONE},
        {FXL_AS_NESTED_TENSORS, FXL_AS_TENSORS, FXL_AS_TENSORS},
        {FXL_AS_INT_LISTS, FXL_AS_INTS, FXL_AS_INTS},
        {FXL_AS_FLOAT_LISTS, FXL_AS_FLOATS, FXL_AS_FLOATS},
    };
    for (size_t i = 0; i < FXL_COUNT_OF(rows); i++) {
        if (!(item_cases & ~(CASE_BIT(rows[i].item) | CASE_BIT(rows[i].other_item)))) return rows[i].list;
    }
    return FXL_AS_UNSPECIFIED;
}

/* The operands of a `cond` can mix tensors and sizes. PyTorch writes each as a tensor, and finds it by name.
 */
static bool list_as_tensors(fxl_arg *list) {
    fxl_args *items = &list->children;
    for (uint32_t i = 0; i < items->count; i++) FXL_TRY(items->items[i].kind <= FXL_ARG_VALUE);
    for (uint32_t i = 0; i < items->count; i++) {
        if (items->items[i].kind == FXL_ARG_VALUE) items->items[i].schema_case = FXL_AS_TENSOR;
    }
    list->schema_case = FXL_AS_OPTIONAL_TENSORS;
    return true;
}

bool fxl_choose_case(const fxl_graph *graph, fxl_arg *arg) {
    static const uint8_t cases[FXL_ARG_UNKNOWN_CASE + 1] = {
        [FXL_ARG_NONE] = FXL_AS_NONE,       [FXL_ARG_INT] = FXL_AS_INT,
        [FXL_ARG_BOOL] = FXL_AS_BOOL,       [FXL_ARG_DTYPE] = FXL_AS_SCALAR_TYPE,
        [FXL_ARG_LAYOUT] = FXL_AS_LAYOUT,   [FXL_ARG_MEMORY_FORMAT] = FXL_AS_MEMORY_FORMAT,
        [FXL_ARG_FLOAT] = FXL_AS_FLOAT,     [FXL_ARG_STRING] = FXL_AS_STRING,
        [FXL_ARG_DEVICE] = FXL_AS_DEVICE,   [FXL_ARG_OPERATOR] = FXL_AS_OPERATOR,
        [FXL_ARG_GRAPH] = FXL_AS_GRAPH,     [FXL_ARG_DICT] = FXL_AS_STRING_TO_ARGUMENT,
        [FXL_ARG_COMPLEX] = FXL_AS_COMPLEX,
    };
    if (arg->kind == FXL_ARG_TUPLE) arg->kind = FXL_ARG_LIST;
    arg->schema_case = cases[arg->kind];
    if (arg->kind == FXL_ARG_DTYPE && arg->integer >= FXL_DTYPE_FIRST_OUTSIDE_SCHEMA) return false;
    if (arg->kind == FXL_ARG_VALUE) {
        const fxl_value *value = &graph->values.items[arg->value];
        arg->schema_case = case_of_value(value);
        if (value->kind == FXL_VALUE_CUSTOM_OBJ) arg->class_fqn = value->custom_obj->class_fqn;
    } else if (arg->kind == FXL_ARG_LIST || arg->kind == FXL_ARG_DICT) {
        uint64_t item_cases = 0;
        for (uint32_t i = 0; i < arg->children.count; i++) {
            fxl_arg *item = &arg->children.items[i];
            item_cases |= CASE_BIT(fxl_choose_case(graph, item) ? item->schema_case : FXL_AS_UNSPECIFIED);
        }
        if (arg->kind == FXL_ARG_LIST) arg->schema_case = case_of_list(item_cases);
        if (item_cases & CASE_BIT(FXL_AS_UNSPECIFIED)) return false;
        if (arg->schema_case == FXL_AS_UNSPECIFIED) return list_as_tensors(arg);
    }
    return arg->schema_case != FXL_AS_UNSPECIFIED;
}

static uint8_t case_of_empty_list(fxl_param_type type) {
    if (type == FXL_PARAM_INT || type == FXL_PARAM_SYM_INT) return FXL_AS_INTS;
    if (type == FXL_PARAM_FLOAT) return FXL_AS_FLOATS;
    if (type == FXL_PARAM_BOOL) return FXL_AS_BOOLS;
    return type == FXL_PARAM_STRING ? FXL_AS_STRINGS : FXL_AS_TENSORS;
}

/* Entangle and `print(graph)` have a string where the parameter takes a dtype, a layout or a device. */
static bool convert_string(fxl_exporting *e, fxl_arg *arg, fxl_param_type type) {
    fxl_text text = fxl_name_text(arg->text);
    if (type == FXL_PARAM_DEVICE) {
        fxl_device device;
        FXL_TRY(fxl_device_of_text(e->model->strings, text, &device));
        if (device.type) arg->kind = FXL_ARG_DEVICE;
        if (device.type) arg->device = device;
    } else if (type == FXL_PARAM_SCALAR_TYPE || type == FXL_PARAM_LAYOUT || type == FXL_PARAM_MEMORY_FORMAT) {
        fxl_torch_constant(text, arg);
    }
    return true;
}

static int by_parameter(const void *a, const void *b, const void *op) {
    fxl_name first = ((const fxl_arg *)a)->name;
    fxl_name second = ((const fxl_arg *)b)->name;
    return FXL_ORDER(fxl_operator_argument_index(op, first->text, first->length),
                     fxl_operator_argument_index(op, second->text, second->length));
}

static int32_t parameter_of(const fxl_operator *op, const fxl_arg *arg, uint32_t position) {
    if (arg->passed == FXL_PASSED_BY_KEYWORD) {
        return fxl_operator_argument_index(op, fxl_name_chars(arg->name), fxl_name_text(arg->name).length);
    }
    return position < op->argument_count && !fxl_operator_argument(op, position).keyword_only
               ? (int32_t)position
               : -1;
}

static bool fits_schema(const fxl_operator *op, const fxl_args *args) {
    if (args->count > op->argument_count) return false;
    uint32_t missing = 0;
    for (uint32_t i = 0; i < op->argument_count; i++) missing += !fxl_operator_argument(op, i).default_text;
    for (uint32_t i = 0; i < args->count; i++) {
        int32_t index = parameter_of(op, &args->items[i], i);
        FXL_TRY(index >= 0);
        bool by_keyword = args->items[i].passed == FXL_PASSED_BY_KEYWORD;
        for (uint32_t j = 0; by_keyword && j < i; j++) FXL_TRY(parameter_of(op, &args->items[j], j) != index);
        missing -= !fxl_operator_argument(op, (uint32_t)index).default_text;
    }
    return missing == 0;
}

static bool bind_to_schema(fxl_exporting *e, const fxl_graph *graph, const fxl_operator *op, fxl_args *args) {
    bool sorted = true;
    int32_t previous = -1;
    for (uint32_t i = 0; i < args->count; i++) {
        fxl_arg *arg = &args->items[i];
        int32_t index = parameter_of(op, arg, i);
        fxl_param param = fxl_operator_argument(op, (uint32_t)index);
        sorted &= index > previous;
        previous = index;
        FXL_TRY(arg->name = fxl_intern(e->model->strings, fxl_text_of(param.name)));
        if (arg->kind == FXL_ARG_STRING) FXL_TRY(convert_string(e, arg, param.type));
        fxl_choose_case(graph, arg);
        if (arg->kind == FXL_ARG_LIST && !arg->children.count)
            arg->schema_case = case_of_empty_list(param.type);
    }
    return sorted || FXL_SORT(&e->task->scratch, args, by_parameter, op);
}

/* The names in the signatures of Python's own functions. */
static const char *symbolic_parameter(fxl_name target, uint32_t index) {
    static const char *const usual[] = {"a", "b", ""};
    static const char *const conditional[] = {"b", "t", "f"};
    if (index >= FXL_COUNT_OF(usual)) return "";
    if (fxl_name_is(target, "math.trunc")) return "x";
    return fxl_name_is(target, "torch.sym_ite") ? conditional[index] : usual[index];
}

static bool bind_without_schema(fxl_exporting *e, fxl_node *node, const char **fault) {
    bool symbolic = fxl_target_is_symbolic(node->target);
    fxl_text target = fxl_name_text(node->target);
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg *arg = &node->args.items[i];
        if (symbolic && arg->schema_case == FXL_AS_TENSOR)
            *fault = "it applies a Python operator to a tensor";
        if (arg->passed == FXL_PASSED_BY_KEYWORD) continue;
        const char *name = symbolic ? symbolic_parameter(node->target, i) : "";
        FXL_TRY(arg->name = fxl_intern(e->model->strings, fxl_text_of(name)));
    }
    if (symbolic || fxl_text_starts_with(target, "torch.ops.higher_order.")) return true;
    if (fxl_text_is(fxl_target_operator(node->target), "getitem")) {
        *fault = "it indexes something other than the results of an operator";
    } else {
        *fault = fxl_text_starts_with(target, "torch.ops.")
                     ? "the names of this operator's parameters are not known"
                     : "it is no ATen operator";
    }
    return true;
}

static bool respell_operator(void *e, fxl_arg *arg) {
    return (arg->text = fxl_export_spelling(e, arg->text));
}

bool fxl_bind_call(fxl_exporting *e, const fxl_graph *graph, fxl_node *node, const char **fault) {
    fxl_operator op;
    bool known = fxl_operator_find(node->target->text, node->target->length, &op);
    if (known && fits_schema(&op, &node->args)) return bind_to_schema(e, graph, &op, &node->args);
    FXL_TRY(fxl_args_each(&node->args, FXL_ARG_OPERATOR, respell_operator, e));
    for (uint32_t i = 0; i < node->args.count; i++) fxl_choose_case(graph, &node->args.items[i]);
    FXL_TRY(bind_without_schema(e, node, fault));
    if (known) *fault = "its arguments do not fit the operator's schema";
    return true;
}
