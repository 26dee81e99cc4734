#include "ir/unique_name.h"

bool fxl_take_unique_name(fxl_arena *scratch, fxl_strings *strings, fxl_map *taken, uint32_t index,
                          fxl_name *name) {
    for (;;) {
        uint32_t *holder = fxl_map_at(scratch, taken, (*name)->id);
        FXL_TRY(holder);
        bool was_free = *holder == FXL_NONE;
        *holder = index;
        if (was_free) return true;
        fxl_out longer = fxl_out_to_memory(scratch);
        fxl_out_name(&longer, *name);
        fxl_out_char(&longer, '_');
        fxl_out_int(&longer, index);
        FXL_TRY(*name = fxl_out_intern(&longer, strings));
    }
}
