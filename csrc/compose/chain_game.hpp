// Building a chain, as a game of one player for the tree search. It pays Q-learning's final reward.
#pragma once

#include "compose/q_learner.hpp"
#include "envs/game.hpp"

namespace rlfast::compose {

class ChainGame {
 public:
  // What all copies of a game have in common. One thread plays them, one after another.
  struct Shared {
    Shared(Graph& of, Pace& at, int longest, double target)
        : graph(of), pace(at), target_loss(target), actions(longest) {}

    Graph& graph;
    Pace& pace;
    double target_loss;
    std::vector<int> actions;  // of the game in play
    std::int64_t episodes = 0, steps = 0;
    // Stopping this ends the tree search without counting as an interruption.
    Monitor monitor{[this, reported = std::int64_t{0}](std::int64_t done) mutable {
      return pace.monitor().proceed(done - std::exchange(reported, done));
    }};
  };

  explicit ChainGame(Shared& shared) : shared_(&shared) {}

  [[nodiscard]] Rules rules() const {
    return {.n_moves = static_cast<int>(shared_->graph.problem().library().actions().size())};
  }
  [[nodiscard]] static int to_play() { return 0; }
  [[nodiscard]] bool is_over() const { return node_ < 0; }
  void legal_moves(std::vector<Move>& moves) const;
  double play(Move move, Random& random);

 private:
  Shared* shared_;
  NodeId node_ = kRoot;
  int length_ = 0;
  double size_ = 0;
};

}  // namespace rlfast::compose
