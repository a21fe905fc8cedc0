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
  void add(double before, double after) {
    merge({after - before, after - before, std::max(std::abs(before), std::abs(after))});
  }
  [[nodiscard]] double largest() const { return std::max({-low, high, 0.0}); }
};

// How far below `best` a value still ties with it: `tie`, or less where values are small.
inline double tie_margin(double best, double tie) { return std::min(tie, 1e-7 * std::abs(best)); }

// The position of the first of `count` values that ties with their maximum, `best`.
[[gnu::always_inline]] inline std::int64_t first_tied(const double* q, std::int64_t count,
                                                      double best, double tie) {
  const double enough = best - tie_margin(best, tie);
  std::int64_t first = 0;
  for (std::int64_t i = count; i-- > 0;) first = q[i] >= enough ? i : first;
  return first;
}

// Writes Tv, and each state's greedy pair unless `choice` is null.
template <Level>
Change backup(const Problem& problem, const double* v, double* out, std::int64_t* choice,
              double tie, const Workers& workers);

// The range of after − before, and the size of both.
template <Level>
Change change_between(const double* before, const double* after, std::int64_t count);

// Each writes the values of some states' chosen pairs: from a chain of them, or where they lie.
template <Level>
Change follow_chain(const Problem& chain, const double* v, double* out, Range states);
template <Level>
Change follow_choice(const Problem& problem, const std::int64_t* choice, const double* v,
                     double* out, Range states);

// A backup that reads only the pairs that might match their state's chosen one.
struct Review {
  const double* v;
  double rise;
  double tie;
  double* out;  // comes with the chosen pairs' values
  std::int64_t* choice;
  double* ceiling;  // a pair's value is at most this plus `rise`; −∞ for a chosen pair
  double* rival;    // at least the highest ceiling in each state
};

struct Reviewed {
  Change change;
  std::vector<std::int64_t> changed;  // the states with a new choice
  std::int64_t n_doubtful = 0;        // pairs
};

template <Level>
Reviewed review_choice(const Problem& problem, const Review& review, Range states);

// Updates some states in index order: v(s) += max over pairs of stretch · (q − v(s)).
template <Level>
Change sweep_in_place(const Problem& problem, const float* stretch, double* v, Range states);

// Writes q = r + γ Σ p v(s′) for every pair.
template <Level>
void pair_values(const Problem& problem, const double* v, double* q, const Workers& workers);

}  // namespace rlfast::plan
