#include "codec/pytree_spec.h"

#include "codec/json.h"

static bool read_tree(fxl_pytree *node, fxl_json value);

static bool read_children(fxl_pytree *node, fxl_json value) {
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items)) {
        fxl_pytree child = {0};
        FXL_TRY(read_tree(&child, items.value) &&
                FXL_PUSH(&value.reader->task->scratch, &node->children, child));
    }
    return !items.failed;
}

static bool read_tree(fxl_pytree *node, fxl_json value) {
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        bool is_string = fxl_json_peek(members.value) == FXL_JSON_STRING;
        FXL_TRY(fxl_text_is(members.key, "children_spec") ? read_children(node, members.value)
                : is_string && fxl_text_is(members.key, "type")
                    ? fxl_json_get_string(members.value, &node->type)
                : is_string && fxl_text_is(members.key, "context")
                    ? fxl_json_get_string(members.value, &node->context)
                    : fxl_json_copy(members.value, nullptr));
    }
    return !members.failed;
}

/* A version number comes first. */
static bool read_spec(void *root, fxl_json value) {
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(value, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items))
        FXL_TRY(items.count == 2 ? read_tree(root, items.value) : fxl_json_copy(items.value, nullptr));
    return !items.failed;
}

bool fxl_read_pytree(fxl_task *task, fxl_strings *strings, fxl_name spec, fxl_pytree *root) {
    return fxl_json_read(task, strings, fxl_name_text(spec), read_spec, root);
}
