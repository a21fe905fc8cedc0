#include "learn/simulator_env.hpp"
#include "learn/single_run.hpp"

namespace rlfast {
namespace RLFAST_LEVEL {
namespace {

template <class AnyRule>
class SimulatorRun final : public SingleRun<AnyRule, SimulatorEnv, StagedRun> {
  using Base = SingleRun<AnyRule, SimulatorEnv, StagedRun>;
  using Base::loop_;

 public:
  using Base::Base;

  void advance(Moment goal, EpisodeLog* log) override {
    if (!key()) begin_episode(log);
    Base::advance(goal, log);
  }

  [[gnu::cold]] void begin_episode(EpisodeLog* log) override { loop_.begin_afresh(log); }

  [[gnu::cold]] void take_step(EpisodeLog* log) override {
    if (loop_.learn(loop_.move())) {
      loop_.end_episode(0, log);
      lose_episode();
    } else {
      loop_.act();
      loop_.follow(true);
    }
  }

  void lose_episode() override { loop_.env.is_under_way = 0; }

  [[nodiscard]] std::optional<std::uint64_t> key() const override {
    if (loop_.env.is_under_way == 0) return std::nullopt;
    return loop_.env.rows.key(loop_.state());
  }

  [[nodiscard]] std::optional<std::uint64_t> action() const override {
    const Row row = loop_.agent.table.row(loop_.state());
    for (std::uint64_t action = 0; action < row.size(); ++action) {
      const bool may_be_illegal = action != loop_.action();
      if (!std::isfinite(row[action]) && !(may_be_illegal && row[action] == kIllegal)) return {};
    }
    return loop_.env.acted(loop_.action());
  }

  [[nodiscard]] const SimulatorRows& rows() const override { return loop_.env.rows; }
};

}  // namespace
}  // namespace RLFAST_LEVEL

template <>
std::unique_ptr<StagedRun> start_on_simulator<RLFAST_LEVEL::kLevel>(
    const SimulatorExperiment& experiment, std::uint64_t seed) {
  using namespace RLFAST_LEVEL;
  const Settings& settings = experiment.settings;
  return with_rule(settings, [&]<class AnyRule>() -> std::unique_ptr<StagedRun> {
    return std::make_unique<SimulatorRun<AnyRule>>(settings, SimulatorEnv(experiment, seed), seed);
  });
}

}  // namespace rlfast
