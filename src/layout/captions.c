#include "layout/captions.h"

#include "base/scan.h"
#include "ir/print.h"
#include "ir/source.h"

static const fxl_item *first_member(const fxl_outline *outline, const fxl_item *item) {
    while (item->kind == FXL_ITEM_RUN) item = fxl_item_at(outline, item->children.items[0]);
    return item;
}

/* The path of an item's module below that of the group that it is drawn in. */
static fxl_text relative_path(const fxl_outline *outline, const fxl_item *item) {
    fxl_text path = fxl_item_module(outline, item)->path;
    if (item->parent == FXL_NONE) return path;
    fxl_text outer = fxl_item_module(outline, fxl_item_at(outline, item->parent))->path;
    if (!outer.length || !fxl_module_path_within(path, outer)) return path;
    size_t start = outer.length + (path.length > outer.length);
    /* A bare index would be taken for a constant. */
    if (start < path.length && fxl_is_digit(path.data[start]))
        for (start--; start && path.data[start - 1] != '.';) start--;
    return fxl_text_from(path, start);
}

/* Empty when it says less than the module's name does. */
static fxl_text telling_class(const fxl_outline *outline, const fxl_item *item) {
    fxl_text name = fxl_module_short_class(fxl_item_module(outline, item)->class_name);
    return fxl_text_among(name, "Sequential ModuleList ModuleDict Module GraphModule") ? FXL_TEXT("") : name;
}

static fxl_text node_name(const fxl_outline *outline, const fxl_item *item) {
    return fxl_node_label(fxl_item_graph(outline, item), fxl_item_node(outline, item));
}

static fxl_text node_title(const fxl_outline *outline, const fxl_item *item) {
    const fxl_node *node = fxl_item_node(outline, item);
    if (item->kind == FXL_ITEM_OUTPUT) return FXL_TEXT("output");
    if (item->kind != FXL_ITEM_OPERATOR) return fxl_item_name(outline, item);
    if (node->op != FXL_OP_CALL_MODULE) return fxl_operator_short_name(fxl_name_text(node->target));
    bool has_class = fxl_text_equal(fxl_item_module(outline, item)->path, fxl_name_text(node->target)) &&
                     telling_class(outline, item).length;
    return has_class ? telling_class(outline, item) : fxl_name_text(node->target);
}

/* `mask`, when most of a stretch was traced from one line `mask = ...`. Otherwise empty. */
static fxl_text assigned_name(const fxl_outline *outline, const fxl_item *item) {
    fxl_name common = nullptr;
    uint32_t lead = 0;
    for (uint32_t at = item->first; at < item->end; at++) {
        const fxl_item *node = fxl_item_at(outline, outline->order.items[at]);
        fxl_name trace = fxl_metadata_get(&fxl_item_node(outline, node)->metadata, "stack_trace");
        if (node->detail) continue;
        if (!lead) common = trace;
        lead += trace == common ? 1 : -1;
    }
    fxl_source_line source;
    if (lead * 4 < item->operators || !fxl_innermost_frame(fxl_name_text(common), &source))
        return FXL_TEXT("");
    fxl_text name = fxl_text_take_word(&source.code);
    return fxl_text_starts_with(source.code, " = ") ? name : FXL_TEXT("");
}

/* A stretch without a name is known by its ends. */
static void print_stretch_title(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    fxl_text name = item->kind == FXL_ITEM_BLOCK ? FXL_TEXT("Block") : assigned_name(outline, item);
    fxl_out_text(out, name);
    if (name.length) return;
    uint32_t last = item->end - 1;
    while (last > item->first && fxl_item_at(outline, outline->order.items[last])->detail) last--;
    fxl_out_text(out, node_name(outline, fxl_item_at(outline, outline->order.items[item->first])));
    fxl_out_chars(out, " \u2026 ");
    fxl_out_text(out, node_name(outline, fxl_item_at(outline, outline->order.items[last])));
}

void fxl_print_item_title(fxl_out *out, const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index), *shown = first_member(outline, item);
    if (!fxl_item_is_group(shown)) {
        fxl_out_text(out, node_title(outline, shown));
    } else if (shown->kind == FXL_ITEM_SUBGRAPH) {
        fxl_name name = fxl_item_graph(outline, shown)->name;
        fxl_out_text(out, name && name->length ? fxl_name_text(name) : FXL_TEXT("subgraph"));
    } else if (shown->kind == FXL_ITEM_MODULE) {
        fxl_text title = telling_class(outline, shown);
        if (!title.length && shown == item) title = relative_path(outline, shown);
        if (!title.length) title = fxl_module_short_class(fxl_item_module(outline, shown)->class_name);
        fxl_out_text(out, title.length ? title : fxl_item_module(outline, shown)->path);
    } else {
        print_stretch_title(out, outline, shown);
    }
    if (shown == item) return;
    fxl_out_chars(out, " \u00d7");
    fxl_out_int(out, fxl_item_repeats(outline, item));
}

static void print_types(fxl_out *out, const fxl_graph *graph, const fxl_args *args) {
    for (uint32_t i = 0; i < args->count && out->length < 200; i++) {
        const fxl_arg *arg = &args->items[i];
        if (fxl_arg_has_children(arg)) print_types(out, graph, &arg->children);
        if (arg->kind != FXL_ARG_VALUE || graph->values.items[arg->value].kind == FXL_VALUE_UNDESCRIBED)
            continue;
        if (out->length) fxl_out_chars(out, ", ");
        fxl_print_value_type(out, &graph->values.items[arg->value]);
    }
}

void fxl_print_item_detail(fxl_out *out, const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    if (fxl_item_is_group(item)) {
        fxl_out_int(out, item->detail ? item->end - item->first : item->operators);
        fxl_out_chars(out, item->operators == 1 ? " op" : " ops");
        return;
    }
    const fxl_graph *graph = fxl_item_graph(outline, item);
    const fxl_node *node = fxl_item_node(outline, item);
    if (item->kind == FXL_ITEM_OUTPUT && outline->confined && item->parent == outline->node_count) {
        FXL_EACH (source, outline->sources, index)
            print_types(out, graph, &fxl_item_node(outline, fxl_item_at(outline, source))->outputs);
    } else if (node->op == FXL_OP_PLACEHOLDER && node->outputs.count &&
               node->outputs.items[0].kind != FXL_ARG_VALUE) {
        fxl_print_arg(out, outline->program, graph, node->outputs.items);
    } else {
        print_types(out, graph, node->op == FXL_OP_OUTPUT ? &node->args : &node->outputs);
    }
}

/* `layers.0–31` */
static void print_run_note(fxl_out *out, const fxl_outline *outline, const fxl_item *run) {
    const fxl_item *first = first_member(outline, run), *last = run;
    while (last->kind == FXL_ITEM_RUN)
        last = fxl_item_at(outline, last->children.items[last->children.count - 1]);
    if (first->kind != FXL_ITEM_MODULE) return;
    fxl_text from = relative_path(outline, first), to = relative_path(outline, last);
    fxl_out_text(out, from);
    if (fxl_text_equal(from, to)) return;
    size_t common = 0;
    for (size_t i = 0; i < from.length && i < to.length && from.data[i] == to.data[i]; i++)
        if (from.data[i] == '.' || from.data[i] == '_') common = i + 1;
    fxl_out_chars(out, "\u2013");
    fxl_out_text(out, fxl_text_from(to, common));
}

void fxl_print_group_note(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    if (item->kind == FXL_ITEM_RUN) print_run_note(out, outline, item);
    if (item->kind != FXL_ITEM_MODULE) return;
    const fxl_module *module = fxl_item_module(outline, item);
    fxl_out_text(out, telling_class(outline, item).length ? relative_path(outline, item)
                                                          : fxl_module_short_class(module->class_name));
    if (!module->call) return;
    fxl_out_chars(out, ", call ");
    fxl_out_int(out, (int64_t)module->call + 1);
}

void fxl_print_constants(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    const fxl_args *args = &fxl_item_node(outline, item)->args;
    for (uint32_t i = 0; i < args->count; i++) {
        const fxl_arg *arg = &args->items[i];
        if (arg->kind != FXL_ARG_INT && arg->kind != FXL_ARG_FLOAT && arg->kind != FXL_ARG_STRING) continue;
        if (out->length) fxl_out_chars(out, ", ");
        if (arg->kind == FXL_ARG_INT && arg->integer == INT64_MAX)
            fxl_out_chars(out, "end");
        else if (arg->kind == FXL_ARG_FLOAT)
            fxl_out_format(out, "%.4g", arg->real);
        else
            fxl_print_arg(out, outline->program, fxl_item_graph(outline, item), arg);
    }
}

static fxl_text last_two_names(fxl_text path) {
    for (size_t at = path.length, dots = 0; at; at--)
        if (path.data[at - 1] == '.' && ++dots == 2) return fxl_text_from(path, at);
    return path;
}

fxl_text fxl_short_weight_name(const fxl_outline *outline, uint32_t weight, const fxl_item *user) {
    fxl_text name = fxl_item_name(outline, fxl_item_at(outline, weight)), before;
    fxl_text path = fxl_item_module(outline, user)->path;
    if (path.length && name.length > path.length && fxl_module_path_within(name, path))
        return fxl_text_from(name, path.length + 1);
    if (fxl_text_split(name, "_parameters_", &before, &name) ||
        fxl_text_split(name, "_buffers_", &before, &name))
        name.length -= fxl_text_ends_with(name, "_");
    return last_two_names(name);
}

void fxl_print_result(fxl_out *out, const fxl_outline *outline, const fxl_item *group) {
    for (uint32_t at = group->end; at-- > group->first;) {
        uint32_t node = outline->order.items[at];
        FXL_EACH (index, outline->users, node) {
            const fxl_item *user = fxl_item_at(outline, index);
            if (user->detail || fxl_item_at(outline, node)->detail || fxl_item_holds(group, user)) continue;
            fxl_print_item_detail(out, outline, node);
            return;
        }
    }
}

void fxl_print_operator_module(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    fxl_text path = last_two_names(relative_path(outline, item));
    /* `1.0` alone would be taken for a constant. */
    if (path.length && strspn(path.data, "0123456789.") >= path.length) fxl_out_chars(out, "module ");
    if (!fxl_text_equal(relative_path(outline, item), node_title(outline, item))) fxl_out_text(out, path);
}

void fxl_print_stub_title(fxl_out *out, const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    if (item->kind == FXL_ITEM_MODULE) {
        fxl_out_text(out, relative_path(outline, item));
    } else if (fxl_item_is_group(item)) {
        fxl_print_item_title(out, outline, index);
    } else {
        if (item->kind == FXL_ITEM_OPERATOR)
            fxl_out_text(out, fxl_module_short_path(&outline->modules, item->module));
        if (out->length) fxl_out_chars(out, " \u00b7 ");
        fxl_out_text(out, node_name(outline, item));
    }
}
