// Advances runs in slices of a few milliseconds, whatever a step costs, so that they can be
// stopped.
#pragma once

#include <algorithm>

#include "core/monitor.hpp"
#include "learn/run.hpp"

namespace rlfast {

class Pacer {
 public:
  // The monitor hears of the work in steps, or else in episodes.
  Pacer(Monitor& monitor, bool by_steps)
      : monitor_(monitor), unit_(by_steps ? &Moment::steps : &Moment::episodes) {}

  // Returns whether the run reached `goal`, rather than being stopped.
  bool advance(Run& run, Moment goal, EpisodeLog* log) {
    for (Moment now = run.now(); !now.has_reached(goal);) {
      run.advance({std::min(goal.steps, now.steps + slice_ - taken_), goal.episodes}, log);
      const Moment before = std::exchange(now, run.now());
      taken_ += now.steps - before.steps;
      work_ += now.*unit_ - before.*unit_;
      if (taken_ >= slice_ && !end_slice()) return now.has_reached(goal);
    }
    return true;
  }

 private:
  static constexpr std::chrono::milliseconds kSliceTime{2};
  static constexpr std::uint64_t kLongestSlice = 1 << 16;

  bool end_slice() {
    const auto time = Monitor::Clock::now();
    const bool was_quick = time - std::exchange(began_, time) < kSliceTime;
    slice_ = was_quick ? std::min(2 * slice_, kLongestSlice) : (slice_ + 1) / 2;
    taken_ = 0;
    return monitor_.proceed(static_cast<std::int64_t>(std::exchange(work_, 0)));
  }

  Monitor& monitor_;
  std::uint64_t Moment::* unit_;
  std::uint64_t slice_ = 4, taken_ = 0, work_ = 0;
  Monitor::Clock::time_point began_ = Monitor::Clock::now();
};

}  // namespace rlfast
