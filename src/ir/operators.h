// Facts about PyTorch's built-in operators, from a table that tools/generate-operators.py writes.
// Nothing here allocates, and every pointer handed out is static.
//
// The facts err on the safe side: they include writes and aliases that PyTorch's schemas leave out.
// An operator that is not in the table must be assumed to do anything.
#ifndef FXL_IR_OPERATORS_H
#define FXL_IR_OPERATORS_H

#include <stddef.h>
#include <stdint.h>

// The type of an argument or return, or of its elements when it is a list.
typedef enum {
    FXL_PARAM_OTHER, // Any, Dict, Stream, Storage, nested lists, custom classes, type variables
    FXL_PARAM_TENSOR,
    FXL_PARAM_INT,
    FXL_PARAM_SYM_INT,
    FXL_PARAM_FLOAT,
    FXL_PARAM_BOOL,
    FXL_PARAM_SYM_BOOL,
    FXL_PARAM_COMPLEX,
    FXL_PARAM_SCALAR, // any number: the value decides between as_int, as_float, as_bool and as_complex
    FXL_PARAM_STRING,
    FXL_PARAM_SCALAR_TYPE,
    FXL_PARAM_LAYOUT,
    FXL_PARAM_MEMORY_FORMAT,
    FXL_PARAM_DEVICE,
    FXL_PARAM_GENERATOR,
} fxl_param_type;

// One argument or one return.
typedef struct {
    const char *name; // "" for a return
    // As Python prints it in a graph: None, True, -1, 1e-05, [1, 1], 'none', torch.contiguous_format.
    // nullptr when the argument is required.
    const char *default_text;
    fxl_param_type type;
    bool list;           // T[]
    bool optional;       // T? or T[]?: may be None as a whole
    bool optional_items; // T?[]
    bool keyword_only;
    bool written;          // the operator may write to it; of a return: it is an argument that was written
    bool only_in_training; // `written` holds only when the operator's training_argument is not false
    // Of an argument: a return may share its memory. Of a return: it may share an argument's.
    bool aliased;
} fxl_param;

typedef struct {
    const void *parameters; // private: read through the two functions below
    uint32_t argument_count;
    uint32_t return_count;
    // The index of the `train`, `training` or `use_input_stats` argument, or -1. When it is false, the
    // operator draws no random numbers and leaves its only_in_training arguments alone.
    int32_t training_argument;
    // The index of a `dropout_p` argument, or -1. When it is 0, the operator draws no random numbers.
    int32_t dropout_argument;
    bool random;      // may draw from a random generator
    bool assertion;   // exists to raise an error; later nodes may rely on what it checked
    bool side_effect; // any other effect beyond its arguments and returns: printing, collectives, profiling
    bool writes;      // some argument is `written`
    bool aliases;     // some argument is `aliased`
} fxl_operator;

// Looks up `torch.ops.aten.add.Tensor` or `aten.add.Tensor`. A name without an overload
// (`aten.relu`, which may resolve to any of them) is not found; the overload with no name is `default`.
bool fxl_operator_find(const char *target, size_t length, fxl_operator *out);

fxl_param fxl_operator_argument(const fxl_operator *op, uint32_t index); // index < argument_count
fxl_param fxl_operator_return(const fxl_operator *op, uint32_t index);   // index < return_count

// The index of the argument with this name, or -1.
int32_t fxl_operator_argument_index(const fxl_operator *op, const char *name, size_t length);

#endif
