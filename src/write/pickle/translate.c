/* What 2.14 cannot load as an older release, another Python or dill has pickled it. */
#include "codec/pickle_storage.h"
#include "ir/print.h"
#include "write/pickle/pickling.h"

#define SHAPES "torch.fx.experimental.symbolic_shapes."

/* Frozen dataclasses that have gained slots. Their state was a dict, and is now the list of these fields. */
static const char *const slotted[][2] = {
    {SHAPES "ShapeEnvSettings",
     "allow_scalar_outputs allow_dynamic_output_shape_ops assume_static_by_default "
     "specialize_zero_one duck_shape prefer_deferred_runtime_asserts_over_guards trace_asserts"},
    {SHAPES "RuntimeAssert", "expr msg stack"},
    {SHAPES "Specialization", "source check_fn"},
    {SHAPES "CallMethodKey", "name"},
    {SHAPES "DivideByKey", "divisor"},
    {SHAPES "InnerTensorKey", "inner_name"},
    {SHAPES "StrictMinMaxConstraint", "warn_only vr"},
    {SHAPES "RelaxedUnspecConstraint", "warn_only"},
    {"torch._guards.CompileId", "frame_id frame_compile_id compiled_autograd_id"},
    {"torch.utils._pytree.ConstantNode", "value"},
    {"torch.utils._pytree.GetAttrKey", "name"},
    {"torch.utils._pytree.MappingKey", "key"},
    {"torch.utils._pytree.SequenceKey", "idx"},
    {"torch.utils._pytree.TreeSpec", "type context children_specs num_nodes num_leaves num_children"},
    {"torch.utils._pytree.LeafSpec", "type context children_specs num_nodes num_leaves num_children"},
};

static bool copy_or_none(fxl_pickling *w, fxl_pickled object) {
    if (!object) fxl_pickler_op(&w->p, FXL_OPCODE_NONE);
    return !object || fxl_pickler_copy(&w->p, object);
}

/* A field that has since been renamed with a leading underscore is found under either name. */
static bool write_slots(fxl_pickling *w, fxl_pickled object, const char *fields) {
    FXL_TRY(fxl_pickler_copy(&w->p, object->call->callee));
    fxl_pickler_op(&w->p, FXL_OPCODE_EMPTY_TUPLE);
    fxl_pickler_op(&w->p, FXL_OPCODE_NEWOBJ);
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    while (*fields) {
        char name[64] = "_";
        size_t length = strcspn(fields, " ");
        memcpy(name + 1, fields, length);
        fxl_pickled field = fxl_pickle_attribute(object, name + 1);
        if (!field)
            field = fxl_pickle_attribute(object, strcmp(name, "_children_specs") == 0 ? "_children" : name);
        FXL_TRY(copy_or_none(w, field));
        fields += length + (fields[length] == ' ');
    }
    fxl_pickler_op(&w->p, FXL_OPCODE_LIST);
    fxl_pickler_op(&w->p, FXL_OPCODE_BUILD);
    return true;
}

static bool write_range_origin(fxl_pickling *w, fxl_pickled object) {
    FXL_TRY(fxl_pickler_copy(&w->p, object->call->callee));
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    FXL_TRY(copy_or_none(w, fxl_pickle_attribute(object, "lower")) &&
            copy_or_none(w, fxl_pickle_attribute(object, "upper")));
    fxl_pickler_end_call(&w->p);
    return true;
}

void fxl_pickling_nowhere(fxl_pickling *w) {
    fxl_pickler_begin_call(&w->p, "torch._guards", "SLoc");
    fxl_pickler_chars(&w->p, "");
    fxl_pickler_op(&w->p, FXL_OPCODE_NONE);
    fxl_pickler_end_call(&w->p);
}

/* Its slots differ between Pythons, but its constructor does not. */
static bool write_frame(fxl_pickling *w, fxl_pickled frame) {
    fxl_pickler_begin_call(&w->p, "traceback", "FrameSummary");
    fxl_pickler_string(&w->p,
                       fxl_pickle_string(w->hides_paths ? nullptr : fxl_pickle_attribute(frame, "filename")));
    FXL_TRY(copy_or_none(w, fxl_pickle_attribute(frame, "lineno")) &&
            copy_or_none(w, fxl_pickle_attribute(frame, "name")));
    fxl_pickler_end_call(&w->p);
    return true;
}

static bool write_function(fxl_pickling *w, fxl_pickled data) {
    fxl_text root = fxl_pickle_string(fxl_pickle_attribute(data, "root"));
    fxl_out_text(&w->text, root.length ? root : FXL_TEXT("operator"));
    fxl_out_char(&w->text, '.');
    fxl_out_text(&w->text, fxl_pickle_string(fxl_pickle_attribute(data, "name")));
    fxl_name target = fxl_out_intern(&w->text, w->model->strings);
    return target && fxl_pickling_function(w, target);
}

static bool write_tensor_description(fxl_pickling *w, fxl_pickled object) {
    fxl_pickled state = object->call->state;
    FXL_TRY(fxl_pickler_copy(&w->p, object->call->callee));
    fxl_pickler_begin_attributes(&w->p);
    fxl_pickler_op(fxl_pickling_key(w, "dynamo_hint_overrides"), FXL_OPCODE_EMPTY_DICT);
    for (uint32_t i = 0; i < state->items.count; i++) FXL_TRY(fxl_pickler_copy(&w->p, state->items.items[i]));
    fxl_pickler_end_attributes(&w->p);
    return true;
}

static bool write_env_attribute(fxl_pickling *w, fxl_text name, fxl_pickled value, bool is_old) {
    /* The solver of constraints is a cache, which PyTorch makes again. */
    bool is_left_out =
        (is_old && fxl_text_among(name, "dim_constraints oblivious_var_to_val")) ||
        (w->hides_paths && fxl_text_among(name, "co_fields var_to_stack specialization_stacks"));
    if (is_left_out) return true;
    fxl_pickler_string(&w->p, fxl_text_is(name, "var_to_val") ? FXL_TEXT("backed_var_to_val")
                              : fxl_text_is(name, "unbacked_var_to_val")
                                  ? FXL_TEXT("real_tensor_prop_unbacked_vals")
                                  : name);
    fxl_pickled next = fxl_pickle_is_call(value, "itertools.count") ? fxl_pickle_arg(value, 0) : nullptr;
    return fxl_pickler_copy(&w->p, next ? next : value) ||
           FXL_WITHIN(&w->path, ".shape_env.%.*s", FXL_QUOTE(name));
}

static bool write_shape_env(fxl_pickling *w, fxl_pickled object) {
    fxl_pickled data = fxl_pickle_attribute(object, "data");
    bool is_old = fxl_pickle_get(data, "var_to_val");
    FXL_TRY(fxl_pickler_copy(&w->p, object->call->callee));
    fxl_pickler_begin_attributes(&w->p);
    fxl_pickler_begin(fxl_pickling_key(w, "data"), FXL_OPCODE_EMPTY_DICT);
    w->metadata_depth++;
    for (uint32_t i = 0; fxl_pickle_has_pairs(data) && i < data->items.count; i += 2)
        FXL_TRY(write_env_attribute(w, fxl_pickle_string(data->items.items[i]), data->items.items[i + 1],
                                    is_old));
    w->metadata_depth--;
    /* While this is zero, a SymNode does not look for replacements. */
    if (!fxl_pickle_get(data, "_replacements_version_counter"))
        fxl_pickler_int(fxl_pickling_key(w, "_replacements_version_counter"), 1);
    fxl_pickler_op(&w->p, FXL_OPCODE_SETITEMS);
    fxl_pickler_end_attributes(&w->p);
    return true;
}

void fxl_pickling_begin_storage(fxl_pickling *w, fxl_pickled id, uint64_t bytes) {
    fxl_pickled type = fxl_pickle_item(id, FXL_ID_CLASS), count = fxl_pickle_item(id, FXL_ID_COUNT);
    fxl_text class_name = fxl_pickle_is(type, FXL_PICKLE_GLOBAL) ? fxl_pickle_last_name(type->text)
                                                                 : FXL_TEXT("UntypedStorage");
    fxl_text location = fxl_pickle_string(fxl_pickle_item(id, FXL_ID_LOCATION));
    if (w->device.type) {
        fxl_print_device(&w->text, w->device);
        location = fxl_name_is(w->device.type, "cpu") ? FXL_TEXT("cpu") : fxl_out_contents(&w->text);
        w->text.length = 0;
    }
    fxl_out head = fxl_out_to_memory(&w->task->scratch);
    fxl_pickle_write_storage_head(
        w->task, &head, fxl_text_is(class_name, "UntypedStorage") ? FXL_TEXT("ByteStorage") : class_name,
        location, fxl_pickle_is(count, FXL_PICKLE_INT) ? (uint64_t)count->integer : 0);
    if (head.status != FXL_OK) w->text.status = head.status;
    fxl_pickler_begin_call(&w->p, "torch.storage", "_load_from_bytes");
    fxl_pickler_begin_bytes(&w->p, head.length + bytes);
    fxl_out_text(w->p.out, fxl_out_contents(&head));
}

/* Also mends an untyped storage, which PyTorch pickles in a way that it cannot load. */
static bool move_to_device(fxl_pickling *w, fxl_pickled object, bool *moved) {
    fxl_pickled id;
    fxl_text elements;
    *moved = w->device.type && fxl_pickle_is_call(object, "torch.device");
    if (*moved) return fxl_pickling_constant(w, &(fxl_arg){.kind = FXL_ARG_DEVICE, .device = w->device});
    FXL_TRY(fxl_pickle_inline_storage(w->task, object, &id, &elements));
    if (!id || !(w->device.type ||
                 fxl_pickle_is_global(fxl_pickle_item(id, FXL_ID_CLASS), "torch.storage.UntypedStorage")))
        return true;
    *moved = true;
    fxl_pickling_begin_storage(w, id, elements.length);
    fxl_out_text(w->p.out, elements);
    fxl_pickler_end_call(&w->p);
    return true;
}

/* dill pickles a lambda or a local class by its code, which only dill and the same Python can load. */
static bool needs_dill(fxl_pickled call) {
    fxl_pickled callee = call->call->callee;
    return fxl_text_starts_with(fxl_pickle_callee(call), "dill.") ||
           fxl_text_starts_with(fxl_pickle_callee(callee), "dill.");
}

static bool mention_import(fxl_pickling *w, fxl_pickled global) {
    fxl_text module = fxl_text_slice(global->text, 0, global->module_length);
    return fxl_text_among(
               fxl_text_slice(module, 0, fxl_text_find(module, FXL_TEXT("."))),
               "torch sympy builtins collections copyreg functools itertools logging math operator "
               "_operator _codecs traceback types typing") ||
           fxl_pickling_notice(w, "loading the dump imports ", module, ", as loading its source does");
}

bool fxl_pickling_translate(fxl_pickling *w, fxl_pickled object, bool *replaced) {
    if (object->kind == FXL_PICKLE_GLOBAL) return mention_import(w, object);
    if (object->kind != FXL_PICKLE_CALL) return true;
    fxl_text callee = fxl_pickle_callee(object);
    bool has_dict = fxl_pickle_is(object->call->state, FXL_PICKLE_DICT);
    FXL_TRY(move_to_device(w, object, replaced));
    if (*replaced) return true;
    *replaced = true;
    if (w->metadata_depth && needs_dill(object)) {
        fxl_pickler_op(&w->p, FXL_OPCODE_NONE);
        return fxl_pickling_notice(w, "", FXL_TEXT("metadata that only dill can load"), " becomes None");
    }
    if (fxl_text_is(callee, "traceback.FrameSummary") && object->call->state) return write_frame(w, object);
    if (w->hides_paths && fxl_text_is(callee, "torch._guards.SLoc")) {
        fxl_pickling_nowhere(w);
        return true;
    }
    if (has_dict) {
        if (fxl_text_is(callee, "torch._subclasses.meta_utils.MetaTensorDesc") &&
            !fxl_pickle_attribute(object, "dynamo_hint_overrides"))
            return write_tensor_description(w, object);
        if (fxl_text_is(callee, FXL_GRAPH_PICKLER "_ShapeEnvPickleData")) return write_shape_env(w, object);
        if (fxl_text_is(callee, FXL_GRAPH_PICKLER "_OpBuiltinPickleData") ||
            fxl_text_is(callee, FXL_GRAPH_PICKLER "_OpOperatorPickleData"))
            return write_function(w, object);
        if (fxl_text_is(callee, SHAPES "ValueRangesSLoc")) return write_range_origin(w, object);
        for (size_t i = 0; i < FXL_COUNT_OF(slotted); i++) {
            if (fxl_text_is(callee, slotted[i][0])) return write_slots(w, object, slotted[i][1]);
        }
    }
    *replaced = false;
    return true;
}
