#include "codec/json_writer.h"

#include <math.h>

void fxl_json_open(fxl_json_writer *json, char bracket) {
    fxl_json_begin_value(json);
    fxl_out_char(json->out, bracket);
    json->after_value = false;
}

void fxl_json_close(fxl_json_writer *json, char bracket) {
    fxl_out_char(json->out, bracket);
    json->after_value = true;
}

fxl_json_writer *fxl_json_text_key(fxl_json_writer *json, fxl_text key) {
    fxl_json_text(json, key);
    fxl_out_bytes(json->out, ": ", 2);
    json->after_value = false;
    return json;
}

fxl_json_writer *fxl_json_plain_key(fxl_json_writer *json, fxl_text key) {
    fxl_json_open(json, '"');
    fxl_out_text(json->out, key);
    fxl_out_bytes(json->out, "\": ", 3);
    return json;
}

void fxl_json_raw(fxl_json_writer *json, fxl_text text) {
    fxl_json_begin_value(json);
    fxl_out_text(json->out, text);
}

void fxl_json_null(fxl_json_writer *json) { fxl_json_raw(json, FXL_TEXT("null")); }

void fxl_json_bool(fxl_json_writer *json, bool value) {
    fxl_json_raw(json, value ? FXL_TEXT("true") : FXL_TEXT("false"));
}

void fxl_json_int(fxl_json_writer *json, int64_t value) {
    fxl_json_begin_value(json);
    fxl_out_int(json->out, value);
}

void fxl_json_float(fxl_json_writer *json, double value) {
    if (isfinite(value)) {
        fxl_json_begin_value(json);
        fxl_out_float(json->out, value);
    } else {
        fxl_json_chars(json, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    }
}

static void write_code_unit(fxl_out *out, int32_t unit) {
    char escape[6] = {'\\', 'u'};
    for (int i = 0; i < 4; i++) escape[5 - i] = "0123456789abcdef"[unit >> 4 * i & 15];
    fxl_out_bytes(out, escape, sizeof escape);
}

static void write_escape(fxl_out *out, int32_t code) {
    static const char short_escapes[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                         ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    if ((uint32_t)code < sizeof short_escapes && short_escapes[code]) {
        fxl_out_bytes(out, (char[]){'\\', short_escapes[code]}, 2);
    } else if (code > 0xffff) {
        write_code_unit(out, 0xd800 + ((code - 0x10000) >> 10));
        write_code_unit(out, 0xdc00 + (code & 0x3ff));
    } else {
        write_code_unit(out, code < 0 ? 0xfffd : code);
    }
}

void fxl_json_text(fxl_json_writer *json, fxl_text text) {
    fxl_json_begin_value(json);
    fxl_out_char(json->out, '"');
    for (size_t at = 0; at < text.length;) {
        size_t plain = fxl_text_plain_length(fxl_text_from(text, at), '"');
        fxl_out_bytes(json->out, text.data + at, plain);
        at += plain;
        if (at < text.length) write_escape(json->out, fxl_text_next_char(text, &at));
    }
    fxl_out_char(json->out, '"');
}

void fxl_json_chars(fxl_json_writer *json, const char *terminated) {
    if (terminated) {
        fxl_json_text(json, fxl_text_of(terminated));
    } else {
        fxl_json_null(json);
    }
}

void fxl_json_name(fxl_json_writer *json, fxl_name name) {
    if (name) {
        fxl_json_text(json, fxl_name_text(name));
    } else {
        fxl_json_null(json);
    }
}

void fxl_json_names(fxl_json_writer *json, const fxl_names *names) {
    fxl_json_open(json, '[');
    for (uint32_t i = 0; i < names->count; i++) fxl_json_name(json, names->items[i]);
    fxl_json_close(json, ']');
}

void fxl_json_printed(fxl_json_writer *json, fxl_out *printed) {
    if (printed->status != FXL_OK) json->out->status = printed->status;
    fxl_json_text(json, fxl_out_contents(printed));
    printed->length = 0;
}
