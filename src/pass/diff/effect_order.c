/* The same nodes with the same edges compute something else when a write, a draw or a side effect has moved.
 */
#include "pass/diff/steps.h"
#include "pass/precedence.h"

static bool note_swap(fxl_task *task, fxl_diff *diff, uint32_t graph, uint32_t earlier, uint32_t later) {
    const fxl_graph *after = &diff->sides[FXL_AFTER].program->graphs.items[graph];
    fxl_change *change;
    FXL_TRY(change = fxl_change_at(task, diff, (fxl_place){graph, earlier}));
    fxl_differences *list = &change->differences;
    if (list->count && strcmp(list->items[list->count - 1].what, "order") == 0) return true;
    fxl_text other = fxl_node_label(after, &after->nodes.items[later]);
    return FXL_PUSH(
        &task->scratch, list,
        (fxl_difference){"order", other, {FXL_TEXT("runs after it"), FXL_TEXT("runs before it")}});
}

static bool check_graph(fxl_task *task, fxl_diff *diff, int s, uint32_t index, const fxl_lists *waits) {
    const fxl_diff_graph *graph = &diff->sides[s].graphs[index];
    for (uint32_t i = 0; i < diff->sides[s].program->graphs.items[index].nodes.count; i++) {
        for (uint32_t at = waits->starts[i]; at < waits->starts[i + 1]; at++) {
            uint32_t awaited = waits->items[at], first = graph->partners[awaited],
                     second = graph->partners[i];
            if (first == FXL_NONE || first < second) continue;
            FXL_TRY(s == FXL_AFTER ? note_swap(task, diff, index, awaited, i)
                                   : note_swap(task, diff, graph->partner, second, first));
        }
    }
    return true;
}

bool fxl_compare_effect_order(fxl_task *task, fxl_diff *diff) {
    for (int s = 0; s < 2; s++) {
        const fxl_program *program = diff->sides[s].program;
        fxl_effects *effects;
        FXL_TRY(effects = FXL_NEW(&task->scratch, fxl_effects, program->graphs.count));
        for (uint32_t i = program->graphs.count; i-- > 0;) {
            const fxl_graph *graph = &program->graphs.items[i];
            fxl_precedence precedence;
            FXL_TRY(fxl_find_effects(&task->scratch, program, i, effects));
            bool is_pure = !effects[i].of_graph && !effects[i].written.starts[graph->nodes.count];
            if (is_pure || diff->sides[s].graphs[i].partner == FXL_NONE) continue;
            FXL_TRY(fxl_find_precedence(&task->scratch, graph, &effects[i], &precedence));
            FXL_TRY(check_graph(task, diff, s, i, &precedence.state));
        }
    }
    return true;
}
