// Games played to the end at random, under simple ko. No player fills one of its own eyes.
#pragma once

#include <array>

#include "core/random.hpp"
#include "envs/go/game.hpp"

namespace rlfast::RLFAST_LEVEL::go {

// The areas, black's first, at the end of one rollout, which is uniform if `patterns` is null.
template <class Set>
std::array<Set, 2> roll_out(const Game<Set>& game, const rlfast::go::Patterns* patterns,
                            Random& random);

}  // namespace rlfast::RLFAST_LEVEL::go
