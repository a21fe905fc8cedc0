// Whether a learner has diverged.
#pragma once

#include <cstdint>
#include <span>

#include "learn/settings.hpp"

namespace rlfast {

enum class Health {
  sound,
  runaway,    // finite, but far past what the rewards allow; smaller steps may yet bring it back
  overflowed  // infinite or NaN, which no update can mend
};

struct Survey {
  std::uint64_t n_finite = 0;
  double largest = 0;  // the largest magnitude among the finite values
};

Survey survey(std::span<const double> values);

// Whether a value is too large to be any estimate of a return, after so many steps.
bool is_runaway(double magnitude, const Settings& settings, double largest_reward,
                std::uint64_t steps);

// The step at which a run is next checked for overflow. With NaN for values its episodes may never
// end, so the check cannot wait for the budget. It reads the whole table, so it grows rarer.
constexpr std::uint64_t next_inspection(std::uint64_t steps) {
  std::uint64_t gap = 1 << 20;
  while (gap <= steps && gap < 1 << 26) gap *= 4;
  return (steps / gap + 1) * gap;
}

}  // namespace rlfast
