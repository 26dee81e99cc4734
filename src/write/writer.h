/* What a writer is. Each defines its own row of the table in write/writers.c. */
#ifndef FXL_WRITE_WRITER_H
#define FXL_WRITE_WRITER_H

#include "ir/job.h"

typedef struct fxl_writer {
    const char *name;       /* What --to takes. */
    const char *extensions; /* Separated by spaces, without dots; the usual one first. */
    const char *media_type;
    const char *description;
    const char *options; /* The names that it takes besides those of every export, separated by spaces. */
    bool (*first_step)(fxl_job *job);
} fxl_writer;

extern const fxl_writer fxl_json_format;
extern const fxl_writer fxl_pt2_format;
extern const fxl_writer fxl_svg_format;
extern const fxl_writer fxl_dot_format;
extern const fxl_writer fxl_mermaid_format;
extern const fxl_writer fxl_node_link_format;
extern const fxl_writer fxl_graphml_format;
extern const fxl_writer fxl_py_format;
extern const fxl_writer fxl_safetensors_format;
extern const fxl_writer fxl_npz_format;
extern const fxl_writer fxl_csv_format;
extern const fxl_writer fxl_md_format;
extern const fxl_writer fxl_graph_pickle_format;
extern const fxl_writer fxl_gpickle_format;
extern const fxl_writer fxl_entangle_text_format;

extern const fxl_writer *const fxl_writers[];
extern const size_t fxl_writer_count;

#endif
