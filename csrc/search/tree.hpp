// The statistics of one search tree: select, expand and back up. It knows nothing of any game.
//
// UCT picks the edge with the greatest  Q + c·scale·√(ln ΣN / N), untried edges first, and PUCT
// the one with the greatest  Q + c·scale·P·√ΣN / (1 + N). The scale is the reward for a win, or
// else the range of the returns so far. A proven edge scores its exact value.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <ranges>

#include "core/simd.hpp"
#include "search/nodes.hpp"
#include "search/searcher.hpp"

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

    [[nodiscard]] Edge& edge() const { return node->edges()[index]; }
    [[nodiscard]] double& mean() const { return node->means()[index]; }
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
    const auto edges = pool_[root].edges();
    const auto edge = std::ranges::find_if(edges, [&](const Edge& e) { return e.move == move; });
    root = pool_.keep_subtree(edge == edges.end() ? search::kNoNode : edge->child);
  }

  // Under chance a position is found by its key, not from its parent's edge. The visits are those
  // that it had before this one. The link lasts until the next call, and is null if memory is full.
  struct Keyed {
    NodeId node = search::kNoNode;
    std::int32_t visits = 0;
  };
  Keyed* find(std::uint64_t key) {
    if (std::ssize(by_key_) < max_keys_) return &by_key_[key];
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : &found->second;
  }

  // The index of the first edge with the greatest score.
  int select(Node& node) const {
    using Doubles = Vector<double>;
    const Doubles weight(node.weight * exploration_);
    const auto scores = [&](std::size_t first) {
      return Doubles::load_unaligned(node.means() + first) +
             weight * Doubles::load_unaligned(node.bonuses() + first);
    };
    const std::size_t n_edges = node.n_edges;
    Doubles greatest = scores(0);
    for (std::size_t i = Doubles::size; i < n_edges; i += Doubles::size) {
      greatest = xsimd::max(greatest, scores(i));
    }
    greatest = Doubles(xsimd::reduce_max(greatest));
    // One mask for many vectors, since a branch on each would be mispredicted.
    for (std::size_t first = 0; first < n_edges; first += 64) {
      std::uint64_t ties = 0;
      for (std::size_t i = first; i < std::min(n_edges, first + 64); i += Doubles::size) {
        ties |= (scores(i) == greatest).mask() << (i - first);
      }
      if (ties != 0) return static_cast<int>(std::min(first + std::countr_zero(ties), n_edges - 1));
    }
    return 0;  // the returns overflowed
  }

  // A node with the moves in random order, which breaks ties fairly, or kNoNode if memory is full.
  // PUCT scales the weights to priors, and expects `value` of an untried move.
  NodeId expand(int player, std::span<const Move> moves, std::span<const float> weights,
                double value, Random& random) {
    const NodeId id = pool_.allocate(moves.size());
    if (id == search::kNoNode) return id;
    const auto n = static_cast<std::int32_t>(moves.size());
    Node& node = pool_[id] = {1, -kInfinity, 0, n, n, sign_of(player)};
    double total = 0;
    for (const float weight : weights) total += weight;

    const auto edges = node.edges();
    for (int i = 0; i < n; ++i) {
      const auto prior = static_cast<float>(total > 0 ? weights[i] / total : 1.0 / n);
      edges[i] = {0, search::kNoNode, moves[i], false, prior};
      std::swap(edges[i], edges[random.below(i + 1)]);
    }
    for (int i = 0; i < static_cast<int>(Node::padded(n)); ++i) {
      node.means()[i] = i >= n ? -kInfinity : settings_.puct ? value : kInfinity;
      node.bonuses()[i] = i < n && settings_.puct ? edges[i].prior : 0;
    }
    return id;
  }

  // Credits a simulation whose leaf is worth `value` to player 0, exactly if the game ended there.
  void back_up(std::span<const Step> path, double value, bool is_exact) {
    is_exact = is_exact && settings_.prove && !rules_.has_chance;
    for (const Step& step : std::views::reverse(path)) {
      Node& node = *step.node;
      Edge& edge = step.edge();
      const double gain =
          edge.is_proven ? step.mean() : node.sign * (step.reward + rules_.discount * value);
      if (!has_known_scale()) widen_scale(gain);
      if (is_exact && !edge.is_proven) {
        edge.is_proven = true;
        step.mean() = gain;
        node.best_proven = std::max(node.best_proven, gain);
        --node.n_unproven;
      }
      add_visits(step, 1, gain);
      is_exact = edge.is_proven && is_proven(node);
      value = node.sign * (is_exact ? node.best_proven : gain);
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
    for (const auto& [step, mean] : std::views::reverse(true_means_)) {
      step.mean() = mean;
      count(step, -settings_.virtual_loss);
    }
    true_means_.clear();
  }

 private:
  // The most that the hash table holds for a key, which is while it doubles.
  static constexpr std::int64_t kBytesPerKey = 64;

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
    step.mean() = mean + (gain - mean) * visits / edge.visits;
  }

  void count(const Step& step, int visits) const {
    Node& node = *step.node;
    Edge& edge = step.edge();
    const double total = std::max(node.visits += visits, 1);
    const double own = edge.visits += visits;
    node.weight = std::sqrt(settings_.puct ? total : std::log(total));
    node.bonuses()[step.index] = edge.is_proven   ? 0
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
