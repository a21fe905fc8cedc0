// Which chain each stone belongs to.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "envs/go/points.hpp"

namespace rlfast::RLFAST_LEVEL::go {

template <class Set>
struct Chain {
  Set stones, touching;
};

// Each cell has the label of its chain, which is one more than the cell of one of its stones.
// Label 0 is the chain of no stones, which empty points and the margins carry.
template <class Set>
class Chains {
 public:
  [[nodiscard]] const Chain<Set>& at(int cell) const { return chains_[labels_[kMargin + cell]]; }

  // Files the chain that a player's new stone makes with those of its neighbours.
  [[gnu::always_inline]] void join(int cell, int player, const Chain<Set>& chain) {
    int label = cell + 1;
    if constexpr (kRelabelsByVector) {
      relabel(chain.stones, label);
    } else {
      // The largest part keeps its label, so that few stones need a new one.
      int largest = 0;
      for (const int step : Set::kSteps) {
        const int near = labels_[kMargin + cell + step];
        largest = std::max(largest, sizes_[player][near] << 16 | near);
      }
      const int kept = largest >> 16 ? largest & 0xFFFF : 0;
      if (kept != 0) label = kept;
      labels_[kMargin + cell] = label;
      const Set others = chain.stones - chains_[kept].stones - Set::only(cell);
      if (others) relabel(others, label);
      sizes_[player][label] = chain.stones.count();
      sizes_[player ^ 1][label] = 0;
    }
    chains_[label] = chain;
  }

  void remove(const Set& stones) { relabel(stones, 0); }

 private:
  static constexpr bool kIsSmall = Set::kPairs == 1;
  // Where a few vectors hold all the labels, they cost less than a loop whose end is mispredicted.
  static constexpr bool kRelabelsByVector = kIsSmall || kLevel == Level::avx512;
  using Label = std::conditional_t<kIsSmall, std::uint8_t, std::uint16_t>;
  static constexpr int kMargin = 64 / sizeof(Label);
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;

  [[gnu::always_inline]] void relabel(const Set& stones, int label) {
    if constexpr (kLevel == Level::avx512) {
      using Labels = Vector<Label>;
      Label* labels = labels_.data() + kMargin;
      for (int cell = 0; cell < Set::kCells; cell += Labels::size) {
        const auto mask = Labels::batch_bool_type::from_mask(stones.word(cell / 64) >> cell % 64);
        select(mask, Labels(label), Labels::load_aligned(labels + cell))
            .store_aligned(labels + cell);
      }
    } else if constexpr (kIsSmall) {
      [&]<int... Group>(std::integer_sequence<int, Group...>) {
        (relabel_sixteen<Group>(std::bit_cast<Bytes>(stones.pairs[0]), label), ...);
      }(std::make_integer_sequence<int, (Set::kCells + 15) / 16>());
    } else {
      stones.for_each([&](int cell) { labels_[kMargin + cell] = label; });
    }
  }

  template <int Group, int A = 2 * Group, int B = A + 1>
  [[gnu::always_inline]] void relabel_sixteen(Bytes stones, std::uint8_t label) {
    constexpr Bytes kBits{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const Bytes spread =
        __builtin_shufflevector(stones, stones, A, A, A, A, A, A, A, A, B, B, B, B, B, B, B, B);
    Label* const place = &labels_[kMargin + 16 * Group];
    Bytes labels;
    std::memcpy(&labels, place, sizeof(labels));
    labels = (spread & kBits) == 0 ? labels : Bytes{} + label;
    std::memcpy(place, &labels, sizeof(labels));
  }

  alignas(64) std::array<Label, 2 * kMargin + 64 * Set::kWords> labels_{};
  std::array<Chain<Set>, Set::kCells + 1> chains_{};
  // By player and label: the stones in that player's chain.
  std::array<std::array<std::uint16_t, kRelabelsByVector ? 0 : Set::kCells + 1>, 2> sizes_{};
};

}  // namespace rlfast::RLFAST_LEVEL::go
