#include "compose/kernels.hpp"

#include "compose/curves.hpp"

namespace rlfast::RLFAST_LEVEL {
namespace {

using compose::Block;
using compose::Columns;
using compose::Op;
using compose::Step;
using compose::Sums;
using compose::Targets;
using curves::V;

// The vectors in the least number of rows.
constexpr std::size_t kSideBySide = compose::kPadding / V::size;

V load(const double* from) { return V::load_aligned(from); }

// x - x has no bit set unless x is infinite or NaN.
[[gnu::always_inline]] inline void store(V x, double* to, V& poison) {
  x.store_aligned(to);
  poison = poison | (x - x);  // NOLINT(misc-redundant-expression)
}

// Stores value(row) along a column, and says whether all of it is finite.
template <class Value>
[[gnu::always_inline]] inline bool fill(double* out, std::size_t rows, Value value) {
  V poison(0.0);
  for (std::size_t row = 0; row < rows; row += V::size) store(value(row), out + row, poison);
  return xsimd::all(poison == V(0.0));
}

// The same for last(next(... next(first(row), row, 1) ..., row, count - 1)). Each result waits for
// the one before, so several vectors of rows go side by side.
template <class First, class Next, class Last>
[[gnu::always_inline]] inline bool fill_folded(double* out, std::size_t rows, int count,
                                               First first, Next next, Last last) {
  V poison(0.0);
  for (std::size_t row = 0; row < rows; row += compose::kPadding) {
    std::array<V, kSideBySide> results;
    for (std::size_t k = 0; k < kSideBySide; ++k) results[k] = first(row + k * V::size);
    for (int j = 1; j < count; ++j) {
      for (std::size_t k = 0; k < kSideBySide; ++k)
        results[k] = next(results[k], row + k * V::size, j);
    }
    for (std::size_t k = 0; k < kSideBySide; ++k)
      store(last(results[k]), out + row + k * V::size, poison);
  }
  return xsimd::all(poison == V(0.0));
}

// The sum of term(row), in two halves that do not wait for each other.
template <class Term>
[[gnu::always_inline]] inline double total(std::size_t rows, Term term) {
  V even(0.0);
  V odd(0.0);
  std::size_t row = 0;
  for (; row + V::size < rows; row += 2 * V::size) {
    even += term(row);
    odd += term(row + V::size);
  }
  return xsimd::reduce_add(row < rows ? even + odd + term(row) : even + odd);
}

double constant_for(const Step& step, int column) {
  if (step.constants.empty()) return 0;
  return step.constants[step.constants.size() == 1 ? 0 : column];
}

// These pass a NaN on, as the processor's own do not, so that a missing value is never hidden.
V sign(V x) { return select(x > 0.0, V(1.0), select(x < 0.0, V(-1.0), abs(x))); }
V larger(V a, V b) { return select((a > b) | isnan(a), a, b); }
V smaller(V a, V b) { return select((a < b) | isnan(a), a, b); }

// A negative number has whole powers only.
V power(V x, V c) {
  const V magnitude = curves::exp(c * curves::log(select(trunc(c) == c, abs(x), x)));
  return select((x < 0.0) & (trunc(0.5 * c) != 0.5 * c), -magnitude, magnitude);
}

// Calls use(f, slope) with an elementwise map f(x, c) and its derivative slope(x, f(x, c), c).
template <class Use>
bool with_map(Op op, Use use) {
  switch (op) {
    case Op::scale:
      return use([](V x, V c) { return x * c; }, [](V, V, V c) { return c; });
    case Op::shift:
      return use([](V x, V c) { return x + c; }, [](V, V, V) { return V(1.0); });
    case Op::abs:
      return use([](V x, V) { return abs(x); }, [](V x, V, V) { return sign(x); });
    case Op::positive:
      return use([](V x, V) { return larger(x, V(0.0)); }, [](V, V f, V) { return sign(f); });
    case Op::sign:
      return use([](V x, V) { return sign(x); }, [](V, V, V) { return V(0.0); });
    case Op::square:
      return use([](V x, V) { return x * x; }, [](V x, V, V) { return x + x; });
    case Op::cube:
      return use([](V x, V) { return x * x * x; }, [](V x, V, V) { return 3.0 * x * x; });
    case Op::sqrt:
      return use([](V x, V) { return sqrt(x); },
                 [](V, V f, V) { return select(f > 0.0, 0.5 / f, f); });
    case Op::reciprocal:
      return use([](V x, V) { return 1.0 / x; }, [](V, V f, V) { return -f * f; });
    case Op::power:
      return use([](V x, V c) { return power(x, c); },
                 [](V x, V f, V c) { return select(x != 0.0, c * f / x, x); });
    case Op::exp:
      return use([](V x, V) { return curves::exp(x); }, [](V, V f, V) { return f; });
    case Op::log:
      return use([](V x, V) { return curves::log(x); }, [](V x, V, V) { return 1.0 / x; });
    case Op::sin:
      return use([](V x, V) { return curves::sin(x); }, [](V x, V, V) { return curves::cos(x); });
    case Op::cos:
      return use([](V x, V) { return curves::cos(x); }, [](V x, V, V) { return -curves::sin(x); });
    case Op::gaussian:
      return use([](V x, V) { return curves::exp(-0.5 * x * x); },
                 [](V x, V f, V) { return -x * f; });
    case Op::tanh:
      return use([](V x, V) { return curves::tanh(x); }, [](V, V f, V) { return 1.0 - f * f; });
    default:
      return false;
  }
}

// The sum of weights[k] times column pick(k).
template <class Pick>
bool combine(Block in, const double* weights, int count, Pick pick, std::size_t rows, double* out) {
  const auto term = [=](std::size_t row, int k) { return load(in[pick(k)] + row) * weights[k]; };
  return fill_folded(
      out, rows, count, [=](std::size_t row) { return term(row, 0); },
      [=](V sum, std::size_t row, int k) { return sum + term(row, k); }, [](V sum) { return sum; });
}

bool apply(Op op, const Step& step, Block in, std::size_t rows, double* out) {
  const auto same = [](V x) { return x; };
  const auto square = [](V x) { return x * x; };
  const auto add_square = [](V sum, V x) { return sum + x * x; };
  const auto reduce = [&](auto first, auto next, auto last) {
    return fill_folded(
        out, rows, in.width, [=](std::size_t row) { return first(load(in[0] + row)); },
        [=](V result, std::size_t row, int j) { return next(result, load(in[j] + row)); }, last);
  };
  const auto fold = [&](auto next) { return reduce(same, next, same); };
  const auto each_column = [&](std::size_t count, auto write) {
    bool finite = true;
    for (std::size_t j = 0; j < count; ++j) finite &= write(static_cast<int>(j), out + j * rows);
    return finite;
  };
  const double* constants = step.constants.data();
  switch (op) {
    case Op::constant:
      return fill(out, rows, [&](std::size_t) { return V(constants[0]); });
    case Op::column:
    case Op::select:
      return each_column(step.columns.size(), [&](int j, double* to) {
        const double* from = in[step.columns[j]];
        return fill(to, rows, [&](std::size_t row) { return load(from + row); });
      });
    case Op::project:
      return combine(
          in, constants, static_cast<int>(step.columns.size()),
          [columns = step.columns.data()](int k) { return columns[k]; }, rows, out);
    case Op::matrix:
      return each_column(in.width, [&](int j, double* to) {
        const double* weights = constants + std::ptrdiff_t{j} * in.width;
        return combine(in, weights, in.width, [](int k) { return k; }, rows, to);
      });
    case Op::sum:
      return fold([](V a, V b) { return a + b; });
    case Op::product:
      return fold([](V a, V b) { return a * b; });
    case Op::difference:
      return fold([](V a, V b) { return a - b; });
    case Op::ratio:
      return fold([](V a, V b) { return a / b; });
    case Op::max:
      return fold([](V a, V b) { return larger(a, b); });
    case Op::min:
      return fold([](V a, V b) { return smaller(a, b); });
    case Op::squared_norm:
      return reduce(square, add_square, same);
    case Op::norm:
      return reduce(square, add_square, [](V x) { return sqrt(x); });
    default:
      return with_map(op, [&](auto map, auto /*slope*/) {
        return each_column(in.width, [&](int j, double* to) {
          const V constant(constant_for(step, j));
          const double* from = in[j];
          return fill(to, rows, [&](std::size_t row) { return map(load(from + row), constant); });
        });
      });
  }
}

// Each factor's slope is the product of those before it and those after it: no division by zero.
void pull_back_product(Block in, const double* slope, std::size_t rows, Columns<double> in_slope) {
  for (std::size_t row = 0; row < rows; row += V::size) {
    V before = load(slope + row);
    for (int j = 0; j < in.width; ++j) {
      before.store_aligned(in_slope[j] + row);
      before *= load(in[j] + row);
    }
    V after(1.0);
    for (int j = in.width - 1; j >= 0; --j) {
      (load(in_slope[j] + row) * after).store_aligned(in_slope[j] + row);
      after *= load(in[j] + row);
    }
  }
}

bool pull_back(Op op, const Step& step, Block in, const double* out, const double* slope,
               std::size_t rows, Columns<double> in_slope) {
  // Column j of the input feeds the column that starts at j * spacing in the output.
  const auto chain_rule = [&](std::size_t spacing, auto derivative) {
    for (int j = 0; j < in.width; ++j) {
      const V constant(constant_for(step, j));
      fill(in_slope[j], rows, [&](std::size_t row) {
        const std::size_t at = j * spacing + row;
        return load(slope + at) * derivative(j, row, load(in[j] + row), load(out + at), constant);
      });
    }
    return true;
  };
  switch (op) {
    case Op::sum:
      return chain_rule(0, [](int, auto, V, V, V) { return V(1.0); });
    case Op::difference:
      return chain_rule(0, [](int j, auto, V, V, V) { return V(j == 0 ? 1.0 : -1.0); });
    case Op::product:
      pull_back_product(in, slope, rows, in_slope);
      return true;
    case Op::ratio:
      return in.width == 2 && chain_rule(0, [&](int j, std::size_t row, V, V f, V) {
               return (j == 0 ? V(1.0) : -f) / load(in[1] + row);
             });
    case Op::max:
    case Op::min:
      return chain_rule(0, [](int, auto, V x, V f, V) { return select(x == f, V(1.0), V(0.0)); });
    case Op::squared_norm:
      return chain_rule(0, [](int, auto, V x, V, V) { return x + x; });
    case Op::norm:
      return chain_rule(0, [](int, auto, V x, V f, V) { return select(f > 0.0, x / f, f); });
    default:
      return with_map(op, [&](auto /*map*/, auto derivative) {
        return chain_rule(rows, [&](int, auto, V x, V f, V c) { return derivative(x, f, c); });
      });
  }
}

void multiply(const double* a, const double* b, std::size_t rows, double* out) {
  fill(out, rows, [&](std::size_t row) { return load(a + row) * load(b + row); });
}

void differentiate(Op op, const Step& step, Block in, const double* out, const double* slope,
                   std::size_t rows, double* jacobian) {
  if (op == Op::project) {
    for (std::size_t k = 0; k < step.columns.size(); ++k) {
      multiply(slope, in[step.columns[k]], rows, jacobian + k * rows);
    }
    return;
  }
  const bool shared = step.constants.size() == 1;
  for (int j = 0; j < (op == Op::constant ? 1 : in.width); ++j) {
    double* to = shared ? jacobian : jacobian + j * rows;
    fill(to, rows, [&](std::size_t row) {
      V term = load(slope + j * rows + row);
      const V x = load(in[j] + row);
      if (op == Op::scale) term *= x;
      if (op == Op::power)
        term *= select(x > 0.0, load(out + j * rows + row) * curves::log(x), V(0.0));
      return shared && j > 0 ? load(to + row) + term : term;
    });
  }
}

// With `kCount` of the others at once, and as many sums side by side as the rows' padding allows.
template <int kCount>
void some_dots(const double* a, Block others, std::size_t rows, double* out) {
  std::array<std::array<V, kSideBySide>, kCount> sums;
  for (auto& parts : sums) parts.fill(V(0.0));
  for (std::size_t row = 0; row < rows; row += compose::kPadding) {
    for (std::size_t k = 0; k < kSideBySide; ++k) {
      const std::size_t at = row + k * V::size;
      for (int j = 0; j < kCount; ++j)
        sums[j][k] = fma(load(a + at), load(others[j] + at), sums[j][k]);
    }
  }
  for (int j = 0; j < kCount; ++j) {
    for (std::size_t k = 1; k < kSideBySide; ++k) sums[j][0] += sums[j][k];
    out[j] = xsimd::reduce_add(sums[j][0]);
  }
}

void dots(const double* a, Block others, std::size_t rows, double* out) {
  constexpr std::array kByCount{some_dots<1>, some_dots<2>, some_dots<3>, some_dots<4>};
  for (int j = 0; j < others.width; j += 4) {
    const int count = std::min(others.width - j, 4);
    kByCount[count - 1](a, {others[j], count, others.stride}, rows, out + j);
  }
}

bool agree(const double* a, const double* b, std::size_t count) {
  for (std::size_t i = 0; i < count; i += V::size) {
    const V x = load(a + i);
    if (xsimd::any(abs(x - load(b + i)) > 1e-10 * abs(x))) return false;
  }
  return true;
}

Sums sums(const double* z, Targets targets) {
  const V first(z[0]);
  V d(0.0);
  V dd(0.0);
  V dy(0.0);
  for (std::size_t row = 0; row < targets.rows; row += V::size) {
    const V x = (load(z + row) - first) * load(targets.mask + row);
    d += x;
    dd = fma(x, x, dd);
    dy = fma(x, load(targets.y + row), dy);
  }
  return {xsimd::reduce_add(d), xsimd::reduce_add(dd), xsimd::reduce_add(dy)};
}

V error_at(const double* z, Targets targets, std::size_t row) {
  return (load(targets.y + row) - load(z + row)) * load(targets.mask + row);
}

double squared_error(const double* z, Targets targets) {
  return total(targets.rows, [&](std::size_t row) {
    const V error = error_at(z, targets, row);
    return error * error;
  });
}

void residual(const double* z, Targets targets, double* out) {
  fill(out, targets.rows, [&](std::size_t row) { return error_at(z, targets, row); });
}

double logistic_error(const double* z, Targets targets, double ridge) {
  // Each factor 1 + exp(-|z|) is at most 2, so one logarithm serves hundreds of them.
  constexpr std::size_t kRun = 512 * V::size;
  V sum(0.0);
  for (std::size_t start = 0; start < targets.rows; start += kRun) {
    V product(1.0);
    for (std::size_t row = start; row < targets.rows && row < start + kRun; row += V::size) {
      const V x = load(z + row);
      const V mask = load(targets.mask + row);
      product *= 1.0 + mask * curves::exp(max(-abs(x), V(-700.0)));
      sum += mask * (max(-x * load(targets.y + row), V(0.0)) + 0.5 * ridge * x * x);
    }
    sum += curves::log(product);
  }
  return xsimd::reduce_add(sum);
}

void logistic_residual(const double* z, Targets targets, double ridge, double* root_weight,
                       double* residual) {
  for (std::size_t row = 0; row < targets.rows; row += V::size) {
    const V x = load(z + row);
    const V y = load(targets.y + row);
    const V mask = load(targets.mask + row);
    const V wrong = 1.0 / (1.0 + curves::exp(clip(x * y, V(-700.0), V(700.0))));
    // A row that is confidently wrong has almost no curvature, and would invite a huge step.
    const V root = sqrt(wrong * max(1.0 - wrong, V(0.05)) + ridge);
    (mask * root).store_aligned(root_weight + row);
    (mask * (y * wrong - ridge * x) / root).store_aligned(residual + row);
  }
}

constexpr compose::Kernels kKernels{
    apply,         pull_back, differentiate,  multiply,         dots, agree, sums,
    squared_error, residual,  logistic_error, logistic_residual};

}  // namespace
}  // namespace rlfast::RLFAST_LEVEL

template <>
const rlfast::compose::Kernels& rlfast::compose::kernels_at<rlfast::RLFAST_LEVEL::kLevel>() {
  return RLFAST_LEVEL::kKernels;
}
