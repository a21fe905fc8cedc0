#include "envs/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/require.hpp"

namespace rlfast {
namespace {

constexpr std::uint64_t kMaxCells = std::uint64_t{1} << 30;
constexpr std::uint32_t kDeadEnd = 1;  // state 0, terminated

std::uint64_t slots_for(std::int64_t outcomes) { return std::max<std::int64_t>(outcomes - 1, 1); }

// Vose's pairing, with one slot fewer than outcomes: when no outcome fills a slot, any two do.
class AliasBuilder {
 public:
  // Calls emit(slot, threshold, first outcome, second outcome) for each slot in turn.
  template <class Emit>
  void build(std::span<const double> probability, Emit&& emit) {
    if (probability.size() == 1) return emit(0, 0, 0, 0);
    const std::size_t count = probability.size() - 1;
    const auto scale = static_cast<double>(count);
    share_.resize(probability.size());
    small_.clear();
    large_.clear();
    for (std::size_t outcome = 0; outcome <= count; ++outcome) {
      share_[outcome] = probability[outcome] * scale;
      put(outcome);
    }
    for (std::size_t slot = 0; slot < count; ++slot) {
      const std::size_t first = take(small_, large_);
      const std::size_t second = take(large_, small_);
      const double edge = (static_cast<double>(slot) + share_[first]) / scale;
      emit(slot, static_cast<std::uint64_t>(std::clamp(edge, 0.0, 1.0) * 0x1p32), first, second);
      share_[second] -= 1 - share_[first];
      put(second);
    }
  }

 private:
  void put(std::size_t outcome) { (share_[outcome] < 1 ? small_ : large_).push_back(outcome); }

  static std::size_t take(std::vector<std::size_t>& wanted, std::vector<std::size_t>& other) {
    auto& source = wanted.empty() ? other : wanted;
    const std::size_t outcome = source.back();
    source.pop_back();
    return outcome;
  }

  std::vector<double> share_;
  std::vector<std::size_t> small_, large_;
};

template <class Visit>
void for_each_pair(const Model& model, Visit&& visit) {
  for (std::int64_t state = 0; state < model.n_states(); ++state) {
    for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
      const std::int64_t first = model.first_outcome[pair];
      visit(state * model.n_actions + model.action[pair], first,
            model.first_outcome[pair + 1] - first);
    }
  }
}

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

std::uint32_t arrival_of(const Model& model, std::int64_t outcome) {
  return 2 * static_cast<std::uint32_t>(model.next_state[outcome]) + model.terminated[outcome];
}

// A width that every pair's slot count divides, or 0 if that would waste much memory. Repeating
// slots up to it saves a look-up per step, and changes no draw because thresholds are absolute.
std::uint64_t common_width(const Model& model, std::uint64_t cells) {
  constexpr std::uint64_t kFreeSlots = 4096;
  const std::uint64_t widest =
      std::max<std::uint64_t>(kFreeSlots, 3 * model.n_outcomes() / 2) / cells;
  std::uint64_t width = 1;
  for (std::int64_t pair = 0; pair < model.n_pairs() && width <= widest; ++pair) {
    const std::uint64_t count =
        slots_for(model.first_outcome[pair + 1] - model.first_outcome[pair]);
    if (count != width) width = std::lcm(width, count);
  }
  return width <= widest ? width : 0;
}

Buffer<Sampler::Slot> slots_of_start(const Model& model) {
  std::vector<std::uint32_t> arrival;
  std::vector<double> probability;
  for (std::uint32_t state = 0; state < model.n_states(); ++state) {
    if (model.start[state] > 0) {
      arrival.push_back(2 * state);
      probability.push_back(model.start[state]);
    }
  }
  require(!arrival.empty(), "the model has no start");
  Buffer<Sampler::Slot> slots(slots_for(std::ssize(arrival)));
  AliasBuilder().build(probability, [&](auto slot, std::uint64_t threshold, auto one, auto other) {
    slots[slot] = {threshold, {arrival[one], arrival[other]}, {}};
  });
  return slots;
}

}  // namespace

Sampler::Sampler(const Model& model)
    : n_states(model.n_states()),
      n_actions(model.n_actions),
      n_pairs(model.n_pairs()),
      largest_reward(largest_magnitude(model.reward) + largest_magnitude(model.reward_std)),
      start_slots(slots_of_start(model)) {
  require(n_states * n_actions <= kMaxCells && model.n_outcomes() <= INT32_MAX,
          "the model is too large to sample");
  legal.resize(n_states * n_actions);
  for_each_pair(model, [&](auto cell, auto, auto) { legal[cell] = 1; });
  for (std::uint32_t state = 0; state < n_states; ++state) {
    if (!model.is_terminal(state)) live_states.push_back(state);
  }
  require(!live_states.empty(), "every state of the model is terminal");

  if (model.n_outcomes() == model.n_pairs() && model.reward_std.empty()) {
    certain.resize(legal.size(), {kDeadEnd, 0});
    for_each_pair(model, [&](auto cell, auto outcome, auto) {
      certain[cell] = {arrival_of(model, outcome), model.reward[outcome]};
    });
  } else {
    fill_slots(model);
  }
}

void Sampler::fill_slots(const Model& model) {
  width = common_width(model, legal.size());
  std::uint64_t total = width * legal.size();
  if (width == 0) {
    spans.resize(legal.size(), {0, 1});  // illegal cells share slot 0
    total = 1;
    for_each_pair(model, [&](auto cell, auto, auto outcomes) {
      spans[cell] = {static_cast<std::uint32_t>(total),
                     static_cast<std::uint32_t>(slots_for(outcomes))};
      total += slots_for(outcomes);
    });
  }
  slots.resize(total, {0, {kDeadEnd, kDeadEnd}, {}});
  if (!model.reward_std.empty()) noise.resize(2 * total);

  AliasBuilder builder;
  for_each_pair(model, [&](std::int64_t cell, std::int64_t first, std::int64_t outcomes) {
    const std::uint64_t repeats = width == 0 ? 1 : width / slots_for(outcomes);
    std::uint64_t at = slot_of(cell, 0);
    const auto emit = [&](auto, std::uint64_t threshold, std::int64_t one, std::int64_t other) {
      one += first;
      other += first;
      for (std::uint64_t copy = 0; copy < repeats; ++copy, ++at) {
        slots[at] = {threshold,
                     {arrival_of(model, one), arrival_of(model, other)},
                     {model.reward[one], model.reward[other]}};
        if (noise.empty()) continue;
        noise[2 * at] = model.reward_std[one];
        noise[2 * at + 1] = model.reward_std[other];
      }
    };
    builder.build(model.probability.subspan(first, outcomes), emit);
  });
}

}  // namespace rlfast
