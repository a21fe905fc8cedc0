// The networks' 32 input planes, from the mover's side. rlfast/go/features.py names them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "envs/go/game.hpp"
#include "envs/go/ladder.hpp"

namespace rlfast::RLFAST_LEVEL::go {

// Trained models depend on this order. The names in the plural are the first of four planes.
enum Plane {
  kOwn,
  kEnemy,
  kOnBoard,
  kLegal,
  kSensible,
  kOwnLiberties,
  kEnemyLiberties = kOwnLiberties + 4,
  kMoveAges = kEnemyLiberties + 4,
  kLibertiesAfter = kMoveAges + 4,
  kCapture = kLibertiesAfter + 4,
  kLargeCapture,
  kLargeSelfAtari,
  kInLadder,
  kLadderCapture,
  kLadderEscape,
  kEnemySelfAtari,
  kOwnArea,
  kEnemyArea,
  kAfterPass,
  kWhiteToPlay,
  kPlanes,
};
static_assert(kPlanes == 32);

template <class Set>
void add_chain_planes(const Position<Set>& position, std::array<Set, kPlanes>& planes) {
  position.for_each_chain(position.own() | position.enemy(), [&](const auto& chain) {
    const int cell = chain.stones.first();
    const bool is_own = position.own().has(cell);
    const int count = position.liberties(chain).count();
    planes[(is_own ? kOwnLiberties : kEnemyLiberties) + std::min(count, 4) - 1] |= chain.stones;
    if (count == 1) {
      const Set escapes = Ladder(position, cell).escapes();
      planes[kInLadder] |= chain.stones.when(!escapes);
      planes[kLadderEscape] |= escapes.when(is_own);
    } else if (count == 2) {
      const Set catches = Ladder(position, cell).catches();
      planes[kInLadder] |= chain.stones.when(static_cast<bool>(catches));
      planes[kLadderCapture] |= catches.when(!is_own);
    }
  });
}

template <class Set>
void add_move_planes(const Position<Set>& position, std::array<Set, kPlanes>& planes) {
  planes[kLegal].for_each([&](int cell) {
    const Set point = Set::only(cell);
    const auto [stones, liberties, captured] = position.preview(cell);
    const int count = liberties.count();
    planes[kLibertiesAfter + std::min(count, 4) - 1] |= point;
    planes[kCapture] |= point.when(captured.count() >= 1);
    planes[kLargeCapture] |= point.when(captured.count() >= 3);
    planes[kLargeSelfAtari] |= point.when(count == 1 && stones.count() >= 3);
  });
  position.empty().for_each([&](int cell) {
    const Set liberties = position.preview(cell, position.to_play() ^ 1).liberties;
    planes[kEnemySelfAtari] |= Set::only(cell).when(liberties.count() <= 1);
  });
}

template <class Set>
void write_planes(const Game<Set>& game, std::span<std::uint32_t> words) {
  const Position<Set>& position = game.position();
  const int mover = position.to_play();
  const auto areas = position.areas();
  std::array<Set, kPlanes> planes;
  planes[kOwn] = position.own();
  planes[kEnemy] = position.enemy();
  planes[kOnBoard] = position.board();
  planes[kLegal] = game.legal();
  planes[kSensible] = planes[kLegal] - position.eyes();
  for (int age = 0; age < 4; ++age) planes[kMoveAges + age] = Set::only(game.recent(age));
  planes[kOwnArea] = areas[mover];
  planes[kEnemyArea] = areas[mover ^ 1];
  planes[kAfterPass] = position.board().when(game.passes() > 0);
  planes[kWhiteToPlay] = position.board().when(mover == 1);
  add_chain_planes(position, planes);
  add_move_planes(position, planes);

  std::ranges::fill(words, 0);
  for (int plane = 0; plane < kPlanes; ++plane) {
    planes[plane].for_each([&](int cell) { words[game.move_of(cell)] |= 1U << plane; });
  }
}

}  // namespace rlfast::RLFAST_LEVEL::go
