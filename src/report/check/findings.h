/* What the parts of the report "check" share. */
#ifndef FXL_REPORT_CHECK_FINDINGS_H
#define FXL_REPORT_CHECK_FINDINGS_H

#include "ir/job.h"
#include "read/pickle_globals.h"

typedef struct fxl_finding {
    const char *kind; /* docs/analysis.md lists them. */
    bool is_problem;  /* Rather than a note. */
    fxl_text message;
} fxl_finding;

typedef struct fxl_findings {
    fxl_job *job;
    const fxl_program *program; /* Named in messages when the file has several. */
    FXL_VEC(fxl_finding) list;
    fxl_text_map said;
} fxl_findings;

/* A message that was given already is left out. False when memory runs out. */
FXL_PRINTF(4)
bool fxl_add_finding(fxl_findings *findings, bool is_problem, const char *kind, const char *format, ...);

#define fxl_problem(findings, ...) fxl_add_finding(findings, true, __VA_ARGS__)
#define fxl_note(findings, ...) fxl_add_finding(findings, false, __VA_ARGS__)

/* Each looks at the findings' program. Only the last reads, and may fail with FXL_PENDING. */
bool fxl_check_graphs(fxl_findings *findings);
bool fxl_check_code(fxl_findings *findings);
bool fxl_check_weights(fxl_findings *findings);

bool fxl_check_imports(fxl_findings *findings, const fxl_pickle_globals *globals);

#endif
