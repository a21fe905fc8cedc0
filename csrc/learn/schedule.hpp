// How a rate, such as the step size or epsilon, changes over a run.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace rlfast {

// N^-omega for counts N, which are rounded down to ten significant bits. A count's place in the
// table is then just the top of its bits as a double.
class PowerTable {
 public:
  static constexpr int kShift = 43;
  static constexpr std::uint64_t kFirst = std::bit_cast<std::uint64_t>(1.0) >> kShift;
  static constexpr double kMaxCount = 0x1p53;  // where adding 1 stops changing a double

  explicit PowerTable(double omega) {
    for (std::uint64_t top = kFirst; std::bit_cast<double>(top << kShift) <= kMaxCount; ++top) {
      powers_.push_back(std::pow(std::bit_cast<double>(top << kShift), -omega));
    }
  }

  [[nodiscard]] const double* data() const { return powers_.data(); }

 private:
  std::vector<double> powers_;
};

enum class Clock { none, steps, episodes, visits };

// On the clocks of steps and episodes, each tick maps the value to value * factor + increment,
// stopping at `end`. On the clock of visits the value is start / N^omega.
struct Schedule {
  Clock clock = Clock::none;
  double start = 0, end = 0, factor = 1, increment = 0;
  std::shared_ptr<const PowerTable> powers;  // null for omega = 1, which is computed exactly

  [[nodiscard]] bool has_shape_of(const Schedule& other) const {
    return clock == other.clock && powers == other.powers;
  }
};

}  // namespace rlfast
