#include "core/threads.hpp"

#include <future>
#include <new>
#include <system_error>
#include <vector>

namespace rlfast {
namespace {

struct NoRoomForThread : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override {
    return "the system's limit on memory or threads leaves no room for another; lower threads=";
  }
};

std::future<void> start(const std::function<void()>& task) {
  try {
    return std::async(std::launch::async, task);
  } catch (const std::system_error&) {
    throw NoRoomForThread();
  }
}

}  // namespace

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
      others.push_back(start([&, thread] { stopping_on_failure([&] { work(thread); }); }));
    }
    work(0);
    for (auto& other : others) {
      while (other.wait_for(Monitor::kInterval) == std::future_status::timeout) monitor.proceed();
      other.get();
    }
  });
}

}  // namespace rlfast
