// A tabular learner as plain data; rlfast/learners.py checks it and says what the fields mean.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "learn/schedule.hpp"

namespace rlfast {

// With more actions than this, a run on its own is faster than one in a vector lane.
inline constexpr std::uint64_t kMaxLaneActions = 32;

enum class Method {
  q_learning,
  sarsa,
  expected_sarsa,
  off_policy_sarsa,
  double_q,
  first_visit,
  every_visit,
  dyna_q,
  prioritized_sweeping
};
enum class Trace { none, accumulating, replacing, true_online };
enum class Exploration { epsilon_greedy, softmax, count_bonus };

struct Settings {
  Method method = Method::q_learning;
  double gamma = 1;
  Schedule alpha;

  Exploration exploration = Exploration::epsilon_greedy;
  Schedule exploration_rate;  // epsilon, the temperature, or the scale of the bonus

  // Q starts at `q0_table`, or if that is empty, uniformly between the two bounds.
  std::vector<double> q0_table;  // (states, actions)
  double q0_low = 0, q0_high = 0;

  std::uint64_t n = 1;
  Trace trace = Trace::none;
  double lambda = 0;
  std::vector<double> target_policy;  // (states, actions), or empty for the greedy policy

  std::uint64_t planning_steps = 0;
  double threshold = 0;

  [[nodiscard]] bool is_one_step() const {
    return n == 1 && trace == Trace::none &&
           (method == Method::q_learning || method == Method::sarsa ||
            method == Method::expected_sarsa || method == Method::double_q);
  }
};

}  // namespace rlfast
