/* damage KIND STEP SEED FILE: harms FILE or its handling at one in STEP of all places, and aborts unless each
 * attempt ends in a clear error or a sound result. Prints how many attempts there were, and how many failed.
 *
 * cut, alter, swap: the file loses its end, has one byte changed, or has one word replaced by another of its
 * own. allocation, read, write: one of those fails. wait: one read answers that its bytes have yet to come.
 *
 * When FXLENS_KEEP names a file, each damaged input is written there first. */
#include <ctype.h>

#include "exercise.h"

typedef enum { ALLOCATION, READ, WAIT, WRITE } fault_kind;

static unsigned char original[1 << 20];
static size_t original_size, step, attempts, errors;
static uint64_t random_state;

static size_t random_below(size_t bound) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(random_state >> 33) % bound;
}

/* Every place in turn when `step` is 1. */
static size_t next_place(size_t place) { return place + 1 + random_below(2 * step - 1); }

static struct {
    fault_kind kind;
    size_t countdown; /* Zero when no fault is to come. */
} fault;

static bool fails(fault_kind kind) { return kind == fault.kind && fault.countdown && --fault.countdown == 0; }

/* The linker's --wrap sends the library's calls here. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size) { return fails(ALLOCATION) ? nullptr : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) {
    return fails(ALLOCATION) ? nullptr : __real_calloc(count, size);
}
void *__wrap_realloc(void *block, size_t size) {
    return fails(ALLOCATION) ? nullptr : __real_realloc(block, size);
}

static fxl_status read_original(void *, uint64_t offset, void *buffer, size_t length) {
    if (fails(READ)) return FXL_IO_FAILED;
    if (fails(WAIT)) return FXL_PENDING;
    if (length) memcpy(buffer, original + offset, length);
    return FXL_OK;
}

static bool write_output(void *user, const void *bytes, size_t length) {
    return !fails(WRITE) && capture_write(user, bytes, length);
}

/* Each attempt has a model of its own, since a model remembers what it has read. A NULL `op` is the loading.
 */
static fxl_status perform_with_fault(const operation *op, size_t place, capture *output, fxl_error *error) {
    fxl_source source = {nullptr, original_size, read_original};
    fxl_sink sink = {output, write_output};
    fxl_model *model = nullptr;
    output->size = 0;
    *error = (fxl_error){0};
    fault.countdown = op ? 0 : place;
    fxl_status status = fxl_load(&source, &model, error);
    if (status == FXL_PENDING) status = fxl_load(&source, &model, error);
    if (op) fault.countdown = place;
    if (status == FXL_OK) status = perform(op ? op : &operations[0], model, model, &sink, error);
    fxl_model_free(model);
    return status;
}

static void fail_each(const operation *op) {
    static const fxl_status symptoms[] = {FXL_OUT_OF_MEMORY, FXL_IO_FAILED, FXL_PENDING, FXL_IO_FAILED};
    static capture expected, output;
    const char *name = op ? op->name : "load";
    fxl_error error;
    fxl_status usual = perform_with_fault(op, 0, &expected, &error);
    for (size_t place = next_place(0);; place = next_place(place)) {
        snprintf(attempt, sizeof attempt, "failing call %zu", place);
        fxl_status status = perform_with_fault(op, place, &output, &error);
        if (fault.countdown) return;
        attempts++;
        if (status == symptoms[fault.kind]) {
            check(error.message[0], name, "the error has no message", &error);
            errors++;
            continue;
        }
        check(status == usual, name, "the failure is reported as another", &error);
        bool same = output.size == expected.size && memcmp(output.bytes, expected.bytes, output.size) == 0;
        check(status != FXL_OK || same, name, "the failure silently changes the output", &error);
    }
}

static bool in_word(size_t at) {
    return at < original_size && (isalnum(original[at]) || original[at] == '_');
}

static size_t word_end(size_t at) {
    while (in_word(at)) at++;
    return at;
}

static bool starts_word(size_t at) { return in_word(at) && (at == 0 || !in_word(at - 1)); }

/* Numbers are replaced by extreme ones, and names by other names. False when no word starts at `place`. */
static bool swap_word(size_t place, capture *input) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "-1",
                                          "7",
                                          "2147483648",
                                          "4294967295",
                                          "4294967296",
                                          "1e9",
                                          "1e999",
                                          "9223372036854775807",
                                          "-9223372036854775808"};
    if (!starts_word(place)) return false;
    capture_write(input, original, place);
    if (isdigit(original[place])) {
        const char *number = numbers[random_below(sizeof numbers / sizeof *numbers)];
        capture_write(input, number, strlen(number));
    } else {
        size_t start;
        do start = random_below(original_size);
        while (!starts_word(start));
        capture_write(input, original + start, word_end(start) - start);
    }
    return capture_write(input, original + word_end(place), original_size - word_end(place));
}

static void try_input(const capture *input, const fxl_model *intact) {
    const char *keep = getenv("FXLENS_KEEP");
    FILE *kept = keep ? fopen(keep, "wb") : nullptr;
    if (kept) {
        fwrite(input->bytes, 1, input->size, kept);
        fclose(kept);
    }
    attempts++;
    errors += !exercise(input->bytes, input->size, intact, 1);
}

static void damage_each(const char *kind, const fxl_model *intact) {
    static capture input;
    for (size_t place = next_place(0) - 1; place < original_size; place = next_place(place)) {
        snprintf(attempt, sizeof attempt, "%s at byte %zu", kind, place);
        input.size = 0;
        if (strcmp(kind, "cut") == 0) {
            capture_write(&input, original, place);
        } else if (strcmp(kind, "alter") == 0) {
            capture_write(&input, original, original_size);
            input.bytes[place] ^= random_below(2) ? 1u << random_below(8) : 1 + random_below(255);
            mend_checksums(input.bytes, input.size);
        } else if (!swap_word(place, &input)) {
            continue;
        }
        try_input(&input, intact);
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 5 ? fopen(argv[4], "rb") : nullptr;
    if (!file) return 2;
    original_size = fread(original, 1, sizeof original, file);
    fclose(file);
    step = strtoul(argv[2], nullptr, 10);
    random_state = strtoul(argv[3], nullptr, 10);

    fxl_source source = fxl_memory_source(original, original_size);
    fxl_model *intact;
    fxl_error error;
    check(fxl_load(&source, &intact, &error) == FXL_OK, "load", "the intact file does not load", &error);

    static const char *const faults[] = {
        [ALLOCATION] = "allocation", [READ] = "read", [WAIT] = "wait", [WRITE] = "write"};
    while (fault.kind <= WRITE && strcmp(argv[1], faults[fault.kind]) != 0) fault.kind++;
    if (fault.kind <= WRITE) {
        fail_each(nullptr);
        for (size_t i = 0; i < OPERATION_COUNT; i++) fail_each(&operations[i]);
    } else {
        damage_each(argv[1], intact);
    }
    fxl_model_free(intact);
    printf("{\"attempts\": %zu, \"errors\": %zu}\n", attempts, errors);
    return 0;
}
