// Advances runs in slices of a few milliseconds, whatever a step costs, so that they can be
// stopped.
#pragma once

#include <algorithm>

#include "core/monitor.hpp"
#include "learn/run.hpp"

namespace rlfast {

// How many steps take a few milliseconds.
class Slice {
 public:
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  // Called when that many have been taken.
  void end() {
    const auto time = Monitor::Clock::now();
    const bool was_quick = time - std::exchange(began_, time) < kTime;
    steps_ = was_quick ? std::min(2 * steps_, kLongest) : (steps_ + 1) / 2;
  }

 private:
  static constexpr std::chrono::milliseconds kTime{2};
  static constexpr std::uint64_t kLongest = 1 << 16;

  std::uint64_t steps_ = 1;
  Monitor::Clock::time_point began_ = Monitor::Clock::now();
};

class Pacer {
 public:
  // The monitor hears of the work in steps, or else in episodes.
  Pacer(Monitor& monitor, bool by_steps)
      : monitor_(monitor), unit_(by_steps ? &Moment::steps : &Moment::episodes) {}

  // Returns whether the run reached `goal`, rather than being stopped.
  bool advance(Run& run, Moment goal, EpisodeLog* log) {
    for (Moment now = run.now(); !now.has_reached(goal);) {
      run.advance({std::min(goal.steps, now.steps + slice_.steps() - taken_), goal.episodes}, log);
      const Moment before = std::exchange(now, run.now());
      taken_ += now.steps - before.steps;
      work_ += now.*unit_ - before.*unit_;
      if (taken_ >= slice_.steps() && !end_slice()) return now.has_reached(goal);
    }
    return true;
  }

 private:
  bool end_slice() {
    slice_.end();
    taken_ = 0;
    return monitor_.proceed(static_cast<std::int64_t>(std::exchange(work_, 0)));
  }

  Monitor& monitor_;
  std::uint64_t Moment::* unit_;
  Slice slice_;
  std::uint64_t taken_ = 0, work_ = 0;
};

}  // namespace rlfast
