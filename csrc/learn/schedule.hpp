// How a rate, such as the step size or epsilon, changes over a run.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace rlfast {

// ((N + delay) / (1 + delay))^-omega for counts N, which are rounded down to ten significant bits.
// A count's place in the table is then just the top of its bits as a double.
class PowerTable {
 public:
  static constexpr int kShift = 43;
  static constexpr std::uint64_t kFirst = std::bit_cast<std::uint64_t>(1.0) >> kShift;
  static constexpr double kMaxCount = 0x1p53;  // where adding 1 stops changing a double

  PowerTable(double omega, double delay) {
    for (std::uint64_t top = kFirst; std::bit_cast<double>(top << kShift) <= kMaxCount; ++top) {
      const auto count = std::bit_cast<double>(top << kShift);
      powers_.push_back(std::pow((count + delay) / (1 + delay), -omega));
    }
  }

  [[nodiscard]] const double* data() const { return powers_.data(); }

 private:
  std::vector<double> powers_;
};

enum class Clock { none, steps, episodes, visits };

// On the clocks of steps and episodes, each tick maps the value to value * factor + increment,
// stopping at `end`. On the clock of visits the value is start times an entry of `powers`.
struct Schedule {
  Clock clock = Clock::none;
  double start = 0, end = 0, factor = 1, increment = 0;
  std::shared_ptr<const PowerTable> powers;  // null for 1 / N, which is computed exactly

  [[nodiscard]] bool has_shape_of(const Schedule& other) const {
    return clock == other.clock && powers == other.powers;
  }
};

}  // namespace rlfast
