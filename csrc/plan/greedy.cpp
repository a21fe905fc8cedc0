#include "plan/greedy.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/require.hpp"

namespace rlfast::plan {

Greedy::Greedy(const Problem& problem)
    : problem_(problem),
      is_padded_(problem.widest <= std::min(2 * problem.mean_width() + 2, kWideRow - 1)) {
  const bool is_ragged = problem.narrowest != problem.widest;
  if (problem.most_pairs > 1 || (is_ragged && is_padded_)) return;
  chain_ = problem;
  is_chain_current_ = true;
}

Change Greedy::backup(Values v, double* out, double tie, const Workers& workers) {
  require(std::ssize(v) == problem_.n_states(), "there must be a value per state");
  // Where rows repeat, a pair's value is found as quickly as its ceiling.
  const bool can_skip = problem_.most_pairs > 1 && problem_.distinct.empty();
  return can_skip && !choice_.empty() ? review(v, out, tie, workers)
                                      : backup_in_full(v, out, tie, workers);
}

Change Greedy::sweep(Values v, double* out, const Workers& workers) {
  require(!v.empty() && v.size() == choice_.size(), "a sweep needs a backup before it");
  copy_chain(workers);
  Change change;
  std::mutex merging;
  const std::int64_t work = problem_.chain_cost();
  workers.for_blocks(problem_.n_states(), work, [&](std::int64_t begin, std::int64_t end) {
    const Change part = chosen_values(v.data(), out, {begin, end});
    const std::scoped_lock lock(merging);
    change.merge(part);
  });
  return change;
}

Change Greedy::backup_in_full(Values v, double* out, double tie, const Workers& workers) {
  const auto before = std::exchange(choice_, Table<std::int64_t>(v.size()));
  const Change change = dispatch([&]<Level kLevel>() {
    return plan::backup<kLevel>(problem_, v.data(), out, choice_.data(), tie, workers);
  });
  n_doubtful_ = problem_.n_pairs();
  n_changed_ = 0;
  if (problem_.most_pairs <= 1) return change;
  for (const auto state : Range{0, problem_.n_states()}) {
    if (!before.empty() && before[state] == choice_[state]) continue;
    ++n_changed_;
    is_chain_current_ = is_chain_current_ && rewrite(state);
  }
  return change;
}

Change Greedy::review(Values v, double* out, double tie, const Workers& workers) {
  const bool is_first = last_v_.empty();
  if (is_first) {
    last_v_.assign(v.size(), 0);
    ceiling_.resize(problem_.n_pairs());
    rival_.resize(v.size());
  }
  raise_ceilings(v);
  if (n_changed_ == 0 || is_padded_) copy_chain(workers);

  const Review task{v.data(), rise_, tie, out, choice_.data(), ceiling_.data(), rival_.data()};
  const auto rechoose = dispatch([]<Level kLevel>() { return &review_choice<kLevel>; });
  Change change;
  bool do_all_fit = is_chain_current_;
  n_changed_ = n_doubtful_ = 0;
  std::mutex merging;
  const std::int64_t work = problem_.backup_cost();
  workers.for_blocks(problem_.n_states(), work, [&](std::int64_t begin, std::int64_t end) {
    if (is_first) set_first_ceilings({begin, end});
    chosen_values(v.data(), out, {begin, end});
    const Reviewed part = rechoose(problem_, task, {begin, end});
    const bool fit =
        is_chain_current_ && std::ranges::all_of(part.changed, [&](auto s) { return rewrite(s); });
    const std::scoped_lock lock(merging);
    change.merge(part.change);
    n_changed_ += std::ssize(part.changed);
    n_doubtful_ += part.n_doubtful;
    do_all_fit &= fit;
  });
  is_chain_current_ = do_all_fit;
  return change;
}

// A pair's reward is its value for v = 0, which is where `last_v_` starts.
void Greedy::set_first_ceilings(Range states) {
  for (const auto state : states) {
    for (const auto pair : problem_.pairs(state)) ceiling_[pair] = problem_.reward[pair];
    if (choice_[state] != kNoPair) ceiling_[choice_[state]] = -kInfinity;
    rival_[state] = kInfinity;
  }
}

void Greedy::raise_ceilings(Values v) {
  Change moved = dispatch([&]<Level kLevel>() {
    return change_between<kLevel>(last_v_.data(), v.data(), std::ssize(v) - 1);
  });
  if (problem_.least_mass < 1) moved.merge({0, 0, 0});  // the sink
  std::ranges::copy(v, last_v_.begin());
  rise_ += problem_.gamma * moved.high + 4 * problem_.rounding() * moved.size;
  rise_ += 2 * kEpsilon * std::abs(rise_);
}

Change Greedy::chosen_values(const double* v, double* out, Range states) const {
  return dispatch([&]<Level kLevel>() {
    return is_chain_current_ ? follow_chain<kLevel>(chain_, v, out, states)
                             : follow_choice<kLevel>(problem_, choice_.data(), v, out, states);
  });
}

void Greedy::copy_chain(const Workers& workers) {
  if (is_chain_current_ || problem_.mean_width() >= kWideRow) return;
  chain_ = {};  // before the next takes as much memory
  chain_ = problem_.follow(choice_, workers, is_padded_);
  chain_.is_run = {};  // which `rewrite` would not keep true
  is_chain_current_ = true;
}

bool Greedy::rewrite(std::int64_t state) {
  const std::int64_t row = chain_.first_pair[state];
  const Range from = problem_.outcomes(choice_[state]);
  const Range to = chain_.outcomes(row);
  if (from.size() > to.size()) return false;
  // The chain's arrays are copies, made for this object alone.
  const auto writable = []<class T>(std::span<const T> values) {
    return const_cast<T*>(values.data());
  };
  writable(chain_.reward)[row] = problem_.reward[choice_[state]];
  std::copy_n(&problem_.next[from.first], from.size(), writable(chain_.next) + to.first);
  std::copy_n(&problem_.probability[from.first], from.size(),
              writable(chain_.probability) + to.first);
  std::fill_n(writable(chain_.probability) + to.first + from.size(), to.size() - from.size(), 0);
  return true;
}

}  // namespace rlfast::plan
