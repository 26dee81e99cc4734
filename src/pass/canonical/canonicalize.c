/* The pass "canonicalize": order, then names, in the default form or in PyTorch's. */
#include "pass/canonical/steps.h"
#include "pass/forms.h"
#include "pass/pass.h"

/* For anything that starts with its name. */
static int order_by_name(const void *a, const void *b, const void *) {
    return fxl_name_compare(*(const fxl_name *)a, *(const fxl_name *)b);
}

/* Drops what records how the program was traced. Module stacks stay, since unflatten needs them. */
static bool drop_provenance(fxl_task *task, fxl_model *model, fxl_graph *graph) {
    static const char provenance[] =
        "stack_trace torch_fn from_node source_fn_stack seq_nr output_stack_traces";
    fxl_map verdicts = {0};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        fxl_metadata *metadata = &graph->nodes.items[i].metadata;
        uint32_t kept = 0, *is_dropped;
        FXL_TRY(FXL_UNSHARE(&model->arena, metadata));
        for (uint32_t j = 0; j < metadata->count; j++) {
            fxl_name key = metadata->items[j].key;
            FXL_TRY(is_dropped = fxl_map_at(&task->scratch, &verdicts, key->id));
            if (*is_dropped == FXL_NONE) *is_dropped = fxl_text_among(fxl_name_text(key), provenance);
            if (!*is_dropped) metadata->items[kept++] = metadata->items[j];
        }
        metadata->count = metadata->capacity = kept;
        FXL_TRY(kept < 2 || FXL_SORT(&task->scratch, metadata, order_by_name, nullptr));
    }
    return true;
}

static bool to_default_form(fxl_task *task, fxl_model *model, fxl_program *program) {
    for (uint32_t i = 0; i < program->graphs.count; i++)
        FXL_TRY(drop_provenance(task, model, &program->graphs.items[i]));
    FXL_TRY(fxl_canonical_order(task, model, program, true));
    /* What is carried over from a pickle names the symbols too, and cannot be rewritten. */
    return program->pickled || fxl_canonical_symbols(task, model, program);
}

static bool to_torch_form(fxl_task *task, fxl_model *model, fxl_program *program) {
    fxl_arena *scratch = &task->scratch;
    FXL_TRY(fxl_to_export_form(task, model, program, FXL_STRICT) &&
            fxl_sort_signature(scratch, program, true));
    for (uint32_t index = 0; index < program->graphs.count; index++) {
        fxl_graph *graph = &program->graphs.items[index];
        FXL_TRY(fxl_torch_order(scratch, model, graph));
        for (uint32_t i = 0; i < graph->nodes.count; i++) graph->nodes.items[i].metadata = (fxl_metadata){0};
    }
    program->metadata = (fxl_metadata){0};
    program->namedtuples.count = 0;
    program->in_torch_order = true;
    return fxl_sort_ranges(scratch, program) && FXL_SORT(scratch, &program->guards, order_by_name, nullptr) &&
           FXL_SORT(scratch, &program->module_calls, order_by_name, nullptr);
}

static bool canonicalize(fxl_task *task, fxl_model *model) {
    bool match_torch = fxl_option_flag(task, "matchTorch");
    FXL_TRY(fxl_model_chosen_program(task, model));
    for (uint32_t i = 0; i < model->programs.count; i++) {
        fxl_program *program = &model->programs.items[i];
        FXL_TRY((match_torch ? to_torch_form : to_default_form)(task, model, program));
        FXL_TRY(fxl_rename(task, model, program, match_torch));
        FXL_TRY(FXL_SORT(&task->scratch, &program->opsets, order_by_name, nullptr));
    }
    return true;
}

const fxl_pass fxl_canonicalize_pass = {"canonicalize", "matchTorch", canonicalize};
