// Turns an observation, which is a list of numbers, into the 64-bit key of its cell.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"

namespace rlfast {

class Partition {
 public:
  // How one number becomes a digit from 0 to `last`.
  struct Axis {
    bool is_real = false;
    std::vector<double> edges;  // if real: the digit counts the edges at or below the number
    std::int64_t low = 0;       // otherwise: the number is whole, and `low` is digit 0
    std::uint64_t last = 0;

    [[nodiscard]] std::uint64_t bin(double x) const {
      if (edges.size() > kScanned) return std::ranges::upper_bound(edges, x) - edges.begin();
      std::uint64_t count = 0;
      for (const double edge : edges) count += edge <= x ? 1 : 0;
      return count;
    }
  };

  Partition() = default;

  // A key is the cell's digits in mixed radix, the first most significant. Where that would not
  // fit, it is a hash of them.
  Partition(std::vector<Axis> axes, bool is_hashed)
      : axes_(std::move(axes)), is_hashed_(is_hashed) {}

  [[nodiscard]] std::span<const Axis> axes() const { return axes_; }

  // Takes the key of the axes before `axis`, which starts at 0, one axis further.
  [[nodiscard]] std::uint64_t extend(std::uint64_t key, const Axis& axis,
                                     std::uint64_t digit) const {
    return is_hashed_ ? mix(mix(key) + digit) : key * (axis.last + 1) + digit;
  }

  // For real axes, with a number for each.
  [[nodiscard]] std::uint64_t key(std::span<const double> numbers) const {
    std::uint64_t key = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      key = extend(key, axes_[i], axes_[i].bin(numbers[i]));
    }
    return key;
  }

 private:
  // Up to here, comparing with every edge beats a binary search's mispredicted branches.
  static constexpr std::size_t kScanned = 64;

  std::vector<Axis> axes_;
  bool is_hashed_ = false;
};

}  // namespace rlfast
