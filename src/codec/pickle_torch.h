/* How PyTorch and Entangle pickle their containers and modules, for readers and writers alike. */
#ifndef FXL_CODEC_PICKLE_TORCH_H
#define FXL_CODEC_PICKLE_TORCH_H

#include "codec/pickle.h"

#define FXL_GRAPH_PICKLER "torch.fx._graph_pickler."

/* torch.Size, immutable_list and immutable_dict as the container that they were made from; else `object`. */
fxl_pickled fxl_pickle_unwrap(fxl_pickled object);

static inline bool fxl_pickle_is_sequence(fxl_pickled object) {
    return fxl_pickle_is(object, FXL_PICKLE_TUPLE) || fxl_pickle_is(object, FXL_PICKLE_LIST);
}

/* A dict, an OrderedDict, or an immutable_dict, which is made from a tuple of pairs. */
bool fxl_pickle_is_mapping(fxl_pickled object);
uint32_t fxl_pickle_pair_count(fxl_pickled mapping);

/* The key, or with `side` 1 the value. NULL when the pair is malformed. */
fxl_pickled fxl_pickle_pair_part(fxl_pickled mapping, uint32_t index, uint32_t side);

/* The _GraphModulePickleData that stands for a module, or NULL. */
fxl_pickled fxl_pickle_module_data(fxl_pickled object);

/* Whether it is an instance of Entangle's class of that name, under any package. */
bool fxl_pickle_is_entangle(fxl_pickled object, const char *class_name);

/* The __dict__ of a GraphModule, from GraphPickler or from plain pickle; NULL for anything else. */
fxl_pickled fxl_pickle_module_dict(fxl_pickled object);

/* The __dict__ of any module. */
static inline fxl_pickled fxl_pickle_instance_dict(fxl_pickled module) {
    fxl_pickled dict = fxl_pickle_module_dict(module);
    return !dict && fxl_pickle_is(module, FXL_PICKLE_CALL) ? module->call->state : dict;
}

/* Whether it is a tensor with data, or a parameter. */
static inline bool fxl_pickle_is_tensor(fxl_pickled object) {
    fxl_text callee = fxl_pickle_callee(object);
    return fxl_text_starts_with(callee, "torch._utils._rebuild_") ||
           fxl_text_starts_with(callee, "torch._tensor._rebuild_");
}

#endif
