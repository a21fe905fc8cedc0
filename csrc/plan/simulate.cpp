#include "plan/simulate.hpp"

#include <array>
#include <numeric>

#include "core/random.hpp"
#include "core/require.hpp"

namespace rlfast::plan {
namespace {

// Draws an index from one of the ranges into which `first` splits some probabilities.
class Sampler {
 public:
  Sampler(std::span<const std::int64_t> first, Values probability)
      : first_(first), cumulative_(probability.size()) {
    for (const auto row : Range{0, std::ssize(first) - 1}) {
      std::partial_sum(probability.begin() + first[row], probability.begin() + first[row + 1],
                       cumulative_.begin() + first[row]);
    }
  }

  std::int64_t draw(std::int64_t row, Random& random) const {
    std::int64_t index = first_[row];
    std::int64_t count = first_[row + 1] - index;
    if (count == 1) return index;
    const double target = random.uniform() * cumulative_[index + count - 1];
    for (; count > 1; count -= count / 2) {  // a binary search without a branch
      index += cumulative_[index + count / 2 - 1] <= target ? count / 2 : 0;
    }
    return index;
  }

 private:
  std::span<const std::int64_t> first_;
  Table<double> cumulative_;
};

}  // namespace

Episodes simulate(const Policy& policy, const Simulation& simulation, const Workers& workers) {
  require(policy.n_stages() > 0 && simulation.episodes >= 0,
          "a simulation needs a policy and a number of episodes");
  const Model& model = policy.model;
  const std::int64_t last_stage = policy.n_stages() - 1;
  const std::array<std::int64_t, 2> all_states{0, model.n_states()};
  const Sampler starts(all_states, model.start);
  const Sampler entries(policy.first, policy.weight);
  const Sampler outcomes(model.first_outcome, model.probability);
  const std::int64_t count = simulation.episodes;
  Episodes result{
      Table<double>(count), Table<std::int64_t>(count), Table<std::uint8_t>(count), {}, {}};

  const auto run_episode = [&](std::int64_t episode) {
    Random random(simulation.seed, episode);
    std::int64_t state = starts.draw(0, random);
    std::int64_t length = 0;
    double total = 0;
    double discount = 1;
    bool has_ended = model.is_terminal(state);
    while (!has_ended && length < simulation.time_limit) {
      const std::int64_t row = std::min(length, last_stage) * model.n_states() + state;
      const std::int64_t k = outcomes.draw(policy.pair[entries.draw(row, random)], random);
      double reward = model.reward[k];
      if (!model.reward_std.empty()) reward += model.reward_std[k] * random.normal();
      if (simulation.record) {
        result.outcomes.push_back(k);
        result.rewards.push_back(reward);
      }
      total += discount * reward;
      discount = discount > 1e-300 ? discount * simulation.gamma : 0;  // denormals are slow
      state = model.next_state[k];
      has_ended = model.terminated[k] || model.is_terminal(state);
      if ((++length & 0xFFFF) == 0 && !workers.monitor.proceed()) break;
    }
    result.returns[episode] = total;
    result.lengths[episode] = length;
    result.terminated[episode] = has_ended;
  };
  constexpr std::int64_t kWorkPerEpisode = 512;
  const Workers used{simulation.record ? 1 : workers.threads, workers.monitor};
  used.for_blocks(count, count * kWorkPerEpisode, [&](std::int64_t begin, std::int64_t end) {
    for (const auto episode : Range{begin, end}) {
      if (!workers.monitor.stopped()) run_episode(episode);
    }
  });
  return result;
}

}  // namespace rlfast::plan
