#include "compose/chain_game.hpp"

namespace rlfast::compose {

void ChainGame::legal_moves(std::vector<Move>& moves) const {
  for (int move = 0; move < std::ssize(shared_->graph.moves(node_)); ++move) moves.push_back(move);
}

double ChainGame::play(Move move, Random& /*random*/) {
  Shared& shared = *shared_;
  Graph& graph = shared.graph;
  // The tree search looks at its monitor only now and then. Until it does, nothing more happens.
  if (graph.front().least_loss() <= shared.target_loss || graph.is_full() ||
      !shared.pace.proceed_soon()) {
    shared.monitor.stop();
    node_ = Edge::kPruned;
    return 0;
  }
  const ChainMove& chosen = graph.moves(node_)[move];
  shared.episodes += static_cast<int>(length_ == 0);
  ++shared.steps;
  shared.actions[length_++] = chosen.action;
  size_ += chosen.size;
  const bool goes_on = length_ < std::ssize(shared.actions) && !chosen.decides;
  const Edge edge = graph.follow(node_, move, goes_on, shared.pace.workspace());
  graph.offer(size_, edge.loss, [&] { return std::span(shared.actions).first(length_); });
  const bool ends = !goes_on || graph.is_dead_end(edge);
  node_ = ends ? Edge::kScored : edge.target;
  return final_reward(chosen, edge, ends);
}

}  // namespace rlfast::compose
