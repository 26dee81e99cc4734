#include "pass/contract.h"

#include "base/sort.h"
#include "ir/print.h"
#include "pass/guards.h"

typedef struct drafter {
    fxl_task *task;
    const fxl_program *program;
    fxl_contract *contract;
    fxl_out subject, text;
} drafter;

static bool add_clause(drafter *d, const char *what) {
    fxl_text subject, text;
    FXL_TRY(fxl_out_take(&d->subject, &subject) && fxl_out_take(&d->text, &text));
    return FXL_PUSH(&d->task->scratch, d->contract, (fxl_clause){what, subject, text, text});
}

static bool add_outputs(drafter *d) {
    const fxl_program *program = d->program;
    fxl_map inputs = {0}; /* From the id of a user input's name to its place among them. */
    for (uint32_t i = 0, place = 0; i < program->input_specs.count; i++) {
        const fxl_spec *spec = &program->input_specs.items[i];
        if (spec->kind != FXL_SPEC_USER_INPUT || spec->arg.kind != FXL_ARG_VALUE) continue;
        fxl_name name = program->graphs.items->values.items[spec->arg.value].name;
        FXL_TRY(fxl_map_put(&d->task->scratch, &inputs, name->id, place++));
    }
    for (uint32_t i = 0; i < program->output_specs.count; i++) {
        const fxl_spec *spec = &program->output_specs.items[i];
        fxl_out_chars(&d->subject, "output ");
        fxl_out_int(&d->subject, i);
        fxl_out_chars(&d->text, fxl_spec_kind_name(spec->kind));
        if (spec->target) fxl_out_char(&d->text, ' ');
        if (spec->target &&
            (spec->kind == FXL_SPEC_USER_INPUT_MUTATION || spec->kind == FXL_SPEC_GRADIENT_TO_USER_INPUT)) {
            fxl_out_int(&d->text, fxl_map_get(&inputs, spec->target->id));
        } else {
            fxl_out_name(&d->text, spec->target);
        }
        FXL_TRY(add_clause(d, "signature"));
    }
    return true;
}

static bool add_pytrees(drafter *d) {
    const fxl_program *program = d->program;
    for (uint32_t i = 0; i < program->module_calls.count; i++) {
        const fxl_module_call *call = &program->module_calls.items[i];
        if (!call->signature || fxl_name_text(call->fqn).length) continue;
        fxl_out_chars(&d->subject, FXL_CALL_SUBJECT);
        fxl_out_name(&d->text, call->signature->in_spec);
        fxl_out_chars(&d->text, " -> ");
        fxl_out_name(&d->text, call->signature->out_spec);
        FXL_TRY(add_clause(d, "signature"));
    }
    for (uint32_t i = 0; i < program->namedtuples.count; i++) {
        const fxl_namedtuple *namedtuple = &program->namedtuples.items[i];
        fxl_out_chars(&d->subject, "fields of ");
        fxl_out_name(&d->subject, namedtuple->type);
        for (uint32_t j = 0; j < namedtuple->field_names.count; j++) {
            if (j) fxl_out_chars(&d->text, ", ");
            fxl_print_string(&d->text, fxl_name_text(namedtuple->field_names.items[j]));
        }
        FXL_TRY(add_clause(d, "signature"));
    }
    return true;
}

static void print_bound(fxl_out *out, const fxl_number *bound, const char *open) {
    if (fxl_bound_is_open(bound)) {
        fxl_out_chars(out, open);
    } else {
        fxl_out_int(out, bound->integer);
    }
}

static bool add_ranges(drafter *d) {
    for (uint32_t i = 0; i < d->program->ranges.count; i++) {
        const fxl_range *range = &d->program->ranges.items[i];
        fxl_out_name(&d->subject, range->formula->display);
        fxl_out_char(&d->text, '[');
        print_bound(&d->text, &range->min, "-inf");
        fxl_out_chars(&d->text, ", ");
        print_bound(&d->text, &range->max, "inf");
        fxl_out_char(&d->text, ']');
        FXL_TRY(add_clause(d, "ranges"));
    }
    return true;
}

/* `L['x']` becomes `L[0]`. */
static void print_guard(fxl_out *out, fxl_text guard, const fxl_strings *strings, const fxl_map *arguments) {
    for (size_t at; (at = fxl_text_find(guard, FXL_TEXT("L['"))) < guard.length;) {
        fxl_text rest = fxl_text_from(guard, at + 3);
        size_t length = fxl_text_find(rest, FXL_TEXT("']"));
        fxl_name name =
            length < rest.length ? fxl_find_name(strings, fxl_text_slice(rest, 0, length)) : nullptr;
        uint32_t place = name ? fxl_map_get(arguments, name->id) : FXL_NONE;
        if (length == rest.length) break;
        fxl_out_text(out, fxl_text_slice(guard, 0, at + 2));
        if (place != FXL_NONE) fxl_out_int(out, place);
        guard = fxl_text_from(guard, place == FXL_NONE ? at + 2 : at + 4 + length);
    }
    fxl_out_text(out, guard);
}

static bool add_guards(drafter *d, const fxl_model *model) {
    const fxl_names *guards = &d->program->guards;
    fxl_user_inputs inputs;
    fxl_map arguments = {0};
    if (guards->count == 0) return true;
    FXL_TRY(fxl_user_inputs_of(d->task, model, d->program, &inputs));
    for (uint32_t i = 0; i < inputs.argument_names.count; i++)
        FXL_TRY(fxl_map_put(&d->task->scratch, &arguments, inputs.argument_names.items[i]->id, i));
    for (uint32_t i = 0; i < guards->count; i++) {
        print_guard(&d->subject, fxl_name_text(guards->items[i]), model->strings, &arguments);
        FXL_TRY(add_clause(d, "guards"));
        d->contract->items[d->contract->count - 1].shown = fxl_name_text(guards->items[i]);
    }
    return true;
}

int fxl_compare_clauses(const void *left, const void *right, const void *) {
    const fxl_clause *a = left, *b = right;
    int order = strcmp(a->what, b->what);
    return order ? order : fxl_text_compare(a->subject, b->subject);
}

bool fxl_contract_of(fxl_task *task, const fxl_model *model, const fxl_program *program,
                     fxl_contract *contract) {
    drafter d = {task, program, contract, fxl_out_to_memory(&task->scratch),
                 fxl_out_to_memory(&task->scratch)};
    *contract = (fxl_contract){0};
    return add_outputs(&d) && add_pytrees(&d) && add_ranges(&d) && add_guards(&d, model) &&
           FXL_SORT(&task->scratch, contract, fxl_compare_clauses, nullptr);
}
