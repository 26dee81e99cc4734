#include "ir/modules.h"

/* PyTorch gives this key to nodes that its own passes insert. */
#define NO_MODULE_KEY "_empty_nn_module_stack_from_metadata_hook"

static size_t after_last(fxl_text text, char c) {
    size_t at = text.length;
    while (at && text.data[at - 1] != c) at--;
    return at;
}

static size_t find_comma(fxl_text text, size_t skipped) {
    size_t at = 0;
    while (text.data[at] != ',' || skipped--) at++;
    return at;
}

/* The key usually repeats the path, commas and all. Otherwise it is an identifier or a number. */
static size_t find_key_end(fxl_text key_and_path, size_t commas) {
    size_t first = find_comma(key_and_path, 0);
    if (commas % 2 == 0) return first;
    size_t middle = find_comma(key_and_path, commas / 2);
    bool is_number = true;
    for (size_t i = 0; i < first; i++) is_number &= fxl_is_digit(key_and_path.data[i]);
    return is_number ? first : middle;
}

static fxl_module_frame split_frame(fxl_text frame, size_t commas) {
    size_t class_start = after_last(frame, ',');
    fxl_text key_and_path = fxl_text_slice(frame, 0, class_start - 1);
    size_t key_end = find_key_end(key_and_path, commas - 1);
    fxl_module_frame result = {.key = fxl_text_slice(frame, 0, key_end),
                               .path = fxl_text_from(key_and_path, key_end + 1),
                               .class_name = fxl_text_from(frame, class_start)};
    size_t digits = key_end;
    while (digits && fxl_is_digit(frame.data[digits - 1])) digits--;
    int64_t call;
    if (digits && frame.data[digits - 1] == '@' && key_end - digits < 10 &&
        fxl_text_to_int(fxl_text_slice(frame, digits, key_end), &call))
        result.call = (uint32_t)call;
    return result;
}

bool fxl_module_stack_parse(fxl_arena *arena, fxl_text stack, fxl_module_frames *frames) {
    size_t start = 0, commas = 0, last_comma = 0;
    bool has_semicolon = false;
    for (size_t at = 0; at <= stack.length; at++) {
        char c = at < stack.length ? stack.data[at] : ';';
        if (c > ';') continue;
        if (c == ',') {
            commas++;
            last_comma = at;
        }
        if (c != ';') continue;
        /* A frame ends after a class, which is a dotted name. Any other semicolon is part of a module's name.
         */
        bool ends = commas >= 2 && (at == stack.length || (commas == 2 && !has_semicolon) ||
                                    memchr(stack.data + last_comma, '.', at - last_comma));
        has_semicolon = !ends;
        if (!ends) {
            last_comma = at;
            continue;
        }
        fxl_module_frame frame = split_frame(fxl_text_slice(stack, start, at), commas);
        if (!fxl_text_is(frame.key, NO_MODULE_KEY)) FXL_TRY(FXL_PUSH(arena, frames, frame));
        start = at + 1;
        commas = 0;
    }
    return true;
}

typedef struct tree_builder {
    fxl_arena *arena;
    fxl_module_tree *tree;
    bool split_calls;
    fxl_map by_stack, by_place;
    fxl_module_frames frames;
} tree_builder;

static bool enter_child(tree_builder *builder, const fxl_module_frame *frame, uint32_t *module) {
    fxl_module child = {.parent = *module,
                        .depth = builder->tree->modules.items[*module].depth + 1,
                        .call = builder->split_calls ? frame->call : 0,
                        .path = frame->path,
                        .class_name = frame->class_name};
    uint64_t key = fxl_hash_mix(fxl_text_hash(child.path), (uint64_t)child.parent << 32 | child.call);
    for (;; key++) {
        uint32_t *slot = fxl_map_at(builder->arena, &builder->by_place, key);
        FXL_TRY(slot);
        if (*slot == FXL_NONE) {
            *module = *slot = builder->tree->modules.count;
            return FXL_PUSH(builder->arena, &builder->tree->modules, child);
        }
        const fxl_module *known = &builder->tree->modules.items[*slot];
        if (known->parent == child.parent && known->call == child.call &&
            fxl_text_equal(known->path, child.path)) {
            *module = *slot;
            return true;
        }
    }
}

/* FXL_NONE when the stack names no module. */
static bool module_of_stack(tree_builder *builder, fxl_name stack, uint32_t *module) {
    uint32_t known = fxl_map_get(&builder->by_stack, (uintptr_t)stack);
    if (known != FXL_NONE) {
        *module = known - 1;
        return true;
    }
    builder->frames.count = 0;
    FXL_TRY(fxl_module_stack_parse(builder->arena, fxl_name_text(stack), &builder->frames));
    *module = builder->frames.count ? 0 : FXL_NONE;
    for (uint32_t i = 0; i < builder->frames.count; i++) {
        const fxl_module_frame *frame = &builder->frames.items[i];
        fxl_module *modules = builder->tree->modules.items;
        if (!frame->path.length && !modules[0].class_name.length) modules[0].class_name = frame->class_name;
        if (frame->path.length && modules[*module].depth < FXL_MAX_MODULE_DEPTH)
            FXL_TRY(enter_child(builder, frame, module));
    }
    return fxl_map_put(builder->arena, &builder->by_stack, (uintptr_t)stack, *module + 1);
}

uint32_t fxl_module_common_ancestor(const fxl_module_tree *tree, uint32_t a, uint32_t b) {
    while (a != b) {
        if (a > b)
            a = tree->modules.items[a].parent;
        else
            b = tree->modules.items[b].parent;
    }
    return a;
}

static bool is_getitem(const fxl_node *node) {
    return fxl_text_ends_with(fxl_name_text(node->target), "getitem") && node->args.count &&
           node->args.items[0].kind == FXL_ARG_VALUE;
}

static bool place_nodes(tree_builder *builder, const fxl_graph *graph, uint32_t *of_node) {
    uint32_t previous = 0, unplaced = 0;
    for (uint32_t n = 0; n < graph->nodes.count; n++) {
        const fxl_node *node = &graph->nodes.items[n];
        uint32_t module = FXL_NONE;
        if (node->op == FXL_OP_PLACEHOLDER || node->op == FXL_OP_OUTPUT) {
            module = 0;
        } else {
            fxl_name stack = fxl_metadata_get(&node->metadata, "nn_module_stack");
            if (stack) FXL_TRY(module_of_stack(builder, stack, &module));
        }
        if (module == FXL_NONE && is_getitem(node)) {
            of_node[n] = of_node[graph->values.items[node->args.items[0].value].producer];
            continue;
        }
        of_node[n] = module;
        if (module == FXL_NONE) continue;
        for (; unplaced < n; unplaced++)
            if (of_node[unplaced] == FXL_NONE)
                of_node[unplaced] = fxl_module_common_ancestor(builder->tree, previous, module);
        previous = module;
    }
    return true;
}

bool fxl_module_tree_build(fxl_arena *arena, const fxl_program *program, bool split_calls,
                           fxl_module_tree *tree) {
    *tree = (fxl_module_tree){0};
    tree_builder builder = {.arena = arena, .tree = tree, .split_calls = split_calls};
    fxl_module root = {.parent = FXL_NONE, .path = FXL_TEXT(""), .class_name = FXL_TEXT("")};
    FXL_TRY(FXL_PUSH(arena, &tree->modules, root));
    FXL_TRY(tree->of_node = FXL_NEW(arena, uint32_t *, program->graphs.count));
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        const fxl_graph *graph = &program->graphs.items[g];
        FXL_TRY(tree->of_node[g] = FXL_NEW(arena, uint32_t, graph->nodes.count));
        FXL_TRY(place_nodes(&builder, graph, tree->of_node[g]));
    }
    return true;
}

fxl_text fxl_module_short_class(fxl_text class_name) {
    return fxl_text_from(class_name, after_last(class_name, '.'));
}

bool fxl_module_path_within(fxl_text path, fxl_text outer) {
    if (!outer.length) return true;
    return path.length >= outer.length && fxl_text_equal(fxl_text_slice(path, 0, outer.length), outer) &&
           (path.length == outer.length || path.data[outer.length] == '.');
}

fxl_text fxl_module_short_path(const fxl_module_tree *tree, uint32_t module) {
    const fxl_module *inner = &tree->modules.items[module];
    if (inner->parent == FXL_NONE) return inner->path;
    fxl_text outer = tree->modules.items[inner->parent].path;
    bool below =
        outer.length && inner->path.length > outer.length && fxl_module_path_within(inner->path, outer);
    return below ? fxl_text_from(inner->path, outer.length + 1) : inner->path;
}
