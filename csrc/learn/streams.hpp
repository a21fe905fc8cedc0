// The independent random streams of a run's seed.
#pragma once

#include <cstdint>

namespace rlfast {

// Drawn by all lanes at once, the same number of times each step. In a step's main draw the high
// half chooses the action, and the low half its outcome.
inline constexpr std::uint64_t kStepStream = 0;
// Drawn one lane at a time: starts, noise on rewards, and the action after a truncation.
inline constexpr std::uint64_t kEventStream = 1;
inline constexpr std::uint64_t kInitialValueStream = 2;
// What a compiled environment is given for each step.
inline constexpr std::uint64_t kSimulatorStream = 3;

}  // namespace rlfast
