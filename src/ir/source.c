#include "ir/source.h"

#include "base/scan.h"

/* `File "model.py", line 7, in forward` */
static bool parse_frame(fxl_text line, fxl_source_line *source) {
    if (!fxl_text_starts_with(line, "File \"")) return false;
    fxl_text rest = fxl_text_from(line, strlen("File \""));
    return fxl_text_split(rest, "\", line ", &source->file, &rest) &&
           fxl_text_split(rest, ", in ", &source->line, &source->function);
}

bool fxl_innermost_frame(fxl_text stack_trace, fxl_source_line *source) {
    fxl_text below = FXL_TEXT("");
    for (size_t end = stack_trace.length;; end--) {
        size_t start = end;
        while (start > 0 && stack_trace.data[start - 1] != '\n') start--;
        fxl_text line = fxl_text_trim(fxl_text_slice(stack_trace, start, end));
        source->code = below;
        if (parse_frame(line, source)) return true;
        if (start == 0) return false;
        below = line;
        end = start;
    }
}
