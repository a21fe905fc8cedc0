// A run on its own: the loop with one lane, and the choice of its rule.
#pragma once

#include "learn/loop.hpp"
#include "learn/rules/dyna.hpp"
#include "learn/rules/monte_carlo.hpp"
#include "learn/rules/n_step.hpp"
#include "learn/rules/one_step.hpp"
#include "learn/rules/traces.hpp"

namespace rlfast::RLFAST_LEVEL {

// Calls use.operator()<R>() with the rule for a single run of these settings.
template <class Use>
auto with_rule(const Settings& settings, Use&& use) {
  if (settings.is_one_step()) return with_one_step_rule<CachedTable>(settings.method, use);
  if (settings.trace != Trace::none) return use.template operator()<Traces>();
  switch (settings.method) {
    case Method::first_visit:
    case Method::every_visit:
      return use.template operator()<MonteCarlo>();
    case Method::dyna_q:
      return use.template operator()<DynaQ>();
    case Method::prioritized_sweeping:
      return use.template operator()<PrioritizedSweeping>();
    default:
      return use.template operator()<NStep>();
  }
}

template <class AnyRule, class Env, class Interface = Run>
class SingleRun : public Interface {
 public:
  SingleRun(const Settings& settings, Env env, std::uint64_t seed)
      : loop_(settings, std::move(env)) {
    loop_.begin(0, settings, seed);
  }

  void advance(Moment goal, EpisodeLog* log) override {
    if (loop_.now(0).has_reached(goal)) return;
    for (std::uint64_t left = goal.steps - loop_.now(0).steps; left > 0; --left) {
      const bool has_ended = loop_.learn(loop_.move());
      if (has_ended) [[unlikely]] {
        loop_.restart(0, log);
        if (loop_.now(0).episodes == goal.episodes) left = 1;
      }
      loop_.act();
      loop_.follow(!has_ended);
    }
  }

  [[nodiscard]] Moment now() const override { return loop_.now(0); }
  Tally take_tally() override { return loop_.take_tally(0); }
  TableView q() override { return loop_.q(0); }
  Health health() override { return loop_.health(0); }
  void persist(Snapshot& snapshot) override { loop_.persist(snapshot); }

 protected:
  Loop<AnyRule, Env> loop_;
};

// `settings` must outlive the run.
template <class Env>
std::unique_ptr<Run> start_single_run(const Settings& settings, Env env, std::uint64_t seed) {
  return with_rule(settings, [&]<class AnyRule>() -> std::unique_ptr<Run> {
    return std::make_unique<SingleRun<AnyRule, Env>>(settings, std::move(env), seed);
  });
}

}  // namespace rlfast::RLFAST_LEVEL
