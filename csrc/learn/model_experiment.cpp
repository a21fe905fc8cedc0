#include "learn/model_experiment.hpp"

#include "core/require.hpp"

namespace rlfast {

ModelExperiment::ModelExperiment(std::shared_ptr<const Sampler> model, std::uint64_t limit,
                                 Settings learner, bool transitions)
    : sampler(std::move(model)),
      time_limit(limit),
      settings(std::move(learner)),
      from_transitions(transitions) {
  require(sampler != nullptr, "an experiment needs a model");
  for (const auto* table : {&settings.q0_table, &settings.target_policy}) {
    require(table->empty() || table->size() == sampler->legal.size(),
            "a table of the learner does not fit the model");
  }
}

std::unique_ptr<Run> ModelExperiment::start(std::uint64_t seed) const {
  return dispatch([&]<Level kLevel>() { return start_on_model<kLevel>(*this, seed); });
}

bool ModelExperiment::is_beyond_cache(std::uint64_t tables) const {
  constexpr std::uint64_t kCacheBytes = std::uint64_t{2} << 20;
  return sampler->bytes() + tables * sampler->legal.size() * sizeof(double) > kCacheBytes;
}

}  // namespace rlfast
