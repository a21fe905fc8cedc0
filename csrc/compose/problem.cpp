#include "compose/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/require.hpp"

namespace rlfast::compose {
namespace {

Table table_of(std::span<const double> row_major, std::size_t rows, int width) {
  require(rows > 0 && row_major.size() == rows * width, "X and y must have the same rows");
  return {row_major.data(), rows, width};
}

// The power of the errors that a loss grows by: 2 if it is like the squared, 1 if the absolute.
double degree_of(const Problem::CustomLoss& loss, std::span<const double> y, double mean) {
  const auto loss_at = [&](double share) {
    std::vector<double> guess(y.begin(), y.end());
    for (double& value : guess) value += share * (mean - value);
    return loss(guess);
  };
  const double degree = std::log2(loss_at(0.5) / loss_at(0.25));
  return std::isfinite(degree) ? std::clamp(degree, 1.0, 2.0) : 2;
}

}  // namespace

Problem::Problem(std::shared_ptr<const Library> library, std::span<const double> row_major,
                 std::span<const double> y, Loss loss, CustomLoss custom, Tuning tuning)
    : library_(std::move(library)),
      table_(table_of(row_major, y.size(), library_->width())),
      y_(padded(y.size())),
      centred_y_(y_),
      mask_(y_),
      loss_(loss),
      custom_(std::move(custom)),
      tuning_(tuning),
      mean_(std::accumulate(y.begin(), y.end(), 0.0) / count()),
      // The best of many useless columns saves about the logarithm of their number.
      nats_per_size_(std::max({0.5 * std::log(count()), std::log(library_->width()), 1.0})) {
  require((loss == Loss::custom) == bool{custom_}, "a custom loss needs its function");
  for (const Op op : {Op::scale, Op::shift, Op::constant}) {
    require(!tunes() || library_->has_tunable(op), "tuning needs a scale, shift and constant");
  }
  for (std::size_t row = 0; row < y.size(); ++row) {
    y_[row] = y[row];
    centred_y_[row] = y[row] - mean_;
    mask_[row] = 1;
    variance_ += centred_y_[row] * centred_y_[row] / count();
  }
  // Tuning stops short of the last digits, and data often comes in single precision.
  const double rounding = (tunes() ? 1e-12 : 1e-22) * variance_ + 1e-28 * mean_ * mean_;
  exact_loss_ = std::max(loss == Loss::squared ? rounding : 0, 1e-300);
  if (tunes() && loss == Loss::squared) negligible_loss_ = 1e-5 * variance_;
  if (custom_) degree_ = degree_of(custom_, y, mean_);
}

double Problem::loss(Loss kind, const double* z, Evaluator& evaluator) const {
  evaluator.charge(kind == Loss::squared ? 1 : kind == Loss::logistic ? 12 : 200);
  const Kernels& kernels = evaluator.kernels;
  const double mean = kind == Loss::squared ? kernels.squared_error(z, targets()) / count()
                      : kind == Loss::logistic
                          ? kernels.logistic_error(z, targets(), ridge()) / count()
                          : custom_({z, rows()});
  return std::isfinite(mean) ? mean : kInfinity;
}

int Problem::misclassified(const double* z) const {
  int wrong = 0;
  for (std::size_t row = 0; row < rows(); ++row) wrong += z[row] * y_[row] > 0 ? 0 : 1;
  return wrong;
}

Line Problem::fit_line(const double* z, Evaluator& evaluator) const {
  evaluator.charge(2);
  const Sums sums = evaluator.kernels.sums(z, {centred_y_.data(), mask_.data(), stride()});
  const double offset = sums.d / count();
  const double mean = z[0] + offset;
  const double variance = sums.dd / count() - offset * offset;
  // Variation in the last digits is rounding error, and no line should magnify it.
  if (!std::isfinite(variance) || variance <= 1e-20 * mean * mean + 1e-290) {
    return {mean, 0, 0, mean_, variance_};
  }
  const double slope = sums.dy / count() / variance;
  return {mean, std::sqrt(variance), slope, mean_ - slope * mean,
          std::max(variance_ - slope * sums.dy / count(), 0.0)};
}

double Problem::chain_loss(const double* z, Evaluator& evaluator) const {
  if (!tunes()) return loss(z, evaluator);
  return variance_ > 0 ? std::max(fit_line(z, evaluator).squared_loss / variance_, 1e-14) : 0;
}

// A loss other than the logistic is taken to measure noise of unknown size. Data with no noise
// would then pay for any length of formula that gains a digit, so past five digits of the targets'
// variance a unit of size has to cut the loss fourfold. An exact formula easily does.
double Problem::description_length(double loss, double size) const {
  if (loss == kInfinity) return kInfinity;
  if (loss_ == Loss::logistic) return count() * loss + nats_per_size_ * size;
  const double floored = std::max(loss, exact_loss_);
  const double fine = std::log(floored / (floored + negligible_loss_)) / std::log(4.0);
  return count() / degree_ * std::log(floored + negligible_loss_) + nats_per_size_ * (size + fine);
}

}  // namespace rlfast::compose
