#include "learn/simulator_experiment.hpp"

#include "core/require.hpp"
#include "learn/simulator_rows.hpp"

namespace rlfast {

SimulatorExperiment::SimulatorExperiment(Simulator environment, Tabulation tabulation)
    : Tabulation(std::move(tabulation)), simulator(std::move(environment)) {
  require(simulator.n_features() == 0 || simulator.n_features() == std::ssize(partition.axes()),
          "the bins do not fit the environment's features");
  require(n_keys <= SimulatorRows::kMaxCells / simulator.n_actions(), "the table is too large");
  for (const auto* table : {&settings.q0_table, &settings.target_policy}) {
    require(table->empty() || table->size() == n_keys * (policy ? 1 : simulator.n_actions()),
            "a table of the learner does not fit the environment");
  }
}

std::unique_ptr<Run> SimulatorExperiment::start(std::uint64_t seed) const {
  return start_staged(seed);
}

std::unique_ptr<StagedRun> SimulatorExperiment::start_staged(std::uint64_t seed) const {
  return dispatch([&]<Level kLevel>() { return start_on_simulator<kLevel>(*this, seed); });
}

}  // namespace rlfast
