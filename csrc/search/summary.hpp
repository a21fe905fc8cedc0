// From the roots of a search's trees to the move that it plays.
#pragma once

#include <span>

#include "search/nodes.hpp"
#include "search/searcher.hpp"

namespace rlfast::search {

// Pools roots that have the same moves. The best move is the most visited one that is not proven,
// unless a proven one is worth more.
Summary summarise(std::span<Node* const> roots, double win);

}  // namespace rlfast::search
