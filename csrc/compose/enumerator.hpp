// Tries every chain, shortest first.
#pragma once

#include "compose/pace.hpp"

namespace rlfast::compose {

class Enumerator {
 public:
  explicit Enumerator(int max_length) : max_length_(max_length) {}

  // Tries up to `count` more chains, fewer if one reaches `target_loss`. Returns how many.
  std::int64_t run(Graph& graph, std::int64_t count, double target_loss, Pace& pace);

  [[nodiscard]] bool is_done() const { return next_.chain == chains_.size(); }
  // Every chain of up to this length has been tried, or gives the same output as one that has.
  [[nodiscard]] int proven_length() const {
    return is_done() ? max_length_ : chains_[next_.chain].length;
  }

 private:
  // A chain that is worth extending.
  struct Chain {
    double size;
    NodeId node;
    int shorter;  // the chain without its last action
    int action;
    int length;
  };
  struct Extension {
    std::size_t chain = 0;
    int move = 0;
  };

  void advance(const Graph& graph, Extension& extension) const;
  [[nodiscard]] bool goes_on(const Graph& graph, Extension extension) const;
  void try_ahead(const Graph& graph, std::int64_t count, Pace& pace, Buffer<double>& outputs,
                 std::vector<Trial>& trials) const;
  void extend(Graph& graph, Workspace& workspace, const Trial* ready);

  int max_length_;
  Buffer<Chain> chains_{{0, kRoot, -1, -1, 0}};
  std::vector<double> least_size_{0};  // of the chains to each node
  Extension next_;
};

}  // namespace rlfast::compose
