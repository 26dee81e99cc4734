/* digest FILE: puts a file through every operation, and prints a line of JSON for each: what it was, and the
 * size and checksum of its output, or a report itself, or null for an error, whose message goes to standard
 * error. */
#include "exercise.h"

typedef struct {
    uint64_t size;
    unsigned long crc;
} digest;

static bool digest_write(void *user, const void *bytes, size_t length) {
    digest *sum = user;
    sum->size += length;
    if (length) sum->crc = crc32_z(sum->crc, bytes, length);
    return true;
}

static fxl_status read_file(void *file, uint64_t offset, void *buffer, size_t length) {
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(buffer, 1, length, file) == length
               ? FXL_OK
               : FXL_IO_FAILED;
}

static void print_operation(const operation *op) {
    static const char *const kinds[] = {"export", "export", "report", "pass", "view"};
    printf("{\"kind\": \"%s\", \"name\": \"%s\", \"format\": \"%s\", \"compares\": %d, \"options\": {",
           kinds[op->kind], op->name, op->format ? op->format : "", op->compares);
    for (size_t i = 0; i < 2 && op->options[i].name; i++) {
        printf("%s\"%s\": \"%s\"", i ? ", " : "", op->options[i].name, op->options[i].value);
    }
    printf("}, \"output\": ");
}

static void print_output(const operation *op, const fxl_model *model) {
    static capture report;
    digest sum = {0};
    fxl_error error;
    report.size = 0;
    fxl_sink sink = op->kind == REPORT ? (fxl_sink){&report, capture_write} : (fxl_sink){&sum, digest_write};
    if (perform(op, model, model, &sink, &error) != FXL_OK) {
        fprintf(stderr, "%s: %s\n", op->name, error.message);
        printf("null}\n");
    } else if (op->kind == REPORT) {
        printf("%.*s}\n", (int)report.size, (const char *)report.bytes);
    } else {
        printf("{\"size\": %llu, \"crc\": %lu}}\n", (unsigned long long)sum.size, sum.crc);
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : nullptr;
    if (!file || fseek(file, 0, SEEK_END) != 0) return 2;
    fxl_source source = {file, (uint64_t)ftell(file), read_file};
    fxl_model *model;
    fxl_error error;
    if (fxl_load(&source, &model, &error) != FXL_OK) fprintf(stderr, "load: %s\n", error.message);
    for (size_t i = 0; model && i < OPERATION_COUNT; i++) {
        print_operation(&operations[i]);
        print_output(&operations[i], model);
    }
    fxl_model_free(model);
    fclose(file);
    return 0;
}
