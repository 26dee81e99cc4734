/* The SHA-256 of the elements of weights, taken a few megabytes at a time. */
#ifndef FXL_REPORT_DIGESTS_H
#define FXL_REPORT_DIGESTS_H

#include "codec/sha256.h"
#include "ir/job.h"
#include "read/weights.h"

typedef struct fxl_digests {
    fxl_weights weights;
    bool is_indexed, is_reading;
    uint32_t next;
    fxl_text
        *of_weight; /* Hexadecimal; empty for a weight that was not asked for, or whose data is absent. */
    fxl_text *of_pickle; /* By storage, since one pickle may hold many weights. */
    fxl_tensor_reader reader;
    fxl_sha256 sha;
} fxl_digests;

/* Whether its data is part of the program rather than of its state. */
static inline bool fxl_weight_is_constant(const fxl_weight *weight) {
    return weight->role == FXL_SPEC_TENSOR_CONSTANT || weight->role == FXL_SPEC_CUSTOM_OBJ;
}

/* Call it on zeroed digests, and again until `*finished`. It covers the constants that the graph takes and,
 * with the option "weights", its parameters and buffers, whose data must then be there. */
bool fxl_digests_step(fxl_job *job, const fxl_model *model, const fxl_program *program, fxl_digests *digests,
                      bool *finished);

#endif
