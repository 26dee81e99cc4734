#include "codec/pickle_idioms.h"

typedef fxl_pickle_object object;

static object *make_tuple(fxl_pickle_heap *heap, const fxl_pickled *items, uint32_t count) {
    object *tuple = fxl_pickle_make(heap, FXL_PICKLE_TUPLE);
    if (!tuple) return nullptr;
    tuple->items = (fxl_pickle_items){fxl_arena_copy(heap->arena, items, count, sizeof *items), count, count};
    return tuple->items.items ? tuple : nullptr;
}

static object *global_or_call(fxl_pickle_heap *heap, fxl_pickle_call call, fxl_text module, fxl_text name) {
    bool plain = module.length && name.length && module.length + name.length <= FXL_PICKLE_MAX_GLOBAL_BYTES;
    return plain ? fxl_pickle_make_global(heap, module, name) : fxl_pickle_make_call(heap, call);
}

static fxl_text string_arg(fxl_pickle_call call, uint32_t index) {
    return fxl_pickle_string(fxl_pickle_item(call.args, index));
}

static object *get_attribute(fxl_pickle_heap *heap, fxl_pickle_call call) {
    fxl_pickled owner = fxl_pickle_item(call.args, 0);
    fxl_text name = string_arg(call, 1);
    if (fxl_pickle_is_call(owner, "dill._dill._import_module")) {
        return global_or_call(heap, call, fxl_pickle_string(fxl_pickle_arg(owner, 0)), name);
    }
    if (!fxl_pickle_is(owner, FXL_PICKLE_GLOBAL)) return fxl_pickle_make_call(heap, call);
    object *member = global_or_call(heap, call, owner->text, name);
    if (fxl_pickle_is(member, FXL_PICKLE_GLOBAL)) member->module_length = owner->module_length;
    return member;
}

static object *load_builtin(fxl_pickle_heap *heap, fxl_pickle_call call) {
    static const char builtins[] =
        "Ellipsis NotImplemented bool bytearray bytes complex dict float frozenset int "
        "list object range set slice str tuple type";
    fxl_text name = string_arg(call, 0);
    if (fxl_text_among(name, builtins)) return fxl_pickle_make_global(heap, FXL_TEXT("builtins"), name);
    if (fxl_text_is(name, "PartialType"))
        return fxl_pickle_make_global(heap, FXL_TEXT("functools"), FXL_TEXT("partial"));
    if (fxl_text_among(name, "MethodType NoneType"))
        return fxl_pickle_make_global(heap, FXL_TEXT("types"), name);
    return fxl_pickle_make_call(heap, call);
}

static object *create_namedtuple(fxl_pickle_heap *heap, fxl_pickle_call call) {
    return global_or_call(heap, call, string_arg(call, 2), string_arg(call, 0));
}

/* MethodType(Class.method, instance) is getattr(instance, "method"). */
static object *bind_method(fxl_pickle_heap *heap, fxl_pickle_call call) {
    fxl_pickled function = fxl_pickle_item(call.args, 0), instance = fxl_pickle_item(call.args, 1);
    if (!fxl_pickle_is(function, FXL_PICKLE_GLOBAL) || !instance) return fxl_pickle_make_call(heap, call);
    object *name = fxl_pickle_make(heap, FXL_PICKLE_STRING);
    if (!name) return nullptr;
    name->text = fxl_pickle_last_name(function->text);
    call.callee = fxl_pickle_make_global(heap, FXL_TEXT("builtins"), FXL_TEXT("getattr"));
    call.args = make_tuple(heap, (fxl_pickled[]){instance, name}, 2);
    return call.callee && call.args ? get_attribute(heap, call) : nullptr;
}

/* Protocols before 2 have no NEWOBJ. */
static object *reconstruct(fxl_pickle_heap *heap, fxl_pickle_call call) {
    if (fxl_pickle_is_global(fxl_pickle_item(call.args, 1), "builtins.object")) {
        call = (fxl_pickle_call){call.args->items.items[0], make_tuple(heap, nullptr, 0), .is_new = true};
    }
    return call.args ? fxl_pickle_make_call(heap, call) : nullptr;
}

/* Protocols before 4 have no NEWOBJ_EX, and call partial(Class.__new__, Class, *args, **keywords). */
static object *call_partial(fxl_pickle_heap *heap, fxl_pickle_call call) {
    enum { MAX_ARGUMENTS = 16 };
    fxl_pickled state = call.callee->call->state;
    fxl_pickled function = fxl_pickle_item(state, 0), args = fxl_pickle_item(state, 1);
    uint32_t count = fxl_pickle_count(args);
    if (fxl_pickle_is_call(call.callee, "functools.partial") && fxl_pickle_is(function, FXL_PICKLE_GLOBAL) &&
        fxl_text_ends_with(function->text, ".__new__") && count && count <= MAX_ARGUMENTS &&
        !call.args->items.count) {
        call = (fxl_pickle_call){args->items.items[0], make_tuple(heap, args->items.items + 1, count - 1),
                                 fxl_pickle_item(state, 2), .is_new = true};
    }
    return call.args ? fxl_pickle_make_call(heap, call) : nullptr;
}

static const struct {
    const char *callee;
    object *(*make)(fxl_pickle_heap *heap, fxl_pickle_call call);
} idioms[] = {
    {"builtins.getattr", get_attribute},
    {"copyreg._reconstructor", reconstruct},
    {"dill._dill._load_type", load_builtin},
    {"dill._dill._eval_repr", load_builtin},
    {"dill._dill._create_namedtuple", create_namedtuple},
    {"types.MethodType", bind_method},
};

object *fxl_pickle_make_global(fxl_pickle_heap *heap, fxl_text module, fxl_text name) {
    size_t length = module.length + 1 + name.length;
    char *spelling = fxl_arena_uninitialized(heap->arena, length);
    object *global = fxl_pickle_make(heap, FXL_PICKLE_GLOBAL);
    if (!spelling || !global) return nullptr;
    memcpy(spelling, module.data, module.length);
    spelling[module.length] = '.';
    memcpy(spelling + module.length + 1, name.data, name.length);
    global->text = (fxl_text){spelling, length};
    global->module_length = (uint16_t)module.length;
    for (size_t i = 0; i < FXL_COUNT_OF(idioms); i++) {
        if (fxl_text_is(global->text, idioms[i].callee)) global->idiom = (uint8_t)(i + 1);
    }
    return global;
}

object *fxl_pickle_make_idiom(fxl_pickle_heap *heap, fxl_pickle_call call) {
    return call.callee->idiom ? idioms[call.callee->idiom - 1].make(heap, call) : call_partial(heap, call);
}
