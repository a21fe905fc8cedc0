// The loop's environments for a vector of runs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/require.hpp"
#include "learn/lane_batch.hpp"
#include "learn/model_env.hpp"

namespace rlfast::RLFAST_LEVEL {

// Reads the sampler's records as columns of 8-byte words.
class ModelLanes : private ModelEnv {
 public:
  using ModelEnv::count_legal, ModelEnv::largest_reward, ModelEnv::open_states, ModelEnv::start;

  ModelLanes(const ModelExperiment& shape, bool is_far)
      : ModelEnv(*shape.sampler, shape.time_limit), is_far_(is_far) {}

  // Finds the records that the next step will read.
  RLFAST_INLINE void aim(const Located& state, const Located& action, const Words& luck) {
    const Words cell = multiply(state.number, Words(sampler_.n_actions)) + action.number;
    if (sampler_.certain.empty()) {
      record_ = slot_of(cell, luck) << 2;
      if (is_far_) prefetch(sampler_.slots.data(), record_);
    } else {
      record_ = cell << 1;
      if (is_far_) prefetch(sampler_.certain.data(), record_);
    }
  }

  template <class Host>
  RLFAST_INLINE Transition<ManyLanes> step(Host& host, const Located& state, const Located& action,
                                           const Words& luck) const {
    Words arrival;
    Reals reward;
    if (sampler_.certain.empty()) {
      Reals threshold, arrivals, first_reward, second_reward;
      gather_columns(sampler_.slots.data(), Offsets(record_), threshold, arrivals, first_reward,
                     second_reward);
      const Masks is_first = less(luck, word_of(threshold));
      arrival = pick(is_first, low_half(word_of(arrivals)), word_of(arrivals) >> 32);
      reward = pick(is_first, first_reward, second_reward);
      if (is_noisy_) [[unlikely]] {
        reward = with_noise_in_lanes(host, Reals(reward), state, action, Words(luck));
      }
    } else {
      Reals arrivals;
      gather_columns(sampler_.certain.data(), Offsets(record_), arrivals, reward);
      arrival = word_of(arrivals);
    }
    const Located next_state = host.agent.table.locate(arrival >> 1);
    if (is_far_) host.agent.table.prefetch_row(next_state);
    return {next_state, reward, equal(arrival & Words(1), Words(1))};
  }

 private:
  static_assert(sizeof(Sampler::Certain) == 2 * sizeof(double) &&
                sizeof(Sampler::Slot) == 4 * sizeof(double));

  [[nodiscard]] RLFAST_INLINE Words slot_of(const Words& cell, const Words& luck) const {
    if (sampler_.width != 0) {
      return multiply(cell, Words(sampler_.width)) + scale_to(luck, Words(sampler_.width));
    }
    const Words span = word_of(gather(sampler_.spans.data(), Offsets(cell)));
    return low_half(span) + scale_to(luck, span >> 32);
  }

  template <class Host>
  [[gnu::noinline]] Reals with_noise_in_lanes(Host& host, Reals reward, const Located& state,
                                              const Located& action, const Words& luck) const {
    for (int lane = 0; lane < ManyLanes::kWidth; ++lane) {
      const std::uint64_t cell = cell_of(lane_of(state.number, lane), lane_of(action.number, lane));
      set_lane(reward, lane,
               with_noise(lane_of(reward, lane), cell, lane_of(luck, lane), host.events(lane)));
    }
    return reward;
  }

  Words record_{0};
  bool is_far_;
};

// Calls a compiled simulator once for each lane that has a run. Its keys are the rows, and all its
// actions are legal.
class SimulatorLanes {
 public:
  explicit SimulatorLanes(const SimulatorExperiment& shape)
      : shape_(shape),
        simulator_(shape.simulator),
        state_words_(simulator_.state_words()),
        states_(ManyLanes::kWidth * state_words_) {}

  [[nodiscard]] double largest_reward(int lane) const { return lane_of(largest_reward_, lane); }
  [[nodiscard]] std::uint64_t count_legal(const TableView& q) const {
    return q.n_states * q.n_actions;
  }

  void assign(int lane, std::optional<std::uint64_t> seed) {
    const std::uint64_t bit = std::uint64_t{1} << lane;
    running_ = seed ? running_ | bit : running_ & ~bit;
    seed_lane(random_, lane, Random(seed.value_or(0), kSimulatorStream));
    set_lane(status_, lane, RLFAST_OK);
    set_lane(largest_reward_, lane, 0.0);
  }

  template <class Host>
  void open_states(Host& host, int lane) const {
    if (host.agent.n_states == 0) host.resize(shape_.n_keys);
    const std::vector<std::uint8_t> legal(simulator_.n_actions(), 1);
    for (std::uint64_t row = 0; row < shape_.n_keys; ++row) host.open_state(lane, row, legal);
  }

  [[gnu::noinline]] std::uint64_t start(Random& events, int lane) {
    if ((running_ >> lane & 1) == 0) return 0;
    simulator_.reset(state_of(lane), events.next());
    return row();
  }

  // Takes the next step, whose answers `step` reads once the stores have landed.
  [[gnu::noinline]] void aim(const Located& action) {
    const Words random = random_.next();
    for_each_bit(running_, [&](int lane) {
      const Simulator::Status status =
          simulator_.step(state_of(lane), lane_of(action.number, lane), lane_of(random, lane));
      set_lane(status_, lane, static_cast<std::uint64_t>(status));
      set_lane(reward_, lane, simulator_.reward());
      if (status != Simulator::Status::terminated) set_lane(row_, lane, row());
    });
  }

  template <class Host>
  RLFAST_INLINE Transition<ManyLanes> step(Host& host) {
    largest_reward_ = larger(largest_reward_, larger(reward_, Reals(0.0) - reward_));
    for_each_bit(bits_of(equal(status_, Words(RLFAST_TRUNCATED))),
                 [&](int lane) { host.cut_short(lane); });
    return {host.agent.table.locate(row_), reward_, equal(status_, Words(RLFAST_TERMINATED))};
  }

 private:
  Simulator::Word* state_of(int lane) { return states_.data() + lane * state_words_; }

  [[nodiscard]] RLFAST_INLINE std::uint64_t row() const {
    const std::uint64_t key = shape_.key_of(simulator_);
    require(key < shape_.n_keys, "a key is outside the table");
    return key;
  }

  const SimulatorExperiment& shape_;
  Simulator simulator_;
  std::size_t state_words_;
  std::vector<Simulator::Word> states_;
  std::uint64_t running_ = 0;  // a bit per lane
  Sfc64<Words> random_{Words(0), Words(0), Words(0), Words(0)};
  Words status_{RLFAST_OK}, row_{0};
  Reals reward_{0.0}, largest_reward_{0.0};
};

// Either of the two. A predictable branch costs less than compiling every rule for each.
class LaneEnv {
 public:
  LaneEnv(const LaneShape& shape, bool is_far) : shape_(shape) {
    if (shape.on_model != nullptr) {
      model_.emplace(*shape.on_model, is_far);
    } else {
      simulator_ = std::make_unique<SimulatorLanes>(*shape.on_simulator);
    }
  }

  [[nodiscard]] std::uint64_t n_actions() const { return shape_.n_actions; }
  [[nodiscard]] std::uint64_t time_limit() const { return shape_.time_limit; }
  [[nodiscard]] double largest_reward(int lane) const {
    return model_ ? model_->largest_reward(lane) : simulator_->largest_reward(lane);
  }
  [[nodiscard]] std::uint64_t count_legal(const TableView& q) const {
    return model_ ? model_->count_legal(q) : simulator_->count_legal(q);
  }

  // Says which run a lane is about to begin, or that it has none any more.
  void assign(int lane, std::optional<std::uint64_t> seed) {
    if (!model_) simulator_->assign(lane, seed);
  }

  template <class Host>
  void open_states(Host& host, int lane) const {
    model_ ? model_->open_states(host, lane) : simulator_->open_states(host, lane);
  }

  template <class Host>
  RLFAST_INLINE std::uint64_t start(Host& host, int lane) {
    return model_ ? model_->start(host, lane) : simulator_->start(host.events(lane), lane);
  }

  RLFAST_INLINE void aim(const Located& state, const Located& action, const Words& luck) {
    model_ ? model_->aim(state, action, luck) : simulator_->aim(action);
  }

  template <class Host>
  RLFAST_INLINE Transition<ManyLanes> step(Host& host, const Located& state, const Located& action,
                                           const Words& luck) {
    return model_ ? model_->step(host, state, action, luck) : simulator_->step(host);
  }

 private:
  std::optional<ModelLanes> model_;
  std::unique_ptr<SimulatorLanes> simulator_;
  LaneShape shape_;
};

}  // namespace rlfast::RLFAST_LEVEL
