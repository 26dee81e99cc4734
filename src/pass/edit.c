#include "pass/edit.h"

#include "ir/constants.h"
#include "ir/print.h"

static const char device_types[] = "cpu cuda mps xpu xla hpu mtia";
static const char usual_keys[] = "stack_trace nn_module_stack source_fn_stack torch_fn from_node custom";

/* Parts of the names of operators that tracing chooses on a GPU, and that have no kernel for the CPU. */
static const char *const gpu_only[] = {"cudnn",
                                       "miopen",
                                       "triton_kernel",
                                       "_efficient_attention",
                                       "_flash_attention.",
                                       "_flash_attention_forward"};

typedef struct mover {
    fxl_task *task;
    fxl_model *model;
    fxl_device device;
    fxl_map moved; /* From a shared description to its place in `tensors`. */
    FXL_VEC(const fxl_tensor_meta *) tensors;
    fxl_map targets;
} mover;

bool fxl_device_option(fxl_task *task, fxl_strings *strings, fxl_device *device) {
    const char *text = fxl_option_text(task, "device");
    *device = (fxl_device){0};
    if (!text) return true;
    FXL_TRY(fxl_device_of_text(strings, fxl_text_of(text), device));
    if (device->type && fxl_text_among(fxl_name_text(device->type), device_types)) return true;
    return fxl_fail(task, FXL_BAD_REQUEST, "'%.80s' is no device; they are %s, with an index as in cuda:1",
                    text, device_types);
}

static bool move_value(mover *move, fxl_value *value) {
    fxl_arena *arena = &move->model->arena;
    if (value->kind == FXL_VALUE_SEQUENCE) {
        fxl_value *elements = fxl_arena_copy(arena, value->elements, value->element_count, sizeof *elements);
        FXL_TRY(value->elements = elements);
        for (uint32_t i = 0; i < value->element_count; i++) FXL_TRY(move_value(move, &elements[i]));
    }
    if (value->kind != FXL_VALUE_TENSOR || !value->tensor->device.type) return true;
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(&move->task->scratch, &move->moved, (uintptr_t)value->tensor));
    if (*place == FXL_NONE) {
        fxl_tensor_meta *tensor;
        FXL_TRY(tensor = fxl_arena_copy(arena, value->tensor, 1, sizeof *tensor));
        tensor->device = move->device;
        *place = move->tensors.count;
        FXL_TRY(FXL_PUSH(&move->task->scratch, &move->tensors, tensor));
    }
    value->tensor = move->tensors.items[*place];
    return true;
}

static bool move_argument(void *context, fxl_arg *arg) {
    arg->device = ((const mover *)context)->device;
    return true;
}

static bool note_gpu_only(mover *move, fxl_name target) {
    if (!fxl_name_is(move->device.type, "cpu") || fxl_map_get(&move->targets, target->id) != FXL_NONE)
        return true;
    for (size_t i = 0; i < FXL_COUNT_OF(gpu_only); i++) {
        if (!fxl_text_contains(fxl_name_text(target), gpu_only[i])) continue;
        fxl_notice(move->task, "%.200s needs a GPU, so the program will load but not run on the CPU",
                   target->text);
        break;
    }
    return fxl_map_put(&move->task->scratch, &move->targets, target->id, 0);
}

static bool move_node(mover *move, fxl_node *node) {
    fxl_args_each(&node->args, FXL_ARG_DEVICE, move_argument, move);
    if (!fxl_node_is_call(node) || !node->target) return true;
    /* Autocast names its device by a string, and does nothing to tensors that are elsewhere. */
    fxl_text target = fxl_name_text(node->target);
    bool is_autocast =
        fxl_text_ends_with(target, "wrap_with_autocast") || fxl_text_ends_with(target, "_enter_autocast");
    for (uint32_t i = 0; i < node->args.count; i++) {
        fxl_arg *arg = &node->args.items[i];
        bool names_device = (is_autocast && i == 0) || fxl_name_is(arg->name, "device");
        if (arg->kind != FXL_ARG_STRING || !names_device) continue;
        fxl_device named;
        FXL_TRY(fxl_device_of_text(move->model->strings, fxl_name_text(arg->text), &named));
        if (!fxl_text_among(fxl_name_text(named.type), device_types)) continue;
        fxl_out spelled = fxl_out_to_memory(&move->task->scratch);
        fxl_print_device(&spelled, is_autocast ? (fxl_device){move->device.type, -1} : move->device);
        FXL_TRY(arg->text = fxl_out_intern(&spelled, move->model->strings));
    }
    return note_gpu_only(move, node->target);
}

bool fxl_move_to_device(fxl_task *task, fxl_model *model, fxl_program *program, fxl_device device) {
    mover move = {task, model, device};
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        const fxl_graph *graph = &program->graphs.items[g];
        for (uint32_t i = 0; i < graph->values.count; i++)
            FXL_TRY(move_value(&move, &graph->values.items[i]));
        for (uint32_t i = 0; i < graph->nodes.count; i++) FXL_TRY(move_node(&move, &graph->nodes.items[i]));
    }
    return true;
}

typedef struct dropped_key {
    fxl_name key;
    bool found;
} dropped_key;

typedef FXL_VEC(dropped_key) dropped_keys;

static bool list_keys(fxl_task *task, fxl_strings *strings, dropped_keys *keys) {
    const char *list;
    for (size_t i = 0; (list = fxl_option_at(task, "dropMeta", i)); i++) {
        for (size_t length; *(list += strspn(list, ", ")); list += length) {
            length = strcspn(list, ", ");
            fxl_name key = fxl_intern(strings, (fxl_text){list, length});
            FXL_TRY(key && FXL_PUSH(&task->scratch, keys, (dropped_key){key}));
        }
    }
    return true;
}

static bool drop_from(fxl_model *model, dropped_keys *keys, fxl_metadata *metadata) {
    uint32_t kept = 0;
    FXL_TRY(FXL_UNSHARE(&model->arena, metadata));
    for (uint32_t i = 0; i < metadata->count; i++) {
        bool is_dropped = false;
        for (uint32_t k = 0; k < keys->count; k++) {
            if (keys->items[k].key == metadata->items[i].key) keys->items[k].found = is_dropped = true;
        }
        if (!is_dropped) metadata->items[kept++] = metadata->items[i];
    }
    metadata->count = kept;
    return true;
}

bool fxl_drop_metadata(fxl_task *task, fxl_model *model) {
    dropped_keys keys = {0};
    FXL_TRY(list_keys(task, model->strings, &keys));
    for (uint32_t p = 0; keys.count && p < model->programs.count; p++) {
        fxl_program *program = &model->programs.items[p];
        FXL_TRY(drop_from(model, &keys, &program->metadata));
        for (uint32_t g = 0; g < program->graphs.count; g++) {
            const fxl_nodes *nodes = &program->graphs.items[g].nodes;
            for (uint32_t i = 0; i < nodes->count; i++)
                FXL_TRY(drop_from(model, &keys, &nodes->items[i].metadata));
        }
    }
    for (uint32_t k = 0; k < keys.count; k++) {
        fxl_name key = keys.items[k].key;
        if (keys.items[k].found || fxl_text_among(fxl_name_text(key), usual_keys)) continue;
        /* These describe a node's value, and the writers of pickles leave them out. */
        if (fxl_text_among(fxl_name_text(key), "val example_value tensor_meta")) continue;
        fxl_notice(task, "no node has the metadata '%.80s' to drop; the usual keys are %s", key->text,
                   usual_keys);
    }
    return true;
}
