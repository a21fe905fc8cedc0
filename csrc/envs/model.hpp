// A finite MDP as two nested compressed rows: states hold legal pairs, and pairs hold outcomes.
#pragma once

#include <cstdint>
#include <span>

namespace rlfast {

// A view of the arrays of rlfast.MDP. A state with no pair is terminal, and every outcome that
// leads to one is terminated.
struct Model {
  std::int64_t n_actions = 0;
  std::span<const std::int64_t> first_pair;     // (states + 1)
  std::span<const std::int32_t> action;         // (pairs), ascending within a state
  std::span<const std::int64_t> first_outcome;  // (pairs + 1)
  std::span<const std::int32_t> next_state;     // (outcomes)
  std::span<const double> probability;          // (outcomes), positive; a pair's sum to 1
  std::span<const double> reward;               // (outcomes), the mean if there is noise
  std::span<const double> reward_std;           // (outcomes), or empty if there is no noise
  std::span<const bool> terminated;             // (outcomes)
  std::span<const double> start;                // (states)

  [[nodiscard]] std::int64_t n_states() const { return std::ssize(first_pair) - 1; }
  [[nodiscard]] std::int64_t n_pairs() const { return std::ssize(action); }
  [[nodiscard]] std::int64_t n_outcomes() const { return std::ssize(next_state); }
  [[nodiscard]] bool is_terminal(std::int64_t state) const {
    return first_pair[state] == first_pair[state + 1];
  }

  // Throws unless every index is in bounds, so that kernels need no checks of their own.
  void validate() const;
};

}  // namespace rlfast
