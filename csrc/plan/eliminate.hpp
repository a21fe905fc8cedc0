// Exact evaluation of a chain by Gaussian elimination, one strongly connected component at a time.
#pragma once

#include <optional>

#include "plan/problem.hpp"

namespace rlfast::plan {

struct Evaluated {
  Table<double> v;
  Table<double> steps;  // the expected, discounted number until the end
  double cost = 0;      // of the arithmetic, in the units of `budget`
};

// Gives up, before any arithmetic, if that would take longer than sweeping `budget` outcomes, or
// far more memory than the chain. An undiscounted chain must end from every state.
std::optional<Evaluated> eliminate(const Problem& chain, double budget, const Workers& workers);

}  // namespace rlfast::plan
