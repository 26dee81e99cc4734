// The table is text that is searched in place: it needs no set-up and no index, and it compresses well.
//
// OPERATORS has one line per operator, sorted by name: the name, a blank, then digits in base 63.
// The first digits are the HEADER_ fields. Then each argument and each return has two, its row in the
// PARAM_ columns, whose names and defaults are offsets into STRINGS.
#include "ir/operators.h"

#include <string.h>

// An embedded viewer needs the table only to compare programs, and takes a rare operator for an unknown one.
#ifdef FXL_READ_ONLY
#define RARE(...)
#else
#define RARE(...) __VA_ARGS__
#endif
#include "ir/operator-table.inc"

enum { FIRST_DIGIT = '@', RADIX = 63, DIGITS_PER_PARAM = 2 };
enum { HEADER_FLAGS, HEADER_ARGUMENTS, HEADER_RETURNS, HEADER_TRAINING, HEADER_DROPOUT, HEADER_SIZE };
enum { RANDOM = 1, ASSERTION = 2, SIDE_EFFECT = 4 };
enum {
    LIST = 1,
    OPTIONAL = 2,
    OPTIONAL_ITEMS = 4,
    KEYWORD_ONLY = 8,
    WRITTEN = 16,
    ONLY_IN_TRAINING = 32,
    ALIASED = 64,
};

static int digit(char character) { return character - FIRST_DIGIT; }

static int param_row(const fxl_operator *op, uint32_t index) {
    const char *digits = (const char *)op->parameters + index * DIGITS_PER_PARAM;
    return digit(digits[0]) * RADIX + digit(digits[1]);
}

static int compare_with_line(const char *name, size_t length, const char *line) {
    for (size_t i = 0; i < length; i++) {
        if (line[i] == ' ') return 1;
        if (name[i] != line[i]) return (unsigned char)name[i] - line[i];
    }
    return line[length] == ' ' ? 0 : -1;
}

static const char *find_line(const char *name, size_t length) {
    const char *low = OPERATORS;
    const char *high = OPERATORS + sizeof OPERATORS - 1;
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        const char *line = middle;
        while (line > low && line[-1] != '\n') line--;
        int order = compare_with_line(name, length, line);
        if (order == 0) return line;
        if (order < 0) {
            high = line;
        } else {
            while (*middle != '\n') middle++;
            low = middle + 1;
        }
    }
    return nullptr;
}

bool fxl_operator_find(const char *target, size_t length, fxl_operator *out) {
    static const char prefix[] = "torch.ops.";
    const size_t prefix_length = sizeof prefix - 1;
    if (length > prefix_length && memcmp(target, prefix, prefix_length) == 0) {
        target += prefix_length;
        length -= prefix_length;
    }
    const char *line = find_line(target, length);
    if (!line) return false;

    const char *header = line + length + 1;
    int flags = digit(header[HEADER_FLAGS]);
    *out = (fxl_operator){
        .parameters = header + HEADER_SIZE,
        .argument_count = digit(header[HEADER_ARGUMENTS]),
        .return_count = digit(header[HEADER_RETURNS]),
        .training_argument = digit(header[HEADER_TRAINING]) - 1,
        .dropout_argument = digit(header[HEADER_DROPOUT]) - 1,
        .random = flags & RANDOM,
        .assertion = flags & ASSERTION,
        .side_effect = flags & SIDE_EFFECT,
    };
    int any_argument = 0;
    for (uint32_t i = 0; i < out->argument_count; i++) any_argument |= PARAM_FLAGS[param_row(out, i)];
    out->writes = any_argument & WRITTEN;
    out->aliases = any_argument & ALIASED;
    return true;
}

static fxl_param param_at(int row) {
    const char *default_text = STRINGS + PARAM_DEFAULTS[row];
    int flags = PARAM_FLAGS[row];
    return (fxl_param){
        .name = STRINGS + PARAM_NAMES[row],
        .default_text = *default_text ? default_text : nullptr,
        .type = PARAM_TYPES[row],
        .list = flags & LIST,
        .optional = flags & OPTIONAL,
        .optional_items = flags & OPTIONAL_ITEMS,
        .keyword_only = flags & KEYWORD_ONLY,
        .written = flags & WRITTEN,
        .only_in_training = flags & ONLY_IN_TRAINING,
        .aliased = flags & ALIASED,
    };
}

fxl_param fxl_operator_argument(const fxl_operator *op, uint32_t index) {
    return param_at(param_row(op, index));
}

fxl_param fxl_operator_return(const fxl_operator *op, uint32_t index) {
    return param_at(param_row(op, op->argument_count + index));
}

int32_t fxl_operator_argument_index(const fxl_operator *op, const char *name, size_t length) {
    for (uint32_t i = 0; i < op->argument_count; i++) {
        const char *candidate = STRINGS + PARAM_NAMES[param_row(op, i)];
        if (strlen(candidate) == length && memcmp(candidate, name, length) == 0) return (int32_t)i;
    }
    return -1;
}
