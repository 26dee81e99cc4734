#include "pass/pass.h"

static const fxl_pass *const passes[] = {&fxl_canonicalize_pass, &fxl_collapse_logs_pass};

const fxl_pass *fxl_find_pass(const char *name) {
    for (size_t i = 0; i < FXL_COUNT_OF(passes); i++) {
        if (strcmp(passes[i]->name, name) == 0) return passes[i];
    }
    return nullptr;
}
