/* What is written in each box, and so how large it is. */
#include <math.h>

#include "base/scan.h"
#include "base/visible.h"
#include "ir/print.h"
#include "ir/source.h"
#include "layout/picture.h"

#define MAX_TEXT_WIDTH 230
#define MAX_CONSTANTS_WIDTH 90
#define MAX_WEIGHT_ROWS 5
#define INSET 10
#define ROW 13
#define SIGN_ROOM 16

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
    if (item->kind != FXL_ITEM_OPERATOR) return node_name(outline, item);
    if (node->op != FXL_OP_CALL_MODULE) return fxl_operator_short_name(fxl_name_text(node->target));
    bool has_class = fxl_text_equal(fxl_item_module(outline, item)->path, fxl_name_text(node->target)) &&
                     telling_class(outline, item).length;
    return has_class ? telling_class(outline, item) : fxl_name_text(node->target);
}

/* `mask`, when most of a stretch was traced from one line `mask = ...`. Otherwise empty. */
static fxl_text assigned_name(const fxl_outline *outline, const fxl_item *item) {
    fxl_name common = NULL;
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

static void print_group_note(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
    if (item->kind == FXL_ITEM_RUN) print_run_note(out, outline, item);
    if (item->kind != FXL_ITEM_MODULE) return;
    const fxl_module *module = fxl_item_module(outline, item);
    fxl_out_text(out, telling_class(outline, item).length ? relative_path(outline, item)
                                                          : fxl_module_short_class(module->class_name));
    if (!module->call) return;
    fxl_out_chars(out, ", call ");
    fxl_out_int(out, (int64_t)module->call + 1);
}

/* The numbers that make `mul` a scaling, or say what `transpose` swaps. */
static void print_constants(fxl_out *out, const fxl_outline *outline, const fxl_item *item) {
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

/* Takes what was printed as a label, cut to `limit`, and gives its width. An empty text makes no label. A
 * failure is left in `fitted`. */
static float add_label(fxl_picture *picture, fxl_font font, float x, float y, double limit) {
    fxl_out *fitted = &picture->fitted;
    fxl_text text = fxl_out_contents(&picture->printed);
    picture->printed.length = 0;
    if (!text.length) return 0;
    fxl_write_visible(fitted, text.length > 400 ? fxl_text_slice(text, 0, 400) : text);
    double width = fxl_text_width(fxl_out_contents(fitted), font);
    if (width > limit) {
        text = fxl_out_contents(fitted);
        width = fxl_text_width(FXL_TEXT("\u2026"), font);
        for (size_t end = fitted->length = 0; end < text.length; fitted->length = end) {
            fxl_text_next_char(text, &end);
            double step = fxl_text_width(fxl_text_slice(text, fitted->length, end), font);
            if (width + step > limit) break;
            width += step;
        }
        fxl_out_chars(fitted, "\u2026");
    }
    fxl_label label = {x, y, font, fxl_out_intern(fitted, &picture->strings)};
    if (!label.text || !FXL_PUSH(&picture->memory, &picture->labels, label))
        fitted->status = FXL_OUT_OF_MEMORY;
    return (float)ceil(width);
}

static void widen(fxl_card *card, float width) { card->width = fmaxf(card->width, width); }

static void print_detail_or_number(fxl_picture *picture, uint32_t item) {
    if (picture->heat.numbers && !isnan(picture->heat.numbers[item]))
        fxl_print_amount(&picture->printed, picture->heat.numbers[item], picture->heat.unit);
    else
        fxl_print_item_detail(&picture->printed, &picture->outline, item);
}

static const fxl_value *weight_value(const fxl_outline *outline, uint32_t index) {
    const fxl_item *item = fxl_item_at(outline, index);
    const fxl_args *outputs = &fxl_item_node(outline, item)->outputs;
    bool has_value = outputs->count && outputs->items[0].kind == FXL_ARG_VALUE;
    return has_value ? &fxl_item_graph(outline, item)->values.items[outputs->items[0].value] : NULL;
}

static bool alike(const fxl_outline *outline, uint32_t a, uint32_t b) {
    const fxl_value *left = weight_value(outline, a), *right = weight_value(outline, b);
    return left && right && fxl_same_type(left, right) &&
           fxl_item_at(outline, a)->mark == fxl_item_at(outline, b)->mark;
}

static fxl_text last_two_names(fxl_text path) {
    for (size_t at = path.length, dots = 0; at; at--)
        if (path.data[at - 1] == '.' && ++dots == 2) return fxl_text_from(path, at);
    return path;
}

/* `weight`, of `layers.0.mlp.weight` or of Dynamo's `l_self_modules_mlp_parameters_weight_`. */
static fxl_text short_weight_name(const fxl_outline *outline, uint32_t weight, const fxl_item *user) {
    fxl_text name = fxl_weight_name(outline, fxl_item_at(outline, weight)), before;
    fxl_text path = fxl_item_module(outline, user)->path;
    if (path.length && name.length > path.length && fxl_module_path_within(name, path))
        return fxl_text_from(name, path.length + 1);
    if (fxl_text_split(name, "_parameters_", &before, &name) ||
        fxl_text_split(name, "_buffers_", &before, &name))
        name.length -= fxl_text_ends_with(name, "_");
    return last_two_names(name);
}

/* Neighbouring weights of one type share a row. */
static void add_weight_rows(fxl_picture *picture, uint32_t index, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    const uint32_t *sources = outline->sources.items;
    fxl_out *out = &picture->printed;
    for (uint32_t at = outline->sources.starts[index], end = outline->sources.starts[index + 1], rows = 0;
         at < end;) {
        uint32_t weight = sources[at], names = 0;
        bool is_last = rows == MAX_WEIGHT_ROWS;
        for (; at < end; at++) {
            if (fxl_item_at(outline, sources[at])->kind != FXL_ITEM_WEIGHT) continue;
            if (!names) weight = sources[at];
            if (names && !is_last && !alike(outline, weight, sources[at])) break;
            if (names++ >= 2) continue;
            if (names > 1) fxl_out_chars(out, ", ");
            fxl_out_text(out, short_weight_name(outline, sources[at], fxl_item_at(outline, index)));
        }
        if (!names) break;
        if (names > 2) {
            fxl_out_chars(out, " +");
            fxl_out_int(out, names - 2);
        }
        card->height += ROW;
        float width = add_label(picture, FXL_FONT_NOTE, INSET, card->height, 150);
        if (!is_last) fxl_print_item_detail(out, outline, weight);
        widen(card,
              width + INSET + add_label(picture, FXL_FONT_RIGHT_TYPE, -INSET, card->height, MAX_TEXT_WIDTH));
        rows++;
    }
}

static bool holds_weights(const fxl_outline *outline, uint32_t index) {
    FXL_EACH (source, outline->sources, index)
        if (fxl_item_at(outline, source)->kind == FXL_ITEM_WEIGHT) return true;
    return false;
}

static void write_node_card(fxl_picture *picture, uint32_t index, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    const fxl_item *item = fxl_item_at(outline, index);
    fxl_out *out = &picture->printed;
    bool is_operator = item->kind == FXL_ITEM_OPERATOR,
         has_weights = item->kind != FXL_ITEM_INPUT && holds_weights(outline, index);
    uint32_t title = picture->labels.count;
    card->height = 17;
    fxl_print_item_title(out, outline, index);
    card->width = add_label(picture, FXL_FONT_CENTRED_TITLE, 0, card->height, MAX_TEXT_WIDTH);
    if (is_operator && !fxl_text_equal(relative_path(outline, item), node_title(outline, item)))
        fxl_out_text(out, last_two_names(relative_path(outline, item)));
    if (out->length && fxl_is_digit(*out->data) && !fxl_text_contains(fxl_out_contents(out), ".")) {
        out->length = 0;
        fxl_out_chars(out, "module ");
        fxl_out_text(out, relative_path(outline, item));
    }
    double limit = out->length ? 150 : MAX_CONSTANTS_WIDTH;
    if (is_operator && !out->length && !has_weights) print_constants(out, outline, item);
    float note = add_label(picture, FXL_FONT_RIGHT_NOTE, -INSET, card->height, limit);
    if (note > 0) card->width += INSET + note;
    if ((note > 0 || has_weights) && picture->labels.count > title) {
        picture->labels.items[title].font = FXL_FONT_TITLE;
        picture->labels.items[title].x = INSET;
    }
    if (has_weights) add_weight_rows(picture, index, card);
    print_detail_or_number(picture, index);
    if (out->length) {
        card->height += ROW;
        float type = has_weights
                         ? add_label(picture, FXL_FONT_RIGHT_TYPE, -INSET, card->height, MAX_TEXT_WIDTH)
                         : add_label(picture, FXL_FONT_CENTRED_TYPE, 0, card->height, MAX_TEXT_WIDTH);
        if (has_weights) fxl_out_chars(out, "\u2192");
        widen(card, type + 2 * add_label(picture, FXL_FONT_NOTE, INSET, card->height, MAX_TEXT_WIDTH));
    }
    card->width = fmaxf(card->width, 44) + (is_operator ? 2 * INSET : 3 * INSET);
    card->height += 8;
}

/* The type of the last value that leaves a group. */
static void print_result(fxl_out *out, const fxl_outline *outline, const fxl_item *group) {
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

static void write_group_card(fxl_picture *picture, uint32_t index, bool open, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    fxl_out *out = &picture->printed;
    fxl_print_item_title(out, outline, index);
    float title = add_label(picture, open ? FXL_FONT_TITLE : FXL_FONT_CENTRED_TITLE, open ? 12 : 0,
                            open ? 18 : 20, 280);
    print_group_note(out, outline, fxl_item_at(outline, index));
    if (open) {
        card->width = title + 12 + 8;
        card->right_width =
            add_label(picture, FXL_FONT_RIGHT_NOTE, -INSET - SIGN_ROOM, 18, 150) + INSET + SIGN_ROOM + 8;
    } else {
        if (out->length) fxl_out_chars(out, " \u00b7 ");
        print_detail_or_number(picture, index);
        card->width =
            fmaxf(title + 2 * SIGN_ROOM, add_label(picture, FXL_FONT_CENTRED_NOTE, 0, 35, 280)) + 2 * INSET;
        print_result(out, outline, fxl_item_at(outline, index));
        card->height = out->length ? 56 : 44;
        widen(card, add_label(picture, FXL_FONT_CENTRED_TYPE, 0, 48, MAX_TEXT_WIDTH) + 2 * INSET);
    }
    fxl_out_chars(out, open ? "\u2212" : "+");
    add_label(picture, FXL_FONT_SIGN, -INSET + 1, open ? 18 : 20, MAX_TEXT_WIDTH);
}

static void write_stub_card(fxl_picture *picture, const fxl_box *box, fxl_card *card) {
    const fxl_outline *outline = &picture->outline;
    const fxl_item *item = fxl_item_at(outline, box->item);
    fxl_out *out = &picture->printed;
    if (box->more) {
        fxl_out_int(out, (int64_t)box->more + 1);
        fxl_out_chars(out, " more");
    } else if (item->kind == FXL_ITEM_MODULE) {
        fxl_out_text(out, relative_path(outline, item));
    } else if (fxl_item_is_group(item)) {
        fxl_print_item_title(out, outline, box->item);
    } else {
        if (item->kind == FXL_ITEM_OPERATOR)
            fxl_out_text(out, fxl_module_short_path(&outline->modules, item->module));
        if (out->length) fxl_out_chars(out, " \u00b7 ");
        fxl_out_text(out, node_name(outline, item));
    }
    card->width = add_label(picture, FXL_FONT_CENTRED_NOTE, 0, 13, 160) + 16;
    card->height = 18;
}

/* Without this, a value whose edges all start at stubs would look unused. */
static void add_distant_uses(fxl_picture *picture, uint32_t count, fxl_card *card) {
    fxl_out_chars(&picture->printed, "feeds ");
    fxl_out_int(&picture->printed, count);
    fxl_out_chars(&picture->printed, " further on");
    card->height += ROW;
    widen(card, add_label(picture, FXL_FONT_CENTRED_NOTE, 0, card->height - 8, MAX_TEXT_WIDTH) + 3 * INSET);
}

bool fxl_picture_write_card(fxl_picture *picture, fxl_box *box) {
    uint64_t key = (uint64_t)box->more << 35 | (uint64_t)box->kind << 32 | box->item;
    uint32_t *known = fxl_map_at(&picture->memory, &picture->card_of, key);
    FXL_TRY(known);
    if (*known == FXL_NONE) {
        fxl_card card = {.first_label = picture->labels.count};
        picture->printed.status = picture->fitted.status = FXL_OK;
        if (box->kind == FXL_BOX_STUB)
            write_stub_card(picture, box, &card);
        else if (box->kind >= FXL_BOX_CLOSED)
            write_group_card(picture, box->item, box->kind == FXL_BOX_OPEN, &card);
        else
            write_node_card(picture, box->item, &card);
        if (box->kind != FXL_BOX_STUB && box->more) add_distant_uses(picture, box->more, &card);
        card.label_count = picture->labels.count - card.first_label;
        /* Even sizes keep every border on a whole pixel. */
        card.width = 2 * ceilf(card.width / 2);
        card.height = 2 * ceilf(card.height / 2);
        FXL_TRY(picture->printed.status == FXL_OK && picture->fitted.status == FXL_OK);
        FXL_TRY(FXL_PUSH(&picture->memory, &picture->cards, card));
        *known = picture->cards.count - 1;
    }
    box->card = picture->cards.items[*known];
    return true;
}

void fxl_picture_forget_cards(fxl_picture *picture) {
    fxl_arena_free(&picture->memory);
    picture->remembered_bytes = 0;
    picture->card_of = (fxl_map){0};
    picture->placements = (fxl_text_map){0};
    memset(&picture->cards, 0, sizeof picture->cards);
    memset(&picture->labels, 0, sizeof picture->labels);
}
