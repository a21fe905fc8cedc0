// The tree search on a Go board.
#pragma once

#include <memory>

#include "envs/go/board.hpp"
#include "search/searcher.hpp"

namespace rlfast::search {

using GoLeaf = std::shared_ptr<go::Board>;

// `patterns` gives the rollouts, and PUCT's priors where there is no evaluator. If it is null, both
// are uniform. The board must have been made at this level.
template <Level>
std::unique_ptr<Searcher> make_go_searcher(const go::Board& board, double komi,
                                           const std::shared_ptr<const go::Patterns>& patterns,
                                           const Settings& settings,
                                           const Evaluator<GoLeaf>& evaluator);

}  // namespace rlfast::search
