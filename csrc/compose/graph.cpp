#include "compose/graph.hpp"

#include <algorithm>
#include <bit>

#include "core/random.hpp"

namespace rlfast::compose {
namespace {

// An output too long for the cache takes longer to write to fresh memory than to compute again,
// unless a user's code computes it or it reduces a vector. Of the others only the first are kept,
// which most chains start from.
constexpr std::size_t kLongOutput = 256 << 10;
constexpr std::size_t kLongOutputLimit = 64 << 20;

std::uint64_t fingerprint(double probed, Kind kind) {
  constexpr int kDropped = 26;  // bits, which leaves eight digits
  const auto rounded =
      (std::bit_cast<std::uint64_t>(probed + 0.0) + (1U << (kDropped - 1))) >> kDropped;
  return 2 * rounded + (kind == Kind::scalar ? 1 : 0);
}

}  // namespace

// Tables get a fifth of the memory, since one that is growing briefly takes three times its size.
Graph::Graph(const Problem& problem, std::size_t memory_limit)
    : problem_(&problem),
      probe_(problem.stride()),
      front_(problem.tunes() ? 0 : problem.exact_loss()),
      has_long_vectors_(!problem.library().has_foreign_code() &&
                        problem.library().width() * problem.stride() * sizeof(double) >
                            kLongOutput),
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
  latest_alike_[fingerprint(probe(problem.input(), 0, evaluator), Kind::input)] = kRoot;
}

Shape Graph::shape_of(NodeId node) const {
  const Kind kind = nodes_[node].kind;
  return {kind, kind == Kind::scalar ? 1 : problem_->library().width()};
}

Program Graph::chain_of(std::span<const int> actions) const {
  Program chain{Step{}};
  for (const int action : actions) chain.push_back(step_of(action));
  return chain;
}

Program Graph::chain_to(NodeId node) const {
  std::vector<int> actions;
  for (; node != kRoot; node = nodes_[node].parent) actions.push_back(nodes_[node].action);
  std::ranges::reverse(actions);
  return chain_of(actions);
}

// The part of an output's product with the probe that these rows make.
double Graph::probe(Block output, std::size_t start, Evaluator& evaluator) const {
  double sum = 0;
  for (int j = 0; j < output.width; ++j) {
    sum += evaluator.dot(&probe_[start], output[j]) * (1 + 0.618 * j);
  }
  evaluator.charge(std::int64_t{8} * output.width);  // with the merging and keeping that follow
  return sum;
}

Block Graph::output_of(NodeId node, Workspace& workspace) const {
  const Node& at = nodes_[node];
  const Shape shape = shape_of(node);
  if (at.output != nullptr) return workspace.evaluator.block(at.output, shape.width);
  if (workspace.last_replayed != node) {
    const Block in = output_of(at.parent, workspace);
    auto& [first, second] = workspace.replayed;
    double* out = room(in.data == first.data() ? second : first, length_of(shape));
    workspace.evaluator.apply(step_of(at.action), shape_of(at.parent), in, out);
    workspace.last_replayed = node;
    workspace.last_output = out;
  }
  return workspace.evaluator.block(workspace.last_output, shape.width);
}

Block Graph::tile_of(NodeId node, std::size_t start, Evaluator& evaluator,
                     Workspace& workspace) const {
  const Node& at = nodes_[node];
  const int width = shape_of(node).width;
  if (at.output != nullptr) return workspace.evaluator.block(at.output, width).from_row(start);
  const Block in = tile_of(at.parent, start, evaluator, workspace);
  Buffer<double>& spare = workspace.tiles[in.data == workspace.tiles[0].data() ? 1 : 0];
  double* out = room(spare, width * evaluator.rows());
  evaluator.apply(step_of(at.action), shape_of(at.parent), in, out);
  return evaluator.block(out, width);
}

bool Graph::needs_trial(NodeId node, int move, bool goes_on) const {
  if (!goes_on && moves(node)[move].shape.kind != Kind::scalar) return false;
  const int first = nodes_[node].first_edge;
  const NodeId target = first < 0 ? Edge::kUntried : edges_[first + move].target;
  return target == Edge::kUntried || (goes_on && target == Edge::kScored);
}

void Graph::assess(Trial& trial, Shape shape, Evaluator& evaluator) const {
  if (shape.kind == Kind::scalar) trial.loss = problem_->chain_loss(trial.output, evaluator);
  if (!trial.goes_on) return;
  const double probed = probe(evaluator.block(trial.output, shape.width), 0, evaluator);
  trial.fingerprint = fingerprint(probed, shape.kind);
}

void Graph::attempt_whole(NodeId node, Trial& trial, Workspace& workspace) const {
  const ChainMove& move = moves(node)[trial.move];
  if (trial.output == nullptr) trial.output = workspace.scratch(length_of(move.shape));
  Evaluator& evaluator = workspace.evaluator;
  trial.finite = evaluator.apply(step_of(move.action), shape_of(node), output_of(node, workspace),
                                 trial.output);
  if (trial.finite) assess(trial, move.shape, evaluator);
}

void Graph::attempt_in_tiles(NodeId node, std::span<Trial> trials, Workspace& workspace,
                             const std::function<bool()>& proceed) const {
  const std::size_t stride = problem_->stride();
  double* spare = workspace.scratch(trials.size() * stride);
  for (Trial& trial : trials) {
    trial.finite = needs_trial(node, trial.move, trial.goes_on);  // or else it is left out
    if (trial.finite && !trial.goes_on) trial.output = std::exchange(spare, spare + stride);
  }
  std::vector<double> probed(trials.size());
  const auto add_tile = [&](std::size_t start, Evaluator& evaluator) {
    if (std::ranges::none_of(trials, &Trial::finite)) return true;
    const Block in = tile_of(node, start, evaluator, workspace);
    double* vector = room(workspace.tiles[2], in.width * evaluator.rows());
    for (std::size_t i = 0; i < trials.size(); ++i) {
      Trial& trial = trials[i];
      if (!trial.finite) continue;
      double* out = trial.output != nullptr ? trial.output + start : vector;
      trial.finite =
          evaluator.apply(step_of(moves(node)[trial.move].action), shape_of(node), in, out);
      if (out == vector) probed[i] += probe(evaluator.block(out, in.width), start, evaluator);
    }
    return proceed();
  };
  if (!each_tile(problem_->library(), stride, add_tile)) return;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].output == nullptr) {
      trials[i].fingerprint = fingerprint(probed[i], Kind::vector);
    } else if (trials[i].finite) {
      assess(trials[i], {Kind::scalar, 1}, workspace.evaluator);
    }
  }
}

void Graph::attempt(NodeId node, std::span<Trial> trials, Workspace& workspace,
                    const std::function<bool()>& proceed) const {
  if (is_tiled(node)) {
    attempt_in_tiles(node, trials, workspace, proceed);
    return;
  }
  for (Trial& trial : trials) {
    if (needs_trial(node, trial.move, trial.goes_on)) attempt_whole(node, trial, workspace);
  }
}

Edge Graph::follow(NodeId node, int move, bool goes_on, Workspace& workspace, const Trial* ready) {
  if (nodes_[node].first_edge < 0) {
    nodes_[node].first_edge = static_cast<int>(edges_.size());
    edges_.resize(edges_.size() + moves(node).size());
    count_bytes(moves(node).size() * sizeof(Edge));
  }
  Edge& edge = edges_[nodes_[node].first_edge + move];
  if (!needs_trial(node, move, goes_on)) return edge;

  Trial trial = ready != nullptr ? *ready : Trial{move, goes_on};
  if (ready == nullptr) {
    workspace.go_on_from(node);
    // Written where it would be kept, a new output needs no copy.
    if (goes_on) trial.output = free_space(node, moves(node)[move].shape);
    attempt_whole(node, trial, workspace);
  }
  const NodeId target = !trial.finite ? Edge::kPruned
                        : goes_on     ? merge_or_add(node, trial, workspace)
                                      : Edge::kScored;
  return edge = {trial.loss, target};
}

// Whether a trial's output agrees with another node's.
bool Graph::gives(NodeId parent, const Trial& trial, NodeId other, Workspace& workspace) const {
  const ChainMove& move = moves(parent)[trial.move];
  const auto agree = workspace.evaluator.kernels.agree;
  if (trial.output != nullptr) {
    return agree(trial.output, output_of(other, workspace).data, length_of(move.shape));
  }
  const auto agrees_in_tile = [&](std::size_t start, Evaluator& evaluator) {
    const std::size_t rows = evaluator.rows();
    double* out = room(workspace.tiles[2], move.shape.width * rows);
    evaluator.apply(step_of(move.action), shape_of(parent),
                    tile_of(parent, start, evaluator, workspace), out);
    const Block theirs = tile_of(other, start, evaluator, workspace);
    for (int j = 0; j < theirs.width; ++j) {
      if (!agree(out + j * rows, theirs[j], rows)) return false;
    }
    return true;
  };
  return each_tile(problem_->library(), problem_->stride(), agrees_in_tile);
}

NodeId Graph::merge_or_add(NodeId parent, const Trial& trial, Workspace& workspace) {
  // One huge row can give many outputs the same fingerprint. A missed merge only costs time.
  constexpr int kMostComparisons = 8;
  NodeId& latest = latest_alike_.try_emplace(trial.fingerprint, -1).first->second;
  NodeId alike = latest;
  for (int i = 0; alike >= 0 && i < kMostComparisons; ++i, alike = nodes_[alike].next_alike) {
    if (gives(parent, trial, alike, workspace)) return alike;
  }
  const ChainMove& move = moves(parent)[trial.move];
  const bool is_whole = trial.output != nullptr;
  nodes_.push_back({.output = is_whole ? keep(trial.output, parent, move.shape) : nullptr,
                    .parent = parent,
                    .action = move.action,
                    .next_alike = latest,
                    .kind = move.shape.kind});
  count_bytes(sizeof(Node) + 24);
  latest = static_cast<NodeId>(nodes_.size() - 1);
  if (is_whole && trial.output == workspace.output.data()) workspace.last_added = latest;
  return latest;
}

// Room for the output of one of `parent`'s edges, if it is worth keeping.
double* Graph::free_space(NodeId parent, Shape shape) {
  const std::size_t length = length_of(shape);
  const bool reduces = shape.kind == Kind::scalar && !is_scalar(parent);
  const bool is_cheap = length * sizeof(double) > kLongOutput && !reduces;
  const std::size_t limit = is_cheap ? long_output_limit_ : output_limit_;
  if (output_bytes_ > limit) return nullptr;
  if (free_.size() >= length) return free_.data();
  const std::size_t usual = std::clamp<std::size_t>(output_bytes_, 1 << 17, 1 << 24);
  const std::size_t count = std::max(4 * length, usual / sizeof(double));
  if (output_bytes_ + count * sizeof(double) > limit) return nullptr;
  output_bytes_ += count * sizeof(double);
  chunks_.emplace_back(TableAllocator<double>().allocate(count), [count](double* chunk) {
    TableAllocator<double>().deallocate(chunk, count);
  });
  free_ = {chunks_.back().get(), count};
  return free_.data();
}

const double* Graph::keep(const double* output, NodeId parent, Shape shape) {
  const std::size_t length = length_of(shape);
  double* space = free_space(parent, shape);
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
    const NodeId parent = nodes_[node].parent;
    if (free_space(parent, shape_of(node)) == nullptr) continue;
    nodes_[node].output = keep(output_of(node, workspace).data, parent, shape_of(node));
  }
}

}  // namespace rlfast::compose
