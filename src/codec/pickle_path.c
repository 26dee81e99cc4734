#include "codec/pickle_path.h"

#include <stdarg.h>
#include <stdio.h>

void fxl_pickle_path_prepend(fxl_pickle_path *path, const char *format, ...) {
    char joined[2 * sizeof path->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(joined, sizeof path->text, format, arguments);
    va_end(arguments);
    memcpy(joined + strlen(joined), path->text, sizeof path->text);
    if (strlen(joined) >= sizeof path->text)
        memcpy(joined + sizeof path->text - sizeof "...", "...", sizeof "...");
    memcpy(path->text, joined, sizeof path->text);
}
