// Softmax policies that learn by REINFORCE and by imitation.
//
//   REINFORCE  g = Σₜ γᵗ (Gₜ - bₜ) ∇ log π(aₜ|sₜ)
//   imitation  g = Σₜ ∇ log π(aₜ|sₜ)
//
// The weights then move by αg. With adaptive steps, each layer or table row divides that by the
// root of its own weighted sum of past |g|², so that one α suits rewards of any size.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/level.hpp"
#include "core/snapshot.hpp"
#include "learn/gradient/episode.hpp"
#include "learn/health.hpp"

namespace rlfast::gradient {

// Discrete observations and no hidden layer make a table; features and none, a linear policy.
struct Design {
  std::int64_t n_actions = 0;
  std::int64_t n_features = 0;  // 0 if observations are discrete
  std::int64_t hidden = 0;
  double gamma = 1;
  bool adaptive = true;
  bool baseline = true;
  bool standardise = true;
};

class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  // Makes room for discrete observations below `count`. It never shrinks.
  virtual void reserve_states(std::int64_t count) = 0;

  // The following take the sights of an Episode.

  // Draws a position among the legal actions.
  virtual std::int32_t choose(const Sight& sight, double uniform) = 0;
  // One for each legal action, valid until the next call.
  virtual std::span<const double> probabilities(const Sight& sight) = 0;
  // The baseline at the start of an episode.
  virtual double value(const Sight& sight) = 0;

  virtual void reinforce(const Episode& episode, double alpha) = 0;

  // Imitation shows all the examples to `observe` first, and ends with `restart_steps`, since the
  // sizes of its gradients say nothing about those of REINFORCE.
  virtual void observe(const Episode& examples) = 0;
  virtual void imitate(const Episode& examples, double alpha) = 0;
  virtual void restart_steps() = 0;

  [[nodiscard]] virtual Health health() const = 0;

  // Its arrays are flat and unpadded. A policy can go on after it is stored.
  virtual void persist(Snapshot& snapshot) = 0;
};

template <Level>
std::unique_ptr<Policy> make_policy_at(const Design& design, std::uint64_t seed);

// A uniform policy. `seed` sets the hidden layer's first weights.
std::unique_ptr<Policy> make_policy(const Design& design, std::uint64_t seed);

}  // namespace rlfast::gradient
