// Prints the table's facts for each operator named on standard input, in the manner of a schema:
// `!` is written, `!?` written in training only, `&` aliased, `*` keyword-only.
#include <stdio.h>
#include <string.h>

#include "ir/operators.h"

static void print_param(fxl_param param, bool first) {
    static const char *const types[] = {"Other",      "Tensor",  "int",          "SymInt", "float",
                                        "bool",       "SymBool", "complex",      "Scalar", "str",
                                        "ScalarType", "Layout",  "MemoryFormat", "Device", "Generator"};
    printf("%s%s%s%s%s%s", first ? "" : ", ", param.keyword_only ? "*" : "", types[param.type],
           param.optional_items ? "?" : "", param.list ? "[]" : "", param.optional ? "?" : "");
    printf("%s%s%s", param.aliased ? "&" : "", param.written ? "!" : "", param.only_in_training ? "?" : "");
    if (*param.name) printf(" %s", param.name);
    if (param.default_text) printf("=%s", param.default_text);
}

static void print_operator(const fxl_operator *op) {
    printf("(");
    for (uint32_t i = 0; i < op->argument_count; i++) {
        fxl_param param = fxl_operator_argument(op, i);
        print_param(param, i == 0);
        if (fxl_operator_argument_index(op, param.name, strlen(param.name)) != (int32_t)i)
            printf(" misplaced");
    }
    printf(") -> (");
    for (uint32_t i = 0; i < op->return_count; i++) print_param(fxl_operator_return(op, i), i == 0);
    printf(")%s%s%s", op->random ? " random" : "", op->assertion ? " assertion" : "",
           op->side_effect ? " side_effect" : "");
    if (op->training_argument >= 0) printf(" if %s", fxl_operator_argument(op, op->training_argument).name);
    if (op->dropout_argument >= 0) printf(" if %s", fxl_operator_argument(op, op->dropout_argument).name);
}

int main(void) {
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        fxl_operator op;
        if (fxl_operator_find(line, strcspn(line, "\n"), &op)) print_operator(&op);
        printf("\n");
    }
    return 0;
}
