// Sets of points on a Go board, one bit each.
//
// The bit of (row, column), called its cell, is row * kStride + column. Every row ends in a spare
// bit, so a shift sideways never wraps onto the next row.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL::go {

inline constexpr int kNoCell = -1;

// Two words in a vector register, which every level has. Sets would crowd the other registers.
using Pair [[gnu::vector_size(16)]] = std::uint64_t;

inline Pair swapped(Pair pair) { return __builtin_shufflevector(pair, pair, 1, 0); }

template <int MaxSize>
struct Points {
  static constexpr int kMaxSize = MaxSize;
  static constexpr int kStride = MaxSize + 1;
  static constexpr int kCells = MaxSize * kStride;
  static constexpr int kWords = (kCells + 63) / 64;
  static constexpr int kPairs = kWords / 2;
  static constexpr std::array kSteps{-kStride, -1, 1, kStride};  // to the adjacent cells
  static_assert(kWords % 2 == 0);

  std::array<Pair, kPairs> pairs{};

  template <class MakePair>
  [[gnu::always_inline]] static Points build(MakePair make_pair) {
    Points result;
#pragma GCC unroll 4
    for (int i = 0; i < kPairs; ++i) result.pairs[i] = make_pair(i);
    return result;
  }

  // One cell, or no points for kNoCell.
  static Points only(int cell) {
    // A window on one row of this table has the row's bit in any one word, or in none.
    static constexpr auto kBits = [] {
      std::array<std::array<std::uint64_t, std::size_t{2} * kWords>, 64> bits{};
      for (int bit = 0; bit < 64; ++bit) bits[bit][kWords - 1] = std::uint64_t{1} << bit;
      return bits;
    }();
    const std::uint64_t* window = &kBits[cell & 63][kWords - 1 - (cell >> 6)];
    return build([=](int i) {
      Pair pair;
      std::memcpy(&pair, window + std::ptrdiff_t{2} * i, sizeof(pair));
      return pair;
    });
  }

  [[nodiscard]] std::uint64_t word(int i) const { return pairs[i / 2][i % 2]; }

  friend Points operator&(const Points& a, const Points& b) {
    return build([&](int i) { return a.pairs[i] & b.pairs[i]; });
  }
  friend Points operator|(const Points& a, const Points& b) {
    return build([&](int i) { return a.pairs[i] | b.pairs[i]; });
  }
  friend Points operator-(const Points& a, const Points& b) {
    return build([&](int i) { return a.pairs[i] & ~b.pairs[i]; });
  }
  Points& operator|=(const Points& other) { return *this = *this | other; }
  Points& operator-=(const Points& other) { return *this = *this - other; }

  // These points if the condition holds, else none, without a branch.
  [[nodiscard]] Points when(bool condition) const {
    return build([&](int i) { return pairs[i] & -static_cast<std::uint64_t>(condition); });
  }

  // These points if `others` has one point at most, else none. It is quicker than counting.
  [[nodiscard]] Points unless_several(const Points& others) const {
    Pair any{}, twice{};
    const auto add = [&](Pair pair) {
      twice |= any & pair;
      any |= pair;
    };
    for (const Pair pair : others.pairs) add(pair);
    if (kPairs > 1) twice |= swapped(twice);
    add(swapped(any));
    const auto is_kept = std::bit_cast<Pair>((twice | (any & (any - 1))) == 0);
    return build([&](int i) { return pairs[i] & is_kept; });
  }

  // The cells `Step` further on, and `Step` back. The result may hold cells off the board.
  template <int Step>
  [[nodiscard]] Points forward() const {
    return build([&](int i) {
      const Pair before = __builtin_shufflevector(i ? pairs[i - 1] : Pair{}, pairs[i], 1, 2);
      return pairs[i] << Step | before >> (64 - Step);
    });
  }
  template <int Step>
  [[nodiscard]] Points back() const {
    return build([&](int i) {
      const Pair after =
          __builtin_shufflevector(pairs[i], i + 1 < kPairs ? pairs[i + 1] : Pair{}, 1, 2);
      return pairs[i] >> Step | after << (64 - Step);
    });
  }
  [[nodiscard]] Points beside() const { return forward<1>() | back<1>(); }
  [[nodiscard]] Points above_or_below() const { return forward<kStride>() | back<kStride>(); }
  [[nodiscard]] Points adjacent() const {
    if constexpr (kPairs > 1) return beside() | above_or_below();
    // A rollout waits on this three times a move, so one shuffle carries the bits both ways.
    return build([&](int i) {
      const Pair p = pairs[i];
      const Pair carried = __builtin_shufflevector(p << 63 | p << (64 - kStride),
                                                   p >> 63 | p >> (64 - kStride), 1, 2);
      return (p << 1 | p >> 1) | (p << kStride | p >> kStride) | carried;
    });
  }
  [[nodiscard]] Points diagonal() const { return beside().above_or_below(); }

  // These points, and all of `through` that connect to them.
  [[nodiscard]] Points flooded(const Points& through) const {
    Points reached = *this;
    while (true) {
      const Points fresh = (reached.adjacent() & through) - reached;
      if (!fresh) return reached;
      reached |= fresh;
    }
  }

  // The first cell of each aligned run of `Length` cells that holds one of these points.
  template <int Length>
  [[nodiscard]] Points runs() const {
    constexpr std::uint64_t kFirsts = ~std::uint64_t{0} / ((1U << Length) - 1);
    return build([&](int i) {
      Pair pair = pairs[i];
      for (int step = 1; step < Length; step *= 2) pair |= pair >> step;
      return pair & kFirsts;
    });
  }

  explicit operator bool() const {
    Pair any{};
    for (const Pair pair : pairs) any |= pair;
    return (any[0] | any[1]) != 0;
  }
  [[nodiscard]] bool has(int cell) const { return (word(cell >> 6) >> (cell & 63) & 1) != 0; }
  [[nodiscard]] int count() const {
    int total = 0;
    for (const Pair pair : pairs) total += std::popcount(pair[0]) + std::popcount(pair[1]);
    return total;
  }

  [[nodiscard]] int first() const {
    int cell = 0;
    for (int i = kWords - 1; i >= 0; --i)
      cell = word(i) ? 64 * i + std::countr_zero(word(i)) : cell;
    return cell;
  }

  // The cell that has `rank` of these points before it.
  [[nodiscard]] int nth(int rank) const {
    std::uint64_t bits = word(0);
    int first_cell = 0;
    int skipped = 0;
    int before = 0;
    for (int i = 1; i < kWords; ++i) {
      before += std::popcount(word(i - 1));
      const std::int64_t is_later = -static_cast<std::int64_t>(rank >= before);
      bits ^= (bits ^ word(i)) & is_later;
      skipped ^= (skipped ^ before) & is_later;
      first_cell += 64 & is_later;
    }
    return first_cell + nth_set_bit(bits, rank - skipped);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int i = 0; i < kWords; ++i) {
      for (std::uint64_t bits = word(i); bits != 0; bits &= bits - 1) {
        visit(64 * i + std::countr_zero(bits));
      }
    }
  }
};

// Boards up to 9x9 fit two words; the rest take six.
using SmallPoints = Points<9>;
using LargePoints = Points<19>;

}  // namespace rlfast::RLFAST_LEVEL::go
