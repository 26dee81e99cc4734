/* Shortens the lists of children: identical neighbours fold into runs, repeats in bare lists of operators
 * become blocks, and what is still long or cluttered is cut into sections. Each new group is a range, so no
 * cycle arises. */
#include "layout/outline.h"

constexpr int LONG_LIST = 150;
constexpr int SHORT_LIST = 24;
constexpr int MAX_SECTION = 48;
constexpr int MIN_CLUTTER = 8;
constexpr int MIN_PARALLEL_RUN = 4;
/* Repeats are looked for again before and after one that was found, this many times over. */
constexpr int MAX_REPEAT_SEARCHES = 4;
/* A longest repeat below this share of its list is chance, and the search ends with it. */
constexpr int LEAST_SHARE = 256;
constexpr int WINDOW = 6;
constexpr int PERIODS_TRIED = 4;

typedef struct folding {
    fxl_arena *scratch;
    fxl_outline *outline;
    fxl_twins twins;
    int32_t *live;    /* By position: how many nodes before it are used at it or after. */
    uint32_t *places; /* By node: its position plus one, or zero for a detail. */
    uint32_t group;
    const uint32_t *from;
    fxl_indices shown; /* Indices in `from` of the children that are no details, and one past the last. */
    fxl_indices to;
    uint32_t copied;
} folding;

static bool count_live(folding *state) {
    const fxl_outline *outline = state->outline;
    FXL_TRY(state->live = FXL_NEW(state->scratch, int32_t, (size_t)outline->order.count + 1));
    uint32_t *last_uses = FXL_NEW(state->scratch, uint32_t, outline->node_count);
    FXL_TRY(last_uses && (state->places = FXL_NEW(state->scratch, uint32_t, outline->node_count)));
    for (uint32_t at = 0; at < outline->order.count; at++) {
        uint32_t node = outline->order.items[at];
        if (fxl_item_at(outline, node)->detail) continue;
        state->places[node] = at + 1;
        FXL_EACH (source, outline->sources, node) last_uses[source] = at;
    }
    for (uint32_t at = 0; at < outline->order.count; at++) {
        uint32_t node = outline->order.items[at];
        if (last_uses[node] > at && state->places[node]) {
            state->live[at + 1]++;
            state->live[last_uses[node] + 1]--;
        }
        state->live[at + 1] += state->live[at];
    }
    return true;
}

static const fxl_item *shown_at(const folding *state, uint32_t index) {
    return fxl_item_at(state->outline, state->from[state->shown.items[index]]);
}

/* Starts a rewrite of the group's children, and gives how many of them are shown. A few leading
 * inputs stay first, and the output node last. */
static bool begin_rewrite(folding *state, uint32_t *count) {
    const fxl_indices *children = &fxl_item_at(state->outline, state->group)->children;
    state->from = children->items;
    state->shown.count = state->copied = 0;
    FXL_TRY(FXL_RESERVE(state->scratch, &state->shown, children->count + 1));
    state->to = (fxl_indices){0};
    uint32_t end = children->count -
                   (fxl_item_at(state->outline, state->from[children->count - 1])->kind == FXL_ITEM_OUTPUT);
    uint32_t inputs = 0;
    while (inputs < end && inputs < SHORT_LIST &&
           fxl_item_at(state->outline, state->from[inputs])->kind == FXL_ITEM_INPUT)
        inputs++;
    for (uint32_t i = inputs < SHORT_LIST ? inputs : 0; i < end; i++)
        if (!fxl_item_at(state->outline, state->from[i])->detail)
            FXL_TRY(FXL_PUSH(state->scratch, &state->shown, i));
    *count = state->shown.count;
    return FXL_PUSH(state->scratch, &state->shown, end);
}

static bool copy_children(folding *state, uint32_t end, fxl_indices *list) {
    FXL_TRY(FXL_RESERVE(state->outline->arena, list, end - state->copied));
    while (state->copied < end) list->items[list->count++] = state->from[state->copied++];
    return true;
}

/* Replaces the shown children from `start` up to `end` with a new group. */
static bool wrap(folding *state, fxl_item_kind kind, uint32_t start, uint32_t end) {
    const fxl_item *parent = fxl_item_at(state->outline, state->group);
    fxl_item group = {.kind = kind, .module = parent->module, .graph = parent->graph};
    FXL_TRY(copy_children(state, state->shown.items[start], &state->to));
    FXL_TRY(copy_children(state,
                          kind == FXL_ITEM_RUN ? state->shown.items[end - 1] + 1 : state->shown.items[end],
                          &group.children));
    uint32_t index;
    return fxl_outline_add_group(state->outline, group, &index) &&
           FXL_PUSH(state->outline->arena, &state->to, index);
}

static bool end_rewrite(folding *state) {
    if (!state->copied) return true;
    FXL_TRY(copy_children(state, fxl_item_at(state->outline, state->group)->children.count, &state->to));
    fxl_item_at(state->outline, state->group)->children = state->to;
    fxl_outline_adopt(state->outline, state->group);
    return true;
}

/* One past the last position before `end` that `after` reads; zero if there is none. */
static uint32_t last_read(const folding *state, const fxl_item *after, uint32_t end) {
    uint32_t last = 0;
    for (uint32_t at = after->first; at < after->end; at++)
        FXL_EACH (source, state->outline->sources, state->outline->order.items[at])
            if (state->places[source] > last && state->places[source] <= end) last = state->places[source];
    return last;
}

uint32_t fxl_item_repeats(const fxl_outline *outline, const fxl_item *item) {
    uint32_t count = item->kind != FXL_ITEM_RUN;
    for (uint32_t i = 0; item->kind == FXL_ITEM_RUN && i < item->children.count; i++) {
        const fxl_item *member = fxl_item_at(outline, item->children.items[i]);
        if (!member->detail) count += fxl_item_repeats(outline, member);
    }
    return count;
}

/* Opening a run then shows one member in full, and the others still folded. */
static bool fold_followers(fxl_outline *outline, uint32_t run) {
    fxl_item rest = *fxl_item_at(outline, run);
    uint32_t kept = 1, index;
    while (fxl_item_at(outline, rest.children.items[kept])->detail) kept++;
    rest.children.count = rest.children.capacity = rest.children.count - kept;
    rest.children.items += kept;
    FXL_TRY(FXL_UNSHARE(outline->arena, &rest.children) && fxl_outline_add_group(outline, rest, &index));
    fxl_indices *children = &fxl_item_at(outline, run)->children;
    children->items[kept] = index;
    children->count = kept + 1;
    fxl_outline_adopt(outline, run);
    return true;
}

/* A shown child, and the position before which a run with it cannot start. */
typedef struct barrier {
    uint32_t child, position;
} barrier;

/* Of the members before it, each may read only the last: a stack would hide any other wiring. This moves on
 * to the first child that cannot be in a run from `start`, and looks at each child once. */
static void find_barrier(const folding *state, uint32_t start, uint32_t count, barrier *found) {
    if (found->child < start) *found = (barrier){start, 0};
    while (found->child < count && found->position <= shown_at(state, start)->first) {
        if (++found->child < count)
            found->position =
                last_read(state, shown_at(state, found->child), shown_at(state, found->child - 1)->first);
    }
}

static bool fold_runs(folding *state) {
    uint32_t count;
    barrier next = {0};
    FXL_TRY(begin_rewrite(state, &count));
    for (uint32_t start = 0, end = 1; start + 1 < count; start = end++) {
        const fxl_item *first = shown_at(state, start);
        if (first->kind == FXL_ITEM_RUN || first->kind == FXL_ITEM_SUBGRAPH) continue;
        if (!fxl_item_is_group(first) && count <= LONG_LIST) continue;
        find_barrier(state, start, count, &next);
        if (!fxl_item_is_group(first) && next.child - start < SHORT_LIST) continue;
        while (end < next.child &&
               fxl_twins_identical(&state->twins, state->from[state->shown.items[end - 1]],
                                   state->from[state->shown.items[end]]))
            end++;
        uint32_t least =
            !fxl_item_is_group(first) ? SHORT_LIST
            : end - start > 1 && last_read(state, shown_at(state, start + 1), first->end) > first->first
                ? 2
                : MIN_PARALLEL_RUN;
        if (end - start < least) continue;
        FXL_TRY(wrap(state, FXL_ITEM_RUN, start, end));
        state->outline->has_runs = true;
        if (end - start > 2) FXL_TRY(fold_followers(state->outline, state->outline->items.count - 1));
    }
    return end_rewrite(state);
}

/* Only a hint: blocks fold after they have been compared in full. */
static uint64_t likeness(const fxl_outline *outline, const fxl_item *item) {
    if (fxl_item_is_group(item))
        return fxl_hash_mix(fxl_text_hash(fxl_item_module(outline, item)->class_name), item->operators);
    const fxl_node *node = fxl_item_node(outline, item);
    if (node->op == FXL_OP_CALL_MODULE) return fxl_text_hash(fxl_item_module(outline, item)->class_name);
    return fxl_node_is_call(node) ? fxl_name_hash(node->target) : item->kind;
}

typedef struct repeat {
    uint32_t start, end, period;
} repeat;

/* What repeats are looked for in, by shown child. */
typedef struct sequence {
    uint64_t *looks;
    uint32_t *distances; /* From the window of children that ends here to its previous occurrence, or zero. */
} sequence;

static bool measure_distances(fxl_arena *scratch, sequence *list, uint32_t count) {
    fxl_map seen = {0};
    uint64_t window = 0;
    for (uint32_t i = 0; i < count; i++) {
        /* Each look is shifted out after WINDOW steps. */
        window = (window << (64 / WINDOW + 1)) + fxl_hash_mix(0, list->looks[i]);
        if (i + 1 < WINDOW) continue;
        uint32_t *previous = fxl_map_at(scratch, &seen, window);
        FXL_TRY(previous);
        list->distances[i] = *previous == FXL_NONE ? 0 : i - *previous;
        *previous = i;
    }
    return true;
}

/* Each window votes for its distance. */
static bool find_repeat(folding *state, const sequence *list, uint32_t start, uint32_t end, repeat *best) {
    const uint64_t *looks = list->looks;
    uint32_t *votes = FXL_NEW(state->scratch, uint32_t, end - start), farthest = 0;
    FXL_TRY(votes);
    for (uint32_t first = start + WINDOW - 1, i = first; i < end; i++) {
        uint32_t distance = list->distances[i] <= i - first ? list->distances[i] : 0;
        votes[distance] += distance > 0;
        if (distance > farthest) farthest = distance;
    }
    for (int tried = 0; tried < PERIODS_TRIED; tried++) {
        uint32_t period = 0;
        for (uint32_t p = WINDOW; p <= farthest && p <= (end - start) / 2; p++)
            if (votes[p] > votes[period]) period = p;
        if (!period) break;
        votes[period] = 0;
        uint32_t least = 2 * period > SHORT_LIST ? 2 * period : SHORT_LIST;
        for (uint32_t i = start + period, matches = 0; i < end; i++) {
            /* With no branch, which a list that does not repeat would mispredict. */
            matches = (matches + 1) & -(uint32_t)(looks[i] == looks[i - period]);
            uint32_t length = period + matches;
            if (length >= least && length > best->end - best->start)
                *best = (repeat){i + 1 - length, i + 1, period};
        }
    }
    return true;
}

/* Of the shown children from `low` to `high`, the one that the fewest values flow into or past. */
static uint32_t narrowest(const folding *state, uint32_t low, uint32_t high) {
    uint32_t best = low;
    for (uint32_t i = low; i <= high; i++)
        if (state->live[shown_at(state, i)->first] < state->live[shown_at(state, best)->first]) best = i;
    return best;
}

static bool wrap_repeats(folding *state, const sequence *list, uint32_t start, uint32_t end, int searches) {
    repeat found = {0};
    if (end - start < SHORT_LIST || !searches) return true;
    FXL_TRY(find_repeat(state, list, start, end, &found));
    if (!found.period) return true;
    if (found.end - found.start < (end - start) / LEAST_SHARE) searches = 1;
    uint32_t at = narrowest(state, found.start, found.start + (found.end - found.start) % found.period);
    FXL_TRY(wrap_repeats(state, list, start, at, searches - 1));
    for (; at + found.period <= found.end; at += found.period)
        FXL_TRY(wrap(state, FXL_ITEM_BLOCK, at, at + found.period));
    return wrap_repeats(state, list, at, end, searches - 1);
}

static bool find_blocks(folding *state) {
    uint32_t count;
    FXL_TRY(begin_rewrite(state, &count));
    if (count <= LONG_LIST) return true;
    sequence list = {FXL_NEW(state->scratch, uint64_t, count), FXL_NEW(state->scratch, uint32_t, count)};
    FXL_TRY(list.looks && list.distances);
    for (uint32_t i = 0; i < count; i++) list.looks[i] = likeness(state->outline, shown_at(state, i));
    return measure_distances(state->scratch, &list, count) &&
           wrap_repeats(state, &list, 0, count, MAX_REPEAT_SEARCHES) && end_rewrite(state) &&
           fold_runs(state);
}

/* Where groups do most of the work, a stretch of loose operators (building a mask, say) hides the
 * architecture. */
static bool gather_clutter(folding *state) {
    uint32_t count, loose = 0;
    FXL_TRY(begin_rewrite(state, &count));
    for (uint32_t i = 0; i < count; i++) loose += shown_at(state, i)->kind == FXL_ITEM_OPERATOR;
    if (loose * 5 > fxl_item_at(state->outline, state->group)->operators * 2) return true;
    uint32_t module = fxl_item_at(state->outline, state->group)->module;
    for (uint32_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count && shown_at(state, end)->kind == FXL_ITEM_OPERATOR &&
               shown_at(state, end)->module == module)
            end++;
        if (end - start >= MIN_CLUTTER) FXL_TRY(wrap(state, FXL_ITEM_SECTION, start, end));
    }
    return end_rewrite(state);
}

static bool cut_sections(folding *state) {
    for (uint32_t limit = LONG_LIST, count;; limit = 2 * SHORT_LIST) {
        FXL_TRY(begin_rewrite(state, &count));
        if (count <= limit) return true;
        uint32_t size = count / SHORT_LIST * 2;
        if (size > MAX_SECTION) size = MAX_SECTION;
        for (uint32_t start = 0, end; start < count; start = end) {
            end = count - start <= size * 3 / 2
                      ? count
                      : narrowest(state, start + size * 2 / 3, start + size * 4 / 3);
            FXL_TRY(wrap(state, FXL_ITEM_SECTION, start, end));
        }
        FXL_TRY(end_rewrite(state));
    }
}

bool fxl_outline_fold(fxl_task *task, fxl_outline *outline) {
    folding state = {.scratch = &task->scratch, .outline = outline};
    FXL_TRY(fxl_twins_start(state.scratch, outline, &state.twins) && count_live(&state));
    /* The groups that this adds get their turn too. */
    for (state.group = outline->node_count; state.group < outline->items.count; state.group++) {
        fxl_item_kind kind = fxl_item_at(outline, state.group)->kind;
        if (kind == FXL_ITEM_RUN) continue;
        if (kind <= FXL_ITEM_SUBGRAPH)
            FXL_TRY(fold_runs(&state) && find_blocks(&state) && gather_clutter(&state));
        FXL_TRY(cut_sections(&state));
    }
    return true;
}
