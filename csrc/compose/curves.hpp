// The curves that take most of a search's time, to within three units of the last place.
//
// These are two to three times as fast as xsimd's, since they cover only the usual range of inputs
// and never convert between doubles and integers. xsimd takes the rest.
#pragma once

#include <array>
#include <bit>
#include <numbers>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL::curves {

using V = Vector<double>;

// Adding this rounds to a whole number, and leaves that in the low bits.
inline constexpr double kRounder = 0x1.8p52;
// Constants in parts, of which all but the last have so few digits that their products are exact.
inline constexpr std::array kLn2{6.93147180369123816490e-1, 1.90821492927058770002e-10};
inline constexpr std::array kHalfPi{1.57079632673412561417, 6.07710050630396597660e-11,
                                    2.02226624879595063154e-21};

[[gnu::always_inline]] inline auto bits_of(V x) { return xsimd::bitwise_cast<std::uint64_t>(x); }
[[gnu::always_inline]] inline V from_bits(Vector<std::uint64_t> bits) {
  return xsimd::bitwise_cast<double>(bits);
}

// 1 / first!, 1 / (first + stride)! and so on.
template <std::size_t kCount>
constexpr std::array<double, kCount> inverse_factorials(int first, int stride) {
  std::array<double, kCount> terms{};
  double factorial = 1;
  int n = 1;
  for (double& term : terms) {
    for (; n <= first; ++n) factorial *= n;
    term = 1 / factorial;
    first += stride;
  }
  return terms;
}

// The sum of terms[k] x^k, as two chains that run side by side.
template <std::size_t kCount>
[[gnu::always_inline]] inline V polynomial(V x, const std::array<double, kCount>& terms) {
  static_assert(kCount % 2 == 0);
  const V square = x * x;
  V even(terms[kCount - 2]);
  V odd(terms[kCount - 1]);
  for (std::size_t k = kCount - 2; k > 0; k -= 2) {
    even = fma(even, square, V(terms[k - 2]));
    odd = fma(odd, square, V(terms[k - 1]));
  }
  return fma(odd, x, even);
}

// Out of line, so that the loops stay small.
template <class General>
[[gnu::noinline]] V seldom(General general, V x) {
  return general(x);
}

// Only the unusual lanes take the general answer, so that no row depends on its neighbours.
template <class General>
[[gnu::always_inline]] inline V where(V::batch_bool_type is_usual, V usual, V x, General general) {
  if (xsimd::all(is_usual)) [[likely]] {
    return usual;
  }
  return select(is_usual, usual, seldom(general, x));
}

// exp(x) = scale (1 + excess), for |x| up to 700.
struct Exponential {
  V scale, excess;

  [[gnu::always_inline]] explicit Exponential(V x) {
    static constexpr auto kTerms = inverse_factorials<12>(2, 1);
    constexpr double kBiasedRounder = kRounder + 1023;
    const V rounded = fma(x, V(std::numbers::log2e), V(kBiasedRounder));
    for (const double part : kLn2) x = fnma(rounded - kBiasedRounder, V(part), x);
    scale = from_bits(bits_of(rounded) << 52);
    excess = fma(x * x, polynomial(x, kTerms), x);
  }
};

[[gnu::always_inline]] inline V exp(V x) {
  const auto [scale, excess] = Exponential(x);
  return where(abs(x) <= 700.0, fma(scale, excess, scale), x, [](V z) { return xsimd::exp(z); });
}

[[gnu::always_inline]] inline V tanh(V x) {
  const auto [scale, excess] = Exponential(2.0 * select(abs(x) > 20.0, V(20.0), abs(x)));
  const V less_one = fma(scale, excess, scale - 1.0);
  return (less_one / (less_one + 2.0)) | bitofsign(x);
}

// x = 2^exponent (1 + f), with 1 + f between the roots of 1/2 and 2; log(1 + f) = 2 atanh(s).
[[gnu::always_inline]] inline V log(V x) {
  static constexpr std::array kTerms{2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                     2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
  constexpr auto kLeast = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  const auto biased = (bits_of(x) + (kOne - kLeast)) >> 52;
  const V exponent = from_bits(biased | bits_of(V(kRounder))) - (kRounder + 1023);
  const V f = from_bits(bits_of(x) + kOne - (biased << 52)) - 1.0;
  const V s = f / (f + 2.0);
  const V near = fnma(s, fnma(s * s, polynomial(s * s, kTerms), f), f);
  return where((x > 1e-300) & (x < 1e300),
               fma(exponent, V(kLn2[0]), fma(exponent, V(kLn2[1]), near)), x,
               [](V z) {  // xsimd's is wrong for subnormal numbers
                 const auto is_tiny = z < 1.0;
                 return xsimd::log(select(is_tiny, z * 0x1p100, z)) -
                        select(is_tiny, V(100 * std::numbers::ln2), V(0.0));
               });
}

// sin(x + quarter_turns pi / 2), for |x| up to kFarthestAngle.
inline constexpr double kFarthestAngle = 1e6;
[[gnu::always_inline]] inline V wave(V x, double quarter_turns) {
  static constexpr auto kTerms = inverse_factorials<10>(3, 2);
  const V half_turns = fma(x, V(std::numbers::inv_pi), V(quarter_turns / 2)) + kRounder;
  const V quarters = 2.0 * (half_turns - kRounder) - quarter_turns;
  for (const double part : kHalfPi) x = fnma(quarters, V(part), x);
  const V square = -x * x;
  const V sine = fma(x * square, polynomial(square, kTerms), x);
  return min(max(sine, V(-1.0)), V(1.0)) ^ from_bits(bits_of(half_turns) << 63);
}

[[gnu::always_inline]] inline V sin(V x) {
  return where(abs(x) <= kFarthestAngle, wave(x, 0), x, [](V z) { return xsimd::sin(z); });
}

[[gnu::always_inline]] inline V cos(V x) {
  return where(abs(x) <= kFarthestAngle, wave(x, 1), x, [](V z) { return xsimd::cos(z); });
}

}  // namespace rlfast::RLFAST_LEVEL::curves
