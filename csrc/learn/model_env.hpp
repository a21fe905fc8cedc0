// A finite MDP as the loop's environment.
#pragma once

#include "envs/sampler.hpp"
#include "learn/agent.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Lanes>
class ModelEnv {
 public:
  using Word = Lanes::Word;

  ModelEnv(const Sampler& sampler, std::uint64_t time_limit)
      : sampler_(sampler), time_limit_(time_limit), is_noisy_(!sampler.noise.empty()) {}

  [[nodiscard]] std::uint64_t n_actions() const { return sampler_.n_actions; }
  [[nodiscard]] std::uint64_t time_limit() const { return time_limit_; }
  [[nodiscard]] double largest_reward(int /*lane*/) const { return sampler_.largest_reward; }

  // A terminal state's cells count, since they hold 0.
  [[nodiscard]] std::uint64_t count_legal(const TableView& /*q*/) const {
    return sampler_.n_pairs + (sampler_.n_states - sampler_.live_states.size()) * n_actions();
  }

  template <class Host>
  void open_states(Host& host, int lane) const {
    if (host.agent.n_states == 0) host.resize(sampler_.n_states);
    for (std::uint64_t state = 0; state < sampler_.n_states; ++state) {
      host.open_state(lane, state, sampler_.legal_in(state));
    }
  }

  template <class Host>
  RLFAST_INLINE std::uint64_t start(Host& host, int lane) const {
    return sampler_.start(host.events(lane).next() >> 32);
  }

  template <class Host>
  RLFAST_INLINE Transition<Lanes> step(Host& host, Word state, Word action, Word luck) const {
    const Word cell = cell_of(state, action);
    Transition<Lanes> step = sample(cell, luck);
    if (is_noisy_) [[unlikely]] {
      step.reward = with_noise(host, step.reward, cell, luck);
    }
    return step;
  }

  // The outcome without its noise.
  [[nodiscard]] RLFAST_INLINE Transition<Lanes> peek(Word state, Word action, Word luck) const {
    return sample(cell_of(state, action), luck);
  }

  RLFAST_INLINE void prefetch_step(Word state, Word action, Word luck) const {
    const Word cell = cell_of(state, action);
    if (sampler_.certain.empty()) {
      prefetch(sampler_.slots.data(), slot_of(cell, luck) << 2);
    } else {
      prefetch(sampler_.certain.data(), cell << 1);
    }
  }

  template <class Host>
  void persist(Snapshot& /*snapshot*/, Host& /*host*/) {}

 private:
  static_assert(sizeof(Sampler::Certain) == 2 * sizeof(double) &&
                sizeof(Sampler::Slot) == 4 * sizeof(double));

  [[nodiscard]] RLFAST_INLINE Word cell_of(Word state, Word action) const {
    return multiply(state, Word(sampler_.n_actions)) + action;
  }

  // The vector forms below read the sampler's records as columns of 8-byte words.

  [[nodiscard]] RLFAST_INLINE Word slot_of(Word cell, Word luck) const {
    if constexpr (Lanes::kWidth == 1) {
      return sampler_.slot_of(cell, luck);
    } else if (sampler_.width != 0) {
      return multiply(cell, Word(sampler_.width)) + scale_to(luck, Word(sampler_.width));
    } else {
      const Word span = word_of(gather(sampler_.spans.data(), Offsets(cell)));
      return low_half(span) + scale_to(luck, span >> 32);
    }
  }

  [[nodiscard]] RLFAST_INLINE Transition<Lanes> sample(Word cell, Word luck) const {
    if constexpr (Lanes::kWidth == 1) {
      const auto [next_state, reward, terminated] = sampler_.sample(cell, luck);
      return {next_state, reward, terminated};
    } else if (sampler_.certain.empty()) {
      Reals threshold, arrivals, first_reward, second_reward;
      gather_columns(sampler_.slots.data(), Offsets(slot_of(cell, luck) << 2), threshold, arrivals,
                     first_reward, second_reward);
      const auto is_first = less(luck, word_of(threshold));
      return unpack(pick(is_first, low_half(word_of(arrivals)), word_of(arrivals) >> 32),
                    pick(is_first, first_reward, second_reward));
    } else {
      Reals arrival, reward;
      gather_columns(sampler_.certain.data(), Offsets(cell << 1), arrival, reward);
      return unpack(word_of(arrival), reward);
    }
  }

  RLFAST_INLINE static Transition<Lanes> unpack(Word arrival, Lanes::Real reward) {
    return {arrival >> 1, reward, equal(arrival & Word(1), Word(1))};
  }

  template <class Host>
  [[gnu::noinline]] Lanes::Real with_noise(Host& host, Lanes::Real reward, Word cell,
                                           Word luck) const {
    for (int lane = 0; lane < Lanes::kWidth; ++lane) {
      const double spread = sampler_.reward_std(lane_of(cell, lane), lane_of(luck, lane));
      if (spread == 0) continue;
      set_lane(reward, lane, lane_of(reward, lane) + spread * host.events(lane).normal());
    }
    return reward;
  }

  const Sampler& sampler_;
  std::uint64_t time_limit_;
  bool is_noisy_;
};

}  // namespace rlfast::RLFAST_LEVEL
