// One run of any learner on any problem, as `train` and `sweep` drive it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/growing.hpp"
#include "core/snapshot.hpp"
#include "learn/health.hpp"

namespace rlfast {

inline constexpr std::uint64_t kUnlimited = INT64_MAX;

// A point in a run. It is reached as soon as either count is.
struct Moment {
  std::uint64_t steps = kUnlimited, episodes = kUnlimited;

  [[nodiscard]] bool has_reached(Moment goal) const {
    return steps >= goal.steps || episodes >= goal.episodes;
  }
};

// Sums over the episodes that ended since the tally was last cleared.
struct Tally {
  double returns = 0;
  std::uint64_t lengths = 0, episodes = 0;
};

// Each finished episode's undiscounted return and its length.
struct EpisodeLog {
  Growing<double> returns;
  Growing<std::int64_t> lengths;
};

// A table of values whose rows are `stride` apart.
struct TableView {
  const double* values = nullptr;
  std::uint64_t n_states = 0, n_actions = 0, stride = 0;

  [[nodiscard]] std::span<const double> row(std::uint64_t state) const {
    return {values + state * stride, n_actions};
  }
  // With the padding between rows, which holds illegal actions.
  [[nodiscard]] std::span<const double> cells() const { return {values, n_states * stride}; }
};

class Run {
 public:
  virtual ~Run() = default;

  // Learns until `goal`, adding to `log` if there is one.
  virtual void advance(Moment goal, EpisodeLog* log) = 0;
  [[nodiscard]] virtual Moment now() const = 0;
  virtual Tally take_tally() = 0;
  virtual TableView q() = 0;
  virtual Health health() = 0;

  // Stores the run, which must then not go on; or restores one that has just been made.
  virtual void persist(Snapshot& snapshot) = 0;
};

// A learner paired with a problem. Many threads may use one at once.
class Experiment {
 public:
  virtual ~Experiment() = default;

  [[nodiscard]] virtual std::unique_ptr<Run> start(std::uint64_t seed) const = 0;
};

}  // namespace rlfast
