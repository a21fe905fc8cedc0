#include "plan/horizon.hpp"

#include <algorithm>
#include <utility>

#include "plan/bounds.hpp"
#include "plan/greedy.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {
namespace {

// Steps in doubles. Where no episode ends, the level that all values share can be kept apart from
// them, so that rounding follows their differences, which stay small, and not their totals.
class PlainSteps {
 public:
  PlainSteps(const Problem& problem, Values final, double tie)
      : problem_(problem), tie_(tie), v_(final.begin(), final.end()), later_(final.size()) {}

  // Returns the step's own error.
  double step(bool chooses, const Workers& workers) {
    if (problem_.least_mass == 1 && error_ > tie_ / 2) move_level();
    level_ = (level_ * problem_.gamma).tidied();
    std::swap(v_, later_);
    const Change change = chooses ? choose(workers) : backup_in_full(nullptr, workers);
    if (level_.high != 0) size_ = std::max(size_, std::abs(level_.high) + change.size);
    error_ = 2 * problem_.rounding() * change.size + problem_.reward_noise;
    // An ending too rare to lower the mass still forfeits the level, which the backup cannot see.
    return error_ + problem_.most_ending * std::abs(level_.high);
  }

  [[nodiscard]] double level() const { return level_.high; }
  [[nodiscard]] const double* values() const { return v_.data(); }
  [[nodiscard]] const std::int64_t* choice() const { return choice_; }
  [[nodiscard]] double last_rounding() const { return kEpsilon * size_; }

 private:
  Change backup_in_full(std::int64_t* choice, const Workers& workers) {
    return dispatch([&]<Level kLevel>() {
      return backup<kLevel>(problem_, later_.data(), v_.data(), choice, tie_, workers);
    });
  }

  // Ceilings save nothing while most pairs tie or the values swing, so they get ever longer rests.
  Change choose(const Workers& workers) {
    if (rest_ > 0) {
      --rest_;
      full_choice_.resize(v_.size());
      choice_ = full_choice_.data();
      return backup_in_full(full_choice_.data(), workers);
    }
    const Change change = greedy_.backup(later_, v_.data(), tie_, workers);
    choice_ = greedy_.choice().data();
    n_failures_ = 3 * greedy_.n_doubtful() > problem_.n_pairs() ? n_failures_ + 1 : 0;
    // The first backup reads every pair, and the first after a rest has stale ceilings.
    if (n_failures_ >= 3 && n_failures_ % 2 == 1) rest_ = 2 * n_failures_ * n_failures_;
    return change;
  }

  void move_level() {
    std::int64_t live = 0;
    while (problem_.is_terminal(live)) ++live;
    const double shift = v_[live];
    for (const auto state : Range{0, problem_.n_states()}) {
      if (!problem_.is_terminal(state)) v_[state] -= shift;
    }
    level_ = level_ + Wide{shift};
  }

  const Problem& problem_;
  double tie_;
  Table<double> v_, later_;
  Wide level_;
  double size_ = 0;
  double error_ = 0;
  Greedy greedy_{problem_};
  Table<std::int64_t> full_choice_;
  const std::int64_t* choice_ = nullptr;
  std::int64_t n_failures_ = 0;
  std::int64_t rest_ = 0;
};

// Steps in extended precision.
class WideSteps {
 public:
  WideSteps(const Problem& problem, Values final, double tie)
      : problem_(problem),
        tie_(tie),
        high_(final.begin(), final.end()),
        low_(final.size(), 0),
        choice_(final.size(), kNoPair) {}

  double step(bool /*chooses*/, const Workers& workers) {
    const Table<double> high = high_;
    const Table<double> low = low_;
    Table<double> q(problem_.most_pairs);
    double error = 0;
    for (const auto state : Range{0, problem_.n_states()}) {
      workers.poll(state + 1);
      const Range pairs = problem_.pairs(state);
      if (pairs.size() == 0) continue;
      Wide best{-kInfinity};
      double best_error = 0;
      for (const auto pair : pairs) {
        const auto coarse = wide_drift(problem_, state, pair, high.data());
        const auto fine = drift(problem_, state, pair, low.data());
        const Wide own{high[state], low[state] + fine.value};
        const Wide value = (own + Wide{problem_.reward[pair]} + coarse.value).tidied();
        q[pair - pairs.first] = value.high;
        if (std::pair(value.high, value.low) <= std::pair(best.high, best.low)) continue;
        best = value;
        const double size = std::abs(problem_.reward[pair]) + kEpsilon * std::abs(high[state]);
        best_error = coarse.error + fine.error + problem_.rounding(pair) * size;
      }
      choice_[state] = pairs.first + first_tied(q.data(), pairs.size(), best.high, tie_);
      high_[state] = best.high;
      low_[state] = best.low;
      size_ = std::max(size_, std::abs(best.high));
      error = std::max(error, std::isfinite(best.high) ? best_error : kInfinity);
    }
    return error + problem_.reward_noise;
  }

  [[nodiscard]] static double level() { return 0; }
  [[nodiscard]] const double* values() const { return high_.data(); }
  [[nodiscard]] const std::int64_t* choice() const { return choice_.data(); }
  [[nodiscard]] double last_rounding() const { return kEpsilon * size_; }

 private:
  const Problem& problem_;
  double tie_;
  Table<double> high_, low_;
  Table<std::int64_t> choice_;
  double size_ = 0;
};

// Runs the steps from last to first. Each adds its own error to γ times the last one's.
template <class Steps>
double run(Steps steps, const Problem& problem, const Stages& stages, const Workers& workers) {
  const std::int64_t n_states = problem.n_states() - 1;
  const auto write = [&](std::int64_t step, bool has_choice) {
    workers.for_blocks(n_states, 4 * n_states, [&](std::int64_t begin, std::int64_t end) {
      const double sign = stages.sign;
      const double level = steps.level();
      const double* v = steps.values();
      const std::int64_t* first_pair = problem.first_pair.data();
      double* row = stages.v + step * n_states;
      for (const auto state : Range{begin, end}) row[state] = sign * v[state] + 0.0;  // never -0
      if (level != 0) {
        for (const auto state : Range{begin, end}) {
          if (first_pair[state] != first_pair[state + 1]) row[state] += sign * level;
        }
      }
      if (!has_choice) return;
      const std::int64_t* choice = steps.choice();
      const std::int32_t* action = stages.action.data();
      std::int64_t* actions = stages.policy + step * n_states;
      for (const auto state : Range{begin, end}) {
        actions[state] = choice[state] == kNoPair ? -1 : action[choice[state]];
      }
    });
  };
  write(stages.horizon, false);
  double error = 0;
  double worst = 0;
  for (std::int64_t step = stages.horizon; step-- > 0;) {
    if (step % 16 == 15) workers.monitor.proceed();
    error = problem.gamma * error + steps.step(stages.policy != nullptr, workers);
    worst = std::isnan(error) ? kInfinity : std::max(worst, error);
    write(step, stages.policy != nullptr);
  }
  return worst + steps.last_rounding();
}

}  // namespace

double induct(const Problem& problem, Values final, double tol, const Stages& stages,
              const Workers& workers) {
  const double tie = tol / static_cast<double>(stages.horizon + 1);
  const double error = run(PlainSteps(problem, final, tie), problem, stages, workers);
  if (error <= tol || !std::isfinite(error)) return error;
  return run(WideSteps(problem, final, tie), problem, stages, workers);
}

}  // namespace rlfast::plan
