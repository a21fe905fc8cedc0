// Passes over the states, shared among threads and open to Ctrl-C.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

#include "core/monitor.hpp"
#include "core/threads.hpp"

namespace rlfast::plan {

// The monitor's report throws to stop a planning kernel: half a pass is of no use.
struct Workers {
  int threads;
  Monitor& monitor;

  // Serial loops call this at every step.
  void poll(std::int64_t step) const {
    if ((step & 0xFFF) == 0) monitor.proceed();
  }

  // Calls visit(begin, end) on blocks that cover [0, count). `work` counts the outcomes in all.
  void for_blocks(std::int64_t count, std::int64_t work,
                  const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    constexpr std::int64_t kWorkPerBlock = 1 << 15;
    constexpr std::int64_t kBlocksPerThread = 6;  // any fewer do not pay for starting it
    const std::int64_t blocks = work / kWorkPerBlock;
    if (blocks <= 1) return visit(0, count);
    const std::int64_t size = count / blocks + 1;
    const auto used = std::clamp<std::int64_t>(blocks / kBlocksPerThread, 1, threads);
    std::atomic<std::int64_t> taken{0};
    run_on_threads(static_cast<int>(used), monitor, [&](int /*thread*/) {
      for (auto begin = taken.fetch_add(size); begin < count && monitor.proceed();
           begin = taken.fetch_add(size)) {
        visit(begin, std::min(begin + size, count));
      }
    });
  }
};

}  // namespace rlfast::plan
