// Vector types and bit tricks for code that is compiled once per level.
//
// Such code lives in `namespace rlfast::RLFAST_LEVEL`, so that the levels' copies never collide.
#pragma once

#include <bit>
#include <cstdint>

// GCC 12 warns about the deliberately undefined vectors in its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "core/level.hpp"

#ifndef RLFAST_LEVEL
#error "Only *.simd.cpp files may include this header."
#endif

namespace rlfast::RLFAST_LEVEL {

inline constexpr Level kLevel = Level::RLFAST_LEVEL;

// The widest vector of T at this level.
template <class T>
using Vector = xsimd::batch<T>;

// The position of the set bit that has `rank` set bits below it.
inline int nth_set_bit(std::uint64_t bits, std::uint64_t rank) {
#ifdef __BMI2__
  return std::countr_zero(_pdep_u64(std::uint64_t{1} << rank, bits));
#else
  for (; rank > 0; --rank) bits &= bits - 1;
  return std::countr_zero(bits);
#endif
}

}  // namespace rlfast::RLFAST_LEVEL
