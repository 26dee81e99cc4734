/* What exports and reports share. */
#ifndef FXL_API_JOB_H
#define FXL_API_JOB_H

#include "ir/job.h"

/* Makes a job, and has `prepare` choose its first step from `name`. */
fxl_status fxl_job_begin(bool (*prepare)(fxl_job *job, const char *name), const fxl_model *model,
                         const char *name, const fxl_request *request, const fxl_sink *sink, fxl_job **result,
                         fxl_error *error);

/* Takes every step of a job that may be NULL, and frees it. */
fxl_status fxl_job_complete(fxl_job *job, fxl_error *error);

#endif
