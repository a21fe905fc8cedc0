#include "bindings/live.hpp"

#include <ranges>

#include "bindings/observations.hpp"
#include "core/require.hpp"

namespace rlfast::bindings {
namespace {

LiveEnv& env_in(const void* parameters) { return **static_cast<LiveEnv* const*>(parameters); }

// The items of what reset or step returned.
PyObject** items_of(const py::object& answer, Py_ssize_t count, const char* rule) {
  if (!answer) throw py::error_already_set();
  if (!PyTuple_Check(answer.ptr()) || PyTuple_GET_SIZE(answer.ptr()) != count) {
    throw SimulatorError(py::str("the environment's {}, not {!r:.200}").format(rule, answer));
  }
  return PySequence_Fast_ITEMS(answer.ptr());
}

bool is_true(PyObject* flag) {
  const int truth = PyObject_IsTrue(flag);
  if (truth < 0) throw py::error_already_set();
  return truth != 0;
}

double reward_of(py::handle reward) {
  const double value = PyFloat_AsDouble(reward.ptr());
  if (value != -1 || PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  throw SimulatorError(py::str("the environment's step gave the reward {!r:.200}").format(reward));
}

py::handle entry_of(const py::object& container, const py::str& name) {
  return PyDict_Check(container.ptr()) ? PyDict_GetItem(container.ptr(), name.ptr()) : nullptr;
}

}  // namespace

LiveEnv::LiveEnv(const py::object& env, py::tuple actions, Partition partition)
    : reset_(env.attr("reset")),
      step_(env.attr("step")),
      actions_(std::move(actions)),
      partition_(std::move(partition)) {}

Simulator LiveEnv::simulator() {
  const rlfast_env definition{
      .version = RLFAST_ABI_VERSION,
      .state_size = 0,
      .parameters_size = sizeof(void*),
      .n_actions = static_cast<std::int64_t>(actions_.size()),
      .n_states = 0,
      .n_features = 0,
      .reset =
          [](void*, std::uint64_t random, rlfast_output* out, const void* self) {
            LiveEnv& env = env_in(self);
            const bool is_due = env.history_.empty() || env.history_.size() >= kCallsPerSeed;
            // 31 bits, which any generator takes as a seed.
            const auto seed = static_cast<std::int64_t>(random >> 33);
            return env.reset(is_due ? std::optional(seed) : std::nullopt, out);
          },
      .step = [](void*, std::int64_t action, std::uint64_t, rlfast_output* out,
                 const void* self) { return env_in(self).step(action, out); },
      .legal = [](const void*, std::uint8_t* allowed,
                  const void* self) { return env_in(self).legal(allowed); }};
  LiveEnv* const self = this;
  return {definition, std::as_bytes(std::span(&self, 1)), 0};
}

std::optional<std::uint64_t> LiveEnv::replay(const History& history) {
  forget();
  if (history.empty()) return std::nullopt;
  require(
      std::ranges::all_of(history | std::views::drop(1),
                          [&](auto call) { return call >= kReset && call < std::ssize(actions_); }),
      "the history names an action that the environment does not have");
  rlfast_output out{};
  int status = reset(history.front(), &out);
  for (const std::int64_t call : history | std::views::drop(1)) {
    if (call != kReset && status != RLFAST_OK) return std::nullopt;
    status = call == kReset ? reset(std::nullopt, &out) : step(call, &out);
  }
  return status == RLFAST_OK ? std::optional(out.key) : std::nullopt;
}

int LiveEnv::reset(std::optional<std::int64_t> seed, rlfast_output* out) {
  const py::object answer = seed ? reset_("seed"_a = *seed) : reset_();
  PyObject** items = items_of(answer, 2, "reset must return (observation, info)");
  observation_ = py::reinterpret_borrow<py::object>(items[0]);
  info_ = py::reinterpret_borrow<py::object>(items[1]);
  if (seed) {
    history_.assign(1, *seed);
  } else {
    record(kReset);
  }
  out->key = key();
  return RLFAST_OK;
}

int LiveEnv::step(std::int64_t action, rlfast_output* out) {
  const auto answer = py::reinterpret_steal<py::object>(
      PyObject_CallOneArg(step_.ptr(), PyTuple_GET_ITEM(actions_.ptr(), action)));
  PyObject** items =
      items_of(answer, 5, "step must return (observation, reward, terminated, truncated, info)");
  observation_ = py::reinterpret_borrow<py::object>(items[0]);
  info_ = py::reinterpret_borrow<py::object>(items[4]);
  record(action);
  out->reward = reward_of(items[1]);
  if (is_true(items[2])) return RLFAST_TERMINATED;
  out->key = key();
  return is_true(items[3]) ? RLFAST_TRUNCATED : RLFAST_OK;
}

int LiveEnv::legal(std::uint8_t* allowed) const {
  py::handle given = entry_of(info_, mask_name_);
  if (!given) given = entry_of(observation_, mask_name_);
  if (!given || given.is_none()) {
    std::fill_n(allowed, actions_.size(), 1);
    return RLFAST_OK;
  }
  const auto mask = py::array_t<bool, py::array::c_style | py::array::forcecast>::ensure(given);
  if (!mask || mask.size() != std::ssize(actions_)) {
    throw SimulatorError(
        py::str("the action_mask {!r:.200} must have a flag for each of {} actions")
            .format(given, actions_.size()));
  }
  // NumPy takes any byte but zero for true, which a bool in C++ must not hold.
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(mask.data());
  std::transform(bytes, bytes + mask.size(), allowed, [](std::uint8_t flag) { return flag != 0; });
  return RLFAST_OK;
}

void LiveEnv::record(std::int64_t call) {
  if (history_.size() >= kLongestHistory) forget();
  if (!history_.empty()) history_.push_back(call);
}

std::uint64_t LiveEnv::key() {
  try {
    const std::uint64_t key = key_of(partition_, observation_, numbers_);
    return numbers_.empty() ? key : 0;
  } catch (const std::invalid_argument& error) {
    throw SimulatorError(error.what());
  }
}

}  // namespace rlfast::bindings
