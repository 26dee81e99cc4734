/* Puts nodes into their modules. A module stays whole unless that would make a cycle; then it comes in
 * pieces. */
#include "base/heap.h"
#include "layout/outline.h"

/* With more inputs than this, each is drawn where it is first used. */
constexpr int MAX_GATHERED_INPUTS = 12;
/* Modules within subgraphs within modules: this bounds every recursion over the tree. */
constexpr int MAX_LEVEL = 96;

/* The nodes of one submodule, or one node that is in none. */
typedef struct unit {
    uint32_t module; /* FXL_NONE for a lone node. */
    uint32_t next,
        last; /* Indices in the list, chained by `following`; `next` is the first that has no place yet. */
    uint32_t waiting; /* Uses of nodes of other units that have no place yet. */
} unit;

typedef struct nesting {
    fxl_arena *scratch;
    fxl_outline *outline;
    bool flat;
    uint32_t *unit_of_module; /* One more than the index; zero between uses. */
    uint32_t *index_in_list;  /* By node, likewise. */
} nesting;

typedef struct schedule {
    nesting *nest;
    const uint32_t *nodes;
    uint32_t count;
    FXL_VEC(unit) units;
    uint32_t *unit_of, *following, *waiting; /* By index in the list. */
    fxl_heap ready;                          /* The first nodes of units that wait for nothing. */
    fxl_indices placed;
} schedule;

static uint32_t submodule_holding(const fxl_module_tree *tree, uint32_t module, uint32_t outer) {
    while (module > outer && tree->modules.items[module].parent != outer)
        module = tree->modules.items[module].parent;
    return module > outer ? module : FXL_NONE;
}

static bool make_ready(schedule *plan, const unit *free_unit) {
    return fxl_heap_push(plan->nest->scratch, &plan->ready, 0, free_unit->next, nullptr, nullptr);
}

static bool form_units(schedule *plan, uint32_t outer) {
    nesting *nest = plan->nest;
    const fxl_outline *outline = nest->outline;
    for (uint32_t i = 0; i < plan->count; i++) {
        uint32_t module =
            submodule_holding(&outline->modules, fxl_item_at(outline, plan->nodes[i])->module, outer);
        if (module != FXL_NONE && nest->unit_of_module[module]) {
            unit *known = &plan->units.items[plan->unit_of[i] = nest->unit_of_module[module] - 1];
            known->last = plan->following[known->last] = i;
        } else {
            plan->unit_of[i] = plan->units.count;
            FXL_TRY(FXL_PUSH(nest->scratch, &plan->units, (unit){module, i, i, 0}));
            if (module != FXL_NONE) nest->unit_of_module[module] = plan->units.count;
        }
        plan->following[i] = FXL_NONE;
        nest->index_in_list[plan->nodes[i]] = i + 1;
        FXL_EACH (source, outline->sources, plan->nodes[i]) {
            uint32_t at = nest->index_in_list[source];
            plan->waiting[i] += at && plan->unit_of[at - 1] != plan->unit_of[i];
        }
        plan->units.items[plan->unit_of[i]].waiting += plan->waiting[i];
    }
    return true;
}

/* Places a unit's nodes for as long as they wait for nothing. */
static bool place_piece(schedule *plan, uint32_t index) {
    const nesting *nest = plan->nest;
    unit *piece = &plan->units.items[index];
    for (; piece->next != FXL_NONE && !plan->waiting[piece->next];
         piece->next = plan->following[piece->next]) {
        plan->placed.items[plan->placed.count++] = piece->next;
        FXL_EACH (user, nest->outline->users, plan->nodes[piece->next]) {
            uint32_t at = nest->index_in_list[user];
            if (!at-- || plan->unit_of[at] == index) continue;
            unit *other = &plan->units.items[plan->unit_of[at]];
            plan->waiting[at]--;
            if (!--other->waiting) FXL_TRY(make_ready(plan, other));
        }
    }
    return true;
}

static bool schedule_units(schedule *plan, uint32_t outer) {
    nesting *nest = plan->nest;
    uint32_t *memory = FXL_NEW(nest->scratch, uint32_t, (size_t)plan->count * 4);
    FXL_TRY(memory);
    plan->unit_of = memory;
    plan->following = memory + plan->count;
    plan->waiting = plan->following + plan->count;
    plan->placed.items = plan->waiting + plan->count;
    FXL_TRY(form_units(plan, outer));
    for (uint32_t u = 0; u < plan->units.count; u++) {
        const unit *each = &plan->units.items[u];
        if (each->module != FXL_NONE) nest->unit_of_module[each->module] = 0;
        if (!each->waiting) FXL_TRY(make_ready(plan, each));
    }
    /* When every unit waits, there is a cycle. The earliest node without a place can always start a piece. */
    for (uint32_t earliest = 0; plan->placed.count < plan->count;) {
        while (plan->units.items[plan->unit_of[earliest]].next != earliest) earliest++;
        uint32_t first = plan->ready.count ? fxl_heap_pop(&plan->ready, nullptr, nullptr) : earliest;
        FXL_TRY(place_piece(plan, plan->unit_of[first]));
    }
    for (uint32_t i = 0; i < plan->count; i++) nest->index_in_list[plan->nodes[i]] = 0;
    return true;
}

static bool nest_graph(nesting *nest, uint32_t graph, uint32_t module, uint32_t level, fxl_indices *children);

static bool add_child_group(nesting *nest, fxl_item group, fxl_indices *children) {
    uint32_t index;
    return fxl_outline_add_group(nest->outline, group, &index) &&
           FXL_PUSH(nest->outline->arena, children, index);
}

static bool add_node(nesting *nest, uint32_t node, uint32_t level, fxl_indices *children) {
    fxl_outline *outline = nest->outline;
    uint32_t module = fxl_item_at(outline, node)->module;
    if (outline->program->graphs.count > 1 && fxl_item_at(outline, node)->kind != FXL_ITEM_INPUT) {
        FXL_EACH (source, outline->sources, node) {
            const fxl_item *output = fxl_item_at(outline, source);
            if (output->kind != FXL_ITEM_OUTPUT) continue;
            fxl_item subgraph = {.kind = FXL_ITEM_SUBGRAPH, .module = module, .graph = output->graph};
            FXL_TRY(nest_graph(nest, subgraph.graph, module, level + 1, &subgraph.children));
            FXL_TRY(add_child_group(nest, subgraph, children));
        }
    }
    fxl_item *item = fxl_item_at(outline, node);
    item->first = outline->order.count;
    item->end = item->first + 1;
    return FXL_PUSH(outline->arena, &outline->order, node) && FXL_PUSH(outline->arena, children, node);
}

/* A module of one operator is drawn as that operator. */
static bool deserves_group(const fxl_outline *outline, const uint32_t *nodes, uint32_t count) {
    uint32_t operators = 0;
    for (uint32_t i = 0; i < count && operators < 2; i++) {
        const fxl_item *item = fxl_item_at(outline, nodes[i]);
        operators += item->operators + (item->family == FXL_FAMILY_CONTROL);
    }
    return operators >= 2;
}

static bool nest_nodes(nesting *nest, const uint32_t *nodes, uint32_t count, uint32_t module, uint32_t level,
                       fxl_indices *children) {
    const fxl_outline *outline = nest->outline;
    bool has_submodules = false;
    for (uint32_t i = 0; i < count && !nest->flat && level < MAX_LEVEL; i++)
        has_submodules |= fxl_item_at(outline, nodes[i])->module > module;
    if (!has_submodules || !deserves_group(outline, nodes, count)) {
        for (uint32_t i = 0; i < count; i++) FXL_TRY(add_node(nest, nodes[i], level, children));
        return true;
    }
    schedule plan = {.nest = nest, .nodes = nodes, .count = count};
    FXL_TRY(schedule_units(&plan, module));
    uint32_t *piece = plan.following;
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        uint32_t index = plan.unit_of[plan.placed.items[start]], inner = plan.units.items[index].module;
        for (; end < count && plan.unit_of[plan.placed.items[end]] == index; end++)
            piece[end - start] = nodes[plan.placed.items[end]];
        if (inner == FXL_NONE || !deserves_group(outline, piece, end - start)) {
            for (uint32_t i = 0; i < end - start; i++) FXL_TRY(add_node(nest, piece[i], level, children));
            continue;
        }
        fxl_item group = {
            .kind = FXL_ITEM_MODULE, .module = inner, .graph = fxl_item_at(outline, piece[0])->graph};
        FXL_TRY(nest_nodes(nest, piece, end - start, inner, level + 1, &group.children));
        FXL_TRY(add_child_group(nest, group, children));
    }
    return true;
}

static bool nest_graph(nesting *nest, uint32_t graph, uint32_t module, uint32_t level,
                       fxl_indices *children) {
    fxl_outline *outline = nest->outline;
    uint32_t start = outline->graph_starts[graph], inputs = 0;
    uint32_t output = start + outline->program->graphs.items[graph].nodes.count - 1;
    for (uint32_t i = start; i < output; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        inputs += item->kind == FXL_ITEM_INPUT && !item->detail;
        if (item->kind == FXL_ITEM_OPERATOR)
            module = fxl_module_common_ancestor(&outline->modules, module, item->module);
    }
    bool scatter = inputs > MAX_GATHERED_INPUTS;
    fxl_indices nodes = {0};
    FXL_TRY(FXL_RESERVE(nest->scratch, &nodes, output - start + 1));
    for (uint32_t i = start; i <= output; i++) {
        fxl_item *item = fxl_item_at(outline, i);
        if (item->kind == FXL_ITEM_WEIGHT) continue;
        if (item->kind != FXL_ITEM_OPERATOR) item->module = module;
        FXL_EACH (source, outline->sources, i) {
            fxl_item *input = fxl_item_at(outline, source);
            if (!scatter || input->kind != FXL_ITEM_INPUT ||
                outline->users.items[outline->users.starts[source]] != i)
                continue;
            input->module = item->module;
            nodes.items[nodes.count++] = source;
        }
        if (i != output && !(scatter && item->kind == FXL_ITEM_INPUT && fxl_list_length(&outline->users, i)))
            nodes.items[nodes.count++] = i;
    }
    return nest_nodes(nest, nodes.items, nodes.count, module, level, children) &&
           add_node(nest, output, level, children);
}

static bool is_within(const fxl_outline *outline, uint32_t node, fxl_text path) {
    const fxl_item *item = fxl_item_at(outline, node);
    return item->kind == FXL_ITEM_OPERATOR &&
           fxl_module_path_within(fxl_item_module(outline, item)->path, path);
}

/* Makes inputs of what the module reads, and gives the output node what it returns. */
static bool rewire_around(nesting *nest, fxl_text path, uint32_t output, fxl_indices *inputs) {
    fxl_outline *outline = nest->outline;
    fxl_indices sources = {0}, results = {0};
    uint32_t *starts = FXL_NEW(outline->arena, uint32_t, (size_t)outline->node_count + 1);
    FXL_TRY(starts);
    for (uint32_t i = 0, graph = fxl_item_at(outline, output)->graph; i < outline->node_count; i++) {
        fxl_item *item = fxl_item_at(outline, i);
        bool inside = item->graph != graph || is_within(outline, i, path), crosses = false;
        FXL_EACH (user, outline->users, i) {
            bool counts = !inside || !fxl_item_at(outline, user)->detail;
            crosses |= counts && item->graph == graph && is_within(outline, user, path) != inside;
        }
        if (inside)
            FXL_EACH (source, outline->sources, i) FXL_TRY(FXL_PUSH(outline->arena, &sources, source));
        if (crosses && inside && !item->detail) FXL_TRY(FXL_PUSH(nest->scratch, &results, i));
        if (crosses && !inside && item->kind != FXL_ITEM_WEIGHT) FXL_TRY(FXL_PUSH(nest->scratch, inputs, i));
        for (uint32_t r = 0; i == output && r < results.count; r++)
            FXL_TRY(FXL_PUSH(outline->arena, &sources, results.items[r]));
        starts[i + 1] = sources.count;
    }
    outline->sources = (fxl_lists){starts, sources.items};
    return fxl_outline_index_sources(nest->scratch, outline);
}

static bool nest_one_module(fxl_task *task, nesting *nest, const char *name, fxl_indices *children) {
    fxl_outline *outline = nest->outline;
    fxl_text path = fxl_text_of(name);
    fxl_indices nodes = {0}, inputs = {0};
    uint32_t module = FXL_NONE, graph = 0;
    for (uint32_t i = 0; i < outline->node_count; i++) {
        const fxl_item *item = fxl_item_at(outline, i);
        if (!is_within(outline, i, path) || (nodes.count && item->graph != graph)) continue;
        graph = item->graph;
        module =
            nodes.count ? fxl_module_common_ancestor(&outline->modules, module, item->module) : item->module;
        FXL_TRY(FXL_PUSH(nest->scratch, &nodes, i));
    }
    if (!nodes.count)
        return fxl_fail(task, FXL_BAD_REQUEST, "no node is in a module called '%.*s'", FXL_QUOTE(path));
    while (fxl_module_path_within(outline->modules.modules.items[module].path, path))
        module = outline->modules.modules.items[module].parent;
    uint32_t output = outline->graph_starts[graph] + outline->program->graphs.items[graph].nodes.count - 1;
    outline->confined = true;
    FXL_TRY(rewire_around(nest, path, output, &inputs));
    for (uint32_t i = 0; i < inputs.count; i++) {
        fxl_item *input = fxl_item_at(outline, inputs.items[i]);
        input->kind = FXL_ITEM_INPUT;
        input->family = FXL_FAMILY_INPUT;
        input->operators = 0;
        FXL_TRY(add_node(nest, inputs.items[i], 0, children));
    }
    return nest_nodes(nest, nodes.items, nodes.count, module, 0, children) &&
           add_node(nest, output, 0, children);
}

bool fxl_outline_nest(fxl_task *task, fxl_outline *outline, const fxl_outline_options *options) {
    nesting nest = {.scratch = &task->scratch, .outline = outline, .flat = options->flat};
    FXL_TRY(nest.unit_of_module = FXL_NEW(nest.scratch, uint32_t, outline->modules.modules.count));
    FXL_TRY(nest.index_in_list = FXL_NEW(nest.scratch, uint32_t, outline->node_count));
    FXL_TRY(FXL_RESERVE(outline->arena, &outline->order, outline->node_count));
    uint32_t root;
    FXL_TRY(fxl_outline_add_group(outline, (fxl_item){.kind = FXL_ITEM_MODULE}, &root));
    fxl_indices children = {0};
    if (options->module && *options->module)
        FXL_TRY(nest_one_module(task, &nest, options->module, &children));
    else
        FXL_TRY(nest_graph(&nest, 0, 0, 0, &children));
    fxl_item_at(outline, root)->children = children;
    fxl_outline_adopt(outline, root);
    return true;
}
