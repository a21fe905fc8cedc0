// Proofs of accuracy that allow for rounding.
#pragma once

#include <cmath>

#include "plan/problem.hpp"
#include "plan/wide.hpp"

namespace rlfast::plan {

// A computed number, and a bound on its error.
template <class Real>
struct Rounded {
  Real value;
  double error;
};

// γ Σ p v(s′) − v(s). Summing differences keeps the error small when values are large and close.
inline Rounded<double> drift(const Problem& problem, std::int64_t state, std::int64_t pair,
                             const double* v) {
  const double own = v[state];
  double sum = 0;
  double size = 0;
  for (const auto k : problem.outcomes(pair)) {
    const double term = problem.probability[k] * (v[problem.next[k]] - own);
    sum += term;
    size += std::abs(term);
  }
  const double discounted = (1 - problem.gamma) * own;
  return {problem.gamma * sum - discounted, problem.rounding(pair) * (size + std::abs(discounted))};
}

// The same in extended precision.
Rounded<Wide> wide_drift(const Problem& problem, std::int64_t state, std::int64_t pair,
                         const double* v);

// The problem whose rewards are the advantages r + γ Σ p v(s′) − v(s), found in extended precision.
// Its values are the original's less v, so solving it refines v past the reach of plain rounding.
Problem shaped(const Problem& problem, Values v, const Workers& workers);

// Proves v − below · w ≤ v* ≤ v + above · w, for a w such as the expected time to the end. A factor
// is infinite if w proves nothing.
struct Bracket {
  double below = 0;
  double above = 0;
  Table<std::int64_t> choice;  // a policy under which w falls, and which therefore ends
};

// The upper bound is not checked in states where v ≥ `capped`. A state's choice is the first of its
// tied pairs with which the policy still earns v − max(below, slack) · w.
Bracket bracket(const Problem& problem, Values v, Values w, double capped, double slack,
                const Workers& workers);

}  // namespace rlfast::plan
