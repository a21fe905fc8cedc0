// Runs steps and programs on columns, and differentiates them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "compose/kernels.hpp"
#include "core/buffer.hpp"

namespace rlfast::compose {

// Rows of features, turned into padded columns.
class Table {
 public:
  Table(const double* row_major, std::size_t rows, int width);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] Block columns() const {
    return {values_.data(), width_, static_cast<std::ptrdiff_t>(padded(rows_))};
  }

 private:
  std::size_t rows_;
  int width_;
  Buffer<double> values_;
};

// One thread's workspace.
class Evaluator {
 public:
  Evaluator(const Library& library, std::size_t rows)
      : library_(library), rows_(rows), stride_(padded(rows)) {}

  // Applies one step that fits its input, and says whether all of its output is finite.
  bool apply(const Step& step, Shape shape, Block in, double* out);

  // Runs a program, and says whether it is well formed and finite at every step.
  bool run(const Program& program, Block input) {
    return run_part(program, static_cast<int>(program.size()) - 1, input);
  }
  // The same for only the steps that step `last` depends on.
  bool run_part(const Program& program, int last, Block input);
  // Runs some steps again, after their constants have changed.
  bool run_steps(const Program& program, int first, int last);
  // After a run that was not finite: finishes it, with NaN in each row where a step was not finite.
  void run_regardless(const Program& program);

  // After run(): the slope of `weight` times the output, row by row, in each scalar step and in
  // each tunable constant. Returns the latter, one column per constant.
  Block differentiate(const Program& program, const double* weight);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] Block value(int step) const;
  [[nodiscard]] const double* output() const { return values_.data() + offsets_.back(); }
  [[nodiscard]] const double* slope(int step) const { return slopes_.data() + offsets_[step]; }
  [[nodiscard]] Block block(const double* data, int width) const {
    return {data, width, static_cast<std::ptrdiff_t>(stride_)};
  }

  // Over the padding too.
  [[nodiscard]] double dot(const double* a, const double* b) const {
    double product = 0;
    kernels.dots(a, block(b, 1), stride_, &product);
    return product;
  }

  // Work is counted in a unit that is the same on every machine: about a nanosecond on a fast one.
  void charge(std::int64_t passes_over_a_column) {
    work_ += 25 + passes_over_a_column * static_cast<std::int64_t>(stride_) / 12;
  }
  void charge_operations(std::int64_t count) { work_ += count; }
  [[nodiscard]] std::int64_t work() const { return work_; }

  const Kernels& kernels = active_kernels();

 private:
  bool run_step(const Program& program, int step);
  bool apply_foreign(const Function& function, Block in, Columns<double> out);
  bool apply_sequence(const Function& function, Shape shape, Block in, double* out);
  [[nodiscard]] Block input_of(const Program& program, int step) const;
  [[nodiscard]] Shape shape_into(const Program& program, int step) const;
  void pull_back_numerically(const Program& program, int step, Columns<double> in_slope);

  const Library& library_;
  std::size_t rows_;
  std::size_t stride_;
  std::int64_t work_ = 0;
  Block input_{};
  std::vector<Place> places_;
  std::vector<std::size_t> offsets_;  // of each step's columns, in values_ and in slopes_
  Buffer<double> values_, slopes_, jacobian_, between_parts_;
};

// Makes room for `size` values without ever shrinking, and returns where they start.
inline double* room(Buffer<double>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

// The rows of a tile: few enough that a vector and the next one stay in the cache.
inline std::size_t tile_rows(int width) { return padded(std::max<std::size_t>(64, 8192 / width)); }

// Calls visit(first row, evaluator) for each tile of the rows, until that returns false.
template <class Visit>
bool each_tile(const Library& library, std::size_t rows, Visit visit) {
  const std::size_t height = tile_rows(library.width());
  Evaluator of_full(library, height);
  Evaluator of_last(library, rows % height);
  for (std::size_t start = 0; start < rows; start += height) {
    if (!visit(start, start + height <= rows ? of_full : of_last)) return false;
  }
  return true;
}

// A program's output for each row, with NaN where a step is not finite.
void predict(const Library& library, const Program& program, std::span<const double> row_major,
             double* out);

}  // namespace rlfast::compose
