#include "plan/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>

#include "core/require.hpp"

namespace rlfast::plan {
namespace {

template <class T>
std::span<const T> keep(Problem& problem, Table<T>&& table) {
  auto kept = std::make_shared<const Table<T>>(std::move(table));
  problem.owned.push_back(kept);
  return *kept;
}

// Fills in what the kernels specialise on.
void measure_shape(Problem& problem) {
  std::int64_t narrowest = problem.n_outcomes();
  std::int64_t widest = 0;
  std::int64_t most_pairs = 0;
  for (const auto pair : Range{0, problem.n_pairs()}) {
    narrowest = std::min(narrowest, problem.outcomes(pair).size());
    widest = std::max(widest, problem.outcomes(pair).size());
  }
  for (const auto state : Range{0, problem.n_states()}) {
    most_pairs = std::max(most_pairs, problem.pairs(state).size());
  }
  std::uint32_t breaks = 0;
  for (std::int64_t pair = 0; pair < problem.n_pairs() && breaks == 0; ++pair) {
    const auto [first, last] = problem.outcomes(pair);
    for (const auto k : Range{first + 1, last}) breaks |= problem.next[k] - problem.next[k - 1] - 1;
  }
  problem.narrowest = narrowest;
  problem.widest = widest;
  problem.most_pairs = most_pairs;
  problem.is_consecutive = breaks == 0;
}

// A mean of rewards, and how much of their size cancelled in it.
struct Mean {
  double sum = 0;
  double size = 0;

  void add(double weight, double reward) {
    sum += weight * reward;
    size += weight * std::abs(reward);
  }
  // What is zero but for rounding is zero: undiscounted loops depend on it.
  [[nodiscard]] double value() const { return std::abs(sum) <= 2 * kEpsilon * size ? 0 : sum; }
  [[nodiscard]] double cancelled() const { return size - std::abs(sum); }
  [[nodiscard]] bool cancels_to_zero() const { return size > 0 && value() == 0; }
};

Mean mean_reward(const Model& model, Range outcomes) {
  // Most models pay per pair, and then the probabilities need not be read.
  const double first = model.reward[outcomes.first];
  std::uint64_t differences = 0;
  for (const auto k : outcomes) {
    differences |=
        std::bit_cast<std::uint64_t>(model.reward[k]) ^ std::bit_cast<std::uint64_t>(first);
  }
  if (differences == 0) return {first, std::abs(first)};
  Mean mean;
  for (const auto k : outcomes) mean.add(model.probability[k], model.reward[k]);
  return mean;
}

// Sends the outcomes that end an episode in a state that is not terminal to the sink instead.
void redirect_endings(Problem& problem, const Model& model) {
  Table<std::int32_t> next;
  for (const auto k : Range{0, model.n_outcomes()}) {
    if (!model.terminated[k] || model.is_terminal(model.next_state[k])) continue;
    if (next.empty()) next.assign(model.next_state.begin(), model.next_state.end());
    next[k] = static_cast<std::int32_t>(model.n_states());
  }
  if (!next.empty()) problem.next = keep(problem, std::move(next));
}

void measure_mass(Problem& problem) {
  problem.least_mass = 1;
  problem.most_mass = 0;
  for (const auto pair : Range{0, problem.n_pairs()}) {
    double mass = 1;
    for (const auto k : problem.outcomes(pair)) {
      if (problem.is_terminal(problem.next[k])) mass -= problem.probability[k];
    }
    problem.least_mass = std::min(problem.least_mass, std::max(mass, 0.0));
    problem.most_mass = std::max(problem.most_mass, mass);
  }
}

// A copy in which state s has the pairs that list(s, take) passes to take.
template <class List>
Problem copy_pairs(const Problem& source, const List& list, std::span<const std::int32_t> renamed,
                   const Workers& workers, bool shares_offsets = false) {
  const std::int64_t n_states = source.n_states();
  const bool is_even = source.narrowest == source.widest;
  Table<std::int64_t> first_pair(n_states + 1);
  Table<std::int64_t> first_edge(n_states + 1);
  std::int64_t n_pairs = 0;
  std::int64_t n_outcomes = 0;
  for (const auto state : Range{0, n_states}) {
    first_pair[state] = n_pairs;
    first_edge[state] = n_outcomes;
    list(state, [&](std::int64_t pair) {
      ++n_pairs;
      n_outcomes += pair == kNoPair ? 1 : is_even ? source.widest : source.outcomes(pair).size();
    });
  }
  first_pair[n_states] = n_pairs;
  require(first_pair[n_states - 1] == n_pairs, "the sink must stay terminal");

  Table<std::int64_t> first_outcome(shares_offsets ? 1 : n_pairs + 1);
  Table<std::int32_t> next(n_outcomes);
  Table<double> probability(n_outcomes);
  Table<double> reward(n_pairs);
  first_outcome.back() = n_outcomes;
  const auto outcomes_of = [&](std::int64_t pair) {
    return is_even ? Range{pair * source.widest, (pair + 1) * source.widest}
                   : source.outcomes(pair);
  };
  workers.for_blocks(n_states, n_outcomes + n_states, [&](std::int64_t begin, std::int64_t end) {
    constexpr std::int64_t kAhead = 12;
    std::int64_t to_pair = first_pair[begin];
    std::int64_t to = first_edge[begin];
    for (const auto state : Range{begin, end}) {
      list(std::min(state + kAhead, end - 1), [&](std::int64_t pair) {
        if (pair == kNoPair) return;
        const auto [first, last] = outcomes_of(pair);
        __builtin_prefetch(&source.reward[pair]);
        __builtin_prefetch(&source.next[first]);
        __builtin_prefetch(&source.probability[first]);
        __builtin_prefetch(&source.probability[last - 1]);
      });
      list(state, [&](std::int64_t pair) {
        if (!shares_offsets) first_outcome[to_pair] = to;
        reward[to_pair++] = pair == kNoPair ? 0 : source.reward[pair];
        if (pair == kNoPair) {
          next[to] = static_cast<std::int32_t>(n_states - 1);
          probability[to++] = 1;
          return;
        }
        for (const auto k : outcomes_of(pair)) {
          next[to] = renamed.empty() ? source.next[k] : renamed[source.next[k]];
          probability[to++] = source.probability[k];
        }
      });
    }
  });

  Problem copy = source;
  copy.owned.clear();
  copy.pair_noise = {};
  copy.first_pair = keep(copy, std::move(first_pair));
  if (!shares_offsets) copy.first_outcome = keep(copy, std::move(first_outcome));
  copy.next = keep(copy, std::move(next));
  copy.probability = keep(copy, std::move(probability));
  copy.reward = keep(copy, std::move(reward));
  measure_shape(copy);
  return copy;
}

void require_size(const Model& model) {
  require(model.n_states() < INT32_MAX && model.n_pairs() < INT32_MAX - model.n_states(),
          "planning takes fewer than 2^31 states and legal pairs together");
}

}  // namespace

Problem Problem::of_model(const Model& model, double gamma, double sign, const Workers& workers) {
  require_size(model);
  Problem problem;
  Table<std::int64_t> first_pair(model.n_states() + 2);
  *std::ranges::copy(model.first_pair, first_pair.begin()).out = model.n_pairs();
  problem.first_pair = keep(problem, std::move(first_pair));
  problem.first_outcome = model.first_outcome;
  problem.next = model.next_state;
  problem.probability = model.probability;
  problem.gamma = gamma;

  Table<double> reward(model.n_pairs());
  double cancelled = 0;
  bool can_end = false;
  std::mutex merging;
  workers.for_blocks(
      model.n_pairs(), model.n_outcomes(), [&](std::int64_t begin, std::int64_t end) {
        double most = 0;
        bool has_inexact_zero = false;
        for (const auto pair : Range{begin, end}) {
          const Mean mean = mean_reward(model, problem.outcomes(pair));
          reward[pair] = sign * mean.value();
          most = std::max(most, mean.cancelled());
          has_inexact_zero |= mean.cancels_to_zero();
        }
        const Range all{model.first_outcome[begin], model.first_outcome[end]};
        const bool ends =
            std::memchr(model.terminated.data() + all.first, 1, all.size()) != nullptr;
        const std::scoped_lock lock(merging);
        cancelled = std::max(cancelled, most);
        problem.zeros_are_exact &= !has_inexact_zero;
        can_end |= ends;
      });
  problem.reward = keep(problem, std::move(reward));
  problem.least_mass = 1;
  if (can_end) {
    redirect_endings(problem, model);
    measure_mass(problem);
  }
  measure_shape(problem);
  problem.reward_noise = problem.rounding() * cancelled;
  return problem;
}

Problem Problem::of_policy(const Model& model, Values weights, double gamma) {
  require_size(model);
  require(std::ssize(weights) == model.n_pairs(), "a policy needs a weight per pair");
  const auto outcomes_of = [&](std::int64_t pair) {
    return weights[pair] > 0 ? Range{model.first_outcome[pair], model.first_outcome[pair + 1]}
                             : Range{0, 0};
  };
  std::int64_t n_outcomes = 0;
  for (const auto pair : Range{0, model.n_pairs()}) n_outcomes += outcomes_of(pair).size();

  const auto sink = static_cast<std::int32_t>(model.n_states());
  Table<std::int64_t> first_pair(sink + 2);
  Table<std::int64_t> first_outcome(sink + 1);
  Table<std::int32_t> next(n_outcomes);
  Table<double> probability(n_outcomes);
  Table<double> reward(sink);
  std::int64_t n_pairs = 0;
  std::int64_t to = first_outcome[0] = 0;
  double cancelled = 0;
  Problem chain;
  for (const auto state : Range{0, sink}) {
    first_pair[state] = n_pairs;
    Mean mean;
    for (const auto pair : Range{model.first_pair[state], model.first_pair[state + 1]}) {
      for (const auto k : outcomes_of(pair)) {
        next[to] = model.terminated[k] ? sink : model.next_state[k];
        probability[to] = weights[pair] * model.probability[k];
        mean.add(probability[to++], model.reward[k]);
      }
    }
    if (to == first_outcome[n_pairs]) continue;
    cancelled = std::max(cancelled, mean.cancelled());
    chain.zeros_are_exact &= !mean.cancels_to_zero();
    reward[n_pairs] = mean.value();
    first_outcome[++n_pairs] = to;
  }
  first_pair[sink] = first_pair[sink + 1] = n_pairs;

  chain.first_pair = keep(chain, std::move(first_pair));
  chain.first_outcome = keep(chain, std::move(first_outcome)).first(n_pairs + 1);
  chain.next = keep(chain, std::move(next));
  chain.probability = keep(chain, std::move(probability));
  chain.reward = keep(chain, std::move(reward)).first(n_pairs);
  chain.gamma = gamma;
  measure_mass(chain);
  measure_shape(chain);
  chain.reward_noise = chain.rounding() * cancelled;
  return chain;
}

Problem Problem::follow(std::span<const std::int64_t> choice, const Workers& workers) const {
  require(std::ssize(choice) == n_states() &&
              std::ranges::all_of(choice, [&](auto p) { return p >= kNoPair && p < n_pairs(); }),
          "a choice needs one of the problem's pairs per state");
  const auto list = [&](std::int64_t state, const auto& take) {
    if (choice[state] != kNoPair) take(choice[state]);
  };
  Problem chain = copy_pairs(*this, list, {}, workers);
  for (const auto state : Range{0, n_states()}) {
    if (chain.is_terminal(state) && !is_terminal(state)) chain.least_mass = 0;
  }
  return chain;
}

Problem Problem::regroup(std::span<const std::int64_t> first, std::span<const std::int64_t> pairs,
                         std::span<const std::int32_t> renamed, const Workers& workers) const {
  require(std::ssize(first) == n_states() + 1 && first.front() == 0 &&
              first.back() == std::ssize(pairs) && std::ranges::is_sorted(first) &&
              std::ranges::all_of(pairs, [&](auto p) { return p >= kNoPair && p < n_pairs(); }) &&
              std::ssize(renamed) == n_states() &&
              std::ranges::all_of(renamed, [&](auto s) { return s >= 0 && s < n_states(); }),
          "the groups do not fit the problem");
  const auto list = [&](std::int64_t state, const auto& take) {
    for (const auto i : Range{first[state], first[state + 1]}) take(pairs[i]);
  };
  Problem grouped = copy_pairs(*this, list, renamed, workers);
  measure_mass(grouped);
  return grouped;
}

Problem Problem::reorder(std::span<const std::int32_t> order, const Workers& workers) const {
  Table<std::int32_t> rank(n_states());
  for (const auto i : Range{0, n_states()}) rank[order[i]] = static_cast<std::int32_t>(i);
  const auto list = [&](std::int64_t i, const auto& take) {
    for (const auto pair : pairs(order[i])) take(pair);
  };
  // Where all pairs are as wide, their order does not change the offsets.
  return copy_pairs(*this, list, rank, workers, narrowest == widest);
}

Problem Problem::with_rewards(Table<double> rewards, Table<double> noise) const {
  require(std::ssize(rewards) == n_pairs(), "a problem needs a reward per pair");
  Problem changed = *this;
  changed.reward = keep(changed, std::move(rewards));
  changed.reward_noise = noise.empty() ? 0 : std::ranges::max(noise);
  changed.zeros_are_exact = noise.empty();
  changed.pair_noise = keep(changed, std::move(noise));
  return changed;
}

}  // namespace rlfast::plan
