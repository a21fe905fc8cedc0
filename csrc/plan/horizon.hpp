// Backward induction over a finite horizon.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

// The results, in the model's terms: with no column for the sink, and with actions for pairs.
struct Stages {
  std::int64_t horizon;
  double sign;                           // what the values are multiplied by
  double* v;                             // (horizon + 1, states)
  std::int64_t* policy;                  // (horizon, states), or null; -1 in a terminal state
  std::span<const std::int32_t> action;  // of each pair, if there is a policy
};

// Returns a bound on the error. If that passes `tol`, the work is redone in extended precision.
double induct(const Problem& problem, Values final, double tol, const Stages& stages,
              const Workers& workers);

}  // namespace rlfast::plan
