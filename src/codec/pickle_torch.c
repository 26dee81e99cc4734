#include "codec/pickle_torch.h"

fxl_pickled fxl_pickle_unwrap(fxl_pickled object) {
    fxl_text callee = fxl_pickle_callee(object);
    bool wraps =
        fxl_text_is(callee, "torch.Size") || fxl_text_starts_with(callee, "torch.fx.immutable_collections.");
    fxl_pickled inner = wraps ? fxl_pickle_arg(object, 0) : nullptr;
    return fxl_pickle_is_sequence(inner) ? inner : object;
}

bool fxl_pickle_is_mapping(fxl_pickled object) {
    return fxl_pickle_is(object, FXL_PICKLE_DICT) || fxl_pickle_is_call(object, "collections.OrderedDict") ||
           fxl_pickle_is_call(object, "torch.fx.immutable_collections.immutable_dict");
}

uint32_t fxl_pickle_pair_count(fxl_pickled mapping) {
    fxl_pickled pairs = fxl_pickle_unwrap(mapping);
    return pairs != mapping ? pairs->items.count : fxl_pickle_count(mapping) / 2;
}

fxl_pickled fxl_pickle_pair_part(fxl_pickled mapping, uint32_t index, uint32_t side) {
    fxl_pickled pairs = fxl_pickle_unwrap(mapping);
    return pairs != mapping ? fxl_pickle_item(pairs->items.items[index], side)
                            : fxl_pickle_item(mapping, 2 * index + side);
}

fxl_pickled fxl_pickle_module_data(fxl_pickled object) {
    bool is_dump = fxl_pickle_is_call(object, FXL_GRAPH_PICKLER "_GraphModulePickleData.unpickle");
    return is_dump ? fxl_pickle_arg(object, 0) : nullptr;
}

fxl_pickled fxl_pickle_module_dict(fxl_pickled object) {
    enum { MOST_ATTRIBUTES = 32 };
    if (fxl_pickle_is_call(object, "torch.fx.graph_module.reduce_graph_module"))
        return fxl_pickle_arg(object, 0);
    fxl_pickled data = fxl_pickle_module_data(object);
    fxl_pickled state = fxl_pickle_is(data, FXL_PICKLE_CALL) ? data->call->state : nullptr;
    return fxl_pickle_count(state) <= MOST_ATTRIBUTES ? fxl_pickle_get(state, "gm_dict") : nullptr;
}

bool fxl_pickle_is_entangle(fxl_pickled object, const char *class_name) {
    fxl_text callee = fxl_pickle_callee(object);
    size_t length = strlen(class_name);
    return fxl_text_ends_with(callee, class_name) &&
           fxl_text_ends_with(fxl_text_slice(callee, 0, callee.length - length), "pickleable.");
}
