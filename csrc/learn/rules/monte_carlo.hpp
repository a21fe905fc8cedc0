// Monte Carlo: when an episode ends, each pair moves toward the return that followed it.
// A truncated episode's return ends in Q(s', a').
#pragma once

#include <utility>
#include <vector>

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

class MonteCarlo : public Rule<CachedTable> {
 public:
  static constexpr bool kNeedsNextAction = true;

  MonteCarlo(const Settings& settings, const Learner& agent)
      : Rule(settings, agent), first_visit_only_(settings.method == Method::first_visit) {}

  void resize(const Learner& agent) {
    if (first_visit_only_) is_seen_.resize(agent.n_states * agent.table.stride());
  }

  RLFAST_INLINE void observe(Learner& /*agent*/, std::uint64_t state, std::uint64_t action,
                             const Transition<OneLane>& step) {
    episode_.push_back({state, action, step.reward});
    estimate_ = 0;
  }

  RLFAST_INLINE void follow(Learner& agent, bool /*where*/, std::uint64_t state,
                            std::uint64_t action) {
    estimate_ = agent.table.get(state, action);
  }

  void end_episode(Learner& agent, int /*lane*/) {
    double later = estimate_;
    for (std::size_t t = episode_.size(); t-- > 0;) {
      later = episode_[t].value += agent.gamma * later;
    }
    if (first_visit_only_) keep_first_visits(agent);
    for (const auto [state, action, value] : episode_) {
      agent.learn(state, action, value, agent.step_size(state, action));
    }
    episode_.clear();
  }

  void persist(Snapshot& snapshot, const Learner& agent) {
    snapshot.list("episode", episode_);
    snapshot.value("estimate", estimate_);
    for (const Step& step : episode_) {
      snapshot.check(agent.has_pair(step.state, step.action), "episode");
    }
  }

 private:
  struct Step {
    std::uint64_t state, action;
    double value;  // the reward, and once the episode is over the return
  };

  void keep_first_visits(const Learner& agent) {
    const auto seen = [&](const Step& step) -> std::uint16_t& {
      return is_seen_[agent.table.cell(step.state, step.action)];
    };
    std::size_t kept = 0;
    for (const Step step : episode_) {  // without a branch, since repeats are unpredictable
      episode_[kept] = step;
      kept += 1 - std::exchange(seen(step), 1);
    }
    episode_.resize(kept);
    for (const Step& step : episode_) seen(step) = 0;
  }

  bool first_visit_only_;
  std::vector<Step> episode_;
  Buffer<std::uint16_t> is_seen_;  // not bytes, which the compiler must assume alias everything
  double estimate_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
