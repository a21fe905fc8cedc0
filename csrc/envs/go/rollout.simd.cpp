#include "envs/go/rollout.hpp"

#include "envs/go/patterns.hpp"

namespace rlfast::RLFAST_LEVEL::go {
namespace {

struct UniformPolicy {
  template <class Set>
  static int choose(const Position<Set>& /*position*/, const Set& candidates, Random& random) {
    return candidates.nth(static_cast<int>(random.below(candidates.count())));
  }

  template <class Set>
  static void notice(const Position<Set>& /*position*/, int /*cell*/) {}
};

// Plays the policy's choices until neither player has one, and returns the players' areas.
template <class Set, class Policy>
[[gnu::flatten]] std::array<Set, 2> play_out(const Position<Set>& start, Policy&& policy,
                                             Random& shared) {
  Position<Set> position = start;
  Random random = shared;  // a local copy stays in registers
  int passes = 0;
  // The limit ends the cycles that only superko forbids.
  for (int left = 3 * position.board().count(); left > 0 && passes < 2; --left) {
    const Set candidates = position.candidates();
    const int cell = candidates ? policy.choose(position, candidates, random) : kNoCell;
    if (cell == kNoCell) {
      position.pass();
      ++passes;
    } else {
      position.play(cell);
      passes = 0;
    }
    policy.notice(position, cell);
  }
  shared = random;
  return position.areas();
}

}  // namespace

template <class Set>
std::array<Set, 2> roll_out(const Game<Set>& game, const Patterns* patterns, Random& random) {
  if (game.is_over()) return game.position().areas();
  if (patterns == nullptr) return play_out(game.position(), UniformPolicy(), random);
  return play_out(game.position(), PatternPolicy(game, *patterns), random);
}

template std::array<SmallPoints, 2> roll_out(const Game<SmallPoints>&, const Patterns*, Random&);
template std::array<LargePoints, 2> roll_out(const Game<LargePoints>&, const Patterns*, Random&);

}  // namespace rlfast::RLFAST_LEVEL::go
