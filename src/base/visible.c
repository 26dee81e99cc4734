#include "base/visible.h"

static bool is_control(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

void fxl_write_visible(fxl_out *out, fxl_text text) {
    size_t written = 0;
    for (size_t at = 0; at < text.length;) {
        size_t start = at;
        if ((unsigned char)(text.data[at] - ' ') < 0x7f - ' ') {
            at++;
            continue;
        }
        int32_t code = fxl_text_next_char(text, &at);
        if (!is_control(code)) continue;
        fxl_out_text(out, fxl_text_slice(text, written, start));
        if (code == '\n' || code == '\t') {
            fxl_out_chars(out, code == '\n' ? "\\n" : "\\t");
        } else {
            fxl_out_format(out, code >= 0 && code < 0x100 ? "\\x%02x" : "\\u%04x", code < 0 ? 0xfffd : code);
        }
        written = at;
    }
    fxl_out_text(out, fxl_text_from(text, written));
}

void fxl_write_xml_text(fxl_out *out, fxl_text text) {
    size_t written = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c != '&' && c != '<' && c != '>' && c != '"') continue;
        fxl_out_text(out, fxl_text_slice(text, written, i));
        fxl_out_chars(out, c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&quot;");
        written = i + 1;
    }
    fxl_out_text(out, fxl_text_from(text, written));
}
