#include "learn/model_env.hpp"
#include "learn/model_experiment.hpp"
#include "learn/single_run.hpp"
#include "learn/transition_run.hpp"

namespace rlfast {

template <>
std::unique_ptr<Run> start_on_model<RLFAST_LEVEL::kLevel>(const ModelExperiment& experiment,
                                                          std::uint64_t seed) {
  using namespace RLFAST_LEVEL;
  const Sampler& sampler = *experiment.sampler;
  const Settings& settings = experiment.settings;
  if (!experiment.from_transitions) {
    return start_single_run(settings, ModelEnv(sampler, experiment.time_limit), seed);
  }
  if (experiment.is_beyond_cache(1)) {
    return std::make_unique<TransitionRun<ScannedTable<OneLane>>>(settings, sampler, seed);
  }
  return std::make_unique<TransitionRun<CachedTable>>(settings, sampler, seed);
}

}  // namespace rlfast
