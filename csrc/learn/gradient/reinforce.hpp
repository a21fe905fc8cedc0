// REINFORCE as an experiment that `train` and `sweep` drive, and imitation as a start for it.
#pragma once

#include <span>
#include <utility>

#include "core/monitor.hpp"
#include "learn/gradient/policy.hpp"
#include "learn/gradient/world.hpp"
#include "learn/run.hpp"
#include "learn/schedule.hpp"

namespace rlfast::gradient {

// An expert's pairs. Either `observations` or `features` is empty.
struct Examples {
  std::span<const std::uint64_t> observations;  // (pairs), a model's states or a simulator's keys
  std::span<const double> features;             // (pairs, features)
  std::span<const std::int64_t> actions;        // (pairs)
  std::span<const bool> legal;                  // (pairs, actions), or empty for the problem's own
};

// A run's `q` is its policy's probabilities on a model, with -inf for illegal actions. On other
// problems it is one cell, which means nothing.
struct Reinforce final : Experiment {
  Reinforce(Problem task, const Design& shape, Schedule step_size, std::uint64_t episode_limit);

  [[nodiscard]] std::unique_ptr<Run> start(std::uint64_t seed) const override;

  // The snapshot of a run that has taken no step, after `epochs` shuffled passes over the examples.
  std::pair<Snapshot, Health> imitate(std::uint64_t seed, const Examples& examples,
                                      std::int64_t epochs, std::int64_t batch,
                                      Monitor& monitor) const;

  Problem problem;
  Design design;
  Schedule alpha;
  std::uint64_t limit;
};

}  // namespace rlfast::gradient
