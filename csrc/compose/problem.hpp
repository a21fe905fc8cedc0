// The data, the library and the loss: all that a search is asked, and all read-only.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>

#include "compose/evaluator.hpp"

namespace rlfast::compose {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum class Loss : std::uint8_t { squared, logistic, custom };
enum class Tuning : std::uint8_t { none, levenberg_marquardt, spsa };

// A column's spread, and the least-squares line from it to the targets.
struct Line {
  double mean, deviation;
  double slope, intercept;
  double squared_loss;
};

class Problem {
 public:
  using CustomLoss = std::function<double(std::span<const double> prediction)>;

  // The logistic loss takes targets of -1 and 1.
  Problem(std::shared_ptr<const Library> library, std::span<const double> row_major,
          std::span<const double> y, Loss loss, CustomLoss custom, Tuning tuning);

  [[nodiscard]] const Library& library() const { return *library_; }
  [[nodiscard]] Block input() const { return table_.columns(); }
  [[nodiscard]] std::size_t rows() const { return table_.rows(); }
  [[nodiscard]] std::size_t stride() const { return y_.size(); }
  [[nodiscard]] Targets targets() const { return {y_.data(), mask_.data(), stride()}; }
  [[nodiscard]] Loss loss_kind() const { return loss_; }
  [[nodiscard]] Tuning tuning() const { return tuning_; }
  [[nodiscard]] bool tunes() const { return tuning_ != Tuning::none; }
  [[nodiscard]] double mean() const { return mean_; }
  [[nodiscard]] double variance() const { return variance_; }

  // The mean loss of a prediction, or infinity if that is not finite.
  double loss(const double* z, Evaluator& evaluator) const { return loss(loss_, z, evaluator); }
  double loss(Loss kind, const double* z, Evaluator& evaluator) const;
  // The rows in which log-odds do not favour the right class.
  [[nodiscard]] int misclassified(const double* z) const;
  Line fit_line(const double* z, Evaluator& evaluator) const;
  // What chains are ranked by. If constants will be tuned, that is the squared loss of the best
  // line through the chain's output, as a share of the targets' variance.
  double chain_loss(const double* z, Evaluator& evaluator) const;

  // Below this a loss is rounding error.
  [[nodiscard]] double exact_loss() const { return exact_loss_; }
  // The nats that it takes to state a program and then the targets. A step that only fits noise
  // adds more than it saves.
  [[nodiscard]] double description_length(double loss, double size) const;
  [[nodiscard]] double nats_per_size() const { return nats_per_size_; }
  // Keeps scores finite where the classes can be separated: a normal prior on the log-odds' size.
  [[nodiscard]] double ridge() const { return 1 / (50.0 * 50.0 * count()); }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(rows()); }

  std::shared_ptr<const Library> library_;
  Table table_;
  Buffer<double> y_, centred_y_, mask_;
  Loss loss_;
  CustomLoss custom_;
  Tuning tuning_;
  double mean_ = 0, variance_ = 0, exact_loss_ = 0, negligible_loss_ = 0, nats_per_size_ = 0;
  double degree_ = 2;
};

}  // namespace rlfast::compose
