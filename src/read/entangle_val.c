#include "read/entangle_val.h"

#include "codec/python.h"
#include "ir/constants.h"
#include "read/formula.h"

typedef struct val_reader {
    fxl_task *task;
    fxl_model *model;
    fxl_arena syntax;
} val_reader;

/* Tensors print no device on the CPU. */
static bool read_device(fxl_model *model, fxl_text printed, fxl_device *device) {
    static const char mark[] = "device='";
    size_t start = fxl_text_find(printed, FXL_TEXT("device='"));
    fxl_text name = start < printed.length ? fxl_text_from(printed, start + strlen(mark)) : FXL_TEXT("cpu");
    return fxl_device_of_text(model->strings, fxl_text_slice(name, 0, fxl_text_find(name, FXL_TEXT("'"))),
                              device);
}

static bool read_sym(val_reader *r, fxl_text text, fxl_sym *sym) {
    int64_t integer;
    if (fxl_text_to_int(text, &integer)) {
        *sym = fxl_sym_of_int(integer);
        return true;
    }
    fxl_name source = fxl_intern(r->model->strings, text);
    return source && (sym->formula = fxl_read_formula(r->task, fxl_model_expr_builder(r->model), source));
}

static bool read_tensor(val_reader *r, const fxl_py *call, fxl_value *value) {
    fxl_tensor_meta *tensor = FXL_NEW(&r->model->arena, fxl_tensor_meta, 1);
    FXL_TRY(tensor);
    *tensor = (fxl_tensor_meta){.dtype = FXL_DTYPE_FLOAT32,
                                .layout = FXL_LAYOUT_STRIDED,
                                .storage_offset = fxl_sym_of_int(0),
                                .lacks = FXL_TENSOR_LACKS_SIZES | FXL_TENSOR_LACKS_STRIDES |
                                         FXL_TENSOR_LACKS_OFFSET | FXL_TENSOR_LACKS_REQUIRES_GRAD};
    for (const fxl_py *keyword = call->first->next; keyword; keyword = keyword->next) {
        if (keyword->kind != FXL_PY_KEYWORD) continue;
        if (fxl_text_is(keyword->text, "dtype")) {
            const fxl_dtype_info *dtype = fxl_dtype_find(keyword->first->text);
            tensor->dtype = dtype ? dtype->dtype : FXL_DTYPE_UNKNOWN;
        } else if (fxl_text_is(keyword->text, "size") && keyword->first->kind == FXL_PY_TUPLE) {
            tensor->lacks &= (uint8_t)~FXL_TENSOR_LACKS_SIZES;
            FXL_TRY(FXL_RESERVE(&r->model->arena, &tensor->sizes, keyword->first->count));
            for (const fxl_py *size = keyword->first->first; size; size = size->next) {
                FXL_TRY(read_sym(r, size->source, &tensor->sizes.items[tensor->sizes.count++]));
            }
        }
    }
    value->kind = FXL_VALUE_TENSOR;
    value->tensor = tensor;
    return read_device(r->model, call->source, &tensor->device);
}

static bool read_symbolic(val_reader *r, fxl_text text, fxl_value *value) {
    fxl_sym *sym = FXL_NEW(&r->model->arena, fxl_sym, 1);
    FXL_TRY(sym && read_sym(r, text, sym));
    const fxl_expr *tree = sym->formula ? sym->formula->tree : nullptr;
    bool is_condition = tree && fxl_text_among(fxl_name_text(tree->name),
                                               "Equality Unequality LessThan GreaterThan StrictLessThan "
                                               "StrictGreaterThan And Or Not True False");
    value->kind = is_condition ? FXL_VALUE_SYM_BOOL : FXL_VALUE_SYM_INT;
    value->sym = sym;
    return true;
}

static bool describe(val_reader *r, const fxl_py *syntax, fxl_value *value) {
    if (syntax->kind == FXL_PY_CALL && syntax->first->kind == FXL_PY_NAME) {
        if (fxl_text_is(syntax->first->text, "FakeTensor")) return read_tensor(r, syntax, value);
        if (fxl_text_is(syntax->first->text, "Sym") && syntax->count == 2)
            return read_symbolic(r, syntax->first->next->source, value);
    }
    if (syntax->kind != FXL_PY_TUPLE && syntax->kind != FXL_PY_LIST) return true;
    fxl_value *element = FXL_NEW(&r->model->arena, fxl_value, syntax->count);
    FXL_TRY(value->elements = element);
    value->kind = FXL_VALUE_SEQUENCE;
    value->element_count = syntax->count;
    for (const fxl_py *item = syntax->first; item; item = item->next) FXL_TRY(describe(r, item, element++));
    return true;
}

static bool add_device(fxl_model *model, fxl_text printed, fxl_value *value) {
    if (value->tensor->device.type || !fxl_text_starts_with(printed, "FakeTensor(")) return true;
    fxl_tensor_meta *tensor = fxl_arena_copy(&model->arena, value->tensor, 1, sizeof *tensor);
    FXL_TRY(tensor);
    value->tensor = tensor;
    return read_device(model, printed, &tensor->device);
}

bool fxl_read_entangle_val(fxl_task *task, fxl_model *model, fxl_name val, fxl_value *value) {
    fxl_text printed = fxl_name_text(val);
    if (value->kind == FXL_VALUE_TENSOR) return add_device(model, printed, value);
    if (value->kind != FXL_VALUE_UNDESCRIBED) return true;
    val_reader r = {task, model};
    size_t position = 0;
    fxl_py *syntax;
    bool read = fxl_python_parse(task, &r.syntax, printed, &position, &syntax) ? describe(&r, syntax, value)
                                                                               : fxl_recover(task);
    fxl_arena_free(&r.syntax);
    return read;
}
