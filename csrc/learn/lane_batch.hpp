// Jobs that can share vector lanes: one problem, one rule, and schedules of one shape.
#pragma once

#include <atomic>
#include <optional>

#include "learn/model_experiment.hpp"
#include "learn/simulator_experiment.hpp"
#include "learn/sweep.hpp"

namespace rlfast {

// An experiment that can run in lanes. It is on a model or on a compiled simulator.
struct LaneShape {
  static std::optional<LaneShape> of(const Experiment& experiment);

  [[nodiscard]] bool can_share_lanes(const LaneShape& other) const;

  const ModelExperiment* on_model;
  const SimulatorExperiment* on_simulator;
  const Settings* settings;
  std::uint64_t n_states, n_actions, time_limit;
};

// The places of some jobs, which threads take one at a time.
class JobQueue {
 public:
  explicit JobQueue(std::span<const std::size_t> places) : places_(places) {}

  std::optional<std::size_t> take() {
    const std::size_t index = next_.fetch_add(1, std::memory_order_relaxed);
    return index < places_.size() ? std::optional(places_[index]) : std::nullopt;
  }

 private:
  std::span<const std::size_t> places_;
  std::atomic<std::size_t> next_{0};
};

struct LaneBatch {
  LaneShape shape;
  std::span<const Job> jobs;
  JobQueue& queue;
  std::size_t share;  // about how many of the jobs fall to one thread
  const Records& records;
  Monitor& monitor;
};

// Runs jobs on this thread until the queue is empty.
template <Level>
void run_in_lanes(const LaneBatch& batch);

}  // namespace rlfast
