#include "compose/builder.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace rlfast::compose {
namespace {

// Past this many columns, a vector is given no constant for each.
constexpr int kNarrow = 8;

}  // namespace

Palette::Palette(const Library& library) {
  int previous = 0;
  for (const Step& step : library.actions()) {
    if (std::exchange(previous, step.function) == step.function) continue;
    const Function& function = library[step];
    const Op op = function.op;
    if (function.takes == Kind::pair) {
      joins.push_back(step);
      if (op == Op::sum) add = step;
      if (op == Op::product) multiply = step;
    } else if (op == Op::select) {
      select = step;
    } else if (function.gives == Kind::scalar && function.takes != Kind::scalar) {
      if (op == Op::column) column = step;
      const bool is_usual = op == Op::project || op == Op::product;
      reductions.insert(reductions.end(), op == Op::column ? 5 : is_usual ? 3 : 1, step);
    } else if (!library.is_affine(step)) {
      if (function.takes != Kind::scalar) vector_maps.push_back(step);
      if (function.takes == Kind::scalar || function.takes == Kind::any)
        scalar_maps.push_back(step);
    }
  }
  // Of one column, the built-in reductions are all the same or nearly.
  if (library.width() == 1 && column) {
    std::erase_if(reductions, [&](const Step& step) {
      return library[step].op != Op::column && library[step].op < Op::foreign;
    });
  }
  for (const Step& step : scalar_maps) {
    if (library[step].op == Op::sin) sin = step;
    if (library[step].op == Op::cos) cos = step;
  }
}

void Builder::favour_columns_of(const Program& program) {
  favoured_.clear();
  for (const Step& step : program) {
    favoured_.insert(favoured_.end(), step.columns.begin(), step.columns.end());
  }
}

int Builder::pick_column() {
  if (!favoured_.empty() && chooser_.chance(0.4)) return chooser_.among(favoured_);
  return chooser_.index(library_.width());
}

std::vector<int> Builder::pick_columns(int count) {
  std::vector<int> columns;
  while (std::ssize(columns) < std::min(count, library_.width())) {
    const int column = pick_column();
    if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
  }
  std::ranges::sort(columns);
  return columns;
}

Builder::Plan Builder::plan_chain() {
  Plan plan{&chooser_.among(palette_.reductions), {}, {}};
  const auto add_some = [&](std::vector<const Step*>& maps, const std::vector<Step>& from,
                            double probability) {
    for (; !from.empty() && chooser_.chance(probability); probability *= 0.35) {
      maps.push_back(&chooser_.among(from));
    }
  };
  if (library_[*plan.reduction].takes != Kind::input)
    add_some(plan.before, palette_.vector_maps, 0.55);
  add_some(plan.after, palette_.scalar_maps, plan.before.empty() ? 0.8 : 0.3);
  return plan;
}

Program Builder::build_chain(const Plan& plan) {
  const int width = library_.width();
  int count = 2;
  while (count < kNarrow && chooser_.chance(0.35)) ++count;

  Program chain{Step{}};
  Step reduction = *plan.reduction;
  const Op op = library_[reduction].op;
  if (op == Op::column) {
    reduction.columns = {pick_column()};
  } else if (library_.is_tunable(reduction, Op::project)) {
    reduction.columns = pick_columns(count);
    reduction.constants.clear();
    for (const int column : reduction.columns) {
      const double spread = problem_.fit_line(problem_.input()[column], evaluator).deviation;
      reduction.constants.push_back(spread > 0 ? chooser_.normal() / spread : 0);
    }
  } else if (palette_.select && op != Op::foreign && op != Op::sequence && count < width &&
             chooser_.chance(width > kNarrow ? 0.95 : 0.6)) {
    chain.push_back({palette_.select->function, pick_columns(count), {}});
  }
  const bool is_centred = problem_.tunes() && plan.before.empty() &&
                          library_[reduction].takes != Kind::input && op != Op::sum &&
                          chooser_.chance(0.5);
  chain.push_back(std::move(reduction));

  const auto last = [&] { return static_cast<int>(chain.size()) - 1; };
  if (is_centred) {
    if (!evaluator.run_part(chain, last() - 1, problem_.input())) return {};
    insert_after(chain, last() - 1, approach(op, evaluator.value(last() - 1)));
  }
  for (const Step* map : plan.before) {
    if (!insert_map(chain, last() - 1, *map, false)) return {};
  }
  for (const Step* map : plan.after) {
    if (!insert_map(chain, last(), *map, false)) return {};
  }
  return chain;
}

// A scale and a shift, or fewer, that bring the values to where the function is of interest.
Program Builder::approach(Op op, Block in) {
  std::vector<Line> lines;
  for (int k = 0; k < std::min(in.width, kNarrow); ++k) {
    lines.push_back(problem_.fit_line(in[k], evaluator));
    if (lines.back().deviation == 0) return {};
  }
  // Columns in different units have no use for a shared constant.
  const bool are_alike = std::ranges::all_of(lines, [&](const Line& line) {
    const double spread = std::min(line.deviation, lines[0].deviation);
    return std::abs(line.deviation - lines[0].deviation) + std::abs(line.mean - lines[0].mean) <
           spread;
  });
  const bool is_each =
      in.width > 1 && in.width <= kNarrow && chooser_.chance(are_alike ? 0.3 : 0.85);
  const bool evens_out = is_each && op != Op::product && chooser_.chance(are_alike ? 0.2 : 0.8);
  const int row = chooser_.index(problem_.rows());
  const bool is_at_mean = chooser_.chance(0.5);
  const double reach = op == Op::sin || op == Op::cos ? 0.3 + 13 * std::pow(chooser_.uniform(), 2)
                       : op == Op::exp                ? chooser_.sign() * chooser_.magnitude(0.1, 3)
                                                      : chooser_.magnitude(0.4, 5);
  const double phase = chooser_.between(-std::numbers::pi, std::numbers::pi);
  const double margin = chooser_.magnitude(0.05, 4);

  std::vector<double> scales;
  std::vector<double> shifts;
  for (int k = 0; k < (is_each ? in.width : 1); ++k) {
    const int picked = is_each ? k : chooser_.index(lines.size());
    const double* column = in[picked];
    const Line& line = lines[picked];
    const double centre = is_at_mean ? line.mean : column[row];
    const double scale = reach / line.deviation;
    switch (op) {
      case Op::sin:
      case Op::cos:
        scales.push_back(scale);
        shifts.push_back(phase - scale * line.mean);
        break;
      case Op::sqrt:
      case Op::log:
      case Op::reciprocal:
      case Op::power:
        evaluator.charge(10);
        shifts.push_back(margin * line.deviation -
                         *std::min_element(column, column + problem_.rows()));
        break;
      case Op::exp:
      case Op::gaussian:
      case Op::tanh:
      case Op::foreign:
      case Op::sequence:
        scales.push_back(scale);
        shifts.push_back(-scale * centre);
        break;
      default:  // a shared scale before these is as good as one after them
        if (evens_out) scales.push_back(1 / line.deviation);
        shifts.push_back(evens_out ? -centre / line.deviation : -centre);
    }
  }
  Program steps;
  if (!scales.empty()) steps.push_back(library_.tunable(Op::scale, std::move(scales)));
  // Before exp a shift is a scale in disguise, and only serves to avoid overflow.
  const bool is_shifted =
      steps.empty() || (op == Op::exp ? std::abs(shifts[0]) > 20 : chooser_.chance(0.75));
  if (is_shifted) steps.push_back(library_.tunable(Op::shift, std::move(shifts)));
  return steps;
}

bool Builder::insert_map(Program& program, int site, const Step& map, bool keeps_range) {
  Program steps;
  if (problem_.tunes() && chooser_.chance(0.75)) {
    if (!evaluator.run_part(program, site, problem_.input())) return false;
    steps = approach(library_[map].op, evaluator.value(site));
  }
  steps.push_back(map);
  if (problem_.tunes() && library_.is_tunable(map, Op::power)) {
    steps.back().constants = {chooser_.between(-3, 5)};
  }
  insert_after(program, site, steps);
  const int end = site + static_cast<int>(steps.size());
  if (!keeps_range || !problem_.tunes()) return true;

  if (!evaluator.run_part(program, end, problem_.input())) return false;
  const double* before = evaluator.value(site).data;
  const double* after = evaluator.value(end).data;
  const Line old_line = problem_.fit_line(before, evaluator);
  const Line new_line = problem_.fit_line(after, evaluator);
  if (new_line.deviation == 0) return false;
  const double covariance =
      evaluator.dot(before, after) / problem_.stride() - old_line.mean * new_line.mean;
  const double scale = std::copysign(old_line.deviation / new_line.deviation, covariance);
  insert_after(program, end,
               {library_.tunable(Op::scale, {scale}),
                library_.tunable(Op::shift, {old_line.mean - scale * new_line.mean})});
  return true;
}

}  // namespace rlfast::compose
