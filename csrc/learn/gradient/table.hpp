// A row of logits and a baseline for each state. An update costs only the rows that it visits.
//
// Each state keeps its softmax over the actions that were last legal there, so that a step which
// finds the same ones legal computes none.
#pragma once

#include "learn/gradient/parts.hpp"
#include "learn/gradient/softmax.hpp"

namespace rlfast::RLFAST_LEVEL::parts {

class TablePolicy final : public Policy {
 public:
  explicit TablePolicy(const Design& design)
      : design_(design),
        n_actions_(design.n_actions),
        logits_(0, n_actions_, n_actions_),
        cached_(0, n_actions_ + 1, n_actions_ + 1),
        pending_(0, n_actions_ + 2, n_actions_ + 2),
        scratch_(n_actions_),
        listed_(n_actions_) {}

  void reserve_states(std::int64_t count) override {
    if (count <= n_states_) return;
    for (Matrix* matrix : {&logits_, &cached_, &values_, &pending_}) matrix->resize(count);
    paces_.resize(count);
    touched_.resize(count);
    n_states_ = count;
  }

  std::int32_t choose(const Sight& sight, double uniform) override {
    return pick(probabilities(sight), uniform);
  }

  std::span<const double> probabilities(const Sight& sight) override {
    if (sight.legal.empty()) return over_all(sight.state);
    double* cached = cached_[sight.state];
    const auto chances = std::span(scratch_).first(sight.legal.size());
    double least = 1;
    for (std::size_t i = 0; i < chances.size(); ++i) {
      chances[i] = cached[sight.legal[i]];
      least = std::min(least, chances[i]);
    }
    if (least == 0 || n_cached(sight.state) != static_cast<double>(chances.size())) {
      std::fill_n(cached, n_actions_, 0);
      cache(sight.state, sight.legal);
    }
    return chances;
  }

  double value(const Sight& sight) override { return *values_[sight.state]; }

  void reinforce(const Episode& episode, double alpha) override {
    returns_.each(episode, design_.gamma, [&](std::int64_t t, double later, double discount) {
      const std::int64_t state = episode[t].state;
      const double error = later - *values_[state];
      if (design_.baseline) pending_[state][n_actions_ + kErrors] += error;
      accumulate(episode, t, discount * error);
    });
    update(alpha);
  }

  void observe(const Episode& /*examples*/) override {}

  void imitate(const Episode& examples, double alpha) override {
    for (std::int64_t t = 0; t < examples.length(); ++t) accumulate(examples, t, 1);
    update(alpha);
  }

  void restart_steps() override { paces_.restart(); }

  [[nodiscard]] Health health() const override {
    return health_of({&logits_}, {&values_, &paces_});
  }

  void persist(Snapshot& snapshot) override {
    reserve_states(logits_.saved_rows(snapshot, "logits"));
    logits_.persist(snapshot, "logits");
    values_.persist(snapshot, "values");
    paces_.persist(snapshot, "paces");
  }

 private:
  // A pending row holds the gradient, and then these two sums.
  static constexpr std::int64_t kWeights = 0, kErrors = 1;

  // Adds weight · (one-hot - π). Where all actions are legal, π is subtracted once, in `update`.
  [[gnu::always_inline]] void accumulate(const Episode& episode, std::int64_t t, double weight) {
    const Sight sight = episode.sight(t);
    double* gradient = pending_[sight.state];
    touched_.add(sight.state);
    gradient[sight.action(episode[t].choice)] += weight;
    if (sight.legal.empty()) {
      gradient[n_actions_ + kWeights] += weight;
      return;
    }
    const auto chances = probabilities(sight);
    for (std::size_t i = 0; i < chances.size(); ++i)
      gradient[sight.legal[i]] -= weight * chances[i];
  }

  void update(double alpha) {
    touched_.drain([&](std::int64_t state, std::int32_t visits) {
      double* gradient = pending_[state];
      const double weight = std::exchange(gradient[n_actions_ + kWeights], 0);
      const double errors = std::exchange(gradient[n_actions_ + kErrors], 0);
      const double* chances = weight != 0 ? over_all(state).data() : cached_[state];
      double squared_norm = 0;
      for (std::int64_t a = 0; a < n_actions_; ++a) {
        gradient[a] -= weight * chances[a];
        squared_norm += gradient[a] * gradient[a];
      }
      const double factor = paces_.factor(state, squared_norm, alpha, design_.adaptive);
      for (std::int64_t a = 0; a < n_actions_; ++a) {
        logits_[state][a] += factor * std::exchange(gradient[a], 0);
      }
      *values_[state] += baseline_rate(paces_.updates(state)) * errors / visits;
      refresh(state);
    });
  }

  [[gnu::always_inline]] double& n_cached(std::int64_t state) { return cached_[state][n_actions_]; }

  [[gnu::always_inline]] std::span<const double> over_all(std::int64_t state) {
    if (n_cached(state) != static_cast<double>(n_actions_)) cache_all(state);
    return {cached_[state], scratch_.size()};
  }

  [[gnu::always_inline]] void cache_all(std::int64_t state) {
    for (std::int64_t a = 0; a < n_actions_; ++a) cached_[state][a] = logits_[state][a];
    softmax({cached_[state], scratch_.size()});
    n_cached(state) = static_cast<double>(n_actions_);
  }

  // It also leaves the chances in the scratch space.
  void cache(std::int64_t state, std::span<const std::int32_t> legal) {
    const auto chances = std::span(scratch_).first(legal.size());
    for (std::size_t i = 0; i < legal.size(); ++i) chances[i] = logits_[state][legal[i]];
    softmax(chances);
    for (std::size_t i = 0; i < legal.size(); ++i) cached_[state][legal[i]] = chances[i];
    n_cached(state) = static_cast<double>(legal.size());
  }

  // After the logits of a state that was visited have moved.
  [[gnu::always_inline]] void refresh(std::int64_t state) {
    if (n_cached(state) == static_cast<double>(n_actions_)) {
      cache_all(state);
      return;
    }
    std::size_t count = 0;
    for (std::int32_t action = 0; action < n_actions_; ++action) {
      listed_[count] = action;
      count += cached_[state][action] > 0 ? 1 : 0;
    }
    if (count > 0) cache(state, std::span(listed_).first(count));
  }

  Design design_;
  std::int64_t n_actions_;
  std::int64_t n_states_ = 0;
  Matrix logits_;
  Matrix cached_;  // a softmax, which is 0 only where it leaves an action out; then its count
  Matrix pending_;
  Matrix values_{0, 1, 1};
  Paces paces_{0};
  Touched touched_;
  Returns returns_;
  std::vector<double> scratch_;
  std::vector<std::int32_t> listed_;
};

}  // namespace rlfast::RLFAST_LEVEL::parts
