/* Numbers to colour by: what each item costs, or the user's own. */
#include <math.h>

#include "pass/stats.h"
#include "view/numbers.h"
#include "view/view.h"

static const struct measure {
    const char *name, *title, *unit;
    size_t offset;
} measures[] = {
    {"flops", "FLOPs", "FLOP", offsetof(fxl_cost, flops)},
    {"parameters", "Parameters", "", offsetof(fxl_cost, parameters)},
    {"bytes", "Weight bytes", "B", offsetof(fxl_cost, weight_bytes)},
    {"operators", "Operators", "", offsetof(fxl_cost, operators)},
    {"activations", "Activation memory", "B", offsetof(fxl_cost, peak_bytes)},
};

/* A group without a number of its own gets the sum of those in it, or the largest. */
static void fill_groups(const fxl_outline *outline, double *numbers, uint32_t group, bool adds) {
    const fxl_indices *children = &fxl_item_at(outline, group)->children;
    double whole = NAN;
    for (uint32_t i = 0; i < children->count; i++) {
        fill_groups(outline, numbers, children->items[i], adds);
        double part = numbers[children->items[i]];
        whole = adds && !isnan(whole) && !isnan(part) ? whole + part : fmax(whole, part);
    }
    if (isnan(numbers[group])) numbers[group] = whole;
}

static bool count_costs(fxl_task *task, const fxl_view *view, const struct measure *measure,
                        double *numbers) {
    const fxl_outline *outline = &view->picture.outline;
    fxl_stats stats;
    FXL_TRY(fxl_program_stats(task, outline->program, nullptr, &stats));
    for (uint32_t i = 0; i < outline->node_count; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        double cost;
        memcpy(&cost, (const char *)&stats.of_node[item->graph][item->node] + measure->offset, sizeof cost);
        if (cost > 0 && item->kind == FXL_ITEM_OPERATOR) numbers[i] = cost;
    }
    fill_groups(outline, numbers, outline->node_count, measure->offset != offsetof(fxl_cost, peak_bytes));
    return true;
}

/* A module of one operator is drawn as that operator, which so answers to its path. */
static const double *number_of(const fxl_view *view, const fxl_named_numbers *given, uint32_t index) {
    const fxl_outline *outline = &view->picture.outline;
    const fxl_item *item = fxl_item_at(outline, index);
    const double *number = fxl_text_map_get(&given->by_name, fxl_name_text(view->keys[index]));
    if (!number && !fxl_item_is_group(item) && !item->graph)
        number = fxl_text_map_get(
            &given->by_name, fxl_node_label(fxl_item_graph(outline, item), fxl_item_node(outline, item)));
    bool is_module =
        item->kind == FXL_ITEM_MODULE ||
        (item->kind == FXL_ITEM_OPERATOR && item->module != fxl_item_at(outline, item->parent)->module);
    return number || !is_module ? number
                                : fxl_text_map_get(&given->by_name, fxl_item_module(outline, item)->path);
}

static bool take_numbers(fxl_task *task, fxl_view *view, fxl_named_numbers *given, fxl_heat *heat) {
    const fxl_outline *outline = &view->picture.outline;
    const char *data = fxl_option_text(task, "data");
    if (!fxl_read_named_numbers(task, data ? data : "", given))
        return fxl_fail_at(task, "the numbers to colour by");
    FXL_TRY(fxl_view_name_items(view));
    for (uint32_t i = 0; i < outline->items.count; i++) {
        const double *number =
            fxl_item_at(outline, i)->parent != FXL_NONE ? number_of(view, given, i) : nullptr;
        if (number) heat->numbers[i] = *number;
    }
    fill_groups(outline, heat->numbers, outline->node_count, false);
    if (isnan(heat->numbers[outline->node_count]))
        return fxl_fail(task, FXL_BAD_REQUEST,
                        "none of the %u names with a number is a node's name or a module's path",
                        given->by_name.count);
    fxl_name heading =
        fxl_intern(&view->picture.strings, given->heading.length ? given->heading : FXL_TEXT("Your numbers"));
    heat->title = fxl_name_chars(heading);
    return heading != nullptr;
}

static bool find_numbers(fxl_task *task, fxl_view *view, const char *by, fxl_heat *heat) {
    uint32_t count = view->picture.outline.items.count;
    if (view->picture.merged)
        return fxl_fail(task, FXL_BAD_REQUEST, "a comparison is coloured by its changes");
    FXL_TRY(heat->numbers = FXL_NEW(&task->scratch, double, count));
    for (uint32_t i = 0; i < count; i++) heat->numbers[i] = NAN;
    for (const struct measure *measure = measures; measure < measures + FXL_COUNT_OF(measures); measure++) {
        if (strcmp(by, measure->name) != 0) continue;
        heat->title = measure->title;
        heat->unit = measure->unit;
        return count_costs(task, view, measure, heat->numbers);
    }
    if (strcmp(by, "data") != 0)
        return fxl_fail(
            task, FXL_BAD_REQUEST,
            "a picture is coloured by family, flops, parameters, bytes, operators, activations or data, not by '%.80s'",
            by);
    fxl_named_numbers given = {0};
    bool taken = take_numbers(task, view, &given, heat);
    fxl_arena_free(&given.names.arena);
    return taken;
}

bool fxl_view_colour(fxl_task *task, fxl_view *view, const char *by) {
    fxl_picture *picture = &view->picture;
    fxl_heat heat = {.unit = ""};
    if (by && strcmp(by, "family") != 0) {
        size_t count = picture->outline.items.count;
        FXL_TRY(find_numbers(task, view, by, &heat) &&
                (view->numbers || (view->numbers = FXL_NEW(&picture->arena, double, count))));
        heat.numbers = memcpy(view->numbers, heat.numbers, count * sizeof(double));
    }
    picture->heat = heat;
    picture->gathered = false;
    fxl_picture_forget_cards(picture);
    return true;
}
