#include "envs/endless.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace rlfast {
namespace {

// Marks all that the marked states lead to; neighbours(state, visit) lists a state's edges.
template <class Neighbours>
void spread(std::vector<char>& marked, Neighbours&& neighbours) {
  std::vector<std::int32_t> queue;
  for (std::int32_t state = 0; state < std::ssize(marked); ++state) {
    if (marked[state]) queue.push_back(state);
  }
  for (std::size_t head = 0; head < queue.size() && queue.size() < marked.size(); ++head) {
    neighbours(queue[head], [&](std::int32_t state) {
      if (!marked[state]) queue.push_back(state);
      marked[state] = true;
    });
  }
}

}  // namespace

std::optional<std::int64_t> find_endless_state(const Model& model) {
  const auto first_outcome = [&](std::int64_t state) {
    return model.first_outcome[model.first_pair[state]];
  };
  const auto successors = [&](std::int32_t state, auto&& visit) {
    for (auto outcome = first_outcome(state); outcome < first_outcome(state + 1); ++outcome) {
      if (!model.terminated[outcome]) visit(model.next_state[outcome]);
    }
  };
  const auto n_states = static_cast<std::int32_t>(model.n_states());

  std::vector<char> reached(n_states);
  std::vector<char> can_end(n_states);
  std::vector<std::int64_t> first_source(n_states + std::size_t{1});
  for (std::int32_t state = 0; state < n_states; ++state) {
    reached[state] = model.start[state] > 0;
    can_end[state] = std::any_of(model.terminated.begin() + first_outcome(state),
                                 model.terminated.begin() + first_outcome(state + 1),
                                 [](bool ends) { return ends; });
    if (!can_end[state]) successors(state, [&](std::int32_t next) { ++first_source[next]; });
  }
  std::partial_sum(first_source.begin(), first_source.end(), first_source.begin());
  std::vector<std::int32_t> sources(first_source.back());
  for (std::int32_t state = 0; state < n_states; ++state) {
    if (can_end[state]) continue;
    successors(state, [&](std::int32_t next) { sources[--first_source[next]] = state; });
  }

  spread(reached, successors);
  spread(can_end, [&](std::int32_t state, auto&& visit) {
    for (auto edge = first_source[state]; edge < first_source[state + 1]; ++edge) {
      visit(sources[edge]);
    }
  });
  for (std::int32_t state = 0; state < n_states; ++state) {
    if (reached[state] && !can_end[state]) return state;
  }
  return std::nullopt;
}

}  // namespace rlfast
