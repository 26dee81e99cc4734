/* The libFuzzer target. FXLENS_FUZZ says what the input is for:
 *
 * load        a file, which is only loaded: the fastest way into a parser
 * everything  a file, which then goes through an eighth of the passes, reports and writers
 * expression  a symbolic size
 * weights     a safetensors file to put into the archive that FXLENS_FUZZ_MODEL names */
#include "../native/exercise.h"
#include "ir/model.h"
#include "read/formula.h"

static void load(const unsigned char *bytes, size_t size) {
    fxl_source source = fxl_memory_source(bytes, size);
    fxl_model *model;
    fxl_error error;
    if (fxl_load(&source, &model, &error) == FXL_OK) fxl_model_free(model);
}

static void read_expression(const unsigned char *bytes, size_t size) {
    fxl_error error;
    fxl_task task = fxl_task_start(nullptr, &error);
    fxl_model *model = fxl_model_new();
    fxl_name source = fxl_intern(model->strings, (fxl_text){(const char *)bytes, size});
    check(fxl_read_formula(&task, fxl_model_expr_builder(model), source), "expression", "no formula", &error);
    fxl_task_finish(&task, true);
    fxl_model_free(model);
}

static void attach_weights(const unsigned char *bytes, size_t size) {
    static capture archive, output;
    static fxl_model *model;
    fxl_error error;
    if (!model) {
        const char *path = getenv("FXLENS_FUZZ_MODEL");
        FILE *file = path ? fopen(path, "rb") : nullptr;
        if (!file) {
            fputs("FXLENS_FUZZ_MODEL must name an archive\n", stderr);
            exit(2);
        }
        archive.size = fread(archive.bytes, 1, sizeof archive.bytes, file);
        fclose(file);
        fxl_source source = fxl_memory_source(archive.bytes, archive.size);
        check(fxl_load(&source, &model, &error) == FXL_OK, "load", "the archive does not load", &error);
    }
    fxl_source weights = fxl_memory_source(bytes, size);
    output.size = 0;
    fxl_export(model, "pt2", &(fxl_request){.attachment = &weights}, &(fxl_sink){&output, capture_write},
               &error);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    const char *use = getenv("FXLENS_FUZZ");
    unsigned char *bytes = malloc(size ? size : 1);
    memcpy(bytes, data, size);
    mend_checksums(bytes, size);
    if (!use || strcmp(use, "everything") == 0)
        exercise(bytes, size, nullptr, 8);
    else if (strcmp(use, "expression") == 0)
        read_expression(bytes, size);
    else if (strcmp(use, "weights") == 0)
        attach_weights(bytes, size);
    else
        load(bytes, size);
    free(bytes);
    return 0;
}
