/* Views: the table of commands. */
#include "view/view.h"

#include <stdlib.h>

typedef struct call {
    fxl_task *task;
    fxl_view *view;
    fxl_picture *picture;
    fxl_json_writer *json;
    fxl_indices items; /* The option `item`. */
} call;

static bool read_items(call *with) {
    const fxl_outline *outline = &with->picture->outline;
    for (size_t i = 0; i < with->task->request.option_count; i++) {
        const fxl_option *option = &with->task->request.options[i];
        int64_t item;
        if (strcmp(option->name, "item") != 0) continue;
        if (!fxl_text_to_int(fxl_text_of(option->value), &item) || item < 0 || item >= outline->items.count ||
            item == outline->node_count)
            return fxl_fail(with->task, FXL_BAD_REQUEST, "there is no item '%.80s'", option->value);
        FXL_TRY(FXL_PUSH(&with->task->scratch, &with->items, (uint32_t)item));
    }
    return true;
}

static bool read_toward(fxl_task *task, int *toward) {
    static const char ways[][11] = {"upstream", "downstream", "both"};
    const char *text = fxl_option_text(task, "toward");
    if (!text) return true;
    for (*toward = 1; *toward <= 3; ++*toward)
        if (!strcmp(text, ways[*toward - 1])) return true;
    return fxl_fail(task, FXL_BAD_REQUEST, "toward must be 'upstream', 'downstream' or 'both', not '%.80s'",
                    text);
}

static void set_open_within(fxl_picture *picture, uint32_t group, bool open) {
    const fxl_indices *children = &fxl_item_at(&picture->outline, group)->children;
    fxl_picture_set_open(picture, group, open);
    for (uint32_t i = 0; i < children->count; i++) set_open_within(picture, children->items[i], open);
}

static bool toggle(call *with) {
    for (uint32_t i = 0; i < with->items.count; i++) {
        uint32_t item = with->items.items[i];
        bool open = !fxl_picture_is_open(with->picture, item);
        if (fxl_option_flag(with->task, "deep"))
            set_open_within(with->picture, item, open);
        else
            fxl_picture_set_open(with->picture, item, open);
    }
    return true;
}

static bool set(call *with) { return fxl_picture_configure(with->task, with->picture); }

static bool reveal(call *with) {
    for (uint32_t i = 0; i < with->items.count; i++) fxl_view_reveal(with->view, with->items.items[i]);
    return true;
}

static bool find_hits(call *with, fxl_indices *hits) {
    const char *query = fxl_option_text(with->task, "query");
    return !query || fxl_view_search(with->task, with->view, fxl_text_of(query), hits);
}

static bool highlight(call *with) {
    fxl_indices hits = {0};
    FXL_TRY(find_hits(with, &hits));
    fxl_picture_clear(with->picture, FXL_FLAG_HIT | FXL_FLAG_HOLDS_HIT);
    for (uint32_t i = 0; i < hits.count; i++) {
        with->picture->flags[hits.items[i]] |= FXL_FLAG_HIT;
        fxl_picture_raise(with->picture, hits.items[i], FXL_FLAG_HOLDS_HIT);
    }
    return true;
}

static bool trace(call *with) {
    int toward = FXL_UPSTREAM | FXL_DOWNSTREAM;
    FXL_TRY(read_toward(with->task, &toward));
    FXL_TRY(fxl_view_spread(&with->task->scratch, with->view, &with->items, toward, FXL_FLAG_TRACED));
    with->picture->traced = with->items.count > 0;
    return true;
}

static bool isolate(call *with) {
    int toward = 0;
    return read_toward(with->task, &toward) &&
           fxl_view_isolate(&with->task->scratch, with->view, &with->items, toward);
}

static bool palette(call *with) {
    fxl_write_palette(with->json);
    return true;
}

static bool find_merged_node(call *with, uint32_t *found) {
    const fxl_outline *outline = &with->picture->outline;
    const char *side = fxl_option_text(with->task, "side");
    int64_t graph = 0, node = 0;
    FXL_TRY(fxl_option_int(with->task, "graph", 0, INT32_MAX, &graph) &&
            fxl_option_int(with->task, "node", 0, INT32_MAX, &node));
    for (uint32_t i = 0; i < outline->node_count; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        fxl_place place =
            with->view->merge.nodes[item->graph][item->node].sides[!side || strcmp(side, "before") != 0];
        if (place.graph == graph && place.node == node) *found = i;
    }
    return true;
}

static bool find_node(call *with, uint32_t *item) {
    if (with->picture->merged) return find_merged_node(with, item);
    const fxl_outline *outline = &with->picture->outline;
    int64_t graph = 0, node = 0;
    FXL_TRY(fxl_option_int(with->task, "graph", 0, outline->program->graphs.count - 1, &graph));
    FXL_TRY(
        fxl_option_int(with->task, "node", 0, outline->program->graphs.items[graph].nodes.count - 1, &node));
    *item = outline->graph_starts[graph] + (uint32_t)node;
    return true;
}

static bool describe(call *with) {
    const char *key = fxl_option_text(with->task, "key");
    uint32_t item = FXL_NONE;
    FXL_TRY(fxl_view_name_items(with->view));
    if (with->items.count)
        item = with->items.items[0];
    else if (key)
        item = fxl_view_find_key(with->view, fxl_text_of(key));
    else if (fxl_option_text(with->task, "node"))
        FXL_TRY(find_node(with, &item));
    if (item != FXL_NONE) return fxl_view_describe(with->task, with->json, with->view, item);
    fxl_json_null(with->json);
    return true;
}

static bool search(call *with) {
    fxl_indices hits = {0};
    int64_t limit = 100;
    FXL_TRY(fxl_option_int(with->task, "limit", 0, UINT32_MAX, &limit) && find_hits(with, &hits) &&
            fxl_view_name_items(with->view));
    fxl_json_open(with->json, '{');
    fxl_json_int(fxl_json_key(with->json, "total"), hits.count);
    fxl_view_write_links(fxl_json_key(with->json, "hits"), with->view, hits.items,
                         hits.count < limit ? hits.count : (uint32_t)limit);
    fxl_json_close(with->json, '}');
    return true;
}

/* A group that was added or removed whole is one change. */
static bool find_changes(call *with, uint32_t group, fxl_indices *found) {
    const fxl_indices *children = &fxl_item_at(&with->picture->outline, group)->children;
    for (uint32_t i = 0; i < children->count; i++) {
        const fxl_item *item = fxl_item_at(&with->picture->outline, children->items[i]);
        if (fxl_item_is_group(item) && item->mark == FXL_CHANGED)
            FXL_TRY(find_changes(with, children->items[i], found));
        else if (item->mark)
            FXL_TRY(FXL_PUSH(&with->task->scratch, found, children->items[i]));
    }
    return true;
}

static bool changes(call *with) {
    fxl_indices found = {0};
    FXL_TRY(fxl_view_name_items(with->view) && find_changes(with, with->picture->outline.node_count, &found));
    fxl_view_write_links(with->json, with->view, found.items, found.count);
    return true;
}

#ifndef FXL_READ_ONLY
static bool colour(call *with) {
    return fxl_view_colour(with->task, with->view, fxl_option_text(with->task, "by"));
}
#endif

static const struct command {
    const char *name, *options;
    bool (*run)(call *with);
    bool answers_with_scene;
} commands[] = {
    {"scene", "", nullptr, true},
    {"toggle", "item deep", toggle, true},
    {"set", "depth direction details", set, true},
    {"reveal", "item", reveal, true},
    {"highlight", "query flagsOnly", highlight, true},
    {"trace", "item toward flagsOnly", trace, true},
    {"isolate", "item toward", isolate, true},
#ifndef FXL_READ_ONLY
    {"colour", "by data dim", colour, true},
#endif
    {"changes", "", changes},
    {"palette", "", palette},
    {"describe", "item key graph node side", describe},
    {"search", "query limit", search},
};

static bool run_command(fxl_task *task, fxl_view *view, const char *name, fxl_out *out) {
    for (const struct command *command = commands; command < commands + FXL_COUNT_OF(commands); command++) {
        if (strcmp(command->name, name) != 0) continue;
        call with = {task, view, &view->picture, &(fxl_json_writer){out, false}};
        view->picture.printed.status = FXL_OK;
        FXL_TRY(fxl_options_within(task, name, command->options, nullptr) && read_items(&with));
        FXL_TRY(!command->run || command->run(&with));
        return (!command->answers_with_scene || fxl_view_write_scene(task, view, out)) &&
               fxl_out_flush(task, out);
    }
    return fxl_fail(task, FXL_BAD_REQUEST, "a view has no command called '%.80s'", name);
}

fxl_status fxl_view_call(fxl_view *view, const char *command, const fxl_request *request,
                         const fxl_sink *sink, fxl_error *error) {
    fxl_task task = fxl_task_start(request, error);
    fxl_out out = fxl_out_to_sink(&task.scratch, *sink);
    return fxl_task_finish(&task, run_command(&task, view, command, &out));
}

fxl_status fxl_view_open(const fxl_model *model, const fxl_request *request, fxl_view **result,
                         fxl_error *error) {
    fxl_task task = fxl_task_start(request, error);
    fxl_view *view = calloc(1, sizeof *view);
    bool opened = view && fxl_options_within(&task, "a view", FXL_VIEW_OPTIONS, "program") &&
                  fxl_view_start(&task, view, model, FXL_DEPTH_AUTO);
    if (!opened) fxl_view_free(view);
    *result = opened ? view : nullptr;
    return fxl_task_finish(&task, opened);
}

void fxl_view_free(fxl_view *view) {
    if (view) fxl_view_end(view);
    free(view);
}
