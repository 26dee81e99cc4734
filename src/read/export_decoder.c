#include "read/export_decoder.h"

#include <math.h>

#include "read/formula.h"

#define MALFORMED(decoder, ...) fxl_fail((decoder)->task, FXL_MALFORMED, __VA_ARGS__)

/* Fields mostly come in the schema's order, so the search starts where the last one ended. */
static uint32_t find_field(const fxl_schema_type *type, fxl_text key, uint32_t start) {
    for (uint32_t tried = 0, i = start; tried < type->field_count; tried++, i++) {
        if (i == type->field_count) i = 0;
        if (fxl_text_equal(type->fields[i].name, key)) return i;
    }
    return FXL_NONE;
}

static void set_null(const fxl_schema_type *type, void *target) {
    if (type->kind == FXL_SCHEMA_INT32) *(int32_t *)target = -1;
    if (type->kind == FXL_SCHEMA_INT8 || type->kind == FXL_SCHEMA_OPTIONAL_BOOL) *(int8_t *)target = -1;
}

static bool decode_field(fxl_export_decoder *decoder, const fxl_schema_field *field, fxl_json json,
                         void *owner) {
    void *target = (char *)owner + field->offset;
    if ((field->flags & FXL_FIELD_NULLABLE) && fxl_json_peek(json) == FXL_JSON_NULL) {
        set_null(field->type, target);
        return fxl_json_get_null(json);
    }
    if (field->flags & FXL_FIELD_REPEATS) return fxl_decode_repeating(decoder, field->type, json, target);
    if (field->flags & FXL_FIELD_PIECE) FXL_TRY(fxl_json_parse_piece(&json));
    return fxl_decode(decoder, field->type, json, target);
}

static bool decode_struct(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                          void *target) {
    fxl_record record = {.omitted = (1u << type->field_count) - 1};
    fxl_out unknown = fxl_out_to_memory(&decoder->task->scratch);
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(json, FXL_JSON_OBJECT, &members));
    for (uint32_t next = 0; fxl_json_next(&members);) {
        uint32_t index = find_field(type, members.key, next);
        if (index == FXL_NONE) {
            fxl_json_writer copy = {&unknown, unknown.length > 0};
            if (!fxl_json_copy(members.value, fxl_json_text_key(&copy, members.key)))
                return fxl_json_fail_in(&members);
            continue;
        }
        if (!(record.omitted >> index & 1))
            return MALFORMED(decoder, "'%.*s' appears twice", FXL_QUOTE(members.key));
        if (!decode_field(decoder, &type->fields[index], members.value, target))
            return fxl_json_fail_in(&members);
        record.omitted &= ~(1u << index);
        next = index + 1;
    }
    FXL_TRY(!members.failed);
    for (uint32_t i = 0; record.omitted >> i; i++) {
        const fxl_schema_field *field = &type->fields[i];
        if (!(record.omitted >> i & 1)) continue;
        if (!(field->flags & FXL_FIELD_OPTIONAL))
            return MALFORMED(decoder, "'%s' is missing", field->name.data);
        if (field->flags & FXL_FIELD_UNLESS_NULL) record.omitted &= ~(1u << i);
        set_null(field->type, (char *)target + field->offset);
    }
    if (unknown.length || unknown.status != FXL_OK)
        FXL_TRY(record.unknown = fxl_out_intern(&unknown, decoder->strings));
    *(fxl_record *)((char *)target + type->record_offset) = record;
    return true;
}

bool fxl_decode_union(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json, void *target,
                      uint32_t *chosen, fxl_name *unknown) {
    fxl_json_items members;
    FXL_TRY(fxl_json_enter(json, FXL_JSON_OBJECT, &members));
    if (!fxl_json_next(&members)) return !members.failed && MALFORMED(decoder, "a union has no case");
    *chosen = find_field(type, members.key, 0);
    if (*chosen != FXL_NONE) {
        if (!decode_field(decoder, &type->fields[*chosen], members.value, target))
            return fxl_json_fail_in(&members);
    } else {
        fxl_out text = fxl_out_to_memory(&decoder->task->scratch);
        fxl_json_writer copy = {&text, false};
        fxl_json_open(&copy, '{');
        if (!fxl_json_copy(members.value, fxl_json_text_key(&copy, members.key)))
            return fxl_json_fail_in(&members);
        fxl_json_close(&copy, '}');
        FXL_TRY(*unknown = fxl_out_intern(&text, decoder->strings));
    }
    return fxl_json_next(&members) ? MALFORMED(decoder, "a union has more than one case") : !members.failed;
}

static bool keep_formula(fxl_export_decoder *decoder, fxl_name source, const fxl_formula **formula) {
    fxl_text_slot *slot;
    FXL_TRY(slot = fxl_text_map_at(&decoder->task->scratch, &decoder->formulas, fxl_name_text(source)));
    fxl_expr_builder build = {decoder->arena, decoder->strings};
    if (!slot->value) slot->value = fxl_read_formula(decoder->task, build, source);
    return (*formula = slot->value) != nullptr;
}

static bool decode_entry(fxl_export_decoder *decoder, const fxl_schema_type *map,
                         const fxl_json_items *member, char *item) {
    fxl_name key;
    void *key_place = item + map->fields[0].offset;
    FXL_TRY(fxl_json_get_key(member, &key));
    if (map->fields[0].type->kind == FXL_SCHEMA_FORMULA) {
        FXL_TRY(keep_formula(decoder, key, key_place));
    } else {
        *(fxl_name *)key_place = key;
    }
    return decode_field(decoder, &map->fields[1], member->value, item);
}

bool fxl_decode_list(fxl_export_decoder *decoder, fxl_arena *arena, const fxl_schema_type *type,
                     fxl_json json, void *vec) {
    enum { USUAL_COUNT = 4 };
    bool is_map = type->kind == FXL_SCHEMA_MAP;
    FXL_VEC(char) list = {0};
    fxl_json_items items;
    FXL_TRY(fxl_json_enter(json, is_map ? FXL_JSON_OBJECT : FXL_JSON_ARRAY, &items));
    for (; fxl_json_next(&items); list.count++) {
        if (list.count == list.capacity) {
            size_t more = items.parsed ? 1 + fxl_json_known_count(&items) : USUAL_COUNT;
            FXL_TRY(fxl_vec_reserve(arena, &list, type->size, more));
        }
        char *item = list.items + (size_t)list.count * type->size;
        /* A node is stepped through, so that its long and repeated metadata is looked up and not parsed. */
        if (!is_map && type->element != &fxl_schema_node) FXL_TRY(fxl_json_parse_piece(&items.value));
        if (!(is_map ? decode_entry(decoder, type, &items, item)
                     : fxl_decode(decoder, type->element, items.value, item))) {
            return fxl_json_fail_in(&items);
        }
    }
    memcpy(vec, &list, sizeof list);
    return !items.failed;
}

static bool decode_quoted_float(fxl_export_decoder *decoder, fxl_json json, fxl_number *number) {
    fxl_name name;
    FXL_TRY(fxl_json_get_string(json, &name));
    fxl_text text = fxl_name_text(name);
    if (!fxl_text_among(text, "Infinity -Infinity NaN")) {
        return MALFORMED(decoder, "expected a number, found '%.*s'", FXL_QUOTE(text));
    }
    double real = text.data[0] == 'N' ? NAN : text.data[0] == '-' ? -INFINITY : INFINITY;
    *number = (fxl_number){.kind = FXL_NUMBER_FLOAT, .real = real};
    return true;
}

/* Python takes a bool for an int and an int for a float, and so do the files that it writes. */
bool fxl_decode_number(fxl_export_decoder *decoder, fxl_number_kind expected, fxl_json json,
                       fxl_number *number) {
    /* A range's bound is the only integer that may be infinite. */
    bool is_bound = expected == FXL_NUMBER_NONE;
    if (is_bound) expected = FXL_NUMBER_INT;
    fxl_json_type type = fxl_json_peek(json);
    if (type == FXL_JSON_BOOL || expected == FXL_NUMBER_BOOL) {
        bool truth;
        FXL_TRY(fxl_json_get_bool(json, &truth));
        *number = (fxl_number){.kind = FXL_NUMBER_BOOL, .integer = truth};
        return true;
    }
    if (type == FXL_JSON_STRING && expected == FXL_NUMBER_FLOAT)
        return decode_quoted_float(decoder, json, number);
    fxl_json_number read;
    FXL_TRY(fxl_json_get_number(json, &read));
    if (read.fits && expected == FXL_NUMBER_INT) {
        *number = (fxl_number){.kind = FXL_NUMBER_INT, .integer = read.integer};
        return true;
    }
    if (expected == FXL_NUMBER_INT && !read.is_integer && !(is_bound && isinf(read.real))) {
        return MALFORMED(decoder, "expected an integer, found %.*s", FXL_QUOTE(read.digits));
    }
    *number = (fxl_number){.kind = FXL_NUMBER_FLOAT, .legacy = !isfinite(read.real), .real = read.real};
    if (expected == FXL_NUMBER_INT && read.is_integer)
        FXL_TRY(number->digits = fxl_intern(decoder->strings, read.digits));
    return true;
}

static bool decode_small_int(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                             void *target) {
    int64_t value;
    FXL_TRY(fxl_json_get_int(json, &value));
    if (value < 0 || value > (type->kind == FXL_SCHEMA_INT8 ? INT8_MAX : INT32_MAX)) {
        return MALFORMED(decoder, "%lld is out of range", (long long)value);
    }
    if (type->kind == FXL_SCHEMA_INT8) {
        *(int8_t *)target = (int8_t)value;
    } else {
        *(int32_t *)target = (int32_t)value;
    }
    return true;
}

static bool decode_spec(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json,
                        fxl_spec *spec) {
    uint32_t chosen;
    fxl_name unknown;
    FXL_TRY(fxl_decode_union(decoder, type, json, spec, &chosen, &unknown));
    if (chosen == FXL_NONE) return fxl_decode_unknown_case(decoder, unknown, &spec->arg);
    spec->kind = (fxl_spec_kind)(type->variant + chosen);
    return true;
}

bool fxl_decode(fxl_export_decoder *decoder, const fxl_schema_type *type, fxl_json json, void *target) {
    uint32_t chosen;
    fxl_name text;
    bool truth;
    switch (type->kind) {
    case FXL_SCHEMA_STRING: return fxl_json_get_string(json, target);
    case FXL_SCHEMA_BOOL: return fxl_json_get_bool(json, target);
    case FXL_SCHEMA_INT64: return fxl_json_get_int(json, target);
    case FXL_SCHEMA_INT32:
    case FXL_SCHEMA_INT8: return decode_small_int(decoder, type, json, target);
    case FXL_SCHEMA_OPTIONAL_BOOL:
        FXL_TRY(fxl_json_get_bool(json, &truth));
        *(int8_t *)target = (int8_t)truth;
        return true;
    case FXL_SCHEMA_NUMBER: return fxl_decode_number(decoder, type->variant, json, target);
    case FXL_SCHEMA_HINT:
        FXL_TRY(fxl_decode_union(decoder, type, json, target, &chosen, &text));
        return chosen != FXL_NONE || MALFORMED(decoder, "a hint is an integer, a float or a boolean");
    case FXL_SCHEMA_FORMULA: return fxl_json_get_string(json, &text) && keep_formula(decoder, text, target);
    case FXL_SCHEMA_SYM:
        return fxl_decode_union(decoder, type, json, target, &chosen, &((fxl_sym *)target)->unknown_case);
    case FXL_SCHEMA_STRUCT: return decode_struct(decoder, type, json, target);
    case FXL_SCHEMA_POINTER: {
        void *pointee;
        FXL_TRY(pointee = fxl_arena_zeroed(decoder->arena, 1, type->size));
        memcpy(target, &pointee, sizeof pointee);
        return fxl_json_parse_piece(&json) && fxl_decode(decoder, type->element, json, pointee);
    }
    case FXL_SCHEMA_LIST:
    case FXL_SCHEMA_MAP: return fxl_decode_list(decoder, decoder->arena, type, json, target);
    case FXL_SCHEMA_SPEC: return decode_spec(decoder, type, json, target);
    default:
        if (type->kind < FXL_SCHEMA_SUBGRAPH) return fxl_decode_argument(decoder, type, json, target);
        return fxl_decode_graph_part(decoder, type, json, target);
    }
}
