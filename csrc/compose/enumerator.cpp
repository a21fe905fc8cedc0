#include "compose/enumerator.hpp"

#include <algorithm>
#include <numeric>

namespace rlfast::compose {

void Enumerator::advance(const Graph& graph, Extension& extension) const {
  if (++extension.move >= std::ssize(graph.moves(chains_[extension.chain].node))) {
    extension = {extension.chain + 1, 0};
  }
}

bool Enumerator::goes_on(const Graph& graph, Extension extension) const {
  const Chain& chain = chains_[extension.chain];
  return chain.length + 1 < max_length_ && !graph.moves(chain.node)[extension.move].decides;
}

// Computes the coming extensions, which then enter the graph in order, whatever thread took them.
void Enumerator::try_ahead(const Graph& graph, std::int64_t count, Pace& pace,
                           Buffer<double>& outputs, std::vector<Trial>& trials) const {
  constexpr std::size_t kValuesPerThread = std::size_t{1} << 20;
  constexpr std::size_t kTiledTogether = 8;
  struct Group {
    NodeId node;
    std::size_t first, size;
  };
  const std::size_t stride = graph.problem().stride();
  std::vector<Group> groups;
  std::vector<std::size_t> lengths;  // of the outputs that the graph may keep
  std::size_t values = 0;
  trials.clear();
  for (Extension at = next_; at.chain < chains_.size() && std::ssize(trials) < count;
       advance(graph, at)) {
    const NodeId node = chains_[at.chain].node;
    const bool is_tiled = graph.is_tiled(node);
    if (!is_tiled || groups.empty() || at.move == 0 || groups.back().size == kTiledTogether) {
      if (values >= kValuesPerThread * pace.threads()) break;
      groups.push_back({node, trials.size(), 0});
    }
    ++groups.back().size;
    const Shape shape = graph.moves(node)[at.move].shape;
    const std::size_t length = is_tiled ? stride : shape.width * stride;
    const Trial& trial = trials.emplace_back(Trial{at.move, goes_on(graph, at)});
    lengths.push_back(trial.goes_on && (!is_tiled || shape.kind == Kind::scalar) ? length : 0);
    values += length;
  }
  double* space = room(outputs, std::reduce(lengths.begin(), lengths.end()));
  for (std::size_t i = 0; i < trials.size(); space += lengths[i++]) {
    if (lengths[i] > 0) trials[i].output = space;
  }
  pace.share(groups.size(), graph.is_tiled(kRoot) ? 1 : std::max<std::size_t>(1, 32768 / stride),
             [&](std::size_t i, int thread) {
               const auto [node, first, size] = groups[i];
               graph.attempt(node, std::span(trials).subspan(first, size), pace.workspace(thread),
                             [&] { return pace.proceed(); });
             });
}

void Enumerator::extend(Graph& graph, Workspace& workspace, const Trial* ready) {
  const Chain chain = chains_[next_.chain];
  const ChainMove& move = graph.moves(chain.node)[next_.move];
  const bool wanted = goes_on(graph, next_);
  const Edge edge = graph.follow(chain.node, next_.move, wanted, workspace, ready);
  const double size = chain.size + move.size;
  graph.offer(size, edge.loss, [&] {
    std::vector<int> actions{move.action};
    for (const Chain* at = &chain; at->shorter >= 0; at = &chains_[at->shorter]) {
      actions.push_back(at->action);
    }
    std::ranges::reverse(actions);
    return actions;
  });
  if (wanted && !graph.is_dead_end(edge)) {
    // A longer chain to a known output is worth extending only if its functions cost less.
    least_size_.resize(graph.size(), kInfinity);
    if (size < least_size_[edge.target]) {
      least_size_[edge.target] = size;
      chains_.push_back(
          {size, edge.target, static_cast<int>(next_.chain), move.action, chain.length + 1});
      graph.count_bytes(sizeof(Chain) + sizeof(double));
    }
  }
  advance(graph, next_);
}

std::int64_t Enumerator::run(Graph& graph, std::int64_t count, double target_loss, Pace& pace) {
  // Short columns take longer to hand between threads than to compute.
  const bool is_shared = pace.threads() > 1 && graph.problem().rows() >= 2048;
  const bool looks_ahead = is_shared || graph.is_tiled(kRoot);
  Buffer<double> outputs;
  std::vector<Trial> trials;
  std::size_t used = 0;
  std::int64_t tried = 0;
  for (; tried < count && !is_done() && !graph.is_full() &&
         graph.front().least_loss() > target_loss && pace.proceed_soon();
       ++tried) {
    if (looks_ahead && used == trials.size()) {
      try_ahead(graph, count - tried, pace, outputs, trials);
      if (!pace.proceed()) break;
      used = 0;
    }
    extend(graph, pace.workspace(), trials.empty() ? nullptr : &trials[used++]);
  }
  return tried;
}

}  // namespace rlfast::compose
