// Connect Four on bitboards. A move is a column.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/require.hpp"
#include "envs/game.hpp"

namespace rlfast {

class ConnectFour {
 public:
  static constexpr int kRows = 6;
  static constexpr int kColumns = 7;

  ConnectFour() = default;
  ConnectFour(std::uint64_t occupied, std::uint64_t last_mover)
      : occupied_(occupied),
        last_mover_(last_mover),
        n_played_(std::popcount(occupied)),
        is_won_(has_four()) {
    require((occupied & ~kCells) == 0 && (occupied & (occupied + kBottomRow)) == 0,
            "the discs are not stacked in the columns");
    list_open_columns();
  }
  [[nodiscard]] std::array<std::uint64_t, 2> bits() const { return {occupied_, last_mover_}; }

  [[nodiscard]] static Rules rules() { return {.n_moves = kColumns, .win = 1}; }
  [[nodiscard]] int to_play() const { return n_played_ & 1; }
  [[nodiscard]] bool is_won() const { return is_won_; }
  [[nodiscard]] bool is_over() const { return is_won_ || n_open_ == 0; }

  // The player whose disc is in a cell, or -1. Row 0 is the top.
  [[nodiscard]] int owner(int row, int column) const {
    const Bits cell = bottom(column) << (kRows - 1 - row);
    return (occupied_ & cell) == 0 ? -1 : to_play() ^ static_cast<int>((last_mover_ & cell) != 0);
  }

  void legal_moves(std::vector<Move>& moves) const {
    for (int rank = 0; rank < n_open_; ++rank) moves.push_back(open_column(rank));
  }

  double play(Move column, Random& /*random*/) {
    const Bits mover = last_mover_ ^ occupied_;
    const Bits before = occupied_;
    occupied_ |= occupied_ + bottom(column);  // the carry stops in the lowest empty cell
    last_mover_ = mover | (occupied_ ^ before);
    ++n_played_;
    if (!has_room(column)) list_open_columns();
    is_won_ = has_four();
    return is_won_ ? -sign_of(to_play()) : 0;
  }

  double play_any(Random& random) { return play(open_column(random.below(n_open_)), random); }

 private:
  // A column is a byte, from the bottom up. Its spare bits stop lines from wrapping round.
  using Bits = std::uint64_t;
  static constexpr int kStride = 8;
  static constexpr Bits kBottomRow = 0x01'01'01'01'01'01'01;
  static constexpr Bits kCells = kBottomRow * ((1 << kRows) - 1);

  static Bits bottom(int column) { return Bits{1} << kStride * column; }

  [[nodiscard]] bool has_room(int column) const {
    return (occupied_ & bottom(column) << (kRows - 1)) == 0;
  }

  [[nodiscard]] Move open_column(std::uint64_t rank) const {
    return static_cast<Move>(open_ >> 4 * rank & 15);
  }

  void list_open_columns() {
    open_ = n_open_ = 0;
    for (int column = 0; column < kColumns; ++column) {
      open_ |= (has_room(column) ? column : 0) << 4 * n_open_;
      n_open_ += static_cast<int>(has_room(column));
    }
  }

  // Where the last mover's lines of four begin, in one direction.
  [[nodiscard]] Bits fours(int direction) const {
    const Bits pairs = last_mover_ & last_mover_ >> direction;
    return pairs & pairs >> 2 * direction;
  }

  [[nodiscard]] bool has_four() const {
    return (fours(1) | fours(kStride - 1) | fours(kStride) | fours(kStride + 1)) != 0;
  }

  Bits occupied_ = 0;
  Bits last_mover_ = 0;  // the discs of the player who moved last
  int n_played_ = 0;
  int open_ = 0x6543210;  // the columns with room, ascending, four bits each
  int n_open_ = kColumns;
  bool is_won_ = false;
};

}  // namespace rlfast
