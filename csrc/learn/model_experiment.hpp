// A tabular learner on a finite MDP.
#pragma once

#include "core/level.hpp"
#include "envs/sampler.hpp"
#include "learn/run.hpp"
#include "learn/settings.hpp"

namespace rlfast {

struct ModelExperiment final : Experiment {
  ModelExperiment(std::shared_ptr<const Sampler> model, std::uint64_t limit, Settings learner,
                  bool transitions);

  [[nodiscard]] std::unique_ptr<Run> start(std::uint64_t seed) const override;

  // Whether the model and some tables of values for it outgrow a core's own cache.
  [[nodiscard]] bool is_beyond_cache(std::uint64_t tables) const;

  std::shared_ptr<const Sampler> sampler;
  std::uint64_t time_limit;
  Settings settings;
  bool from_transitions;
};

template <Level>
std::unique_ptr<Run> start_on_model(const ModelExperiment& experiment, std::uint64_t seed);

}  // namespace rlfast
