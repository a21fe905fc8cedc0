#include "compose/q_learner.hpp"

namespace rlfast::compose {

int QLearner::row_for(Graph& graph, NodeId node, int length) {
  const auto state = static_cast<std::uint64_t>(node) * settings_.max_length + length;
  const auto [found, is_new] = row_of_state_.try_emplace(state, static_cast<int>(rows_.size()));
  if (!is_new) return found->second;
  const auto count = static_cast<int>(graph.moves(node).size());
  const auto first = static_cast<int>(cells_.size());
  rows_.push_back({0, count, 0, first, count, node});
  cells_.resize(first + count);
  graph.count_bytes(sizeof(Row) + count * sizeof(Cell) + 24);
  if (settings_.reward != Reward::final) {
    for (int move = 0; move < count; ++move) cells_[first + move].q = random_.uniform();
    find_greedy(rows_.back());
  }
  return found->second;
}

void QLearner::find_greedy(Row& row) const {
  const Cell* cells = &cells_[row.first_cell];
  double value = cells[0].q;
  for (int move = 1; move < row.count; ++move) value = std::max(value, cells[move].q);
  int ties = 0;
  int greedy = 0;
  for (int move = row.count - 1; move >= 0; --move) {
    ties += static_cast<int>(cells[move].q == value);
    greedy = cells[move].q == value ? move : greedy;
  }
  row.value = value;
  row.ties = ties;
  row.greedy = greedy;
}

// One draw does it all: its low half decides whether to explore, and its high half picks.
int QLearner::choose(const Row& row) {
  const std::uint64_t bits = random_.next();
  const bool explores = static_cast<std::uint32_t>(bits) * 0x1p-32 < settings_.epsilon;
  const auto below = [&](int n) { return static_cast<int>(((bits >> 32) * n) >> 32); };
  if (row.ties == 1 || explores) return explores ? below(row.count) : row.greedy;
  int move = row.greedy;
  for (int skip = below(row.ties); skip > 0;) {
    skip -= static_cast<int>(cells_[row.first_cell + ++move].q == row.value);
  }
  return move;
}

// Learns where a move leads and what it pays.
void QLearner::explore(Graph& graph, int row, int move, int length, Workspace& workspace) {
  const NodeId node = rows_[row].node;
  const ChainMove& chosen = graph.moves(node)[move];
  const bool goes_on = length < settings_.max_length && !chosen.decides;
  const Edge edge = graph.follow(node, move, goes_on, workspace);
  const bool ends = !goes_on || graph.is_dead_end(edge);
  const int next = ends ? kEnd : row_for(graph, edge.target, length);

  Cell& cell = cells_[rows_[row].first_cell + move];
  cell.next = next;
  if (settings_.reward == Reward::final) {
    cell.reward = final_reward(chosen, edge, ends);
  } else if (!graph.is_scalar(node)) {
    cell.reward = -0.1;
  } else if (settings_.reward == Reward::rigorous && edge.loss == 0) {
    cell.reward = 10;
  } else {
    cell.reward = quality(edge.loss * static_cast<double>(graph.problem().rows()));
  }
}

void QLearner::run_episode(Graph& graph, Workspace& workspace) {
  double size = 0;
  for (int row = 0, length = 1; row != kEnd; ++length, ++steps_) {
    const int move = choose(rows_[row]);
    const int index = rows_[row].first_cell + move;
    if (cells_[index].next == kUntried) explore(graph, row, move, length, workspace);

    Row& from = rows_[row];
    Cell& cell = cells_[index];
    const ChainMove& chosen = graph.moves(from.node)[move];
    actions_[length - 1] = chosen.action;
    size += chosen.size;
    if (static_cast<float>(size) < cell.offered_size) {
      cell.offered_size = static_cast<float>(size);
      graph.offer(size, graph.loss(from.node, move),
                  [&] { return std::span(actions_).first(length); });
    }
    const double q =
        cell.reward + (cell.next == kEnd ? 0 : settings_.gamma * rows_[cell.next].value);
    if (q != cell.q) {
      cell.q = q;
      find_greedy(from);
    }
    row = cell.next;
  }
}

std::int64_t QLearner::run(Graph& graph, std::int64_t count, double target_loss, Pace& pace) {
  row_for(graph, kRoot, 0);
  std::int64_t episodes = 0;
  for (; episodes < count && !graph.is_full() && graph.front().least_loss() > target_loss &&
         pace.proceed_soon();
       ++episodes) {
    run_episode(graph, pace.workspace());
  }
  return episodes;
}

}  // namespace rlfast::compose
