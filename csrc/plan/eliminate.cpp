#include "plan/eliminate.hpp"

#include <algorithm>
#include <utility>

#include "core/require.hpp"
#include "plan/graph.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {
namespace {

// Rows are eliminated in index order within their envelope, so banded chains such as queues take
// linear time. A pivot is the sum of what leaves its row, never 1 minus what stays (Grassmann,
// Taksar and Heyman), so it is accurate however rarely the chain ends.
class Elimination {
 public:
  Elimination(const Problem& chain, const Workers& workers)
      : chain_(chain),
        workers_(workers),
        components_(strong_components(chain, {}, workers)),
        place_(chain.n_states()),
        result_{Table<double>(chain.n_states()), Table<double>(chain.n_states())} {}

  std::optional<Evaluated> run(double budget) && {
    const std::int64_t most_stored = (1 << 22) + 8 * chain_.n_outcomes();
    for (const auto component : Range{0, components_.count()}) {
      const auto members = components_.members(component);
      if (members.size() == 1) continue;
      if (!std::ranges::is_sorted(members)) std::ranges::sort(members);
      budget -= lay_out(members);
      if (budget < 0 || first_.back() > most_stored) return std::nullopt;
    }
    for (const auto component : Range{0, components_.count()})
      solve(components_.members(component));
    return std::move(result_);
  }

 private:
  // A row's right-hand sides, and the weight that leaves the component or is discounted away.
  struct Sides {
    double reward, steps, leak;

    void add(double factor, const Sides& other) {
      reward += factor * other.reward;
      steps += factor * other.steps;
      leak += factor * other.leak;
    }
  };

  [[nodiscard]] bool is_inside(std::int32_t state, std::int32_t next) const {
    return components_.of_state[next] == components_.of_state[state];
  }

  // Finds where the part of each row to the right of the diagonal is kept. Returns the cost.
  double lay_out(std::span<const std::int32_t> members) {
    const std::int64_t size = std::ssize(members);
    for (const auto i : Range{0, size}) place_[members[i]] = static_cast<std::int32_t>(i);
    first_.resize(size + 1);
    first_[0] = 0;
    std::int64_t right = 0;
    double cost = 0;
    for (const auto i : Range{0, size}) {
      std::int64_t left = i;
      right = std::max(right, i);
      for (const auto k : chain_.edges(members[i])) {
        if (!is_inside(members[i], chain_.next[k])) continue;
        left = std::min<std::int64_t>(left, place_[chain_.next[k]]);
        right = std::max<std::int64_t>(right, place_[chain_.next[k]]);
      }
      first_[i + 1] = first_[i] + right - i;
      constexpr std::int64_t kCostOfCall = 16;
      cost += static_cast<double>(first_[i] - first_[left] + kCostOfCall * (i - left));
    }
    return cost;
  }

  // Spreads a state's outcomes over `row_`. Returns its first column.
  std::int64_t load_row(std::int32_t state, Sides& sides) {
    std::int64_t left = place_[state];
    sides = {chain_.reward[chain_.first_pair[state]], 1, 1 - chain_.gamma};
    for (const auto k : chain_.edges(state)) {
      const std::int32_t next = chain_.next[k];
      const double weight = chain_.gamma * chain_.probability[k];
      if (is_inside(state, next)) {
        row_[place_[next]] += weight;
        left = std::min<std::int64_t>(left, place_[next]);
      } else {
        sides.add(weight, {result_.v[next], result_.steps[next], 1});
      }
    }
    return left;
  }

  // A state on its own, as are most under a policy that heads for a goal.
  void substitute(std::int32_t state) {
    Sides sides{0, 0, 1};
    place_[state] = 0;
    if (!chain_.is_terminal(state)) load_row(state, sides);
    result_.v[state] = sides.reward / sides.leak;
    result_.steps[state] = sides.steps / sides.leak;
  }

  void solve(std::span<const std::int32_t> members) {
    if (members.size() == 1) return substitute(members[0]);
    const auto add_row = dispatch([]<Level kLevel>() { return &add_multiple<kLevel>; });
    const std::int64_t size = std::ssize(members);
    lay_out(members);
    upper_.resize(first_.back());
    sides_.resize(size);
    row_.assign(size, 0);
    const auto width = [&](std::int64_t i) { return first_[i + 1] - first_[i]; };
    for (const auto i : Range{0, size}) {
      Sides sides{};
      for (const auto j : Range{load_row(members[i], sides), i}) {
        workers_.poll(++operations_);
        const double factor = std::exchange(row_[j], 0);
        if (factor == 0) continue;
        add_row(&row_[j + 1], factor, upper_.data() + first_[j], width(j));
        sides.add(factor, sides_[j]);
      }
      row_[i] = 0;
      double pivot = sides.leak;
      for (const auto j : Range{0, width(i)}) pivot += row_[i + 1 + j];
      for (const auto j : Range{0, width(i)}) {
        upper_[first_[i] + j] = std::exchange(row_[i + 1 + j], 0) / pivot;
      }
      sides_[i] = {sides.reward / pivot, sides.steps / pivot, sides.leak / pivot};
    }
    for (std::int64_t i = size; i-- > 0;) {
      Sides sides = sides_[i];
      for (const auto j : Range{0, width(i)}) sides.add(upper_[first_[i] + j], sides_[i + 1 + j]);
      sides_[i] = sides;
      result_.v[members[i]] = sides.reward;
      result_.steps[members[i]] = sides.steps;
    }
  }

  const Problem& chain_;
  const Workers& workers_;
  Components components_;
  Table<std::int32_t> place_;  // of each state in its component
  Evaluated result_;
  Table<std::int64_t> first_;  // of each row in `upper_`
  Table<double> upper_;        // the finished rows, divided by their pivots
  Table<Sides> sides_;
  Table<double> row_{0.0};
  std::int64_t operations_ = 0;
};

}  // namespace

std::optional<Evaluated> eliminate(const Problem& chain, double budget, const Workers& workers) {
  require(chain.most_pairs <= 1, "a chain has one pair per state");
  return Elimination(chain, workers).run(budget);
}

}  // namespace rlfast::plan
