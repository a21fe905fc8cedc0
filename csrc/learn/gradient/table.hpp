// A row of logits and a baseline for each state. An update costs only the rows that it visits.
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
        cached_(logits_),
        pending_(0, n_actions_ + 2, n_actions_ + 2),
        scratch_(n_actions_) {}

  void reserve_states(std::int64_t count) override {
    if (count <= n_states_) return;
    for (Matrix* matrix : {&logits_, &values_, &pending_}) matrix->resize(count);
    cached_.cells.resize(count * n_actions_, 1 / static_cast<double>(n_actions_));
    paces_.resize(count);
    touched_.resize(count);
    n_states_ = count;
  }

  std::int32_t choose(const Sight& sight, double uniform) override {
    return pick(probabilities(sight), uniform);
  }

  std::span<const double> probabilities(const Sight& sight) override {
    if (sight.legal.empty()) return {cached_[sight.state], scratch_.size()};
    const auto legal = std::span(scratch_).first(sight.legal.size());
    for (std::size_t i = 0; i < legal.size(); ++i) legal[i] = logits_[sight.state][sight.legal[i]];
    softmax(legal);
    return legal;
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
    for (std::int64_t state = 0; snapshot.is_restoring && state < n_states_; ++state)
      refresh(state);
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
      double squared_norm = 0;
      for (std::int64_t a = 0; a < n_actions_; ++a) {
        gradient[a] -= weight * cached_[state][a];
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

  [[gnu::always_inline]] void refresh(std::int64_t state) {
    for (std::int64_t a = 0; a < n_actions_; ++a) cached_[state][a] = logits_[state][a];
    softmax({cached_[state], scratch_.size()});
  }

  Design design_;
  std::int64_t n_actions_;
  std::int64_t n_states_ = 0;
  Matrix logits_;
  Matrix cached_;  // the softmax of each row
  Matrix pending_;
  Matrix values_{0, 1, 1};
  Paces paces_{0};
  Touched touched_;
  Returns returns_;
  std::vector<double> scratch_;
};

}  // namespace rlfast::RLFAST_LEVEL::parts
