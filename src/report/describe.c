#include "report/describe.h"

static void describe_sym(fxl_describer *to, const fxl_sym *sym) {
    if (fxl_sym_is_int(sym)) {
        fxl_json_int(&to->json, sym->number.integer);
    } else {
        fxl_print_sym(&to->printed, sym);
        fxl_json_printed(&to->json, &to->printed);
    }
}

static void describe_syms(fxl_describer *to, const char *key, const fxl_syms *syms) {
    fxl_json_open(fxl_json_key(&to->json, key), '[');
    for (uint32_t i = 0; i < syms->count; i++) describe_sym(to, &syms->items[i]);
    fxl_json_close(&to->json, ']');
}

void fxl_describe_value(fxl_describer *to, const fxl_value *value) {
    fxl_json_writer *json = &to->json;
    fxl_json_name(fxl_json_key(json, "name"), value->name);
    fxl_print_value_type(&to->printed, value);
    fxl_describe_printed(to, "type");
    if (value->kind != FXL_VALUE_TENSOR) return;
    const fxl_tensor_meta *tensor = value->tensor;
    if (tensor->dtype != FXL_DTYPE_UNKNOWN) {
        fxl_print_dtype(&to->printed, tensor->dtype, false);
        fxl_describe_printed(to, "dtype");
    }
    if (!(tensor->lacks & FXL_TENSOR_LACKS_SIZES)) describe_syms(to, "sizes", &tensor->sizes);
    if (!(tensor->lacks & FXL_TENSOR_LACKS_STRIDES)) describe_syms(to, "strides", &tensor->strides);
    if (!(tensor->lacks & FXL_TENSOR_LACKS_OFFSET)) {
        fxl_json_key(json, "storage_offset");
        describe_sym(to, &tensor->storage_offset);
    }
    if (tensor->device.type) {
        fxl_print_device(&to->printed, tensor->device);
        fxl_describe_printed(to, "device");
    }
    if (fxl_layout_name(tensor->layout))
        fxl_json_chars(fxl_json_key(json, "layout"), fxl_layout_name(tensor->layout));
    if (!(tensor->lacks & FXL_TENSOR_LACKS_REQUIRES_GRAD))
        fxl_json_bool(fxl_json_key(json, "requires_grad"), tensor->requires_grad);
}
