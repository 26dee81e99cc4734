/* Which module each node was traced in: `nn_module_stack`, and the tree of modules that it describes. */
#ifndef FXL_IR_MODULES_H
#define FXL_IR_MODULES_H

#include "ir/program.h"

/* One `key,path,class` of a stack. The texts are slices of it. */
typedef struct fxl_module_frame {
    fxl_text key;        /* `L__self__layers.0@1` */
    fxl_text path;       /* `layers.0`; empty for the root. */
    fxl_text class_name; /* `torch.nn.modules.linear.Linear` */
    uint32_t call;       /* The key's `@1`: 0 for a module's first call, and where the file does not say. */
} fxl_module_frame;

typedef FXL_VEC(fxl_module_frame) fxl_module_frames;

/* Appends the frames of a stack, outermost first, whether or not its names hold `,` and `;`. A stack that
 * names no module has none. False when memory runs out. */
bool fxl_module_stack_parse(fxl_arena *arena, fxl_text stack, fxl_module_frames *frames);

/* A module in its place among its callers. One that is called from two modules appears under each. */
typedef struct fxl_module {
    uint32_t parent; /* FXL_NONE for the root, which is module 0. Parents come before their children. */
    uint32_t depth;
    uint32_t call;
    fxl_text path;
    fxl_text class_name; /* May be empty. */
} fxl_module;

typedef struct fxl_module_tree {
    FXL_VEC(fxl_module) modules; /* In the order of their first nodes. */
    /* of_node[graph][node]: the innermost module. Inputs and the output are in the root. A call without a
     * stack is in the innermost module that holds the calls before and after it; a getitem is with its
     * producer. */
    uint32_t **of_node;
} fxl_module_tree;

/* With `split_calls`, each call of a module is a module of its own. Texts borrow from the program's strings.
 * Levels past FXL_MAX_MODULE_DEPTH count as that level. False when memory runs out. */
bool fxl_module_tree_build(fxl_arena *arena, const fxl_program *program, bool split_calls,
                           fxl_module_tree *tree);

constexpr uint32_t FXL_MAX_MODULE_DEPTH = 64u;

uint32_t fxl_module_common_ancestor(const fxl_module_tree *tree, uint32_t a, uint32_t b);

/* Whether `path` is `outer` or lies below it. */
bool fxl_module_path_within(fxl_text path, fxl_text outer);

/* `Linear`, of `torch.nn.modules.linear.Linear`. */
fxl_text fxl_module_short_class(fxl_text class_name);

/* The path below the parent's: `mlp`, of `layers.0.mlp` in `layers.0`. */
fxl_text fxl_module_short_path(const fxl_module_tree *tree, uint32_t module);

#endif
