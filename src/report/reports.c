#include "report/report.h"

static const fxl_reporter *const reporters[] = {
    &fxl_info_report, &fxl_signature_report, &fxl_node_report,
#ifndef FXL_READ_ONLY
    &fxl_code_report, &fxl_tensors_report,   &fxl_tensor_report, &fxl_hash_report,
    &fxl_diff_report, &fxl_check_report,     &fxl_stats_report,
#endif
};

const fxl_reporter *fxl_find_reporter(const char *name) {
    for (size_t i = 0; i < FXL_COUNT_OF(reporters); i++) {
        if (strcmp(reporters[i]->name, name) == 0) return reporters[i];
    }
    return nullptr;
}
