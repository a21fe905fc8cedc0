/* A gambler with 5 coins stakes 1 to 5 of them on a biased toss, to reach 10 before 0. */
#include "rlfast.h"

enum { GOAL = 10 };

static int reset(void* state, uint64_t random, rlfast_output* out, const void* parameters) {
  out->key = *(int64_t*)state = GOAL / 2;
  return RLFAST_OK;
}

static int step(void* state, int64_t action, uint64_t random, rlfast_output* out,
                const void* parameters) {
  int64_t* coins = state;
  const double heads = *(const double*)parameters;
  *coins += rlfast_uniform(&random) < heads ? action + 1 : -(action + 1);
  out->key = *coins;
  out->reward = *coins == GOAL;
  return *coins == 0 || *coins == GOAL ? RLFAST_TERMINATED : RLFAST_OK;
}

static int legal(const void* state, uint8_t* allowed, const void* parameters) {
  const int64_t coins = *(const int64_t*)state;
  for (int stake = 1; stake <= coins && coins + stake <= GOAL; ++stake) allowed[stake - 1] = 1;
  return RLFAST_OK;
}

const rlfast_env gambler = {.version = RLFAST_ABI_VERSION,
                            .state_size = sizeof(int64_t),
                            .parameters_size = sizeof(double),
                            .n_actions = GOAL / 2,
                            .n_states = GOAL + 1,
                            .reset = reset,
                            .step = step,
                            .legal = legal};
