// Sets of points on a Go board, one bit each.
//
// The bit of (row, column), called its cell, is row * kStride + column. Every row ends in a spare
// bit, so a shift sideways never wraps onto the next row.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/simd.hpp"

namespace rlfast::RLFAST_LEVEL::go {

inline constexpr int kNoCell = -1;

template <int MaxSize>
struct Points {
  static constexpr int kMaxSize = MaxSize;
  static constexpr int kStride = MaxSize + 1;
  static constexpr int kCells = MaxSize * kStride;
  static constexpr int kWords = (kCells + 63) / 64;

  std::array<std::uint64_t, kWords> words{};

  template <class Word>
  [[gnu::always_inline]] static Points build(Word word) {
    Points result;
#pragma GCC unroll 8
    for (int i = 0; i < kWords; ++i) result.words[i] = word(i);
    return result;
  }

  // One cell, or no points for kNoCell.
  static Points only(int cell) {
    return build([=](int i) { return static_cast<std::uint64_t>(cell >> 6 == i) << (cell & 63); });
  }

  friend Points operator&(const Points& a, const Points& b) {
    return build([&](int i) { return a.words[i] & b.words[i]; });
  }
  friend Points operator|(const Points& a, const Points& b) {
    return build([&](int i) { return a.words[i] | b.words[i]; });
  }
  friend Points operator-(const Points& a, const Points& b) {
    return build([&](int i) { return a.words[i] & ~b.words[i]; });
  }
  Points& operator|=(const Points& other) { return *this = *this | other; }
  Points& operator-=(const Points& other) { return *this = *this - other; }

  // These points if the condition holds, else none, without a branch.
  [[nodiscard]] Points when(bool condition) const {
    return build([&](int i) { return words[i] & -static_cast<std::uint64_t>(condition); });
  }

  // The cells `Step` further on, and `Step` back. The result may hold cells off the board.
  template <int Step>
  [[nodiscard]] Points forward() const {
    return build([&](int i) { return words[i] << Step | (i ? words[i - 1] >> (64 - Step) : 0); });
  }
  template <int Step>
  [[nodiscard]] Points back() const {
    return build([&](int i) {
      return words[i] >> Step | (i + 1 < kWords ? words[i + 1] << (64 - Step) : 0);
    });
  }
  [[nodiscard]] Points beside() const { return forward<1>() | back<1>(); }
  [[nodiscard]] Points above_or_below() const { return forward<kStride>() | back<kStride>(); }
  [[nodiscard]] Points adjacent() const { return beside() | above_or_below(); }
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

  explicit operator bool() const {
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) any |= word;
    return any != 0;
  }
  [[nodiscard]] bool has(int cell) const { return (words[cell >> 6] >> (cell & 63) & 1) != 0; }
  [[nodiscard]] int count() const {
    int total = 0;
    for (const std::uint64_t word : words) total += std::popcount(word);
    return total;
  }

  // The cell that has `rank` of these points before it.
  [[nodiscard]] int nth(int rank) const {
    std::uint64_t word = words[0];
    int first_cell = 0;
    int skipped = 0;
    int before = 0;
    for (int i = 1; i < kWords; ++i) {
      before += std::popcount(words[i - 1]);
      const std::int64_t is_later = -static_cast<std::int64_t>(rank >= before);
      word ^= (word ^ words[i]) & is_later;
      skipped ^= (skipped ^ before) & is_later;
      first_cell += 64 & is_later;
    }
    return first_cell + nth_set_bit(word, rank - skipped);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int i = 0; i < kWords; ++i) {
      for (std::uint64_t word = words[i]; word != 0; word &= word - 1) {
        visit(64 * i + std::countr_zero(word));
      }
    }
  }
};

// Boards up to 9x9 fit two words; the rest take six.
using SmallPoints = Points<9>;
using LargePoints = Points<19>;

}  // namespace rlfast::RLFAST_LEVEL::go
