// Loads and stores at a different address in each lane.
//
// These use plain loads and shuffles. The hardware's gather and scatter are microcoded on AMD and
// on patched Intel processors, and fetch only one column of a record at a time.
#pragma once

#include <array>

#include "core/lanes.hpp"

namespace rlfast::RLFAST_LEVEL {

// A vector's lanes in memory, from where scalar loads are cheaper than extractions.
template <class T>
struct Spilled {
  RLFAST_INLINE explicit Spilled(xsimd::batch<T> values) {
    values.store_aligned(lanes);
    asm("" : "+m"(lanes));  // or the compiler turns the loads back into extractions
  }
  RLFAST_INLINE T operator[](int lane) const { return lanes[lane]; }

  alignas(sizeof(xsimd::batch<T>)) T lanes[ManyLanes::kWidth];
};

using Offsets = Spilled<std::uint64_t>;

// Columns 0 to N - 1 of the records at base + offset, counted in 8-byte words.
template <int N>
RLFAST_INLINE std::array<Reals, N> gather_columns(const void* base, const Offsets& offset) {
  const auto at = [&](int lane) { return static_cast<const double*>(base) + offset[lane]; };
#if defined(__AVX2__)
  const auto two = [&](int low, int high) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(at(low))),
                                _mm_loadu_pd(at(high)), 1);
  };
#endif
#if defined(__AVX512F__)
  const auto join = [](__m256d low, __m256d high) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
  };
  if constexpr (N == 1) {
    __m512d column = _mm512_set1_pd(*at(0));
    for (int lane = 1; lane < 8; ++lane) {
      column = _mm512_mask_broadcastsd_pd(column, 1 << lane, _mm_load_sd(at(lane)));
    }
    return {column};
  } else if constexpr (N == 2) {
    const __m512d even = join(two(0, 2), two(4, 6));
    const __m512d odd = join(two(1, 3), two(5, 7));
    return {_mm512_unpacklo_pd(even, odd), _mm512_unpackhi_pd(even, odd)};
  } else {
    const auto rows = [&](int low, int high) {
      return join(_mm256_loadu_pd(at(low)), _mm256_loadu_pd(at(high)));
    };
    const __m512d a = rows(0, 2), b = rows(1, 3), c = rows(4, 6), d = rows(5, 7);
    const __m512d low_ab = _mm512_unpacklo_pd(a, b), low_cd = _mm512_unpacklo_pd(c, d);
    const __m512d high_ab = _mm512_unpackhi_pd(a, b), high_cd = _mm512_unpackhi_pd(c, d);
    return {
        _mm512_shuffle_f64x2(low_ab, low_cd, 0x88), _mm512_shuffle_f64x2(high_ab, high_cd, 0x88),
        _mm512_shuffle_f64x2(low_ab, low_cd, 0xDD), _mm512_shuffle_f64x2(high_ab, high_cd, 0xDD)};
  }
#elif defined(__AVX2__)
  if constexpr (N == 1) {
    return {_mm256_setr_pd(*at(0), *at(1), *at(2), *at(3))};
  } else if constexpr (N == 2) {
    const __m256d even = two(0, 2), odd = two(1, 3);
    return {_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd)};
  } else {
    const auto [first, second] = gather_columns<2>(base, offset);
    const auto [third, fourth] = gather_columns<2>(static_cast<const double*>(base) + 2, offset);
    return {first, second, third, fourth};
  }
#else
  std::array<Reals, N> columns;
  for (int column = 0; column < N; ++column) {
    double values[ManyLanes::kWidth];
    for (int lane = 0; lane < ManyLanes::kWidth; ++lane) {
      std::memcpy(&values[lane], at(lane) + column, sizeof(double));
    }
    columns[column] = Reals::load_unaligned(values);
  }
  return columns;
#endif
}

RLFAST_INLINE double gather(const double* base, std::uint64_t offset) { return base[offset]; }
RLFAST_INLINE Reals gather(const double* base, Words offset) {
  return gather_columns<1>(base, Offsets(offset))[0];
}

RLFAST_INLINE void scatter(double* base, const Offsets& offset, Reals values) {
  const Spilled<double> value(values);
  for (int lane = 0; lane < ManyLanes::kWidth; ++lane) base[offset[lane]] = value[lane];
}

RLFAST_INLINE void prefetch(const void* base, std::uint64_t offset) {
  __builtin_prefetch(static_cast<const double*>(base) + offset);
}
RLFAST_INLINE void prefetch(const void* base, Words offsets) {
  const Offsets offset(offsets);
  for (int lane = 0; lane < ManyLanes::kWidth; ++lane) prefetch(base, offset[lane]);
}

}  // namespace rlfast::RLFAST_LEVEL
