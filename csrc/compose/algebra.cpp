#include "compose/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rlfast::compose {
namespace {

// Each method works on the part of the program that ends at a given step.
class Rewriter {
 public:
  Rewriter(const Library& library, Program& program)
      : library_(library), program_(program), dropped_(program.size()) {
    library.lay_out(program, places_);
  }

  // Returns whether the scale at step `kept`, which stays, could have been folded into others.
  bool gather(int kept) {
    bool is_spare = false;
    for (int i = 1; i < std::ssize(program_); ++i) {
      if (!is_single(i)) continue;
      double& constant = program_[i].constants[0];
      if (op(i) == Op::shift) constant += take_shift(i - 1);
      if (op(i) != Op::scale) continue;
      constant *= take_scale(i - 1);
      if (!can_absorb(i - 1)) continue;
      if (i == kept) {
        is_spare = true;
      } else {
        absorb(i - 1, constant);
        dropped_[i] = true;
      }
    }
    Program rest;
    for (std::size_t i = 0; i < program_.size(); ++i) {
      if (!dropped_[i]) rest.push_back(std::move(program_[i]));
    }
    program_ = std::move(rest);
    return is_spare;
  }

  // Writes cos(-3x) as cos(3x).
  void drop_needless_signs() {
    for (int i = 1; i < std::ssize(program_); ++i) {
      if (op(i) != Op::cos && op(i) != Op::gaussian) continue;
      const Step& linear = program_[op(i - 1) == Op::shift ? i - 2 : i - 1];
      if (can_absorb(i - 1) && !linear.constants.empty() && linear.constants[0] < 0)
        absorb(i - 1, -1);
    }
  }

 private:
  [[nodiscard]] Op op(int i) const { return library_[program_[i]].op; }
  [[nodiscard]] bool joins(int i) const { return library_.joins(program_[i]); }
  [[nodiscard]] bool is_single(int i) const {
    return library_.is_affine(program_[i]) && program_[i].constants.size() == 1;
  }

  // Divides the part by a factor that lets it lose a scale, and returns the factor.
  double take_scale(int i) {
    if (dropped_[i]) return take_scale(i - 1);
    if (library_.is_tunable(program_[i], Op::shift)) {
      const double factor = take_scale(i - 1);
      for (double& constant : program_[i].constants) constant /= factor;
      return factor;
    }
    if (is_single(i) && program_[i].constants[0] != 0) {
      dropped_[i] = true;
      return program_[i].constants[0] * take_scale(i - 1);
    }
    if (library_.is_tunable(program_[i], Op::project)) {
      // It loses no constant, but the weights of two factors would otherwise drift far apart.
      std::vector<double>& weights = program_[i].constants;
      const double largest = std::ranges::max(weights, {}, [](double w) { return std::abs(w); });
      if (largest == 0) return 1;
      for (double& weight : weights) weight /= largest;
      return largest;
    }
    if (joins(i)) {
      if (op(i) == Op::product) return take_scale(left_of(places_, i)) * take_scale(i - 1);
      return op(i) == Op::ratio ? take_scale(left_of(places_, i)) / take_scale(i - 1) : 1;
    }
    switch (op(i)) {
      case Op::sum:
        return take_scale(i - 1);
      case Op::abs:
      case Op::norm:
        return std::abs(take_scale(i - 1));
      case Op::square:
      case Op::squared_norm:
        return std::pow(take_scale(i - 1), 2);
      case Op::cube:
        return std::pow(take_scale(i - 1), 3);
      case Op::reciprocal:
        return 1 / take_scale(i - 1);
      case Op::product:
        return std::pow(take_scale(i - 1), places_[i - 1].shape.width);
      default:
        return 1;
    }
  }

  // Subtracts from the part an amount that lets it lose a shift, and returns the amount.
  double take_shift(int i) {
    if (dropped_[i]) return take_shift(i - 1);
    if (is_single(i)) {
      const double constant = program_[i].constants[0];
      if (op(i) == Op::scale) return constant * take_shift(i - 1);
      dropped_[i] = true;
      return constant + take_shift(i - 1);
    }
    if (!joins(i)) return op(i) == Op::sum ? take_shift(i - 1) * places_[i - 1].shape.width : 0;
    if (op(i) == Op::sum) return take_shift(left_of(places_, i)) + take_shift(i - 1);
    return op(i) == Op::difference ? take_shift(left_of(places_, i)) - take_shift(i - 1) : 0;
  }

  // Whether the part's constants can take on any factor; given one, they do.
  bool absorb(int i, std::optional<double> factor) {
    if (dropped_[i]) return absorb(i - 1, factor);
    const bool is_linear = op(i) == Op::scale || op(i) == Op::project || op(i) == Op::constant;
    if (library_[program_[i]].tunable && (is_linear || op(i) == Op::shift)) {
      for (double& constant : program_[i].constants) constant *= factor.value_or(1);
      return is_linear || absorb(i - 1, factor);
    }
    if (!joins(i)) return op(i) == Op::sum && absorb(i - 1, factor);
    const int left = left_of(places_, i);
    if (op(i) == Op::product) return absorb(can_absorb(left) ? left : i - 1, factor);
    if (op(i) == Op::ratio) return absorb(left, factor);
    return (op(i) == Op::sum || op(i) == Op::difference) && absorb(left, factor) &&
           absorb(i - 1, factor);
  }
  bool can_absorb(int i) { return absorb(i, std::nullopt); }

  const Library& library_;
  Program& program_;
  std::vector<Place> places_;
  std::vector<char> dropped_;
};

}  // namespace

void append_readout(const Library& library, Program& program) {
  program.push_back(library.tunable(Op::scale, {1}));
  program.push_back(library.tunable(Op::shift, {0}));
}

bool tidy(const Library& library, Program& program) {
  return Rewriter(library, program).gather(static_cast<int>(program.size()) - kReadoutSteps);
}

void tidy_for_display(const Library& library, Program& program) {
  Rewriter(library, program).gather(-1);
  Rewriter(library, program).drop_needless_signs();
  for (std::size_t i = 1; i < program.size(); ++i) {
    const Op op = library[program[i]].op;
    if ((op != Op::sin && op != Op::cos) || !library.is_tunable(program[i - 1], Op::shift))
      continue;
    for (double& phase : program[i - 1].constants) {
      phase = std::remainder(phase, 2 * std::numbers::pi);
    }
  }
}

void drop_idle_constants(const Library& library, Program& program) {
  std::erase_if(program, [&](const Step& step) {
    const double idle = library[step].op == Op::scale ? 1 : 0;
    return library.is_affine(step) &&
           std::ranges::count(step.constants, idle) == std::ssize(step.constants);
  });
  for (Step& step : program) {
    if (!library.is_tunable(step, Op::project)) continue;
    for (auto k = std::ssize(step.columns) - 1; k >= 0 && step.columns.size() > 1; --k) {
      if (step.constants[k] != 0) continue;
      step.constants.erase(step.constants.begin() + k);
      step.columns.erase(step.columns.begin() + k);
    }
  }
}

}  // namespace rlfast::compose
