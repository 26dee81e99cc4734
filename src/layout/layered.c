#include <math.h>

#include "base/limits.h"
#include "base/sort.h"
#include "layout/ladder.h"

constexpr int RANK_GAP = 22;
constexpr int PORT_GAP = 10;
constexpr int MAX_BEND_ROOM = 150;
constexpr int ARRIVAL_SPACING = 18;
/* Crossing the main path is a little worse than crossing another line. */
constexpr int CROSSING_COST = 4;
constexpr int MAIN_CROSSING_COST = 5;
/* A vertex this much shorter than its rank keeps to one end of it. */
constexpr int MAX_CENTRED_SLACK = 60;

typedef struct band {
    double start, extent;
} band;

/* The lanes of a net are consecutive slots, and the rungs that lead to them are consecutive too. */
static uint32_t rung_above_lane(const fxl_ladder *ladder, uint32_t lane) {
    return ladder->dag->links.count + (lane - ladder->dag->vertices.count);
}

typedef struct ranking {
    uint32_t *ranks, *lanes; /* By vertex, and by net. */
    uint64_t lane_count;
} ranking;

static bool choose_ranks(fxl_arena *arena, const fxl_dag *dag, ranking *result) {
    *result = (ranking){.lanes = FXL_NEW(arena, uint32_t, dag->net_count)};
    FXL_TRY(result->lanes && fxl_dag_rank(arena, dag, &result->ranks));
    for (uint32_t i = 0; i < dag->links.count; i++) {
        const fxl_link *link = &dag->links.items[i];
        uint32_t needed = result->ranks[link->to] - result->ranks[link->from] - 1;
        if (needed <= result->lanes[link->net]) continue;
        result->lane_count += needed - result->lanes[link->net];
        result->lanes[link->net] = needed;
    }
    return true;
}

static bool build_ladder(fxl_ladder *ladder, const ranking *chosen) {
    const fxl_dag *dag = ladder->dag;
    fxl_arena *arena = ladder->arena;
    const uint32_t *ranks = chosen->ranks, *lanes = chosen->lanes;
    uint32_t lane_count = (uint32_t)chosen->lane_count,
             *first_lane = FXL_NEW(arena, uint32_t, dag->net_count);
    FXL_TRY(first_lane);
    FXL_TRY(ladder->slots = FXL_NEW(arena, fxl_slot, (size_t)dag->vertices.count + lane_count + 1));
    FXL_TRY(ladder->rungs = FXL_NEW(arena, fxl_rung, (size_t)dag->links.count + lane_count + 1));
    ladder->rung_count = dag->links.count + lane_count;
    for (uint32_t v = 0; v < dag->vertices.count; v++) {
        ladder->slots[ladder->slot_count++] =
            (fxl_slot){.breadth = dag->vertices.items[v].breadth, .rank = ranks[v]};
        if (ranks[v] >= ladder->rank_count) ladder->rank_count = ranks[v] + 1;
    }
    for (uint32_t i = 0; i < dag->links.count; i++) {
        const fxl_link *link = &dag->links.items[i];
        if (!first_lane[link->net]) {
            first_lane[link->net] = ladder->slot_count;
            for (uint32_t step = 0; step < lanes[link->net]; step++) {
                uint32_t lane = ladder->slot_count++;
                ladder->slots[lane].rank = ranks[link->from] + 1 + step;
                ladder->rungs[rung_above_lane(ladder, lane)] =
                    (fxl_rung){.upper = step ? lane - 1 : link->from,
                               .upper_offset = step ? 0 : link->from_offset,
                               .lower = lane,
                               .crossing_cost = CROSSING_COST};
            }
        }
        uint32_t passed = ranks[link->to] - ranks[link->from] - 1;
        ladder->rungs[i] =
            (fxl_rung){.upper = passed ? first_lane[link->net] + passed - 1 : link->from,
                       .upper_offset = passed ? 0 : link->from_offset,
                       .lower = link->to,
                       .lower_offset = link->to_offset,
                       .crossing_cost = link->priority == FXL_LINK_MAIN ? MAIN_CROSSING_COST : CROSSING_COST};
        for (uint32_t step = 0; step < passed && link->priority == FXL_LINK_MAIN; step++)
            ladder->rungs[rung_above_lane(ladder, first_lane[link->net] + step)].crossing_cost =
                MAIN_CROSSING_COST;
    }
    const fxl_rung *rungs = ladder->rungs;
    uint32_t slots = ladder->slot_count;
    return fxl_lists_by_key(arena, &ladder->slots->rank, sizeof(fxl_slot), slots, ladder->rank_count,
                            &ladder->rows) &&
           fxl_lists_by_key(arena, &rungs->lower, sizeof *rungs, ladder->rung_count, slots, &ladder->above) &&
           fxl_lists_by_key(arena, &rungs->upper, sizeof *rungs, ladder->rung_count, slots, &ladder->below);
}

/* Of equally heavy paths, the one nearest the middle of its rows wins. */
static bool mark_main_path(fxl_ladder *ladder) {
    const fxl_dag *dag = ladder->dag;
    double *weights = FXL_NEW(ladder->arena, double, ladder->slot_count);
    uint32_t *came_by = FXL_NEW(ladder->arena, uint32_t, ladder->slot_count), end = ladder->rows.items[0];
    FXL_TRY(weights && came_by);
    for (uint32_t i = 0; i < ladder->slot_count; i++) {
        uint32_t slot = ladder->rows.items[i];
        came_by[slot] = FXL_NONE;
        for (uint32_t at = ladder->above.starts[slot]; at < ladder->above.starts[slot + 1]; at++) {
            uint32_t rung = ladder->above.items[at];
            double weight = weights[ladder->rungs[rung].upper];
            uint32_t priority = rung < dag->links.count ? dag->links.items[rung].priority : FXL_LINK_PLAIN;
            if (priority == FXL_LINK_MINOR) continue;
            if (priority == FXL_LINK_MAIN) weight += 1e9;
            if (came_by[slot] != FXL_NONE && weight <= weights[slot]) continue;
            came_by[slot] = rung;
            weights[slot] = weight;
        }
        if (fxl_slot_is_lane(ladder, slot)) continue;
        double width = fxl_list_length(&ladder->rows, ladder->slots[slot].rank);
        double off_centre = fabs(ladder->slots[slot].position + 0.5 - width / 2) / width;
        weights[slot] += dag->vertices.items[slot].weight - off_centre / 64;
        if (weights[slot] > weights[end]) end = slot;
    }
    for (; came_by[end] != FXL_NONE; end = ladder->rungs[came_by[end]].upper)
        ladder->rungs[came_by[end]].on_main_path = true;
    return true;
}

static double upper_end(const fxl_ladder *ladder, const fxl_rung *rung) {
    return ladder->slots[rung->upper].across + rung->upper_offset;
}

static double lower_end(const fxl_ladder *ladder, const fxl_rung *rung) {
    return ladder->slots[rung->lower].across + rung->lower_offset;
}

static int compare_upper_ends(const void *a, const void *b, const void *context) {
    const fxl_ladder *ladder = context;
    double left = upper_end(ladder, &ladder->rungs[*(const uint32_t *)a]);
    double right = upper_end(ladder, &ladder->rungs[*(const uint32_t *)b]);
    return FXL_ORDER(left, right);
}

/* Gives each link into a box a place of its own, in the order in which they arrive. */
static bool spread_arrivals(fxl_ladder *ladder, uint32_t vertex) {
    uint32_t *rungs = ladder->above.items + ladder->above.starts[vertex];
    uint32_t count = fxl_list_length(&ladder->above, vertex);
    if (count < 2 || ladder->dag->vertices.items[vertex].role != FXL_VERTEX_BOX) return true;
    FXL_TRY(fxl_sort(ladder->arena, rungs, count, sizeof *rungs, compare_upper_ends, ladder));
    double middle = (count - 1) / 2.0;
    for (uint32_t i = 0; i < count; i++)
        if (ladder->rungs[rungs[i]].straight) middle = i;
    double room = fmax(0, ladder->slots[vertex].breadth / 2 - 9) / fmax(middle, count - 1 - middle);
    for (uint32_t i = 0; i < count; i++)
        ladder->rungs[rungs[i]].lower_offset = floor((i - middle) * fmin(room, ARRIVAL_SPACING) + 0.5);
    return true;
}

/* A gap grows with the widest bend in it, so that curves stay readable. */
static double measure_bands(const fxl_ladder *ladder, band *bands) {
    double along = 0;
    for (uint32_t rank = 0; rank < ladder->rank_count; rank++) {
        double widest = 0;
        for (uint32_t i = ladder->rows.starts[rank]; i < ladder->rows.starts[rank + 1]; i++) {
            uint32_t slot = ladder->rows.items[i];
            if (!fxl_slot_is_lane(ladder, slot))
                bands[rank].extent = fmax(bands[rank].extent, ladder->dag->vertices.items[slot].extent);
            for (uint32_t at = ladder->above.starts[slot]; at < ladder->above.starts[slot + 1]; at++) {
                const fxl_rung *rung = &ladder->rungs[ladder->above.items[at]];
                widest = fmax(widest, fabs(upper_end(ladder, rung) - lower_end(ladder, rung)));
            }
        }
        if (rank) {
            bool at_ports = bands[rank].extent == 0 || bands[rank - 1].extent == 0;
            double bend_room = fmin(floor(sqrt(widest) * (at_ports ? 2 : 1.4)), MAX_BEND_ROOM);
            along += (at_ports ? PORT_GAP : RANK_GAP) + bend_room;
        }
        bands[rank].start = along;
        along += bands[rank].extent;
    }
    return along;
}

static void place_vertices(fxl_ladder *ladder, const band *bands, fxl_placement *placement) {
    double low = INFINITY, high = -INFINITY;
    for (uint32_t s = 0; s < ladder->slot_count; s++) {
        low = fmin(low, ladder->slots[s].across - ladder->slots[s].breadth / 2);
        high = fmax(high, ladder->slots[s].across + ladder->slots[s].breadth / 2);
    }
    placement->breadth = high - low;
    for (uint32_t s = 0; s < ladder->slot_count; s++) ladder->slots[s].across -= low;
    for (uint32_t v = 0; v < ladder->dag->vertices.count; v++) {
        const band *own = &bands[ladder->slots[v].rank];
        double slack = own->extent - ladder->dag->vertices.items[v].extent;
        double before = slack <= MAX_CENTRED_SLACK           ? floor(slack / 2)
                        : fxl_list_length(&ladder->above, v) ? 0
                                                             : slack;
        placement->vertices[v] = (fxl_spot){ladder->slots[v].across, own->start + before};
    }
}

typedef FXL_VEC(fxl_spot) spots;

static bool route_link(const fxl_ladder *ladder, const band *bands, const fxl_placement *placement,
                       uint32_t index, spots *points) {
    const fxl_link *link = &ladder->dag->links.items[index];
    uint32_t first_rank = ladder->slots[link->from].rank, last_rank = ladder->slots[link->to].rank;
    fxl_spot start = placement->vertices[link->from];
    start.across += link->from_offset;
    start.along += ladder->dag->vertices.items[link->from].extent;
    FXL_TRY(FXL_PUSH(ladder->arena, points, start));
    for (uint32_t rank = first_rank + 1; rank <= last_rank; rank++) {
        uint32_t lane = ladder->rungs[index].upper - (last_rank - 1 - rank);
        const fxl_rung *rung = &ladder->rungs[rank == last_rank ? index : rung_above_lane(ladder, lane)];
        fxl_spot from = {upper_end(ladder, rung), bands[rank - 1].start + bands[rank - 1].extent};
        fxl_spot to = {lower_end(ladder, rung), bands[rank].start - FXL_ROUTE_LEAD};
        if (from.across != to.across)
            FXL_TRY(FXL_PUSH(ladder->arena, points, from) && FXL_PUSH(ladder->arena, points, to));
    }
    fxl_spot end = {lower_end(ladder, &ladder->rungs[index]), placement->vertices[link->to].along};
    return FXL_PUSH(ladder->arena, points, end);
}

bool fxl_dag_place(fxl_task *task, fxl_arena *arena, fxl_arena *scratch, const fxl_dag *dag,
                   fxl_placement *placement) {
    *placement = (fxl_placement){0};
    if (!dag->vertices.count) return true;
    fxl_ladder ladder = {.arena = scratch, .dag = dag};
    ranking chosen;
    FXL_TRY(choose_ranks(scratch, dag, &chosen));
    if (chosen.lane_count > FXL_MAX_LANES)
        return fxl_fail(task, FXL_TOO_LARGE, "too many long edges to draw with these groups open");
    FXL_TRY(build_ladder(&ladder, &chosen));
    FXL_TRY(fxl_ladder_order(&ladder) && mark_main_path(&ladder) && fxl_ladder_align(&ladder));
    for (uint32_t v = 0; v < dag->vertices.count; v++) FXL_TRY(spread_arrivals(&ladder, v));

    band *bands = FXL_NEW(scratch, band, ladder.rank_count);
    FXL_TRY(bands && (placement->vertices = FXL_NEW(arena, fxl_spot, dag->vertices.count)));
    FXL_TRY(placement->route_starts = FXL_NEW(arena, uint32_t, (size_t)dag->links.count + 1));
    placement->extent = measure_bands(&ladder, bands);
    place_vertices(&ladder, bands, placement);
    spots points = {0};
    for (uint32_t i = 0; i < dag->links.count; i++) {
        FXL_TRY(route_link(&ladder, bands, placement, i, &points));
        placement->route_starts[i + 1] = points.count;
    }
    return (placement->points = fxl_arena_copy(arena, points.items, points.count, sizeof(fxl_spot))) !=
           nullptr;
}
