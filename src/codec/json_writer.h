/* Streaming JSON, spelled as Python's json.dumps spells it. It places the commas. */
#ifndef FXL_CODEC_JSON_WRITER_H
#define FXL_CODEC_JSON_WRITER_H

#include "base/out.h"

typedef struct fxl_json_writer {
    fxl_out *out;
    bool after_value;
} fxl_json_writer;

/* Comes before a value that the caller writes to `out` itself. */
static inline void fxl_json_begin_value(fxl_json_writer *json) {
    if (json->after_value) fxl_out_bytes(json->out, ", ", 2);
    json->after_value = true;
}

/* `bracket` is '{' or '[', and then '}' or ']'. */
void fxl_json_open(fxl_json_writer *json, char bracket);
void fxl_json_close(fxl_json_writer *json, char bracket);

/* Each returns the writer, for the value: fxl_json_int(fxl_json_key(json, "nodes"), count). */
fxl_json_writer *fxl_json_text_key(fxl_json_writer *json, fxl_text key);

/* For a key that needs no escaping. */
fxl_json_writer *fxl_json_plain_key(fxl_json_writer *json, fxl_text key);

static inline fxl_json_writer *fxl_json_key(fxl_json_writer *json, const char *key) {
    return fxl_json_plain_key(json, fxl_text_of(key));
}

/* Text that is JSON already. */
void fxl_json_raw(fxl_json_writer *json, fxl_text text);
void fxl_json_null(fxl_json_writer *json);
void fxl_json_bool(fxl_json_writer *json, bool value);
void fxl_json_int(fxl_json_writer *json, int64_t value);

/* One that is not finite is the string "Infinity", "-Infinity" or "NaN". */
void fxl_json_float(fxl_json_writer *json, double value);

/* Only ASCII is written. Invalid UTF-8 becomes U+FFFD. */
void fxl_json_text(fxl_json_writer *json, fxl_text text);

/* NULL is null. */
void fxl_json_chars(fxl_json_writer *json, const char *terminated);
void fxl_json_name(fxl_json_writer *json, fxl_name name);
void fxl_json_names(fxl_json_writer *json, const fxl_names *names);

/* Writes what `printed`, an output in memory, holds as a string, and clears it. */
void fxl_json_printed(fxl_json_writer *json, fxl_out *printed);

#endif
