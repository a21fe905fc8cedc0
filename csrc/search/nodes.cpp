#include "search/nodes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <queue>
#include <utility>

#include "core/buffer.hpp"

namespace rlfast::search {

namespace {

Logs first_logs() noexcept {
  Logs logs{};
  for (std::size_t n = 1; n < logs.size(); ++n) logs[n] = std::log(n);
  return logs;
}

}  // namespace

const Logs kLogs = first_logs();

NodePool::NodePool(std::int64_t max_bytes)
    : limit_(std::min<std::size_t>(max_bytes / sizeof(Node), std::numeric_limits<NodeId>::max())) {}

void NodePool::reserve(std::int64_t n_nodes, Move max_edges) {
  const std::size_t needed = std::min(limit_, used_ + n_nodes * Node::extent(max_edges));
  if (needed <= capacity_) return;
  // Doubling keeps the copies cheap over many short runs.
  const std::size_t capacity = std::clamp(2 * capacity_, needed, limit_);
  std::shared_ptr<Node> larger(TableAllocator<Node>().allocate(capacity), [capacity](Node* memory) {
    TableAllocator<Node>().deallocate(memory, capacity);
  });
  if (memory_) std::memcpy(larger.get(), memory_.get(), bytes());
  memory_ = std::move(larger);
  capacity_ = capacity;
}

NodeId NodePool::keep_subtree(NodeId root) {
  // A child lies after its parent, so in order of address the nodes can slide down in place.
  using Link = std::pair<NodeId, NodeId*>;
  std::priority_queue<Link, std::vector<Link>, std::greater<>> waiting;
  if (root != kNoNode) waiting.emplace(root, &root);
  used_ = kFirst;
  while (!waiting.empty()) {
    const auto [source, link] = waiting.top();
    waiting.pop();
    const int n_edges = (*this)[source].n_edges;
    *link = allocate(n_edges);
    Node& node = (*this)[*link];
    std::memmove(&node, &(*this)[source], Node::extent(n_edges) * sizeof(Node));
    for (int i = 0; i < n_edges; ++i) {
      Edge& edge = node.edge(i);
      if (edge.child != kNoNode) waiting.emplace(edge.child, &edge.child);
    }
  }
  return root;
}

}  // namespace rlfast::search
