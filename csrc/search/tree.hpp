// The statistics of one search tree: select, expand and back up. It knows nothing of any game.
//
// UCT picks the edge with the greatest  Q + c·scale·√(ln ΣN / N), untried edges first, and PUCT
// the one with the greatest  Q + c·scale·P·√ΣN / (1 + N). The scale is the reward for a win, or
// else the range of the returns so far. A proven edge has nothing left to teach and is not picked;
// its node hands up the exact value whenever that is above the mean of the edge that was.
//
// In a decision process, the mean return of an exploring policy nears the optimum very slowly. So
// there a node hands up its greatest Q; an edge that receives such estimates forgets the early ones
// faster than a mean would; and UCT has ⁴√ΣN / 2 for √ln ΣN, so that rare rewards are still found.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <span>
#include <vector>

#include "search/nodes.hpp"
#include "search/searcher.hpp"
#include "search/select.hpp"

namespace rlfast::RLFAST_LEVEL {

class Tree {
  using Node = search::Node;
  using NodeId = search::NodeId;
  using Edge = search::Edge;
  static constexpr double kInfinity = search::kInfinity;

 public:
  // An edge that a simulation took.
  struct Step {
    Node* node;
    int index;
    double reward;

    [[nodiscard]] Edge& edge() const { return node->edge(index); }
    [[nodiscard]] double& mean() const { return node->mean(index); }
  };

  Tree(const Rules& rules, const search::Settings& settings, std::int64_t memory)
      : rules_(rules),
        settings_(settings),
        pool_(rules.has_chance ? memory / 2 : memory),
        max_keys_(memory / 2 / kBytesPerKey),
        exploration_(settings.c * (has_known_scale() ? rules.win : 1)) {}

  NodeId root = search::kNoNode;

  Node& operator[](NodeId id) const { return pool_[id]; }
  [[nodiscard]] std::int64_t bytes() const {
    return pool_.bytes() + std::ssize(by_key_) * kBytesPerKey;
  }
  [[nodiscard]] bool is_proven(const Node& node) const {
    return node.n_unproven == 0 || node.best_proven >= rules_.win;
  }

  void reserve(std::int64_t n_nodes) { pool_.reserve(n_nodes, rules_.n_moves); }

  void advance(Move move) {
    if (root == search::kNoNode) return;
    Node& node = pool_[root];
    NodeId kept = search::kNoNode;
    for (int i = 0; i < node.n_edges; ++i) {
      if (node.edge(i).move == move) kept = node.edge(i).child;
    }
    root = pool_.keep_subtree(kept);
  }

  // Under chance a position is found by its key, not from its parent's edge. The entry lasts until
  // the next call, and is null if memory is full.
  struct Keyed {
    NodeId node = search::kNoNode;
    std::int32_t visits = 0;
  };
  Keyed* find(std::uint64_t key) {
    if (std::ssize(by_key_) < max_keys_) return &by_key_[key];
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : &found->second;
  }

  [[gnu::always_inline]] int select(Node& node) const {
    return best_edge(node, node.weight * exploration_, node.untried);
  }

  // A node with the moves in random order, which breaks ties fairly, or kNoNode if memory is full.
  // PUCT scales the weights to priors, and `value` is its first estimate of the node.
  NodeId expand(int player, std::span<const Move> moves, std::span<const float> weights,
                double value, Random& random) {
    const NodeId id = pool_.allocate(moves.size());
    if (id == search::kNoNode) return id;
    const auto n = static_cast<std::int32_t>(moves.size());
    Node& node =
        pool_[id] = {settings_.puct ? value : kInfinity, -kInfinity, 1, 0, n, n, sign_of(player)};
    double total = 0;
    for (const float weight : weights) total += weight;

    for (int i = 0; i < n; ++i) {
      const auto prior = static_cast<float>(total > 0 ? weights[i] / total : 1.0 / n);
      node.edge(i) = {0, search::kNoNode, moves[i], false, false, prior};
      std::swap(node.edge(i), node.edge(random.below(i + 1)));
    }
    for (int i = 0; i < static_cast<int>(Node::padded(n)); ++i) {
      node.mean(i) = i < n ? Node::kUntried : -kInfinity;
      node.bonus(i) = i < n && settings_.puct ? node.edge(i).prior : 0;
    }
    return id;
  }

  // Credits a simulation whose leaf is worth `value` to player 0, exactly if the game ended there.
  void back_up(std::span<const Step> path, double value, bool is_exact) {
    is_exact = is_exact && settings_.prove && !rules_.has_chance;
    for (std::size_t height = 0; height < path.size(); ++height) {
      const Step& step = path[path.size() - 1 - height];
      Node& node = *step.node;
      Edge& edge = step.edge();
      double gain =
          edge.is_proven ? step.mean() : node.sign * (step.reward + rules_.discount * value);
      if (!has_known_scale()) widen_scale(gain);
      if (is_exact && !edge.is_proven) {
        edge.is_proven = true;
        step.mean() = gain;
        node.best_proven = std::max(node.best_proven, gain);
        --node.n_unproven;
      }
      if (rules_.is_markov && height > 0) edge.bootstraps = true;
      add_visits(step, 1, gain);
      if (settings_.puct) node.untried += (gain - node.untried) / (node.visits + 1);
      is_exact = edge.is_proven && is_proven(node);
      if (is_exact || node.best_proven > step.mean()) gain = node.best_proven;
      if (rules_.is_markov) gain = node.mean(best_edge(node, 0, -kInfinity));
      value = node.sign * gain;
    }
  }

  // Makes a path look lost, so that the next descents of a batch go elsewhere.
  void add_virtual_loss(std::span<const Step> path) {
    const double loss = has_known_scale() ? -rules_.win : lowest_ <= highest_ ? lowest_ : 0;
    for (const Step& step : path) {
      true_means_.emplace_back(step, step.mean());
      add_visits(step, settings_.virtual_loss, loss);
    }
  }

  void remove_virtual_losses() {
    for (; !true_means_.empty(); true_means_.pop_back()) {
      const auto& [step, mean] = true_means_.back();
      step.mean() = mean;
      count(step, -settings_.virtual_loss);
    }
  }

 private:
  // The most that the hash table holds for a key, which is while it doubles.
  static constexpr std::int64_t kBytesPerKey = 64;

  // An edge that bootstraps takes steps of kHaste / (N + kHaste - 1).
  static constexpr double kHaste = 6;

  [[nodiscard]] bool has_known_scale() const { return rules_.win < kInfinity; }

  void widen_scale(double gain) {
    lowest_ = std::min(lowest_, gain);
    highest_ = std::max(highest_, gain);
    const double range = highest_ - lowest_;
    exploration_ = settings_.c * (range > 0 ? range : std::max(std::abs(gain), 1.0));
  }

  void add_visits(const Step& step, int visits, double gain) {
    count(step, visits);
    const Edge& edge = step.edge();
    if (edge.is_proven) return;
    const double mean = edge.visits == visits ? gain : step.mean();
    const double haste = edge.bootstraps ? kHaste : 1;
    step.mean() = mean + (gain - mean) * (visits * haste / (edge.visits + visits * (haste - 1)));
  }

  static double log_of(std::int32_t count) {
    return count < std::ssize(search::kLogs) ? search::kLogs[count] : std::log(count);
  }

  void count(const Step& step, int visits) const {
    Node& node = *step.node;
    Edge& edge = step.edge();
    const double total = std::max(node.visits += visits, 1);
    const double own = edge.visits += visits;
    const double square = settings_.puct     ? total
                          : rules_.is_markov ? std::sqrt(total) / 4
                                             : log_of(node.visits);
    node.weight = static_cast<float>(std::sqrt(square));
    node.bonus(step.index) = edge.is_proven   ? Node::kClosed
                             : settings_.puct ? edge.prior / (1 + own)
                                              : 1 / std::sqrt(std::max(own, 1.0));
  }

  Rules rules_;
  search::Settings settings_;
  search::NodePool pool_;
  boost::unordered_flat_map<std::uint64_t, Keyed> by_key_;
  std::int64_t max_keys_;
  double exploration_;
  double lowest_ = kInfinity;
  double highest_ = -kInfinity;
  std::vector<std::pair<Step, double>> true_means_;
};

}  // namespace rlfast::RLFAST_LEVEL
