#include "bindings/live_reinforce.hpp"
#include "bindings/snapshot.hpp"
#include "core/require.hpp"

namespace rlfast::bindings {
namespace {

using gradient::Design;
using gradient::Reinforce;

// A saved policy, for questions.
class Actor {
 public:
  Actor(const Design& design, std::uint64_t seed, const NamedArrays& arrays, std::int64_t n_states)
      : design_(design),
        n_states_(n_states),
        policy_(make_policy(design, seed)),
        seen_(design.n_features) {
    Snapshot snapshot = snapshot_of(arrays);
    snapshot.is_restoring = true;
    policy_->persist(snapshot);
    require(policy_->health() != Health::overflowed, "the policy's weights are not finite");
    policy_->reserve_states(n_states);
  }

  // `inputs` has a state or a row of features for each observation. `legal` has a row for each.
  Array<double> probabilities(const Array<double>& inputs,
                              const std::optional<Array<bool>>& legal) {
    const std::int64_t rows = count_rows(inputs);
    const std::int64_t width = design_.n_actions;
    require(!legal || legal->size() == rows * width, "legal needs a flag for each action");
    std::vector<double> table(rows * width);
    std::vector<std::int32_t> list;
    for (std::int64_t row = 0; row < rows; ++row) {
      gradient::Sight sight = sight_of(inputs, row);
      if (legal) sight.legal = gradient::list_legal(view(*legal).subspan(row * width, width), list);
      const auto chances = policy_->probabilities(sight);
      for (std::int32_t i = 0; i < std::ssize(chances); ++i) {
        table[row * width + sight.action(i)] = chances[i];
      }
    }
    return Array<double>({rows, width}, table.data());
  }

  Array<double> values(const Array<double>& inputs) {
    std::vector<double> values(count_rows(inputs));
    for (std::int64_t row = 0; row < std::ssize(values); ++row) {
      values[row] = policy_->value(sight_of(inputs, row));
    }
    return to_numpy(std::move(values));
  }

 private:
  [[nodiscard]] std::int64_t count_rows(const Array<double>& inputs) const {
    return inputs.size() / std::max<std::int64_t>(design_.n_features, 1);
  }

  gradient::Sight sight_of(const Array<double>& inputs, std::int64_t row) {
    if (design_.n_features > 0)
      return seen_.only({0, inputs.data() + row * design_.n_features, {}});
    const double state = view(inputs)[row];
    require(state >= 0 && state < static_cast<double>(n_states_), "a state is out of range");
    return {static_cast<std::int64_t>(state), nullptr, {}};
  }

  Design design_;
  std::int64_t n_states_;
  std::unique_ptr<gradient::Policy> policy_;
  gradient::Episode seen_;
};

// The snapshot, and whether the policy has diverged.
std::pair<NamedArrays, bool> imitate(const Reinforce& experiment, std::uint64_t seed,
                                     const Array<std::uint64_t>& observations,
                                     const Array<double>& features,
                                     const Array<std::int64_t>& actions, const Array<bool>& legal,
                                     std::int64_t epochs, std::int64_t batch,
                                     const py::object& progress) {
  const gradient::Examples examples{view(observations), view(features), view(actions), view(legal)};
  auto [snapshot, health] = monitored(progress, [&](Monitor& monitor) {
    return experiment.imitate(seed, examples, epochs, batch, monitor);
  });
  return {arrays_of(std::move(snapshot)), health != Health::sound};
}

}  // namespace

void bind_gradient(py::module_ module) {
  py::class_<Design>(module, "Design")
      .def(py::init<std::int64_t, std::int64_t, std::int64_t, double, bool, bool, bool>(),
           "n_actions"_a, "n_features"_a, "hidden"_a, "gamma"_a, "adaptive"_a, "baseline"_a,
           "standardise"_a)
      .def_readonly("n_features", &Design::n_features);

  py::class_<gradient::Problem>(module, "Problem")
      .def_static(
          "of_model",
          [](std::shared_ptr<Sampler> sampler, const Array<double>& features) {
            return gradient::model_problem(std::move(sampler),
                                           {features.data(), features.data() + features.size()});
          },
          "sampler"_a, "features"_a)
      .def_static("of_simulator", &gradient::simulator_problem, "simulator"_a, "bins"_a)
      .def_static("of_live", &live_problem, "open_env"_a, "actions"_a, "partition"_a,
                  "gives_features"_a);

  py::classh<Reinforce, Experiment>(module, "Reinforce")
      .def(py::init<gradient::Problem, Design, Schedule, std::uint64_t>(), "problem"_a, "design"_a,
           "alpha"_a, "limit"_a)
      .def("imitate", &imitate, "seed"_a, "observations"_a, "features"_a, "actions"_a, "legal"_a,
           "epochs"_a, "batch"_a, "progress"_a);

  py::class_<Actor>(module, "Actor")
      .def(py::init<const Design&, std::uint64_t, const NamedArrays&, std::int64_t>(), "design"_a,
           "seed"_a, "snapshot"_a, "n_states"_a)
      .def("probabilities", &Actor::probabilities, "inputs"_a, "legal"_a)
      .def("values", &Actor::values, "inputs"_a);
}

}  // namespace rlfast::bindings
