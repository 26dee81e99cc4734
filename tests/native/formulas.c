/* Reads an expression from each line of its input, and prints its str, its srepr and how it is shown. */
#include <stdio.h>

#include "base/scan.h"
#include "ir/model.h"
#include "read/formula.h"

int main(void) {
    static char line[1 << 16];
    fxl_error error;
    fxl_task task = fxl_task_start(nullptr, &error);
    fxl_model *model = fxl_model_new();
    fxl_out out = fxl_out_to_memory(&task.scratch);
    while (fgets(line, sizeof line, stdin)) {
        fxl_name source = fxl_intern(model->strings, fxl_text_trim(fxl_text_of(line)));
        const fxl_formula *formula = fxl_read_formula(&task, fxl_model_expr_builder(model), source);
        if (formula->tree) fxl_expr_print(&out, formula->tree);
        fxl_out_char(&out, '\t');
        if (formula->tree) fxl_expr_print_srepr(&out, formula->tree);
        fxl_out_char(&out, '\t');
        fxl_out_name(&out, formula->display);
        fxl_out_char(&out, '\n');
    }
    printf("%.*s", (int)out.length, fxl_out_contents(&out).data);
    fxl_model_free(model);
    return fxl_task_finish(&task, true);
}
