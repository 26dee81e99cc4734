/* What arguments and values mean, as bytes that do not depend on names, spelling or the file's format. Equal
 * bytes are the same meaning: they are what gets hashed and compared. */
#ifndef FXL_PASS_ENCODING_H
#define FXL_PASS_ENCODING_H

#include "ir/program.h"

typedef struct fxl_encoder {
    fxl_out *out;
    const uint32_t *value_numbers; /* NULL leaves out which value is used. */
    const uint64_t *graph_numbers; /* NULL leaves out which subgraph is used. */
    bool without_symbols;          /* All symbolic sizes look alike. */
} fxl_encoder;

void fxl_encode_number(fxl_out *out, uint64_t number);
void fxl_encode_text(fxl_out *out, fxl_text text);
void fxl_encode_arg(const fxl_encoder *encoder, const fxl_arg *arg);

/* Its op, target and arguments, and the structure of its outputs. */
void fxl_encode_call(const fxl_encoder *encoder, const fxl_node *node);

/* Its tensor metadata or symbolic expression. Hints are left out, and so are storage offsets, which follow
 * from the operators and which releases before 2.9 wrote as zero. */
void fxl_encode_type(const fxl_encoder *encoder, const fxl_value *value);

/* The hash of what an output in memory holds, which it then forgets. */
uint64_t fxl_take_hash(fxl_out *out);

/* How PyTorch words the assertions that it adds. They quote names, which mean nothing. */
#define FXL_EXPRESSION_MESSAGE "Runtime assertion failed for expression "
#define FXL_RANGE_MESSAGE " is outside of inline constraint "

#endif
