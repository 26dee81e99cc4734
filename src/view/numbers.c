#include "view/numbers.h"

#include <math.h>
#include <stdlib.h>

#include "base/scan.h"
#include "codec/json.h"

static bool add_number(fxl_task *task, fxl_named_numbers *numbers, fxl_text name, double number) {
    if (!isfinite(number)) return true;
    fxl_name kept = fxl_intern(&numbers->names, name);
    fxl_text_slot *slot =
        kept ? fxl_text_map_at(&task->scratch, &numbers->by_name, fxl_name_text(kept)) : nullptr;
    FXL_TRY(slot);
    if (slot->value) return fxl_fail(task, FXL_MALFORMED, "'%.*s' has two numbers", FXL_QUOTE(name));
    return (slot->value = fxl_arena_copy(&task->scratch, &number, 1, sizeof number)) != nullptr;
}

static bool read_object(void *numbers, fxl_json object) {
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(object, FXL_JSON_OBJECT, &members));
    while (fxl_json_next(&members)) {
        fxl_json_number number = {.real = NAN};
        fxl_name name;
        FXL_TRY(fxl_json_get_key(&members, &name));
        bool is_null = fxl_json_peek(members.value) == FXL_JSON_NULL;
        if (!(is_null ? fxl_json_get_null(members.value) : fxl_json_get_number(members.value, &number)))
            return fxl_json_fail_in(&members);
        FXL_TRY(add_number(object.reader->task, numbers, fxl_name_text(name), number.real));
    }
    return !members.failed;
}

/* Takes a cell from `*rest` into `cell`, with a NUL after it. False at the end of a row. */
static bool take_cell(fxl_text *rest, char separator, fxl_out *cell) {
    size_t at = 0;
    for (bool quoted = false; at < rest->length; at++) {
        char c = rest->data[at];
        if (!quoted && (c == separator || c == '\n')) break;
        if (c == '"') quoted = !quoted;
        if (c != '"' || (quoted && at && rest->data[at - 1] == '"')) fxl_out_char(cell, c);
    }
    fxl_out_char(cell, 0);
    bool has_more = at < rest->length && rest->data[at] == separator;
    *rest = fxl_text_from(*rest, at + (at < rest->length));
    return has_more;
}

static bool is_number(char *cell, char separator, double *number) {
    char *end, *comma = separator == ';' ? strchr(cell, ',') : nullptr;
    if (comma) *comma = '.';
    *number = strtod(cell, &end);
    return end != cell && !fxl_text_trim(fxl_text_of(end)).length;
}

/* The numbers are in the last column. Rows before the first that has one are headings. */
static bool read_table(fxl_task *task, fxl_text rest, fxl_named_numbers *numbers) {
    char separator = ',';
    fxl_text last_row = fxl_text_trim(rest), before;
    while (fxl_text_split(last_row, "\n", &before, &last_row)) continue;
    if (fxl_text_contains(last_row, "\t"))
        separator = '\t';
    else if (fxl_text_contains(last_row, ";") && *last_row.data != '"')
        separator = ';';
    fxl_out name = fxl_out_to_memory(&task->scratch), cell = name;
    for (uint32_t row = 1; rest.length; row++) {
        name.length = 0;
        bool has_cell = take_cell(&rest, separator, &name);
        for (bool has_more = has_cell; has_more; has_more = take_cell(&rest, separator, &cell))
            cell.length = 0;
        FXL_TRY(name.status == FXL_OK && cell.status == FXL_OK);
        fxl_text written = has_cell ? fxl_text_trim(fxl_text_of(cell.data)) : FXL_TEXT("");
        double number;
        if (!written.length) continue;
        if (is_number(cell.data, separator, &number)) {
            FXL_TRY(add_number(task, numbers, fxl_text_trim(fxl_text_of(name.data)), number));
        } else if (numbers->by_name.count) {
            return fxl_fail(task, FXL_MALFORMED, "row %u: '%.*s' is not a number", row, FXL_QUOTE(written));
        } else {
            numbers->heading = fxl_name_text(fxl_intern(&numbers->names, written));
        }
    }
    return true;
}

bool fxl_read_named_numbers(fxl_task *task, const char *text, fxl_named_numbers *numbers) {
    fxl_text rest = fxl_text_of(text);
    fxl_text_skip(&rest, "\xef\xbb\xbf");
    char first = *fxl_text_trim_start(rest).data;
    FXL_TRY(first == '{' || first == '[' ? fxl_json_read(task, &numbers->names, rest, read_object, numbers)
                                         : read_table(task, rest, numbers));
    return numbers->by_name.count ||
           fxl_fail(task, FXL_MALFORMED,
                    "expected a JSON object of numbers, or CSV rows of a name and a number");
}
