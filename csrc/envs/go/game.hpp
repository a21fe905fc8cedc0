// The full rules: a position with its history, positional superko and the two passes that end it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "core/require.hpp"
#include "envs/go/board.hpp"
#include "envs/go/position.hpp"

namespace rlfast::RLFAST_LEVEL::go {

using rlfast::go::Turn;
using rlfast::go::Verdict;

template <class Set>
class Game {
 public:
  Game(int size, std::span<const int> black, std::span<const int> white, int to_play)
      : position_(size), size_(size) {
    for (const int player : {0, 1}) {
      for (const int move : player == 0 ? black : white) set_up(player, move);
    }
    history_ = {hash_};
    resume(to_play);
  }

  [[nodiscard]] const Position<Set>& position() const { return position_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int pass_move() const { return size_ * size_; }
  [[nodiscard]] int passes() const { return passes_; }
  [[nodiscard]] bool is_over() const { return passes_ >= 2; }
  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }

  // The cell of the move `age` moves before the latest, or kNoCell for a pass or no move.
  [[nodiscard]] int recent(std::size_t age) const {
    const int move = age < turns_.size() ? turns_[turns_.size() - 1 - age].move : pass_move();
    return move == pass_move() ? kNoCell : cell_of(move);
  }

  [[nodiscard]] int cell_of(int move) const { return move + move / size_ * (Set::kStride - size_); }
  [[nodiscard]] int move_of(int cell) const {
    return cell - cell / Set::kStride * (Set::kStride - size_);
  }

  [[nodiscard]] Set legal() const {
    Set points = position_.playable();
    // A position can only come back through a point that the mover has held before.
    (points & ever_held_[position_.to_play()]).for_each([&](int cell) {
      if (repeats(cell)) points -= Set::only(cell);
    });
    return points;
  }

  void legal_moves(std::vector<int>& moves) const {
    if (is_over()) return;
    legal().for_each([&](int cell) { moves.push_back(move_of(cell)); });
    moves.push_back(pass_move());
  }

  [[nodiscard]] Verdict judge(int move) const {
    if (move == pass_move()) return Verdict::legal;
    const int cell = cell_of(move);
    if (!position_.empty().has(cell)) return Verdict::occupied;
    if (!position_.preview(cell).liberties) return Verdict::suicide;
    return repeats(cell) ? Verdict::repetition : Verdict::legal;
  }

  // Plays a legal move.
  void play(int move) {
    turns_.push_back({position_.to_play(), move});
    if (move == pass_move()) {
      ++passes_;
      position_.pass();
    } else {
      passes_ = 0;
      place(cell_of(move));
      history_.push_back(hash_);
    }
  }

  void resume(int player) {
    const bool is_out_of_turn = player != position_.to_play();
    if (is_out_of_turn) position_.pass();
    if (is_out_of_turn || is_over()) passes_ = 0;
  }

 private:
  void set_up(int player, int move) {
    require(move >= 0 && move < pass_move(), "a setup stone is off the board");
    resume(player);
    const int cell = cell_of(move);
    require(position_.empty().has(cell), "two setup stones are on one point");
    const auto preview = position_.preview(cell);
    require(preview.liberties && !preview.captured, "a chain of setup stones has no liberty");
    place(cell);
  }

  void place(int cell) {
    const int player = position_.to_play();
    position_.play(cell);
    hash_ = hash_after(player, cell, position_.just_captured());
    ever_held_[player] |= Set::only(cell);
  }

  [[nodiscard]] std::uint64_t hash_after(int player, int cell, const Set& captured) const {
    std::uint64_t hash = hash_ ^ mix(2 * cell + player);
    captured.for_each([&](int taken) { hash ^= mix(2 * taken + (player ^ 1)); });
    return hash;
  }

  [[nodiscard]] bool repeats(int cell) const {
    const auto hash = hash_after(position_.to_play(), cell, position_.preview(cell).captured);
    return std::ranges::count(history_, hash) != 0;
  }

  Position<Set> position_;
  int size_;
  int passes_ = 0;
  std::vector<Turn> turns_;
  std::array<Set, 2> ever_held_;
  std::uint64_t hash_ = 0;
  std::vector<std::uint64_t> history_;
};

}  // namespace rlfast::RLFAST_LEVEL::go
