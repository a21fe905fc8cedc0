// Gauss-Seidel value iteration on a copy of a problem that is ordered outward from its goals.
#pragma once

#include "plan/problem.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {

class GaussSeidel {
 public:
  GaussSeidel(const Problem& problem, const Workers& workers);

  // Sets the values, and how boldly sweeps move them. A state's own loop is solved exactly. Its
  // successors that the sweep has yet to reach are expected to move `boldness` times as far as it
  // does, which is over-relaxation with a factor for each pair. At 1, a first sweep estimates the
  // values of a whole grid; up to 1/2 is stable on grids, and only 0 is sure to converge.
  void restart(Values v, double boldness, const Workers& workers);

  // Makes some sweeps and returns the last one's moves. Threads take a sweep each and follow one
  // another through the states, far enough apart to give the same bits as one thread. Values settle
  // outward, so most sweeps skip the first states, whose moves were `negligible`.
  Change sweep(int count, double negligible, const Workers& workers);

  [[nodiscard]] Table<double> values() const;

 private:
  [[nodiscard]] Range states_of(std::int64_t block) const;

  Table<std::int32_t> order_;
  Problem ordered_;
  Table<float> stretch_;
  Table<double> v_;
  // For each block of states, how many blocks the sweep before must finish before it is swept.
  Table<std::int64_t> awaited_;
  std::int64_t n_settled_ = 0;  // blocks
  std::int64_t n_sweeps_ = 0;
};

}  // namespace rlfast::plan
