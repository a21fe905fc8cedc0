#include <pybind11/functional.h>
#include <pybind11/typing.h>

#include "bindings/live_run.hpp"
#include "bindings/snapshot.hpp"
#include "learn/simulator_rows.hpp"

namespace rlfast::bindings {
namespace {

using Legal = std::span<const std::uint8_t>;

// None for control, "uniform", or a function of a key and its legal flags.
Tabulation::Policy policy_of(const py::object& policy) {
  if (policy.is_none()) return {};
  if (py::isinstance<py::str>(policy)) {
    return [](std::uint64_t, Legal legal) {
      std::vector<double> weights(legal.size());
      std::ranges::transform(legal, weights.begin(), [](std::uint8_t flag) { return flag != 0; });
      return weights;
    };
  }
  // A copy of this wrapper takes the GIL for itself, and so does a call.
  const auto weigh =
      policy.cast<std::function<std::vector<double>(std::uint64_t, std::vector<bool>)>>();
  return
      [weigh](std::uint64_t key, Legal legal) { return weigh(key, {legal.begin(), legal.end()}); };
}

// The kernel of rlfast.Agent: a run that Python takes a stage at a time.
class Stepper {
 public:
  Stepper(const LiveExperiment& experiment, std::uint64_t seed,
          const std::optional<NamedArrays>& earlier)
      : session_(experiment, seed) {
    if (!earlier) return;
    Snapshot snapshot = snapshot_of(*earlier);
    snapshot.is_restoring = true;
    run().persist(snapshot);
  }

  StagedRun& run() {
    if (!session_.run) throw std::runtime_error("the agent is in the middle of a step");
    return *session_.run;
  }

  // A stage may call a user's policy, which must not be able to change the run under it.
  void call(void (StagedRun::*stage)(EpisodeLog*)) {
    std::unique_ptr<StagedRun> busy = take_run();
    try {
      (*busy.*stage)(&log_);
    } catch (...) {
      session_.run = std::move(busy);
      throw;
    }
    session_.run = std::move(busy);
  }

  std::optional<std::vector<double>> row(std::uint64_t key) {
    const std::uint64_t index = run().rows().find(key);
    if (index == SimulatorRows::kAbsent) return std::nullopt;
    const std::span<const double> values = run().q().row(index);
    return std::vector(values.begin(), values.end());
  }

  // The snapshot, the episodes finished since this stepper was made, and whether it has diverged.
  // It cannot go on after.
  auto finish() {
    const bool has_diverged = run().health() != Health::sound;
    Snapshot snapshot;
    take_run()->persist(snapshot);
    return std::tuple(arrays_of(std::move(snapshot)), to_numpy(std::move(log_.returns)),
                      to_numpy(std::move(log_.lengths)), has_diverged);
  }

 private:
  std::unique_ptr<StagedRun> take_run() {
    run();
    return std::move(session_.run);
  }

  EpisodeLog log_;
  LiveSession session_;
};

}  // namespace

void bind_simulated(const py::module_& module) {
  py::class_<Tabulation>(module, "Tabulation")
      .def(py::init([](const Partition& partition, std::uint64_t n_keys, const Settings& settings,
                       const py::object& policy) {
             return Tabulation{partition, n_keys, settings, policy_of(policy)};
           }),
           "partition"_a, "n_keys"_a, "settings"_a, "policy"_a);
  py::classh<SimulatorExperiment, Experiment>(module, "SimulatorExperiment")
      .def(py::init<Simulator, Tabulation>(), "simulator"_a, "tabulation"_a);
  py::classh<LiveExperiment, Experiment>(module, "LiveExperiment")
      .def(py::init<py::object, py::typing::Tuple<int, py::ellipsis>, Tabulation>(), "open_env"_a,
           "actions"_a, "tabulation"_a);

  py::class_<Stepper>(module, "Stepper")
      .def(py::init<const LiveExperiment&, std::uint64_t, const std::optional<NamedArrays>&>(),
           "experiment"_a, "seed"_a, "earlier"_a)
      .def("begin_episode", [](Stepper& self) { self.call(&StagedRun::begin_episode); })
      .def("take_step", [](Stepper& self) { self.call(&StagedRun::take_step); })
      .def("key", [](Stepper& self) { return self.run().key(); })
      .def("action", [](Stepper& self) { return self.run().action(); })
      .def("steps", [](Stepper& self) { return self.run().now().steps; })
      .def("episodes", [](Stepper& self) { return self.run().now().episodes; })
      .def("row", &Stepper::row, "key"_a)
      .def("finish", &Stepper::finish);
}

}  // namespace rlfast::bindings
