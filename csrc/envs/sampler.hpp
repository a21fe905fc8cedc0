// Draws a model's outcomes in constant time, from alias tables.
//
// A distribution over k outcomes becomes max(k - 1, 1) equally likely slots of two outcomes each.
// One 32-bit number, the "luck", picks both the slot and the outcome within it, so probabilities
// are resolved to 2^-32.
#pragma once

#include <cstdint>
#include <span>

#include "core/buffer.hpp"
#include "envs/model.hpp"

namespace rlfast {

class Sampler {
 public:
  // An arrival is 2 * (next state) + (1 if terminated).
  struct Certain {
    std::uint64_t arrival;
    double reward;
  };
  struct alignas(32) Slot {
    std::uint64_t threshold;  // the second outcome is taken if luck >= threshold
    std::uint32_t arrival[2];
    double reward[2];
  };
  struct Span {
    std::uint32_t first, count;
  };
  struct Outcome {
    std::uint64_t next_state;
    double reward;  // the mean, if there is noise
    bool terminated;
  };

  explicit Sampler(const Model& model);

  // A cell is state * n_actions + action. An illegal one terminates.
  [[nodiscard]] Outcome sample(std::uint64_t cell, std::uint64_t luck) const {
    if (!certain.empty()) return unpack(certain[cell].arrival, certain[cell].reward);
    const Slot& slot = slots[slot_of(cell, luck)];
    const int side = luck >= slot.threshold;
    return unpack(slot.arrival[side], slot.reward[side]);
  }

  // The standard deviation of that outcome's reward; only if `noise` is not empty.
  [[nodiscard]] double reward_std(std::uint64_t cell, std::uint64_t luck) const {
    const std::uint64_t slot = slot_of(cell, luck);
    return noise[2 * slot + (luck >= slots[slot].threshold)];
  }

  [[nodiscard]] std::uint64_t start(std::uint64_t luck) const {
    const Slot& slot = start_slots[(luck * start_slots.size()) >> 32];
    return slot.arrival[luck >= slot.threshold] >> 1;
  }

  [[nodiscard]] std::uint64_t slot_of(std::uint64_t cell, std::uint64_t luck) const {
    if (width != 0) return cell * width + ((luck * width) >> 32);
    return spans[cell].first + ((luck * spans[cell].count) >> 32);
  }

  [[nodiscard]] std::span<const std::uint8_t> legal_in(std::uint64_t state) const {
    return {&legal[state * n_actions], n_actions};
  }

  [[nodiscard]] std::size_t bytes() const {
    return certain.size() * sizeof(Certain) + slots.size() * sizeof(Slot);
  }

  std::uint64_t n_states, n_actions, n_pairs;
  double largest_reward;              // in magnitude, with one standard deviation of the noise
  Buffer<std::uint8_t> legal;         // (cells)
  Buffer<std::uint32_t> live_states;  // the states that are not terminal
  Buffer<Certain> certain;            // (cells) if nothing is left to chance, else empty
  Buffer<Slot> slots;
  std::uint64_t width = 0;  // slots per cell, if all cells have the same number
  Buffer<Span> spans;       // (cells) otherwise
  Buffer<double> noise;     // (slots, 2), or empty
  Buffer<Slot> start_slots;

 private:
  static Outcome unpack(std::uint64_t arrival, double reward) {
    return {arrival >> 1, reward, (arrival & 1) != 0};
  }

  void fill_slots(const Model& model);
};

}  // namespace rlfast
