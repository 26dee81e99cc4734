/* What a report is: JSON about a model. Each defines its own row of the table in report/reports.c. */
#ifndef FXL_REPORT_REPORT_H
#define FXL_REPORT_REPORT_H

#include "ir/job.h"

typedef struct fxl_reporter {
    const char *name;
    const char *options; /* The names that it takes, separated by spaces. */
    bool (*first_step)(fxl_job *job);
} fxl_reporter;

extern const fxl_reporter fxl_info_report;
extern const fxl_reporter fxl_signature_report;
extern const fxl_reporter fxl_node_report;
extern const fxl_reporter fxl_code_report;
extern const fxl_reporter fxl_tensors_report;
extern const fxl_reporter fxl_tensor_report;
extern const fxl_reporter fxl_hash_report;
extern const fxl_reporter fxl_diff_report;
extern const fxl_reporter fxl_check_report;
extern const fxl_reporter fxl_stats_report;

/* NULL when there is none of that name. */
const fxl_reporter *fxl_find_reporter(const char *name);

#endif
