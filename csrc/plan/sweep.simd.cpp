#include "plan/sweep.hpp"

#include <array>
#include <mutex>
#include <utility>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL {
namespace {

using plan::Problem;
using plan::Range;
using Reals = Vector<double>;

constexpr auto kLanes = static_cast<std::int64_t>(Reals::size);
constexpr std::int64_t kAhead = 384;  // outcomes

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
  [[gnu::always_inline]] double operator()(std::int64_t pair, const double* v) const {
    prefetch(pair * kWidth);
    return sum<kWidth>(pair * kWidth, v);
  }
};

struct RaggedRows : Rows {
  [[gnu::always_inline]] double operator()(std::int64_t pair, const double* v) const {
    std::int64_t k = first[pair];
    const std::int64_t count = first[pair + 1] - k;
    double total = 0;
    prefetch(k);
    if (count >= 8) [[unlikely]] {
      for (const std::int64_t last = k + count - 8; k <= last; k += 8) {
        prefetch(k + 8);
        total += sum<8>(k, v);
      }
    }
    if ((count & 4) != 0) total += sum<4>(k, v);
    if ((count & 2) != 0) total += sum<2>(k + (count & 4), v);
    if ((count & 1) != 0) total += sum<1>(k + (count & 6), v);
    return total;
  }
};

// Dense and banded rows need neither their indices nor a gather. Every level keeps eight partial
// sums, so that all give the same bits.
struct RunRows : RaggedRows {
  const std::uint8_t* is_run;

  [[gnu::always_inline]] double operator()(std::int64_t pair, const double* v) const {
    if (is_run[pair] == 0) return RaggedRows::operator()(pair, v);
    const std::int64_t count = first[pair + 1] - first[pair];
    const double* p = probability + first[pair];
    v += next[first[pair]];
    const auto product = [&](std::int64_t i) {
      return Reals::load_unaligned(p + i) * Reals::load_unaligned(v + i);
    };
    std::array<Reals, 8 / kLanes> totals;
    totals.fill(Reals(0.0));
    std::int64_t i = 0;
    for (; i + 16 <= count; i += 16) {
      __builtin_prefetch(p + i + ahead);
      __builtin_prefetch(p + i + ahead + 8);
      for (std::int64_t j = 0; j < 8; j += kLanes) {
        totals[j / kLanes] += product(i + j) + product(i + j + 8);
      }
    }
    if (i + 8 <= count) {
      for (std::int64_t j = 0; j < 8; j += kLanes) totals[j / kLanes] += product(i + j);
      i += 8;
    }
    double rest = 0;
    for (; i < count; ++i) rest += p[i] * v[i];
    std::array<double, 8> x;
    for (std::int64_t j = 0; j < 8; j += kLanes) totals[j / kLanes].store_unaligned(&x[j]);
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7])) + rest;
  }
};

template <class Call>
auto with_rows(const Problem& problem, const Call& call) {
  const Rows rows{problem.first_outcome.data(), problem.next.data(), problem.probability.data()};
  if (!problem.is_run.empty()) return call(RunRows{{rows}, problem.is_run.data()});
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

// Writes Σ p v(s′) for each of a list of pairs, and 0 for no pair.
void fill_expectations(const Problem& problem, const double* v, std::span<const std::int64_t> pairs,
                       double* out) {
  const std::int64_t count = std::ssize(pairs);
  const std::int64_t distance = std::min<std::int64_t>(kAhead / (problem.mean_width() + 1), 24);
  with_rows(problem, [&](auto expected) {
    for (const auto i : Range{0, count}) {
      // Prefetch the rows that the list comes to, not those in its gaps.
      const std::int64_t later = pairs[std::min(i + distance, count - 1)];
      if (distance > 0 && later != plan::kNoPair && pairs[i] != plan::kNoPair) {
        expected.ahead = expected.start(later) - expected.start(pairs[i]);
        __builtin_prefetch(expected.probability + expected.start(later + 1) - 1);
        __builtin_prefetch(expected.next + expected.start(later + 1) - 1);
        __builtin_prefetch(&problem.reward[later]);
      }
      out[i] = pairs[i] == plan::kNoPair ? 0 : expected(pairs[i], v);
    }
  });
}

template <class Expected>
[[gnu::noinline]] void fill_pair_values(const Expected expected, double gamma, const double* reward,
                                        const double* v, Range pairs, double* q) {
  for (const auto pair : pairs) *q++ = reward[pair] + gamma * expected(pair, v);
}

// The values of the pairs for one v, by the shortest way that the problem and v allow.
class Lookahead {
 public:
  Lookahead(const Problem& problem, const double* v) : problem_(problem), v_(v) {}

  Lookahead(const Problem& problem, const double* v, const plan::Workers& workers)
      : problem_(problem),
        v_(v),
        is_zero_(std::all_of(v, v + problem.n_states(), [](double x) { return x == 0; })),
        of_row_(is_zero_ ? 0 : problem.distinct.size()) {
    const std::int64_t n_rows = std::ssize(of_row_);
    if (n_rows == 0) return;
    workers.for_blocks(n_rows, n_rows * problem.mean_width(), [&](auto begin, auto end) {
      fill_expectations(problem, v, problem.distinct.subspan(begin, end - begin), &of_row_[begin]);
    });
  }

  void fill(Range pairs, double* q) const {
    const double gamma = problem_.gamma;
    const double* reward = problem_.reward.data();
    const auto fill_by = [&](const auto expected) {
      fill_pair_values(expected, gamma, reward, v_, pairs, q);
    };
    if (is_zero_) {
      std::copy_n(reward + pairs.first, pairs.size(), q);
    } else if (of_row_.empty()) {
      with_rows(problem_, fill_by);
    } else {
      fill_by([of_row = of_row_.data(), row = problem_.row_of_pair.data()](auto pair, auto /*v*/) {
        return of_row[row[pair]];
      });
    }
  }

  [[nodiscard]] std::int64_t work() const {
    return is_zero_ ? problem_.n_pairs() : problem_.backup_cost();
  }

 private:
  const Problem& problem_;
  const double* v_;
  bool is_zero_ = false;
  plan::Table<double> of_row_;
};

[[gnu::always_inline]] inline double largest(const double* q, std::int64_t count) {
  double best = q[0];
  if (count < 2 * kLanes) {
    for (const auto i : Range{1, count}) best = std::max(best, q[i]);
    return best;
  }
  Reals bests = Reals::load_unaligned(q + count - kLanes);
  for (std::int64_t i = 0; i + kLanes < count; i += kLanes) {
    bests = xsimd::max(bests, Reals::load_unaligned(q + i));
  }
  return xsimd::reduce_max(bests);
}

// `first_tied`, which first passes over whole vectors of a long row.
[[gnu::always_inline]] inline std::int64_t find_tied(const double* q, std::int64_t count,
                                                     double best, double tie) {
  if (count < 16) return plan::first_tied(q, count, best, tie);
  const Reals enough(best - plan::tie_margin(best, tie));
  std::int64_t i = 0;
  while (i + kLanes < count && !xsimd::any(Reals::load_unaligned(q + i) >= enough)) i += kLanes;
  return i + plan::first_tied(q + i, std::min(kLanes, count - i), best, tie);
}

plan::Change change_between(const double* before, const double* after, std::int64_t count) {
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

// The same over the states that are not terminal.
plan::Change live_change(const Problem& problem, const double* v, const double* out, Range states) {
  const auto first = problem.first_pair.subspan(states.first, states.size() + 1);
  if (std::ranges::adjacent_find(first) == first.end()) {
    return change_between(v + states.first, out + states.first, states.size());
  }
  plan::Change change;
  for (const auto state : states) {
    if (!problem.is_terminal(state)) change.add(v[state], out[state]);
  }
  return change;
}

std::int64_t batch_states(const Problem& problem, std::int64_t n_pairs) {
  return n_pairs / std::max<std::int64_t>(problem.most_pairs, 1) + 1;
}

// Writes the best of each state's values in `q`, and its pair unless `choice` is null.
void choose_best(const Problem& problem, const double* q, double* out, std::int64_t* choice,
                 double tie, Range states) {
  const std::int64_t* first_pair = problem.first_pair.data();
  const auto choose = [=](const auto count_in) {
    const double* row = q;
    for (const auto state : states) {
      const std::int64_t count = count_in(state);
      const double best = count == 0 ? 0 : largest(row, count);
      if (choice != nullptr) {
        choice[state] =
            count == 0 ? plan::kNoPair : first_pair[state] + find_tied(row, count, best, tie);
      }
      out[state] = best;
      row += count;
    }
  };
  const std::int64_t n_pairs = first_pair[states.last] - first_pair[states.first];
  switch (n_pairs == problem.most_pairs * states.size() ? problem.most_pairs : 0) {
    case 2:
      return choose([](auto) { return 2; });
    case 3:
      return choose([](auto) { return 3; });
    case 4:
      return choose([](auto) { return 4; });
    default:
      return choose([=](auto state) { return first_pair[state + 1] - first_pair[state]; });
  }
}

// Values come a batch of pairs at a time: that loop has no branch to mispredict, so the loads of
// many pairs overlap.
plan::Change backup_block(const Problem& problem, const Lookahead& ahead, const double* v,
                          double* out, std::int64_t* choice, double tie, Range states) {
  const std::int64_t batch_size = batch_states(problem, 512);
  plan::Table<double> batch(std::min(batch_size * problem.most_pairs, problem.n_pairs()));
  const std::int64_t* first_pair = problem.first_pair.data();
  plan::Change change;
  for (std::int64_t begin = states.first; begin < states.last; begin += batch_size) {
    const std::int64_t end = std::min(begin + batch_size, states.last);
    const Range pairs{first_pair[begin], first_pair[end]};
    if (problem.most_pairs == 1 && pairs.size() == end - begin && choice == nullptr) {
      ahead.fill(pairs, out + begin);
      change.merge(change_between(v + begin, out + begin, end - begin));
      continue;
    }
    ahead.fill(pairs, batch.data());
    choose_best(problem, batch.data(), out, choice, tie, {begin, end});
    change.merge(live_change(problem, v, out, {begin, end}));
  }
  return change;
}

// Reviews states a batch at a time, like `backup_block`: it lists the pairs in doubt, finds their
// values in one loop, and then chooses among them.
class Reviewer {
 public:
  Reviewer(const Problem& problem, const plan::Review& review, std::int64_t batch_size)
      : problem_(problem),
        review_(review),
        states_(batch_size),
        ends_(batch_size),
        pairs_(batch_size * problem.most_pairs + 1),
        q_(pairs_.size()) {}

  void review(Range states, plan::Reviewed& result) {
    const std::int64_t n_doubtful = list_states(states);
    std::int64_t n_listed = 0;
    for (const auto i : Range{0, n_doubtful})
      ends_[i] = n_listed = list_pairs(states_[i], n_listed);
    result.n_doubtful += n_listed;

    // Fetching a row out of turn costs as much as this many more outcomes.
    constexpr std::int64_t kCostOfSeek = 40;
    const Range all{problem_.first_pair[states.first], problem_.first_pair[states.last]};
    const std::int64_t width = problem_.mean_width();
    if (n_listed * (width + kCostOfSeek) > all.size() * (width + 2)) {
      choose_among_all(states, all, result.changed);
    } else {
      fill_expectations(problem_, review_.v, std::span(pairs_).first(n_listed), q_.data());
      for (const auto i : Range{0, n_doubtful}) {
        const Range listed{i == 0 ? 0 : ends_[i - 1], ends_[i]};
        if (choose(states_[i], listed)) result.changed.push_back(states_[i]);
      }
    }
    result.change.merge(live_change(problem_, review_.v, review_.out, states));
  }

 private:
  // A pair whose ceiling is lower can neither beat the chosen pair nor tie with it.
  [[nodiscard]] double bar(std::int64_t state) const {
    const double own = review_.out[state];
    return own - 4 * plan::kEpsilon * std::abs(own) - (review_.tie + review_.rise);
  }

  std::int64_t list_states(Range states) {
    std::int64_t count = 0;
    for (const auto state : states) {
      states_[count] = state;
      count += !(review_.rival[state] < bar(state)) && !problem_.is_terminal(state);
    }
    return count;
  }

  std::int64_t list_pairs(std::int64_t state, std::int64_t count) {
    const double least = bar(state);
    const double* ceiling = review_.ceiling;
    std::int64_t* listed = pairs_.data();
    for (const auto pair : problem_.pairs(state)) {
      listed[count] = pair;
      count += !(ceiling[pair] < least);
    }
    return count;
  }

  void choose_among_all(Range states, Range pairs, std::vector<std::int64_t>& changed) {
    const plan::Review review = review_;
    std::copy_n(review.choice + states.first, states.size(), ends_.begin());
    const std::span<const std::int64_t> before = ends_;
    const double* q = q_.data();
    Lookahead(problem_, review.v).fill(pairs, q_.data());
    choose_best(problem_, q, review.out, review.choice, review.tie, states);
    for (const auto pair : pairs) review.ceiling[pair] = q[pair - pairs.first] - review.rise;
    for (const auto state : states) {
      if (review.choice[state] != plan::kNoPair)
        review.ceiling[review.choice[state]] = -plan::kInfinity;
      if (review.choice[state] != before[state - states.first]) changed.push_back(state);
    }
    for (const auto state : states) {
      const Range own = problem_.pairs(state);
      if (own.size() > 0) review.rival[state] = largest(review.ceiling + own.first, own.size());
    }
  }

  // Returns whether the choice changed.
  bool choose(std::int64_t state, Range listed) {
    const std::int64_t old = review_.choice[state];
    const double own = review_.out[state];
    double best = own;
    for (const auto i : listed) {
      q_[i] = problem_.reward[pairs_[i]] + problem_.gamma * q_[i];
      review_.ceiling[pairs_[i]] = q_[i] - review_.rise;
      best = std::max(best, q_[i]);
    }
    const double enough = best - plan::tie_margin(best, review_.tie);
    std::int64_t chosen = own >= enough ? old : INT64_MAX;
    for (const auto i : listed) chosen = std::min(chosen, q_[i] >= enough ? pairs_[i] : INT64_MAX);
    if (chosen == INT64_MAX) chosen = old;  // the values have overflowed

    const Range pairs = problem_.pairs(state);
    review_.ceiling[old] = own - review_.rise;
    review_.ceiling[chosen] = -plan::kInfinity;
    double rival = -plan::kInfinity;
    for (const auto pair : pairs) rival = std::max(rival, review_.ceiling[pair]);
    review_.rival[state] = rival;
    review_.out[state] = best;
    review_.choice[state] = chosen;
    return chosen != old;
  }

  const Problem& problem_;
  plan::Review review_;
  plan::Table<std::int64_t> states_;  // in doubt
  plan::Table<std::int64_t> ends_;    // of each one's part of `pairs_`
  plan::Table<std::int64_t> pairs_;
  plan::Table<double> q_;
};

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
  const RLFAST_LEVEL::Lookahead ahead(problem, v, workers);
  Change change;
  std::mutex merging;
  const std::int64_t n_states = problem.n_states();
  workers.for_blocks(n_states, ahead.work() + n_states, [&](std::int64_t begin, std::int64_t end) {
    const Change part =
        RLFAST_LEVEL::backup_block(problem, ahead, v, out, choice, tie, {begin, end});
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
Change follow_chain<kLevel>(const Problem& chain, const double* v, double* out, Range states) {
  return RLFAST_LEVEL::backup_block(chain, {chain, v}, v, out, nullptr, 0, states);
}

template <>
Change follow_choice<kLevel>(const Problem& problem, const std::int64_t* choice, const double* v,
                             double* out, Range states) {
  const std::span pairs(choice + states.first, choice + states.last);
  RLFAST_LEVEL::fill_expectations(problem, v, pairs, out + states.first);
  for (const auto state : states) {
    if (choice[state] == kNoPair) continue;
    out[state] = problem.reward[choice[state]] + problem.gamma * out[state];
  }
  return RLFAST_LEVEL::live_change(problem, v, out, states);
}

template <>
Reviewed review_choice<kLevel>(const Problem& problem, const Review& review, Range states) {
  const std::int64_t size = std::min(RLFAST_LEVEL::batch_states(problem, 4096), states.size());
  RLFAST_LEVEL::Reviewer reviewer(problem, review, size);
  Reviewed result;
  for (std::int64_t begin = states.first; begin < states.last; begin += size) {
    reviewer.review({begin, std::min(begin + size, states.last)}, result);
  }
  return result;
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
  const RLFAST_LEVEL::Lookahead ahead(problem, v, workers);
  workers.for_blocks(problem.n_pairs(), ahead.work(), [&](std::int64_t begin, std::int64_t end) {
    ahead.fill({begin, end}, q + begin);
  });
}

}  // namespace rlfast::plan
