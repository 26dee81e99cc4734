#include "ir/entangle.h"

static bool add_entry(fxl_model *model, fxl_program *program, const char *key, fxl_out *text) {
    fxl_entry entry = {fxl_intern(model->strings, fxl_text_of(key)), fxl_out_intern(text, model->strings)};
    return entry.key && entry.text && FXL_PUSH(&model->arena, &program->metadata, entry);
}

bool fxl_entangle_set_label(fxl_model *model, fxl_program *program, fxl_entangle_label label) {
    fxl_out out = fxl_out_to_memory(&model->arena);
    fxl_out_int(&out, label.rank);
    FXL_TRY(add_entry(model, program, "rank", &out));
    fxl_out_text(&out, label.direction);
    FXL_TRY(add_entry(model, program, "direction", &out));
    fxl_out_int(&out, label.gid);
    FXL_TRY(add_entry(model, program, "gid", &out));
    fxl_out_text(&out, label.direction);
    fxl_out_format(&out, ".g%lld.r%lld", (long long)label.gid, (long long)label.rank);
    program->name = fxl_out_intern(&out, model->strings);
    return program->name;
}

static int64_t number_or_zero(const fxl_program *program, const char *key) {
    int64_t number;
    return fxl_text_to_int(fxl_name_text(fxl_metadata_get(&program->metadata, key)), &number) ? number : 0;
}

fxl_entangle_label fxl_entangle_label_of(const fxl_program *program) {
    fxl_name direction = fxl_metadata_get(&program->metadata, "direction");
    return (fxl_entangle_label){number_or_zero(program, "rank"), number_or_zero(program, "gid"),
                                direction ? fxl_name_text(direction) : FXL_TEXT("fw")};
}

fxl_arg fxl_entangle_string_arg(fxl_name string, fxl_name first_of) {
    fxl_text text = fxl_name_text(string);
    if (fxl_text_is(text, "Ellipsis")) return (fxl_arg){.kind = FXL_ARG_ELLIPSIS};
    if (fxl_text_is(text, "<class 'slice'>")) return (fxl_arg){.kind = FXL_ARG_OPAQUE, .text = string};
    int32_t layout = fxl_text_starts_with(text, "torch.") ? fxl_layout_find(fxl_text_from(text, 6)) : 0;
    if (layout) return (fxl_arg){.kind = FXL_ARG_LAYOUT, .integer = layout};
    bool names_operator = fxl_text_starts_with(fxl_name_text(first_of), "auto_functionalized");
    return (fxl_arg){.kind = names_operator ? FXL_ARG_OPERATOR : FXL_ARG_STRING, .text = string};
}
