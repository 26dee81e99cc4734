#include "pass/comparable.h"

#include "ir/operators.h"
#include "ir/print.h"
#include "pass/upgrade.h"

const char *fxl_default_of(fxl_name target, fxl_name argument) {
    fxl_operator op;
    if (!target || !argument || !fxl_operator_find(target->text, target->length, &op)) return nullptr;
    int32_t index = fxl_operator_argument_index(&op, argument->text, argument->length);
    return index < 0 ? nullptr : fxl_operator_argument(&op, (uint32_t)index).default_text;
}

typedef struct dropper {
    fxl_arena *arena;
    const fxl_program *program;
    fxl_out printed;
    fxl_map places; /* From a target and an argument to a place in `defaults`. */
    FXL_VEC(const char *) defaults;
} dropper;

static bool is_default(dropper *d, const fxl_graph *graph, fxl_name target, const fxl_arg *arg,
                       bool *result) {
    uint32_t *place;
    *result = false;
    if (arg->kind == FXL_ARG_VALUE || !arg->name) return true;
    FXL_TRY(place = fxl_map_at(d->arena, &d->places, (uint64_t)target->id << 32 | arg->name->id));
    if (*place >= d->defaults.count) {
        *place = d->defaults.count;
        FXL_TRY(FXL_PUSH(d->arena, &d->defaults, fxl_default_of(target, arg->name)));
    }
    if (!d->defaults.items[*place]) return true;
    d->printed.length = 0;
    fxl_print_arg(&d->printed, d->program, graph, arg);
    *result = fxl_text_is(fxl_out_contents(&d->printed), d->defaults.items[*place]);
    return d->printed.status == FXL_OK;
}

bool fxl_make_comparable(fxl_task *task, fxl_model *model, fxl_program *program) {
    dropper d = {&task->scratch, program, fxl_out_to_memory(&task->scratch)};
    FXL_TRY(fxl_upgrade_program(task, model, program));
    for (uint32_t index = 0; index < program->graphs.count; index++) {
        const fxl_graph *graph = &program->graphs.items[index];
        for (uint32_t i = 0; i < graph->nodes.count; i++) {
            fxl_node *node = &graph->nodes.items[i];
            uint32_t kept = 0;
            if (node->op != FXL_OP_CALL_FUNCTION) continue;
            for (uint32_t j = 0; j < node->args.count; j++) {
                bool is_dropped;
                FXL_TRY(is_default(&d, graph, node->target, &node->args.items[j], &is_dropped));
                if (!is_dropped) node->args.items[kept++] = node->args.items[j];
            }
            node->args.count = node->args.capacity = kept;
        }
    }
    return true;
}
