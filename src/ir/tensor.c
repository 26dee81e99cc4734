#include "ir/tensor.h"

#include <stdckdint.h>

static const fxl_dtype_info dtypes[] = {
    {FXL_DTYPE_FLOAT32, 4, "float32", "f32"},
    {FXL_DTYPE_INT64, 8, "int64", "i64"},
    {FXL_DTYPE_BFLOAT16, 2, "bfloat16", "bf16"},
    {FXL_DTYPE_FLOAT16, 2, "float16", "f16"},
    {FXL_DTYPE_BOOL, 1, "bool", "b8"},
    {FXL_DTYPE_UINT8, 1, "uint8", "u8"},
    {FXL_DTYPE_INT8, 1, "int8", "i8"},
    {FXL_DTYPE_INT16, 2, "int16", "i16"},
    {FXL_DTYPE_INT32, 4, "int32", "i32"},
    {FXL_DTYPE_FLOAT64, 8, "float64", "f64"},
    {FXL_DTYPE_COMPLEX32, 4, "complex32", "c32"},
    {FXL_DTYPE_COMPLEX64, 8, "complex64", "c64"},
    {FXL_DTYPE_COMPLEX128, 16, "complex128", "c128"},
    {FXL_DTYPE_UINT16, 2, "uint16", "u16"},
    {FXL_DTYPE_UINT32, 4, "uint32", "u32"},
    {FXL_DTYPE_UINT64, 8, "uint64", "u64"},
    {FXL_DTYPE_FLOAT8_E4M3FN, 1, "float8_e4m3fn", "f8e4m3fn"},
    {FXL_DTYPE_FLOAT8_E5M2, 1, "float8_e5m2", "f8e5m2"},
    {FXL_DTYPE_FLOAT8_E4M3FNUZ, 1, "float8_e4m3fnuz", "f8e4m3fnuz"},
    {FXL_DTYPE_FLOAT8_E5M2FNUZ, 1, "float8_e5m2fnuz", "f8e5m2fnuz"},
    {FXL_DTYPE_FLOAT8_E8M0FNU, 1, "float8_e8m0fnu", "f8e8m0fnu"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA, 1, "qint8", "qint8"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 1, 1, "quint8", "quint8"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 2, 4, "qint32", "qint32"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 3, 1, "quint4x2", "quint4x2"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 4, 1, "quint2x4", "quint2x4"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 5, 1, "float4_e2m1fn_x2", "f4e2m1fnx2"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 6, 1, "bits1x8", "b1x8"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 7, 1, "bits8", "bits8"},
    {FXL_DTYPE_FIRST_OUTSIDE_SCHEMA + 8, 2, "bits16", "b16"},
};

static const char *const layouts[] = {nullptr,      "sparse_coo", "sparse_csr", "sparse_csc",
                                      "sparse_bsr", "sparse_bsc", "_mkldnn",    "strided"};

static const char *const memory_formats[] = {nullptr, "contiguous_format", "channels_last",
                                             "channels_last_3d", "preserve_format"};

const fxl_dtype_info *fxl_dtype_describe(int32_t dtype) {
    for (size_t i = 0; i < FXL_COUNT_OF(dtypes); i++) {
        if (dtypes[i].dtype == dtype) return &dtypes[i];
    }
    return nullptr;
}

const fxl_dtype_info *fxl_dtype_find(fxl_text name) {
    for (size_t i = 0; i < FXL_COUNT_OF(dtypes); i++) {
        if (fxl_text_is(name, dtypes[i].abbreviation) || fxl_text_is(name, dtypes[i].name)) return &dtypes[i];
    }
    return nullptr;
}

static int32_t find(const char *const *names, size_t count, fxl_text name) {
    for (size_t i = 1; i < count; i++) {
        if (fxl_text_is(name, names[i])) return (int32_t)i;
    }
    return 0;
}

const char *fxl_layout_name(int32_t layout) {
    return (uint32_t)layout < FXL_COUNT_OF(layouts) ? layouts[layout] : nullptr;
}

int32_t fxl_layout_find(fxl_text name) { return find(layouts, FXL_COUNT_OF(layouts), name); }

const char *fxl_memory_format_name(int32_t format) {
    return (uint32_t)format < FXL_COUNT_OF(memory_formats) ? memory_formats[format] : nullptr;
}

int32_t fxl_memory_format_find(fxl_text name) {
    return find(memory_formats, FXL_COUNT_OF(memory_formats), name);
}

bool fxl_tensor_element_count(const fxl_tensor_meta *tensor, uint64_t *count) {
    *count = 1;
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        const fxl_sym *size = &tensor->sizes.items[i];
        FXL_TRY(fxl_sym_is_int(size) && size->number.integer >= 0);
        FXL_TRY(!ckd_mul(count, *count, (uint64_t)size->number.integer));
    }
    return !(tensor->lacks & FXL_TENSOR_LACKS_SIZES);
}
