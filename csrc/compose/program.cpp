#include "compose/program.hpp"

#include <algorithm>
#include <utility>

#include "core/require.hpp"

namespace rlfast::compose {
namespace {

bool accepts(Kind takes, Kind given) {
  if (takes == Kind::any) return given != Kind::pair;
  const auto is_vector = [](Kind kind) { return kind == Kind::input || kind == Kind::vector; };
  return takes == given || (is_vector(takes) && is_vector(given));
}

bool is_reduction(Op op) { return op >= Op::sum && op <= Op::ratio; }

}  // namespace

Library::Library(int width, std::vector<Function> functions, std::vector<Step> actions)
    : width_(width), functions_(std::move(functions)), actions_(std::move(actions)) {
  require(width_ > 0, "the data needs a column");
  require(!functions_.empty() && functions_[0].op == Op::input, "function 0 must be the input");
  const auto is_known = [&](const Step& step) {
    return step.function > 0 && step.function < std::ssize(functions_);
  };
  require(std::ranges::all_of(actions_, is_known), "an action names no function");
  for (const Function& function : functions_) {
    require((function.op == Op::foreign) == bool{function.foreign}, "a function lacks its code");
    require((function.op == Op::sequence) != function.parts.empty(), "a sequence lacks its parts");
    for (const Step& part : function.parts) {
      require(is_known(part) && (*this)[part].op != Op::sequence, "a sequence has a bad part");
    }
  }
}

bool Library::has_foreign_code() const {
  return std::ranges::find(functions_, Op::foreign, &Function::op) != functions_.end();
}

bool Library::has_joins() const {
  return std::ranges::any_of(actions_, [&](const Step& step) { return joins(step); });
}

Step Library::tunable(Op op, std::vector<double> constants) const {
  auto index = static_cast<int>(functions_.size()) - 1;
  while (index > 0 && !(functions_[index].tunable && functions_[index].op == op)) --index;
  return {index, {}, std::move(constants)};
}

std::optional<Shape> Library::shape_after(const Step& step, Shape in) const {
  const Function& function = (*this)[step];
  const auto columns = static_cast<int>(step.columns.size());
  const auto constants = static_cast<int>(step.constants.size());
  const auto exists = [&](int column) { return column >= 0 && column < in.width; };
  if (!accepts(function.takes, in.kind) || !std::ranges::all_of(step.columns, exists)) return {};

  if (columns > 0 && (function.op < Op::column || function.op > Op::project)) return {};

  const auto when = [](bool fits, Shape shape) {
    return fits ? std::optional(shape) : std::nullopt;
  };
  const Shape scalar{Kind::scalar, 1};
  const Shape same{in.kind == Kind::scalar ? Kind::scalar : Kind::vector, in.width};
  switch (function.op) {
    case Op::input:
      return {};
    case Op::constant:
      return when(constants == 1, scalar);
    case Op::column:
      return when(columns == 1 && constants == 0, scalar);
    case Op::select:
      return when(columns > 0 && columns <= in.width && constants == 0, {Kind::vector, columns});
    case Op::project:
      return when(columns > 0 && constants == columns, scalar);
    case Op::matrix:
      return when(!function.tunable && constants == std::int64_t{in.width} * in.width, same);
    case Op::scale:
    case Op::shift:
      return when(constants == 1 || constants == in.width, same);
    case Op::power:
      return when(constants == 1, same);
    case Op::foreign:
      // A user's function of a vector may count on seeing every column.
      if (constants > 0 || (function.takes == Kind::vector && in.width != width_)) return {};
      return function.gives == Kind::scalar ? scalar : same;
    case Op::sequence: {
      std::optional<Shape> shape = when(constants == 0, in);
      for (const Step& part : function.parts) {
        if (shape) shape = shape_after(part, *shape);
      }
      return shape;
    }
    default:
      return when(constants == 0, is_reduction(function.op) ? scalar : same);
  }
}

bool Library::lay_out(const Program& program, std::vector<Place>& places) const {
  places.clear();
  for (const Step& step : program) {
    const auto index = static_cast<int>(places.size());
    if (step.function < 0 || step.function >= std::ssize(functions_)) return false;
    if (step.function == 0) {
      places.push_back({{Kind::input, width_}, index});
      continue;
    }
    if (index == 0) return false;
    Place in = places.back();
    if (joins(step)) {
      if (in.first == 0 || in.shape.kind != Kind::scalar) return false;
      const Place& left = places[left_of(places, index)];
      if (left.shape.kind != Kind::scalar) return false;
      in = {{Kind::pair, 2}, left.first};
    }
    const auto shape = shape_after(step, in.shape);
    if (!shape) return false;
    places.push_back({*shape, in.first});
  }
  return !places.empty() && places.back().first == 0 && places.back().shape.kind == Kind::scalar;
}

double Library::size(const Step& step, int input_width) const {
  const Function& function = (*this)[step];
  if (function.op == Op::select) return function.cost + 0.5 * std::ssize(step.columns);
  if (is_reduction(function.op)) return function.cost + 0.25 * std::max(input_width - 2, 0);
  if (!function.tunable || step.constants.empty()) return function.cost;
  return function.cost + static_cast<double>(step.constants.size() - 1);
}

double Library::size(const Program& program, const std::vector<Place>& places) const {
  double total = 0;
  for (std::size_t i = 1; i < program.size(); ++i) {
    total += size(program[i], places[i - 1].shape.width);
  }
  return total;
}

}  // namespace rlfast::compose
