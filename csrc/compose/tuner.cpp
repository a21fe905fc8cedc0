#include "compose/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compose/algebra.hpp"

namespace rlfast::compose {
namespace {

// The nearest number to `value` whose last digit is a multiple of 10^place.
double round_at(double value, int place) {
  const double power = std::pow(10.0, std::abs(place));
  return place < 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

double shortest_within(double value, double tolerance) {
  if (std::abs(value) <= tolerance) return 0;
  const auto leading = static_cast<int>(std::floor(std::log10(std::abs(value))));
  for (int place = leading; place > leading - 15; --place) {
    if (std::abs(round_at(value, place) - value) <= tolerance) return round_at(value, place);
  }
  return value;
}

}  // namespace

double Tuner::loss(const Program& program) {
  if (!evaluator.run(program, problem_.input())) return kInfinity;
  return problem_.loss(evaluator.output(), evaluator);
}

double Tuner::loss_again(const Program& program, Loss kind) {
  if (!evaluator.run_steps(program, 0, static_cast<int>(program.size()) - 1)) return kInfinity;
  return problem_.loss(kind, evaluator.output(), evaluator);
}

void Tuner::find_constants(Program& program) {
  constants_.clear();
  start_.clear();
  for (Step& step : program) {
    if (!problem_.library()[step].tunable) continue;
    for (double& constant : step.constants) {
      constants_.push_back(&constant);
      start_.push_back(constant);
    }
  }
}

void Tuner::move_from_start(const std::vector<double>& step, double length) {
  for (std::size_t k = 0; k < start_.size(); ++k) {
    *constants_[k] = start_[k] + length * step[k] * unit_[k];
  }
}

// The evaluator has just run the program.
bool Tuner::form_normal_equations(const Program& program) {
  // Solving takes the cube of this. No search keeps such a program, but an edit may propose one.
  constexpr std::size_t kMostConstants = 256;
  std::size_t constants = 0;
  for (const Step& step : program) {
    if (problem_.library()[step].tunable) constants += step.constants.size();
  }
  if (constants > kMostConstants) return false;

  const Kernels& kernels = evaluator.kernels;
  const Targets targets = problem_.targets();
  double* residual = room(residual_, targets.rows);
  const double* weight = targets.mask;
  if (smooth_loss() == Loss::logistic) {
    weight = room(root_weight_, targets.rows);
    kernels.logistic_residual(evaluator.output(), targets, problem_.ridge(), root_weight_.data(),
                              residual);
  } else {
    kernels.residual(evaluator.output(), targets, residual);
  }
  jacobian_ = evaluator.differentiate(program, weight);
  const std::size_t count = jacobian_.width;
  evaluator.charge((smooth_loss() == Loss::logistic ? 16 : 2) + count * (count + 3) / 3);
  normal_.resize(count * count);
  gradient_.resize(count);
  unit_.resize(count);
  kernels.dots(residual, jacobian_, targets.rows, gradient_.data());
  for (std::size_t k = 0; k < count; ++k) {
    double* row = &normal_[k * count];
    kernels.dots(jacobian_[k], evaluator.block(jacobian_.data, k + 1), targets.rows, row);
    if (!std::isfinite(row[k])) return false;
    unit_[k] = row[k] > 1e-280 ? 1 / std::sqrt(row[k]) : 0;
    gradient_[k] *= unit_[k];
    for (std::size_t j = 0; j <= k; ++j) row[j] *= unit_[j] * unit_[k];
  }
  return true;
}

// Cholesky's method, on the normal matrix with `damping` added to its diagonal.
bool Tuner::factorise(double damping) {
  const std::size_t count = unit_.size();
  evaluator.charge_operations(count * count * (count + 12) / 10);
  factor_ = normal_;
  for (std::size_t k = 0; k < count; ++k) {
    double* row = &factor_[k * count];
    row[k] += damping;
    for (std::size_t j = 0; j <= k; ++j) {
      const double* earlier = &factor_[j * count];
      double rest = row[j];
      for (std::size_t i = 0; i < j; ++i) rest -= row[i] * earlier[i];
      if (j == k && !(rest > 0)) return false;
      row[j] = j == k ? 1 / std::sqrt(rest) : rest * earlier[j];  // the diagonal is kept inverted
    }
  }
  return true;
}

void Tuner::solve_lower(std::vector<double>& vector) const {
  const std::size_t count = unit_.size();
  for (std::size_t k = 0; k < count; ++k) {
    double rest = vector[k];
    for (std::size_t j = 0; j < k; ++j) rest -= factor_[k * count + j] * vector[j];
    vector[k] = rest * factor_[k * count + k];
  }
}

void Tuner::solve_upper(std::vector<double>& vector) const {
  const std::size_t count = unit_.size();
  for (std::size_t k = count; k-- > 0;) {
    vector[k] *= factor_[k * count + k];
    for (std::size_t j = 0; j < k; ++j) vector[j] -= factor_[k * count + j] * vector[k];
  }
}

// The evaluator has just run the program, which has this smooth loss.
double Tuner::levenberg_marquardt(Program& program, double loss, Effort effort) {
  constexpr double kMostDamping = 10;
  double damping = 1e-5;
  for (int iteration = 0; iteration < effort.iterations; ++iteration) {
    if (!form_normal_equations(program)) break;
    find_constants(program);
    const double before = loss;
    while (loss >= before && damping < kMostDamping) {
      if (!factorise(std::exchange(damping, 20 * damping))) continue;
      step_ = gradient_;
      solve_lower(step_);
      solve_upper(step_);
      move_from_start(step_, 1);
      loss = loss_again(program, smooth_loss());
    }
    if (loss >= before) {
      for (std::size_t k = 0; k < start_.size(); ++k) *constants_[k] = start_[k];
      return before;
    }
    damping = std::max(damping / 200, 1e-14);
    const double ratio = loss / before;
    const bool is_hopeless =
        iteration > 0 && problem_.description_length(loss * std::pow(ratio, 8), 0) > effort.bar;
    if (is_hopeless || ratio > 1 - effort.tolerance || loss < 1e-8 * problem_.exact_loss()) break;
  }
  return loss;
}

// Each iteration moves all constants at once, along a random direction of signs and against it.
// The gain comes from the parabola through the three losses, so there is no schedule to choose.
// Directions are drawn in coordinates in which the constants move the output independently.
double Tuner::spsa(Program& program, double loss, int iterations, Random& random) {
  const auto whiten = [&] { return linearise(program) && factorise(1e-4); };
  if (!whiten()) return loss;
  const double squares = evaluator.dot(residual_.data(), residual_.data());
  double radius = 0.2 * std::sqrt(squares / static_cast<double>(unit_.size()));
  const auto loss_at = [&](double length) {
    move_from_start(step_, length);
    return std::pair(loss_again(program, problem_.loss_kind()), length);
  };
  for (int iteration = 0; iteration < iterations && loss > 0; ++iteration) {
    if ((iteration + 1) % (4 * unit_.size()) == 0 && !whiten()) break;
    find_constants(program);
    step_.resize(start_.size());
    for (double& sign : step_) sign = random.below(2) == 0 ? -1 : 1;
    solve_upper(step_);
    const auto ahead = loss_at(radius);
    const auto behind = loss_at(-radius);
    auto best = std::min({std::pair(loss, 0.0), ahead, behind},
                         [](auto a, auto b) { return a.first < b.first; });
    const double curvature = ahead.first + behind.first - 2 * loss;
    if (curvature > 0 && curvature < kInfinity) {
      const double radii = std::clamp((behind.first - ahead.first) / (2 * curvature), -8.0, 8.0);
      if (const auto vertex = loss_at(radii * radius); vertex.first < best.first) best = vertex;
    }
    move_from_start(step_, best.second);
    loss = best.first;
    radius = 0.8 * radius + 0.4 * std::abs(best.second);
  }
  return loss;
}

// Returns the smooth loss, and leaves the evaluator having run the program.
double Tuner::fit_readout(Program& program) {
  if (!evaluator.run(program, problem_.input())) return kInfinity;
  const double inherited = problem_.loss(smooth_loss(), evaluator.output(), evaluator);
  const int scale = static_cast<int>(program.size()) - kReadoutSteps;
  const Line line = problem_.fit_line(evaluator.value(scale - 1).data, evaluator);
  const auto set_readout = [&](double slope, double intercept) {
    std::swap(program[scale].constants[0], slope);
    std::swap(program[scale + 1].constants[0], intercept);
    evaluator.run_steps(program, scale, scale + 1);
    return std::pair(slope, intercept);
  };
  // Near the boundary, the log-odds are twice the expected label.
  const double stretch = smooth_loss() == Loss::logistic ? 2 : 1;
  const auto [slope, intercept] = set_readout(stretch * line.slope, stretch * line.intercept);
  const double fitted = problem_.loss(smooth_loss(), evaluator.output(), evaluator);
  if (fitted <= inherited) return fitted;
  set_readout(slope, intercept);
  return inherited;
}

double Tuner::tune(Program& program, Effort effort, Random& random) {
  const bool is_custom = problem_.loss_kind() == Loss::custom;
  const Program inherited = is_custom ? program : Program{};
  double loss = fit_readout(program);
  if (loss == kInfinity) return loss;
  if (problem_.tuning() == Tuning::levenberg_marquardt) {
    if (!is_custom) return levenberg_marquardt(program, loss, effort);
    levenberg_marquardt(program, loss, {effort.iterations, effort.tolerance, kInfinity});
  }
  if (is_custom) {
    // Least squares is only a guess at where the user's loss is low.
    loss = this->loss(program);
    if (const double before = this->loss(inherited); before < loss) {
      program = inherited;
      loss = before;
    }
  }
  find_constants(program);
  const auto rounds = static_cast<int>(2 + 0.06 / std::sqrt(effort.tolerance));
  return spsa(program, loss, rounds * static_cast<int>(start_.size()), random);
}

double Tuner::round(Program& program) {
  const double exact = loss(program);
  if (exact == kInfinity || !form_normal_equations(program)) return exact;
  const double smooth = problem_.loss(smooth_loss(), evaluator.output(), evaluator);
  const double noise =
      smooth_loss() == Loss::logistic ? 1 : std::max(smooth, problem_.exact_loss());
  const double allowed = problem_.description_length(exact, 0) + 0.1;
  find_constants(program);
  // Each constant may move by some standard errors; if that costs too much, by fewer.
  for (const double errors : {10.0, 1.5, 0.2, 0.03, 1e-3, 1e-6}) {
    for (std::size_t k = 0; k < start_.size(); ++k) {
      *constants_[k] = shortest_within(start_[k], errors * std::sqrt(noise) * unit_[k]);
    }
    const double rounded = loss(program);
    if (problem_.description_length(rounded, 0) <= allowed) return rounded;
  }
  for (std::size_t k = 0; k < start_.size(); ++k) *constants_[k] = start_[k];
  return exact;
}

bool Tuner::linearise(const Program& program) {
  if (!evaluator.run(program, problem_.input()) || !form_normal_equations(program) ||
      !factorise(1e-9)) {
    return false;
  }
  solve_lower(gradient_);
  return true;
}

Tuner::Gain Tuner::gain(const double* direction) {
  const std::size_t count = unit_.size();
  evaluator.charge(2 + count / 2);
  evaluator.charge_operations(count * count / 2);
  const double squares = evaluator.dot(direction, direction);
  step_.resize(count);
  evaluator.kernels.dots(direction, jacobian_, problem_.stride(), step_.data());
  for (std::size_t k = 0; k < count; ++k) step_[k] *= unit_[k];
  solve_lower(step_);
  double novel = squares;
  double useful = evaluator.dot(direction, residual_.data());
  for (std::size_t k = 0; k < count; ++k) {
    novel -= step_[k] * step_[k];
    useful -= step_[k] * gradient_[k];
  }
  if (!(novel > 1e-8 * squares)) return {};
  return {useful * useful / novel, useful / novel};
}

}  // namespace rlfast::compose
