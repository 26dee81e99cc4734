/* The Python globals that the pickles in a model's file would import when PyTorch loads it. */
#ifndef FXL_READ_PICKLE_GLOBALS_H
#define FXL_READ_PICKLE_GLOBALS_H

#include "ir/model.h"

/* The texts are the file's bytes: they need not be UTF-8 or printable. */
typedef struct fxl_pickle_global {
    /* `model/data/sample_inputs/model.pt`: the archive's entry, or empty when the file is the pickle. */
    fxl_text entry;
    /* `torch._utils._rebuild_tensor_v2`, or words in angle brackets for a name that cannot be known. */
    fxl_text name;
    bool ordinary; /* torch.load allows it with weights_only=True. */
} fxl_pickle_global;

/* A pickle that could not be followed to its end, and so may import more. */
typedef struct fxl_pickle_gap {
    fxl_text entry;
    fxl_text cause;
} fxl_pickle_gap;

typedef struct fxl_pickle_globals {
    FXL_VEC(fxl_pickle_global) list; /* In the file's order; a name stands once for each entry that has it. */
    FXL_VEC(fxl_pickle_gap) gaps;
    uint32_t pickle_count; /* Entries that were scanned, or 1 for the file itself. */
} fxl_pickle_globals;

/* Fills `found`, in the task's scratch memory. It reads no raw weights. Damage becomes a gap, so it fails
 * only when memory or the source does, or with FXL_PENDING, after which it can be repeated. */
bool fxl_list_pickle_globals(fxl_task *task, const fxl_model *model, fxl_pickle_globals *found);

#endif
