// The nodes of a search tree, packed into one preallocated block and linked by offsets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "envs/game.hpp"

namespace rlfast::search {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// ln max(n, 1) for the visit counts that most nodes have.
using Logs = std::array<double, 2048>;
extern const Logs kLogs;

using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = 0;

struct Edge {
  static constexpr Move kMaxMoves = 1 << 28;

  std::int32_t visits;
  NodeId child;
  Move move : 30;
  std::uint32_t is_proven : 1;
  std::uint32_t bootstraps : 1;  // whether it has been credited with another node's estimate
  float prior;
};

// As many edges as the widest vector holds doubles. An edge scores mean + weight * bonus.
struct EdgeBlock {
  static constexpr std::size_t kWidth = 8;

  std::array<double, kWidth> means;
  std::array<double, kWidth> bonuses;
  std::array<Edge, kWidth> edges;
};

// Followed in memory by its blocks, less the last one's unused edges.
struct alignas(32) Node {
  static constexpr double kUntried = -std::numeric_limits<double>::max();  // as a mean
  static constexpr double kClosed = -1;  // as a bonus: the edge is proven

  double untried;  // what an edge counts for while its mean is kUntried
  double best_proven;
  float weight;
  std::int32_t visits;
  std::int32_t n_edges;
  std::int32_t n_unproven : 30;
  std::int32_t sign : 2;  // of the player to move, whose values these are

  static std::size_t padded(std::size_t n) {
    return (n + EdgeBlock::kWidth - 1) / EdgeBlock::kWidth * EdgeBlock::kWidth;
  }

  // The room that a node takes with its blocks, in units of sizeof(Node).
  static std::size_t extent(std::size_t n_edges) {
    const std::size_t bytes = 2 * padded(n_edges) * sizeof(double) + n_edges * sizeof(Edge);
    return 1 + (bytes + sizeof(Node) - 1) / sizeof(Node);
  }

  double& mean(std::size_t i) { return block(i).means[i % EdgeBlock::kWidth]; }
  double& bonus(std::size_t i) { return block(i).bonuses[i % EdgeBlock::kWidth]; }
  Edge& edge(std::size_t i) { return block(i).edges[i % EdgeBlock::kWidth]; }
  EdgeBlock& block(std::size_t i) {
    return reinterpret_cast<EdgeBlock*>(this + 1)[i / EdgeBlock::kWidth];
  }
};

class NodePool {
 public:
  explicit NodePool(std::int64_t max_bytes);

  // Makes room, within the limit, for more nodes. Nothing else moves a node but `keep_subtree`.
  void reserve(std::int64_t n_nodes, Move max_edges);

  // Uninitialised room for a node, or kNoNode if the pool is full.
  NodeId allocate(std::size_t n_edges) {
    const std::size_t extent = Node::extent(n_edges);
    if (used_ + extent > capacity_) return kNoNode;
    used_ += extent;
    return static_cast<NodeId>(used_ - extent);
  }

  // Drops every node that is not below `root`, and returns where that is now.
  NodeId keep_subtree(NodeId root);

  Node& operator[](NodeId id) const { return memory_.get()[id]; }
  [[nodiscard]] std::int64_t bytes() const {
    return static_cast<std::int64_t>(used_ * sizeof(Node));
  }

 private:
  static constexpr std::size_t kFirst = kNoNode + 1;

  std::shared_ptr<Node> memory_;
  std::size_t used_ = kFirst;
  std::size_t capacity_ = 0;
  std::size_t limit_;
};

}  // namespace rlfast::search
