#include "envs/cart_pole.hpp"

#include <cmath>
#include <numbers>

namespace rlfast {
namespace {

constexpr double kGravity = 9.8;
constexpr double kPoleMass = 0.1;
constexpr double kTotalMass = kPoleMass + 1.0;
constexpr double kHalfLength = 0.5;
constexpr double kPoleMoment = kPoleMass * kHalfLength;
constexpr double kPush = 10.0;
constexpr double kSeconds = 0.02;
constexpr double kTrackEnd = 2.4;
constexpr double kFallenAngle = 24 * std::numbers::pi / 360;
constexpr double kStartSpread = 0.1;

struct State {
  double position, velocity, angle, spin;
};

// Rounded to single precision, so that a policy sees here what it will see in Gymnasium.
void observe(const State& state, rlfast_output* out) {
  out->features[0] = static_cast<float>(state.position);
  out->features[1] = static_cast<float>(state.velocity);
  out->features[2] = static_cast<float>(state.angle);
  out->features[3] = static_cast<float>(state.spin);
}

int reset(void* block, uint64_t random, rlfast_output* out, const void* /*parameters*/) {
  const auto draw = [&] { return (rlfast_uniform(&random) - 0.5) * kStartSpread; };
  State& state = *static_cast<State*>(block);
  state = {draw(), draw(), draw(), draw()};
  observe(state, out);
  return RLFAST_OK;
}

// The pole is unstable, so one rounding error grows until two episodes part. The order of these
// operations keeps the bits equal to Gymnasium's.
int step(void* block, int64_t action, uint64_t /*random*/, rlfast_output* out,
         const void* /*parameters*/) {
  State& state = *static_cast<State*>(block);
  const auto [position, velocity, angle, spin] = state;
  const double sine = std::sin(angle);
  const double cosine = std::cos(angle);
  const double force = static_cast<double>(2 * action - 1) * kPush;
  const double drive = (force + kPoleMoment * (spin * spin) * sine) / kTotalMass;
  const double inertia = kHalfLength * (4.0 / 3.0 - kPoleMass * (cosine * cosine) / kTotalMass);
  const double turning = (kGravity * sine - cosine * drive) / inertia;
  const double acceleration = drive - kPoleMoment * turning * cosine / kTotalMass;
  state = {position + kSeconds * velocity, velocity + kSeconds * acceleration,
           angle + kSeconds * spin, spin + kSeconds * turning};
  observe(state, out);
  out->reward = 1;
  const bool is_over = std::abs(state.position) > kTrackEnd || std::abs(state.angle) > kFallenAngle;
  return is_over ? RLFAST_TERMINATED : RLFAST_OK;
}

}  // namespace

const rlfast_env& cart_pole() {
  static constexpr rlfast_env kEnv{.version = RLFAST_ABI_VERSION,
                                   .state_size = sizeof(State),
                                   .parameters_size = 0,
                                   .n_actions = 2,
                                   .n_states = 0,
                                   .n_features = 4,
                                   .reset = reset,
                                   .step = step,
                                   .legal = nullptr};
  return kEnv;
}

}  // namespace rlfast
