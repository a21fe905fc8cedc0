// The simulations of one tree: descend through a game, value the leaf, and back the value up.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/require.hpp"
#include "core/threads.hpp"
#include "search/tree.hpp"

namespace rlfast::RLFAST_LEVEL {

// Plays a game that is not over to its end, and returns player 0's discounted rewards.
template <Game G>
double rollout(G& game, Random& random, std::vector<Move>& moves) {
  if constexpr (requires { game.rollout(random); }) {
    return game.rollout(random);
  } else {
    return uniform_rollout(game, random, moves);
  }
}

template <Game G>
std::uint64_t key_of(const G& game) {
  if constexpr (requires { game.key(); }) return game.key();
  throw std::logic_error("a game with chance needs a key");
}

// Aligned so that the growers of different threads share no cache line.
template <Game G>
class alignas(64) Grower {
  using NodeId = search::NodeId;
  using Path = std::vector<Tree::Step>;
  static constexpr NodeId kNoNode = search::kNoNode;

 public:
  Grower(const G& root, const search::Settings& settings, const search::Evaluator<G>& evaluator,
         int index, int n_trees)
      : tree(root.rules(), settings, settings.memory / n_trees),
        root_(root),
        rules_(root.rules()),
        settings_(settings),
        evaluator_(evaluator),
        random_(settings.seed, index),
        game_(root) {}

  Tree tree;

  void prepare(std::int64_t simulations) {
    tree.reserve((rules_.is_continuous ? 2 : 1) * simulations + 1);
    if (tree.root != kNoNode) return;
    if (evaluator_) {
      games_.assign(1, root_);
      evaluate();
      tree.root = expand_evaluated(0);
    } else {
      tree.root = expand(game_ = root_);
    }
    require(tree.root != kNoNode, "memory is too small to hold the moves of one position");
  }

  [[nodiscard]] bool is_finished() const {
    const search::Node& root = tree[tree.root];
    return tree.is_proven(root) || root.visits >= search::kMaxVisits;
  }

  // Runs one simulation, or a batch of at most `limit`, and says how many.
  std::int64_t simulate(std::int64_t limit, Monitor& monitor) {
    if (evaluator_) return simulate_batch(std::min<std::int64_t>(limit, settings_.batch), monitor);
    game_ = root_;
    const bool has_ended = descend(game_, path_);
    tree.back_up(path_, has_ended ? 0 : rollout(game_, random_, moves_), has_ended);
    return 1;
  }

 private:
  struct Leaf {
    Path path;
    std::uint64_t identity = 0;
    std::uint64_t rollout_seed = 0;
    double rollout = 0;
  };

  // Plays from the root to a leaf, and says whether the game has ended there.
  bool descend(G& game, Path& path) {
    path.clear();
    bool uses_keys = rules_.has_chance;
    for (NodeId id = tree.root; id != kNoNode;) {
      search::Node& node = tree[id];
      Tree::Step& step = path.emplace_back(Tree::Step{&node, tree.select(node), 0});
      search::Edge& edge = step.edge();
      step.reward = game.play(edge.move, random_);
      if (game.is_over()) return true;
      id = kNoNode;
      if (uses_keys) {
        Tree::Keyed* const found = tree.find(key_of(game));
        if (found) id = follow(found->node, found->visits++, game);
        // A state that may never recur shares a subtree with all that the same actions lead to.
        if (id == kNoNode && rules_.is_continuous && !evaluator_) uses_keys = false;
      }
      if (!uses_keys) id = follow(edge.child, edge.visits, game);
    }
    return false;
  }

  // Most leaves are visited once, so rollouts give one a node only when they come back to it.
  NodeId follow(NodeId& link, int visits, const G& game) {
    if (link == kNoNode && visits >= settings_.expand_after && !evaluator_) link = expand(game);
    return link;
  }

  void list_moves(const G& game) {
    moves_.clear();
    weights_.clear();
    game.legal_moves(moves_);
  }

  [[gnu::noinline]] NodeId expand(const G& game) {
    list_moves(game);
    if constexpr (requires { game.priors(moves_, weights_); }) {
      if (settings_.puct) {
        weights_.resize(moves_.size());
        game.priors(moves_, weights_);
      }
    }
    return tree.expand(game.to_play(), moves_, weights_, 0, random_);
  }

  NodeId expand_evaluated(std::size_t leaf) {
    list_moves(games_[leaf]);
    for (const Move move : moves_) weights_.push_back(priors_[leaf * rules_.n_moves + move]);
    return tree.expand(games_[leaf].to_play(), moves_, weights_, values_[leaf], random_);
  }

  void evaluate() {
    priors_.resize(games_.size() * rules_.n_moves);
    values_.resize(games_.size());
    evaluator_(games_, priors_, values_);
    for (double& value : values_) value = std::clamp(value, -rules_.win, rules_.win);
  }

  std::int64_t simulate_batch(std::int64_t n_descents, Monitor& monitor) {
    collect_leaves(n_descents);
    if (!games_.empty() && !value_leaves(monitor)) return 0;
    for (std::size_t i = 0; i < games_.size(); ++i) {
      const Leaf& leaf = leaves_[i];
      if (!rules_.has_chance) {
        leaf.path.back().edge().child = expand_evaluated(i);
      } else if (Tree::Keyed* const found = tree.find(leaf.identity)) {
        found->node = expand_evaluated(i);
      }
      const double value = sign_of(games_[i].to_play()) * values_[i];
      tree.back_up(leaf.path, (1 - settings_.mix) * value + settings_.mix * leaf.rollout, false);
    }
    for (const Path& path : ended_) tree.back_up(path, 0, true);
    return std::ssize(games_) + std::ssize(ended_);
  }

  // A descent that meets a leaf of the same batch is dropped, but its virtual loss stays.
  void collect_leaves(std::int64_t n_descents) {
    games_.clear();
    leaves_.clear();
    ended_.clear();
    try {
      for (std::int64_t descent = 0; descent < n_descents; ++descent) {
        G game = root_;
        const bool has_ended = descend(game, path_);
        tree.add_virtual_loss(path_);
        if (has_ended) {
          ended_.push_back(path_);
          continue;
        }
        const std::uint64_t identity = rules_.has_chance
                                           ? key_of(game)
                                           : reinterpret_cast<std::uintptr_t>(&path_.back().edge());
        if (std::ranges::find(leaves_, identity, &Leaf::identity) != leaves_.end()) continue;
        leaves_.push_back({path_, identity, random_.next()});
        games_.push_back(std::move(game));
      }
    } catch (...) {
      tree.remove_virtual_losses();
      throw;
    }
    tree.remove_virtual_losses();
  }

  // Says whether it finished before the monitor stopped.
  bool value_leaves(Monitor& monitor) {
    if (settings_.mix == 0) {
      evaluate();
      return true;
    }
    const int threads = std::min(settings_.threads, static_cast<int>(games_.size()) + 1);
    std::atomic<std::size_t> next = 0;
    run_on_threads(threads, monitor, [&](int thread) {
      if (thread == 0) evaluate();
      std::vector<Move> moves;
      for (std::size_t i = next++; i < games_.size() && monitor.proceed(); i = next++) {
        G game = games_[i];
        Random random(leaves_[i].rollout_seed);
        leaves_[i].rollout = rollout(game, random, moves);
      }
    });
    return !monitor.stopped();
  }

  const G& root_;
  Rules rules_;
  search::Settings settings_;
  const search::Evaluator<G>& evaluator_;
  Random random_;

  G game_;
  Path path_;
  std::vector<Move> moves_;
  std::vector<float> weights_;  // (moves)

  std::vector<Path> ended_;
  std::vector<Leaf> leaves_;
  std::vector<G> games_;        // (leaves)
  std::vector<float> priors_;   // (leaves, n_moves)
  std::vector<double> values_;  // (leaves)
};

}  // namespace rlfast::RLFAST_LEVEL
