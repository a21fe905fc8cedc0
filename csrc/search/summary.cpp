#include "search/summary.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace rlfast::search {
namespace {

void pool(RootMove& move, const Edge& edge, double mean) {
  const bool is_first = move.visits == 0;
  move.visits += edge.visits;
  if (edge.visits == 0 || move.is_proven) return;
  move.is_proven = edge.is_proven;
  const double share = edge.visits / static_cast<double>(move.visits);
  move.value = is_first || move.is_proven ? mean : move.value + share * (mean - move.value);
}

}  // namespace

Summary summarise(std::span<Node* const> roots, double win) {
  std::map<Move, RootMove> moves;
  for (Node* root : roots) {
    for (int i = 0; i < root->n_edges; ++i) {
      const Edge& edge = root->edge(i);
      const RootMove unvisited{edge.move, 0, -kInfinity, false};
      pool(moves.try_emplace(unvisited.move, unvisited).first->second, edge, root->mean(i));
    }
  }

  Summary summary;
  const RootMove* proven = nullptr;
  const RootMove* open = nullptr;
  for (const auto& [_, move] : moves) {
    summary.moves.push_back(move);
    if (move.is_proven) {
      if (!proven || std::tie(move.value, move.visits) > std::tie(proven->value, proven->visits)) {
        proven = &move;
      }
    } else if (!open || std::tie(move.visits, move.value) > std::tie(open->visits, open->value)) {
      open = &move;
    }
  }
  if (proven) {
    summary.is_proven = !open || proven->value >= win;
    if (summary.is_proven || proven->value > std::max(open->value, -win)) open = proven;
  }
  if (open) summary.best = open->move;
  return summary;
}

}  // namespace rlfast::search
