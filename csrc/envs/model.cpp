#include "envs/model.hpp"

#include <algorithm>
#include <functional>

#include "core/require.hpp"

namespace rlfast {
namespace {

bool all_below(std::span<const std::int32_t> indices, std::int64_t limit) {
  std::uint32_t largest = 0;
  for (const std::int32_t index : indices) {
    largest = std::max(largest, static_cast<std::uint32_t>(index));
  }
  return indices.empty() || largest < limit;
}

bool spans(std::span<const std::int64_t> offsets, std::int64_t total) {
  return !offsets.empty() && offsets.front() == 0 && offsets.back() == total;
}

}  // namespace

void Model::validate() const {
  require(n_states() > 0 && n_states() <= INT32_MAX && n_actions > 0 && n_actions <= INT32_MAX,
          "the model's size is out of range");
  require(spans(first_pair, n_pairs()) && std::ranges::is_sorted(first_pair),
          "the model's states do not partition its pairs");
  require(
      std::ssize(first_outcome) == n_pairs() + 1 && spans(first_outcome, n_outcomes()) &&
          std::ranges::adjacent_find(first_outcome, std::greater_equal{}) == first_outcome.end(),
      "the model's pairs do not partition its outcomes");
  require(std::ssize(probability) == n_outcomes() && std::ssize(reward) == n_outcomes() &&
              std::ssize(terminated) == n_outcomes() && std::ssize(start) == n_states() &&
              (reward_std.empty() || std::ssize(reward_std) == n_outcomes()),
          "the model's arrays differ in length");
  require(all_below(action, n_actions) && all_below(next_state, n_states()),
          "the model names a state or action that it does not have");
}

}  // namespace rlfast
