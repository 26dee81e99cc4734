/* Writing the guards that take the place of the older check on inputs. */
#include "pass/guards.h"

typedef struct input_size {
    fxl_name path; /* `L['x'].size()[0]` */
    const fxl_expr *expr;
    const fxl_expr *symbol; /* The only one in it. */
} input_size;

typedef struct guard_writer {
    fxl_task *task;
    fxl_model *model;
    fxl_program *program;
    fxl_out text;
    FXL_VEC(input_size) sizes;
    fxl_text_map solutions; /* From a symbol's name to an atom that spells its value in terms of an input. */
} guard_writer;

static bool add_guard(guard_writer *writer) {
    fxl_name guard = fxl_out_intern(&writer->text, writer->model->strings);
    return guard && FXL_PUSH(&writer->model->arena, &writer->program->guards, guard);
}

static const fxl_tensor_meta *tensor_of(const fxl_user_input *input) {
    return input->value && input->value->kind == FXL_VALUE_TENSOR ? input->value->tensor : nullptr;
}

static void print_rank_guard(fxl_out *out, const fxl_user_input *input) {
    fxl_out_format(out, "%s.dim() == %u", input->path->text, tensor_of(input)->sizes.count);
}

static bool is_the_only_symbol(void *context, const fxl_expr *symbol) {
    const fxl_expr **only = (const fxl_expr **)context;
    if (!*only) *only = symbol;
    return (*only)->name == symbol->name;
}

const fxl_expr *fxl_expr_only_symbol(const fxl_expr *expr) {
    const fxl_expr *only = nullptr;
    return fxl_expr_each_symbol(expr, is_the_only_symbol, (void *)&only) ? only : nullptr;
}

/* Sizes with several symbols were never checked on entry: the graph asserts them. */
static bool list_sizes(guard_writer *writer, const fxl_user_input *input) {
    const fxl_syms *sizes = &tensor_of(input)->sizes;
    for (uint32_t i = 0; i < sizes->count; i++) {
        input_size size = {.expr = sizes->items[i].formula ? sizes->items[i].formula->tree : nullptr};
        size.symbol = size.expr ? fxl_expr_only_symbol(size.expr) : nullptr;
        if (!size.symbol) continue;
        fxl_out_format(&writer->text, "%s.size()[%u]", input->path->text, i);
        FXL_TRY(size.path = fxl_out_intern(&writer->text, writer->model->strings));
        FXL_TRY(FXL_PUSH(&writer->task->scratch, &writer->sizes, size));
    }
    return true;
}

static const fxl_expr *solution_of(void *context, const fxl_expr *symbol) {
    return fxl_text_map_get(&((guard_writer *)context)->solutions, fxl_name_text(symbol->name));
}

static bool set_solution(guard_writer *writer, const input_size *size, fxl_name spelling) {
    fxl_text_slot *slot;
    FXL_TRY(slot = fxl_text_map_at(&writer->task->scratch, &writer->solutions,
                                   fxl_name_text(size->symbol->name)));
    slot->value = fxl_expr_atom(fxl_model_expr_builder(writer->model), FXL_EXPR_SYMBOL, spelling, nullptr);
    return slot->value != nullptr;
}

static bool give_number(void *context, fxl_name, int64_t *value) {
    *value = *(const int64_t *)context;
    return true;
}

/* A symbol that is no input's size is the root of a derived Dim, `scale * root + shift`. */
static bool solve(guard_writer *writer, const input_size *size) {
    int64_t shift, at_one;
    if (fxl_expr_degree(size->expr) != 1 ||
        !fxl_expr_evaluate(size->expr, give_number, &(int64_t){0}, &shift) ||
        !fxl_expr_evaluate(size->expr, give_number, &(int64_t){1}, &at_one) || at_one <= shift) {
        return true;
    }
    unsigned long long scale = (uint64_t)at_one - (uint64_t)shift;
    if (scale > 1) {
        fxl_out_format(&writer->text, "(%s - (%lld)) %% %llu == 0", size->path->text, (long long)shift,
                       scale);
        FXL_TRY(add_guard(writer));
    }
    fxl_out_format(&writer->text, "((%s - (%lld)) // %llu)", size->path->text, (long long)shift, scale);
    return set_solution(writer, size, fxl_out_intern(&writer->text, writer->model->strings));
}

static bool has_range(const fxl_program *program, fxl_name symbol) {
    for (uint32_t i = 0; i < program->ranges.count; i++) {
        if (program->ranges.items[i].formula->display == symbol) return true;
    }
    return false;
}

static bool guard_size(guard_writer *writer, const input_size *size) {
    const fxl_expr *solution = solution_of(writer, size->symbol), *expected;
    if (!solution) return solve(writer, size);
    /* PyTorch itself compares the sizes that are one symbol, if that has a range. */
    if (solution->name == size->path ||
        (size->expr == size->symbol && has_range(writer->program, size->symbol->name)))
        return true;
    FXL_TRY(expected =
                fxl_expr_substitute(fxl_model_expr_builder(writer->model), size->expr, solution_of, writer));
    fxl_out_format(&writer->text, "%s == (", size->path->text);
    fxl_expr_print(&writer->text, expected);
    fxl_out_char(&writer->text, ')');
    return add_guard(writer);
}

bool fxl_write_input_guards(fxl_task *task, fxl_model *model, fxl_program *program) {
    guard_writer writer = {
        .task = task, .model = model, .program = program, .text = fxl_out_to_memory(&task->scratch)};
    fxl_user_inputs inputs;
    FXL_TRY(fxl_user_inputs_of(task, model, program, &inputs));
    if (inputs.argument_names.count) {
        fxl_names *names;
        FXL_TRY(names = fxl_arena_copy(&model->arena, &inputs.argument_names, 1, sizeof *names));
        FXL_TRY(FXL_UNSHARE(&model->arena, names));
        program->module_calls.items[0].signature->forward_arg_names = names;
    }
    for (uint32_t i = 0; i < inputs.leaves.count; i++) {
        if (!tensor_of(&inputs.leaves.items[i])) continue;
        print_rank_guard(&writer.text, &inputs.leaves.items[i]);
        FXL_TRY(add_guard(&writer) && list_sizes(&writer, &inputs.leaves.items[i]));
    }
    for (uint32_t i = 0; i < writer.sizes.count; i++) {
        const input_size *size = &writer.sizes.items[i];
        if (size->expr == size->symbol && !solution_of(&writer, size->symbol))
            FXL_TRY(set_solution(&writer, size, size->path));
    }
    for (uint32_t i = 0; i < writer.sizes.count; i++) FXL_TRY(guard_size(&writer, &writer.sizes.items[i]));
    return true;
}

bool fxl_drop_rank_guards(fxl_task *task, fxl_model *model, fxl_program *program) {
    fxl_user_inputs inputs;
    fxl_map restating = {0};
    fxl_out text = fxl_out_to_memory(&task->scratch);
    if (!program->guards.count) return true;
    FXL_TRY(fxl_user_inputs_of(task, model, program, &inputs));
    for (uint32_t i = 0; i < inputs.leaves.count; i++) {
        if (!tensor_of(&inputs.leaves.items[i])) continue;
        print_rank_guard(&text, &inputs.leaves.items[i]);
        fxl_name guard = fxl_out_intern(&text, model->strings);
        FXL_TRY(guard && fxl_map_put(&task->scratch, &restating, guard->id, 0));
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < program->guards.count; i++) {
        fxl_name guard = program->guards.items[i];
        if (fxl_map_get(&restating, guard->id) == FXL_NONE) program->guards.items[kept++] = guard;
    }
    program->guards.count = kept;
    return true;
}

bool fxl_resolve_flat_args(fxl_task *task, fxl_model *model, fxl_program *program) {
    fxl_text marker = FXL_TEXT("L['flat_args']");
    fxl_out text = fxl_out_to_memory(&task->scratch);
    for (uint32_t i = 0; i < program->guards.count; i++) {
        fxl_text rest = fxl_name_text(program->guards.items[i]);
        for (size_t at; (at = fxl_text_find(rest, marker)) < rest.length;
             rest = fxl_text_from(rest, at + marker.length)) {
            fxl_out_text(&text, fxl_text_slice(rest, 0, at));
            fxl_out_chars(&text, "args"); /* The function that PyTorch makes of guards takes `*args`. */
        }
        fxl_out_text(&text, rest);
        FXL_TRY(program->guards.items[i] = fxl_out_intern(&text, model->strings));
    }
    return true;
}
