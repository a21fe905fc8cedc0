#include "plan/sweep.hpp"

#include <mutex>
#include <utility>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL {
namespace {

using plan::Problem;
using plan::Range;
using Reals = Vector<double>;

constexpr std::int64_t kAhead = 384;

// The forms of Σ p v(s′) for one pair. Each holds its pointers by value, so that a store to v does
// not make the compiler load them again.
struct Rows {
  const std::int64_t* first;
  const std::int32_t* next;
  const double* probability;
  std::int64_t ahead = kAhead;

  [[nodiscard]] std::int64_t start(std::int64_t pair) const { return first[pair]; }

  template <int kCount>
  [[gnu::always_inline]] double sum(std::int64_t k, const double* v) const {
    if constexpr (kCount == 1) {
      return probability[k] * v[next[k]];
    } else {
      return sum<kCount / 2>(k, v) + sum<kCount - kCount / 2>(k + kCount / 2, v);
    }
  }

  // Behind the scattered loads of v, the processor's own prefetching falls to half speed.
  [[gnu::always_inline]] void prefetch(std::int64_t k) const {
    __builtin_prefetch(next + k + ahead);
    __builtin_prefetch(probability + k + ahead);
  }
};

template <int kWidth>
struct FixedRows : Rows {
  [[nodiscard]] std::int64_t start(std::int64_t pair) const { return pair * kWidth; }
  double operator()(std::int64_t pair, const double* v) const {
    prefetch(pair * kWidth);
    return sum<kWidth>(pair * kWidth, v);
  }
};

struct RaggedRows : Rows {
  double operator()(std::int64_t pair, const double* v) const {
    std::int64_t k = first[pair];
    const std::int64_t last = first[pair + 1];
    double total = 0;
    prefetch(k);
    for (; k + 8 <= last; k += 8) {
      prefetch(k + 8);
      total += sum<8>(k, v);
    }
    if (k + 4 <= last) {
      total += sum<4>(k, v);
      k += 4;
    }
    for (; k < last; ++k) total += sum<1>(k, v);
    return total;
  }
};

// Dense and banded rows need neither their indices nor a gather.
struct ConsecutiveRows : Rows {
  double operator()(std::int64_t pair, const double* v) const {
    constexpr auto kLanes = static_cast<std::int64_t>(Reals::size);
    const std::int64_t count = first[pair + 1] - first[pair];
    const double* p = probability + first[pair];
    v += next[first[pair]];
    const auto product = [&](std::int64_t i) {
      return Reals::load_unaligned(p + i) * Reals::load_unaligned(v + i);
    };
    Reals totals(0.0);
    std::int64_t i = 0;
    for (; i + 2 * kLanes <= count; i += 2 * kLanes) totals += product(i) + product(i + kLanes);
    double total = xsimd::reduce_add(totals);
    for (; i < count; ++i) total += p[i] * v[i];
    return total;
  }
};

template <class Call>
auto with_rows(const Problem& problem, const Call& call) {
  const Rows rows{problem.first_outcome.data(), problem.next.data(), problem.probability.data()};
  if (problem.is_consecutive && problem.widest >= 16) return call(ConsecutiveRows{rows});
  switch (problem.narrowest == problem.widest ? problem.widest : 0) {
    case 1:
      return call(FixedRows<1>{rows});
    case 2:
      return call(FixedRows<2>{rows});
    case 3:
      return call(FixedRows<3>{rows});
    case 4:
      return call(FixedRows<4>{rows});
    case 5:
      return call(FixedRows<5>{rows});
    case 8:
      return call(FixedRows<8>{rows});
    default:
      return call(RaggedRows{rows});
  }
}

// Writes the values of a run of pairs.
void fill_pair_values(const Problem& problem, const double* v, Range pairs, double* q) {
  with_rows(problem, [&](const auto expected) {
    const double gamma = problem.gamma;
    const double* reward = problem.reward.data();
    for (const auto pair : pairs) q[pair - pairs.first] = reward[pair] + gamma * expected(pair, v);
  });
}

plan::Change change_between(const double* before, const double* after, std::int64_t count) {
  constexpr auto kLanes = static_cast<std::int64_t>(Reals::size);
  Reals low(plan::kInfinity);
  Reals high(-plan::kInfinity);
  Reals size(0.0);
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Reals old = Reals::load_unaligned(before + i);
    const Reals now = Reals::load_unaligned(after + i);
    low = xsimd::min(low, now - old);
    high = xsimd::max(high, now - old);
    size = xsimd::max(size, xsimd::max(xsimd::abs(old), xsimd::abs(now)));
  }
  plan::Change change{xsimd::reduce_min(low), xsimd::reduce_max(high), xsimd::reduce_max(size)};
  for (; i < count; ++i) change.add(before[i], after[i]);
  return change;
}

std::int64_t batch_states(const Problem& problem) {
  constexpr std::int64_t kPairs = 512;
  return kPairs / std::max<std::int64_t>(problem.most_pairs, 1) + 1;
}

// Values come a batch of pairs at a time: that loop has no branch to mispredict, so the loads of
// many pairs overlap. `is_zero` says that v is 0 everywhere.
plan::Change backup_block(const Problem& problem, const double* v, bool is_zero, double* out,
                          std::int64_t* choice, double tie, Range states) {
  const std::int64_t batch_size = batch_states(problem);
  plan::Table<double> batch(std::min(batch_size * problem.most_pairs, problem.n_pairs()));
  const std::int64_t* first_pair = problem.first_pair.data();
  plan::Change change;
  for (std::int64_t begin = states.first; begin < states.last; begin += batch_size) {
    const std::int64_t end = std::min(begin + batch_size, states.last);
    const Range pairs{first_pair[begin], first_pair[end]};
    if (problem.most_pairs == 1 && pairs.size() == end - begin && choice == nullptr) {
      fill_pair_values(problem, v, pairs, out + begin);
      change.merge(change_between(v + begin, out + begin, end - begin));
      continue;
    }
    if (!is_zero) fill_pair_values(problem, v, pairs, batch.data());
    const double* q = is_zero ? problem.reward.data() + pairs.first : batch.data();
    for (const auto state : Range{begin, end}) {
      const std::int64_t count = first_pair[state + 1] - first_pair[state];
      if (count == 0) {
        out[state] = 0;
        if (choice != nullptr) choice[state] = plan::kNoPair;
        continue;
      }
      double best = q[0];
      for (const auto i : Range{1, count}) best = std::max(best, q[i]);
      if (choice != nullptr)
        choice[state] = first_pair[state] + plan::first_tied(q, count, best, tie);
      change.add(v[state], best);
      out[state] = best;
      q += count;
    }
  }
  return change;
}

// Backs up each of a list of states in full, a batch at a time like `backup_block`.
template <class Expected>
void rechoose(const Problem& problem, Expected expected, const plan::Review& review,
              std::span<const std::int64_t> states, std::vector<std::int64_t>& changed) {
  const double gamma = problem.gamma;
  const double* reward = problem.reward.data();
  const std::int64_t count = std::ssize(states);
  const std::int64_t batch_size = batch_states(problem);
  const std::int64_t states_ahead = kAhead * problem.n_states() / (problem.n_outcomes() + 1);
  plan::Table<double> batch(batch_size * problem.most_pairs);
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    const Range some{begin, std::min(begin + batch_size, count)};
    double* q = batch.data();
    for (const auto i : some) {
      // Prefetch the rows that the list comes to, not those in its gaps.
      if (states_ahead > 0 && i + states_ahead < count) {
        const std::int64_t later = states[i + states_ahead];
        expected.ahead = expected.start(problem.first_pair[later]) -
                         expected.start(problem.first_pair[states[i]]);
        __builtin_prefetch(reward + problem.first_pair[later]);
      }
      for (const auto pair : problem.pairs(states[i]))
        *q++ = reward[pair] + gamma * expected(pair, review.v);
    }
    q = batch.data();
    for (const auto i : some) {
      const std::int64_t state = states[i];
      const Range pairs = problem.pairs(state);
      double best = -plan::kInfinity;
      double second = -plan::kInfinity;
      for (const auto j : Range{0, pairs.size()}) {
        second = std::max(second, std::min(best, q[j]));
        best = std::max(best, q[j]);
      }
      const std::int64_t chosen = pairs.first + plan::first_tied(q, pairs.size(), best, review.tie);
      if (std::exchange(review.choice[state], chosen) != chosen) changed.push_back(state);
      review.out[state] = best;
      review.lead[state] = best - second;
      q += pairs.size();
    }
  }
}

template <class Expected>
plan::Change sweep_block(const Problem& problem, const Expected expected, const float* stretch,
                         double* v, Range states) {
  const double gamma = problem.gamma;
  const double* reward = problem.reward.data();
  plan::Change change;
  for (const auto state : states) {
    if (problem.is_terminal(state)) continue;
    const double old = v[state];
    double move = -plan::kInfinity;
    for (const auto pair : problem.pairs(state)) {
      move = std::max(move, stretch[pair] * (reward[pair] - old + gamma * expected(pair, v)));
    }
    v[state] = old + move;
    change.add(old, old + move);
  }
  return change;
}

}  // namespace
}  // namespace rlfast::RLFAST_LEVEL

namespace rlfast::plan {

using RLFAST_LEVEL::kLevel;

template <>
Change backup<kLevel>(const Problem& problem, const double* v, double* out, std::int64_t* choice,
                      double tie, const Workers& workers) {
  const bool is_zero = std::all_of(v, v + problem.n_states(), [](double x) { return x == 0; });
  Change change;
  std::mutex merging;
  problem.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    const Change part =
        RLFAST_LEVEL::backup_block(problem, v, is_zero, out, choice, tie, {begin, end});
    const std::scoped_lock lock(merging);
    change.merge(part);
  });
  return change;
}

template <>
Change change_between<kLevel>(const double* before, const double* after, std::int64_t count) {
  return RLFAST_LEVEL::change_between(before, after, count);
}

template <>
Change review_choice<kLevel>(const Problem& problem, const Review& review, Range states,
                             std::vector<std::int64_t>& changed) {
  Table<std::int64_t> doubtful(states.size());
  std::int64_t count = 0;
  for (const auto state : states) {
    review.lead[state] -= review.drift;
    doubtful[count] = state;
    count += !(review.lead[state] > review.tie) && !problem.is_terminal(state);
  }
  if (count < states.size()) {
    RLFAST_LEVEL::backup_block(review.chain, review.v, false, review.out, nullptr, 0, states);
  }
  RLFAST_LEVEL::with_rows(problem, [&](const auto expected) {
    RLFAST_LEVEL::rechoose(problem, expected, review, std::span(doubtful).first(count), changed);
  });
  Change change;
  for (const auto state : states) {
    if (!problem.is_terminal(state)) change.add(review.v[state], review.out[state]);
  }
  return change;
}

template <>
Change sweep_in_place<kLevel>(const Problem& problem, const float* stretch, double* v,
                              Range states) {
  return RLFAST_LEVEL::with_rows(problem, [&](const auto expected) {
    return RLFAST_LEVEL::sweep_block(problem, expected, stretch, v, states);
  });
}

template <>
void pair_values<kLevel>(const Problem& problem, const double* v, double* q,
                         const Workers& workers) {
  workers.for_blocks(problem.n_pairs(), problem.n_outcomes(),
                     [&](std::int64_t begin, std::int64_t end) {
                       RLFAST_LEVEL::fill_pair_values(problem, v, {begin, end}, q + begin);
                     });
}

template <>
void add_multiple<kLevel>(double* row, double factor, const double* other, std::int64_t count) {
  for (const auto i : Range{0, count}) row[i] += factor * other[i];
}

}  // namespace rlfast::plan
