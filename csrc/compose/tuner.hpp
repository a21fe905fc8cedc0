// Fits a program's constants.
//
// Levenberg-Marquardt needs the loss's derivative, so a user's loss is tuned by SPSA instead.
#pragma once

#include "compose/problem.hpp"
#include "core/random.hpp"

namespace rlfast::compose {

class Tuner {
 public:
  struct Effort {
    int iterations;
    double tolerance;  // the least relative gain that earns another iteration
    double bar;  // it gives up when it is not on course for this description length, size aside
  };
  // What adding a multiple of a new term is expected to do, once every constant has adapted.
  struct Gain {
    double saving = 0;
    double coefficient = 0;
  };

  explicit Tuner(const Problem& problem)
      : evaluator(problem.library(), problem.rows()), problem_(problem) {}

  // Infinite if the program is ill formed or not finite.
  double loss(const Program& program);
  // Moves the readout to the least-squares line, if that helps, and then tunes all constants.
  double tune(Program& program, Effort effort, Random& random);
  // Gives each constant the fewest digits that cost next to nothing. Returns the loss.
  double round(Program& program);

  // Prepares gain() for a program, whose steps' values and slopes are then in the evaluator.
  bool linearise(const Program& program);
  // `direction` is the slope of the weighted output in the new term's coefficient.
  Gain gain(const double* direction);

  Evaluator evaluator;

 private:
  // The loss with a derivative that stands for the problem's own.
  [[nodiscard]] Loss smooth_loss() const {
    return problem_.loss_kind() == Loss::logistic ? Loss::logistic : Loss::squared;
  }
  // Of the program that the evaluator last ran, after its constants have moved.
  double loss_again(const Program& program, Loss kind);
  double fit_readout(Program& program);
  double levenberg_marquardt(Program& program, double loss, Effort effort);
  double spsa(Program& program, double loss, int iterations, Random& random);

  bool form_normal_equations(const Program& program);
  bool factorise(double damping);
  void solve_lower(std::vector<double>& vector) const;
  void solve_upper(std::vector<double>& vector) const;
  void find_constants(Program& program);
  void move_from_start(const std::vector<double>& step, double length);

  const Problem& problem_;
  Block jacobian_{};
  Buffer<double> root_weight_, residual_;
  // The normal equations, with each constant in the unit that gives its column a length of 1.
  std::vector<double> unit_, normal_, gradient_, factor_, step_;
  std::vector<double*> constants_;
  std::vector<double> start_;
};

}  // namespace rlfast::compose
