// The Board interface over a Game. Its members are compiled in board.simd.cpp alone.
#pragma once

#include <utility>

#include "envs/go/board.hpp"
#include "envs/go/game.hpp"

namespace rlfast::RLFAST_LEVEL::go {

using rlfast::go::Board;
using rlfast::go::Patterns;

template <class Set>
class SizedBoard final : public Board {
 public:
  explicit SizedBoard(Game<Set> game) : game_(std::move(game)) {}

  [[nodiscard]] const Game<Set>& game() const { return game_; }

  [[nodiscard]] std::unique_ptr<Board> clone() const override;
  [[nodiscard]] int size() const override { return game_.size(); }
  [[nodiscard]] int to_play() const override { return game_.position().to_play(); }
  [[nodiscard]] int passes() const override { return game_.passes(); }
  [[nodiscard]] const std::vector<Turn>& turns() const override { return game_.turns(); }
  [[nodiscard]] std::vector<int> legal_moves() const override;
  Verdict try_move(int move) override;
  void resume(int player) override { game_.resume(player); }
  void write_stones(std::span<std::int8_t> colours) const override;
  void write_areas(std::span<std::int8_t> colours) const override;
  void write_planes(std::span<std::uint32_t> words) const override;
  void write_patterns(std::span<std::int32_t> shapes,
                      std::span<std::uint16_t> traits) const override;
  int roll_out(const Patterns* patterns, Random& random,
               std::span<std::int64_t> ownership) const override;

 private:
  template <class Number>
  void add_colours(const Set& black, const Set& white, std::span<Number> sums) const;

  Game<Set> game_;
};

extern template class SizedBoard<SmallPoints>;
extern template class SizedBoard<LargePoints>;

}  // namespace rlfast::RLFAST_LEVEL::go
