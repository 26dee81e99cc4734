/* The format "entangle-text": what Entangle's `str` of a graph gives. */
#include "base/scan.h"
#include "base/visible.h"
#include "codec/python.h"
#include "ir/entangle.h"
#include "ir/lookahead.h"
#include "ir/modules.h"
#include "ir/print.h"
#include "ir/targets.h"
#include "pass/forms.h"
#include "write/writer.h"

typedef struct printer {
    fxl_task *task;
    const fxl_program *program;
    const fxl_graph *graph;
    int64_t rank;
    bool holds_reprs; /* The graph is Entangle's own. An export's metadata is all strings. */
    fxl_out *out;
    fxl_out spare;
    fxl_arena syntax;
    fxl_module_frames frames;
    const char *fault; /* What the current node has that would read back as something else. */
} printer;

static void write_spare_as_string(printer *p) {
    fxl_print_string(p->out, fxl_out_contents(&p->spare));
    p->spare.length = 0;
}

static void write_arg(printer *p, const fxl_arg *arg);

static void write_items(printer *p, const fxl_arg *items, uint32_t count, const char *opening, char closing) {
    fxl_out_chars(p->out, opening);
    for (uint32_t i = 0; i < count; i++) {
        if (i) fxl_out_chars(p->out, ", ");
        if (closing == '}') {
            fxl_print_string(p->out, fxl_name_text(items[i].name));
            fxl_out_chars(p->out, ": ");
        }
        write_arg(p, &items[i]);
    }
    if (count == 1 && closing == ')') fxl_out_char(p->out, ',');
    fxl_out_char(p->out, closing);
}

/* Whatever is no number, string or container is written as a string. */
static void write_arg(printer *p, const fxl_arg *arg) {
    const fxl_args *items = &arg->children;
    switch (arg->kind) {
    case FXL_ARG_LIST: write_items(p, items->items, items->count, "[", ']'); return;
    case FXL_ARG_TUPLE: write_items(p, items->items, items->count, "(", ')'); return;
    case FXL_ARG_DICT: write_items(p, items->items, items->count, "{", '}'); return;
    /* Entangle's own writer drops a slice's bounds, and its reader accepts them. */
    case FXL_ARG_SLICE: write_items(p, items->items, items->count, "slice(", ')'); return;
    case FXL_ARG_GRAPH: p->fault = "a subgraph"; return;
    case FXL_ARG_UNKNOWN_CASE: p->fault = "an argument of a newer schema"; return;
    case FXL_ARG_VALUE:
        fxl_out_chars(&p->spare, "n__r");
        fxl_out_int(&p->spare, p->rank);
        fxl_out_chars(&p->spare, "__");
        fxl_write_visible(&p->spare, fxl_name_text(p->graph->values.items[arg->value].name));
        break;
    case FXL_ARG_OPERATOR: fxl_print_entangle_target(&p->spare, arg->text); break;
    case FXL_ARG_DEVICE: fxl_print_device(&p->spare, arg->device); break;
    case FXL_ARG_STRING:
    case FXL_ARG_OPAQUE:
        if (fxl_text_starts_with(fxl_name_text(arg->text), "n__r"))
            p->fault = "a string that looks like a node";
        fxl_out_name(&p->spare, arg->text);
        break;
    case FXL_ARG_DTYPE:
    case FXL_ARG_LAYOUT:
    case FXL_ARG_MEMORY_FORMAT:
    case FXL_ARG_ELLIPSIS: fxl_print_arg(&p->spare, p->program, p->graph, arg); break;
    default: fxl_print_arg(p->out, p->program, p->graph, arg); return;
    }
    write_spare_as_string(p);
}

static void write_arguments(printer *p, const fxl_node *node) {
    fxl_args args = node->args;
    fxl_arg results = {.kind = p->graph->returns_list ? FXL_ARG_LIST : FXL_ARG_TUPLE, .children = args};
    if (node->op == FXL_OP_OUTPUT && !p->graph->returns_single) args = (fxl_args){&results, 1, 1};
    uint32_t positional = 0;
    while (positional < args.count && args.items[positional].passed != FXL_PASSED_BY_KEYWORD) positional++;
    write_items(p, args.items, positional, "', args=(", ')');
    write_items(p, args.count ? args.items + positional : nullptr, args.count - positional, ", kwargs={",
                '}');
}

/* The metadata holds strings and reprs alike. A number or a container is taken for the latter. */
static bool write_printed(printer *p, fxl_text text) {
    fxl_py *tree;
    size_t end = 0;
    bool bare =
        text.length && (fxl_is_digit(text.data[0]) || (p->holds_reprs && memchr("-[{(", text.data[0], 4)));
    if (bare) {
        fxl_arena_reset(&p->syntax);
        bool parsed = fxl_python_parse(p->task, &p->syntax, text, &end, &tree);
        FXL_TRY(parsed || fxl_recover(p->task));
        bare = parsed && end == text.length && tree->kind != FXL_PY_BINARY;
    }
    if (bare) fxl_write_visible(p->out, text);
    if (!bare) fxl_print_string(p->out, text);
    return true;
}

/* A NodeSource prints as `(name=add, pass_name=, action=create, graph_id=1)`, which is not Python. */
static bool write_origin(printer *p, const fxl_metadata *metadata) {
    fxl_name origin = fxl_metadata_get(metadata, "from_node");
    if (!origin) return true;
    fxl_text text = fxl_text_trim(fxl_name_text(origin));
    fxl_out_chars(p->out, ", from_node=");
    bool is_source = fxl_text_starts_with(text, "(name=") &&
                     strcspn(text.data + 1, "()[]{}<>'\"") + 2 == text.length &&
                     fxl_text_ends_with(text, ")");
    if (is_source) fxl_write_visible(p->out, text);
    return is_source || write_printed(p, text);
}

static bool write_stacks(printer *p, const fxl_metadata *metadata) {
    fxl_name modules = fxl_metadata_get(metadata, "nn_module_stack");
    fxl_name functions = fxl_metadata_get(metadata, "source_fn_stack");
    if (modules) {
        p->frames.count = 0;
        FXL_TRY(fxl_module_stack_parse(&p->task->scratch, fxl_name_text(modules), &p->frames));
        fxl_out_chars(p->out, ", nn_stack=[");
        for (uint32_t i = 0; i < p->frames.count; i++) {
            if (i) fxl_out_chars(p->out, ", ");
            fxl_print_string(p->out, p->frames.items[i].path);
        }
        fxl_out_char(p->out, ']');
    }
    if (!functions) return true;
    fxl_out_chars(p->out, ", fn_stack=[");
    fxl_text name, target;
    for (fxl_text rest = fxl_name_text(functions); fxl_text_split(rest, ",", &name, &rest);) {
        fxl_print_string(p->out, name);
        if (!fxl_text_split(rest, ";", &target, &rest)) break;
        fxl_out_chars(p->out, ", ");
    }
    fxl_out_char(p->out, ']');
    return true;
}

static void write_tuple(printer *p, const char *label, const fxl_syms *syms) {
    fxl_out_chars(p->out, label);
    for (uint32_t i = 0; i < syms->count; i++) {
        fxl_print_sym(p->out, &syms->items[i]);
        fxl_out_chars(p->out, i + 1 < syms->count ? ", " : i ? "" : ",");
    }
    fxl_out_char(p->out, ')');
}

/* The summary has no room for quantization parameters, so such a tensor gets the whole record too. */
static bool write_record(printer *p, const fxl_tensor_meta *tensor, const fxl_metadata *metadata) {
    fxl_out *out = p->out;
    fxl_name format = fxl_metadata_get(metadata, "memory_format");
    write_tuple(p, "'tensor_meta': TensorMetadata(shape=(", &tensor->sizes);
    fxl_out_chars(out, ", dtype=torch.");
    fxl_print_dtype(out, tensor->dtype, false);
    fxl_out_chars(out, tensor->requires_grad ? ", requires_grad=True" : ", requires_grad=False");
    if (tensor->lacks & FXL_TENSOR_LACKS_STRIDES) fxl_out_chars(out, ", stride=None");
    if (!(tensor->lacks & FXL_TENSOR_LACKS_STRIDES)) write_tuple(p, ", stride=(", &tensor->strides);
    fxl_out_chars(out, ", memory_format=");
    fxl_write_visible(out, format ? fxl_name_text(format) : FXL_TEXT("None"));
    fxl_out_chars(out, ", is_quantized=True, qparams=");
    FXL_TRY(write_printed(p, fxl_name_text(fxl_metadata_get(metadata, "qparams"))));
    fxl_out_char(out, ')');
    return true;
}

static bool write_other_meta(printer *p, const fxl_metadata *metadata, const fxl_value *value) {
    const char *separator = "";
    fxl_out_chars(p->out, ", other_meta={");
    for (uint32_t i = 0; i < metadata->count; i++) {
        fxl_text key = fxl_name_text(metadata->items[i].key), text = fxl_name_text(metadata->items[i].text);
        if (fxl_text_among(key, "from_node nn_module_stack source_fn_stack memory_format")) continue;
        fxl_out_chars(p->out, separator);
        separator = ", ";
        if (fxl_text_is(key, "qparams") && value->kind == FXL_VALUE_TENSOR) {
            FXL_TRY(write_record(p, value->tensor, metadata));
            continue;
        }
        fxl_print_string(p->out, key);
        fxl_out_chars(p->out, ": ");
        if (fxl_text_is(key, "val")) fxl_print_string(p->out, text);
        FXL_TRY(fxl_text_is(key, "val") || write_printed(p, text));
    }
    if (fxl_value_is_sym(value) && !fxl_metadata_get(metadata, "val")) {
        fxl_out_chars(p->out, separator);
        fxl_out_chars(p->out, "'val': ");
        fxl_print_value_type(&p->spare, value);
        write_spare_as_string(p);
    }
    fxl_out_chars(p->out, "})");
    return true;
}

static bool write_node(printer *p, const fxl_node *node) {
    static const fxl_value nothing;
    fxl_out *out = p->out;
    const fxl_value *value =
        node->outputs.count ? &p->graph->values.items[node->outputs.items->value] : &nothing;
    fxl_text name = value->name ? fxl_name_text(value->name) : fxl_node_label(p->graph, node);
    fxl_out_chars(out, "\n    Node[rank=");
    fxl_out_int(out, p->rank);
    fxl_out_chars(out, "](op=");
    fxl_out_chars(out, fxl_op_name(node->op));
    fxl_out_chars(out, ", name=");
    fxl_write_visible(out, name);
    fxl_out_chars(out, ", target='");
    if (node->op == FXL_OP_CALL_FUNCTION) fxl_print_entangle_target(&p->spare, node->target);
    if (node->op != FXL_OP_CALL_FUNCTION) fxl_out_name(&p->spare, node->target);
    fxl_write_visible(out, fxl_out_contents(&p->spare));
    if (fxl_text_contains(name, ", target='") || fxl_text_contains(fxl_out_contents(&p->spare), "', args=")) {
        p->fault = "a name that looks like the rest of the line";
    }
    p->spare.length = 0;
    write_arguments(p, node);
    if (value->kind == FXL_VALUE_TENSOR &&
        !(fxl_syms_are_plain(&value->tensor->sizes) && fxl_syms_are_plain(&value->tensor->strides))) {
        p->fault = "a size that is no symbolic expression";
    }
    if (p->fault) {
        return fxl_fail(p->task, FXL_REFUSED, "node %.*s has %s, which Entangle's text cannot hold",
                        FXL_QUOTE(name), p->fault);
    }
    if (value->kind == FXL_VALUE_TENSOR && !(value->tensor->lacks & FXL_TENSOR_LACKS_SIZES)) {
        fxl_out_chars(out, ", tensor_meta=");
        fxl_print_dtype(out, value->tensor->dtype, false);
        fxl_print_syms(&p->spare, &value->tensor->sizes);
        fxl_write_visible(out, fxl_out_contents(&p->spare));
        p->spare.length = 0;
    }
    return write_origin(p, &node->metadata) && write_stacks(p, &node->metadata) &&
           write_other_meta(p, &node->metadata, value);
}

static bool write_graph(printer *p) {
    fxl_entangle_label label = fxl_entangle_label_of(p->program);
    p->rank = label.rank;
    p->holds_reprs = fxl_metadata_get(&p->program->metadata, "rank");
    fxl_out_format(p->out, "Graph[rank=%lld](", (long long)label.rank);
    fxl_write_visible(p->out, label.direction);
    fxl_out_format(p->out, ", gid=%lld) [", (long long)label.gid);
    for (uint32_t i = 0; i < p->graph->nodes.count; i++) {
        fxl_prefetch_values(p->graph, i, FXL_USED_NAMES);
        FXL_TRY(write_node(p, &p->graph->nodes.items[i]));
    }
    fxl_out_chars(p->out, "\n]\n");
    return fxl_out_flush(p->task, &p->spare);
}

static bool write_entangle_text(fxl_job *job) {
    fxl_task *task = &job->task;
    fxl_model *model;
    fxl_program *program;
    FXL_TRY((model = fxl_job_derive(job, job->model)) && (program = fxl_model_chosen_program(task, model)));
    fxl_notice_first_program(&job->task, job->model);
    FXL_TRY(fxl_to_fx_form(task, model, program));
    printer p = {task, program, program->graphs.items, .out = &job->out,
                 .spare = fxl_out_to_memory(&task->scratch)};
    bool written = write_graph(&p);
    fxl_arena_free(&p.syntax);
    return written;
}

const fxl_writer fxl_entangle_text_format = {"entangle-text",          "log", "text/plain",
                                             "Entangle graph as text", "",    write_entangle_text};
