#include "learn/measures.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace rlfast {

double largest_error(const TableView& q, std::span<const double> truth) {
  const bool is_per_state = truth.size() == q.n_states;
  require(is_per_state || truth.size() == q.n_states * q.n_actions, "truth does not fit the table");
  double largest = 0;
  const auto compare = [&](double value, double correct) {
    const double error = std::abs(value - correct);
    largest = std::max(largest, error < INFINITY ? error : 0);
  };
  for (std::uint64_t state = 0; state < q.n_states; ++state) {
    const auto row = q.row(state);
    if (is_per_state) {
      compare(std::ranges::max(row), truth[state]);
      continue;
    }
    for (std::uint64_t action = 0; action < row.size(); ++action) {
      compare(row[action], truth[state * row.size() + action]);
    }
  }
  return largest;
}

void find_greedy_actions(const TableView& q, std::span<std::int64_t> actions) {
  require(actions.size() == q.n_states, "the policy does not fit the table");
  for (std::uint64_t state = 0; state < q.n_states; ++state) {
    actions[state] = std::ranges::max_element(q.row(state)) - q.row(state).begin();
  }
}

void copy_table(const TableView& q, std::span<double> copy) {
  require(copy.size() == q.n_states * q.n_actions, "the copy does not fit the table");
  for (std::uint64_t state = 0; state < q.n_states; ++state) {
    std::ranges::copy(q.row(state), copy.subspan(state * q.n_actions).begin());
  }
}

}  // namespace rlfast
