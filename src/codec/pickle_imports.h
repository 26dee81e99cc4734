/* What loading a pickle would import, found from its opcodes alone. It follows only strings through the stack
 * and the memo, so it also gets through pickles that the decoder refuses. */
#ifndef FXL_CODEC_PICKLE_IMPORTS_H
#define FXL_CODEC_PICKLE_IMPORTS_H

#include "base/task.h"

/* Is told each import, with repeats. The texts last only for the call. `module` is empty when the pickle does
 * not spell the global out, and `name` then says why. */
typedef bool (*fxl_import_visitor)(void *context, fxl_text module, fxl_text name);

/* Scans the first pickle in `bytes`, those that follow it, and the storages that are pickled inside. Fails
 * with FXL_MALFORMED where the first one cannot be followed, after visiting what came before. */
bool fxl_pickle_imports(fxl_task *task, fxl_text bytes, fxl_import_visitor visit, void *context);

#endif
