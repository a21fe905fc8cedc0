// A compiled or live simulator as the loop's environment, in a single run.
#pragma once

#include "learn/agent.hpp"
#include "learn/simulator_rows.hpp"

namespace rlfast::RLFAST_LEVEL {

class SimulatorEnv {
 public:
  SimulatorEnv(const SimulatorExperiment& experiment, std::uint64_t seed)
      : rows(experiment),
        experiment_(experiment),
        simulator_(experiment.simulator),
        follows_policy_(experiment.policy),
        state_(simulator_.state_words()),
        all_legal_(n_actions(), 1),
        random_(seed, kSimulatorStream) {}

  [[nodiscard]] std::uint64_t n_actions() const {
    return follows_policy_ ? 1 : simulator_.n_actions();
  }
  [[nodiscard]] std::uint64_t time_limit() const { return experiment_.time_limit(); }

  [[nodiscard]] double largest_reward(int /*lane*/) const { return largest_reward_; }
  [[nodiscard]] std::uint64_t count_legal(const TableView& q) const { return rows.count_legal(q); }

  // What the simulator is given when the learner takes `action`.
  [[nodiscard]] std::uint64_t acted(std::uint64_t action) const {
    return follows_policy_ ? followed_ : action;
  }

  template <class Host>
  void open_states(Host& host, int lane) const {
    host.resize(rows.size());
    for (std::uint64_t row = 0; row < rows.size(); ++row) host.open_state(lane, row, all_legal_);
  }

  template <class Host>
  std::uint64_t start(Host& host, int lane) {
    is_under_way = 0;
    simulator_.reset(state_.data(), host.events(lane).next());
    const std::uint64_t row = arrive_with_care(host, key());
    is_under_way = 1;
    return row;
  }

  template <class Host>
  RLFAST_INLINE Transition<OneLane> step(Host& host, std::uint64_t state, std::uint64_t action,
                                         std::uint64_t /*luck*/) {
    if (rows.are_marked()) {
      // Only in a row that has overflowed can the learner pick an illegal action. As on a model it
      // terminates, and the simulator never sees it.
      if (!(host.agent.table.get(state, action) > kIllegal)) return {state, 0, true};
      action = acted(action);
    }
    const Simulator::Status status = simulator_.step(state_.data(), action, random_.next());
    largest_reward_ = larger(largest_reward_, std::abs(simulator_.reward()));
    if (status == Simulator::Status::terminated) return {state, simulator_.reward(), true};
    const std::uint64_t next_key = key();
    std::uint64_t row = rows.are_marked() ? SimulatorRows::kAbsent : rows.find(next_key);
    if (row == SimulatorRows::kAbsent) row = arrive_with_care(host, next_key);
    if (status == Simulator::Status::truncated) host.cut_short(0);
    return {row, simulator_.reward(), false};
  }

  template <class Host>
  void persist(Snapshot& snapshot, Host& host) {
    rows.persist(snapshot);
    host.resize(rows.size());
    snapshot.list("simulator_state", state_);
    snapshot.value("simulator_random", random_);
    snapshot.value("followed_action", followed_);
    snapshot.value("is_under_way", is_under_way);
    snapshot.value_or("largest_reward", largest_reward_, std::numeric_limits<double>::infinity());
    snapshot.check(std::ssize(state_) == simulator_.state_words() &&
                       std::cmp_less(followed_, simulator_.n_actions()),
                   "simulator_state");
  }

  SimulatorRows rows;
  std::uint64_t is_under_way = 0;  // whether the simulator is in the loop's current state

 private:
  [[nodiscard]] RLFAST_INLINE std::uint64_t key() const { return experiment_.key_of(simulator_); }

  // The row of a key that may be new, or whose actions need attention.
  template <class Host>
  [[gnu::noinline]] std::uint64_t arrive_with_care(Host& host, std::uint64_t key) {
    const std::span<const std::uint8_t> legal = simulator_.legal_flags(state_.data());
    std::uint64_t row = rows.find(key);
    if (row == SimulatorRows::kAbsent || (rows.are_marked() && !rows.has_met(row, legal))) {
      const std::uint64_t was_under_way = std::exchange(is_under_way, 0);  // the policy may throw
      row = rows.meet(key, legal);
      is_under_way = was_under_way;
      host.resize(rows.size());
      host.open_state(0, row, follows_policy_ ? all_legal_ : legal);
    }
    if (follows_policy_) followed_ = rows.follow(row, host.events(0).uniform());
    return row;
  }

  const SimulatorExperiment& experiment_;
  Simulator simulator_;
  bool follows_policy_;
  std::vector<Simulator::Word> state_;
  std::vector<std::uint8_t> all_legal_;
  Random random_;
  std::uint64_t followed_ = 0;
  double largest_reward_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
