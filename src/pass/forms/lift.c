/* The tensors that a graph fetches from its module become inputs, as torch.export lifts them. */
#include "pass/forms/to_export.h"

/* Only the readers of files that hold the tensor say what it is. */
static fxl_spec_kind role_of(const fxl_node *node) {
    fxl_name role =
        node->op == FXL_OP_GET_ATTR ? fxl_metadata_get(&node->metadata, "attribute_kind") : nullptr;
    for (fxl_spec_kind kind = FXL_SPEC_PARAMETER; role && kind <= FXL_SPEC_TENSOR_CONSTANT; kind++) {
        if (fxl_name_is(role, fxl_spec_kind_name(kind))) return kind;
    }
    return FXL_SPEC_UNKNOWN_CASE;
}

static bool redirect(void *context, fxl_arg *arg) {
    uint32_t first = fxl_map_get(context, arg->value);
    if (first != FXL_NONE) arg->value = first;
    return true;
}

bool fxl_lift_attributes(fxl_exporting *e) {
    fxl_arena *arena = &e->model->arena, *scratch = &e->task->scratch;
    fxl_graph *root = e->program->graphs.items;
    fxl_nodes nodes = {0};
    fxl_map by_target = {0}, repeats = {0};
    if (!root->pickled) return true; /* Text may have kept the metadata, but not the data. */
    for (fxl_spec_kind kind = FXL_SPEC_PARAMETER; kind <= FXL_SPEC_TENSOR_CONSTANT; kind++) {
        for (uint32_t i = 0; i < root->nodes.count; i++) {
            fxl_node node = root->nodes.items[i];
            if (role_of(&node) != kind) continue;
            uint32_t value = node.outputs.items->value,
                     *first = fxl_map_at(scratch, &by_target, node.target->id);
            FXL_TRY(first);
            if (*first != FXL_NONE) {
                root->values.items[value].kind = FXL_VALUE_UNDESCRIBED;
                FXL_TRY(fxl_map_put(scratch, &repeats, value, *first));
                continue;
            }
            *first = value;
            fxl_spec spec = {kind, kind == FXL_SPEC_BUFFER, node.target};
            node.op = FXL_OP_PLACEHOLDER;
            FXL_TRY(FXL_PUSH(arena, &nodes, node) && FXL_PUSH(arena, &e->program->input_specs, spec));
        }
    }
    if (!nodes.count) return true;
    for (uint32_t i = 0; i < root->nodes.count; i++) {
        fxl_node *node = &root->nodes.items[i];
        fxl_args_each(&node->args, FXL_ARG_VALUE, redirect, &repeats);
        FXL_TRY(role_of(node) || FXL_PUSH(arena, &nodes, *node));
    }
    root->nodes = nodes;
    return true;
}
