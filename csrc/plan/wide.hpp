// Numbers of twice a double's precision, as the unrounded sum of two.
//
// Unlike `long double`, they are the same on every processor, and in hardware on all of them.
#pragma once

#include <bit>
#include <cstdint>

namespace rlfast::plan {

struct Wide {
  double high = 0;
  double low = 0;

  // Exact (Knuth).
  static Wide sum(double a, double b) {
    const double rounded = a + b;
    const double from_b = rounded - a;
    return {rounded, (a - (rounded - from_b)) + (b - from_b)};
  }

  // Exact but for the last bit or two of `low` (Dekker).
  static Wide product(double a, double b) {
    const Wide x = halves(a);
    const Wide y = halves(b);
    const double rounded = a * b;
    return {rounded, x.high * y.high - rounded + x.high * y.low + x.low * y.high + x.low * y.low};
  }

  Wide operator+(const Wide& other) const {
    const Wide highs = sum(high, other.high);
    return {highs.high, low + (highs.low + other.low)};
  }
  Wide operator*(double factor) const {
    const Wide highs = product(high, factor);
    return {highs.high, highs.low + low * factor};
  }

  [[nodiscard]] double rounded() const { return high + low; }
  // The same number with `high` as its nearest double. Arithmetic lets `low` grow.
  [[nodiscard]] Wide tidied() const { return sum(high, low); }

 private:
  static Wide halves(double x) {
    const auto top = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 27 << 27);
    return {top, x - top};
  }
};

}  // namespace rlfast::plan
