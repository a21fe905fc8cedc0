// Arithmetic on aligned, padded vectors. Sums run in a fixed order, so every level gives the
// same bits.
#pragma once

#include <array>
#include <cstdint>

#include "core/simd.hpp"
#include "learn/gradient/episode.hpp"

namespace rlfast::RLFAST_LEVEL::vectors {

using Reals = Vector<double>;
inline constexpr std::int64_t kLanes = Reals::size;
inline constexpr std::int64_t kPerGroup = gradient::kGroup / kLanes;

[[gnu::always_inline]] inline Reals at(const double* values) { return Reals::load_aligned(values); }

[[gnu::always_inline]] inline double dot(const double* x, const double* y, std::int64_t size) {
  std::array<Reals, kPerGroup> sums;
  for (std::int64_t k = 0; k < kPerGroup; ++k) sums[k] = at(x + k * kLanes) * at(y + k * kLanes);
  for (std::int64_t i = gradient::kGroup; i < size; i += gradient::kGroup) {
    for (std::int64_t k = 0; k < kPerGroup; ++k) {
      sums[k] += at(x + i + k * kLanes) * at(y + i + k * kLanes);
    }
  }
  // Each round adds the upper half of the lanes to the lower.
  for (std::int64_t half = kPerGroup / 2; half > 0; half /= 2) {
    for (std::int64_t k = 0; k < half; ++k) sums[k] += sums[k + half];
  }
#ifdef __AVX512F__
  const __m256d four =
      _mm512_maskz_extractf64x4_pd(0xF, sums[0], 0) + _mm512_maskz_extractf64x4_pd(0xF, sums[0], 1);
#elif defined(__AVX2__)
  const __m256d four = sums[0];
#endif
#ifdef __AVX2__
  const __m128d two = _mm256_castpd256_pd128(four) + _mm256_extractf128_pd(four, 1);
  return two[0] + two[1];
#else
  return xsimd::reduce_add(sums[0]);
#endif
}

// y += factor * x
[[gnu::always_inline]] inline void add_scaled(double* y, double factor, const double* x,
                                              std::int64_t size) {
  for (std::int64_t i = 0; i < size; i += kLanes) {
    (at(y + i) + Reals(factor) * at(x + i)).store_aligned(y + i);
  }
}

// Moves the weights by factor * gradient, and clears the gradient.
[[gnu::always_inline]] inline void apply(double* weights, double factor, double* gradient,
                                         std::int64_t size) {
  for (std::int64_t i = 0; i < size; i += kLanes) {
    (at(weights + i) + Reals(factor) * at(gradient + i)).store_aligned(weights + i);
    Reals(0.0).store_aligned(gradient + i);
  }
}

// Columns `first` onwards of bias + x · rows, kCount vectors at a time, while they last.
template <std::int64_t kCount>
[[gnu::always_inline]] inline std::int64_t combine_from(std::int64_t first, double* out,
                                                        const double* bias, const double* x,
                                                        const double* rows, std::int64_t n_rows,
                                                        std::int64_t size) {
  for (; first + kCount * kLanes <= size; first += kCount * kLanes) {
    std::array<Reals, kCount> sums;
    for (std::int64_t k = 0; k < kCount; ++k) sums[k] = at(bias + first + k * kLanes);
    for (std::int64_t i = 0; i < n_rows; ++i) {
      for (std::int64_t k = 0; k < kCount; ++k) {
        sums[k] += Reals(x[i]) * at(rows + i * size + first + k * kLanes);
      }
    }
    for (std::int64_t k = 0; k < kCount; ++k) sums[k].store_aligned(out + first + k * kLanes);
  }
  return first;
}

// out = bias + Σᵢ x[i] * rows[i]
[[gnu::always_inline]] inline void combine(double* out, const double* bias, const double* x,
                                           const double* rows, std::int64_t n_rows,
                                           std::int64_t size) {
  combine_from<1>(combine_from<4>(0, out, bias, x, rows, n_rows, size), out, bias, x, rows, n_rows,
                  size);
}

}  // namespace rlfast::RLFAST_LEVEL::vectors
