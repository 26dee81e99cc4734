#include "write/export_json.h"

#include <math.h>

#include "base/sort.h"
#include "ir/export_schema.h"
#include "ir/lookahead.h"

typedef struct encoder {
    fxl_json_writer *json;
    const fxl_program *program;
    const fxl_graph *graph;
    fxl_arena scratch;
    fxl_map rendered; /* From a description that values share to its place in `renderings`. */
    FXL_VEC(fxl_text) renderings;
} encoder;

static void encode(encoder *e, const fxl_schema_type *type, const void *source);

static const void *pointer_at(const void *source) {
    const void *pointer;
    memcpy((void *)&pointer, source, sizeof pointer);
    return pointer;
}

static void encode_field(encoder *e, const fxl_schema_field *field, const void *owner) {
    fxl_json_plain_key(e->json, field->name);
    encode(e, field->type, (const char *)owner + field->offset);
}

static void encode_case(encoder *e, const fxl_schema_field *field, const void *owner) {
    fxl_json_open(e->json, '{');
    encode_field(e, field, owner);
    fxl_json_close(e->json, '}');
}

static void encode_struct(encoder *e, const fxl_schema_type *type, const char *source) {
    const fxl_record *record = (const fxl_record *)(source + type->record_offset);
    fxl_json_open(e->json, '{');
    for (uint32_t i = 0; i < type->field_count; i++) {
        const fxl_schema_field *field = &type->fields[i];
        bool is_left_out = (field->flags & FXL_FIELD_UNLESS_NULL) && !pointer_at(source + field->offset);
        if (!(record->omitted >> i & 1) && !is_left_out) encode_field(e, field, source);
    }
    if (record->unknown) fxl_json_raw(e->json, fxl_name_text(record->unknown));
    fxl_json_close(e->json, '}');
}

static void encode_list(encoder *e, const fxl_schema_type *type, const void *vec) {
    FXL_VEC(const char) list;
    memcpy(&list, vec, sizeof list);
    bool is_map = type->kind == FXL_SCHEMA_MAP;
    fxl_json_open(e->json, is_map ? '{' : '[');
    for (uint32_t i = 0; i < list.count; i++) {
        const char *item = list.items + (size_t)i * type->size;
        if (!is_map) {
            encode(e, type->element, item);
            continue;
        }
        const void *key = pointer_at(item + type->fields[0].offset);
        bool is_formula = type->fields[0].type->kind == FXL_SCHEMA_FORMULA;
        fxl_json_text_key(e->json, fxl_name_text(is_formula ? ((const fxl_formula *)key)->source : key));
        encode(e, type->fields[1].type, item + type->fields[1].offset);
    }
    fxl_json_close(e->json, is_map ? '}' : ']');
}

static void encode_float(fxl_json_writer *json, double value, bool without_quotes) {
    if (without_quotes && !isfinite(value)) {
        fxl_json_raw(json, fxl_text_of(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity"));
    } else {
        fxl_json_float(json, value);
    }
}

static void encode_number(fxl_json_writer *json, const fxl_number *number) {
    if (number->kind == FXL_NUMBER_NONE) fxl_json_null(json);
    if (number->kind == FXL_NUMBER_INT) fxl_json_int(json, number->integer);
    if (number->kind == FXL_NUMBER_BOOL) fxl_json_bool(json, number->integer);
    if (number->kind != FXL_NUMBER_FLOAT) return;
    if (number->digits) {
        fxl_json_raw(json, fxl_name_text(number->digits));
    } else {
        encode_float(json, number->real, number->legacy);
    }
}

static void encode_constant(fxl_json_writer *json, const fxl_arg *arg) {
    switch (arg->kind) {
    case FXL_ARG_NONE: fxl_json_raw(json, arg->legacy ? FXL_TEXT("[]") : FXL_TEXT("true")); break;
    case FXL_ARG_BOOL: fxl_json_bool(json, arg->integer); break;
    case FXL_ARG_FLOAT: encode_float(json, arg->real, arg->legacy); break;
    case FXL_ARG_STRING:
    case FXL_ARG_OPERATOR: fxl_json_name(json, arg->text); break;
    case FXL_ARG_BIG_INT: fxl_json_raw(json, fxl_name_text(arg->text)); break;
    default: fxl_json_int(json, arg->integer);
    }
}

static void encode_unknown_case(encoder *e, const fxl_arg *arg) {
    fxl_json_begin_value(e->json);
    for (uint32_t i = 0; i < arg->children.count; i++) {
        const fxl_arg *child = &arg->children.items[i];
        fxl_out_name(e->json->out,
                     child->kind == FXL_ARG_VALUE ? e->graph->values.items[child->value].name : child->text);
    }
}

static void encode_graph(encoder *e, uint32_t index) {
    const fxl_graph *outer = e->graph;
    e->graph = &e->program->graphs.items[index];
    encode(e, &fxl_schema_graph, e->graph);
    e->graph = outer;
}

static void encode_argument(encoder *e, const fxl_schema_type *type, const fxl_arg *arg) {
    bool is_union =
        type->kind == FXL_SCHEMA_EITHER || (type->kind == FXL_SCHEMA_ARGUMENT && !arg->schema_case);
    if (is_union && arg->kind == FXL_ARG_UNKNOWN_CASE) {
        encode_unknown_case(e, arg);
        return;
    }
    switch (type->kind) {
    case FXL_SCHEMA_ARGUMENT:
        if (arg->schema_case) encode_case(e, &type->fields[arg->schema_case - FXL_AS_TENSOR], arg);
        if (!arg->schema_case) e->json->out->status = FXL_REFUSED;
        break;
    case FXL_SCHEMA_EITHER: encode_case(e, &type->fields[arg->kind != FXL_ARG_VALUE], arg); break;
    case FXL_SCHEMA_CONSTANT: encode_constant(e->json, arg); break;
    case FXL_SCHEMA_COMPOUND:
        encode(e, type->element,
               type->element->kind == FXL_SCHEMA_STRUCT ? (const void *)arg : &arg->children);
        break;
    case FXL_SCHEMA_COMPLEX_PART: encode_constant(e->json, &arg->children.items[type->variant]); break;
    case FXL_SCHEMA_GRAPH_NAME: fxl_json_name(e->json, e->program->graphs.items[arg->graph].name); break;
    case FXL_SCHEMA_SUBGRAPH: encode_graph(e, arg->graph); break;
    default:
        if (type->kind == FXL_SCHEMA_NAME_OR_OBJECT && !arg->legacy) {
            encode(e, type->element, arg);
        } else {
            fxl_json_name(e->json, e->graph->values.items[arg->value].name);
        }
    }
}

static int order_by_name(const void *left, const void *right, const void *context) {
    const fxl_value *values = context;
    return fxl_name_compare(values[*(const uint32_t *)left].name, values[*(const uint32_t *)right].name);
}

/* PyTorch lists values as they are defined, and in its canonical form by name. */
static bool list_table(encoder *e, fxl_value_kind kind, fxl_indices *listed) {
    const fxl_graph *graph = e->graph;
    uint32_t wanted = 0;
    for (uint32_t i = 0; i < graph->values.count; i++) wanted += graph->values.items[i].kind == kind;
    if (wanted == 0) return true;
    FXL_TRY(FXL_RESERVE(&e->scratch, listed, graph->values.count));
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        FXL_TRY(fxl_args_values(&e->scratch, &graph->nodes.items[i].outputs, listed));
    for (uint32_t i = 0; i < graph->values.count; i++) {
        if (graph->values.items[i].producer == FXL_NONE) FXL_TRY(FXL_PUSH(&e->scratch, listed, i));
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < listed->count; i++) {
        if (graph->values.items[listed->items[i]].kind == kind) listed->items[kept++] = listed->items[i];
    }
    listed->count = kept;
    return !e->program->in_torch_order || FXL_SORT(&e->scratch, listed, order_by_name, graph->values.items);
}

static bool encode_description(encoder *e, const fxl_schema_type *table, const fxl_value *value) {
    uint32_t *place;
    FXL_TRY(place = fxl_map_at(&e->scratch, &e->rendered, (uint64_t)(uintptr_t)value->tensor + value->kind));
    if (*place == FXL_NONE) {
        fxl_out text = fxl_out_to_memory(&e->scratch);
        encode(&(encoder){.json = &(fxl_json_writer){&text, false}}, table->element,
               (const void *)&value->tensor);
        FXL_TRY(text.status == FXL_OK && FXL_PUSH(&e->scratch, &e->renderings, fxl_out_contents(&text)));
        *place = e->renderings.count - 1;
    }
    fxl_json_raw(e->json, e->renderings.items[*place]);
    return true;
}

static bool encode_value_table(encoder *e, const fxl_schema_type *table) {
    fxl_indices listed = {0};
    FXL_TRY(list_table(e, table->variant, &listed));
    fxl_json_open(e->json, '{');
    for (uint32_t i = 0; i < listed.count; i++) {
        const fxl_value *value = &e->graph->values.items[listed.items[i]];
        fxl_json_text_key(e->json, fxl_name_text(value->name));
        FXL_TRY(encode_description(e, table, value));
    }
    fxl_json_close(e->json, '}');
    return true;
}

static void encode_nodes(encoder *e, bool inputs) {
    fxl_json_open(e->json, '[');
    for (uint32_t i = 0; i < e->graph->nodes.count; i++) {
        const fxl_node *node = &e->graph->nodes.items[i];
        if (!inputs) fxl_prefetch_values(e->graph, i, FXL_USED_NAMES);
        if (inputs && node->op == FXL_OP_PLACEHOLDER) encode(e, &fxl_schema_argument, node->outputs.items);
        if (!inputs && fxl_node_is_call(node)) encode(e, &fxl_schema_node, node);
    }
    fxl_json_close(e->json, ']');
}

static void encode_nullable_int(fxl_json_writer *json, int32_t value, bool as_bool) {
    if (value < 0) {
        fxl_json_null(json);
    } else if (as_bool) {
        fxl_json_bool(json, value);
    } else {
        fxl_json_int(json, value);
    }
}

static void encode_hint(encoder *e, const fxl_schema_type *type, const fxl_number *hint) {
    if (hint->kind == FXL_NUMBER_NONE) {
        fxl_json_null(e->json);
    } else {
        encode_case(e, &type->fields[hint->digits ? 0 : hint->kind - FXL_NUMBER_INT], hint);
    }
}

static void encode_sym(encoder *e, const fxl_schema_type *type, const fxl_sym *sym) {
    if (sym->unknown_case) {
        fxl_json_raw(e->json, fxl_name_text(sym->unknown_case));
    } else {
        encode_case(e, &type->fields[!sym->formula], sym);
    }
}

static void encode_spec(encoder *e, const fxl_schema_type *type, const fxl_spec *spec) {
    if (spec->kind == FXL_SPEC_UNKNOWN_CASE) {
        encode_unknown_case(e, &spec->arg);
    } else {
        encode_case(e, &type->fields[spec->kind - type->variant], spec);
    }
}

static void encode(encoder *e, const fxl_schema_type *type, const void *source) {
    switch (type->kind) {
    case FXL_SCHEMA_STRING: fxl_json_name(e->json, pointer_at(source)); break;
    case FXL_SCHEMA_BOOL: fxl_json_bool(e->json, *(const bool *)source); break;
    case FXL_SCHEMA_INT64: fxl_json_int(e->json, *(const int64_t *)source); break;
    case FXL_SCHEMA_INT32: encode_nullable_int(e->json, *(const int32_t *)source, false); break;
    case FXL_SCHEMA_INT8:
    case FXL_SCHEMA_OPTIONAL_BOOL:
        encode_nullable_int(e->json, *(const int8_t *)source, type->kind == FXL_SCHEMA_OPTIONAL_BOOL);
        break;
    case FXL_SCHEMA_NUMBER: encode_number(e->json, source); break;
    case FXL_SCHEMA_HINT: encode_hint(e, type, source); break;
    case FXL_SCHEMA_FORMULA: fxl_json_name(e->json, ((const fxl_formula *)pointer_at(source))->source); break;
    case FXL_SCHEMA_SYM: encode_sym(e, type, source); break;
    case FXL_SCHEMA_STRUCT: encode_struct(e, type, source); break;
    case FXL_SCHEMA_POINTER:
        if (pointer_at(source)) encode(e, type->element, pointer_at(source));
        if (!pointer_at(source)) fxl_json_null(e->json);
        break;
    case FXL_SCHEMA_LIST:
    case FXL_SCHEMA_MAP: encode_list(e, type, source); break;
    case FXL_SCHEMA_SPEC: encode_spec(e, type, source); break;
    case FXL_SCHEMA_ROOT_GRAPH: encode_graph(e, 0); break;
    case FXL_SCHEMA_GRAPH_INPUTS:
    case FXL_SCHEMA_GRAPH_NODES: encode_nodes(e, type->kind == FXL_SCHEMA_GRAPH_INPUTS); break;
    case FXL_SCHEMA_GRAPH_OUTPUTS: encode(e, &fxl_schema_arguments, &fxl_graph_output(e->graph)->args); break;
    case FXL_SCHEMA_VALUE_TABLE:
        if (!encode_value_table(e, type)) e->json->out->status = FXL_OUT_OF_MEMORY;
        break;
    default: encode_argument(e, type, source);
    }
}

void fxl_write_program_json(fxl_out *out, const fxl_program *program) {
    encoder e = {&(fxl_json_writer){out, false}, program, program->graphs.items};
    encode(&e, &fxl_schema_program, program);
    fxl_arena_free(&e.scratch);
}

void fxl_write_tensor_meta_json(fxl_json_writer *json, const fxl_tensor_meta *tensor) {
    encode(&(encoder){.json = json}, &fxl_schema_tensor_meta, tensor);
}
