// Stones, captures, simple ko and area: all that a rollout needs.
//
// A chain keeps the points that touch it rather than its liberties, so a capture changes no other
// chain's record. With the set of stones in atari, every legal move comes from one dilation.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "envs/go/chains.hpp"

namespace rlfast::RLFAST_LEVEL::go {

template <class Set>
class Position {
 public:
  using Chain = go::Chain<Set>;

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
  [[nodiscard]] const Chain& chain_at(int cell) const { return chains_.at(cell); }
  [[nodiscard]] Set liberties(const Chain& chain) const { return chain.touching & empty(); }

  // Visits each chain that has a stone in `stones`, once.
  template <class Visit>
  void for_each_chain(Set stones, Visit visit) const {
    while (stones) {
      const Chain& chain = chain_at(stones.first());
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
    for (const int step : Set::kSteps) near |= chain_at(cell + step).stones;
    const Set joined = (near & stones(player)) | stone;
    const Set captured = (near - joined) & in_atari_;
    return {joined, joined.adjacent() & ((empty() - stone) | captured), captured};
  }

  // Puts the mover's stone on a playable cell.
  [[gnu::always_inline]] void play(int cell) {
    const Set stone = Set::only(cell);
    const Set open = empty() - stone;
    Set near, newly_in_atari;
    for (const int step : Set::kSteps) {
      const Chain& chain = chain_at(cell + step);
      near |= chain.stones;
      newly_in_atari |= chain.stones.unless_several(chain.touching & open);
    }
    const Set joined = (near & own_) | stone;
    const Set captured = near & enemy_ & in_atari_;
    const Set touching = joined.adjacent();
    const Set joined_in_atari = joined.unless_several(touching & (open | captured));

    chains_.join(cell, to_play_, {joined, touching});
    own_ |= stone;
    in_atari_ = (in_atari_ | newly_in_atari) - joined;
    captured_ = captured;
    ko_ = {};
    if (captured) {
      remove(captured);
      // A lone stone has taken a lone stone, and is in atari.
      ko_ = captured.unless_several(captured | (joined - (stone & joined_in_atari)));
    }
    in_atari_ |= joined_in_atari;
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
  [[gnu::always_inline]] void remove(const Set& captured) {
    enemy_ -= captured;
    in_atari_ -= captured;
    chains_.remove(captured);
    for_each_chain(captured.adjacent() & in_atari_,
                   [&](const Chain& relieved) { in_atari_ -= relieved.stones; });
  }

  void change_turn() {
    std::swap(own_, enemy_);
    to_play_ ^= 1;
  }

  Set board_, edge_, own_, enemy_, in_atari_, ko_, captured_;
  int to_play_ = 0;
  Chains<Set> chains_;
};

}  // namespace rlfast::RLFAST_LEVEL::go
