/* Files that people take for graphs. */
#include "read/reader.h"

#define EXPORT_IT "; export the model with torch.export.export and save it with torch.export.save"

static const struct {
    const char *start;
    const char *description;
} magics[] = {
    {"version https://git-lfs", "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"},
    {"/annex/objects/", "a git-annex pointer, not the file that it stands for"},
    {"<!DOCTYPE html", "a web page, not a graph; download the raw file"},
    {"<!doctype html", "a web page, not a graph; download the raw file"},
    {"<html", "a web page, not a graph; download the raw file"},
    {"GGUF", "a GGUF model, which holds weights and no PyTorch graph"},
    {"\x89HDF", "an HDF5 file, not a PyTorch graph"},
    {"\x93NUMPY", "a NumPy array, not a graph"},
    {"\x89PNG", "a PNG image, not a graph"},
    {"%PDF", "a PDF document, not a graph"},
    {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46",
     "a PyTorch checkpoint in the old format, which holds weights and no graph" EXPORT_IT},
    {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
};

static const struct {
    const char *ending;
    const char *description;
} archive_entries[] = {
    {"/constants.pkl", "a TorchScript archive, which fxlens does not read" EXPORT_IT},
    {".pt2", "a zip that holds a .pt2; unpack it first"},
    {"/data.pkl", "a PyTorch checkpoint from torch.save, which holds weights and no graph" EXPORT_IT},
    {".npy", "a NumPy archive, not a graph"},
};

static const char *describe_archive(const fxl_zip *zip) {
    for (size_t i = 0; i < FXL_COUNT_OF(archive_entries); i++) {
        for (uint32_t entry = 0; entry < zip->entries.count; entry++) {
            if (fxl_text_ends_with(zip->entries.items[entry].name, archive_entries[i].ending)) {
                return archive_entries[i].description;
            }
        }
    }
    return "a zip archive with no exported program in it";
}

/* A protobuf that starts with a small ir_version, and goes on with one of the model's other fields. */
static bool looks_like_onnx(fxl_text head) {
    return head.length > 3 && head.data[0] == 0x08 && head.data[1] > 0 && head.data[1] < 32 && head.data[2] &&
           strchr("\x12\x1a\x22\x28\x32\x3a\x42", head.data[2]);
}

const char *fxl_describe_foreign(const fxl_probe *probe) {
    fxl_text head = probe->head;
    if (probe->archive) return describe_archive(probe->archive);
    if (head.length == 0) return "the file is empty";
    for (size_t i = 0; i < FXL_COUNT_OF(magics); i++) {
        if (fxl_text_starts_with(head, magics[i].start)) return magics[i].description;
    }
    if (looks_like_onnx(head)) return "an ONNX model; fxlens reads PyTorch graphs only";
    if (head.length > 9 && memcmp(head.data + 4, "\0\0\0\0{", 5) == 0) {
        return "a safetensors file, which holds weights and no graph";
    }
    if (head.length > 8 && memcmp(head.data + 4, "ET", 2) == 0 && fxl_is_digit(head.data[6])) {
        return "an ExecuTorch program; open the .pt2 that it was lowered from";
    }
    if (head.data[0] == '{') return "JSON, but not an exported program: it has no \"graph_module\"";
    return nullptr;
}
