/* Targets as GraphPickler names them: it can find operators, and the functions of a few modules. */
#include "ir/targets.h"

#include "base/scan.h"
#include "ir/operators.h"
#include "pass/forms/namespace.h"
#include "write/pickle/pickling.h"

static void write_data(fxl_pickling *w, const char *class_name, fxl_text root, fxl_text name) {
    fxl_pickler_import(&w->p, FXL_STAND_INS, class_name);
    fxl_pickler_begin_attributes(&w->p);
    if (root.length) fxl_pickler_string(fxl_pickling_key(w, "root"), root);
    fxl_pickler_string(fxl_pickling_key(w, "name"), name);
    fxl_pickler_end_attributes(&w->p);
}

/* `name` is `aten.add.Tensor` or `aten.add`, and `full` has `torch.ops.` before it. */
static bool write_operator(fxl_pickling *w, fxl_text full, fxl_text name) {
    fxl_text space, rest;
    fxl_operator known;
    if (fxl_option_text(w->task, "allowOps") && !fxl_pickling_lists(w->task, "allowOps", full, true) &&
        !fxl_pickling_lists(w->task, "allowOps", name, true)) {
        return FXL_PICKLING_REFUSE(w, "%.*s is not among the allowed operators", FXL_QUOTE(full));
    }
    if (!fxl_text_split(name, ".", &space, &rest))
        return FXL_PICKLING_REFUSE(w, "%.*s is no operator", FXL_QUOTE(full));
    write_data(w, fxl_text_contains(rest, ".") ? "_OpOverloadPickleData" : "_OpOverloadPacketPickleData",
               FXL_TEXT(""), full);
    return fxl_text_among(space, "aten prims") || fxl_operator_find(name.data, name.length, &known) ||
           fxl_pickling_notice(w, "register the operator ", full, " before loading the dump");
}

static bool write_function(fxl_pickling *w, fxl_name target) {
    fxl_print_target(&w->text, target);
    fxl_text full = fxl_pickling_take_text(w), root, name;
    if (fxl_text_starts_with(full, "torch.ops.") && !fxl_text_starts_with(full, "torch.ops.higher_order."))
        return write_operator(w, full, fxl_text_from(full, strlen("torch.ops.")));
    if (fxl_text_starts_with(full, "<built-in function ") && fxl_text_ends_with(full, ">"))
        full = fxl_text_slice(full, strlen("<built-in function "), full.length - 1);
    if (fxl_is_builtin_function(full)) {
        root = FXL_TEXT("builtins"), name = full;
    } else if (!fxl_text_split(full, ".", &root, &name) ||
               !fxl_text_among(root, "_operator builtins math torch einops")) {
        return FXL_PICKLING_REFUSE(w,
                                   "GraphPickler cannot name %.*s: it knows operators, and the functions of "
                                   "torch, operator, math, builtins and einops",
                                   FXL_QUOTE(full));
    }
    write_data(w, "_OpFunctionPickleData", fxl_text_from(root, fxl_text_is(root, "_operator")), name);
    return true;
}

bool fxl_pickling_function(fxl_pickling *w, fxl_name target) {
    return fxl_pickling_recall(w, target) || (write_function(w, target) && fxl_pickling_remember(w, target));
}

/* FX puts an input's target into its code as it is. */
static fxl_text parameter_name(fxl_pickling *w, const fxl_node *node) {
    fxl_text target = fxl_name_text(node->target);
    size_t stars = fxl_text_starts_with(target, "**") ? 2 : fxl_text_starts_with(target, "*");
    bool fits = fxl_is_identifier(fxl_text_from(target, stars)) && !fxl_text_is(target, "self");
    return fits ? target : fxl_name_text(w->current.graph->values.items[node->outputs.items->value].name);
}

bool fxl_pickling_target(fxl_pickling *w, const fxl_node *node) {
    fxl_text text = node->op == FXL_OP_OUTPUT ? FXL_TEXT("output") : fxl_name_text(node->target);
    if (node->op == FXL_OP_CALL_FUNCTION) {
        fxl_pickled original = w->current.carries ? fxl_pickle_attribute(node->pickled, "target") : nullptr;
        bool is_compiled = fxl_pickle_is_call(original, FXL_GRAPH_PICKLER "_OpPrecompiledPickleData");
        return is_compiled ? fxl_pickler_copy(&w->p, original) : fxl_pickling_function(w, node->target);
    }
    if (node->op == FXL_OP_PLACEHOLDER) text = parameter_name(w, node);
    /* FX puts the other targets between quotes, and escapes nothing. */
    if (strcspn(text.data, "\"\\\n\r") != text.length)
        return FXL_PICKLING_REFUSE(w, "FX cannot make code of the name %.*s", FXL_QUOTE(text));
    write_data(w, "_OpStrPickleData", FXL_TEXT(""), text);
    return true;
}
