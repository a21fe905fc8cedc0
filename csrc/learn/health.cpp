#include "learn/health.hpp"

#include <algorithm>
#include <cmath>

namespace rlfast {

Survey survey(std::span<const double> values) {
  Survey found;
  for (const double value : values) {
    const double magnitude = std::abs(value);
    found.n_finite += magnitude < INFINITY ? 1 : 0;
    if (magnitude > found.largest && magnitude < INFINITY) [[unlikely]] {
      found.largest = magnitude;
    }
  }
  return found;
}

bool is_runaway(double magnitude, const Settings& settings, double largest_reward,
                std::uint64_t steps) {
  // Most rules only average returns. Traces and importance ratios overshoot them now and then.
  constexpr double kOvershoot = 1000;
  const double initial = std::max(
      {std::abs(settings.q0_low), std::abs(settings.q0_high), survey(settings.q0_table).largest});
  // Without a discount, each update adds at most all the rewards so far.
  const auto taken = static_cast<double>(steps);
  const double horizon = std::min(1 / (1 - settings.gamma),
                                  taken * (taken + static_cast<double>(settings.planning_steps)));
  return magnitude > kOvershoot * (initial + horizon * largest_reward);
}

}  // namespace rlfast
