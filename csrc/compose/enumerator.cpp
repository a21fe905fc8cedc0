#include "compose/enumerator.hpp"

#include <algorithm>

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

// Threads compute the coming extensions, which then enter the graph in order, as on one thread.
void Enumerator::try_ahead(const Graph& graph, std::int64_t count, Pace& pace,
                           Buffer<double>& outputs, std::vector<Trial>& trials) const {
  constexpr std::size_t kValuesAtOnce = std::size_t{1} << 21;
  const std::size_t stride = graph.problem().stride();
  std::vector<std::pair<Extension, std::size_t>> coming;  // with where each output goes
  std::size_t values = 0;
  std::size_t kept = 0;
  for (Extension at = next_;
       at.chain < chains_.size() && std::ssize(coming) < count && values < kValuesAtOnce;
       advance(graph, at)) {
    coming.emplace_back(at, kept);
    const std::size_t length = graph.moves(chains_[at.chain].node)[at.move].shape.width * stride;
    values += length;
    if (goes_on(graph, at)) kept += length;
  }
  double* start = room(outputs, kept);
  trials.assign(coming.size(), {});
  pace.share(coming.size(), std::max<std::size_t>(1, 32768 / stride),
             [&](std::size_t i, int thread) {
               const auto [at, offset] = coming[i];
               const NodeId node = chains_[at.chain].node;
               const bool wanted = goes_on(graph, at);
               if (!graph.needs_trial(node, at.move, wanted)) return;
               Workspace& workspace = pace.workspace(thread);
               double* out = wanted ? start + offset : workspace.scratch(stride);
               trials[i] = graph.attempt(node, at.move, wanted, out, workspace);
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
  Buffer<double> outputs;
  std::vector<Trial> trials;
  std::size_t used = 0;
  std::int64_t tried = 0;
  for (; tried < count && !is_done() && !graph.is_full() &&
         graph.front().least_loss() > target_loss && pace.proceed_soon();
       ++tried) {
    if (is_shared && used == trials.size()) {
      try_ahead(graph, count - tried, pace, outputs, trials);
      used = 0;
    }
    extend(graph, pace.workspace(), trials.empty() ? nullptr : &trials[used++]);
  }
  return tried;
}

}  // namespace rlfast::compose
