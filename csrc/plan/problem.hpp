// What the planners work on: transitions, one reward to maximise per pair, and a discount.
//
// A state with no pair is terminal and worth 0. The last state, the sink, is always one, and takes
// the outcomes that end an episode. Each pair's probabilities are taken to sum to exactly 1.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "envs/model.hpp"
#include "plan/workers.hpp"

namespace rlfast::plan {

// Leaves new elements unset, so that the threads that fill a table are the first to touch it.
template <class T>
struct UnsetAllocator : TableAllocator<T> {
  using TableAllocator<T>::TableAllocator;
  void construct(T* /*place*/) {}
};

template <class T>
using Table = std::vector<T, UnsetAllocator<T>>;

using Values = std::span<const double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
// In a choice of one pair per state, none. In a list of pairs, one that stops and pays nothing.
inline constexpr std::int64_t kNoPair = -1;
// From this many outcomes on, a row is read at full speed wherever it lies.
inline constexpr std::int64_t kWideRow = 16;

// The indices from `first` up to `last`, for range-based loops.
struct Range {
  struct Cursor {
    std::int64_t index;
    std::int64_t operator*() const { return index; }
    void operator++() { ++index; }
    bool operator==(const Cursor&) const = default;
  };
  std::int64_t first, last;

  [[nodiscard]] Cursor begin() const { return {first}; }
  [[nodiscard]] Cursor end() const { return {last}; }
  [[nodiscard]] std::int64_t size() const { return last - first; }
};

struct Problem {
  std::span<const std::int64_t> first_pair;     // (states + 1)
  std::span<const std::int64_t> first_outcome;  // (pairs + 1)
  std::span<const std::int32_t> next;           // (outcomes)
  Values probability;                           // (outcomes)
  Values reward;                                // (pairs)
  double gamma = 0;

  double reward_noise = 0;      // a reward is off by at most this plus rounding() times its size
  Values pair_noise;            // a closer bound than reward_noise for each pair, or empty
  bool zeros_are_exact = true;  // the rewards of 0 are free of reward_noise
  double least_mass = 0;        // bounds on the probability that a pair does not end the episode
  double most_mass = 1;
  double most_ending = 0;  // of a pair's chance to end it, which may be too small to show in a mass
  std::int64_t narrowest = 0;  // the fewest and the most outcomes of a pair
  std::int64_t widest = 0;
  std::int64_t most_pairs = 0;   // of a state
  std::int64_t most_merged = 0;  // outcomes that were added to another, in one pair

  // Whether each pair's successors are s, s + 1, s + 2, ...; empty if rows are narrow or none is.
  std::span<const std::uint8_t> is_run;
  // A pair for each distinct row of transitions, and each pair's row; empty unless most repeat.
  std::span<const std::int64_t> distinct;
  std::span<const std::int32_t> row_of_pair;

  std::vector<std::shared_ptr<const void>> owned;  // the arrays that are not the model's

  // With no discount. The model must outlive the problem.
  static Problem of_model(const Model& model, const Workers& workers);

  // Only the chosen pair of each state. If `is_padded`, outcomes of probability 0 bring every pair
  // to the widest one's width; such a chain is for sweeps alone.
  [[nodiscard]] Problem follow(std::span<const std::int64_t> choice, const Workers& workers,
                               bool is_padded = false) const;
  // State s has pairs[first[s] .. first[s + 1]), and each successor t becomes renamed[t].
  [[nodiscard]] Problem regroup(std::span<const std::int64_t> first,
                                std::span<const std::int64_t> pairs,
                                std::span<const std::int32_t> renamed,
                                const Workers& workers) const;
  // State i is order[i]. This problem must outlive the result.
  [[nodiscard]] Problem reorder(std::span<const std::int32_t> order, const Workers& workers) const;
  [[nodiscard]] Problem with_rewards(Table<double> rewards, Table<double> noise = {}) const;
  [[nodiscard]] Problem negated() const;

  // For those who make a problem: keep an array alive, and fill in what the kernels specialise on.
  template <class T>
  std::span<const T> keep(Table<T>&& table) {
    auto kept = std::make_shared<const Table<T>>(std::move(table));
    owned.push_back(kept);
    return *kept;
  }
  void measure_shape();
  void measure_mass();

  [[nodiscard]] std::int64_t n_states() const { return std::ssize(first_pair) - 1; }
  [[nodiscard]] std::int64_t n_pairs() const { return std::ssize(reward); }
  [[nodiscard]] std::int64_t n_outcomes() const { return std::ssize(next); }
  [[nodiscard]] std::int64_t mean_width() const {
    return n_outcomes() / std::max<std::int64_t>(n_pairs(), 1);
  }
  [[nodiscard]] bool is_terminal(std::int64_t state) const {
    return first_pair[state] == first_pair[state + 1];
  }
  [[nodiscard]] Range pairs(std::int64_t state) const {
    return {first_pair[state], first_pair[state + 1]};
  }
  [[nodiscard]] Range outcomes(std::int64_t pair) const {
    return {first_outcome[pair], first_outcome[pair + 1]};
  }
  // The outcomes of all of a state's pairs.
  [[nodiscard]] Range edges(std::int64_t state) const {
    return {first_outcome[first_pair[state]], first_outcome[first_pair[state + 1]]};
  }
  // The relative error of a sum over the outcomes of a pair, and of any pair.
  [[nodiscard]] double rounding(std::int64_t pair) const {
    return rounding_of(outcomes(pair).size());
  }
  [[nodiscard]] double rounding() const { return rounding_of(widest); }
  [[nodiscard]] double rounding_of(std::int64_t terms) const {
    return static_cast<double>(terms + most_merged + 4) * kEpsilon;
  }

  // The time that a backup takes, and one over a single pair per state, in scattered outcomes.
  [[nodiscard]] std::int64_t backup_cost() const;
  [[nodiscard]] std::int64_t chain_cost() const;

  // Calls visit(begin, end) on blocks of states.
  void for_states(const Workers& workers,
                  const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    workers.for_blocks(n_states(), n_outcomes() + n_states(), visit);
  }
};

// Throws if the model's states and pairs cannot be numbered in 32 bits.
void require_plannable(const Model& model);

}  // namespace rlfast::plan
