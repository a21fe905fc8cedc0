// Stones, captures, simple ko and area: all that a rollout needs.
//
// A chain keeps the points that touch it rather than its liberties, so a capture changes no other
// chain's record. With the set of stones in atari, every legal move comes from one dilation.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "envs/go/points.hpp"

namespace rlfast::RLFAST_LEVEL::go {

template <class Set>
class Position {
 public:
  struct Chain {
    Set stones, touching;
  };

  // What a move would leave.
  struct Preview {
    Set stones, liberties, captured;
  };

  explicit Position(int size) {
    for (int row = 0; row < size; ++row) {
      for (int column = 0; column < size; ++column) {
        const Set point = Set::only(row * Set::kStride + column);
        board_ |= point;
        edge_ |= point.when(std::min(row, column) == 0 || std::max(row, column) == size - 1);
      }
    }
  }

  [[nodiscard]] int to_play() const { return to_play_; }
  [[nodiscard]] const Set& board() const { return board_; }
  [[nodiscard]] const Set& own() const { return own_; }
  [[nodiscard]] const Set& enemy() const { return enemy_; }
  [[nodiscard]] const Set& stones(int player) const { return player == to_play_ ? own_ : enemy_; }
  [[nodiscard]] Set empty() const { return board_ - (own_ | enemy_); }
  [[nodiscard]] const Set& in_atari() const { return in_atari_; }
  [[nodiscard]] const Set& just_captured() const { return captured_; }
  [[nodiscard]] const Chain& chain_at(int cell) const { return chains_[labels_[kMargin + cell]]; }
  [[nodiscard]] Set liberties(const Chain& chain) const { return chain.touching & empty(); }

  // Visits each chain that has a stone in `stones`, once.
  template <class Visit>
  void for_each_chain(Set stones, Visit visit) const {
    while (stones) {
      const Chain& chain = chain_at(stones.nth(0));
      stones -= chain.stones;
      visit(chain);
    }
  }

  // The empty points that are neither suicide nor a simple ko.
  [[nodiscard]] Set playable() const {
    const Set gives_liberty = empty() | (own_ - in_atari_) | (enemy_ & in_atari_);
    return (gives_liberty.adjacent() & empty()) - ko_;
  }

  // The mover's eyes: empty points walled in by its stones, with at most one enemy on the
  // diagonals, and none at the edge.
  [[nodiscard]] Set eyes() const {
    const Set walled = empty() - (board_ - own_).adjacent();
    if (!walled) return walled;
    const Set left = enemy_.template forward<1>();
    const Set right = enemy_.template back<1>();
    const Set above = (left | right).template forward<Set::kStride>();
    const Set below = (left | right).template back<Set::kStride>();
    const Set spoilt =
        ((above | below) & edge_) | (above & below) | (left & right).above_or_below();
    return walled - spoilt;
  }

  // What a rollout may play.
  [[nodiscard]] Set candidates() const { return playable() - eyes(); }

  [[nodiscard]] Preview preview(int cell) const { return preview(cell, to_play_); }
  [[nodiscard]] Preview preview(int cell, int player) const {
    const Set stone = Set::only(cell);
    Set near;
    for (const int step : kSteps) near |= chain_at(cell + step).stones;
    const Set joined = (near & stones(player)) | stone;
    const Set captured = (near - joined) & in_atari_;
    return {joined, joined.adjacent() & ((empty() - stone) | captured), captured};
  }

  // Puts the mover's stone on a playable cell.
  [[gnu::always_inline]] void play(int cell) {
    const Set stone = Set::only(cell);
    const Set open = empty() - stone;
    Set near, newly_in_atari;
    for (const int step : kSteps) {
      const Chain& chain = chain_at(cell + step);
      near |= chain.stones;
      newly_in_atari |= chain.stones.when((chain.touching & open).count() == 1);
    }
    const Set joined = (near & own_) | stone;
    const Set captured = near & enemy_ & in_atari_;
    const Set touching = joined.adjacent();
    const bool is_in_atari = (touching & (open | captured)).count() == 1;

    chains_[cell + 1] = {joined, touching};
    relabel(joined, cell + 1);
    own_ |= stone;
    in_atari_ = ((in_atari_ | newly_in_atari) - joined) | joined.when(is_in_atari);
    captured_ = captured;
    ko_ = {};
    if (captured) {
      remove(captured);
      ko_ = captured.when(is_in_atari && (joined | captured).count() == 2);
    }
    change_turn();
  }

  void pass() {
    captured_ = ko_ = {};
    change_turn();
  }

  // The stones of each player, black first, with the empty points that reach no other colour.
  [[nodiscard]] std::array<Set, 2> areas() const {
    const Set black = stones(0).flooded(empty());
    const Set white = stones(1).flooded(empty());
    return {black - white, white - black};
  }

 private:
  // A chain's label is one more than the cell of its newest stone. Label 0 is the chain of no
  // stones, which empty points and the margins carry.
  using Label = std::conditional_t<(Set::kCells < 256), std::uint8_t, std::uint16_t>;
  static constexpr int kMargin = 64 / sizeof(Label);
  static constexpr std::array kSteps{-Set::kStride, -1, 1, Set::kStride};

  void relabel(const Set& stones, int label) {
    Label* labels = labels_.data() + kMargin;
    if constexpr (kLevel == Level::avx512) {
      using Labels = Vector<Label>;
      for (int cell = 0; cell < Set::kCells; cell += Labels::size) {
        const auto mask = Labels::batch_bool_type::from_mask(stones.words[cell / 64] >> cell % 64);
        select(mask, Labels(label), Labels::load_aligned(labels + cell))
            .store_aligned(labels + cell);
      }
    } else {
      stones.for_each([&](int cell) { labels[cell] = label; });
    }
  }

  [[gnu::always_inline]] void remove(const Set& captured) {
    enemy_ -= captured;
    in_atari_ -= captured;
    relabel(captured, 0);
    for_each_chain(captured.adjacent() & in_atari_, [&](const Chain& chain) {
      in_atari_ -= chain.stones.when(liberties(chain).count() > 1);
    });
  }

  void change_turn() {
    std::swap(own_, enemy_);
    to_play_ ^= 1;
  }

  Set board_, edge_, own_, enemy_, in_atari_, ko_, captured_;
  int to_play_ = 0;
  alignas(64) std::array<Label, 2 * kMargin + 64 * Set::kWords> labels_{};
  std::array<Chain, Set::kCells + 1> chains_{};
};

}  // namespace rlfast::RLFAST_LEVEL::go
