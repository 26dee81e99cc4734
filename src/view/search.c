/* Finding items by what they are called, what they do and what they produce. */
#include "base/scan.h"
#include "codec/regex.h"
#include "ir/print.h"
#include "view/view.h"

constexpr int MAX_TERMS = 16;

enum { NAME = 1, OPERATOR = 2, MODULE = 4, DTYPE = 8, SHAPE = 16, ANY_FIELD = 31 };

typedef struct term {
    int fields;
    fxl_text word; /* In lower case. */
    fxl_regex *regex;
    fxl_map verdicts; /* Nodes share their targets, modules and types, so each is tried once. */
} term;

typedef struct search {
    fxl_task *task;
    const fxl_outline *outline;
    term terms[MAX_TERMS];
    uint32_t term_count;
    fxl_out printed;
    fxl_indices *hits;
    fxl_text label; /* Of the current node. It has been tried, and is mostly its value's name too. */
} search;

static char lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 32) : c; }

/* Gives where the word ends, when it is found at or after `from`; otherwise 0. */
static size_t find_word(fxl_text text, fxl_text word, size_t from) {
    for (size_t at = from; at + word.length <= text.length; at++) {
        size_t same = 0;
        while (same < word.length && lower(text.data[at + same]) == word.data[same]) same++;
        if (same == word.length) return at + same;
    }
    return 0;
}

static bool text_matches(const term *wanted, fxl_text text) {
    return text.length &&
           (wanted->regex ? fxl_regex_finds(wanted->regex, text) : find_word(text, wanted->word, 0) != 0);
}

/* `shape:16` finds a dimension of 16, and not one of 160. */
static bool shape_matches(const term *wanted, fxl_text shape) {
    if (wanted->fields != SHAPE || wanted->regex) return text_matches(wanted, shape);
    for (size_t end = 0; (end = find_word(shape, wanted->word, end)); end -= wanted->word.length - 1) {
        size_t start = end - wanted->word.length;
        if ((!start || !fxl_is_word_byte(shape.data[start - 1])) &&
            (end == shape.length || !fxl_is_word_byte(shape.data[end])))
            return true;
    }
    return false;
}

static bool tensor_matches(search *state, const term *wanted, const fxl_tensor_meta *tensor) {
    const fxl_dtype_info *dtype = fxl_dtype_describe(tensor->dtype);
    if (wanted->fields == DTYPE && !wanted->regex && fxl_dtype_find(wanted->word))
        return fxl_dtype_find(wanted->word) == dtype;
    if (wanted->fields & DTYPE && dtype &&
        (text_matches(wanted, fxl_text_of(dtype->name)) ||
         text_matches(wanted, fxl_text_of(dtype->abbreviation))))
        return true;
    fxl_out *out = &state->printed;
    out->length = 0;
    if (wanted->fields == ANY_FIELD && dtype) fxl_out_chars(out, dtype->abbreviation);
    if (wanted->fields & SHAPE) fxl_print_syms(out, &tensor->sizes);
    if (wanted->regex && shape_matches(wanted, fxl_out_contents(out))) return true;
    size_t length = 0;
    for (size_t i = 0; i < out->length; i++)
        if (out->data[i] != ' ') out->data[length++] = out->data[i];
    out->length = length;
    return shape_matches(wanted, fxl_out_contents(out));
}

/* Without memory to remember it in, a verdict is simply reached again. */
static bool remember(search *state, term *wanted, const void *subject, bool verdict) {
    fxl_map_put(&state->task->scratch, &wanted->verdicts, (uintptr_t)subject, verdict);
    return verdict;
}

#define REMEMBERED(subject, test)                                                                            \
    ((known = fxl_map_get(&wanted->verdicts, (uintptr_t)(subject))) != FXL_NONE                              \
         ? known != 0                                                                                        \
         : remember(state, wanted, subject, test))

static bool value_matches(search *state, term *wanted, const fxl_value *value) {
    uint32_t known;
    fxl_text name = fxl_name_text(value->name);
    if (wanted->fields & NAME && name.data != state->label.data && text_matches(wanted, name)) return true;
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        if (value_matches(state, wanted, &value->elements[i])) return true;
    return wanted->fields & (DTYPE | SHAPE) && value->kind == FXL_VALUE_TENSOR &&
           REMEMBERED(value->tensor, tensor_matches(state, wanted, value->tensor));
}

static bool outputs_match(search *state, term *wanted, const fxl_graph *graph, const fxl_args *outputs) {
    for (uint32_t i = 0; i < outputs->count; i++) {
        const fxl_arg *arg = &outputs->items[i];
        if (arg->kind == FXL_ARG_VALUE && value_matches(state, wanted, &graph->values.items[arg->value]))
            return true;
        if (fxl_arg_has_children(arg) && outputs_match(state, wanted, graph, &arg->children)) return true;
    }
    return false;
}

static bool item_matches(search *state, term *wanted, uint32_t index) {
    const fxl_outline *outline = state->outline;
    const fxl_item *item = fxl_item_at(outline, index);
    const fxl_module *module = fxl_item_module(outline, item);
    uint32_t known;
    if (item->kind == FXL_ITEM_SUBGRAPH)
        return wanted->fields & NAME &&
               text_matches(wanted, fxl_name_text(fxl_item_graph(outline, item)->name));
    if (item->kind > FXL_ITEM_SUBGRAPH) return false;
    if (wanted->fields & MODULE && item->module &&
        REMEMBERED(module, text_matches(wanted, module->path) ||
                               text_matches(wanted, fxl_module_short_class(module->class_name))))
        return true;
    if (item->kind == FXL_ITEM_MODULE) return false;
    const fxl_graph *graph = fxl_item_graph(outline, item);
    const fxl_node *node = fxl_item_node(outline, item);
    fxl_text target = fxl_name_text(node->target);
    /* Every operator would answer to `torch` or `ops`, unless the word has more of the target. */
    if (!wanted->regex && !fxl_text_contains(wanted->word, ".")) fxl_text_skip(&target, "torch.ops.");
    if (wanted->fields & OPERATOR && fxl_node_is_call(node) &&
        REMEMBERED(node->target,
                   text_matches(wanted, target) || text_matches(wanted, fxl_operator_short_name(target))))
        return true;
    state->label = fxl_node_label(graph, node);
    if (wanted->fields & NAME && text_matches(wanted, state->label)) return true;
    if (wanted->fields & NAME && item->kind == FXL_ITEM_WEIGHT &&
        text_matches(wanted, fxl_item_name(outline, item)))
        return true;
    if (outputs_match(state, wanted, graph, &node->outputs)) return true;
    FXL_EACH (weight, outline->weights, index)
        if (item_matches(state, wanted, weight)) return true;
    return false;
}

static bool search_group(search *state, uint32_t group) {
    const fxl_indices *children = &fxl_item_at(state->outline, group)->children;
    for (uint32_t i = 0; i < children->count; i++) {
        uint32_t child = children->items[i], matched = 0;
        while (matched < state->term_count && item_matches(state, &state->terms[matched], child)) matched++;
        if (matched == state->term_count) FXL_TRY(FXL_PUSH(&state->task->scratch, state->hits, child));
        if (child > state->outline->node_count) FXL_TRY(search_group(state, child));
    }
    return true;
}

/* A word goes on past a space after a comma, so a shape can be typed as it is shown. */
static bool read_word(search *state, fxl_text *rest, term *read) {
    char *word = FXL_NEW(&state->task->scratch, char, rest->length);
    size_t at = 0, length = 0;
    FXL_TRY(word);
    for (; at < rest->length; at++) {
        char c = lower(rest->data[at]);
        if (fxl_is_blank(c) && (!length || word[length - 1] != ',')) break;
        bool is_times = c == 'x' && read->fields == SHAPE && length && fxl_is_digit(word[length - 1]);
        if (!fxl_is_blank(c)) word[length++] = is_times ? ',' : c;
    }
    *rest = fxl_text_from(*rest, at);
    read->word = (fxl_text){word, length - (length && word[length - 1] == ',')};
    if (read->fields == DTYPE) fxl_text_skip(&read->word, "torch.");
    return true;
}

/* The closing slash may be missing while the expression is being typed. */
static bool read_regex(search *state, fxl_text *rest, term *read) {
    size_t end = 0;
    while (end < rest->length && rest->data[end] != '/')
        end += 1 + (rest->data[end] == '\\' && end + 1 < rest->length);
    read->word = fxl_text_slice(*rest, 0, end);
    *rest = fxl_text_from(*rest, end);
    if (!fxl_text_skip(rest, "/i")) fxl_text_skip(rest, "/");
    return (read->regex = fxl_regex_compile(state->task, read->word)) != nullptr;
}

bool fxl_view_search(fxl_task *task, const fxl_view *view, fxl_text query, fxl_indices *hits) {
    static const char prefixes[][8] = {"name:", "op:", "module:", "dtype:", "shape:"};
    search state = {task, &view->picture.outline, .printed = fxl_out_to_memory(&task->scratch), .hits = hits};
    while ((query = fxl_text_trim_start(query)).length) {
        if (state.term_count == MAX_TERMS)
            return fxl_fail(task, FXL_BAD_REQUEST, "a query can have at most %d words", MAX_TERMS);
        term *read = &state.terms[state.term_count];
        *read = (term){.fields = ANY_FIELD};
        for (size_t i = 0; i < FXL_COUNT_OF(prefixes) && read->fields == ANY_FIELD; i++)
            if (fxl_text_skip(&query, prefixes[i])) read->fields = 1 << i;
        query = fxl_text_trim_start(query);
        FXL_TRY(fxl_text_skip(&query, "/") ? read_regex(&state, &query, read)
                                           : read_word(&state, &query, read));
        state.term_count += read->word.length > 0;
    }
    return !state.term_count ||
           (search_group(&state, state.outline->node_count) && state.printed.status == FXL_OK);
}
