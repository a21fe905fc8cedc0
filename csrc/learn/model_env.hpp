// A finite MDP as the loop's environment, in a single run.
#pragma once

#include "envs/sampler.hpp"
#include "learn/agent.hpp"

namespace rlfast::RLFAST_LEVEL {

class ModelEnv {
 public:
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
  RLFAST_INLINE Transition<OneLane> step(Host& host, std::uint64_t state, std::uint64_t action,
                                         std::uint64_t luck) const {
    Transition<OneLane> step = peek(state, action, luck);
    if (is_noisy_) [[unlikely]] {
      step.reward = with_noise(step.reward, cell_of(state, action), luck, host.events(0));
    }
    return step;
  }

  // The outcome without its noise.
  [[nodiscard]] RLFAST_INLINE Transition<OneLane> peek(std::uint64_t state, std::uint64_t action,
                                                       std::uint64_t luck) const {
    const auto [next_state, reward, terminated] = sampler_.sample(cell_of(state, action), luck);
    return {next_state, reward, terminated};
  }

  RLFAST_INLINE void prefetch_step(std::uint64_t state, std::uint64_t action,
                                   std::uint64_t luck) const {
    const std::uint64_t cell = cell_of(state, action);
    if (sampler_.certain.empty()) {
      prefetch(&sampler_.slots[sampler_.slot_of(cell, luck)], 0);
    } else {
      prefetch(&sampler_.certain[cell], 0);
    }
  }

  template <class Host>
  void persist(Snapshot& /*snapshot*/, Host& /*host*/) {}

 protected:
  [[nodiscard]] RLFAST_INLINE std::uint64_t cell_of(std::uint64_t state,
                                                    std::uint64_t action) const {
    return state * sampler_.n_actions + action;
  }

  [[gnu::noinline]] double with_noise(double reward, std::uint64_t cell, std::uint64_t luck,
                                      Random& events) const {
    const double spread = sampler_.reward_std(cell, luck);
    return spread == 0 ? reward : reward + spread * events.normal();
  }

  const Sampler& sampler_;
  std::uint64_t time_limit_;
  bool is_noisy_;
};

}  // namespace rlfast::RLFAST_LEVEL
