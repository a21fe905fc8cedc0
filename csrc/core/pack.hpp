// Several vectors that act as one wider vector.
//
// Each operation is issued for all the parts in turn. Their chains of dependent instructions thus
// interleave, where a single vector would leave the processor waiting on its latencies.
#pragma once

#include <utility>

#include "core/simd.hpp"

#define RLFAST_INLINE [[gnu::always_inline]] inline

namespace rlfast::RLFAST_LEVEL {

inline constexpr int kParts = 2;  // more would spill the registers

template <class Part>
struct Pack {
  Pack() = default;

  // The same number, or truth value, in every lane.
  RLFAST_INLINE Pack(Part::value_type value) {
    for (Part& each : part) each = Part(value);
  }

  // Part by part, or GCC copies 16 bytes at a time, and the next vector load stalls on them.
  RLFAST_INLINE Pack(const Pack& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  RLFAST_INLINE Pack& operator=(const Pack& other) {
#pragma GCC unroll 4
    for (int i = 0; i < kParts; ++i) part[i].data = other.part[i].data;
    return *this;
  }

  Part part[kParts];
};

// A pack of operation(parts...).
template <class Operation, class... Parts>
[[gnu::always_inline, gnu::flatten]] inline auto each_part(Operation operation,
                                                           const Pack<Parts>&... packs) {
  Pack<decltype(operation(packs.part[0]...))> result;
#pragma GCC unroll 4
  for (int i = 0; i < kParts; ++i) result.part[i] = operation(packs.part[i]...);
  return result;
}

#define RLFAST_PACK_OPERATOR(op)                                                                   \
  template <class Part>                                                                            \
  RLFAST_INLINE auto operator op(const Pack<Part>& a, const std::type_identity_t<Pack<Part>>& b) { \
    return each_part([](Part x, Part y) { return x op y; }, a, b);                                 \
  }
RLFAST_PACK_OPERATOR(+)
RLFAST_PACK_OPERATOR(-)
RLFAST_PACK_OPERATOR(*)
RLFAST_PACK_OPERATOR(/)
RLFAST_PACK_OPERATOR(&)
RLFAST_PACK_OPERATOR(|)
RLFAST_PACK_OPERATOR(^)
RLFAST_PACK_OPERATOR(&&)
RLFAST_PACK_OPERATOR(<)
RLFAST_PACK_OPERATOR(>=)
#undef RLFAST_PACK_OPERATOR

template <class Part>
RLFAST_INLINE Pack<Part> operator<<(const Pack<Part>& words, int bits) {
  return each_part([bits](Part x) { return x << bits; }, words);
}
template <class Part>
RLFAST_INLINE Pack<Part> operator>>(const Pack<Part>& words, int bits) {
  return each_part([bits](Part x) { return x >> bits; }, words);
}
template <class Part>
RLFAST_INLINE Pack<Part> operator!(const Pack<Part>& masks) {
  return each_part([](Part x) { return !x; }, masks);
}

}  // namespace rlfast::RLFAST_LEVEL
