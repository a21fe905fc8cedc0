#include "learn/train.hpp"

#include <cmath>

#include "core/require.hpp"
#include "learn/measures.hpp"
#include "learn/pacer.hpp"

namespace rlfast {
namespace {

std::uint64_t next_multiple(std::uint64_t count, std::uint64_t interval) {
  return interval == kUnlimited ? kUnlimited : (count / interval + 1) * interval;
}

// The table as it was at the last measurement.
class Baseline {
 public:
  void take(const TableView& q) {
    values_.resize(q.n_states * q.n_actions);
    copy_table(q, values_);
  }

  // States that were met since then are left out.
  double largest_change(TableView q) const {
    q.n_states = std::min(q.n_states, values_.size() / q.n_actions);
    return largest_error(q, values_);
  }

  void persist(Snapshot& snapshot) { snapshot.list("tracked_q", values_); }

 private:
  Buffer<double> values_;
};

}  // namespace

Trained train(const Experiment& experiment, std::uint64_t seed, std::optional<Snapshot> earlier,
              Moment budget, const Tracking& tracking, Monitor& monitor,
              const std::function<void()>& absorb) {
  const Moment every = tracking.every;
  require(every.steps > 0 && every.episodes > 0, "the tracking interval must be positive");
  const bool is_tracking = every.steps != kUnlimited || every.episodes != kUnlimited;

  const std::unique_ptr<Run> run = experiment.start(seed);
  Baseline baseline;
  if (earlier) {
    earlier->is_restoring = true;
    run->persist(*earlier);
    baseline.persist(*earlier);
    earlier->check(!run->now().has_reached({kUnlimited / 2, kUnlimited / 2}), "steps");
    earlier.reset();
  } else if (is_tracking) {
    baseline.take(run->q());
  }

  Trained result;
  const Moment goal{std::min(run->now().steps + budget.steps, kUnlimited),
                    std::min(run->now().episodes + budget.episodes, kUnlimited)};
  Pacer pacer(monitor, budget.steps != kUnlimited);
  for (Moment now = run->now(); !now.has_reached(goal) && !monitor.stopped();) {
    const Moment due{next_multiple(now.steps, every.steps),
                     next_multiple(now.episodes, every.episodes)};
    const std::uint64_t inspection = next_inspection(now.steps);
    const Moment pause{std::min({goal.steps, due.steps, inspection}),
                       std::min(goal.episodes, due.episodes)};
    try {
      pacer.advance(*run, pause, &result.log);
    } catch (...) {
      absorb();
      monitor.stop();
    }
    now = run->now();
    if (now.steps == inspection && run->health() == Health::overflowed) break;
    if (!now.has_reached(due)) continue;
    const TableView q = run->q();
    result.tracked.insert(result.tracked.end(),
                          {static_cast<double>(now.steps), static_cast<double>(now.episodes),
                           baseline.largest_change(q),
                           tracking.truth.empty() ? NAN : largest_error(q, tracking.truth)});
    baseline.take(q);
    monitor.proceed();  // measuring a large table may take far longer than the steps did
  }

  result.reached = run->now();
  result.has_diverged = run->health() != Health::sound;
  run->persist(result.snapshot);
  baseline.persist(result.snapshot);
  return result;
}

}  // namespace rlfast
