// The graph that every method searches. A node is an output; an edge applies one function to it.
//
// Each edge is computed once. Chains whose outputs agree to ten digits in every row lead to one
// node: a fingerprint proposes the match, and the outputs themselves decide it. Outputs are kept
// while they fit in memory and are worth it; others are computed again from a kept ancestor.
//
// Where a vector is too long for the cache, enumeration never writes one out: it computes several
// edges of a node together, a tile of rows at a time.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "compose/front.hpp"

namespace rlfast::compose {

using NodeId = std::int32_t;
inline constexpr NodeId kRoot = 0;

// An action that fits a node's output.
struct ChainMove {
  int action;
  Shape shape;  // of the result
  double size;
  bool decides;
};

struct Edge {
  static constexpr NodeId kUntried = -1;
  static constexpr NodeId kScored = -2;  // its loss is known, but its output was not wanted
  static constexpr NodeId kPruned = -3;  // its output is not finite

  double loss = kInfinity;  // which it stays for a vector
  NodeId target = kUntried;
};

// One thread's workspace.
struct Workspace {
  explicit Workspace(const Problem& problem) : evaluator(problem.library(), problem.rows()) {}

  // Room for a trial's output.
  double* scratch(std::size_t length) {
    last_added = -1;
    return room(output, length);
  }
  // A chain that goes on from the node just added need not compute that node's output again.
  void go_on_from(NodeId node) {
    if (node != last_added) return;
    std::swap(output, replayed[0]);
    last_replayed = std::exchange(last_added, -1);
    last_output = replayed[0].data();
  }

  Evaluator evaluator;
  std::array<Buffer<double>, 2> replayed;
  NodeId last_replayed = -1;
  const double* last_output = nullptr;
  Buffer<double> output;
  NodeId last_added = -1;               // whose output is still in `output`
  std::array<Buffer<double>, 3> tiles;  // two for replaying, and one for a trial
};

// An edge's result, not yet part of the graph.
struct Trial {
  int move = 0;
  bool goes_on = false;
  double* output = nullptr;  // none for a vector that was computed in tiles
  bool finite = false;
  double loss = kInfinity;
  std::uint64_t fingerprint = 0;
};

class Graph {
 public:
  Graph(const Problem& problem, std::size_t memory_limit);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const std::vector<ChainMove>& moves(NodeId node) const {
    return moves_[static_cast<int>(nodes_[node].kind)];
  }

  // Whether a node's edges are best computed together, in tiles.
  [[nodiscard]] bool is_tiled(NodeId node) const { return has_long_vectors_ && !is_scalar(node); }
  // Computes some of a node's edges ahead of follow(). Threads may do this side by side. A trial
  // that goes on brings room for its output, unless that is a vector and the node is tiled.
  // Once `proceed` has said no, the trials mean nothing.
  void attempt(NodeId node, std::span<Trial> trials, Workspace& workspace,
               const std::function<bool()>& proceed) const;
  // The edge for a move; it has a target node only if the chain `goes_on` from there.
  Edge follow(NodeId node, int move, bool goes_on, Workspace& workspace,
              const Trial* ready = nullptr);

  [[nodiscard]] bool is_dead_end(const Edge& edge) const {
    return edge.target < 0 || moves(edge.target).empty();
  }
  // The loss along an edge that has been followed.
  [[nodiscard]] double loss(NodeId node, int move) const {
    return edges_[nodes_[node].first_edge + move].loss;
  }

  [[nodiscard]] bool is_scalar(NodeId node) const { return nodes_[node].kind == Kind::scalar; }
  // Valid until the workspace is next used.
  Block output_of(NodeId node, Workspace& workspace) const;
  // The chain that first reached a node.
  [[nodiscard]] Program chain_to(NodeId node) const;

  // The best chains so far. A method offers each chain that it tries, as a list of actions.
  [[nodiscard]] const Front& front() const { return front_; }
  template <class Actions>
  void offer(double size, double loss, Actions&& actions) {
    if (front_.admits(size, loss)) front_.offer({chain_of(actions()), size, loss});
  }

  // The methods' own tables count against the memory limit too.
  void count_bytes(std::size_t bytes) { table_bytes_ += bytes; }
  [[nodiscard]] bool is_full() const { return table_bytes_ > table_limit_; }

  // A graph at rest keeps no outputs, which makes it small and safe to copy.
  void drop_outputs();
  void restore_outputs(Workspace& workspace, const std::function<bool()>& proceed);

 private:
  struct Node {
    const double* output;
    NodeId parent;
    int action;
    int first_edge = -1;
    NodeId next_alike = -1;  // an earlier node with the same fingerprint
    Kind kind;
  };

  [[nodiscard]] Shape shape_of(NodeId node) const;
  [[nodiscard]] std::size_t length_of(Shape shape) const {
    return shape.width * problem_->stride();
  }
  [[nodiscard]] Program chain_of(std::span<const int> actions) const;
  [[nodiscard]] const Step& step_of(int action) const {
    return problem_->library().actions()[action];
  }
  [[nodiscard]] bool needs_trial(NodeId node, int move, bool goes_on) const;
  void attempt_whole(NodeId node, Trial& trial, Workspace& workspace) const;
  void attempt_in_tiles(NodeId node, std::span<Trial> trials, Workspace& workspace,
                        const std::function<bool()>& proceed) const;
  Block tile_of(NodeId node, std::size_t start, Evaluator& evaluator, Workspace& workspace) const;
  void assess(Trial& trial, Shape shape, Evaluator& evaluator) const;
  double probe(Block output, std::size_t start, Evaluator& evaluator) const;
  bool gives(NodeId parent, const Trial& trial, NodeId other, Workspace& workspace) const;
  NodeId merge_or_add(NodeId parent, const Trial& trial, Workspace& workspace);
  double* free_space(NodeId parent, Shape shape);
  const double* keep(const double* output, NodeId parent, Shape shape);

  const Problem* problem_;
  std::array<std::vector<ChainMove>, 3> moves_;  // from the input, a vector and a scalar
  Buffer<double> probe_;                         // a fingerprint is an output's product with this
  Buffer<Node> nodes_;
  Buffer<Edge> edges_;
  boost::unordered_flat_map<std::uint64_t, NodeId> latest_alike_;
  Front front_;
  bool has_long_vectors_;

  std::vector<std::shared_ptr<double>> chunks_;  // of outputs
  std::span<double> free_;
  std::size_t output_bytes_ = 0, output_limit_, long_output_limit_;
  std::size_t table_bytes_ = 0, table_limit_;
};

}  // namespace rlfast::compose
