// SARSA(lambda) and Watkins's Q(lambda), at a cost that follows the live traces.
//
// A trace holds the step size of the visit that made it, which is the form that true online
// traces need when the step size changes (van Seijen et al. 2016).
#pragma once

#include <vector>

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

// Many cells change each step, so keeping their rows' summaries would cost more than it saves.
class Traces : public Rule<ScannedTable<OneLane>> {
 public:
  static constexpr bool kNeedsNextAction = true;

  Traces(const Settings& settings, const Learner& agent)
      : Rule(settings, agent),
        kind_(settings.trace),
        is_watkins_(settings.method == Method::q_learning),
        decay_(settings.gamma * settings.lambda) {}

  void resize(const Learner& agent) { place_of_.resize(agent.n_states * agent.table.stride()); }

  RLFAST_INLINE void observe(Learner& agent, std::uint64_t state, std::uint64_t action,
                             const Transition<OneLane>& step) {
    cell_ = agent.table.cell(state, action);
    size_ = agent.step_size(cell_);
    reward_ = step.reward;
    if (step.terminated) update(agent, 0);
  }

  RLFAST_INLINE void follow(Learner& agent, bool /*where*/, std::uint64_t state,
                            std::uint64_t action) {
    const double taken = agent.table.get(state, action);
    const double next_value = is_watkins_ ? agent.table.best(state) : taken;
    update(agent, next_value);
    if (taken != next_value) clear();
  }

  void end_episode(Learner& /*agent*/, int /*lane*/) { clear(); }

  void persist(Snapshot& snapshot, const Learner& /*agent*/) {
    snapshot.list("traces", live_);
    snapshot.value("trace_memory", memory_);
    for (std::uint32_t place = 0; place < live_.size(); ++place) {
      snapshot.check(live_[place].cell < place_of_.size(), "traces");
      place_of_[live_[place].cell] = place;
    }
  }

 private:
  struct Live {
    std::uint64_t cell;
    double trace;
  };
  static constexpr std::uint64_t kPruneEvery = 32;
  static constexpr double kNegligible = 1e-12;  // of the step size

  RLFAST_INLINE void update(Learner& agent, double next_value) {
    double* q = agent.table.cells.memory.data();
    double& trace = trace_of(cell_);
    double error = reward_ + agent.gamma * next_value - q[cell_];
    if (kind_ == Trace::true_online) {
      const double drift = memory_.age == 0 ? 0 : q[cell_] - memory_.expected;
      trace += size_ * (1 - trace);
      error += drift;
      q[cell_] -= size_ * drift;
      memory_.expected = next_value;
    } else {
      trace = kind_ == Trace::accumulating ? trace + size_ : size_;
    }
    const double decay = decay_;
    for (Live& live : live_) {
      const double weight = live.trace;
      q[live.cell] += error * weight;
      live.trace = weight * decay;
    }
    if (++memory_.age % kPruneEvery == 0) prune();
  }

  void clear() {
    live_.clear();
    memory_ = {};
  }

  // A sparse set: `place_of_` may be stale, so that clearing the traces costs nothing.
  RLFAST_INLINE double& trace_of(std::uint64_t cell) {
    std::uint32_t& place = place_of_[cell];
    if (place >= live_.size() || live_[place].cell != cell) {
      place = live_.size();
      live_.push_back({cell, 0});
    }
    return live_[place].trace;
  }

  [[gnu::noinline]] void prune() {
    std::uint32_t kept = 0;
    for (const Live live : live_) {
      if (!(std::abs(live.trace) > kNegligible * size_)) continue;
      place_of_[live.cell] = kept;
      live_[kept++] = live;
    }
    live_.resize(kept);
  }

  Trace kind_;
  bool is_watkins_;
  double decay_;
  std::vector<Live> live_;
  Buffer<std::uint32_t> place_of_;
  struct {
    std::uint64_t age = 0;  // updates since the traces were cleared
    double expected = 0;    // the current pair's value before the last update
  } memory_;
  std::uint64_t cell_ = 0;
  double size_ = 0, reward_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
