// A Gymnasium environment as a problem for REINFORCE.
#pragma once

#include <pybind11/typing.h>

#include "bindings/live.hpp"
#include "learn/gradient/reinforce.hpp"

namespace rlfast::bindings {

// `open_env` returns a context manager, which lends the environment to one run. The policy sees
// the numbers of an observation if `gives_features`, and otherwise its key.
gradient::Problem live_problem(py::object open_env, py::typing::Tuple<int, py::ellipsis> actions,
                               const Partition& partition, bool gives_features);

}  // namespace rlfast::bindings
