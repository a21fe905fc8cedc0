// Loads and stores at a different address in each lane.
//
// These use plain loads and shuffles. The hardware's gather and scatter are microcoded on AMD and
// on patched Intel processors, and fetch only one column of a record at a time.
#pragma once

#include "core/lanes.hpp"

namespace rlfast::RLFAST_LEVEL {

// A pack's lanes as scalars. Extracting them from a register is slow, so a pack of addresses is
// best left in memory well before it is needed.
template <class Part>
struct Unpacked {
  RLFAST_INLINE explicit Unpacked(const Pack<Part>& values) {
#pragma GCC unroll 32
    for (int lane = 0; lane < ManyLanes::kWidth; ++lane) lanes[lane] = lane_of(values, lane);
  }
  RLFAST_INLINE auto operator[](int lane) const { return lanes[lane]; }

  Part::value_type lanes[ManyLanes::kWidth];
};

using Offsets = Unpacked<WordPart>;

// Columns `first` and `first + 1` of one part's records; at(lane) is a record's address.
template <class At>
RLFAST_INLINE void transpose_two(At at, int first, RealPart& one, RealPart& other) {
#if defined(__AVX512F__)
  const auto pairs = [&](int lane) {
    __m512 all = _mm512_castps128_ps512(_mm_castpd_ps(_mm_loadu_pd(at(lane) + first)));
    all = _mm512_insertf32x4(all, _mm_castpd_ps(_mm_loadu_pd(at(lane + 2) + first)), 1);
    all = _mm512_insertf32x4(all, _mm_castpd_ps(_mm_loadu_pd(at(lane + 4) + first)), 2);
    all = _mm512_insertf32x4(all, _mm_castpd_ps(_mm_loadu_pd(at(lane + 6) + first)), 3);
    return _mm512_castps_pd(all);
  };
  const __m512d even = pairs(0), odd = pairs(1);
  one = _mm512_unpacklo_pd(even, odd);
  other = _mm512_unpackhi_pd(even, odd);
#elif defined(__AVX2__)
  const __m256d even = _mm256_loadu2_m128d(at(2) + first, at(0) + first);
  const __m256d odd = _mm256_loadu2_m128d(at(3) + first, at(1) + first);
  one = _mm256_unpacklo_pd(even, odd);
  other = _mm256_unpackhi_pd(even, odd);
#else
  static_assert(kPartWidth == 2);
  const auto even = RealPart::load_unaligned(at(0) + first);
  const auto odd = RealPart::load_unaligned(at(1) + first);
  one = xsimd::zip_lo(even, odd);
  other = xsimd::zip_hi(even, odd);
#endif
}

template <class At>
RLFAST_INLINE void transpose_four(At at, RealPart& a, RealPart& b, RealPart& c, RealPart& d) {
#if defined(__AVX512F__)
  const auto records = [&](int lane) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(at(lane))),
                              _mm256_loadu_pd(at(lane + 2)), 1);
  };
  const __m512d even = records(0), odd = records(1), later_even = records(4),
                later_odd = records(5);
  const __m512d low = _mm512_unpacklo_pd(even, odd);
  const __m512d high = _mm512_unpackhi_pd(even, odd);
  const __m512d later_low = _mm512_unpacklo_pd(later_even, later_odd);
  const __m512d later_high = _mm512_unpackhi_pd(later_even, later_odd);
  a = _mm512_shuffle_f64x2(low, later_low, 0x88);
  b = _mm512_shuffle_f64x2(high, later_high, 0x88);
  c = _mm512_shuffle_f64x2(low, later_low, 0xDD);
  d = _mm512_shuffle_f64x2(high, later_high, 0xDD);
#else
  transpose_two(at, 0, a, b);
  transpose_two(at, 2, c, d);
#endif
}

// Reads two or four columns of the records at base + offset, counted in 8-byte words.
template <class... Columns>
RLFAST_INLINE void gather_columns(const void* base, const Offsets& offset, Columns&... columns) {
#pragma GCC unroll 4
  for (int i = 0; i < kParts; ++i) {
    const auto at = [&](int lane) {
      return static_cast<const double*>(base) + offset[i * kPartWidth + lane];
    };
    if constexpr (sizeof...(columns) == 2) {
      transpose_two(at, 0, columns.part[i]...);
    } else {
      transpose_four(at, columns.part[i]...);
    }
  }
}

RLFAST_INLINE Reals gather(const void* base, const Offsets& offset) {
  Reals values;
#pragma GCC unroll 4
  for (int i = 0; i < kParts; ++i) {
    const auto at = [&](int lane) {
      double value = 0;
      std::memcpy(&value, static_cast<const double*>(base) + offset[i * kPartWidth + lane], 8);
      return value;
    };
    [&]<int... kLanes>(std::integer_sequence<int, kLanes...>) {
      values.part[i] = RealPart(at(kLanes)...);
    }(std::make_integer_sequence<int, kPartWidth>());
  }
  return values;
}
RLFAST_INLINE Reals gather(const double* base, const Words& offset) {
  return gather(base, Offsets(offset));
}
RLFAST_INLINE double gather(const double* base, std::uint64_t offset) { return base[offset]; }

RLFAST_INLINE void scatter(double* base, const Offsets& offset, const Reals& values) {
  const Unpacked<RealPart> value(values);
#pragma GCC unroll 32
  for (int lane = 0; lane < ManyLanes::kWidth; ++lane) {
    base[offset[lane]] = value[lane];
  }
}

RLFAST_INLINE void prefetch(const void* base, std::uint64_t offset) {
  __builtin_prefetch(static_cast<const double*>(base) + offset);
  asm volatile("");  // or GCC drops a call to a function that does nothing but prefetch
}
RLFAST_INLINE void prefetch(const void* base, const Words& offsets) {
  const Offsets offset(offsets);
#pragma GCC unroll 32
  for (int lane = 0; lane < ManyLanes::kWidth; ++lane) prefetch(base, offset[lane]);
}

}  // namespace rlfast::RLFAST_LEVEL
