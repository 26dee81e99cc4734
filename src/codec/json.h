/* Reading JSON piece by piece.
 *
 * cJSON's tree of a whole program would be twice the size of its text. So the reader steps through the
 * containers that grow with the graph, and hands what is inside them to cJSON, one piece at a time. A value
 * looks the same on either side of that line. Values are read in order, and each exactly once.
 *
 * This is Python's JSON: integers are exact, strings may hold NUL, and Infinity and NaN are numbers. */
#ifndef FXL_CODEC_JSON_H
#define FXL_CODEC_JSON_H

#include "codec/json_writer.h"

typedef struct fxl_json_recent {
    fxl_text quoted;
    fxl_name name;
} fxl_json_recent;

typedef struct fxl_json_reader {
    fxl_task *task;
    fxl_strings *strings;
    fxl_text text;
    size_t position;
    uint32_t depth;
    fxl_arena piece;                /* cJSON's tree of the current piece. */
    FXL_VEC(fxl_text) piece_digits; /* The text of each number in it. */
    bool out_of_memory;
    fxl_json_recent unescaped[1024]; /* Stack traces repeat, and are seldom decoded again. */
    fxl_json_recent recent[64];      /* The last string that began in each way. */
    char path[256];                  /* Built from its end, on the way out of a failure. */
    size_t path_length;
} fxl_json_reader;

typedef struct fxl_json {
    fxl_json_reader *reader;
    const struct cJSON *item; /* NULL for the value at the reader's position. */
} fxl_json;

typedef enum fxl_json_type {
    FXL_JSON_INVALID,
    FXL_JSON_NULL,
    FXL_JSON_BOOL,
    FXL_JSON_NUMBER,
    FXL_JSON_STRING,
    FXL_JSON_ARRAY,
    FXL_JSON_OBJECT
} fxl_json_type;

/* Calls `read` on the one value in `text`, which may start with a byte order mark and has a NUL after it.
 * Strings are interned in `strings`. A failure's message starts with the path to the value at fault. */
bool fxl_json_read(fxl_task *task, fxl_strings *strings, fxl_text text,
                   bool (*read)(void *context, fxl_json value), void *context);

fxl_json_type fxl_json_peek(fxl_json value);

/* Has cJSON parse a container in one go, unless it is large. */
bool fxl_json_parse_piece(fxl_json *value);

/* The text of a container that has not been parsed, without reading it; otherwise empty. Whoever has read the
 * same text before can step over it with fxl_json_jump. */
fxl_text fxl_json_extent(fxl_json value);
void fxl_json_jump(fxl_json value, fxl_text extent);

typedef struct fxl_json_items {
    fxl_json value;
    fxl_text key;   /* In an object. Valid until the next item. */
    uint32_t count; /* Items so far, this one included. */
    bool failed;
    char closer;
    const struct cJSON *upcoming;
    bool parsed;
} fxl_json_items;

/* FXL_TRY(fxl_json_enter(value, FXL_JSON_OBJECT, &members));
 * while (fxl_json_next(&members)) if (!read(members.value)) return fxl_json_fail_in(&members);
 * return !members.failed; */
bool fxl_json_enter(fxl_json container, fxl_json_type type, fxl_json_items *items);
bool fxl_json_next(fxl_json_items *items);

/* Interns the current key. */
bool fxl_json_get_key(const fxl_json_items *members, fxl_name *key);

/* How many items are left, if the container was parsed; otherwise 0. */
uint32_t fxl_json_known_count(const fxl_json_items *items);

/* Adds the current item to the path of a failure. */
void fxl_json_note_place(const fxl_json_items *items);
#define fxl_json_fail_in(items) (fxl_json_note_place(items), false)

/* Fails with "expected `wanted`, found ...". */
void fxl_json_set_mismatch(fxl_json value, const char *wanted);
#define fxl_json_expected(value, wanted) (fxl_json_set_mismatch(value, wanted), false)

typedef struct fxl_json_number {
    bool is_integer; /* Spelled without a fraction or an exponent. */
    bool fits;       /* In `integer`. */
    int64_t integer;
    double real;
    fxl_text digits; /* Valid until the next value is read. */
} fxl_json_number;

bool fxl_json_get_null(fxl_json value);
bool fxl_json_get_bool(fxl_json value, bool *result);
bool fxl_json_get_number(fxl_json value, fxl_json_number *result);
bool fxl_json_get_int(fxl_json value, int64_t *result);
bool fxl_json_get_string(fxl_json value, fxl_name *result);

/* Reads any value, and writes it out again unless `copy` is NULL. */
bool fxl_json_copy(fxl_json value, fxl_json_writer *copy);

#endif
