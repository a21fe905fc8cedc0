#include "plan/policy.hpp"

#include <algorithm>
#include <cstring>

#include "core/require.hpp"
#include "plan/envelope.hpp"
#include "plan/mean.hpp"

namespace rlfast::plan {
namespace {

// The outcomes of a chain, written one state after another.
class ChainRows {
 public:
  Table<std::int32_t> next;
  Table<double> probability;
  std::int64_t size = 0;

  ChainRows(const Model& model, std::int64_t capacity)
      : next(capacity), probability(capacity), model_(model) {}

  void copy(Range outcomes) {
    const std::int64_t shift = size - outcomes.first;
    if (outcomes.size() >= kWideRow && !can_end(outcomes)) {
      std::copy_n(&model_.next_state[outcomes.first], outcomes.size(), &next[size]);
    } else {
      for (const auto k : outcomes) next[k + shift] = successor(k);
    }
    for (const auto k : outcomes) probability[k + shift] = model_.probability[k];
    size += outcomes.size();
  }

  // Gives each successor one outcome in the row that begins at `row`.
  void merge(std::int64_t row, Range outcomes, double weight) {
    if (place_.empty()) place_.assign(model_.n_states() + 1, -1);
    std::int64_t end = size;
    for (const auto k : Range{outcomes.first + add_alike(row, outcomes, weight), outcomes.last}) {
      const std::int32_t after = successor(k);
      if (place_[after] < row) {
        place_[after] = end;
        next[end] = after;
        probability[end++] = 0;
      }
      probability[place_[after]] += weight * model_.probability[k];
    }
    size = end;
  }

  [[nodiscard]] bool has_sink() const { return has_sink_; }

 private:
  // Adds a wide pair's leading outcomes at once, if they have the row's successors in its order.
  std::int64_t add_alike(std::int64_t row, Range outcomes, double weight) {
    const std::int64_t count = std::min(outcomes.size(), size - row);
    if (count < kWideRow || can_end(outcomes) ||
        !std::ranges::equal(model_.next_state.subspan(outcomes.first, count),
                            std::span(next).subspan(row, count))) {
      return 0;
    }
    dispatch([&]<Level kLevel>() {
      add_multiple<kLevel>(&probability[row], weight, &model_.probability[outcomes.first], count);
    });
    return count;
  }

  [[nodiscard]] bool can_end(Range outcomes) const {
    return std::memchr(&model_.terminated[outcomes.first], 1, outcomes.size()) != nullptr;
  }

  std::int32_t successor(std::int64_t k) {
    if (!model_.terminated[k]) return model_.next_state[k];
    has_sink_ = true;
    return static_cast<std::int32_t>(model_.n_states());
  }

  Model model_;
  bool has_sink_ = false;
  Table<std::int64_t> place_;  // of each state's latest outcome
};

}  // namespace

bool Policy::add_actions(std::span<const std::int64_t> actions) {
  if (std::ssize(actions) != model.n_states()) return false;
  const std::size_t n_rows = first.size();
  for (const auto state : Range{0, model.n_states()}) {
    if (!model.is_terminal(state)) {
      const auto begin = model.action.begin() + model.first_pair[state];
      const auto end = model.action.begin() + model.first_pair[state + 1];
      // Where every action is legal, an action is its own position.
      const std::int64_t action = actions[state];
      const bool is_in_place = action >= 0 && action < end - begin && begin[action] == action;
      const auto found = is_in_place ? begin + action : std::lower_bound(begin, end, action);
      if (found == end || *found != action) {
        first.resize(n_rows);
        pair.resize(first.back());
        return false;
      }
      pair.push_back(found - model.action.begin());
    }
    first.push_back(std::ssize(pair));
  }
  weight.resize(pair.size(), 1);
  return true;
}

void Policy::add_weights(Values weights) {
  require(std::ssize(weights) == model.n_pairs(), "a policy needs a weight per pair");
  for (const auto state : Range{0, model.n_states()}) {
    for (const auto each : Range{model.first_pair[state], model.first_pair[state + 1]}) {
      if (!(weights[each] > 0)) continue;
      pair.push_back(each);
      weight.push_back(weights[each]);
    }
    require(model.is_terminal(state) || std::ssize(pair) > first.back(),
            "a policy needs an action in every state");
    first.push_back(std::ssize(pair));
  }
}

Problem Policy::chain(double gamma, const Workers& workers) const {
  require(n_stages() == 1, "a chain needs a policy of one stage");
  require_plannable(model);
  const std::int64_t sink = model.n_states();
  const auto outcomes_of = [&](std::int64_t entry) {
    return Range{model.first_outcome[pair[entry]], model.first_outcome[pair[entry] + 1]};
  };
  std::int64_t capacity = 0;
  for (const auto entry : Range{0, first[sink]}) capacity += outcomes_of(entry).size();

  Table<std::int64_t> first_pair(sink + 2);
  Table<std::int64_t> first_outcome(sink + 1);
  Table<double> reward(sink);
  ChainRows rows(model, capacity);
  Cancellation cancellation;
  Problem chain;
  std::int64_t n_pairs = first_outcome[0] = 0;
  for (const auto state : Range{0, sink}) {
    workers.poll(state + 1);
    first_pair[state] = n_pairs;
    const Range entries{first[state], first[state + 1]};
    if (entries.size() == 0) continue;
    const std::int64_t row = rows.size;
    std::int64_t n_terms = 0;
    Mean mean;
    for (const auto entry : entries) {
      constexpr std::int64_t kAhead = 16;
      const Range later = outcomes_of(std::min(entry + kAhead, first[sink] - 1));
      for (const std::int64_t k : {later.first, later.last - 1}) {
        __builtin_prefetch(&model.next_state[k]);
        __builtin_prefetch(&model.probability[k]);
        __builtin_prefetch(&model.reward[k]);
        __builtin_prefetch(&model.terminated[k]);
      }

      const Range outcomes = outcomes_of(entry);
      entries.size() == 1 ? rows.copy(outcomes) : rows.merge(row, outcomes, weight[entry]);
      mean.add(weight[entry], mean_reward(model, outcomes));
      n_terms += outcomes.size();
    }
    chain.most_merged = std::max(chain.most_merged, n_terms - (rows.size - row));
    cancellation.note(mean);
    reward[n_pairs] = mean.value();
    first_outcome[++n_pairs] = rows.size;
  }
  first_pair[sink] = first_pair[sink + 1] = n_pairs;

  chain.first_pair = chain.keep(std::move(first_pair));
  chain.first_outcome = chain.keep(std::move(first_outcome)).first(n_pairs + 1);
  chain.next = chain.keep(std::move(rows.next)).first(rows.size);
  chain.probability = chain.keep(std::move(rows.probability)).first(rows.size);
  chain.reward = chain.keep(std::move(reward)).first(n_pairs);
  chain.gamma = gamma;
  chain.least_mass = 1;
  if (rows.has_sink()) chain.measure_mass();
  chain.measure_shape();
  cancellation.charge(chain);
  return chain;
}

}  // namespace rlfast::plan
