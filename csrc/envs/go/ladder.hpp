// Reads ladders: whether a chain that is kept in atari dies. Ko is ignored.
#pragma once

#include "envs/go/position.hpp"

namespace rlfast::RLFAST_LEVEL::go {

// A ladder is read on two sets of stones, which are far cheaper to copy than a Position.
template <class Set>
class Ladder {
 public:
  Ladder(const Position<Set>& position, int cell)
      : board_(position.board()), prey_(Set::only(cell)) {
    const bool is_own = position.own().has(cell);
    start_ = is_own ? Stones{position.own(), position.enemy()}
                    : Stones{position.enemy(), position.own()};
  }

  // For a chain in atari: the moves that get it out for good.
  Set escapes() { return escapes(start_, true); }
  // For a chain with two liberties: the ataris that kill it.
  Set catches() { return catches(start_, true); }

 private:
  struct Stones {
    Set runner, chaser;
  };

  [[nodiscard]] Set liberties(const Set& chain, const Stones& stones) const {
    return chain.adjacent() & (board_ - (stones.runner | stones.chaser));
  }

  // Visits each chain of `colour` that has a stone in `seeds`.
  template <class Visit>
  static void for_each_chain(Set seeds, const Set& colour, Visit visit) {
    seeds = seeds & colour;
    while (seeds) {
      const Set chain = Set::only(seeds.first()).flooded(colour);
      seeds -= chain;
      visit(chain);
    }
  }

  // Plays a stone of `mover`, which is one of the sets of `stones`. Returns false for a suicide.
  bool play(Stones& stones, Set& mover, Set& other, int cell) const {
    const Set stone = Set::only(cell);
    mover |= stone;
    for_each_chain(stone.adjacent(), other, [&](const Set& chain) {
      if (!liberties(chain, stones)) other -= chain;
    });
    return static_cast<bool>(liberties(stone.flooded(mover), stones));
  }

  // Deeper in a ladder, one move that works is enough.
  Set escapes(const Stones& stones, bool wants_all = false) {
    const Set chain = prey_.flooded(stones.runner);
    Set tries = liberties(chain, stones);
    for_each_chain(chain.adjacent(), stones.chaser, [&](const Set& chaser) {
      const Set last = liberties(chaser, stones);
      tries |= last.when(last.count() == 1);
    });
    Set found;
    tries.for_each([&](int cell) {
      if (found && !wants_all) return;
      Stones next = stones;
      if (!play(next, next.runner, next.chaser, cell)) return;
      const int count = liberties(prey_.flooded(next.runner), next).count();
      if (count > 2 || (count == 2 && !catches(next))) found |= Set::only(cell);
    });
    return found;
  }

  Set catches(const Stones& stones, bool wants_all = false) {
    Set found;
    if (--budget_ < 0) return found;
    liberties(prey_.flooded(stones.runner), stones).for_each([&](int cell) {
      if (found && !wants_all) return;
      Stones next = stones;
      if (play(next, next.chaser, next.runner, cell) && !escapes(next)) found |= Set::only(cell);
    });
    return found;
  }

  Set board_, prey_;
  Stones start_;
  int budget_ = 8 * Set::kMaxSize;  // of ataris to try; a chain that outlasts it lives
};

}  // namespace rlfast::RLFAST_LEVEL::go
