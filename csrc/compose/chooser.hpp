// Random choices, in the forms that edits need.
#pragma once

#include <cmath>
#include <iterator>

#include "core/random.hpp"

namespace rlfast::compose {

struct Chooser : Random {
  using Random::Random;

  bool chance(double probability) { return uniform() < probability; }
  int index(std::size_t count) { return static_cast<int>(below(count)); }
  double between(double low, double high) { return low + (high - low) * uniform(); }
  // Uniform in the logarithm.
  double magnitude(double low, double high) { return low * std::pow(high / low, uniform()); }
  double sign() { return chance(0.5) ? -1 : 1; }

  template <class Items>
  const auto& among(const Items& items) {
    return items[index(std::size(items))];
  }
};

}  // namespace rlfast::compose
