/* The programs of one file, and the way back to the bytes that were not read. */
#ifndef FXL_IR_MODEL_H
#define FXL_IR_MODEL_H

#include "base/input.h"
#include "ir/program.h"

typedef enum fxl_archive_layout {
    FXL_ARCHIVE_NONE,    /* No .pt2. */
    FXL_ARCHIVE_FLAT,    /* Up to 2.7: one program, no root folder. */
    FXL_ARCHIVE_PICKLED, /* 2.8: a root folder, with pickled weights. */
    FXL_ARCHIVE_RAW      /* From 2.9: raw weights with a config. */
} fxl_archive_layout;

struct fxl_model {
    /* A derived model has its own arena, and keeps its parent alive to share what is immutable. */
    fxl_arena arena;
    struct fxl_model *parent;
    uint32_t references;
    fxl_strings *strings; /* One pool for a model and all that derive from it. Always valid UTF-8. */

    const char *format;      /* The reader's name. */
    const char *description; /* For people: "torch.export archive". */
    FXL_VEC(fxl_program) programs;

    fxl_source source;             /* Closed with the last model. */
    fxl_input input;               /* All of the source. */
    const struct fxl_zip *archive; /* NULL when the file is no zip. */
    fxl_text archive_root;         /* What the names of the package's entries start with: "", or "model/". */
    fxl_archive_layout layout;
};

/* Each returns NULL when memory runs out. The caller calls fxl_model_free. */
fxl_model *fxl_model_new(void);

/* A copy whose programs may be changed. */
fxl_model *fxl_model_derive(const fxl_model *parent);

/* Keeps a model alive until one more fxl_model_free. */
fxl_model *fxl_model_retain(const fxl_model *model);

/* The program that the option "program" names, or else the first. NULL after failing. */
fxl_program *fxl_model_chosen_program(fxl_task *task, const fxl_model *model);

/* For a format that holds one program: says so, if the file has more and none was chosen. */
void fxl_notice_first_program(fxl_task *task, const fxl_model *model);

static inline fxl_expr_builder fxl_model_expr_builder(fxl_model *model) {
    return (fxl_expr_builder){&model->arena, model->strings};
}

#endif
