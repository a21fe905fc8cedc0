// What the tree search asks of a game.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/random.hpp"

namespace rlfast {

using Move = std::int32_t;

// What holds for a whole game.
struct Rules {
  Move n_moves = 0;  // moves run from 0 to n_moves - 1
  // The reward for a win, in a game that pays only at its end and never more than this to either
  // player. Without it the search learns the scale of the rewards as it goes.
  double win = std::numeric_limits<double>::infinity();
  double discount = 1;
  // Whether a move can have several outcomes. Positions are then told apart by `key()`, and
  // nothing is proven.
  bool has_chance = false;
  // With chance: whether this is a decision process, in which many paths meet in one position.
  bool is_markov = false;
  // With chance: whether positions may never recur. All must then have the same legal moves.
  bool is_continuous = false;
};

// A position of a game that ends, for one player or for two whose rewards cancel. Turns need not
// alternate. Rewards are player 0's. A game may also have:
//
//   double play_any(Random&)                Plays a uniformly random move, faster than by a list.
//   double rollout(Random&)                 Plays to the end, and returns the discounted rewards.
//                                           The position is not used again. The default is uniform.
//   void priors(span<const Move>, span<float>) const
//                                           A weight per legal move, for PUCT with no evaluator.
//   std::uint64_t key() const               Equal where positions have the same future. One game
//                                           never meets a key twice. Needed with `has_chance`.
template <class G>
concept Game = std::copyable<G> && requires(G game, const G fixed, Move move, Random& random,
                                            std::vector<Move>& moves) {
  { fixed.rules() } -> std::same_as<Rules>;
  { fixed.to_play() } -> std::convertible_to<int>;  // 0 or 1
  { fixed.is_over() } -> std::convertible_to<bool>;
  fixed.legal_moves(moves);  // appends at least one move, unless the game is over
  { game.play(move, random) } -> std::convertible_to<double>;  // the reward; at the end, the result
};

template <Game G>
void require_legal(const G& game, Move move) {
  if (game.is_over()) throw std::invalid_argument("the game is over");
  std::vector<Move> moves;
  game.legal_moves(moves);
  if (std::ranges::find(moves, move) == moves.end()) {
    throw std::invalid_argument("move " + std::to_string(move) + " is not legal");
  }
}

// Plays uniformly random moves to the end, and returns the discounted rewards. `moves` is scratch.
template <Game G>
double uniform_rollout(G& game, Random& random, std::vector<Move>& moves) {
  const double discount = game.rules().discount;
  double total = 0;
  for (double weight = 1; !game.is_over(); weight *= discount) {
    if constexpr (requires { game.play_any(random); }) {
      total += weight * game.play_any(random);
    } else {
      moves.clear();
      game.legal_moves(moves);
      total += weight * game.play(moves[random.below(moves.size())], random);
    }
  }
  return total;
}

// What turns player 0's reward into a player's own.
constexpr int sign_of(int player) { return 1 - 2 * player; }

}  // namespace rlfast
