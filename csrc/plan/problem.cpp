#include "plan/problem.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>

#include "core/require.hpp"
#include "plan/mean.hpp"
#include "plan/repeats.hpp"

namespace rlfast::plan {
namespace {

bool has_consecutive_successors(const Problem& problem, std::int64_t pair) {
  const auto [first, last] = problem.outcomes(pair);
  if (problem.next[last - 1] - problem.next[first] != last - 1 - first) return false;
  std::uint32_t breaks = 0;
  for (const auto k : Range{first + 1, last}) breaks |= problem.next[k] - problem.next[k - 1] - 1;
  return breaks == 0;
}

std::int64_t row_cost(const Problem& problem) {
  return 1 + (problem.is_run.empty() ? problem.mean_width() : 4 + problem.mean_width() / 4);
}

// Sends the outcomes that end an episode in a state that is not terminal to the sink instead.
void redirect_endings(Problem& problem, const Model& model) {
  Table<std::int32_t> next;
  for (const auto k : Range{0, model.n_outcomes()}) {
    if (!model.terminated[k] || model.is_terminal(model.next_state[k])) continue;
    if (next.empty()) next.assign(model.next_state.begin(), model.next_state.end());
    next[k] = static_cast<std::int32_t>(model.n_states());
  }
  if (!next.empty()) problem.next = problem.keep(std::move(next));
}

// Of a copy's rows: packed; as wide as the widest; or in the source's places, if all are as wide.
enum class Layout { packed, padded, unchanged };

// A copy in which state s has the pairs that list(s, take) passes to take.
template <class List>
Problem copy_pairs(const Problem& source, const List& list, std::span<const std::int32_t> renamed,
                   const Workers& workers, Layout layout = Layout::packed) {
  const bool shares_offsets = layout == Layout::unchanged;
  const bool is_padded = layout == Layout::padded;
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
      n_outcomes += pair == kNoPair        ? 1
                    : is_even || is_padded ? source.widest
                                           : source.outcomes(pair).size();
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
        for (auto width = outcomes_of(pair).size(); is_padded && width < source.widest; ++width) {
          next[to] = next[to - 1];
          probability[to++] = 0;
        }
      });
    }
  });

  Problem copy = source;
  copy.owned.clear();
  copy.pair_noise = {};
  copy.distinct = {};
  copy.row_of_pair = {};
  copy.first_pair = copy.keep(std::move(first_pair));
  if (!shares_offsets) copy.first_outcome = copy.keep(std::move(first_outcome));
  copy.next = copy.keep(std::move(next));
  copy.probability = copy.keep(std::move(probability));
  copy.reward = copy.keep(std::move(reward));
  copy.measure_shape();
  return copy;
}

}  // namespace

void require_plannable(const Model& model) {
  require(model.n_states() < INT32_MAX && model.n_pairs() < INT32_MAX - model.n_states(),
          "planning takes fewer than 2^31 states and legal pairs together");
}

void Problem::measure_shape() {
  std::int64_t least = n_outcomes();
  std::int64_t most = 0;
  for (const auto pair : Range{0, n_pairs()}) {
    least = std::min(least, outcomes(pair).size());
    most = std::max(most, outcomes(pair).size());
  }
  narrowest = least;
  widest = most;
  most = 0;
  for (const auto state : Range{0, n_states()}) most = std::max(most, pairs(state).size());
  most_pairs = most;

  is_run = {};
  if (mean_width() < kWideRow) return;
  Table<std::uint8_t> runs(n_pairs());
  for (const auto pair : Range{0, n_pairs()}) runs[pair] = has_consecutive_successors(*this, pair);
  if (std::ranges::max(runs) != 0) is_run = keep(std::move(runs));
}

void Problem::measure_mass() {
  least_mass = 1;
  most_mass = most_ending = 0;
  for (const auto pair : Range{0, n_pairs()}) {
    double mass = 1;
    double ending = 0;
    for (const auto k : outcomes(pair)) {
      if (!is_terminal(next[k])) continue;
      mass -= probability[k];
      ending += probability[k];
    }
    least_mass = std::min(least_mass, std::max(mass, 0.0));
    most_mass = std::max(most_mass, mass);
    most_ending = std::max(most_ending, ending);
  }
}

Problem Problem::of_model(const Model& model, const Workers& workers) {
  require_plannable(model);
  Problem problem;
  Table<std::int64_t> first_pair(model.n_states() + 2);
  *std::ranges::copy(model.first_pair, first_pair.begin()).out = model.n_pairs();
  problem.first_pair = problem.keep(std::move(first_pair));
  problem.first_outcome = model.first_outcome;
  problem.next = model.next_state;
  problem.probability = model.probability;
  problem.gamma = 1;

  Table<double> reward(model.n_pairs());
  Cancellation cancellation;
  bool can_end = false;
  std::mutex merging;
  const auto average = [&](std::int64_t begin, std::int64_t end) {
    Cancellation part;
    for (const auto pair : Range{begin, end}) {
      const Mean mean = mean_reward(model, problem.outcomes(pair));
      reward[pair] = mean.value();
      part.note(mean);
    }
    const Range all{model.first_outcome[begin], model.first_outcome[end]};
    const bool ends = std::memchr(model.terminated.data() + all.first, 1, all.size()) != nullptr;
    const std::scoped_lock lock(merging);
    cancellation.merge(part);
    can_end |= ends;
  };
  workers.for_blocks(model.n_pairs(), model.n_outcomes(), average);
  problem.reward = problem.keep(std::move(reward));
  problem.least_mass = 1;
  if (can_end) {
    redirect_endings(problem, model);
    problem.measure_mass();
  }
  problem.measure_shape();
  cancellation.charge(problem);
  find_repeats(problem, workers);
  return problem;
}

Problem Problem::follow(std::span<const std::int64_t> choice, const Workers& workers,
                        bool is_padded) const {
  require(std::ssize(choice) == n_states() &&
              std::ranges::all_of(choice, [&](auto p) { return p >= kNoPair && p < n_pairs(); }),
          "a choice needs one of the problem's pairs per state");
  const auto list = [&](std::int64_t state, const auto& take) {
    if (choice[state] != kNoPair) take(choice[state]);
  };
  Problem chain = copy_pairs(*this, list, {}, workers, is_padded ? Layout::padded : Layout::packed);
  for (const auto state : Range{0, n_states()}) {
    if (!chain.is_terminal(state) || is_terminal(state)) continue;
    chain.least_mass = 0;
    chain.most_ending = 1;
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
  grouped.measure_mass();
  return grouped;
}

Problem Problem::reorder(std::span<const std::int32_t> order, const Workers& workers) const {
  Table<std::int32_t> rank(n_states());
  for (const auto i : Range{0, n_states()}) rank[order[i]] = static_cast<std::int32_t>(i);
  const auto list = [&](std::int64_t i, const auto& take) {
    for (const auto pair : pairs(order[i])) take(pair);
  };
  return copy_pairs(*this, list, rank, workers,
                    narrowest == widest ? Layout::unchanged : Layout::packed);
}

Problem Problem::with_rewards(Table<double> rewards, Table<double> noise) const {
  require(std::ssize(rewards) == n_pairs(), "a problem needs a reward per pair");
  Problem changed = *this;
  changed.reward = changed.keep(std::move(rewards));
  changed.reward_noise = noise.empty() ? 0 : std::ranges::max(noise);
  changed.zeros_are_exact = noise.empty();
  changed.pair_noise = changed.keep(std::move(noise));
  return changed;
}

std::int64_t Problem::backup_cost() const {
  return (distinct.empty() ? n_pairs() : std::ssize(distinct)) * row_cost(*this) + n_pairs();
}

std::int64_t Problem::chain_cost() const { return n_states() * row_cost(*this); }

Problem Problem::negated() const {
  Table<double> costs(n_pairs());
  std::ranges::transform(reward, costs.begin(), std::negate{});
  Problem changed = *this;
  changed.reward = changed.keep(std::move(costs));
  return changed;
}

}  // namespace rlfast::plan
