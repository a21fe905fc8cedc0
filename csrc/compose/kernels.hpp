// The arithmetic on columns, compiled once per level.
//
// Every column is aligned, and padded to a multiple of kPadding rows with copies of its first row.
// A `mask` is 1 on real rows and 0 on the padding.
#pragma once

#include <cstddef>

#include "compose/program.hpp"
#include "core/level.hpp"

namespace rlfast::compose {

inline constexpr std::size_t kPadding = 8;

constexpr std::size_t padded(std::size_t rows) {
  return (rows + kPadding - 1) / kPadding * kPadding;
}

// Sums over the real rows, with d = z - z[0], which keeps a large offset from cancelling them.
struct Sums {
  double d, dd, dy;
};

// The targets as the kernels see them.
struct Targets {
  const double* y;
  const double* mask;
  std::size_t rows;
};

struct Kernels {
  // Applies a built-in function, and says whether all of its output is finite.
  bool (*apply)(Op op, const Step& step, Block in, std::size_t rows, double* out);
  // From the slope of the program's output in a step's output, finds that in the step's input.
  // Returns false for a function whose derivative it does not know.
  bool (*pull_back)(Op op, const Step& step, Block in, const double* out, const double* slope,
                    std::size_t rows, Columns<double> in_slope);
  // From the same slope, finds that in each of the step's constants.
  void (*differentiate)(Op op, const Step& step, Block in, const double* out, const double* slope,
                        std::size_t rows, double* jacobian);

  void (*multiply)(const double* a, const double* b, std::size_t rows, double* out);
  // The dot product of `a` with each of the others.
  void (*dots)(const double* a, Block others, std::size_t rows, double* out);
  // Whether all elements agree to ten digits.
  bool (*agree)(const double* a, const double* b, std::size_t count);

  Sums (*sums)(const double* z, Targets targets);
  double (*squared_error)(const double* z, Targets targets);
  void (*residual)(const double* z, Targets targets, double* out);
  // The sum of log(1 + exp(-y z)) + ridge z^2 / 2, for y = -1 or 1.
  double (*logistic_error)(const double* z, Targets targets, double ridge);
  // The weighted least-squares problem whose solution is Newton's step on the logistic error.
  void (*logistic_residual)(const double* z, Targets targets, double ridge, double* root_weight,
                            double* residual);
};

template <Level>
const Kernels& kernels_at();

const Kernels& active_kernels();

}  // namespace rlfast::compose
