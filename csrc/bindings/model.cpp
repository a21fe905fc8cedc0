#include "envs/model.hpp"

#include "bindings/bindings.hpp"

namespace rlfast::bindings {

void bind_model(py::module_ module) {
  using Offsets = const Array<std::int64_t>&;
  using Indices = const Array<std::int32_t>&;
  using Reals = const Array<double>&;
  // A Model is a view: it keeps each array alive, so none may be a converted copy.
  py::class_<Model>(module, "Model")
      .def(py::init([](std::int64_t n_actions, Offsets first_pair, Indices action,
                       Offsets first_outcome, Indices next_state, Reals probability, Reals reward,
                       Reals reward_std, const Array<bool>& terminated, Reals start) {
             const Model model{n_actions,           view(first_pair), view(action),
                               view(first_outcome), view(next_state), view(probability),
                               view(reward),        view(reward_std), view(terminated),
                               view(start)};
             model.validate();
             return model;
           }),
           "n_actions"_a, "first_pair"_a.noconvert(), "action"_a.noconvert(),
           "first_outcome"_a.noconvert(), "next_state"_a.noconvert(), "probability"_a.noconvert(),
           "reward"_a.noconvert(), "reward_std"_a.noconvert(), "terminated"_a.noconvert(),
           "start"_a.noconvert(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>(),
           py::keep_alive<1, 5>(), py::keep_alive<1, 6>(), py::keep_alive<1, 7>(),
           py::keep_alive<1, 8>(), py::keep_alive<1, 9>(), py::keep_alive<1, 10>(),
           py::keep_alive<1, 11>());
}

}  // namespace rlfast::bindings
