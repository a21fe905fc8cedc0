#include "envs/simulator.hpp"

#include <cstring>
#include <string_view>

#include "bindings/bindings.hpp"
#include "core/require.hpp"
#include "envs/cart_pole.hpp"

namespace rlfast::bindings {
namespace {

std::vector<Simulator::Word> words_of(const Simulator& simulator, std::string_view state) {
  require(std::ssize(state) == simulator.state_size(), "the state has the wrong size");
  std::vector<Simulator::Word> words(simulator.state_words() + 1);
  std::memcpy(words.data(), state.data(), state.size());
  return words;
}

py::bytes bytes_of(const Simulator& simulator, const std::vector<Simulator::Word>& words) {
  return {reinterpret_cast<const char*>(words.data()), simulator.state_size()};
}

py::object observation_of(const Simulator& simulator) {
  if (simulator.n_features() == 0) return py::int_(simulator.key());
  return Array<double>(simulator.n_features(), simulator.features().data());
}

std::uintptr_t address_in(const py::capsule& capsule, const char* name) {
  const bool is_named = capsule.name() != nullptr && std::strcmp(capsule.name(), name) == 0;
  if (!is_named) throw py::type_error(std::string("the capsule must be named ") + name);
  return reinterpret_cast<std::uintptr_t>(capsule.get_pointer());
}

}  // namespace

void bind_simulator(py::module_ module) {
  module.attr("ABI_VERSION") = RLFAST_ABI_VERSION;
  module.attr("MAX_FEATURES") = RLFAST_MAX_FEATURES;
  module.attr("MAX_ACTIONS") = RLFAST_MAX_ACTIONS;
  py::register_exception<SimulatorError>(module, "SimulatorError", PyExc_RuntimeError).doc() =
      "An environment failed, or gave an answer that its definition rules out.";

  module.def(
      "env_address", [](const py::object& held) { return address_in(held, RLFAST_ENV_CAPSULE); },
      "capsule"_a);
  module.def(
      "function_address",
      [](const py::object& held) { return address_in(held, RLFAST_FUNCTION_CAPSULE); },
      "capsule"_a);
  module.def("cart_pole",
             []() -> py::object { return py::capsule(&cart_pole(), RLFAST_ENV_CAPSULE); });

  py::class_<Simulator>(module, "Simulator")
      .def(py::init([](std::uintptr_t address, const py::bytes& parameters, std::int64_t limit) {
             return Simulator(*reinterpret_cast<const rlfast_env*>(address),
                              std::as_bytes(std::span<const char>(std::string_view(parameters))),
                              limit);
           }),
           "address"_a, "parameters"_a, "time_limit"_a)
      .def_property_readonly("state_size", &Simulator::state_size)
      .def_property_readonly("n_actions", &Simulator::n_actions)
      .def_property_readonly("n_states", &Simulator::n_states)
      .def_property_readonly("n_features", &Simulator::n_features)
      .def_property_readonly("restricts_actions", &Simulator::restricts_actions)
      // These work on a copy, since a kernel may be copying the original without the GIL.
      .def(
          "reset",
          [](Simulator simulator, std::uint64_t random) {
            std::vector<Simulator::Word> words(simulator.state_words() + 1);
            simulator.reset(words.data(), random);
            return std::pair{bytes_of(simulator, words), observation_of(simulator)};
          },
          "random"_a)
      .def(
          "step",
          [](Simulator simulator, const py::bytes& state, std::int64_t action,
             std::uint64_t random) {
            auto words = words_of(simulator, state);
            require(std::ranges::binary_search(simulator.legal_actions(words.data()), action),
                    "the action is not legal in this state");
            const Simulator::Status status = simulator.step(words.data(), action, random);
            return std::tuple{bytes_of(simulator, words), observation_of(simulator),
                              simulator.reward(), status == Simulator::Status::terminated,
                              status == Simulator::Status::truncated};
          },
          "state"_a, "action"_a, "random"_a)
      .def(
          "legal_actions",
          [](Simulator simulator, const py::bytes& state) {
            const auto actions = simulator.legal_actions(words_of(simulator, state).data());
            return std::vector(actions.begin(), actions.end());
          },
          "state"_a);
}

}  // namespace rlfast::bindings
