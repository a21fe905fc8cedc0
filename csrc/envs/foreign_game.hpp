// A game whose rules are written in another language, behind virtual calls.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "envs/game.hpp"

namespace rlfast {

class ForeignGame {
 public:
  struct Position {
    virtual ~Position() = default;
    [[nodiscard]] virtual std::unique_ptr<Position> copy() const = 0;
    [[nodiscard]] virtual int to_play() const = 0;
    [[nodiscard]] virtual bool is_over() const = 0;
    [[nodiscard]] virtual std::uint64_t key() const = 0;
    virtual void legal_moves(std::vector<Move>& moves) const = 0;
    virtual double play(Move move, Random& random) = 0;
    // The result of a uniform rollout, if the game has a faster way than a call for each move.
    virtual std::optional<double> rollout() = 0;
  };

  ForeignGame(const Rules& rules, std::unique_ptr<Position> position)
      : rules_(rules), position_(std::move(position)) {}
  ForeignGame(const ForeignGame& other) : ForeignGame(other.rules_, other.position_->copy()) {}
  ForeignGame(ForeignGame&&) = default;
  ForeignGame& operator=(const ForeignGame& other) { return *this = ForeignGame(other); }
  ForeignGame& operator=(ForeignGame&&) = default;

  [[nodiscard]] const Position& position() const { return *position_; }
  [[nodiscard]] Rules rules() const { return rules_; }
  [[nodiscard]] int to_play() const { return position_->to_play(); }
  [[nodiscard]] bool is_over() const { return position_->is_over(); }
  [[nodiscard]] std::uint64_t key() const { return position_->key(); }
  void legal_moves(std::vector<Move>& moves) const { position_->legal_moves(moves); }
  double play(Move move, Random& random) { return position_->play(move, random); }

  double rollout(Random& random) {
    if (const auto result = position_->rollout()) return *result;
    std::vector<Move> moves;
    moves.reserve(64);
    return uniform_rollout(*this, random, moves);
  }

 private:
  Rules rules_;
  std::unique_ptr<Position> position_;
};

}  // namespace rlfast
