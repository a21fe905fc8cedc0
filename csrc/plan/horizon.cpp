#include "plan/horizon.hpp"

#include "plan/bounds.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {
namespace {

using Wide = long double;

// One step in extended precision. Returns its error.
double backup_widely(const Problem& problem, const Table<Wide>& v, Table<Wide>& out,
                     std::int64_t* choice, double tie, const Workers& workers) {
  Table<Wide> q(problem.most_pairs);
  Wide error = 0;
  for (const auto state : Range{0, problem.n_states()}) {
    workers.poll(state + 1);
    const Range pairs = problem.pairs(state);
    if (pairs.size() == 0) continue;
    Wide best = -kInfinity;
    Wide most_error = 0;
    for (const auto i : Range{0, pairs.size()}) {
      const auto moved = drift<Wide>(problem, state, pairs.first + i, v.data());
      q[i] = v[state] + (problem.reward[pairs.first + i] + moved.value);
      best = std::max(best, q[i]);
      most_error = std::max(most_error, moved.error);
    }
    const std::int64_t pair = pairs.first + first_tied(q.data(), pairs.size(), best, tie);
    if (choice != nullptr) choice[state] = pair;
    out[state] = best;
    error = std::max(error, most_error + std::numeric_limits<Wide>::epsilon() * std::abs(best) +
                                problem.rounding() * std::abs(problem.reward[pair]));
  }
  return static_cast<double>(error) + problem.reward_noise;
}

}  // namespace

double induct(const Problem& problem, std::int64_t horizon, double* v, std::int64_t* choice,
              double tol, const Workers& workers) {
  const std::int64_t n_states = problem.n_states();
  const double tie = tol / static_cast<double>(horizon + 1);
  const auto choice_at = [&](std::int64_t step) {
    return choice ? choice + step * n_states : nullptr;
  };
  double worst = 0;
  double size = 0;
  // Runs the steps from last to first. Each returns its own error, and inherits γ times the last.
  const auto run = [&](const auto& take_step) {
    double error = worst = 0;
    for (std::int64_t step = horizon; step-- > 0;) {
      if (step % 16 == 15) workers.monitor.proceed();
      error = problem.gamma * error + take_step(step, v + step * n_states);
      worst = std::max(worst, error);
    }
  };

  run([&](std::int64_t step, double* row) {
    const Change change = dispatch([&]<Level kLevel>() {
      return backup<kLevel>(problem, row + n_states, row, choice_at(step), tie, workers);
    });
    size = std::max(size, change.size);
    return 2 * problem.rounding() * change.size + problem.reward_noise;
  });
  if (worst <= tol) return worst;

  Table<Wide> later(v + horizon * n_states, v + (horizon + 1) * n_states);
  Table<Wide> now(n_states, 0);
  run([&](std::int64_t step, double* row) {
    const double error = backup_widely(problem, later, now, choice_at(step), tie, workers);
    std::ranges::transform(now, row, [](Wide value) { return static_cast<double>(value); });
    std::swap(now, later);
    return error;
  });
  return worst + kEpsilon * size;
}

}  // namespace rlfast::plan
