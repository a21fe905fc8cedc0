// Backward induction over a finite horizon.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

// `v` has a row per step and a last one, which is given. `choice` has a row per step, or is null.
// Returns a bound on the error. If that passes `tol`, the work is redone in extended precision.
double induct(const Problem& problem, std::int64_t horizon, double* v, std::int64_t* choice,
              double tol, const Workers& workers);

}  // namespace rlfast::plan
