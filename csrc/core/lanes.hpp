// One vocabulary for a scalar and for a vector of independent runs, so that code is written once.
//
// Code templated on OneLane or ManyLanes uses their types, the arithmetic operators, and the
// functions here. Both give the same bits in every lane.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/simd.hpp"

#define RLFAST_INLINE [[gnu::always_inline]] inline

namespace rlfast::RLFAST_LEVEL {

struct OneLane {
  using Real = double;
  using Word = std::uint64_t;
  using Mask = bool;
  static constexpr int kWidth = 1;

  static Mask only(int /*lane*/) { return true; }
};

struct ManyLanes {
  using Real = Vector<double>;
  using Word = Vector<std::uint64_t>;
  using Mask = Real::batch_bool_type;
  static constexpr int kWidth = Real::size;

  static Mask only(int lane) { return Mask::from_mask(std::uint64_t{1} << lane); }
};

using Reals = ManyLanes::Real;
using Words = ManyLanes::Word;
using Masks = ManyLanes::Mask;

// ---- One lane of a value ----

template <class T>
RLFAST_INLINE T lane_of(T value, int /*lane*/) {
  return value;
}
template <class T>
RLFAST_INLINE T lane_of(const xsimd::batch<T>& values, int lane) {
  T value;
  std::memcpy(&value, reinterpret_cast<const char*>(&values) + lane * sizeof(T), sizeof(T));
  return value;
}

template <class T>
RLFAST_INLINE void set_lane(T& target, int /*lane*/, std::type_identity_t<T> value) {
  target = value;
}
template <class T>
RLFAST_INLINE void set_lane(xsimd::batch<T>& target, int lane, std::type_identity_t<T> value) {
  std::memcpy(reinterpret_cast<char*>(&target) + lane * sizeof(T), &value, sizeof(T));
}

// ---- Masks ----

RLFAST_INLINE std::uint64_t bits_of(bool mask) { return mask; }
RLFAST_INLINE std::uint64_t bits_of(Masks mask) { return mask.mask(); }

// Whether to branch around masked work. A vector does not, since the branch is unpredictable.
RLFAST_INLINE bool can_skip(bool where) { return !where; }
RLFAST_INLINE bool can_skip(Masks /*where*/) { return false; }

template <class Visit>
RLFAST_INLINE void for_each_bit(std::uint64_t bits, Visit&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

template <class T>
RLFAST_INLINE T pick(bool mask, T yes, T no) {
  return mask ? yes : no;
}
template <class T>
RLFAST_INLINE xsimd::batch<T> pick(Masks mask, xsimd::batch<T> yes, xsimd::batch<T> no) {
  return xsimd::select(xsimd::batch_bool_cast<T>(mask), yes, no);
}

RLFAST_INLINE bool equal(std::uint64_t a, std::uint64_t b) { return a == b; }
RLFAST_INLINE Masks equal(Words a, Words b) { return xsimd::batch_bool_cast<double>(a == b); }

// For words below 2^63, since only AVX-512 compares unsigned ones.
RLFAST_INLINE Masks less(Words a, Words b) {
  return xsimd::batch_bool_cast<double>(xsimd::bitwise_cast<std::int64_t>(a) <
                                        xsimd::bitwise_cast<std::int64_t>(b));
}

RLFAST_INLINE Words plus_one_where(Masks mask, Words words) {
#ifdef __AVX512F__
  return pick(mask, words + 1, words);
#else
  return words - xsimd::bitwise_cast<std::uint64_t>(xsimd::bitwise_cast(mask));  // true is -1
#endif
}

// ---- Arithmetic ----

RLFAST_INLINE double larger(double a, double b) { return a > b ? a : b; }
RLFAST_INLINE Reals larger(Reals a, Reals b) { return xsimd::max(a, b); }
RLFAST_INLINE double smaller(double a, double b) { return a < b ? a : b; }
RLFAST_INLINE Reals smaller(Reals a, Reals b) { return xsimd::min(a, b); }

RLFAST_INLINE std::uint64_t word_of(double real) { return std::bit_cast<std::uint64_t>(real); }
RLFAST_INLINE Words word_of(Reals reals) { return xsimd::bitwise_cast<std::uint64_t>(reals); }

template <class Word>
RLFAST_INLINE Word low_half(Word word) {
  return word & Word(0xFFFFFFFF);
}

// The full product of two words below 2^32.
RLFAST_INLINE std::uint64_t multiply(std::uint64_t a, std::uint64_t b) { return a * b; }
RLFAST_INLINE Words multiply(Words a, Words b) {
#if defined(__AVX512F__)
  return _mm512_mul_epu32(a, b);
#elif defined(__AVX2__)
  return _mm256_mul_epu32(a, b);
#elif defined(__SSE2__)
  return _mm_mul_epu32(a, b);
#elif defined(__ARM_NEON)
  return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#else
  return a * b;
#endif
}

// Maps 32 random bits onto [0, n).
template <class Word>
RLFAST_INLINE Word scale_to(Word luck, Word n) {
  return multiply(luck, n) >> 32;
}

// Maps 32 random bits onto [0, 1).
RLFAST_INLINE double unit(std::uint64_t luck) {
  return static_cast<double>(static_cast<std::int64_t>(luck)) * 0x1p-32;
}
RLFAST_INLINE Reals unit(Words luck) {
  return xsimd::bitwise_cast<double>((luck << 20) | Words(word_of(1.0))) - 1.0;
}

}  // namespace rlfast::RLFAST_LEVEL
