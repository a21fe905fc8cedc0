// One run, from its start or from a snapshot, with every episode recorded.
#pragma once

#include <optional>

#include "core/monitor.hpp"
#include "learn/run.hpp"

namespace rlfast {

// Measures taken whenever one of the run's two counts is a multiple of its interval.
struct Tracking {
  Moment every;
  std::span<const double> truth;  // or empty
};

struct Trained {
  Snapshot snapshot;
  Moment reached;
  bool has_diverged = false;
  EpisodeLog log;
  Buffer<double> tracked;  // (measurements, 4): steps, episodes, largest change, largest error
};

// Only what is new goes into `log` and `tracked`. A run whose values overflow stops early.
// `absorb` is called while an exception from a step is handled. Unless it throws, the run stops
// there and is kept: that is how Ctrl-C arrives when an environment is running Python code.
Trained train(const Experiment& experiment, std::uint64_t seed, std::optional<Snapshot> earlier,
              Moment budget, const Tracking& tracking, Monitor& monitor,
              const std::function<void()>& absorb);

}  // namespace rlfast
