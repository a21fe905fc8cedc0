// Mean rewards, and the accuracy that is lost where rewards cancel in them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "plan/problem.hpp"

namespace rlfast::plan {

struct Mean {
  double sum = 0;
  double size = 0;  // the mean magnitude

  void add(double weight, const Mean& part) {
    sum += weight * part.sum;
    size += weight * part.size;
  }
  // What is zero but for rounding is zero: undiscounted loops depend on it.
  [[nodiscard]] double value() const { return std::abs(sum) <= 2 * kEpsilon * size ? 0 : sum; }
};

inline Mean mean_reward(const Model& model, Range outcomes) {
  const double* reward = model.reward.data();
  // Most models pay per pair, and then the probabilities need not be read.
  const double first = reward[outcomes.first];
  if (reward[outcomes.last - 1] == first) {
    std::uint64_t differences = 0;
    for (const auto k : outcomes) {
      differences |= std::bit_cast<std::uint64_t>(reward[k]) ^ std::bit_cast<std::uint64_t>(first);
    }
    if (differences == 0) return {first, std::abs(first)};
  }
  Mean mean;
  for (const auto k : outcomes) mean.add(model.probability[k], {reward[k], std::abs(reward[k])});
  return mean;
}

// The worst of it over a problem's pairs.
struct Cancellation {
  double most = 0;
  bool reaches_zero = false;

  void merge(const Cancellation& other) {
    most = std::max(most, other.most);
    reaches_zero |= other.reaches_zero;
  }
  void note(const Mean& mean) {
    merge({mean.size - std::abs(mean.sum), mean.size > 0 && mean.value() == 0});
  }
  void charge(Problem& problem) const {
    problem.reward_noise = problem.rounding() * most;
    problem.zeros_are_exact = !reaches_zero;
  }
};

}  // namespace rlfast::plan
