/* The end of a node's line in Entangle's text: its metadata, as Python prints it. Some of that is not Python,
 * so values are skipped by their brackets, and only those that mean something here are parsed. */
#include "read/entangle_val.h"
#include "read/text/cursor.h"

typedef struct meta_reader {
    fxl_cursor *c;
    fxl_metadata *metadata;
    fxl_value *value;
} meta_reader;

/* The index of the quote that closes the string at `start`, or `start` if it is a lone quote. */
static size_t string_end(fxl_text text, size_t start) {
    const char *opening = text.data + start, *end = text.data + text.length;
    for (const char *from = opening + 1, *quote; (quote = memchr(from, *opening, (size_t)(end - from)));
         from = quote + 1) {
        if (memchr(from, '\n', (size_t)(quote - from))) break;
        const char *escapes = quote;
        while (escapes[-1] == '\\') escapes--;
        if ((quote - escapes) % 2 == 0) return (size_t)(quote - text.data);
    }
    return start;
}

/* Up to the next comma or closing bracket that is not inside it. It may have line breaks, but holds no node.
 */
static bool take_printed(fxl_cursor *c, fxl_text *printed) {
    fxl_text rest = c->rest;
    size_t at = 0;
    bool is_object = fxl_text_starts_with(fxl_text_trim_start(rest), "<");
    for (uint32_t depth = 0; at < rest.length; at++) {
        char next = rest.data[at];
        if (next == '\'' || next == '"') at = string_end(rest, at);
        if (next == '(' || next == '[' || next == '{' || (next == '<' && is_object)) depth++;
        bool closes = next == ')' || next == ']' || next == '}' || (next == '>' && is_object && depth);
        if (!depth && (closes || next == ',')) {
            *printed = fxl_text_trim(fxl_text_slice(rest, 0, at));
            c->rest = fxl_text_from(rest, at);
            return true;
        }
        depth -= closes;
        if (next == '\n' && fxl_text_starts_with(fxl_text_trim_start(fxl_text_from(rest, at)), "Node["))
            break;
        while (next == '\n' && at + 1 < rest.length && fxl_is_blank(rest.data[at + 1])) at++;
    }
    return FXL_SYNTAX_ERROR(c, "this value's brackets do not close");
}

/* `*tree` is NULL when the text is not Python. */
static bool parse_printed(fxl_cursor *c, fxl_text printed, fxl_py **tree) {
    size_t end = 0;
    bool parsed = fxl_python_parse(c->task, &c->syntax, printed, &end, tree);
    if (!parsed || end < printed.length) *tree = nullptr;
    return parsed || fxl_recover(c->task);
}

static bool set_entry(meta_reader *r, fxl_text key, fxl_name text) {
    fxl_entry entry = {fxl_cursor_intern(r->c, key), text};
    FXL_TRY(entry.key && text);
    /* Only the summaries before the dict are ever stated twice. */
    for (uint32_t i = 0; i < r->metadata->count && i < 3; i++) {
        if (r->metadata->items[i].key == entry.key) return (r->metadata->items[i].text = text);
    }
    return FXL_PUSH(&r->c->model->arena, r->metadata, entry);
}

static void spell_part(fxl_out *out, const fxl_py *part) {
    fxl_text text = part->kind == FXL_PY_STRING ? part->text : part->source;
    fxl_text inside = text;
    bool is_class = fxl_text_skip(&inside, "<class '") && fxl_text_ends_with(inside, "'>");
    fxl_out_text(out, is_class ? fxl_text_slice(inside, 0, inside.length - 2) : text);
}

/* A frame is a name and a class, perhaps under a key, or in a summary only the name. */
static void spell_stack(fxl_out *out, const fxl_py *stack, bool has_keys) {
    for (const fxl_py *frame = stack->first; frame; frame = frame->next) {
        if (frame != stack->first) fxl_out_char(out, ';');
        if (stack->kind == FXL_PY_DICT) {
            spell_part(out, frame);
            frame = frame->next;
        }
        if (has_keys) fxl_out_char(out, ',');
        bool is_pair = frame->kind == FXL_PY_TUPLE && frame->count == 2;
        spell_part(out, is_pair ? frame->first : frame);
        fxl_out_char(out, ',');
        if (is_pair) spell_part(out, frame->first->next);
    }
}

static bool spell_entry(fxl_cursor *c, fxl_text key, fxl_text printed, fxl_name *text) {
    bool of_modules = fxl_text_is(key, "nn_module_stack");
    bool is_stack = of_modules || fxl_text_is(key, "source_fn_stack");
    bool is_string = fxl_text_starts_with(printed, "'") || fxl_text_starts_with(printed, "\"");
    fxl_py *tree = nullptr;
    if (is_stack || is_string) FXL_TRY(parse_printed(c, printed, &tree));
    if (is_stack && tree && (tree->kind == FXL_PY_LIST || tree->kind == FXL_PY_DICT)) {
        spell_stack(&c->spelling, tree, of_modules);
        return (*text = fxl_out_intern(&c->spelling, c->model->strings));
    }
    return (*text = fxl_cursor_intern(c, tree && tree->kind == FXL_PY_STRING ? tree->text : printed));
}

/* Most entries repeat from node to node. `start` is where this one's key is. */
static bool read_entry(meta_reader *r, const char *start, fxl_text key, fxl_text printed) {
    fxl_text whole = {start, (size_t)(printed.data - start) + printed.length};
    fxl_text_slot *slot = fxl_text_map_at(&r->c->task->scratch, &r->c->entries, whole);
    FXL_TRY(slot);
    fxl_name text = slot->value;
    FXL_TRY(text || spell_entry(r->c, key, printed, &text));
    slot->value = text;
    return set_entry(r, key, text);
}

static fxl_text field_of(const fxl_py *call, const char *name) {
    for (const fxl_py *field = call->first; field; field = field->next) {
        if (field->kind == FXL_PY_KEYWORD && fxl_text_is(field->text, name)) return field->first->source;
    }
    return FXL_TEXT("None");
}

/* `TensorMetadata(shape=(2, 3), ..., stride=(3, 1), ...)`, which adds to the summary before it. */
static bool read_record(meta_reader *r, fxl_text printed) {
    fxl_cursor *c = r->c;
    fxl_py *call;
    FXL_TRY(parse_printed(c, printed, &call));
    if (!call || call->kind != FXL_PY_CALL || r->value->kind != FXL_VALUE_TENSOR) return true;
    fxl_tensor_meta *tensor = fxl_arena_copy(&c->model->arena, r->value->tensor, 1, sizeof *tensor);
    FXL_TRY(r->value->tensor = tensor);
    tensor->requires_grad = fxl_text_is(field_of(call, "requires_grad"), "True");
    tensor->lacks &= (uint8_t)~FXL_TENSOR_LACKS_REQUIRES_GRAD;
    fxl_text strides = field_of(call, "stride"), format = field_of(call, "memory_format");
    if (fxl_text_ends_with(strides, ")") && fxl_text_skip(&strides, "(")) {
        fxl_syms read;
        FXL_TRY(fxl_read_sizes(c, fxl_text_slice(strides, 0, strides.length - 1), &read));
        if (read.count == tensor->sizes.count) {
            tensor->strides = read;
            tensor->lacks &= (uint8_t)~FXL_TENSOR_LACKS_STRIDES;
        }
    }
    FXL_TRY(fxl_text_is(format, "None") ||
            set_entry(r, FXL_TEXT("memory_format"), fxl_cursor_intern(c, format)));
    return !fxl_text_is(field_of(call, "is_quantized"), "True") ||
           set_entry(r, FXL_TEXT("qparams"), fxl_cursor_intern(c, field_of(call, "qparams")));
}

static bool read_dict(meta_reader *r) {
    fxl_cursor *c = r->c;
    FXL_TRY(fxl_cursor_expect(c, "{"));
    while (!fxl_cursor_take(c, "}")) {
        fxl_py *key;
        fxl_text printed;
        FXL_TRY(fxl_cursor_parse(c, &key) && fxl_cursor_expect(c, ":") && take_printed(c, &printed));
        fxl_text name = key->kind == FXL_PY_STRING ? key->text : key->source;
        FXL_TRY(fxl_text_is(name, "tensor_meta") ? read_record(r, printed)
                                                 : read_entry(r, key->source.data, name, printed));
        FXL_TRY(fxl_cursor_peek(c) == '}' || fxl_cursor_expect(c, ","));
    }
    return true;
}

bool fxl_read_entangle_meta(fxl_cursor *c, fxl_metadata *metadata, fxl_value *value) {
    static const char *const summaries[][2] = {{", from_node=", "from_node"},
                                               {", nn_stack=", "nn_module_stack"},
                                               {", fn_stack=", "source_fn_stack"}};
    meta_reader r = {c, metadata, value};
    fxl_text printed;
    if (fxl_cursor_take(c, ", tensor_meta="))
        FXL_TRY(take_printed(c, &printed) && fxl_read_annotation(c, printed, value));
    for (size_t i = 0; i < FXL_COUNT_OF(summaries); i++) {
        const char *start = c->rest.data;
        if (!fxl_cursor_take(c, summaries[i][0])) continue;
        FXL_TRY(take_printed(c, &printed) && read_entry(&r, start, fxl_text_of(summaries[i][1]), printed));
    }
    if (fxl_cursor_take(c, ", other_meta=") || fxl_cursor_take(c, ", self.meta=")) FXL_TRY(read_dict(&r));
    fxl_name val = fxl_metadata_get(metadata, "val");
    return !val || fxl_read_entangle_val(c->task, c->model, val, value);
}
