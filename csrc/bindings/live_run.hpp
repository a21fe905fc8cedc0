// A tabular learner on a Gymnasium environment.
#pragma once

#include "bindings/live.hpp"
#include "learn/simulator_experiment.hpp"

namespace rlfast::bindings {

struct LiveExperiment final : Experiment {
  LiveExperiment(py::object open, py::tuple labels, Tabulation how);

  [[nodiscard]] std::unique_ptr<Run> start(std::uint64_t seed) const override;

  py::object open_env;  // returns a context manager, which lends the environment to one run
  py::tuple actions;
  Tabulation tabulation;
};

// A run together with its environment. It needs the GIL throughout its life.
struct LiveSession {
  LiveSession(const LiveExperiment& plan, std::uint64_t seed);

  py::object loan;  // dropping it hands the environment back
  LiveEnv env;
  SimulatorExperiment experiment;
  std::unique_ptr<StagedRun> run;
};

}  // namespace rlfast::bindings
