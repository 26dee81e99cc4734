#include "ir/constants.h"

static bool found(fxl_arg *arg, fxl_arg_kind kind, int32_t number) {
    if (!number) return false;
    arg->kind = kind;
    arg->integer = number;
    return true;
}

bool fxl_torch_constant(fxl_text text, fxl_arg *arg) {
    if (!fxl_text_starts_with(text, "torch.")) return false;
    fxl_text name = fxl_text_from(text, strlen("torch."));
    const fxl_dtype_info *dtype = fxl_dtype_find(name);
    return found(arg, FXL_ARG_DTYPE, dtype ? dtype->dtype : 0) ||
           found(arg, FXL_ARG_LAYOUT, fxl_layout_find(name)) ||
           found(arg, FXL_ARG_MEMORY_FORMAT, fxl_memory_format_find(name));
}

bool fxl_device_of_text(fxl_strings *strings, fxl_text text, fxl_device *device) {
    *device = (fxl_device){nullptr, -1};
    size_t end = 0;
    while (end < text.length && fxl_is_word_byte(text.data[end])) end++;
    if (!end) return true;
    if (end < text.length) {
        int64_t index;
        bool numbered = text.data[end] == ':' && fxl_text_to_int(fxl_text_from(text, end + 1), &index);
        if (!numbered || index < 0 || index > INT32_MAX) return true;
        device->index = (int32_t)index;
    }
    return (device->type = fxl_intern(strings, fxl_text_slice(text, 0, end)));
}
