// The Bellman optimality operator, (Tv)(s) = max over pairs of r + γ Σ p v(s′).
#pragma once

#include <algorithm>
#include <cmath>

#include "core/level.hpp"
#include "plan/problem.hpp"

namespace rlfast::plan {

// Over the states that are not terminal: the range of Tv − v, and the largest |v| or |Tv|.
struct Change {
  double low = kInfinity;
  double high = -kInfinity;
  double size = 0;

  void merge(const Change& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    size = std::max(size, other.size);
  }
};

// How far below `best` a value still ties with it: `tie`, or less where values are small.
inline double tie_margin(double best, double tie) { return std::min(tie, 1e-7 * std::abs(best)); }

// The position of the first of `count` values that ties with their maximum, `best`.
template <class Real>
[[gnu::always_inline]] inline std::int64_t first_tied(const Real* q, std::int64_t count, Real best,
                                                      double tie) {
  const Real enough = best - tie_margin(static_cast<double>(best), tie);
  std::int64_t first = 0;
  for (std::int64_t i = count; i-- > 0;) first = q[i] >= enough ? i : first;
  return first;
}

// Writes Tv, and each state's greedy pair unless `choice` is null.
template <Level>
Change backup(const Problem& problem, const double* v, double* out, std::int64_t* choice,
              double tie, const Workers& workers);

// Updates the states in index order: v(s) += max over pairs of stretch · (q − v(s)).
// Returns the range of the moves.
template <Level>
Change sweep_in_place(const Problem& problem, const float* stretch, double* v,
                      const Workers& workers);

// Writes q = r + γ Σ p v(s′) for every pair.
template <Level>
void pair_values(const Problem& problem, const double* v, double* q, const Workers& workers);

// row[i] += factor · other[i], the inner loop of Gaussian elimination.
template <Level>
void add_multiple(double* row, double factor, const double* other, std::int64_t count);

}  // namespace rlfast::plan
