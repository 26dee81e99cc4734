#include "write/code/code.h"

#include "base/scan.h"
#include "base/visible.h"
#include "ir/lookahead.h"
#include "ir/print.h"
#include "ir/source.h"
#include "pass/forms.h"
#include "pass/forms/namespace.h"
#include "write/code/expression.h"
#include "write/writer.h"

typedef struct printer {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    const fxl_indices *origins;
    fxl_code_lines *lines;
    fxl_out *out;
    fxl_out spare;
    fxl_name *class_names; /* For each graph, once a class has been promised for it. */
} printer;

/* One class. */
typedef struct block {
    printer *p;
    uint32_t index;
    uint32_t depth;
    fxl_graph *graph;
    fxl_code_scope scope;
    fxl_map variables;
    fxl_lists uses;
    uint32_t *last_user; /* Of each value; 0 for none, since the first node uses nothing. */
    fxl_namespace class_names;
    fxl_indices subgraphs;
    bool commented;
    fxl_name stack_trace;
    fxl_source_line source; /* Of the last comment; without a file if that was no frame. */
} block;

/* Ends the line before. */
static bool start_line(block *b, uint32_t indent, uint32_t node) {
    printer *p = b->p;
    if (fxl_out_position(p->out)) fxl_out_char(p->out, '\n');
    for (uint32_t i = 0; indent != FXL_NONE && i < b->depth + indent; i++) fxl_out_chars(p->out, "    ");
    if (!p->lines) return true;
    if (node != FXL_NONE && p->origins) node = p->origins[b->index].items[node];
    return FXL_PUSH(&p->task->scratch, &p->lines->graphs, b->index) &&
           FXL_PUSH(&p->task->scratch, &p->lines->nodes, node);
}

static bool blank_line(block *b) { return start_line(b, FXL_NONE, FXL_NONE); }

static const fxl_value *value_of(const block *b, const fxl_node *node) {
    const fxl_arg *output = node->outputs.items;
    return node->outputs.count && output->kind == FXL_ARG_VALUE ? &b->graph->values.items[output->value]
                                                                : nullptr;
}

static void write_annotation(block *b, const fxl_value *value) {
    if (value->kind != FXL_VALUE_TENSOR && !fxl_value_is_sym(value)) return;
    fxl_out *out = b->p->out;
    fxl_print_value_type(&b->p->spare, value);
    fxl_text type = fxl_out_contents(&b->p->spare);
    bool plain = !memchr(type.data, '"', type.length) && !memchr(type.data, '\\', type.length);
    fxl_out_chars(out, plain ? ": \"" : ": ");
    if (plain) fxl_write_visible(out, type);
    if (plain) fxl_out_char(out, '"');
    if (!plain) fxl_print_string(out, type);
    b->p->spare.length = 0;
}

/* An input's target names the parameter, unless Python would confuse it with something else. */
static bool has_own_parameter(block *b, const fxl_node *node, fxl_text *stars, fxl_text *name) {
    *name = fxl_name_text(node->target);
    *stars = fxl_text_skip(name, "**")  ? FXL_TEXT("**")
             : fxl_text_skip(name, "*") ? FXL_TEXT("*")
                                        : FXL_TEXT("");
    fxl_name known = fxl_find_name(b->p->model->strings, *name);
    bool is_variable = known && fxl_map_get(&b->variables, known->id) != FXL_NONE;
    if (fxl_is_identifier(*name) && !is_variable && !fxl_text_among(*name, "self torch")) return true;
    *name = fxl_name_text(value_of(b, node)->name);
    return false;
}

static bool write_definition(block *b, fxl_name class_name) {
    fxl_out *out = b->p->out;
    bool expanded = b->p->lines;
    FXL_TRY(start_line(b, 0, FXL_NONE));
    fxl_out_chars(out, "class ");
    fxl_out_chars(out, class_name ? class_name->text : "GraphModule");
    fxl_out_chars(out, "(torch.nn.Module):");
    FXL_TRY(start_line(b, 1, FXL_NONE));
    fxl_out_chars(out, "def forward(");
    FXL_TRY(!expanded || start_line(b, 2, FXL_NONE));
    fxl_out_chars(out, "self");
    bool defaults = false;
    for (uint32_t i = 0; i < b->graph->nodes.count; i++) {
        const fxl_node *node = &b->graph->nodes.items[i];
        if (node->op != FXL_OP_PLACEHOLDER || !value_of(b, node)) continue;
        fxl_text stars, name;
        has_own_parameter(b, node, &stars, &name);
        fxl_out_chars(out, expanded ? "," : ", ");
        FXL_TRY(!expanded || start_line(b, 2, i));
        /* Python allows a parameter without a default after one that has it only if it goes by keyword. */
        if (defaults && !node->args.count && !stars.length) fxl_out_chars(out, "*, ");
        defaults = node->args.count && !stars.length;
        fxl_out_text(out, stars);
        fxl_out_text(out, name);
        write_annotation(b, value_of(b, node));
        if (defaults) fxl_out_chars(out, " = ");
        if (defaults) fxl_write_python_arg(&b->scope, node->args.items);
    }
    if (expanded) fxl_out_char(out, ',');
    FXL_TRY(!expanded || start_line(b, 1, FXL_NONE));
    fxl_out_chars(out, "):");
    return true;
}

static bool same_source(const fxl_source_line *a, const fxl_source_line *b) {
    return fxl_text_equal(a->line, b->line) && fxl_text_equal(a->file, b->file) &&
           fxl_text_equal(a->function, b->function) && fxl_text_equal(a->code, b->code);
}

static bool write_source_comment(block *b, uint32_t index, bool first_line) {
    fxl_name stack_trace = fxl_metadata_get(&b->graph->nodes.items[index].metadata, "stack_trace");
    if (b->commented && stack_trace == b->stack_trace) return true;
    fxl_source_line source;
    if (!fxl_innermost_frame(fxl_name_text(stack_trace), &source)) source = (fxl_source_line){0};
    b->stack_trace = stack_trace;
    if (b->commented && same_source(&source, &b->source)) return true;
    b->commented = true;
    b->source = source;
    fxl_out *out = b->p->out;
    FXL_TRY((first_line || blank_line(b)) && start_line(b, 2, index));
    if (!source.file.data) {
        fxl_out_chars(out, "# No stacktrace found for following nodes");
        return true;
    }
    const char *const labels[] = {"# File: ", ":", " in ", ", code: "};
    const fxl_text parts[] = {source.file, source.line, source.function, source.code};
    for (size_t i = 0; i < FXL_COUNT_OF(parts); i++) {
        fxl_out_chars(out, labels[i]);
        fxl_write_visible(out, parts[i]);
    }
    return true;
}

/* Generated code lets go of each value after its last use. */
static void write_releases(block *b, uint32_t index) {
    fxl_out *out = b->p->out;
    const char *separator = ";  ";
    for (uint32_t i = b->uses.starts[index]; i < b->uses.starts[index + 1]; i++) {
        uint32_t value = b->uses.items[i];
        if (b->last_user[value] != index) continue;
        b->last_user[value] = FXL_NONE;
        fxl_out_chars(out, separator);
        fxl_out_name(out, b->graph->values.items[value].name);
        separator = " = ";
    }
    const fxl_value *own = value_of(b, &b->graph->nodes.items[index]);
    if (own && !b->last_user[own - b->graph->values.items]) {
        fxl_out_chars(out, separator);
        fxl_out_name(out, own->name);
        separator = " = ";
    }
    if (separator[0] == ' ') fxl_out_chars(out, " = None");
}

static bool write_fetch(block *b, const fxl_node *node) {
    fxl_text path = fxl_name_text(node->target);
    if (node->args.count == 1 && node->args.items->kind == FXL_ARG_GRAPH) {
        uint32_t subgraph = node->args.items->graph;
        fxl_name *class_name = &b->p->class_names[subgraph];
        if (!*class_name) {
            FXL_TRY(*class_name = fxl_namespace_take(&b->class_names, path));
            FXL_TRY(FXL_PUSH(&b->p->task->scratch, &b->subgraphs, subgraph));
        }
        path = fxl_name_text(*class_name);
    }
    fxl_write_python_attribute(&b->scope, path);
    return true;
}

static bool write_assignment(block *b, uint32_t index) {
    fxl_out *out = b->p->out;
    const fxl_node *node = &b->graph->nodes.items[index];
    const fxl_value *value = value_of(b, node);
    bool mutation = fxl_write_python_mutation(&b->scope, node);
    if (mutation) fxl_out_chars(out, ";  ");
    fxl_out_chars(out, value ? value->name->text : "_");
    if (value) write_annotation(b, value);
    fxl_out_chars(out, " = ");
    if (mutation) {
        fxl_write_python_arg(&b->scope, node->args.items);
    } else if (node->op == FXL_OP_GET_ATTR) {
        FXL_TRY(write_fetch(b, node));
    } else {
        fxl_write_python_call(&b->scope, node);
    }
    write_releases(b, index);
    return true;
}

static bool write_body(block *b) {
    fxl_out *out = b->p->out;
    const fxl_graph *graph = b->graph;
    bool first_line = true;
    for (uint32_t i = 0; i + 1 < graph->nodes.count; i++) {
        const fxl_node *node = &graph->nodes.items[i];
        fxl_text stars, parameter;
        fxl_prefetch_values(graph, i, FXL_USED_NAMES);
        if (node->op != FXL_OP_PLACEHOLDER) {
            FXL_TRY(write_source_comment(b, i, first_line) && start_line(b, 2, i) && write_assignment(b, i));
            first_line = false;
        } else if (value_of(b, node) && has_own_parameter(b, node, &stars, &parameter)) {
            FXL_TRY(start_line(b, 2, i));
            fxl_out_name(out, value_of(b, node)->name);
            fxl_out_chars(out, " = ");
            fxl_out_text(out, parameter);
            first_line = false;
        }
    }
    fxl_args results = fxl_graph_output(graph)->args;
    fxl_arg result = {.kind = graph->returns_list ? FXL_ARG_LIST : FXL_ARG_TUPLE, .children = results};
    FXL_TRY(start_line(b, 2, graph->nodes.count - 1));
    fxl_out_chars(out, "return ");
    fxl_write_python_arg(&b->scope, graph->returns_single && results.count == 1 ? results.items : &result);
    return true;
}

static bool write_class(printer *p, uint32_t index, uint32_t depth) {
    fxl_arena *scratch = &p->task->scratch;
    fxl_graph *graph = &p->program->graphs.items[index];
    block b = {.p = p, .index = index, .depth = depth, .graph = graph};
    b.scope = (fxl_code_scope){p->out, &p->spare, p->program, graph, p->model->strings, &b.variables};
    FXL_TRY(fxl_give_identifiers(scratch, p->model->strings, graph) &&
            fxl_graph_uses(scratch, graph, &b.uses));
    FXL_TRY(fxl_namespace_open(&b.class_names, scratch, p->model->strings, &(fxl_graph){0}));
    FXL_TRY(b.last_user = FXL_NEW(scratch, uint32_t, graph->values.count));
    for (uint32_t i = 0; i < graph->values.count; i++) {
        FXL_TRY(fxl_map_put(scratch, &b.variables, graph->values.items[i].name->id, i));
    }
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        for (uint32_t i = b.uses.starts[node]; i < b.uses.starts[node + 1]; i++)
            b.last_user[b.uses.items[i]] = node;
    }
    FXL_TRY((depth == 0 || blank_line(&b)) && write_definition(&b, p->class_names[index]) && write_body(&b));
    for (uint32_t i = 0; i < b.subgraphs.count; i++) FXL_TRY(write_class(p, b.subgraphs.items[i], depth + 1));
    return true;
}

bool fxl_write_code(fxl_job *job, fxl_out *out, fxl_code_lines *lines) {
    fxl_task *task = &job->task;
    fxl_indices *origins;
    printer p = {.task = task, .lines = lines, .out = out, .spare = fxl_out_to_memory(&task->scratch)};
    FXL_TRY((p.model = fxl_job_derive(job, job->model)) &&
            (p.program = fxl_model_chosen_program(task, p.model)));
    FXL_TRY(fxl_to_fx_form_traced(task, p.model, p.program, &origins));
    p.origins = origins;
    FXL_TRY(p.class_names = FXL_NEW(&task->scratch, fxl_name, p.program->graphs.count));
    return write_class(&p, 0, 0) && fxl_out_flush(task, &p.spare);
}

static bool write_py(fxl_job *job) {
    fxl_notice_first_program(&job->task, job->model);
    FXL_TRY(fxl_write_code(job, &job->out, nullptr));
    fxl_out_char(&job->out, '\n');
    return true;
}

const fxl_writer fxl_py_format = {"py", "py",    "text/x-python", "Python code, as print_readable writes it",
                                  "",   write_py};
