// The kernels' own guard against input that would be unsafe. Users get fuller messages from Python.
#pragma once

#include <stdexcept>

namespace rlfast {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace rlfast
