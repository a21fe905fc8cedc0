#include "envs/simulator.hpp"

#include <numeric>
#include <string>

#include "core/require.hpp"

namespace rlfast {
namespace {

using std::to_string;

void require_within(const std::string& field, std::int64_t value, std::int64_t low,
                    std::int64_t high) {
  if (value >= low && value <= high) return;
  throw std::invalid_argument("the environment's " + field + " is " + to_string(value) +
                              "; it must be from " + to_string(low) + " to " + to_string(high));
}

// The version is read alone first, since another version's struct may be shorter.
rlfast_env validated(const rlfast_env& env) {
  if (env.version != RLFAST_ABI_VERSION) {
    throw std::invalid_argument("the environment was built for version " + to_string(env.version) +
                                " of rlfast.h, but this is version " +
                                to_string(RLFAST_ABI_VERSION) + "; compile it again");
  }
  require_within("state_size", env.state_size, 0, RLFAST_MAX_STATE_SIZE);
  require_within("n_actions", env.n_actions, 1, RLFAST_MAX_ACTIONS);
  require_within("n_states", env.n_states, 0, INT64_MAX);
  require_within("n_features", env.n_features, 0, RLFAST_MAX_FEATURES);
  require(env.n_states == 0 || env.n_features == 0,
          "an environment has n_states or n_features, not both");
  require(env.reset != nullptr && env.step != nullptr, "the environment lacks reset or step");
  return env;
}

[[noreturn]] void fail(const char* function, const std::string& what) {
  throw SimulatorError(std::string("the environment's ") + function + " " + what);
}

}  // namespace

Simulator::Simulator(const rlfast_env& env, std::span<const std::byte> parameters,
                     std::int64_t time_limit)
    : env_(validated(env)),
      time_limit_(time_limit),
      last_key_(static_cast<std::uint64_t>(env.n_states) - 1),
      parameters_(words_for(std::ssize(parameters))),
      allowed_(env.n_actions, 1),
      actions_(env.n_actions) {
  if (std::ssize(parameters) != env.parameters_size) {
    throw std::invalid_argument("the environment takes " + to_string(env.parameters_size) +
                                " bytes of parameters, not " + to_string(parameters.size()));
  }
  require(time_limit >= 0, "the time limit is negative");
  std::ranges::copy(parameters, std::as_writable_bytes(std::span(parameters_)).begin());
  std::iota(actions_.begin(), actions_.end(), 0);
}

std::span<const std::int32_t> Simulator::ask_legal_actions(const Word* state) {
  const std::span<const std::uint8_t> allowed = legal_flags(state);
  std::size_t count = 0;
  for (std::int32_t action = 0; action < env_.n_actions; ++action) {
    actions_[count] = action;
    count += allowed[action] != 0 ? 1 : 0;
  }
  return {actions_.data(), count};
}

void Simulator::fail_with_status(const char* function, int status) {
  fail(function, status == RLFAST_FAILED ? "failed: it returned 0"
                                         : "returned the invalid status " + to_string(status));
}

void Simulator::fail_with_no_action() {
  throw SimulatorError("the environment allowed no action in a state that has not terminated");
}

void Simulator::fail_with_reward() const {
  fail("step", "gave the reward " + to_string(out_.reward));
}

void Simulator::fail_with_key(const char* function) const {
  fail(function, "gave the state " + to_string(static_cast<std::int64_t>(out_.key)) +
                     ", which is not from 0 to " + to_string(last_key_));
}

void Simulator::fail_with_feature(const char* function) const {
  const auto values = features();
  const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  fail(function, "gave " + to_string(*bad) + " as feature " + to_string(bad - values.begin()));
}

}  // namespace rlfast
