// Decision problems as games for one player: an episode from some state, up to a horizon.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/require.hpp"
#include "envs/game.hpp"
#include "envs/model.hpp"
#include "envs/sampler.hpp"
#include "envs/simulator.hpp"

namespace rlfast {

class Episode {
 public:
  Episode(std::int64_t n_actions, double gamma, std::int32_t horizon)
      : rules_{.n_moves = static_cast<Move>(n_actions),
               .discount = gamma,
               .has_chance = true,
               .is_markov = true},
        steps_left_(horizon) {
    require(horizon > 0, "the horizon must be positive");
  }

  [[nodiscard]] Rules rules() const { return rules_; }
  [[nodiscard]] static int to_play() { return 0; }
  [[nodiscard]] bool is_over() const { return steps_left_ == 0; }

 protected:
  void count_step(bool has_ended) { steps_left_ = has_ended ? 0 : steps_left_ - 1; }

  Rules rules_;
  std::int32_t steps_left_;
};

// Rewards are their means, since noise does not change a plan.
class ModelEpisode : public Episode {
 public:
  ModelEpisode(const Model& model, const Sampler& sampler, std::int32_t state, double gamma,
               std::int32_t horizon)
      : Episode(model.n_actions, gamma, horizon),
        model_(&model),
        sampler_(&sampler),
        state_(state) {
    require(std::cmp_equal(sampler.n_states, model.n_states()) &&
                std::cmp_equal(sampler.n_actions, model.n_actions),
            "the sampler is another model's");
    require(state >= 0 && state < model.n_states() && !model.is_terminal(state),
            "the state has no action");
  }

  [[nodiscard]] std::uint64_t state() const { return state_; }
  [[nodiscard]] std::uint64_t key() const {
    return static_cast<std::uint64_t>(steps_left_) << 32 | state_;
  }

  void legal_moves(std::vector<Move>& moves) const {
    const auto legal = actions();
    moves.insert(moves.end(), legal.begin(), legal.end());
  }

  double play(Move action, Random& random) {
    const auto outcome =
        sampler_->sample(state_ * sampler_->n_actions + action, random.next() >> 32);
    state_ = outcome.next_state;
    count_step(outcome.terminated);
    return outcome.reward;
  }

  double play_any(Random& random) {
    const auto legal = actions();
    // A predicted branch lets the step begin before the state's actions have been read.
    if (std::ssize(legal) == rules_.n_moves)
      return play(static_cast<Move>(random.below(sampler_->n_actions)), random);
    return play(legal[random.below(legal.size())], random);
  }

 private:
  [[nodiscard]] std::span<const std::int32_t> actions() const {
    const std::int64_t first = model_->first_pair[state_];
    return model_->action.subspan(first, model_->first_pair[state_ + 1] - first);
  }

  const Model* model_;
  const Sampler* sampler_;
  std::uint64_t state_;
};

class SimulatorEpisode : public Episode {
 public:
  SimulatorEpisode(const Simulator& simulator, std::string_view state, double gamma,
                   std::int32_t horizon)
      : Episode(simulator.n_actions(), gamma, horizon),
        simulator_(simulator),
        state_(simulator.state_words()) {
    require(std::ssize(state) == simulator.state_size(), "the state has the wrong size");
    rules_.is_continuous = simulator.n_features() > 0 && !simulator.restricts_actions();
    std::ranges::copy(state, reinterpret_cast<char*>(state_.data()));
  }
  SimulatorEpisode(const SimulatorEpisode&) = default;

  // The positions of a search have equal simulators, which are too large to copy each time.
  SimulatorEpisode& operator=(const SimulatorEpisode& other) {
    if (this == &other) return *this;
    Episode::operator=(other);
    state_ = other.state_;
    return *this;
  }

  [[nodiscard]] std::string_view state() const {
    return {reinterpret_cast<const char*>(state_.data()),
            static_cast<std::size_t>(simulator_.state_size())};
  }

  [[nodiscard]] std::uint64_t key() const {
    std::uint64_t key = mix(steps_left_);
    for (const Simulator::Word word : state_) key = mix(key ^ word);
    return key;
  }

  void legal_moves(std::vector<Move>& moves) const {
    const auto actions = simulator_.legal_actions(state_.data());
    moves.insert(moves.end(), actions.begin(), actions.end());
  }

  double play(Move action, Random& random) {
    count_step(simulator_.step(state_.data(), action, random.next()) != Simulator::Status::ok);
    return simulator_.reward();
  }

  double play_any(Random& random) {
    const auto actions = simulator_.legal_actions(state_.data());
    return play(actions[random.below(actions.size())], random);
  }

 private:
  mutable Simulator simulator_;  // it holds the answer to the latest call
  std::vector<Simulator::Word> state_;
};

}  // namespace rlfast
