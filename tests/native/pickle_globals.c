/* Prints what the pickles of the file on standard input would import: a mark, the entry and the name. */
#include <stdio.h>
#include <stdlib.h>

#include "read/pickle_globals.h"

static void print_line(const char *mark, fxl_text entry, fxl_text text) {
    printf("%s\t%.*s\t%.*s\n", mark, FXL_QUOTE(entry), FXL_QUOTE(text));
}

int main(void) {
    static char bytes[8 << 20];
    fxl_source source = fxl_memory_source(bytes, fread(bytes, 1, sizeof bytes, stdin));
    fxl_model *model;
    fxl_error error;
    if (fxl_load(&source, &model, &error) != FXL_OK) return EXIT_FAILURE;
    fxl_task task = fxl_task_start(nullptr, &error);
    fxl_pickle_globals found;
    bool listed = fxl_list_pickle_globals(&task, model, &found);
    for (uint32_t i = 0; i < found.list.count; i++) {
        const fxl_pickle_global *global = &found.list.items[i];
        print_line(global->ordinary ? "ordinary" : "other", global->entry, global->name);
    }
    for (uint32_t i = 0; i < found.gaps.count; i++)
        print_line("gap", found.gaps.items[i].entry, found.gaps.items[i].cause);
    fxl_model_free(model);
    return fxl_task_finish(&task, listed) == FXL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
