#include "learn/simulator_rows.hpp"

#include <cmath>
#include <numeric>

#include "core/require.hpp"

namespace rlfast {

SimulatorRows::SimulatorRows(const SimulatorExperiment& experiment)
    : policy_(experiment.policy),
      target_(experiment.settings.target_policy),
      n_keys_(experiment.n_keys),
      n_actions_(experiment.simulator.n_actions()),
      are_marked_(experiment.simulator.restricts_actions() || policy_) {
  make_room();
}

std::uint64_t SimulatorRows::meet(std::uint64_t key, std::span<const std::uint8_t> legal) {
  std::vector<double> bounds;
  if (policy_) {
    bounds = policy_(key, legal);
    require(bounds.size() == n_actions_, "the policy must weigh every action");
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    const double total = bounds.back();
    for (double& bound : bounds) bound /= total;
  }
  std::uint64_t row = key;
  if (key >= n_keys_) {
    require(n_keys_ == 0, "a key is outside the table");
    require((size() + 1) * n_actions_ <= kMaxCells,
            "the table has grown past its limit of 1,073,741,824 cells; use fewer states");
    row = size();
    row_of_.emplace(key, row);
    keys_.push_back(key);
    make_room();
  }
  for (std::uint64_t action = 0; action < n_actions_ && !target_.empty(); ++action) {
    require(legal[action] != 0 || target_[row * n_actions_ + action] == 0,
            "target gives an illegal action a probability; in a simulator, 'uniform' spans all "
            "actions");
  }
  if (are_marked_) marks_[row] = mark_of(legal);
  if (policy_) std::ranges::copy(bounds, &bounds_[row * n_actions_]);
  return row;
}

std::uint64_t SimulatorRows::count_legal(const TableView& q) const {
  std::uint64_t count = q.n_states * q.n_actions;
  if (!are_marked_ || policy_) return count;
  std::vector<std::uint8_t> is_finite(n_actions_);
  for (std::uint64_t row = 0; row < q.n_states; ++row) {
    if (marks_[row] == 0) continue;
    std::ranges::transform(q.row(row), is_finite.begin(),
                           [](double x) { return std::isfinite(x); });
    if (mark_of(is_finite) == marks_[row]) count -= std::ranges::count(is_finite, 0);
  }
  return count;
}

void SimulatorRows::persist(Snapshot& snapshot) {
  snapshot.list("keys", keys_);
  if (snapshot.is_restoring) {
    row_of_.clear();
    row_of_.reserve(keys_.size());
    for (const std::uint64_t key : keys_) row_of_.emplace(key, row_of_.size());
    snapshot.check(row_of_.size() == keys_.size() && keys_.empty() == (n_keys_ != 0) &&
                       size() * n_actions_ <= kMaxCells,
                   "keys");
    make_room();
  }
  snapshot.table("followed_policy", bounds_);
  snapshot.list("legal_marks", marks_);
  snapshot.check(marks_.size() == (are_marked_ ? size() : 0), "legal_marks");
}

void SimulatorRows::make_room() {
  if (are_marked_) marks_.resize(size());
  if (policy_) bounds_.resize(size() * n_actions_);
}

void SimulatorRows::fail_with_other_actions() {
  throw SimulatorError(
      "one state came with two sets of legal actions; they must follow from the observation, and "
      "with bins, from its cell");
}

}  // namespace rlfast
