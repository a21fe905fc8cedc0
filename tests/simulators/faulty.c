/* A counter that commits the fault which its parameter names, on its third step. */
#include <math.h>

#include "rlfast.h"

enum { NONE, FAILS, BAD_STATUS, BAD_KEY, BAD_REWARD, NO_ACTION, BAD_FEATURE, HIDDEN, SPILL, MASK };

static int64_t calls;

static int reset(void* state, uint64_t random, rlfast_output* out, const void* parameters) {
  out->key = 0;
  out->features[0] = 0;
  return RLFAST_OK;
}

static int step(void* state, int64_t action, uint64_t random, rlfast_output* out,
                const void* parameters) {
  int64_t* count = state;
  out->key = ++*count % 2;
  out->features[0] = (double)out->key;
  if (*count != 3) return *count == 5 ? RLFAST_TRUNCATED : RLFAST_OK;
  const int64_t fault = *(const int64_t*)parameters;
  if (fault == BAD_KEY) out->key = -1;
  if (fault == BAD_REWARD) out->reward = NAN;
  if (fault == BAD_FEATURE) out->features[0] = INFINITY;
  if (fault == HIDDEN) out->reward = (double)++calls;
  if (fault == SPILL) count[1] = 0;
  return fault == FAILS ? RLFAST_FAILED : fault == BAD_STATUS ? 7 : RLFAST_OK;
}

static int legal(const void* state, uint8_t* allowed, const void* parameters) {
  const int64_t fault = *(const int64_t*)state == 3 ? *(const int64_t*)parameters : NONE;
  allowed[0] = fault != NO_ACTION && fault != MASK;
  allowed[1] = fault != NO_ACTION;
  return RLFAST_OK;
}

const rlfast_env keyed = {RLFAST_ABI_VERSION, 8, 8, 2, 2, 0, reset, step, legal};
const rlfast_env unrestricted = {RLFAST_ABI_VERSION, 8, 8, 2, 2, 0, reset, step, 0};
const rlfast_env featured = {RLFAST_ABI_VERSION, 8, 8, 2, 0, 1, reset, step, legal};
const rlfast_env newer = {RLFAST_ABI_VERSION + 1, 8, 8, 2, 2, 0, reset, step, legal};
const rlfast_env actionless = {RLFAST_ABI_VERSION, 8, 8, 0, 2, 0, reset, step, legal};
const rlfast_env stepless = {RLFAST_ABI_VERSION, 8, 8, 2, 2, 0, reset, 0, legal};
