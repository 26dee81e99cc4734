/* Fake tensors and TensorMetadata records, built from the IR's descriptions. */
#include <stdckdint.h>

#include "ir/expand.h"
#include "ir/print.h"
#include "write/pickle/pickling.h"

#define META_UTILS "torch._subclasses.meta_utils"

static bool knows_syms(const fxl_syms *syms) {
    for (uint32_t i = 0; i < syms->count; i++) {
        const fxl_sym *sym = &syms->items[i];
        FXL_TRY(sym->formula ? fxl_pickling_knows_sym(sym) : fxl_sym_is_int(sym) && sym->number.integer >= 0);
    }
    return true;
}

bool fxl_pickling_knows_value(const fxl_value *value) {
    if (fxl_value_is_sym(value)) return fxl_pickling_knows_sym(value->sym);
    for (uint32_t i = 0; value->kind == FXL_VALUE_SEQUENCE && i < value->element_count; i++)
        FXL_TRY(fxl_pickling_knows_value(&value->elements[i]));
    if (value->kind != FXL_VALUE_TENSOR) return true;
    const fxl_tensor_meta *tensor = value->tensor;
    fxl_sym offset = tensor->storage_offset;
    return fxl_dtype_describe(tensor->dtype) && !(tensor->lacks & FXL_TENSOR_LACKS_SIZES) &&
           knows_syms(&tensor->sizes) && knows_syms(&tensor->strides) &&
           (tensor->lacks & FXL_TENSOR_LACKS_OFFSET || knows_syms(&(fxl_syms){&offset, 1}));
}

static bool write_sizes(fxl_pickling *w, const fxl_syms *sizes) {
    fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
    for (uint32_t i = 0; i < sizes->count; i++)
        FXL_TRY(fxl_pickling_sym(w, &sizes->items[i], FXL_VALUE_SYM_INT));
    fxl_pickler_op(&w->p, FXL_OPCODE_TUPLE);
    return true;
}

static const fxl_expr *expr_of(fxl_expr_builder build, fxl_sym sym) {
    return sym.formula ? sym.formula->tree : fxl_expr_integer(build, sym.number.integer);
}

/* a * b + c */
static bool multiply_add(fxl_pickling *w, fxl_sym a, fxl_sym b, fxl_sym c, fxl_sym *result) {
    int64_t number;
    if (!a.formula && !b.formula && !c.formula) {
        bool overflows = ckd_mul(&number, a.number.integer, b.number.integer) ||
                         ckd_add(&number, number, c.number.integer);
        *result = fxl_sym_of_int(number);
        return !overflows || FXL_PICKLING_REFUSE(w, "the tensor's size does not fit in 64 bits");
    }
    fxl_expr_builder build = {&w->task->scratch, w->model->strings};
    const fxl_expr *factors[] = {expr_of(build, a), expr_of(build, b)};
    const fxl_expr *terms[] = {fxl_expr_call(build, FXL_TEXT("Mul"), factors, 2), expr_of(build, c)};
    const fxl_expr *sum = fxl_expr_call(build, FXL_TEXT("Add"), terms, 2);
    fxl_formula formula = {.tree = sum ? fxl_expr_expand(build, sum) : nullptr};
    *result = (fxl_sym){.formula = fxl_arena_copy(build.arena, &formula, 1, sizeof formula)};
    return formula.tree && result->formula;
}

static bool make_contiguous(fxl_pickling *w, fxl_tensor_meta *tensor) {
    uint32_t count = tensor->sizes.count;
    fxl_sym stride = fxl_sym_of_int(1);
    tensor->strides = (fxl_syms){FXL_NEW(&w->task->scratch, fxl_sym, count), count, count};
    FXL_TRY(tensor->strides.items);
    for (uint32_t i = count; i-- > 0;) {
        fxl_sym size = tensor->sizes.items[i];
        tensor->strides.items[i] = stride;
        if (!i || (fxl_sym_is_int(&size) && size.number.integer == 0)) continue;
        FXL_TRY(multiply_add(w, stride, size, fxl_sym_of_int(0), &stride));
    }
    return true;
}

/* Up to and with the last element. */
static bool count_bytes(fxl_pickling *w, const fxl_tensor_meta *tensor, fxl_sym *bytes) {
    const fxl_sym one = fxl_sym_of_int(1), zero = fxl_sym_of_int(0);
    fxl_sym last = tensor->storage_offset, steps;
    *bytes = zero;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        if (fxl_sym_is_int(&tensor->sizes.items[i]) && tensor->sizes.items[i].number.integer == 0)
            return true;
        FXL_TRY(multiply_add(w, tensor->sizes.items[i], one, fxl_sym_of_int(-1), &steps) &&
                multiply_add(w, steps, tensor->strides.items[i], last, &last));
    }
    fxl_sym width = fxl_sym_of_int(fxl_dtype_describe(tensor->dtype)->bytes);
    return multiply_add(w, last, width, width, bytes);
}

static bool write_dtype(fxl_pickling *w, int32_t dtype) {
    return fxl_pickling_constant(w, &(fxl_arg){.kind = FXL_ARG_DTYPE, .integer = dtype});
}

static bool write_description(fxl_pickling *w, const fxl_tensor_meta *tensor) {
    fxl_pickler_int(fxl_pickling_key(w, "ndim"), tensor->sizes.count);
    FXL_TRY(fxl_pickling_key(w, "dtype") && write_dtype(w, tensor->dtype));
    FXL_TRY(fxl_pickling_key(w, "device") &&
            fxl_pickling_constant(w, &(fxl_arg){.kind = FXL_ARG_DEVICE, .device = tensor->device}));
    FXL_TRY(fxl_pickling_key(w, "size") && write_sizes(w, &tensor->sizes));
    FXL_TRY(fxl_pickling_key(w, "stride") && write_sizes(w, &tensor->strides));
    FXL_TRY(fxl_pickling_key(w, "storage_offset") &&
            fxl_pickling_sym(w, &tensor->storage_offset, FXL_VALUE_SYM_INT));
    fxl_pickler_bool(fxl_pickling_key(w, "requires_grad"), tensor->requires_grad);
    fxl_pickler_bool(fxl_pickling_key(w, "is_leaf"), true);
    fxl_pickler_op(fxl_pickling_key(w, "dynamo_dynamic_indices"), FXL_OPCODE_EMPTY_LIST);
    fxl_pickler_op(fxl_pickling_key(w, "dynamo_hint_overrides"), FXL_OPCODE_EMPTY_DICT);
    return true;
}

/* Each gets a storage of its own, since the IR does not say which tensors are views. */
static bool write_fake_tensor(fxl_pickling *w, fxl_tensor_meta tensor) {
    fxl_pickler *p = &w->p;
    fxl_sym bytes;
    if (tensor.lacks & FXL_TENSOR_LACKS_OFFSET) tensor.storage_offset = fxl_sym_of_int(0);
    if (!tensor.device.type) tensor.device.index = -1;
    FXL_TRY(tensor.strides.count == tensor.sizes.count || make_contiguous(w, &tensor));
    FXL_TRY(count_bytes(w, &tensor, &bytes));
    fxl_pickling_begin_stand_in(w, "_TensorPickleData", "_TensorPickleData.unpickle");
    fxl_pickler_import(fxl_pickling_key(w, "metadata"), META_UTILS, "MetaTensorDesc");
    fxl_pickler_begin_attributes(p);
    fxl_pickler_int(fxl_pickling_key(w, "id"), w->tensor_count);
    FXL_TRY(write_description(w, &tensor));
    fxl_pickler_begin_call(fxl_pickling_key(w, "storage"), META_UTILS, "MetaStorageDesc");
    fxl_pickler_int(p, w->tensor_count++);
    FXL_TRY(fxl_pickling_sym(w, &bytes, FXL_VALUE_SYM_INT));
    fxl_pickler_op(p, FXL_OPCODE_NONE);
    fxl_pickler_end_call(p);
    fxl_pickler_end_attributes(p);
    fxl_pickling_end_stand_in(w);
    return true;
}

bool fxl_pickling_value(fxl_pickling *w, const fxl_value *value) {
    if (fxl_value_is_sym(value)) return fxl_pickling_sym(w, value->sym, value->kind);
    if (value->kind == FXL_VALUE_SEQUENCE) {
        fxl_pickler_op(&w->p, FXL_OPCODE_MARK);
        for (uint32_t i = 0; i < value->element_count; i++)
            FXL_TRY(fxl_pickling_value(w, &value->elements[i]));
        fxl_pickler_op(&w->p, FXL_OPCODE_TUPLE);
        return true;
    }
    bool is_tensor = value->kind == FXL_VALUE_TENSOR;
    if (is_tensor && value->tensor->layout == FXL_LAYOUT_STRIDED) return write_fake_tensor(w, *value->tensor);
    fxl_pickler_op(&w->p, FXL_OPCODE_NONE);
    return !is_tensor ||
           fxl_pickling_notice(w, "", FXL_TEXT("tensors that are not strided"), " get no fake tensor");
}

bool fxl_pickling_tensor_record(fxl_pickling *w, const fxl_tensor_meta *tensor,
                                const fxl_metadata *metadata) {
    fxl_pickler *p = &w->p;
    fxl_text format_name = fxl_pickle_last_name(fxl_name_text(fxl_metadata_get(metadata, "memory_format")));
    fxl_arg format = {.kind = FXL_ARG_MEMORY_FORMAT, .integer = fxl_memory_format_find(format_name)};
    fxl_name qparams = fxl_metadata_get(metadata, "qparams");
    fxl_pickler_begin_call(p, "torch.fx.passes.shape_prop", "TensorMetadata");
    FXL_TRY(write_sizes(w, &tensor->sizes) && write_dtype(w, tensor->dtype));
    fxl_pickler_bool(p, tensor->requires_grad);
    if (tensor->lacks & FXL_TENSOR_LACKS_STRIDES) fxl_pickler_op(p, FXL_OPCODE_NONE);
    FXL_TRY(tensor->lacks & FXL_TENSOR_LACKS_STRIDES || write_sizes(w, &tensor->strides));
    if (!format.integer) fxl_pickler_op(p, FXL_OPCODE_NONE);
    FXL_TRY(!format.integer || fxl_pickling_constant(w, &format));
    fxl_pickler_bool(p, qparams);
    FXL_TRY(fxl_pickling_literal(w, qparams ? fxl_name_text(qparams) : FXL_TEXT("{}")));
    fxl_pickler_end_call(p);
    return true;
}

static void print_tensor(fxl_out *out, const fxl_tensor_meta *tensor) {
    fxl_out_chars(out, "FakeTensor(..., ");
    if (tensor->device.type && !fxl_name_is(tensor->device.type, "cpu")) {
        fxl_out_chars(out, "device='");
        fxl_print_device(out, tensor->device);
        fxl_out_chars(out, "', ");
    }
    fxl_out_chars(out, "size=(");
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        if (i) fxl_out_chars(out, ", ");
        fxl_print_sym(out, &tensor->sizes.items[i]);
    }
    fxl_out_chars(out, tensor->sizes.count == 1 ? ",), dtype=torch." : "), dtype=torch.");
    fxl_print_dtype(out, tensor->dtype, false);
    fxl_out_char(out, ')');
}

void fxl_pickling_print_value(fxl_pickling *w, const fxl_value *value) {
    if (value->kind == FXL_VALUE_TENSOR) {
        print_tensor(&w->text, value->tensor);
    } else if (fxl_value_is_sym(value)) {
        fxl_print_value_type(&w->text, value);
    } else if (value->kind != FXL_VALUE_SEQUENCE) {
        fxl_out_chars(&w->text, "None");
    } else {
        fxl_out_char(&w->text, '(');
        for (uint32_t i = 0; i < value->element_count; i++) {
            if (i) fxl_out_chars(&w->text, ", ");
            fxl_pickling_print_value(w, &value->elements[i]);
        }
        fxl_out_chars(&w->text, value->element_count == 1 ? ",)" : ")");
    }
}
