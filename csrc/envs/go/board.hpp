// A game of Go as the bindings see it: one interface over every board size and instruction set.
//
// A move is row * size + column, or size² for a pass. Player 0 is black. Arrays over the board
// have size² entries, in the order of the moves.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/level.hpp"
#include "core/random.hpp"

namespace rlfast::go {

inline constexpr int kMinSize = 2;
inline constexpr int kMaxSize = 19;

// The factors of the fast rollout policy. A move's weight is the product of those that it has.
struct Patterns {
  // Nine places (corners, sides, inside) times the contents of the eight points around a move.
  static constexpr int kShapes = 9 * 6561;
  static constexpr int kTactics = 12;
  static constexpr int kSelfAtaris = 3;
  static constexpr float kMaxLogit = 6;  // the size of a factor's logarithm

  std::vector<float> shape;
  std::array<float, kTactics> tactic;
  std::array<float, kSelfAtaris> self_atari;  // at most 1
};

struct Turn {
  int player, move;
};

enum class Verdict { legal, occupied, suicide, repetition };

class Board {
 public:
  virtual ~Board() = default;
  [[nodiscard]] virtual std::unique_ptr<Board> clone() const = 0;

  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual int to_play() const = 0;
  [[nodiscard]] virtual int passes() const = 0;  // in a row, just now; two end the game
  [[nodiscard]] virtual const std::vector<Turn>& turns() const = 0;

  [[nodiscard]] virtual std::vector<int> legal_moves() const = 0;
  // Plays the move if it is legal.
  virtual Verdict try_move(int move) = 0;
  // Gives the turn to `player`, and reopens a game that is over.
  virtual void resume(int player) = 0;

  // 1 for black, -1 for white and 0 for neither.
  virtual void write_stones(std::span<std::int8_t> colours) const = 0;
  virtual void write_areas(std::span<std::int8_t> colours) const = 0;

  // The network's input: bit k of a point's word is feature plane k.
  virtual void write_planes(std::span<std::uint32_t> words) const = 0;
  // The rollout policy's input: a point's shape, or -1 where no rollout plays, and a bit for each
  // of its tactics and then for each kind of self-atari.
  virtual void write_patterns(std::span<std::int32_t> shapes,
                              std::span<std::uint16_t> traits) const = 0;

  // Plays one game to the end, uniformly if `patterns` is null. Adds each point's colour to
  // `ownership` unless that is empty, and returns black's lead in area.
  virtual int roll_out(const Patterns* patterns, Random& random,
                       std::span<std::int64_t> ownership) const = 0;
};

// Setup stones are given as moves. Every chain of them needs a liberty.
template <Level>
std::unique_ptr<Board> make_board(int size, std::span<const int> black, std::span<const int> white,
                                  int to_play);

}  // namespace rlfast::go
