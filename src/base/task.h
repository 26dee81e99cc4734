/* One call into the library: its error, its scratch memory and what the caller asked for.
 *
 * Internal functions return false on failure. One that fails without calling fxl_fail ran out of memory, so
 * `FXL_TRY(items = FXL_NEW(...))` is all that an allocation needs. */
#ifndef FXL_BASE_TASK_H
#define FXL_BASE_TASK_H

#include "base/arena.h"
#include "base/text.h"
#include "fxlens.h"

typedef struct fxl_task {
    fxl_error *error;
    fxl_arena scratch; /* Freed when the call returns, or when its job is freed. */
    fxl_request request;
} fxl_task;

/* For what is fast only once its constant arguments are folded in. */
#define FXL_INLINE [[gnu::always_inline]] static inline

#define FXL_TRY(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition)) return false;                                                                      \
    } while (0)

#define FXL_PRINTF(format_at) [[gnu::format(printf, format_at, (format_at) + 1)]]

fxl_task fxl_task_start(const fxl_request *request, fxl_error *error);

/* The status of work that returned `succeeded`. */
fxl_status fxl_task_status(fxl_task *task, bool succeeded);

/* fxl_task_status, and frees the scratch memory. */
fxl_status fxl_task_finish(fxl_task *task, bool succeeded);

FXL_PRINTF(3) void fxl_set_error(fxl_task *task, fxl_status status, const char *format, ...);
FXL_PRINTF(2) void fxl_prefix_error(fxl_task *task, const char *format, ...);

/* Both are false, and are macros so that static analysis sees it. fxl_fail(task, status, format, ...) states
 * the cause; on the way out, fxl_fail_at(task, format, ...) puts a place and ": " before it. */
#define fxl_fail(...) (fxl_set_error(__VA_ARGS__), false)
#define fxl_fail_at(...) (fxl_prefix_error(__VA_ARGS__), false)

/* Forgets a failure that is the input's fault, and says whether it was one. */
bool fxl_recover(fxl_task *task);

FXL_PRINTF(2) void fxl_notice(fxl_task *task, const char *format, ...);

/* The option's value at `index` among its repeats, or NULL. */
const char *fxl_option_at(const fxl_task *task, const char *name, size_t index);

static inline const char *fxl_option_text(const fxl_task *task, const char *name) {
    return fxl_option_at(task, name, 0);
}

bool fxl_option_flag(const fxl_task *task, const char *name);

/* Leaves `*value` alone when the option is absent, and fails when it is no integer from `low` to `high`. */
bool fxl_option_int(fxl_task *task, const char *name, int64_t low, int64_t high, int64_t *value);

/* Fails on an option that is in neither list of space-separated names. `subject` is what takes them. */
bool fxl_options_within(fxl_task *task, const char *subject, const char *names, const char *more_names);

#endif
