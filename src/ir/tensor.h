/* Tensor metadata, and the numbers in it that may be symbolic. */
#ifndef FXL_IR_TENSOR_H
#define FXL_IR_TENSOR_H

#include "ir/expr.h"

/* How an object of the export schema differed from today's, so that it is written back as it came. Zero is an
 * object with exactly today's fields. */
typedef struct fxl_record {
    uint32_t omitted; /* A bit for each absent field, in the order of ir/export_schema.c. */
    fxl_name unknown; /* The members that the schema does not know, as JSON without braces. */
} fxl_record;

typedef enum fxl_number_kind : uint8_t {
    FXL_NUMBER_NONE,
    FXL_NUMBER_INT,
    FXL_NUMBER_FLOAT,
    FXL_NUMBER_BOOL /* In `integer`. */
} fxl_number_kind;

typedef struct fxl_number {
    fxl_number_kind kind;
    bool legacy;     /* A float that is not finite was spelled without quotes. */
    fxl_name digits; /* Of an integer past 64 bits, which is otherwise taken for a float. */
    union {
        int64_t integer;
        double real;
    };
} fxl_number;

/* A SymInt, SymFloat or SymBool. */
typedef struct fxl_sym {
    fxl_number number; /* The value or, beside a formula, its hint if there is one. */
    const fxl_formula *formula;
    fxl_record record;
    fxl_name unknown_case; /* All of its JSON, when it is a union case of a newer schema. */
} fxl_sym;

typedef FXL_VEC(fxl_sym) fxl_syms;

static inline fxl_sym fxl_sym_of_int(int64_t value) {
    return (fxl_sym){.number = {.kind = FXL_NUMBER_INT, .integer = value}};
}

static inline bool fxl_sym_is_int(const fxl_sym *sym) {
    return !sym->formula && sym->number.kind == FXL_NUMBER_INT;
}

/* A number, or an expression that was understood. */
static inline bool fxl_sym_is_plain(const fxl_sym *sym) {
    return sym->formula ? sym->formula->tree != nullptr : sym->number.kind != FXL_NUMBER_NONE;
}

static inline bool fxl_syms_are_plain(const fxl_syms *syms) {
    for (uint32_t i = 0; i < syms->count; i++) FXL_TRY(fxl_sym_is_plain(&syms->items[i]));
    return true;
}

/* The export schema's numbers. Those from 1000 are types that only FX graphs can hold. */
typedef enum fxl_dtype {
    FXL_DTYPE_UNKNOWN,
    FXL_DTYPE_UINT8,
    FXL_DTYPE_INT8,
    FXL_DTYPE_INT16,
    FXL_DTYPE_INT32,
    FXL_DTYPE_INT64,
    FXL_DTYPE_FLOAT16,
    FXL_DTYPE_FLOAT32,
    FXL_DTYPE_FLOAT64,
    FXL_DTYPE_COMPLEX32,
    FXL_DTYPE_COMPLEX64,
    FXL_DTYPE_COMPLEX128,
    FXL_DTYPE_BOOL,
    FXL_DTYPE_BFLOAT16,
    FXL_DTYPE_UINT16 = 28,
    FXL_DTYPE_FLOAT8_E4M3FN,
    FXL_DTYPE_FLOAT8_E5M2,
    FXL_DTYPE_FLOAT8_E4M3FNUZ,
    FXL_DTYPE_FLOAT8_E5M2FNUZ,
    FXL_DTYPE_FLOAT8_E8M0FNU,
    FXL_DTYPE_UINT32,
    FXL_DTYPE_UINT64,
    FXL_DTYPE_FIRST_OUTSIDE_SCHEMA = 1000
} fxl_dtype;

typedef struct fxl_dtype_info {
    int32_t dtype;
    uint32_t bytes;
    const char *name;         /* `float32`, as in torch.float32. */
    const char *abbreviation; /* `f32`, as in print_readable. */
} fxl_dtype_info;

/* NULL for a dtype that is unknown, or from a newer schema. */
const fxl_dtype_info *fxl_dtype_describe(int32_t dtype);

/* By name or abbreviation, without `torch.`. */
const fxl_dtype_info *fxl_dtype_find(fxl_text name);

enum { FXL_LAYOUT_STRIDED = 7 };

/* Between the schema's numbers and names such as `strided` and `channels_last`; NULL or 0 when unknown. */
const char *fxl_layout_name(int32_t layout);
int32_t fxl_layout_find(fxl_text name);
const char *fxl_memory_format_name(int32_t format);
int32_t fxl_memory_format_find(fxl_text name);

typedef struct fxl_device {
    fxl_name type; /* NULL when the file does not say. */
    int32_t index; /* Negative for none. */
} fxl_device;

/* What an FX graph did not say about a tensor. */
enum {
    FXL_TENSOR_LACKS_SIZES = 1,
    FXL_TENSOR_LACKS_STRIDES = 2,
    FXL_TENSOR_LACKS_OFFSET = 4,
    FXL_TENSOR_LACKS_REQUIRES_GRAD = 8
};

/* Immutable, and shared by values that have the same. */
typedef struct fxl_tensor_meta {
    int32_t dtype;
    int32_t layout;
    bool requires_grad;
    uint8_t lacks;
    fxl_device device;
    fxl_syms sizes;
    fxl_syms strides;
    fxl_sym storage_offset;
    fxl_record record, device_record;
} fxl_tensor_meta;

/* False when a size is symbolic, negative or missing, or the product overflows. */
bool fxl_tensor_element_count(const fxl_tensor_meta *tensor, uint64_t *count);

#endif
