#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "codec/json_piece.h"

/* A container that is longer is stepped through. */
enum { LARGEST_PIECE = 4096 };

FXL_INLINE fxl_text rest_of(fxl_json_reader *reader) {
    while (reader->position < reader->text.length) {
        char c = reader->text.data[reader->position];
        if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) break;
        reader->position++;
    }
    return fxl_text_from(reader->text, reader->position);
}

static char upcoming_char(fxl_json_reader *reader) {
    fxl_text rest = rest_of(reader);
    return rest.length ? rest.data[0] : '\0';
}

static bool take_char(fxl_json_reader *reader, char c) {
    bool found = upcoming_char(reader) == c;
    reader->position += found;
    return found;
}

static bool take_word(fxl_json_reader *reader, const char *word) {
    bool found = fxl_text_starts_with(rest_of(reader), word);
    if (found) reader->position += strlen(word);
    return found;
}

static void set_syntax_error(fxl_json_reader *reader, const char *wanted) {
    bool ended = rest_of(reader).length == 0;
    fxl_set_error(reader->task, FXL_MALFORMED, "%s at byte %zu, where %s should be",
                  ended ? "the JSON is truncated" : "invalid JSON", reader->position, wanted);
}

#define syntax_error(reader, wanted) (set_syntax_error(reader, wanted), false)

/* Inlined, a comparison with one type leaves one case. */
FXL_INLINE fxl_json_type type_of(fxl_json value) {
    if (value.item) {
        switch (value.item->type) {
        case cJSON_Object: return FXL_JSON_OBJECT;
        case cJSON_Array: return FXL_JSON_ARRAY;
        case cJSON_String: return FXL_JSON_STRING;
        case cJSON_Number: return FXL_JSON_NUMBER;
        case cJSON_NULL: return FXL_JSON_NULL;
        default: return FXL_JSON_BOOL;
        }
    }
    char first = upcoming_char(value.reader);
    switch (first) {
    case '{': return FXL_JSON_OBJECT;
    case '[': return FXL_JSON_ARRAY;
    case '"': return FXL_JSON_STRING;
    case 'n': return FXL_JSON_NULL;
    case 't':
    case 'f': return FXL_JSON_BOOL;
    case '-':
    case 'I':
    case 'N': return FXL_JSON_NUMBER;
    default: return fxl_is_digit(first) ? FXL_JSON_NUMBER : FXL_JSON_INVALID;
    }
}

fxl_json_type fxl_json_peek(fxl_json value) { return type_of(value); }

static const char *const type_names[] = {nullptr,    "null",   "a boolean", "a number",
                                         "a string", "a list", "an object"};

void fxl_json_set_mismatch(fxl_json value, const char *wanted) {
    fxl_json_type type = fxl_json_peek(value);
    if (type == FXL_JSON_INVALID) {
        set_syntax_error(value.reader, wanted);
    } else {
        fxl_set_error(value.reader->task, FXL_MALFORMED, "expected %s, found %s", wanted, type_names[type]);
    }
}

FXL_INLINE bool expect(fxl_json value, fxl_json_type type) {
    return type_of(value) == type || fxl_json_expected(value, type_names[type]);
}

/* The start of a container that cJSON has not had; otherwise empty. */
static fxl_text piece_window(fxl_json value) {
    if (value.item || fxl_json_peek(value) < FXL_JSON_ARRAY) return FXL_TEXT("");
    fxl_text rest = rest_of(value.reader);
    return rest.length < LARGEST_PIECE ? rest : fxl_text_slice(rest, 0, LARGEST_PIECE);
}

/* What cJSON refuses stays unparsed: stepping through it finds its Infinity, its end, or its exact fault. */
bool fxl_json_parse_piece(fxl_json *value) {
    fxl_json_reader *reader = value->reader;
    fxl_text window = piece_window(*value);
    if (window.length == 0) return true;
    size_t length;
    const cJSON *tree = fxl_json_parse_with_cjson(reader, window, &length);
    window.length = length;
    if (tree && !fxl_json_may_hold_zero(window)) {
        value->item = tree;
        reader->position += length;
    }
    return !reader->out_of_memory;
}

fxl_text fxl_json_extent(fxl_json value) {
    fxl_text window = piece_window(value);
    return fxl_text_slice(window, 0, fxl_json_container_length(window));
}

void fxl_json_jump(fxl_json value, fxl_text extent) { value.reader->position += extent.length; }

static bool take_quoted(fxl_json_reader *reader, fxl_text *quoted, bool *has_escapes) {
    *quoted = rest_of(reader);
    quoted->length = fxl_json_string_length(*quoted, has_escapes);
    reader->position = quoted->length ? reader->position + quoted->length : reader->text.length;
    return quoted->length || syntax_error(reader, "the end of a string");
}

static fxl_text unquoted(fxl_text quoted) { return fxl_text_slice(quoted, 1, quoted.length - 1); }

static bool unescape_once(fxl_json_reader *reader, fxl_text quoted, fxl_name *result) {
    fxl_json_recent *known = &reader->unescaped[fxl_text_hash(quoted) % FXL_COUNT_OF(reader->unescaped)];
    if (!fxl_text_equal(known->quoted, quoted)) {
        FXL_TRY(fxl_json_unescape(reader, quoted, result));
        *known = (fxl_json_recent){quoted, *result};
    }
    *result = known->name;
    return true;
}

/* Neighbouring nodes mostly have the same long metadata, and comparing is quicker than scanning and hashing.
 */
static bool take_string(fxl_json_reader *reader, fxl_name *result) {
    fxl_text rest = rest_of(reader), quoted;
    uint64_t start = 0;
    if (rest.length >= sizeof start) memcpy(&start, rest.data, sizeof start);
    fxl_json_recent *recent = &reader->recent[fxl_hash_mix(0, start) % FXL_COUNT_OF(reader->recent)];
    if (recent->name && recent->quoted.length <= rest.length &&
        fxl_same_bytes(recent->quoted.data, rest.data, recent->quoted.length)) {
        reader->position += recent->quoted.length;
        *result = recent->name;
        return true;
    }
    bool has_escapes;
    FXL_TRY(take_quoted(reader, &quoted, &has_escapes));
    FXL_TRY(has_escapes ? unescape_once(reader, quoted, result)
                        : fxl_json_intern(reader, unquoted(quoted), result));
    *recent = (fxl_json_recent){quoted, *result};
    return true;
}

bool fxl_json_get_string(fxl_json value, fxl_name *result) {
    FXL_TRY(expect(value, FXL_JSON_STRING));
    if (value.item) return fxl_json_intern(value.reader, fxl_text_of(value.item->valuestring), result);
    return take_string(value.reader, result);
}

bool fxl_json_get_null(fxl_json value) {
    FXL_TRY(expect(value, FXL_JSON_NULL));
    return value.item || take_word(value.reader, "null") || syntax_error(value.reader, "null");
}

bool fxl_json_get_bool(fxl_json value, bool *result) {
    FXL_TRY(expect(value, FXL_JSON_BOOL));
    *result = value.item ? value.item->type == cJSON_True : take_word(value.reader, "true");
    return value.item || *result || take_word(value.reader, "false") ||
           syntax_error(value.reader, "a boolean");
}

static bool take_digits(fxl_json_reader *reader, fxl_text *digits) {
    *digits = rest_of(reader);
    size_t start = reader->position;
    reader->position += fxl_json_number_length(*digits);
    bool found = reader->position > start || take_word(reader, "NaN") || take_word(reader, "Infinity") ||
                 take_word(reader, "-Infinity");
    digits->length = reader->position - start;
    return found || syntax_error(reader, "a number");
}

bool fxl_json_get_number(fxl_json value, fxl_json_number *result) {
    FXL_TRY(expect(value, FXL_JSON_NUMBER));
    if (value.item) {
        result->digits = value.reader->piece_digits.items[value.item->valueint];
    } else {
        FXL_TRY(take_digits(value.reader, &result->digits));
    }
    result->is_integer = result->fits = fxl_text_to_int(result->digits, &result->integer);
    if (result->fits) {
        result->real = (double)result->integer;
    } else {
        result->is_integer = strspn(result->digits.data, "-0123456789") >= result->digits.length;
        result->real = strtod(result->digits.data, nullptr);
    }
    return true;
}

bool fxl_json_get_int(fxl_json value, int64_t *result) {
    fxl_json_number number;
    FXL_TRY(fxl_json_get_number(value, &number));
    if (number.fits) *result = number.integer;
    return number.fits || fxl_fail(value.reader->task, FXL_MALFORMED, "expected a 64-bit integer, found %.*s",
                                   FXL_QUOTE(number.digits));
}

bool fxl_json_enter(fxl_json container, fxl_json_type type, fxl_json_items *items) {
    fxl_json_reader *reader = container.reader;
    FXL_TRY(expect(container, type));
    if (++reader->depth > FXL_MAX_NESTING) {
        return fxl_fail(reader->task, FXL_TOO_LARGE, "the JSON nests deeper than the limit of %u",
                        FXL_MAX_NESTING);
    }
    *items = (fxl_json_items){.value = {reader, nullptr},
                              .closer = type == FXL_JSON_OBJECT ? '}' : ']',
                              .upcoming = container.item ? container.item->child : nullptr,
                              .parsed = container.item != nullptr};
    reader->position += !items->parsed;
    return true;
}

static bool take_key(fxl_json_reader *reader, fxl_text *key) {
    if (upcoming_char(reader) != '"') return syntax_error(reader, "a key");
    fxl_text quoted;
    bool has_escapes;
    fxl_name decoded;
    FXL_TRY(take_quoted(reader, &quoted, &has_escapes));
    if (has_escapes) FXL_TRY(unescape_once(reader, quoted, &decoded));
    *key = has_escapes ? fxl_name_text(decoded) : unquoted(quoted);
    return take_char(reader, ':') || syntax_error(reader, "':'");
}

bool fxl_json_next(fxl_json_items *items) {
    fxl_json_reader *reader = items->value.reader;
    if (items->parsed ? !items->upcoming : take_char(reader, items->closer)) {
        reader->depth--;
        return false;
    }
    bool in_object = items->closer == '}';
    items->value.item = items->upcoming;
    if (items->parsed) {
        if (in_object) items->key = fxl_text_of(items->upcoming->string);
        items->upcoming = items->upcoming->next;
    } else if (items->count > 0 && !take_char(reader, ',')) {
        set_syntax_error(reader, in_object ? "',' or '}'" : "',' or ']'");
        items->failed = true;
    } else if (in_object) {
        items->failed = !take_key(reader, &items->key);
    }
    items->count++;
    return !items->failed;
}

bool fxl_json_get_key(const fxl_json_items *members, fxl_name *key) {
    return fxl_json_intern(members->value.reader, members->key, key);
}

uint32_t fxl_json_known_count(const fxl_json_items *items) {
    uint32_t count = 0;
    for (const cJSON *item = items->upcoming; item; item = item->next) count++;
    return count;
}

void fxl_json_note_place(const fxl_json_items *items) {
    fxl_json_reader *reader = items->value.reader;
    char step[64];
    int key_length = items->key.length < 60 ? (int)items->key.length : 60;
    size_t length =
        (size_t)(items->closer == '}' ? snprintf(step, sizeof step, ".%.*s", key_length, items->key.data)
                                      : snprintf(step, sizeof step, "[%u]", items->count - 1));
    /* A path that is too long loses its end. */
    size_t room = sizeof reader->path - length,
           kept = reader->path_length < room ? reader->path_length : room;
    memmove(reader->path + length, reader->path, kept);
    memcpy(reader->path, step, length);
    reader->path_length = length + kept;
}

static bool copy_container(fxl_json value, fxl_json_type type, fxl_json_writer *copy) {
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(value, type, &items));
    if (copy) fxl_json_open(copy, type == FXL_JSON_OBJECT ? '{' : '[');
    while (fxl_json_next(&items)) {
        if (copy && type == FXL_JSON_OBJECT) fxl_json_text_key(copy, items.key);
        if (!fxl_json_copy(items.value, copy)) return fxl_json_fail_in(&items);
    }
    if (copy) fxl_json_close(copy, items.closer);
    return !items.failed;
}

bool fxl_json_copy(fxl_json value, fxl_json_writer *copy) {
    fxl_json_type type = fxl_json_peek(value);
    fxl_name string;
    fxl_json_number number;
    bool truth;
    switch (type) {
    case FXL_JSON_INVALID: return syntax_error(value.reader, "a value");
    case FXL_JSON_NULL:
        FXL_TRY(fxl_json_get_null(value));
        if (copy) fxl_json_null(copy);
        return true;
    case FXL_JSON_BOOL:
        FXL_TRY(fxl_json_get_bool(value, &truth));
        if (copy) fxl_json_bool(copy, truth);
        return true;
    case FXL_JSON_NUMBER:
        FXL_TRY(fxl_json_get_number(value, &number));
        if (copy) fxl_json_raw(copy, number.digits);
        return true;
    case FXL_JSON_STRING:
        FXL_TRY(fxl_json_get_string(value, &string));
        if (copy) fxl_json_name(copy, string);
        return true;
    default: return copy_container(value, type, copy);
    }
}

bool fxl_json_read(fxl_task *task, fxl_strings *strings, fxl_text text,
                   bool (*read)(void *context, fxl_json value), void *context) {
    fxl_json_reader reader = {.task = task, .strings = strings, .text = text};
    take_word(&reader, "\xef\xbb\xbf");
    bool succeeded = read(context, (fxl_json){&reader, nullptr}) &&
                     (rest_of(&reader).length == 0 || syntax_error(&reader, "the end"));
    fxl_arena_free(&reader.piece);
    if (succeeded || reader.path_length == 0) return succeeded;
    int dot = reader.path[0] == '.';
    return fxl_fail_at(task, "%.*s", (int)reader.path_length - dot, reader.path + dot);
}
