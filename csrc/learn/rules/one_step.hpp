// The one-step rules, Q(s,a) += alpha [r + gamma X - Q(s,a)], for a single run or a vector of them.
#pragma once

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

// X = max Q(s', .)
template <class Table>
struct QLearning : Rule<Table> {
  using Rule<Table>::Rule;

  RLFAST_INLINE static void observe(Agent<Table>& agent, const Table::State& state,
                                    const Table::Action& action,
                                    const Transition<typename Table::Lanes>& step) {
    const auto target = agent.backup(step, agent.table.best(step.next_state));
    agent.learn(state, action, target, agent.step_size(state, action));
  }
};

// X = the mean of Q(s', .) under the behaviour policy
template <class Table>
struct ExpectedSarsa : Rule<Table> {
  using Rule<Table>::Rule;

  RLFAST_INLINE static void observe(Agent<Table>& agent, const Table::State& state,
                                    const Table::Action& action,
                                    const Transition<typename Table::Lanes>& step) {
    const auto target = agent.backup(step, agent.explorer.expected(agent.table, step.next_state));
    agent.learn(state, action, target, agent.step_size(state, action));
  }
};

// X = Q(s', a'), with a' drawn before the update and then taken
template <class Table>
class Sarsa : public Rule<Table> {
 public:
  using Rule<Table>::Rule;
  using Real = Table::Real;
  using State = Table::State;
  using Action = Table::Action;
  static constexpr bool kNeedsNextAction = true;

  RLFAST_INLINE void observe(Agent<Table>& agent, const State& state, const Action& action,
                             const Transition<typename Table::Lanes>& step) {
    state_ = state;
    action_ = action;
    reward_ = step.reward;
    size_ = agent.step_size(state, action);
    terminated_ = step.terminated;
  }

  RLFAST_INLINE void follow(Agent<Table>& agent, const Table::Mask& where, const State& state,
                            const Action& action) {
    const Real target = reward_ + agent.gamma * agent.table.get(state, action);
    agent.learn_where(where, state_, action_, target, size_);
  }

  RLFAST_INLINE void end_episode(Agent<Table>& agent, int lane) {
    if ((bits_of(terminated_) >> lane & 1) == 0) return;
    agent.learn_in_lane(lane, state_, action_, reward_, size_);
  }

 private:
  State state_{};
  Action action_{};
  Real reward_{0.0}, size_{0.0};
  Table::Mask terminated_{false};
};

// A coin picks one of two estimates to update, and X is the other's value of its greedy action.
// The agent's own table holds their mean, on which it acts.
template <class Table>
class DoubleQLearning : public Rule<Table> {
 public:
  using Real = Table::Real;
  using Word = Table::Word;
  using State = Table::State;
  using Action = Table::Action;

  DoubleQLearning(const Settings& shape, const Agent<Table>& agent)
      : Rule<Table>(shape, agent), estimates_(agent.table.n_actions()) {}

  void resize(const Agent<Table>& agent) { estimates_.resize(2 * agent.n_states); }

  void open_state(Agent<Table>& agent, int lane, std::uint64_t state) {
    for (const std::uint64_t row : {2 * state, 2 * state + 1}) {
      std::ranges::copy(agent.table.raw_row(lane, state), estimates_.raw_row(lane, row).begin());
      estimates_.refresh(row);
    }
  }

  RLFAST_INLINE void observe(Agent<Table>& agent, const State& state, const Action& action,
                             const Transition<typename Table::Lanes>& step) {
    const Word bits = agent.random.next();
    const Word coin = bits & Word(1), other = coin ^ Word(1);
    const Action greedy =
        estimates_.choose(row_of(step.next_state, coin), typename Table::Mask(false), bits >> 32);
    const Real target = agent.backup(step, estimate(other, step.next_state, greedy));

    const State row = row_of(state, coin);
    const Action cell = estimates_.locate(row, number_of(action));
    const Real size = agent.step_size(estimates_.cell(row, cell));
    const auto learn = [&](const Real& old) { return moved_toward(old, target, size); };
    const Real sum = estimate(other, state, action) + estimates_.update(row, cell, learn);
    agent.table.update(state, action, [&](const Real&) { return sum * 0.5; });
  }

  void persist(Snapshot& snapshot, const Agent<Table>& agent) {
    snapshot.table("estimates", estimates_.cells.memory);
    if (!snapshot.is_restoring) return;
    for (std::uint64_t row = 0; row < 2 * agent.n_states; ++row) estimates_.refresh(row);
  }

 private:
  [[nodiscard]] RLFAST_INLINE State row_of(const State& state, const Word& which) const {
    return estimates_.locate((number_of(state) << 1) + which);
  }

  [[nodiscard]] RLFAST_INLINE Real estimate(const Word& which, const State& state,
                                            const Action& action) const {
    const State row = row_of(state, which);
    return estimates_.get(row, estimates_.locate(row, number_of(action)));
  }

  Table estimates_;  // rows 2s and 2s + 1 belong to state s
};

// Calls use.operator()<R>() with the one-step rule that the method names.
template <class Table, class Use>
auto with_one_step_rule(Method method, Use&& use) {
  if (method == Method::sarsa) return use.template operator()<Sarsa<Table>>();
  if (method == Method::expected_sarsa) return use.template operator()<ExpectedSarsa<Table>>();
  if (method == Method::double_q) return use.template operator()<DoubleQLearning<Table>>();
  return use.template operator()<QLearning<Table>>();
}

}  // namespace rlfast::RLFAST_LEVEL
