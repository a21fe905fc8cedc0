// The one-step rules, Q(s,a) += alpha [r + gamma X - Q(s,a)], for a single run or a vector of them.
#pragma once

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

// X = max Q(s', .)
template <class Table>
struct QLearning : Rule<Table> {
  using Rule<Table>::Rule;
  using Word = Table::Word;

  RLFAST_INLINE static void observe(Agent<Table>& agent, Word state, Word action,
                                    const Transition<typename Table::Lanes>& step) {
    const auto target = agent.backup(step, agent.table.best(step.next_state));
    agent.learn(state, action, target, agent.step_size(state, action));
  }
};

// X = the mean of Q(s', .) under the behaviour policy
template <class Table>
struct ExpectedSarsa : Rule<Table> {
  using Rule<Table>::Rule;
  using Word = Table::Word;

  RLFAST_INLINE static void observe(Agent<Table>& agent, Word state, Word action,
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
  using Word = Table::Word;
  static constexpr bool kNeedsNextAction = true;

  RLFAST_INLINE void observe(Agent<Table>& agent, Word state, Word action,
                             const Transition<typename Table::Lanes>& step) {
    state_ = state;
    action_ = action;
    reward_ = step.reward;
    size_ = agent.step_size(state, action);
    agent.learn_where(step.terminated, state, action, reward_, size_);
  }

  RLFAST_INLINE void follow(Agent<Table>& agent, Table::Mask where, Word state, Word action) {
    const Real target = reward_ + agent.gamma * agent.table.get(state, action);
    agent.learn_where(where, state_, action_, target, size_);
  }

 private:
  Word state_{0}, action_{0};
  Real reward_{0.0}, size_{0.0};
};

// A coin picks one of two estimates to update, and X is the other's value of its greedy action.
// The agent's own table holds their mean, on which it acts.
template <class Table>
class DoubleQLearning : public Rule<Table> {
 public:
  using Real = Table::Real;
  using Word = Table::Word;

  DoubleQLearning(const Settings& shape, const Agent<Table>& agent)
      : Rule<Table>(shape, agent), estimates_(agent.table.n_actions()) {}

  void resize(const Agent<Table>& agent) { estimates_.resize(2 * agent.n_states); }

  void open_state(Agent<Table>& agent, int lane, std::uint64_t state) {
    for (const std::uint64_t row : {2 * state, 2 * state + 1}) {
      std::ranges::copy(agent.table.raw_row(lane, state), estimates_.raw_row(lane, row).begin());
      estimates_.refresh(row);
    }
  }

  RLFAST_INLINE void observe(Agent<Table>& agent, Word state, Word action,
                             const Transition<typename Table::Lanes>& step) {
    const Word bits = agent.random.next();
    const Word here = (state << 1) + (bits & Word(1));
    const Word there = (step.next_state << 1) + (bits & Word(1));
    const Word greedy = estimates_.choose(there, typename Table::Mask(false), bits >> 32);
    const Real target = agent.backup(step, estimates_.get(there ^ Word(1), greedy));
    const Real size = agent.step_size(here, action);
    const Real sum =
        estimates_.get(here ^ Word(1), action) + estimates_.update(here, action, [&](Real value) {
          return moved_toward(value, target, size);
        });
    agent.table.update(state, action, [&](Real) { return sum * 0.5; });
  }

  void persist(Snapshot& snapshot, const Agent<Table>& agent) {
    snapshot.table("estimates", estimates_.cells.memory);
    if (!snapshot.is_restoring) return;
    for (std::uint64_t row = 0; row < 2 * agent.n_states; ++row) estimates_.refresh(row);
  }

 private:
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
