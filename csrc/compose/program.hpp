// Library functions, and the programs that are made of them.
//
// A program is a list of steps in the order applied. An `input` step starts a chain, a join takes
// the ends of the two latest chains, and every other step takes the output of the step before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace rlfast::compose {

enum class Op : std::uint8_t {
  input,
  constant,
  // Linear maps of a vector.
  column,
  select,
  project,
  matrix,
  // Reductions. Applied to a pair of scalars, they are the joins.
  sum,
  product,
  squared_norm,
  norm,
  max,
  min,
  difference,
  ratio,
  // Elementwise maps.
  scale,
  shift,
  abs,
  positive,
  sign,
  square,
  cube,
  sqrt,
  reciprocal,
  power,
  exp,
  log,
  sin,
  cos,
  gaussian,
  tanh,
  // A user's code, and several steps under one name.
  foreign,
  sequence,
};

// In the same order. Saved programs use these names.
inline constexpr std::string_view kOpNames =
    "input constant column select project matrix "
    "sum product squared_norm norm max min difference ratio "
    "scale shift abs positive sign square cube sqrt reciprocal power exp log sin cos gaussian tanh "
    "foreign sequence";

// What a function takes or gives. The input is the vector of all columns, untouched: searches apply
// a function that takes it to no other vector. One that takes `any` works on each element.
enum class Kind : std::uint8_t { input, vector, scalar, pair, any };

// Columns of equal length, `stride` apart.
template <class T>
struct Columns {
  T* data;
  int width;
  std::ptrdiff_t stride;

  T* operator[](int column) const { return data + column * stride; }
  [[nodiscard]] Columns from_row(std::size_t row) const { return {data + row, width, stride}; }
};
using Block = Columns<const double>;

struct Step {
  int function = 0;
  std::vector<int> columns;
  std::vector<double> constants;  // of a scale or shift: one in all, or one per column
};
using Program = std::vector<Step>;

struct Function {
  Op op = Op::input;
  Kind takes = Kind::input;
  Kind gives = Kind::input;
  double cost = 0;
  bool decides = false;  // it ends its chain
  bool tunable = false;  // its constants may move
  Program parts;         // of a sequence
  std::function<void(Block in, std::size_t rows, Columns<double> out)> foreign;
};

struct Shape {
  Kind kind;
  int width;
};

// Where a step stands in its program.
struct Place {
  Shape shape;  // of its output
  int first;    // the first of the steps that its output depends on
};

class Library {
 public:
  // Function 0 is the input. `actions` are the steps that a search may append.
  Library(int width, std::vector<Function> functions, std::vector<Step> actions);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] const std::vector<Step>& actions() const { return actions_; }
  const Function& operator[](const Step& step) const { return functions_[step.function]; }
  [[nodiscard]] bool joins(const Step& step) const { return (*this)[step].takes == Kind::pair; }
  [[nodiscard]] bool has_joins() const;
  [[nodiscard]] bool has_foreign_code() const;

  // Whether the step is a tunable `op`, whether any can be, and a new such step.
  [[nodiscard]] bool is_tunable(const Step& step, Op op) const {
    return (*this)[step].tunable && (*this)[step].op == op;
  }
  [[nodiscard]] bool is_affine(const Step& step) const {
    return is_tunable(step, Op::scale) || is_tunable(step, Op::shift);
  }
  [[nodiscard]] bool has_tunable(Op op) const { return tunable(op, {}).function > 0; }
  [[nodiscard]] Step tunable(Op op, std::vector<double> constants) const;

  // The shape of a step's output, or nothing if the step does not fit its input.
  [[nodiscard]] std::optional<Shape> shape_after(const Step& step, Shape in) const;
  // Finds each step's place, and says whether the program is well formed and gives one scalar.
  bool lay_out(const Program& program, std::vector<Place>& places) const;

  // A step's cost, with a charge for each further constant or column that it involves.
  [[nodiscard]] double size(const Step& step, int input_width) const;
  [[nodiscard]] double size(const Program& program, const std::vector<Place>& places) const;

 private:
  int width_;
  std::vector<Function> functions_;
  std::vector<Step> actions_;
};

// The last step of a join's first argument; its second argument ends just before the join.
inline int left_of(const std::vector<Place>& places, int join) {
  return places[join - 1].first - 1;
}

}  // namespace rlfast::compose
