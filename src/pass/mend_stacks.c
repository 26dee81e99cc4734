/* PyTorch joins the stacks in node metadata with `;` and `,`, escapes neither, and then fails to load a
 * program with a module whose name holds one. */
#include "ir/modules.h"
#include "pass/upgrade.h"

enum { FIRST_TO_NEST_BRACKETS = 7 };

typedef struct mender {
    fxl_task *task;
    fxl_model *model;
    const char *openers, *closers; /* Commas between these do not split. */
    fxl_out text;
    fxl_map seen; /* From a stack to its place in `replacements`. */
    fxl_names replacements;
    fxl_module_frames frames;
    fxl_text_map reported;
} mender;

static bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

/* Whether PyTorch splits each item of the stack into that many fields. */
static bool splits_into(const mender *mend, fxl_text stack, int fields, bool nests) {
    int depth = 0, found = 1;
    for (size_t i = 0; i < stack.length; i++) {
        char c = stack.data[i];
        if (nests) depth += is_one_of(c, mend->openers) - is_one_of(c, mend->closers);
        found += c == ',' && depth == 0;
        if (c != ';') continue;
        FXL_TRY(found == fields);
        depth = 0;
        found = 1;
    }
    return found == fields;
}

static void put_replacing(mender *mend, fxl_text field, const char *replaced) {
    for (size_t i = 0; i < field.length; i++)
        fxl_out_char(&mend->text, is_one_of(field.data[i], replaced) ? '_' : field.data[i]);
}

/* Says whether the field had to change. */
static bool put_field(mender *mend, fxl_text field) {
    int depth = 0;
    for (size_t i = 0; i < field.length; i++)
        depth += is_one_of(field.data[i], mend->openers) - is_one_of(field.data[i], mend->closers);
    bool is_sound = depth == 0 && !fxl_text_contains(field, ";") && splits_into(mend, field, 1, true);
    put_replacing(mend, field, is_sound ? "" : depth ? ",;()[]" : ",;");
    return !is_sound;
}

static bool report(mender *mend, fxl_text path, size_t start) {
    fxl_text_slot *slot;
    FXL_TRY(slot = fxl_text_map_at(&mend->task->scratch, &mend->reported, path));
    if (slot->value) return true;
    slot->value = path.data;
    fxl_text mended = fxl_text_from(fxl_out_contents(&mend->text), start);
    fxl_notice(mend->task, "PyTorch cannot parse the module path '%.*s' back; wrote it as '%.*s'",
               FXL_QUOTE(path), FXL_QUOTE(mended));
    return true;
}

static bool mend_module_stack(mender *mend, fxl_text stack) {
    mend->frames.count = 0;
    FXL_TRY(fxl_module_stack_parse(&mend->task->scratch, stack, &mend->frames));
    for (uint32_t i = 0; i < mend->frames.count; i++) {
        const fxl_module_frame *frame = &mend->frames.items[i];
        if (i) fxl_out_char(&mend->text, ';');
        put_field(mend, frame->key);
        fxl_out_char(&mend->text, ',');
        size_t start = mend->text.length;
        if (put_field(mend, frame->path)) FXL_TRY(report(mend, frame->path, start));
        fxl_out_char(&mend->text, ',');
        put_field(mend, frame->class_name);
    }
    return true;
}

/* Items are `name,target`, and it is the name that comes from a module. */
static void mend_source_stack(mender *mend, fxl_text stack) {
    size_t start = 0, comma = 0;
    for (size_t i = 0; i <= stack.length; i++) {
        if (i < stack.length && stack.data[i] == ',') comma = i;
        if ((i < stack.length && stack.data[i] != ';') || comma <= start) continue;
        if (start) fxl_out_char(&mend->text, ';');
        put_replacing(mend, fxl_text_slice(stack, start, comma), ",;");
        fxl_out_text(&mend->text, fxl_text_slice(stack, comma, i));
        start = i + 1;
    }
}

static bool mend_entry(mender *mend, fxl_node *node, uint32_t index) {
    fxl_entry entry = node->metadata.items[index];
    fxl_text stack = fxl_name_text(entry.text);
    bool of_modules = fxl_name_is(entry.key, "nn_module_stack");
    uint32_t *place;
    if (!stack.length || (!of_modules && !fxl_name_is(entry.key, "source_fn_stack"))) return true;
    FXL_TRY(place = fxl_map_at(&mend->task->scratch, &mend->seen, (uint64_t)entry.text->id * 2 + of_modules));
    if (*place == FXL_NONE) {
        fxl_name mended = entry.text;
        if (!splits_into(mend, stack, of_modules ? 3 : 2, of_modules)) {
            if (of_modules) FXL_TRY(mend_module_stack(mend, stack));
            if (!of_modules) mend_source_stack(mend, stack);
            FXL_TRY(mended = fxl_out_intern(&mend->text, mend->model->strings));
        }
        *place = mend->replacements.count;
        FXL_TRY(FXL_PUSH(&mend->task->scratch, &mend->replacements, mended));
    }
    if (mend->replacements.items[*place] == entry.text) return true;
    FXL_TRY(FXL_UNSHARE(&mend->model->arena, &node->metadata));
    node->metadata.items[index].text = mend->replacements.items[*place];
    return true;
}

bool fxl_mend_stacks(fxl_task *task, fxl_model *model, fxl_program *program, int release) {
    mender mend = {.task = task,
                   .model = model,
                   .openers = release >= FIRST_TO_NEST_BRACKETS ? "([" : "(",
                   .closers = release >= FIRST_TO_NEST_BRACKETS ? ")]" : ")",
                   .text = fxl_out_to_memory(&task->scratch)};
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        const fxl_nodes *nodes = &program->graphs.items[g].nodes;
        for (fxl_node *node = nodes->items; node < nodes->items + nodes->count; node++) {
            for (uint32_t i = 0; i < node->metadata.count; i++) FXL_TRY(mend_entry(&mend, node, i));
        }
    }
    return true;
}
