#include "plan/sweep.hpp"

#include <mutex>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL {
namespace {

using plan::Problem;
using plan::Range;
using Reals = Vector<double>;

// The forms of Σ p v(s′) for one pair. Each holds its pointers by value, so that a store to v does
// not make the compiler load them again.
struct Rows {
  const std::int64_t* first;
  const std::int32_t* next;
  const double* probability;
};

template <int kWidth>
struct FixedRows : Rows {
  template <int kCount>
  [[gnu::always_inline]] double sum(std::int64_t k, const double* v) const {
    if constexpr (kCount == 1) {
      return probability[k] * v[next[k]];
    } else {
      return sum<kCount / 2>(k, v) + sum<kCount - kCount / 2>(k + kCount / 2, v);
    }
  }
  double operator()(std::int64_t pair, const double* v) const {
    return sum<kWidth>(pair * kWidth, v);
  }
};

struct RaggedRows : FixedRows<1> {
  double operator()(std::int64_t pair, const double* v) const {
    std::int64_t k = first[pair];
    const std::int64_t last = first[pair + 1];
    double total = 0;
    for (; k + 4 <= last; k += 4) total += sum<4>(k, v);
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
      return call(RaggedRows{{rows}});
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

// Values come a batch of pairs at a time: that loop has no branch to mispredict, so the loads of
// many pairs overlap. `is_zero` says that v is 0 everywhere.
plan::Change backup_block(const Problem& problem, const double* v, bool is_zero, double* out,
                          std::int64_t* choice, double tie, Range states) {
  constexpr std::int64_t kBatch = 512;
  const std::int64_t batch_states = kBatch / std::max<std::int64_t>(problem.most_pairs, 1) + 1;
  plan::Table<double> batch(std::min(batch_states * problem.most_pairs, problem.n_pairs()));
  const std::int64_t* first_pair = problem.first_pair.data();
  plan::Change change;
  for (std::int64_t begin = states.first; begin < states.last; begin += batch_states) {
    const std::int64_t end = std::min(begin + batch_states, states.last);
    const Range pairs{first_pair[begin], first_pair[end]};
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
      const double move = best - v[state];
      change.merge({move, move, std::max(std::abs(best), std::abs(v[state]))});
      out[state] = best;
      q += count;
    }
  }
  return change;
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
    change.merge({move, move, std::abs(old)});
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
Change sweep_in_place<kLevel>(const Problem& problem, const float* stretch, double* v,
                              const Workers& workers) {
  Change change;
  problem.for_states({1, workers.monitor}, [&](std::int64_t begin, std::int64_t end) {
    RLFAST_LEVEL::with_rows(problem, [&](const auto expected) {
      change.merge(RLFAST_LEVEL::sweep_block(problem, expected, stretch, v, {begin, end}));
    });
  });
  return change;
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
