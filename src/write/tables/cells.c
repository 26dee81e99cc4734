#include "write/tables/cells.h"

#include "base/scan.h"
#include "base/visible.h"

static bool holds(fxl_text text, char c) { return memchr(text.data, c, text.length); }

static void write_csv_cell(fxl_out *out, fxl_text text) {
    fxl_text visible = fxl_text_trim_start(text);
    int64_t number;
    /* A spreadsheet would run such a cell as a formula, and shows it as text after an apostrophe. */
    bool formula =
        visible.length && holds(FXL_TEXT("=+-@"), visible.data[0]) && !fxl_text_to_int(text, &number);
    bool quoted = holds(text, ',') || holds(text, '"') || holds(text, ';');
    if (quoted) fxl_out_char(out, '"');
    if (formula) fxl_out_char(out, '\'');
    for (fxl_text before; quoted && fxl_text_split(text, "\"", &before, &text);) {
        fxl_out_text(out, before);
        fxl_out_chars(out, "\"\"");
    }
    fxl_out_text(out, text);
    if (quoted) fxl_out_char(out, '"');
}

/* An underscore within a word starts no emphasis. */
static bool is_inert(fxl_text text) {
    fxl_text rest = text;
    fxl_text_take_word(&rest);
    return !rest.length && !fxl_text_starts_with(text, "_");
}

static void write_markdown_cell(fxl_out *out, fxl_text text) {
    if (is_inert(text)) {
        fxl_out_text(out, text);
    } else if (!holds(text, '`') && !holds(text, '|')) {
        fxl_out_char(out, '`');
        fxl_out_text(out, text);
        fxl_out_char(out, '`');
    } else {
        for (size_t i = 0; i < text.length; i++) {
            char c = text.data[i];
            if (c == '_' || (c != ' ' && !fxl_is_word_byte(c))) fxl_out_char(out, '\\');
            fxl_out_char(out, c);
        }
    }
}

void fxl_table_cell(fxl_table *table, fxl_text text) {
    fxl_out *out = table->out;
    table->visible.length = 0;
    fxl_write_visible(&table->visible, text);
    bool last = ++table->column == table->columns;
    if (table->markdown) {
        fxl_out_chars(out, "| ");
        write_markdown_cell(out, fxl_out_contents(&table->visible));
        fxl_out_chars(out, last ? " |\n" : " ");
    } else {
        write_csv_cell(out, fxl_out_contents(&table->visible));
        fxl_out_char(out, last ? '\n' : ',');
    }
    if (last) table->column = 0;
}

void fxl_table_end_cell(fxl_table *table) {
    fxl_table_cell(table, fxl_out_contents(&table->cell));
    table->cell.length = 0;
}

void fxl_table_start(fxl_table *table, const char *names) {
    table->columns = 1;
    for (const char *c = names; *c; c++) table->columns += *c == ' ';
    fxl_text rest = fxl_text_of(names);
    for (fxl_text name; fxl_text_split(rest, " ", &name, &rest);) fxl_table_cell(table, name);
    fxl_table_cell(table, rest);
    if (!table->markdown) return;
    for (uint32_t i = 0; i < table->columns; i++) fxl_out_chars(table->out, "| --- ");
    fxl_out_chars(table->out, "|\n");
}
