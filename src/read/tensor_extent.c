/* The arithmetic of tensors whose numbers are all concrete. */
#include <stdckdint.h>

#include "read/weights.h"

static bool get_count(const fxl_sym *sym, uint64_t *count) {
    *count = (uint64_t)sym->number.integer;
    return fxl_sym_is_int(sym) && sym->number.integer >= 0;
}

static bool to_bytes(const fxl_tensor_meta *tensor, uint64_t count, uint64_t *bytes) {
    const fxl_dtype_info *dtype = fxl_dtype_describe(tensor->dtype);
    return dtype && dtype->bytes && !ckd_mul(bytes, count, dtype->bytes) && *bytes <= INT64_MAX;
}

bool fxl_tensor_bytes(const fxl_tensor_meta *tensor, uint64_t *bytes) {
    uint64_t count;
    return fxl_tensor_element_count(tensor, &count) && to_bytes(tensor, count, bytes);
}

bool fxl_tensor_extent(const fxl_tensor_meta *tensor, uint64_t *bytes) {
    uint64_t last;
    FXL_TRY(fxl_tensor_bytes(tensor, bytes) && tensor->strides.count == tensor->sizes.count);
    FXL_TRY(get_count(&tensor->storage_offset, &last));
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        uint64_t reach, size = (uint64_t)tensor->sizes.items[i].number.integer;
        FXL_TRY(get_count(&tensor->strides.items[i], &reach));
        FXL_TRY(!ckd_mul(&reach, reach, size ? size - 1 : 0));
        FXL_TRY(!ckd_add(&last, last, reach));
    }
    return *bytes == 0 || (last < UINT64_MAX && to_bytes(tensor, last + 1, bytes));
}

fxl_tensor_meta *fxl_tensor_make(fxl_arena *arena, int32_t dtype, uint32_t rank, const int64_t *sizes,
                                 const int64_t *strides) {
    fxl_tensor_meta *tensor = FXL_NEW(arena, fxl_tensor_meta, 1);
    fxl_sym *numbers = FXL_NEW(arena, fxl_sym, 2 * (size_t)rank);
    if (!tensor || !numbers) return nullptr;
    *tensor = (fxl_tensor_meta){.dtype = dtype,
                                .layout = FXL_LAYOUT_STRIDED,
                                .sizes = {numbers, rank, rank},
                                .strides = {numbers + rank, rank, rank},
                                .storage_offset = fxl_sym_of_int(0)};
    uint64_t contiguous = 1;
    for (uint32_t i = rank; i-- > 0; contiguous *= (uint64_t)sizes[i]) {
        numbers[i] = fxl_sym_of_int(sizes[i]);
        numbers[rank + i] = fxl_sym_of_int(strides ? strides[i] : (int64_t)contiguous);
    }
    return tensor;
}
