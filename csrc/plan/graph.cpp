#include "plan/graph.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "core/require.hpp"

namespace rlfast::plan {
namespace {

template <class Test>
bool all_successors(const Problem& problem, std::int64_t pair, const Test& test) {
  const Range outcomes = problem.outcomes(pair);
  return std::ranges::all_of(problem.next.subspan(outcomes.first, outcomes.size()), test);
}

bool stays(const Problem& problem, std::int64_t state, std::int64_t pair) {
  return all_successors(problem, pair, [&](auto next) { return next == state; });
}

// For each state, the items whose edges lead to it. edges(emit) calls emit(item, successor).
class Predecessors {
 public:
  template <class Edges>
  Predecessors(std::int64_t n_states, const Edges& edges) : first_(n_states + 2, 0) {
    Table<std::int32_t> latest;  // drops an item's repeated edges
    const auto distinct_edges = [&](const auto& take) {
      latest.assign(n_states, -1);
      edges([&](std::int64_t item, std::int32_t next) {
        if (latest[next] != item) take(latest[next] = static_cast<std::int32_t>(item), next);
      });
    };
    distinct_edges([&](std::int32_t /*item*/, std::int64_t next) { ++first_[next + 2]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    items_.resize(first_.back());
    distinct_edges(
        [&](std::int32_t item, std::int64_t next) { items_[first_[next + 1]++] = item; });
  }

  [[nodiscard]] std::span<const std::int32_t> of(std::int64_t state) const {
    return {items_.data() + first_[state], items_.data() + first_[state + 1]};
  }

 private:
  Table<std::int64_t> first_;
  Table<std::int32_t> items_;
};

// The best-paid pair of a state that can end the episode, or any if the state is absorbing and
// discounted. Otherwise kNoPair.
std::int64_t goal_pair(const Problem& problem, std::int64_t state) {
  bool is_absorbing = problem.gamma < 1;
  for (const auto pair : problem.pairs(state))
    is_absorbing = is_absorbing && stays(problem, state, pair);
  if (!is_absorbing && problem.least_mass == 1 && problem.gamma < 1) return kNoPair;
  std::int64_t best = kNoPair;
  for (const auto pair : problem.pairs(state)) {
    const bool goes_on =
        all_successors(problem, pair, [&](auto next) { return !problem.is_terminal(next); });
    if (goes_on && !is_absorbing) continue;
    if (best == kNoPair || problem.reward[pair] > problem.reward[best]) best = pair;
  }
  return best;
}

}  // namespace

// Tarjan's algorithm, with a stack of its own in place of recursion.
Components strong_components(const Problem& problem, std::span<const bool> is_used,
                             const Workers& workers) {
  struct Visit {
    std::int32_t state;
    std::int32_t depth;  // its place among the open states
    std::int64_t pair;
    std::int64_t outcome;
  };
  constexpr std::int32_t kUnseen = -1;
  constexpr std::int32_t kClosed = INT32_MAX;
  const std::int64_t n_states = problem.n_states();
  Components found{Table<std::int32_t>(n_states), {}, {0}};
  found.states.reserve(n_states);
  Table<std::int32_t> low(n_states, kUnseen);
  std::vector<std::int32_t> open;
  std::vector<Visit> path;

  const auto enter = [&](std::int32_t state) {
    low[state] = static_cast<std::int32_t>(open.size());
    path.push_back({state, low[state], problem.first_pair[state], problem.edges(state).first});
    open.push_back(state);
  };
  // Looks on through the visit's edges, and stops at one that leads to a new state.
  const auto next_unseen = [&](Visit& visit) {
    for (; visit.pair < problem.pairs(visit.state).last; ++visit.pair) {
      const std::int64_t last = problem.outcomes(visit.pair).last;
      if (!is_used.empty() && !is_used[visit.pair]) visit.outcome = last;
      for (; visit.outcome < last; ++visit.outcome) {
        const std::int32_t next = problem.next[visit.outcome];
        if (low[next] == kUnseen) return next;
        low[visit.state] = std::min(low[visit.state], low[next]);
      }
    }
    return kUnseen;
  };

  std::int64_t steps = 0;
  for (std::int32_t root = 0; root < n_states; ++root) {
    if (low[root] == kUnseen) enter(root);
    while (!path.empty()) {
      workers.poll(++steps);
      if (const std::int32_t next = next_unseen(path.back()); next != kUnseen) {
        enter(next);
        continue;
      }
      const Visit done = path.back();
      path.pop_back();
      if (low[done.state] < done.depth) continue;
      for (const std::int32_t state : std::span(open).subspan(done.depth)) {
        found.of_state[state] = static_cast<std::int32_t>(found.count());
        found.states.push_back(state);
        low[state] = kClosed;
      }
      open.resize(done.depth);
      found.first.push_back(static_cast<std::int32_t>(found.states.size()));
    }
  }
  return found;
}

Table<std::int32_t> end_components(const Problem& problem, std::span<bool> is_used,
                                   const Workers& workers) {
  require(std::ssize(is_used) == problem.n_pairs(), "the mask needs an entry per pair");
  const std::int64_t n_states = problem.n_states();
  Table<std::int32_t> owner(problem.n_pairs());
  Table<std::int32_t> n_moves(n_states, 0);  // the pairs in use that can lead elsewhere
  std::vector<std::int32_t> stuck;           // states with none, to which no other's pair may lead
  for (std::int32_t state = 0; state < n_states; ++state) {
    for (const auto pair : problem.pairs(state)) {
      owner[pair] = state;
      n_moves[state] += is_used[pair] && !stays(problem, state, pair);
    }
    if (n_moves[state] == 0) stuck.push_back(state);
  }
  const Predecessors pairs_into(n_states, [&](const auto& emit) {
    for (const auto pair : Range{0, problem.n_pairs()}) {
      workers.poll(pair + 1);
      if (!is_used[pair]) continue;
      for (const auto k : problem.outcomes(pair)) {
        if (problem.next[k] != owner[pair]) emit(pair, problem.next[k]);
      }
    }
  });
  const auto drop = [&](std::int64_t pair) {
    is_used[pair] = false;
    if (--n_moves[owner[pair]] == 0) stuck.push_back(owner[pair]);
  };

  while (true) {
    while (!stuck.empty()) {
      const std::int32_t state = stuck.back();
      stuck.pop_back();
      for (const std::int32_t pair : pairs_into.of(state)) {
        if (is_used[pair]) drop(pair);
      }
    }
    Table<std::int32_t> component = strong_components(problem, is_used, workers).of_state;
    bool is_stable = true;
    for (const auto pair : Range{0, problem.n_pairs()}) {
      const auto is_inside = [&](auto next) { return component[next] == component[owner[pair]]; };
      if (!is_used[pair] || all_successors(problem, pair, is_inside)) continue;
      drop(pair);
      is_stable = false;
    }
    if (is_stable) return component;
    workers.monitor.proceed();
  }
}

Outward outward_from_goals(const Problem& problem, const Workers& workers) {
  const std::int64_t n_states = problem.n_states();
  const Predecessors states_into(n_states, [&](const auto& emit) {
    for (const auto state : Range{0, n_states}) {
      workers.poll(state + 1);
      for (const auto k : problem.edges(state)) emit(state, problem.next[k]);
    }
  });
  Outward outward{{}, Table<std::int64_t>(n_states)};
  auto& [order, choice] = outward;
  double best_pay = -kInfinity;
  for (const auto state : Range{0, n_states}) {
    choice[state] = goal_pair(problem, state);
    if (choice[state] != kNoPair) best_pay = std::max(best_pay, problem.reward[choice[state]]);
  }

  constexpr std::int32_t kFar = INT32_MAX;
  Table<std::int32_t> distance(n_states, kFar);
  Table<std::uint8_t> is_goal(n_states, 0);
  order.reserve(n_states);
  for (const double least_pay : {best_pay, -kInfinity}) {
    std::int64_t head = std::ssize(order);
    const std::int32_t start = order.empty() ? 0 : distance[order.back()] + 1;
    for (std::int32_t state = 0; state < n_states; ++state) {
      if (distance[state] != kFar || choice[state] == kNoPair) continue;
      if (problem.reward[choice[state]] < least_pay) continue;
      distance[state] = start;
      is_goal[state] = 1;
      order.push_back(state);
    }
    for (; head < std::ssize(order); ++head) {
      workers.poll(head + 1);
      for (const std::int32_t state : states_into.of(order[head])) {
        if (distance[state] != kFar) continue;
        distance[state] = distance[order[head]] + 1;
        order.push_back(state);
      }
    }
  }
  for (std::int32_t state = 0; state < n_states; ++state) {
    if (distance[state] == kFar) order.push_back(state);
  }

  problem.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    for (const auto state : Range{begin, end}) {
      if (is_goal[state] != 0) continue;
      double most = 0;
      for (const auto pair : problem.pairs(state)) {
        double nearer = 0;
        for (const auto k : problem.outcomes(pair)) {
          nearer += problem.probability[k] * (distance[problem.next[k]] < distance[state]);
        }
        if (nearer > most) choice[state] = pair;
        most = std::max(most, nearer);
      }
    }
  });
  return outward;
}

bool has_goal(const Problem& problem) {
  for (const auto state : Range{0, problem.n_states()}) {
    if (goal_pair(problem, state) != kNoPair) return true;
  }
  return false;
}

std::int64_t neighbourhood(const Problem& problem, std::int64_t enough) {
  constexpr int kSteps = 10;
  std::int64_t most = 0;
  Random random;
  // A search that dies out, as one from beside an ending does, says little.
  for (int tries = 0, n_telling = 0; tries < 16 && n_telling < 3; ++tries) {
    std::vector<bool> is_seen(problem.n_states());
    std::vector<std::int32_t> seen{static_cast<std::int32_t>(random.below(problem.n_states()))};
    is_seen[seen[0]] = true;
    std::int64_t head = 0;
    for (int step = 0; step < kSteps; ++step) {
      for (const std::int64_t last = std::ssize(seen); head < last; ++head) {
        for (const auto k : problem.edges(seen[head])) {
          if (!is_seen[problem.next[k]]) seen.push_back(problem.next[k]);
          is_seen[problem.next[k]] = true;
        }
        if (std::ssize(seen) >= enough) return enough;
      }
    }
    most = std::max<std::int64_t>(most, std::ssize(seen));
    n_telling += head < std::ssize(seen);
  }
  return most;
}

Endless endless_totals(const Problem& chain, const Workers& workers) {
  require(chain.most_pairs <= 1, "a chain has one pair per state");
  Components components = strong_components(chain, {}, workers);
  Endless endless{Table<double>(chain.n_states(), 0), Table<std::int32_t>(chain.n_states(), -1)};
  for (std::int32_t component = 0; component < components.count(); ++component) {
    const auto members = components.members(component);
    if (chain.is_terminal(members[0])) continue;
    bool is_closed = true;
    double inside = 0;
    double beyond = 0;
    for (const std::int32_t state : members) {
      const double reward = chain.reward[chain.first_pair[state]];
      if (reward != 0) inside += reward * kInfinity;
      for (const auto k : chain.edges(state)) {
        is_closed = is_closed && components.of_state[chain.next[k]] == component;
        beyond += endless.total[chain.next[k]];
      }
    }
    for (const std::int32_t state : members) {
      endless.total[state] = is_closed ? inside : beyond;
      if (is_closed) endless.closed_class[state] = component;
    }
  }
  return endless;
}

}  // namespace rlfast::plan
