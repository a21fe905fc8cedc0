#include "compose/evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/require.hpp"

namespace rlfast::compose {
namespace {

// How long a function takes, in passes of a simple one.
int effort(Op op) {
  if (op == Op::power) return 24;
  if (op >= Op::exp) return 12;
  return op == Op::sqrt || op == Op::reciprocal || op == Op::ratio ? 3 : 1;
}

}  // namespace

Table::Table(const double* row_major, std::size_t rows, int width)
    : rows_(rows), width_(width), values_(padded(rows) * width) {
  const std::size_t stride = padded(rows);
  for (std::size_t start = 0; start < stride; start += kPadding) {
    for (int j = 0; j < width; ++j) {
      for (std::size_t row = start; row < start + kPadding; ++row) {
        values_[j * stride + row] = row_major[(row < rows ? row : 0) * width + j];
      }
    }
  }
}

bool Evaluator::apply(const Step& step, Shape shape, Block in, double* out) {
  const Function& function = library_[step];
  if (function.op == Op::sequence) return apply_sequence(function, shape, in, out);
  if (function.op == Op::foreign) {
    const int width = function.gives == Kind::scalar ? 1 : in.width;
    return apply_foreign(function, in, {out, width, static_cast<std::ptrdiff_t>(stride_)});
  }
  charge(effort(function.op) * (step.columns.empty() ? in.width : std::ssize(step.columns)));
  return kernels.apply(function.op, step, in, stride_, out);
}

bool Evaluator::apply_foreign(const Function& function, Block in, Columns<double> out) {
  charge(std::int64_t{40} * in.width);
  function.foreign(in, rows_, out);
  for (int j = 0; j < out.width; ++j) std::fill(out[j] + rows_, out[j] + stride_, out[j][0]);
  return std::all_of(out[0], out[out.width], [](double x) { return std::isfinite(x); });
}

bool Evaluator::apply_sequence(const Function& function, Shape shape, Block in, double* out) {
  const std::size_t half = stride_ * std::max(library_.width(), in.width);
  double* spare = room(between_parts_, 2 * half);
  bool finite = true;
  for (std::size_t i = 0; i < function.parts.size(); ++i) {
    double* to = i + 1 == function.parts.size() ? out : spare + i % 2 * half;
    finite &= apply(function.parts[i], shape, in, to);
    shape = library_.shape_after(function.parts[i], shape).value_or(shape);
    in = block(to, shape.width);
  }
  return finite;
}

Block Evaluator::value(int step) const {
  const Shape shape = places_[step].shape;
  return shape.kind == Kind::input ? input_ : block(values_.data() + offsets_[step], shape.width);
}

Block Evaluator::input_of(const Program& program, int step) const {
  const Block last = value(step - 1);
  if (!library_.joins(program[step])) return last;
  const double* left = value(left_of(places_, step)).data;
  return {left, 2, last.data - left};
}

Shape Evaluator::shape_into(const Program& program, int step) const {
  return library_.joins(program[step]) ? Shape{Kind::pair, 2} : places_[step - 1].shape;
}

bool Evaluator::run_part(const Program& program, int last, Block input) {
  if (!library_.lay_out(program, places_)) return false;
  input_ = input;
  offsets_.clear();
  std::size_t size = 0;
  for (const Place& place : places_) {
    offsets_.push_back(size);
    if (place.shape.kind != Kind::input) size += place.shape.width * stride_;
  }
  room(values_, size);
  return run_steps(program, places_[last].first, last);
}

bool Evaluator::run_step(const Program& program, int step) {
  return program[step].function == 0 || apply(program[step], shape_into(program, step),
                                              input_of(program, step), &values_[offsets_[step]]);
}

bool Evaluator::run_steps(const Program& program, int first, int last) {
  for (int step = first; step <= last; ++step) {
    if (!run_step(program, step)) return false;
  }
  return true;
}

void Evaluator::run_regardless(const Program& program) {
  for (int step = 1; step < std::ssize(program); ++step) run_step(program, step);
  for (std::size_t i = 0; i < offsets_.back() + stride_; ++i) {
    if (std::isfinite(values_[i])) continue;
    values_[offsets_.back() + i % stride_] = std::numeric_limits<double>::quiet_NaN();
  }
}

Block Evaluator::differentiate(const Program& program, const double* weight) {
  const auto constants_of = [&](const Step& step) {
    return library_[step].tunable ? static_cast<int>(step.constants.size()) : 0;
  };
  int count = 0;
  for (const Step& step : program) count += constants_of(step);
  double* slopes = room(slopes_, values_.size());
  double* jacobian = room(jacobian_, count * stride_);
  std::copy_n(weight, stride_, slopes + offsets_.back());

  int column = count;
  for (int i = static_cast<int>(program.size()) - 1; i > 0; --i) {
    const Step& step = program[i];
    if (step.function == 0) continue;
    const Op op = library_[step].op;
    const Block in = input_of(program, i);
    if (const int constants = constants_of(step); constants > 0) {
      column -= constants;
      charge(op == Op::project ? constants : std::int64_t{effort(op)} * in.width);
      kernels.differentiate(op, step, in, value(i).data, slope(i), stride_,
                            jacobian + column * stride_);
    }
    const bool is_wanted = places_[i - 1].shape.kind == Kind::scalar ||
                           std::any_of(&program[places_[i].first], &step, constants_of);
    if (!is_wanted) continue;
    const Columns<double> in_slope{slopes + (in.data - values_.data()), in.width, in.stride};
    charge(std::int64_t{op == Op::sin || op == Op::cos ? effort(op) : 2} * in.width);
    if (!kernels.pull_back(op, step, in, value(i).data, slope(i), stride_, in_slope)) {
      pull_back_numerically(program, i, in_slope);
    }
  }
  return block(jacobian, count);
}

// Functions work row by row, so one call nudges a whole column.
void Evaluator::pull_back_numerically(const Program& program, int step, Columns<double> in_slope) {
  const Block in = input_of(program, step);
  const Block out = value(step);
  Buffer<double> nudged(in.width * stride_);
  Buffer<double> moved(out.width * stride_);
  for (int j = 0; j < in.width; ++j) std::copy_n(in[j], stride_, &nudged[j * stride_]);
  for (int j = 0; j < in.width; ++j) {
    double* column = &nudged[j * stride_];
    const double squares = dot(column, column);
    const double nudge = 1e-7 * (squares > 0 ? std::sqrt(squares / stride_) : 1);
    for (std::size_t row = 0; row < stride_; ++row) column[row] += nudge;
    const bool finite = apply(program[step], shape_into(program, step),
                              block(nudged.data(), in.width), moved.data());
    std::copy_n(in[j], stride_, column);
    std::fill_n(in_slope[j], stride_, 0.0);
    charge(std::int64_t{8} * out.width);
    for (int k = 0; finite && k < out.width; ++k) {
      for (std::size_t row = 0, at = k * stride_; row < stride_; ++row, ++at) {
        in_slope[j][row] += slope(step)[at] * (moved[at] - out.data[at]) / nudge;
      }
    }
  }
}

void predict(const Library& library, const Program& program, std::span<const double> row_major,
             double* out) {
  std::vector<Place> places;
  require(library.lay_out(program, places), "the steps do not fit together and give one number");
  const int width = library.width();
  each_tile(library, row_major.size() / width, [&](std::size_t start, Evaluator& evaluator) {
    const Table table(&row_major[start * width], evaluator.rows(), width);
    if (!evaluator.run(program, table.columns())) evaluator.run_regardless(program);
    std::copy_n(evaluator.output(), table.rows(), out + start);
    return true;
  });
}

}  // namespace rlfast::compose
