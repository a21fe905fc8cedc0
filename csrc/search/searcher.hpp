// The tree search as its callers see it, whatever the game and the instruction set.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/level.hpp"
#include "core/monitor.hpp"
#include "envs/game.hpp"

namespace rlfast::search {

// A tree's counts are 32 bits wide, with room to spare for virtual losses.
inline constexpr std::int64_t kMaxVisits = 2'000'000'000;

struct Settings {
  bool puct = false;  // else UCT
  double c = 1.4;
  double mix = 0;  // with an evaluator, the weight of a rollout in a leaf's value
  bool prove = true;
  int expand_after = 1;  // with no evaluator, the rollouts from a leaf before it gets a node
  int batch = 16;
  int virtual_loss = 3;
  int threads = 1;
  std::int64_t memory = std::int64_t{1} << 30;  // bytes, over all threads
  std::uint64_t seed = 0;
};

// A run ends at the first limit that it meets, or when the root is proven.
struct Budget {
  std::int64_t simulations = kMaxVisits;
  double seconds = std::numeric_limits<double>::infinity();
};

struct RootMove {
  Move move;
  std::int64_t visits;
  double value;  // for the player to move; -infinity before the first visit
  bool is_proven;
};

struct Summary {
  std::vector<RootMove> moves;  // the legal ones, ascending
  Move best = -1;
  bool is_proven = false;
  std::int64_t simulations = 0;  // in the latest run
  std::int64_t bytes = 0;
};

// Fills `priors` (leaves by n_moves; finite weights, not negative) and `values` (per leaf, for the
// player to move there). No leaf is over. It is called on the thread that called `run`.
template <class G>
using Evaluator = std::function<void(std::span<const G> leaves, std::span<float> priors,
                                     std::span<double> values)>;

// A copy of a position, and the tree grown from it so far. One thread may use it at a time.
class Searcher {
 public:
  virtual ~Searcher() = default;

  // Adds simulations. If the game or the evaluator throws, the finished ones are kept.
  virtual void run(const Budget& budget, Monitor& monitor) = 0;
  [[nodiscard]] virtual Summary summary() const = 0;

  // Plays a move at the root, and keeps the subtree below it. The game must have no chance.
  virtual void advance(Move move) = 0;

  bool is_foreign = false;  // whether the game needs its interpreter's lock during a run
};

// Defined in search/search.hpp. A game's own *.simd.cpp file instantiates it:
//
//   template std::unique_ptr<Searcher> make_searcher_at<RLFAST_LEVEL::kLevel>(
//       const MyGame&, const Settings&, Evaluator<MyGame>);
template <Level, Game G>
std::unique_ptr<Searcher> make_searcher_at(const G& root, const Settings& settings,
                                           Evaluator<G> evaluator);

// Without an evaluator, leaves are valued by rollouts.
template <Game G>
std::unique_ptr<Searcher> make_searcher(const G& root, const Settings& settings,
                                        Evaluator<G> evaluator = {}) {
  return dispatch([&]<Level level>() {
    return make_searcher_at<level, G>(root, settings, std::move(evaluator));
  });
}

}  // namespace rlfast::search
