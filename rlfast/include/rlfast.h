/* The C interface through which compiled code runs inside rlfast's kernels.
 *
 * rlfast.get_include() names this file's folder. There is nothing to link against. The functions
 * that you write run without the GIL and on many threads at once, so they keep everything that
 * changes in the memory that they are given. Each returns zero if it fails, which rlfast raises
 * as a Python exception.
 */
#ifndef RLFAST_H
#define RLFAST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised whenever a layout or a signature below changes. */
#define RLFAST_ABI_VERSION 1

/* The names of the PyCapsules that carry an rlfast_env* and an rlfast_function to Python. */
#define RLFAST_ENV_CAPSULE "rlfast_env"
#define RLFAST_FUNCTION_CAPSULE "rlfast_function_1"

#define RLFAST_MAX_FEATURES 256
#define RLFAST_MAX_ACTIONS 65536
#define RLFAST_MAX_STATE_SIZE 1048576

enum {
  RLFAST_FAILED = 0,
  RLFAST_OK = 1,
  RLFAST_TERMINATED = 2, /* from step: the episode is over and nothing follows */
  RLFAST_TRUNCATED = 3   /* from step: the episode is cut off, so its value is bootstrapped */
};

/* What the agent sees. The observation is `features` if the environment has any, else `key`. */
typedef struct rlfast_output {
  double reward; /* 0 unless step sets it */
  uint64_t key;  /* not read after RLFAST_TERMINATED */
  double features[RLFAST_MAX_FEATURES];
} rlfast_output;

/* An environment's state is a plain block of bytes, aligned to 8, that rlfast owns: it may copy
 * the block, save it, and step from the copy, so the block holds no pointer to what changes.
 *
 * `random` is 64 fresh random bits; the functions further down draw any number more from them.
 * `parameters` is the read-only block that was given to CompiledEnv.
 */

/* Begins an episode in a zeroed state, and returns RLFAST_OK. */
typedef int (*rlfast_reset)(void* state, uint64_t random, rlfast_output* out,
                            const void* parameters);

/* Takes a legal action, and returns RLFAST_OK, RLFAST_TERMINATED or RLFAST_TRUNCATED. */
typedef int (*rlfast_step)(void* state, int64_t action, uint64_t random, rlfast_output* out,
                           const void* parameters);

/* Sets allowed[action], which starts at 0, to 1 for at least one action, and returns RLFAST_OK. */
typedef int (*rlfast_legal)(const void* state, uint8_t* allowed, const void* parameters);

typedef struct rlfast_env {
  int64_t version; /* RLFAST_ABI_VERSION */
  int64_t state_size;
  int64_t parameters_size;
  int64_t n_actions;
  int64_t n_states;   /* if positive, every key is below it; if 0, a key is any 64 bits */
  int64_t n_features; /* if positive, observations are real vectors and n_states is 0 */
  rlfast_reset reset;
  rlfast_step step;
  rlfast_legal legal; /* NULL if every action is always legal */
} rlfast_env;

/* A function of a composition library. Arrays go column by column: feature j of row i is
 * input[j * rows + i]. `width` counts the input's features. The output has as many if it is a
 * vector, and one if it is a scalar. It returns RLFAST_OK. */
typedef int (*rlfast_function)(const double* input, double* output, int64_t rows, int64_t width);

/* The next 64 random bits that `random` gives, by SplitMix64. */
static inline uint64_t rlfast_bits(uint64_t* random) {
  uint64_t x = *random += UINT64_C(0x9E3779B97F4A7C15);
  x = (x ^ (x >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ (x >> 27)) * UINT64_C(0x94D049BB133111EB);
  return x ^ (x >> 31);
}

/* Uniform in [0, 1). */
static inline double rlfast_uniform(uint64_t* random) {
  return (double)(int64_t)(rlfast_bits(random) >> 11) / 9007199254740992.0;
}

/* Uniform in [0, n). */
static inline uint32_t rlfast_below(uint64_t* random, uint32_t n) {
  return (uint32_t)(((rlfast_bits(random) >> 32) * n) >> 32);
}

#ifdef __cplusplus
}
#endif

#endif
