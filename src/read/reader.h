/* What a reader is. The table in read/readers.c asks each in turn whether it knows a file's contents. */
#ifndef FXL_READ_READER_H
#define FXL_READ_READER_H

#include "codec/zip.h"
#include "ir/model.h"

typedef struct fxl_probe {
    fxl_input input;        /* The file, or its contents in scratch memory if it was gzipped. */
    fxl_text head;          /* Its first bytes, up to 64 KiB, with a NUL at or after their end. */
    const fxl_zip *archive; /* Its directory, if it is a zip. */
    fxl_text contents;      /* All of it, if that has been read. */
} fxl_probe;

/* All of the file, with a NUL after it, in scratch memory. */
bool fxl_probe_contents(fxl_task *task, const fxl_probe *probe, fxl_text *contents);

typedef struct fxl_reader {
    const char *name;
    const char *description;
    bool (*recognizes)(const fxl_probe *probe);
    /* Adds the programs, which the caller links. It may change the model's format and description. Failing
     * with FXL_UNRECOGNIZED, before any program is added, passes the file on to the next reader. */
    bool (*read)(fxl_task *task, const fxl_probe *probe, fxl_model *model);
} fxl_reader;

extern const fxl_reader fxl_pt2_reader;
extern const fxl_reader fxl_export_json_reader;
extern const fxl_reader fxl_saved_module_reader;
extern const fxl_reader fxl_pickle_reader;
extern const fxl_reader fxl_entangle_text_reader;
extern const fxl_reader fxl_fx_text_reader;

/* What a file that no reader knows is, as the start of a message; NULL when there is no telling. */
const char *fxl_describe_foreign(const fxl_probe *probe);

/* Fills an empty model from its input. */
bool fxl_read_model(fxl_task *task, fxl_model *model);

#endif
