/* How an Entangle graph sits in the IR, whether it came from a .gpickle or from text.
 *
 * The program has FX form and one graph, and its metadata holds `rank`, `direction` and `gid`. Targets are
 * Python's str of them: `aten.add.Tensor`, `<built-in function getitem>`. A node's metadata holds:
 *
 *   nn_module_stack   `key,path,class;...`, the class without `<class '...'>`; what the file lacks is empty
 *   source_fn_stack   `name,target;...`, likewise
 *   memory_format     that of its tensor_meta, such as `torch.contiguous_format`, when it has one
 *   qparams           Python's repr of them, when the tensor is quantized
 *   any other key     a string as it is (stack_trace, val), anything else as Python's repr (seq_nr, stack)
 *
 * The rest of tensor_meta describes the node's value, and `val` adds what it can. */
#ifndef FXL_IR_ENTANGLE_H
#define FXL_IR_ENTANGLE_H

#include "ir/model.h"

typedef struct fxl_entangle_label {
    int64_t rank;
    int64_t gid;
    fxl_text direction; /* `fw`, `bw` or `both`. */
} fxl_entangle_label;

/* Gives a program its metadata, and a name such as `fw.g0.r1`. */
bool fxl_entangle_set_label(fxl_model *model, fxl_program *program, fxl_entangle_label label);

/* A program from elsewhere is the forward graph 0 of rank 0. */
fxl_entangle_label fxl_entangle_label_of(const fxl_program *program);

/* What a string among a node's arguments stands for. Entangle spells layouts, the ellipsis and operators as
 * strings, and every slice as `<class 'slice'>`, which stays opaque. `first_of` is the node's target if this
 * is its first argument, and otherwise NULL. */
fxl_arg fxl_entangle_string_arg(fxl_name string, fxl_name first_of);

#endif
