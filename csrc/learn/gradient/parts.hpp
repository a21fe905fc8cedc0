// What the policies are made of.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "learn/gradient/policy.hpp"
#include "learn/gradient/vectors.hpp"

namespace rlfast::RLFAST_LEVEL::parts {

using namespace gradient;
using namespace vectors;

// A baseline moves this far towards its targets, once it has averaged the first few.
inline constexpr double kBaselineRate = 0.1;

inline double baseline_rate(double updates) { return std::max(kBaselineRate, 1 / updates); }

// Rows of `width` numbers that start `stride` apart.
struct Matrix {
  std::int64_t width, stride;
  Buffer<double> cells;

  Matrix(std::int64_t n_rows, std::int64_t columns, std::int64_t spacing)
      : width(columns), stride(spacing), cells(n_rows * spacing) {}
  Matrix(std::int64_t n_rows, std::int64_t columns) : Matrix(n_rows, columns, padded(columns)) {}

  double* operator[](std::int64_t row) { return cells.data() + row * stride; }
  const double* operator[](std::int64_t row) const { return cells.data() + row * stride; }
  [[nodiscard]] std::int64_t size() const { return std::ssize(cells); }
  [[nodiscard]] std::int64_t rows() const { return stride == 0 ? 0 : size() / stride; }
  void resize(std::int64_t n_rows) { cells.resize(n_rows * stride); }

  [[nodiscard]] bool is_below(double bound) const {
    return std::ranges::all_of(cells, [=](double cell) { return std::abs(cell) < bound; });
  }

  // The rows that a snapshot holds, if it is being restored.
  [[nodiscard]] std::int64_t saved_rows(const Snapshot& snapshot, const std::string& name) const {
    if (!snapshot.is_restoring) return rows();
    snapshot.check(snapshot.reals.contains(name), name);
    return std::ssize(snapshot.reals.at(name)) / width;
  }

  void persist(Snapshot& snapshot, const std::string& name) {
    const std::int64_t n_rows = rows();
    Buffer<double>& flat = snapshot.reals[name];
    snapshot.check(std::ssize(flat) == n_rows * width, name);
    flat.resize(n_rows * width);
    for (std::int64_t row = 0; row < n_rows; ++row) {
      if (snapshot.is_restoring) {
        std::copy_n(flat.data() + row * width, width, (*this)[row]);
      } else {
        std::copy_n((*this)[row], width, flat.data() + row * width);
      }
    }
  }
};

using Matrices = std::initializer_list<const Matrix*>;

// The softmax hides a logit that has overflowed, so weights must stay small enough to multiply.
inline Health health_of(Matrices weights, Matrices others) {
  constexpr double kRunaway = 1e100;
  const auto are_below = [](Matrices matrices, double bound) {
    return std::ranges::all_of(matrices, [=](const Matrix* one) { return one->is_below(bound); });
  };
  if (!are_below(others, INFINITY)) return Health::overflowed;
  if (are_below(weights, kRunaway)) return Health::sound;
  return are_below(weights, INFINITY) ? Health::runaway : Health::overflowed;
}

// The step sizes of some blocks of weights. It is AdaGrad on each block's norm, except that the
// k-th gradient counts about k⁴ times: the first ones, from before the baseline is learnt, can be
// so much larger than the rest that they would stall learning for good.
struct Paces : Matrix {
  explicit Paces(std::int64_t blocks) : Matrix(blocks, 2, 2) {}

  [[nodiscard]] double updates(std::int64_t block) const { return (*this)[block][0]; }

  // Counts an update, and returns what to multiply its gradient by.
  [[gnu::always_inline]] double factor(std::int64_t block, double squared_norm, double alpha,
                                       bool adaptive) {
    const double count = ++(*this)[block][0];
    if (!adaptive) return alpha;
    double& squares = (*this)[block][1];
    squares = squares * (count / (count + 4)) + squared_norm;
    return squares > 0 ? alpha / std::sqrt(squares) : 0;
  }

  void restart() { std::ranges::fill(cells, 0); }
};

// The states whose rows have a gradient, each listed once.
class Touched {
 public:
  void resize(std::int64_t n_states) {
    visits_.resize(n_states);
    states_.resize(n_states + 1);
  }

  void add(std::int64_t state) {
    states_[count_] = state;
    count_ += visits_[state]++ == 0 ? 1 : 0;
  }

  // Calls visit(state, visits) for each, and empties the list.
  template <class Visit>
  void drain(const Visit& visit) {
    for (std::int64_t i = 0; i < count_; ++i) {
      visit(states_[i], std::exchange(visits_[states_[i]], 0));
    }
    count_ = 0;
  }

 private:
  Buffer<std::int32_t> visits_;
  Buffer<std::int64_t> states_;
  std::int64_t count_ = 0;
};

// Centres and scales features by the mean and variance of all that it has been shown.
class Standardiser {
 public:
  Standardiser(std::int64_t n_features, bool is_on)
      : is_on_(is_on && n_features > 0), moments_(3, n_features), work_(2, n_features) {}

  [[nodiscard]] bool is_blank() const { return is_on_ && moments_[kCount][0] == 0; }

  // Valid until the next call.
  [[gnu::always_inline]] const double* operator()(const double* features) {
    if (!is_on_) return features;
    const double* mean = moments_[kMean];
    const double* scale = work_[kScale];
    double* out = work_[kOut];
    for (std::int64_t i = 0, size = moments_.stride; i < size; i += kLanes) {
      const Reals z = (at(features + i) - at(mean + i)) * at(scale + i);
      xsimd::min(xsimd::max(z, Reals(-kClip)), Reals(kClip)).store_aligned(out + i);
    }
    return out;
  }

  void observe(const Episode& episode) {
    if (!is_on_ || episode.length() == 0) return;
    // Sums of deviations from a nearby centre keep their precision under any offset.
    if (is_blank()) std::copy_n(episode.sight(0).features, moments_.stride, moments_[kMean]);
    for (std::int64_t i = 0; i < moments_.stride; i += kLanes) {
      const Reals centre = at(moments_[kMean] + i);
      Reals sum(0.0);
      Reals squares(0.0);
      for (std::int64_t t = 0; t < episode.length(); ++t) {
        const Reals deviation = at(episode.sight(t).features + i) - centre;
        sum += deviation;
        squares += deviation * deviation;
      }
      const Reals count = at(moments_[kCount] + i) + static_cast<double>(episode.length());
      const Reals shift = sum / count;
      count.store_aligned(moments_[kCount] + i);
      (centre + shift).store_aligned(moments_[kMean] + i);
      (at(moments_[kSquares] + i) + (squares - sum * shift)).store_aligned(moments_[kSquares] + i);
    }
    rescale();
  }

  [[nodiscard]] const Matrix& moments() const { return moments_; }

  void persist(Snapshot& snapshot) {
    moments_.persist(snapshot, "moments");
    rescale();
  }

 private:
  void rescale() {
    for (std::int64_t i = 0; i < moments_.stride; i += kLanes) {
      const Reals squares = at(moments_[kSquares] + i);
      const Reals scale = xsimd::sqrt(at(moments_[kCount] + i) / squares);
      xsimd::select(squares > kLeastSquares, scale, Reals(0.0)).store_aligned(work_[kScale] + i);
    }
  }

  static constexpr std::int64_t kCount = 0, kMean = 1, kSquares = 2;
  static constexpr std::int64_t kScale = 0, kOut = 1;
  // A feature that was nearly constant would otherwise swamp the rest when it first moves.
  static constexpr double kClip = 10;
  static constexpr double kLeastSquares = 1e-280;

  bool is_on_;
  Matrix moments_;  // rows: count, mean, sum of squared deviations
  Matrix work_;
};

// Calls visit(t, Gₜ, γᵗ) for each step, in order.
class Returns {
 public:
  template <class Visit>
  [[gnu::always_inline]] void each(const Episode& episode, double gamma, const Visit& visit) {
    const std::int64_t length = episode.length();
    if (std::ssize(returns_) < length) returns_.resize(2 * length);
    double later = 0;
    for (std::int64_t t = length - 1; t >= 0; --t) {
      returns_[t] = later = episode[t].reward + gamma * later;
    }
    double discount = 1;
    for (std::int64_t t = 0; t < length; ++t, discount *= gamma) visit(t, returns_[t], discount);
  }

 private:
  std::vector<double> returns_;
};

}  // namespace rlfast::RLFAST_LEVEL::parts
