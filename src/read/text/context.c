/* What other lines of a dump say of the graph above them. */
#include "read/formula.h"
#include "read/text/cursor.h"

static void spell_sizes(fxl_out *out, const fxl_py *tuple) {
    fxl_out_char(out, '[');
    for (const fxl_py *size = tuple->first; size; size = size->next) {
        fxl_out_text(out, size->source);
        fxl_out_char(out, ',');
    }
    fxl_out_char(out, ']');
}

/* `reader.tensor(buf0, (2, 3), (3, 1), dtype=torch.int64)` or `reader.symint(3, expr='s0')`, as an
 * annotation. */
static void spell_annotation(fxl_out *out, const fxl_py *call) {
    const fxl_py *first = call->first->next;
    fxl_text dtype = FXL_TEXT("torch.float32");
    fxl_text expression = first->source;
    for (const fxl_py *arg = first; arg; arg = arg->next) {
        if (arg->kind == FXL_PY_KEYWORD && fxl_text_is(arg->text, "dtype")) dtype = arg->first->source;
        if (arg->kind == FXL_PY_KEYWORD && fxl_text_is(arg->text, "expr")) expression = arg->first->text;
    }
    if (fxl_text_is(call->first->source, "reader.symint")) {
        fxl_out_chars(out, "Sym(");
        fxl_out_text(out, expression);
        fxl_out_char(out, ')');
    } else if (fxl_text_is(call->first->source, "reader.tensor") && fxl_text_skip(&dtype, "torch.")) {
        fxl_out_text(out, dtype);
        for (const fxl_py *arg = first->next; arg && arg->kind == FXL_PY_TUPLE; arg = arg->next)
            spell_sizes(out, arg);
    }
}

bool fxl_read_repro_input(fxl_cursor *c, fxl_text line) {
    fxl_text call, name;
    fxl_py *syntax;
    size_t end = 0;
    if (!fxl_text_split(line, "  # ", &call, &name)) return true;
    const fxl_arg *input = fxl_text_map_get(&c->scope, name);
    if (!input || input->kind != FXL_ARG_VALUE) return true;
    if (!fxl_python_parse(c->task, &c->syntax, call, &end, &syntax)) return fxl_recover(c->task);
    fxl_value *value = &c->graph->values.items[input->value];
    if (syntax->kind != FXL_PY_CALL || syntax->count < 2 || value->kind != FXL_VALUE_UNDESCRIBED) return true;
    fxl_out annotation = fxl_out_to_memory(&c->syntax);
    spell_annotation(&annotation, syntax);
    fxl_name own_name = value->name;
    FXL_TRY(fxl_out_flush(c->task, &annotation) &&
            fxl_read_annotation(c, fxl_out_contents(&annotation), value));
    value->name = own_name;
    return true;
}

static fxl_number bound_of(const fxl_py *syntax) {
    fxl_number bound = {.kind = FXL_NUMBER_INT};
    return fxl_text_to_int(syntax->source, &bound.integer) ? bound : (fxl_number){0};
}

/* `{s0: VR[2, 64], u0: VR[0, int_oo]}` */
bool fxl_read_range_constraints(fxl_cursor *c, fxl_program *program) {
    fxl_py *ranges;
    size_t end = 0;
    if (!fxl_python_parse(c->task, &c->syntax, fxl_cursor_line(c), &end, &ranges))
        return fxl_recover(c->task);
    for (const fxl_py *key = ranges->kind == FXL_PY_DICT ? ranges->first : nullptr; key;
         key = key->next->next) {
        const fxl_py *bounds = key->next->kind == FXL_PY_SUBSCRIPT ? key->next->first->next : nullptr;
        if (!bounds || bounds->kind != FXL_PY_TUPLE || bounds->count != 2) continue;
        fxl_name source = fxl_cursor_intern(c, key->source);
        fxl_range range = {.min = bound_of(bounds->first), .max = bound_of(bounds->first->next)};
        FXL_TRY(source &&
                (range.formula = fxl_read_formula(c->task, fxl_model_expr_builder(c->model), source)));
        FXL_TRY(FXL_PUSH(&c->model->arena, &program->ranges, range));
    }
    return true;
}
