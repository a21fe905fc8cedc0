// The softmax, and drawing from it, with the same bits at every instruction-set level.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace rlfast::gradient {

// exp(x) for x <= 0, within a few units of the last place, and never below 1e-300. Unlike the
// library's, it is inlined and vectorised, and does not depend on fused multiply-adds.
[[gnu::always_inline]] inline double exp_of_negative(double x) {
  constexpr double kRounder =
      0x1.8p52 + 1023;  // adding it leaves a biased exponent in the low bits
  x = x > -690.0 ? x : -690.0;
  const double shifted = x * 1.4426950408889634 + kRounder;
  const double halvings = shifted - kRounder;
  const double r = (x - halvings * 6.93147180369123816490e-1) - halvings * 1.90821492927058770e-10;
  // Taylor's series, grouped by Estrin's scheme to shorten the chain of dependent operations.
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high =
      (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
  const double series = (low + r4 * middle) + (r4 * r4) * (high + r4 * (1.0 / 479001600));
  return series * std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52);
}

// Turns logits into weights in proportion to their softmax, and returns the weights' sum.
[[gnu::always_inline]] inline double exponentiate(std::span<double> logits) {
  double top = logits[0];
  for (const double logit : logits) top = std::max(top, logit);
  for (double& logit : logits) logit = exp_of_negative(logit - top);
  double total = 0;
  for (const double weight : logits) total += weight;
  return total;
}

[[gnu::always_inline]] inline void softmax(std::span<double> logits) {
  const double scale = 1 / exponentiate(logits);
  for (double& weight : logits) weight *= scale;
}

// The first index at which the running sum of the weights passes `threshold`, without a branch.
[[gnu::always_inline]] inline std::int32_t pick(std::span<const double> weights, double threshold) {
  std::int32_t index = 0;
  double sum = 0;
  for (const double weight : weights.first(weights.size() - 1)) {
    sum += weight;
    index += sum <= threshold ? 1 : 0;
  }
  return index;
}

// An index drawn from the softmax of the logits, which are overwritten.
[[gnu::always_inline]] inline std::int32_t draw(std::span<double> logits, double uniform) {
  const double total = exponentiate(logits);
  return pick(logits, uniform * total);
}

}  // namespace rlfast::gradient
