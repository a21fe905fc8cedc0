// Tic-tac-toe. A move is a cell in row-major order.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "envs/game.hpp"

namespace rlfast {

class TicTacToe {
 public:
  static constexpr int kRows = 3;
  static constexpr int kColumns = 3;

  TicTacToe() = default;
  TicTacToe(std::uint64_t occupied, std::uint64_t last_mover)
      : occupied_(occupied & kAll),
        last_mover_(last_mover & occupied_),
        n_played_(std::popcount(occupied_)) {}
  [[nodiscard]] std::array<std::uint64_t, 2> bits() const { return {occupied_, last_mover_}; }

  [[nodiscard]] static Rules rules() { return {.n_moves = kCells, .win = 1}; }
  [[nodiscard]] int to_play() const { return n_played_ & 1; }
  [[nodiscard]] bool is_won() const { return kHasLine[last_mover_]; }
  [[nodiscard]] bool is_over() const { return is_won() || n_played_ == kCells; }

  // The player whose mark is in a cell, or -1.
  [[nodiscard]] int owner(int row, int column) const {
    const unsigned cell = 1U << (row * kColumns + column);
    return (occupied_ & cell) == 0 ? -1 : to_play() ^ static_cast<int>((last_mover_ & cell) != 0);
  }

  void legal_moves(std::vector<Move>& moves) const {
    for (unsigned empty = occupied_ ^ kAll; empty != 0; empty &= empty - 1) {
      moves.push_back(std::countr_zero(empty));
    }
  }

  double play(Move move, Random& /*random*/) {
    last_mover_ = (last_mover_ ^ occupied_) | 1U << move;
    occupied_ |= 1U << move;
    ++n_played_;
    return is_won() ? -sign_of(to_play()) : 0;
  }

  double play_any(Random& random) {
    const std::uint64_t rank = random.below(kCells - n_played_);
    return play(static_cast<Move>(kEmptyCells[occupied_] >> 4 * rank & 15), random);
  }

 private:
  static constexpr int kCells = kRows * kColumns;
  static constexpr unsigned kAll = (1U << kCells) - 1;

  static constexpr auto kHasLine = [] {
    std::array<bool, kAll + 1> has_line{};
    for (unsigned marks = 0; marks <= kAll; ++marks) {
      for (const unsigned line : {0007, 0070, 0700, 0111, 0222, 0444, 0421, 0124}) {
        has_line[marks] = has_line[marks] || (marks & line) == line;
      }
    }
    return has_line;
  }();

  // For each set of occupied cells, the others in ascending order, four bits each.
  static constexpr auto kEmptyCells = [] {
    std::array<std::uint64_t, kAll + 1> empty{};
    for (unsigned occupied = 0; occupied <= kAll; ++occupied) {
      for (int cell = kCells - 1; cell >= 0; --cell) {
        if ((occupied >> cell & 1) == 0) empty[occupied] = empty[occupied] << 4 | cell;
      }
    }
    return empty;
  }();

  unsigned occupied_ = 0;
  unsigned last_mover_ = 0;  // the marks of the player who moved last
  int n_played_ = 0;
};

}  // namespace rlfast
