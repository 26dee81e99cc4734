/* Every limit on input, in one place. docs/limits.md explains them to users. */
#ifndef FXL_BASE_LIMITS_H
#define FXL_BASE_LIMITS_H

#include <stdint.h>

/* Bytes of anything that is read whole: a program's JSON, a pickle, a text. Weights are streamed. */
constexpr uint32_t FXL_MAX_DOCUMENT_BYTES = 1536u << 20;

/* Deflate cannot pass 1032:1, and real graphs stay under 100:1. Anything is allowed up to the floor. */
constexpr uint32_t FXL_MAX_INFLATE_RATIO = 400u;
constexpr uint32_t FXL_INFLATE_RATIO_FLOOR = 16u << 20;

constexpr uint32_t FXL_MAX_ARCHIVE_ENTRIES = 4000000u;
constexpr uint32_t FXL_MAX_NODES = 5000000u;

/* Containers within containers: JSON, argument trees, brackets in Python text. */
constexpr uint32_t FXL_MAX_NESTING = 400u;

/* Dimensions of a tensor. Most of PyTorch's operators stop at 64. */
constexpr uint32_t FXL_MAX_RANK = 128u;

/* Subgraphs within subgraphs. */
constexpr uint32_t FXL_MAX_GRAPH_DEPTH = 48u;

/* Height of an expression's tree, in which each operator of `a + b + c` is a level. */
constexpr uint32_t FXL_MAX_EXPRESSION_DEPTH = 1000u;

/* What a pickle's shared objects may amount to, for each byte of it, when they are read once for each use. */
constexpr uint32_t FXL_MAX_PICKLE_EXPANSION = 200u;

/* Objects within objects, in what is copied from one pickle to another. Python's pickler stops earlier. */
constexpr uint32_t FXL_MAX_PICKLE_DEPTH = 1500u;

/* Ranks that edges run past, summed over the edges of one open group of a picture. */
constexpr uint32_t FXL_MAX_LANES = 4000000u;

#endif
