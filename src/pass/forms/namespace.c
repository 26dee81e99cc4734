#include "pass/forms/namespace.h"

static bool is_keyword(fxl_text text) {
    static const char *const by_length[] = {
        "",
        "",
        "as if in is or",
        "and def del for not try",
        "None True elif else from pass with",
        "False async await break class raise while yield",
        "assert except global import lambda return",
        "finally",
        "continue nonlocal",
    };
    return text.length > 1 && text.length < FXL_COUNT_OF(by_length) &&
           fxl_text_among(text, by_length[text.length]);
}

/* Latin, Greek, Cyrillic, kana, CJK and Hangul letters, none of which Python's normalization changes. */
static bool is_letter(int32_t c) {
    static const int32_t ranges[][2] = {{0xc0, 0xd6},     {0xd8, 0xf6},    {0xf8, 0x131},    {0x391, 0x3a1},
                                        {0x3a3, 0x3ce},   {0x400, 0x481},  {0x3041, 0x3096}, {0x30a1, 0x30fa},
                                        {0x4e00, 0x9fa5}, {0xac00, 0xd7a3}};
    if (c < 0x80) return c > 0 && fxl_is_word_byte((char)c);
    for (size_t i = 0; i < FXL_COUNT_OF(ranges); i++) {
        if (c >= ranges[i][0] && c <= ranges[i][1]) return true;
    }
    return false;
}

bool fxl_is_identifier(fxl_text text) {
    for (size_t at = 0; at < text.length;) {
        if (text.data[at] & 0x80) {
            FXL_TRY(is_letter(fxl_text_next_char(text, &at)));
        } else {
            FXL_TRY(fxl_is_word_byte(text.data[at++]));
        }
    }
    return text.length && !fxl_is_digit(text.data[0]) && !is_keyword(text);
}

bool fxl_namespace_open(fxl_namespace *space, fxl_arena *scratch, fxl_strings *strings,
                        const fxl_graph *graph) {
    *space = (fxl_namespace){.strings = strings, .spelling = fxl_out_to_memory(scratch)};
    for (uint32_t i = 0; i < graph->values.count; i++) {
        fxl_name name = graph->values.items[i].name;
        FXL_TRY(!name || fxl_map_put(scratch, &space->suffixes, name->id, 0));
    }
    return true;
}

/* The generated code needs these for itself. */
static bool is_reserved(fxl_text text) {
    return text.length <= 5 && fxl_text_among(text, "self torch inf nan");
}

static fxl_name identifier_like(fxl_namespace *space, fxl_text wanted) {
    fxl_out *out = &space->spelling;
    if (!wanted.length || fxl_is_digit(wanted.data[0])) fxl_out_char(out, '_');
    for (size_t at = 0; at < wanted.length;) {
        size_t start = at;
        bool letter = is_letter(fxl_text_next_char(wanted, &at));
        fxl_out_text(out, letter ? fxl_text_slice(wanted, start, at) : FXL_TEXT("_"));
    }
    if (is_keyword(wanted) || is_reserved(wanted)) fxl_out_char(out, '_');
    return fxl_out_intern(out, space->strings);
}

fxl_name fxl_namespace_take(fxl_namespace *space, fxl_text wanted) {
    fxl_arena *scratch = space->spelling.arena;
    fxl_name stem = identifier_like(space, wanted);
    if (!stem) return nullptr;
    fxl_name name = stem;
    uint32_t suffix = fxl_map_get(&space->suffixes, stem->id);
    while (fxl_map_get(&space->suffixes, name->id) != FXL_NONE) {
        fxl_out_name(&space->spelling, stem);
        fxl_out_char(&space->spelling, '_');
        fxl_out_int(&space->spelling, ++suffix);
        name = fxl_out_intern(&space->spelling, space->strings);
        if (!name) return nullptr;
    }
    bool kept = fxl_map_put(scratch, &space->suffixes, stem->id, suffix) &&
                fxl_map_put(scratch, &space->suffixes, name->id, 0);
    return kept ? name : nullptr;
}

bool fxl_give_identifiers(fxl_arena *scratch, fxl_strings *strings, fxl_graph *graph) {
    fxl_namespace space;
    fxl_map seen = {0};
    FXL_TRY(fxl_namespace_open(&space, scratch, strings, graph));
    for (uint32_t i = 0; i < graph->values.count; i++) {
        fxl_value *value = &graph->values.items[i];
        fxl_text text = fxl_name_text(value->name);
        if (!fxl_is_identifier(text) || is_reserved(text) ||
            fxl_map_get(&seen, value->name->id) != FXL_NONE) {
            FXL_TRY(value->name = fxl_namespace_take(&space, text));
        }
        FXL_TRY(fxl_map_put(scratch, &seen, value->name->id, i));
    }
    return true;
}
