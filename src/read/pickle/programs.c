/* The search for graphs, which may be anywhere in a pickle, and the names that they get from their places. */
#include "ir/entangle.h"
#include "ir/unique_name.h"
#include "read/pickle/unpickler.h"

/* An object on the way from the root, and how many of its parts have been looked at. */
typedef struct step {
    fxl_pickled object;
    uint32_t next;
} step;

typedef struct search {
    fxl_unpickler *u;
    FXL_VEC(step) way;
    bool *seen;
    fxl_map names;
} search;

enum { PART_ARGS, PART_KEYWORDS, PART_STATE, INSTANCE_PARTS, MOST_STEPS_IN_A_NAME = 24 };

static uint32_t part_count(fxl_pickled object) {
    if (fxl_pickle_module_dict(object)) return 1;
    return fxl_pickle_count(object) + (object->kind == FXL_PICKLE_CALL ? INSTANCE_PARTS : 0);
}

static fxl_pickled part_of(fxl_pickled object, uint32_t index) {
    if (object->kind != FXL_PICKLE_CALL) return object->items.items[index];
    fxl_pickled dict = index ? nullptr : fxl_pickle_module_dict(object);
    const fxl_pickled parts[] = {dict ? dict : object->call->args, object->call->keywords,
                                 object->call->state};
    return index < INSTANCE_PARTS ? parts[index] : object->items.items[index - INSTANCE_PARTS];
}

/* The index among its container's items of what the step leads to; FXL_NONE when it is no item. */
static uint32_t item_index(step taken) {
    uint32_t skipped = taken.object->kind == FXL_PICKLE_CALL ? INSTANCE_PARTS : 0;
    return taken.next > skipped ? taken.next - 1 - skipped : FXL_NONE;
}

static fxl_pickled key_of(step taken) {
    return fxl_pickle_has_pairs(taken.object) ? fxl_pickle_item(taken.object, item_index(taken) & ~1u)
                                              : nullptr;
}

static void prepend_step(search *s, uint32_t at) {
    step taken = s->way.items[at];
    fxl_pickled key = key_of(taken);
    fxl_pickle_path *path = &s->u->path;
    bool is_attribute = at && item_index(s->way.items[at - 1]) == FXL_NONE;
    if (item_index(taken) == FXL_NONE) return;
    if (fxl_pickle_is(key, FXL_PICKLE_STRING)) {
        fxl_pickle_path_prepend(path, is_attribute ? ".%.*s" : "['%.*s']", FXL_QUOTE(key->text));
    } else if (fxl_pickle_is(key, FXL_PICKLE_INT)) {
        fxl_pickle_path_prepend(path, "[%lld]", (long long)key->integer);
    } else if (key) {
        fxl_pickle_path_prepend(path, "[...]");
    } else {
        fxl_pickle_path_prepend(path, "[%u]", item_index(taken));
    }
}

static bool fail_here(search *s) {
    for (uint32_t i = s->way.count; i-- > 0;) prepend_step(s, i);
    return fxl_fail_at(s->u->task, "root%s", s->u->path.text);
}

/* `backward.0`, for root['backward'][0]. */
static bool name_after_place(search *s, fxl_program *program) {
    fxl_out *out = &s->u->text;
    for (uint32_t i = s->way.count > MOST_STEPS_IN_A_NAME ? s->way.count - MOST_STEPS_IN_A_NAME : 0;
         i < s->way.count; i++) {
        step taken = s->way.items[i];
        fxl_pickled key = key_of(taken);
        if (item_index(taken) == FXL_NONE || fxl_text_is(fxl_pickle_string(key), "_modules")) continue;
        if (out->length) fxl_out_char(out, '.');
        if (key) fxl_out_name(out, fxl_unpickle_text(s->u, key));
        if (!key) fxl_out_int(out, item_index(taken));
    }
    if (!out->length) fxl_out_chars(out, "model");
    return (program->name = fxl_unpickle_finish_text(s->u, 0));
}

static int64_t number_or_zero(fxl_unpickler *u, fxl_pickled instance, const char *attribute) {
    fxl_pickled number = fxl_unpickle_attribute(u, instance, attribute);
    return fxl_pickle_is(number, FXL_PICKLE_INT) ? number->integer : 0;
}

static bool read_entangle_graph(fxl_unpickler *u, fxl_pickled object, fxl_program *program) {
    fxl_pickled direction = fxl_unpickle_attribute(u, object, "direction");
    fxl_name direction_name =
        direction ? fxl_unpickle_text(u, direction) : fxl_unpickle_intern(u, FXL_TEXT("None"));
    fxl_entangle_label label = {number_or_zero(u, object, "rank"), number_or_zero(u, object, "gid"),
                                fxl_name_text(direction_name)};
    fxl_graph graph = {.pickled = object};
    return direction_name && fxl_unpickle_spend(u, 2 * label.direction.length) &&
           fxl_entangle_set_label(u->model, program, label) && fxl_unpickle_nodes(u, object, true, &graph) &&
           FXL_PUSH(&u->model->arena, &program->graphs, graph);
}

static bool add_program(search *s, fxl_pickled object, bool is_entangle) {
    fxl_unpickler *u = s->u;
    fxl_model *model = u->model;
    fxl_program program = {.form = FXL_FORM_FX, .pickled = u->root};
    FXL_TRY(fxl_unpickle_spend(u, sizeof program));
    FXL_TRY(is_entangle ? read_entangle_graph(u, object, &program)
                        : name_after_place(s, &program) && fxl_unpickle_graph_module(u, object, &program));
    return fxl_take_unique_name(&u->task->scratch, model->strings, &s->names, model->programs.count,
                                &program.name) &&
           FXL_PUSH(&model->arena, &model->programs, program);
}

static bool visit(search *s, fxl_pickled object) {
    if (!object || object->kind < FXL_PICKLE_TUPLE || s->seen[object->id]) return true;
    s->seen[object->id] = true;
    if (fxl_pickle_is_entangle(object, "PickleableGraph")) return add_program(s, object, true);
    /* The search goes on inside, for modules that it calls. */
    if (fxl_pickle_module_dict(object) && !s->u->is_subgraph[object->id])
        FXL_TRY(add_program(s, object, false));
    return FXL_PUSH(&s->u->task->scratch, &s->way, (step){object, 0});
}

bool fxl_unpickle_programs(fxl_unpickler *u, uint32_t object_count) {
    search s = {u, .seen = FXL_NEW(&u->task->scratch, bool, object_count)};
    FXL_TRY(s.seen);
    FXL_TRY(visit(&s, u->root) || fail_here(&s));
    while (s.way.count) {
        step *last = &s.way.items[s.way.count - 1];
        if (last->next == part_count(last->object)) {
            s.way.count--;
        } else {
            FXL_TRY(visit(&s, part_of(last->object, last->next++)) || fail_here(&s));
        }
    }
    return true;
}
