/* The way to an object at fault, such as `root.graph.nodes[12].meta['val']`. It is put together on the way
 * out of a failure, so it costs nothing until there is one. */
#ifndef FXL_CODEC_PICKLE_PATH_H
#define FXL_CODEC_PICKLE_PATH_H

#include "base/task.h"

/* Zero is an empty path. */
typedef struct fxl_pickle_path {
    char text[300];
} fxl_pickle_path;

/* Puts a step before the others. A path that grows too long loses its innermost steps. */
FXL_PRINTF(2) void fxl_pickle_path_prepend(fxl_pickle_path *path, const char *format, ...);

/* False, for `return read(item) || FXL_WITHIN(path, "[%u]", i)`. */
#define FXL_WITHIN(...) (fxl_pickle_path_prepend(__VA_ARGS__), false)

#endif
