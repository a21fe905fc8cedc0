// The nodes of a search tree, packed into one preallocated block and linked by offsets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "envs/game.hpp"

namespace rlfast::search {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = 0;

struct Edge {
  std::int32_t visits;
  NodeId child;
  Move move : 31;
  std::uint32_t is_proven : 1;
  float prior;
};

// Followed in memory by its means, bonuses and edges. An edge scores mean + weight * bonus.
struct alignas(32) Node {
  static constexpr int kPadding = 8;  // the doubles in the widest vector

  double weight;
  double best_proven;
  std::int32_t visits;
  std::int32_t n_edges;
  std::int32_t n_unproven;
  std::int32_t sign;  // of the player to move, whose values these are

  static std::size_t padded(std::size_t n) { return (n + kPadding - 1) / kPadding * kPadding; }

  // The room that a node takes with its arrays, in units of sizeof(Node).
  static std::size_t extent(std::size_t n_edges) {
    const std::size_t bytes = 2 * padded(n_edges) * sizeof(double) + n_edges * sizeof(Edge);
    return 1 + (bytes + sizeof(Node) - 1) / sizeof(Node);
  }

  double* means() { return reinterpret_cast<double*>(this + 1); }  // (padded)
  double* bonuses() { return means() + padded(n_edges); }          // (padded)
  std::span<Edge> edges() {
    return {reinterpret_cast<Edge*>(bonuses() + padded(n_edges)),
            static_cast<std::size_t>(n_edges)};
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

  Node& operator[](NodeId id) const { return block_.get()[id]; }
  [[nodiscard]] std::int64_t bytes() const {
    return static_cast<std::int64_t>(used_ * sizeof(Node));
  }

 private:
  static constexpr std::size_t kFirst = kNoNode + 1;

  std::shared_ptr<Node> block_;
  std::size_t used_ = kFirst;
  std::size_t capacity_ = 0;
  std::size_t limit_;
};

}  // namespace rlfast::search
