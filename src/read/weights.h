/* The weights of a program: an index that reads no data, and a reader of one tensor's elements.
 *
 * Any call here may fail with FXL_PENDING, and can then be repeated. */
#ifndef FXL_READ_WEIGHTS_H
#define FXL_READ_WEIGHTS_H

#include "codec/zip.h"
#include "ir/model.h"

/* Bytes that tensors view. Tensors with the same storage are tied, or are parts of one buffer. */
typedef struct fxl_storage {
    uint32_t index; /* Dense within one fxl_weights. */
    uint64_t size;
    const fxl_zip *archive;
    const fxl_zip_entry *entry; /* NULL when the bytes are `bytes`, which have no checksum. */
    fxl_input bytes;
    bool verified;                 /* It has been read once, and matched its checksum. */
    struct fxl_assembly *assembly; /* For one that a writer puts together, and that cannot be read. */
} fxl_storage;

/* For an entry that is not a tensor's data, so that it can be read in the same way. NULL without memory. */
fxl_storage *fxl_storage_of_entry(fxl_task *task, const fxl_zip *archive, const fxl_zip_entry *entry);

typedef enum fxl_weight_data : uint8_t {
    FXL_DATA_WHOLE,     /* Also any tensor without elements. */
    FXL_DATA_ABSENT,    /* Stripped, meta or fake; or the file is a graph alone. */
    FXL_DATA_TRUNCATED, /* The tensor reaches past the end of its storage. */
    FXL_DATA_OPAQUE     /* A pickle that only PyTorch can interpret: a tensor subclass, a custom object. */
} fxl_weight_data;

/* `whole`, `absent`, `truncated` or `opaque`. */
const char *fxl_weight_data_name(fxl_weight_data data);

typedef struct fxl_weight {
    fxl_name name;
    fxl_spec_kind role; /* From FXL_SPEC_PARAMETER to FXL_SPEC_CUSTOM_OBJ. */
    fxl_weight_data data;
    bool among_constants; /* Rather than in the state dict. */
    bool listed;          /* False for an input of the graph that the file has no entry for. */
    bool is_pickle;       /* Its storage is a pickle of it alone. */
    uint32_t spec; /* In the program's input specs. FXL_NONE for a weight that the graph does not take. */
    /* As the payload describes it, or else as the graph does; NULL when neither does. Every number in it is
     * concrete when the data is whole. */
    const fxl_tensor_meta *tensor;
    /* NULL when unknown. Absent weights have one only in an archive that fxlens stripped. An opaque weight's
     * is its pickle, which may hold other weights too. */
    fxl_storage *storage;
    /* An opaque weight within its pickle, once that has been decoded. */
    struct fxl_torch_save *saved;
    const struct fxl_pickle_object *object;
} fxl_weight;

/* One torch.save of a whole state dict or of all constants, as releases up to 2.8 wrote them. */
typedef struct fxl_pickled_weights {
    fxl_storage *file; /* NULL when there is none. */
    bool has_opaque;
} fxl_pickled_weights;

typedef struct fxl_weights {
    FXL_VEC(fxl_weight) list; /* The state dict and the constants in the file's order, then the unlisted. */
    FXL_VEC(fxl_storage *) storages;
    fxl_text_map payloads;          /* By name, the archive's entries that the configs list. */
    fxl_map by_name;                /* From a name's id to an index in the list. */
    fxl_pickled_weights pickled[2]; /* By `among_constants`. */
} fxl_weights;

/* Reads the payloads' descriptions into the task's scratch memory. */
bool fxl_weights_index(fxl_task *task, const fxl_model *model, const fxl_program *program,
                       fxl_weights *weights);

/* Ends the name of an empty payload whose sharing is a real tie. PyTorch gives one empty payload to all of
 * its meta and fake tensors, tied or not. */
#define FXL_STRIPPED_SUFFIX "_stripped"

/* Gives `storage` the next index. */
bool fxl_weights_add_storage(fxl_task *task, fxl_weights *weights, fxl_storage *storage);

/* NULL when there is none of that name. */
fxl_weight *fxl_weights_find(const fxl_weights *weights, fxl_name name);

/* How the graph describes the input at `spec`; NULL for FXL_NONE, and for what is no tensor. */
const fxl_tensor_meta *fxl_spec_tensor(const fxl_program *program, uint32_t spec);

/* Fails, naming the weight and the reason, unless its data is whole. */
bool fxl_weight_require_data(fxl_task *task, const fxl_weight *weight);

/* The bytes of a tensor's elements, and of its storage up to its last element. False when a number is not
 * concrete or is negative, the dtype is unknown, or the result overflows. */
bool fxl_tensor_bytes(const fxl_tensor_meta *tensor, uint64_t *bytes);
bool fxl_tensor_extent(const fxl_tensor_meta *tensor, uint64_t *bytes);

/* A tensor with these numbers, in `arena`. Without `strides` it is contiguous. NULL when memory runs out. */
fxl_tensor_meta *fxl_tensor_make(fxl_arena *arena, int32_t dtype, uint32_t rank, const int64_t *sizes,
                                 const int64_t *strides);

/* Reads tensors one after another with the same buffers. Zero is a reader with nothing to read. */
typedef struct fxl_tensor_reader {
    uint64_t remaining; /* Bytes still to come. */
    struct fxl_tensor_cursor *cursor;
} fxl_tensor_reader;

/* Each turns the reader to something new, and reads nothing yet. The first requires whole data. */
bool fxl_read_weight(fxl_task *task, fxl_tensor_reader *reader, const fxl_weight *weight);
bool fxl_read_storage(fxl_task *task, fxl_tensor_reader *reader, fxl_storage *storage);

/* The next whole elements in row-major order, little-endian, valid until the next call; call it while
 * `remaining` is not zero. It does a bounded amount of reading, so it may give nothing: let the job's step
 * end now and then. The storage's checksum is verified before the last bytes are given. */
bool fxl_tensor_reader_next(fxl_task *task, fxl_tensor_reader *reader, fxl_text *elements);

#endif
