/* Regular expressions that are matched in time linear in the text, without regard to ASCII case.
 *
 * They have `.`, classes, `\d \w \s` and their opposites, `^ $ \b`, groups, `|`, and `* + ? {m,n}`. */
#ifndef FXL_CODEC_REGEX_H
#define FXL_CODEC_REGEX_H

#include "base/task.h"

typedef struct fxl_regex fxl_regex;

/* In the task's scratch memory. NULL after failing; a bad pattern is FXL_BAD_REQUEST. */
fxl_regex *fxl_regex_compile(fxl_task *task, fxl_text pattern);

/* Whether it matches anywhere in the text. */
bool fxl_regex_finds(fxl_regex *regex, fxl_text text);

#endif
