#include "core/threads.hpp"

#include <future>
#include <vector>

namespace rlfast {

void run_on_threads(int threads, Monitor& monitor, const std::function<void(int thread)>& work) {
  const auto stopping_on_failure = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      monitor.stop();
      throw;
    }
  };
  std::vector<std::future<void>> others;  // their destructors join
  stopping_on_failure([&] {
    for (int thread = 1; thread < threads; ++thread) {
      others.push_back(std::async(std::launch::async,
                                  [&, thread] { stopping_on_failure([&] { work(thread); }); }));
    }
    work(0);
  });
  for (auto& other : others) {
    while (other.wait_for(Monitor::kInterval) == std::future_status::timeout) monitor.proceed();
    other.get();
  }
}

}  // namespace rlfast
