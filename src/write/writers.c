#include "write/writer.h"

const fxl_writer *const fxl_writers[] = {
    &fxl_pt2_format,          &fxl_json_format,      &fxl_svg_format,           &fxl_dot_format,
    &fxl_mermaid_format,      &fxl_node_link_format, &fxl_graphml_format,       &fxl_py_format,
    &fxl_csv_format,          &fxl_md_format,        &fxl_safetensors_format,   &fxl_npz_format,
    &fxl_graph_pickle_format, &fxl_gpickle_format,   &fxl_entangle_text_format,
};

const size_t fxl_writer_count = FXL_COUNT_OF(fxl_writers);
