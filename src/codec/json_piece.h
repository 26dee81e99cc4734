/* The inside of the JSON reader: where its pieces end, and cJSON's part in reading them. */
#ifndef FXL_CODEC_JSON_PIECE_H
#define FXL_CODEC_JSON_PIECE_H

#include "codec/json.h"

/* The tree of the value at the start of `text`, valid until the next call, and that value's length. NULL when
 * cJSON refuses it, or when the reader is out of memory. A number's `valueint` indexes `piece_digits`. */
const struct cJSON *fxl_json_parse_with_cjson(fxl_json_reader *reader, fxl_text text, size_t *length);

/* The length of the string at the start of `text`, quotes included; 0 when it does not end. */
size_t fxl_json_string_length(fxl_text text, bool *has_escapes);

/* The length of the container at the start of `text`; 0 when it does not end. */
size_t fxl_json_container_length(fxl_text text);

/* The length of the number at the start of `text`, or 0. */
size_t fxl_json_number_length(fxl_text text);

/* Whether `text` has a NUL, or a \u escape, which cJSON may take for one. It ends a string there. */
bool fxl_json_may_hold_zero(fxl_text text);

/* Decodes a string with escapes, quotes included. */
bool fxl_json_unescape(fxl_json_reader *reader, fxl_text quoted, fxl_name *result);

/* Interns text from the file, which must be UTF-8. */
bool fxl_json_intern(fxl_json_reader *reader, fxl_text text, fxl_name *result);

#endif
