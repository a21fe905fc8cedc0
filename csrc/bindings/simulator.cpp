#include "envs/simulator.hpp"

#include <pybind11/typing.h>

#include <cstring>
#include <string_view>

#include "bindings/bindings.hpp"
#include "bindings/live.hpp"
#include "bindings/observations.hpp"
#include "core/require.hpp"
#include "envs/cart_pole.hpp"

namespace rlfast::bindings {
namespace {

// A state for one call from Python, followed by a pattern that shows writes past its end.
class GuardedState {
 public:
  explicit GuardedState(const Simulator& simulator)
      : size_(simulator.state_words()), bytes_(simulator.state_size()), words_(size_) {
    words_.resize(size_ + kGuardWords, kPattern);
  }

  GuardedState(const Simulator& simulator, std::string_view state) : GuardedState(simulator) {
    require(std::ssize(state) == bytes_, "the state has the wrong size");
    std::memcpy(words_.data(), state.data(), state.size());
  }

  Simulator::Word* data() { return words_.data(); }

  [[nodiscard]] py::bytes bytes() const {
    if (std::count(words_.begin() + size_, words_.end(), kPattern) != kGuardWords) {
      throw SimulatorError("the environment wrote past the end of its state; raise state_size");
    }
    return {reinterpret_cast<const char*>(words_.data()), bytes_};
  }

 private:
  static constexpr std::int64_t kGuardWords = 128;
  static constexpr Simulator::Word kPattern = 0xA5C3'96E1'5A3C'691E;

  std::int64_t size_, bytes_;
  std::vector<Simulator::Word> words_;
};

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
            GuardedState words(simulator);
            simulator.reset(words.data(), random);
            return std::pair{words.bytes(), observation_of(simulator)};
          },
          "random"_a)
      .def(
          "step",
          [](Simulator simulator, const py::bytes& state, std::int64_t action,
             std::uint64_t random) {
            GuardedState words(simulator, state);
            require(std::ranges::binary_search(simulator.legal_actions(words.data()), action),
                    "the action is not legal in this state");
            const Simulator::Status status = simulator.step(words.data(), action, random);
            return std::tuple{words.bytes(), observation_of(simulator), simulator.reward(),
                              status == Simulator::Status::terminated,
                              status == Simulator::Status::truncated};
          },
          "state"_a, "action"_a, "random"_a)
      .def(
          "legal_actions",
          [](Simulator simulator, const py::bytes& state) {
            const auto actions = simulator.legal_actions(GuardedState(simulator, state).data());
            return std::vector(actions.begin(), actions.end());
          },
          "state"_a);

  using AxisFields = std::tuple<std::optional<std::vector<double>>, std::int64_t, std::uint64_t>;
  py::class_<Partition>(module, "Partition")
      .def(
          py::init([](const std::vector<AxisFields>& fields, bool is_hashed) {
            std::vector<Partition::Axis> axes;
            axes.reserve(fields.size());
            for (const auto& [edges, low, last] : fields) {
              axes.push_back({edges.has_value(), edges.value_or(std::vector<double>()), low, last});
            }
            return Partition(std::move(axes), is_hashed);
          }),
          "axes"_a, "is_hashed"_a)
      .def(
          "key", [](const Partition& self, py::handle seen) { return key_of(self, seen); },
          "observation"_a)
      .def(
          "numbers",
          [](const Partition& self, py::handle seen) {
            Array<double> numbers(std::ssize(self.axes()));
            key_of(self, seen, {numbers.mutable_data(), self.axes().size()});
            return numbers;
          },
          "observation"_a);

  py::class_<LiveEnv>(module, "LiveEnv")
      .def(py::init<py::object, py::typing::Tuple<int, py::ellipsis>, Partition>(), "env"_a,
           "actions"_a, "partition"_a)
      .def("simulator", &LiveEnv::simulator, py::keep_alive<0, 1>())
      .def("forget", &LiveEnv::forget);
}

}  // namespace rlfast::bindings
