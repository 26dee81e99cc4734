/* Judging the globals that a file's pickles import. */
#include "ir/targets.h"
#include "report/check/findings.h"

static bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/* What FX's own pickles import in any case. They can do harm too, but say nothing about this file. */
static bool is_usual_in_fx(fxl_text name) {
    static const char functions[] =
        "builtins.Ellipsis builtins.getattr builtins.bool builtins.dict builtins.float builtins.int builtins.list "
        "builtins.slice builtins.str builtins.tuple collections.defaultdict itertools.count logging.getLogger "
        "traceback.FrameSummary dill._dill._create_namedtuple dill._dill._eval_repr dill._dill._load_type "
        "_operator.getitem torch._C._VariableFunctionsClass torch._utils.torch.channels_last "
        "torch._utils.torch.contiguous_format torch.fx.graph_module.reduce_graph_module "
        "torch.fx.immutable_collections.immutable_dict torch.fx.immutable_collections.immutable_list "
        "torch.storage._load_from_bytes";
    static const char *const homes_of_classes[] = {"torch.fx.",
                                                   "torch.nn.modules.",
                                                   "torch._dynamo.source.",
                                                   "torch._guards.",
                                                   "torch._subclasses.meta_utils.",
                                                   "torch._functorch._aot_autograd.descriptors.",
                                                   "torch.utils._sympy.",
                                                   "torch.utils._ordered_set.",
                                                   "sympy.core.",
                                                   "sympy.logic.",
                                                   "torchgraph.pgraph.",
                                                   "entangle.pgraph."};
    size_t dot = name.length;
    while (dot && name.data[dot - 1] != '.') dot--;
    fxl_text home = fxl_text_slice(name, 0, dot), last = fxl_text_from(name, dot);
    if (fxl_text_among(name, functions) || fxl_text_among(home, "torch.nn.functional. torch._C._nn."))
        return true;
    if (fxl_text_is(home, "_operator.")) return fxl_python_operator_named(last) != nullptr;
    if (fxl_text_starts_with(last, "unpickle"))
        return fxl_text_starts_with(home, "torch.fx._graph_pickler._");
    bool is_class = last.length > 1 && is_capital(last.data[last.data[0] == '_']);
    for (size_t i = 0; is_class && i < FXL_COUNT_OF(homes_of_classes); i++) {
        if (fxl_text_starts_with(home, homes_of_classes[i])) return true;
    }
    return false;
}

static fxl_text place_of(fxl_text entry) { return entry.length ? entry : FXL_TEXT("the file"); }

bool fxl_check_imports(fxl_findings *f, const fxl_pickle_globals *globals) {
    const fxl_model *model = f->job->model;
    bool is_fx = model->programs.count && model->programs.items->form == FXL_FORM_FX;
    for (uint32_t i = 0; i < globals->list.count; i++) {
        const fxl_pickle_global *global = &globals->list.items[i];
        if (global->ordinary) continue;
        if ((is_fx && is_usual_in_fx(global->name)) ||
            fxl_text_is(global->name, "torch._export.serde.serialize._reconstruct_fake_tensor")) {
            FXL_TRY(fxl_note(
                f, "import",
                "PyTorch loads this kind of file with an unrestricted pickle, which can run any code"));
        } else {
            FXL_TRY(fxl_problem(f, "import", "%.*s imports %.*s, which is outside PyTorch's ordinary set",
                                FXL_QUOTE(place_of(global->entry)), FXL_QUOTE(global->name)));
        }
    }
    for (uint32_t i = 0; i < globals->gaps.count; i++) {
        const fxl_pickle_gap *gap = &globals->gaps.items[i];
        FXL_TRY(fxl_problem(f, "pickle", "%.*s cannot be followed to its end, and may import more: %.*s",
                            FXL_QUOTE(place_of(gap->entry)), FXL_QUOTE(gap->cause)));
    }
    return true;
}
