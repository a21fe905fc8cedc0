#include "search/go.hpp"

#include "envs/go/patterns.hpp"
#include "envs/go/rollout.hpp"
#include "envs/go/sized_board.hpp"
#include "search/search.hpp"

namespace rlfast::RLFAST_LEVEL::go {
namespace {

// A game as the search sees it: two passes end it, and the stones then count as they stand.
template <class Set>
struct ScoredGame {
  Game<Set> game;
  double komi;
  std::shared_ptr<const Patterns> patterns;

  [[nodiscard]] Rules rules() const { return {.n_moves = game.pass_move() + 1, .win = 1}; }
  [[nodiscard]] int to_play() const { return game.position().to_play(); }
  [[nodiscard]] bool is_over() const { return game.is_over(); }
  void legal_moves(std::vector<Move>& moves) const { game.legal_moves(moves); }

  double play(Move move, Random& random) {
    game.play(move);
    return game.is_over() ? rollout(random) : 0;
  }

  double rollout(Random& random) const {
    const auto [black, white] = roll_out(game, patterns.get(), random);
    const double score = black.count() - white.count() - komi;
    return (score > 0) - (score < 0);
  }

  // The rollout policy's own probabilities. It never passes, so a pass gets a small share.
  void priors(std::span<const Move> moves, std::span<float> weights) const {
    constexpr float kPassShare = 0.01F;
    std::ranges::fill(weights, 1);
    if (!patterns) return;
    std::array<float, Set::kCells + 1> by_move{};
    float total = 0;
    PatternPolicy(game, *patterns).for_each_weight(game.position(), [&](int cell, float weight) {
      total += by_move[game.move_of(cell)] = weight;
    });
    by_move[game.pass_move()] = total > 0 ? kPassShare * total : 1;
    std::ranges::transform(moves, weights.begin(), [&](Move move) { return by_move[move]; });
  }
};

template <class Set>
std::unique_ptr<search::Searcher> searcher_of(const ScoredGame<Set>& root,
                                              const search::Settings& settings,
                                              const search::Evaluator<search::GoLeaf>& evaluator) {
  search::Evaluator<ScoredGame<Set>> on_boards;
  if (evaluator) {
    on_boards = [evaluator](auto leaves, auto priors, auto values) {
      std::vector<search::GoLeaf> boards;
      boards.reserve(leaves.size());
      for (const auto& leaf : leaves)
        boards.push_back(std::make_shared<SizedBoard<Set>>(leaf.game));
      evaluator(boards, priors, values);
    };
  }
  return std::make_unique<Search<ScoredGame<Set>>>(root, settings, std::move(on_boards));
}

}  // namespace
}  // namespace rlfast::RLFAST_LEVEL::go

namespace rlfast::search {

template <>
std::unique_ptr<Searcher> make_go_searcher<RLFAST_LEVEL::kLevel>(
    const go::Board& board, double komi, const std::shared_ptr<const go::Patterns>& patterns,
    const Settings& settings, const Evaluator<GoLeaf>& evaluator) {
  using namespace RLFAST_LEVEL::go;
  if (const auto* small = dynamic_cast<const SizedBoard<SmallPoints>*>(&board)) {
    return searcher_of<SmallPoints>({small->game(), komi, patterns}, settings, evaluator);
  }
  const auto* large = dynamic_cast<const SizedBoard<LargePoints>*>(&board);
  require(large != nullptr, "the instruction set has changed since the board was made");
  return searcher_of<LargePoints>({large->game(), komi, patterns}, settings, evaluator);
}

}  // namespace rlfast::search
