#include "plan/bounds.hpp"

#include <mutex>

#include "plan/sweep.hpp"

namespace rlfast::plan {
namespace {

double reward_error(const Problem& problem, std::int64_t pair) {
  // An episode can spend an astronomical time on free steps, so they are not charged in vain.
  if (problem.zeros_are_exact && problem.reward[pair] == 0) return 0;
  const double noise = problem.pair_noise.empty() ? problem.reward_noise : problem.pair_noise[pair];
  return noise + problem.rounding(pair) * std::abs(problem.reward[pair]);
}

}  // namespace

Rounded<Wide> wide_drift(const Problem& problem, std::int64_t state, std::int64_t pair,
                         const double* v) {
  const double own = v[state];
  Wide sum;
  Wide excess{-1};  // of the probabilities over 1
  double size = 0;
  for (const auto k : problem.outcomes(pair)) {
    const Wide term = Wide::sum(v[problem.next[k]], -own) * problem.probability[k];
    sum = sum + term;
    excess = excess + Wide{problem.probability[k]};
    size += std::abs(term.high);
  }
  sum.low -= excess.rounded() * sum.high;
  const Wide discounted = Wide::sum(problem.gamma, -1) * own;
  const double unit = 2 * problem.rounding(pair) * problem.rounding(pair);
  return {sum * problem.gamma + discounted, unit * (size + std::abs(discounted.high))};
}

Problem shaped(const Problem& problem, Values v, const Workers& workers) {
  Table<double> advantage(problem.n_pairs());
  Table<double> noise(problem.n_pairs());
  problem.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    for (const auto state : Range{begin, end}) {
      for (const auto pair : problem.pairs(state)) {
        const auto [value, error] = wide_drift(problem, state, pair, v.data());
        advantage[pair] = (Wide{problem.reward[pair]} + value).rounded();
        // The new reward's own relative error covers part of the old one's: a huge penalty on one
        // pair must not blur the others.
        const double covered = problem.rounding(pair) * std::abs(advantage[pair]);
        noise[pair] = std::max(error + reward_error(problem, pair) - covered, 0.0);
      }
    }
  });
  return problem.with_rewards(std::move(advantage), std::move(noise));
}

Bracket bracket(const Problem& problem, Values v, Values w, double capped, double slack,
                const Workers& workers) {
  Bracket result{.choice = Table<std::int64_t>(problem.n_states())};
  double most_above = kInfinity;  // a pair under which w rises limits the factor from above
  std::mutex merging;
  problem.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    double below = 0;
    double above = 0;
    double limit = kInfinity;
    Table<double> advantage(problem.most_pairs);
    Table<double> loss(problem.most_pairs);  // the factor that each pair would need for `below`
    for (const auto state : Range{begin, end}) {
      const Range pairs = problem.pairs(state);
      result.choice[state] = kNoPair;
      if (pairs.size() == 0) continue;
      std::int64_t safest = 0;
      for (const auto i : Range{0, pairs.size()}) {
        const std::int64_t pair = pairs.first + i;
        const auto of_v = drift(problem, state, pair, v.data());
        const auto of_w = drift(problem, state, pair, w.data());
        const double error = of_v.error + reward_error(problem, pair);
        const double fall = -of_w.value - of_w.error;
        advantage[i] = problem.reward[pair] + of_v.value;
        const bool falls = fall > 0 && std::isfinite(advantage[i]);
        loss[i] = falls ? (error - advantage[i]) / fall : kInfinity;
        if (loss[i] < loss[safest]) safest = i;
        if (v[state] >= capped) continue;
        const double gain = advantage[i] + error;
        if (falls) {
          above = std::max(above, gain / fall);
        } else if (!(gain < 0)) {
          above = kInfinity;
        } else if (fall < 0) {
          limit = std::min(limit, gain / fall);
        }
      }
      const double enough = advantage[safest] - tie_margin(v[state], kInfinity);
      std::int64_t chosen = 0;
      while (chosen < safest && !(loss[chosen] <= slack && advantage[chosen] >= enough)) ++chosen;
      result.choice[state] = pairs.first + chosen;
      below = std::max(below, loss[safest]);
    }
    const std::scoped_lock lock(merging);
    result.below = std::max(result.below, below);
    result.above = std::max(result.above, above);
    most_above = std::min(most_above, limit);
  });
  if (result.above > most_above) result.above = kInfinity;
  return result;
}

}  // namespace rlfast::plan
