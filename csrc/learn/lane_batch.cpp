#include "learn/lane_batch.hpp"

namespace rlfast {
namespace {

std::optional<LaneShape> on_model(const ModelExperiment& experiment) {
  if (experiment.from_transitions) return std::nullopt;
  return LaneShape{.on_model = &experiment,
                   .on_simulator = nullptr,
                   .settings = &experiment.settings,
                   .n_states = experiment.sampler->n_states,
                   .n_actions = experiment.sampler->n_actions,
                   .time_limit = experiment.time_limit};
}

std::optional<LaneShape> on_simulator(const SimulatorExperiment& experiment) {
  const Simulator& simulator = experiment.simulator;
  if (experiment.n_keys == 0 || experiment.policy || simulator.restricts_actions()) {
    return std::nullopt;
  }
  return LaneShape{.on_model = nullptr,
                   .on_simulator = &experiment,
                   .settings = &experiment.settings,
                   .n_states = experiment.n_keys,
                   .n_actions = static_cast<std::uint64_t>(simulator.n_actions()),
                   .time_limit = experiment.time_limit()};
}

}  // namespace

std::optional<LaneShape> LaneShape::of(const Experiment& experiment) {
  constexpr std::size_t kMostCells = std::size_t{1} << 24;  // a vector of such tables takes 2 GiB
  std::optional<LaneShape> shape;
  if (const auto* model = dynamic_cast<const ModelExperiment*>(&experiment)) {
    shape = rlfast::on_model(*model);
  } else if (const auto* simulator = dynamic_cast<const SimulatorExperiment*>(&experiment)) {
    shape = rlfast::on_simulator(*simulator);
  }
  const bool fits = shape && shape->settings->is_one_step() &&
                    shape->settings->exploration == Exploration::epsilon_greedy &&
                    shape->n_actions <= kMaxLaneActions &&
                    shape->n_states * shape->n_actions <= kMostCells;
  return fits ? shape : std::nullopt;
}

bool LaneShape::can_share_lanes(const LaneShape& other) const {
  // A sweep has one problem, but each policy to predict makes its own model of it.
  const auto sampler_of = [](const LaneShape& shape) {
    return shape.on_model != nullptr ? shape.on_model->sampler.get() : nullptr;
  };
  return sampler_of(*this) == sampler_of(other) && time_limit == other.time_limit &&
         settings->method == other.settings->method &&
         settings->alpha.has_shape_of(other.settings->alpha) &&
         settings->exploration_rate.has_shape_of(other.settings->exploration_rate);
}

}  // namespace rlfast
