// A tabular learner on a simulator.
#pragma once

#include <functional>
#include <optional>

#include "core/level.hpp"
#include "envs/partition.hpp"
#include "envs/simulator.hpp"
#include "learn/run.hpp"
#include "learn/settings.hpp"

namespace rlfast {

class SimulatorRows;

// A run that a caller who holds the environment can also take a stage at a time.
class StagedRun : public Run {
 public:
  // Truncates the episode that is under way, if any, and starts another.
  virtual void begin_episode(EpisodeLog* log) = 0;
  // Takes `action()` and learns from it. If that ends the episode, no other starts.
  virtual void take_step(EpisodeLog* log) = 0;
  // The environment is no longer where the run left it, so the episode cannot go on.
  virtual void lose_episode() = 0;

  // The key of the current state, or nothing if no episode is under way.
  [[nodiscard]] virtual std::optional<std::uint64_t> key() const = 0;
  // The action to take, or nothing if the current state's values have overflowed.
  [[nodiscard]] virtual std::optional<std::uint64_t> action() const = 0;
  [[nodiscard]] virtual const SimulatorRows& rows() const = 0;
};

// How a learner's table is laid over a simulator.
struct Tabulation {
  // The weight of each action in a state, given its key and its legal actions.
  using Policy = std::function<std::vector<double>(std::uint64_t, std::span<const std::uint8_t>)>;

  Partition partition;
  std::uint64_t n_keys;  // the keys are the rows; or 0, if rows are added as keys are met
  Settings settings;
  Policy policy;  // if there is one it acts, and the learner has the one action of following it
};

struct SimulatorExperiment final : Experiment, Tabulation {
  SimulatorExperiment(Simulator environment, Tabulation tabulation);

  [[nodiscard]] std::unique_ptr<Run> start(std::uint64_t seed) const override;
  [[nodiscard]] std::unique_ptr<StagedRun> start_staged(std::uint64_t seed) const;

  [[nodiscard]] std::uint64_t time_limit() const {
    return simulator.time_limit() == 0 ? kUnlimited : simulator.time_limit();
  }

  // The key of the latest observation of a copy of `simulator`.
  [[nodiscard, gnu::always_inline]] std::uint64_t key_of(const Simulator& copy) const {
    return copy.n_features() == 0 ? copy.key() : partition.key(copy.features());
  }

  Simulator simulator;
};

template <Level>
std::unique_ptr<StagedRun> start_on_simulator(const SimulatorExperiment& experiment,
                                              std::uint64_t seed);

}  // namespace rlfast
