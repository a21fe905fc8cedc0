#include "plan/greedy.hpp"

#include <algorithm>
#include <mutex>

#include "core/require.hpp"

namespace rlfast::plan {

Greedy::Greedy(const Problem& problem)
    : problem_(problem), choice_(problem.n_states(), kNoPair), lead_(problem.n_states(), 0) {}

Change Greedy::backup(Values v, double* out, double tie, const Workers& workers) {
  require(std::ssize(v) == problem_.n_states(), "there must be a value per state");
  const auto full_backup = dispatch([]<Level kLevel>() { return &plan::backup<kLevel>; });
  const auto review = dispatch([]<Level kLevel>() { return &review_choice<kLevel>; });
  if (last_v_.empty()) {
    const Change change = full_backup(problem_, v.data(), out, choice_.data(), tie, workers);
    chain_ = problem_.follow(choice_, workers);
    n_changed_ = problem_.n_states();
    last_v_.assign(v.begin(), v.end());
    return change;
  }

  const Review task{v.data(), chain_, note_values(v), tie, out, choice_.data(), lead_.data()};
  Change change;
  bool is_chain_right = true;
  n_changed_ = 0;
  std::mutex merging;
  problem_.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    std::vector<std::int64_t> changed;
    const Change part = review(problem_, task, {begin, end}, changed);
    const bool fits = std::ranges::all_of(changed, [&](auto state) { return rewrite(state); });
    const std::scoped_lock lock(merging);
    change.merge(part);
    n_changed_ += std::ssize(changed);
    is_chain_right &= fits;
  });
  if (!is_chain_right) chain_ = problem_.follow(choice_, workers);
  return change;
}

double Greedy::note_values(Values v) {
  Change moved = dispatch([&]<Level kLevel>() {
    return change_between<kLevel>(last_v_.data(), v.data(), std::ssize(v) - 1);
  });
  if (problem_.least_mass < 1) moved.merge({0, 0, 0});  // the sink
  std::ranges::copy(v, last_v_.begin());
  return problem_.gamma * (moved.high - moved.low) + 4 * problem_.rounding() * moved.size;
}

bool Greedy::rewrite(std::int64_t state) {
  const std::int64_t row = chain_.first_pair[state];
  const Range from = problem_.outcomes(choice_[state]);
  const Range to = chain_.outcomes(row);
  if (from.size() != to.size() || chain_.is_consecutive > problem_.is_consecutive) return false;
  // The chain's arrays are copies, made for this object alone.
  const auto writable = []<class T>(std::span<const T> values) {
    return const_cast<T*>(values.data());
  };
  writable(chain_.reward)[row] = problem_.reward[choice_[state]];
  std::copy_n(&problem_.next[from.first], from.size(), writable(chain_.next) + to.first);
  std::copy_n(&problem_.probability[from.first], from.size(),
              writable(chain_.probability) + to.first);
  return true;
}

}  // namespace rlfast::plan
