// Gauss-Seidel value iteration on a copy of a problem that is ordered outward from its goals.
#pragma once

#include "plan/problem.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {

class GaussSeidel {
 public:
  GaussSeidel(const Problem& problem, const Workers& workers);

  // Sets the values, and how boldly sweeps move them. A state's own loop is solved exactly. Its
  // successors that the sweep has yet to reach are expected to move as it does, up to `boldness`
  // times the probability of those already swept: over-relaxation, with a factor for each pair.
  // That carries a correction across a long model in one sweep. Only 0 is sure to converge.
  void restart(Values v, double boldness, const Workers& workers);

  Change sweep(const Workers& workers);

  [[nodiscard]] Table<double> values() const;

 private:
  Table<std::int32_t> order_;
  Problem ordered_;
  Table<float> stretch_;
  Table<double> v_;
};

}  // namespace rlfast::plan
