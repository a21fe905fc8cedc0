// Q-learning from transitions: each step starts in a fresh, uniformly drawn state.
#pragma once

#include <array>

#include "learn/model_env.hpp"
#include "learn/rules/one_step.hpp"
#include "learn/run.hpp"

namespace rlfast::RLFAST_LEVEL {

// The states do not depend on what is learnt, so on a large model scouts run ahead of the learner
// and fetch what it will need. They only guess its actions, and never change the result.
template <class Table>
class TransitionRun final : public Run {
 public:
  TransitionRun(const Settings& settings, const Sampler& sampler, std::uint64_t seed)
      : agent(settings, sampler.n_actions),
        env_(sampler, kUnlimited),
        live_states_(sampler.live_states),
        all_live_(live_states_.size() == sampler.n_states),
        events_(seed, kEventStream) {
    agent.begin(0, settings, seed);
    agent.random = Random(seed, kStepStream);
    env_.open_states(*this, 0);
  }

  void advance(Moment goal, EpisodeLog* /*log*/) override {
    if (steps_ >= goal.steps) return;
    if constexpr (std::is_same_v<Table, CachedTable>) {
      for (; steps_ < goal.steps; ++steps_) learn(draw());
    } else {
      advance_behind_scouts(goal.steps - steps_);
      steps_ = goal.steps;
    }
  }

  [[nodiscard]] Moment now() const override { return {steps_, 0}; }
  Tally take_tally() override { return {}; }
  TableView q() override { return agent.q(0); }
  Health health() override { return agent.health(0, env_, steps_); }

  void persist(Snapshot& snapshot) override {
    agent.persist(snapshot);
    snapshot.value("events", events_);
    snapshot.value("steps", steps_);
  }

  // ---- For the environment ----

  void resize(std::uint64_t n_states) { agent.resize(n_states); }
  void open_state(int lane, std::uint64_t state, std::span<const std::uint8_t> legal) {
    agent.open_state(lane, state, legal);
  }
  Random& events(int /*lane*/) { return events_; }

  Agent<Table> agent;

 private:
  struct Draw {
    std::uint64_t state, bits, likely_action;
  };
  static constexpr std::uint64_t kLead = 16;  // steps between one scout and the next

  RLFAST_INLINE Draw draw() {
    const std::uint64_t index =
        scale_to<std::uint64_t>(agent.random.next() >> 32, live_states_.size());
    return {all_live_ ? index : live_states_[index], agent.random.next(), 0};
  }

  RLFAST_INLINE void learn(const Draw& drawn) {
    const std::uint64_t action = agent.choose(drawn.state, drawn.bits >> 32);
    const auto step = env_.step(*this, drawn.state, action, low_half(drawn.bits));
    agent.explorer.note_step(agent.table, drawn.state, action);
    QLearning<Table>::observe(agent, drawn.state, action, step);
    agent.end_step();
  }

  void advance_behind_scouts(std::uint64_t steps) {
    std::array<Draw, 4 * kLead> ring{};
    // Unsigned wrap-around puts the turns before a stage's first one out of range too.
    const auto stage = [&](std::uint64_t turn, auto&& work) {
      if (turn < steps) work(ring[turn % ring.size()]);
    };
    for (std::uint64_t turn = 0; turn < steps + 3 * kLead; ++turn) {
      stage(turn, [&](Draw& next) {
        next = draw();
        agent.table.prefetch_row(next.state);
      });
      stage(turn - kLead, [&](Draw& next) {
        next.likely_action = agent.choose(next.state, next.bits >> 32);
        env_.prefetch_step(next.state, next.likely_action, low_half(next.bits));
        agent.updates.prefetch_count(agent.table.cell(next.state, next.likely_action));
      });
      stage(turn - 2 * kLead, [&](Draw& next) {
        agent.table.prefetch_row(
            env_.peek(next.state, next.likely_action, low_half(next.bits)).next_state);
      });
      stage(turn - 3 * kLead, [&](Draw& next) { learn(next); });
    }
  }

  ModelEnv env_;
  std::span<const std::uint32_t> live_states_;
  bool all_live_;
  Random events_;
  std::uint64_t steps_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
