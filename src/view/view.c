/* Opening a view, naming its items, and following the flow from some of them. */
#include "view/view.h"

static void print_node_name(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    const fxl_graph *graph = fxl_item_graph(outline, item);
    if (item->graph) {
        fxl_out_name(out, graph->name);
        fxl_out_char(out, '/');
    }
    fxl_out_text(out, fxl_node_label(graph, fxl_item_node(outline, item)));
}

static void print_key(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    if (!fxl_item_is_group(item)) {
        print_node_name(out, outline, item);
    } else if (item->kind == FXL_ITEM_SUBGRAPH) {
        fxl_out_name(out, fxl_item_graph(outline, item)->name);
    } else if (item->kind == FXL_ITEM_MODULE) {
        fxl_out_text(out, fxl_item_module(outline, item)->path);
        if (!fxl_item_module(outline, item)->call) return;
        fxl_out_char(out, '@');
        fxl_out_int(out, fxl_item_module(outline, item)->call);
    } else if (item->kind == FXL_ITEM_RUN) {
        print_key(out, outline, fxl_item_at(outline, item->children.items[0]));
        fxl_out_char(out, '*');
        fxl_out_int(out, fxl_item_repeats(outline, item));
    } else {
        print_node_name(out, outline, fxl_item_at(outline, outline->order.items[item->first]));
        fxl_out_chars(out, "..");
        print_node_name(out, outline, fxl_item_at(outline, outline->order.items[item->end - 1]));
    }
}

/* Groups are named first. Whatever finds its name taken adds `~2`, `~3` and so on. */
static bool name_items(fxl_view *view, fxl_name *keys, fxl_arena *scratch) {
    const fxl_outline *outline = &view->picture.outline;
    fxl_out out = fxl_out_to_memory(scratch);
    fxl_map uses = {0};
    for (uint32_t step = 0; step < outline->items.count; step++) {
        uint32_t item = (step + outline->node_count) % outline->items.count;
        print_key(&out, outline, fxl_item_at(outline, item));
        fxl_name plain = keys[item] = fxl_out_intern(&out, &view->key_pool);
        while (keys[item] && keys[item]->id < view->item_of_key.count) {
            uint32_t *count = fxl_map_at(scratch, &uses, plain->id);
            FXL_TRY(count);
            *count = *count == FXL_NONE ? 2 : *count + 1;
            fxl_out_name(&out, plain);
            fxl_out_char(&out, '~');
            fxl_out_int(&out, *count);
            keys[item] = fxl_out_intern(&out, &view->key_pool);
        }
        FXL_TRY(keys[item] && FXL_PUSH(&view->picture.arena, &view->item_of_key, item));
    }
    return true;
}

bool fxl_view_name_items(fxl_view *view) {
    if (view->keys) return true;
    fxl_arena scratch = {0};
    fxl_name *keys = FXL_NEW(&view->picture.arena, fxl_name, view->picture.outline.items.count);
    view->item_of_key.count = 0;
    if (keys && name_items(view, keys, &scratch)) view->keys = keys;
    fxl_arena_free(&scratch);
    return view->keys != nullptr;
}

uint32_t fxl_view_find_key(const fxl_view *view, fxl_text key) {
    const fxl_outline *outline = &view->picture.outline;
    if (!key.length) return FXL_NONE;
    fxl_name name = fxl_find_name(&view->key_pool, key);
    return name && view->item_of_key.items[name->id] != outline->node_count
               ? view->item_of_key.items[name->id]
               : FXL_NONE;
}

uint32_t fxl_view_holder(const fxl_view *view, uint32_t item) {
    const fxl_outline *outline = &view->picture.outline;
    if (fxl_item_at(outline, item)->parent != FXL_NONE) return item;
    if (fxl_item_at(outline, item)->kind != FXL_ITEM_WEIGHT) return FXL_NONE;
    uint32_t holder = FXL_NONE;
    FXL_EACH (user, outline->users, item) {
        if (fxl_item_at(outline, user)->parent == FXL_NONE) continue;
        if (!fxl_item_at(outline, user)->detail) return user;
        holder = user;
    }
    return holder;
}

bool fxl_view_spread(fxl_arena *scratch, fxl_view *view, const fxl_indices *items, int toward, uint8_t flag) {
    fxl_picture *picture = &view->picture;
    const fxl_outline *outline = &picture->outline;
    uint8_t *seen = FXL_NEW(scratch, uint8_t, outline->node_count);
    uint32_t *queue = FXL_NEW(scratch, uint32_t, outline->node_count);
    FXL_TRY(seen && queue);
    fxl_picture_clear(picture, flag);
    for (int way = FXL_UPSTREAM; way <= FXL_DOWNSTREAM; way++) {
        const fxl_lists *next = way == FXL_UPSTREAM ? &outline->sources : &outline->users;
        uint32_t count = 0;
        for (uint32_t i = 0; i < items->count; i++) {
            const fxl_item *item = fxl_item_at(outline, items->items[i]);
            bool is_group = fxl_item_is_group(item);
            for (uint32_t at = 0; at < (is_group ? item->end - item->first : 1); at++) {
                uint32_t node = is_group ? outline->order.items[item->first + at] : items->items[i];
                if (!(seen[node] & way)) queue[count++] = node;
                seen[node] |= way;
            }
        }
        for (uint32_t done = 0; done < count; done++) {
            uint32_t node = queue[done];
            const fxl_item *item = fxl_item_at(outline, node);
            fxl_picture_raise(picture, node, flag);
            if (item->kind == FXL_ITEM_WEIGHT && way == FXL_DOWNSTREAM && !(toward & way))
                FXL_EACH (user, outline->users, node) fxl_picture_raise(picture, user, flag);
            if (!(toward & way) || (item->detail && !picture->details)) continue;
            FXL_EACH (other, *next, node) {
                if (seen[other] & way ||
                    (way == FXL_UPSTREAM && fxl_item_at(outline, other)->kind == FXL_ITEM_WEIGHT))
                    continue;
                seen[other] |= way;
                queue[count++] = other;
            }
        }
    }
    return true;
}

bool fxl_view_isolate(fxl_arena *scratch, fxl_view *view, const fxl_indices *items, int toward) {
    fxl_picture *picture = &view->picture;
    FXL_TRY(fxl_view_spread(scratch, view, items, toward, FXL_FLAG_KEPT));
    picture->isolated = picture->flags[picture->outline.node_count] & FXL_FLAG_KEPT;
    picture->gathered = false;
    return true;
}

void fxl_view_reveal(fxl_view *view, uint32_t item) {
    fxl_picture *picture = &view->picture;
    if ((item = fxl_view_holder(view, item)) == FXL_NONE) return;
    picture->details |= fxl_item_at(&picture->outline, item)->detail;
    picture->isolated &= (picture->flags[item] & FXL_FLAG_KEPT) != 0;
    picture->gathered = false;
    while ((item = fxl_item_at(&picture->outline, item)->parent) != FXL_NONE)
        fxl_picture_set_open(picture, item, true);
}

static bool restore_state(fxl_task *task, fxl_view *view) {
    fxl_indices isolated = {0};
    for (size_t i = 0; i < task->request.option_count; i++) {
        const fxl_option *option = &task->request.options[i];
        if (!fxl_text_among(fxl_text_of(option->name), "toggled isolate")) continue;
        FXL_TRY(fxl_view_name_items(view));
        uint32_t item = fxl_view_find_key(view, fxl_text_of(option->value));
        if (item == FXL_NONE) continue;
        if (*option->name == 'i')
            FXL_TRY(FXL_PUSH(&task->scratch, &isolated, item));
        else if (item > view->picture.outline.node_count)
            view->picture.flags[item] |= FXL_FLAG_TOGGLED;
    }
    return !isolated.count || fxl_view_isolate(&task->scratch, view, &isolated, 0);
}

bool fxl_view_start(fxl_task *task, fxl_view *view, const fxl_model *model, uint32_t default_depth) {
    view->model = fxl_model_retain(model);
    const fxl_program *program = &view->merge.program;
    if (task->request.other) {
        FXL_TRY(fxl_merge_programs(task, model, task->request.other, &view->merge));
        default_depth = FXL_DEPTH_AUTO;
    } else {
        FXL_TRY(program = fxl_model_chosen_program(task, model));
    }
    FXL_TRY(fxl_picture_start(task, &view->picture, program, view->merge.options, default_depth));
#ifndef FXL_READ_ONLY
    FXL_TRY(fxl_view_colour(task, view, fxl_option_text(task, "colour")));
#endif
    return restore_state(task, view);
}

void fxl_view_end(fxl_view *view) {
    fxl_picture_free(&view->picture);
    fxl_arena_free(&view->key_pool.arena);
    fxl_merge_free(&view->merge);
    fxl_model_free(view->model);
}
