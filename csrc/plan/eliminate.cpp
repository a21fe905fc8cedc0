#include "plan/eliminate.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/require.hpp"
#include "plan/envelope.hpp"
#include "plan/graph.hpp"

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
    sort_members();
    for (const auto component : Range{0, components_.count()}) {
      const auto members = components_.members(component);
      if (members.size() == 1) continue;
      result_.cost += lay_out(members);
      if (result_.cost > budget || first_.back() > most_stored) return std::nullopt;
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

  // Lists each component's states in index order.
  void sort_members() {
    Table<std::int32_t> end = components_.first;
    for (std::int32_t state = 0; state < chain_.n_states(); ++state) {
      components_.states[end[components_.of_state[state]]++] = state;
    }
  }

  [[nodiscard]] bool is_inside(std::int32_t state, std::int32_t next) const {
    return components_.of_state[next] == components_.of_state[state];
  }

  // Finds each row's first column, and where its part right of the diagonal is kept. Returns the
  // cost, in units of one outcome of a sweep.
  double lay_out(std::span<const std::int32_t> members) {
    const std::int64_t size = std::ssize(members);
    laid_out_ = members.data();
    for (const auto i : Range{0, size}) place_[members[i]] = static_cast<std::int32_t>(i);
    left_.resize(size);
    first_.resize(size + 1);
    first_[0] = 0;
    std::int32_t right = 0;
    double cost = 0;
    for (const auto i : Range{0, size}) {
      std::int32_t left = place_[members[i]];
      right = std::max(right, left);
      for (const auto k : chain_.edges(members[i])) {
        if (!is_inside(members[i], chain_.next[k])) continue;
        left = std::min(left, place_[chain_.next[k]]);
        right = std::max(right, place_[chain_.next[k]]);
      }
      left_[i] = left;
      first_[i + 1] = first_[i] + right - i;
      cost +=
          static_cast<double>(first_[i] - first_[left]) / 16 + static_cast<double>(4 * (i - left));
    }
    return cost;
  }

  // Adds a state's weights to column j at row[(j - origin) · stride], and returns its sides.
  Sides load_row(std::int32_t state, double* row, std::int64_t origin, std::int64_t stride) const {
    const double gamma = chain_.gamma;
    Sides sides{chain_.reward[chain_.first_pair[state]], 1, 1 - gamma};
    for (const auto k : chain_.edges(state)) {
      const std::int32_t next = chain_.next[k];
      const double weight = gamma * chain_.probability[k];
      if (is_inside(state, next)) {
        row[(place_[next] - origin) * stride] += weight;
      } else {
        sides.add(weight, {result_.v[next], result_.steps[next], 1});
      }
    }
    return sides;
  }

  // A state on its own, as are most under a policy that heads for a goal.
  void substitute(std::int32_t state) {
    double loop = 0;
    place_[state] = 0;
    const Sides sides = chain_.is_terminal(state) ? Sides{0, 0, 1} : load_row(state, &loop, 0, 1);
    result_.v[state] = sides.reward / sides.leak;
    result_.steps[state] = sides.steps / sides.leak;
  }

  // Eliminates the columns from `left` on from `row_`, and keeps it as row i.
  void finish_row(std::int64_t i, std::int64_t left, Sides sides) {
    for (const auto j : Range{left, i}) {
      workers_.poll(++operations_);
      const double factor = std::exchange(row_[j], 0);
      if (factor == 0) continue;
      add_row_(&row_[j + 1], factor, upper_.row(j), upper_.width(j));
      sides.add(factor, sides_[j]);
    }
    row_[i] = 0;
    const std::span rest(row_.data() + i + 1, upper_.width(i));
    const double pivot = std::reduce(rest.begin(), rest.end(), sides.leak);
    double* kept = upper_.row(i);
    for (double& entry : rest) *kept++ = std::exchange(entry, 0) / pivot;
    std::fill_n(kept, upper_.padding, 0);
    sides_[i] = {sides.reward / pivot, sides.steps / pivot, sides.leak / pivot};
  }

  // Finishes up to kPanelRows rows, from which the columns left of them all go together.
  void finish_panel(std::span<const std::int32_t> members, Range rows) {
    const Range pivots{std::ranges::min(std::span(left_).subspan(rows.first, rows.size())),
                       rows.first};
    const std::int64_t end = rows.last + upper_.width(rows.last - 1);
    panel_.assign((end + kTileColumns - pivots.first) * kPanelRows, 0);
    const auto column = [&](std::int64_t j) { return &panel_[(j - pivots.first) * kPanelRows]; };
    std::array<double, kPanelRows> reward{}, steps{}, leak{};
    for (const auto lane : Range{0, rows.size()}) {
      const Sides own =
          load_row(members[rows.first + lane], &panel_[lane], pivots.first, kPanelRows);
      reward[lane] = own.reward;
      steps[lane] = own.steps;
      leak[lane] = own.leak;
    }
    if (pivots.size() > 0) {
      dispatch([&]<Level kLevel>() { reduce_panel<kLevel>(upper_, pivots, panel_.data()); });
    }
    workers_.monitor.proceed();
    for (const auto j : pivots) {
      const Sides other = sides_[j];
      const double* factors = column(j);
      for (std::int64_t lane = 0; lane < kPanelRows; ++lane) {
        reward[lane] += factors[lane] * other.reward;
        steps[lane] += factors[lane] * other.steps;
        leak[lane] += factors[lane] * other.leak;
      }
    }
    for (const auto lane : Range{0, rows.size()}) {
      const std::int64_t i = rows.first + lane;
      for (const auto j : Range{rows.first, i + 1 + upper_.width(i)}) row_[j] = column(j)[lane];
      finish_row(i, rows.first, {reward[lane], steps[lane], leak[lane]});
    }
  }

  void solve(std::span<const std::int32_t> members) {
    if (members.size() == 1) return substitute(members[0]);
    const std::int64_t size = std::ssize(members);
    if (laid_out_ != members.data()) lay_out(members);
    const bool is_wide = first_.back() >= kPanelRows * size;
    const std::int64_t padding = is_wide ? kTileColumns - 1 : 0;
    kept_.resize(first_.back() + padding * size);
    upper_ = {first_.data(), kept_.data(), padding};
    sides_.resize(size);
    row_.assign(size, 0);
    for (std::int64_t i = 0; i < size; i += is_wide ? kPanelRows : 1) {
      if (is_wide) {
        finish_panel(members, {i, std::min(i + kPanelRows, size)});
      } else {
        finish_row(i, left_[i], load_row(members[i], row_.data(), 0, 1));
      }
    }
    Table<double> v(size);
    Table<double> steps(size);
    for (std::int64_t i = size; i-- > 0;) {
      const auto dot = [row = upper_.row(i), width = upper_.width(i)](const double* x) {
        return std::transform_reduce(row, row + width, x, 0.0);
      };
      result_.v[members[i]] = v[i] = sides_[i].reward + dot(v.data() + i + 1);
      result_.steps[members[i]] = steps[i] = sides_[i].steps + dot(steps.data() + i + 1);
    }
  }

  const Problem& chain_;
  const Workers& workers_;
  Components components_;
  Table<std::int32_t> place_;  // of each state in its component
  Evaluated result_;
  const std::int32_t* laid_out_ = nullptr;  // the members that the next two describe
  Table<std::int32_t> left_;
  Table<std::int64_t> first_;
  Table<double> kept_;
  Envelope upper_{};  // the finished rows, divided by their pivots
  Table<Sides> sides_;
  Table<double> row_;
  Table<double> panel_;
  decltype(&add_multiple<Level::baseline>) add_row_ =
      dispatch([]<Level kLevel>() { return &add_multiple<kLevel>; });
  std::int64_t operations_ = 0;
};

}  // namespace

std::optional<Evaluated> eliminate(const Problem& chain, double budget, const Workers& workers) {
  require(chain.most_pairs <= 1, "a chain has one pair per state");
  return Elimination(chain, workers).run(budget);
}

}  // namespace rlfast::plan
