/* torch.export.unflatten takes each unbroken run of a module's nodes for one call, and expects the calls of a
 * module in the order of their numbers. Nodes are taken in the given order as far as that allows. */
#include "base/heap.h"
#include "pass/canonical/steps.h"

/* A module call that has nodes in this graph. */
typedef struct group {
    uint32_t module;
    uint32_t waits; /* For nodes outside it. */
    uint32_t next;  /* Its members before this one are taken. */
    fxl_heap ready; /* Its own nodes, and the groups directly in it as `count + index`. */
} group;

typedef struct grouper {
    const fxl_ordering *o;
    const fxl_module_tree *tree;
    uint32_t count;
    const uint32_t *given;
    FXL_VEC(group) groups;
    fxl_lists paths;   /* For each place in the given order, the groups around its node, innermost first. */
    fxl_lists members; /* The places of each group's nodes. */
    fxl_lists later;   /* For each place, that of the next call of a module that starts here. */
    uint32_t *places, *waits;
} grouper;

/* PyTorch's passes give the nodes that they add a stack of one made-up module. */
static bool is_stackless(const fxl_node *node) {
    fxl_text stack = fxl_name_text(fxl_metadata_get(&node->metadata, "nn_module_stack"));
    return stack.length == 0 || fxl_text_starts_with(stack, "_empty_nn_module_stack");
}

/* The tree places a node without a stack by its neighbours in the file. Here it joins its last producer. */
static uint32_t module_at(const grouper *g, const uint32_t *module_of, uint32_t node, fxl_indices *modules) {
    const fxl_lists *data = &g->o->precedence.data;
    if (!fxl_node_is_call(&g->o->graph->nodes.items[node])) return 0;
    if (!is_stackless(&g->o->graph->nodes.items[node])) return module_of[node];
    uint32_t last = 0;
    for (uint32_t at = data->starts[node]; at < data->starts[node + 1]; at++) {
        if (g->places[data->items[at]] >= last) last = g->places[data->items[at]] + 1;
    }
    return last ? modules->items[last - 1] : 0;
}

static bool find_groups(grouper *g, const uint32_t *module_of) {
    fxl_arena *arena = g->o->arena;
    fxl_map known = {0};
    fxl_indices modules = {0}, paths = {0};
    FXL_TRY(FXL_RESERVE(arena, &modules, g->count) &&
            (g->paths.starts = FXL_NEW(arena, uint32_t, g->count + 1)));
    for (uint32_t place = 0; place < g->count; place++) {
        uint32_t module = modules.items[place] = module_at(g, module_of, g->given[place], &modules), *index;
        for (; module != FXL_NONE; module = g->tree->modules.items[module].parent) {
            FXL_TRY(index = fxl_map_at(arena, &known, module));
            if (*index == FXL_NONE) {
                *index = g->groups.count;
                FXL_TRY(FXL_PUSH(arena, &g->groups, (group){module}));
            }
            FXL_TRY(FXL_PUSH(arena, &paths, *index));
        }
        g->paths.starts[place + 1] = paths.count;
    }
    g->paths.items = paths.items;
    return fxl_lists_invert(arena, &g->paths, g->count, g->groups.count, &g->members);
}

static uint32_t first_place(const grouper *g, uint32_t index) {
    return g->members.items[g->members.starts[index]];
}

static const fxl_module *module_of_group(const grouper *g, uint32_t index) {
    return &g->tree->modules.items[g->groups.items[index].module];
}

static int order_calls(const void *left, const void *right, const void *context) {
    const fxl_module *a = module_of_group(context, *(const uint32_t *)left),
                     *b = module_of_group(context, *(const uint32_t *)right);
    int order = fxl_text_compare(a->path, b->path);
    return order ? order : FXL_ORDER(a->call, b->call);
}

static bool find_later_calls(grouper *g) {
    fxl_arena *arena = g->o->arena;
    uint32_t count = g->groups.count, *sorted;
    fxl_lists earlier = {FXL_NEW(arena, uint32_t, count + 1), FXL_NEW(arena, uint32_t, count)};
    FXL_TRY(earlier.starts && earlier.items && (sorted = fxl_sets_new(arena, count)));
    bool has_repeats = false;
    for (uint32_t i = 0; i < count; i++) has_repeats |= module_of_group(g, i)->call > 0;
    FXL_TRY(!has_repeats || fxl_sort(arena, sorted, count, sizeof *sorted, order_calls, g));
    for (uint32_t i = 1, end = 0; has_repeats && i < count; earlier.starts[++i] = end) {
        const fxl_module *before = module_of_group(g, sorted[i - 1]), *call = module_of_group(g, sorted[i]);
        if (before->call < call->call && fxl_text_equal(before->path, call->path))
            earlier.items[end++] = first_place(g, sorted[i - 1]);
    }
    FXL_TRY(fxl_lists_invert(arena, &earlier, count, g->count, &g->later));
    for (uint32_t at = 0; at < g->later.starts[g->count]; at++)
        g->later.items[at] = first_place(g, sorted[g->later.items[at]]);
    return true;
}

static bool offer(grouper *g, uint32_t holder, uint32_t item) {
    uint32_t place = item < g->count ? item : first_place(g, item - g->count);
    return fxl_heap_push(g->o->arena, &g->groups.items[holder].ready, place, item, nullptr, nullptr);
}

/* Counts a wait in each group that holds `to` but not `from`, or takes it back. */
static bool cross(grouper *g, uint32_t from, uint32_t to, bool is_done) {
    const uint32_t *starts = g->paths.starts, *paths = g->paths.items;
    uint32_t from_end = starts[from + 1], to_end = starts[to + 1];
    while (from_end > starts[from] && to_end > starts[to] && paths[from_end - 1] == paths[to_end - 1]) {
        from_end--;
        to_end--;
    }
    for (uint32_t at = starts[to]; at < to_end; at++) {
        uint32_t *waits = &g->groups.items[paths[at]].waits;
        if (!is_done) ++*waits;
        if (is_done && --*waits == 0) FXL_TRY(offer(g, paths[at + 1], g->count + paths[at]));
    }
    return true;
}

static bool cross_all(grouper *g, uint32_t place, bool is_done) {
    const fxl_lists *followers = &g->o->followers;
    uint32_t node = g->given[place];
    for (uint32_t at = followers->starts[node]; at < followers->starts[node + 1]; at++) {
        uint32_t follower = followers->items[at], to = g->places[follower];
        FXL_TRY(cross(g, place, to, is_done));
        if (is_done && --g->waits[follower] == 0 && to + 1 < g->count)
            FXL_TRY(offer(g, g->paths.items[g->paths.starts[to]], to));
    }
    for (uint32_t at = g->later.starts[place]; at < g->later.starts[place + 1]; at++)
        FXL_TRY(cross(g, place, g->later.items[at], is_done));
    return true;
}

static uint32_t parent_of(const grouper *g, uint32_t index) {
    uint32_t end = g->paths.starts[first_place(g, index) + 1];
    return g->paths.items[end - module_of_group(g, index)->depth];
}

static bool start(grouper *g) {
    FXL_TRY(g->waits = fxl_count_waits(g->o->arena, &g->o->followers, g->count));
    for (uint32_t place = 0; place < g->count; place++) {
        FXL_TRY(cross_all(g, place, false));
        if (!g->waits[g->given[place]] && place + 1 < g->count)
            FXL_TRY(offer(g, g->paths.items[g->paths.starts[place]], place));
    }
    for (uint32_t i = 0; i < g->groups.count; i++) {
        g->groups.items[i].next = g->members.starts[i];
        if (g->groups.items[i].module && !g->groups.items[i].waits)
            FXL_TRY(offer(g, parent_of(g, i), g->count + i));
    }
    return true;
}

/* Where to go from a group with nothing ready. If only its own modules hold it up, they are interleaved: its
 * first node that is left is ready, and that node's group is entered out of turn. */
static uint32_t move_on(grouper *g, uint32_t index, const bool *is_taken) {
    group *at = &g->groups.items[index];
    uint32_t end = g->members.starts[index + 1];
    while (at->next < end && is_taken[g->members.items[at->next]]) at->next++;
    if (at->waits || at->next == end) return parent_of(g, index);
    return g->paths.items[g->paths.starts[g->members.items[at->next]]];
}

bool fxl_group_by_module(const fxl_ordering *o, const fxl_module_tree *tree, const uint32_t *module_of,
                         uint32_t *order) {
    grouper g = {o, tree, o->precedence.count};
    bool *is_taken;
    if (tree->modules.count < 2) return true;
    FXL_TRY(g.given = fxl_arena_copy(o->arena, order, g.count, sizeof *order));
    FXL_TRY((g.places = FXL_NEW(o->arena, uint32_t, g.count)) &&
            (is_taken = FXL_NEW(o->arena, bool, g.count)));
    for (uint32_t place = 0; place < g.count; place++) g.places[order[place]] = place;
    FXL_TRY(find_groups(&g, module_of) && find_later_calls(&g) && start(&g));
    uint32_t current = g.paths.items[g.paths.starts[g.count] - 1];
    for (uint32_t taken = 0; taken + 1 < g.count;) {
        fxl_heap *ready = &g.groups.items[current].ready;
        uint32_t item = ready->count ? fxl_heap_pop(ready, nullptr, nullptr) : FXL_NONE;
        if (item >= g.count) {
            current = item == FXL_NONE ? move_on(&g, current, is_taken) : item - g.count;
            continue;
        }
        is_taken[item] = true;
        order[taken++] = g.given[item];
        FXL_TRY(cross_all(&g, item, true));
    }
    return true;
}
