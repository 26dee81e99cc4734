/* A node's `meta`: carried over, or made again from the IR's text. */
#include <stdlib.h>

#include "base/scan.h"
#include "codec/python.h"
#include "write/pickle/pickling.h"

/* `torch.per_tensor_affine` and its like, in quantization parameters. */
static bool is_torch_constant(const fxl_py *syntax) {
    return syntax->kind == FXL_PY_ATTRIBUTE && syntax->first->kind == FXL_PY_NAME &&
           fxl_text_is(syntax->first->text, "torch") && fxl_text_starts_with(syntax->text, "per_");
}

static bool is_literal(const fxl_py *syntax) {
    switch (syntax->kind) {
    case FXL_PY_STRING: return true;
    case FXL_PY_NUMBER: return strspn(syntax->text.data, "0123456789.e+-") >= syntax->text.length;
    case FXL_PY_NAME: return fxl_text_among(syntax->text, "None True False null true false");
    case FXL_PY_UNARY:
        return fxl_text_is(syntax->text, "-") && syntax->first->kind == FXL_PY_NUMBER &&
               is_literal(syntax->first);
    case FXL_PY_TUPLE:
    case FXL_PY_LIST:
    case FXL_PY_DICT:
        for (const fxl_py *item = syntax->first; item; item = item->next) {
            FXL_TRY(is_literal(item));
            if (syntax->kind != FXL_PY_DICT) continue;
            FXL_TRY(item->kind == FXL_PY_STRING || item->kind == FXL_PY_NUMBER);
            FXL_TRY((item = item->next) && is_literal(item));
        }
        return true;
    default: return is_torch_constant(syntax);
    }
}

static void write_number(fxl_pickler *p, fxl_text digits, int sign) {
    int64_t integer;
    if (fxl_text_to_int(digits, &integer)) {
        fxl_pickler_int(p, sign * integer);
    } else {
        fxl_pickler_float(p, sign * strtod(digits.data, nullptr));
    }
}

static void write_syntax(fxl_pickler *p, const fxl_py *syntax) {
    switch (syntax->kind) {
    case FXL_PY_STRING: fxl_pickler_string(p, syntax->text); return;
    case FXL_PY_NUMBER: write_number(p, syntax->text, 1); return;
    case FXL_PY_UNARY: write_number(p, syntax->first->text, -1); return;
    case FXL_PY_ATTRIBUTE: fxl_pickler_global(p, FXL_TEXT("torch"), syntax->text); return;
    case FXL_PY_NAME:
        fxl_pickler_op(p, fxl_text_among(syntax->text, "None null")   ? FXL_OPCODE_NONE
                          : fxl_text_among(syntax->text, "True true") ? FXL_OPCODE_NEWTRUE
                                                                      : FXL_OPCODE_NEWFALSE);
        return;
    default:
        fxl_pickler_op(p, FXL_OPCODE_MARK);
        for (const fxl_py *item = syntax->first; item; item = item->next) write_syntax(p, item);
        fxl_pickler_op(p, syntax->kind == FXL_PY_TUPLE  ? FXL_OPCODE_TUPLE
                          : syntax->kind == FXL_PY_LIST ? FXL_OPCODE_LIST
                                                        : FXL_OPCODE_DICT);
    }
}

/* `*tree` is NULL when the text is no literal, or is a string with its quotes. */
static bool parse_literal(fxl_pickling *w, fxl_text text, fxl_py **tree) {
    size_t end = 0;
    bool parsed = fxl_python_parse(w->task, &w->task->scratch, text, &end, tree);
    if (!parsed || end < text.length || (*tree)->kind == FXL_PY_STRING || !is_literal(*tree)) *tree = nullptr;
    return parsed || fxl_recover(w->task);
}

bool fxl_pickling_literal(fxl_pickling *w, fxl_text text) {
    fxl_py *tree;
    FXL_TRY(parse_literal(w, text, &tree));
    if (tree) write_syntax(&w->p, tree);
    if (!tree) fxl_pickler_string(&w->p, text);
    return true;
}

static void write_pair(fxl_pickler *p, fxl_text first, fxl_text second) {
    fxl_pickler_string(p, first);
    fxl_pickler_string(p, second);
    fxl_pickler_op(p, FXL_OPCODE_TUPLE2);
}

static bool write_module_stack(fxl_pickling *w, fxl_text stack) {
    w->frames.count = 0;
    FXL_TRY(fxl_module_stack_parse(&w->task->scratch, stack, &w->frames));
    fxl_pickler_begin(&w->p, FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; i < w->frames.count; i++) {
        fxl_module_frame frame = w->frames.items[i];
        if (w->for_entangle && frame.class_name.length) {
            fxl_out_chars(&w->text, "<class '");
            fxl_out_text(&w->text, frame.class_name);
            fxl_out_chars(&w->text, "'>");
            frame.class_name = fxl_pickling_take_text(w);
        }
        fxl_pickler_string(&w->p, frame.key.length ? frame.key : frame.path);
        write_pair(&w->p, frame.path, frame.class_name);
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    return true;
}

static void write_function_stack(fxl_pickler *p, fxl_text stack) {
    fxl_text name, target;
    fxl_pickler_begin(p, FXL_OPCODE_EMPTY_LIST);
    while (fxl_text_split(stack, ",", &name, &stack)) {
        size_t end = fxl_text_find(stack, FXL_TEXT(";"));
        target = fxl_text_slice(stack, 0, end);
        stack = fxl_text_from(stack, end + (end < stack.length));
        write_pair(p, name, target);
    }
    fxl_pickler_op(p, FXL_OPCODE_APPENDS);
}

/* An export keeps each NodeSource as its dict. What other formats keep of one is too little to make it again.
 */
static bool write_origins(fxl_pickling *w, fxl_text text) {
    fxl_py *tree = nullptr;
    FXL_TRY(!fxl_text_starts_with(text, "[{") || parse_literal(w, text, &tree));
    fxl_pickler_begin(&w->p, FXL_OPCODE_EMPTY_LIST);
    for (const fxl_py *item = tree ? tree->first : nullptr; item && item->kind == FXL_PY_DICT;
         item = item->next) {
        fxl_pickler_begin_call(&w->p, "torch.fx.traceback", "NodeSource._from_dict");
        write_syntax(&w->p, item);
        fxl_pickler_end_call(&w->p);
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_APPENDS);
    return tree || fxl_text_is(text, "[]") ||
           fxl_pickling_notice(w, "", FXL_TEXT("from_node"),
                               " is left empty: the file has too little of it for PyTorch");
}

static bool write_parsed(fxl_pickling *w, fxl_text key, fxl_text text) {
    fxl_text first, second;
    if (fxl_text_ends_with(key, "nn_module_stack")) return write_module_stack(w, text);
    if (fxl_text_is(key, "from_node") && !w->for_entangle) return write_origins(w, text);
    if (fxl_text_ends_with(key, "source_fn_stack")) {
        write_function_stack(&w->p, text);
    } else if (fxl_text_is(key, "torch_fn") && fxl_text_split(text, ";", &first, &second)) {
        write_pair(&w->p, first, second);
    } else if (fxl_text_among(key, "stack_trace val") ||
               (fxl_text_is(key, "from_node") && fxl_text_starts_with(text, "[{\""))) {
        fxl_pickler_string(&w->p, text);
    } else {
        return fxl_pickling_literal(w, text);
    }
    return true;
}

/* Nodes with equal entries share the object, as they do after FX has copied a node. */
static bool write_entry(fxl_pickling *w, fxl_entry entry) {
    uint64_t both = (uint64_t)entry.key->id << 32 | (entry.text ? entry.text->id : FXL_NONE);
    uint32_t place = fxl_map_get(&w->entries, both);
    fxl_pickler_string(&w->p, fxl_name_text(entry.key));
    if (place != FXL_NONE) {
        fxl_pickler_recall(&w->p, place);
        return true;
    }
    FXL_TRY(write_parsed(w, fxl_name_text(entry.key), fxl_name_text(entry.text)));
    /* Passes add to `custom` in place. */
    return fxl_name_is(entry.key, "custom") ||
           fxl_map_put(&w->task->scratch, &w->entries, both, fxl_pickler_remember(&w->p));
}

static bool is_dropped(const fxl_pickling *w, fxl_text key) {
    return fxl_pickling_lists(w->task, "dropMeta", key, false) ||
           (w->hides_paths && fxl_text_is(key, "output_stack_traces"));
}

static bool describe_for_entangle(fxl_pickling *w, const fxl_node *node, const fxl_value *value) {
    if (value->kind == FXL_VALUE_TENSOR && !is_dropped(w, FXL_TEXT("tensor_meta"))) {
        fxl_pickling_key(w, "tensor_meta");
        FXL_TRY(fxl_pickling_tensor_record(w, value->tensor, &node->metadata));
        if (!value->tensor->device.type) return true;
    }
    if (is_dropped(w, FXL_TEXT("val")) || fxl_metadata_get(&node->metadata, "val")) return true;
    fxl_pickling_print_value(w, value);
    fxl_pickler_string(fxl_pickling_key(w, "val"), fxl_pickling_take_text(w));
    return true;
}

static bool build_entries(fxl_pickling *w, const fxl_node *node, const fxl_value *value) {
    for (uint32_t i = 0; i < node->metadata.count; i++) {
        fxl_text key = fxl_name_text(node->metadata.items[i].key);
        /* The first four are the IR's own. To PyTorch the others are objects, of which only text is left. */
        bool is_kept =
            !fxl_text_among(key, "memory_format qparams module_class attribute_kind tensor_meta") &&
            !is_dropped(w, key) &&
            (w->for_entangle || !fxl_text_among(key, "val example_value unbacked_bindings"));
        FXL_TRY(!is_kept || write_entry(w, node->metadata.items[i]));
    }
    if (!value || value->kind == FXL_VALUE_UNDESCRIBED || value->kind == FXL_VALUE_CUSTOM_OBJ) return true;
    if (!fxl_pickling_knows_value(value))
        return fxl_pickling_notice(w, "too little is known of '", fxl_name_text(value->name),
                                   "' to describe its value");
    if (w->for_entangle) return describe_for_entangle(w, node, value);
    if (is_dropped(w, FXL_TEXT("val"))) return true;
    fxl_pickling_key(w, "val");
    return fxl_pickling_value(w, value) || FXL_WITHIN(&w->path, "['val']");
}

/* Older releases dump stacks with the model's own classes, which loading would have to import. They become
 * their names, as in an exported program. */
static bool carry_stack(fxl_pickling *w, fxl_pickled stack) {
    bool has_keys = fxl_pickle_has_pairs(stack);
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < stack->items.count; i++) {
        fxl_pickled item = stack->items.items[i], what = fxl_pickle_item(item, 1);
        bool is_foreign = fxl_pickle_is(item, FXL_PICKLE_TUPLE) && item->items.count == 2 && what &&
                          fxl_pickle_is(what, FXL_PICKLE_GLOBAL) &&
                          !fxl_text_starts_with(what->text, "torch.") &&
                          !fxl_text_starts_with(what->text, "_operator.");
        FXL_TRY(fxl_pickler_copy(&w->p, is_foreign ? item->items.items[0] : item));
        if (!is_foreign) continue;
        fxl_pickler_string(&w->p, what->text);
        fxl_pickler_op(&w->p, FXL_OPCODE_TUPLE2);
    }
    fxl_pickler_op(&w->p, has_keys ? FXL_OPCODE_DICT : FXL_OPCODE_LIST);
    return true;
}

/* A pass may have taken keys out of the IR's metadata, which has all but those that describe the value. */
static bool carry_entries(fxl_pickling *w, const fxl_node *node) {
    fxl_pickled meta = fxl_pickle_attribute(node->pickled, "meta");
    uint32_t mark = ++w->node_count;
    for (uint32_t i = 0; i < node->metadata.count; i++)
        FXL_TRY(fxl_map_put(&w->task->scratch, &w->key_marks, node->metadata.items[i].key->id, mark));
    for (uint32_t i = 0; fxl_pickle_has_pairs(meta) && i < meta->items.count; i += 2) {
        fxl_text key = fxl_pickle_string(meta->items.items[i]);
        fxl_pickled value = meta->items.items[i + 1];
        fxl_name name = fxl_find_name(w->model->strings, key);
        uint32_t marked = name ? fxl_map_get(&w->key_marks, name->id) : FXL_NONE;
        bool is_kept = (marked != FXL_NONE && marked >= mark) || !key.length ||
                       fxl_text_among(key, "val example_value tensor_meta");
        if (!is_kept || is_dropped(w, key)) continue;
        bool is_stack =
            (fxl_text_ends_with(key, "nn_module_stack") || fxl_text_ends_with(key, "source_fn_stack")) &&
            fxl_pickle_count(value);
        FXL_TRY(fxl_pickler_copy(&w->p, meta->items.items[i]));
        FXL_TRY((is_stack ? carry_stack(w, value) : fxl_pickler_copy(&w->p, value)) ||
                FXL_WITHIN(&w->path, "['%.*s']", FXL_QUOTE(key)));
    }
    return true;
}

bool fxl_pickling_metadata(fxl_pickling *w, const fxl_node *node, const fxl_value *value) {
    fxl_pickler_begin(&w->p, FXL_OPCODE_EMPTY_DICT);
    w->metadata_depth++;
    FXL_TRY(w->current.carries ? carry_entries(w, node) : build_entries(w, node, value));
    w->metadata_depth--;
    /* The text that was kept names the old device, and a key that comes again replaces it. */
    if (w->for_entangle && w->device.type && value && fxl_metadata_get(&node->metadata, "val") &&
        value->kind && fxl_pickling_knows_value(value)) {
        fxl_pickling_print_value(w, value);
        fxl_pickler_string(fxl_pickling_key(w, "val"), fxl_pickling_take_text(w));
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    return true;
}
