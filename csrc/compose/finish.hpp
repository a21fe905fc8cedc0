// From the programs that a search found to those that the user sees.
#pragma once

#include "compose/front.hpp"
#include "core/monitor.hpp"

namespace rlfast::compose {

// Tunes programs that end with a readout for the last time, perhaps on more rows than the search
// saw, and simplifies them. The best constant is added. After `seconds` it tunes in haste,
// and once stopped, no more.
std::vector<Program> polish(const Problem& problem, std::vector<Program> programs, double seconds,
                            int threads, Monitor& monitor);

// The front that programs form on the problem's rows, and the index of its best member.
std::pair<std::vector<Candidate>, int> rank(const Problem& problem, std::vector<Program> programs);

}  // namespace rlfast::compose
