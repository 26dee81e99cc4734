/* The readers fx-text and entangle-text: they find the graphs in a text, and put each subgraph with its
 * parent. */
#include "read/fx_text.h"
#include "read/reader.h"
#include "read/text/cursor.h"

/* A graph as it was found. */
typedef struct found {
    fxl_program program; /* With one graph. */
    fxl_text title;
    fxl_text class_name;
    int32_t rank;
    size_t indent;
    uint32_t outer; /* The class that this one is nested in, or FXL_NONE. */
    uint32_t owner; /* The graph that fetches this one, or FXL_NONE. */
    uint32_t place; /* Among the graphs of its program; 0 until it has one. */
} found;

typedef struct search {
    fxl_cursor c;
    FXL_VEC(found) graphs;
    fxl_map members;    /* From a graph's index and an attribute's name to the graph of that attribute. */
    fxl_map classes;    /* From a name to the last graph whose class has it. */
    fxl_map name_uses;  /* How many programs have wanted each name. */
    uint32_t open;      /* The last graph, while only classes have followed it. */
    uint32_t outermost; /* The last graph that is nested in none. */
    fxl_text title;     /* Each of these is for the next graph. */
    fxl_text class_name;
    fxl_error first_doubt; /* Why the first thing that might have been a graph was none. */
} search;

static uint64_t member_key(uint32_t graph, fxl_name name) { return (uint64_t)graph << 32 | name->id; }

static bool start_program(search *s, fxl_program *program) {
    *program =
        (fxl_program){.form = FXL_FORM_FX, .graphs = {FXL_NEW(&s->c.model->arena, fxl_graph, 1), 1, 1}};
    return program->graphs.items;
}

static bool keep(search *s, found graph) {
    fxl_arena *scratch = &s->c.task->scratch;
    uint32_t index = s->graphs.count;
    graph.title = s->title;
    graph.class_name = s->class_name;
    graph.owner = FXL_NONE;
    graph.outer = graph.class_name.length ? s->open : FXL_NONE;
    while (graph.outer != FXL_NONE && s->graphs.items[graph.outer].indent >= graph.indent) {
        graph.outer = s->graphs.items[graph.outer].outer;
    }
    fxl_name name = fxl_cursor_intern(&s->c, graph.class_name);
    FXL_TRY(name && fxl_map_put(scratch, &s->classes, name->id, index));
    if (graph.outer != FXL_NONE)
        FXL_TRY(fxl_map_put(scratch, &s->members, member_key(graph.outer, name), index));
    if (graph.outer == FXL_NONE) s->outermost = index;
    s->open = index;
    s->title = s->class_name = FXL_TEXT("");
    return FXL_PUSH(scratch, &s->graphs, graph);
}

/* A log also quotes functions that people wrote. Generated ones give themselves away. */
static bool looks_generated(fxl_cursor *c) {
    for (bool first = true; c->rest.length; fxl_cursor_next_line(c), first = false) {
        fxl_text line = fxl_text_trim(fxl_cursor_line(c));
        if (!first && (fxl_text_starts_with(line, "def ") || fxl_text_starts_with(line, "return"))) break;
        if ((fxl_text_ends_with(line, " = None") && fxl_text_contains(line, ";  ")) ||
            fxl_text_starts_with(line, "# File: ") || fxl_text_starts_with(line, "# No stacktrace found") ||
            (first && fxl_text_contains(line, "]\""))) {
            return true;
        }
    }
    return false;
}

/* With `certain`, what starts at the cursor is known to be a graph. */
static bool try_graph(search *s, bool (*read)(fxl_cursor *c, fxl_graph *graph), size_t indent, bool certain) {
    fxl_cursor *c = &s->c;
    fxl_text start = c->rest;
    found graph = {.indent = indent, .rank = fxl_document_line_at(&c->document, fxl_cursor_offset(c))->rank};
    FXL_TRY(start_program(s, &graph.program));
    if (read(c, graph.program.graphs.items)) return keep(s, graph);
    fxl_text fault = c->rest;
    c->rest = start;
    certain = certain || (read == fxl_read_forward && looks_generated(c));
    c->rest = fault;
    if (certain) return false;
    if (s->first_doubt.status == FXL_OK) {
        fxl_document_blame(c->task, &c->document, fxl_cursor_offset(c));
        s->first_doubt = *c->task->error;
    }
    /* The line of the fault may start a graph. */
    while (fault.data > start.data && fault.data[-1] != '\n') fault.data--;
    fxl_cursor_move(c, fault.data > start.data ? fault.data - 1 : start.data);
    fxl_cursor_start_graph(c, graph.program.graphs.items);
    s->class_name = FXL_TEXT("");
    s->open = FXL_NONE;
    return fxl_recover(c->task);
}

/* Entangle ends a graph without a line break, so the next may start on the same line. */
static bool read_entangle(search *s) {
    s->class_name = s->title = FXL_TEXT("");
    do {
        found graph = {.rank = -1};
        FXL_TRY(start_program(s, &graph.program) && fxl_read_entangle_graph(&s->c, &graph.program) &&
                keep(s, graph));
    } while (fxl_cursor_take(&s->c, "Graph[rank="));
    return true;
}

/* In a repro, `self.true_graph_0 = Repro_true_graph_0()` makes a class from above an attribute of the next.
 */
static bool note_member(search *s, fxl_text line) {
    fxl_text attribute = fxl_text_take_word(&line);
    if (!fxl_text_skip(&line, " = ")) return true;
    fxl_name class_name = fxl_find_name(s->c.model->strings, fxl_text_take_word(&line));
    uint32_t graph =
        class_name && fxl_text_is(line, "()") ? fxl_map_get(&s->classes, class_name->id) : FXL_NONE;
    if (graph == FXL_NONE) return true;
    fxl_name name = fxl_cursor_intern(&s->c, attribute);
    return name && fxl_map_put(&s->c.task->scratch, &s->members, member_key(s->graphs.count, name), graph);
}

static bool read_other_line(search *s, fxl_text line) {
    fxl_cursor *c = &s->c;
    fxl_text before, after;
    if (fxl_text_starts_with(line, "torch.fx._symbolic_trace.wrap(")) return true;
    s->open = FXL_NONE;
    if (fxl_text_ends_with(line, " =====") && fxl_text_split(line, "===== ", &before, &after) &&
        after.length > 6) {
        s->title = fxl_text_trim(fxl_text_slice(after, 0, after.length - 6));
    } else if (s->class_name.length && fxl_text_skip(&line, "self.")) {
        return note_member(s, line);
    } else if (c->graph && fxl_text_starts_with(line, "reader.")) {
        return fxl_read_repro_input(c, line);
    } else if (s->graphs.count && fxl_cursor_take(c, "Range constraints:")) {
        return fxl_read_range_constraints(c, &s->graphs.items[s->outermost].program);
    }
    return true;
}

static bool read_line(search *s) {
    fxl_cursor *c = &s->c;
    fxl_text whole = fxl_cursor_line(c);
    fxl_text line = fxl_text_trim_start(whole);
    fxl_text before, after;
    if (!line.length) return true;
    fxl_arena_reset(&c->syntax);
    if (fxl_text_starts_with(line, "def forward("))
        return try_graph(s, fxl_read_forward, whole.length - line.length, false);
    if (fxl_text_ends_with(line, "(torch.nn.Module):") && fxl_text_split(line, "class ", &before, &after)) {
        s->class_name = fxl_text_slice(after, 0, fxl_text_find(after, FXL_TEXT("(torch.nn.Module):")));
        return true;
    }
    if (fxl_text_ends_with(line, ") [") && fxl_text_split(line, "Graph[rank=", &before, &after)) {
        fxl_cursor_move(c, after.data);
        return read_entangle(s);
    }
    if (fxl_text_ends_with(line, "graph():")) {
        fxl_text next = fxl_text_trim_start(fxl_text_from(c->rest, whole.length));
        if (fxl_text_is(line, "graph():") || fxl_text_starts_with(next, "%")) {
            c->rest = next;
            s->class_name = FXL_TEXT("");
            return try_graph(s, fxl_read_node_list, 0, true);
        }
    }
    return fxl_is_node_line(line) ? try_graph(s, fxl_read_node_list, 0, false) : read_other_line(s, line);
}

/* The graph that a get_attr of graph `index` fetches, or FXL_NONE. */
static uint32_t fetched_by(const search *s, uint32_t index, const fxl_node *node) {
    return node->op == FXL_OP_GET_ATTR ? fxl_map_get(&s->members, member_key(index, node->target)) : FXL_NONE;
}

static void find_owners(search *s) {
    for (uint32_t index = 0; index < s->graphs.count; index++) {
        const fxl_nodes *nodes = &s->graphs.items[index].program.graphs.items->nodes;
        for (uint32_t i = 0; i < nodes->count; i++) {
            uint32_t member = fetched_by(s, index, &nodes->items[i]);
            /* A class that is nested in this one cannot own it too. */
            if (member == FXL_NONE || s->graphs.items[member].owner != FXL_NONE) continue;
            if (member > index || s->graphs.items[member].outer == FXL_NONE) {
                s->graphs.items[member].owner = s->graphs.items[index].owner == member ? FXL_NONE : index;
            }
        }
    }
}

static bool gather_subgraphs(search *s, uint32_t root, fxl_program *program) {
    fxl_arena *arena = &s->c.model->arena;
    fxl_indices queue = {0};
    FXL_TRY(FXL_PUSH(&s->c.task->scratch, &queue, root));
    for (uint32_t next = 0; next < queue.count; next++) {
        uint32_t index = queue.items[next];
        fxl_nodes nodes = program->graphs.items[next].nodes;
        for (uint32_t i = 0; i < nodes.count; i++) {
            uint32_t member = fetched_by(s, index, &nodes.items[i]);
            if (member == FXL_NONE || s->graphs.items[member].owner != index) continue;
            found *subgraph = &s->graphs.items[member];
            if (!subgraph->place) {
                subgraph->place = program->graphs.count;
                subgraph->program.graphs.items->name = nodes.items[i].target;
                FXL_TRY(FXL_PUSH(arena, &program->graphs, *subgraph->program.graphs.items));
                FXL_TRY(FXL_PUSH(&s->c.task->scratch, &queue, member));
            }
            fxl_arg arg = {
                .kind = FXL_ARG_GRAPH, .passed = FXL_PASSED_POSITIONALLY, .graph = subgraph->place};
            FXL_TRY(FXL_PUSH(arena, &nodes.items[i].args, arg));
        }
    }
    return true;
}

static bool name_program(search *s, found *graph) {
    fxl_out *out = &s->c.spelling;
    fxl_text name = graph->title.length ? graph->title : graph->class_name;
    if (graph->program.name) name = fxl_name_text(graph->program.name);
    fxl_out_text(out, name.length ? name : FXL_TEXT("graph"));
    if (graph->rank >= 0) fxl_out_format(out, " [rank%d]", graph->rank);
    fxl_name wanted = fxl_out_intern(out, s->c.model->strings);
    for (fxl_name unique = wanted; unique; unique = fxl_out_intern(out, s->c.model->strings)) {
        fxl_arena *scratch = &s->c.task->scratch;
        graph->program.name = unique;
        if (fxl_map_get(&s->name_uses, unique->id) == FXL_NONE)
            return fxl_map_put(scratch, &s->name_uses, unique->id, 1);
        uint32_t *uses = fxl_map_at(scratch, &s->name_uses, wanted->id);
        FXL_TRY(uses);
        fxl_out_name(out, wanted);
        fxl_out_format(out, " (%u)", ++*uses);
    }
    return false;
}

static bool add_programs(search *s) {
    fxl_model *model = s->c.model;
    find_owners(s);
    for (uint32_t i = 0; i < s->graphs.count; i++) {
        found *graph = &s->graphs.items[i];
        if (graph->owner != FXL_NONE) continue;
        FXL_TRY(name_program(s, graph) && gather_subgraphs(s, i, &graph->program));
        FXL_TRY(FXL_PUSH(&model->arena, &model->programs, graph->program));
    }
    return true;
}

/* `bytes` are changed. */
static bool find_graphs(search *s, fxl_task *task, fxl_model *model, fxl_text bytes) {
    *s = (search){.c = {.task = task, .model = model, .spelling = fxl_out_to_memory(&task->scratch)},
                  .open = FXL_NONE,
                  .title = FXL_TEXT(""),
                  .class_name = FXL_TEXT("")};
    fxl_cursor *c = &s->c;
    FXL_TRY(fxl_document_open(task, (char *)bytes.data, bytes.length, &c->document));
    c->rest = c->document.text;
    bool read = true;
    while (c->rest.length && (read = read_line(s))) fxl_cursor_next_line(c);
    fxl_arena_free(&c->syntax);
    if (!read) fxl_document_blame(task, &c->document, fxl_cursor_offset(c));
    if (!read || s->graphs.count) return read;
    if (s->first_doubt.status == FXL_OK)
        return fxl_fail(task, FXL_UNRECOGNIZED, "the text holds no FX graph");
    *task->error = s->first_doubt;
    return false;
}

bool fxl_read_fx_code(fxl_task *task, fxl_model *model, fxl_text code, fxl_graph *graph) {
    search s;
    FXL_TRY((code.data = fxl_arena_copy(&task->scratch, code.data, code.length, 1)) &&
            find_graphs(&s, task, model, code));
    fxl_name name = graph->name;
    *graph = *s.graphs.items->program.graphs.items;
    graph->name = name;
    return true;
}

static bool read_text(fxl_task *task, const fxl_probe *probe, fxl_model *model) {
    search s;
    fxl_text bytes;
    FXL_TRY(fxl_input_load(task, &task->scratch, &probe->input, 0, probe->input.size, &bytes));
    FXL_TRY(find_graphs(&s, task, model, bytes));
    /* Only Entangle's graphs come with metadata of their own. */
    const fxl_reader *reader =
        s.graphs.items->program.metadata.count ? &fxl_entangle_text_reader : &fxl_fx_text_reader;
    model->format = reader->name;
    model->description = reader->description;
    return add_programs(&s);
}

/* A log's first graph may come long after the head. */
static bool is_text(const fxl_probe *probe) {
    size_t sample = probe->head.length < 1024 ? probe->head.length : 1024;
    return !probe->archive && (fxl_has_utf16_mark(probe->head) || !memchr(probe->head.data, '\0', sample));
}

static bool is_entangle_text(const fxl_probe *probe) {
    return is_text(probe) && fxl_text_starts_with(probe->head, "Graph[rank=");
}

const fxl_reader fxl_entangle_text_reader = {"entangle-text", "Entangle graph as text", is_entangle_text,
                                             read_text};
const fxl_reader fxl_fx_text_reader = {"fx-text", "FX graph as text", is_text, read_text};
