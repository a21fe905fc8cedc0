// The hooks through which the loop drives a learning rule. A rule hides the ones that it needs.
//
// After every step the loop calls `observe`. Unless the step terminated, and if the rule has
// kNeedsNextAction, it then chooses an action in the next state and calls `follow`, even when the
// episode is truncated there. When an episode ends, either way, it calls `end_episode`.
#pragma once

#include "learn/agent.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class TableType>
struct Rule {
  using Table = TableType;
  using Lanes = Table::Lanes;
  using Learner = Agent<Table>;
  static constexpr bool kNeedsNextAction = false;

  Rule(const Settings& /*shape*/, const Learner& /*agent*/) {}

  void resize(const Learner& /*agent*/) {}
  void open_state(Learner& /*agent*/, int /*lane*/, std::uint64_t /*state*/) {}
  void end_episode(Learner& /*agent*/, int /*lane*/) {}
  void persist(Snapshot& /*snapshot*/, const Learner& /*agent*/) {}
};

}  // namespace rlfast::RLFAST_LEVEL
