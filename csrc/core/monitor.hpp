// Progress and interruption for long kernels.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>
#include <utility>

namespace rlfast {

class Monitor {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{40};

  // Receives the work done so far, and returns whether to go on.
  using Report = std::function<bool(std::int64_t done)>;

  explicit Monitor(Report report) : report_(std::move(report)) {}

  // Adds finished work and says whether to go on. Every thread calls this every few milliseconds;
  // only the thread that made the monitor reports, since only it may see Python's signals.
  bool proceed(std::int64_t work = 0) {
    if (work != 0) done_.fetch_add(work, std::memory_order_relaxed);
    if (!stopped() && std::this_thread::get_id() == owner_ && Clock::now() >= next_report_) {
      if (!report_(done_.load(std::memory_order_relaxed))) stop();
      next_report_ = Clock::now() + kInterval;
    }
    return !stopped();
  }

  void stop() { stopped_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

 private:
  Report report_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_report_ = Clock::now() + kInterval;
  std::atomic<std::int64_t> done_{0};
  std::atomic<bool> stopped_{false};
};

}  // namespace rlfast
