// Threads that live for one call, so that nothing is left to break in a forked child.
#pragma once

#include <functional>

#include "core/monitor.hpp"

namespace rlfast {

// Runs work(0) here and work(1) .. work(threads - 1) on new threads, and waits for them all while
// keeping the monitor alive. An exception stops the monitor and is rethrown here.
void run_on_threads(int threads, Monitor& monitor, const std::function<void(int thread)>& work);

}  // namespace rlfast
