// The row of the Q table that each key of a simulator has, and what is known of its actions.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "learn/simulator_experiment.hpp"

namespace rlfast {

class SimulatorRows {
 public:
  static constexpr std::uint64_t kMaxCells = std::uint64_t{1} << 30;
  static constexpr std::uint64_t kAbsent = UINT64_MAX;

  explicit SimulatorRows(const SimulatorExperiment& experiment);

  [[nodiscard]] std::uint64_t size() const { return n_keys_ + keys_.size(); }
  [[nodiscard]] std::uint64_t key(std::uint64_t row) const {
    return n_keys_ != 0 ? row : keys_[row];
  }

  [[nodiscard, gnu::always_inline]] std::uint64_t find(std::uint64_t key) const {
    if (key < n_keys_) return key;
    const auto found = row_of_.find(key);
    return found == row_of_.end() ? kAbsent : found->second;
  }

  // Whether rows remember their actions; if so, a row must be met before it is used.
  [[nodiscard]] bool are_marked() const { return are_marked_; }

  // Whether the row has been met. If it has, its legal actions must be as they were then.
  [[nodiscard]] bool has_met(std::uint64_t row, std::span<const std::uint8_t> legal) const {
    if (marks_[row] == mark_of(legal)) return true;
    if (marks_[row] != 0) fail_with_other_actions();
    return false;
  }

  // Returns the key's row, which may be new. If the policy throws, nothing has changed.
  std::uint64_t meet(std::uint64_t key, std::span<const std::uint8_t> legal);

  // The policy's action in a row, for a number that is uniform in [0, 1).
  [[nodiscard]] std::uint64_t follow(std::uint64_t row, double chance) const {
    const double* bounds = &bounds_[row * n_actions_];
    std::uint64_t action = 0;
    for (std::uint64_t i = 0; i + 1 < n_actions_; ++i) action += bounds[i] <= chance ? 1 : 0;
    return action;
  }

  // The legal cells of a table. Only a hash of a row's legal actions is kept, so a row whose
  // finite values do not match it counts in full.
  [[nodiscard]] std::uint64_t count_legal(const TableView& q) const;

  void persist(Snapshot& snapshot);

 private:
  // A hash that is never 0.
  static std::uint64_t mark_of(std::span<const std::uint8_t> legal) {
    std::uint64_t mark = 0;
    for (const std::uint8_t flag : legal) mark = mark * 0x9E3779B97F4A7C15 + (flag != 0 ? 1 : 0);
    return mark << 1 | 1;
  }

  [[noreturn]] static void fail_with_other_actions();
  void make_room();

  const Tabulation::Policy& policy_;
  std::span<const double> target_;
  std::uint64_t n_keys_, n_actions_;
  bool are_marked_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> row_of_;
  Buffer<std::uint64_t> keys_;   // (rows), in the order met; empty if keys are rows
  Buffer<std::uint64_t> marks_;  // (rows), a hash of the legal actions, or 0 until met
  Buffer<double> bounds_;        // (rows, actions), the policy's cumulative probabilities
};

}  // namespace rlfast
