// One vocabulary for a scalar and for a vector of independent runs, so that code is written once.
//
// Code templated on OneLane or ManyLanes uses their types, the arithmetic operators, and the
// functions here. Both give the same bits in every lane.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "core/pack.hpp"

namespace rlfast::RLFAST_LEVEL {

using RealPart = Vector<double>;
using WordPart = Vector<std::uint64_t>;
using MaskPart = RealPart::batch_bool_type;
inline constexpr int kPartWidth = RealPart::size;

using Reals = Pack<RealPart>;
using Words = Pack<WordPart>;
using Masks = Pack<MaskPart>;

struct OneLane {
  using Real = double;
  using Word = std::uint64_t;
  using Mask = bool;
  static constexpr int kWidth = 1;
};

struct ManyLanes {
  using Real = Reals;
  using Word = Words;
  using Mask = Masks;
  static constexpr int kWidth = kParts * kPartWidth;
};

// ---- One lane of a value ----

template <class T>
RLFAST_INLINE T lane_of(T value, int /*lane*/) {
  return value;
}
template <class Part>
RLFAST_INLINE auto lane_of(const Pack<Part>& values, int lane) {
  typename Part::value_type value;
  std::memcpy(&value, reinterpret_cast<const char*>(&values) + lane * sizeof value, sizeof value);
  return value;
}

template <class T>
RLFAST_INLINE void set_lane(T& target, int /*lane*/, std::type_identity_t<T> value) {
  target = value;
}
template <class Part>
RLFAST_INLINE void set_lane(Pack<Part>& target, int lane, typename Part::value_type value) {
  std::memcpy(reinterpret_cast<char*>(&target) + lane * sizeof value, &value, sizeof value);
}

// ---- Masks ----

RLFAST_INLINE std::uint64_t bits_of(bool mask) { return mask; }
RLFAST_INLINE std::uint64_t bits_of(const Masks& mask) {
  std::uint64_t bits = 0;
  for (int i = 0; i < kParts; ++i) bits |= mask.part[i].mask() << (i * kPartWidth);
  return bits;
}

template <class Mask>
RLFAST_INLINE bool is_nowhere(const Mask& mask) {
  return bits_of(mask) == 0;
}

template <class Visit>
RLFAST_INLINE void for_each_bit(std::uint64_t bits, Visit&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

template <class T>
RLFAST_INLINE T pick(bool mask, T yes, T no) {
  return mask ? yes : no;
}
template <class Part>
RLFAST_INLINE Pack<Part> pick(const Masks& mask, const Pack<Part>& yes, const Pack<Part>& no) {
  return each_part(
      [](MaskPart m, Part a, Part b) {
        return xsimd::select(xsimd::batch_bool_cast<typename Part::value_type>(m), a, b);
      },
      mask, yes, no);
}

RLFAST_INLINE bool equal(std::uint64_t a, std::uint64_t b) { return a == b; }
RLFAST_INLINE Masks equal(const Words& a, const Words& b) {
  return each_part([](WordPart x, WordPart y) { return xsimd::batch_bool_cast<double>(x == y); }, a,
                   b);
}

// Compares the words as signed numbers.
RLFAST_INLINE Masks less(const Words& a, const Words& b) {
  return each_part(
      [](WordPart x, WordPart y) {
        return xsimd::batch_bool_cast<double>(xsimd::bitwise_cast<std::int64_t>(x) <
                                              xsimd::bitwise_cast<std::int64_t>(y));
      },
      a, b);
}

RLFAST_INLINE Words minus_one_where(const Masks& mask, const Words& words) {
#ifdef __AVX512F__
  return pick(mask, words - 1, words);
#else
  const auto as_word = [](MaskPart m) {  // true is -1
    return WordPart(xsimd::batch_bool_cast<std::uint64_t>(m).data);
  };
  return words + each_part(as_word, mask);
#endif
}

// ---- Arithmetic ----

RLFAST_INLINE double larger(double a, double b) { return a > b ? a : b; }
RLFAST_INLINE Reals larger(const Reals& a, const Reals& b) {
  return each_part([](RealPart x, RealPart y) { return xsimd::max(x, y); }, a, b);
}
RLFAST_INLINE double smaller(double a, double b) { return a < b ? a : b; }
RLFAST_INLINE Reals smaller(const Reals& a, const Reals& b) {
  return each_part([](RealPart x, RealPart y) { return xsimd::min(x, y); }, a, b);
}

RLFAST_INLINE std::uint64_t word_of(double real) { return std::bit_cast<std::uint64_t>(real); }
RLFAST_INLINE Words word_of(const Reals& reals) {
  return each_part([](RealPart x) { return xsimd::bitwise_cast<std::uint64_t>(x); }, reals);
}

template <class Word>
RLFAST_INLINE Word low_half(const Word& word) {
  return word & Word(0xFFFFFFFF);
}

// The full product of two words below 2^32.
RLFAST_INLINE std::uint64_t multiply(std::uint64_t a, std::uint64_t b) { return a * b; }
RLFAST_INLINE Words multiply(const Words& a, const Words& b) {
  const auto widening = [](WordPart x, WordPart y) -> WordPart {
#if defined(__AVX512F__)
    return _mm512_mul_epu32(x, y);
#elif defined(__AVX2__)
    return _mm256_mul_epu32(x, y);
#elif defined(__SSE2__)
    return _mm_mul_epu32(x, y);
#elif defined(__ARM_NEON)
    return vmull_u32(vmovn_u64(x), vmovn_u64(y));
#else
    return x * y;
#endif
  };
  return each_part(widening, a, b);
}

// Maps 32 random bits onto [0, n).
template <class Word>
RLFAST_INLINE Word scale_to(const Word& luck, const Word& n) {
  return multiply(luck, n) >> 32;
}

// Maps 32 random bits onto [0, 1).
RLFAST_INLINE double unit(std::uint64_t luck) {
  return static_cast<double>(static_cast<std::int64_t>(luck)) * 0x1p-32;
}
RLFAST_INLINE Reals unit(const Words& luck) {
  const auto as_real = [](WordPart x) { return xsimd::bitwise_cast<double>(x); };
  return each_part(as_real, (luck << 20) | word_of(1.0)) - 1.0;
}

}  // namespace rlfast::RLFAST_LEVEL
