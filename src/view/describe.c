/* Links to items, and what surrounds one. */
#include <math.h>

#include "view/view.h"

constexpr int MAX_NEIGHBOURS = 200;

static void write_link_members(fxl_json_writer *json, fxl_view *view, uint32_t index) {
    static const char kinds[][9] = {"operator", "input",   "output", "weight", "module",
                                    "subgraph", "section", "block",  "run"};

    const fxl_outline *outline = &view->picture.outline;
    const fxl_item *item = fxl_item_at(outline, index);
    fxl_out *printed = &view->picture.printed;
    fxl_json_int(fxl_json_key(json, "item"), index);
    fxl_json_name(fxl_json_key(json, "key"), view->keys[index]);
    fxl_json_chars(fxl_json_key(json, "kind"), kinds[item->kind]);
    if (fxl_item_is_group(item))
        fxl_print_item_title(printed, outline, index);
    else
        fxl_out_text(printed, fxl_item_name(outline, item));
    fxl_json_printed(fxl_json_key(json, "title"), printed);
    fxl_print_item_detail(printed, outline, index);
    fxl_json_printed(fxl_json_key(json, "detail"), printed);
    fxl_json_text(fxl_json_key(json, "path"), fxl_item_module(outline, item)->path);
    if (item->mark) fxl_json_chars(fxl_json_key(json, "change"), fxl_change_name(item->mark));
}

void fxl_view_write_links(fxl_json_writer *json, fxl_view *view, const uint32_t *items, uint32_t count) {
    fxl_json_open(json, '[');
    for (uint32_t i = 0; i < count; i++) {
        fxl_json_open(json, '{');
        write_link_members(json, view, items[i]);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
}

static void write_index(fxl_json_writer *json, const char *key, uint32_t index) {
    if (index == FXL_NONE)
        fxl_json_null(fxl_json_key(json, key));
    else
        fxl_json_int(fxl_json_key(json, key), index);
}

static uint32_t shown_item(const fxl_picture *picture, uint32_t item) {
    if (item == FXL_NONE || !fxl_picture_admits(picture, item)) return FXL_NONE;
    while (item != FXL_NONE && picture->box_of[item] == FXL_NONE)
        item = fxl_item_at(&picture->outline, item)->parent;
    return item == FXL_NONE ? FXL_NONE : picture->boxes.items[picture->box_of[item]].item;
}

/* A run within a run is only the rest of it. */
static bool list_groups(fxl_arena *scratch, const fxl_outline *outline, uint32_t item, fxl_indices *groups) {
    uint32_t group = item == FXL_NONE ? outline->node_count : fxl_item_at(outline, item)->parent;
    if (group == outline->node_count) return true;
    const fxl_item *inner = fxl_item_at(outline, group);
    bool is_rest = inner->kind == FXL_ITEM_RUN && fxl_item_at(outline, inner->parent)->kind == FXL_ITEM_RUN;
    return list_groups(scratch, outline, group, groups) && (is_rest || FXL_PUSH(scratch, groups, group));
}

/* The box of a shown item and those within it, which follow it. */
typedef struct box_range {
    uint32_t first, count;
} box_range;

static box_range boxes_of(const fxl_picture *picture, uint32_t shown) {
    if (shown == FXL_NONE) return (box_range){0};
    const fxl_box *boxes = picture->boxes.items;
    uint32_t first = picture->box_of[shown], end = first + 1;
    while (end < picture->hefts.count && boxes[end].depth > boxes[first].depth) end++;
    return (box_range){first, end - first};
}

static bool write_neighbours(fxl_arena *scratch, fxl_json_writer *json, fxl_view *view, box_range own,
                             bool producers) {
    const fxl_picture *picture = &view->picture;
    uint32_t found[MAX_NEIGHBOURS], count = 0;
    bool *listed = FXL_NEW(scratch, bool, picture->boxes.count);
    FXL_TRY(listed);
    for (uint32_t i = 0; i < picture->edges.count && count < MAX_NEIGHBOURS; i++) {
        const fxl_edge *edge = &picture->edges.items[i];
        uint32_t near = producers ? edge->to : edge->from, far = producers ? edge->from : edge->to;
        if (near - own.first >= own.count || far - own.first < own.count || listed[far]) continue;
        listed[far] = true;
        found[count++] = picture->boxes.items[far].item;
    }
    fxl_view_write_links(fxl_json_key(json, producers ? "producers" : "consumers"), view, found, count);
    return true;
}

static void write_group(fxl_json_writer *json, const fxl_picture *picture, uint32_t index) {
    const fxl_outline *outline = &picture->outline;
    const fxl_item *item = fxl_item_at(outline, index), *member = item;
    uint32_t families[FXL_FAMILY_COUNT] = {0}, hidden = 0;
    for (uint32_t at = item->first; at < item->end; at++) {
        const fxl_item *node = fxl_item_at(outline, outline->order.items[at]);
        if (node->kind != FXL_ITEM_OPERATOR) continue;
        families[node->family]++;
        hidden += node->detail;
    }
    while (member->kind == FXL_ITEM_RUN) member = fxl_item_at(outline, member->children.items[0]);
    fxl_json_open(json, '{');
    fxl_json_bool(fxl_json_key(json, "open"), fxl_picture_is_open(picture, index));
    fxl_json_text(fxl_json_key(json, "className"), member->kind == FXL_ITEM_MODULE
                                                       ? fxl_item_module(outline, member)->class_name
                                                       : FXL_TEXT(""));
    fxl_json_int(fxl_json_key(json, "operators"), item->operators + hidden);
    fxl_json_int(fxl_json_key(json, "hidden"), hidden);
    fxl_json_int(fxl_json_key(json, "repeats"), fxl_item_repeats(outline, item));
    fxl_json_open(fxl_json_key(json, "families"), '[');
    for (uint32_t family = 0; family < FXL_FAMILY_COUNT; family++) {
        if (!families[family]) continue;
        fxl_json_open(json, '{');
        fxl_json_chars(fxl_json_key(json, "label"), fxl_style_label(family));
        fxl_json_int(fxl_json_key(json, "count"), families[family]);
        fxl_json_close(json, '}');
    }
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
}

static const fxl_merged_node *merged_node(const fxl_view *view, uint32_t index) {
    const fxl_item *item = fxl_item_at(&view->picture.outline, index);
    return view->picture.merged && !fxl_item_is_group(item) ? &view->merge.nodes[item->graph][item->node]
                                                            : nullptr;
}

static void write_differences(fxl_json_writer *json, fxl_view *view, const fxl_differences *differences) {
    for (uint32_t i = 0; i < differences->count; i++) {
        fxl_print_difference(&view->picture.printed, &differences->items[i]);
        fxl_json_printed(json, &view->picture.printed);
    }
}

static void write_comparison(fxl_json_writer *json, fxl_view *view, uint32_t index) {
    const fxl_outline *outline = &view->picture.outline;
    const fxl_merged_node *node = merged_node(view, index);
    for (int side = 0; side < 2; side++) {
        fxl_json_key(json, side == FXL_BEFORE ? "before" : "after");
        if (!node || node->sides[side].node == FXL_NONE) {
            fxl_json_null(json);
            continue;
        }
        fxl_json_open(json, '{');
        write_index(json, "graph", node->sides[side].graph);
        write_index(json, "node", node->sides[side].node);
        fxl_json_close(json, '}');
    }
    fxl_json_open(fxl_json_key(json, "changes"), '[');
    if (node) {
        write_differences(json, view, &node->differences);
        FXL_EACH (source, outline->weights, index)
            write_differences(json, view, &merged_node(view, source)->differences);
    }
    fxl_json_close(json, ']');
}

bool fxl_view_describe(fxl_task *task, fxl_json_writer *json, fxl_view *view, uint32_t index) {
    fxl_picture *picture = &view->picture;
    FXL_TRY(fxl_picture_gather(picture));
    const fxl_item *item = fxl_item_at(&picture->outline, index);
    uint32_t holder = fxl_view_holder(view, index), shown = shown_item(picture, holder);
    bool is_group = fxl_item_is_group(item);
    fxl_json_open(json, '{');
    write_link_members(json, view, index);
    write_index(json, "shown", shown);
    fxl_indices crumbs = {0};
    FXL_TRY(list_groups(&task->scratch, &picture->outline, holder, &crumbs));
    fxl_view_write_links(fxl_json_key(json, "crumbs"), view, crumbs.items, crumbs.count);
    box_range own = boxes_of(picture, shown);
    FXL_TRY(write_neighbours(&task->scratch, json, view, own, true) &&
            write_neighbours(&task->scratch, json, view, own, false));
    write_index(json, "graph", is_group || picture->merged ? FXL_NONE : item->graph);
    write_index(json, "node", is_group || picture->merged ? FXL_NONE : item->node);
    write_comparison(json, view, index);
    if (is_group)
        write_group(fxl_json_key(json, "group"), picture, index);
    else
        fxl_json_null(fxl_json_key(json, "group"));
    if (picture->heat.numbers && !isnan(picture->heat.numbers[index])) {
        fxl_print_amount(&picture->printed, picture->heat.numbers[index], picture->heat.unit);
        fxl_json_printed(fxl_json_key(json, "number"), &picture->printed);
    } else {
        fxl_json_null(fxl_json_key(json, "number"));
    }
    fxl_json_close(json, '}');
    return true;
}
