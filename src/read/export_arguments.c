#include "read/export_decoder.h"

bool fxl_decode_value_name(fxl_export_decoder *decoder, fxl_name name, uint32_t *value) {
    fxl_graph_draft *draft = decoder->draft;
    fxl_arena *scratch = &decoder->task->scratch;
    if (name->id >= decoder->bindings->by_name.count) {
        FXL_TRY(FXL_RESERVE(scratch, &decoder->bindings->by_name,
                            name->id - decoder->bindings->by_name.count + 1));
        decoder->bindings->by_name.count = decoder->bindings->by_name.capacity;
    }
    fxl_binding *known = &decoder->bindings->by_name.items[name->id];
    if (known->graph != draft->number) {
        FXL_TRY(!known->graph || FXL_PUSH(scratch, &draft->hidden, (fxl_hidden_binding){name, *known}));
        *known = (fxl_binding){draft->number, draft->graph.values.count};
        FXL_TRY(FXL_PUSH(scratch, &draft->graph.values, (fxl_value){.name = name}));
    }
    *value = known->value;
    return true;
}

static bool add_run(fxl_export_decoder *decoder, fxl_text json, fxl_arg *arg) {
    fxl_arg run = {.kind = FXL_ARG_OPAQUE, .text = fxl_intern(decoder->strings, json)};
    return run.text && FXL_PUSH(decoder->arena, &arg->children, run);
}

/* The schema refers to a value by "name" or "as_name", so a newer case most likely does too. Those that turn
 * out to name no value go back to being text once the graph is complete. */
bool fxl_decode_unknown_case(fxl_export_decoder *decoder, fxl_name json, fxl_arg *arg) {
    const fxl_text marker = FXL_TEXT("name\": \"");
    fxl_text rest = fxl_name_text(json);
    arg->kind = FXL_ARG_UNKNOWN_CASE;
    decoder->draft->has_unknown_cases = true;
    for (size_t at = 0; (at += fxl_text_find(fxl_text_from(rest, at), marker)) < rest.length;) {
        fxl_text before = fxl_text_slice(rest, 0, at);
        size_t start = at += marker.length;
        while (fxl_is_word_byte(rest.data[at])) at++;
        if (rest.data[at] != '"' ||
            !(fxl_text_ends_with(before, "\"") || fxl_text_ends_with(before, "\"as_")))
            continue;
        fxl_arg value = fxl_arg_of_value(0);
        fxl_name name;
        FXL_TRY(name = fxl_intern(decoder->strings, fxl_text_slice(rest, start, at)));
        FXL_TRY(fxl_decode_value_name(decoder, name, &value.value));
        FXL_TRY(add_run(decoder, fxl_text_slice(rest, 0, start), arg) &&
                FXL_PUSH(decoder->arena, &arg->children, value));
        rest = fxl_text_from(rest, at);
        at = 0;
    }
    return add_run(decoder, rest, arg);
}

static bool decode_none(fxl_json json, fxl_arg *arg) {
    bool ignored;
    arg->legacy = fxl_json_peek(json) == FXL_JSON_ARRAY;
    return arg->legacy ? fxl_json_copy(json, nullptr) : fxl_json_get_bool(json, &ignored);
}

static bool decode_constant(fxl_export_decoder *decoder, fxl_arg_kind kind, fxl_json json, fxl_arg *arg) {
    arg->kind = kind;
    if (kind == FXL_ARG_NONE) return decode_none(json, arg);
    if (kind == FXL_ARG_STRING || kind == FXL_ARG_OPERATOR) return fxl_json_get_string(json, &arg->text);
    if (kind >= FXL_ARG_DTYPE && kind <= FXL_ARG_MEMORY_FORMAT) return fxl_json_get_int(json, &arg->integer);
    fxl_number number;
    fxl_number_kind expected = kind == FXL_ARG_INT     ? FXL_NUMBER_INT
                               : kind == FXL_ARG_FLOAT ? FXL_NUMBER_FLOAT
                                                       : FXL_NUMBER_BOOL;
    FXL_TRY(fxl_decode_number(decoder, expected, json, &number));
    arg->legacy = number.legacy;
    if (number.digits) {
        arg->kind = FXL_ARG_BIG_INT;
        arg->text = number.digits;
    } else if (number.kind == FXL_NUMBER_FLOAT) {
        arg->kind = FXL_ARG_FLOAT;
        arg->real = number.real;
    } else {
        arg->kind = number.kind == FXL_NUMBER_BOOL ? FXL_ARG_BOOL : FXL_ARG_INT;
        arg->integer = number.integer;
    }
    return true;
}

static bool decode_compound(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                            fxl_arg *arg) {
    arg->kind = type->variant;
    if (arg->kind == FXL_ARG_GRAPH) {
        arg->graph = decoder->program->graphs.count;
        FXL_TRY(FXL_PUSH(decoder->arena, &decoder->program->graphs, (fxl_graph){0}));
    } else if (arg->kind == FXL_ARG_COMPLEX) {
        FXL_TRY(FXL_RESERVE(decoder->arena, &arg->children, 2));
        arg->children.count = 2;
    }
    return fxl_decode(decoder, type->element, json,
                      type->element->kind == FXL_SCHEMA_STRUCT ? (void *)arg : &arg->children);
}

bool fxl_decode_argument(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                         fxl_arg *arg) {
    uint32_t chosen;
    fxl_name text;
    switch (type->kind) {
    case FXL_SCHEMA_ARGUMENT:
    case FXL_SCHEMA_EITHER:
        FXL_TRY(fxl_decode_union(decoder, type, json, arg, &chosen, &text));
        if (chosen == FXL_NONE) return fxl_decode_unknown_case(decoder, text, arg);
        if (type->kind == FXL_SCHEMA_ARGUMENT) arg->schema_case = (uint8_t)(FXL_AS_TENSOR + chosen);
        return true;
    case FXL_SCHEMA_CONSTANT: return decode_constant(decoder, type->variant, json, arg);
    case FXL_SCHEMA_COMPOUND: return decode_compound(decoder, type, json, arg);
    case FXL_SCHEMA_COMPLEX_PART:
        return decode_constant(decoder, FXL_ARG_FLOAT, json, &arg->children.items[type->variant]);
    case FXL_SCHEMA_GRAPH_NAME:
        return fxl_json_get_string(json, &decoder->program->graphs.items[arg->graph].name);
    default:
        arg->legacy = type->kind == FXL_SCHEMA_NAME_OR_OBJECT && fxl_json_peek(json) == FXL_JSON_STRING;
        if (type->kind == FXL_SCHEMA_NAME_OR_OBJECT && !arg->legacy)
            return fxl_decode(decoder, type->element, json, arg);
        arg->kind = FXL_ARG_VALUE;
        return fxl_json_get_string(json, &text) && fxl_decode_value_name(decoder, text, &arg->value);
    }
}

/* Whether it means the same in any graph. */
static bool is_constant(const fxl_arg *arg) {
    for (uint32_t i = 0; fxl_arg_has_children(arg) && i < arg->children.count; i++)
        FXL_TRY(is_constant(&arg->children.items[i]));
    return arg->kind != FXL_ARG_VALUE && arg->kind != FXL_ARG_GRAPH && arg->kind != FXL_ARG_UNKNOWN_CASE;
}

/* A model has few distinct constants, such as `dim=-1`, and each is parsed once. */
static bool decode_once(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                        fxl_arg *arg) {
    fxl_text extent = fxl_json_extent(json);
    const fxl_arg *known = fxl_text_map_get(&decoder->constants, extent);
    if (known) {
        fxl_json_jump(json, extent);
        *arg = *known;
        return !fxl_arg_has_children(arg) || fxl_args_unshare(decoder->arena, &arg->children);
    }
    FXL_TRY(fxl_json_parse_piece(&json) && fxl_decode(decoder, type, json, arg));
    if (!extent.length || !is_constant(arg)) return true;
    fxl_arena *scratch = &decoder->task->scratch;
    fxl_text_slot *slot = fxl_text_map_at(scratch, &decoder->constants, extent);
    return slot && (slot->value = fxl_arena_copy(scratch, arg, 1, sizeof *arg));
}

bool fxl_decode_repeating(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                          fxl_args *args) {
    fxl_arg usual[6];
    fxl_args list = {usual, 0, FXL_COUNT_OF(usual)};
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(json, FXL_JSON_ARRAY, &items));
    while (fxl_json_next(&items)) {
        fxl_arg arg = {0};
        if (!decode_once(decoder, type->element, items.value, &arg)) return fxl_json_fail_in(&items);
        FXL_TRY(FXL_PUSH(&decoder->task->scratch, &list, arg));
    }
    FXL_TRY(!items.failed && FXL_UNSHARE(decoder->arena, &list));
    *args = list;
    return true;
}
