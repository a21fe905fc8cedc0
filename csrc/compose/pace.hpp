// When a search must stop, and the threads that it may use.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>

#include "compose/graph.hpp"
#include "core/threads.hpp"

namespace rlfast::compose {

class Pace {
 public:
  Pace(const Problem& problem, double seconds, int threads, Monitor& monitor)
      : seconds_(seconds), monitor_(monitor) {
    for (int thread = 0; thread < threads; ++thread) workspaces_.emplace_back(problem);
  }

  [[nodiscard]] int threads() const { return static_cast<int>(workspaces_.size()); }
  Workspace& workspace(int thread = 0) { return workspaces_[thread]; }
  Monitor& monitor() { return monitor_; }

  [[nodiscard]] bool is_late() const {
    return std::chrono::duration<double>(Monitor::Clock::now() - began_).count() >= seconds_;
  }
  bool proceed() { return monitor_.proceed() && !is_late(); }

  // For the calling thread's inner loops: looks at the clock only after some work.
  bool proceed_soon() {
    const std::int64_t work = workspace().evaluator.work() + (calls_ += 100);
    if (work < next_look_) return true;
    if (!proceed()) return false;
    next_look_ = work + 100'000;
    return true;
  }

  // Calls task(index, thread) for each index below `count`, `batch` at a time on any thread.
  template <class Task>
  void share(std::size_t count, std::size_t batch, Task task) {
    std::atomic<std::size_t> next{0};
    const auto useful = static_cast<int>(std::min(workspaces_.size(), (count + batch - 1) / batch));
    run_on_threads(useful, monitor_, [&](int thread) {
      for (std::size_t start = next.fetch_add(batch); start < count;
           start = next.fetch_add(batch)) {
        for (std::size_t i = start; i < std::min(start + batch, count); ++i) task(i, thread);
      }
    });
  }

 private:
  Monitor::Clock::time_point began_ = Monitor::Clock::now();
  double seconds_;
  Monitor& monitor_;
  std::deque<Workspace> workspaces_;
  std::int64_t calls_ = 0, next_look_ = 0;
};

}  // namespace rlfast::compose
