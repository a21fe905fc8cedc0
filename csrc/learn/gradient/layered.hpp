// Logits that are linear in φ: the standardised features, or a layer of rectified units over
// those or over a one-hot state.
//
// The baseline is linear in φ too, plus a term for each time step, since under a time limit the
// return depends on how much time is left.
#pragma once

#include "core/random.hpp"
#include "learn/gradient/parts.hpp"
#include "learn/gradient/softmax.hpp"

namespace rlfast::RLFAST_LEVEL::parts {

class HiddenLayer {
 public:
  // Features have a row of weights each, and then a row of biases. States have a row each.
  HiddenLayer(const Design& design, std::uint64_t seed)
      : weights(0, design.hidden),
        n_features_(design.n_features),
        seed_(mix(seed)),
        gradient_(weights),
        units_(1, design.hidden) {
    if (n_features_ > 0) grow(n_features_ + 1, 1);
  }

  void reserve_states(std::int64_t count) {
    if (n_features_ == 0 && count > paces.rows()) grow(count, count);
  }

  [[gnu::always_inline]] const double* forward(std::int64_t state, const double* inputs) {
    const std::int64_t size = weights.stride;
    double* units = units_[0];
    const double* sums = n_features_ == 0 ? weights[state] : units;
    if (n_features_ > 0)
      combine(units, weights[n_features_], inputs, weights[0], n_features_, size);
    for (std::int64_t i = 0; i < size; i += kLanes) {
      xsimd::max(at(sums + i), Reals(0.0)).store_aligned(units + i);
    }
    return units;
  }

  // `slopes` is the gradient at the units of the latest `forward`, and is overwritten.
  [[gnu::always_inline]] void backward(std::int64_t state, const double* inputs, double* slopes) {
    const std::int64_t size = weights.stride;
    for (std::int64_t i = 0; i < size; i += kLanes) {
      xsimd::select(at(units_[0] + i) > 0, at(slopes + i), Reals(0.0)).store_aligned(slopes + i);
    }
    for (std::int64_t i = 0; i < n_features_; ++i)
      add_scaled(gradient_[i], inputs[i], slopes, size);
    add_scaled(gradient_[n_features_ == 0 ? state : n_features_], 1, slopes, size);
    touched_.add(n_features_ == 0 ? state : 0);
  }

  void update(double alpha, bool adaptive) {
    const std::int64_t size = (n_features_ + 1) * weights.stride;
    touched_.drain([&](std::int64_t block, std::int32_t /*visits*/) {
      double* gradient = gradient_[block];
      const double factor = paces.factor(block, dot(gradient, gradient, size), alpha, adaptive);
      apply(weights[block], factor, gradient, size);
    });
  }

  Matrix weights;
  Paces paces{0};  // one for the layer over features, or one for each state

 private:
  // Each row has its own stream, so its first weights do not depend on when it is added.
  void grow(std::int64_t n_rows, std::int64_t n_blocks) {
    const std::int64_t first = weights.rows();
    weights.resize(n_rows);
    gradient_.resize(n_rows);
    paces.resize(n_blocks);
    touched_.resize(n_blocks);
    const double spread = std::sqrt(2 / static_cast<double>(weights.width));
    for (std::int64_t row = first; row < n_rows; ++row) {
      Random random(seed_, row);
      std::generate_n(weights[row], weights.width, [&] { return spread * random.normal(); });
    }
  }

  std::int64_t n_features_;
  std::uint64_t seed_;
  Matrix gradient_, units_;
  Touched touched_;
};

template <bool kHasHidden>
class LayeredPolicy final : public Policy {
 public:
  LayeredPolicy(const Design& design, std::uint64_t seed)
      : design_(design),
        standardiser_(design.n_features, design.standardise),
        hidden_(design, seed),
        weights_(design.n_actions, kHasHidden ? design.hidden : design.n_features),
        bias_(1, design.n_actions),
        value_weights_(1, weights_.width),
        weight_gradient_(weights_),
        bias_gradient_(bias_),
        value_gradient_(value_weights_),
        slopes_(value_weights_),
        logits_(design.n_actions) {}

  void reserve_states(std::int64_t count) override { hidden_.reserve_states(count); }

  std::int32_t choose(const Sight& sight, double uniform) override {
    return draw(logits(sight, forward(sight).phi), uniform);
  }

  std::span<const double> probabilities(const Sight& sight) override {
    const auto chances = logits(sight, forward(sight).phi);
    softmax(chances);
    return chances;
  }

  double value(const Sight& sight) override {
    const double start = by_time_.rows() > 0 ? by_time_[0][kTimeValue] : 0;
    return start + state_value(forward(sight).phi);
  }

  void reinforce(const Episode& episode, double alpha) override {
    // A blank policy is uniform whatever the scale, so its first episode can set the scale.
    const bool is_first = standardiser_.is_blank();
    if (is_first) standardiser_.observe(episode);
    if (design_.baseline && by_time_.rows() < episode.length()) by_time_.resize(episode.length());
    const std::int64_t size = weights_.stride;
    double errors = 0;
    double squares = 0;
    returns_.each(episode, design_.gamma, [&](std::int64_t t, double error, double discount) {
      const Sight sight = episode.sight(t);
      const Pass pass = forward(sight);
      if (design_.baseline) {
        double* timed = by_time_[t];
        const double by_state = state_value(pass.phi);
        error -= timed[kTimeValue] + by_state;
        timed[kTimeValue] += baseline_rate(++timed[kTimeUpdates]) * error;
        add_scaled(value_gradient_[0], error - kShrinkage * by_state, pass.phi, size);
        errors += error - kShrinkage * by_state;
        squares += dot(pass.phi, pass.phi, size) + 1;
      }
      accumulate(sight, pass, episode[t].choice, discount * error);
    });
    if (design_.baseline) {
      // Dividing by Σ|φ|² keeps least mean squares stable for features of any size.
      apply(value_weights_[0], kBaselineRate / squares, value_gradient_[0], size);
      *value_bias_[0] += kBaselineRate / squares * errors;
    }
    update(alpha);
    if (!is_first) standardiser_.observe(episode);
  }

  void observe(const Episode& examples) override { standardiser_.observe(examples); }

  void imitate(const Episode& examples, double alpha) override {
    for (std::int64_t t = 0; t < examples.length(); ++t) {
      const Sight sight = examples.sight(t);
      accumulate(sight, forward(sight), examples[t].choice, 1);
    }
    update(alpha);
  }

  void restart_steps() override {
    pace_.restart();
    hidden_.paces.restart();
  }

  [[nodiscard]] Health health() const override {
    return health_of({&hidden_.weights, &weights_, &bias_},
                     {&standardiser_.moments(), &hidden_.paces, &pace_, &value_weights_,
                      &value_bias_, &by_time_});
  }

  void persist(Snapshot& snapshot) override {
    standardiser_.persist(snapshot);
    if (kHasHidden) {
      reserve_states(hidden_.weights.saved_rows(snapshot, "hidden_weights"));
      hidden_.weights.persist(snapshot, "hidden_weights");
      hidden_.paces.persist(snapshot, "hidden_paces");
    }
    weights_.persist(snapshot, "weights");
    bias_.persist(snapshot, "bias");
    pace_.persist(snapshot, "paces");
    value_weights_.persist(snapshot, "value_weights");
    value_bias_.persist(snapshot, "value_bias");
    by_time_.resize(by_time_.saved_rows(snapshot, "values_by_time"));
    by_time_.persist(snapshot, "values_by_time");
  }

 private:
  static constexpr std::int64_t kTimeUpdates = 0, kTimeValue = 1;
  // Either part of the baseline can hold a constant. Without a pull towards zero on one, they
  // drift apart, and the terms of rarely reached time steps go stale.
  static constexpr double kShrinkage = 0.1;

  struct Pass {
    const double* inputs;
    const double* phi;
  };

  [[gnu::always_inline]] Pass forward(const Sight& sight) {
    const double* inputs = standardiser_(sight.features);
    return {inputs, kHasHidden ? hidden_.forward(sight.state, inputs) : inputs};
  }

  // One for each legal action.
  [[gnu::always_inline]] std::span<double> logits(const Sight& sight, const double* phi) {
    const auto legal =
        std::span(logits_).first(sight.legal.empty() ? logits_.size() : sight.legal.size());
    for (std::int32_t i = 0; i < std::ssize(legal); ++i) {
      const std::int32_t action = sight.action(i);
      legal[i] = dot(weights_[action], phi, weights_.stride) + bias_[0][action];
    }
    return legal;
  }

  [[gnu::always_inline]] double state_value(const double* phi) {
    return dot(value_weights_[0], phi, weights_.stride) + *value_bias_[0];
  }

  // Adds weight · ∇ log π(choice) to the gradients.
  [[gnu::always_inline]] void accumulate(const Sight& sight, const Pass& pass, std::int32_t choice,
                                         double weight) {
    const std::int64_t size = weights_.stride;
    const auto chances = logits(sight, pass.phi);
    softmax(chances);
    if (kHasHidden) std::fill_n(slopes_[0], size, 0);
    for (std::int32_t i = 0; i < std::ssize(chances); ++i) {
      const std::int32_t action = sight.action(i);
      const double slope = weight * (static_cast<double>(i == choice) - chances[i]);
      add_scaled(weight_gradient_[action], slope, pass.phi, size);
      bias_gradient_[0][action] += slope;
      if (kHasHidden) add_scaled(slopes_[0], slope, weights_[action], size);
    }
    if (kHasHidden) hidden_.backward(sight.state, pass.inputs, slopes_[0]);
  }

  void update(double alpha) {
    const double squared_norm = dot(weight_gradient_[0], weight_gradient_[0], weights_.size()) +
                                dot(bias_gradient_[0], bias_gradient_[0], bias_.size());
    const double factor = pace_.factor(0, squared_norm, alpha, design_.adaptive);
    apply(weights_[0], factor, weight_gradient_[0], weights_.size());
    apply(bias_[0], factor, bias_gradient_[0], bias_.size());
    if (kHasHidden) hidden_.update(alpha, design_.adaptive);
  }

  Design design_;
  Standardiser standardiser_;
  HiddenLayer hidden_;
  Matrix weights_, bias_, value_weights_;
  Matrix weight_gradient_, bias_gradient_, value_gradient_, slopes_;
  Matrix value_bias_{1, 1, 1};
  Matrix by_time_{0, 2, 2};
  Paces pace_{1};
  Returns returns_;
  std::vector<double> logits_;
};

}  // namespace rlfast::RLFAST_LEVEL::parts
