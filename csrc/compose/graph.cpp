#include "compose/graph.hpp"

#include <algorithm>
#include <bit>

#include "core/random.hpp"

namespace rlfast::compose {
namespace {

// An output too long for the cache takes longer to write to fresh memory than to compute again,
// unless a user's code computes it. So only the first are kept, which most chains start from.
constexpr std::size_t kLongOutput = 256 << 10;
constexpr std::size_t kLongOutputLimit = 64 << 20;

}  // namespace

// Tables get a fifth of the memory, since one that is growing briefly takes three times its size.
Graph::Graph(const Problem& problem, std::size_t memory_limit)
    : problem_(&problem),
      probe_(problem.stride()),
      front_(problem.tunes() ? 0 : problem.exact_loss()),
      output_limit_(memory_limit / 2),
      long_output_limit_(problem.library().has_foreign_code()
                             ? output_limit_
                             : std::min(output_limit_, kLongOutputLimit)),
      table_limit_(std::min<std::size_t>(memory_limit / 5, std::size_t{1} << 34)) {
  const Library& library = problem.library();
  for (const Kind kind : {Kind::input, Kind::vector, Kind::scalar}) {
    const Shape in{kind, kind == Kind::scalar ? 1 : library.width()};
    for (int action = 0; action < std::ssize(library.actions()); ++action) {
      const Step& step = library.actions()[action];
      const auto shape = library.shape_after(step, in);
      if (!shape || (shape->kind == Kind::vector && shape->width != library.width())) continue;
      if (library[step].takes == Kind::input && kind != Kind::input) continue;
      moves_[static_cast<int>(kind)].push_back(
          {action, *shape, library.size(step, in.width), library[step].decides});
    }
  }
  Random random;
  for (double& weight : probe_) weight = 0.5 + random.uniform();
  nodes_.push_back(
      {.output = problem.input().data, .parent = -1, .action = -1, .kind = Kind::input});
  Evaluator evaluator(library, problem.rows());
  latest_alike_[fingerprint(nodes_[kRoot].output, shape_of(kRoot), evaluator)] = kRoot;
}

Shape Graph::shape_of(NodeId node) const {
  const Kind kind = nodes_[node].kind;
  return {kind, kind == Kind::scalar ? 1 : problem_->library().width()};
}

Program Graph::chain_of(std::span<const int> actions) const {
  Program chain{Step{}};
  for (const int action : actions) chain.push_back(problem_->library().actions()[action]);
  return chain;
}

Program Graph::chain_to(NodeId node) const {
  std::vector<int> actions;
  for (; node != kRoot; node = nodes_[node].parent) actions.push_back(nodes_[node].action);
  std::ranges::reverse(actions);
  return chain_of(actions);
}

std::uint64_t Graph::fingerprint(const double* output, Shape shape, Evaluator& evaluator) const {
  double sum = 0;
  for (int j = 0; j < shape.width; ++j) {
    sum += evaluator.dot(probe_.data(), output + j * probe_.size()) * (1 + 0.618 * j);
  }
  evaluator.charge(std::int64_t{8} * shape.width);  // with the merging and keeping that follow
  constexpr int kDropped = 26;                      // bits, which leaves eight digits
  const auto rounded =
      (std::bit_cast<std::uint64_t>(sum + 0.0) + (1U << (kDropped - 1))) >> kDropped;
  return 2 * rounded + (shape.kind == Kind::scalar ? 1 : 0);
}

Block Graph::output_of(NodeId node, Workspace& workspace) const {
  const Node& at = nodes_[node];
  const Shape shape = shape_of(node);
  if (at.output != nullptr) return workspace.evaluator.block(at.output, shape.width);
  if (workspace.last_replayed != node) {
    const Block in = output_of(at.parent, workspace);
    auto& [first, second] = workspace.replayed;
    double* out = room(in.data == first.data() ? second : first, length_of(shape));
    workspace.evaluator.apply(problem_->library().actions()[at.action], shape_of(at.parent), in,
                              out);
    workspace.last_replayed = node;
    workspace.last_output = out;
  }
  return workspace.evaluator.block(workspace.last_output, shape.width);
}

bool Graph::needs_trial(NodeId node, int move, bool goes_on) const {
  if (!goes_on && moves(node)[move].shape.kind != Kind::scalar) return false;
  const int first = nodes_[node].first_edge;
  const NodeId target = first < 0 ? Edge::kUntried : edges_[first + move].target;
  return target == Edge::kUntried || (goes_on && target == Edge::kScored);
}

Trial Graph::attempt(NodeId node, int move, bool goes_on, double* out, Workspace& workspace) const {
  const ChainMove& chosen = moves(node)[move];
  Evaluator& evaluator = workspace.evaluator;
  const Step& step = problem_->library().actions()[chosen.action];
  Trial trial{out, evaluator.apply(step, shape_of(node), output_of(node, workspace), out)};
  if (!trial.finite) return trial;
  if (chosen.shape.kind == Kind::scalar) trial.loss = problem_->chain_loss(out, evaluator);
  if (goes_on) trial.fingerprint = fingerprint(out, chosen.shape, evaluator);
  return trial;
}

Edge Graph::follow(NodeId node, int move, bool goes_on, Workspace& workspace, const Trial* ready) {
  if (nodes_[node].first_edge < 0) {
    nodes_[node].first_edge = static_cast<int>(edges_.size());
    edges_.resize(edges_.size() + moves(node).size());
    count_bytes(moves(node).size() * sizeof(Edge));
  }
  Edge& edge = edges_[nodes_[node].first_edge + move];
  if (!needs_trial(node, move, goes_on)) return edge;

  const ChainMove& chosen = moves(node)[move];
  Trial trial;
  if (ready != nullptr) {
    trial = *ready;
  } else {
    workspace.go_on_from(node);
    // Written where it would be kept, a new output needs no copy.
    double* out = goes_on ? free_space(length_of(chosen.shape)) : nullptr;
    if (out == nullptr) out = workspace.scratch(length_of(chosen.shape));
    trial = attempt(node, move, goes_on, out, workspace);
  }
  const NodeId target = !trial.finite ? Edge::kPruned
                        : goes_on     ? merge_or_add(node, chosen, trial, workspace)
                                      : Edge::kScored;
  return edge = {trial.loss, target};
}

NodeId Graph::merge_or_add(NodeId parent, const ChainMove& move, const Trial& trial,
                           Workspace& workspace) {
  // One huge row can give many outputs the same fingerprint. A missed merge only costs time.
  constexpr int kMostComparisons = 8;
  const std::size_t length = length_of(move.shape);
  NodeId& latest = latest_alike_.try_emplace(trial.fingerprint, -1).first->second;
  NodeId alike = latest;
  for (int i = 0; alike >= 0 && i < kMostComparisons; ++i, alike = nodes_[alike].next_alike) {
    const double* other = output_of(alike, workspace).data;
    if (workspace.evaluator.kernels.agree(trial.output, other, length)) return alike;
  }
  nodes_.push_back({.output = keep(trial.output, length),
                    .parent = parent,
                    .action = move.action,
                    .next_alike = latest,
                    .kind = move.shape.kind});
  count_bytes(sizeof(Node) + 24);
  latest = static_cast<NodeId>(nodes_.size() - 1);
  if (trial.output == workspace.output.data()) workspace.last_added = latest;
  return latest;
}

double* Graph::free_space(std::size_t length) {
  if (free_.size() >= length) return free_.data();
  const std::size_t usual = std::clamp<std::size_t>(output_bytes_, 1 << 17, 1 << 24);
  const std::size_t count = std::max(4 * length, usual / sizeof(double));
  const bool is_long = length * sizeof(double) > kLongOutput;
  if (output_bytes_ + count * sizeof(double) > (is_long ? long_output_limit_ : output_limit_)) {
    return nullptr;
  }
  output_bytes_ += count * sizeof(double);
  chunks_.emplace_back(TableAllocator<double>().allocate(count), [count](double* chunk) {
    TableAllocator<double>().deallocate(chunk, count);
  });
  free_ = {chunks_.back().get(), count};
  return free_.data();
}

const double* Graph::keep(const double* output, std::size_t length) {
  double* space = free_space(length);
  if (space == nullptr) return nullptr;
  if (space != output) std::copy_n(output, length, space);
  free_ = free_.subspan(length);
  return space;
}

void Graph::drop_outputs() {
  for (std::size_t node = 1; node < nodes_.size(); ++node) nodes_[node].output = nullptr;
  chunks_.clear();
  free_ = {};
  output_bytes_ = 0;
}

void Graph::restore_outputs(Workspace& workspace, const std::function<bool()>& proceed) {
  for (NodeId node = 1; node < std::ssize(nodes_) && proceed(); ++node) {
    const std::size_t length = length_of(shape_of(node));
    if (free_space(length) == nullptr) continue;
    nodes_[node].output = keep(output_of(node, workspace).data, length);
  }
}

}  // namespace rlfast::compose
